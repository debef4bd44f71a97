//! A generated struct's `Debug` and `PartialEq` are not derived, but must act as if they were.

use shaderkiln::{Bool, Padding, Plain, Strided};

compute!(
    shader,
    "#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    layout(binding = 0, std430) buffer Mixed {
        float type; vec3 at; bool is_on; mat3 turns[2]; mat2 plane; bvec2 flags;
        ivec3 grid[2][3]; double wide; int8_t a; uint8_t b; int16_t c; float16_t d; int64_t e;
        uint64_t f; uint g;
    };
    void main() {}"
);

/// The same fields, with derives.
#[derive(Debug, PartialEq)]
struct Mixed {
    r#type: f32,
    _pad0: Padding<12>,
    at: [f32; 3],
    is_on: Bool,
    turns: [Strided<[f32; 3], 3, 4>; 2],
    plane: [[f32; 2]; 2],
    flags: [Bool; 2],
    _pad1: Padding<8>,
    grid: [Strided<[i32; 3], 3, 4>; 2],
    wide: f64,
    a: i8,
    b: u8,
    c: i16,
    d: u16,
    _pad2: Padding<2>,
    e: i64,
    f: u64,
    g: u32,
    _pad3: Padding<4>,
}

fn derived(value: shader::Mixed) -> Mixed {
    macro_rules! copy {
        ($($field:ident)*) => { Mixed { $($field: value.$field),* } };
    }
    copy!(r#type _pad0 at is_on turns plane flags _pad1 grid wide a b c d _pad2 e f g _pad3)
}

fn filled(byte: impl Fn(usize) -> u8) -> shader::Mixed {
    let bytes = Vec::from_iter((0..size_of::<shader::Mixed>()).map(byte));
    shader::Mixed::from_bytes(&bytes).unwrap()
}

#[test]
fn a_struct_prints_as_a_derive_would() {
    let value = filled(|at| (at * 37 % 199) as u8);
    let theirs = derived(value);
    assert_eq!(format!("{value:?}"), format!("{theirs:?}"));
    assert_eq!(format!("{value:#.2x?}"), format!("{theirs:#.2x?}"));
}

#[test]
fn structs_compare_as_a_derive_would_whichever_byte_differs() {
    let mut answers = Vec::new();
    // These give negative zeros, booleans that are true in two ways, and NaNs.
    for (usual, odd) in [(0, 0x80), (1, 2), (0xff, 0xff), (0x7f, 0xff)] {
        for place in 0..size_of::<shader::Mixed>() {
            let plain = filled(|_| usual);
            let changed = filled(|at| if at == place { odd } else { usual });
            for other in [plain, changed] {
                answers.push(changed == other);
                assert_eq!(changed == other, derived(changed) == derived(other));
            }
        }
    }
    assert!(answers.contains(&true) && answers.contains(&false));
}
