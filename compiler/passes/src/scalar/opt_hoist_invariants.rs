//! Moves what is the same in every iteration ahead of its loop, as far as registers allow.
//!
//! ```text
//! loop (i) {                        row = y * width
//!   row = y * width           =>    loop (i) {
//!   f(row + i)                        f(row + i)
//! }                                 }
//! ```
//!
//! Each result that the loop reads then takes a register throughout. So those that save the most
//! work go first, until the loop's [share](Room) is spent. Inner loops go before outer ones.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use shaderkiln_ir::native::Address;
use shaderkiln_ir::{Intrinsic, LoopId, Memory, Module, Op, Region, Value};

use super::lower_bounds::is_clamped;
use super::pressure::{Pressure, is_view, width};
use crate::context::Context;
use crate::edit::each_child;
use crate::pass::{Body, Pass, Role};
use crate::table::Table;
use crate::target::Registers;

pub const PASS: Pass = Pass {
    name: "opt_hoist_invariants",
    role: Role::Optional,
    body: Body::Module(run),
};

/// Nothing leaves a loop that has more levels of loops within it, which keeps the time linear.
const MOST_LEVELS: u32 = 3;
/// The most words that are the same for a whole subgroup that one nest of loops may keep.
const MOST_COMMON: u32 = 24;
/// The most registers that an invocation can have, on any target.
const MOST_REGISTERS: u32 = 256;
/// What a load is worth, in arithmetic instructions.
const LOAD_WORK: u32 = 8;

/// What is known of an instruction in the loop at hand.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Varies,
    /// With the instructions that it takes to compute in the loop.
    Invariant(u32),
    Moves,
}

/// What has been done within a region.
#[derive(Clone, Copy, Default)]
struct Nest {
    /// The levels of loops.
    levels: u32,
    /// The most words that have left one loop: an invocation's own, and common ones.
    kept: [u32; 2],
}

impl Nest {
    fn include(&mut self, other: Nest) {
        self.levels = self.levels.max(other.levels);
        self.kept = [0, 1].map(|kind| self.kept[kind].max(other.kept[kind]));
    }
}

struct Hoister {
    registers: Registers,
    pressure: Pressure,
    /// By value: the loop that was at hand when its state was set, and that state.
    states: Table<Option<(LoopId, State)>>,
    progress: bool,
}

fn run(context: &mut Context) -> bool {
    let module = &mut *context.module;
    let Some(registers) = context.target.registers_for_loops else {
        return false;
    };
    if module.loops.is_empty() {
        return false;
    }
    let mut hoister = Hoister {
        registers,
        pressure: Pressure::of(module),
        states: Table::new(0, None),
        progress: false,
    };
    hoister.region(module, module[module.entry].body);
    hoister.progress
}

/// The registers that a loop may spend, beyond those that it needs anyway.
struct Room {
    /// Those that cost no waves.
    free: u32,
    /// With a fraction more, while that is well short of spilling.
    most: u32,
}

fn room(module: &Module, registers: Registers, peak: u32) -> Room {
    let sides = module.info.workgroup_size.into_iter().flatten();
    let invocations = sides.fold(1u32, |all, side| {
        all.saturating_mul(module.constant_bits(side).unwrap_or(1) as u32)
    });
    let most = MOST_REGISTERS.min(registers.of_workgroup / invocations.max(1));
    let free = registers.free * 3 / 4;
    let [free, most] = [free, free.max(peak + peak / 8 + 2)]
        .map(|wanted| wanted.min(most * 3 / 4).saturating_sub(peak));
    Room { free, most }
}

/// Whether `value` may run ahead of its loop, where the source might not have run it at all.
fn may_move(module: &Module, value: Value) -> bool {
    let effects = module.effects(value);
    // A buffer that `lower_bounds` has clamped can be read at any offset.
    (effects.speculatable || Address::of(module, value).is_some_and(is_clamped))
        && effects.repeatable
        && !effects.convergent
        && effects.reads | effects.writes == Memory::NONE
}

impl Hoister {
    fn region(&mut self, module: &mut Module, region: Region) -> Nest {
        let mut nest = Nest::default();
        let mut list = Vec::new();
        for value in std::mem::take(&mut module[region]) {
            let mut inner = Nest::default();
            each_child(module, value, &mut |module, child| {
                inner.include(self.region(module, child))
            });
            if let Op::Loop(id) = module[value].op {
                if inner.levels <= MOST_LEVELS {
                    self.hoist(module, id, &mut inner.kept, &mut list);
                }
                inner.levels += 1;
            }
            nest.include(inner);
            list.push(value);
        }
        module[region] = list;
        nest
    }

    /// `None` for what is defined outside the loop.
    fn state(&self, id: LoopId, value: Value) -> Option<State> {
        let (of, state) = self.states.get(value.0)?;
        (of == id).then_some(state)
    }

    /// Finds the invariants of a loop. Gives those that something else in it reads, each with the
    /// work that it takes; and the work of the whole loop.
    fn results(&mut self, module: &Module, id: LoopId) -> (Vec<(Value, u32)>, u64) {
        let mut whole = 0;
        let parts = module[id];
        let mut results = FxHashMap::default();
        for &param in module[parts.header].iter().chain(&module[parts.next]) {
            self.states.set(param.0, Some((id, State::Varies)));
        }
        let mut visit = |value: Value| {
            let inner_next = match module[value].op {
                Op::Loop(inner) => Some(module[inner].next),
                _ => None,
            };
            let header = module.target(value).filter(|_| inner_next.is_some());
            let labels = [module.merge_label(value), header, inner_next];
            for &param in labels.into_iter().flatten().flat_map(|it| &module[it]) {
                self.states.set(param.0, Some((id, State::Varies)));
            }
            let operands = module.operands(value);
            let own_work = match Intrinsic::of(module, value) {
                Some(Intrinsic::Load) => LOAD_WORK,
                _ => u32::from(!is_view(module, value) && module[value].op != Op::Construct),
            };
            whole += u64::from(own_work);
            let add = |work: u32, &operand: &Value| match self.state(id, operand) {
                None => Some(work),
                Some(State::Invariant(more)) => Some(work.saturating_add(more)),
                Some(_) => None,
            };
            let work = operands.iter().try_fold(own_work, add);
            let state = work
                .filter(|_| may_move(module, value))
                .map_or(State::Varies, State::Invariant);
            if state == State::Varies {
                for &operand in operands {
                    if let Some(State::Invariant(work @ 1..)) = self.state(id, operand) {
                        results.insert(operand, work);
                    }
                }
            }
            self.states.set(value.0, Some((id, state)));
        };
        module.walk(parts.body, &mut visit);
        module.walk(parts.continuing, &mut visit);
        (results.into_iter().collect(), whole)
    }

    /// Appends to `ahead` what leaves the loop, and adds its registers to `kept`.
    fn hoist(
        &mut self,
        module: &mut Module,
        id: LoopId,
        kept: &mut [u32; 2],
        ahead: &mut Vec<Value>,
    ) {
        let (mut results, whole) = self.results(module, id);
        results.sort_unstable_by_key(|&(value, work)| (Reverse(work), value.0));
        let peak = self.pressure.peak(id);
        let room = room(module, self.registers, peak);
        // What has left an inner loop is live there already, and is counted again to be safe.
        let spent = kept;
        for (result, work) in results {
            let kind = usize::from(self.pressure.is_common(result));
            let words = width(module, result);
            // A register that may cost waves must save a greater part of the work than it adds to
            // the registers.
            let pays = u64::from(work) * u64::from(peak) >= whole * u64::from(words);
            let room = [if pays { room.most } else { room.free }, MOST_COMMON];
            if spent[kind] + words > room[kind] {
                continue;
            }
            spent[kind] += words;
            let mut pending = vec![result];
            while let Some(value) = pending.pop() {
                if let Some(State::Invariant(_)) = self.state(id, value) {
                    self.states.set(value.0, Some((id, State::Moves)));
                    pending.extend(module.operands(value));
                }
            }
        }
        for region in [module[id].body, module[id].continuing] {
            self.take_out(module, id, region, ahead);
        }
    }

    fn take_out(
        &mut self,
        module: &mut Module,
        id: LoopId,
        region: Region,
        ahead: &mut Vec<Value>,
    ) {
        let mut list = Vec::new();
        for value in std::mem::take(&mut module[region]) {
            each_child(module, value, &mut |module, child| {
                self.take_out(module, id, child, ahead)
            });
            if self.state(id, value) == Some(State::Moves) {
                self.progress = true;
                ahead.push(value);
            } else {
                list.push(value);
            }
        }
        module[region] = list;
    }
}
