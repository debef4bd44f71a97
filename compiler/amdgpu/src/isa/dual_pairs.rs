//! Brings together the instructions that can be one [dual](super::dual) instruction.
//!
//! Each takes the first of the next few that suits it, with its sources exchanged if need be. One
//! of the two then moves to the other. Nothing moves past a wait, so the waits stay right.

use super::{Chip, Format, Instruction, Opcode::*, Program, Reg, Slot, dual, walk};

/// How many instructions ahead a partner is looked for.
const REACH: usize = 16;

/// A bit for each register.
#[derive(Clone, Copy, Default)]
struct Registers([u128; 4]);

impl Registers {
    fn of(regs: impl Iterator<Item = Reg>) -> Registers {
        let mut set = Registers::default();
        for index in regs.flat_map(Reg::indices) {
            set.0[usize::from(index / 128)] |= 1 << (index % 128);
        }
        set
    }

    fn meets(&self, other: &Registers) -> bool {
        let (a, b) = (&self.0, &other.0);
        (a[0] & b[0]) | (a[1] & b[1]) | (a[2] & b[2]) | (a[3] & b[3]) != 0
    }

    fn add(&mut self, other: &Registers) {
        self.0 = [0, 1, 2, 3].map(|at| self.0[at] | other.0[at]);
    }
}

/// What some instructions read and write.
#[derive(Clone, Copy, Default)]
struct Footprint {
    reads: Registers,
    writes: Registers,
}

impl Footprint {
    fn add(&mut self, other: &Footprint) {
        self.reads.add(&other.reads);
        self.writes.add(&other.writes);
    }

    /// Whether the order of the two does not matter.
    fn is_independent_of(&self, other: &Footprint) -> bool {
        !self.writes.meets(&other.reads)
            && !self.writes.meets(&other.writes)
            && !self.reads.meets(&other.writes)
    }
}

/// A place in a block, which holds up to two instructions.
struct Place {
    parts: [Option<Instruction>; 2],
    footprint: Footprint,
    /// It holds one instruction, which could have a partner.
    is_single: bool,
    is_fence: bool,
}

impl Place {
    fn of(chip: Chip, instruction: Instruction) -> Place {
        use Format::*;
        let footprint = Footprint {
            reads: Registers::of(walk::reads(&instruction)),
            writes: Registers::of(walk::writes(&instruction)),
        };
        let only_uses_registers = matches!(
            instruction.opcode.format(),
            Vector | Packed | Sop1 | Sop2 | Sopc | Smem | Ds | Global | Scratch
        );
        let writes_exec = walk::writes(&instruction).any(|reg| reg.overlaps(Reg::exec(64)));
        Place {
            parts: [Some(instruction), None],
            footprint,
            is_single: dual::suits(chip, &instruction, Slot::Y),
            is_fence: !only_uses_registers || writes_exec || instruction.opcode == s_barrier_signal,
        }
    }
}

pub(super) fn pair(program: &mut Program) {
    let chip = program.chip;
    if !dual::exists(chip, program.wave_size) {
        return;
    }
    for block in &mut program.blocks {
        let mut places: Vec<Place> = block.iter().map(|&it| Place::of(chip, it)).collect();
        for first in 0..places.len() {
            if places[first].is_single {
                find_partner(&mut places[first..]);
            }
        }
        *block = places.iter().flat_map(|it| it.parts).flatten().collect();
    }
}

/// Pairs the instruction at the first of `places`, if it can.
fn find_partner(places: &mut [Place]) {
    let own = places[0].footprint;
    let mut between = Footprint::default();
    for at in 1..places.len().min(REACH + 1) {
        let other = &places[at];
        if other.is_fence {
            return;
        }
        if other.is_single && own.is_independent_of(&other.footprint) {
            let other_rises = other.footprint.is_independent_of(&between);
            let can_meet = other_rises || own.is_independent_of(&between);
            let both = places[0].parts[0].zip(other.parts[0]).filter(|_| can_meet);
            if let Some(both) = both.and_then(|(a, b)| arrange(a, b)) {
                let [kept, emptied] = if other_rises { [0, at] } else { [at, 0] };
                let moved = std::mem::take(&mut places[emptied].footprint);
                places[emptied].parts = [None; 2];
                places[emptied].is_single = false;
                places[kept].parts = both.map(Some);
                places[kept].footprint.add(&moved);
                places[kept].is_single = false;
                return;
            }
        }
        between.add(&other.footprint);
    }
}

/// The same instruction with its first two sources exchanged.
fn exchanged(mut instruction: Instruction) -> Option<Instruction> {
    instruction.opcode = match instruction.opcode {
        _ if !instruction.sources[0].is_vector() => return None,
        v_sub_f32 => v_subrev_f32,
        v_subrev_f32 => v_sub_f32,
        same @ (v_fmac_f32 | v_fmaak_f32 | v_mul_f32 | v_add_f32 | v_max_f32 | v_min_f32
        | v_add_nc_u32 | v_and_b32) => same,
        _ => return None,
    };
    instruction.sources.swap(0, 1);
    Some(instruction)
}

/// Two independent instructions as one, if any arrangement of them is allowed.
fn arrange(a: Instruction, b: Instruction) -> Option<[Instruction; 2]> {
    let takes_x = |part: &Instruction| dual::number(part.opcode, Slot::X).is_some();
    let [mut x, mut y] = if takes_x(&a) { [a, b] } else { [b, a] };
    x.fields.dual = Some(Slot::X);
    y.fields.dual = Some(Slot::Y);
    let forms = |part: Instruction| [Some(part), exchanged(part)].into_iter().flatten();
    forms(x)
        .filter(takes_x)
        .flat_map(|x| forms(y).map(move |y| [x, y]))
        .find(|both| dual::conflict(both).is_none())
}
