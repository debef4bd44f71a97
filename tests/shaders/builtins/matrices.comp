//! buffer 0: f32 1 2 3 4
//! expect 1: f32 2 4 6 8  1 4 9 16  7 10 15 22  ~-2 ~1 ~1.5 ~-0.5  7 10  5 11  3 6 4 8  ~-2
#version 460
layout(binding = 0) buffer In { mat2 m; };
layout(binding = 1) buffer Out { mat2 sum, each, product, inverted; vec2 right, left; mat2 outer; float det; };

void main() {
    sum = m + m;
    each = matrixCompMult(m, m);
    product = m * m;
    inverted = inverse(m);
    right = m * m[0];
    left = m[0] * m;
    outer = outerProduct(m[0], m[1]);
    det = determinant(transpose(m));
}
