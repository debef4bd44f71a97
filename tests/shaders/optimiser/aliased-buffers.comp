//! buffer 0: i32 1 0
//! expect 0: i32 5 6
#version 450
layout(binding = 0) buffer One { int a[]; };
layout(binding = 0) buffer Two { int b[]; };
void main() {
    int before = a[0];
    b[0] = 5;
    a[1] = before + a[0];
}
