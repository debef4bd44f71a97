#version 450
layout(binding = 1) uniform sampler2D pictures[2];
layout(location = 0) in mat2 turn;
layout(location = 2, component = 0) in vec2 low;
layout(location = 2, component = 2) in float high;
layout(location = 3) in Block { flat int which[2]; vec4 wide; } block;
layout(location = 0) out vec4 colour;
float diagonal() { return turn[0][0] + turn[1][1]; }
void main() {
    if (high < 0) discard;
    float texel = textureProj(pictures[block.which[1]], block.wide).x;
    colour = vec4(diagonal(), low.x + high, block.which[0], texel + dot(textureSize(pictures[1], 0), vec2(1)));
}
