//! Lets one wait serve the loads that were issued together, as they arrive together.
//!
//! ```text
//! ds_load v0                     ds_load v0
//! ds_load v1                     ds_load v1
//! s_waitcnt lgkmcnt(1)     =>    s_waitcnt lgkmcnt(0)
//! v_add v2, v0, v2               v_add v2, v0, v2
//! s_waitcnt lgkmcnt(0)           v_add v3, v1, v3
//! v_add v3, v1, v3
//! ```
//!
//! A wait only ever moves up, and counts the same operations as finished.

use super::waits::{Counts, LGKM, Queue, VM, append_wait, counts_of, tighten};
use super::{Chip, Flags, Format, Instruction, Program};

/// The most instructions between two loads that count as issued together.
const TOGETHER: usize = 12;

/// Each counter, and how many instructions a wait for it may move up. Device memory may answer
/// loads far apart, so little work is held up for those.
const REACHES: [(usize, usize); 2] = [(VM, 4), (LGKM, 96)];

/// A wait that later ones may join.
#[derive(Clone, Copy)]
struct Leader {
    at: usize,
    /// How many operations of the block had been issued by then.
    issued: usize,
    /// The place of the last of them that it had to wait for.
    awaited: usize,
}

pub(super) fn merge(program: &mut Program) {
    let chip = program.chip;
    for block in &mut program.blocks {
        let mut waits: Vec<Option<Counts>> = block.iter().map(|it| counts_of(chip, it)).collect();
        if waits.iter().flatten().nth(1).is_none() {
            continue;
        }
        for (counter, reach) in REACHES {
            merge_counter(chip, block, &mut waits, counter, reach);
        }
        for (instruction, wait) in std::mem::take(block).into_iter().zip(waits) {
            match wait {
                None => block.push(instruction),
                Some(counts) if counts == Counts::default() => {}
                Some(counts) => append_wait(chip, counts, block),
            }
        }
    }
}

/// Whether an instruction may be counted, or waited for, without being in a queue: a flush of a
/// cache, a message or a barrier.
fn is_unusual(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode;
    let is_access = opcode.has(Flags::LOAD) || opcode.has(Flags::STORE);
    opcode.format() == Format::Sopp || (opcode.format().is_vector_memory() && !is_access)
}

fn merge_counter(
    chip: Chip,
    block: &[Instruction],
    waits: &mut [Option<Counts>],
    counter: usize,
    reach: usize,
) {
    // The places of the operations that the counter counts.
    let mut issued = Vec::new();
    let mut leader: Option<Leader> = None;
    for (at, instruction) in block.iter().enumerate() {
        let Some(counts) = waits[at] else {
            if is_unusual(instruction) {
                leader = None;
            } else if Queue::of(chip, instruction).is_some_and(|it| it.counter(chip) == counter) {
                issued.push(at);
            }
            continue;
        };
        let Some(count) = counts[counter] else {
            continue;
        };
        let Some(last) = issued.len().checked_sub(usize::from(count) + 1) else {
            continue;
        };
        let suits = |it: &Leader| {
            last < it.issued && at - it.at <= reach && issued[last] <= it.awaited + TOGETHER
        };
        let Some(leader) = leader.filter(suits) else {
            leader = Some(Leader {
                at,
                issued: issued.len(),
                awaited: issued[last],
            });
            continue;
        };
        if let [Some(earlier), .., Some(own)] = &mut waits[leader.at..=at] {
            tighten(
                &mut earlier[counter],
                Some((leader.issued - 1 - last) as u8),
            );
            own[counter] = None;
        }
    }
}
