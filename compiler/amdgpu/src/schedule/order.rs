//! List scheduling for few registers, from the bottom of each block up.
//!
//! Whatever can stand just above its first use without making more words live goes there. The rest
//! keeps the source's order, which usually finishes one thing before it starts the next.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::{Demand, Pressure, bundles, most};
use crate::mir::{Function, Inst, Kind, Op, Operand};

/// How many of the bundles that are ready are weighed at each step.
const MOST_CANDIDATES: usize = 48;

/// Reorders every block, and gives the most registers that any point then needs.
pub fn reduce_pressure(function: &mut Function) -> Demand {
    let mut pressure = Pressure::new(function);
    let mut peak = [0; 2];
    for index in 0..function.blocks.len() {
        let insts = &function.blocks[index].insts;
        let bundles: Vec<&[Inst]> = bundles(insts)
            .into_iter()
            .map(|range| &insts[range])
            .collect();
        let mut reversed = Vec::with_capacity(insts.len());
        pressure.start(function, index);
        let mut duplicates = insts
            .iter()
            .filter(|it| is_duplicate(it, &pressure))
            .count() as u32;
        let is_fence = |bundle: &&[Inst]| bundle.iter().any(Inst::is_fence);
        // Nothing crosses a fence, so each stretch between fences is ordered by itself.
        for stretch in bundles.chunk_by(|a, b| !is_fence(a) && !is_fence(b)).rev() {
            peak = most(
                peak,
                schedule(
                    function,
                    stretch,
                    &mut pressure,
                    &mut duplicates,
                    &mut reversed,
                ),
            );
        }
        reversed.reverse();
        function.blocks[index].insts = reversed;
    }
    peak
}

/// Whether `inst` copies a VGPR, and both are live at the end of the block. The test of a loop does
/// that to all its results, and the two nearly always get one register.
fn is_duplicate(inst: &Inst, pressure: &Pressure) -> bool {
    let outlives = |operand: Operand| {
        let temp = operand.temp().filter(|_| operand.is_vector());
        temp.is_some_and(|temp| pressure.at_end.has(temp.first as usize))
    };
    inst.op == Op::Copy && outlives(inst.defs[0]) && outlives(inst.sources[0])
}

/// The last bundle to change a word or a kind of memory, and those that have read it since.
#[derive(Default)]
struct History {
    writer: Option<usize>,
    readers: Vec<usize>,
}

impl History {
    fn read(&mut self, by: usize, after: &mut Vec<usize>) {
        after.extend(self.writer);
        self.readers.push(by);
    }

    fn write(&mut self, by: usize, after: &mut Vec<usize>) {
        after.extend(self.writer.replace(by));
        after.append(&mut self.readers);
    }
}

/// For each bundle, those that must come before it.
fn dependencies(function: &Function, stretch: &[&[Inst]]) -> Vec<Vec<usize>> {
    let mut words = FxHashMap::<usize, History>::default();
    let mut memory = <[History; 8]>::default();
    let each = |(index, bundle): (usize, &&[Inst])| {
        let mut after = Vec::new();
        for inst in *bundle {
            inst.each_read(
                |word, _| match function.runs[function.owners[word] as usize].kind {
                    // A value is never overwritten, so its readers need not be remembered.
                    Kind::Value => {
                        after.extend(words.get(&word).and_then(|history| history.writer))
                    }
                    _ => words.entry(word).or_default().read(index, &mut after),
                },
            );
            inst.each_written(|word, _| words.entry(word).or_default().write(index, &mut after));
            // Each kind of memory is ordered like one variable.
            if inst.memory.0 != 0 {
                let history = &mut memory[inst.memory.0.trailing_zeros() as usize];
                if inst.changes_memory() {
                    history.write(index, &mut after)
                } else {
                    history.read(index, &mut after)
                }
            }
        }
        after.retain(|&other| other != index);
        after
    };
    stretch.iter().enumerate().map(each).collect()
}

/// How many more words would be live above a bundle than below it.
fn growth(bundle: &[Inst], pressure: &Pressure) -> [i32; 2] {
    let mut growth = [0; 2];
    for inst in bundle {
        inst.each_written(|word, bank| growth[bank as usize] -= i32::from(pressure.is_live(word)));
        for (at, temp) in inst
            .sources
            .iter()
            .enumerate()
            .filter_map(|(at, source)| Some((at, source.temp()?)))
        {
            if !inst.sources[..at].contains(&inst.sources[at]) {
                let is_rewritten = inst.defs[0] == inst.sources[at];
                growth[temp.bank as usize] += temp
                    .words()
                    .filter(|&word| is_rewritten || !pressure.is_live(word))
                    .count() as i32;
            }
        }
    }
    growth
}

/// Appends a stretch with no fence in it to `reversed`, last instruction first. Gives the most
/// registers in use, less the `duplicates` that have been made by then.
fn schedule(
    function: &Function,
    stretch: &[&[Inst]],
    pressure: &mut Pressure,
    duplicates: &mut u32,
    reversed: &mut Vec<Inst>,
) -> Demand {
    let before = if stretch.len() > 1 {
        dependencies(function, stretch)
    } else {
        vec![Vec::new()]
    };
    // A bundle is ready once all that must follow it have been placed.
    let mut waiting_for = vec![0u32; stretch.len()];
    before
        .iter()
        .flatten()
        .for_each(|&other| waiting_for[other] += 1);
    let mut candidates: Vec<usize> = (0..stretch.len())
        .filter(|&index| waiting_for[index] == 0)
        .collect();
    let mut by_position: BinaryHeap<usize> = candidates.iter().copied().collect();
    let mut is_done = vec![false; stretch.len()];
    let mut peak = [0; 2];
    for _ in 0..stretch.len() {
        candidates.drain(..candidates.len().saturating_sub(MOST_CANDIDATES));
        // VGPRs decide the occupancy, so one more SGPR counts as nothing.
        let is_free = |&index: &usize| match growth(stretch[index], pressure) {
            [scalar, 0] => scalar <= 1,
            [_, vector] => vector < 0,
        };
        // Failing a free one, the latest in the source goes, which keeps its order.
        let free = candidates.iter().rev().copied().find(is_free);
        let next = free
            .or_else(|| std::iter::from_fn(|| by_position.pop()).find(|&index| !is_done[index]));
        let next = next.expect("dependencies point backwards");
        is_done[next] = true;
        candidates.retain(|&index| index != next);
        for inst in stretch[next].iter().rev() {
            let [sgprs, vgprs] = pressure.pass(inst);
            peak = most(peak, [sgprs, vgprs.saturating_sub(*duplicates)]);
            *duplicates -= u32::from(is_duplicate(inst, pressure));
            reversed.push(*inst);
        }
        for &other in &before[next] {
            waiting_for[other] -= 1;
            if waiting_for[other] == 0 {
                candidates.push(other);
                by_position.push(other);
            }
        }
    }
    peak
}
