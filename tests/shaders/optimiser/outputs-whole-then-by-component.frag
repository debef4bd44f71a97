#version 450
layout(binding = 0) uniform Given { vec4 given; };
layout(location = 0) out vec4 colours[2];

void main() {
    colours[0] = given;
    colours[0].b += given.w;
    colours[0].rg = colours[0].ab;
    colours[1] = given.wzyx;
    // This is the element just written, which only the run shows.
    colours[int(given.x)].g = 9.0;
    colours[1].r = 6.0;
    if (given.y > 5.0) colours[1].b = 0.0;
    colours[1].a = 8.0;
}
