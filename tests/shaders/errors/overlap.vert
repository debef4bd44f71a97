#version 460
layout(location = 0) out vec2 first;
layout(location = 0, component = 2) out vec2 beside;
layout(location = 1) out mat2 wide;
layout(location = 2) out float within; //! error: location 2 is already in use
void main() {}
