//! Barriers, atomics and the other generic instructions that compute shaders use.

use std::sync::atomic::{Ordering, fence};

use shaderkiln_ir::eval::{self, Lanes};
use shaderkiln_ir::spv::{Class, Opcode, Scope};
use shaderkiln_ir::{Alu, Scalar, Type, Value};

use crate::layout::Leaf;
use crate::program::Program;
use crate::run::Machine;
use crate::{Outcome, matrix, subgroup};

/// The families of generic instruction that can be run.
enum Kind {
    Barrier,
    Subgroup,
    Atomic,
    Dot,
    Matrix,
    Hint,
}

fn kind(opcode: Opcode) -> Option<Kind> {
    match (opcode, opcode.entry()?.class()) {
        (Opcode::ControlBarrier | Opcode::MemoryBarrier, _) => Some(Kind::Barrier),
        (Opcode::GroupNonUniformRotateKHR, _) | (_, Class::NonUniform) => Some(Kind::Subgroup),
        (
            Opcode::CooperativeMatrixLoadKHR
            | Opcode::CooperativeMatrixStoreKHR
            | Opcode::CooperativeMatrixMulAddKHR,
            _,
        ) => Some(Kind::Matrix),
        (Opcode::AssumeTrueKHR, _) => Some(Kind::Hint),
        _ if (Opcode::SDot..=Opcode::SUDotAccSat).contains(&opcode) => Some(Kind::Dot),
        _ => updated(opcode, [Lanes::new(Type::U32, &[]); 3]).map(|_| Kind::Atomic),
    }
}

/// Whether the generic instruction `value` can be run.
pub(crate) fn check(program: &Program, value: Value, opcode: Opcode) -> Outcome<()> {
    match kind(opcode) {
        Some(Kind::Subgroup) if subgroup::is_known(program, value, opcode) => Ok(()),
        Some(Kind::Subgroup) | None => Err(format!("Op{opcode:?} cannot be interpreted")),
        Some(Kind::Matrix) => matrix::check(program, value, opcode),
        Some(_) => Ok(()),
    }
}

/// What an atomic operation leaves in memory, given what was there, its last operand and the one
/// before that.
fn updated(opcode: Opcode, [old, last, before]: [Lanes; 3]) -> Option<Lanes> {
    let combined = |alu, other| eval::alu(alu, old.ty, &[old, other]);
    let one = Lanes::new(old.ty, &[1]);
    let alu = match opcode {
        Opcode::AtomicLoad => return Some(old),
        Opcode::AtomicStore | Opcode::AtomicExchange => return Some(last),
        Opcode::AtomicCompareExchange => {
            return Some(if old.bits == last.bits { before } else { old });
        }
        Opcode::AtomicIIncrement => return Some(combined(Alu::IAdd, one)),
        Opcode::AtomicIDecrement => return Some(combined(Alu::ISub, one)),
        Opcode::AtomicIAdd => Alu::IAdd,
        Opcode::AtomicISub => Alu::ISub,
        Opcode::AtomicSMin => Alu::SMin,
        Opcode::AtomicUMin => Alu::UMin,
        Opcode::AtomicSMax => Alu::SMax,
        Opcode::AtomicUMax => Alu::UMax,
        Opcode::AtomicAnd => Alu::BitwiseAnd,
        Opcode::AtomicOr => Alu::BitwiseOr,
        Opcode::AtomicXor => Alu::BitwiseXor,
        Opcode::AtomicFAddEXT => Alu::FAdd,
        Opcode::AtomicFMinEXT => Alu::NMin,
        Opcode::AtomicFMaxEXT => Alu::NMax,
        _ => return None,
    };
    Some(combined(alu, last))
}

impl Machine<'_> {
    pub(crate) fn generic(&mut self, value: Value, opcode: Opcode, active: &[u32]) -> Outcome<()> {
        let operands = self.program.module().operands(value);
        match kind(opcode) {
            Some(Kind::Barrier) => {
                // In lockstep, the workgroup has already met. What is left is to order memory for
                // the other threads, and to catch a barrier in divergent code.
                fence(Ordering::SeqCst);
                let scope = self.lanes(operands[0], active[0]).bits[0];
                let meets =
                    opcode == Opcode::ControlBarrier && scope == u64::from(Scope::Workgroup.0);
                // Invocations that have finished do not hold the others up, on real devices either.
                if meets && active.len() + self.finished < self.program.invocations {
                    return Err("only part of the workgroup reaches this barrier".into());
                }
                self.watch_barrier(opcode, scope, active);
            }
            Some(Kind::Subgroup) => {
                let width = self.program.subgroup_size;
                active
                    .chunk_by(|one, other| one / width == other / width)
                    .for_each(|it| self.subgroup(value, opcode, it));
            }
            Some(Kind::Matrix) => {
                let width = self.program.subgroup_size;
                active
                    .chunk_by(|one, other| one / width == other / width)
                    .try_for_each(|it| self.cooperate(value, opcode, it))?;
            }
            Some(Kind::Atomic) => {
                let _held = self.lock();
                for &invocation in active {
                    if self.marks.is_some() {
                        let pointee = self.program.pointee(operands[0]);
                        let scalar = pointee.component().unwrap_or(Scalar::U32);
                        let leaf = Leaf { offset: 0, scalar };
                        self.watch_atomic(value, opcode, leaf, invocation)?;
                        self.check_atomic(value, opcode, leaf, invocation)?;
                    }
                    self.atomic(value, opcode, invocation)
                        .map_err(|message| self.blame(invocation, message))?;
                }
            }
            Some(Kind::Dot) => active
                .iter()
                .for_each(|&it| self.set(value, it, &[self.dot(value, opcode, it)])),
            Some(Kind::Hint) | None => {}
        }
        Ok(())
    }

    fn atomic(&mut self, value: Value, opcode: Opcode, invocation: u32) -> Outcome<()> {
        let operands = self.program.module().operands(value);
        let address = self.lanes(operands[0], invocation).bits[0];
        let mut old = Lanes::new(self.program.pointee(operands[0]), &[]);
        let scalar = old.scalar();
        let leaves = (0..old.ty.components()).map(|at| Leaf {
            offset: at * scalar.bytes(),
            scalar,
        });
        for (bits, leaf) in old.bits.iter_mut().zip(leaves.clone()) {
            *bits = self.load(address, leaf)?;
        }
        let [last, before] =
            [1, 2].map(|back| self.lanes(operands[operands.len() - back], invocation));
        let writes = opcode != Opcode::AtomicLoad && !self.is_kept_from(address, invocation);
        if let Some(new) = updated(opcode, [old, last, before]).filter(|_| writes) {
            leaves
                .zip(new.bits)
                .try_for_each(|(leaf, bits)| self.store(address, leaf, bits))?;
        }
        self.set(value, invocation, &old.bits);
        Ok(())
    }

    /// The integer dot products, of vectors or of four bytes packed in a word.
    fn dot(&self, value: Value, opcode: Opcode, invocation: u32) -> u64 {
        let operands = self.program.module().operands(value);
        let ty = self.program.module().ty(value);
        let is_signed = !matches!(opcode, Opcode::UDot | Opcode::UDotAccSat);
        let widened = |scalar: Scalar, bits, is_signed| match is_signed {
            true => i128::from(scalar.sign_extend(bits)),
            false => i128::from(bits),
        };
        let factors = |index: usize, is_signed| -> Vec<i128> {
            let lanes = self.lanes(operands[index], invocation);
            match lanes.components() {
                &[word] => (0..4)
                    .map(|byte| widened(Scalar::U8, word >> (8 * byte) & 0xff, is_signed))
                    .collect(),
                components => components
                    .iter()
                    .map(|&bits| widened(lanes.scalar(), bits, is_signed))
                    .collect(),
            }
        };
        let left = factors(0, is_signed);
        let right = factors(1, matches!(opcode, Opcode::SDot | Opcode::SDotAccSat));
        let mut sum = left
            .iter()
            .zip(right)
            .fold(0i128, |sum, (a, b)| sum.wrapping_add(a.wrapping_mul(b)));
        let scalar = ty.component().unwrap_or(Scalar::U32);
        if opcode >= Opcode::SDotAccSat {
            let highest = i128::from(scalar.mask() >> u32::from(is_signed));
            sum = sum.saturating_add(widened(
                scalar,
                self.lanes(operands[2], invocation).bits[0],
                is_signed,
            ));
            sum = sum.clamp(if is_signed { -highest - 1 } else { 0 }, highest);
        }
        sum as u64 & scalar.mask()
    }
}
