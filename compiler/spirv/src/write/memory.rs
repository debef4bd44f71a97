//! Accesses, loads and stores, with the conversions between laid-out memory and logical values.

use shaderkiln_ir::spv::{self, Capability, Decoration, Dim, Opcode, Scope, StorageClass};
use shaderkiln_ir::{Coherence, Flags, MemoryAccess, Op, Scalar, Type, TypeKind, Value};

use super::plan::without_sign_casts;
use super::types::Form;
use super::{MOST_IDS, Writer};

/// An array that is converted element by element gets a loop if it has more scalars, vectors and
/// matrices than this.
const MOST_UNROLLED: u64 = 16;

/// A pointer that has been written, and how to go through it.
#[derive(Clone, Copy)]
struct Place {
    id: u32,
    ty: Type,
    storage: StorageClass,
    form: Form,
    access: MemoryAccess,
    is_non_uniform: bool,
}

impl Writer<'_> {
    pub(super) fn access(&mut self, value: Value) -> u32 {
        if let Some(view) = self.heap_view(value) {
            return self.heap_access(value, view);
        }
        let ty = self.pointer_type(value);
        let start = self.begin(Opcode::AccessChain, ty);
        self.push_access(value);
        let id = self.end(start);
        self.mark_if_non_uniform(value, id);
        // An element of an array of special descriptors says so itself.
        let declared = self
            .module
            .variable(self.module.root(value))
            .map_or(&[][..], |variable| &variable.qualifiers.decorations);
        for &(decoration, _) in declared {
            if matches!(
                decoration,
                Decoration::WeightTextureQCOM
                    | Decoration::BlockMatchTextureQCOM
                    | Decoration::BlockMatchSamplerQCOM
            ) {
                self.decorate(id, decoration, &[]);
            }
        }
        id
    }

    /// Pushes the base and the indices of an `Access`.
    fn push_access(&mut self, value: Value) {
        let module = self.module;
        let operands = self.module.operands(value);
        if matches!(module[operands[0]].op, Op::Access)
            && self.plan.is_continued(module, operands[0])
        {
            self.push_access(operands[0]);
        } else {
            self.push(operands[0]);
        }
        let mut at = 1;
        while at < operands.len() {
            let index = without_sign_casts(module, operands[at]);
            let id = self.index_id(index);
            self.code.words.push(id);
            // The specification wants the mark on the pointer, but some drivers look at the index.
            if at == 1
                && module[value].flags.has(Flags::NON_UNIFORM)
                && !module[index].flags.has(Flags::GLOBAL)
            {
                self.needs.capability(Capability::ShaderNonUniform);
                self.decorate_once(id, Decoration::NonUniform);
            }
            at += 1;
        }
    }

    /// Whether `value`, a pointer or a handle, comes from a descriptor that may differ between
    /// invocations.
    pub(super) fn is_non_uniform(&self, value: Value) -> bool {
        let module = self.module;
        let inst = &self.module[value];
        match inst.op {
            Op::Access if inst.flags.has(Flags::NON_UNIFORM) => true,
            Op::Access | Op::Generic(Opcode::Image | Opcode::ImageTexelPointer) => {
                self.is_non_uniform(module.operands(value)[0])
            }
            Op::Load(_) => {
                module.types.is_handle(inst.ty) && self.is_non_uniform(module.operands(value)[0])
            }
            Op::Generic(Opcode::SampledImage) => module
                .operands(value)
                .iter()
                .any(|&part| self.is_non_uniform(part)),
            _ => false,
        }
    }

    pub(super) fn mark_if_non_uniform(&mut self, value: Value, id: u32) {
        if !self.is_non_uniform(value) {
            return;
        }
        self.needs.capability(Capability::ShaderNonUniform);
        self.decorate_once(id, Decoration::NonUniform);
        let types = &self.module.types;
        let Some((whole, storage)) = types.as_pointer(self.module.ty(self.module.root(value)))
        else {
            return;
        };
        let capability = match (storage, types.kind(types.without_arrays(whole))) {
            _ if types.without_arrays(whole) == whole => return,
            (StorageClass::Uniform, _) => Capability::UniformBufferArrayNonUniformIndexing,
            (StorageClass::StorageBuffer, _) => Capability::StorageBufferArrayNonUniformIndexing,
            (_, TypeKind::Image(image) | TypeKind::SampledImage(image)) => {
                match (image.dim, image.storage) {
                    (Dim::SubpassData, _) => Capability::InputAttachmentArrayNonUniformIndexing,
                    (Dim::Buffer, true) => Capability::StorageTexelBufferArrayNonUniformIndexing,
                    (Dim::Buffer, false) => Capability::UniformTexelBufferArrayNonUniformIndexing,
                    (_, true) => Capability::StorageImageArrayNonUniformIndexing,
                    (_, false) => Capability::SampledImageArrayNonUniformIndexing,
                }
            }
            _ if types
                .as_generic(types.without_arrays(whole))
                .is_some_and(|it| it.opcode == Opcode::TypeTensorARM) =>
            {
                Capability::StorageTensorArrayNonUniformIndexingARM
            }
            (_, TypeKind::Sampler { .. }) => Capability::SampledImageArrayNonUniformIndexing,
            _ => return,
        };
        self.needs.capability(capability);
    }

    fn place(&mut self, pointer: Value, mut access: MemoryAccess) -> Place {
        let module = self.module;
        let Some((ty, storage)) = module.types.as_pointer(module.ty(pointer)) else {
            unreachable!("not a pointer")
        };
        if module.info.vulkan_memory_model && storage == StorageClass::Input {
            let builtin = module
                .variable(module.root(pointer))
                .and_then(|variable| variable.qualifiers.builtin);
            access.volatile |= builtin.is_some_and(|builtin| self.is_volatile(builtin));
        }
        let form = self.form(pointer, storage);
        let is_non_uniform = self.is_non_uniform(pointer);
        Place {
            id: self.id(pointer),
            ty,
            storage,
            form,
            access,
            is_non_uniform,
        }
    }

    pub(super) fn load(&mut self, value: Value, access: MemoryAccess) -> u32 {
        let place = self.place(self.module.operands(value)[0], access);
        let id = self.load_from(place);
        if place.is_non_uniform {
            self.mark_if_non_uniform(value, id);
        }
        id
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value, access: MemoryAccess) {
        let place = self.place(pointer, access);
        let value = self.id(value);
        self.store_to(place, value);
    }

    /// The id of a memory scope.
    pub(super) fn scope(&mut self, scope: Scope) -> u32 {
        if scope == Scope::Device && self.module.info.vulkan_memory_model {
            self.needs
                .capability(Capability::VulkanMemoryModelDeviceScope);
        }
        self.needs.entry(scope.entry());
        self.constant(Type::U32, scope.0.into())
    }

    /// Pushes the memory operands of a load or store; `publishing` is the bit that makes it
    /// coherent.
    fn push_memory_operands(&mut self, place: &Place, publishing: spv::MemoryAccess) {
        use {StorageClass as S, spv::MemoryAccess as Mask};
        let access = place.access;
        let is_modelled = self.module.info.vulkan_memory_model;
        let is_physical = place.storage.0 == S::PhysicalStorageBuffer.0;
        if !is_physical && !is_modelled && !access.nontemporal {
            return;
        }
        let mut mask = Mask::None;
        let mut operands = Vec::new();
        if access.volatile {
            mask = mask | Mask::Volatile;
        }
        if access.nontemporal {
            mask = mask | Mask::Nontemporal;
        }
        if is_physical {
            mask = mask | Mask::Aligned;
            operands.push(if access.alignment == 0 {
                self.census(place.ty).alignment
            } else {
                access.alignment
            });
        }
        let is_shared = is_physical
            || matches!(
                place.storage,
                S::Uniform | S::StorageBuffer | S::Workgroup | S::Image
            );
        if is_modelled && is_shared && access.coherence != Coherence::Private {
            mask = mask | Mask::NonPrivatePointer;
            let scope = match access.coherence {
                Coherence::Private | Coherence::NonPrivate => None,
                Coherence::Subgroup => Some(Scope::Subgroup),
                Coherence::Workgroup => Some(Scope::Workgroup),
                Coherence::ShaderCall => Some(Scope::ShaderCallKHR),
                Coherence::QueueFamily => Some(Scope::QueueFamily),
                Coherence::Device => Some(Scope::Device),
            };
            if let Some(scope) = scope {
                mask = mask | publishing;
                operands.push(self.scope(scope));
            }
        }
        if mask != Mask::None {
            self.code.words.push(mask.0);
            self.code.words.extend_from_slice(&operands);
        }
    }

    /// Whether the aggregate at `place` must be converted part by part, because `OpCopyLogical`
    /// cannot do it.
    fn needs_parts(&mut self, place: &Place, logical: Type) -> bool {
        logical.0 != place.ty.0 && (self.version < 4 || self.census(place.ty).has_booleans)
    }

    /// Part `number` of `place`, selected by the id `index`.
    fn part(&mut self, place: &Place, number: u32, index: u32) -> Place {
        let ty = self
            .module
            .types
            .part(place.ty, number)
            .unwrap_or(Type::VOID);
        let pointee = self.formed(ty, place.form);
        let pointer = self.pointer(pointee, place.storage);
        let id = self.emit(Opcode::AccessChain, pointer, &[place.id, index]);
        if place.is_non_uniform {
            self.decorate(id, Decoration::NonUniform, &[]);
        }
        Place {
            id,
            ty,
            access: MemoryAccess {
                alignment: 0,
                ..place.access
            },
            ..*place
        }
    }

    /// The number of parts of `ty`, unless it is an array that takes a loop; then the id of its
    /// length.
    fn unrolled_parts(&mut self, ty: Type) -> Result<u32, u32> {
        match self.module.types.kind(ty) {
            // The module will be refused, and a struct of structs can have billions of leaves still
            // to go.
            _ if self.next_id > MOST_IDS => Ok(0),
            TypeKind::Array {
                length: Some(length),
                ..
            } if self.census(ty).leaves > MOST_UNROLLED => Err(self.id(length)),
            _ => Ok(self.module.part_count(ty).unwrap_or_else(|| {
                self.refuse("an array with no size cannot be copied as a whole");
                0
            })),
        }
    }

    fn temporary(&mut self, ty: Type) -> Place {
        let storage = StorageClass::Function;
        let pointee = self.ty(ty);
        let pointer = self.pointer(pointee, storage);
        let id = self.new_id();
        self.locals.add(Opcode::Variable, &[pointer, id, storage.0]);
        Place {
            id,
            ty,
            storage,
            form: Form::default(),
            access: MemoryAccess::PLAIN,
            is_non_uniform: false,
        }
    }

    fn copy_elements(&mut self, from: Place, to: Place, length: u32) {
        self.counted_loop(length, &mut |writer, index| {
            let from = writer.part(&from, 0, index);
            let to = writer.part(&to, 0, index);
            let element = writer.load_from(from);
            writer.store_to(to, element);
        });
    }

    fn load_from(&mut self, place: Place) -> u32 {
        let logical = self.module.types.logical(place.ty);
        if self.needs_parts(&place, logical) {
            return match self.unrolled_parts(place.ty) {
                Ok(count) => {
                    let mut parts = Vec::new();
                    for number in 0..count {
                        let index = self.constant(Type::I32, number.into());
                        let part = self.part(&place, number, index);
                        parts.push(self.load_from(part));
                    }
                    let ty = self.ty(logical);
                    self.emit(Opcode::CompositeConstruct, ty, &parts)
                }
                Err(length) => {
                    let copy = self.temporary(logical);
                    self.copy_elements(place, copy, length);
                    self.load_from(copy)
                }
            };
        }
        let stored = self.formed(place.ty, place.form);
        let start = self.begin(Opcode::Load, stored);
        self.code.words.push(place.id);
        self.push_memory_operands(&place, spv::MemoryAccess::MakePointerVisible);
        let id = self.end(start);
        if logical.0 != place.ty.0 {
            let ty = self.ty(logical);
            self.emit(Opcode::CopyLogical, ty, &[id])
        } else if place.form.explicit && matches!(logical.component(), Some(Scalar::Bool)) {
            let ty = self.ty(logical);
            let zero = self.constant(logical.with_component(Scalar::U32), 0);
            self.emit(Opcode::INotEqual, ty, &[id, zero])
        } else {
            id
        }
    }

    fn store_to(&mut self, place: Place, mut value: u32) {
        let logical = self.module.types.logical(place.ty);
        if self.needs_parts(&place, logical) {
            match self.unrolled_parts(place.ty) {
                Ok(count) => {
                    for number in 0..count {
                        let index = self.constant(Type::I32, number.into());
                        let part = self.part(&place, number, index);
                        let ty = self.ty(self.module.types.logical(part.ty));
                        let piece = self.emit(Opcode::CompositeExtract, ty, &[value, number]);
                        self.store_to(part, piece);
                    }
                }
                Err(length) => {
                    let copy = self.temporary(logical);
                    self.store_to(copy, value);
                    self.copy_elements(copy, place, length);
                }
            }
            return;
        }
        if logical.0 != place.ty.0 {
            let ty = self.ty(place.ty);
            value = self.emit(Opcode::CopyLogical, ty, &[value]);
        } else if place.form.explicit && matches!(logical.component(), Some(Scalar::Bool)) {
            let integers = logical.with_component(Scalar::U32);
            let ty = self.ty(integers);
            let one = self.constant(integers, 1);
            let zero = self.constant(integers, 0);
            value = self.emit(Opcode::Select, ty, &[value, one, zero]);
        }
        let start = self.code.begin(Opcode::Store);
        self.code.words.extend_from_slice(&[place.id, value]);
        self.push_memory_operands(&place, spv::MemoryAccess::MakePointerAvailable);
        self.code.end(start);
    }
}
