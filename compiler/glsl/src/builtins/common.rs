//! What the families of built-in functions share.

use shaderkiln_front::fault;
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::Type;
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::spv::{GroupOperation, Opcode, Scope};

use crate::check::{assign, values};
use crate::language::Context;

pub(super) fn subgroup_instruction(
    cx: &mut Context,
    opcode: Opcode,
    operation: Option<GroupOperation>,
    ty: Type,
    args: &[ExprId],
) -> ExprId {
    let mut operands = vec![cx.unsigned(Scope::Subgroup.0)];
    operands.push_each(operation.map(|operation| cx.literal(operation.0)));
    operands.extend_from_slice(args);
    cx.generic(opcode, ty, &operands)
}

/// Writes `value` to an `out` argument.
pub(super) fn write_back(cx: &mut Context, place: ExprId, value: ExprId) -> Checked<ExprId> {
    let value = values::coerce(cx, value, cx.ty(place))?;
    Ok(cx.store(place, value))
}

/// The whole of a `void` function that gives `value` through its `out` argument.
pub(super) fn store_result(cx: &mut Context, place: ExprId, value: ExprId) -> Checked<ExprId> {
    assign::check_writable(cx, place)?;
    let stored = write_back(cx, place, value)?;
    Ok(cx.void_sequence(&[stored]))
}

/// The error for arguments that fit no form of an irregular function; `form` shows the one that
/// they should fit.
pub(super) fn bad_arguments(cx: &Context, name: &str, args: &[ExprId], form: &str) -> Fault {
    fault!(
        cx.span,
        "no overload matches `{}`",
        cx.describe_call(name, args)
    )
    .note(form)
}
