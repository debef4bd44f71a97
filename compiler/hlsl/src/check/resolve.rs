//! From a type as it is written to the type that it is.

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::limits;
use shaderkiln_front::tree::DeclId;

use super::{Argument, Binding, Checker, Declared};
use crate::syntax::{Dimensions, Modifiers, Path, Segment, TemplateArgument, TypeExpr, TypeName};
use crate::types::{Base, BufferKind, Numeric, Object, ObjectKind, Shape, Ty};

const ORDERS: Modifiers = Modifiers::ROW_MAJOR.with(Modifiers::COLUMN_MAJOR);

impl<'a> Checker<'a> {
    pub fn resolve(&mut self, written: &'a TypeExpr) -> Checked<Declared> {
        let mut declared = match &written.name {
            TypeName::Struct(definition) => self.declare_struct(definition)?.into(),
            TypeName::Enum(definition) => self.declare_enum(definition)?.into(),
            TypeName::Path(path) => {
                let found = self.lookup(path)?;
                self.path_type(path, &found)?
                    .ok_or_else(|| self.unknown(path, "type"))?
            }
        };
        if declared.modifiers.has(ORDERS) {
            declared.modifiers |= written.modifiers.without(ORDERS);
        } else {
            declared.modifiers |= written.modifiers;
        }
        if declared.modifiers.has(Modifiers::COHERENT) {
            self.resources.coherent_types.insert(declared.ty);
        }
        if let (true, Ty::Numeric(numeric)) =
            (written.modifiers.has(Modifiers::UNSIGNED), &mut declared.ty)
        {
            numeric.base = numeric.base.unsigned();
        }
        Ok(declared)
    }

    /// `modifiers`, with the order of matrices settled.
    pub fn with_order(&self, modifiers: Modifiers) -> Modifiers {
        if self.options.row_major && !modifiers.has(ORDERS) {
            modifiers | Modifiers::ROW_MAJOR
        } else {
            modifiers
        }
    }

    pub fn type_with_dimensions(
        &mut self,
        written: &'a TypeExpr,
        dimensions: &'a Dimensions,
    ) -> Checked<Declared> {
        let span = self.cx.span;
        let mut declared = self.resolve(written)?;
        declared.ty = self.with_dimensions(declared.ty, dimensions)?;
        self.cx.span = span;
        Ok(declared)
    }

    pub fn with_dimensions(&mut self, mut ty: Ty, dimensions: &'a Dimensions) -> Checked<Ty> {
        for dimension in dimensions.iter().rev() {
            self.require_complete(ty)?;
            let length = dimension
                .as_ref()
                .map(|it| self.unsigned(it, "the length of an array"))
                .transpose()?;
            if length == Some(0) {
                refuse!(self.cx.span, "an array cannot be empty");
            }
            ty = self.types.array(ty, length);
            self.require_within_limits(ty)?;
        }
        Ok(ty)
    }

    pub(super) fn require_within_limits(&self, ty: Ty) -> Checked<()> {
        if self.types.leaves(ty) > limits::TYPE_SIZE / 4 {
            refuse!(self.cx.span, "this type is larger than the limit of 2 GiB");
        }
        if self.types.depth(ty) > limits::TYPE_DEPTH {
            refuse!(
                self.cx.span,
                "this type nests deeper than the limit of {}",
                limits::TYPE_DEPTH
            );
        }
        Ok(())
    }

    /// Refuses a type that no variable can have.
    pub fn require_complete(&self, ty: Ty) -> Checked<()> {
        let is_complete = match ty {
            Ty::Void => false,
            Ty::Struct(id) => self.types.records[id as usize].ir.is_some(),
            _ => !self.types.is_unbounded(ty),
        };
        if !is_complete {
            refuse!(
                self.cx.span,
                "the size of `{}` is not known here",
                self.types.name(ty)
            );
        }
        Ok(())
    }

    /// The type that `path` names, if it names one. `found` are its declarations.
    pub(super) fn path_type(
        &mut self,
        path: &'a Path,
        found: &[DeclId],
    ) -> Checked<Option<Declared>> {
        if self.is_in_vk(path) && self.cx.text(path.last.name.symbol) == "BufferPointer" {
            let arguments = self.template_arguments(&path.last)?;
            return Ok(Some(self.pointer_type(&arguments)?.into()));
        }
        if self.is_in_vk(path) && self.cx.text(path.last.name.symbol) == "ext_result_id" {
            // It only keeps DXC from putting a value in a variable.
            let [Argument::Type(ty)] = self.template_arguments(&path.last)?[..] else {
                refuse!(path.last.name.loc, "`vk::ext_result_id` takes one type");
            };
            return Ok(Some(ty.into()));
        }
        if found.is_empty() && !path.is_qualified()
            || self.is_in_vk(path)
                && self
                    .cx
                    .text(path.last.name.symbol)
                    .starts_with("SubpassInput")
        {
            return Ok(self.builtin_type(&path.last)?.map(Declared::from));
        }
        self.declared_type(&path.last, found)
    }

    pub(super) fn declared_type(
        &mut self,
        segment: &'a Segment,
        found: &[DeclId],
    ) -> Checked<Option<Declared>> {
        for &id in found {
            let template = match *self.names.binding(id) {
                Binding::Failed => return Err(Fault::reported()),
                Binding::Template(template) => Some(template),
                // Within a template, its own name is both the instance and the template.
                Binding::Type(declared) if segment.arguments.is_some() => self
                    .templates
                    .origins
                    .get(&declared.ty)
                    .map(|origin| origin.0),
                Binding::Type(declared) => {
                    self.scopes.refer(segment.name, Some(id));
                    return Ok(Some(declared));
                }
                _ => None,
            };
            if let Some(template) = template {
                self.scopes.refer(segment.name, Some(id));
                let arguments = self.template_arguments(segment)?;
                return self
                    .instantiate_type(template, arguments, segment.name)
                    .map(Some);
            }
        }
        Ok(None)
    }

    fn builtin_type(&mut self, segment: &'a Segment) -> Checked<Option<Ty>> {
        let loc = segment.name.loc;
        let text = self.cx.text(segment.name.symbol);
        if let Some(numeric) = Numeric::named(text, self.options.has_16_bit_types) {
            if numeric.base.scalar().bits() == 16 && !self.options.has_16_bit_types {
                return Err(fault!(loc, "`{text}` needs 16-bit types").help(
                    "add DXC's flag `-enable-16bit-types`, which in a crate goes in `hlsl_flags`",
                ));
            }
            return Ok(Some(numeric.into()));
        }
        let is_matrix = match text {
            "void" => return Ok(Some(Ty::Void)),
            "vector" | "matrix" => text == "matrix",
            _ => {
                return ObjectKind::named(text)
                    .map(|kind| self.object_type(kind, segment))
                    .transpose();
            }
        };
        let arguments = self.template_arguments(segment)?;
        let size = |index: usize| match arguments.get(index) {
            None => Some(4),
            Some(&Argument::Value(size @ 1..=4)) => Some(size as u8),
            Some(_) => None,
        };
        let base = match arguments.first() {
            None => Some(Base::Float),
            Some(Argument::Type(Ty::Numeric(Numeric {
                base,
                shape: Shape::Scalar,
            }))) => Some(*base),
            Some(_) => None,
        };
        match (base, size(1), size(2)) {
            (Some(base), Some(rows), Some(columns)) if is_matrix => Ok(Some(
                Numeric::new(base, Shape::Matrix(rows, columns)).into(),
            )),
            (Some(base), Some(size), _) if !is_matrix => {
                Ok(Some(Numeric::new(base, Shape::Vector(size)).into()))
            }
            _ => refuse!(
                loc,
                "a vector or a matrix takes a scalar type, and sizes from 1 to 4"
            ),
        }
    }

    fn object_type(&mut self, kind: ObjectKind, segment: &'a Segment) -> Checked<Ty> {
        use ObjectKind::*;
        let loc = segment.name.loc;
        let arguments = self.template_arguments(segment)?;
        let (element, count) = match (kind, &arguments[..]) {
            (Texture(_), []) => (Ty::vector(Base::Float, 4), 0),
            (Texture(texture), [Argument::Type(element), ..])
                if self.types.texel(*element).is_some()
                    && (texture.has_levels() || !matches!(element, Ty::Struct(_))) =>
            {
                (*element, 0)
            }
            (Texture(_), [Argument::Type(element), ..]) => refuse!(
                loc,
                "texels of type `{}` are not supported",
                self.types.name(*element)
            ),
            (
                Sampler { .. }
                | AccelerationStructure
                | Buffer {
                    kind: BufferKind::Bytes,
                    ..
                },
                [],
            ) => (Ty::Void, 0),
            (RayQuery, [Argument::Value(flags)]) => (Ty::Void, *flags as u32),
            (
                InputPatch | OutputPatch,
                [Argument::Type(element), Argument::Value(count @ 1..=32)],
            ) => (*element, *count as u32),
            (ConstantBuffer | TextureBuffer, [Argument::Type(element @ Ty::Struct(_))]) => {
                (*element, 0)
            }
            (
                Buffer {
                    kind: BufferKind::Structured | BufferKind::Append | BufferKind::Consume,
                    ..
                }
                | Stream(_),
                [Argument::Type(element)],
            ) if *element != Ty::Void => (*element, 0),
            _ => refuse!(
                loc,
                "these are not the arguments that `{}` takes",
                kind.name()
            ),
        };
        let mut row_major = false;
        if let (
            Buffer { .. },
            Some([TemplateArgument::Type(written, _)]),
            Ty::Numeric(Numeric {
                shape: Shape::Matrix(..),
                ..
            }),
        ) = (
            kind,
            segment.arguments.as_deref(),
            self.types.without_arrays(element),
        ) {
            let modifiers = self.resolve(written)?.modifiers;
            row_major = self.with_order(modifiers).has(Modifiers::ROW_MAJOR);
        }
        let is_ordered = self
            .cx
            .text(segment.name.symbol)
            .starts_with("RasterizerOrdered");
        Ok(self.types.object(Object {
            kind,
            element,
            count,
            row_major,
            is_ordered,
        }))
    }

    /// As a value, a `ConstantBuffer<T>` is its `T`.
    pub fn decayed(&mut self, ty: Ty) -> Ty {
        match self.types.as_object(self.types.without_arrays(ty)) {
            Some(Object {
                kind: ObjectKind::ConstantBuffer | ObjectKind::TextureBuffer,
                element,
                ..
            }) => self.types.with_element(ty, element),
            _ => ty,
        }
    }
}
