//! flags: --target-env=vulkan1.3
//! has: OpMemoryModel ... Vulkan
//! has: OpCooperativeMatrixMulAddKHR ... MatrixASignedComponentsKHR|MatrixCSignedComponentsKHR
//! has: OpCooperativeMatrixLoadTensorNV ... TensorView|DecodeFunc
//! has: OpCooperativeMatrixPerElementOp
//! has: OpCooperativeMatrixReduce
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_NV_cooperative_matrix2 : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(constant_id = 0) const uint SIZE = 16;
layout(binding = 0) buffer Data { int words[]; };
layout(buffer_reference, buffer_reference_align = 1) buffer Byte { uint8_t value; };

uint8_t decode(const in Byte byte, const in uint block[2], const in uint within[2]) { return byte.value; }
int larger(const in int a, const in int b) { return max(a, b); }
int offset(const in uint row, const in uint column, const in int value, const in int by) { return value + by; }

void main() {
    coopmat<int8_t, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseA> a;
    coopmat<uint8_t, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseB> b;
    coopMatLoad(a, words, 0, SIZE, gl_CooperativeMatrixLayoutRowMajor);
    tensorLayoutNV<2> grid = setTensorLayoutDimensionNV(createTensorLayoutNV(2), 64, 64);
    coopMatLoadTensorNV(b, words, 0, grid, createTensorViewNV(2, false, 1, 0), decode);
    coopmat<int, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseAccumulator> c =
        coopMatMulAdd(a, b, coopmat<int, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseAccumulator>(0)) * 2;
    for (int i = 0; i < c.length(); i++) c[i] += i;
    coopMatPerElementNV(c, c, offset, 3);
    coopMatReduceNV(c, c, gl_CooperativeMatrixReduceRowNV, larger);
    coopMatStore(c, words, 0, SIZE, gl_CooperativeMatrixLayoutRowMajor);
}
