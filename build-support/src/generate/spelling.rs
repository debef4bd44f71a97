//! How Rust spells a field's or a constant's type.

use shaderkiln_compiler::info::ScalarKind;

use super::types::{Scalar, Structs, Type};
use crate::settings::{Style, Vectors};

#[derive(Clone, Copy)]
pub(super) struct Speller<'a> {
    pub structs: &'a Structs,
    pub style: &'a Style,
}

impl Speller<'_> {
    pub fn ty(&self, ty: &Type) -> String {
        match *ty {
            Type::Vector(scalar, length) => self.vector(scalar, length),
            Type::Matrix {
                scalar,
                length,
                count,
                gap,
                row_major,
            } => match self.style.vectors {
                Vectors::Mint => self.mint_matrix(scalar, [length, count], gap, row_major),
                // glam's are column by column, so its conversions would transpose this.
                Vectors::Glam if row_major => {
                    array(&array(&self.scalar(scalar), length, 0), count, gap)
                }
                Vectors::Glam if gap == 0 && length == count && scalar.size == 8 => {
                    glam(&format!("DMat{count}"))
                }
                Vectors::Glam if matches!((gap, length, count, scalar.size), (0, 3, 3, 4)) => {
                    glam("Mat3")
                }
                Vectors::Arrays
                    if matches!(
                        (scalar.size, length, count, gap),
                        (4, 3, 3, 4) | (4, 4, 4, 0)
                    ) && scalar.kind == ScalarKind::Float =>
                {
                    format!("__shaderkiln::mat{count}")
                }
                _ => array(&self.vector(scalar, length), count, gap),
            },
            Type::Array {
                ref element,
                length,
                gap,
            } => {
                let is_mint = self.style.vectors == Vectors::Mint
                    && matches!(**element, Type::Vector(_, 2..=4) | Type::Matrix { .. });
                let element = self.ty(element);
                if gap == 0 || !is_mint {
                    return array(&element, length, gap);
                }
                format!(
                    "__shaderkiln::Strided<{element}, {length}, {gap}, __shaderkiln::Converted>"
                )
            }
            Type::Aligned(name) => glam(name),
            Type::Address(pointee) => {
                format!("__shaderkiln::Address<{}>", self.structs.pointee(pointee))
            }
            Type::Struct(id) => self.structs.list[id].name.clone(),
        }
    }

    /// The words for a `ty` of `size` bytes in `shaderkiln`'s `describe.rs`, if it is made of
    /// nothing but Rust's numbers and our arrays.
    pub fn description(&self, ty: &Type, mut size: u32) -> Option<String> {
        let mut dimensions = String::new();
        let mut ty = ty;
        while let Type::Array {
            element,
            length,
            gap,
        } = ty
        {
            let stride = size.checked_div(*length)?;
            dimensions += &format!(" {length} {stride}");
            size = stride - gap;
            ty = element;
        }
        let (scalar, length) = match *ty {
            Type::Vector(scalar, length) => (scalar, length),
            Type::Matrix {
                scalar,
                length,
                count,
                ..
            } if self.style.vectors == Vectors::Arrays => {
                dimensions += &format!(" {count} {}", size / count);
                (scalar, length)
            }
            _ => return None,
        };
        if length > 1 {
            if self.style.vectors != Vectors::Arrays {
                return None;
            }
            dimensions += &format!(" {length} {}", scalar.size);
        }
        match scalar.kind {
            ScalarKind::Bool => Some(format!("bool{dimensions}")),
            ScalarKind::Float if scalar.size == 2 && self.style.half.is_some() => None,
            _ => Some(self.scalar(scalar) + &dimensions),
        }
    }

    fn vector(&self, scalar: Scalar, length: u32) -> String {
        let component = self.scalar(scalar);
        let glam_prefix = match (scalar.kind, scalar.size) {
            // `Vec4` is aligned to 16 bytes, which a `Type::Aligned` has room for.
            (ScalarKind::Float, 4) if length < 4 => Some(""),
            (ScalarKind::Float, 8) => Some("D"),
            (ScalarKind::Signed, 4) => Some("I"),
            (ScalarKind::Unsigned, 4) => Some("U"),
            _ => None,
        };
        match (length, self.style.vectors, glam_prefix) {
            (1, ..) => component,
            (..=4, Vectors::Mint, _) => {
                format!("__shaderkiln::mint::Vector{length}<{component}>")
            }
            (..=4, Vectors::Glam, Some(prefix)) => glam(&format!("{prefix}Vec{length}")),
            _ => array(&component, length, 0),
        }
    }

    /// A matrix of `count` vectors of `length`.
    fn mint_matrix(
        &self,
        scalar: Scalar,
        [length, count]: [u32; 2],
        gap: u32,
        row_major: bool,
    ) -> String {
        let (order, rows, columns) = if row_major {
            ("Row", count, length)
        } else {
            ("Column", length, count)
        };
        let mut matrix = format!("__shaderkiln::mint::{order}Matrix{rows}");
        if rows != columns {
            matrix += &format!("x{columns}");
        }
        matrix += &format!("<{}>", self.scalar(scalar));
        if gap == 0 {
            return matrix;
        }
        let vector = self.vector(scalar, length);
        format!("__shaderkiln::Strided<{vector}, {count}, {gap}, {matrix}>")
    }

    fn scalar(&self, scalar: Scalar) -> String {
        let letter = match (scalar.kind, &self.style.half) {
            (ScalarKind::Bool, _) => return "__shaderkiln::Bool".to_owned(),
            (ScalarKind::Float, Some(half)) if scalar.size == 2 => return half.clone(),
            (ScalarKind::Signed, _) => "i",
            _ if scalar.is_rust_float() => "f",
            _ => "u",
        };
        format!("{letter}{}", scalar.size * 8)
    }

    /// A constant expression for the `scalar` with these `bits`.
    pub fn value(&self, scalar: Scalar, bits: u64) -> String {
        let unused = 64 - 8 * scalar.size;
        match scalar.kind {
            ScalarKind::Bool => format!("__shaderkiln::Bool::new({})", bits != 0),
            ScalarKind::Signed => format!("{}", (bits << unused) as i64 >> unused),
            // Bits are exact, and also spell an infinity.
            _ if scalar.is_rust_float() => format!("{}::from_bits({bits})", self.scalar(scalar)),
            ScalarKind::Float if self.style.half.is_some() => format!(
                "__shaderkiln::constant(&u16::to_le_bytes({bits}), &u16::to_be_bytes({bits}))"
            ),
            _ => format!("{bits}"),
        }
    }
}

fn glam(name: &str) -> String {
    format!("__shaderkiln::glam::{name}")
}

fn array(element: &str, length: u32, gap: u32) -> String {
    // Each length in a type is a constant of its own to rustc, so the usual ones have aliases.
    let alias = match (element.as_bytes(), length, gap) {
        (b"f32", 2..=4, 0) => "vec",
        (b"i32", 2..=4, 0) => "ivec",
        (b"u32", 2..=4, 0) => "uvec",
        (_, _, 0) => return format!("[{element}; {length}]"),
        _ => return format!("__shaderkiln::Strided<{element}, {length}, {gap}>"),
    };
    format!("__shaderkiln::{alias}{length}")
}

/// The type of a gap of `size` bytes.
pub(super) fn padding(size: u32) -> String {
    match size {
        4 | 8 | 12 => format!("__shaderkiln::pad{size}"),
        _ => format!("__shaderkiln::Padding<{size}>"),
    }
}
