//! The matrix units, from the tables of registers in the ISA references of RDNA 3, RDNA 4 and MI300.
//!
//! Products are added in order, in `f32`. The hardware's order and rounding are its own.

use shaderkiln_amdgpu::isa::{Generation, Instruction, Operand};
use shaderkiln_ir::Scalar;
use shaderkiln_ir::eval::{from_f64, to_f64};

use crate::bits::{Bits, ones};
use crate::wave::Wave;
use crate::{Outcome, require};

/// The rows and the columns of the result.
const SIDE: usize = 16;

/// Where an element is: its lane, and its first bit among the operand's registers.
#[derive(Clone, Copy)]
struct Spot {
    lane: usize,
    bit: usize,
}

/// What the name of an opcode says.
struct Form {
    generation: Generation,
    sums: Scalar,
    factors: Scalar,
    depth: usize,
}

impl Form {
    fn of(generation: Generation, name: &str) -> Option<Form> {
        let [_, _, sums, shape, factors] = name.split('_').collect::<Vec<_>>()[..] else {
            return None;
        };
        let scalar = |name| match name {
            "f16" => Some(Scalar::F16),
            "bf16" => Some(Scalar::BF16),
            "f32" => Some(Scalar::F32),
            "i32" => Some(Scalar::I32),
            "i8" | "iu8" => Some(Scalar::I8),
            _ => None,
        };
        Some(Form {
            generation,
            sums: scalar(sums)?,
            factors: scalar(factors)?,
            depth: shape.strip_prefix("16x16x")?.parse().ok()?,
        })
    }

    /// Element `k` of this row of A, or of this column of B.
    fn factor(&self, line: usize, k: usize) -> Spot {
        let bits = self.factors.bits() as usize;
        let (group, place) = match self.generation {
            Generation::Gfx11 => (0, k),
            // The halves of the wave take turns at 64 bits each.
            Generation::Gfx12 => {
                let run = 64 / bits;
                (k / run % 2, k / (2 * run) * run + k % run)
            }
            _ => (k / (self.depth / 4), k % (self.depth / 4)),
        };
        Spot {
            lane: SIDE * group + line,
            bit: place * bits,
        }
    }

    fn sum(&self, row: usize, column: usize) -> Spot {
        let (group, bit) = match self.generation {
            // A half has a register to itself.
            Generation::Gfx11 => (row % 2, row / 2 * 32),
            Generation::Gfx12 => (row / 8, row % 8 * self.sums.bits() as usize),
            _ => (row / 4, row % 4 * 32),
        };
        Spot {
            lane: SIDE * group + column,
            bit,
        }
    }
}

impl Wave {
    fn element(&self, operand: Operand, spot: Spot, scalar: Scalar) -> Bits {
        let word = match operand.reg() {
            Some(reg) => self.word(reg.index + (spot.bit / 32) as u16, spot.lane),
            None => self.read(operand, spot.lane),
        };
        word.part(spot.bit as u32 % 32, scalar.bits())
    }

    /// The 16 lines of A or B, end to end.
    fn factor(&self, form: &Form, operand: Operand) -> Outcome<Vec<Bits>> {
        let mut elements = Vec::with_capacity(SIDE * form.depth);
        for (line, k) in (0..SIDE).flat_map(|line| (0..form.depth).map(move |k| (line, k))) {
            let spot = form.factor(line, k);
            let mut element = self.element(operand, spot, form.factors);
            if form.generation == Generation::Gfx11 {
                let lane = spot.lane + SIDE;
                let copy = self.element(operand, Spot { lane, ..spot }, form.factors);
                element.unknown |= copy.unknown;
                require(
                    element.unknown != 0 || element.value == copy.value,
                    "the halves of the wave hold different factors",
                )?;
            }
            elements.push(element);
        }
        Ok(elements)
    }

    pub fn matrix(&mut self, instruction: &Instruction) -> Outcome {
        let generation = self.setup.chip.generation;
        let form = Form::of(generation, instruction.opcode.name()).ok_or("it is not modelled")?;
        let lanes = if crate::is_gfx9(self.setup.chip) {
            64
        } else {
            32
        };
        require(
            self.setup.wave_size == lanes && self.exec()? == ones(lanes),
            "a matrix instruction needs its whole wave",
        )?;
        let [a, b, c, _] = instruction.sources;
        let a = self.factor(&form, a)?;
        let b = self.factor(&form, b)?;
        // WMMA's `neg` says which factors are signed, and MFMA's always are.
        let integer = |bits: Bits, which: u8| {
            if crate::is_gfx9(self.setup.chip) || instruction.fields.neg >> which & 1 == 1 {
                bits.sign_extended(8).value
            } else {
                bits.value
            }
        };
        let float = |scalar, bits: Bits| to_f64(scalar, bits.value) as f32;

        let mut results = Vec::with_capacity(SIDE * SIDE);
        for (row, left) in a.chunks(form.depth).enumerate() {
            for (column, right) in b.chunks(form.depth).enumerate() {
                let spot = form.sum(row, column);
                let addend = self.element(c, spot, form.sums);
                let terms = left.iter().zip(right);
                let value = if form.sums == Scalar::I32 {
                    terms.fold(addend.value, |sum, (&a, &b)| {
                        sum.wrapping_add(integer(a, 0).wrapping_mul(integer(b, 1)))
                    })
                } else {
                    let sum = terms.fold(float(form.sums, addend), |sum, (&a, &b)| {
                        float(form.factors, a).mul_add(float(form.factors, b), sum)
                    });
                    from_f64(form.sums, sum.into())
                };
                let mut inputs = left.iter().chain(right).chain([&addend]);
                let is_known = inputs.all(|bits| bits.unknown == 0);
                results.push((
                    spot,
                    if is_known {
                        Bits::new(value)
                    } else {
                        Bits::UNKNOWN
                    },
                ));
            }
        }
        let first = instruction.defs[0].ok_or("it has no result")?.index;
        for (spot, bits) in results {
            let index = first + (spot.bit / 32) as u16;
            let old = self.word(index, spot.lane);
            let new = old.with_part(spot.bit as u32 % 32, form.sums.bits(), bits);
            self.set_word(index, spot.lane, new);
        }
        Ok(())
    }
}
