//! Joins the conditions of discards, so that one branch guards them, as a GPU's conditional discard
//! does.
//!
//! ```text
//! if a { if b { discard } }        =>    if a && b { discard }
//! if a { discard }; if b { discard }     if a || b { discard }
//! ```

use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Alu, Label, Module, Op, Region, Type, Value};

use crate::edit::{ends_at, exit};
use crate::opt_peephole_select::fits;
use crate::pass::{Body, Hook, Pass, Role, Steering};
use crate::walk::Walk;

pub const PASS: Pass = Pass {
    name: "opt_conditional_discard",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Steer(Steering::JoinDiscards)),
};

/// The most work, in scalar operations, that an invocation may do after it would have been
/// discarded.
const MOST_SPECULATED: u32 = 4;

/// An `If` with one arm that does nothing.
#[derive(Clone, Copy)]
struct Guarded {
    /// The arm that does something.
    arm: Region,
    empty: Region,
    merge: Label,
    /// The value of the condition that runs `arm`.
    when: bool,
}

/// Folds into `branch`, which has been walked but not yet appended, a discard within it or just
/// before it.
pub fn merge(walk: &mut Walk, branch: Value) {
    let Some(mut outer) = guarded(walk.module, branch) else {
        return;
    };
    // A discard within. What comes before it moves out, since the inner condition may need it.
    if let [ref before @ .., inner, _] = walk.module[outer.arm][..]
        && let Some((nested, _)) = discard(walk.module, inner)
        && ends_at(walk.module, outer.arm, outer.merge)
        && fits(walk.module, before, MOST_SPECULATED)
    {
        let before = before.to_vec();
        for value in before {
            walk.module.resolve_operands(value);
            walk.visit(value);
        }
        let last = exit(walk.module, nested.arm);
        if ends_at(walk.module, nested.arm, nested.merge) {
            // A demoted invocation goes on, now to the outer merge.
            walk.module[last].op = Op::Jump(outer.merge);
        }
        outer.arm = nested.arm;
        join(walk, branch, outer, Alu::LogicalAnd, inner, nested.when);
    }
    // A discard just before. It sinks to this one, past code that is cheap and has no effect.
    let Some((outer, kind)) = discard(walk.module, branch) else {
        return;
    };
    let recent = &(*walk.out)[walk
        .start
        .max(walk.out.len().saturating_sub(2 * MOST_SPECULATED as usize))..];
    if let Some(at) = recent
        .iter()
        .rposition(|&value| walk.module[value].op.is_construct())
        && let Some((earlier, earlier_kind)) = discard(walk.module, recent[at])
        && earlier_kind == kind
        && fits(walk.module, &recent[at + 1..], MOST_SPECULATED)
    {
        let other = walk.out.remove(walk.out.len() - recent.len() + at);
        join(walk, branch, outer, Alu::LogicalOr, other, earlier.when);
    }
}

/// Makes `branch` run its arm under its own condition joined with that of `other`.
fn join(walk: &mut Walk, branch: Value, parts: Guarded, op: Alu, other: Value, other_when: bool) {
    let mut taken = |branch, when| {
        let condition = walk.module.operand(branch, 0);
        if when {
            condition
        } else {
            walk.emit(branch, Op::Alu(Alu::LogicalNot), Type::BOOL, &[condition])
        }
    };
    let conditions = [taken(branch, parts.when), taken(other, other_when)];
    let condition = walk.emit(branch, Op::Alu(op), Type::BOOL, &conditions);
    walk.module.set_operands(branch, &[condition]);
    walk.module[branch].op = Op::If {
        then: parts.arm,
        otherwise: parts.empty,
        merge: parts.merge,
    };
}

fn guarded(module: &Module, value: Value) -> Option<Guarded> {
    let Op::If {
        then,
        otherwise,
        merge,
    } = module[value].op
    else {
        return None;
    };
    let is_empty = |arm: Region| {
        module[arm].len() == 1 && ends_at(module, arm, merge) && module[merge].is_empty()
    };
    match (is_empty(then), is_empty(otherwise)) {
        (false, true) => Some(Guarded {
            arm: then,
            empty: otherwise,
            merge,
            when: true,
        }),
        (true, false) => Some(Guarded {
            arm: otherwise,
            empty: then,
            merge,
            when: false,
        }),
        _ => None,
    }
}

/// The parts of an `If` that only discards, and how it does.
fn discard(module: &Module, value: Value) -> Option<(Guarded, Op)> {
    let parts = guarded(module, value)?;
    let op = module[module[parts.arm][0]].op;
    let discards = match op {
        Op::Stop(Opcode::Kill | Opcode::TerminateInvocation) => true,
        Op::Generic(Opcode::DemoteToHelperInvocation) => {
            module[parts.arm].len() == 2 && ends_at(module, parts.arm, parts.merge)
        }
        _ => false,
    };
    discards.then_some((parts, op))
}
