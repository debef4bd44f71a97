//! `GL_NV_shader_texture_footprint`: asking which texels a lookup would read.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::{Bulk, Contents, Field, Record};
use shaderkiln_front::scope::{Entity, Name, Scopes};
use shaderkiln_front::tree::{ExprId, Marks, Precision};
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{Dim, ImageOperands as Operands, Opcode};
use shaderkiln_ir::{Member, Op, Scalar, Struct, Type};

use super::texture::{Form, Role, dimensions};
use super::{pipeline, texture};
use crate::language::{Context, Footprint};

#[rustfmt::skip]
pub(super) const NAMES: &[&str] = &[
    "textureFootprintNV", "textureFootprintClampNV", "textureFootprintLodNV",
    "textureFootprintGradNV", "textureFootprintGradClampNV",
];

/// Declares `gl_TextureFootprint2DNV` and `gl_TextureFootprint3DNV`, unless that has been done.
pub(crate) fn declare_footprints(cx: &mut Context, scopes: &mut Scopes, loc: Loc) {
    for size in 2 + cx.language.footprints.len() as u32..=3 {
        let position = Type::vector(Scalar::U32, size);
        let mask = Type::vector(Scalar::U32, 2);
        let fields = [
            ("anchor", position),
            ("offset", position),
            ("mask", mask),
            ("lod", Type::U32),
            ("granularity", Type::U32),
        ];
        let mut record = Record {
            contents: Contents::INTEGER,
            bulk: Bulk { bytes: 0, depth: 1 },
            ..Record::default()
        };
        for (index, (name, ty)) in (0..).zip(fields) {
            let name = cx.symbols.intern(name);
            record.bulk.bytes += cx.measure(ty).bytes;
            record.by_name.insert(name, index);
            record.fields.push(Field {
                name,
                loc,
                declaration: None,
                precision: Precision::High,
                marks: Marks::NONE,
                implied_length: 0,
            });
        }
        let name = format!("gl_TextureFootprint{size}DNV");
        let symbol = cx.symbols.intern(&name);
        let mut members = fields.map(|(name, ty)| Member::new(name, ty)).to_vec();
        let declared = cx.module.types.add_struct(Struct {
            name,
            members: members.clone(),
            ..Struct::default()
        });
        members.insert(0, Member::new("", Type::BOOL));
        let result = cx.module.types.add_struct(Struct {
            members,
            ..Struct::default()
        });
        cx.records.insert(declared, record);
        scopes.bind(Name { symbol, loc }, Entity::Type(declared));
        cx.language.footprints.push(Footprint { declared, result });
    }
}

pub(super) fn footprint_function(cx: &mut Context, name: &str, args: &[ExprId]) -> Checked<ExprId> {
    cx.language.require(
        &gate!(NV_shader_texture_footprint),
        cx.span,
        format_args!("`{name}`"),
    )?;
    let sampler = args
        .first()
        .and_then(|&arg| cx.as_image(cx.ty(arg)))
        .filter(|&(image, is_combined)| {
            let is_plain = !image.arrayed
                && !image.shadow
                && !image.multisampled
                && image.texel == Scalar::F32;
            is_combined && is_plain && matches!(image.dim, Dim::Dim2D | Dim::Dim3D)
        });
    let Some(size) = sampler
        .map(|(image, _)| dimensions(image))
        .filter(|&size| size == 2 || !name.contains("Grad"))
    else {
        return Err(texture::unsuitable_image(cx, name, args));
    };
    let footprint = cx.language.footprints[size as usize - 2];
    let bound = texture::bind(
        cx,
        name,
        args,
        &footprint_form(name, size, footprint.declared),
    )?;
    let mut lod = bound.get(Role::Lod);
    if lod.is_none() && bound.get(Role::GradientX).is_none() && !pipeline::has_derivatives(cx) {
        if bound.get(Role::Bias).or(bound.get(Role::Clamp)).is_some() {
            pipeline::require_derivatives(cx, &format!("this form of `{name}`"))?;
        }
        lod = Some(cx.small_number(Type::F32, 0));
    }
    let optional = [
        (Operands::Bias, bound.get(Role::Bias)),
        (Operands::Lod, lod),
        (Operands::Grad, bound.get(Role::GradientX)),
        (Operands::Grad, bound.get(Role::GradientY)),
        (Operands::MinLod, bound.get(Role::Clamp)),
    ];
    let mask = optional
        .iter()
        .filter(|entry| entry.1.is_some())
        .fold(0, |mask, entry| mask | entry.0.0);
    let mut operands = vec![args[0], bound.0[0].1];
    operands.push_each(
        bound
            .0
            .iter()
            .filter(|entry| entry.0 == Role::Data)
            .map(|entry| entry.1),
    );
    operands.push_each((mask != 0).then(|| cx.literal(mask)));
    operands.push_each(optional.iter().filter_map(|entry| entry.1));
    let result = cx.guarded(Opcode::ImageSampleFootprintNV, footprint.result, &operands);

    let members = (1..6).map(|index| cx.extract(result, index)).collect_vec();
    let value = cx.op(Op::Construct, footprint.declared, &members);
    let mut steps: Vec<ExprId> = bound
        .0
        .iter()
        .filter(|entry| entry.0 != Role::Texel)
        .map(|entry| entry.1)
        .collect_vec();
    steps.push_each(bound.get(Role::Texel).map(|place| cx.store(place, value)));
    steps.push(cx.extract(result, 0));
    Ok(cx.sequence(&steps))
}

/// The parameters after the sampler. The two of `Role::Data` are the granularity, and whether the
/// coarser level is meant.
fn footprint_form(name: &str, size: u32, footprint: Type) -> Form {
    let position = Type::vector(Scalar::F32, size);
    let mut form = Form {
        required: vec![(Role::Coordinate, position)],
        optional: Vec::new(),
    };
    if name.contains("Grad") {
        form.required
            .extend_from_slice(&[(Role::GradientX, position), (Role::GradientY, position)]);
    } else if name.contains("Lod") {
        form.required.push((Role::Lod, Type::F32));
    } else {
        form.optional.push((Role::Bias, Type::F32));
    }
    form.required
        .push_each(name.contains("Clamp").then_some((Role::Clamp, Type::F32)));
    form.required.extend_from_slice(&[
        (Role::Data, Type::I32),
        (Role::Data, Type::BOOL),
        (Role::Texel, footprint),
    ]);
    form
}
