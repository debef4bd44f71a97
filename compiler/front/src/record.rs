//! What a front end knows of a type beyond what the IR keeps.

use shaderkiln_ir::bit_set;
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::Opcode;

use crate::symbol::Symbol;
use crate::tree::{DeclId, Marks, Precision};

/// Stands for the declaration of an atomic counter's type. It is never written: in memory a counter
/// is an unsigned integer.
pub const ATOMIC_COUNTER: Opcode = Opcode::Nop;

bit_set! {
    /// What a type holds, at any depth.
    pub Contents(u16) {
        /// Booleans.
        BOOL = 0,
        /// Integers of any width.
        INTEGER = 1,
        /// Doubles, 64-bit integers or buffer references.
        WIDE = 2,
        /// Images, samplers or acceleration structures.
        HANDLE = 3,
        /// Ray queries and the like, which cannot be copied.
        OBJECT = 4,
        /// Structs.
        STRUCT = 5,
        /// Matrices.
        MATRIX = 6,
        /// An array with no length.
        UNSIZED = 7,
        /// An array whose length is a specialisation constant.
        SPEC_SIZED = 8,
        /// Any other type that has no layout in memory.
        ABSTRACT = 9,
        /// 8-bit integers.
        INT8 = 10,
        /// 16-bit integers.
        INT16 = 11,
        /// Halves.
        FLOAT16 = 12,
        /// Buffer references, or floats in a format other than IEEE's, which cannot pass between
        /// stages.
        UNPASSABLE = 13,
    }
}

impl Contents {
    /// What is no data.
    pub const OPAQUE: Contents = Contents::HANDLE.with(Contents::OBJECT);
}

/// How big a type is, for the sake of limits. It is no layout.
#[derive(Clone, Copy, Default)]
pub struct Bulk {
    /// Its size with no padding.
    pub bytes: u64,
    /// How deeply its arrays and structs nest.
    pub depth: u32,
}

/// A struct or block. It sums up its members, so that no question about a type walks more than its
/// array dimensions.
#[derive(Default)]
pub struct Record {
    /// Its members, in order.
    pub fields: Vec<Field>,
    /// The index of each.
    pub by_name: Map<Symbol, u32>,
    /// What they hold.
    pub contents: Contents,
    /// How big they are together.
    pub bulk: Bulk,
    /// Whether it is an interface block, which is no value.
    pub is_block: bool,
    /// For a block behind a buffer reference, the alignment of its address.
    pub alignment: u32,
}

/// A member of a [`Record`].
pub struct Field {
    /// Its name.
    pub name: Symbol,
    /// Where that is declared.
    pub loc: Loc,
    /// `None` for a member of a built-in type.
    pub declaration: Option<DeclId>,
    /// What its uses are computed at.
    pub precision: Precision,
    /// Its memory qualifiers.
    pub marks: Marks,
    /// One more than the greatest constant index into it, if it is an array with no length.
    pub implied_length: u32,
}
