//! buffer 0: i32 1 2 3 4 1
//! expect 1: i32 20 2 10 4  1 7 3 8  3 3 3 3  2 9 4 1
#version 460
layout(binding = 0) buffer In { ivec4 v; int one; };
layout(binding = 1) buffer Out { ivec4 local, stored, spread, picked; };

void swap(inout ivec2 pair) { pair = pair.yx; }

void main() {
    ivec4 copy = v;
    copy.zx = ivec2(10, 20);
    local = copy;

    stored = v;
    stored.wzy.zx = ivec2(7, 8);

    spread = v.z.xxxx;

    copy = v.yzwx;
    copy.wy[one] = 9;
    swap(copy.xz);
    swap(copy.zx);
    picked = copy;
}
