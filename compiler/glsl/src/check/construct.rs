//! Constructors and initialiser lists (GLSL 4.60, sections 5.4 and 4.1.11).

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::record::Contents;
use shaderkiln_front::tree::{ExprId, ExprKind};
use shaderkiln_front::{fault, limits, refuse};
use shaderkiln_ir::lean::Few;
use shaderkiln_ir::spv::{Dim, Opcode};
use shaderkiln_ir::{Alu, Image, Op, Scalar, Type, TypeKind};

use super::{matrices, values};
use crate::extensions::Ext;
use crate::language::Context;

const UVEC2: Type = Type::vector(Scalar::U32, 2);

/// The value of `gl_MatrixUseAccumulator`.
const ACCUMULATOR: u64 = 2;

/// `ty(args)`.
pub(crate) fn construct(cx: &mut Context, ty: Type, args: &[ExprId]) -> Checked<ExprId> {
    if args.is_empty() {
        refuse!(
            cx.span,
            "the constructor of `{}` needs arguments",
            cx.type_name(ty)
        );
    }
    for &arg in args {
        values::check_readable(cx, arg)?;
    }
    let only = if let &[only] = args {
        Some((only, cx.ty(only)))
    } else {
        None
    };
    match (cx.module.types.kind(ty), only) {
        (TypeKind::Numeric, Some((reference, from))) if cx.is_reference(from) => match ty {
            Type::U64 => Ok(cx.reference_bits(reference)),
            UVEC2 => address_as_words(cx, reference, ty),
            _ => Err(bad_constructor(cx, ty, reference)),
        },
        (TypeKind::Numeric, _) => construct_numeric(cx, ty, args),
        (TypeKind::Array { .. } | TypeKind::Struct(_), _) => construct_from_parts(cx, ty, args),
        (TypeKind::Pointer { .. }, Some((address, from))) => match from {
            Type::U64 => Ok(cx.alu(Alu::ConvertUToPtr, ty, &[address])),
            UVEC2 => address_as_words(cx, address, ty),
            _ if from == ty => Ok(address),
            _ if cx.is_reference(from) => Ok(cx.alu(Alu::Bitcast, ty, &[address])),
            _ => Err(bad_constructor(cx, ty, address)),
        },
        (TypeKind::SampledImage(image), None) => combine(cx, ty, image, args),
        (TypeKind::Image(image), None) if image.dim == Dim::Buffer && !image.storage => {
            combine(cx, ty, image, args)
        }
        (TypeKind::SampledImage(_) | TypeKind::Image(_), Some((_, Type::U64 | UVEC2))) => {
            Err(fault!(
                cx.span,
                "Vulkan cannot make `{}` from a 64-bit handle",
                cx.type_name(ty)
            )
            .help("index an array of descriptors instead"))
        }
        (TypeKind::Generic(_), Some((address, Type::U64 | UVEC2)))
            if cx.module.types.is_handle(ty) =>
        {
            Ok(cx.node(
                ExprKind::Op(Op::Generic(Opcode::ConvertUToAccelerationStructureKHR)),
                ty,
                &[address],
            ))
        }
        (TypeKind::Generic(_), Some((value, _))) if cx.is_cooperative_matrix(ty) => {
            construct_cooperative(cx, ty, value)
        }
        (TypeKind::Generic(_), _) if cx.is_any_vector(ty) => construct_numeric(cx, ty, args),
        _ => Err(bad_constructor(cx, ty, args[0])),
    }
}

fn bad_constructor(cx: &Context, ty: Type, arg: ExprId) -> Fault {
    fault!(
        cx.tree[arg].span,
        "cannot construct `{}` from `{}`",
        cx.type_name(ty),
        cx.type_name(cx.ty(arg))
    )
}

fn address_as_words(cx: &mut Context, value: ExprId, ty: Type) -> Checked<ExprId> {
    cx.language.require(
        &gate!(EXT_buffer_reference_uvec2),
        cx.span,
        "converting between a reference and `uvec2`",
    )?;
    Ok(cx.alu(Alu::Bitcast, ty, &[value]))
}

/// `sampler2D(texture, sampler)` and the like.
fn combine(cx: &mut Context, ty: Type, image: Image, args: &[ExprId]) -> Checked<ExprId> {
    let wanted = cx.module.types.intern(TypeKind::Image(Image {
        shadow: false,
        ..image
    }));
    let is_sampler = |arg| matches!(cx.module.types.kind(cx.ty(arg)), TypeKind::Sampler { .. });
    if args.len() != 2 || cx.ty(args[0]) != wanted || !is_sampler(args[1]) {
        refuse!(
            cx.span,
            "`{}` is made from a `{}` and a sampler",
            cx.type_name(ty),
            cx.type_name(wanted)
        );
    }
    if image.dim == Dim::Buffer {
        return Ok(cx.after(args, args[0]));
    }
    let combined = cx.node(ExprKind::Op(Op::Generic(Opcode::SampledImage)), ty, args);
    Ok(cx.with_precision(combined, cx.tree[args[0]].precision))
}

/// Vulkan cannot convert to a microscaling format while a shader runs.
fn check_convertible(cx: &Context, arg: ExprId, to: Scalar) -> Checked<()> {
    let is_known = cx
        .constant_value(arg)
        .is_some_and(|value| cx.module.is_constant(value));
    if to.is_microscaling() && cx.component(cx.ty(arg)) != Some(to) && !is_known {
        return Err(cx.not_constant(
            arg,
            &format!(
                "a value that is converted to `{}`",
                cx.type_name(Type::scalar(to))
            ),
        ));
    }
    Ok(())
}

fn construct_numeric(cx: &mut Context, ty: Type, args: &[ExprId]) -> Checked<ExprId> {
    let scalar = cx.component(ty).unwrap_or(Scalar::F32);
    for &arg in args {
        if cx.component(cx.ty(arg)).is_none() || cx.is_cooperative_matrix(cx.ty(arg)) {
            return Err(bad_constructor(cx, ty, arg));
        }
    }
    for &arg in args {
        check_convertible(cx, arg, scalar)?;
    }
    let first = cx.ty(args[0]);
    if args.len() == 1 && cx.with_component(first, scalar) == ty {
        return Ok(cx.convert(args[0], scalar));
    }
    if cx.language.is_storage_only(scalar) {
        values::require_arithmetic(cx, ty, cx.span, "assembling")?;
    }
    if args.len() == 1 && first.is_scalar() {
        let value = cx.convert(args[0], scalar);
        return Ok(if ty.is_matrix() {
            cx.matrix_of(ty, |_, column, row| (column == row).then_some(value))
        } else {
            cx.splat(value, ty)
        });
    }
    if ty.is_matrix() && args.iter().any(|&arg| cx.ty(arg).is_matrix()) {
        if args.len() > 1 {
            refuse!(
                cx.span,
                "a matrix that is made from a matrix takes no other argument"
            );
        }
        return Ok(cx.resize_matrix(ty, args[0]));
    }
    let pieces = gather(cx, ty, args)?;
    if !ty.is_matrix() {
        return Ok(if pieces.len() == 1 && cx.ty(pieces[0]) == ty {
            pieces[0]
        } else {
            cx.assemble(ty, &pieces)
        });
    }
    if pieces.iter().all(|&piece| cx.ty(piece) == ty.column_type()) {
        return Ok(cx.op(Op::Construct, ty, &pieces));
    }
    let cells = cx.scalars(&pieces);
    Ok(cx.matrix_of(ty, |_, column, row| {
        Some(cells[(column * ty.rows() + row) as usize])
    }))
}

/// The number of components of a numeric type or a long vector. A list fits only the default of
/// a specialised length.
fn component_count(cx: &mut Context, ty: Type) -> u32 {
    match cx.long_vector_length(ty) {
        Some(length) => cx.default_integer(length).clamp(1, limits::PARTS.into()) as u32,
        None => ty.components(),
    }
}

/// The scalars and vectors that hold as many of the components of `args` as `ty` has,
/// converted.
fn gather(cx: &mut Context, ty: Type, args: &[ExprId]) -> Checked<Few<ExprId>> {
    let scalar = cx.component(ty).unwrap_or(Scalar::F32);
    let wanted = component_count(cx, ty);
    let mut pieces = Few::EMPTY;
    let mut missing = wanted;
    for &arg in args {
        if missing == 0 {
            refuse!(
                cx.tree[arg].span,
                "too many arguments: `{}` is complete without this one",
                cx.type_name(ty)
            );
        }
        let source = cx.ty(arg);
        let count = if source.is_numeric() {
            source.columns()
        } else {
            component_count(cx, source)
        };
        for index in 0..count {
            if missing == 0 {
                break;
            }
            let piece = if source.is_scalar_or_vector() {
                arg
            } else {
                cx.extract(arg, index)
            };
            let size = cx.ty(piece).rows().min(missing);
            let piece = cx.convert(piece, scalar);
            pieces.push(cx.leading(piece, size));
            missing -= size;
        }
    }
    if missing > 0 {
        refuse!(
            cx.span,
            "`{}` has {wanted} components, but the arguments give {}",
            cx.type_name(ty),
            wanted - missing
        );
    }
    Ok(pieces)
}

/// A composite from one value for each part, as arrays, structs and initialiser lists are made.
pub(crate) fn construct_from_parts(
    cx: &mut Context,
    mut ty: Type,
    args: &[ExprId],
) -> Checked<ExprId> {
    if args.len() > limits::PARTS as usize {
        refuse!(
            cx.span,
            "this has more elements than the limit of {}",
            limits::PARTS
        );
    }
    if let Some((element, length)) = cx.as_array(ty) {
        let element = cx.complete_type(element, cx.ty(args[0]));
        let length = length.unwrap_or_else(|| cx.module.constant_u32(args.len() as u32));
        ty = cx.module.types.array(element, Some(length));
        cx.check_size(ty, cx.span)?;
    }
    values::check_copyable(cx, ty, cx.span, "constructed")?;
    let long = cx
        .long_vector_length(ty)
        .and_then(|length| cx.module.constant_bits(length));
    match cx
        .module
        .part_count(ty)
        .or(long.map(|length| length as u32))
    {
        Some(count) if count as usize == args.len() => {}
        Some(count) => {
            refuse!(
                cx.span,
                "`{}` has {count} parts, but {} are given",
                cx.type_name(ty),
                args.len()
            )
        }
        None if cx.contents(ty).has(Contents::SPEC_SIZED) => {
            refuse!(
                cx.span,
                "an array whose size is a specialization constant cannot be built from a list"
            )
        }
        None => refuse!(
            cx.span,
            "`{}` cannot be built from a list",
            cx.type_name(ty)
        ),
    }
    let mut parts = Vec::with_capacity(args.len());
    for (index, &arg) in args.iter().enumerate() {
        parts.push(values::coerce(
            cx,
            arg,
            cx.module.types.part(ty, index as u32).unwrap_or(Type::VOID),
        )?);
    }
    Ok(cx.op(Op::Construct, ty, &parts))
}

/// A cooperative matrix from a scalar, from one with other components, or from an accumulator.
pub(crate) fn construct_cooperative(cx: &mut Context, ty: Type, value: ExprId) -> Checked<ExprId> {
    let source = cx.ty(value);
    let scalar = cx.component(ty).unwrap_or(Scalar::F32);
    check_convertible(cx, value, scalar)?;
    if source.is_scalar() {
        let value = cx.convert(value, scalar);
        return Ok(cx.op(Op::Construct, ty, &[value]));
    }
    match (
        matrices::matrix_shape(cx, source),
        matrices::matrix_shape(cx, ty),
    ) {
        (Some(from), Some(to)) if from == to => Ok(cx.convert(value, scalar)),
        (Some(from), Some(to))
            if cx.language.enabled(Ext::NV_cooperative_matrix2)
                && from.len() == to.len()
                && from[..3] == to[..3]
                && from
                    .get(3)
                    .and_then(|&usage| cx.module.constant_bits(usage))
                    == Some(ACCUMULATOR) =>
        {
            let value = cx.convert(value, scalar);
            Ok(cx.generic(Opcode::CooperativeMatrixConvertNV, ty, &[value]))
        }
        _ => Err(bad_constructor(cx, ty, value)),
    }
}
