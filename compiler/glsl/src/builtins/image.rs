//! Storage images and input attachments.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::tree::{ExprId, Marks, Precision};
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::{
    Capability, Dim, ImageFormat, ImageOperands as Operands, Opcode, Scope, StorageClass,
};
use shaderkiln_ir::{Coherence, Image, Scalar, Type};

use super::atomic::SCOPED;
use super::texture::{Bound, Form, Role, dimensions, size_type};
use super::{atomic, texture};
use crate::extensions::{Ext, NEVER};
use crate::language::Context;

#[rustfmt::skip]
pub(super) const NAMES: &[&str] = &[
    "imageLoad", "imageStore", "imageSize", "imageSamples", "subpassLoad", "colorAttachmentReadEXT",
    "imageAtomicAdd", "imageAtomicMin", "imageAtomicMax", "imageAtomicAnd", "imageAtomicOr", "imageAtomicXor",
    "imageAtomicExchange", "imageAtomicCompSwap", "imageAtomicLoad", "imageAtomicStore",
    "sparseImageLoadARB", "imageLoadLodAMD", "imageStoreLodAMD", "sparseImageLoadLodAMD",
];

pub(super) fn image_function(cx: &mut Context, name: &str, args: &[ExprId]) -> Checked<ExprId> {
    let wanted = match name {
        "subpassLoad" => Some(Dim::SubpassData),
        "colorAttachmentReadEXT" => Some(Dim::TileImageDataEXT),
        _ => None,
    };
    let suits = |image: &Image| {
        image.storage
            && Some(image.dim)
                .filter(|dim| matches!(*dim, Dim::SubpassData | Dim::TileImageDataEXT))
                == wanted
    };
    let Some(image) = args
        .first()
        .and_then(|&arg| cx.as_image(cx.ty(arg)))
        .map(|found| found.0)
        .filter(suits)
    else {
        return Err(texture::unsuitable_image(cx, name, args));
    };
    let (opcode, ty) = match name {
        _ if wanted.is_some() => return read_attachment(cx, name, args, image),
        "imageSize" => (Opcode::ImageQuerySize, size_type(image)),
        "imageSamples" if image.multisampled => {
            cx.language.require(
                &gate!(450, NEVER, ARB_shader_texture_image_samples),
                cx.span,
                "`imageSamples`",
            )?;
            (Opcode::ImageQuerySamples, Type::I32)
        }
        "imageSamples" => return Err(texture::unsuitable_image(cx, name, args)),
        _ => {
            let marks = cx.tree[args[0]].marks;
            if marks.has(Marks::WRITEONLY) && !name.contains("Store") {
                refuse!(
                    cx.tree[args[0]].span,
                    "this image is `writeonly`, so `{name}` cannot read it"
                );
            }
            if marks.has(Marks::READONLY) && !name.contains("Load") {
                refuse!(
                    cx.tree[args[0]].span,
                    "this image is `readonly`, so `{name}` cannot write it"
                );
            }
            return match name.strip_prefix("imageAtomic") {
                Some(operation) => image_atomic(cx, name, operation, args, image),
                None => load_or_store(cx, name, args, image),
            };
        }
    };
    texture::bind(cx, name, args, &Form::default())?;
    let query = cx.guarded(opcode, ty, args);
    Ok(cx.with_precision(query, Precision::High))
}

fn read_attachment(cx: &mut Context, name: &str, args: &[ExprId], image: Image) -> Checked<ExprId> {
    let mut form = Form::default();
    let texel = Type::vector(image.texel, 4);
    let is_tile = image.dim == Dim::TileImageDataEXT;
    form.required
        .push_each(image.multisampled.then_some((Role::Sample, Type::I32)));
    form.optional
        .push_each(is_tile.then_some((Role::Sample, Type::I32)));
    let bound = texture::bind(cx, name, args, &form)?;
    let mut operands = vec![args[0]];
    if !is_tile {
        operands.push(cx.scalar(Type::vector(Scalar::I32, 2), 0));
        operands.push_each(image.multisampled.then(|| cx.literal(Operands::Sample.0)));
    }
    operands.push_each(bound.get(Role::Sample));
    texture::read_texel(
        cx,
        [if is_tile {
            Opcode::ColorAttachmentReadEXT
        } else {
            Opcode::ImageRead
        }; 2],
        texel,
        args[0],
        &operands,
        &bound,
    )
}

fn load_or_store(cx: &mut Context, name: &str, args: &[ExprId], image: Image) -> Checked<ExprId> {
    let mut form = texel_address(image);
    let texel = Type::vector(image.texel, 4);
    let writes = name.contains("Store");
    if name.ends_with("AMD") {
        cx.language.require(
            &gate!(AMD_shader_image_load_store_lod),
            cx.span,
            format_args!("`{name}`"),
        )?;
        if image.multisampled || matches!(image.dim, Dim::Rect | Dim::Buffer) {
            return Err(texture::unsuitable_image(cx, name, args));
        }
        cx.add_capability(Capability::ImageReadWriteLodAMD);
        form.required.push((Role::Lod, Type::I32));
    }
    if name.starts_with("sparse") {
        cx.language.require(
            &gate!(ARB_sparse_texture2 | AMD_shader_image_load_store_lod),
            cx.span,
            format_args!("`{name}`"),
        )?;
        form.required.push((Role::Texel, texel));
    }
    form.required
        .push_each(writes.then_some((Role::Data, texel)));
    let bound = texture::bind(cx, name, args, &form)?;
    let mut operands = vec![args[0], bound.0[0].1];
    operands.push_each(bound.get(Role::Data));
    operands.push_each(texel_operands(cx, cx.tree[args[0]].marks, &bound, writes));
    if !writes {
        return texture::read_texel(
            cx,
            [Opcode::ImageRead, Opcode::ImageSparseRead],
            texel,
            args[0],
            &operands,
            &bound,
        );
    }
    let write = cx.generic(Opcode::ImageWrite, Type::VOID, &operands);
    let in_order: Vec<ExprId> = [args[0]]
        .into_iter()
        .chain(bound.0.iter().map(|entry| entry.1))
        .collect_vec();
    Ok(cx.after(&in_order, write))
}

/// The scope to which an access with `marks` is made available or visible, under the Vulkan
/// memory model.
pub(super) fn coherence_scope(cx: &mut Context, marks: Marks) -> Option<ExprId> {
    let scope = match marks.coherence() {
        _ if !cx.module.info.vulkan_memory_model => return None,
        Coherence::Private | Coherence::NonPrivate => return None,
        Coherence::Subgroup => Scope::Subgroup,
        Coherence::Workgroup => Scope::Workgroup,
        Coherence::ShaderCall => Scope::ShaderCallKHR,
        Coherence::QueueFamily => Scope::QueueFamily,
        Coherence::Device => {
            cx.add_capability(Capability::VulkanMemoryModelDeviceScope);
            Scope::Device
        }
    };
    Some(cx.unsigned(scope.0))
}

/// The optional operands of a read or write, after their mask.
fn texel_operands(cx: &mut Context, marks: Marks, bound: &Bound, writes: bool) -> Vec<ExprId> {
    let published = if writes {
        Operands::MakeTexelAvailable
    } else {
        Operands::MakeTexelVisible
    };
    let valued = [
        (Operands::Lod, bound.get(Role::Lod)),
        (Operands::Sample, bound.get(Role::Sample)),
        (published, coherence_scope(cx, marks)),
    ];
    let has_model = cx.module.info.vulkan_memory_model;
    let plain = [
        (
            Operands::NonPrivateTexel,
            has_model && marks.coherence() != Coherence::Private,
        ),
        (
            Operands::VolatileTexel,
            has_model && marks.has(Marks::VOLATILE),
        ),
        (
            Operands::Nontemporal,
            marks.has(Marks::NONTEMPORAL) && cx.target.spirv_minor >= 6,
        ),
    ];
    let present = valued
        .iter()
        .map(|(bit, operand)| (*bit, operand.is_some()))
        .chain(plain);
    let mask = present
        .filter(|entry| entry.1)
        .fold(0, |mask, entry| mask | entry.0.0);
    let mask = (mask != 0).then(|| cx.literal(mask));
    mask.into_iter()
        .chain(valued.iter().filter_map(|entry| entry.1))
        .collect_vec()
}

/// Refuses an image whose texels are not of type `ty`. With bindless textures, a local or a
/// parameter has the format of whatever is put in it.
fn check_atomic_format(cx: &Context, image: ExprId, ty: Type) -> Checked<()> {
    use ImageFormat as F;
    let (formats, advice): (&[ImageFormat], &str) = match ty.rows() {
        1 => (
            &[F::R32i, F::R32ui, F::R32f, F::R64i, F::R64ui],
            "one 32- or 64-bit channel, such as `layout(r32ui)`",
        ),
        2 => (&[F::Rg16f], "`layout(rg16f)`"),
        _ => (&[F::Rgba16f], "`layout(rgba16f)`"),
    };
    let Some(variable) = cx.tree.root_variable(image).map(|id| &cx.tree[id]) else {
        return Ok(());
    };
    let suits = variable
        .qualifiers
        .format
        .is_some_and(|format| formats.contains(&format));
    let inherits = variable.storage != StorageClass::UniformConstant
        && cx.language.enabled(Ext::ARB_bindless_texture);
    if !inherits && !suits {
        refuse!(
            cx.tree[image].span,
            "an atomic needs an image with {advice}"
        );
    }
    Ok(())
}

fn image_atomic(
    cx: &mut Context,
    name: &str,
    operation: &str,
    args: &[ExprId],
    image: Image,
) -> Checked<ExprId> {
    if image.texel.is_float() && matches!(operation, "And" | "Or" | "Xor" | "CompSwap") {
        return Err(texture::unsuitable_image(cx, name, args));
    }
    cx.language.require(
        &gate!(0, 320, OES_shader_image_atomic),
        cx.span,
        format_args!("`{name}`"),
    )?;
    let mut form = texel_address(image);
    // Only the data tells an atomic on a whole texel of halves from one on a single channel.
    let data = args.get(1 + form.required.len()).map(|&data| cx.ty(data));
    let halves = data.filter(|data| {
        image.texel == Scalar::F32
            && data.component() == Some(Scalar::F16)
            && matches!(data.rows(), 2 | 4)
    });
    let ty = halves.unwrap_or(Type::scalar(image.texel));
    atomic::require_atomic(cx, name, ty)?;
    check_atomic_format(cx, args[0], ty)?;
    let (data, scopes) = match operation {
        "Load" => (0, 3),
        "CompSwap" => (2, 5),
        _ => (1, 3),
    };
    form.required.push_each(vec![(Role::Data, ty); data]);
    if matches!(operation, "Load" | "Store") || args.len() > 1 + form.required.len() {
        cx.language
            .require(&SCOPED, cx.span, format_args!("`{name}` with a scope"))?;
        form.required
            .push_each(vec![(Role::Data, Type::I32); scopes]);
    }
    let bound = texture::bind(cx, name, args, &form)?;
    let sample = bound.get(Role::Sample).unwrap_or_else(|| cx.unsigned(0));
    let pointer = cx.module.types.pointer(ty, StorageClass::Image);
    let pointer = cx.guarded(
        Opcode::ImageTexelPointer,
        pointer,
        &[args[0], bound.0[0].1, sample],
    );
    let rest: Vec<ExprId> = bound
        .0
        .iter()
        .filter(|entry| entry.0 == Role::Data)
        .map(|entry| entry.1)
        .collect_vec();
    let result =
        atomic::atomic_instruction(cx, operation, ty, pointer, cx.tree[args[0]].marks, &rest)?;
    Ok(cx.with_precision(result, Precision::High))
}

/// The parameters that pick a texel.
fn texel_address(image: Image) -> Form {
    // A cube array folds its layer and face into one coordinate.
    let size = (dimensions(image) + u32::from(image.arrayed)).min(3);
    let mut required = vec![(Role::Coordinate, Type::vector(Scalar::I32, size))];
    required.push_each(image.multisampled.then_some((Role::Sample, Type::I32)));
    Form {
        required,
        optional: Vec::new(),
    }
}
