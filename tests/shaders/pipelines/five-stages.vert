// A value passes through every stage of a draw, and each changes it.
//! with: five-stages.tesc five-stages.tese five-stages.geom five-stages.frag
//! link
//! count: 3
//! target 0 2x1
//! expect target 0: f32 ~0.25 ~0.5 ~36 1  ~0.75 ~0.5 ~36 1
#version 450
layout(location = 0) out Corner { vec2 uv; float level; } corner;

void main() {
    corner.uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
    corner.level = gl_VertexIndex + 1;
}
