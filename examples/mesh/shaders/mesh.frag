#version 450
#include "scene.glsl"

layout(constant_id = 0) const float SHININESS = 20.0;

layout(set = 0, binding = 1) uniform sampler2D albedo;

layout(location = 0) in vec3 world_position;
layout(location = 1) in vec3 world_normal;
layout(location = 2) in vec2 texture_uv;

layout(location = 0) out vec4 colour;

void main() {
    vec3 surface = texture(albedo, texture_uv).rgb;
    vec3 normal = normalize(world_normal);
    vec3 to_eye = normalize(scene.eye - world_position);
    vec3 lit = surface * scene.ambient;
    for (int index = 0; index < scene.lights.length(); index++) {
        Light light = scene.lights[index];
        float facing = max(dot(normal, light.direction), 0.0);
        float highlight = pow(max(dot(normal, normalize(light.direction + to_eye)), 0.0), SHININESS);
        lit += (surface + 0.7 * highlight) * facing * light.colour;
    }
    colour = vec4(lit, 1.0);
}
