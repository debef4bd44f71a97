//! buffer 0: i32 2
//! expect 0: i32 6
#version 450
struct array { int loop, _1, self; };
layout(binding = 0) buffer var { int select; } let;
int fn(array i32) { return i32.loop + i32._1 + i32.self; }
void main() { int _2 = let.select, vec2f = _2; let.select = fn(array(_2, vec2f, 2)); }
