//! Variables: their types and storage classes, and which of their qualifiers Vulkan wants said.

use shaderkiln_ir::spv::{BuiltIn, Capability, Decoration, Dim, ImageFormat, Opcode, StorageClass};
use shaderkiln_ir::{Op, Qualifiers, Scalar, Stage, Traits, Type, TypeKind, Value};

use super::Writer;
use super::decorations::Target;
use super::needs::Narrow;
use super::types::{Form, has_offsets, is_always_explicit};

pub(super) const MEMORY_TRAITS: Traits = Traits::READONLY
    .with(Traits::WRITEONLY)
    .with(Traits::COHERENT)
    .with(Traits::VOLATILE)
    .with(Traits::RESTRICT);

impl Writer<'_> {
    /// Whether the module uses something that the older way of declaring storage buffers cannot
    /// hold.
    pub(super) fn needs_storage_buffer_class(&mut self) -> bool {
        let module = self.module;
        let types = &self.module.types;
        let is_physical = |ty| {
            matches!(
                types.as_pointer(Type(ty)),
                Some((_, StorageClass::PhysicalStorageBuffer))
            )
        };
        module.info.vulkan_memory_model
            || module
                .globals
                .iter()
                .any(|&global| self.heap_view(global).is_some())
            || self
                .needs
                .has_extension("SPV_KHR_storage_buffer_storage_class")
            || self.needs.has(Capability::VariablePointersStorageBuffer)
            || (Type::VOID.0..types.count() as u32).any(is_physical)
            || module
                .globals
                .iter()
                .any(|&global| match types.as_pointer(module.ty(global)) {
                    Some((ty, StorageClass::StorageBuffer)) => self.narrow(ty).has(Narrow::BITS8),
                    _ => false,
                })
    }

    /// Whether some variables of this class have an explicit layout and some do not.
    fn may_have_layout(&self, storage: StorageClass) -> bool {
        match storage {
            StorageClass::Workgroup => true,
            // These hold the block that a task passes on under `SPV_NV_mesh_shader`.
            StorageClass::Output => self.module.info.stage == Stage::Task,
            StorageClass::Input => self.module.info.stage == Stage::Mesh,
            _ => false,
        }
    }

    /// The form of the memory that `pointer` leads into.
    pub(super) fn form(&self, pointer: Value, storage: StorageClass) -> Form {
        let module = self.module;
        match storage {
            StorageClass::UniformConstant => {
                let format = module
                    .variable(module.root(pointer))
                    .and_then(|variable| variable.qualifiers.format);
                Form {
                    explicit: false,
                    format: format.unwrap_or(ImageFormat::Unknown),
                }
            }
            _ if self.may_have_layout(storage) => {
                let whole = module
                    .types
                    .as_pointer(module.ty(module.root(pointer)))
                    .map_or(Type::VOID, |(ty, _)| ty);
                let definition = module.types.as_struct(module.types.without_arrays(whole));
                Form {
                    explicit: definition.is_some_and(has_offsets),
                    ..Form::default()
                }
            }
            _ => Form {
                explicit: is_always_explicit(storage),
                ..Form::default()
            },
        }
    }

    /// The type of a variable or an access.
    pub(super) fn pointer_type(&mut self, pointer: Value) -> u32 {
        let ty = self.module.ty(pointer);
        if let Some((pointee, storage)) = self.module.types.as_pointer(ty)
            && (storage.0 == StorageClass::UniformConstant.0 || self.may_have_layout(storage))
            && let (form, class) = (self.form(pointer, storage), self.class_of(pointer, storage))
            && (form != Form::default() || class != storage)
        {
            let pointee = self.formed(pointee, form);
            return self.pointer(pointee, class);
        }
        self.ty(ty)
    }

    fn class_of(&mut self, pointer: Value, storage: StorageClass) -> StorageClass {
        let root = self.module.variable(self.module.root(pointer));
        if !root.is_some_and(|variable| variable.qualifiers.traits.has(Traits::TILE_ATTACHMENT)) {
            return storage;
        }
        self.needs.entry(StorageClass::TileAttachmentQCOM.entry());
        StorageClass::TileAttachmentQCOM
    }

    /// Declares a local or global variable.
    pub(super) fn variable(&mut self, value: Value) -> u32 {
        let module = self.module;
        let types = &self.module.types;
        let (Some(variable), Some((ty, storage))) =
            (module.variable(value), types.as_pointer(module.ty(value)))
        else {
            unreachable!("a variable yields a pointer")
        };
        if variable.qualifiers.traits.has(Traits::HEAP) {
            return self.heap(types.without_arrays(ty), variable.qualifiers.traits);
        }
        let outer_loc = std::mem::replace(&mut self.needs.loc, module[value].loc);
        // What a decoration names must be declared before its target.
        for (_, operands) in &variable.qualifiers.decorations {
            self.annotation_operands(operands);
        }
        let pointer = self.pointer_type(value);
        let form = self.form(value, storage);
        let id = self.new_id();
        let class = self.class_of(value, storage);
        let head = [pointer, id, self.storage_class(class).0];
        let initializer = variable
            .initializer
            .map(|initializer| match module[initializer].op {
                // Shared memory can only start as zero, and only spelled this way.
                op if op == Op::Null || storage == StorageClass::Workgroup => {
                    let ty = self.formed(ty, form);
                    self.declare_value(Opcode::ConstantNull, ty, &[])
                }
                _ => self.id(initializer),
            });
        let rest = initializer.as_slice();
        if storage == StorageClass::Function {
            self.locals.add_joined(Opcode::Variable, &head, rest);
        } else {
            self.globals.add_joined(Opcode::Variable, &head, rest);
            if self.version >= 4
                || storage == StorageClass::Input
                || storage == StorageClass::Output
            {
                self.interface.push(id);
            }
        }
        self.name_variable(id, &variable.name, storage);
        self.store_narrow(ty, storage, form.explicit);

        let traits = variable.qualifiers.traits;
        if self.is_physical(types.without_arrays(ty)) {
            let is_restricted = traits.has(Traits::RESTRICT);
            self.decorate(
                id,
                if is_restricted {
                    Decoration::RestrictPointer
                } else {
                    Decoration::AliasedPointer
                },
                &[],
            );
        }
        if storage != StorageClass::Function && storage != StorageClass::Private {
            self.interface_variable(id, ty, storage, &variable.qualifiers);
        } else {
            if traits.has(Traits::RELAXED) {
                self.decorate(id, Decoration::RelaxedPrecision, &[]);
            }
            for (decoration, operands) in &variable.qualifiers.decorations {
                self.further_decoration(Target::Id(id), *decoration, operands);
            }
        }
        self.needs.loc = outer_loc;
        id
    }

    pub(super) fn is_physical(&self, ty: Type) -> bool {
        matches!(
            self.module.types.as_pointer(ty),
            Some((_, StorageClass::PhysicalStorageBuffer))
        )
    }

    fn interface_variable(
        &mut self,
        id: u32,
        ty: Type,
        storage: StorageClass,
        qualifiers: &Qualifiers,
    ) {
        let types = &self.module.types;
        let mut traits = qualifiers.traits;
        let element = types.without_arrays(ty);
        let is_descriptor = matches!(
            storage,
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant
        );
        if is_descriptor && matches!(types.kind(ty), TypeKind::Array { length: None, .. }) {
            self.needs.capability(Capability::RuntimeDescriptorArray);
            // Such an array exists to be indexed by variables, which for these kinds is a feature
            // of its own.
            if let TypeKind::Image(image) = types.kind(element) {
                match (image.dim, image.storage) {
                    (Dim::SubpassData, _) => self
                        .needs
                        .capability(Capability::InputAttachmentArrayDynamicIndexing),
                    (Dim::Buffer, true) => self
                        .needs
                        .capability(Capability::StorageTexelBufferArrayDynamicIndexing),
                    (Dim::Buffer, false) => self
                        .needs
                        .capability(Capability::UniformTexelBufferArrayDynamicIndexing),
                    _ => {}
                }
            }
        }
        let takes_memory_traits = match types.kind(element) {
            TypeKind::Image(image) => image.storage,
            TypeKind::Generic(_) => types
                .as_generic(element)
                .is_some_and(|it| it.opcode != Opcode::TypeAccelerationStructureKHR),
            _ => storage == StorageClass::StorageBuffer,
        };
        if !takes_memory_traits {
            traits = traits.without(MEMORY_TRAITS);
        }
        if let Some(definition) = types
            .as_struct(element)
            .filter(|definition| definition.block)
        {
            let is_old_buffer = self.storage_class(storage) != storage;
            let block = self.ty(element);
            self.decorate_once(
                block,
                if is_old_buffer {
                    Decoration::BufferBlock
                } else {
                    Decoration::Block
                },
            );
            let inherited = definition
                .members
                .iter()
                .fold(traits, |common, member| common & member.qualifiers.traits);
            traits = traits.without(inherited);
            if storage == StorageClass::Workgroup {
                self.needs
                    .capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
            }
        }
        if let Some(builtin) = qualifiers.builtin {
            let is_fragment_input =
                storage == StorageClass::Input && self.module.info.stage == Stage::Fragment;
            if is_fragment_input && element.component().is_some_and(Scalar::is_integer) {
                traits |= Traits::FLAT;
            }
            if builtin == BuiltIn::TessLevelOuter || builtin == BuiltIn::TessLevelInner {
                traits |= Traits::PATCH;
            }
            if self.is_volatile(builtin) {
                traits |= Traits::VOLATILE;
            }
        }
        self.qualify(Target::Id(id), qualifiers, traits);
    }

    /// Whether a built-in input can change while an invocation runs, which Vulkan wants said.
    pub(super) fn is_volatile(&self, builtin: BuiltIn) -> bool {
        use BuiltIn as B;
        let stage = self.module.info.stage;
        match builtin {
            B::HelperInvocation => self.version >= 6,
            B::RayTmaxKHR => stage == Stage::Intersection,
            B::SMIDNV | B::WarpIDNV | B::SubgroupSize | B::SubgroupLocalInvocationId => {
                stage.is_ray_tracing()
            }
            _ => {
                stage.is_ray_tracing() && (B::SubgroupEqMask..=B::SubgroupLtMask).contains(&builtin)
            }
        }
    }
}
