//! Barriers, atomics and the other generic instructions that compute shaders use.

use super::memory::Pointer;
use super::{Datum, Machine, Outcome};
use crate::eval::{self, Lanes};
use crate::spv::{Class, Opcode, Scope};
use crate::{Alu, Scalar, Value};

impl Machine<'_> {
    pub(super) fn generic(&mut self, value: Value, opcode: Opcode, active: &[usize]) -> Outcome<()> {
        let operands = self.module.operands(value);
        let class = opcode.entry().map(|entry| entry.class());
        if opcode == Opcode::ControlBarrier {
            // Invocations that have finished do not hold the others up, on real devices either.
            let is_workgroup = self.lanes(operands[0], active[0])?.bits[0] == u64::from(Scope::Workgroup.0);
            let is_divergent = is_workgroup && active.len() + self.returned[0].len() < self.invocations;
            return if is_divergent { Err("only part of the workgroup reaches this barrier".into()) } else { Ok(()) };
        }
        if class == Some(Class::NonUniform) || opcode == Opcode::GroupNonUniformRotateKHR {
            let width = self.dispatch.subgroup_size as usize;
            let mut subgroups = active.chunk_by(|one, other| one / width == other / width);
            return subgroups.try_for_each(|members| self.subgroup(value, opcode, members));
        }
        for &invocation in active {
            let result = match opcode {
                Opcode::MemoryBarrier | Opcode::AssumeTrueKHR => Datum::Nothing,
                Opcode::CopyObject | Opcode::ExpectKHR => self.get(operands[0], invocation)?,
                _ if (Opcode::SDot..=Opcode::SUDotAccSat).contains(&opcode) => self.dot(value, opcode, invocation)?,
                _ if class == Some(Class::Atomic) => self.atomic(operands, opcode, invocation)?,
                _ => return Err(format!("Op{opcode:?} cannot be interpreted")),
            };
            self.set(value, invocation, result);
        }
        Ok(())
    }

    fn atomic(&mut self, operands: &[Value], opcode: Opcode, invocation: usize) -> Outcome<Datum> {
        let (pointer, ty) = (Pointer::of(&self.get(operands[0], invocation)?)?, self.pointee(operands[0]));
        let (old, last) = (self.load(pointer, ty)?.lanes()?, self.lanes(operands[operands.len() - 1], invocation)?);
        let combined = |alu| eval::alu(alu, ty, &[old, last]);
        let new = match opcode {
            Opcode::AtomicLoad => old,
            Opcode::AtomicStore | Opcode::AtomicExchange => last,
            Opcode::AtomicCompareExchange if old.bits == last.bits => self.lanes(operands[4], invocation)?,
            Opcode::AtomicCompareExchange => old,
            Opcode::AtomicIIncrement => eval::alu(Alu::IAdd, ty, &[old, Lanes::new(ty, &[1])]),
            Opcode::AtomicIDecrement => eval::alu(Alu::ISub, ty, &[old, Lanes::new(ty, &[1])]),
            Opcode::AtomicIAdd => combined(Alu::IAdd),
            Opcode::AtomicISub => combined(Alu::ISub),
            Opcode::AtomicSMin => combined(Alu::SMin),
            Opcode::AtomicUMin => combined(Alu::UMin),
            Opcode::AtomicSMax => combined(Alu::SMax),
            Opcode::AtomicUMax => combined(Alu::UMax),
            Opcode::AtomicAnd => combined(Alu::BitwiseAnd),
            Opcode::AtomicOr => combined(Alu::BitwiseOr),
            Opcode::AtomicXor => combined(Alu::BitwiseXor),
            Opcode::AtomicFAddEXT => combined(Alu::FAdd),
            Opcode::AtomicFMinEXT => combined(Alu::NMin),
            Opcode::AtomicFMaxEXT => combined(Alu::NMax),
            _ => return Err(format!("Op{opcode:?} cannot be interpreted")),
        };
        self.store(pointer, ty, &Datum::Numeric(new))?;
        Ok(Datum::Numeric(old))
    }

    /// The integer dot products, of vectors or of four bytes packed in a word.
    fn dot(&mut self, value: Value, opcode: Opcode, invocation: usize) -> Outcome<Datum> {
        let (operands, ty) = (self.module.operands(value), self.module.ty(value));
        let is_signed = !matches!(opcode, Opcode::UDot | Opcode::UDotAccSat);
        let widened = |scalar: Scalar, bits, is_signed| match is_signed {
            true => i128::from(scalar.sign_extend(bits)),
            false => i128::from(bits),
        };
        let mut factors = |index: usize, is_signed| -> Outcome<Vec<i128>> {
            let lanes = self.lanes(operands[index], invocation)?;
            Ok(match lanes.components() {
                &[word] => (0..4).map(|byte| widened(Scalar::U8, word >> (8 * byte) & 0xff, is_signed)).collect(),
                components => components.iter().map(|&bits| widened(lanes.scalar(), bits, is_signed)).collect(),
            })
        };
        let (left, right) = (factors(0, is_signed)?, factors(1, matches!(opcode, Opcode::SDot | Opcode::SDotAccSat))?);
        let mut sum = left.iter().zip(right).fold(0i128, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b)));
        let scalar = ty.component().unwrap_or(Scalar::U32);
        if opcode >= Opcode::SDotAccSat {
            let highest = i128::from(scalar.mask() >> u32::from(is_signed));
            sum = sum.saturating_add(widened(scalar, self.lanes(operands[2], invocation)?.bits[0], is_signed));
            sum = sum.clamp(if is_signed { -highest - 1 } else { 0 }, highest);
        }
        Ok(Datum::new(ty, &[sum as u64 & scalar.mask()]))
    }
}
