#version 450
// Marches rays through rows of shapes, and lights what they hit. Neighbours take different paths.
#define INPUT float
#define OUTPUT float
#include "common.glsl"
layout(local_size_x = 8, local_size_y = 8) in;

float scene(vec3 point) {
    vec2 cell = floor(point.xz / 3);
    vec3 local = vec3(point.x - cell.x * 3 - 1.5, point.y - 0.8, point.z - cell.y * 3 - 1.5);
    float shape;
    if (mod(cell.x + cell.y, 2) < 1) {
        shape = length(local) - 0.7 + 0.03 * sin(9 * local.x) * sin(9 * local.y);
    } else {
        shape = length(max(abs(local) - 0.5, 0)) - 0.1;
    }
    return min(shape, point.y);
}

// How far the ray goes before it hits, or -1.
float march(vec3 from, vec3 along, float limit) {
    float travelled = 0.02;
    for (int steps = 0; steps < 96 && travelled < limit; steps++) {
        float distance = scene(from + along * travelled);
        if (distance < 0.002) return travelled;
        travelled += distance;
    }
    return -1;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    vec3 eye = vec3(0.2, 2.5, 0), along = normalize(vec3(vec2(pixel) / size * 2 - vec2(1, 1.4), 1.2));
    float shade = 0.6 + 0.3 * along.y;
    float travelled = march(eye, along, 40);
    if (travelled > 0) {
        vec3 point = eye + along * travelled, sun = normalize(vec3(0.5, 0.8, -0.3));
        vec2 nudge = vec2(0.01, 0);
        vec3 normal = normalize(vec3(scene(point + nudge.xyy), scene(point + nudge.yxy), scene(point + nudge.yyx)) - scene(point));
        float light = max(dot(normal, sun), 0);
        if (light > 0 && march(point + normal * 0.01, sun, 6) > 0) light = 0;
        shade = mix(shade, 0.1 + pow(light, 1.5), exp(-0.05 * travelled));
    }
    outputs[pixel.y * size + pixel.x] = shade;
}
