#version 460
layout(location = 0) out vec4 color;
struct Light { vec3 direction; float power; };
float shade(Light light, vec3 normal) { return dot(light.direction, normal); }
Lihgt sun; //! error: unknown type `Lihgt` ... did you mean `Light`

void main() {
    Light lamp = Light(vec3(1), 2.0);
    float a = lamp.powr; //! error: no member `powr` ... did you mean `power`
    color = vec4(a) * sun.power;
    vec3 b = vec4(1); //! error: expected `vec3`, found `vec4`
    if (color.x > missing) { color.x = 1; } else { color.y = missing; } //! error: unknown name `missing`
    color.x = shade(lamp); //! error: no overload matches `shade(Light)` ... float shade(Light, vec3)
    color.y = subgroupAdd(1.0); //! error: `subgroupAdd(float)` is not enabled ... GL_KHR_shader_subgroup_arithmetic
    float16_t small; //! error: `float16_t` is not enabled ... #extension
    color.z = gl_VertexIndex; //! error: cannot be used in fragment shaders
    color.w = color.x % 2.0; //! error: cannot apply `%` ... `mod()`
}
