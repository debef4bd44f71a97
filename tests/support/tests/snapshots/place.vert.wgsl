// PushConstants None: 0 in 0
struct Object {
  to_clip: mat4x4<f32>,
}
var<immediate> constants: Object;
var<private> place: vec3<f32>;
var<private> which: i32;
var<private> gl_Position: vec4<f32>;
struct Input {
  @builtin(instance_index) instance_index: u32,
  @location(0) at0: vec4<f32>,
}
struct Output {
  @builtin(position) position: vec4<f32>,
  @location(0) at0: vec4<f32>,
  @location(1) @interpolate(flat) at1: vec4<i32>,
}

@vertex
fn main(_in: Input) -> Output {
  var position = _in.at0.xyz;
  var gl_InstanceIndex = i32(_in.instance_index);
  let _1 = position;
  place = _1;
  let _2 = gl_InstanceIndex;
  which = _2;
  let _3 = constants.to_clip;
  let _4 = vec4<f32>(_1, 1.0f);
  let _5 = _3 * _4;
  gl_Position = _5;
  return Output(gl_Position, vec4<f32>(place.x, place.y, place.z, 0), vec4<i32>(which, 0, 0, 0));
}
