#pragma once

// A number from 0 to 1 that looks random.
float hash(ivec2 cell) {
    uint bits = uint(cell.x) * 0x9e3779b1u + uint(cell.y) * 0x7feb352du;
    bits = (bits ^ bits >> 15) * 0x846ca68bu;
    return float((bits ^ bits >> 13) * 0x9e3779b1u >> 8) / float(1 << 24);
}
