@group(0) @binding(0) var<storage, read_write> total: u32;
@compute @workgroup_size(8)
fn main() {
    total = subgroupAdd(1u); //! error: needs SPIR-V 1.3
}
