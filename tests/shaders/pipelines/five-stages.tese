#version 450
layout(triangles) in;
layout(location = 0) in vec2 uv[];
layout(location = 2) patch in float total;
layout(location = 0) out vec3 point;

void main() {
    point = vec3(mat3x2(uv[0], uv[1], uv[2]) * gl_TessCoord, total);
    gl_Position = vec4(point.xy * 2.0 - 1.0, 0.0, 1.0);
}
