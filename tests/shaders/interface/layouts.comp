//! spirv-val: --scalar-block-layout
//! has -O0: OpMemberDecorate %Padded 1 Offset 16
//! has -O0: OpMemberDecorate %Padded 2 Offset 48
//! has -O0: OpMemberDecorate %Padded 2 MatrixStride 16
//! has -O0: OpMemberDecorate %Padded 3 Offset 80
//! has -O0: OpMemberDecorate %Tight 1 Offset 4
//! has -O0: OpMemberDecorate %Tight 2 Offset 16
//! has -O0: OpMemberDecorate %Tight 2 MatrixStride 8
//! has -O0: OpMemberDecorate %Tight 2 RowMajor
//! has -O0: OpMemberDecorate %Tight 3 Offset 64
//! has -O0: OpMemberDecorate %Tight 4 Offset 128
//! has -O0: OpMemberDecorate %Packed 1 Offset 4
//! has -O0: OpMemberDecorate %Packed 2 Offset 28
//! has -O0: OpMemberDecorate %Packed 2 MatrixStride 12
//! has -O0: OpMemberDecorate %Packed 3 Offset 52
#version 460
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0) uniform Padded { float a; float b[2]; mat2 c; bool d; } padded;
layout(binding = 1) buffer Tight {
    float a;
    float b[2];
    layout(row_major) mat2x3 c;
    layout(align = 64) float d;
    layout(offset = 128) float e;
} tight;
layout(binding = 2, scalar) buffer Packed { float a; vec3 b[2]; mat2x3 c; float d; } packed;

void main() { tight.a = padded.a + packed.a; }
