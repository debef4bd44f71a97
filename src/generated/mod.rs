//! What generated code calls. None of it is part of the public interface.

mod bindings;
mod compare;
mod describe;

mod unpack;

use core::fmt;

pub use self::bindings::*;
pub use self::unpack::Facts;
use crate::Plain;

/// `Debug::fmt`: see `describe.rs`.
#[inline]
pub fn debug<T: Plain>(value: &T, description: &str, out: &mut fmt::Formatter<'_>) -> fmt::Result {
    describe::describe(value.as_bytes(), description, out)
}

/// `PartialEq::eq`: see `compare.rs`.
#[inline]
pub fn equal<T: Plain>(left: &T, right: &T, runs: &[u8]) -> bool {
    compare::compare(left.as_bytes(), right.as_bytes(), runs)
}

/// SPIR-V, written as one byte string because rustc takes far longer over a list of integers.
#[repr(C, align(4))]
pub struct Words<const BYTES: usize>([u8; BYTES]);

impl<const BYTES: usize> Words<BYTES> {
    /// Takes little-endian words.
    pub const fn new(bytes: &[u8; BYTES]) -> Self {
        let mut bytes = *bytes;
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

/// Any other code, aligned as a loader of ELF files wants it.
#[repr(C, align(16))]
pub struct Aligned<const BYTES: usize>([u8; BYTES]);

impl<const BYTES: usize> Aligned<BYTES> {
    /// Takes the code.
    pub const fn new(bytes: &[u8; BYTES]) -> Self {
        Aligned(*bytes)
    }

    /// The code.
    pub const fn get(&self) -> &[u8] {
        &self.0
    }
}

/// Asserts that a generated struct has the `size` of all its fields together. As each gap is a
/// field, every field then has its offset too.
pub const fn assert_size<T>(size: usize) {
    assert!(
        size_of::<T>() == size,
        "a generated struct does not have the layout that its shader gives it"
    );
}

/// Asserts that a type of the user's may be a field of a generated struct, and has `size` bytes.
pub const fn assert_plain<T: Plain>(size: usize) {
    let () = T::CHECK;
    assert!(
        size_of::<T>() == size,
        "a type in `types` has the wrong size"
    );
}

/// The constant that starts with these bytes, in either order. Any more are padding.
#[allow(unsafe_code)]
pub const fn constant<T: Plain>(little_endian: &[u8], big_endian: &[u8]) -> T {
    let bytes = if cfg!(target_endian = "big") {
        big_endian
    } else {
        little_endian
    };
    let mut value = crate::zeroed::<T>();
    let count = if bytes.len() < size_of::<T>() {
        bytes.len()
    } else {
        size_of::<T>()
    };
    // SAFETY: both have that many bytes, and every bit pattern is a valid value.
    unsafe { core::ptr::copy_nonoverlapping(bytes.as_ptr(), (&raw mut value).cast(), count) };
    value
}

/// Whether a `T` has the size of an `Expected`, and is not known to hold other numbers.
pub const fn is_like<T: Plain, Expected: Plain>() -> bool {
    let holds_the_same = match (T::SCALAR, Expected::SCALAR) {
        (Some(one), Some(other)) => one.letter == other.letter && one.size == other.size,
        _ => true,
    };
    holds_the_same && size_of::<T>() == size_of::<Expected>()
}

/// Defines the static `$name`, as [`Facts`], and has rustc evaluate `$checks`.
#[doc(hidden)]
#[macro_export]
#[collapse_debuginfo(no)]
macro_rules! __facts {
    ($(#[$attribute:meta])* $name:ident, [$($count:literal),*], $numbers:literal, $text:literal, $checks:block) => {
        $(#[$attribute])*
        static $name: $crate::__private::Facts<$($count),*> = {
            $checks
            $name.unpack($numbers, $text)
        };
    };
}

/// Checks a field of a type that stands for a shader's struct: its offset, and that its type `is`
/// the expected one or is `like` it. Each check is an item, so that rustc reports every mistake.
#[doc(hidden)]
#[macro_export]
macro_rules! __mapped {
    ($name:ident.$field:ident at $offset:literal else $wrong_offset:tt, $kind:ident $expected:ty, else $wrong_type:tt) => {
        const _: () = ::core::assert!(
            ::core::mem::offset_of!($name, $field) == $offset,
            $wrong_offset
        );
        const _: () = {
            #[diagnostic::on_unimplemented(message = $wrong_type, label = "it is `{Self}`")]
            trait __Field {
                const FITS: bool;
            }
    $crate::__mapped!(@$kind $expected);
            const fn __fits<__T: __Field>(_: fn(&$name) -> *const __T) -> bool {
                __T::FITS
            }
            ::core::assert!(__fits(|value| &raw const value.$field), $wrong_type);
        };
    };
    (@is $expected:ty) => {
        impl __Field for $expected {
            const FITS: bool = true;
        }
    };
    (@like $expected:ty) => {
        #[diagnostic::do_not_recommend]
        impl<__T: $crate::Plain> __Field for __T {
            const FITS: bool = $crate::__private::is_like::<__T, $expected>();
        }
    };
}

/// Gives a generated struct its traits, with `Debug` and `PartialEq` if it has the
/// literals for them. As a macro of this crate it leaves no `unsafe` in the user's,
/// which may forbid it.
///
/// rustc's work on a derive grows with the fields, and is done at every edit. Here there is none.
#[doc(hidden)]
#[macro_export]
macro_rules! __plain {
    ($name:ident, $default:expr $(, $description:literal, $runs:literal)?) => {
        // SAFETY: the generator fills every byte with a plain field, and its `assert_size` shows
        // that rustc added none.
        unsafe impl $crate::Plain for $name {}
        $crate::__bytemuck!($name);
        impl ::core::marker::Copy for $name {}
        impl ::core::clone::Clone for $name {
            #[inline]
            fn clone(&self) -> Self {
                *self
            }
        }
        impl ::core::default::Default for $name {
            #[inline]
            fn default() -> Self {
                $default
            }
        }
        $(
            impl ::core::fmt::Debug for $name {
                #[inline]
                fn fmt(&self, out: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    $crate::__private::debug(self, $description, out)
                }
            }
            impl ::core::cmp::PartialEq for $name {
                #[inline]
                fn eq(&self, other: &Self) -> bool {
                    $crate::__private::equal(self, other, $runs)
                }
            }
        )?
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
