//! The orders of instructions that the matrix units get wrong.

use std::collections::VecDeque;

use shaderkiln_amdgpu::isa::{Chip, Format, Instruction, Opcode, Reg};

use crate::hazards::meet;
use crate::{Outcome, require};

/// No rule looks further back than this many wait states.
const REACH: u16 = 10;

#[derive(Default)]
pub struct MatrixHistory {
    /// On MFMA's chips: the vector ALU's latest instructions, each with the wait states since.
    recent: VecDeque<(Instruction, u16)>,
    /// On the others: its last instruction, if that was a WMMA.
    last: Option<Instruction>,
}

fn is_matrix(instruction: &Instruction) -> bool {
    instruction.opcode.format() == Format::Matrix
}

fn factors(instruction: &Instruction) -> impl Iterator<Item = Reg> + Clone {
    instruction.sources[..2].iter().filter_map(|it| it.reg())
}

/// The wait states that gfx942 needs between two instructions, of which the first is the vector
/// ALU's.
fn distance(first: &Instruction, second: &Instruction) -> u16 {
    if !is_matrix(first) {
        return 2 * u16::from(is_matrix(second) && meet(first.writes(), second.reads()));
    }
    // Floats take 8 passes of the ordinary unit, and the rest 4 of the XDL.
    let is_xdl = first.opcode != Opcode::v_mfma_f32_16x16x4_f32;
    let [until_added, until_done] = if is_xdl { [5, 7] } else { [8, 10] };
    let addend = second.sources[2].reg();
    if is_matrix(second) {
        match () {
            () if meet(first.writes(), factors(second)) => until_done,
            () if addend != first.defs[0] && meet(first.writes(), addend) => until_added,
            () => 0,
        }
    } else if meet(first.writes(), second.reads().chain(second.writes())) {
        until_done
    } else {
        3 * u16::from(is_xdl && meet(first.sources[2].reg(), second.writes()))
    }
}

impl MatrixHistory {
    pub fn step(&mut self, chip: Chip, next: &Instruction) -> Outcome {
        let is_alu = next.opcode.format().is_vector_alu();
        if !crate::is_gfx9(chip) {
            let last = self.last.filter(|_| is_matrix(next));
            if is_alu {
                self.last = is_matrix(next).then_some(*next);
            }
            return require(
                last.is_none_or(|last| !meet(last.writes(), factors(next))),
                "hazard: a WMMA's result is the next one's factor",
            );
        } else if !chip.has_accumulators {
            return Ok(());
        }
        let states = match next.opcode {
            Opcode::s_nop => 1 + (next.fields.immediate & 7),
            _ => 1,
        };
        for (earlier, passed) in &mut self.recent {
            if (is_matrix(earlier) || is_matrix(next)) && *passed < distance(earlier, next) {
                return Err(format!(
                    "hazard: too few wait states after `{:?}`",
                    earlier.opcode
                ));
            }
            *passed += states;
        }
        while self.recent.front().is_some_and(|it| it.1 >= REACH) {
            self.recent.pop_front();
        }
        if is_alu {
            self.recent.push_back((*next, 0));
        }
        Ok(())
    }
}
