//! flags: --target-env=vulkan1.2
//! has: OpCapability SampledImageArrayNonUniformIndexing
//! has: OpCapability UniformBufferArrayNonUniformIndexing
//! has: OpCapability RuntimeDescriptorArray
//! lacks: OpCapability StorageBufferArrayNonUniformIndexing
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform texture2D pictures[];
layout(binding = 1) uniform sampler linear;
layout(binding = 2) uniform Material { vec4 tint; } materials[];
layout(binding = 3) readonly buffer Lights { vec4 colors[]; } lights[2];
layout(location = 0) flat in int id;
layout(location = 0) out vec4 color;

void main() {
    int kept = nonuniformEXT(id);
    color = texture(nonuniformEXT(sampler2D(pictures[id], linear)), vec2(0.5)) * materials[kept].tint;
    color += lights[1].colors[kept];
}
