#version 450
layout(vertices = 3) out;
layout(location = 0) in Corner { vec2 uv; float level; } corners[];
layout(location = 0) out vec2 uv[];
layout(location = 1) out float doubled[];
layout(location = 2) patch out float total;

void main() {
    uv[gl_InvocationID] = corners[gl_InvocationID].uv;
    doubled[gl_InvocationID] = 2.0 * corners[gl_InvocationID].level;
    gl_TessLevelOuter[gl_InvocationID] = 2.0;
    barrier();
    if (gl_InvocationID == 0) {
        total = doubled[0] + doubled[1] + doubled[2];
        gl_TessLevelInner[0] = 2.0;
    }
}
