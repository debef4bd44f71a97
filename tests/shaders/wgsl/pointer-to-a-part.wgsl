fn twice(part: ptr<function, i32>) { *part *= 2; }
@compute @workgroup_size(1)
fn main() {
    var pair = array(1, 2);
    twice(&pair[1]); //! error: a pointer to a part
}
