//! `GL_NV_cooperative_vector`: loading and storing vectors, and multiplying them by matrices in
//! memory.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::Type;
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::Opcode;

use super::{common, cooperative};
use crate::check::values;
use crate::language::Context;

#[rustfmt::skip]
pub(super) const NAMES: &[&str] = &[
    "coopVecLoadNV", "coopVecStoreNV", "coopVecMatMulNV", "coopVecMatMulAddNV",
    "coopVecOuterProductAccumulateNV", "coopVecReduceSumAccumulateNV",
];

/// Each function's instruction; a letter for each parameter; and the parameters in the order of the
/// operands. `v` is a vector, `r` and `w` an array to read or to write, `u` a `uint`, and capitals
/// a constant `int`, `uint` or `bool`.
const FORMS: [(Opcode, &str, &[usize]); 6] = [
    (Opcode::CooperativeVectorLoadNV, "vru", &[1, 2]),
    (Opcode::CooperativeVectorStoreNV, "vwu", &[1, 2, 0]),
    (
        Opcode::CooperativeVectorMatrixMulNV,
        "vvIruIUUIBu",
        &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10],
    ),
    (
        Opcode::CooperativeVectorMatrixMulAddNV,
        "vvIruIruIUUIBu",
        &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13],
    ),
    (
        Opcode::CooperativeVectorOuterProductAccumulateNV,
        "vvwuuII",
        &[2, 3, 0, 1, 5, 6, 4],
    ),
    (
        Opcode::CooperativeVectorReduceSumAccumulateNV,
        "vwu",
        &[1, 2, 0],
    ),
];

pub(super) fn cooperative_vector_function(
    cx: &mut Context,
    name: &str,
    args: &[ExprId],
) -> Checked<ExprId> {
    cx.language.require(
        &gate!(NV_cooperative_vector),
        cx.span,
        format_args!("`{name}`"),
    )?;
    let (opcode, letters, order) =
        FORMS[NAMES.iter().position(|&known| known == name).unwrap_or(0)];
    let is_vector = |(letter, &arg): (u8, &ExprId)| {
        letter != b'v' || cx.long_vector_length(cx.ty(arg)).is_some()
    };
    if args.len() != letters.len() || !letters.bytes().zip(args).all(is_vector) {
        return Err(common::bad_arguments(
            cx,
            name,
            args,
            &format!(
                "it takes {} arguments, the first a cooperative vector",
                letters.len()
            ),
        ));
    }
    let mut passed = Vec::new();
    let mut memory = Vec::new();
    for (at, (letter, &arg)) in letters.bytes().zip(args).enumerate() {
        let follows_buffer = letters[..at].ends_with(['r', 'w']);
        let value = match letter {
            b'v' => arg,
            b'r' | b'w' => {
                cooperative::check_shared_array(cx, arg)?;
                let (pointer, operands) = cooperative::memory_operands(cx, arg, letter == b'w')?;
                memory = operands;
                pointer
            }
            b'I' => values::coerce(cx, arg, Type::I32)?,
            b'B' => values::coerce(cx, arg, Type::BOOL)?,
            // An offset follows its buffer.
            _ if follows_buffer
                && cx.ty(arg) == Type::U64
                && cx.language.is_open(&gate!(EXT_shader_64bit_indexing)) =>
            {
                arg
            }
            _ => values::coerce(cx, arg, Type::U32)?,
        };
        if letter.is_ascii_uppercase() && cx.constant_value(value).is_none() {
            return Err(cx.not_constant(arg, "this argument"));
        }
        passed.push(value);
    }
    let mut operands: Vec<ExprId> = order.iter().map(|&index| passed[index]).collect_vec();
    if matches!(
        opcode,
        Opcode::CooperativeVectorLoadNV | Opcode::CooperativeVectorStoreNV
    ) {
        operands.push_each(memory);
    } else if name.contains("MatMul") {
        let length = cx
            .long_vector_length(cx.ty(args[0]))
            .and_then(|length| cx.module.constant_bits(length));
        let rows = passed[passed.len() - 5];
        if length
            .zip(cx.constant_bits(rows))
            .is_some_and(|(length, rows)| length != rows)
        {
            refuse!(
                cx.tree[rows].span,
                "the matrix must have a row for each component of the result"
            );
        }
        let mask = cooperative::signed_operands(cx, [None, Some(args[1]), None, Some(args[0])]);
        operands.push_each((mask != 0).then(|| cx.literal(mask)));
    }
    if order.contains(&0) {
        let call = cx.generic(opcode, Type::VOID, &operands);
        return Ok(cx.after(&passed, call));
    }
    let result = cx.generic(opcode, cx.ty(args[0]), &operands);
    common::store_result(cx, args[0], result)
}
