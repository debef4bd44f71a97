#version 460
layout(location = 0, component = 0) in float weight;
layout(location = 0, component = 1) in int joint;
layout(location = 0, component = 0) out float smooth_part;
layout(location = 0, component = 1) flat out float flat_part; //! error: must agree in type and interpolation
void main() {}
