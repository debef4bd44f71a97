// Only the device knows the length, so an array of that size is sized by a specialisation operation.
//! flags: --target-env=vulkan1.3
//! has: OpSpecConstantOp ... CooperativeMatrixLengthKHR
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Data { float values[]; };
void main() {
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile;
    coopMatLoad(tile, values, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    float held[tile.length()];
    for (int i = 0; i < tile.length(); i++) held[i] = tile[i];
    values[gl_LocalInvocationIndex] = held[held.length() - 1];
}
