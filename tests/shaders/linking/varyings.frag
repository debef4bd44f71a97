#version 450
layout(location = 2) in float across;
layout(location = 4) in float constant;
layout(location = 6) in Extra { vec2 uv; flat int tag; float spare; } extra;
layout(location = 0) out vec4 pixel;

void main() {
    pixel = vec4(across, constant, extra.uv.y + 7.0, extra.tag + extra.uv.x);
}
