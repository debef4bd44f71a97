//! The uses of matrices that cannot be lowered.

use shaderkiln_ir::spv::{CooperativeMatrixOperands, CooperativeMatrixUse, Opcode};
use shaderkiln_ir::{Module, Op, Stage, Type, Value};

use super::layout::Declared;
use super::{is_matrix, types, values};

/// The most rows or columns. A product is written out, so its code grows with the cube of this.
const LONGEST_SIDE: u32 = 128;

/// What keeps a module's matrices from being lowered in subgroups of `lanes`, if anything does.
pub fn obstacle(module: &Module, lanes: u32) -> Option<String> {
    let sides = module.info.workgroup_size.into_iter().flatten();
    let invocations = sides.fold(1, |all: u64, side| {
        all.saturating_mul(module.constant_bits(side).unwrap_or(1))
    });
    if module.info.stage != Stage::Compute {
        return Some("cooperative matrices outside a compute shader".into());
    } else if !invocations.is_multiple_of(lanes.into()) {
        return Some(format!(
            "cooperative matrices unless the workgroup is whole subgroups of {lanes}, and its size \
             is {invocations}; if a specialisation constant sets that, specialise it"
        ));
    }
    for ty in types(module).filter(|&ty| is_matrix(module, ty)) {
        let Some(Declared { rows, columns, .. }) = Declared::of(module, ty) else {
            return Some("cooperative matrices other than KHR's at subgroup scope".into());
        };
        if !(1..=LONGEST_SIDE).contains(&rows) || !(1..=LONGEST_SIDE).contains(&columns) {
            return Some(format!(
                "cooperative matrices of {rows}x{columns}: a side is from 1 to {LONGEST_SIDE}"
            ));
        }
    }
    let what = values(module).find_map(|value| unsupported_use(module, value))?;
    Some(format!("cooperative matrices with {what}"))
}

fn unsupported_use(module: &Module, value: Value) -> Option<String> {
    let matrix = |operand: Value| Declared::of(module, module.ty(operand));
    let operands = module.operands(value);
    if matrix(value).is_none() && operands.iter().all(|&it| matrix(it).is_none()) {
        return None;
    }
    let what = match (module[value].op, operands) {
        (Op::Generic(Opcode::CooperativeMatrixLengthKHR), _) => return None,
        (Op::Generic(Opcode::CooperativeMatrixLoadKHR), &[pointer, layout, _, ..])
        | (Op::Generic(Opcode::CooperativeMatrixStoreKHR), &[pointer, _, layout, _, ..]) => {
            let element = module.types.as_pointer(module.ty(pointer));
            let is_plain = |ty: Type| ty.is_scalar_or_vector() && ty.rows() != 3;
            match module.constant_bits(layout) {
                Some(0 | 1) if element.is_some_and(|(ty, _)| is_plain(ty)) => return None,
                Some(0 | 1) => "this type of array",
                _ => "this layout",
            }
        }
        (Op::Generic(Opcode::CooperativeMatrixMulAddKHR), &[a, b, c, ..]) => {
            let [Some(a), Some(b), Some(c), Some(result)] = [a, b, c, value].map(matrix) else {
                return Some("a product of other types".into());
            };
            let flags = module.literal_operand(value, 3).unwrap_or(0);
            unsupported_product([a, b, c, result], flags)?
        }
        (Op::Generic(opcode), _) => return Some(format!("Op{opcode:?}")),
        (Op::Extended { .. }, _) => "an extended instruction",
        (Op::Alu(_), _) => {
            let form = |it: Declared| (it.rows, it.columns, it.usage);
            let mut others = operands.iter().filter_map(|&operand| matrix(operand));
            if others.all(|other| Some(form(other)) == matrix(value).map(form)) {
                return None;
            }
            "a conversion to another use or shape"
        }
        _ => return None,
    };
    Some(what.into())
}

fn unsupported_product(all: [Declared; 4], flags: u32) -> Option<&'static str> {
    use CooperativeMatrixUse as Use;
    let [a, b, c, result] = all;
    let saturates = flags & CooperativeMatrixOperands::SaturatingAccumulationKHR.0 != 0;
    let is_integer = result.scalar.is_integer();
    let sum = Use::MatrixAccumulatorKHR;
    let agrees = all.map(|it| it.usage) == [Use::MatrixAKHR, Use::MatrixBKHR, sum, sum]
        && a.columns == b.rows
        && [a.rows, c.rows] == [result.rows; 2]
        && [b.columns, c.columns] == [result.columns; 2];
    if all.iter().any(|it| it.scalar.is_integer() != is_integer) {
        Some("a product of integers and floats")
    } else if saturates && (!is_integer || all.iter().any(|it| it.scalar.bits() > 32)) {
        Some("saturating sums other than of integers of up to 32 bits")
    } else if !agrees {
        Some("a product whose shapes do not agree")
    } else {
        None
    }
}
