//! flags: --target-env=vulkan1.2
//! expect 0: u32 6 0 1 3 6 1 0 3 2 4
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 4) in;
layout(binding = 0) buffer Out { uint total, scanned[4], swapped[4], voters; };

void main() {
    uint id = gl_SubgroupInvocationID;
    total = subgroupAdd(id);
    scanned[id] = subgroupInclusiveAdd(id);
    swapped[id] = subgroupShuffleXor(id, 1);
    voters = subgroupBallotBitCount(subgroupBallot(true));
}
