#version 450

layout(binding = 0) uniform Camera {
    mat4 to_clip;
    mat3 to_world;
} camera;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

layout(location = 0) out vec3 world_normal;
layout(location = 1) out vec2 texture_uv;

void main() {
    world_normal = camera.to_world * normal;
    texture_uv = uv;
    gl_Position = camera.to_clip * vec4(camera.to_world * position, 1.0);
}
