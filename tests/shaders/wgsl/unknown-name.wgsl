@compute @workgroup_size(1)
fn main() {
    let size = lenght(vec2f()); //! error: `lenght`
}
