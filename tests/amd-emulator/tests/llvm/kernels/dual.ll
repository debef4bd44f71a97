; Independent arithmetic that pairs up, and two halves that are loaded into one word.
define amdgpu_kernel void @main(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %next = xor i32 %id, 3
  %low.place = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %high.place = getelementptr i32, ptr addrspace(1) %in, i32 %next
  %low = load i16, ptr addrspace(1) %low.place
  %high = load i16, ptr addrspace(1) %high.place
  %half = insertelement <2 x i16> poison, i16 %low, i32 0
  %pair = insertelement <2 x i16> %half, i16 %high, i32 1
  %word = bitcast <2 x i16> %pair to i32
  %mixed = mul i32 %word, 40503
  %bytes = bitcast i32 %mixed to <4 x i8>
  %floats = uitofp <4 x i8> %bytes to <4 x float>
  %turned = shufflevector <4 x float> %floats, <4 x float> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %sums = fadd <4 x float> %floats, <float 100.0, float 100.0, float 100.0, float 100.0>
  %products = fmul <4 x float> %sums, %turned
  %differences = fsub <4 x float> %products, %floats
  %target = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %id
  store <4 x float> %differences, ptr addrspace(1) %target
  ret void
}
