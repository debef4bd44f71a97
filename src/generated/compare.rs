//! `PartialEq` for the generated structs that hold only numbers. It answers as a derive would, and
//! unlike one costs rustc nothing at an edit of the user's crate.

use crate::{Bool, Plain};

/// `runs` covers the struct, with five bytes for each stretch of one kind: a letter, and its size in
/// little-endian order.
///
/// | Letter | Kind |
/// | --- | --- |
/// | `f`, `d` | `f32`, `f64` |
/// | `b` | [`Bool`] |
/// | `i` | Integers |
/// | `-` | Padding |
#[inline]
pub fn compare(mut left: &[u8], mut right: &[u8], mut runs: &[u8]) -> bool {
    while let [letter, a, b, c, d, rest @ ..] = runs {
        let size = u32::from_le_bytes([*a, *b, *c, *d]) as usize;
        let is_equal = match letter {
            b'f' => all_equal::<f32>(&left[..size], &right[..size]),
            b'd' => all_equal::<f64>(&left[..size], &right[..size]),
            b'b' => all_equal::<Bool>(&left[..size], &right[..size]),
            b'i' => left[..size] == right[..size],
            _ => true,
        };
        if !is_equal {
            return false;
        }
        left = &left[size..];
        right = &right[size..];
        runs = rest;
    }
    true
}

#[inline]
fn all_equal<T: Plain + PartialEq>(left: &[u8], right: &[u8]) -> bool {
    let numbers = |bytes| <[u8]>::chunks_exact(bytes, size_of::<T>()).map(T::from_bytes);
    numbers(left).eq(numbers(right))
}
