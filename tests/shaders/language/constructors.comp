//! buffer 0: f32 1 2 3 4
//! expect 1: f32 1 2 3 1  2 0 0 2 0 0  1 2 0 3 4 0 0 0 1  1 2 3 4  4 1 2 3  1 0 1 1 2
#version 460
layout(binding = 0) buffer In { vec4 v; };
layout(binding = 1) buffer Out { float cells[]; };

int at = 0;
void put(float x) { cells[at++] = x; }
void put(vec2 x) { put(x.x); put(x.y); }
void put(vec3 x) { put(x.xy); put(x.z); }
void put(vec4 x) { put(x.xyz); put(x.w); }

void main() {
    put(vec4(v.xyz, v));
    mat3x2 diagonal = mat3x2(v.y);
    put(diagonal[0]); put(diagonal[1]); put(diagonal[2]);
    mat3 grown = mat3(mat2(v));
    put(grown[0]); put(grown[1]); put(grown[2]);
    put(vec4(mat2(grown)));
    mat2 straddled = mat2(v.w, v.xy, v.zw);
    put(straddled[0]); put(straddled[1]);
    put(vec3(bvec3(v.x, v.x - 1.0, ivec2(-3))));
    put(float(mat2(v)));
    put(float(int(v.y + 0.9)));
}
