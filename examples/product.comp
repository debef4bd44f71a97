#version 450

// Each workgroup makes one tile of `c = a * b`, from tiles that it stages in shared memory.
const uint TILE = 16;
layout(local_size_x = TILE, local_size_y = TILE) in;

layout(push_constant) uniform Shape { uint side; };

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

shared float from_a[TILE][TILE], from_b[TILE][TILE];

void main() {
    uvec2 at = gl_GlobalInvocationID.xy, own = gl_LocalInvocationID.xy;
    float sum = 0.0;
    for (uint start = 0; start < side; start += TILE) {
        from_a[own.y][own.x] = at.y < side && start + own.x < side ? a[at.y * side + start + own.x] : 0.0;
        from_b[own.y][own.x] = at.x < side && start + own.y < side ? b[(start + own.y) * side + at.x] : 0.0;
        barrier();
        for (uint k = 0; k < TILE; k++) sum += from_a[own.y][k] * from_b[k][own.x];
        barrier();
    }
    if (at.x < side && at.y < side) c[at.y * side + at.x] = sum;
}
