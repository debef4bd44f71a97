// What the kernels need of OpenCL's library, from Clang's built-ins.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define KERNEL(size) kernel __attribute__((reqd_work_group_size(size, 1, 1))) void
#define LOCAL_ID __builtin_amdgcn_workitem_id_x()
#define GROUP_X __builtin_amdgcn_workgroup_id_x()
#define GROUP_Y __builtin_amdgcn_workgroup_id_y()
#define FMA __builtin_elementwise_fma

// GLSL's barrier(), which orders shared memory only.
static void synchronise(void) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}
