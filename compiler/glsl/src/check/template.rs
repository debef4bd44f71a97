//! Types with parameters in angle brackets: long vectors, cooperative matrices and tensor
//! addressing.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_front::{limits, refuse};
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{Capability, Opcode};
use shaderkiln_ir::{Scalar, Type, Value};

use super::values;
use crate::extensions::Gate;
use crate::keywords::Template;
use crate::language::Context;

/// The most dimensions of a tensor.
const TENSOR_DIMENSIONS: i64 = 5;

/// The same for one of Arm's: far more than any device has.
const TENSOR_RANK: u64 = 255;

/// An integer parameter, as an unsigned constant or specialisation constant.
pub(crate) fn type_parameter(cx: &mut Context, arg: ExprId) -> Checked<Value> {
    values::check_integer(cx, arg, "a type's parameter")?;
    let parameter = cx.convert(arg, Scalar::U32);
    cx.constant_value(parameter)
        .ok_or_else(|| cx.not_constant(arg, "a type's parameter"))
}

pub(crate) fn composite_type(
    cx: &mut Context,
    template: Template,
    element: Option<Type>,
    parameters: &[Value],
) -> Checked<Type> {
    let (element, parameters) = match (template, element) {
        (Template::MatrixNv(kind), _) => {
            let scalar = match cx.module.constant_bits(parameters[0]) {
                Some(16) if kind.is_float() => Scalar::F16,
                Some(32) => kind,
                Some(64) if kind.is_float() => Scalar::F64,
                Some(bits @ (8 | 16)) if kind.is_integer() => {
                    Scalar::integer(bits as u32, kind.is_signed())
                }
                _ => refuse!(cx.span, "there is no component of this width"),
            };
            (Type::scalar(scalar), &parameters[1..])
        }
        (_, element) => (element.unwrap_or(Type::VOID), parameters),
    };
    let is_allowed = |scalar: &Scalar| {
        element.is_scalar()
            && (matches!(template, Template::Vector | Template::Tensor) || *scalar != Scalar::Bool)
    };
    let Some(scalar) = element.component().filter(is_allowed) else {
        refuse!(
            cx.span,
            "`{}` cannot be the component of this type",
            cx.type_name(element)
        );
    };
    let known: Vec<Option<u64>> = parameters
        .iter()
        .map(|&parameter| cx.module.constant_bits(parameter))
        .collect_vec();
    let opcode = match (template, known.as_slice()) {
        (Template::Vector, &[Some(size @ 2..=4)]) => {
            return Ok(Type::vector(scalar, size as u32));
        }
        (Template::Vector | Template::CooperativeVector, &[length]) => {
            if length.is_some_and(|length| length == 0 || length > limits::PARTS.into()) {
                refuse!(
                    cx.span,
                    "a vector has from 1 to {} components",
                    limits::PARTS
                );
            }
            // SPIR-V has one instruction for both kinds of vector, and the capability tells
            // them apart.
            cx.add_capability(if template == Template::Vector {
                Capability::LongVectorEXT
            } else {
                Capability::CooperativeVectorNV
            });
            Opcode::TypeVectorIdEXT
        }
        (Template::Tensor, [Some(1..=TENSOR_RANK)]) => {
            let gate = match scalar {
                Scalar::BF16 => gate!(ARM_tensors_bfloat16),
                Scalar::F8E4M3 => gate!(ARM_tensors_float_e4m3),
                Scalar::F8E5M2 => gate!(ARM_tensors_float_e5m2),
                _ => Gate::OPEN,
            };
            cx.language.require(
                &gate,
                cx.span,
                format_args!("a tensor of `{}`", cx.type_name(element)),
            )?;
            let operands = vec![cx.module.type_operand(element), parameters[0]];
            return Ok(cx.generic_type(Opcode::TypeTensorARM, operands, None));
        }
        (Template::Tensor, _) => {
            refuse!(
                cx.span,
                "a tensor takes a scalar type and a rank from 1 to {TENSOR_RANK}"
            )
        }
        (Template::Matrix, [_, _, _, None | Some(0..=2)]) => Opcode::TypeCooperativeMatrixKHR,
        (Template::MatrixNv(_), [_, _, _]) => Opcode::TypeCooperativeMatrixNV,
        (Template::Matrix, _) => {
            refuse!(
                cx.span,
                "`coopmat` takes a component type, a scope, rows, columns and a use"
            )
        }
        (Template::MatrixNv(_), _) => refuse!(
            cx.span,
            "this type takes a width, a scope, rows and columns"
        ),
        _ => refuse!(cx.span, "this type takes a component type and a length"),
    };
    let operands = [cx.module.type_operand(element)]
        .into_iter()
        .chain(parameters.iter().copied())
        .collect_vec();
    Ok(cx.generic_type(opcode, operands, Some(element)))
}

/// A tensor layout, from its dimensions and any clamp mode; or a view, from its dimensions,
/// whether it has sizes of its own, and their order.
pub(crate) fn tensor_type(cx: &mut Context, opcode: Opcode, args: &[ExprId]) -> Checked<Type> {
    let is_view = opcode == Opcode::TypeTensorViewNV;
    let mut operands = Vec::new();
    for (index, &arg) in args.iter().enumerate() {
        operands.push(if is_view && index == 1 {
            let flag = values::coerce(cx, arg, Type::BOOL)?;
            cx.constant_value(flag)
                .ok_or_else(|| cx.not_constant(arg, "a type's parameter"))?
        } else {
            type_parameter(cx, arg)?
        });
    }
    let dimensions = operands
        .first()
        .map_or(0, |&count| cx.default_integer(count));
    let wanted = if is_view { 2 + dimensions } else { 2 };
    if !(1..=TENSOR_DIMENSIONS).contains(&dimensions) || operands.len() as i64 > wanted {
        refuse!(
            cx.span,
            "a tensor has from 1 to {TENSOR_DIMENSIONS} dimensions, and this type takes {wanted} parameters at most"
        );
    }
    for index in operands.len() as u32..wanted as u32 {
        operands.push(if is_view && index == 1 {
            cx.module.constant_bool(false)
        } else {
            cx.module.constant_u32(index.saturating_sub(2))
        });
    }
    Ok(cx.generic_type(opcode, operands, None))
}
