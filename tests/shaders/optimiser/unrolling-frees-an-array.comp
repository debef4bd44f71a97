//! buffer 0: i32 2 3 4
//! expect 0: i32 16 9 4
//! lacks -O: OpLoopMerge
//! lacks -O: OpVariable ... Function
#version 450
layout(binding = 0) buffer Data { int v[3]; };
void main() {
    int squares[3];
    for (int i = 0; i < 3; i++) squares[i] = v[i] * v[i];
    for (int i = 0; i < 3; i++) v[i] = squares[2 - i];
}
