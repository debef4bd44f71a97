//! flags: --target-env=vulkan1.3
//! unreadable
//! has: OpAbortKHR
//! has: OpMemberDecorate ... 1 Offset 12
//! has: OpMemberDecorate ... 2 Offset 24
//! has: OpMemberDecorate ... 3 Offset 32
#version 460
#extension GL_EXT_abort : require
layout(binding = 0) buffer Data { vec3 place; double weight; uint count; };

void main() {
    if (count > 9) abortEXT("%v3f %f %u", place, weight, count > 10);
    if (count == 0) abortEXT();
    count++;
}
