#version 450
// Sums each 1,024 numbers, in subgroups of any size.
#extension GL_KHR_shader_subgroup_arithmetic : require
#define INPUT float
#define OUTPUT float
#include "common.glsl"
layout(local_size_x = 256) in;
shared float partial[256];

void main() {
    float sum = 0;
    for (uint at = gl_LocalInvocationIndex; at < 1024; at += 256) sum += inputs[gl_WorkGroupID.x * 1024 + at];
    sum = subgroupAdd(sum);
    if (subgroupElect()) partial[gl_SubgroupID] = sum;
    barrier();
    if (gl_SubgroupID == 0) {
        sum = 0;
        for (uint at = gl_SubgroupInvocationID; at < gl_NumSubgroups; at += gl_SubgroupSize) sum += partial[at];
        sum = subgroupAdd(sum);
        if (subgroupElect()) outputs[gl_WorkGroupID.x] = sum;
    }
}
