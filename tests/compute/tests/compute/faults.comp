#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 32) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
layout(push_constant) uniform Push { Word word; uint which, index; };
layout(binding = 0) buffer Data { uint few[3], guard, many[]; };
shared uint cells[32], neighbour;

void main() {
    uint own = gl_LocalInvocationIndex, at = gl_GlobalInvocationID.x;
    uint mine[20];
    for (uint each = 0; each < 20; each++) mine[each] = many[each];
    neighbour = guard;
    barrier();
    switch (which) {
        case 0: many[index] = 1; break;
        case 1: many[at + index] = at; break;
        case 2: few[0] = many[at + index]; break;
        case 3: few[0] = many[at * index / 2]; break;
        case 4: atomicAdd(many[index], own); break;
        case 5: few[index] = 1; break;
        case 6: cells[own + index] = 1; break;
        case 7: few[0] = mine[own == 31 ? index : 0]; break;
        case 8: word.value = 1; break;
    }
    barrier();
    if (own == 0) guard = neighbour;
    few[1] = cells[0];
}
