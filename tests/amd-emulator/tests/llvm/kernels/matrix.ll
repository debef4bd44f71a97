; Multiplies bytes that are all one, and then the result's bytes by ones again. The test fills in
; the words in capitals.
define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %b = bitcast FACTOR splat (i32 u0x01010101) to FACTOR
  %a0 = bitcast FACTOR %b to FACTOR
  %longb = bitcast FACTOR %b to LONG
  %long0 = bitcast FACTOR %b to LONG
  %c1 = call SUM @llvm.amdgcn.PRODUCT_0
  %a1 = shufflevector SUM %c1, SUM poison, FACTOR <FIRST_WORDS>
  %long1 = bitcast FACTOR %a1 to LONG
  %c2 = call SUM @llvm.amdgcn.PRODUCT_1
  %first = extractelement SUM %c2, i32 0
  %target = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %first, ptr addrspace(1) %target
  ret void
}
