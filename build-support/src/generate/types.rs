//! Rust's view of the types in a shader's interface: which struct has which field where. No text
//! is made here.
//!
//! Every gap is an explicit field, so a struct's layout does not depend on the target's alignment
//! rules. Structs are interned by their contents, which is how shaders come to share them.

use shaderkiln_compiler::info::{Numeric, ScalarKind};

use super::names::Scope;
use super::vertex::Attribute;
use crate::choices::Mapping;
use crate::interner::Interner;
use crate::settings::Style;

/// A struct's index in [`Structs`].
pub(crate) type StructId = usize;

#[derive(Clone, Copy, Hash)]
pub(crate) struct Scalar {
    pub kind: ScalarKind,
    /// In bytes.
    pub size: u32,
}

impl Scalar {
    pub const BYTE: Scalar = Scalar {
        kind: ScalarKind::Unsigned,
        size: 1,
    };
    /// A buffer reference.
    pub const ADDRESS: Scalar = Scalar {
        kind: ScalarKind::Unsigned,
        size: 8,
    };

    /// One component of `numeric`.
    pub fn of(numeric: Numeric) -> Scalar {
        Scalar {
            kind: numeric.kind,
            size: numeric.component_size,
        }
    }

    /// Whether it is an `f32` or an `f64`. Any other float is held as its bits.
    pub fn is_rust_float(self) -> bool {
        self.kind == ScalarKind::Float && self.size >= 4
    }
}

#[derive(Clone, Hash)]
pub(crate) enum Type {
    /// A scalar, or a vector of this many.
    Vector(Scalar, u32),
    /// `count` vectors of `length`, with `gap` bytes after each.
    Matrix {
        scalar: Scalar,
        length: u32,
        count: u32,
        gap: u32,
        row_major: bool,
    },
    /// With `gap` bytes after each element.
    Array {
        element: Box<Type>,
        length: u32,
        gap: u32,
    },
    Struct(StructId),
    /// One of glam's types that are aligned to 16 bytes, by its name.
    Aligned(&'static str),
    /// A buffer reference. References may form a circle, so this holds a hash of the block
    /// that it points at, and not an id.
    Address(u64),
}

impl Type {
    /// The type without its array dimensions.
    pub fn element(&self) -> &Type {
        match self {
            Type::Array { element, .. } => element.element(),
            other => other,
        }
    }

    pub fn has_struct(&self) -> bool {
        matches!(self.element(), Type::Struct(_))
    }
}

/// A type with its size, and its alignment where Rust aligns most.
#[derive(Clone, Hash)]
pub(crate) struct Measured {
    pub ty: Type,
    pub size: u32,
    pub alignment: u32,
}

impl Measured {
    /// A scalar, a vector, or a matrix's column.
    pub fn vector(scalar: Scalar, length: u32) -> Measured {
        Measured {
            ty: Type::Vector(scalar, length),
            size: scalar.size * length,
            alignment: scalar.size,
        }
    }

    /// A matrix whose columns, or rows if it is `row_major`, are `stride` apart.
    pub fn matrix(numeric: Numeric, stride: u32, row_major: bool) -> Measured {
        let scalar = Scalar::of(numeric);
        let (count, length) = if row_major {
            (numeric.rows, numeric.columns)
        } else {
            (numeric.columns, numeric.rows)
        };
        Measured {
            ty: Type::Matrix {
                scalar,
                length,
                count,
                gap: stride - scalar.size * length,
                row_major,
            },
            size: stride * count,
            alignment: scalar.size,
        }
    }

    /// This as one of glam's types that are aligned to 16 bytes, if it has one.
    pub fn aligned(self) -> Measured {
        let is_f32 = |scalar: Scalar| scalar.kind == ScalarKind::Float && scalar.size == 4;
        let name = match self.ty {
            Type::Vector(scalar, 4) if is_f32(scalar) => "Vec4",
            Type::Matrix {
                scalar,
                length,
                count,
                gap: 0,
                row_major: false,
            } if is_f32(scalar) && length == count && count != 3 => {
                if count == 4 {
                    "Mat4"
                } else {
                    "Mat2"
                }
            }
            _ => return self,
        };
        Measured {
            ty: Type::Aligned(name),
            size: self.size,
            alignment: 16,
        }
    }

    pub fn array(element: Measured, length: u32, stride: u32) -> Measured {
        Measured {
            ty: Type::Array {
                element: Box::new(element.ty),
                length,
                gap: stride - element.size,
            },
            size: stride * length,
            alignment: element.alignment,
        }
    }

    /// For what no Rust type can describe.
    pub fn bytes(size: u32) -> Measured {
        Measured::array(Measured::vector(Scalar::BYTE, 1), size, 1)
    }
}

#[derive(Hash)]
pub(crate) struct Member {
    pub name: String,
    /// As the shader spells it.
    pub type_name: String,
    pub offset: u32,
    pub ty: Measured,
    pub doc: String,
}

impl Member {
    pub fn end(&self) -> u32 {
        self.offset + self.ty.size
    }
}

/// Where `#[repr(C)]` puts a `ty` after `members`.
pub(crate) fn next_offset(members: &[Member], ty: &Measured) -> u32 {
    let end = members.last().map_or(0, Member::end);
    end.next_multiple_of(ty.alignment)
}

/// What a struct is for, beyond holding its members.
#[derive(Hash)]
pub(crate) enum Role {
    Struct,
    Block,
    RuntimeArray {
        name: String,
        element: Type,
        stride: u32,
        min_binding_size: u32,
    },
    PushConstants {
        offset: u32,
        size: u32,
    },
    Vertex {
        attributes: Vec<Attribute>,
        per_instance: bool,
    },
    /// One for each member.
    SpecConstants(Vec<Constant>),
}

/// A specialisation constant.
#[derive(Hash)]
pub(crate) struct Constant {
    pub id: u32,
    pub default_bits: u64,
}

#[derive(Hash)]
pub(crate) struct Struct {
    pub name: String,
    /// By offset.
    pub members: Vec<Member>,
    pub size: u32,
    /// Whether Rust must not align it, because its size is no multiple of its widest member's.
    pub packed: bool,
    pub role: Role,
    pub style: Style,
    /// The user's type that stands for it.
    pub mapping: Option<Mapping>,
}

impl Struct {
    /// An identifier in `scope` for each member.
    pub fn field_names(&self, scope: &mut Scope) -> Vec<String> {
        let mut names = Vec::new();
        for member in &self.members {
            names.push(member.name.clone());
        }
        scope.claim_all(names)
    }
}

/// A struct that some module has needed.
pub(crate) struct Known {
    pub definition: Struct,
    /// Its identifier in the last such module.
    pub name: String,
    /// Its path from beside the module that defines it, once there is one to count on.
    pub home: Option<String>,
}

#[derive(Default)]
pub(crate) struct Structs {
    pub list: Vec<Known>,
    ids: Interner,
    /// The hashes in each [`Type::Address`], and the struct that each stands for.
    signatures: Interner,
    pointees: Vec<StructId>,
}

impl Structs {
    /// The id of `definition`, which is that of any equal one before it.
    pub fn intern(&mut self, definition: Struct) -> StructId {
        let id = self.ids.number(&definition);
        if id == self.list.len() {
            self.list.push(Known {
                definition,
                name: String::new(),
                home: None,
            });
        }
        id
    }

    /// From now on, an address with this `signature` points at the struct `id`.
    pub fn set_pointee(&mut self, signature: u64, id: StructId) {
        match self.pointees.get_mut(self.signatures.number(&signature)) {
            Some(known) => *known = id,
            None => self.pointees.push(id),
        }
    }

    /// The identifier of that struct.
    pub fn pointee(&self, signature: u64) -> &str {
        let index = self.signatures.get(&signature);
        &self.list[self.pointees[index.expect("every block is converted")]].name
    }
}
