#version 450
#include <noise_library/noise.glsl>

layout(local_size_x = 8, local_size_y = 8) in;
layout(set = 0, binding = 0) writeonly buffer Sky { uint pixels[]; } sky;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    float cloud = smoothstep(0.42, 0.72, fractal_noise(vec2(pixel) / vec2(110.0, 70.0), 6));
    uint width = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
    sky.pixels[pixel.y * width + pixel.x] = packUnorm4x8(vec4(mix(vec3(0.2, 0.4, 0.8), vec3(1.0), cloud), 1.0));
}
