//! buffer 0: i32 7 0 2
//! expect 0: i32 -1 3 2
//! lacks: OpSelect %
#version 450
layout(binding = 0) buffer Data { int a, zero, two; };
// Dividing by zero is undefined behaviour, so neither division may run before its test.
void main() {
    int n = a, z = zero, t = two;
    a = z != 0 ? n / z : -1;
    zero = t != 0 ? n / t : -1;
}
