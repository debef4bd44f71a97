; Fills a private array with squares in a loop whose length differs by lane, and reads the last two back.
define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
entry:
  %array = alloca [300 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %value = load i32, ptr addrspace(1) %source
  %low = and i32 %value, 15
  %count = add i32 %low, 2
  br label %fill
fill:
  %index = phi i32 [0, %entry], [%next, %fill]
  %root = add i32 %index, %value
  %square = mul i32 %root, %root
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store i32 %square, ptr addrspace(5) %slot
  %next = add i32 %index, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %fill, label %read
read:
  %place = getelementptr i32, ptr addrspace(5) %array, i32 %low
  %pair = load <2 x i32>, ptr addrspace(5) %place, align 4
  %target = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  store <2 x i32> %pair, ptr addrspace(1) %target
  ret void
}
