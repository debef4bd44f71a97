//! expect 0: i32 6 -2 4 f32 ~1.4142 11 i32 3 1
//! lacks: OpExtInst
//! lacks: OpIMul
#version 460
layout(binding = 0) buffer Out { int size, shifted, found; float root, product; int member; bool compared; };

struct Pair { int a, b; };
const Pair PAIR = Pair(2, 3);
const float VALUES[int(length(vec2(3, 4))) + (true ? 1 : 0)] = float[](0, 0, 0, 0, 0, 0);

void main() {
    size = VALUES.length();
    shifted = -7 >> PAIR.a;
    found = findMSB(PAIR.a * 8);
    root = sqrt(2);
    product = (mat2(1, 2, 3, 4) * vec2(2, 3)).x;
    member = PAIR.b;
    compared = PAIR == Pair(2, 3);
}
