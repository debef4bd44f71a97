// PushConstants None: 0 in 0
// language: metal2.3
#include <metal_stdlib>
#include <simd/simd.h>

using metal::uint;

struct Object {
    metal::float4x4 to_clip;
};
struct Input {
    uint instance_index;
    char _pad1[12];
    metal::float4 at0_;
};
struct Output {
    metal::float4 position;
    metal::float4 at0_;
    metal::int4 at1_;
};

struct main_Input {
    metal::float4 at0_ [[attribute(0)]];
};
struct main_Output {
    metal::float4 position [[position]];
    metal::float4 at0_ [[user(loc0), center_perspective]];
    metal::int4 at1_ [[user(loc1), flat]];
};
vertex main_Output main_(
  main_Input varyings [[stage_in]]
, uint instance_index [[instance_id]]
, constant Object& constants [[buffer(0)]]
) {
    metal::float3 place = {};
    int which = {};
    metal::float4 gl_Position = {};
    const Input _in = { instance_index, {}, varyings.at0_ };
    metal::float3 position = {};
    int gl_InstanceIndex = {};
    position = _in.at0_.xyz;
    gl_InstanceIndex = static_cast<int>(_in.instance_index);
    metal::float3 _1_ = position;
    place = _1_;
    int _2_ = gl_InstanceIndex;
    which = _2_;
    metal::float4x4 _3_ = constants.to_clip;
    metal::float4 _4_ = metal::float4(_1_, 1.0);
    metal::float4 _5_ = _3_ * _4_;
    gl_Position = _5_;
    metal::float4 _e19 = gl_Position;
    float _e22 = place.x;
    float _e25 = place.y;
    float _e28 = place.z;
    int _e32 = which;
    const auto _tmp = Output {_e19, metal::float4(_e22, _e25, _e28, 0.0), metal::int4(_e32, 0, 0, 0)};
    return main_Output { _tmp.position, _tmp.at0_, _tmp.at1_ };
}
