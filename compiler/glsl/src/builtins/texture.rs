//! Texture functions. A name spells its features, and with the sampler's type they give its
//! parameters.

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::tree::{ExprId, Precision};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::spv::{Capability, Dim, ImageOperands as Operands, Opcode};
use shaderkiln_ir::{Image, Scalar, Type, TypeKind};

use super::{common, pipeline};
use crate::check::{assign, values};
use crate::extensions::{Gate, NEVER};
use crate::language::Context;

#[rustfmt::skip]
pub(super) const NAMES: &[&str] = &[
    "texture", "textureLod", "texelFetch", "textureSize", "textureGrad", "textureProj",
    "textureOffset", "textureLodOffset", "textureGradOffset", "texelFetchOffset",
    "textureProjOffset", "textureProjLod", "textureProjLodOffset", "textureProjGrad", "textureProjGradOffset",
    "textureGather", "textureGatherOffset", "textureGatherOffsets",
    "textureQueryLod", "textureQueryLOD", "textureQueryLevels", "textureSamples",
    "textureClampARB", "textureOffsetClampARB", "textureGradClampARB", "textureGradOffsetClampARB",
    "sparseTextureARB", "sparseTextureLodARB", "sparseTextureOffsetARB", "sparseTextureLodOffsetARB",
    "sparseTextureGradARB", "sparseTextureGradOffsetARB", "sparseTexelFetchARB", "sparseTexelFetchOffsetARB",
    "sparseTextureGatherARB", "sparseTextureGatherOffsetARB", "sparseTextureGatherOffsetsARB",
    "sparseTextureClampARB", "sparseTextureOffsetClampARB", "sparseTextureGradClampARB", "sparseTextureGradOffsetClampARB",
    "textureGatherLodAMD", "textureGatherLodOffsetAMD", "textureGatherLodOffsetsAMD",
    "sparseTextureGatherLodAMD", "sparseTextureGatherLodOffsetAMD", "sparseTextureGatherLodOffsetsAMD",
    "fragmentMaskFetchAMD", "fragmentFetchAMD",
    "textureGather4x1QCOM", "textureGatherDQCOM", "textureGatherH2QCOM", "textureGatherV2QCOM",
    "textureGather4x1OffsetQCOM", "textureGatherDOffsetQCOM", "textureGatherH2OffsetQCOM", "textureGatherV2OffsetQCOM",
];

/// What one argument after the image is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Coordinate,
    Reference,
    Component,
    Bias,
    Lod,
    GradientX,
    GradientY,
    Offset,
    Offsets,
    Sample,
    Clamp,
    /// The `out` argument of a sparse lookup.
    Texel,
    Data,
}

/// The parameters of one call: those that it must have, then those that it may.
#[derive(Default)]
pub(crate) struct Form {
    pub required: Vec<(Role, Type)>,
    pub optional: Vec<(Role, Type)>,
}

/// A call's arguments, converted, by their roles.
pub(crate) struct Bound(pub Vec<(Role, ExprId)>);

impl Bound {
    pub(super) fn get(&self, role: Role) -> Option<ExprId> {
        self.0
            .iter()
            .find(|entry| entry.0 == role)
            .map(|entry| entry.1)
    }
}

struct Features {
    fetch: bool,
    gather: bool,
    projects: bool,
    lod: bool,
    gradients: bool,
    offset: bool,
    offsets: bool,
    clamps: bool,
    sparse: bool,
    /// The number of the shape in which one of Qualcomm's gathers takes its texels.
    pattern: Option<usize>,
}

impl Features {
    fn of(name: &str) -> Features {
        // The plain names are the commonest, and need no search.
        let has = |part| name.len() > "texture".len() && name.contains(part);
        let offsets = has("Offsets");
        Features {
            fetch: has("Fetch"),
            gather: has("Gather"),
            projects: has("Proj"),
            lod: has("Lod"),
            gradients: has("Grad"),
            offset: has("Offset") && !offsets,
            clamps: has("Clamp"),
            sparse: has("sparse"),
            pattern: if has("QCOM") {
                ["4x1", "GatherD", "H2", "V2"].into_iter().position(has)
            } else {
                None
            },
            offsets,
        }
    }
}

/// Matches the arguments after the image against `form`.
pub(super) fn bind(cx: &mut Context, name: &str, args: &[ExprId], form: &Form) -> Checked<Bound> {
    let given = &args[1..];
    let mut bound = Vec::with_capacity(args.len());
    let mut fits =
        (form.required.len()..=form.required.len() + form.optional.len()).contains(&given.len());
    for (&(role, ty), &arg) in form.required.iter().chain(&form.optional).zip(given) {
        if role == Role::Texel {
            fits &= cx.conversion_distance(ty, cx.ty(arg)).is_some();
            assign::check_writable(cx, arg)?;
            bound.push((role, arg));
        } else if cx.conversion_distance(cx.ty(arg), ty).is_some() {
            bound.push((role, values::coerce(cx, arg, ty)?));
        } else {
            fits = false;
        }
    }
    if !fits {
        let required: String = form
            .required
            .iter()
            .map(|param| format!(", {}", cx.type_name(param.1)))
            .collect();
        let optional: String = form
            .optional
            .iter()
            .map(|param| format!(" [, {}]", cx.type_name(param.1)))
            .collect();
        let expected = format!(
            "the form for this type is `{name}({}{required}{optional})`",
            cx.type_name(cx.ty(args[0]))
        );
        return Err(common::bad_arguments(cx, name, args, &expected));
    }
    Ok(Bound(bound))
}

pub(super) fn unsuitable_image(cx: &Context, name: &str, args: &[ExprId]) -> Fault {
    match args.first() {
        Some(&image) => {
            fault!(
                cx.tree[image].span,
                "`{name}` cannot be used on `{}`",
                cx.type_name(cx.ty(image))
            )
        }
        None => fault!(cx.span, "`{name}` needs arguments"),
    }
}

pub(super) fn texture_function(cx: &mut Context, name: &str, args: &[ExprId]) -> Checked<ExprId> {
    let image = args.first().and_then(|&arg| cx.as_image(cx.ty(arg)));
    let Some((image, is_combined)) = image.filter(|(image, _)| {
        !image.storage || (image.dim == Dim::SubpassData && name.starts_with("fragment"))
    }) else {
        return Err(unsuitable_image(cx, name, args));
    };
    let features = Features::of(name);
    let is_query = matches!(
        name,
        "textureSize" | "textureQueryLevels" | "textureSamples"
    );
    if !(is_combined || is_query || features.fetch) {
        let combined = cx.module.types.intern(TypeKind::SampledImage(image));
        return Err(unsuitable_image(cx, name, args).help(format!(
            "pair it with a sampler: `{}(texture, sampler)`",
            cx.type_name(combined)
        )));
    }
    if !is_combined && !matches!(image.dim, Dim::Buffer | Dim::SubpassData) {
        cx.language.require(
            &gate!(EXT_samplerless_texture_functions),
            cx.span,
            format_args!("`{name}` with no sampler"),
        )?;
    }
    let result = if is_query || name.starts_with("textureQuery") || name.starts_with("fragment") {
        let result = texture_query(cx, name, args, image)?;
        cx.with_precision(result, Precision::High)
    } else {
        let form = lookup_form(cx, name, args, image, &features)?;
        let bound = bind(cx, name, args, &form)?;
        lookup(cx, args[0], image, &features, &bound)?
    };
    Ok(result)
}

/// The image within a combined sampler.
fn without_sampler(cx: &mut Context, handle: ExprId) -> ExprId {
    let Some((image, true)) = cx.as_image(cx.ty(handle)) else {
        return handle;
    };
    let ty = cx.module.types.intern(TypeKind::Image(image));
    cx.guarded(Opcode::Image, ty, &[handle])
}

fn texture_query(cx: &mut Context, name: &str, args: &[ExprId], image: Image) -> Checked<ExprId> {
    let mut form = Form::default();
    let (opcode, ty, gate) = match name {
        "textureSize" if has_levels(image) => {
            form.required.push((Role::Lod, Type::I32));
            (Opcode::ImageQuerySizeLod, size_type(image), Gate::OPEN)
        }
        "textureSize" => (Opcode::ImageQuerySize, size_type(image), Gate::OPEN),
        "textureQueryLevels" if has_levels(image) => (
            Opcode::ImageQueryLevels,
            Type::I32,
            gate!(430, NEVER, ARB_texture_query_levels),
        ),
        "textureSamples" if image.multisampled => (
            Opcode::ImageQuerySamples,
            Type::I32,
            gate!(450, NEVER, ARB_shader_texture_image_samples),
        ),
        "textureQueryLod" | "textureQueryLOD" if has_levels(image) => {
            pipeline::require_derivatives(cx, "`textureQueryLod`")?;
            form.required
                .push((Role::Coordinate, floats(dimensions(image))));
            (
                Opcode::ImageQueryLod,
                floats(2),
                gate!(400, NEVER, ARB_texture_query_lod),
            )
        }
        "fragmentMaskFetchAMD" | "fragmentFetchAMD" if image.multisampled => {
            form.required
                .push_each((!image.storage).then_some((Role::Coordinate, size_type(image))));
            if name == "fragmentFetchAMD" {
                form.required.push((Role::Sample, Type::U32));
                (
                    Opcode::FragmentFetchAMD,
                    Type::vector(image.texel, 4),
                    gate!(AMD_shader_fragment_mask),
                )
            } else {
                (
                    Opcode::FragmentMaskFetchAMD,
                    Type::U32,
                    gate!(AMD_shader_fragment_mask),
                )
            }
        }
        _ => return Err(unsuitable_image(cx, name, args)),
    };
    cx.language
        .require(&gate, cx.span, format_args!("`{name}`"))?;
    let mut operands = vec![if opcode == Opcode::ImageQueryLod {
        args[0]
    } else {
        without_sampler(cx, args[0])
    }];
    operands.push_each(
        image
            .storage
            .then(|| cx.scalar(Type::vector(Scalar::I32, 2), 0)),
    );
    operands.push_each(bind(cx, name, args, &form)?.0.iter().map(|entry| entry.1));
    Ok(cx.guarded(opcode, ty, &operands))
}

/// Checks that this lookup exists for this kind of image, and is enabled.
fn check_lookup(
    cx: &Context,
    name: &str,
    args: &[ExprId],
    image: Image,
    is: &Features,
) -> Checked<()> {
    let is_cube = image.dim == Dim::Cube;
    let is_layered_2d = image.arrayed && image.dim != Dim::Dim1D;
    let exists = if is.fetch {
        !is_cube
            && !image.shadow
            && !(is.offset && (image.multisampled || image.dim == Dim::Buffer))
    } else {
        !image.multisampled
            && image.dim != Dim::Buffer
            && !(is_cube && (is.offset || is.offsets))
            && !(is.projects && (is_cube || image.arrayed))
            && !(is.gather && matches!(image.dim, Dim::Dim1D | Dim::Dim3D))
            && !((is.lod || is.clamps) && image.dim == Dim::Rect)
            && !(image.shadow && is.gather && is.lod)
            && !(is.pattern.is_some() && (image.shadow || image.dim != Dim::Dim2D))
    };
    if !exists || (is.sparse && matches!(image.dim, Dim::Dim1D | Dim::Buffer)) {
        return Err(unsuitable_image(cx, name, args));
    }
    let gate = match () {
        _ if is.pattern.is_some() => gate!(QCOM_image_processing3),
        _ if is.gather && is.lod => gate!(AMD_texture_gather_bias_lod),
        _ if is.clamps => gate!(ARB_sparse_texture_clamp),
        _ if is.sparse => gate!(ARB_sparse_texture2),
        _ if is.offsets => gate!(400, 320, ARB_gpu_shader5 | EXT_gpu_shader5),
        _ if is.gather => gate!(400, 0, ARB_texture_gather | ARB_gpu_shader5),
        _ if is.lod && image.shadow && (is_cube || is_layered_2d) => {
            gate!(EXT_texture_shadow_lod)
        }
        _ => return Ok(()),
    };
    cx.language.require(
        &gate,
        cx.span,
        format_args!("`{name}` on `{}`", cx.type_name(cx.ty(args[0]))),
    )
}

fn lookup_form(
    cx: &mut Context,
    name: &str,
    args: &[ExprId],
    image: Image,
    is: &Features,
) -> Checked<Form> {
    check_lookup(cx, name, args, image, is)?;
    let dims = dimensions(image);
    let mut form = Form::default();
    let placing = dims + u32::from(image.arrayed);
    let has_separate_reference = image.shadow && (is.gather || placing == 4);
    let coordinate = match () {
        _ if is.fetch => Type::vector(Scalar::I32, placing),
        _ if is.projects
            && (image.shadow || args.get(1).is_some_and(|&arg| cx.ty(arg).rows() == 4)) =>
        {
            floats(4)
        }
        _ if is.projects => floats(dims + 1),
        _ if image.shadow && !has_separate_reference => floats((placing + 1).max(3)),
        _ => floats(placing),
    };
    let offsets = if is.offsets {
        cx.array_of(Type::vector(Scalar::I32, 2), 4)
    } else {
        Type::VOID
    };
    let texel = if image.shadow && !is.gather {
        Type::F32
    } else {
        Type::vector(image.texel, 4)
    };
    let required = [
        (true, Role::Coordinate, coordinate),
        (has_separate_reference, Role::Reference, Type::F32),
        (is.lod, Role::Lod, Type::F32),
        (is.fetch && has_levels(image), Role::Lod, Type::I32),
        (image.multisampled, Role::Sample, Type::I32),
        (is.gradients, Role::GradientX, floats(dims)),
        (is.gradients, Role::GradientY, floats(dims)),
        (is.offset, Role::Offset, Type::vector(Scalar::I32, dims)),
        (is.offsets, Role::Offsets, offsets),
        (is.clamps, Role::Clamp, Type::F32),
        (is.sparse, Role::Texel, texel),
    ];
    for (is_present, role, ty) in required {
        if is_present {
            form.required.push((role, ty));
        }
    }
    if is.gather && !image.shadow {
        form.optional.push((Role::Component, Type::I32));
    }
    let takes_bias = !(is.fetch
        || is.lod
        || is.gradients
        || image.dim == Dim::Rect
        || (is.gather && image.shadow));
    if takes_bias
        && is.pattern.is_none()
        && (!is.gather || cx.language.is_open(&gate!(AMD_texture_gather_bias_lod)))
    {
        form.optional.push((Role::Bias, Type::F32));
    }
    Ok(form)
}

/// The coordinate as SPIR-V takes it, and the depth to compare with.
fn split_coordinate(
    cx: &mut Context,
    image: Image,
    is: &Features,
    bound: &Bound,
) -> (ExprId, Option<ExprId>) {
    let given = bound.0[0].1;
    let size = cx.ty(given).rows();
    let dims = dimensions(image);
    let reference = match bound.get(Role::Reference) {
        None if image.shadow => Some(cx.extract(given, if is.projects { 2 } else { size - 1 })),
        reference => reference,
    };
    if !is.projects || size == dims + 1 {
        return (given, reference);
    }
    let lanes = if dims == 1 {
        [0, 3, 0, 0]
    } else {
        [0, 1, 3, 0]
    };
    (
        cx.op(
            shaderkiln_ir::Op::Shuffle(lanes),
            floats(dims + 1),
            &[given, given],
        ),
        reference,
    )
}

/// The optional operands of a lookup, after their mask; and whether they give the level of
/// detail.
fn lookup_operands(
    cx: &mut Context,
    image: Image,
    is: &Features,
    bound: &Bound,
) -> Checked<(Vec<ExprId>, bool)> {
    let mut lod = bound.get(Role::Lod);
    if bound.get(Role::Bias).is_some() || (is.clamps && !is.gradients) {
        pipeline::require_derivatives(cx, "a bias or a clamp")?;
        if image.shadow
            && image.arrayed
            && image.dim != Dim::Dim1D
            && bound.get(Role::Bias).is_some()
        {
            cx.language.require(
                &gate!(EXT_texture_shadow_lod),
                cx.span,
                "a bias on an array of shadow maps",
            )?;
        }
    } else if lod.is_none()
        && !(is.fetch || is.gather || is.gradients || pipeline::has_derivatives(cx))
    {
        lod = Some(cx.small_number(Type::F32, 0));
    }
    if is.gather && (lod.is_some() || bound.get(Role::Bias).is_some()) {
        cx.add_capability(Capability::ImageGatherBiasLodAMD);
    }
    let offset = bound.get(Role::Offset);
    let offsets = bound.get(Role::Offsets);
    let variable_offset = offset.filter(|&offset| cx.constant_value(offset).is_none());
    if let Some(offset) = variable_offset {
        let gate = if is.pattern.is_some() {
            cx.add_capability(Capability::ImageGatherExtended);
            Gate::OPEN
        } else if is.gather {
            gate!(400, 320, ARB_gpu_shader5 | EXT_gpu_shader5)
        } else {
            gate!(EXT_texture_offset_non_const)
        };
        cx.language.require(
            &gate,
            cx.tree[offset].span,
            "an offset that is not constant",
        )?;
    }
    if let Some(offsets) = offsets.filter(|&offsets| cx.constant_value(offsets).is_none()) {
        return Err(cx.not_constant(offsets, "the offsets"));
    }
    let in_mask_order = [
        (Operands::Bias, bound.get(Role::Bias)),
        (Operands::Lod, lod),
        (Operands::Grad, bound.get(Role::GradientX)),
        (Operands::Grad, bound.get(Role::GradientY)),
        (
            if variable_offset.is_some() {
                Operands::Offset
            } else {
                Operands::ConstOffset
            },
            offset,
        ),
        (Operands::ConstOffsets, offsets),
        (Operands::Sample, bound.get(Role::Sample)),
        (Operands::MinLod, bound.get(Role::Clamp)),
    ];
    let mut mask = 0;
    let mut operands = Vec::new();
    for (bit, operand) in in_mask_order {
        if let Some(operand) = operand {
            mask |= bit.0;
            operands.push(operand);
        }
    }
    if mask != 0 {
        operands.insert(0, cx.literal(mask));
    }
    Ok((operands, lod.is_some() || is.gradients))
}

fn lookup(
    cx: &mut Context,
    handle: ExprId,
    image: Image,
    is: &Features,
    bound: &Bound,
) -> Checked<ExprId> {
    use Opcode as O;
    let (coordinate, reference) = split_coordinate(cx, image, is, bound);
    let mut operands = Vec::with_capacity(8);
    operands.push(if is.fetch {
        without_sampler(cx, handle)
    } else {
        handle
    });
    operands.push(coordinate);
    operands.push_each(reference);
    if is.gather && !image.shadow {
        let component = bound
            .get(Role::Component)
            .unwrap_or_else(|| cx.scalar(Type::I32, 0));
        if cx.constant_value(component).is_none()
            || cx.constant_bits(component).is_some_and(|index| index > 3)
        {
            refuse!(
                cx.tree[component].span,
                "the component to gather must be a constant from 0 to 3"
            );
        }
        operands.push(component);
    }
    if let Some(pattern) = is.pattern {
        cx.add_capability(if pattern == 0 {
            Capability::ImageGatherLinearQCOM
        } else {
            Capability::ImageGatherExtendedModesQCOM
        });
        cx.add_extension("SPV_QCOM_image_processing3");
        operands.push(cx.scalar(Type::I32, pattern as u64));
    }
    let (optional, is_explicit) = lookup_operands(cx, image, is, bound)?;
    operands.push_each(optional);
    let [plain, sparse] = match (is.projects, image.shadow, is_explicit) {
        _ if is.fetch => [O::ImageFetch, O::ImageSparseFetch],
        _ if is.pattern.is_some() => [O::ImageGatherQCOM; 2],
        (_, false, _) if is.gather => [O::ImageGather, O::ImageSparseGather],
        (_, true, _) if is.gather => [O::ImageDrefGather, O::ImageSparseDrefGather],
        (false, false, false) => [O::ImageSampleImplicitLod, O::ImageSparseSampleImplicitLod],
        (false, false, true) => [O::ImageSampleExplicitLod, O::ImageSparseSampleExplicitLod],
        (false, true, false) => [
            O::ImageSampleDrefImplicitLod,
            O::ImageSparseSampleDrefImplicitLod,
        ],
        (false, true, true) => [
            O::ImageSampleDrefExplicitLod,
            O::ImageSparseSampleDrefExplicitLod,
        ],
        (true, false, false) => [O::ImageSampleProjImplicitLod; 2],
        (true, false, true) => [O::ImageSampleProjExplicitLod; 2],
        (true, true, false) => [O::ImageSampleProjDrefImplicitLod; 2],
        (true, true, true) => [O::ImageSampleProjDrefExplicitLod; 2],
    };
    let texel = if image.shadow && !is.gather {
        Type::F32
    } else {
        Type::vector(image.texel, 4)
    };
    read_texel(cx, [plain, sparse], texel, handle, &operands, bound)
}

/// The instruction that reads a texel; or for a sparse read, the residency code, with the texel
/// written back.
pub(super) fn read_texel(
    cx: &mut Context,
    opcodes: [Opcode; 2],
    texel: Type,
    handle: ExprId,
    operands: &[ExprId],
    bound: &Bound,
) -> Checked<ExprId> {
    let mut in_order = Vec::with_capacity(3 + bound.0.len());
    in_order.push(handle);
    in_order.push_each(
        bound
            .0
            .iter()
            .filter(|entry| entry.0 != Role::Texel)
            .map(|entry| entry.1),
    );
    let Some(place) = bound.get(Role::Texel) else {
        let read = cx.guarded(opcodes[0], texel, operands);
        let read = cx.with_precision(read, cx.tree[handle].precision);
        return Ok(cx.after(&in_order, read));
    };
    let pair = cx.pair_type(Type::I32, texel);
    let pair = cx.guarded(opcodes[1], pair, operands);
    let pair = cx.with_precision(pair, Precision::High);
    let code = cx.extract(pair, 0);
    let value = cx.extract(pair, 1);
    in_order.extend_from_slice(&[common::write_back(cx, place, value)?, code]);
    Ok(cx.sequence(&in_order))
}

/// The number of coordinates that place a texel within one layer.
pub(super) fn dimensions(image: Image) -> u32 {
    match image.dim {
        Dim::Dim1D | Dim::Buffer => 1,
        Dim::Dim3D | Dim::Cube => 3,
        _ => 2,
    }
}

/// The type of `textureSize` and `imageSize`.
pub(super) fn size_type(image: Image) -> Type {
    Type::vector(
        Scalar::I32,
        if image.dim == Dim::Cube {
            2
        } else {
            dimensions(image)
        } + u32::from(image.arrayed),
    )
}

fn has_levels(image: Image) -> bool {
    !image.multisampled && !matches!(image.dim, Dim::Rect | Dim::Buffer)
}

fn floats(size: u32) -> Type {
    Type::vector(Scalar::F32, size)
}
