//! Brings together independent instructions that can run as one, now that their registers are
//! known.
//!
//! Each takes the first of the next few that suits it, and one of the two moves to the other.
//! Nothing moves past a wait, so the waits stay right.

use super::{Format, Instruction, Opcode::s_barrier_signal, Program, Reg, walk};

/// Says whether an instruction could have a partner.
pub(super) type Suits<'a> = &'a dyn Fn(&Instruction) -> bool;
/// Gives what runs two instructions as one, if anything does.
pub(super) type Join = fn(Instruction, Instruction) -> Option<[Option<Instruction>; 2]>;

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
    fn of(instruction: Instruction, suits: Suits) -> Place {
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
            is_single: suits(&instruction),
            is_fence: !only_uses_registers || writes_exec || instruction.opcode == s_barrier_signal,
        }
    }
}

pub(super) fn pair(program: &mut Program, suits: Suits, join: Join) {
    for block in &mut program.blocks {
        let mut places: Vec<Place> = block.iter().map(|&it| Place::of(it, suits)).collect();
        for first in 0..places.len() {
            if places[first].is_single {
                find_partner(&mut places[first..], join);
            }
        }
        *block = places.iter().flat_map(|it| it.parts).flatten().collect();
    }
}

/// Pairs the instruction at the first of `places`, if it can.
fn find_partner(places: &mut [Place], join: Join) {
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
            if let Some(both) = both.and_then(|(a, b)| join(a, b)) {
                let [kept, emptied] = if other_rises { [0, at] } else { [at, 0] };
                let moved = std::mem::take(&mut places[emptied].footprint);
                places[emptied].parts = [None; 2];
                places[emptied].is_single = false;
                places[kept].parts = both;
                places[kept].footprint.add(&moved);
                places[kept].is_single = false;
                return;
            }
        }
        between.add(&other.footprint);
    }
}
