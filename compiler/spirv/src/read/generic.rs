//! The instructions within a block, and the long tail, which is read by the grammar.

use shaderkiln_ir::spv::{Class, Entry, Glsl, Opcode, Operand, OperandKind, StorageClass, Table};
use shaderkiln_ir::{
    AluEncoding, Flags, MemoryAccess, Op, Traits, Type, TypeKind, Value, Variable,
};

use super::arithmetic::alu_of;
use super::parse::Instruction;
use super::{Definition, Read, Reader};
use crate::decode;

impl<'a> Reader<'a> {
    pub(super) fn instruction(&mut self, instruction: Instruction<'a>) -> Read<()> {
        self.visit(instruction);
        let opcode = instruction.opcode;
        if !opcode
            .entry()
            .map_or(opcode.is_recent_expression(), Entry::has_type)
        {
            return self.statement(instruction);
        }
        let ([ty, id], operands) = instruction.split()?;
        let flags = self.flags(id)?;
        self.body.flags = flags;
        let definition = match opcode {
            Opcode::AccessChain | Opcode::InBoundsAccessChain => self.access_chain(instruction)?,
            Opcode::UntypedAccessChainKHR => self.heap_access(instruction)?,
            Opcode::BufferPointerEXT => self.heap_buffer(instruction)?,
            Opcode::UntypedImageTexelPointerEXT => self.heap_texel(instruction)?,
            Opcode::Undef => self
                .constant(instruction)
                .and_then(|()| self.definition(id))?,
            _ => Definition::Value(self.expression(instruction, self.ty(ty)?, operands)?),
        };
        self.body.flags = Flags::NONE;
        if let (Definition::Value(value), true) = (definition, flags.has(Flags::NON_UNIFORM)) {
            self.mark_non_uniform(value);
        }
        self.define(id, definition)
    }

    fn statement(&mut self, instruction: Instruction) -> Read<()> {
        match instruction.opcode {
            Opcode::Store => {
                let ([pointer, value], mut rest) = instruction.split()?;
                let value = self.value(value)?;
                let access = self.memory_operands(&mut rest)?;
                self.store(pointer, value, access)
            }
            Opcode::CopyMemory => {
                let ([to, from], mut rest) = instruction.split()?;
                let storing = self.memory_operands(&mut rest)?;
                let loading = if rest.is_empty() {
                    storing
                } else {
                    self.memory_operands(&mut rest)?
                };
                let value = self.load(from, loading)?;
                self.store(to, value, storing)
            }
            Opcode::AssumeTrueKHR => Ok(()),
            opcode => self
                .generic(opcode, Type::VOID, instruction.operands)
                .map(drop),
        }
    }

    /// `operands` are those after the result.
    fn expression(&mut self, instruction: Instruction, ty: Type, operands: &[u32]) -> Read<Value> {
        use Opcode as O;
        let rest = Instruction {
            operands,
            ..instruction
        };
        let value = match instruction.opcode {
            O::Variable => self.local_variable(instruction)?,
            O::Phi => {
                let local = self.phi_local(instruction)?;
                self.load_from(local, MemoryAccess::PLAIN)?
            }
            O::Load => {
                let ([pointer], mut words) = rest.split()?;
                let access = self.memory_operands(&mut words)?;
                self.load(pointer, access)?
            }
            O::PtrAccessChain => return self.offset_pointer(instruction),
            // The type may say `Uniform` of what is a part of a storage buffer.
            O::CopyObject if self.module.types.as_pointer(ty).is_some() => {
                return self.value(rest.word(0)?);
            }
            O::ArrayLength => {
                let block = self.value(rest.word(0)?)?;
                self.emit(Op::ArrayLength(rest.word(1)?), ty, &[block])
            }
            O::FunctionCall => {
                let ([callee], arguments) = rest.split()?;
                let callee = self.function_id(callee)?;
                let arguments = self.values(arguments)?;
                self.emit(Op::Call(callee), ty, &arguments)
            }
            O::ExtInst => self.extended(rest, ty)?,
            opcode => match self.arithmetic(rest, ty)? {
                Some(value) => value,
                None => return self.generic(opcode, ty, operands),
            },
        };
        self.ensure(
            self.module.ty(value) == ty,
            "the result does not have the type that the instruction gives",
        )?;
        Ok(value)
    }

    fn local_variable(&mut self, instruction: Instruction) -> Read<Value> {
        let ([pointer, id, _], initializer) = instruction.split()?;
        let (ty, storage) = self.variable_type(pointer)?;
        self.ensure(
            storage == StorageClass::Function,
            "a function's variable has another storage class",
        )?;
        let mut variable = Variable {
            name: self.annotations.name((id, None)).into(),
            ..Variable::default()
        };
        variable.qualifiers.traits =
            self.qualifiers((id, None), false)?.traits & (Traits::RELAXED | Traits::RESTRICT);
        let local = self.local(ty, variable)?;
        if let Some(&value) = initializer.first() {
            let value = self.constant_value(value)?;
            self.store_to(local, value, MemoryAccess::PLAIN)?;
        }
        Ok(local)
    }

    fn extended(&mut self, instruction: Instruction, ty: Type) -> Read<Value> {
        let ([set, number], ids) = instruction.split()?;
        let import = self.parsed.find(set, Opcode::ExtInstImport);
        let name = import
            .ok_or_else(|| self.fault(format!("%{set} is not an extended set")))?
            .string(1)?
            .0;
        let Some(entry) = Table::of_extended_set(&name).and_then(|table| table.find(number)) else {
            return self.unsupported(format_args!(
                "instruction {number} of the extended set `{name}`"
            ));
        };
        let operands = self.operands_of(entry.operands(), ids, Self::operand)?;
        let glsl = (name == "GLSL.std.450").then_some(Glsl(number as u16));
        if let Some(alu) = glsl.and_then(|glsl| alu_of(AluEncoding::Glsl(glsl))) {
            return self.alu(alu, ty, &operands);
        }
        let with_struct = match glsl {
            Some(Glsl::Modf) => shaderkiln_ir::Alu::ModfStruct,
            Some(Glsl::Frexp) => shaderkiln_ir::Alu::FrexpStruct,
            _ => {
                self.refuse_variable_pointer(ty)?;
                let set = self.module.intern_string(&name);
                return Ok(self.emit(Op::Extended { set, number }, ty, &operands));
            }
        };
        let second = self
            .module
            .types
            .as_pointer(self.module.ty(operands[1]))
            .map(|pointer| pointer.0);
        let second = second.filter(|second| second.is_numeric() && ty.is_numeric());
        let pair = self.plain_struct(
            "Pair",
            [
                ty,
                second.ok_or_else(|| self.fault("expected a pointer to numbers"))?,
            ],
        );
        let pair = self.alu(with_struct, pair, &operands[..1])?;
        let second = self.extract(pair, 1)?;
        self.store_to(operands[1], second, MemoryAccess::PLAIN)?;
        self.extract(pair, 0)
    }

    /// What `id` is as an operand of the long tail.
    pub(super) fn operand(&mut self, id: u32) -> Read<Value> {
        if let Some(string) = self.parsed.find(id, Opcode::String) {
            let text = string.string(1)?.0;
            self.expand(string.operands.len() as u32)?;
            return Ok(self.module.string(&text));
        } else if self.parsed.find(id, Opcode::Function).is_some() {
            let function = self.function_id(id)?;
            return Ok(self.module.function_operand(function));
        }
        match self.definition(id)? {
            Definition::Type(forms) => Ok(self.module.type_operand(forms.value)),
            _ => self.value(id),
        }
    }

    /// The operands after the result of an instruction, with `by_id` for those that are ids.
    pub(super) fn operands_by_grammar(
        &mut self,
        opcode: Opcode,
        words: &[u32],
        by_id: fn(&mut Self, u32) -> Read<Value>,
    ) -> Read<Vec<Value>> {
        const IDS: &[Operand] = &[Operand::Many(OperandKind::IdRef)];
        const ID: Operand = Operand::One(OperandKind::IdRef);
        const GATHER: &[Operand] = &[
            ID,
            ID,
            ID,
            ID,
            Operand::Optional(OperandKind::ImageOperands),
        ];
        let layout = match (opcode.entry(), opcode) {
            (Some(entry), _) => entry.arguments(),
            (
                _,
                Opcode::BitcastExtractEXT
                | Opcode::ControlBarrierArriveEXT
                | Opcode::ControlBarrierWaitEXT,
            ) => IDS,
            (_, Opcode::ImageGatherQCOM) => GATHER,
            _ => return self.unsupported(format_args!("the opcode {}", opcode.0)),
        };
        self.operands_of(layout, words, by_id)
    }

    fn operands_of(
        &mut self,
        layout: &[Operand],
        words: &[u32],
        by_id: fn(&mut Self, u32) -> Read<Value>,
    ) -> Read<Vec<Value>> {
        // One word more shows whether the grammar would have taken it.
        let padded = [words, &[0]].concat();
        let mut kinds = Vec::new();
        let mut required = layout
            .iter()
            .filter(|place| matches!(place, Operand::One(_)))
            .count();
        decode::operands(layout, &padded, &mut |kind, own| {
            kinds.extend(own.iter().map(|_| kind))
        });
        let mut operands = Vec::with_capacity(words.len());
        for (&word, &kind) in words.iter().zip(&kinds) {
            for enumerant in decode::enumerants(kind, word) {
                let unknown =
                    || self.fault(format!("the `{kind:?}` operand {word:#x} is not supported"));
                required += enumerant.ok_or_else(unknown)?.operands().len();
            }
            operands.push(if kind.is_id() {
                by_id(self, word)?
            } else {
                self.module.literal(word)
            });
        }
        self.ensure(
            operands.len() == words.len(),
            "the instruction has too many operands",
        )?;
        self.ensure(
            operands.len() >= required,
            "the instruction has too few operands",
        )?;
        Ok(operands)
    }

    pub(super) fn generic(&mut self, opcode: Opcode, mut ty: Type, words: &[u32]) -> Read<Value> {
        use {Class as C, Opcode as O};
        let class = opcode.entry().map(Entry::class);
        let is_misplaced = matches!(
            class,
            Some(C::Debug | C::Extension | C::ModeSetting | C::Annotation)
        ) || matches!(class, Some(C::TypeDeclaration | C::ConstantCreation))
            || matches!(
                opcode,
                O::FunctionParameter | O::Label | O::LoopMerge | O::SelectionMerge
            )
            || opcode
                .entry()
                .is_some_and(|entry| entry.has_result() && !entry.has_type());
        if is_misplaced {
            return self.fail(format!("`Op{opcode:?}` cannot stand here"));
        }
        let mut operands = self.operands_by_grammar(opcode, words, Self::operand)?;
        let is_logical = self.refuse_variable_pointer(ty).is_err();
        if opcode != O::ImageTexelPointer && is_logical
            || matches!(opcode, O::PtrEqual | O::PtrNotEqual | O::PtrDiff)
        {
            return self.unsupported(format_args!("`Op{opcode:?}`"));
        }
        match opcode {
            O::ImageTexelPointer => {
                operands[0] = self.load_from(operands[0], MemoryAccess::PLAIN)?;
                let is_texel = matches!(
                    self.module.types.as_pointer(ty),
                    Some((_, StorageClass::Image))
                );
                self.ensure(is_texel, "the result does not point into an image")?;
            }
            O::Image if self.module[operands[0]].op == Op::Generic(O::SampledImage) => {
                return Ok(self.module.operands(operands[0])[0]);
            }
            O::TraceNV | O::TraceMotionNV | O::ExecuteCallableNV => {
                self.name_payload(opcode, &mut operands)?
            }
            _ => {}
        }
        if class == Some(C::Image) || opcode == O::ImageTexelPointer {
            self.check_image_operands(opcode, ty, &operands)?;
        } else if class == Some(C::Atomic) {
            let pointee = self
                .module
                .types
                .as_pointer(self.module.ty(operands[0]))
                .map(|pointer| pointer.0);
            let suits = |pointee: Type| {
                pointee.is_scalar_or_vector() && (opcode == O::AtomicStore || pointee == ty)
            };
            self.ensure(
                pointee.is_some_and(suits),
                "the pointer does not suit the atomic operation",
            )?;
        }
        if opcode.entry().is_some_and(|entry| !entry.has_type()) {
            ty = Type::VOID;
        }
        Ok(self.emit(Op::Generic(opcode), ty, &operands))
    }

    /// Passes follow handles, so those must be what they seem.
    fn check_image_operands(&self, opcode: Opcode, ty: Type, operands: &[Value]) -> Read<()> {
        use {Opcode as O, TypeKind as K};
        let kind = |index: usize| self.module.types.kind(self.module.ty(operands[index]));
        let name = opcode.name().unwrap_or_default();
        let suits = match opcode {
            O::SampledImage => {
                matches!(
                    (kind(0), kind(1), self.module.types.kind(ty)),
                    (K::Image(_), K::Sampler { .. }, K::SampledImage(_))
                )
            }
            O::Image => matches!(
                (kind(0), self.module.types.kind(ty)),
                (K::SampledImage(_), K::Image(_))
            ),
            _ if self.module.types.is_handle(ty) => false,
            _ if opcode == O::ImageSparseTexelsResident || name.ends_with("QCOM") => true,
            O::ImageQuerySamples => matches!(kind(0), K::Image(_)),
            _ if name.contains("Sample")
                || name.contains("Gather")
                || opcode == O::ImageQueryLod =>
            {
                matches!(kind(0), K::SampledImage(_))
            }
            _ => matches!(kind(0), K::Image(_)),
        };
        let names_type = operands
            .iter()
            .any(|&operand| self.module[operand].op == Op::TypeOperand);
        if suits && !names_type {
            Ok(())
        } else {
            self.fail(format!("the types do not suit `Op{name}`"))
        }
    }

    /// Puts the payload's variable in the place of its location.
    fn name_payload(&mut self, opcode: Opcode, operands: &mut [Value]) -> Read<()> {
        use StorageClass as S;
        let classes = match opcode {
            Opcode::ExecuteCallableNV => [S::CallableDataKHR, S::IncomingCallableDataKHR],
            _ => [S::RayPayloadKHR, S::IncomingRayPayloadKHR],
        };
        self.expand(self.module.globals.len() as u32)?;
        let module = &self.module;
        let last = operands.len() - 1;
        let location = module.constant_bits(operands[last]).map(|bits| bits as u32);
        let payload = module.globals.iter().copied().find(|&global| {
            module
                .types
                .as_pointer(module.ty(global))
                .is_some_and(|pointer| classes.contains(&pointer.1))
                && module
                    .variable(global)
                    .is_some_and(|variable| variable.qualifiers.location == location)
        });
        operands[last] = payload.ok_or_else(|| self.fault("no payload has this location"))?;
        self.used.insert(operands[last]);
        Ok(())
    }
}
