// After inlining, a return from a switch in a loop is a break that WGSL's switch would catch.
//! buffer 0: i32 3 0
//! expect 0: i32 3 2113
#version 450
layout(binding = 0) buffer Data { int stop, result; };
int search() {
    int a = 1, b = 2, sum = 0;
    for (int i = 0; i < 100; i++) {
        switch (i) {
        case 1: continue;
        default:
            switch (i - stop) { case 0: return 1000 * b + 100 * a + sum; }
        }
        int swapped = a;
        a = b, b = swapped, sum += 5 + a;
    }
    return -1;
}
void main() { result = search(); }
