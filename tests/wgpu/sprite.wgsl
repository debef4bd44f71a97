struct Camera { to_clip: mat4x4<f32>, tint: vec3<f32> }
struct Between { @builtin(position) position: vec4<f32>, @location(0) uv: vec2<f32> }

@group(0) @binding(0) var<uniform> camera: Camera;
@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var filtering: sampler;

@vertex
fn place(@location(0) corner: vec2<f32>, @location(1) uv: vec2<f32>) -> Between {
    return Between(camera.to_clip * vec4(corner, 0, 1), uv);
}

@fragment
fn shade(in: Between) -> @location(0) vec4<f32> {
    return textureSample(picture, filtering, in.uv) * vec4(camera.tint, 1);
}
