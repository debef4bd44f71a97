// A member that is also indexed further is still needed whole by an operation that takes either sign.
//! buffer 0: i32 1 10 20
//! expect 0: i32 4 13 24
#version 450
struct Pair { int first; ivec2 both; };
layout(binding = 0) buffer Data { int which, x, y; };
void main() {
    Pair pair = which == 1 ? Pair(x, ivec2(3, 4)) : Pair(y, ivec2(5, 6));
    ivec2 sum = pair.both + ivec2(x, y);
    which = pair.both.y;
    x = sum.x;
    y = sum.y;
}
