//! Turns an `If` whose arms are short and harmless into straight code.
//!
//! ```text
//! x = if c { t = a * b; yield t }    =>    t = a * b
//!     else { yield a }                     x = select c, t, a
//! ```

use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Alu, AluShape, Effects, Flags, Module, Op, Scalar, Type, Value};

use crate::edit::{ends_at, exit, storage};
use crate::pass::{Body, Hook, Pass, Role, Steering};
use crate::walk::Walk;

pub const PASS: Pass = Pass {
    name: "opt_peephole_select",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Steer(Steering::Flatten)),
};

/// How much more may be flattened where the author asks for it.
const HINTED: u32 = 8;

/// Flattens an `If` whose arms have been walked, if that pays.
pub fn flatten(walk: &mut Walk, branch: Value) -> bool {
    let module = &*walk.module;
    let Op::If {
        then,
        otherwise,
        merge,
    } = module[branch].op
    else {
        return false;
    };
    let flags = module[branch].flags;
    // Before SPIR-V 1.4, `OpSelect` takes no other composite.
    let can_select = |ty: Type| ty.is_scalar_or_vector() && ty.component() < Some(Scalar::BF16);
    if flags.has(Flags::DONT_FLATTEN)
        || !ends_at(module, then, merge)
        || !ends_at(module, otherwise, merge)
        || !module[merge]
            .iter()
            .all(|&param| can_select(module.ty(param)))
    {
        return false;
    }
    for &arm in &[then, otherwise] {
        let limit = walk.tuning.select_cost * if flags.has(Flags::FLATTEN) { HINTED } else { 1 };
        if !fits(module, &module[arm][..module[arm].len() - 1], limit) {
            return false;
        }
    }
    let yes = exit(module, then);
    let no = exit(module, otherwise);
    if let Some(debug) = &mut walk.module.debug {
        debug.flattened.push(branch);
    }
    for &arm in &[then, otherwise] {
        // Offered again, because in the outer scope each arm can reuse the other's work.
        let list = std::mem::take(&mut walk.module[arm]);
        for &value in &list[..list.len() - 1] {
            walk.module.resolve_operands(value);
            walk.visit(value);
        }
    }
    for (at, param) in std::mem::take(&mut walk.module[merge])
        .into_iter()
        .enumerate()
    {
        let operands = [
            walk.module.operand(branch, 0),
            walk.module.operand(yes, at),
            walk.module.operand(no, at),
        ];
        let select = walk.emit(
            param,
            Op::Alu(Alu::Select),
            walk.module.ty(param),
            &operands,
        );
        walk.module.replace(param, select);
    }
    true
}

/// Whether the instructions may run where the source would not run them, at a cost of at most
/// `limit`.
pub fn fits(module: &Module, instructions: &[Value], limit: u32) -> bool {
    // Even free instructions count here, so that nested branches cannot gather without bound.
    instructions.len() <= 2 * limit as usize
        && instructions
            .iter()
            .try_fold(limit, |left, &value| left.checked_sub(cost(module, value)?))
            .is_some()
}

/// Roughly how many scalar operations a GPU spends on `value`; `None` if it must not be speculated.
fn cost(module: &Module, value: Value) -> Option<u32> {
    let width = |value: Value| module.ty(value).components();
    match module[value].op {
        Op::Construct | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => {
            module.ty(value).is_numeric().then_some(0)
        }
        // A register has no type, and GPUs negate and take magnitudes as they read an operand.
        Op::Alu(Alu::Bitcast | Alu::FNegate | Alu::FAbs) => Some(0),
        Op::Alu(op) if module.ty(value).is_numeric() && module.effects(value).speculatable => {
            Some(match op.shape() {
                _ if op == Alu::VectorTimesScalar => width(value),
                AluShape::Whole => {
                    2 * module
                        .operands(value)
                        .iter()
                        .map(|&operand| width(operand))
                        .max()?
                }
                _ => width(value),
            })
        }
        Op::Load(_)
            if module.ty(value).is_scalar_or_vector()
                && module.effects(value) == Effects::GUARDED =>
        {
            // A descriptor need not be valid unless it is used, but these are always there.
            let pointer = module.operand(value, 0);
            let is_fixed = |&index: &Value| {
                module[index].flags.has(Flags::GLOBAL) && !module.is_specialised(index)
            };
            let present = matches!(
                storage(module, pointer),
                StorageClass::Input | StorageClass::PushConstant
            );
            let whole =
                module[pointer].op != Op::Access || module.operands(pointer).iter().all(is_fixed);
            (present && whole).then(|| width(value))
        }
        _ => None,
    }
}
