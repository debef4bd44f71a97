// A specialisation constant can choose an element of a constant, and the result is a constant too.
//! spec 0: i32 2
//! expect 0: i32 5 30 31
#version 460
layout(constant_id = 0) const int LEVEL = 0;
layout(binding = 0) buffer Out { int length; int x, y; };
const int SIZES[] = { 1, 3, 5 };
const ivec2 ORIGIN = ivec2[](ivec2(10, 11), ivec2(20, 21), ivec2(30, 31))[LEVEL];
shared int cells[SIZES[LEVEL]];
void main() {
    length = cells.length();
    x = ORIGIN.x;
    y = ORIGIN.y;
}
