//! Building the call of a built-in overload that has been chosen.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, Passing, Precision};
use shaderkiln_ir::lean::Few;
use shaderkiln_ir::{Alu, AluShape};

use super::table::{Action, Overload};
use super::{common, subgroup};
use crate::check::{arguments, values};
use crate::language::Context;

pub(crate) fn call_builtin(
    cx: &mut Context,
    overload: &Overload,
    args: &[ExprId],
) -> Checked<ExprId> {
    let mut passed = Few::EMPTY;
    for (index, &arg) in args.iter().enumerate() {
        let param = overload.params[index];
        if param.passing == Passing::In {
            values::tolerate_read(cx, arg);
        }
        let value = arguments::pass(cx, param, arg)?;
        if param.passing == Passing::In {
            values::check_operand(cx, value)?;
        }
        if overload.constants >> index & 1 != 0 && cx.constant_value(value).is_none() {
            return Err(cx.not_constant(arg, "this argument"));
        }
        passed.push(value);
    }
    if overload.name.starts_with("subgroup") {
        subgroup::require_subgroup_type(cx, overload)?;
    }
    let result = overload.result;
    let call = match overload.action {
        Action::Alu(alu) => builtin_alu(cx, alu, overload, &passed),
        Action::ByKind(alus) => {
            builtin_alu(cx, alus[cx.kind_index(overload.generic)], overload, &passed)
        }
        Action::Compare(operator) => {
            let alu = cx
                .component(overload.generic)
                .and_then(|scalar| operator.alu(scalar));
            cx.alu(alu.unwrap_or(Alu::IEqual), result, &passed)
        }
        Action::Pure(opcode) => cx.guarded(opcode, result, &passed),
        Action::Generic(opcode) => cx.generic(opcode, result, &passed),
        Action::Extended(set, number) => cx.extended(set, number, result, &passed),
        Action::Subgroup(opcode, operation) => {
            common::subgroup_instruction(cx, opcode, operation, result, &passed)
        }
        Action::Custom(build) => build(cx, overload, &passed)?,
    };
    let call = cx.as_value(call);
    Ok(if overload.is_high_precision {
        cx.with_precision(call, Precision::High)
    } else {
        call
    })
}

fn builtin_alu(cx: &mut Context, alu: Alu, overload: &Overload, args: &[ExprId]) -> ExprId {
    let alu = match alu {
        Alu::FMin if cx.language.options.nan_clamp => Alu::NMin,
        Alu::FMax if cx.language.options.nan_clamp => Alu::NMax,
        Alu::FClamp if cx.language.options.nan_clamp => Alu::NClamp,
        _ => alu,
    };
    let mut operands = [args[0]; 4];
    for (index, &arg) in args.iter().enumerate() {
        let widens = overload.scalars >> index & 1 != 0 && alu.shape() != AluShape::Whole;
        operands[index] = if widens {
            cx.splat(arg, overload.generic)
        } else {
            arg
        };
    }
    cx.alu(alu, overload.result, &operands[..args.len()])
}
