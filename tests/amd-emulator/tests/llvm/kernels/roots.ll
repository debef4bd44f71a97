; Uses a transcendental's result at once.
define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %value = uitofp i32 %id to float
  %root = call float @llvm.amdgcn.sqrt.f32(float %value)
  %whole = fptoui float %root to i32
  %target = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %whole, ptr addrspace(1) %target
  ret void
}
