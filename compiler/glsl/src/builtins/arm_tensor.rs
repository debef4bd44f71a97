//! Reading and writing the tensors of `GL_ARM_tensors`.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::tree::{ExprId, Marks};
use shaderkiln_ir::Type;
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::spv::Opcode;

use super::{common, texture};
use crate::check::values;
use crate::language::Context;

pub(super) const NAMES: &[&str] = &["tensorSizeARM", "tensorReadARM", "tensorWriteARM"];

const NONTEMPORAL: u32 = 1;

const OUT_OF_BOUNDS_VALUE: u32 = 2;

pub(super) fn arm_tensor_function(
    cx: &mut Context,
    name: &str,
    args: &[ExprId],
) -> Checked<ExprId> {
    cx.language
        .require(&gate!(ARM_tensors), cx.span, format_args!("`{name}`"))?;
    let tensor = args
        .first()
        .and_then(|&arg| cx.module.types.as_generic(cx.ty(arg)));
    let Some(tensor) = tensor.filter(|it| it.opcode == Opcode::TypeTensorARM) else {
        return Err(texture::unsuitable_image(cx, name, args));
    };
    let element = cx.module.ty(tensor.operands[0]);
    let rank = cx.module.constant_bits(tensor.operands[1]).unwrap_or(0) as u32;
    if let ("tensorSizeARM", &[tensor, dimension]) = (name, args) {
        let dimension = values::coerce(cx, dimension, Type::U32)?;
        if values::unsigned_constant(cx, dimension, "a tensor's dimension")? >= rank {
            refuse!(
                cx.tree[args[1]].span,
                "this tensor has only {rank} dimensions"
            );
        }
        return Ok(cx.guarded(Opcode::TensorQuerySizeARM, Type::U32, &[tensor, dimension]));
    }

    let is_read = name == "tensorReadARM";
    let coordinates = cx.array_of(Type::U32, rank);
    let holds_elements = |data| {
        data == element || matches!(cx.as_array(data), Some((part, Some(_))) if part == element)
    };
    let form = format!(
        "it takes a tensor, a `{}`, and a `{}` or an array of them; then any operands",
        cx.type_name(coordinates),
        cx.type_name(element)
    );
    let (tensor, place, data, rest) = match *args {
        [tensor, place, data, ref rest @ ..]
            if name != "tensorSizeARM"
                && cx.ty(place) == coordinates
                && holds_elements(cx.ty(data)) =>
        {
            (tensor, place, data, rest)
        }
        _ => return Err(common::bad_arguments(cx, name, args, &form)),
    };
    let (mark, word) = if is_read {
        (Marks::WRITEONLY, "writeonly")
    } else {
        (Marks::READONLY, "readonly")
    };
    if cx.tree[tensor].marks.has(mark) {
        refuse!(
            cx.tree[tensor].span,
            "`{name}` cannot be used on a tensor that is `{word}`"
        );
    }
    let mask = rest.first().map_or(Ok(0), |&mask| {
        values::unsigned_constant(cx, mask, "a tensor's operands")
    })?;
    let allowed = if is_read {
        NONTEMPORAL | OUT_OF_BOUNDS_VALUE
    } else {
        NONTEMPORAL
    };
    if mask & !allowed != 0 || rest.len().max(1) != 1 + usize::from(mask & OUT_OF_BOUNDS_VALUE != 0)
    {
        refuse!(
            cx.span,
            "only a read takes `gl_TensorOperandsOutOfBoundsValueARM`, and one value follows that"
        );
    }

    let mut operands = vec![tensor, place];
    operands.push_each((!is_read).then_some(data));
    operands.push_each((mask != 0).then(|| cx.literal(mask)));
    if let Some(&outside) = rest.get(1) {
        operands.push(values::coerce(cx, outside, element)?);
    }
    values::check_operand(cx, place)?;
    if !is_read {
        return Ok(cx.generic(Opcode::TensorWriteARM, Type::VOID, &operands));
    }
    let value = cx.generic(Opcode::TensorReadARM, cx.ty(data), &operands);
    common::store_result(cx, data, value)
}
