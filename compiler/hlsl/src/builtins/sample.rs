//! The methods of textures that take a sampler.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::spv::{Dim, ImageOperands as Operands, Opcode as O};
use shaderkiln_ir::{Image, Op, Scalar, Type, TypeKind};

use super::Call;
use crate::check::{Checker, Typed, Val};
use crate::types::{Base, Numeric, ObjectKind, Shape, Texture, Ty};

/// What every lookup has.
struct Lookup<'c> {
    texture: Texture,
    element: Numeric,
    /// The sampled image, the coordinate, and any depth to compare with.
    operands: Vec<ExprId>,
    compares: bool,
    /// The arguments after those.
    rest: std::slice::Iter<'c, Val>,
}

impl Checker<'_> {
    pub(super) fn sampling_method(&mut self, image: &Val, call: &Call) -> Checked<Typed> {
        let (texture, element) = self.require_texture(image.ty)?;
        let Some(family) = ["Sample", "Gather", "CalculateLevelOfDetail"]
            .into_iter()
            .find(|it| call.name.starts_with(it))
        else {
            return Err(self.no_method(image.ty, call));
        };
        let suffix = &call.name[family.len()..];
        let compares = suffix.starts_with("Cmp");
        let suffix = suffix.trim_start_matches("Cmp");
        let is_query = family.starts_with('C');
        self.require_count(call, 2 + usize::from(compares)..=8)?;
        let sampler = self.types.kind(call.arguments[0].ty);
        if !matches!(sampler, Some(ObjectKind::Sampler { compares: given }) if given == compares || is_query)
        {
            return Err(self.unsuitable(call));
        }
        let sampled = match self.combined_whole(image, &call.arguments[0]) {
            Some(both) => both,
            None => {
                let parts = [self.load(image)?.expr, self.load(&call.arguments[0])?.expr];
                let both = TypeKind::SampledImage(Image {
                    shadow: compares,
                    ..self.types.image(texture, element.into())
                });
                let both = self.cx.module.types.intern(both);
                self.cx.guarded(O::SampledImage, both, &parts)
            }
        };
        let mut operands = vec![sampled];
        let coordinate = Ty::vector(
            Base::Float,
            if is_query {
                texture.dimensions()
            } else {
                texture.coordinates()
            },
        );
        operands.extend(self.convert_all(
            &call.arguments[1..],
            &[coordinate, Ty::FLOAT][..1 + usize::from(compares)],
        )?);
        let rest = call.arguments[operands.len()..].iter();
        let mut lookup = Lookup {
            texture,
            element,
            operands,
            compares,
            rest,
        };
        let result = match (family, suffix) {
            ("Sample", "" | "Bias" | "Level" | "Grad" | "LevelZero")
                if compares || suffix != "LevelZero" =>
            {
                let texel = self.sample(&mut lookup, suffix, call)?;
                if compares {
                    texel
                } else {
                    self.as_element(texel, image.ty)?
                }
            }
            ("Gather", "" | "Red" | "Green" | "Blue" | "Alpha")
                if matches!(texture.dim, Dim::Dim2D | Dim::Cube) =>
            {
                self.gather_texels(&mut lookup, suffix, call)?
            }
            (_, "" | "Unclamped") if is_query => {
                self.require_derivatives(call.name)?;
                let levels = self.cx.guarded(
                    O::ImageQueryLod,
                    Type::vector(Scalar::F32, 2),
                    &lookup.operands,
                );
                Typed::new(
                    Ty::FLOAT,
                    self.cx.extract(levels, u32::from(!suffix.is_empty())),
                )
            }
            _ => return Err(self.no_method(image.ty, call)),
        };
        match lookup.rest.next() {
            Some(_) => Err(self.unsuitable(call)),
            None => Ok(result),
        }
    }

    fn optional(
        &mut self,
        lookup: &mut Lookup,
        is_allowed: bool,
        ty: Ty,
    ) -> Checked<Option<ExprId>> {
        let argument = if is_allowed { lookup.rest.next() } else { None };
        argument.map(|it| self.convert(it, ty)).transpose()
    }

    fn sample(&mut self, lookup: &mut Lookup, kind: &str, call: &Call) -> Checked<Typed> {
        let texture = lookup.texture;
        let required =
            usize::from(matches!(kind, "Bias" | "Level")) + 2 * usize::from(kind == "Grad");
        if lookup.rest.len() < required {
            return Err(self.unsuitable(call));
        }
        let is_explicit = !matches!(kind, "" | "Bias");
        if !is_explicit {
            self.require_derivatives(call.name)?;
        }
        let slope = Ty::vector(Base::Float, texture.dimensions());
        let bias = self.optional(lookup, kind == "Bias", Ty::FLOAT)?;
        let level = self
            .optional(lookup, kind == "Level", Ty::FLOAT)?
            .or_else(|| (kind == "LevelZero").then(|| self.cx.scalar(Type::F32, 0)));
        let across = self.optional(lookup, kind == "Grad", slope)?;
        let down = self.optional(lookup, kind == "Grad", slope)?;
        let offset = self.optional(
            lookup,
            texture.dim != Dim::Cube,
            Ty::vector(Base::Int, texture.dimensions()),
        )?;
        let least_level = self.optional(lookup, level.is_none(), Ty::FLOAT)?;
        // An offset that is not constant yet becomes so when the driver has unrolled the loops.
        let optional = [
            (Operands::Bias, bias),
            (Operands::Lod, level),
            (Operands::Grad, across),
            (Operands::Grad, down),
            (Operands::ConstOffset, offset),
            (Operands::MinLod, least_level),
        ];
        self.add_image_operands(&mut lookup.operands, &optional);
        let opcodes = match (lookup.compares, is_explicit) {
            (false, false) => [O::ImageSampleImplicitLod, O::ImageSparseSampleImplicitLod],
            (false, true) => [O::ImageSampleExplicitLod, O::ImageSparseSampleExplicitLod],
            (true, false) => [
                O::ImageSampleDrefImplicitLod,
                O::ImageSparseSampleDrefImplicitLod,
            ],
            (true, true) => [
                O::ImageSampleDrefExplicitLod,
                O::ImageSparseSampleDrefExplicitLod,
            ],
        };
        let raw = self.raw_texel(texture, lookup.element);
        if lookup.compares && raw.component_type() != Type::F32 {
            refuse!(self.cx.span, "`{}` needs a texture of floats", call.name);
        }
        let ty = if lookup.compares { Type::F32 } else { raw };
        let value = self.image_instruction(opcodes, ty, &lookup.operands, lookup.rest.next())?;
        Ok(if lookup.compares {
            Typed::new(Ty::FLOAT, value)
        } else {
            self.narrowed(value, lookup.element)
        })
    }

    fn gather_texels(&mut self, lookup: &mut Lookup, channel: &str, call: &Call) -> Checked<Typed> {
        let channel = ["Green", "Blue", "Alpha"]
            .iter()
            .position(|it| *it == channel)
            .map_or(0, |index| index + 1);
        if lookup.compares && channel > 0 {
            refuse!(
                self.cx.span,
                "`{}` is not supported: Vulkan compares only the red channel",
                call.name
            );
        }
        if !lookup.compares {
            lookup
                .operands
                .push(self.cx.scalar(Type::I32, channel as u64));
        }
        let mut offsets = Vec::new();
        for _ in 0..if lookup.rest.len() >= 4 { 4 } else { 1 } {
            offsets.push(self.optional(
                lookup,
                lookup.texture.dim != Dim::Cube,
                Ty::vector(Base::Int, 2),
            )?);
        }
        let opcodes = if lookup.compares {
            [O::ImageDrefGather, O::ImageSparseDrefGather]
        } else {
            [O::ImageGather, O::ImageSparseGather]
        };
        let raw = self.raw_texel(lookup.texture, lookup.element);
        let status = lookup.rest.next();
        let mut gathered = Vec::new();
        let constants: Vec<ExprId> = offsets
            .iter()
            .flatten()
            .copied()
            .filter(|&it| self.cx.constant_value(it).is_some())
            .collect();
        let mut bit = Operands::ConstOffset;
        if constants.len() == 4 {
            let ty = self.cx.array_of(Type::vector(Scalar::I32, 2), 4);
            offsets = vec![Some(self.cx.op(Op::Construct, ty, &constants))];
            bit = Operands::ConstOffsets;
        } else if offsets.len() == 4 && status.is_some() {
            refuse!(
                self.cx.span,
                "a status is not supported with four offsets that are not constant"
            );
        }
        for offset in offsets {
            let bit = if offset.is_some_and(|it| self.cx.constant_value(it).is_none()) {
                Operands::Offset
            } else {
                bit
            };
            let mut operands = lookup.operands.clone();
            self.add_image_operands(&mut operands, &[(bit, offset)]);
            gathered.push(self.image_instruction(opcodes, raw, &operands, status)?);
        }
        if gathered.len() == 4 {
            let cells: Vec<ExprId> = (0..)
                .zip(&gathered)
                .map(|(lane, &texels)| self.cx.extract(texels, lane))
                .collect();
            gathered[0] = self.cx.assemble(raw, &cells);
        }
        Ok(self.narrowed(gathered[0], lookup.element.with_shape(Shape::Vector(4))))
    }
}
