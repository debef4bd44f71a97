#version 450
layout(triangles) in;
layout(location = 0) in vec2 uv[];
layout(location = 0) out vec2 point;
layout(location = 1) flat out vec2 levels;

void main() {
    point = mat3x2(uv[0], uv[1], uv[2]) * gl_TessCoord;
    levels = vec2(gl_TessLevelOuter[1], gl_TessLevelInner[0]);
    gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
}
