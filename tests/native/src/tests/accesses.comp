// Loads and stores whose lanes are uniform, neighbouring, strided and scattered, of each size and in each kind of memory,
// with all lanes active and with some. Inactive lanes have indices that are out of bounds.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = X, local_size_y = Y, local_size_z = Z) in;
const uint COUNT = X * Y * Z;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 0) readonly buffer Vectors { uvec4 vectors[]; };
layout(binding = 0) readonly buffer Pairs { uvec2 pairs[]; };
layout(binding = 0) readonly buffer Bytes { uint8_t bytes[]; };
layout(binding = 0) readonly buffer Halves { uint16_t halves[]; };
layout(binding = 1) buffer Output {
    uint hashes[256], masked[256], reversed[256];
    uvec4 wide[256], wideMasked[256];
    uvec2 twins[256];
    uint8_t narrow[256];
    uint64_t sum, most;
    int least;
    coherent uint64_t whole[256];
};
shared uint cells[COUNT];
shared uvec4 quads[COUNT];
shared uint64_t total;
const uint TABLE[7] = {3, 1, 4, 1, 5, 9, 2};

uint hash = 0;
void note(uint word) { hash = hash * 31 + word; }
void note(uvec2 pair) { note(pair.x); note(pair.y); }
void note(uvec4 four) { note(four.xy); note(four.zw); }
void read(uint at) {
    note(words[at]); note(pairs[at]); note(vectors[at]); note(uint(bytes[at])); note(uint(halves[at]));
}

void main() {
    uvec3 id = gl_LocalInvocationID;
    uint own = gl_LocalInvocationIndex, group = gl_WorkGroupID.z * 2 + gl_WorkGroupID.x, at = group * COUNT + own;
    uint random = words[at];
    note(id.x); note(id.y); note(id.z); note(own / 16); note(own % 16); note(own % 4); note(at >> 3);
    read(group); read(at); read(id.y); read(3 * own); read(random % 2000);
    read(clamp(int(own) - 2, 0, max(int(COUNT) - 3, 0)));
    note(words[words.length() - COUNT + own]); note(vectors[vectors.length() - COUNT + own]);
    if (own >= 3) read(own - 3);
    if (id.y > 0) read(id.y - 1);
    if (own < 5) { note(words[words.length() - 5 + own]); note(vectors[vectors.length() - 5 + own]); }
    for (uint each = own; each < 70; each += COUNT) note(words[each]);
    note(TABLE[random % 7]); note(TABLE[group]);

    uint mine[9];
    uint16_t small[9];
    uvec4 large[5];
    for (uint each = 0; each < 9 + words[0] % 1; each++) {
        mine[each] = each + own; small[each] = uint16_t(each * own); large[each % 5] = uvec4(each, own, 1, 2);
    }
    if (random % 3 == 0) { mine[group] = 77; small[group] = 5us; large[group] = uvec4(random); }
    mine[random % 9]++; small[random % 9]++; large[random % 5].yz += 3;
    note(mine[group]); note(mine[own % 9]); note(uint(small[own % 9])); note(large[own % 5]); note(large[group]);

    cells[own] = random; quads[own] = uvec4(random, own, id.xy);
    if (own == 0) total = 0;
    barrier();
    if (random % 2 == 0) { cells[own] = own; quads[own] = uvec4(group); }
    atomicAdd(total, uint64_t(random) << 7);
    barrier();
    note(cells[COUNT - 1 - own]); note(cells[id.y]); note(quads[random % COUNT]); note(quads[own]); note(unpack32(total));

    hashes[at] = hash; reversed[255 - at] = hash; wide[at] = uvec4(hash, id); twins[at] = uvec2(hash, own);
    narrow[at] = uint8_t(hash);
    whole[at] = pack64(uvec2(hash, random)); whole[at] += 1;
    if (random % 5 != 0) { masked[at] = hash; wideMasked[at] = uvec4(id, hash); }
    atomicAdd(sum, uint64_t(hash) << 5); atomicMax(most, uint64_t(random) * hash); atomicMin(least, int(hash));
}
