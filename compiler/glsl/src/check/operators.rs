//! Unary, binary and conditional operators (GLSL 4.60, sections 5.9 and 5.10).

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::preprocess::TokenKind;
use shaderkiln_front::record::Contents;
use shaderkiln_front::tree::{ExprId, ExprKind, Marks};
use shaderkiln_front::{fault, limits, refuse};
use shaderkiln_ir::{Alu, Scalar, Type};

use super::values;
use crate::language::Context;

pub(crate) fn prefix_operator(
    cx: &mut Context,
    operator: TokenKind,
    operand: ExprId,
) -> Checked<ExprId> {
    values::check_operand(cx, operand)?;
    let ty = cx.ty(operand);
    let alu = match (operator, cx.component(ty)) {
        (TokenKind::Bang, _) if ty == Type::BOOL => Alu::LogicalNot,
        (TokenKind::Tilde, Some(scalar))
            if scalar.is_integer() && !cx.is_cooperative_matrix(ty) =>
        {
            Alu::Not
        }
        (TokenKind::Minus, Some(scalar)) if scalar.is_integer() => Alu::SNegate,
        (TokenKind::Minus, Some(Scalar::F16 | Scalar::F32 | Scalar::F64)) => Alu::FNegate,
        (TokenKind::Plus, Some(scalar)) if scalar != Scalar::Bool => {
            return Ok(cx.as_value(operand));
        }
        _ => refuse!(
            cx.span,
            "cannot apply `{}` to `{}`",
            operator.spelling(),
            cx.type_name(ty)
        ),
    };
    Ok(cx.componentwise(alu, ty, &[operand]))
}

pub(crate) fn binary(
    cx: &mut Context,
    operator: Binary,
    left: ExprId,
    right: ExprId,
) -> Checked<ExprId> {
    values::check_readable(cx, left)?;
    values::check_readable(cx, right)?;
    let result = match operator {
        Binary::Or | Binary::Xor | Binary::And => cx.logical(operator, left, right),
        Binary::Equal | Binary::NotEqual => equality(cx, operator, left, right)?,
        Binary::ShiftLeft | Binary::ShiftRight => shift(cx, operator, left, right),
        Binary::Add | Binary::Subtract
            if cx.is_reference(cx.ty(left)) || cx.is_reference(cx.ty(right)) =>
        {
            reference_arithmetic(cx, operator, left, right)?
        }
        _ => arithmetic(cx, operator, left, right),
    };
    result.ok_or_else(|| {
        values::check_operand(cx, left)
            .and(values::check_operand(cx, right))
            .err()
            .unwrap_or_else(|| bad_operands(cx, operator, left, right))
    })
}

#[cold]
fn bad_operands(cx: &Context, operator: Binary, left: ExprId, right: ExprId) -> Fault {
    let left = cx.ty(left);
    let right = cx.ty(right);
    let spelling = operator.spelling();
    let names = [cx.type_name(left), cx.type_name(right)];
    let fault = fault!(
        cx.span,
        "cannot apply `{spelling}` to `{}` and `{}`",
        names[0],
        names[1]
    );
    let is_float = |ty: Type| ty.component().is_some_and(Scalar::is_float);
    match operator {
        Binary::Remainder if is_float(left) || is_float(right) => {
            fault.help("use `mod()` for floats")
        }
        Binary::Less | Binary::Greater | Binary::LessEqual | Binary::GreaterEqual
            if left.is_vector() =>
        {
            fault.help("compare vectors with `lessThan()`, `greaterThan()` and the like")
        }
        _ if cx.language.version.es
            && left.is_numeric()
            && left.component() != right.component() =>
        {
            fault.note("GLSL ES has no implicit conversions")
        }
        _ => fault,
    }
}

/// Both operands with one component type.
fn balance(cx: &mut Context, left: ExprId, right: ExprId) -> Option<(ExprId, ExprId, Scalar)> {
    let first = cx.component(cx.ty(left))?;
    let second = cx.component(cx.ty(right))?;
    if first == second {
        return Some((left, right, first));
    }
    let is_cooperative =
        cx.is_cooperative_matrix(cx.ty(left)) && cx.is_cooperative_matrix(cx.ty(right));
    let scalar = cx
        .language
        .common_component(first, second)
        .filter(|_| !is_cooperative)?;
    Some((cx.convert(left, scalar), cx.convert(right, scalar), scalar))
}

/// Both operands with one type.
fn unify(cx: &mut Context, left: ExprId, right: ExprId) -> Option<(ExprId, ExprId)> {
    if cx.ty(left) == cx.ty(right) {
        return Some((left, right));
    }
    let (left, right, _) = balance(cx, left, right)?;
    (cx.ty(left) == cx.ty(right)).then_some((left, right))
}

fn arithmetic(cx: &mut Context, operator: Binary, left: ExprId, right: ExprId) -> Option<ExprId> {
    let (left, right, scalar) = balance(cx, left, right)?;
    if cx.language.is_storage_only(scalar) {
        return None;
    }
    let alu = operator.alu(scalar)?;
    let first = cx.ty(left);
    let second = cx.ty(right);
    if let Binary::Less | Binary::Greater | Binary::LessEqual | Binary::GreaterEqual = operator {
        return (first.is_scalar() && second.is_scalar())
            .then(|| cx.alu(alu, Type::BOOL, &[left, right]));
    }
    let (ty, scales) = if first.is_scalar() {
        (second, !second.is_scalar())
    } else {
        (first, second.is_scalar())
    };
    let is_cooperative = !ty.is_numeric() && cx.is_cooperative_matrix(ty);
    if operator == Binary::Multiply && scales && (scalar.is_float() || is_cooperative) {
        let alu = if ty.is_matrix() || is_cooperative {
            Alu::MatrixTimesScalar
        } else {
            Alu::VectorTimesScalar
        };
        if !first.is_scalar() {
            return Some(cx.alu(alu, ty, &[left, right]));
        }
        let product = cx.alu(alu, ty, &[right, left]);
        return Some(cx.after(&[left, right], product));
    }
    if operator == Binary::Multiply && (first.is_matrix() || second.is_matrix()) {
        let (alu, inner, ty) = match (first.is_matrix(), second.is_matrix()) {
            (true, true) => (
                Alu::MatrixTimesMatrix,
                first.columns(),
                Type::matrix(scalar, second.columns(), first.rows()),
            ),
            (true, false) => (Alu::MatrixTimesVector, first.columns(), first.column_type()),
            _ => (
                Alu::VectorTimesMatrix,
                first.rows(),
                Type::vector(scalar, second.columns()),
            ),
        };
        return (inner == second.rows()).then(|| cx.alu(alu, ty, &[left, right]));
    }
    let is_basic = matches!(
        operator,
        Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide
    );
    let fits = if is_cooperative {
        first == second && is_basic
    } else {
        first == second || scales
    };
    fits.then(|| cx.componentwise(alu, ty, &[left, right]))
}

fn shift(cx: &mut Context, operator: Binary, left: ExprId, right: ExprId) -> Option<ExprId> {
    values::check_operand(cx, left)
        .and(values::check_operand(cx, right))
        .ok()?;
    let ty = cx.ty(left);
    let count = cx.ty(right);
    let alu = operator.alu(cx.component(ty)?)?;
    let count_scalar = cx.component(count)?;
    let fits = count.is_scalar() || cx.with_component(ty, count_scalar) == count;
    if !count_scalar.is_integer() || !fits || cx.is_cooperative_matrix(ty) {
        return None;
    }
    let shifted = cx.componentwise(alu, ty, &[left, right]);
    Some(cx.with_precision(shifted, cx.tree[left].precision))
}

fn equality(
    cx: &mut Context,
    operator: Binary,
    left: ExprId,
    right: ExprId,
) -> Checked<Option<ExprId>> {
    let Some((left, right)) = unify(cx, left, right) else {
        return Ok(None);
    };
    let ty = cx.ty(left);
    values::check_operand(cx, left)?;
    if !ty.is_numeric() {
        let incomparable =
            Contents::OPAQUE | Contents::ABSTRACT | Contents::UNSIZED | Contents::SPEC_SIZED;
        if ty == Type::VOID || cx.is_block(ty) || cx.contents(ty).has(incomparable) {
            return Ok(None);
        }
        values::require_arithmetic(cx, ty, cx.span, "comparing")?;
        if cx.measure(ty).bytes > 4 * u64::from(limits::PARTS) {
            refuse!(
                cx.span,
                "this compares more than the limit of {} values",
                limits::PARTS
            );
        }
    }
    Ok(cx.compare(operator, left, right))
}

/// `reference + n`, `reference - n` and `reference - reference`, in units of the block's size.
pub(super) fn reference_arithmetic(
    cx: &mut Context,
    operator: Binary,
    left: ExprId,
    right: ExprId,
) -> Checked<Option<ExprId>> {
    let is_left = cx.is_reference(cx.ty(left));
    let (reference, other) = if is_left {
        (left, right)
    } else {
        (right, left)
    };
    let ty = cx.ty(reference);
    let signed = Type::scalar(Scalar::I64);
    cx.language.require(
        &gate!(EXT_buffer_reference2),
        cx.span,
        "arithmetic on a buffer reference",
    )?;
    let stride = reference_stride(cx, ty)?;
    let address = cx.reference_bits(reference);
    let stride = cx.scalar(signed, stride);
    if cx.ty(other) == ty && operator == Binary::Subtract {
        let other = cx.reference_bits(other);
        let bytes = cx.alu(Alu::ISub, Type::U64, &[address, other]);
        let bytes = cx.convert(bytes, Scalar::I64);
        return Ok(Some(cx.alu(Alu::SDiv, signed, &[bytes, stride])));
    }
    if values::check_integer(cx, other, "").is_err() || (!is_left && operator == Binary::Subtract) {
        return Ok(None);
    }
    let count = cx.convert(other, Scalar::I64);
    let bytes = cx.alu(Alu::IMul, signed, &[count, stride]);
    let bytes = cx.convert(bytes, Scalar::U64);
    let moved = cx.alu(
        if operator == Binary::Add {
            Alu::IAdd
        } else {
            Alu::ISub
        },
        Type::U64,
        &[address, bytes],
    );
    let moved = cx.alu(Alu::ConvertUToPtr, ty, &[moved]);
    Ok(Some(cx.after(&[left, right], moved)))
}

/// `condition ? then : otherwise`.
pub(crate) fn choose(
    cx: &mut Context,
    condition: ExprId,
    then: ExprId,
    otherwise: ExprId,
) -> Checked<ExprId> {
    values::check_readable(cx, then)?;
    values::check_readable(cx, otherwise)?;
    let Some((then, otherwise)) = unify(cx, then, otherwise) else {
        let names = [cx.type_name(cx.ty(then)), cx.type_name(cx.ty(otherwise))];
        refuse!(
            cx.span,
            "the arms of `?:` have different types, `{}` and `{}`",
            names[0],
            names[1]
        );
    };
    let ty = cx.ty(then);
    values::check_operand(cx, then)?;
    values::check_copyable(cx, ty, cx.span, "chosen with `?:`")?;
    let is_known = |expr| cx.constant_value(expr).is_some();
    if let Some(bits) = cx.constant_bits(condition)
        && is_known(then)
        && is_known(otherwise)
    {
        return Ok(if bits == 1 { then } else { otherwise });
    }
    let is_guarded = (cx.tree[then].marks | cx.tree[otherwise].marks).has(Marks::GUARDED);
    // Computing both arms is worth it only when they are next to free.
    let is_cheap = cx.tree[then].height <= 2 && cx.tree[otherwise].height <= 2;
    if ty.is_scalar_or_vector() && is_cheap && !is_guarded {
        let needs_lanes = is_known(condition) && cx.target.spirv_minor < 4;
        let condition = if needs_lanes {
            cx.splat(condition, ty)
        } else {
            condition
        };
        return Ok(cx.alu(Alu::Select, ty, &[condition, then, otherwise]));
    }
    let chosen = cx.node(ExprKind::Conditional, ty, &[condition, then, otherwise]);
    let memory = (cx.tree[then].marks | cx.tree[otherwise].marks) & Marks::MEMORY;
    cx.tree[chosen].marks |= Marks::GUARDED | if ty.is_numeric() { Marks::NONE } else { memory };
    Ok(chosen)
}

/// How far adding one moves a buffer reference.
fn reference_stride(cx: &Context, reference: Type) -> Checked<u64> {
    let block = cx
        .module
        .types
        .as_pointer(reference)
        .map_or(reference, |pointer| pointer.0);
    let record = cx.records.get(&cx.module.types.logical(block));
    match (record, cx.layouts.block_size(block)) {
        (Some(record), Some(size)) if !record.contents.has(Contents::UNSIZED) => {
            Ok(size.next_multiple_of(record.alignment.into()))
        }
        _ => refuse!(
            cx.span,
            "`{}` has no fixed size, so it cannot be stepped",
            cx.type_name(reference)
        ),
    }
}

/// `a, b, last`, where `parts` are the earlier operands that have effects.
pub(crate) fn comma(cx: &mut Context, mut parts: Vec<ExprId>, last: ExprId) -> Checked<ExprId> {
    values::check_readable(cx, last)?;
    values::check_copyable(cx, cx.ty(last), cx.span, "the value of a `,`")?;
    parts.push(last);
    Ok(cx.sequence(&parts))
}
