//! The ids of values, and the declarations of constants and specialisation constants.

use shaderkiln_ir::lean::{CollectVec, Few};
use shaderkiln_ir::spv::{Decoration, Opcode, StorageClass};
use shaderkiln_ir::{Alu, AluEncoding, Op, Scalar, Type, Value};

use super::Writer;
use super::needs::Narrow;
use super::section::string;

/// The words of a literal number. One narrower than a word is extended by its sign.
pub fn literal(scalar: Scalar, bits: u64) -> Few<u32> {
    let bits = if scalar.is_signed() {
        scalar.sign_extend(bits) as u64
    } else {
        bits
    };
    let mut words = Few::EMPTY;
    words.push(bits as u32);
    if scalar.bits() == 64 {
        words.push((bits >> 32) as u32);
    }
    words
}

impl Writer<'_> {
    /// The word that stands for `value` as an operand. This never adds to `code`.
    #[inline(always)]
    pub(super) fn id(&mut self, value: Value) -> u32 {
        match self.ids[value.0 as usize] {
            0 => self.global(value),
            id => id,
        }
    }

    /// Like [`Writer::id`], for an operand of either signedness: a constant shares its twin's
    /// declaration.
    pub(super) fn id_of_either_sign(&mut self, value: Value) -> u32 {
        let inst = &self.module[value];
        if let (0, Op::Constant(bits), Type::I32 | Type::U32) =
            (self.ids[value.index()], inst.op, inst.ty)
            && let Some(&twin) = self.scalars.get(&(
                if inst.ty == Type::I32 {
                    Type::U32
                } else {
                    Type::I32
                },
                bits,
            ))
        {
            return twin;
        }
        self.id(value)
    }

    /// The same for an index. Array lengths are unsigned, so a shader that has one and computes
    /// nothing signed need not declare that type for its indices alone.
    pub(super) fn index_id(&mut self, index: Value) -> u32 {
        let has_only_unsigned = !self.plan.has_signed
            && self.type_ids[Type::I32.index()] == 0
            && self.type_ids[Type::U32.index()] != 0;
        match (self.module[index].op, self.module.ty(index)) {
            (Op::Constant(bits), Type::I32) if has_only_unsigned && bits <= i32::MAX as u64 => {
                self.constant(Type::U32, bits)
            }
            _ => self.id_of_either_sign(index),
        }
    }

    /// The constant of numeric type `ty`, other than a matrix, whose every component is `bits`.
    pub(super) fn constant(&mut self, ty: Type, bits: u64) -> u32 {
        if let Some(&id) = self.scalars.get(&(ty, bits)) {
            return id;
        }
        let scalar = ty.component().unwrap_or(Scalar::U32);
        let type_id = self.ty(ty);
        self.needs.computed |= Narrow::of(scalar);
        let mut operands = Few::EMPTY;
        let opcode = match scalar {
            _ if ty.is_vector() && bits == 0 => Opcode::ConstantNull,
            _ if ty.is_vector() => {
                let component = self.constant(ty.component_type(), bits);
                for _ in 0..ty.rows() {
                    operands.push(component);
                }
                Opcode::ConstantComposite
            }
            Scalar::Bool if bits == 0 => Opcode::ConstantFalse,
            Scalar::Bool => Opcode::ConstantTrue,
            _ => {
                operands = literal(scalar, bits);
                Opcode::Constant
            }
        };
        let id = self.new_id();
        self.globals.add_joined(opcode, &[type_id, id], &operands);
        self.scalars.insert((ty, bits), id);
        id
    }

    pub(super) fn ids(&mut self, values: &[Value]) -> Vec<u32> {
        values.iter().map(|&value| self.id(value)).collect_vec()
    }

    /// The operands of a decoration or execution mode, and whether any is an id.
    pub(super) fn annotation_operands(&mut self, operands: &[Value]) -> (Vec<u32>, bool) {
        let mut words = Vec::new();
        let mut has_ids = false;
        for &operand in operands {
            match self.module[operand].op {
                Op::String(text) => words.append(&mut string(&self.module[text])),
                op => {
                    has_ids |= !matches!(op, Op::Literal(_));
                    words.push(self.id(operand));
                }
            }
        }
        (words, has_ids)
    }

    fn global(&mut self, value: Value) -> u32 {
        let module = self.module;
        let inst = self.module[value];
        let id = match inst.op {
            Op::Constant(bits) => self.constant(inst.ty, bits),
            Op::Literal(word) => word,
            Op::String(text) => self.string(&module[text]),
            Op::TypeOperand => self.ty(inst.ty),
            Op::FunctionOperand(function) => self.function_id(function),
            Op::Variable(_) => self.variable(value),
            Op::Null | Op::Undef
                if matches!(
                    module.types.as_pointer(inst.ty),
                    Some((_, StorageClass::PhysicalStorageBuffer))
                ) =>
            {
                // SPIR-V has no null physical pointer, so each use computes one. Mesa refuses a
                // whole pipeline that could go through an undefined one.
                let ty = self.ty(inst.ty);
                let id = self.new_id();
                let zero = self.constant(Type::vector(Scalar::U32, 2), 0);
                self.prologue.add(Opcode::Bitcast, &[ty, id, zero]);
                return id;
            }
            _ => {
                let narrow = self.narrow(inst.ty);
                self.needs.computed |= narrow;
                self.composed(value)
            }
        };
        self.ids[value.index()] = id;
        id
    }

    fn composed(&mut self, value: Value) -> u32 {
        let module = self.module;
        let inst = self.module[value];
        let ty = self.ty(inst.ty);
        let operands = module.operands(value);
        let (opcode, words) = match inst.op {
            Op::Null => (Opcode::ConstantNull, Vec::new()),
            Op::Undef => (Opcode::Undef, Vec::new()),
            Op::Composite => {
                if let Some(bits) = module.constant_bits(operands[0])
                    && inst.ty.is_vector()
                    && operands.iter().all(|part| *part == operands[0])
                {
                    return self.constant(inst.ty, bits);
                }
                let opcodes = [
                    Opcode::ConstantComposite,
                    Opcode::ConstantCompositeReplicateEXT,
                ];
                (self.composite_opcode(value, opcodes), self.ids(operands))
            }
            Op::SpecConstant {
                id: number,
                default,
            } => {
                let (opcode, words) = match inst.ty.component().unwrap_or(Scalar::Bool) {
                    Scalar::Bool if default == 0 => (Opcode::SpecConstantFalse, Vec::new()),
                    Scalar::Bool => (Opcode::SpecConstantTrue, Vec::new()),
                    scalar => (Opcode::SpecConstant, literal(scalar, default).to_vec()),
                };
                let id = self.new_id();
                self.globals.add_joined(opcode, &[ty, id], &words);
                self.decorate(id, Decoration::SpecId, &[number]);
                self.name_spec_constant(id, module.names.get(&value).map_or("", String::as_str));
                return id;
            }
            Op::Construct if module.is_specialised(value) => {
                let opcodes = [
                    Opcode::SpecConstantComposite,
                    Opcode::SpecConstantCompositeReplicateEXT,
                ];
                (self.composite_opcode(value, opcodes), self.ids(operands))
            }
            _ if module.is_specialised(value) => {
                (Opcode::SpecConstantOp, self.specialised_operation(value))
            }
            op => unreachable!("{op:?} is used where its definition has not been written"),
        };
        let id = self.declare_value(opcode, ty, &words);
        self.name(id, module.names.get(&value).map_or("", String::as_str));
        id
    }

    /// The first opcode, unless `value` gives one part for all and its type lacks that short form.
    pub(super) fn composite_opcode(
        &mut self,
        value: Value,
        [usual, replicating]: [Opcode; 2],
    ) -> Opcode {
        let module = self.module;
        match module
            .types
            .as_generic(module.ty(value))
            .map(|generic| generic.opcode)
        {
            None | Some(Opcode::TypeCooperativeMatrixKHR | Opcode::TypeCooperativeMatrixNV) => {
                usual
            }
            Some(_) if !matches!(module.operands(value), [part] if module.ty(*part).is_scalar()) => {
                usual
            }
            Some(_) => {
                self.needs.entry(replicating.entry());
                replicating
            }
        }
    }

    /// The operands of an `OpSpecConstantOp`.
    fn specialised_operation(&mut self, value: Value) -> Vec<u32> {
        let module = self.module;
        let inst = self.module[value];
        let mut words = self.ids(module.operands(value));
        let from = module.ty(module.operands(value)[0]);
        let opcode = match inst.op {
            Op::Extract(index) | Op::Insert(index) => {
                words.push(index);
                if matches!(inst.op, Op::Extract(_)) {
                    Opcode::CompositeExtract
                } else {
                    words.swap(0, 1);
                    Opcode::CompositeInsert
                }
            }
            Op::Shuffle(picks) => {
                for &pick in &picks[..inst.ty.rows() as usize] {
                    words.push(pick.into());
                }
                Opcode::VectorShuffle
            }
            Op::Alu(Alu::Bitcast) => {
                words.push(self.constant(from, 0));
                Opcode::IAdd
            }
            // Before SPIR-V 1.4 only the signed conversion is allowed here, so its extension is
            // masked off.
            Op::Alu(Alu::UConvert) if self.version < 4 => {
                let ty = self.ty(inst.ty);
                let converted = self.declare_value(
                    Opcode::SpecConstantOp,
                    ty,
                    &[Opcode::SConvert.0.into(), words[0]],
                );
                let mask = |ty: Type| ty.component().map_or(0, Scalar::mask);
                words = vec![
                    converted,
                    self.constant(inst.ty, mask(from) & mask(inst.ty)),
                ];
                Opcode::BitwiseAnd
            }
            Op::Alu(Alu::Select) if self.version < 4 && from.rows() < inst.ty.rows() => {
                let ty = self.ty(inst.ty.with_component(Scalar::Bool));
                let rows = inst.ty.rows() as usize;
                words[0] =
                    self.declare_value(Opcode::SpecConstantComposite, ty, &[words[0]; 4][..rows]);
                Opcode::Select
            }
            Op::Generic(opcode) => opcode,
            Op::Alu(alu) => match alu.encoding() {
                AluEncoding::Core(opcode) => opcode,
                AluEncoding::Glsl(_) => unreachable!("{alu:?} cannot be specialised"),
            },
            op => unreachable!("{op:?} cannot be specialised"),
        };
        words.insert(0, opcode.0.into());
        words
    }
}
