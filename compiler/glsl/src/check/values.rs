//! What may be done with a value: reading it, copying it, converting it, counting with it.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::tree::{ExprId, ExprKind, Marks};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::source::Span;
use shaderkiln_ir::{Scalar, Traits, Type};

use crate::extensions::Ext;
use crate::language::{Context, arithmetic_gate};

/// Refuses `what` if `ty` holds a type that is only for storage.
pub(crate) fn require_arithmetic(
    cx: &Context,
    ty: Type,
    span: impl Into<Span> + Copy,
    what: &str,
) -> Checked<()> {
    let contents = cx.contents(ty);
    if !contents.has(Contents::INT8.with(Contents::INT16).with(Contents::FLOAT16)) {
        return Ok(());
    }
    for &(held, scalar) in &[
        (Contents::INT8, Scalar::I8),
        (Contents::INT16, Scalar::I16),
        (Contents::FLOAT16, Scalar::F16),
    ] {
        if contents.has(held) && cx.language.is_storage_only(scalar) {
            cx.language.require(
                arithmetic_gate(scalar),
                span,
                format_args!("{what} `{}`", cx.type_name(ty)),
            )?;
        }
    }
    Ok(())
}

pub(crate) fn check_condition(cx: &Context, condition: ExprId) -> Checked<()> {
    let expr = &cx.tree[condition];
    if expr.ty != Type::BOOL {
        let fault = fault!(
            expr.span,
            "a condition must be a `bool`, but this is `{}`",
            cx.type_name(expr.ty)
        );
        let is_bool_vector = expr.ty.is_vector() && expr.ty.component_type() == Type::BOOL;
        return Err(if is_bool_vector {
            fault.help("reduce it with `any()` or `all()`")
        } else {
            fault
        });
    }
    check_readable(cx, condition)
}

/// Refuses a call of `name` that some invocations might not reach.
pub(crate) fn require_top_of_main(cx: &Context, name: &str) -> Checked<()> {
    let context = cx.position;
    let in_main = context
        .function
        .is_some_and(|function| cx.language.is_entry_point(cx.text(cx.tree[function].name)));
    if !in_main || context.in_branch || context.in_loop || context.in_switch || cx.has_returned {
        refuse!(
            cx.span,
            "`{name}` must be called from `main`, outside control flow and before any `return`"
        );
    }
    Ok(())
}

/// Refuses to read a `writeonly` place. The qualifier of an image is about its texels, not its
/// handle.
#[inline]
pub(crate) fn check_readable(cx: &Context, expr: ExprId) -> Checked<()> {
    let expr = &cx.tree[expr];
    if expr.marks.has(Marks::WRITEONLY) && !cx.contents(expr.ty).has(Contents::HANDLE) {
        refuse!(expr.span, "this is `writeonly`, so it cannot be read");
    }
    Ok(())
}

/// Lets `expr` be read even if it is in a `writeonly` buffer, which then loses the qualifier.
/// The specification forbids this, but glslang allows it in compound assignments and built-in
/// calls, and real shaders rely on that.
#[inline]
pub(crate) fn tolerate_read(cx: &mut Context, expr: ExprId) {
    if !cx.tree[expr].marks.has(Marks::WRITEONLY) || !cx.ty(expr).is_numeric() {
        return;
    }
    drop_qualifier(cx, expr, Marks::WRITEONLY, Traits::WRITEONLY);
}

/// Takes a memory qualifier, as a mark and as a trait, from `expr` and from the buffer that it
/// is in.
pub(super) fn drop_qualifier(cx: &mut Context, expr: ExprId, mark: Marks, dropped: Traits) {
    cx.tree[expr].marks = cx.tree[expr].marks.without(mark);
    let root = cx.tree.root(expr);
    let block = match cx.tree[root].kind {
        ExprKind::Variable(id) => {
            cx.tree[id].qualifiers.traits = cx.tree[id].qualifiers.traits.without(dropped);
            cx.tree[id].laid_out
        }
        _ => cx
            .module
            .types
            .as_pointer(cx.ty(cx.tree.arg(root, 0)))
            .map(|pointer| pointer.0),
    };
    for member in block
        .and_then(|block| cx.module.types.struct_mut(block))
        .into_iter()
        .flat_map(|block| &mut block.members)
    {
        member.qualifiers.traits = member.qualifiers.traits.without(dropped);
    }
}

/// Refuses a type whose values cannot be moved about; `done` completes "cannot be ...".
#[inline]
pub(crate) fn check_copyable(cx: &Context, ty: Type, span: Span, done: &str) -> Checked<()> {
    if ty.is_numeric() {
        return Ok(());
    }
    let contents = cx.contents(ty);
    let fault = || fault!(span, "`{}` cannot be {done}", cx.type_name(ty));
    if contents.has(Contents::HANDLE) && !cx.language.enabled(Ext::ARB_bindless_texture) {
        return Err(
            fault().help("add `#extension GL_ARB_bindless_texture : require` to use it as a value")
        );
    }
    if cx.is_block(ty) {
        return Err(fault().note("it is a block; only its members are values"));
    }
    if contents.has(Contents::UNSIZED) {
        return Err(fault().note("it has no size"));
    }
    if contents.has(Contents::OBJECT) {
        return Err(fault());
    }
    require_arithmetic(cx, ty, span, "copying")
}

/// `expr` as a `ty`, where only an implicit conversion is allowed.
pub(crate) fn coerce(cx: &mut Context, expr: ExprId, ty: Type) -> Checked<ExprId> {
    check_readable(cx, expr)?;
    let found = cx.ty(expr);
    if found == ty {
        return Ok(expr);
    }
    if let (Some(_), Some(scalar)) = (cx.conversion_distance(found, ty), cx.component(ty)) {
        return Ok(cx.convert(expr, scalar));
    }
    let wanted = cx.type_name(ty);
    let name = cx.type_name(found);
    let fault = fault!(cx.tree[expr].span, "expected `{wanted}`, found `{name}`");
    Err(
        if ty.is_numeric()
            && found.is_numeric()
            && (found.is_scalar() || found.components() >= ty.components())
        {
            fault.help(format!("convert it with `{wanted}(...)`"))
        } else if wanted == name && cx.contents(ty).has(Contents::STRUCT) {
            fault.note("these are two different declarations with the same name")
        } else {
            fault
        },
    )
}

pub(crate) fn check_integer(cx: &Context, expr: ExprId, what: &str) -> Checked<()> {
    let ty = cx.ty(expr);
    if !(ty.is_scalar() && ty.component().is_some_and(Scalar::is_integer)) {
        refuse!(
            cx.tree[expr].span,
            "{what} must be an integer, but this is `{}`",
            cx.type_name(ty)
        );
    }
    check_readable(cx, expr)
}

/// The value of `expr`, which must be an integer that is known now and not negative.
pub(crate) fn unsigned_constant(cx: &Context, expr: ExprId, what: &str) -> Checked<u32> {
    check_integer(cx, expr, what)?;
    match cx.constant_integer(expr) {
        Some(value @ ..0) => refuse!(
            cx.tree[expr].span,
            "{what} cannot be negative, but this is {value}"
        ),
        Some(value) => {
            u32::try_from(value).map_err(|_| fault!(cx.tree[expr].span, "{what} is too large"))
        }
        None => Err(cx.not_constant(expr, what)),
    }
}

/// Checks that `operand` can be computed with.
#[inline]
pub(crate) fn check_operand(cx: &Context, operand: ExprId) -> Checked<()> {
    let expr = &cx.tree[operand];
    if expr
        .ty
        .component()
        .is_some_and(|scalar| cx.language.is_storage_only(scalar))
    {
        require_arithmetic(cx, expr.ty, expr.span, "arithmetic on")?;
    }
    check_readable(cx, operand)
}
