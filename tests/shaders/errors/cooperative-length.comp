//! flags: --target-env=vulkan1.3
#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> tile;
layout(binding = 0) buffer Data { float held[tile.length()]; float after; }; //! error: no layout in memory
void main() {}
