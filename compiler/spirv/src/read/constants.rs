//! Constants, specialisation constants, and expressions of them.

use shaderkiln_ir::spv::{Decoration, Opcode};
use shaderkiln_ir::{Flags, Op, Scalar, Type, Value};

use super::parse::Instruction;
use super::{Definition, Read, Reader};

/// As for a chain of operators in GLSL.
const MOST_DEPTH: u32 = 10_000;
const COOPERATIVE_LENGTHS: [Opcode; 2] = [
    Opcode::CooperativeMatrixLengthKHR,
    Opcode::CooperativeMatrixLengthNV,
];

impl<'a> Reader<'a> {
    pub(super) fn constant(&mut self, instruction: Instruction<'a>) -> Read<()> {
        use Opcode as O;
        let ([ty, id], operands) = instruction.split()?;
        let ty = self.ty(ty)?;
        self.ensure(
            ty != Type::VOID && !self.is_unsized(ty),
            "there can be no constant of this type",
        )?;
        self.refuse_variable_pointer(ty)?;
        let value = match instruction.opcode {
            O::Undef => self.module.undef(ty),
            O::ConstantNull => self.module.zero(ty),
            O::ConstantTrue | O::ConstantFalse | O::SpecConstantTrue | O::SpecConstantFalse => {
                self.ensure(ty == Type::BOOL, "the type is not boolean")?;
                self.scalar(
                    instruction,
                    ty,
                    matches!(instruction.opcode, O::ConstantTrue | O::SpecConstantTrue).into(),
                )
            }
            O::Constant | O::SpecConstant => {
                let bits = self.number(ty, operands)?;
                self.scalar(instruction, ty, bits)
            }
            O::ConstantComposite | O::SpecConstantComposite => {
                let parts = operands
                    .iter()
                    .map(|&part| self.constant_value(part))
                    .collect::<Read<Vec<_>>>()?;
                self.check_parts(ty, &parts)?;
                self.global_operation(Op::Construct, ty, &parts)?
            }
            O::ConstantCompositeReplicateEXT | O::SpecConstantCompositeReplicateEXT => {
                let part = self.constant_value(instruction.word(2)?)?;
                let parts = self.replicated(ty, part)?;
                self.check_parts(ty, &parts)?;
                self.global_operation(Op::Construct, ty, &parts)?
            }
            O::SpecConstantOp
                if COOPERATIVE_LENGTHS.contains(&Opcode(instruction.word(2)? as u16)) =>
            {
                let opcode = Opcode(operands[0] as u16);
                let matrix = self.constant_operand(instruction.word(3)?)?;
                self.ensure(
                    self.module[matrix].op == Op::TypeOperand && ty == Type::U32,
                    "expected a type's length",
                )?;
                self.global_operation(Op::Generic(opcode), ty, &[matrix])?
            }
            O::SpecConstantOp => {
                let opcode = Opcode(instruction.word(2)? as u16);
                let operation = Instruction {
                    opcode,
                    operands: &operands[1..],
                    ..instruction
                };
                let value = self.arithmetic(operation, ty)?;
                value.ok_or_else(|| {
                    self.fault(format!(
                        "`Op{opcode:?}` of specialisation constants is not supported"
                    ))
                })?
            }
            opcode => return self.unsupported(format_args!("`Op{opcode:?}`")),
        };
        let name = self.annotations.name((id, None));
        if self.module.is_specialised(value) && !name.is_empty() {
            self.module.names.get_or_insert(value, name);
        }
        self.define(id, Definition::Value(value))
    }

    /// The bits of a literal number of type `ty`.
    pub(super) fn number(&self, ty: Type, words: &[u32]) -> Read<u64> {
        match (
            ty.component()
                .filter(|&scalar| ty.is_scalar() && scalar != Scalar::Bool),
            words,
        ) {
            (Some(scalar), &[low]) if scalar.bits() <= 32 => Ok(u64::from(low) & scalar.mask()),
            (Some(scalar), &[low, high]) if scalar.bits() == 64 => {
                Ok(u64::from(high) << 32 | u64::from(low))
            }
            _ => self.fail("the number does not suit its type"),
        }
    }

    /// A specialisation constant with no id cannot be set, so it is a constant.
    fn scalar(&mut self, instruction: Instruction, ty: Type, bits: u64) -> Value {
        let is_special = instruction.opcode >= Opcode::SpecConstantTrue;
        match self
            .annotations
            .number((instruction.operands[1], None), Decoration::SpecId)
            .filter(|_| is_special)
        {
            Some(id) => self.module.spec_constant(ty, id, bits, self.loc),
            None => self.module.constant(ty, bits),
        }
    }

    /// A constant or specialisation constant. Zero stands in for an undefined one.
    pub(super) fn constant_value(&mut self, id: u32) -> Read<Value> {
        match self.definition(id)? {
            Definition::Value(value) if self.module[value].op == Op::Undef => {
                Ok(self.module.zero(self.module.ty(value)))
            }
            Definition::Value(value)
                if self.module.is_constant(value) || self.module.is_specialised(value) =>
            {
                Ok(value)
            }
            _ => self.fail(format!("%{id} is not a constant")),
        }
    }

    /// A constant or a type, as an operand of a type, a decoration or an execution mode.
    pub(super) fn constant_operand(&mut self, id: u32) -> Read<Value> {
        match self.definition(id)? {
            Definition::Type(forms) => Ok(self.module.type_operand(forms.value)),
            _ => self.constant_value(id),
        }
    }

    /// An operation outside a function. Its operands' types have been checked.
    pub(super) fn global_operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Read<Value> {
        debug_assert!(
            operands
                .iter()
                .all(|&operand| self.module[operand].flags.has(Flags::GLOBAL))
        );
        let Some(value) = self
            .module
            .fold(op, ty, operands)
            .or_else(|| self.module.specialise(op, ty, operands))
        else {
            return self.unsupported("this operation on specialisation constants");
        };
        if self.module.is_specialised(value) {
            let depth = operands
                .iter()
                .filter_map(|operand| self.depths.get(operand))
                .max()
                .unwrap_or(&0)
                + 1;
            self.ensure(
                depth <= MOST_DEPTH,
                "specialisation constants nest more than 10,000 deep",
            )?;
            self.depths.insert(value, depth);
        }
        Ok(value)
    }
}
