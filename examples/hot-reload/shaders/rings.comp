#version 450
#include "palette.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(push_constant) uniform Canvas { uint side; float spacing; } canvas;
layout(set = 0, binding = 0) writeonly buffer Picture { uint pixels[]; } picture;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    float radius = distance(vec2(pixel), vec2(canvas.side / 2));
    vec3 colour = mix(PAPER, INK, smoothstep(-0.3, 0.3, cos(6.2831853 * radius / canvas.spacing)));
    picture.pixels[pixel.y * canvas.side + pixel.x] = packUnorm4x8(vec4(colour, 1.0));
}
