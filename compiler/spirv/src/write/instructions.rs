//! The instructions that own no region and are no exit.

use shaderkiln_ir::spv::{Capability, Decoration, Opcode};
use shaderkiln_ir::{Alu, AluEncoding, Flags, Op, Scalar, Type, Value};

use super::Writer;

use super::plan::{takes_either_sign, without_sign_casts};

impl Writer<'_> {
    /// Writes an instruction that has a result, and gives its id.
    pub(super) fn emit(&mut self, opcode: Opcode, ty: u32, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.code.add_joined(opcode, &[ty, id], operands);
        id
    }

    /// Starts an instruction that has a result. [`Writer::end`] finishes it.
    #[inline(always)]
    pub(super) fn begin(&mut self, opcode: Opcode, ty: u32) -> usize {
        let start = self.code.begin(opcode);
        let id = self.new_id();
        self.code.words.push(ty);
        self.code.words.push(id);
        start
    }

    #[inline(always)]
    pub(super) fn end(&mut self, start: usize) -> u32 {
        self.code.end(start);
        self.code.words[start + 2]
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: Value) {
        let id = self.id(value);
        self.code.words.push(id);
    }

    pub(super) fn push_all(&mut self, values: &[Value]) {
        let mut at = 0;
        while at < values.len() {
            self.push(values[at]);
            at += 1;
        }
    }

    pub(super) fn instruction(&mut self, value: Value) {
        let module = self.module;
        let inst = &module[value];
        let operands = module.operands(value);
        match inst.op {
            Op::Access | Op::Extract(_) if self.plan.is_continued(module, value) => return,
            Op::Generic(Opcode::SampledImage) => return,
            Op::Variable(_) => {
                self.ids[value.index()] = self.variable(value);
                return;
            }
            Op::Alu(Alu::Bitcast) => {
                if let Some(source) = self.plan.stand_in(module, value) {
                    self.ids[value.index()] = self.id(source);
                    return;
                }
            }
            _ => {}
        }
        self.locate(inst.loc);
        let id = match inst.op {
            Op::Alu(alu) => self.alu(value, alu),
            Op::Access => self.access(value),
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => {
                self.store(operands[0], operands[1], access);
                0
            }
            Op::Generic(opcode) => self.generic(value, opcode),
            Op::Extended { set, number } => self.extended(value, &module[set], number),
            _ => self.structural_instruction(value),
        };
        self.ids[value.index()] = id;
        if inst.flags.has(Flags::RELAXED) {
            self.relax(id, inst.ty);
        }
        if self.needs.declared.0 & !self.needs.computed.0 != 0 {
            self.note_narrow_use(value);
        }
    }

    pub(super) fn relax(&mut self, id: u32, ty: Type) {
        if ty.component().is_some_and(|scalar| scalar.bits() == 32)
            || self.module.types.is_handle(ty)
        {
            self.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
    }

    /// Narrow types may be loaded, stored and widened or narrowed with only a storage capability.
    pub(super) fn note_narrow_use(&mut self, value: Value) {
        let module = self.module;
        let inst = &self.module[value];
        let is_storage = match inst.op {
            Op::Access | Op::Alu(Alu::FConvert | Alu::SConvert | Alu::UConvert) => true,
            Op::Load(_) => inst.ty.is_numeric(),
            Op::Store(_) => module.ty(module.operands(value)[1]).is_numeric(),
            _ => false,
        };
        if !is_storage {
            let mut narrow = self.narrow(inst.ty);
            for &operand in module.operands(value) {
                narrow |= self.narrow(module.ty(operand));
            }
            self.needs.computed |= narrow;
        }
    }

    fn alu(&mut self, value: Value, alu: Alu) -> u32 {
        let module = self.module;
        let inst = &module[value];
        let operands = module.operands(value);
        let ty = match inst.ty.component() {
            Some(scalar) if self.plan.is_flipped(module, value) => self.ty(inst
                .ty
                .with_component(Scalar::integer(scalar.bits(), !scalar.is_signed()))),
            _ => self.ty(inst.ty),
        };
        match alu {
            Alu::Select if self.version < 4 && module.ty(operands[0]).rows() < inst.ty.rows() => {
                let conditions = self.ty(inst.ty.with_component(Scalar::Bool));
                let condition = self.id(operands[0]);
                let splat = self.emit(
                    Opcode::CompositeConstruct,
                    conditions,
                    &[condition; 4][..inst.ty.rows() as usize],
                );
                let sides = [splat, self.id(operands[1]), self.id(operands[2])];
                return self.emit(Opcode::Select, ty, &sides);
            }
            Alu::Bitcast if module.ty(operands[0]) == inst.ty => {
                let operand = self.id(operands[0]);
                return self.emit(Opcode::CopyObject, ty, &[operand]);
            }
            Alu::Dot if inst.ty.component() == Some(Scalar::BF16) => {
                self.needs.capability(Capability::BFloat16DotProductKHR);
            }
            _ => {}
        }
        let start = match alu.encoding() {
            AluEncoding::Core(opcode) => self.begin(opcode, ty),
            AluEncoding::Glsl(number) => {
                if self.glsl_set == 0 {
                    self.glsl_set = self.import("GLSL.std.450");
                }
                let set = self.glsl_set;
                let start = self.begin(Opcode::ExtInst, ty);
                self.code.words.extend_from_slice(&[set, number.0 as u32]);
                start
            }
        };
        let mut index = 0;
        while index < operands.len() {
            let operand = operands[index];
            let id = match module[operand].op {
                Op::Constant(_)
                    if alu != Alu::Bitcast && takes_either_sign(module, value, index) =>
                {
                    self.id_of_either_sign(operand)
                }
                Op::Alu(Alu::Bitcast) if takes_either_sign(module, value, index) => {
                    self.id(without_sign_casts(module, operand))
                }
                _ => self.id(operand),
            };
            self.code.words.push(id);
            index += 1;
        }
        let id = self.end(start);
        if inst.flags.has(Flags::PRECISE) && can_contract(alu) {
            self.decorate(id, Decoration::NoContraction, &[]);
        }
        id
    }

    fn structural_instruction(&mut self, value: Value) -> u32 {
        let module = self.module;
        let inst = &module[value];
        let operands = module.operands(value);
        let opcode = match inst.op {
            Op::Construct if inst.ty.is_numeric() => Opcode::CompositeConstruct,
            Op::Construct => self.composite_opcode(
                value,
                [
                    Opcode::CompositeConstruct,
                    Opcode::CompositeConstructReplicateEXT,
                ],
            ),
            Op::Extract(_) => Opcode::CompositeExtract,
            Op::Insert(_) => Opcode::CompositeInsert,
            Op::Shuffle(_) => Opcode::VectorShuffle,
            Op::ArrayLength(_) => Opcode::ArrayLength,
            Op::Call(_) => Opcode::FunctionCall,
            op => unreachable!("{op:?} stands in a region"),
        };
        let ty = self.ty(inst.ty);
        let start = self.begin(opcode, ty);
        match inst.op {
            Op::Extract(_) => self.push_extraction(value),
            Op::Insert(index) => {
                self.push_all(&[operands[1], operands[0]]);
                self.code.words.push(index);
            }
            Op::Shuffle(picks) => {
                self.push_all(operands);
                let picks = [
                    picks[0] as u32,
                    picks[1] as u32,
                    picks[2] as u32,
                    picks[3] as u32,
                ];
                self.code
                    .words
                    .extend_from_slice(&picks[..inst.ty.rows() as usize]);
            }
            Op::ArrayLength(member) => {
                self.push(operands[0]);
                self.code.words.push(member);
            }
            Op::Call(function) => {
                let function = self.function_id(function);
                self.code.words.push(function);
                self.push_all(operands);
            }
            _ => self.push_all(operands),
        }
        self.end(start)
    }

    /// Pushes the composite and the indices of an `Extract`.
    fn push_extraction(&mut self, value: Value) {
        let module = self.module;
        let composite = self.module.operands(value)[0];
        if matches!(module[composite].op, Op::Extract(_))
            && self.plan.is_continued(module, composite)
        {
            self.push_extraction(composite);
        } else {
            self.push(composite);
        }
        if let Op::Extract(index) = module[value].op {
            self.code.words.push(index);
        }
    }
}

/// Whether a driver might fuse or reassociate `alu`.
fn can_contract(alu: Alu) -> bool {
    use Alu::*;
    matches!(
        alu,
        FAdd | FSub
            | FMul
            | FDiv
            | FMod
            | FNegate
            | Fma
            | FMix
            | Dot
            | OuterProduct
            | VectorTimesScalar
    ) || matches!(
        alu,
        MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
    )
}
