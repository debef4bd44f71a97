#version 450
layout(binding = 0) uniform Given { vec4 given; };
layout(location = 0) out vec4 colours[2];

void main() {
    colours[0].a = given.y;
    colours[0].bgr = given.xyz;
    colours[0].a *= given.w;
    colours[1].rg = given.xy;
    vec2 seen = colours[int(given.x)].rg;
    colours[1].ba = vec2(seen.x, 3.0 + seen.y);
}
