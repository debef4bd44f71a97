//! Computes what depends only on constants.
//!
//! ```text
//! x = 2 * 3      =>    x = 6
//! ```
//!
//! A conversion to an 8- or 16-bit type stays unless the shader already computes with that type,
//! for such a constant needs a capability that storing alone does not. So does arithmetic that must
//! round towards zero or flush denormals.

use shaderkiln_ir::{Alu, Flags, Module, Op, Scalar, Value};

use crate::pass::{Body, Hook, Kinds, Pass, Role};
use crate::walk::{Rewrite, Walk};

pub const PASS: Pass = Pass {
    name: "opt_constant_folding",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Rewrite(Kinds::ALU.with(Kinds::COMPOSITE), rewrite)),
};

/// Inserting into a longer constant would copy too much.
const MOST_PARTS_COPIED: usize = 64;

/// The scalars that the shader computes with, found when first asked.
#[derive(Clone, Copy, Default)]
pub struct NarrowTypes(Option<u32>);

impl NarrowTypes {
    /// Whether a constant of this type needs no capability that the shader lacks.
    fn allows_constant(&mut self, module: &Module, scalar: Scalar) -> bool {
        // A bit for each capability: `Int8`, `Int16` and `Float16` do not depend on signs.
        let bit = |scalar: Scalar| 1u32 << (scalar.bits() / 8 + 16 * scalar.is_float() as u32);
        let computed = || {
            let computes = module.instructions().iter().filter(|inst| match inst.op {
                Op::Alu(Alu::FConvert | Alu::UConvert | Alu::SConvert) => false,
                Op::Alu(_) | Op::Construct | Op::Insert(_) | Op::Shuffle(_) => {
                    !inst.flags.has(Flags::GLOBAL)
                }
                _ => false,
            });
            let scalars = computes
                .filter_map(|inst| inst.ty.component())
                .filter(|&scalar| scalar < Scalar::BF16);
            scalars.fold(0, |set, scalar| set | bit(scalar))
        };
        scalar.bits() >= 32
            || scalar >= Scalar::BF16
            || *self.0.get_or_insert_with(computed) & bit(scalar) != 0
    }
}

fn rewrite(walk: &mut Walk, value: Value) -> Rewrite {
    replacement(walk, value).into()
}

#[inline(always)]
fn replacement(walk: &mut Walk, value: Value) -> Option<Value> {
    let op = walk.module[value].op;
    let ty = walk.module[value].ty;
    let (Op::Alu(_) | Op::Construct | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_)) = op else {
        return None;
    };
    let operands = walk.module.operands(value);
    let mut at = 0;
    while at < operands.len() {
        if !walk.module.is_constant(operands[at]) {
            return None;
        }
        at += 1;
    }
    if walk.float_controls.altering(walk.module, value).is_some() {
        return None;
    }
    let operands = operands.to_vec();
    let allowed = match (op, ty.component()) {
        (Op::Alu(Alu::FConvert | Alu::UConvert | Alu::SConvert), Some(to)) => {
            walk.narrow.allows_constant(walk.module, to)
        }
        (Op::Insert(_), _) => walk
            .module
            .part_count(ty)
            .is_some_and(|count| count as usize <= MOST_PARTS_COPIED),
        _ => true,
    };
    if allowed {
        walk.module.fold(op, ty, &operands)
    } else {
        None
    }
}
