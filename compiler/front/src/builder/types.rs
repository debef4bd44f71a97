//! Questions about types, which are the IR's logical types with a record for each struct.

use shaderkiln_ir::source::Span;
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{GenericType, Image, Scalar, Type, TypeKind, Value};

use super::state::{Builder, Language};
use crate::fault::Checked;
use crate::limits;
use crate::record::{ATOMIC_COUNTER, Bulk, Contents};

impl<L: Language> Builder<L> {
    /// The element type and length of an array.
    #[inline]
    pub fn as_array(&self, ty: Type) -> Option<(Type, Option<Value>)> {
        match self.module.types.kind(ty) {
            TypeKind::Array {
                element, length, ..
            } => Some((element, length)),
            _ => None,
        }
    }

    /// Whether `ty` is an array with no length.
    pub fn is_unsized(&self, ty: Type) -> bool {
        matches!(self.as_array(ty), Some((_, None)))
    }

    /// An array of a fixed length.
    pub fn array_of(&mut self, element: Type, length: u32) -> Type {
        let length = self.module.constant_u32(length);
        self.module.types.array(element, Some(length))
    }

    /// An integer constant's value, or a specialisation constant's default.
    pub fn default_integer(&mut self, value: Value) -> i64 {
        crate::layout::default_integer(&mut self.module, value)
    }

    /// The opcode that declares `ty`, if it is of the long tail.
    #[inline]
    pub fn generic_opcode(&self, ty: Type) -> Option<Opcode> {
        self.module
            .types
            .as_generic(ty)
            .map(|generic| generic.opcode)
    }

    /// The type of the long tail that this instruction declares.
    pub fn generic_type(
        &mut self,
        opcode: Opcode,
        operands: Vec<Value>,
        element: Option<Type>,
    ) -> Type {
        self.module.types.generic(GenericType {
            opcode,
            operands,
            element,
        })
    }

    /// The number of components of a long vector.
    pub fn long_vector_length(&self, ty: Type) -> Option<Value> {
        let generic = self.module.types.as_generic(ty)?;
        (generic.opcode == Opcode::TypeVectorIdEXT).then(|| generic.operands[1])
    }

    /// Whether `ty` is a cooperative matrix, of either kind.
    pub fn is_cooperative_matrix(&self, ty: Type) -> bool {
        matches!(
            self.generic_opcode(ty),
            Some(Opcode::TypeCooperativeMatrixKHR | Opcode::TypeCooperativeMatrixNV)
        )
    }

    /// Whether `ty` is a vector of any length.
    #[inline]
    pub fn is_any_vector(&self, ty: Type) -> bool {
        if ty.is_numeric() {
            ty.is_vector()
        } else {
            self.long_vector_length(ty).is_some()
        }
    }

    /// The component type of a scalar, vector, matrix, long vector or cooperative matrix.
    #[inline]
    pub fn component(&self, ty: Type) -> Option<Scalar> {
        if ty.is_numeric() {
            ty.component()
        } else {
            self.module.types.as_generic(ty)?.element?.component()
        }
    }

    /// The shape of a type that has a [`component`](Self::component), with another.
    #[inline]
    pub fn with_component(&mut self, ty: Type, scalar: Scalar) -> Type {
        let Some(generic) = self.module.types.as_generic(ty) else {
            return ty.with_component(scalar);
        };
        let opcode = generic.opcode;
        let mut operands = generic.operands.clone();
        operands[0] = self.module.type_operand(Type::scalar(scalar));
        self.generic_type(opcode, operands, Some(Type::scalar(scalar)))
    }

    /// Whether `ty` is the address of a block.
    pub fn is_reference(&self, ty: Type) -> bool {
        self.module.types.as_pointer(ty).is_some()
    }

    /// The image of a texture, storage image or combined sampler, and whether it is combined.
    pub fn as_image(&self, ty: Type) -> Option<(Image, bool)> {
        match self.module.types.kind(ty) {
            TypeKind::Image(image) => Some((image, false)),
            TypeKind::SampledImage(image) => Some((image, true)),
            _ => None,
        }
    }

    /// Whether `ty` is an interface block, or an array of them.
    pub fn is_block(&self, ty: Type) -> bool {
        !ty.is_numeric()
            && self
                .records
                .get(&self.module.types.without_arrays(ty))
                .is_some_and(|record| record.is_block)
    }

    /// What `ty` holds.
    pub fn contents(&self, ty: Type) -> Contents {
        if let Some(scalar) = self.component(ty)
            && (ty.is_numeric() || !self.is_cooperative_matrix(ty))
        {
            let kind = match scalar {
                Scalar::Bool => Contents::BOOL,
                Scalar::I8 | Scalar::U8 => Contents::INTEGER | Contents::INT8,
                Scalar::I16 | Scalar::U16 => Contents::INTEGER | Contents::INT16,
                Scalar::I32 | Scalar::U32 => Contents::INTEGER,
                Scalar::I64 | Scalar::U64 => Contents::INTEGER | Contents::WIDE,
                Scalar::F16 => Contents::FLOAT16,
                Scalar::F64 => Contents::WIDE,
                Scalar::F32 => Contents::NONE,
                _ if scalar.bits() < 8 => Contents::ABSTRACT,
                _ => Contents::UNPASSABLE,
            };
            return if ty.is_matrix() {
                kind | Contents::MATRIX
            } else {
                kind
            };
        }
        match self.module.types.kind(ty) {
            TypeKind::Array {
                element,
                length: None,
                ..
            } => self.contents(element) | Contents::UNSIZED,
            TypeKind::Array {
                element,
                length: Some(length),
                ..
            } if self.module.is_specialised(length) => {
                let layout = if self.unknown_lengths.contains(&length) {
                    Contents::ABSTRACT
                } else {
                    Contents::NONE
                };
                self.contents(element) | Contents::SPEC_SIZED | layout
            }
            TypeKind::Array { element, .. } => self.contents(element),
            TypeKind::Struct(_) => {
                self.records
                    .get(&ty)
                    .map_or(Contents::NONE, |record| record.contents)
                    | Contents::STRUCT
            }
            TypeKind::Pointer { .. } => Contents::WIDE | Contents::UNPASSABLE,
            _ if self.module.types.is_handle(ty) => Contents::HANDLE,
            _ if matches!(
                self.generic_opcode(ty),
                Some(Opcode::TypeRayQueryKHR | Opcode::TypeHitObjectNV | Opcode::TypeHitObjectEXT)
            ) =>
            {
                Contents::OBJECT
            }
            _ if self.generic_opcode(ty) == Some(Opcode::TypeBufferEXT) => {
                Contents::HANDLE | Contents::ABSTRACT
            }
            _ if self.generic_opcode(ty) == Some(ATOMIC_COUNTER) => {
                Contents::OBJECT | Contents::ABSTRACT
            }
            TypeKind::Generic(_) => Contents::ABSTRACT,
            _ => Contents::NONE,
        }
    }

    /// How big `ty` is, for the sake of limits.
    pub fn measure(&mut self, ty: Type) -> Bulk {
        if let Some((element, length)) = self.as_array(ty) {
            let each = self.measure(element);
            let length = length.map_or(1, |length| self.default_integer(length).max(1) as u64);
            return Bulk {
                bytes: each.bytes.saturating_mul(length),
                depth: each.depth + 1,
            };
        }
        let bytes = match (ty.component(), self.records.get(&ty)) {
            (Some(scalar), _) => u64::from(scalar.bytes() * ty.components()),
            (_, Some(record)) => return record.bulk,
            _ => 8,
        };
        Bulk { bytes, depth: 0 }
    }

    /// Refuses a type that is past the limits.
    pub fn check_size(&mut self, ty: Type, span: impl Into<Span>) -> Checked<()> {
        let bulk = self.measure(ty);
        if bulk.bytes > limits::TYPE_SIZE {
            refuse!(span, "this type is larger than the limit of 2 GiB");
        }
        if bulk.depth > limits::TYPE_DEPTH {
            refuse!(
                span,
                "this type nests deeper than the limit of {}",
                limits::TYPE_DEPTH
            );
        }
        Ok(())
    }

    /// `declared`, with the array lengths that it lacks taken from `actual`.
    pub fn complete_type(&mut self, declared: Type, actual: Type) -> Type {
        match (self.as_array(declared), self.as_array(actual)) {
            (Some((element, length)), Some((actual_element, actual_length))) => {
                let element = self.complete_type(element, actual_element);
                self.module.types.array(element, length.or(actual_length))
            }
            _ => declared,
        }
    }

    /// 0 for floats, 1 for signed integers and 2 for the rest.
    pub fn kind_index(&self, ty: Type) -> usize {
        match self.component(ty) {
            Some(scalar) if scalar.is_float() => 0,
            Some(scalar) if scalar.is_signed() => 1,
            _ => 2,
        }
    }

    /// The struct that an instruction with these two results gives.
    pub fn pair_type(&mut self, first: Type, second: Type) -> Type {
        if let Some(&known) = self.pairs.get(&(first, second)) {
            return known;
        }
        let pair = self.module.types.add_struct(shaderkiln_ir::Struct {
            members: vec![
                shaderkiln_ir::Member::new("", first),
                shaderkiln_ir::Member::new("", second),
            ],
            ..Default::default()
        });
        self.pairs.insert((first, second), pair);
        pair
    }

    /// Whether `ty` is an atomic counter, or an array of it.
    pub fn is_counter(&self, ty: Type) -> bool {
        self.generic_opcode(self.module.types.without_arrays(ty)) == Some(ATOMIC_COUNTER)
    }

    /// The product of the array lengths of `ty`.
    pub fn element_count(&mut self, mut ty: Type) -> u64 {
        let mut count = 1u64;
        while let Some((element, length)) = self.as_array(ty) {
            let length = length.map_or(1, |length| self.default_integer(length).max(1));
            count = count.saturating_mul(length as u64);
            ty = element;
        }
        count
    }
}
