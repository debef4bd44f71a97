// A swizzle that repeats a component is a value, and so is any part of it.
//! buffer 0: i32 3 5 2
//! expect 0: i32 3 5 2 5 3 5
#version 460
layout(binding = 0) buffer Data { ivec2 pair; int lane, picked, first, second; };
void main() {
    picked = pair.xxy[lane];
    ivec2 both = pair.xyxy.zw;
    first = both.x;
    second = both.y;
}
