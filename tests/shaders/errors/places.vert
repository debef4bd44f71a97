#version 460
layout(location = 0) in vec4 position;
layout(binding = 0) uniform Camera { mat4 view; };
layout(binding = 1) buffer Data { readonly float given; writeonly float taken; };
void fill(out float x) { x = 0.0; }

void main() {
    const float k = 1.0;
    vec4 v;
    position.x = 0.0; //! error: it is an input
    view[0][0] = 0.0; //! error: it is a uniform
    k++; //! error: cannot write to a constant
    v.xx = vec2(1); //! error: repeats a component
    (v.x + 1.0) = 2.0; //! error: it is a value
    float(v.x) = 2.0; //! error: it is a value
    fill(given); //! error: `readonly`
    v.x = taken; //! error: `writeonly`
    v[4] = 0.0; //! error: the index 4 is out of range for `vec4`
    v.xg = vec2(0); //! error: cannot mix
    int i = 1;
    i *= 0.5; //! error: the result is `float`
}
