// A tiled product of matrices whose size is no multiple of the tile. Small whole numbers keep the floats exact.
//! count: 2 2
//! push: u32 21
#version 450
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
layout(push_constant) uniform Push { uint size; };
shared float left[16][16], right[16][17];
float element(uint base, uint row, uint column) {
    return row < size && column < size ? float(int(inputs[base + row * size + column]) >> 27) : 0.0;
}
void main() {
    uvec2 local = gl_LocalInvocationID.xy, global = gl_GlobalInvocationID.xy;
    float sum = 0.0;
    for (uint tile = 0; tile < size; tile += 16) {
        left[local.y][local.x] = element(0, global.y, tile + local.x);
        right[local.y][local.x] = element(4096, tile + local.y, global.x);
        barrier();
        for (int k = 0; k < 16; k++) sum += left[local.y][k] * right[k][local.x];
        barrier();
    }
    if (all(lessThan(global, uvec2(size)))) outputs[global.y * size + global.x] = floatBitsToUint(sum);
}
