// Linked or not, the pair draws the same pixels. It has an unread output, a constant one, and gaps to close.
//! with: varyings.frag
//! link
//! count: 3
//! push: f32 3
//! target 0 2x1
//! expect target 0: f32 ~0.75 ~0.25 ~7.5 ~42.25  ~2.25 ~0.25 ~7.5 ~42.75
#version 450
layout(push_constant) uniform Tone { float gain; };
layout(location = 0) out vec4 unread;
layout(location = 2) out float across;
layout(location = 4) out float constant;
layout(location = 6) out Extra { vec2 uv; flat int tag; float spare; } extra;

void main() {
    vec2 uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
    unread = sin(gl_Position);
    across = uv.x * gain;
    constant = 0.25;
    extra.uv = uv;
    extra.tag = 39 + int(gain);
    extra.spare = cos(gain);
}
