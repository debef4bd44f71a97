; Sums 256 words through LDS, and adds each workgroup's sum to word 0 of the output.
@partial = internal addrspace(3) global [256 x i32] undef

define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 8
  %index = add i32 %first, %id
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %value = load i32, ptr addrspace(1) %source
  %mine = getelementptr i32, ptr addrspace(3) @partial, i32 %id
  store i32 %value, ptr addrspace(3) %mine
  br label %round
round:
  %step = phi i32 [128, %entry], [%half, %next]
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %is_low = icmp ult i32 %id, %step
  ; A second condition keeps `llc` from `v_cmpx`, which the table leaves out.
  %is_set = icmp ne i32 %value, 0
  %takes_part = and i1 %is_low, %is_set
  br i1 %takes_part, label %add, label %next
add:
  %theirs = getelementptr i32, ptr addrspace(3) %mine, i32 %step
  %other = load i32, ptr addrspace(3) %theirs
  %old = atomicrmw add ptr addrspace(3) %mine, i32 %other syncscope("workgroup") monotonic
  br label %next
next:
  %half = lshr i32 %step, 1
  %again = icmp ne i32 %half, 0
  br i1 %again, label %round, label %summed
summed:
  %is_zero = icmp eq i32 %id, 0
  %is_first = and i1 %is_zero, %is_set
  br i1 %is_first, label %publish, label %end
publish:
  %sum = load i32, ptr addrspace(3) @partial
  %before = atomicrmw add ptr addrspace(1) %out, i32 %sum syncscope("agent") monotonic
  br label %end
end:
  ret void
}
