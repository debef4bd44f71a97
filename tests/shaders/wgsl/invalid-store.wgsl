@group(0) @binding(0) var<uniform> fixed: vec4f;
@compute @workgroup_size(1)
fn main() {
    fixed.x = 1.0; //! error: store
}
