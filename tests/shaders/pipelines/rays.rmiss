//! flags: --target-env=vulkan1.2
#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT vec4 found;

void main() {
    found = vec4(gl_WorldRayOriginEXT.xy, -1.0, 100.0);
}
