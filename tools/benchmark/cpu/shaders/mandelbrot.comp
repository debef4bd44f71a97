#version 450
// Counts the steps until each point of a square escapes.
#define INPUT float
#define OUTPUT float
#include "common.glsl"
layout(local_size_x = 8, local_size_y = 8) in;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, uvec2(size)))) return;
    vec2 c = vec2(pixel) / size * 3 - vec2(2, 1.5);
    vec2 z = vec2(0);
    uint steps = 0;
    for (; steps < 256 && dot(z, z) <= 4; steps++) z = vec2(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    outputs[pixel.y * size + pixel.x] = steps;
}
