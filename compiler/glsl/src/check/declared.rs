//! What holds for any declared variable or member, whatever its storage.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::{Contents, Field, Record};
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{Marks, Precision, Var};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::spv::{Dim, Opcode, StorageClass};
use shaderkiln_ir::{Qualifiers, Scalar, Type, Value};

use crate::extensions::Ext;
use crate::language::Context;
use crate::syntax::declarator::MemberDeclaration;
use crate::syntax::layout::LayoutItem;
use crate::syntax::qualifier::{Qualifier, memory_traits};

pub(crate) fn check_not_reserved(cx: &Context, name: Name) -> Checked<()> {
    let text = cx.text(name.symbol);
    if matches!(text.as_bytes(), [b'g', b'l', b'_', ..])
        && !cx.language.enabled(Ext::EXT_spirv_intrinsics)
    {
        refuse!(
            name.loc,
            "cannot declare `{text}`: names that start with `gl_` are reserved"
        );
    }
    Ok(())
}

/// The precision of a `ty` that is declared with `qualifier`.
pub(crate) fn precision_of(cx: &Context, qualifier: &Qualifier, ty: Type) -> Checked<Precision> {
    let base = cx.module.types.without_arrays(ty);
    let key = match cx.component(base) {
        Some(Scalar::F32) => Type::F32,
        Some(Scalar::I32 | Scalar::U32) => Type::I32,
        Some(scalar)
            if scalar != Scalar::Bool
                && (scalar != Scalar::F64 || qualifier.precision == Precision::None) =>
        {
            return Ok(Precision::High);
        }
        None if cx.is_counter(base) => return Ok(Precision::High),
        None if cx.module.types.is_handle(base) => base,
        _ if qualifier.precision == Precision::None => return Ok(Precision::None),
        _ => refuse!(
            qualifier.span,
            "`{}` cannot have a precision qualifier",
            cx.type_name(base)
        ),
    };
    if qualifier.precision != Precision::None {
        return Ok(qualifier.precision);
    }
    if let Some(precision) = cx.language.precisions.find(&|ty| ty.0 == key.0) {
        return Ok(precision);
    }
    // A texture and the sampler type of its shape share a default.
    if let Some((image, _)) = cx.as_image(key) {
        let is_alike = |ty| cx.as_image(ty).is_some_and(|other| other.0 == image);
        if let Some(precision) = cx.language.precisions.find(&is_alike) {
            return Ok(precision);
        }
    }
    if !cx.language.version.es {
        return Ok(Precision::High);
    }
    let name = cx.type_name(key);
    match name.as_str() {
        "sampler2D" | "samplerCube" | "texture2D" | "textureCube" => Ok(Precision::Medium),
        _ if cx.contents(key).has(Contents::HANDLE) && cx.as_image(key).is_none() => {
            Ok(Precision::High)
        }
        _ => Err(
            fault!(qualifier.span, "`{name}` has no default precision here")
                .help(format!("add `precision highp {name};`")),
        ),
    }
}

/// Notes the members of the struct or block `ty`.
pub(crate) fn record(
    cx: &mut Context,
    ty: Type,
    members: &[MemberDeclaration],
    is_block: bool,
) -> Checked<()> {
    let mut record = Record {
        is_block,
        fields: Vec::with_capacity(members.len()),
        ..Record::default()
    };
    for (index, member) in members.iter().enumerate() {
        let Name { symbol: name, loc } = member.name;
        check_not_reserved(cx, member.name)?;
        if let Some(earlier) = record.by_name.insert(name, index as u32) {
            let fault = fault!(loc, "there is already a member `{}`", cx.text(name));
            return Err(fault.label(record.fields[earlier as usize].loc, "first declared here"));
        }
        let bulk = cx.measure(member.ty);
        record.contents |= cx.contents(member.ty);
        record.bulk.bytes = record.bulk.bytes.saturating_add(bulk.bytes);
        record.bulk.depth = record.bulk.depth.max(bulk.depth + 1);
        record.fields.push(Field {
            name,
            loc,
            declaration: Some(member.declaration),
            precision: member.precision,
            marks: member.marks,
            implied_length: 0,
        });
    }
    cx.records.insert(ty, record);
    Ok(())
}

/// Refuses an array that lacks a size which nothing later can give it. `free` outer dimensions
/// may lack theirs.
pub(crate) fn check_sized(cx: &Context, ty: Type, free: usize, name: Name) -> Checked<()> {
    let inner = (0..free).fold(ty, |ty, _| cx.as_array(ty).map_or(ty, |array| array.0));
    let lacks_size = |mut ty| {
        while let Some((element, Some(_))) = cx.as_array(ty) {
            ty = element;
        }
        cx.is_unsized(ty)
    };
    if !ty.is_numeric() && lacks_size(inner) {
        refuse!(
            name.loc,
            "the array `{}` needs a size",
            cx.text(name.symbol)
        );
    }
    Ok(())
}

/// A variable with the qualifiers that any may have.
pub(crate) fn new_variable(
    cx: &mut Context,
    qualifier: &mut Qualifier,
    ty: Type,
    name: Name,
    storage: StorageClass,
) -> Checked<Var> {
    let mut variable = Var::new(Some(name.symbol), ty, storage, name.loc);
    variable.precision = precision_of(cx, qualifier, ty)?;
    if qualifier.is_present() || variable.precision == Precision::Medium {
        variable.qualifiers = qualifier.take_common(variable.precision);
        variable.marks = qualifier.take_marks(Marks::NON_UNIFORM);
    }
    Ok(variable)
}

/// If `ty` is a storage image or a tensor, or an array of them, moves its format and memory
/// qualifiers to `into`.
pub(crate) fn take_image_qualifiers(
    cx: &Context,
    qualifier: &mut Qualifier,
    ty: Type,
    into: &mut Qualifiers,
) -> Checked<Marks> {
    if cx.generic_opcode(cx.module.types.without_arrays(ty)) == Some(Opcode::TypeTensorARM) {
        let marks = qualifier.take_marks(Marks::READONLY | Marks::WRITEONLY);
        into.traits |= memory_traits(marks);
        return Ok(marks);
    }
    let Some((image, _)) = cx.as_image(cx.module.types.without_arrays(ty)) else {
        return Ok(Marks::NONE);
    };
    if !image.storage || matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT) {
        return Ok(qualifier.take_marks(Marks::NONTEMPORAL | Marks::NON_PRIVATE));
    }
    if let Some((format, item)) = qualifier.layout.take_format() {
        let bits = if item.id.starts_with("r64") { 64 } else { 32 };
        let texel = if item.id.ends_with('i') {
            Scalar::integer(bits, !item.id.ends_with("ui"))
        } else {
            Scalar::F32
        };
        if texel != image.texel {
            refuse!(
                item.loc,
                "the format `{}` does not suit `{}`",
                item.id,
                cx.type_name(ty)
            );
        }
        into.format = Some(format);
    }
    let marks = qualifier.take_marks(Marks::MEMORY);
    into.traits |= memory_traits(marks);
    Ok(marks)
}

/// The specialisation constant with this `constant_id` and default.
pub(crate) fn specialise_constant(
    cx: &mut Context,
    default: Value,
    id: LayoutItem,
    name: Name,
) -> Checked<Value> {
    let ty = cx.module.ty(default);
    if !ty.is_scalar() {
        refuse!(
            id.loc,
            "a specialization constant must be a scalar, not `{}`",
            cx.type_name(ty)
        );
    }
    let Some(bits) = cx.module.constant_bits(default) else {
        refuse!(
            name.loc,
            "the default of a specialization constant cannot depend on another"
        );
    };
    if let Some(earlier) = cx.language.constant_ids.insert(id.value, id.loc) {
        return Err(
            fault!(id.loc, "the constant id {} is already used", id.value)
                .label(earlier, "first used here"),
        );
    }
    let value = cx.module.spec_constant(ty, id.value, bits, name.loc);
    cx.module
        .names
        .insert(value, cx.text(name.symbol).to_owned());
    Ok(value)
}
