//! Memory operations that may not have finished. The emulator does them at once, so this is what
//! demands the waits.

use std::ops::Range;

use shaderkiln_amdgpu::isa::{Chip, Flags, Format, Generation, Instruction, Opcode, Reg, Wait};

use crate::{Outcome, require};

/// Operations that have been issued, oldest first, by counter.
#[derive(Default)]
pub struct Counters {
    vector: Vec<Instruction>,
    /// Only GFX12 counts these apart.
    samples: Vec<Instruction>,
    lds: Vec<Instruction>,
    scalar: Vec<Instruction>,
    exports: Vec<Instruction>,
    has_signalled: bool,
    /// What the outstanding scalar loads read. A vector store can overtake them.
    pub scalar_addresses: Vec<Range<u64>>,
}

/// Forgets all but the last `count`.
fn keep(queue: &mut Vec<Instruction>, count: Option<u8>) {
    queue.drain(
        ..queue
            .len()
            .saturating_sub(count.map_or(usize::MAX, usize::from)),
    );
}

/// Exports finish in order only among those of one kind.
fn export_kind(instruction: &Instruction) -> usize {
    match instruction.opcode {
        Opcode::exp => [12, 20, 32]
            .iter()
            .filter(|&&first| instruction.fields.target >= first)
            .count(),
        _ => 4,
    }
}

impl Counters {
    fn wait(&mut self, wait: Wait) {
        keep(&mut self.vector, wait.vm);
        keep(&mut self.lds, wait.lgkm);
        if wait.lgkm == Some(0) {
            self.scalar.clear();
            self.scalar_addresses.clear();
        }
        if let Some(count) = wait.exp {
            let all = std::mem::take(&mut self.exports);
            let younger = |index: usize| {
                all[index + 1..]
                    .iter()
                    .filter(|other| export_kind(other) == export_kind(&all[index]))
                    .count()
            };
            self.exports.extend(
                (0..all.len())
                    .filter(|&index| younger(index) < count.into())
                    .map(|index| all[index]),
            );
        }
    }

    pub fn step(&mut self, chip: Chip, next: &Instruction) -> Outcome {
        let (opcode, format) = (next.opcode, next.opcode.format());
        match opcode {
            Opcode::s_waitcnt => self.wait(Wait::decode(chip, next.fields.immediate)),
            Opcode::s_wait_loadcnt => keep(&mut self.vector, Some(next.fields.immediate as u8)),
            Opcode::s_wait_dscnt => keep(&mut self.lds, Some(next.fields.immediate as u8)),
            Opcode::s_wait_samplecnt => keep(&mut self.samples, Some(next.fields.immediate as u8)),
            Opcode::s_wait_expcnt => self.wait(Wait {
                exp: Some(next.fields.immediate as u8),
                ..Wait::default()
            }),
            Opcode::s_wait_loadcnt_dscnt | Opcode::s_wait_storecnt_dscnt => {
                let [lds, vector] = next.fields.immediate.to_le_bytes();
                keep(&mut self.lds, Some(lds));
                if opcode == Opcode::s_wait_loadcnt_dscnt {
                    keep(&mut self.vector, Some(vector));
                }
            }
            Opcode::s_wait_kmcnt if next.fields.immediate == 0 => {
                self.scalar.clear();
                self.scalar_addresses.clear();
            }
            Opcode::s_barrier_wait => require(
                std::mem::take(&mut self.has_signalled),
                "it waits at a barrier that it has not signalled",
            )?,
            Opcode::s_barrier | Opcode::s_barrier_signal => {
                self.has_signalled = true;
                let is_storing = self
                    .lds
                    .iter()
                    .any(|earlier| earlier.opcode.has(Flags::STORE));
                require(!is_storing, "a store to LDS is outstanding at a barrier")?;
            }
            _ if format == Format::InterpolateRegisters && next.fields.immediate < 7 => {
                self.wait(Wait {
                    exp: Some(next.fields.immediate as u8),
                    ..Wait::default()
                });
            }
            _ => {}
        }

        let implied = [
            (Flags::READS_VCC, Reg::vcc(64)),
            (Flags::WRITES_EXEC, Reg::exec(64)),
        ];
        let implied = implied
            .into_iter()
            .filter(|(flag, _)| opcode.has(*flag))
            .map(|(_, reg)| reg);
        for earlier in self
            .vector
            .iter()
            .chain(&self.samples)
            .chain(&self.lds)
            .chain(&self.scalar)
            .chain(&self.exports)
        {
            let Some(result) = earlier.defs[0] else {
                continue;
            };
            let is_in_order = chip.generation != Generation::Gfx12
                && format.is_vector_memory()
                && earlier.opcode.format().is_vector_memory()
                && (crate::is_gfx9(chip)
                    || earlier.opcode.has(Flags::SAMPLES) == opcode.has(Flags::SAMPLES));
            // A load into a half only passes the other half on, and lands after those before it.
            let keeps_half = opcode.has(Flags::LOAD) && opcode.has(Flags::TIED);
            let in_lds = format == Format::Ds && earlier.opcode.format() == Format::Ds;
            let is_in_order = is_in_order || (keeps_half && in_lds);
            let mut touched = next
                .reads()
                .take(next.reads().count() - usize::from(keeps_half))
                .chain(implied.clone())
                .chain(next.writes().filter(|_| !is_in_order));
            if touched.any(|reg| reg.overlaps(result)) {
                return Err(format!(
                    "the result of `{:?}` is outstanding",
                    earlier.opcode
                ));
            }
        }
        for export in self
            .exports
            .iter()
            .filter(|earlier| earlier.opcode == Opcode::exp)
        {
            let is_held = |reg: Reg| {
                export
                    .reads()
                    .chain([Reg::exec(64)])
                    .any(|source| source.overlaps(reg))
            };
            require(
                !next
                    .writes()
                    .chain(implied.clone().filter(|reg| reg.index == Reg::EXEC))
                    .any(is_held),
                "an export that reads this register is outstanding",
            )?;
        }

        let is_access = opcode.has(Flags::LOAD) || opcode.has(Flags::STORE);
        let [vm, _, lgkm] = Wait::limits(chip);
        match format {
            Format::Smem => self.scalar.push(*next),
            Format::Ds => self.lds.push(*next),
            Format::Export | Format::Parameter => self.exports.push(*next),
            _ if opcode.has(Flags::SAMPLES) && chip.generation == Generation::Gfx12 => {
                self.samples.push(*next)
            }
            _ if is_access && (crate::is_gfx9(chip) || next.defs[0].is_some()) => {
                self.vector.push(*next)
            }
            _ => {}
        }
        // A full counter stalls the wave.
        keep(&mut self.vector, Some(vm));
        keep(&mut self.samples, Some(vm));
        keep(&mut self.lds, Some(lgkm));
        Ok(())
    }
}
