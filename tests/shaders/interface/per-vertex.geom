//! has -O0: OpExecutionMode %main InputLinesAdjacency
//! has: BuiltIn ClipDistance
//! has -O0: OpTypeArray %v4float %uint_4
#version 460
layout(location = 0) in vec4 colors[];
layout(lines_adjacency) in;
layout(line_strip, max_vertices = 4) out;
layout(location = 0) out vec4 color;

void main() {
    for (int i = 0; i < gl_in.length(); i++) {
        gl_Position = gl_in[i].gl_Position;
        gl_ClipDistance[1] = gl_in[i].gl_ClipDistance[1];
        color = colors[colors.length() - 1 - i];
        EmitVertex();
    }
}
