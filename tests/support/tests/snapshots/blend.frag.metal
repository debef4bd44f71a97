// UniformBuffer Some([0, 0, 0]): 0 in 0
// Texture Some([0, 1, 0]): 0 in 0
// Sampler Some([0, 1, 0]): 0 in 0
// Texture Some([1, 0, 0]): 1 in 0
// Sampler Some([1, 0, 0]): 1 in 0
// language: metal2.3
#include <metal_stdlib>
#include <simd/simd.h>

using metal::uint;

struct Padded {
    float v;
    char _pad1[12];
};
struct type_1 {
    Padded inner[2];
};
struct Settings {
    type_1 weights;
    metal::float3 tint;
};
struct Input {
    metal::float4 at0_;
    metal::int4 at1_;
};
struct Output {
    metal::float4 at0_;
};
constant float GAIN = 1.5;

struct main_Input {
    metal::float4 at0_ [[user(loc0), center_perspective]];
    metal::int4 at1_ [[user(loc1), flat]];
};
struct main_Output {
    metal::float4 at0_ [[color(0)]];
};
fragment main_Output main_(
  main_Input varyings [[stage_in]]
, constant Settings& settings [[buffer(0)]]
, metal::texture2d<float, metal::access::sample> picture [[texture(0)]]
, metal::sampler picture_sampler [[sampler(0)]]
, metal::depth2d<float, metal::access::sample> shadow [[texture(1)]]
, metal::sampler shadow_sampler [[sampler(1)]]
) {
    metal::float4 colour = {};
    const Input _in = { varyings.at0_, varyings.at1_ };
    metal::float3 place = {};
    int which = {};
    place = _in.at0_.xyz;
    which = _in.at1_.x;
    metal::float3 _1_ = place;
    metal::float4 _2_ = picture.sample(picture_sampler, _1_.xy);
    bool _3_ = _2_.w < 0.5;
    if (_3_) {
        metal::discard_fragment();
        float _e17 = colour.x;
        float _e20 = colour.y;
        float _e23 = colour.z;
        float _e26 = colour.w;
        const auto _tmp = Output {metal::float4(_e17, _e20, _e23, _e26)};
        return main_Output { _tmp.at0_ };
    }
    metal::float3 _4_ = settings.tint;
    metal::float3 _5_ = _2_.xyz * _4_;
    int _6_ = which;
    float _7_ = settings.weights.inner[_6_].v;
    metal::float3 _8_ = _5_ * _7_;
    float _9_ = shadow.sample_compare(shadow_sampler, _1_.xy, _1_.z);
    metal::float3 _10_ = _8_ * _9_;
    metal::float4 _11_ = metal::float4(_10_, GAIN);
    colour = _11_;
    float _e52 = colour.x;
    float _e55 = colour.y;
    float _e58 = colour.z;
    float _e61 = colour.w;
    const auto _tmp_1 = Output {metal::float4(_e52, _e55, _e58, _e61)};
    return main_Output { _tmp_1.at0_ };
}
