// UniformBuffer Some([0, 0, 0]): 0 in 0
// Texture Some([0, 1, 0]): 1 in 0
// Sampler Some([0, 1, 0]): 501 in 0
// Texture Some([1, 0, 0]): 0 in 1
// Sampler Some([1, 0, 0]): 500 in 1
diagnostic(off, derivative_uniformity);
@id(2) override GAIN: f32 = 1.5f;
struct Padded {
  @size(16) v: f32,
}
struct Settings {
  weights: array<Padded, 2>,
  tint: vec3<f32>,
}
@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var picture: texture_2d<f32>;
@group(0) @binding(501) var picture_sampler: sampler;
@group(1) @binding(0) var shadow: texture_depth_2d;
@group(1) @binding(500) var shadow_sampler: sampler_comparison;
var<private> colour: vec4<f32>;
struct Input {
  @location(0) at0: vec4<f32>,
  @location(1) @interpolate(flat) at1: vec4<i32>,
}
struct Output {
  @location(0) at0: vec4<f32>,
}

@fragment
fn main(_in: Input) -> Output {
  var place = _in.at0.xyz;
  var which = _in.at1.x;
  let _1 = place;
  let _2 = textureSample(picture, picture_sampler, _1.xy);
  let _3 = _2.w < 0.5f;
  if _3 {
    discard;
    return Output(vec4<f32>(colour.x, colour.y, colour.z, colour.w));
  }
  let _4 = settings.tint;
  let _5 = _2.xyz * _4;
  let _6 = which;
  let _7 = settings.weights[_6].v;
  let _8 = _5 * _7;
  let _9 = textureSampleCompare(shadow, shadow_sampler, _1.xy, _1.z);
  let _10 = _8 * _9;
  let _11 = vec4<f32>(_10, GAIN);
  colour = _11;
  return Output(vec4<f32>(colour.x, colour.y, colour.z, colour.w));
}
