//! buffer 0: u32 1
//! expect 0: u32 3
//! lacks: NonReadable
#version 460
layout(binding = 0) writeonly buffer Out { uint bits[]; };
void main() { bits[0] |= 2u; }
