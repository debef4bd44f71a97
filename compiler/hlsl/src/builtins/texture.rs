//! Textures without a sampler: reading, writing and measuring them.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::spv::{Dim, ImageOperands as Operands, Opcode as O};
use shaderkiln_ir::{Alu, Scalar, Type};

use super::Call;
use crate::check::{Checker, Form, Typed, Val};
use crate::types::{Base, Numeric, ObjectKind, Shape, Texture, Ty};

/// Vulkan's "Standard Sample Locations", in sixteenths of a pixel from its centre. Those for `n`
/// samples start at `n`.
#[rustfmt::skip]
const SAMPLE_POSITIONS: [[i8; 2]; 32] = [
    [0, 0], [0, 0], [4, 4], [-4, -4], [-2, -6], [6, -2], [-6, 2], [2, 6],
    [1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7],
    [1, 1], [-1, -3], [-3, 2], [4, -1], [-5, -2], [2, 5], [5, 3], [3, -5],
    [-2, 6], [0, -7], [-4, -6], [-6, 4], [-8, 0], [7, -4], [6, 7], [-7, -8],
];

impl Checker<'_> {
    /// The kind of a texture, and the type of its texels.
    pub fn texture(&self, ty: Ty) -> Option<(Texture, Numeric)> {
        let object = self.types.as_object(ty)?;
        let ObjectKind::Texture(texture) = object.kind else {
            return None;
        };
        Some((texture, self.types.texel(object.element)?))
    }

    pub(super) fn require_texture(&self, ty: Ty) -> Checked<(Texture, Numeric)> {
        self.texture(ty)
            .ok_or_else(|| fault!(self.cx.span, "expected a texture"))
    }

    /// `image[coordinate]`.
    pub fn texel(
        &mut self,
        image: Typed,
        coordinate: &Val,
        detail: Option<ExprId>,
    ) -> Checked<Val> {
        let (texture, element) = self.require_texture(image.ty)?;
        if matches!(texture.dim, Dim::Cube | Dim::SubpassData) {
            refuse!(
                self.cx.span,
                "`{}` cannot be indexed",
                self.types.name(image.ty)
            );
        }
        let coordinate = self.convert(coordinate, Ty::vector(Base::Uint, texture.coordinates()))?;
        let coordinate = self.cx.convert(coordinate, Scalar::I32);
        if self.buffer_element_type(image.ty) != element.into() && texture.has_levels() {
            return self
                .read_texel(image, coordinate, detail, None, None)
                .map(Val::from);
        }
        Ok(Val {
            ty: element.into(),
            form: Form::Texel {
                image,
                coordinate,
                detail,
            },
        })
    }

    /// Adds those of `optional` that are there, after their mask. They come in the mask's order.
    pub(super) fn add_image_operands(
        &mut self,
        operands: &mut Vec<ExprId>,
        optional: &[(Operands, Option<ExprId>)],
    ) {
        let mask = optional
            .iter()
            .filter(|it| it.1.is_some())
            .fold(0, |mask, it| mask | it.0.0);
        if mask != 0 {
            operands.push(self.cx.literal(mask));
            operands.extend(optional.iter().filter_map(|it| it.1));
        }
    }

    /// Runs the first of `opcodes`, or the sparse second if there is a `status` to write.
    pub(super) fn image_instruction(
        &mut self,
        opcodes: [O; 2],
        ty: Type,
        operands: &[ExprId],
        status: Option<&Val>,
    ) -> Checked<ExprId> {
        let Some(status) = status else {
            return Ok(self.cx.guarded(opcodes[0], ty, operands));
        };
        let pair = self.cx.pair_type(Type::I32, ty);
        let pair = self.cx.guarded(opcodes[1], pair, operands);
        let [code, texel] = [0, 1].map(|index| self.cx.extract(pair, index));
        let store = self.write_back(status, Typed::new(Ty::INT, code))?;
        Ok(self.cx.sequence(&[store, texel]))
    }

    /// The four components that the IR gives for a texel.
    pub(super) fn raw_texel(&self, texture: Texture, element: Numeric) -> Type {
        Type::vector(self.types.image(texture, element.into()).texel, 4)
    }

    pub(super) fn narrowed(&mut self, raw: ExprId, to: Numeric) -> Typed {
        if to.base.is_minimum() {
            self.relaxed.push(raw);
        }
        let kept = self.cx.leading(raw, to.shape.count());
        let kept = self.convert_components(kept, to.base.scalar());
        Typed::new(
            to,
            self.convert_numeric(kept, to.with_shape(Shape::of(to.shape.count())), to),
        )
    }

    pub fn read_texel(
        &mut self,
        image: Typed,
        mut coordinate: ExprId,
        detail: Option<ExprId>,
        offset: Option<ExprId>,
        status: Option<&Val>,
    ) -> Checked<Typed> {
        let (texture, element) = self.require_texture(image.ty)?;
        if let Some(offset) = offset {
            let mut cells = self.cx.scalars(&[offset]);
            cells.resize(texture.coordinates() as usize, self.cx.scalar(Type::I32, 0));
            let offset = self.assemble_cells(
                Numeric::new(Base::Int, Shape::of(texture.coordinates())),
                &cells,
            );
            coordinate = self
                .cx
                .alu(Alu::IAdd, self.cx.ty(coordinate), &[coordinate, offset]);
        }
        let detail = detail.or_else(|| Some(self.cx.scalar(Type::I32, 0)));
        let mut operands = vec![image.expr, coordinate];
        self.add_image_operands(
            &mut operands,
            &[
                (Operands::Lod, detail.filter(|_| texture.has_levels())),
                (Operands::Sample, detail.filter(|_| texture.multisampled)),
            ],
        );
        let opcodes = if texture.is_writable || texture.dim == Dim::SubpassData {
            [O::ImageRead, O::ImageSparseRead]
        } else {
            [O::ImageFetch, O::ImageSparseFetch]
        };
        let raw =
            self.image_instruction(opcodes, self.raw_texel(texture, element), &operands, status)?;
        let texel = self.narrowed(raw, element);
        self.as_element(texel, image.ty)
    }

    /// A texel of `texture` as the type that the source gives it, which may be a struct.
    pub(super) fn as_element(&mut self, texel: Typed, texture: Ty) -> Checked<Typed> {
        let ty = self.buffer_element_type(texture);
        Ok(Typed::new(ty, self.cast(&texel.into(), ty)?))
    }

    pub fn write_texel(
        &mut self,
        image: Typed,
        coordinate: ExprId,
        sample: Option<ExprId>,
        value: ExprId,
    ) -> Checked<ExprId> {
        let (texture, element) = self.require_texture(image.ty)?;
        let raw = self.raw_texel(texture, element);
        // The image's real format may have more components than the type.
        let cells = self.cells(value, element);
        let mut cells: Vec<ExprId> = cells
            .into_iter()
            .map(|cell| {
                self.cx
                    .convert(cell, raw.component().unwrap_or(Scalar::F32))
            })
            .collect();
        cells.resize(4, cells[0]);
        let texel = if self.cx.ty(value) == raw {
            value
        } else {
            self.cx.assemble(raw, &cells)
        };
        let sample = sample
            .or_else(|| Some(self.cx.scalar(Type::I32, 0)))
            .filter(|_| texture.multisampled);
        let mut operands = vec![image.expr, coordinate, texel];
        self.add_image_operands(&mut operands, &[(Operands::Sample, sample)]);
        Ok(self.cx.generic(O::ImageWrite, Type::VOID, &operands))
    }

    pub(super) fn texture_method(&mut self, object: &Val, call: &Call) -> Checked<Typed> {
        let image = self.load(object)?;
        let (texture, _) = self.require_texture(image.ty)?;
        match (call.name, texture.dim) {
            ("SubpassLoad", Dim::SubpassData) => {
                self.require_stage(call.name, &[shaderkiln_ir::Stage::Fragment])?;
                self.require_count(
                    call,
                    usize::from(texture.multisampled)..=usize::from(texture.multisampled),
                )?;
                let here = self.cx.scalar(Type::vector(Scalar::I32, 2), 0);
                let sample = self.convert_all(call.arguments, &[Ty::INT])?.pop();
                self.read_texel(image, here, sample, None, None)
            }
            (_, Dim::SubpassData) | ("Load", Dim::Cube) => Err(self.no_method(image.ty, call)),
            ("Load", _) => self.load_texel(image, texture, call),
            ("GetDimensions", _) => self.dimensions(image, texture, call),
            ("GetSamplePosition", _) if texture.multisampled => self.sample_position(image, call),
            _ if texture.has_levels() => self.sampling_method(object, call),
            _ => Err(self.no_method(image.ty, call)),
        }
    }

    /// Vulkan cannot be asked, so this takes the samples to be at their standard places.
    fn sample_position(&mut self, image: Typed, call: &Call) -> Checked<Typed> {
        self.require_count(call, 1..=1)?;
        let count = self
            .cx
            .guarded(O::ImageQuerySamples, Type::U32, &[image.expr]);
        let sample = self.convert(&call.arguments[0], Ty::UINT)?;
        let end = self.cx.unsigned(SAMPLE_POSITIONS.len() as u32);
        let centre = self.cx.unsigned(0);
        let mut index = self.cx.alu(Alu::IAdd, Type::U32, &[count, sample]);
        for sides in [[sample, count], [index, end]] {
            let is_within = self.cx.alu(Alu::ULessThan, Type::BOOL, &sides);
            index = self
                .cx
                .alu(Alu::Select, Type::U32, &[is_within, index, centre]);
        }
        let float = self.numeric(Ty::FLOAT)?;
        let cells = SAMPLE_POSITIONS.as_flattened().iter().rev();
        let mut cells = cells
            .map(|&it| Typed::new(float, self.number(float, f64::from(it) / 16.0)))
            .collect();
        let ty = self.types.array(
            Ty::vector(Base::Float, 2),
            Some(SAMPLE_POSITIONS.len() as u32),
        );
        let table = Typed::new(ty, self.fill(ty, &mut cells)?);
        let position = self.element(table.into(), index)?;
        self.load(&position)
    }

    fn load_texel(&mut self, image: Typed, texture: Texture, call: &Call) -> Checked<Typed> {
        let required = 1 + usize::from(texture.multisampled);
        let has_offset = !texture.is_writable && texture.dim != Dim::Buffer;
        self.require_count(call, required..=required + usize::from(has_offset) + 1)?;
        let count = texture.coordinates();
        let place = self.convert(
            &call.arguments[0],
            Ty::vector(Base::Int, count + u32::from(texture.has_levels())),
        )?;
        let coordinate = self.cx.leading(place, count);
        let detail = match texture.has_levels() {
            true => Some(self.cx.extract(place, count)),
            false => self
                .convert_all(&call.arguments[1..required], &[Ty::INT])?
                .pop(),
        };
        let offset = call.arguments.get(required).filter(|_| has_offset);
        let offset = offset
            .map(|it| self.convert(it, Ty::vector(Base::Int, texture.dimensions())))
            .transpose()?;
        self.read_texel(
            image,
            coordinate,
            detail,
            offset,
            call.arguments.get(required + usize::from(has_offset)),
        )
    }

    /// The sizes of a level, and how many those are.
    fn image_size(
        &mut self,
        image: ExprId,
        texture: Texture,
        level: Option<ExprId>,
    ) -> (ExprId, u32) {
        let count = texture.coordinates() - u32::from(texture.dim == Dim::Cube);
        let ty = Type::vector(Scalar::I32, count);
        if !texture.has_levels() {
            return (self.cx.guarded(O::ImageQuerySize, ty, &[image]), count);
        }
        let level = level.unwrap_or_else(|| self.cx.scalar(Type::I32, 0));
        (
            self.cx.guarded(O::ImageQuerySizeLod, ty, &[image, level]),
            count,
        )
    }

    fn dimensions(&mut self, image: Typed, texture: Texture, call: &Call) -> Checked<Typed> {
        let count = (texture.coordinates() - u32::from(texture.dim == Dim::Cube)) as usize;
        let (level, places) = match call.arguments {
            [level, places @ ..] if texture.has_levels() && places.len() == count + 1 => {
                (Some(self.convert(level, Ty::INT)?), places)
            }
            places if places.len() == count + usize::from(texture.multisampled) => (None, places),
            _ => return Err(self.unsuitable(call)),
        };
        let size = self.image_size(image.expr, texture, level).0;
        let mut values = self.cx.scalars(&[size]);
        let last = if texture.multisampled {
            O::ImageQuerySamples
        } else {
            O::ImageQueryLevels
        };
        values.push(self.cx.guarded(last, Type::I32, &[image.expr]));
        let stores = places
            .iter()
            .zip(values)
            .map(|(place, value)| self.write_back(place, Typed::new(Ty::INT, value)))
            .collect::<Checked<Vec<_>>>()?;
        Ok(self.void(&stores))
    }
}
