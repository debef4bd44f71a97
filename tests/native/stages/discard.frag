// Lookups that need helper lanes, around discards in a function, a branch and a loop.
#version 460
#extension GL_EXT_demote_to_helper_invocation : require
layout(location = 0) in vec2 uv;
layout(location = 1) flat in vec2 kind;
layout(binding = 0) uniform sampler2D colours;
layout(location = 0) out vec4 colour;
void clip(float value) {
    if (value < 0.2) discard;
}
void main() {
    colour = texture(colours, uv);
    clip(kind.x);
    if (int(gl_FragCoord.x + gl_FragCoord.y) % 5 == 0) demote;
    if (kind.y > 0.5) colour += texture(colours, colour.xy);
    for (float step = 0.0; step < kind.x; step += 0.3) {
        if (step * kind.y > 0.6) discard;
        colour.zw += texture(colours, uv + colour.zw).xy;
    }
}
