// A scan within each subgroup and then across them, in a workgroup whose last wave is not full.
//! count: 2
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x = 200) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
shared uint totals[16];
shared uint doubling[2][200];
void main() {
    uint id = gl_LocalInvocationIndex, value = inputs[gl_GlobalInvocationID.x];
    uint total = subgroupAdd(value);
    if (subgroupElect()) totals[gl_SubgroupID] = total;
    doubling[0][id] = value;
    barrier();
    uint sum = subgroupInclusiveAdd(value);
    for (uint earlier = 0; earlier < gl_SubgroupID; earlier++) sum += totals[earlier];
    outputs[2 * gl_GlobalInvocationID.x] = sum;

    uint side = 0;
    for (uint step = 1; step < 200; step *= 2) {
        doubling[1 - side][id] = doubling[side][id] + (id >= step ? doubling[side][id - step] : 0);
        side = 1 - side;
        barrier();
    }
    outputs[2 * gl_GlobalInvocationID.x + 1] = doubling[side][id];
}
