; Moves words between 32 lanes in several ways, right after the ALU has made them, so that hazards arise.
@cell = internal addrspace(3) global [32 x i32] undef

define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %loaded = load i32, ptr addrspace(1) %source
  %value = xor i32 %loaded, %id
  %shifted = call i32 @llvm.amdgcn.update.dpp.i32(i32 7, i32 %value, i32 u0x113, i32 15, i32 15, i1 false)
  %turned = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %shifted, i32 u0x1b, i32 15, i32 15, i1 true)
  %lane = and i32 %turned, 31
  %chosen = call i32 @llvm.amdgcn.readfirstlane(i32 %lane)
  %one = call i32 @llvm.amdgcn.readlane(i32 %value, i32 %chosen)
  %address = shl i32 %lane, 2
  %fetched = call i32 @llvm.amdgcn.ds.bpermute(i32 %address, i32 %value)
  %swapped = call i32 @llvm.amdgcn.ds.swizzle(i32 %fetched, i32 u0x401f)
  %mine = getelementptr i32, ptr addrspace(3) @cell, i32 %id
  store volatile i32 %lane, ptr addrspace(3) %mine
  %pair = cmpxchg ptr addrspace(3) %mine, i32 7, i32 %swapped syncscope("workgroup") monotonic monotonic
  %old = extractvalue {i32, i1} %pair, 0
  %new = load volatile i32, ptr addrspace(3) %mine
  %kept = xor i32 %old, %new
  %a = insertelement <4 x i32> poison, i32 %turned, i32 0
  %b = insertelement <4 x i32> %a, i32 %one, i32 1
  %c = insertelement <4 x i32> %b, i32 %swapped, i32 2
  %d = insertelement <4 x i32> %c, i32 %kept, i32 3
  %target = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %id
  store <4 x i32> %d, ptr addrspace(1) %target
  ret void
}
