//! flags: -fentry-point=second
//! expect 1: u32 2
//! lacks: Binding 0
@group(0) @binding(0) var<storage, read_write> one: u32;
@group(0) @binding(1) var<storage, read_write> two: u32;
@compute @workgroup_size(1) fn first() { one = 1; }
@compute @workgroup_size(1) fn second() { two = 2; }
