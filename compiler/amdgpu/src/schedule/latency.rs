//! Moves each load up, with the arithmetic that it needs, for as long as registers are to spare.
//!
//! A load stops at the previous one of its kind, unless that is itself waiting for a load. So they
//! mostly keep their order, which lets each be waited for in turn, and they gather into clauses.
//! A load from the LDS goes further than its latency asks to join a short clause, as one wait then
//! serves them all.

use std::ops::Range;

use shaderkiln_ir::Memory;

use super::{Demand, Pressure, bundles};
use crate::isa::{Flags, Format};
use crate::mir::{Function, Inst};

/// The most bundles that a load takes along.
const MOST_FOLLOWERS: usize = 24;
/// The most bundles that a load from the LDS passes to join a clause, and the most words that this
/// may then load.
const JOINING_REACH: usize = 96;
const CLAUSE_WORDS: u32 = 24;
const NOBODY: u32 = u32::MAX;

/// A path to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Vector,
    Shared,
    Scalar,
}

impl Unit {
    fn of(inst: &Inst) -> Option<Unit> {
        match inst.format()? {
            _ if inst.changes_memory() => None,
            Format::Smem => Some(Unit::Scalar),
            Format::Ds | Format::Parameter => Some(Unit::Shared),
            _ => inst.has(Flags::LOAD).then_some(Unit::Vector),
        }
    }

    /// About how many instructions its latency is worth.
    fn reach(self) -> usize {
        match self {
            Unit::Vector => 160,
            Unit::Shared => 16,
            Unit::Scalar => 48,
        }
    }
}

struct Bundle {
    range: Range<usize>,
    /// How many more words are live after it than before.
    change: [i32; 2],
    unit: Option<Unit>,
    is_fence: bool,
    /// Whether it is a load that must wait for another.
    is_held_up: bool,
}

/// What is known of a word in the block at hand.
#[derive(Clone, Copy)]
struct Word {
    /// The bundle after which it is dead.
    last_reader: u32,
    /// The moves in which what is moving last read it, and last wrote it.
    read_in: u32,
    written_in: u32,
}

/// Reorders one block. `order` is the bundles as they now stand.
struct Hoister<'a> {
    insts: &'a [Inst],
    bundles: Vec<Bundle>,
    order: Vec<usize>,
    words: &'a mut [Word],
    moves: &'a mut u32,
    budget: Demand,
}

pub fn hide_latency(function: &mut Function, budget: Demand) {
    let mut pressure = Pressure::new(function);
    let mut moves = 0;
    let mut words = vec![
        Word {
            last_reader: NOBODY,
            read_in: 0,
            written_in: 0
        };
        function.word_count()
    ];
    for index in 0..function.blocks.len() {
        let insts = &function.blocks[index].insts;
        if !insts.iter().any(|inst| Unit::of(inst).is_some()) {
            continue;
        }
        insts
            .iter()
            .for_each(|inst| inst.each_read(|word, _| words[word].last_reader = NOBODY));
        pressure.start(function, index);
        // One walk up the block finds where each word dies, and what each bundle does to the number
        // that are live. Moves then keep both up to date.
        let measure = |(number, range): (usize, Range<usize>)| {
            let members = &insts[range.clone()];
            let after = pressure.demand;
            for inst in members.iter().rev() {
                inst.each_read(|word, _| {
                    if !pressure.is_live(word) {
                        words[word].last_reader = number as u32;
                    }
                });
                pressure.pass(inst);
            }
            let change = [0, 1].map(|bank| after[bank] as i32 - pressure.demand[bank] as i32);
            Bundle {
                range,
                change,
                unit: members.iter().find_map(Unit::of),
                is_fence: members.iter().any(Inst::is_fence),
                is_held_up: false,
            }
        };
        let mut bundles: Vec<Bundle> = bundles(insts)
            .into_iter()
            .enumerate()
            .rev()
            .map(measure)
            .collect();
        bundles.reverse();
        let order = (0..bundles.len()).collect();
        let mut hoister = Hoister {
            insts,
            bundles,
            order,
            words: &mut words,
            moves: &mut moves,
            budget,
        };
        // The slowest loads have the first claim on the spare registers.
        for unit in [Unit::Vector, Unit::Shared, Unit::Scalar] {
            hoister.hoist_all(unit, pressure.demand.map(|count| count as i32));
        }
        let reordered = hoister
            .order
            .iter()
            .flat_map(|&bundle| &insts[hoister.bundles[bundle].range.clone()]);
        function.blocks[index].insts = reordered.copied().collect();
    }
}

fn plus(a: [i32; 2], b: [i32; 2]) -> [i32; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

impl<'a> Hoister<'a> {
    fn members(&self, bundle: usize) -> &'a [Inst] {
        &self.insts[self.bundles[bundle].range.clone()]
    }

    fn hoist_all(&mut self, unit: Unit, mut live: [i32; 2]) {
        for position in 0..self.order.len() {
            let bundle = &self.bundles[self.order[position]];
            let after = plus(live, bundle.change);
            if bundle.unit == Some(unit) && !bundle.is_fence {
                self.hoist(unit, position, live);
            }
            live = after;
        }
    }

    /// Notes that a bundle moves too, and gives the memory that it reads.
    fn enlist(&mut self, bundle: usize) -> Memory {
        let mut memory = Memory::NONE;
        for inst in self.members(bundle) {
            inst.each_read(|word, _| self.words[word].read_in = *self.moves);
            inst.each_written(|word, _| self.words[word].written_in = *self.moves);
            memory |= inst.memory;
        }
        memory
    }

    /// How many bundles the load at `position` may pass.
    fn reach(&self, unit: Unit, position: usize) -> usize {
        let is_alike = |bundle: &&usize| self.bundles[**bundle].unit == Some(unit);
        let above = self.order[..position].iter().rev();
        let distance = above
            .clone()
            .take(JOINING_REACH)
            .position(|it| is_alike(&it));
        let Some(distance) = distance.filter(|_| unit == Unit::Shared) else {
            return unit.reach();
        };
        let clause = above.skip(distance).take_while(is_alike);
        let mut words = 0;
        for &bundle in clause
            .take(CLAUSE_WORDS as usize)
            .chain([&self.order[position]])
        {
            for inst in self.members(bundle) {
                inst.each_written(|_, _| words += 1);
            }
        }
        match words <= CLAUSE_WORDS {
            true => JOINING_REACH,
            false => unit.reach(),
        }
    }

    /// Moves the load at `position`, above which `live` words are live.
    fn hoist(&mut self, unit: Unit, position: usize, mut live: [i32; 2]) {
        *self.moves += 1;
        let now = *self.moves;
        let load = self.order[position];
        let mut moving = position..position + 1;
        let mut memory = self.enlist(load);
        let mut change = self.bundles[load].change;
        let reach = self.reach(unit, position);
        // `moving` is the load and what it needs. At each step the bundle above either joins it,
        // stops it, or is passed.
        while moving.start > 0 && position + 1 - moving.end < reach {
            let above = self.order[moving.start - 1];
            let members = self.members(above);
            let &Bundle {
                change: own,
                unit: kind,
                is_fence,
                is_held_up,
                ..
            } = &self.bundles[above];
            // `prolonged` is what this bundle reads and the moving ones read last: once they pass
            // it, those words live until it.
            let mut is_needed = false;
            let mut prolonged = Vec::new();
            for inst in members {
                inst.each_written(|word, _| {
                    is_needed |=
                        self.words[word].read_in == now || self.words[word].written_in == now
                });
                inst.each_read(|word, bank| {
                    let Word {
                        last_reader,
                        read_in,
                        written_in,
                    } = self.words[word];
                    is_needed |= written_in == now;
                    let dies_below = read_in == now
                        && self.order[moving.clone()].contains(&(last_reader as usize));
                    if dies_below && !prolonged.contains(&(word, bank)) {
                        prolonged.push((word, bank));
                    }
                });
            }
            // It stops at a store that it could observe, at a load whose result it would have to
            // wait for, and behind the previous load of its kind.
            let stores = members
                .iter()
                .any(|inst| inst.changes_memory() && (is_needed || inst.memory.has(memory)));
            let waits =
                is_needed && kind.is_some_and(|kind| kind == Unit::Vector || unit == Unit::Scalar);
            let follows = kind == Some(unit) && (!is_held_up || is_needed);
            if is_fence
                || stores
                || waits
                || follows
                || (is_needed && moving.len() > MOST_FOLLOWERS)
            {
                self.bundles[load].is_held_up = waits;
                return;
            }
            live = [live[0] - own[0], live[1] - own[1]];
            if is_needed {
                memory |= self.enlist(above);
                change = plus(change, own);
                moving.start -= 1;
                continue;
            }
            prolonged
                .iter()
                .for_each(|&(_, bank)| change[bank as usize] += 1);
            // Passing makes the load's result live across this bundle, which must fit the budget.
            if (0..2).any(|bank| {
                change[bank] > 0 && live[bank] + change[bank] > self.budget[bank] as i32
            }) {
                return;
            }
            for (word, bank) in prolonged {
                let reader = std::mem::replace(&mut self.words[word].last_reader, above as u32);
                self.bundles[reader as usize].change[bank as usize] += 1;
                self.bundles[above].change[bank as usize] -= 1;
            }
            self.order[moving.start - 1..moving.end].rotate_left(1);
            moving = moving.start - 1..moving.end - 1;
        }
    }
}
