//! flags: --target-env=vulkan1.2
#version 460
#extension GL_EXT_mesh_shader : require
layout(location = 0) flat in vec2 shade;
layout(location = 1) perprimitiveEXT flat in uint tag;
layout(location = 0) out vec4 pixel;

void main() {
    pixel = vec4(shade, tag, 1.0);
}
