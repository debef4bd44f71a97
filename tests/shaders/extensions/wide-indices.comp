//! flags: --target-env=vulkan1.3
//! has: OpExecutionMode ... Shader64BitIndexingEXT
//! has: OpArrayLength %ulong
//! has: OpUConvert %ulong
#version 460
#extension GL_EXT_shader_64bit_indexing : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#pragma shader_64bit_indexing
#pragma promote_uint32_indices
layout(binding = 0) buffer Data { int64_t cells[]; };

void main() { cells[gl_GlobalInvocationID.x] = cells.length64(); }
