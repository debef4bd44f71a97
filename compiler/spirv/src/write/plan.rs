//! Finds the instructions that need not be written, by looking at how each value is used.
//!
//! - A `Bitcast` that changes only signedness is dropped if its users take either sign, or if its
//!   operand can be computed with the other sign to begin with.
//! - An `Access` or `Extract` that only feeds a few more of its kind becomes part of their index
//!   lists.

use shaderkiln_ir::lean::filled;
use shaderkiln_ir::{Alu, Flags, Module, Op, Region, Type, Value};

/// Past this many users, repeating an index list takes more words than it saves.
const MOST_CONTINUATIONS: u8 = 3;

#[derive(Clone, Copy, Default)]
struct Uses {
    /// Something needs this very value, with its own type.
    exact: bool,
    /// Something needs it with the other signedness.
    flipped: bool,
    /// Something takes it with either signedness.
    loose: bool,
    /// How many instructions continue its index list.
    continuations: u8,
}

pub struct Plan {
    uses: Box<[Uses]>,
    /// Whether the code studied so far computes a signed 32-bit integer.
    pub has_signed: bool,
}

/// Whether `alu` gives the same bits whatever the signedness of its operands and result. SPIR-V
/// allows more, but translators such as naga read the signedness of the others from the types.
fn ignores_sign(alu: Alu) -> bool {
    matches!(
        alu,
        Alu::IAdd | Alu::ISub | Alu::IMul | Alu::BitwiseAnd | Alu::BitwiseOr | Alu::BitwiseXor
    )
}

/// Whether operand `index` of `value` may have either signedness.
pub fn takes_either_sign(module: &Module, value: Value, index: usize) -> bool {
    let inst = &module[value];
    match inst.op {
        Op::Access => index > 0,
        // At medium precision, the type says how a value is extended.
        Op::Alu(_) if inst.flags.has(Flags::RELAXED) || !inst.ty.is_numeric() => false,
        Op::Alu(Alu::ShiftLeftLogical | Alu::ShiftRightLogical | Alu::ShiftRightArithmetic) => {
            index == 1
        }
        Op::Alu(Alu::IEqual | Alu::INotEqual) => true,
        Op::Alu(
            Alu::ULessThan | Alu::ULessThanEqual | Alu::UGreaterThan | Alu::UGreaterThanEqual,
        ) => true,
        Op::Alu(
            Alu::SLessThan | Alu::SLessThanEqual | Alu::SGreaterThan | Alu::SGreaterThanEqual,
        ) => true,
        Op::Alu(Alu::Bitcast) => without_sign_cast(module, value).is_some(),
        Op::Alu(alu) => ignores_sign(alu),
        _ => false,
    }
}

/// The operand of `value`, if that changes only its signedness.
#[inline]
fn without_sign_cast(module: &Module, value: Value) -> Option<Value> {
    let inst = &module[value];
    if !matches!(inst.op, Op::Alu(Alu::Bitcast))
        || inst.flags.has(Flags::RELAXED.with(Flags::GLOBAL))
    {
        return None;
    }
    let operand = module.operands(value)[0];
    let to = inst.ty.component()?;
    let from = module.ty(operand).component()?;
    (to.is_integer() && from.is_integer() && to.bits() == from.bits()).then_some(operand)
}

/// The value that a chain of sign casts starts from.
pub fn without_sign_casts(module: &Module, mut value: Value) -> Value {
    while let Some(operand) = without_sign_cast(module, value) {
        value = operand;
    }
    value
}

impl Plan {
    pub fn new(module: &Module) -> Plan {
        Plan {
            uses: filled(Uses::default(), module.value_count()),
            has_signed: false,
        }
    }

    /// Notes the uses within a function's body.
    pub fn study(&mut self, module: &Module, body: Region) {
        let uses = &mut *self.uses;
        module.walk(body, &mut |value| {
            let op = module[value].op;
            self.has_signed |= module[value].ty.component_type().0 == Type::I32.0;
            let operands = module.operands(value);
            let mut index = 0;
            while index < operands.len() {
                let operand = operands[index];
                let used = &mut uses[operand.index()];
                match (op, module[operand].op) {
                    (Op::Access, Op::Access) | (Op::Extract(_), Op::Extract(_)) if index == 0 => {
                        used.continuations = used.continuations.saturating_add(1);
                    }
                    _ if takes_either_sign(module, value, index) => used.loose = true,
                    (_, Op::Alu(Alu::Bitcast)) => {
                        used.exact = true;
                        let source = without_sign_casts(module, operand);
                        let has_same_sign = module.ty(source) == module.ty(operand);
                        uses[source.index()].exact |= has_same_sign;
                        uses[source.index()].flipped |= !has_same_sign;
                    }
                    _ => used.exact = true,
                }
                index += 1;
            }
        });
    }

    /// Whether `value` is written with the opposite signedness to its type's.
    #[inline]
    pub fn is_flipped(&self, module: &Module, value: Value) -> bool {
        let uses = self.uses[value.index()];
        let inst = &module[value];
        uses.flipped
            && !uses.exact
            && !inst.flags.has(Flags::RELAXED.with(Flags::GLOBAL))
            && matches!(inst.op, Op::Alu(alu) if ignores_sign(alu))
    }

    /// The value that stands in for `cast`, if that is a sign cast that need not be written.
    pub fn stand_in(&self, module: &Module, cast: Value) -> Option<Value> {
        let source = without_sign_casts(module, without_sign_cast(module, cast)?);
        let is_needless = !self.uses[cast.index()].exact || module.ty(source) == module.ty(cast);
        (is_needless || self.is_flipped(module, source)).then_some(source)
    }

    /// Whether the users of `value`, an `Access` or `Extract`, repeat its indices.
    #[inline]
    pub fn is_continued(&self, module: &Module, value: Value) -> bool {
        let uses = self.uses[value.index()];
        !uses.exact
            && !uses.loose
            && (1..=MOST_CONTINUATIONS).contains(&uses.continuations)
            && !module[value].flags.has(Flags::GLOBAL)
    }
}
