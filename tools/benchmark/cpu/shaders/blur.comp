#version 450
// Blurs a square of colours over 5 by 5 pixels, clamped at the edges.
#define INPUT vec4
#define OUTPUT vec4
#include "common.glsl"
layout(local_size_x = 16, local_size_y = 16) in;
const float WEIGHTS[5] = {0.0625, 0.25, 0.375, 0.25, 0.0625};

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec4 sum = vec4(0);
    for (int y = -2; y <= 2; y++) {
        for (int x = -2; x <= 2; x++) {
            ivec2 from = clamp(pixel + ivec2(x, y), 0, int(size) - 1);
            sum += inputs[from.y * size + from.x] * (WEIGHTS[x + 2] * WEIGHTS[y + 2]);
        }
    }
    outputs[pixel.y * size + pixel.x] = sum;
}
