//! What generated code calls. None of it is part of the public interface.

use crate::Plain;

/// SPIR-V, written as one byte string because rustc takes far longer over a list of integers.
#[repr(C, align(4))]
pub struct Words<const BYTES: usize>([u8; BYTES]);

impl<const BYTES: usize> Words<BYTES> {
    /// Takes little-endian words.
    pub const fn new(mut bytes: [u8; BYTES]) -> Self {
        let mut at = 0;
        while cfg!(target_endian = "big") && at < BYTES {
            (bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]) =
                (bytes[at + 3], bytes[at + 2], bytes[at + 1], bytes[at]);
            at += 4;
        }
        Words(bytes)
    }

    /// The words.
    #[allow(unsafe_code)]
    pub const fn get(&self) -> &[u32] {
        // SAFETY: the bytes are aligned for words, and any four of them are one.
        unsafe { core::slice::from_raw_parts(self.0.as_ptr().cast(), BYTES / 4) }
    }
}

/// A field's offset in Rust, its offset in the shader, and its size.
pub const fn field<T: Plain>(actual: usize, wanted: usize) -> [usize; 3] {
    let () = T::CHECK;
    [actual, wanted, size_of::<T>()]
}

/// Asserts that every field is where the shader wants it, and that together they fill a struct of `size` bytes.
pub const fn assert_layout(size: usize, mut fields: &[[usize; 3]]) {
    let mut end = 0;
    while let [[actual, wanted, size], rest @ ..] = fields {
        assert!(*actual == *wanted, "a field is not at the offset that the shader gives it");
        assert!(*actual == end, "there is implicit padding before a field");
        (end, fields) = (end + *size, rest);
    }
    assert!(end == size, "there is implicit padding after the last field");
}

/// Checks a generated struct, given all its fields, and makes it [`Plain`]. As a macro of this crate it leaves no
/// `unsafe` in the user's, which may forbid it.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain {
    ($name:ident { $($field:ident: $ty:ty = $offset:literal,)* }) => {
        const _: () = $crate::__private::assert_layout(
            ::core::mem::size_of::<$name>(),
            &[$($crate::__private::field::<$ty>(::core::mem::offset_of!($name, $field), $offset)),*],
        );
        // SAFETY: the assertion shows that plain fields fill it.
        unsafe impl $crate::Plain for $name {}
        $crate::__bytemuck!($name);
    };
}

#[cfg(feature = "bytemuck")]
#[doc(hidden)]
#[macro_export]
macro_rules! __bytemuck {
    ($name:ty) => {
        // SAFETY: it is `Plain` and `Copy`, which is all that these two ask.
        unsafe impl $crate::__private::bytemuck::Zeroable for $name {}
        unsafe impl $crate::__private::bytemuck::Pod for $name {}
    };
}

#[cfg(not(feature = "bytemuck"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __bytemuck {
    ($name:ty) => {};
}
