//! flags: --target-env=vulkan1.2
//! lacks: NonWritable
#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) readonly buffer Counter { uint value; };
layout(push_constant) uniform Push { Counter counter; };
void main() {
    counter.value = 1; //! warning: not taken to be `readonly`
}
