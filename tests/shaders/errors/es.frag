#version 310 es
float unqualified; //! error: no default precision
precision mediump float;
layout(location = 0) out vec4 color;
void main() {
    color.x = 1; //! error: expected `float`, found `int`
    color.y = color.x * 2; //! error: no implicit conversions
    double wide; //! error: `double` is not enabled
}
