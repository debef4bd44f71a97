//! Types as GLSL spells them, for messages.

use shaderkiln_front::record::ATOMIC_COUNTER;
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{Dim, Opcode};
use shaderkiln_ir::{GenericType, Image, Module, Op, Type, TypeKind, Value};

use crate::keywords::{DIM_NAMES, SCALAR_NAMES};

/// `ty` as GLSL spells it.
pub fn type_name(module: &Module, ty: Type) -> String {
    let types = &module.types;
    match types.kind(ty) {
        TypeKind::Void => "void".to_owned(),
        TypeKind::Numeric => numeric_name(ty),
        TypeKind::Array { .. } => {
            let mut name = type_name(module, types.without_arrays(ty));
            let mut rest = ty;
            while let TypeKind::Array {
                element, length, ..
            } = types.kind(rest)
            {
                name += &format!(
                    "[{}]",
                    length
                        .map(|length| operand_name(module, length))
                        .unwrap_or_default()
                );
                rest = element;
            }
            name
        }
        TypeKind::Struct(_) => types
            .as_struct(ty)
            .map(|definition| definition.name.clone())
            .unwrap_or_default(),
        TypeKind::Pointer { pointee, .. } => type_name(module, pointee),
        TypeKind::Image(image) => {
            image_name(image, if image.storage { "image" } else { "texture" })
        }
        TypeKind::SampledImage(image) => image_name(image, "sampler"),
        TypeKind::Sampler { shadow } => if shadow { "samplerShadow" } else { "sampler" }.to_owned(),
        TypeKind::Generic(_) => types
            .as_generic(ty)
            .map(|generic| generic_name(module, generic))
            .unwrap_or_default(),
    }
}

fn generic_name(module: &Module, generic: &GenericType) -> String {
    let name = match generic.opcode {
        Opcode::TypeBufferEXT => return operand_name(module, generic.operands[0]),
        ATOMIC_COUNTER => "atomic_uint",
        Opcode::TypeAccelerationStructureKHR => "accelerationStructureEXT",
        Opcode::TypeRayQueryKHR => "rayQueryEXT",
        Opcode::TypeCooperativeMatrixKHR => "coopmat",
        Opcode::TypeVectorIdEXT => "vector",
        Opcode::TypeHitObjectNV => "hitObjectNV",
        Opcode::TypeHitObjectEXT => "hitObjectEXT",
        Opcode::TypeTensorLayoutNV => "tensorLayoutNV",
        Opcode::TypeTensorARM => "tensorARM",
        Opcode::TypeTensorViewNV => "tensorViewNV",
        opcode => opcode.name().unwrap_or("spirv_type"),
    };
    let operands: Vec<String> = generic
        .operands
        .iter()
        .map(|&operand| operand_name(module, operand))
        .collect_vec();
    if operands.is_empty() {
        name.to_owned()
    } else {
        format!("{name}<{}>", operands.join(", "))
    }
}

fn operand_name(module: &Module, value: Value) -> String {
    match module[value].op {
        Op::Constant(bits) => bits.to_string(),
        Op::Literal(word) => word.to_string(),
        Op::TypeOperand => type_name(module, module.ty(value)),
        _ => module
            .names
            .get(&value)
            .cloned()
            .unwrap_or_else(|| "...".to_owned()),
    }
}

pub(crate) fn numeric_name(ty: Type) -> String {
    let Some((scalar, prefix, ..)) = SCALAR_NAMES
        .iter()
        .find(|row| Some(row.2) == ty.component())
    else {
        return String::new();
    };
    match (ty.columns(), ty.rows()) {
        (1, 1) => (*scalar).to_owned(),
        (1, size) => format!("{prefix}vec{size}"),
        (columns, rows) if columns == rows => format!("{prefix}mat{rows}"),
        (columns, rows) => format!("{prefix}mat{columns}x{rows}"),
    }
}

fn image_name(image: Image, family: &str) -> String {
    let prefix = SCALAR_NAMES
        .iter()
        .find(|row| row.2 == image.texel)
        .map_or("", |row| row.1);
    let (family, dim) = match DIM_NAMES.iter().find(|row| row.1 == image.dim) {
        Some((dim, _)) => (family, *dim),
        None if image.dim == Dim::SubpassData => ("subpassInput", ""),
        None => ("attachmentEXT", ""),
    };
    let suffixes = [
        (image.multisampled, "MS"),
        (image.arrayed, "Array"),
        (image.shadow, "Shadow"),
    ];
    let suffixes: String = suffixes
        .iter()
        .filter(|suffix| suffix.0)
        .map(|suffix| suffix.1)
        .collect();
    format!("{prefix}{family}{dim}{suffixes}")
}
