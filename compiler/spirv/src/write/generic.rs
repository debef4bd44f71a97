//! The long tail of instructions, and what Vulkan asks of them beyond the grammar.

use shaderkiln_ir::spv::{
    Capability, Class, CooperativeMatrixLayout, Dim, Entry, GroupOperation, ImageOperands,
    MemorySemantics, Opcode, Operand, OperandKind, Scope, Table,
};
use shaderkiln_ir::{Intrinsic, Op, Qualifiers, Scalar, Traits, Type, TypeKind, Value};

use super::Writer;
use crate::decode;

impl<'a> Writer<'a> {
    /// The words of the operands of `value`. SPIR-V wants a sampled image made in the block that
    /// uses it.
    pub(super) fn generic_operands(&mut self, value: Value) -> Vec<u32> {
        let module = self.module;
        let mut words = Vec::with_capacity(module.operands(value).len());
        for &operand in module.operands(value) {
            if matches!(module[operand].op, Op::Generic(Opcode::SampledImage))
                && self.ids[operand.index()] < self.flow.first_id_of_block
            {
                self.ids[operand.index()] = self.generic(operand, Opcode::SampledImage);
            }
            words.push(self.id(operand));
        }
        words
    }

    pub(super) fn extended(&mut self, value: Value, set: &'a str, number: u32) -> u32 {
        if set == Intrinsic::SET {
            self.refuse("code that was lowered for a native target cannot be written as SPIR-V");
        }
        self.needs
            .entry(Table::of_extended_set(set).and_then(|table| table.find(number)));
        let words = [vec![self.import(set), number], self.generic_operands(value)].concat();
        let ty = self.ty(self.module.ty(value));
        self.emit(Opcode::ExtInst, ty, &words)
    }

    pub(super) fn generic(&mut self, value: Value, opcode: Opcode) -> u32 {
        let ty = self.module.ty(value);
        let entry = opcode.entry();
        let mut words = self.generic_operands(value);
        if opcode == Opcode::ConstantSizeOfEXT {
            let ty = self.ty(ty);
            return self.declare_value(opcode, ty, &words);
        }
        if matches!(
            opcode,
            Opcode::ImageRead | Opcode::ImageSparseRead | Opcode::ImageWrite
        ) {
            self.storage_image_access(value, opcode, &mut words);
        }
        if opcode == Opcode::ImageTexelPointer {
            words[0] = self
                .image_pointer(self.module.operands(value)[0])
                .map_or(words[0], |pointer| self.id(pointer));
        }
        if matches!(
            opcode,
            Opcode::TraceNV | Opcode::TraceMotionNV | Opcode::ExecuteCallableNV
        ) && let Some(payload) = self
            .module
            .operands(value)
            .last()
            .and_then(|&last| self.module.variable(last))
        {
            words.pop();
            words.push(self.constant(Type::I32, payload.qualifiers.location.unwrap_or(0).into()));
        }
        if opcode == Opcode::ImageTexelPointer
            && self.heap_view(self.module.operands(value)[0]).is_some()
        {
            return self.heap_texel_pointer(value, words);
        }
        if let Some(entry) = entry {
            self.needs.entry(Some(entry));
            self.needs_of_operands(value, entry, &words);
            self.needs_of_types(value, opcode, entry.class());
        }
        if ty == Type::VOID && !entry.is_some_and(Entry::has_type) {
            self.code.add(opcode, &words);
            return 0;
        }
        let ty = self.ty(ty);
        let id = self.emit(opcode, ty, &words);
        self.mark_if_non_uniform(value, id);
        if self.module[value]
            .flags
            .has(shaderkiln_ir::Flags::SATURATED)
        {
            self.decorate(
                id,
                shaderkiln_ir::spv::Decoration::SaturatedToLargestFloat8NormalConversionEXT,
                &[],
            );
        }
        id
    }

    /// The pointer that a storage image was loaded through.
    fn image_pointer(&self, image: Value) -> Option<Value> {
        self.module
            .operands(image)
            .first()
            .copied()
            .filter(|_| matches!(self.module[image].op, Op::Load(_)))
    }

    /// The qualifiers of the variable that a storage image was loaded from.
    fn image_qualifiers(&self, image: Value) -> Option<&'a Qualifiers> {
        let module = self.module;
        module
            .variable(module.root(self.image_pointer(image)?))
            .map(|variable| &variable.qualifiers)
    }

    fn storage_image_access(&mut self, value: Value, opcode: Opcode, words: &mut Vec<u32>) {
        let module = self.module;
        let image = self.module.operands(value)[0];
        let is_write = opcode == Opcode::ImageWrite;
        let (Some(qualifiers), TypeKind::Image(kind)) = (
            self.image_qualifiers(image),
            module.types.kind(module.ty(image)),
        ) else {
            return;
        };
        if kind.dim != Dim::SubpassData && qualifiers.format.is_none_or(|format| format.0 == 0) {
            let choices = [
                Capability::StorageImageReadWithoutFormat,
                Capability::StorageImageWriteWithoutFormat,
            ];
            self.needs.capability(choices[usize::from(is_write)]);
        }

        // Under the Vulkan memory model the qualifiers move to each access, unless the front end
        // has put them there.
        let mask_at = 2 + usize::from(is_write);
        let mut mask = ImageOperands(words.get(mask_at).copied().unwrap_or(0));
        let is_coherent = qualifiers.traits.has(Traits::COHERENT | Traits::VOLATILE);
        if module.info.vulkan_memory_model
            && is_coherent
            && !mask.contains(ImageOperands::NonPrivateTexel)
        {
            let publishing = if is_write {
                ImageOperands::MakeTexelAvailable
            } else {
                ImageOperands::MakeTexelVisible
            };
            mask = mask | publishing | ImageOperands::NonPrivateTexel;
            if qualifiers.traits.has(Traits::VOLATILE) {
                mask = mask | ImageOperands::VolatileTexel;
            }
            words.resize(words.len().max(mask_at + 1), 0);
            words[mask_at] = mask.0;
            words.push(self.scope(Scope::QueueFamily));
        }
    }

    fn needs_of_operands(&mut self, value: Value, entry: &Entry, words: &[u32]) {
        let module = self.module;
        let opcode = Opcode(entry.value as u16);
        let layout = entry.arguments();
        if layout
            .iter()
            .all(|place| matches!(place, Operand::One(OperandKind::IdRef)))
        {
            return;
        }
        let mut at = 0;
        decode::operands(layout, words, &mut |kind, words| {
            let constant = module
                .operands(value)
                .get(at)
                .and_then(|&operand| module.constant_bits(operand));
            at += words.len();
            let (kind, word) = match (kind, constant) {
                (OperandKind::IdScope, Some(scope)) => (OperandKind::Scope, scope as u32),
                // The grammar ties the bit for atomic counters to OpenGL, but Vulkan just ignores
                // it.
                (OperandKind::IdMemorySemantics, Some(bits)) => (
                    OperandKind::MemorySemantics,
                    bits as u32 & !MemorySemantics::AtomicCounterMemory.0,
                ),
                _ => (kind, words[0]),
            };
            match kind {
                OperandKind::Scope
                    if word == Scope::Device.0
                        && module.info.vulkan_memory_model
                        && opcode != Opcode::ReadClockKHR =>
                {
                    self.needs
                        .capability(Capability::VulkanMemoryModelDeviceScope);
                }
                OperandKind::GroupOperation if word <= GroupOperation::ExclusiveScan.0 => {
                    if entry
                        .capabilities()
                        .contains(&Capability::GroupNonUniformArithmetic)
                    {
                        self.needs.capability(Capability::GroupNonUniformArithmetic);
                    }
                    return;
                }
                OperandKind::ImageOperands
                    if word & (ImageOperands::Bias | ImageOperands::Lod).0 != 0 =>
                {
                    match opcode {
                        Opcode::ImageGather | Opcode::ImageSparseGather => {
                            self.needs.capability(Capability::ImageGatherBiasLodAMD);
                        }
                        Opcode::ImageRead | Opcode::ImageSparseRead | Opcode::ImageWrite => {
                            self.needs.capability(Capability::ImageReadWriteLodAMD);
                        }
                        _ => {}
                    }
                }
                _ => {}
            }
            decode::enumerants(kind, word).for_each(|enumerant| self.needs.entry(enumerant));
        });
    }

    /// The capabilities that depend on the types that an instruction works on.
    fn needs_of_types(&mut self, value: Value, opcode: Opcode, class: Class) {
        use Capability as C;
        let module = self.module;
        if opcode == Opcode::CooperativeMatrixLoadKHR || opcode == Opcode::CooperativeMatrixStoreKHR
        {
            let layout = module
                .operands(value)
                .get(1 + usize::from(opcode == Opcode::CooperativeMatrixStoreKHR));
            if layout
                .and_then(|&layout| module.constant_bits(layout))
                .is_some_and(|layout| layout > CooperativeMatrixLayout::ColumnMajorKHR.0.into())
            {
                self.needs.capability(C::CooperativeMatrixLayoutsARM);
            }
        }
        let Some(first) = module
            .operands(value)
            .first()
            .map(|&first| module.ty(first))
        else {
            return;
        };
        let ty = module
            .types
            .as_pointer(first)
            .map_or(first, |(pointee, _)| pointee);
        let Some(scalar) = ty.component() else { return };
        let by_width = |choices: [Capability; 3]| match scalar.bits() {
            _ if ty.is_vector() => C::AtomicFloat16VectorNV,
            16 => choices[0],
            32 => choices[1],
            _ => choices[2],
        };
        let capability = match opcode {
            Opcode::AtomicFAddEXT => by_width([
                C::AtomicFloat16AddEXT,
                C::AtomicFloat32AddEXT,
                C::AtomicFloat64AddEXT,
            ]),
            Opcode::AtomicFMinEXT | Opcode::AtomicFMaxEXT => by_width([
                C::AtomicFloat16MinMaxEXT,
                C::AtomicFloat32MinMaxEXT,
                C::AtomicFloat64MinMaxEXT,
            ]),
            _ if class == Class::Atomic && ty.is_vector() => C::AtomicFloat16VectorNV,
            _ if class == Class::Atomic && matches!(scalar, Scalar::I64 | Scalar::U64) => {
                C::Int64Atomics
            }
            _ if (Opcode::SDot..=Opcode::SUDotAccSat).contains(&opcode) => {
                match (ty.rows(), scalar.bits()) {
                    (1, _) => C::DotProductInput4x8BitPacked,
                    (4, 8) => C::DotProductInput4x8Bit,
                    _ => C::DotProductInputAll,
                }
            }
            _ => return,
        };
        self.needs.capability(capability);
    }
}
