// A local array of images, indexed by a constant, by a loop's counter and by a value from memory.
//! push: i32 2
//! image 0 2x1: f32 1 2 3 4
//! image 1[0] 2x1: f32 4*10
//! image 1[1] 2x1: f32 4*100
//! combined 2 2x1: f32 4*0 4*0.5
//! expect 0: f32 1 2 3 4  111 112 113 114
//! expect 1[0]: f32 4*10  4*0.5
//! expect 1[1]: f32 4*100 4*0
//! has: OpTypeImage ... Rgba32f
#version 450
#extension GL_ARB_bindless_texture : require
layout(push_constant) uniform Choice { int choice; };
layout(binding = 0, rgba32f) uniform image2D single;
layout(binding = 1, rgba32f) uniform image2D pair[2];
layout(binding = 2) uniform sampler2D ramp;

struct Material { sampler2D colour; float u; };

void main() {
    layout(rgba32f) image2D images[3];
    images[0] = single;
    images[1] = pair[1];
    images[2] = pair[0];
    vec4 sum = vec4(0.0);
    for (int i = 0; i < images.length(); i++) sum += imageLoad(images[i], ivec2(0));
    imageStore(images[0], ivec2(1, 0), sum);

    Material material = Material(ramp, 0.75);
    imageStore(images[choice], ivec2(1, 0), textureLod(material.colour, vec2(material.u, 0.5), 0.0));
}
