//! with: varyings.frag
//! link
//! count: 3
//! target 0 1x1
//! combined 1[0] 1x1: f32 100 0 0 0
//! combined 1[1] 2x1: f32 200 0 0 0 300 0 0 0
//! expect target 0: f32 ~5 ~11 7 ~303
#version 450
layout(location = 0) out mat2 turn;
layout(location = 2, component = 0) out vec2 low;
layout(location = 2, component = 2) out float high;
layout(location = 3) out Block { flat int which[2]; vec4 wide; } block;
void main() {
    turn = mat2(1, 2, 3, 4);
    low = vec2(5, 0.5), high = 6;
    block.which = int[](7, 1), block.wide = vec4(1.5, 1, 0, 2);
    gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
    gl_PointSize = 1.0;
}
