#version 450
layout(location = 0) in vec2 point;
layout(location = 1) flat in vec2 levels;
layout(location = 0) out vec4 pixel;

void main() {
    pixel = vec4(point, levels);
}
