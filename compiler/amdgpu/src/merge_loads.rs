//! Joins scalar loads of neighbouring words into one, where their uses are near each other and
//! SGPRs allow.

use rustc_hash::FxHashMap;
use shaderkiln_ir::Memory;

use crate::isa::{Format, Opcode, Opcode::*};
use crate::mir::{Bank, Function, Inst, Kind, Op, Temp};
use crate::schedule::Pressure;

/// How many instructions a load may move up to join another.
const REACH: usize = 96;

/// The opcode that loads 1, 2, 4, 8 or 16 words.
pub fn scalar_load(through_descriptor: bool, count: u8) -> Opcode {
    let by_pointer = [
        s_load_b32,
        s_load_b64,
        s_load_b128,
        s_load_b256,
        s_load_b512,
    ];
    let by_descriptor = [
        s_buffer_load_b32,
        s_buffer_load_b64,
        s_buffer_load_b128,
        s_buffer_load_b256,
        s_buffer_load_b512,
    ];
    (if through_descriptor {
        by_descriptor
    } else {
        by_pointer
    })[count.ilog2() as usize]
}

/// The result of a scalar load that gives the same wherever it stands.
pub fn constant_load(inst: &Inst) -> Option<Temp> {
    inst.defs[0]
        .temp()
        .filter(|_| inst.memory == Memory::NONE && inst.format() == Some(Format::Smem))
}

#[derive(Clone, Copy)]
struct Load {
    at: usize,
    /// In words from its base.
    offset: i32,
    result: Temp,
    /// What the instructions that read several of its words at once need.
    alignment: i32,
}

impl Load {
    fn end(&self) -> i32 {
        self.offset + i32::from(self.result.count)
    }
}

pub fn merge_loads(function: &mut Function, most_sgprs: u32) {
    // A descriptor that is read as four SGPRs must stay aligned within the wider load.
    let mut alignments = vec![1; function.runs.len()];
    for temp in function
        .insts()
        .flat_map(|inst| &inst.sources)
        .filter_map(|source| source.temp())
    {
        alignments[function.owner(temp)] =
            alignments[function.owner(temp)].max(temp.alignment(function.chip) as i32);
    }
    let mut renamed = FxHashMap::default();
    let mut pressure = Pressure::new(function);
    for index in 0..function.blocks.len() {
        let mut insts = std::mem::take(&mut function.blocks[index].insts);
        let mut in_use: Vec<u32> = pressure
            .profile(function, &insts, index)
            .iter()
            .map(|both| both[0])
            .collect();
        let load = |(at, inst): (usize, &Inst)| {
            let result = constant_load(inst)?;
            Some(Load {
                at,
                offset: inst.fields.offset / 4,
                result,
                alignment: alignments[function.owner(result)],
            })
        };
        let (loads, mut gone): (Vec<Load>, _) = (
            insts.iter().enumerate().filter_map(load).collect(),
            vec![false; insts.len()],
        );
        for (position, &first) in loads.iter().enumerate() {
            if gone[first.at] {
                continue;
            }
            let sources = insts[first.at].sources;
            let near = loads[position..]
                .iter()
                .take_while(|load| load.at - first.at <= REACH);
            let near: Vec<Load> = near
                .filter(|load| !gone[load.at] && insts[load.at].sources == sources)
                .copied()
                .collect();
            // A base of four words is a descriptor, and one of two a pointer.
            let through_descriptor = sources[0].temp().is_some_and(|base| base.count == 4);
            let has_room = |count: u8, last: usize| {
                in_use[first.at..=last]
                    .iter()
                    .all(|&used| used + u32::from(count) <= most_sgprs)
            };
            let Some((start, count, members)) = best_span(&near, through_descriptor, has_room)
            else {
                continue;
            };
            // The first load fetches them all. The others' words are now live from there.
            let result = function.temp(Bank::Scalar, count, Kind::Value);
            for member in members {
                let part = result.part((member.offset - start) as u8, member.result.count);
                renamed.extend(member.result.words().zip(part.words()));
                in_use[first.at..member.at]
                    .iter_mut()
                    .for_each(|used| *used += u32::from(part.count));
                gone[member.at] = member.at != first.at;
            }
            let inst = &mut insts[first.at];
            inst.op = Op::Machine(scalar_load(through_descriptor, count));
            inst.defs[0] = result.into();
            inst.fields.offset = 4 * start;
        }
        let mut gone = gone.into_iter();
        insts.retain(|_| gone.next() == Some(false));
        function.blocks[index].insts = insts;
    }
    function.rename_sources(&renamed);
}

/// The start and size of the one load that stands in for most of `near`, the first among them; and
/// those that it does.
fn best_span(
    near: &[Load],
    checks_bounds: bool,
    has_room: impl Fn(u8, usize) -> bool,
) -> Option<(i32, u8, Vec<Load>)> {
    let mut best: Option<(i32, u8, Vec<Load>)> = None;
    for count in [2, 4, 8, 16] {
        for start in near.iter().map(|load| load.offset) {
            let end = start + i32::from(count);
            let holds = |load: &&Load| {
                load.offset >= start
                    && load.end() <= end
                    && (load.offset - start) % load.alignment == 0
            };
            if !holds(&&near[0]) {
                continue;
            }
            let members: Vec<Load> = near.iter().filter(holds).copied().collect();
            let useful: u32 = members
                .iter()
                .map(|load| u32::from(load.result.count))
                .sum();
            // Through a pointer, only what lies between two loads is sure to exist.
            let is_safe = checks_bounds || members.iter().any(|load| load.end() == end);
            let is_better = members.len() > best.as_ref().map_or(1, |best| best.2.len());
            // At least half of what is loaded must be wanted.
            if is_safe
                && is_better
                && 2 * useful >= count.into()
                && has_room(count, members[members.len() - 1].at)
            {
                best = Some((start, count, members));
            }
        }
    }
    best
}
