//! buffer 0: i32 1 0 0 0
//! combined 1 1x1: i32 10 0 0 0
//! combined 2[0] 1x1: i32 20 0 0 0
//! combined 2[1] 1x1: i32 30 0 0 0
//! expect 0: i32 1 30 10 60
#version 460
#extension GL_ARB_bindless_texture : require
layout(binding = 0) buffer Data { int one, chosen, member, sum; };
layout(binding = 1) uniform isampler2D lone;
layout(binding = 2) uniform isampler2D pair[2];
struct Material { int gain; isampler2D map; };
int texel(isampler2D map) { return texelFetch(map, ivec2(0), 0).x; }
isampler2D pick(int which) {
    if (which < 2) return pair[which];
    return lone;
}
void main() {
    chosen = texel(pick(one));
    Material materials[2] = Material[](Material(5, pair[0]), Material(1, lone));
    member = materials[one].gain * texel(materials[one].map);
    isampler2D carried = lone;
    for (int i = 0; i < one + 2; i++) {
        sum += texel(carried);
        carried = pick(i);
    }
}
