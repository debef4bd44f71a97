#version 450
#include "scene.glsl"

layout(push_constant) uniform Object { mat4 to_world; } object;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

layout(location = 0) out vec3 world_position;
layout(location = 1) out vec3 world_normal;
layout(location = 2) out vec2 texture_uv;

void main() {
    world_position = (object.to_world * vec4(position, 1.0)).xyz;
    world_normal = mat3(object.to_world) * normal;
    texture_uv = uv;
    gl_Position = scene.to_clip * vec4(world_position, 1.0);
}
