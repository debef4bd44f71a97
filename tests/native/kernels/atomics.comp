// Atomic operations whose outcome does not depend on their order, from several workgroups.
//! count: 3 2
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 70) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) coherent buffer Output {
    uint64_t wide_sum, wide_most;
    int64_t wide_least;
    double precise_sum;
    float sum, least, most;
    int signed_least;
    uint any, odd, groups_done, total, winners, claim, partial[6];
};
shared uint group_sum;
shared float group_floats;

void main() {
    uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x, value = inputs[70 * group + gl_LocalInvocationIndex];
    atomicAdd(wide_sum, uint64_t(value) << 8);
    atomicMax(wide_most, uint64_t(value) * value);
    atomicMin(wide_least, int64_t(int(value)) << 20);
    atomicAdd(precise_sum, double(value));
    atomicMin(least, float(int(value) >> 12));
    atomicMax(most, float(int(value) >> 12));
    atomicMin(signed_least, int(value));
    atomicOr(any, 1u << value % 29);
    atomicXor(odd, value);
    if (atomicCompSwap(claim, 0, 7) == 0) atomicAdd(winners, 1);

    if (gl_LocalInvocationIndex == 0) { group_sum = 0; group_floats = 0.0; }
    barrier();
    atomicAdd(group_sum, value);
    atomicAdd(group_floats, float(value % 100));
    barrier();
    if (gl_LocalInvocationIndex != 69) return;
    atomicAdd(sum, group_floats);
    atomicStore(partial[group], group_sum, gl_ScopeDevice, 0, 0);
    // The last workgroup to finish adds up the others' sums.
    if (atomicAdd(groups_done, 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease) == 5) {
        for (uint other = 0; other < 6; other++) total += partial[other];
        atomicStore(wide_sum, atomicLoad(wide_sum, gl_ScopeDevice, 0, 0) + total, gl_ScopeDevice, 0, 0);
    }
}
