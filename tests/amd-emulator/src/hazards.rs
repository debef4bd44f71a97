//! The orders of instructions that hardware gets wrong, found by looking back over what a wave has
//! just run.

use std::collections::VecDeque;

use shaderkiln_amdgpu::isa::{
    Flags, Format, Generation, Instruction, Opcode, Part, Reg, Slot, Type,
};

use crate::wave::Setup;
use crate::{Outcome, require};

const REMEMBERED: usize = 64;
const EXEC: Reg = Reg::exec(64);
const VCC: Reg = Reg::vcc(64);

#[derive(Default)]
pub struct History {
    /// Newest first.
    recent: VecDeque<Instruction>,
    /// A bit for each SGPR that the vector ALU has read as a lane mask, and for those of them since
    /// overwritten.
    masks: u128,
    overwritten_masks: u128,
    /// On GFX12: the pairs of SGPRs that the vector ALU has ever read, and those of them that
    /// either ALU has written since it was last waited for.
    vector_reads: u128,
    scalar_writes: u128,
    vector_writes: u128,
}

pub fn meet(
    one: impl IntoIterator<Item = Reg>,
    other: impl IntoIterator<Item = Reg, IntoIter: Clone>,
) -> bool {
    let other = other.into_iter();
    one.into_iter()
        .any(|reg| other.clone().any(|other| other.overlaps(reg)))
}

fn is_alu(instruction: &Instruction) -> bool {
    instruction.opcode.format().is_vector_alu()
}

fn scalar_set(regs: impl Iterator<Item = Reg>) -> u128 {
    regs.flat_map(Reg::indices)
        .filter(|&index| index < 128)
        .fold(0, |set, index| set | 1 << index)
}

/// The wait states that gfx900 needs between two instructions.
fn gfx900_distance(first: &Instruction, second: &Instruction) -> u16 {
    let (opcode, scalars) = (second.opcode, first.writes().filter(|reg| !reg.is_vector()));
    let is_lane_access = matches!(opcode, Opcode::v_readlane_b32 | Opcode::v_writelane_b32);
    let is_store = first.opcode.format().is_vector_memory() && first.opcode.has(Flags::STORE);
    // A buffer store with an SGPR offset reads its data in time.
    let is_late =
        is_store && (first.opcode.format() != Format::Buffer || first.sources[2].reg().is_none());
    let data = first.sources[2..]
        .iter()
        .find_map(|source| source.reg().filter(|reg| reg.is_vector()));
    let wide_data = data.filter(|data| is_late && data.count > 2);
    let rules = [
        (
            5,
            is_alu(first)
                && opcode.format().is_vector_memory()
                && meet(scalars.clone(), second.reads()),
        ),
        (
            5,
            is_alu(first) && second.fields.dpp.is_some() && meet(scalars.clone(), [EXEC]),
        ),
        (
            4,
            is_alu(first) && is_lane_access && meet(scalars.clone(), second.sources[1].reg()),
        ),
        (
            4,
            is_alu(first)
                && is_alu(second)
                && opcode.has(Flags::READS_VCC)
                && meet(scalars.clone(), [VCC]),
        ),
        (
            2,
            is_alu(first)
                && second.fields.dpp.is_some()
                && meet(first.writes(), second.sources[0].reg()),
        ),
        (
            1,
            opcode.has(Flags::READS_M0) && meet(scalars, [Reg::scalar(Reg::M0, 1)]),
        ),
        (1, is_alu(second) && meet(wide_data, second.writes())),
    ];
    rules
        .into_iter()
        .find(|(_, applies)| *applies)
        .map_or(0, |(distance, _)| distance)
}

/// The wait states that gfx942 needs besides.
fn gfx942_distance(first: &Instruction, second: &Instruction) -> u16 {
    let reads = second
        .reads()
        .chain(second.opcode.has(Flags::READS_VCC).then_some(VCC));
    let feeds = |in_vgprs: bool| {
        meet(
            first.writes().filter(|reg| reg.is_vector() == in_vgprs),
            reads.clone(),
        )
    };
    let both_alu = is_alu(first) && is_alu(second);
    let is_transcendental = |it: &Instruction| it.opcode.has(Flags::TRANSCENDENTAL);
    let is_partial = first.fields.opsel & 8 != 0
        || first
            .fields
            .sdwa
            .is_some_and(|sdwa| sdwa.result != Part::Dword);
    let is_store = first.opcode.format().is_vector_memory() && first.opcode.has(Flags::STORE);
    let wide_data = first.sources[2]
        .reg()
        .filter(|data| is_store && data.count > 2);
    // A chain of dot products passes its sum along.
    let is_chain = first.opcode == second.opcode
        && !meet(
            first.writes(),
            second.sources[..2].iter().filter_map(|it| it.reg()),
        );
    let is_dot =
        first.opcode.format() == Format::Packed && first.opcode.name().starts_with("v_dot");
    let rules = [
        (
            3,
            is_dot
                && !is_chain
                && (feeds(true) || is_alu(second) && meet(first.writes(), second.writes())),
        ),
        (2, both_alu && feeds(false)),
        (2, is_alu(second) && meet(wide_data, second.writes())),
        (
            1,
            both_alu && second.opcode.has(Flags::SCALAR_RESULT) && feeds(true),
        ),
        (
            1,
            both_alu && is_transcendental(first) && !is_transcendental(second) && feeds(true),
        ),
        (1, both_alu && is_partial && feeds(true)),
    ];
    rules
        .into_iter()
        .find(|(_, applies)| *applies)
        .map_or(0, |(distance, _)| distance)
}

/// Whether it is `s_waitcnt_depctr` with these bits clear.
fn clears(instruction: &Instruction, bits: u16) -> bool {
    instruction.opcode == Opcode::s_waitcnt_depctr && instruction.fields.immediate & bits == 0
}

fn is_memory(instruction: &Instruction) -> bool {
    instruction.opcode.format().is_vector_memory() || instruction.opcode.format() == Format::Ds
}

impl History {
    pub fn step(&mut self, setup: &Setup, next: &Instruction) -> Outcome {
        match setup.chip.generation {
            Generation::Gfx9 => self.check_gfx900(next, setup.replays)?,
            Generation::Gfx9_4 => {
                self.check_gfx900(next, setup.replays)?;
                self.check_gfx942(next)?
            }
            Generation::Gfx10_3 => return Ok(()),
            Generation::Gfx12 => {
                self.check_parameter_load(next)?;
                if setup.minds_sgpr_hazard {
                    self.check_gfx1200(next)?;
                }
            }
            Generation::Gfx11 => self.check_gfx1100(next, setup.wave_size == 64)?,
        }
        self.recent.truncate(REMEMBERED);
        self.recent.push_front(*next);
        Ok(())
    }

    fn check_gfx900(&self, next: &Instruction, replays: bool) -> Outcome {
        let format = next.opcode.format();
        let is_lane_access = matches!(
            next.opcode,
            Opcode::v_readlane_b32 | Opcode::v_writelane_b32
        );
        let is_exposed = format.is_vector_memory()
            || is_lane_access
            || next.fields.dpp.is_some()
            || next.opcode.has(Flags::READS_VCC);
        let (mut passed, reach) = (0, if is_exposed { 5 } else { 1 });
        for earlier in &self.recent {
            if passed >= reach {
                break;
            }
            if passed < gfx900_distance(earlier, next) {
                return Err(format!(
                    "hazard: too few wait states after `{:?}`",
                    earlier.opcode
                ));
            }
            passed += 1 + if earlier.opcode == Opcode::s_nop {
                earlier.fields.immediate & 7
            } else {
                0
            };
        }
        if replays && (format == Format::Smem || format.is_vector_memory()) {
            let is_alike = |earlier: &&Instruction| match format {
                Format::Smem => earlier.opcode.format() == format,
                _ => earlier.opcode.format().is_vector_memory(),
            };
            let clause = self.recent.iter().take_while(is_alike);
            let whole = clause.clone().chain([next]);
            let is_spoilt = meet(
                whole.clone().flat_map(Instruction::writes),
                whole.flat_map(Instruction::reads),
            );
            let has_results = clause.flat_map(Instruction::writes).next().is_some();
            require(
                !(has_results && is_spoilt),
                "hazard: a clause that may be replayed overwrites its own source",
            )?;
        }
        Ok(())
    }

    fn check_gfx942(&self, next: &Instruction) -> Outcome {
        let mut passed = 0;
        for earlier in &self.recent {
            if passed >= 3 {
                break;
            } else if passed < gfx942_distance(earlier, next) {
                return Err(format!(
                    "hazard: too few wait states after `{:?}`",
                    earlier.opcode
                ));
            }
            let is_idle = earlier.opcode == Opcode::s_nop;
            passed += 1 + if is_idle {
                earlier.fields.immediate & 7
            } else {
                0
            };
        }
        Ok(())
    }

    /// The instructions since the vector ALU was last drained, newest first, each with the ALU's
    /// count since.
    fn in_flight(&self) -> impl Iterator<Item = (usize, &Instruction)> + Clone {
        let drains = |earlier: &Instruction| {
            is_memory(earlier) || earlier.opcode == Opcode::exp || clears(earlier, 0xf000)
        };
        self.recent
            .iter()
            .take_while(move |earlier| !drains(earlier))
            .scan(0, |count, earlier| {
                // A dual instruction takes the time of one.
                let time = usize::from(is_alu(earlier) && earlier.fields.dual != Some(Slot::X));
                *count += time;
                Some((*count - time, earlier))
            })
    }

    fn check_gfx1100(&mut self, next: &Instruction, is_wave64: bool) -> Outcome {
        let is_transcendental = |earlier: &Instruction| earlier.opcode.has(Flags::TRANSCENDENTAL);
        if is_alu(next) {
            let near = self
                .in_flight()
                .take_while(|(count, _)| *count <= 5)
                .filter(|(_, earlier)| is_transcendental(earlier));
            let is_early = near
                .take(2)
                .any(|(_, earlier)| meet(earlier.writes(), next.reads()));
            require(
                !is_early,
                "hazard: a transcendental's result is read too soon",
            )?;
            require(
                !(is_wave64 && self.forwards_across_exec(next)),
                "hazard: sources were written under different EXECs",
            )?;
        }
        self.check_parameter_load(next)?;
        if is_wave64 {
            self.check_masks(next)
        } else {
            Ok(())
        }
    }

    fn check_parameter_load(&self, next: &Instruction) -> Outcome {
        let is_transcendental = |earlier: &Instruction| earlier.opcode.has(Flags::TRANSCENDENTAL);
        if next.opcode.format() == Format::Parameter {
            let uses = |earlier: &Instruction| {
                meet(earlier.reads().chain(earlier.writes()), next.writes())
            };
            if let Some((count, _)) = self
                .in_flight()
                .find(|(_, earlier)| is_alu(earlier) && uses(earlier))
            {
                let is_ordered = !self
                    .in_flight()
                    .any(|(other, earlier)| other <= count && is_transcendental(earlier));
                let allowed = if is_ordered || count >= 15 { count } else { 0 };
                require(
                    usize::from(next.fields.immediate) <= allowed,
                    "hazard: a parameter load may overtake the ALU",
                )?;
            }
            let settles = |earlier: &Instruction| {
                is_alu(earlier) || earlier.opcode == Opcode::exp || clears(earlier, 0x1c)
            };
            let is_early = self
                .recent
                .iter()
                .take_while(|earlier| !settles(earlier))
                .any(|earlier| is_memory(earlier) && uses(earlier));
            require(
                !is_early,
                "hazard: a parameter load may overtake a memory access",
            )?;
        }
        Ok(())
    }

    /// Whether one source was written just before the scalar ALU wrote EXEC, and another just
    /// after.
    fn forwards_across_exec(&self, next: &Instruction) -> bool {
        let near = self
            .in_flight()
            .take_while(|(count, _)| *count <= 8)
            .enumerate();
        let writes_exec = |earlier: &Instruction| {
            earlier.opcode.has(Flags::WRITES_EXEC) || meet(earlier.writes(), [EXEC])
        };
        let Some((change, _)) = near
            .clone()
            .find(|(_, (_, earlier))| !is_alu(earlier) && writes_exec(earlier))
        else {
            return false;
        };
        let last_write = |source: Reg| {
            near.clone()
                .find(|(_, (_, earlier))| is_alu(earlier) && meet(earlier.writes(), [source]))
        };
        let writes = next
            .reads()
            .filter(|reg| reg.is_vector())
            .filter_map(last_write)
            .map(|(place, (count, _))| (place, count));
        let mut after = writes
            .clone()
            .filter(|&(place, count)| place < change && count <= 4);
        after.any(|(_, later)| {
            writes
                .clone()
                .any(|(place, count)| place > change && count - later <= 3)
        })
    }

    fn check_gfx1200(&mut self, next: &Instruction) -> Outcome {
        const EVEN: u128 = u128::MAX / 3;
        const GENERAL: u128 = (1 << Reg::VCC) - 1;
        const ALL: u128 = (1 << Reg::TTMP) - 1;
        if clears(next, 1) {
            self.scalar_writes = 0;
        }
        if clears(next, 0xe00) {
            self.vector_writes &= !GENERAL;
        }
        if clears(next, 2) {
            self.vector_writes &= GENERAL;
        }
        let implied = next.opcode.has(Flags::READS_VCC).then_some(VCC);
        let reads = scalar_set(next.reads().chain(implied)) & ALL;
        let writes = scalar_set(next.writes());
        let unsettled;
        if is_alu(next) {
            unsettled = self.scalar_writes | self.vector_writes;
            self.vector_reads |= reads | (reads & EVEN) << 1 | (reads & !EVEN) >> 1;
            self.vector_writes |= writes & self.vector_reads;
        } else if next.opcode.format().is_scalar_alu() || implied.is_some() {
            unsettled = self.scalar_writes;
            self.scalar_writes |= writes & self.vector_reads;
        } else {
            return Ok(());
        }
        require(
            reads & unsettled == 0,
            "hazard: an SGPR that the vector ALU has read is read too soon after a write",
        )
    }

    fn check_masks(&mut self, next: &Instruction) -> Outcome {
        let implied = next.opcode.has(Flags::READS_VCC).then_some(VCC);
        let is_early = scalar_set(next.reads().chain(implied)) & self.overwritten_masks != 0;
        require(
            !is_early,
            "hazard: an SGPR is read too soon after serving as a lane mask and being overwritten",
        )?;
        if clears(next, 1) {
            (self.masks, self.overwritten_masks) = (0, 0);
        } else if is_alu(next) {
            if next.reads().any(|reg| reg.index < Reg::M0) {
                self.masks = 0;
            }
            let typed = next.sources.iter().zip(next.opcode.info().sources);
            self.masks |= scalar_set(
                typed
                    .filter(|(_, ty)| **ty == Type::Mask)
                    .filter_map(|(source, _)| source.reg())
                    .chain(implied),
            );
        } else if next.opcode.format().is_scalar_alu() {
            self.overwritten_masks |= self.masks & scalar_set(next.writes());
        }
        Ok(())
    }
}
