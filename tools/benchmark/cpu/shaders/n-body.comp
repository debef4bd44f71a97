#version 450
// The pull of all bodies on each. A body is a position and a mass.
#define INPUT vec4
#define OUTPUT vec4
#include "common.glsl"
layout(local_size_x = 64) in;

void main() {
    vec3 own = inputs[gl_GlobalInvocationID.x].xyz, pull = vec3(0);
    for (uint other = 0; other < size; other++) {
        vec4 body = inputs[other];
        vec3 towards = body.xyz - own;
        float inverse = inversesqrt(dot(towards, towards) + 0.01);
        pull += towards * (body.w * inverse * inverse * inverse);
    }
    outputs[gl_GlobalInvocationID.x] = vec4(pull, 0);
}
