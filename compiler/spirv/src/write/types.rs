//! Types. One IR type can need several in SPIR-V, since a [`Form`] also shapes it.

use shaderkiln_ir::lean::Few;
use shaderkiln_ir::spv::{
    Capability, Decoration, Dim, FPEncoding, ImageFormat, Opcode, StorageClass,
};
use shaderkiln_ir::{GenericType, Image, Scalar, Struct, Traits, Type, TypeKind};

use super::Writer;
use super::decorations::Target;
use super::needs::Narrow;

/// What a variable adds to the types of everything within it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Form {
    /// Under an explicit layout, a boolean is an integer.
    pub explicit: bool,
    pub format: ImageFormat,
}

impl Form {
    pub const EXPLICIT: Form = Form {
        explicit: true,
        format: ImageFormat::Unknown,
    };
}

pub fn has_offsets(definition: &Struct) -> bool {
    definition
        .members
        .first()
        .is_some_and(|member| member.offset.is_some())
}

impl Writer<'_> {
    /// The id of the declaration with this opcode and key; or, as an error, a new id that the
    /// caller must declare.
    pub(super) fn find_or_reserve(
        &mut self,
        opcode: Opcode,
        first: &[u32],
        rest: &[u32],
    ) -> Result<u32, u32> {
        match self.declared.find(opcode, first, rest, Some(self.next_id)) {
            Some(id) => Ok(id),
            None => Err(self.new_id()),
        }
    }

    /// The one type with this opcode and these operands.
    pub(super) fn declare_type(&mut self, opcode: Opcode, operands: &[u32]) -> u32 {
        self.find_or_reserve(opcode, operands, &[])
            .unwrap_or_else(|id| {
                self.globals.add_joined(opcode, &[id], operands);
                id
            })
    }

    /// The one global value of type `ty` with this opcode and these operands.
    pub(super) fn declare_value(&mut self, opcode: Opcode, ty: u32, operands: &[u32]) -> u32 {
        self.find_or_reserve(opcode, &[ty], operands)
            .unwrap_or_else(|id| {
                self.globals.add_joined(opcode, &[ty, id], operands);
                id
            })
    }

    #[inline(always)]
    pub(super) fn ty(&mut self, ty: Type) -> u32 {
        match self.type_ids[ty.0 as usize] {
            0 => self.new_type(ty),
            id => id,
        }
    }

    /// The type of memory that holds a `ty` within a variable of this form.
    pub(super) fn formed(&mut self, ty: Type, form: Form) -> u32 {
        if ty.is_numeric() {
            let is_widened = form.explicit && matches!(ty.component(), Some(Scalar::Bool));
            return self.ty(if is_widened {
                ty.with_component(Scalar::U32)
            } else {
                ty
            });
        }
        match self.module.types.kind(ty) {
            kind @ (TypeKind::Array { .. } | TypeKind::Image(_)) if form.format.0 != 0 => {
                self.structural(kind, form)
            }
            _ => self.ty(ty),
        }
    }

    pub(super) fn storage_class(&self, storage: StorageClass) -> StorageClass {
        if self.uses_buffer_blocks && storage == StorageClass::StorageBuffer {
            StorageClass::Uniform
        } else {
            storage
        }
    }

    pub(super) fn pointer(&mut self, pointee: u32, storage: StorageClass) -> u32 {
        let storage = self.storage_class(storage);
        self.needs.entry(storage.entry());
        self.declare_type(Opcode::TypePointer, &[storage.0, pointee])
    }

    fn new_type(&mut self, ty: Type) -> u32 {
        let types = &self.module.types;
        self.open_types += 1;
        let id = match types.kind(ty) {
            TypeKind::Numeric => self.numeric(ty),
            TypeKind::Struct(_) => types
                .as_struct(ty)
                .map_or(0, |definition| self.structure(ty, definition)),
            TypeKind::Generic(_) => types
                .as_generic(ty)
                .map_or(0, |generic| self.generic_type(generic)),
            TypeKind::Pointer {
                pointee,
                storage: StorageClass::PhysicalStorageBuffer,
            } => self.physical(ty, pointee),
            kind => self.structural(kind, Form::default()),
        };
        self.type_ids[ty.index()] = id;
        // This is the outermost type, so nothing that a pointer leads back to is half written.
        if self.open_types == 1 {
            self.complete_pointers();
        }
        self.open_types -= 1;
        id
    }

    /// A pointer within another type may lead back to it, so its pointee waits until that type is
    /// complete.
    fn physical(&mut self, ty: Type, pointee: Type) -> u32 {
        let storage = StorageClass::PhysicalStorageBuffer;
        self.needs
            .capability(Capability::PhysicalStorageBufferAddresses);
        self.store_narrow(pointee, storage, true);
        if self.module.types.as_struct(pointee).is_none() {
            let pointee = self.formed(pointee, Form::EXPLICIT);
            return self.pointer(pointee, storage);
        }
        // Copying a struct member by member may have declared it already.
        let key = [storage.0, self.type_ids[pointee.index()]];
        if let Some(id) = self.declared.find(Opcode::TypePointer, &key, &[], None) {
            return id;
        }
        let id = self.new_id();
        if self.open_types > 1 || self.type_ids[pointee.index()] == 0 {
            self.globals
                .add(Opcode::TypeForwardPointer, &[id, storage.0]);
        }
        self.forward_pointers.push(ty);
        id
    }

    fn complete_pointers(&mut self) {
        while let Some(ty) = self.forward_pointers.pop() {
            let Some((pointee, storage)) = self.module.types.as_pointer(ty) else {
                continue;
            };
            let id = self.type_ids[ty.index()];
            let pointee_id = self.ty(pointee);
            self.globals
                .add(Opcode::TypePointer, &[id, storage.0, pointee_id]);
            self.declared
                .find(Opcode::TypePointer, &[storage.0, pointee_id], &[], Some(id));
            if self
                .module
                .types
                .as_struct(pointee)
                .is_some_and(|definition| definition.block)
            {
                self.decorate_once(pointee_id, Decoration::Block);
            }
        }
    }

    fn numeric(&mut self, ty: Type) -> u32 {
        if ty.is_matrix() {
            let column = self.ty(ty.column_type());
            return self.declare_type(Opcode::TypeMatrix, &[column, ty.columns()]);
        } else if ty.is_vector() {
            let component = self.ty(ty.component_type());
            return self.declare_type(Opcode::TypeVector, &[component, ty.rows()]);
        }
        let scalar = ty.component().unwrap_or(Scalar::Bool);
        self.needs.declared |= Narrow::of(scalar);
        let encoding = match scalar {
            Scalar::BF16 => Some(FPEncoding::BFloat16KHR),
            Scalar::F8E4M3 => Some(FPEncoding::Float8E4M3EXT),
            Scalar::F8E5M2 => Some(FPEncoding::Float8E5M2EXT),
            _ if scalar.is_microscaling() => Some(self.microscaling_encoding(scalar)),
            _ => None,
        };
        if scalar.bits() == 64 {
            self.needs.capability(if scalar.is_float() {
                Capability::Float64
            } else {
                Capability::Int64
            });
        }
        if let Some(encoding) = encoding {
            self.needs.entry(encoding.entry());
            self.declare_type(Opcode::TypeFloat, &[scalar.bits(), encoding.0])
        } else if scalar.is_float() {
            self.declare_type(Opcode::TypeFloat, &[scalar.bits()])
        } else if scalar.is_integer() {
            self.declare_type(Opcode::TypeInt, &[scalar.bits(), scalar.is_signed().into()])
        } else {
            self.declare_type(Opcode::TypeBool, &[])
        }
    }

    fn microscaling_encoding(&mut self, scalar: Scalar) -> FPEncoding {
        let (encoding, capability) = match scalar {
            Scalar::F6E2M3 => (FPEncoding::Float6E2M3EXT, Capability::Float6EXT),
            Scalar::F6E3M2 => (FPEncoding::Float6E3M2EXT, Capability::Float6EXT),
            Scalar::F4E2M1 => (FPEncoding::Float4E2M1EXT, Capability::Float4EXT),
            Scalar::F8E8M0 => (
                FPEncoding::Float8UnsignedE8M0EXT,
                Capability::Float8UnsignedE8M0EXT,
            ),
            _ => (FPEncoding::MXInt8EXT, Capability::MXInt8EXT),
        };
        self.needs.capability(capability);
        self.needs.extension("SPV_EXT_ocp_microscaling_types");
        encoding
    }

    /// A type that is the same wherever its parts are, unlike a struct.
    fn structural(&mut self, kind: TypeKind, form: Form) -> u32 {
        match kind {
            TypeKind::Array {
                element,
                length,
                stride,
            } => {
                let explicit = stride.is_some();
                let mut operands = Few::EMPTY;
                operands.push(self.formed(element, Form { explicit, ..form }));
                if let Some(length) = length {
                    operands.push(self.id(length));
                }
                let opcode = if length.is_some() {
                    Opcode::TypeArray
                } else {
                    Opcode::TypeRuntimeArray
                };
                // The stride is a decoration, so arrays that differ in it need ids of their own.
                self.find_or_reserve(opcode, &operands, &[stride.unwrap_or(0)])
                    .unwrap_or_else(|id| {
                        self.globals.add_joined(opcode, &[id], &operands);
                        if let Some(stride) = stride {
                            self.decorate(id, Decoration::ArrayStride, &[stride]);
                        }
                        id
                    })
            }
            TypeKind::Pointer { pointee, storage } => {
                let pointee = self.formed(
                    pointee,
                    Form {
                        explicit: is_always_explicit(storage),
                        ..form
                    },
                );
                self.pointer(pointee, storage)
            }
            TypeKind::Image(image) => self.image(image, form.format),
            TypeKind::SampledImage(image) => {
                let image = self.image(image, ImageFormat::Unknown);
                self.declare_type(Opcode::TypeSampledImage, &[image])
            }
            TypeKind::Sampler { .. } => self.declare_type(Opcode::TypeSampler, &[]),
            _ => self.declare_type(Opcode::TypeVoid, &[]),
        }
    }

    fn image(&mut self, image: Image, format: ImageFormat) -> u32 {
        let Image {
            texel,
            dim,
            shadow,
            arrayed,
            multisampled,
            storage,
        } = image;
        let is_attachment = dim == Dim::SubpassData || dim == Dim::TileImageDataEXT;
        // These follow from combinations of operands, which the grammar cannot state.
        for &(capability, is_needed) in &[
            (Capability::Image1D, storage && dim == Dim::Dim1D),
            (Capability::ImageRect, storage && dim == Dim::Rect),
            (Capability::ImageBuffer, storage && dim == Dim::Buffer),
            (Capability::SampledCubeArray, arrayed && dim == Dim::Cube),
            (
                Capability::ImageCubeArray,
                storage && arrayed && dim == Dim::Cube,
            ),
            (
                Capability::StorageImageMultisample,
                storage && multisampled && !is_attachment,
            ),
            (Capability::ImageMSArray, storage && multisampled && arrayed),
            (Capability::Int64ImageEXT, texel.bits() == 64),
            (Capability::Float16ImageAMD, texel == Scalar::F16),
        ] {
            if is_needed {
                self.needs.capability(capability);
            }
        }
        self.needs.computed |= Narrow::of(texel);
        self.needs.entry(dim.entry());
        self.needs.entry(format.entry());
        let texel = self.ty(Type::scalar(texel));
        let usage = 1 + u32::from(storage);
        let operands = [
            texel,
            dim.0,
            shadow.into(),
            arrayed.into(),
            multisampled.into(),
            usage,
            format.0,
        ];
        self.declare_type(Opcode::TypeImage, &operands)
    }

    fn generic_type(&mut self, generic: &GenericType) -> u32 {
        let operands = self.ids(&generic.operands);
        let narrow = generic
            .element
            .map_or(Narrow::NONE, |element| self.narrow(element));
        self.needs.computed |= narrow;
        if generic.opcode == Opcode::TypeCooperativeMatrixKHR {
            if narrow.has(Narrow::BFLOAT16) {
                self.needs
                    .capability(Capability::BFloat16CooperativeMatrixKHR);
            } else if narrow.has(Narrow::FLOAT8) {
                self.needs
                    .capability(Capability::Float8CooperativeMatrixEXT);
            }
        }
        self.needs.entry(generic.opcode.entry());
        self.declare_type(generic.opcode, &operands)
    }

    fn structure(&mut self, ty: Type, definition: &Struct) -> u32 {
        let form = Form {
            explicit: has_offsets(definition),
            ..Form::default()
        };
        let mut members = Vec::with_capacity(definition.members.len());
        for member in &definition.members {
            members.push(self.formed(member.ty, form));
        }
        let id = self.new_id();
        self.globals.add_joined(Opcode::TypeStruct, &[id], &members);
        self.name_struct(id, ty, definition);
        for (index, member) in (0..).zip(&definition.members) {
            let target = Target::Member(id, index);
            if let Some(offset) = member.offset {
                self.annotate(target, Decoration::Offset, &[offset]);
            }
            if let Some(matrix) = member.matrix {
                self.annotate(
                    target,
                    if matrix.row_major {
                        Decoration::RowMajor
                    } else {
                        Decoration::ColMajor
                    },
                    &[],
                );
                self.annotate(target, Decoration::MatrixStride, &[matrix.stride]);
            }
            if definition.block || form.explicit {
                self.qualify(target, &member.qualifiers, member.qualifiers.traits);
            } else if member.qualifiers.traits.has(Traits::RELAXED) {
                self.annotate(target, Decoration::RelaxedPrecision, &[]);
            }
        }
        id
    }
}

/// Whether all memory of this class has an explicit layout.
pub fn is_always_explicit(storage: StorageClass) -> bool {
    use StorageClass as S;
    matches!(
        storage,
        S::Uniform
            | S::StorageBuffer
            | S::PushConstant
            | S::PhysicalStorageBuffer
            | S::ShaderRecordBufferKHR
    )
}
