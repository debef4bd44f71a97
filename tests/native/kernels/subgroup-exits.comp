// Subgroup operations after some invocations have left constructs by every kind of exit. The last subgroup is partial.
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
layout(local_size_x = 25, local_size_y = 6) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

uint hash = 0;
void note(uint value) { hash = hash * 31 + value; }
void look() { uvec4 here = subgroupBallot(true); note(here.x + 3 * here.y); }

uint search(uint value) {
    for (uint round = 0; round < 4; round++) {
        if (subgroupInclusiveAdd(value & 1) > 9 - 2 * round) return round;
        look();
    }
    return 9;
}

void main() {
    uint value = inputs[gl_LocalInvocationIndex], at = 8 * gl_LocalInvocationIndex;
    note(subgroupExclusiveAdd(value)); note(subgroupInclusiveMul(value | 1)); note(subgroupClusteredMax(value, 4));
    note(uint(subgroupMin(int8_t(value)))); note(uint(subgroupAdd(uint64_t(value)) >> 8)); note(uint(subgroupXor(value % 3 == 0)));
    note(uint(subgroupMax(f16vec3(value % 999, 1, -float(value % 7))).x)); note(uint(subgroupAllEqual(uvec2(gl_SubgroupID, 4))));
    note(gl_NumSubgroups); note(gl_SubgroupLtMask.x + gl_SubgroupGtMask.y + 3 * gl_SubgroupLeMask.y + 5 * gl_SubgroupGeMask.x);
    outputs[at++] = hash;
    for (uint round = 0; round < 6; look(), round++) {
        uint choice = value >> 4 * round & 15;
        if (choice == 0) break;
        look();
        if (choice < 6) {
            if (choice == 1) continue;
            look();
            if (subgroupElect()) break;
        } else {
            // No subgroup operation is in here, but it leaves a loop that has some.
            switch (choice) { case 6: continue; case 7: if (value % 2 == 0) break; note(1); break; default: note(2); }
        }
        switch (choice % 4) {
        case 0: case 3:
            if (value % 5 == 0) break;
            look();
            if (value % 7 == 0) continue;
            look();
            break;
        case 1:
            for (uint inner = 0; inner < choice / 4; inner++) look();
            break;
        default:
            if (value % 3 == 0) { outputs[at] = hash; return; }
        }
        note(subgroupBroadcastFirst(value));
    }
    outputs[at++] = hash;
    note(search(value));
    subgroupBarrier();
    note(subgroupAdd(value));
    outputs[at++] = hash;
}
