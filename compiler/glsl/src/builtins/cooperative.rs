//! Cooperative matrices.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::tree::{ExprId, ExprKind, FuncId, Marks};
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::{Capability, MemoryAccess, Opcode, StorageClass};
use shaderkiln_ir::{Coherence, Scalar, Type, Value};

use super::{common, image};
use crate::check::{access, assign, matrices, values};
use crate::language::Context;

#[rustfmt::skip]
pub(super) const NAMES: &[&str] = &[
    "coopMatLoad", "coopMatStore", "coopMatMulAdd", "coopMatLoadNV", "coopMatStoreNV", "coopMatMulAddNV",
    "coopMatTransposeNV", "coopMatReduceNV", "coopMatPerElementNV",
];

pub(super) fn cooperative_function(
    cx: &mut Context,
    name: &str,
    args: &[ExprId],
) -> Checked<ExprId> {
    let is_vendor = matches!(name, "coopMatLoadNV" | "coopMatStoreNV" | "coopMatMulAddNV");
    let gate = match is_vendor {
        true => gate!(NV_cooperative_matrix | NV_integer_cooperative_matrix),
        false if name.ends_with("NV") => gate!(NV_cooperative_matrix2),
        false => gate!(KHR_cooperative_matrix),
    };
    cx.language
        .require(&gate, cx.span, format_args!("`{name}`"))?;
    let shape_of = |&arg: &ExprId| {
        matrices::matrix_shape(cx, cx.ty(arg))
            .filter(|_| matrices::is_vendor_matrix(cx, cx.ty(arg)) == is_vendor)
    };
    let shapes: Vec<Vec<Value>> = args.iter().map_while(shape_of).collect_vec();
    let form = match (name.trim_end_matches("NV"), args, shapes.as_slice()) {
        ("coopMatMulAdd", [_, _, _] | [_, _, _, _], [a, b, c]) => {
            return multiply_add(cx, args, [a, b, c]);
        }
        ("coopMatLoad" | "coopMatStore", &[matrix, buffer, element, stride, layout], [_]) => {
            return move_matrix(
                cx,
                name.contains("Store"),
                matrix,
                (buffer, element),
                stride,
                layout,
            );
        }
        ("coopMatTranspose", &[result, matrix], [to, from])
            if (to[1], to[2]) == (from[2], from[1]) =>
        {
            let transposed = cx.generic(
                Opcode::CooperativeMatrixTransposeNV,
                cx.ty(result),
                &[matrix],
            );
            return common::store_result(cx, result, transposed);
        }
        ("coopMatReduce", &[result, matrix, mask, combine], [_, _]) => {
            let element = cx.ty(matrix);
            let element = Type::scalar(cx.component(element).unwrap_or(Scalar::F32));
            check_callback(cx, combine, element, &[element; 2])?;
            let mask = values::unsigned_constant(cx, mask, "the kind of reduction")?;
            let mask = cx.literal(mask);
            let reduced = cx.generic(
                Opcode::CooperativeMatrixReduceNV,
                cx.ty(result),
                &[matrix, mask, combine],
            );
            return common::store_result(cx, result, reduced);
        }
        ("coopMatPerElement", &[result, matrix, _, ..], [_, _])
            if cx.ty(result) == cx.ty(matrix) =>
        {
            return per_element(cx, args);
        }
        ("coopMatMulAdd", ..) => "it takes three cooperative matrices, and any operands",
        ("coopMatLoad" | "coopMatStore", ..) => {
            "it takes a cooperative matrix, an array, an index, a stride and a layout"
        }
        ("coopMatTranspose", ..) => {
            "it takes a cooperative matrix to write, and one with rows and columns swapped"
        }
        ("coopMatReduce", ..) => {
            "it takes a cooperative matrix to write, one to reduce, a kind of reduction and a function"
        }
        _ => {
            "it takes two cooperative matrices of one type, a function, and that function's further arguments"
        }
    };
    Err(common::bad_arguments(cx, name, args, form))
}

/// The function that `arg` names.
pub(super) fn callback_of(cx: &Context, arg: ExprId) -> Checked<FuncId> {
    match cx.tree[arg].kind {
        ExprKind::Callback(function) => Ok(function),
        _ => refuse!(
            cx.tree[arg].span,
            "this argument must be the name of a function"
        ),
    }
}

/// Checks that `arg` names a function with this signature.
fn check_callback(cx: &Context, arg: ExprId, result: Type, params: &[Type]) -> Checked<()> {
    let function = &cx.tree[callback_of(cx, arg)?];
    if function.result != result
        || !function
            .params
            .iter()
            .map(|param| param.ty)
            .eq(params.iter().copied())
    {
        let params: Vec<String> = params.iter().map(|&ty| cx.type_name(ty)).collect_vec();
        refuse!(
            cx.tree[arg].span,
            "this function must be `{}({})`",
            cx.type_name(result),
            params.join(", ")
        );
    }
    Ok(())
}

/// The function takes a row, a column and an element, then each further argument, or its
/// element if it is a matrix.
fn per_element(cx: &mut Context, args: &[ExprId]) -> Checked<ExprId> {
    let declared: Vec<Type> = cx.tree[callback_of(cx, args[2])?]
        .params
        .iter()
        .map(|param| param.ty)
        .collect_vec();
    let element_of =
        |cx: &Context, arg| Type::scalar(cx.component(cx.ty(arg)).unwrap_or(Scalar::F32));
    let mut operands = args[1..3].to_vec();
    let mut params = vec![Type::U32, Type::U32, element_of(cx, args[1])];
    for &arg in &args[3..] {
        let is_matrix = cx.is_cooperative_matrix(cx.ty(arg));
        let ty = if is_matrix {
            element_of(cx, arg)
        } else {
            declared.get(params.len()).copied().unwrap_or(cx.ty(arg))
        };
        operands.push(if is_matrix {
            arg
        } else {
            values::coerce(cx, arg, ty)?
        });
        params.push(ty);
    }
    check_callback(cx, args[2], params[2], &params)?;
    let mapped = cx.generic(
        Opcode::CooperativeMatrixPerElementOpNV,
        cx.ty(args[0]),
        &operands,
    );
    common::store_result(cx, args[0], mapped)
}

fn move_matrix(
    cx: &mut Context,
    writes: bool,
    matrix: ExprId,
    (buffer, element): (ExprId, ExprId),
    stride: ExprId,
    layout: ExprId,
) -> Checked<ExprId> {
    let is_vendor = matrices::is_vendor_matrix(cx, cx.ty(matrix));
    check_shared_array(cx, buffer)?;
    let place = access::index(cx, buffer, element)?;
    let (pointer, memory) = memory_operands(cx, place, writes)?;
    let stride = values::coerce(cx, stride, Type::U32)?;
    let layout = values::coerce(cx, layout, if is_vendor { Type::BOOL } else { Type::I32 })?;
    if cx.constant_value(layout).is_none() {
        return Err(cx.not_constant(layout, "a matrix's layout"));
    }
    if cx.constant_bits(layout).is_some_and(|layout| layout > 1) {
        cx.add_capability(Capability::CooperativeMatrixLayoutsARM);
    }
    let (opcodes, shape) = if is_vendor {
        (
            [
                Opcode::CooperativeMatrixLoadNV,
                Opcode::CooperativeMatrixStoreNV,
            ],
            [stride, layout],
        )
    } else {
        (
            [
                Opcode::CooperativeMatrixLoadKHR,
                Opcode::CooperativeMatrixStoreKHR,
            ],
            [layout, stride],
        )
    };
    if writes {
        let store = cx.generic(
            opcodes[1],
            Type::VOID,
            &[&[pointer, matrix], &shape, &memory[..]].concat(),
        );
        return Ok(cx.after(&[matrix, pointer], store));
    }
    let loaded = cx.generic(
        opcodes[0],
        cx.ty(matrix),
        &[&[pointer][..], &shape, &memory].concat(),
    );
    common::store_result(cx, matrix, loaded)
}

pub(super) fn check_shared_array(cx: &Context, buffer: ExprId) -> Checked<()> {
    use StorageClass as Class;
    let is_memory = matches!(
        cx.tree.storage(buffer),
        Some(Class::StorageBuffer | Class::PhysicalStorageBuffer | Class::Workgroup)
    );
    if !is_memory || cx.as_array(cx.ty(buffer)).is_none() {
        refuse!(
            cx.tree[buffer].span,
            "this must be an array in buffer or shared memory"
        );
    }
    Ok(())
}

/// A pointer to `place`, and the memory operands for an access through it.
pub(super) fn memory_operands(
    cx: &mut Context,
    place: ExprId,
    writes: bool,
) -> Checked<(ExprId, Vec<ExprId>)> {
    if writes {
        assign::check_writable(cx, place)?
    } else {
        values::check_readable(cx, place)?
    };
    let marks = cx.tree[place].marks;
    let mut mask = 0;
    let mut operands = Vec::new();
    if marks.has(Marks::VOLATILE) {
        mask |= MemoryAccess::Volatile.0;
    }
    if cx.tree.storage(place) == Some(StorageClass::PhysicalStorageBuffer) {
        mask |= MemoryAccess::Aligned.0;
        let component = cx.component(cx.module.types.without_arrays(cx.ty(place)));
        operands.push(cx.literal(component.map_or(1, Scalar::bytes)));
    }
    if let Some(scope) = image::coherence_scope(cx, marks) {
        mask |= if writes {
            MemoryAccess::MakePointerAvailable.0
        } else {
            MemoryAccess::MakePointerVisible.0
        };
        operands.push(scope);
    }
    if marks.coherence() != Coherence::Private {
        mask |= MemoryAccess::NonPrivatePointer.0;
    }
    operands.insert(0, cx.literal(mask));
    Ok((cx.address(place), operands))
}

fn multiply_add(cx: &mut Context, args: &[ExprId], [a, b, c]: [&[Value]; 3]) -> Checked<ExprId> {
    let differ = |left: Value, right: Value| {
        left != right && cx.module.is_constant(left) && cx.module.is_constant(right)
    };
    let usage = |shape: &[Value]| {
        shape
            .get(3)
            .and_then(|&usage| cx.module.constant_bits(usage))
    };
    let has_wrong_use = [a, b, c]
        .into_iter()
        .zip(0..)
        .any(|(shape, wanted)| usage(shape).is_some_and(|found| found != wanted));
    if has_wrong_use
        || differ(a[0], c[0])
        || differ(b[0], c[0])
        || differ(a[1], c[1])
        || differ(a[2], b[1])
        || differ(b[2], c[2])
    {
        refuse!(
            cx.span,
            "this takes an MxK matrix A, a KxN matrix B and an MxN accumulator, in one scope"
        );
    }
    let mut operands = args[..3].to_vec();
    let ty = cx.ty(args[2]);
    if matrices::is_vendor_matrix(cx, ty) {
        return Ok(cx.generic(Opcode::CooperativeMatrixMulAddNV, ty, &operands));
    }
    let given = args.get(3).map_or(Ok(0), |&flags| {
        values::unsigned_constant(cx, flags, "the matrix operands")
    })?;
    let mask = given
        | signed_operands(
            cx,
            [Some(args[0]), Some(args[1]), Some(args[2]), Some(args[2])],
        );
    operands.push_each((mask != 0).then(|| cx.literal(mask)));
    Ok(cx.generic(Opcode::CooperativeMatrixMulAddKHR, ty, &operands))
}

/// The bits that say which of A, B, C and the result hold signed integers.
pub(super) fn signed_operands(cx: &Context, values: [Option<ExprId>; 4]) -> u32 {
    let is_signed = |value: Option<ExprId>| {
        value
            .and_then(|value| cx.component(cx.ty(value)))
            .is_some_and(Scalar::is_signed)
    };
    values
        .into_iter()
        .enumerate()
        .map(|(bit, value)| u32::from(is_signed(value)) << bit)
        .sum()
}
