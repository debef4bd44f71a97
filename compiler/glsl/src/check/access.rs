//! Reaching into a value: indices, members, swizzles and `length()` (GLSL 4.60, sections 5.5 to
//! 5.7).

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{ExprId, ExprKind, Marks, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::source::Span;
use shaderkiln_ir::spv::{BuiltIn, StorageClass};
use shaderkiln_ir::{Op, Scalar, Type};

use super::{matrices, operators, values};
use crate::device::DISTANCES;
use crate::extensions::{Ext, NEVER};
use crate::language::Context;

/// `base[index]`.
pub(crate) fn index(cx: &mut Context, mut base: ExprId, index: ExprId) -> Checked<ExprId> {
    if cx.repeats_a_component(base) {
        base = cx.as_value(base);
    }
    values::check_integer(cx, index, "an index")?;
    values::check_operand(cx, index)?;
    let ty = cx.ty(base);
    if cx.is_reference(ty) {
        return Ok(operators::reference_arithmetic(cx, Binary::Add, base, index)?.unwrap_or(base));
    }
    let Some(element) = cx
        .module
        .types
        .part(ty, 0)
        .filter(|_| cx.module.types.as_struct(ty).is_none())
    else {
        refuse!(
            cx.span,
            "cannot index `{}`, which is not an array, a matrix or a vector",
            cx.type_name(ty)
        );
    };
    let Some(known) = cx.constant_integer(index) else {
        return dynamic_index(cx, base, index, element);
    };
    let long = cx
        .long_vector_length(ty)
        .and_then(|length| cx.module.constant_bits(length));
    let count = cx.module.part_count(ty).map(u64::from).or(long);
    if known >= i32::MAX.into()
        && count.is_none()
        && cx.language.enabled(Ext::EXT_shader_64bit_indexing)
    {
        return dynamic_index(cx, base, index, element);
    }
    let bound = count.or_else(|| declared_default_length(cx, ty));
    if known < 0 || known as u64 >= bound.unwrap_or(i32::MAX as u64) {
        refuse!(
            cx.tree[index].span,
            "the index {known} is out of range for `{}`",
            cx.type_name(ty)
        );
    }
    if cx.is_unsized(ty) {
        if let Some(id) = cx.tree.root_variable(base) {
            check_builtin_length(cx, id, known as u32 + 1, cx.span)?;
        }
        imply_length(cx, base, known as u32 + 1);
    }
    let part = cx.part(base, known as u32);
    if count.is_none() {
        cx.tree[part].marks |= Marks::GUARDED;
    }
    Ok(part)
}

/// The default length of an array that a `constant_id` sizes. Within a branch there is none, as
/// the condition may keep the index in range.
fn declared_default_length(cx: &Context, ty: Type) -> Option<u64> {
    let context = cx.position;
    if context.in_branch
        || context.in_loop
        || context.in_switch
        || context.chained > 0
        || cx.has_returned
    {
        return None;
    }
    match cx.module[cx.as_array(ty)?.1?].op {
        Op::SpecConstant { id, default } if cx.language.constant_ids.contains_key(&id) => {
            Some(default)
        }
        _ => None,
    }
}

/// Notes that `array`, which has no length, has at least this one.
fn imply_length(cx: &mut Context, array: ExprId, length: u32) {
    let slot = match cx.tree[array].kind {
        ExprKind::Variable(variable) => &mut cx.tree[variable].implied_lengths[0],
        ExprKind::Part(_) | ExprKind::Index => {
            let parent = cx.tree.arg(array, 0);
            match (
                cx.tree[array].kind,
                cx.records.get_mut(&cx.tree[parent].ty),
                cx.tree[parent].kind,
            ) {
                (ExprKind::Part(member), Some(record), _) => {
                    &mut record.fields[member as usize].implied_length
                }
                (_, _, ExprKind::Variable(variable)) => &mut cx.tree[variable].implied_lengths[1],
                (_, _, ExprKind::Part(_) | ExprKind::Index) => {
                    match cx.tree[cx.tree.arg(parent, 0)].kind {
                        ExprKind::Variable(variable) => &mut cx.tree[variable].implied_lengths[2],
                        _ => return,
                    }
                }
                _ => return,
            }
        }
        _ => return,
    };
    *slot = length.max(*slot);
}

/// The block and the member's index, if `array` is the runtime array at the end of a buffer
/// block.
fn as_runtime_member(cx: &Context, array: ExprId) -> Option<(ExprId, u32)> {
    let ExprKind::Part(member) = cx.tree[array].kind else {
        return None;
    };
    let block = cx.tree.arg(array, 0);
    let is_last = member as usize + 1 == cx.module.types.members(cx.ty(block)).len();
    (is_last && allows_runtime_array(cx, cx.tree.storage(block)?)).then_some((block, member))
}

pub(crate) fn allows_runtime_array(cx: &Context, storage: StorageClass) -> bool {
    matches!(
        storage,
        StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::ShaderRecordBufferKHR
    ) || (storage == StorageClass::Uniform
        && cx.language.enabled(Ext::EXT_uniform_buffer_unsized_array))
}

fn dynamic_index(cx: &mut Context, base: ExprId, index: ExprId, element: Type) -> Checked<ExprId> {
    if cx.is_unsized(cx.ty(base)) && as_runtime_member(cx, base).is_none() {
        let variable = if let ExprKind::Variable(variable) = cx.tree[base].kind {
            Some(variable)
        } else {
            None
        };
        match variable.map(|id| (id, cx.tree[id].storage)) {
            Some((id, _)) if cx.tree[id].arrayed || cx.tree[id].runtime_sized => {}
            Some((
                id,
                StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer,
            )) => {
                cx.language.require(
                    &gate!(EXT_nonuniform_qualifier),
                    cx.span,
                    "a variable index into an unsized array",
                )?;
                cx.tree[id].runtime_sized = true;
            }
            _ => {
                let fault = fault!(
                    cx.span,
                    "an array with no size can be indexed only by a constant"
                );
                return Err(fault.help("declare it with a size first"));
            }
        }
    }
    if cx.language.version.es
        && (cx.is_block(element) || cx.contents(element).has(Contents::HANDLE))
    {
        let is_descriptor = !matches!(
            cx.tree.storage(base),
            Some(StorageClass::Input | StorageClass::Output)
        );
        if is_descriptor && cx.constant_value(index).is_none() {
            let gate = gate!(0, 320, EXT_gpu_shader5 | EXT_nonuniform_qualifier);
            cx.language.require(
                &gate,
                cx.span,
                "a variable index into an array of resources",
            )?;
        }
    }
    if cx.constant_value(base).is_some()
        && let Some(chosen) = cx.specialised_part(base, index)
    {
        return Ok(chosen);
    }
    // SPIR-V reads every index as signed.
    let is_narrow = matches!(cx.ty(index).component(), Some(Scalar::U8 | Scalar::U16));
    let mut base = base;
    let mut index = if is_narrow {
        cx.convert(index, Scalar::U32)
    } else {
        index
    };
    if cx.language.widens_indices && cx.ty(index) == Type::U32 && cx.as_array(cx.ty(base)).is_some()
    {
        index = cx.convert(index, Scalar::U64);
    }
    if let ExprKind::Swizzle(lanes) = cx.tree[base].kind {
        let size = cx.ty(base).rows();
        let lanes: Vec<ExprId> = lanes[..size as usize]
            .iter()
            .map(|&lane| cx.unsigned(lane.into()))
            .collect_vec();
        let table = cx.op(Op::Construct, Type::vector(Scalar::U32, size), &lanes);
        index = cx.node(ExprKind::Index, Type::U32, &[table, index]);
        base = cx.tree.arg(base, 0);
    }
    let part = cx.part_node(ExprKind::Index, element, &[base, index]);
    cx.tree[part].marks |= Marks::GUARDED;
    Ok(part)
}

/// `base.name`.
pub(crate) fn field(cx: &mut Context, mut base: ExprId, name: Name) -> Checked<ExprId> {
    if cx.ty(base).is_scalar_or_vector() {
        return swizzle(cx, base, name);
    }
    if let Some((block, _)) = cx.module.types.as_pointer(cx.ty(base)) {
        values::check_readable(cx, base)?;
        let block = cx.module.types.logical(block);
        let alignment = cx.records.get(&block).map_or(16, |record| record.alignment);
        base = cx.node(ExprKind::Dereference(alignment), block, &[base]);
        cx.tree[base].marks |= Marks::GUARDED;
    }
    let ty = cx.ty(base);
    let record = cx.records.get(&ty);
    if let Some(&index) = record.and_then(|record| record.by_name.get(&name.symbol)) {
        return Ok(cx.member(base, index));
    }
    let text = cx.text(name.symbol);
    let names = record
        .into_iter()
        .flat_map(|record| &record.fields)
        .map(|field| cx.text(field.name));
    Err(fault!(name.loc, "`{}` has no member `{text}`", cx.type_name(ty)).suggest(text, names))
}

fn swizzle(cx: &mut Context, mut base: ExprId, name: Name) -> Checked<ExprId> {
    if cx.repeats_a_component(base) {
        base = cx.as_value(base);
    }
    let ty = cx.ty(base);
    let letters = cx.text(name.symbol).as_bytes();
    let mut lanes = [0u8; 4];
    let mut sets = 0u8;
    let size = letters.len();
    for (index, letter) in letters.iter().enumerate() {
        let (set, lane) = match letter {
            b'x' | b'y' | b'z' => (1, letter - b'x'),
            b'w' => (1, 3),
            b'r' => (2, 0),
            b'g' => (2, 1),
            b'b' => (2, 2),
            b'a' => (2, 3),
            b's' | b't' => (4, letter - b's'),
            b'p' | b'q' => (4, letter - b'p' + 2),
            _ => (0, 4),
        };
        if u32::from(lane) >= ty.rows() {
            refuse!(
                name.loc,
                "`{}` has no component `{}`",
                cx.type_name(ty),
                *letter as char
            );
        }
        sets |= set;
        lanes[index & 3] = lane;
    }
    if size > 4 {
        refuse!(name.loc, "a swizzle picks at most four components");
    }
    if !sets.is_power_of_two() {
        refuse!(
            name.loc,
            "a swizzle cannot mix the names `xyzw`, `rgba` and `stpq`"
        );
    }
    if ty.is_scalar() {
        cx.language.require(
            &gate!(420, NEVER, ARB_shading_language_420pack),
            name.loc,
            "swizzling a scalar",
        )?;
    }
    if size > 1 {
        values::require_arithmetic(cx, ty, name.loc, "swizzling")?;
    }
    Ok(cx.pick(base, &lanes[..size]))
}

/// `base.length()`, as a signed integer of this many bits.
pub(crate) fn length(cx: &mut Context, base: ExprId, bits: u32) -> Checked<ExprId> {
    let ty = cx.ty(base);
    let length = match (cx.as_array(ty), cx.long_vector_length(ty)) {
        (Some((_, Some(length))), _) | (_, Some(length)) => cx.constant(length),
        (Some((_, None)), _) => {
            let is_in_heap = cx
                .tree
                .root_variable(base)
                .is_some_and(|id| cx.tree[id].is_stand_in);
            let Some((block, member)) = as_runtime_member(cx, base).filter(|_| !is_in_heap) else {
                refuse!(
                    cx.span,
                    "this array has no size yet, so it has no `length()`"
                );
            };
            if cx.tree.storage(block) == Some(StorageClass::PhysicalStorageBuffer) {
                refuse!(
                    cx.span,
                    "the length of an array behind a buffer reference is not known"
                );
            }
            let block = cx.address(block);
            let length = cx.node(
                ExprKind::Op(Op::ArrayLength(member)),
                Type::scalar(Scalar::integer(bits, false)),
                &[block],
            );
            return Ok(cx.convert(length, Scalar::integer(bits, true)));
        }
        _ if cx.is_cooperative_matrix(ty) => matrices::cooperative_matrix_length(cx, ty),
        _ if ty.is_matrix() => cx.unsigned(ty.columns()),
        _ if ty.is_vector() => cx.unsigned(ty.rows()),
        _ => refuse!(cx.span, "`{}` has no `length()`", cx.type_name(ty)),
    };
    let length = cx.convert(length, Scalar::integer(bits, true));
    // The length is a constant expression even if the array is not.
    Ok(if cx.wants_constant() {
        length
    } else {
        cx.after(&[base], length)
    })
}

/// Refuses a length for the implicitly sized dimension of a built-in that is more than it can
/// have.
pub(crate) fn check_builtin_length(
    cx: &Context,
    id: VarId,
    length: u32,
    span: impl Into<Span>,
) -> Checked<()> {
    let variable = &cx.tree[id];
    let limit = match variable.qualifiers.builtin {
        Some(BuiltIn::ClipDistance) => "gl_MaxClipDistances",
        Some(BuiltIn::CullDistance) => "gl_MaxCullDistances",
        _ => return Ok(()),
    };
    if length > DISTANCES as u32 && !(variable.arrayed && cx.is_unsized(variable.ty)) {
        refuse!(
            span,
            "this needs {length} distances, but `{limit}` is {DISTANCES}"
        );
    }
    Ok(())
}
