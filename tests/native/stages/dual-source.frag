// Two colours for blending, some of whose pixels are discarded.
#version 460
layout(location = 0) in vec4 colour;
layout(location = 0, index = 0) out vec4 first;
layout(location = 0, index = 1) out vec4 second;
void main() {
    if (int(gl_FragCoord.x + 2.0 * gl_FragCoord.y) % 3 == 0) discard;
    first = colour;
    second = vec4(gl_FragCoord.xy, colour.wx);
}
