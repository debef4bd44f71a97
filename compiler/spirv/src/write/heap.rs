//! Descriptor heaps. In the IR each view of a heap is an array of descriptors like any other. In
//! SPIR-V there is one untyped variable for each heap, and an access says what type it expects to
//! find.

use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::spv::{BuiltIn, Capability, Decoration, Opcode, StorageClass};
use shaderkiln_ir::{Op, Qualifiers, Scalar, Traits, Type, TypeKind, Value};

use super::Writer;
use super::decorations::Target;
use super::variables::MEMORY_TRAITS;

impl Writer<'_> {
    /// The view that a pointer or a loaded handle comes from, if it is one of a heap.
    pub(super) fn heap_view(&self, value: Value) -> Option<Value> {
        let module = self.module;
        let pointer = if let Op::Load(_) = module[value].op {
            module.operands(value)[0]
        } else {
            value
        };
        let is_handle_or_pointer = pointer == value || module.types.is_handle(module.ty(value));
        let view = module.root(pointer);
        (module.variable(view)?.qualifiers.traits.has(Traits::HEAP) && is_handle_or_pointer)
            .then_some(view)
    }

    fn untyped_pointer(&mut self, storage: StorageClass) -> u32 {
        self.needs.capability(Capability::UntypedPointersKHR);
        self.declare_type(Opcode::TypeUntypedPointerKHR, &[storage.0])
    }

    /// The variable of the heap that a view with these elements and traits is of.
    pub(super) fn heap(&mut self, element: Type, traits: Traits) -> u32 {
        let is_sampler = traits.has(Traits::SAMPLER_HEAP)
            || matches!(self.module.types.kind(element), TypeKind::Sampler { .. });
        let builtin = if is_sampler {
            BuiltIn::SamplerHeapEXT
        } else {
            BuiltIn::ResourceHeapEXT
        };
        self.find_or_reserve(Opcode::UntypedVariableKHR, &[builtin.0], &[])
            .unwrap_or_else(|id| {
                let pointer = self.untyped_pointer(StorageClass::UniformConstant);
                self.needs.capability(Capability::DescriptorHeapEXT);
                self.needs.entry(Opcode::DecorateId.entry());
                self.globals.add(
                    Opcode::UntypedVariableKHR,
                    &[pointer, id, StorageClass::UniformConstant.0],
                );
                self.decorate(id, Decoration::BuiltIn, &[builtin.0]);
                self.interface.push_each((self.version >= 4).then_some(id));
                id
            })
    }

    /// A heap seen as an array of `descriptor`; within a block if memory qualifiers need a member
    /// to decorate.
    fn heap_type(&mut self, descriptor: u32, stride: Option<u32>, traits: Traits) -> u32 {
        let key = [
            descriptor,
            Decoration::ArrayStrideIdEXT.0,
            traits.0,
            stride.unwrap_or(0),
        ];
        let array = self
            .find_or_reserve(Opcode::TypeRuntimeArray, &key, &[])
            .unwrap_or_else(|id| {
                let size_type = self.ty(Type::U32);
                let stride = match stride {
                    Some(bytes) => self.constant(Type::U32, bytes.into()),
                    None => self.declare_value(Opcode::ConstantSizeOfEXT, size_type, &[descriptor]),
                };
                self.globals
                    .add(Opcode::TypeRuntimeArray, &[id, descriptor]);
                self.annotations.add(
                    Opcode::DecorateId,
                    &[id, Decoration::ArrayStrideIdEXT.0, stride],
                );
                id
            });
        if traits == Traits::NONE {
            return array;
        }
        self.find_or_reserve(Opcode::TypeStruct, &key, &[])
            .unwrap_or_else(|id| {
                let zero = self.constant(Type::U32, 0);
                self.globals.add(Opcode::TypeStruct, &[id, array]);
                self.decorate(id, Decoration::Block, &[]);
                self.annotations.add(
                    Opcode::MemberDecorateIdEXT,
                    &[id, 0, Decoration::OffsetIdEXT.0, zero],
                );
                self.qualify(Target::Member(id, 0), &Qualifiers::default(), traits);
                id
            })
    }

    /// The bytes between the elements of a view, unless that is their size.
    fn view_stride(&self, view: &Qualifiers) -> Option<u32> {
        let (_, operands) = view
            .decorations
            .iter()
            .find(|it| it.0 == Decoration::ArrayStride)?;
        match self.module[*operands.first()?].op {
            Op::Literal(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// A pointer `offset` bytes into `heap`.
    fn heap_byte(&mut self, heap: u32, offset: u32) -> u32 {
        self.needs.capability(Capability::Int8);
        let byte = self.ty(Type::scalar(Scalar::U8));
        let bytes = self
            .find_or_reserve(Opcode::TypeRuntimeArray, &[byte], &[1])
            .unwrap_or_else(|id| {
                self.globals.add(Opcode::TypeRuntimeArray, &[id, byte]);
                self.decorate(id, Decoration::ArrayStride, &[1]);
                id
            });
        let untyped = self.untyped_pointer(StorageClass::UniformConstant);
        self.emit(
            Opcode::UntypedAccessChainKHR,
            untyped,
            &[bytes, heap, offset],
        )
    }

    /// An `Access` into `view`: finds the descriptor, and for a buffer goes on into its block.
    pub(super) fn heap_access(&mut self, value: Value, view: Value) -> u32 {
        let module = self.module;
        let mut indices = Vec::new();
        let mut step = value;
        while step != view {
            indices = [&module.operands(step)[1..], &indices].concat();
            step = module.operands(step)[0];
        }
        let mut indices = self.ids(&indices);
        let (Some((whole, storage)), Some(variable)) = (
            module.types.as_pointer(module.ty(view)),
            module.variable(view),
        ) else {
            unreachable!("a view is a variable")
        };
        let element = module.types.without_arrays(whole);
        let is_buffer = storage != StorageClass::UniformConstant;
        let mut base = self.id(view);
        let mut stride = self.view_stride(&variable.qualifiers);
        if stride.take_if(|stride| *stride == 1).is_some() {
            base = self.heap_byte(base, indices[0]);
            if !is_buffer && !module.types.is_handle(element) {
                return base;
            }
            indices[0] = self.constant(Type::U32, 0);
        }
        let (descriptor, traits) = if is_buffer {
            (
                self.declare_type(Opcode::TypeBufferEXT, &[storage.0]),
                Traits::NONE,
            )
        } else {
            (
                self.formed(element, self.form(view, storage)),
                variable.qualifiers.traits & MEMORY_TRAITS,
            )
        };
        let mut operands = vec![self.heap_type(descriptor, stride, traits), base];
        operands.push_each((traits != Traits::NONE).then(|| self.constant(Type::U32, 0)));
        operands.push(indices[0]);
        let untyped = self.untyped_pointer(StorageClass::UniformConstant);
        let found = self.emit(Opcode::UntypedAccessChainKHR, untyped, &operands);
        if !is_buffer {
            return found;
        }
        let block = self.ty(element);
        self.decorate_once(block, Decoration::Block);
        self.store_narrow(element, storage, true);
        let pointer = self.pointer(block, storage);
        let buffer = self.emit(Opcode::BufferPointerEXT, pointer, &[found]);
        if indices.len() == 1 {
            return buffer;
        }
        let ty = self.pointer_type(value);
        self.emit(
            Opcode::AccessChain,
            ty,
            &[&[buffer], &indices[1..]].concat(),
        )
    }

    /// An `ImageTexelPointer` into an image of a heap, whose pointer does not say its type.
    pub(super) fn heap_texel_pointer(&mut self, value: Value, mut operands: Vec<u32>) -> u32 {
        let image = self.module.operands(value)[0];
        let form = self.form(
            self.module.operands(image)[0],
            StorageClass::UniformConstant,
        );
        operands.insert(0, self.formed(self.module.ty(image), form));
        let untyped = self.untyped_pointer(StorageClass::Image);
        self.emit(Opcode::UntypedImageTexelPointerEXT, untyped, &operands)
    }
}
