//! has -O0: OpExecutionMode %main Xfb
//! has -O0: OpDecorate %gl_Position Offset 0
//! has -O0: OpDecorate %gl_Position XfbStride 48
//! has -O0: OpMemberDecorate %Extra 0 Offset 16
//! has -O0: OpMemberDecorate %Extra 1 Offset 24
//! has -O0: OpDecorate %extra XfbBuffer 1
#version 460
layout(xfb_buffer = 1) out;
out gl_PerVertex { layout(xfb_offset = 0) vec4 gl_Position; };
layout(location = 0, xfb_offset = 16) out Extra { float weight; dvec3 exact; } extra;

void main() { gl_Position = vec4(0); extra.weight = 1.0; extra.exact = dvec3(2); }
