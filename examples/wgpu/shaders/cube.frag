#version 450

layout(constant_id = 0) const float AMBIENT = 0.1;
layout(binding = 1) uniform sampler2D albedo;

layout(location = 0) in vec3 world_normal;
layout(location = 1) in vec2 texture_uv;
layout(location = 0) out vec4 colour;

void main() {
    float light = mix(max(normalize(world_normal).y, 0.0), 1.0, AMBIENT);
    colour = vec4(texture(albedo, texture_uv).rgb * light, 1.0);
}
