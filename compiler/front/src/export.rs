//! The constants and structs that a shader shares with the program that runs it.
//!
//! They are no part of any block, so each is laid out here, and a constant's value becomes the
//! bytes that it would have in memory. A language calls [`export`] once it has read the shader.

use shaderkiln_ir::info::{Export, ExportedValue};
use shaderkiln_ir::lean::Set;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{MatrixLayout, Module, Op, Packing, Scalar, Type, TypeKind, Value};

use crate::builder::{Builder, Language};
use crate::fault::Checked;
use crate::layout::Laid;
use crate::record::Contents;
use crate::scope::Name;
use crate::symbol::matches;

/// The largest constant that a shader exports unasked. A table of noise would slow each build of a
/// program that has no use for it.
const MOST_UNASKED_BYTES: u64 = 1024;
/// The largest that it exports at all.
const MOST_BYTES: u64 = 1 << 20;

/// What to export besides the small constants of numbers and the structs of ray payloads.
#[derive(Clone, Debug, Default)]
pub struct Exports {
    /// Macros, constants and structs. A name that ends in `*` stands for all that start so.
    pub names: Vec<String>,
    /// If the source is a header, the layout of its structs. All its structs and constants are
    /// exported, and it needs no entry point.
    pub header: Option<Packing>,
}

/// A macro, a constant or a struct that a shader could export.
pub struct Item<S> {
    /// Its name in the program, at its place in the shader.
    pub name: Name,
    /// Its logical type.
    pub ty: Type,
    /// `None` for a struct.
    pub value: Option<Value>,
    /// What else the language needs to lay it out.
    pub source: S,
}

/// A language's rules for laying out an item.
pub type LayOut<'a, L, S> = &'a mut dyn FnMut(&mut Builder<L>, &Item<S>, Packing) -> Checked<Laid>;

/// Lays out `item` as a member of a block with no other qualifiers.
pub fn lay_out_plainly<L: Language>(
    cx: &mut Builder<L>,
    item: &Item<()>,
    packing: Packing,
) -> Checked<Laid> {
    Ok(cx.layouts.lay_out(&mut cx.module, item.ty, packing, false))
}

/// Fills in the module's exports, with those of `items` that are `wanted`. Of several with one
/// name, the first counts.
pub fn export<L: Language, S>(
    cx: &mut Builder<L>,
    items: Vec<Item<S>>,
    wanted: &Exports,
    lay_out: LayOut<L, S>,
) -> Checked<()> {
    let mut seen = Set::default();
    for item in items {
        if seen.insert(item.name.symbol) {
            export_item(cx, &item, wanted, lay_out)?;
        }
    }
    export_ray_data(cx);
    Ok(())
}

fn export_item<L: Language, S>(
    cx: &mut Builder<L>,
    item: &Item<S>,
    wanted: &Exports,
    lay_out: LayOut<L, S>,
) -> Checked<()> {
    let Item {
        name, ty, value, ..
    } = *item;
    let text = cx.text(name.symbol).to_owned();
    let is_named = wanted.names.iter().any(|pattern| matches(pattern, &text));
    let is_asked = is_named || wanted.header.is_some();
    if !is_asked && !cx.module.types.without_arrays(ty).is_numeric() {
        return Ok(());
    }

    let obstacle = if !has_layout(cx, ty) {
        Some("its type has no layout in memory")
    } else if value.is_some_and(|value| !cx.module.is_constant(value)) {
        Some("it has no value until a pipeline is specialised")
    } else if value.is_some() && cx.measure(ty).bytes > MOST_BYTES {
        Some("it is over the limit of 1 MiB")
    } else {
        None
    };
    match obstacle {
        Some(reason) if wanted.names.contains(&text) => {
            refuse!(name.loc, "cannot export `{text}`: {reason}")
        }
        Some(_) => return Ok(()),
        None if !is_asked && cx.measure(ty).bytes > MOST_UNASKED_BYTES => return Ok(()),
        None => {}
    }

    let packing = wanted.header.unwrap_or(Packing::Std430);
    let laid = match lay_out(cx, item, packing) {
        Ok(laid) => laid,
        Err(fault) if wanted.names.contains(&text) => return Err(fault),
        Err(_) => return Ok(()),
    };
    if laid.extent.size > crate::limits::TYPE_SIZE {
        refuse!(name.loc, "`{text}` is larger than the limit of 2 GiB");
    }
    let value = value.map(|value| {
        let mut exported = ExportedValue {
            little_endian: vec![0; laid.extent.size as usize],
            big_endian: vec![0; laid.extent.size as usize],
            is_named,
        };
        store(&cx.module, value, laid.ty, laid.matrix, 0, &mut exported);
        exported
    });
    cx.module.info.exports.push(Export {
        name: text,
        ty: laid.ty,
        matrix: laid.matrix,
        value,
    });
    Ok(())
}

fn has_layout<L: Language>(cx: &Builder<L>, ty: Type) -> bool {
    let contents = cx.contents(ty);
    let obstacles = [
        Contents::HANDLE,
        Contents::OBJECT,
        Contents::ABSTRACT,
        Contents::UNSIZED,
    ];
    let element = cx.module.types.without_arrays(ty);
    !obstacles.into_iter().any(|it| contents.has(it))
        && !cx.is_reference(element)
        && !cx.is_block(element)
}

/// Exports the structs that rays and calls carry, under the layout by which Vulkan counts their
/// size (Vulkan, "Ray Tracing Pipeline Interface").
fn export_ray_data<L: Language>(cx: &mut Builder<L>) {
    for id in cx.tree.globals.clone() {
        let is_carried = matches!(
            cx.tree[id].storage,
            StorageClass::RayPayloadKHR
                | StorageClass::IncomingRayPayloadKHR
                | StorageClass::CallableDataKHR
                | StorageClass::IncomingCallableDataKHR
                | StorageClass::HitAttributeKHR
        );
        let ty = cx.module.types.without_arrays(cx.tree[id].ty);
        if is_carried && cx.module.types.as_struct(ty).is_some() && has_layout(cx, ty) {
            let laid = cx
                .layouts
                .lay_out(&mut cx.module, ty, Packing::Scalar, false);
            cx.module.info.exports.push(Export {
                name: cx.type_name(ty),
                ty: laid.ty,
                matrix: None,
                value: None,
            });
        }
    }
}

/// Writes the constant `value` at `offset`, as the laid-out type `ty`. What is zero is there
/// already.
fn store(
    module: &Module,
    value: Value,
    ty: Type,
    matrix: Option<MatrixLayout>,
    offset: usize,
    out: &mut ExportedValue,
) {
    if let Op::Constant(bits) = module[value].op {
        let size = component_size(module, value);
        for (index, &byte) in bits.to_le_bytes()[..size].iter().enumerate() {
            out.little_endian[offset + index] = byte;
            out.big_endian[offset + size - 1 - index] = byte;
        }
        return;
    }
    for (index, &part) in module.operands(value).iter().enumerate() {
        let (start, part_type, matrix) = match (module.types.kind(ty), matrix) {
            (
                TypeKind::Array {
                    element, stride, ..
                },
                _,
            ) => (index * stride.unwrap_or(0) as usize, element, matrix),
            (TypeKind::Struct(_), _) => {
                let member = &module.types.members(ty)[index];
                (
                    member.offset.unwrap_or(0) as usize,
                    member.ty,
                    member.matrix,
                )
            }
            // The stride is between columns, or else between the components of each.
            (_, Some(layout)) if layout.row_major == ty.is_vector() => {
                (index * layout.stride as usize, module.ty(part), matrix)
            }
            _ => (
                index * component_size(module, part),
                module.ty(part),
                matrix,
            ),
        };
        store(module, part, part_type, matrix, offset + start, out);
    }
}

fn component_size(module: &Module, value: Value) -> usize {
    match module.ty(value).component() {
        Some(Scalar::Bool) | None => 4,
        Some(scalar) => scalar.bytes() as usize,
    }
}
