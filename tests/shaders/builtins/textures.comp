//! combined 0 2x2: f32 1 10 0 0  2 20 0 0  3 30 0 0  4 40 0 0
//! expect 1: f32 30 40 20 10  4 3 2 4 i32 2 2 1
#version 460
layout(binding = 0) uniform sampler2D picture;
layout(binding = 1) buffer Out { vec4 gathered; float sampled, offset, fetched, projected; ivec2 size; int levels; };

float through(sampler2D source, vec2 at) { return texture(source, at).r; }

void main() {
    gathered = textureGather(picture, vec2(0.5), 1);
    sampled = through(picture, vec2(0.75));
    offset = textureLodOffset(picture, vec2(0.25), 0.0, ivec2(0, 1)).r;
    fetched = texelFetch(picture, ivec2(1, 0), 0).r;
    projected = textureProj(picture, vec4(1.5, 1.5, 99.0, 2.0)).r;
    size = textureSize(picture, 0);
    levels = textureQueryLevels(picture);
}
