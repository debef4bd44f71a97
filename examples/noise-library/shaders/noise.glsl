#pragma once
#include "hash.glsl"

// Smooth noise from 0 to 1, with features about one unit across.
float value_noise(vec2 p) {
    ivec2 cell = ivec2(floor(p));
    vec2 t = smoothstep(0.0, 1.0, fract(p));
    float near = mix(hash(cell), hash(cell + ivec2(1, 0)), t.x);
    float far = mix(hash(cell + ivec2(0, 1)), hash(cell + ivec2(1, 1)), t.x);
    return mix(near, far, t.y);
}

// Layers of that noise, each twice as fine and half as strong.
float fractal_noise(vec2 p, int layers) {
    float sum = 0.0;
    for (int layer = 0; layer < layers; layer++) {
        sum += value_noise(p * exp2(layer) + 17.0 * layer) * exp2(-1 - layer);
    }
    return sum;
}
