//! `GL_QCOM_cooperative_matrix_conversion`: moving data between arrays, and between arrays and
//! cooperative matrices.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::Scalar::{F16, F32, I8, I32, U8, U32};
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Scalar, Type};

use super::common;
use crate::check::values;
use crate::language::Context;

pub(super) const NAMES: &[&str] = &[
    "bitcastQCOM",
    "extractSubArrayQCOM",
    "vectorToCoopmatQCOM",
    "coopmatToVectorQCOM",
];

/// An array of scalars with a size.
#[derive(Clone, Copy)]
struct Row {
    scalar: Scalar,
    /// `None` if a specialisation constant gives it.
    length: Option<u64>,
}

impl Row {
    fn bytes(self) -> Option<u64> {
        self.length
            .map(|length| length * u64::from(self.scalar.bytes()))
    }

    fn is_castable(&self) -> bool {
        matches!(self.scalar, I32 | U32 | F32 | F16)
    }
}

pub(super) fn matrix_conversion(cx: &mut Context, name: &str, args: &[ExprId]) -> Checked<ExprId> {
    cx.language.require(
        &gate!(QCOM_cooperative_matrix_conversion),
        cx.span,
        format_args!("`{name}`"),
    )?;
    let types: Vec<Type> = args.iter().map(|&arg| cx.ty(arg)).collect_vec();
    let (opcode, fits, form) = match name {
        "bitcastQCOM" => (
            Opcode::BitCastArrayQCOM,
            matches!(types[..], [from, to] if can_cast_array(cx, from, to)),
            "it takes two arrays of `int`, `uint`, `float` or `float16_t`, with the same size in bytes",
        ),
        "extractSubArrayQCOM" => (
            Opcode::ExtractSubArrayQCOM,
            matches!(types[..], [from, Type::I32 | Type::U32, to] if can_extract(cx, from, to)),
            "it takes an array of `int`, `uint`, `float` or `float16_t`, an index, and a shorter array of the same",
        ),
        "vectorToCoopmatQCOM" => (
            Opcode::CompositeConstructCoopMatQCOM,
            matches!(types[..], [array, matrix] if is_line_of(cx, array, matrix)),
            "it takes an array that holds one row, or one column of a B matrix, and a `coopmat`",
        ),
        _ => (
            Opcode::CompositeExtractCoopMatQCOM,
            matches!(types[..], [matrix, array] if is_line_of(cx, array, matrix)),
            "it takes a `coopmat`, and an array that holds one row, or one column of a B matrix",
        ),
    };
    let Some((&result, sources)) = args.split_last().filter(|_| fits) else {
        return Err(common::bad_arguments(cx, name, args, form));
    };
    let mut operands = Vec::new();
    for &source in sources {
        values::check_readable(cx, source)?;
        operands.push(if cx.ty(source) == Type::U32 {
            cx.convert(source, I32)
        } else {
            source
        });
    }
    let value = cx.generic(opcode, cx.ty(result), &operands);
    common::store_result(cx, result, value)
}

fn as_row(cx: &Context, ty: Type) -> Option<Row> {
    let (element, length) = cx.as_array(ty)?;
    let scalar = element.component().filter(|_| element.is_scalar())?;
    Some(Row {
        scalar,
        length: cx.module.constant_bits(length?),
    })
}

fn castable_rows(cx: &Context, from: Type, to: Type) -> Option<(Row, Row)> {
    as_row(cx, from)
        .filter(Row::is_castable)
        .zip(as_row(cx, to).filter(Row::is_castable))
}

fn can_cast_array(cx: &Context, from: Type, to: Type) -> bool {
    castable_rows(cx, from, to).is_some_and(|(from, to)| may_agree(from.bytes(), to.bytes()))
}

fn can_extract(cx: &Context, from: Type, to: Type) -> bool {
    castable_rows(cx, from, to).is_some_and(|(from, to)| {
        from.scalar == to.scalar
            && from
                .length
                .zip(to.length)
                .is_none_or(|(whole, part)| part <= whole)
    })
}

/// Whether `array` holds one invocation's line of `matrix`: as its components, or packed into
/// words.
fn is_line_of(cx: &Context, array: Type, matrix: Type) -> bool {
    const USE_B: u64 = 1;
    let generic = cx
        .module
        .types
        .as_generic(matrix)
        .filter(|it| it.opcode == Opcode::TypeCooperativeMatrixKHR);
    let (Some(row), Some(generic), Some(scalar)) =
        (as_row(cx, array), generic, cx.component(matrix))
    else {
        return false;
    };
    let rows = cx.module.constant_bits(generic.operands[2]);
    let columns = cx.module.constant_bits(generic.operands[3]);
    let usage = cx.module.constant_bits(generic.operands[4]);
    let line = Row {
        scalar,
        length: usage.and_then(|usage| if usage == USE_B { rows } else { columns }),
    };
    matches!(scalar, I8 | U8 | I32 | U32 | F16 | F32)
        && (row.scalar == scalar || row.scalar == U32)
        && may_agree(row.bytes(), line.bytes())
}

/// Whether two sizes agree, as far as can be told before specialisation.
fn may_agree(first: Option<u64>, second: Option<u64>) -> bool {
    first
        .zip(second)
        .is_none_or(|(first, second)| first == second)
}
