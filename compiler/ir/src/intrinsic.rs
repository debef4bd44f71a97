//! Operations that exist only on the way to a native back end. Each is an [`Op::Extended`] of the set [`Intrinsic::SET`].

use crate::{Module, Op, Value};

/// An access to a scalar or vector of a stage's interface, by its place and not through a variable.
///
/// The operands are \[base, component, offset, vertex\], and then for a store the value. `base` is a literal: the
/// variable's first slot. `offset` is an unsigned 32-bit number of slots past it, `component` a literal number of
/// components into that slot, and `vertex` an index, which is zero where the variable has no such dimension.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "described together above")]
pub enum Intrinsic {
    LoadInput,
    LoadOutput,
    StoreOutput,
}

impl Intrinsic {
    /// The name of their set, which no SPIR-V module imports.
    pub const SET: &str = "shaderkiln";

    /// The one with this number in the set.
    pub fn from_number(number: u32) -> Option<Intrinsic> {
        [Intrinsic::LoadInput, Intrinsic::LoadOutput, Intrinsic::StoreOutput].get(number as usize).copied()
    }

    /// The operation that spells it in `module`.
    pub fn op(self, module: &mut Module) -> Op {
        Op::Extended { set: module.intern_string(Intrinsic::SET), number: self as u32 }
    }

    /// The one that `value` is, if any.
    pub fn of(module: &Module, value: Value) -> Option<Intrinsic> {
        match module[value].op {
            Op::Extended { set, number } if module[set] == Intrinsic::SET => Intrinsic::from_number(number),
            _ => None,
        }
    }
}
