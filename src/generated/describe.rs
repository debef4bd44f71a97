//! `Debug` for the generated structs that hold only numbers. It prints what a derive would, from a
//! description, which unlike a derive costs rustc nothing at an edit of the user's crate.
//!
//! A description is the struct's name, and then after each `;` the words of a field: its name, its
//! offset, its type of number, and the length and stride of each dimension, the outermost first.
//!
//! ```text
//! Sun;towards 0 f32 3 4;_pad0 12 ..;is_up 16 bool
//! ```

use core::fmt::{Debug, Formatter, Result};

use crate::{Bool, Plain};

/// Prints the struct that has these `bytes`.
// All is inline here, so that only a program that prints a struct has it compiled.
#[inline]
pub fn describe(bytes: &[u8], description: &str, out: &mut Formatter<'_>) -> Result {
    let (name, mut fields) = cut(description, b';');
    let mut out = out.debug_struct(name);
    while !fields.is_empty() {
        let (field, others) = cut(fields, b';');
        let (name, field) = cut(field, b' ');
        let (offset, field) = number(field);
        let (scalar, dimensions) = cut(field, b' ');
        let value = Field {
            bytes: &bytes[offset..],
            scalar,
            dimensions,
        };
        out.field(name, &value);
        fields = others;
    }
    out.finish()
}

/// A field, or an element of one.
struct Field<'a> {
    /// From its start to the end of the struct.
    bytes: &'a [u8],
    scalar: &'a str,
    dimensions: &'a str,
}

impl Debug for Field<'_> {
    #[inline]
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        if self.dimensions.is_empty() {
            return scalar(self.scalar, self.bytes, out);
        }
        let (length, rest) = number(self.dimensions);
        let (stride, dimensions) = number(rest);
        let mut out = out.debug_list();
        for index in 0..length {
            out.entry(&Field {
                bytes: &self.bytes[index * stride..],
                scalar: self.scalar,
                dimensions,
            });
        }
        out.finish()
    }
}

#[inline]
fn scalar(name: &str, bytes: &[u8], out: &mut Formatter<'_>) -> Result {
    fn print<T: Plain + Debug>(bytes: &[u8], out: &mut Formatter<'_>) -> Result {
        T::from_bytes(bytes).ok_or(core::fmt::Error)?.fmt(out)
    }
    match name {
        "bool" => print::<Bool>(bytes, out),
        "f32" => print::<f32>(bytes, out),
        "f64" => print::<f64>(bytes, out),
        "i8" => print::<i8>(bytes, out),
        "i16" => print::<i16>(bytes, out),
        "i32" => print::<i32>(bytes, out),
        "i64" => print::<i64>(bytes, out),
        "u8" => print::<u8>(bytes, out),
        "u16" => print::<u16>(bytes, out),
        "u32" => print::<u32>(bytes, out),
        "u64" => print::<u64>(bytes, out),
        padding => out.write_str(padding),
    }
}

/// What stands before and after the first `separator`, if there is one.
#[inline]
fn cut(text: &str, separator: u8) -> (&str, &str) {
    match text.bytes().position(|byte| byte == separator) {
        Some(at) => (&text[..at], &text[at + 1..]),
        None => (text, ""),
    }
}

/// The first word as a number, and the other words.
#[inline]
fn number(words: &str) -> (usize, &str) {
    let (first, others) = cut(words, b' ');
    (first.parse().unwrap_or(0), others)
}
