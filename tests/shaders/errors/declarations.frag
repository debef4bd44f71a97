#version 460
uniform float loose; //! error: must be a member of a block
layout(location = 0) in int id; //! error: cannot be interpolated ... `flat`
layout(location = 1, binding = 0) in float misplaced; //! error: `binding` does not apply
layout(locaton = 2) in float misspelt; //! error: did you mean `location`
layout(binding = 0) uniform image2D unformatted; //! error: needs a format
layout(binding = 1, r32i) uniform image2D mismatched; //! error: does not suit
layout(binding = 2) buffer Skewed { layout(offset = 2) float x; }; //! error: must be a multiple of 4
layout(location = 0) flat out vec4 color; //! error: `flat` does not apply
float huge[1 << 30]; //! error: limit of 2 GiB
float twice;
float twice; //! error: already declared
float gl_Mine; //! error: reserved
int pick(uint x) { return 1; }
int pick(float x) { return 2; }
float silent() { } //! error: never returns a value

void main() {
    pick(1); //! error: ambiguous
    switch (1) { case 1: case 1: break; } //! error: the same label twice
    continue; //! error: not inside a loop
    sampler2D local; //! error: must be a `uniform` ... GL_ARB_bindless_texture
}
