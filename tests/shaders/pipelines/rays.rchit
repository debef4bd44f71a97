//! flags: --target-env=vulkan1.2
#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 found;
hitAttributeEXT vec2 barycentrics;

void main() {
    found = vec4(barycentrics, gl_PrimitiveID, gl_HitTEXT);
}
