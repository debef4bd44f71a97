#version 450
// Multiplies two square matrices, by tiles in shared memory.
#define INPUT float
#define OUTPUT float
#include "common.glsl"
const uint TILE = 16;
layout(local_size_x = TILE, local_size_y = TILE) in;
shared float left[TILE][TILE], right[TILE][TILE];

void main() {
    uvec2 own = gl_LocalInvocationID.xy, place = gl_GlobalInvocationID.xy;
    float sum = 0;
    for (uint start = 0; start < size; start += TILE) {
        left[own.y][own.x] = inputs[place.y * size + start + own.x];
        right[own.y][own.x] = inputs[(size + start + own.y) * size + place.x];
        barrier();
        for (uint k = 0; k < TILE; k++) sum += left[own.y][k] * right[k][own.x];
        barrier();
    }
    outputs[place.y * size + place.x] = sum;
}
