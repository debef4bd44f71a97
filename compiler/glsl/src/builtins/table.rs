//! The rows in which built-in functions are described.

/// A group of functions with one gate and set of stages: `"name other": "signature", TYPES =>
/// Action;` for each.
macro_rules! functions {
    ($gate:expr, $stages:expr; $($($name:literal)+: $signature:literal $(, $types:expr)? => $action:expr;)+) => {
        $crate::builtins::table::Group {
            gate: $gate,
            stages: $stages,
            rows: &[$($crate::builtins::table::Row {
                names: &[$($name),+],
                signature: $signature,
                types: functions!(@types $($types)?),
                action: $action,
            }),+],
        }
    };
    (@types) => { &[] };
    (@types $types:expr) => { $types };
}

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, Param};
use shaderkiln_ir::lean::Few;
use shaderkiln_ir::spv::{GroupOperation, Opcode};
use shaderkiln_ir::{Alu, Scalar, Type};

use crate::extensions::{Gate, Stages};
use crate::language::Context;

/// Rows that are available in the same versions and stages.
pub(crate) struct Group {
    pub gate: Gate,
    pub stages: Stages,
    pub rows: &'static [Row],
}

pub(crate) struct Row {
    pub names: &'static [&'static str],
    pub signature: &'static str,
    /// The component types that the signature's `T` stands for.
    pub types: &'static [Scalar],
    pub action: Action,
}

/// Builds a call from its converted arguments.
type Expansion = fn(&mut Context, &Overload, &[ExprId]) -> Checked<ExprId>;

/// What a call becomes. Operands are the arguments in order.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// A core operation. If it is componentwise, an `S` argument stands for a whole `T`.
    Alu(Alu),
    /// One such operation each for floats, signed integers and unsigned integers.
    ByKind([Alu; 3]),
    Compare(Binary),
    /// An instruction that only computes a value.
    Pure(Opcode),
    /// Any other instruction.
    Generic(Opcode),
    Extended(&'static str, u32),
    /// An instruction whose first operand is the subgroup scope, followed by a group operation if
    /// there is one.
    Subgroup(Opcode, Option<GroupOperation>),
    Custom(Expansion),
}

/// One instance of a row.
#[derive(Clone)]
pub(crate) struct Overload {
    pub params: Few<Param>,
    pub name: &'static str,
    pub result: Type,
    /// What `T` stands for.
    pub generic: Type,
    pub action: Action,
    /// The parameters that are `S`, and those that must be constant, a bit each.
    pub scalars: u16,
    pub constants: u16,
    pub is_high_precision: bool,
}
