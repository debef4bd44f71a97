// Subgroup operations while only some lanes are active.
#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
void main() {
    uint value = inputs[gl_LocalInvocationIndex], at = 24 * gl_LocalInvocationIndex;
    outputs[at++] = subgroupShuffle(value, value % gl_SubgroupSize);
    for (uint mask = 1; mask < 32; mask *= 2) outputs[at++] = subgroupShuffleXor(value, mask);
    outputs[at++] = subgroupShuffleXor(value, gl_SubgroupSize - 1);
    outputs[at++] = subgroupQuadSwapDiagonal(value) + subgroupQuadBroadcast(value, 2);
    outputs[at++] = subgroupBroadcast(value, 17);
    if (value % 3 != 0) {
        uvec4 odd = subgroupBallot(value % 2 == 1);
        outputs[at++] = odd.x + 3 * odd.y;
        outputs[at++] = subgroupBallotExclusiveBitCount(odd);
        outputs[at++] = subgroupExclusiveAdd(value);
        outputs[at++] = uint(subgroupMin(int(value)));
        outputs[at++] = subgroupClusteredXor(value, 8);
        outputs[at++] = floatBitsToUint(subgroupInclusiveMax(float(value >> 12)));
        outputs[at++] = uint(subgroupAll(value % 3 != 0)) + 2 * uint(subgroupAny(value % 3 == 0));
    }
    for (uint round = 0;; round++) {
        if (subgroupBroadcastFirst(value % 5) == value % 5) {
            outputs[at++] = round + 8 * subgroupAdd(1u);
            break;
        }
    }
}
