#version 450
layout(push_constant) uniform Object { mat4 to_clip; };
layout(location = 0) in vec3 position;
layout(location = 0) out vec3 place;
layout(location = 1) flat out int which;
void main() {
    place = position;
    which = gl_InstanceIndex;
    gl_Position = to_clip * vec4(position, 1);
}
