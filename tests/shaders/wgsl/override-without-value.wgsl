@id(7) override size: u32; //! error: the override `size` has no value
@compute @workgroup_size(size) fn main() {}
