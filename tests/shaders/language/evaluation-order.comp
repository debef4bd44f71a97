//! buffer 0: i32 2
//! expect 1: i32 234 7 0 3 f32 6 12 i32 9 10 15 4 5
#version 460
layout(binding = 0) buffer In { int start; };
layout(binding = 1) buffer Out { int order, cell, untouched, index; vec2 scaled; int post, pre, late, first, second; };

int counter;
int next() { return counter++; }
int digits(int a, int b, int c) { return 100 * a + 10 * b + c; }
int bump(inout int x) { x += 4; return 1; }

void main() {
    counter = start;
    order = digits(next(), next(), next());

    // The place of an assignment is found before its value is computed.
    int cells[4] = int[](0, 0, 0, 0), i = start;
    cells[i] = (i++, 7);
    cell = cells[2];
    untouched = cells[3];
    index = i;

    // SPIR-V takes the scalar second, but GLSL computes it first.
    float k = float(start);
    scaled = ++k * vec2(2.0, ++k);

    int n = start + 7;
    post = n++;
    pre = n;
    n += bump(n);
    late = n;

    // `mix` with a boolean swaps its operands in SPIR-V.
    counter = start + 2;
    first = mix(next(), next(), start < 0);
    second = counter - 1;
}
