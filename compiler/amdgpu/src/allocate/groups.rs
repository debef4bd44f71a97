//! Coalescing: merges runs that would like the same registers, where their words never need
//! different values at once.
//!
//! Every run starts as a group of its own. A copy *wishes* that its two ends were one register, and
//! is gone if they are. Wishes are granted greedily, the most valuable first. One that is refused
//! stays as a hint, which packing follows if it can.

use super::float_pairs;
use super::spans::{Spans, Track};
use crate::isa::Opcode::{v_fma_f16, v_fma_f32, v_mad_f32, v_pk_fma_f32};
use crate::isa::{Chip, Fields, Type};
use crate::mir::{Bank, Function, Inst, Op, Temp};

/// Runs at fixed places within consecutive registers.
#[derive(Clone, Default)]
pub struct Group {
    /// For each register, when it is in use. Empty once the group has joined another.
    pub tracks: Vec<Track>,
    /// What the number of its first register must be a multiple of.
    pub alignment: u32,
    /// Its runs.
    pub members: Vec<usize>,
    /// For an input, the register that it must start at.
    pub pinned: Option<u16>,
    /// Whether a vector instruction takes or gives it as a mask, and so is shorter if it is VCC.
    pub wants_vcc: bool,
    /// Words elsewhere that it could not merge with, each with its own register that would like to
    /// match.
    pub hints: Vec<(Temp, u32)>,
}

pub struct Groups {
    /// Numbered by their first runs.
    pub all: Vec<Group>,
    /// For each run, its group and its first register within that.
    pub places: Vec<(usize, u32)>,
}

/// Two operands that would like to be the same register.
struct Wish {
    /// Granting it only shortens an instruction, where that of a copy removes one.
    is_optional: bool,
    /// How many loops the instruction is in.
    depth: u32,
    ends: (Temp, Temp),
}

/// The result and the addend of a multiply-add that would be shorter if they were one register.
fn accumulator(inst: &Inst, chip: Chip) -> Option<(Temp, Temp)> {
    let has_short_form = inst.op == Op::Machine(v_mad_f32)
        || (chip.has_short_fma && matches!(inst.opcode(), Some(v_fma_f32 | v_fma_f16)));
    let fits = has_short_form && inst.fields == Fields::default() && inst.sources[1].is_vector();
    inst.defs[0]
        .temp()
        .zip(inst.sources[2].temp())
        .filter(|_| fits)
}

impl Groups {
    /// The groups of one bank. With `accumulates`, multiply-adds join their addends as well as
    /// copies their sources.
    pub fn of(function: &Function, spans: &Spans, bank: Bank, accumulates: bool) -> Groups {
        let group = |(index, run): (usize, &crate::mir::Run)| {
            let tracks = &spans.words[run.temp.words()];
            if run.temp.bank != bank || tracks.iter().all(|track| track.0.is_empty()) {
                return Group::default();
            }
            let alignment = run.temp.alignment(function.chip);
            let pinned = run.pinned;
            Group {
                tracks: tracks.to_vec(),
                alignment,
                members: vec![index],
                pinned,
                ..Group::default()
            }
        };
        let places = (0..function.runs.len()).map(|index| (index, 0)).collect();
        let mut groups = Groups {
            all: function.runs.iter().enumerate().map(group).collect(),
            places,
        };
        let mut wishes = Vec::new();
        for block in &function.blocks {
            for inst in &block.insts {
                let copied = inst.defs[0]
                    .temp()
                    .zip(inst.sources[0].temp())
                    .filter(|_| inst.op == Op::Copy);
                let pair = copied
                    .or_else(|| accumulator(inst, function.chip))
                    .filter(|(a, b)| a.bank == bank && b.bank == bank);
                wishes.extend(pair.map(|ends| Wish {
                    is_optional: copied.is_none(),
                    depth: block.depth,
                    ends,
                }));
                // A 32-bit encoding has no field for a mask, and implies VCC.
                if let Some(opcode) = inst
                    .opcode()
                    .filter(|opcode| bank == Bank::Scalar && opcode.has_short_form(function.chip))
                {
                    let operands = opcode
                        .info()
                        .defs
                        .iter()
                        .zip(inst.defs)
                        .chain(opcode.info().sources.iter().zip(inst.sources));
                    for mask in operands
                        .filter(|(ty, _)| **ty == Type::Mask)
                        .filter_map(|(_, mask)| mask.temp())
                    {
                        groups.all[function.owner(mask)].wants_vcc = true;
                    }
                }
            }
        }
        // Copies first, and among them those that run most often.
        wishes.sort_by_key(|wish| (wish.is_optional, std::cmp::Reverse(wish.depth)));
        wishes.retain(|wish| {
            (wish.is_optional && !accumulates) || !groups.merge(function, wish.ends.0, wish.ends.1)
        });
        if accumulates && bank == Bank::Vector && v_pk_fma_f32.exists(function.chip) {
            float_pairs::join_results(function, &mut groups);
        }
        for (a, b) in wishes
            .into_iter()
            .flat_map(|Wish { ends: (a, b), .. }| [(a, b), (b, a)])
        {
            let (group, at) = groups.place(function, a);
            groups.all[group].hints.push((b, at));
        }
        groups
    }

    /// The group of a word, and its register within that.
    pub fn place(&self, function: &Function, temp: Temp) -> (usize, u32) {
        let (group, at) = self.places[function.owner(temp)];
        (group, at + temp.first - function.run(temp).temp.first)
    }

    /// Makes an aligned pair of two groups of one register.
    pub fn put_side_by_side(&mut self, low: usize, high: usize) {
        let guest = std::mem::take(&mut self.all[high]);
        for &member in &guest.members {
            self.places[member] = (low, 1);
        }
        let host = &mut self.all[low];
        host.tracks.extend(guest.tracks);
        host.members.extend(guest.members);
        host.alignment = 2;
    }

    /// Puts one group within the other so that `a` and `b` coincide, and says whether they now do.
    fn merge(&mut self, function: &Function, a: Temp, b: Temp) -> bool {
        let mut both = [self.place(function, a), self.place(function, b)];
        // The narrower group moves into the wider, so that none ever grows. Of two as wide, the one
        // with fewer runs moves, which keeps the renumbering cheap.
        both.sort_by_key(|&(group, _)| {
            (self.all[group].tracks.len(), self.all[group].members.len())
        });
        let [(small, small_at), (large, large_at)] = both;
        if small == large {
            return small_at == large_at;
        }
        let guest = &self.all[small];
        let host = &self.all[large];
        // The guest must lie wholly within the host, and stay aligned there.
        let Some(shift) = large_at
            .checked_sub(small_at)
            .filter(|shift| shift.is_multiple_of(guest.alignment))
        else {
            return false;
        };
        let Some(tracks) = host
            .tracks
            .get(shift as usize..shift as usize + guest.tracks.len())
        else {
            return false;
        };
        // An input cannot move, so others only come to it if they can.
        if guest.pinned.or(host.pinned).is_some()
            || tracks.iter().zip(&guest.tracks).any(|(a, b)| a.collides(b))
        {
            return false;
        }
        let guest = std::mem::take(&mut self.all[small]);
        let host = &mut self.all[large];
        host.tracks[shift as usize..]
            .iter_mut()
            .zip(&guest.tracks)
            .for_each(|(track, other)| track.absorb(other));
        guest
            .members
            .iter()
            .for_each(|&member| self.places[member] = (large, self.places[member].1 + shift));
        host.members.extend(guest.members);
        host.wants_vcc |= guest.wants_vcc;
        true
    }
}
