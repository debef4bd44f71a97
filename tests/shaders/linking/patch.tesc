#version 450
layout(vertices = 3) out;
layout(location = 0) in vec2 uv_in[];
layout(location = 0) out vec2 uv[];

void main() {
    uv[gl_InvocationID] = uv_in[gl_InvocationID];
    gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
    gl_TessLevelOuter = float[](3.0, 3.0, 3.0, 3.0);
    gl_TessLevelInner = float[](2.0, 2.0);
}
