#version 450
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec3 point[];
layout(location = 0) out vec3 colour;

void main() {
    for (int i = 0; i < gl_in.length(); i++) {
        gl_Position = gl_in[i].gl_Position;
        colour = point[i] * vec3(1.0, 1.0, 3.0);
        EmitVertex();
    }
}
