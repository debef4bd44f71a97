//! flags: --target-env=vulkan1.2
//! has -O0: OpLoad %uint ... Aligned 16
//! has -O0: OpLoad %uint ... Aligned 4
//! has: OpConstant %long 32
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { uint first, second; Node next; uint last; };
layout(push_constant) uniform Job { Node head; int skip; };

void main() {
    Node node = head + skip;
    while (uint64_t(node.next) != 0) node = node.next;
    node.last = node.first + node.second;
}
