//! Packs groups into registers: each takes the lowest that are free for as long as it needs them.
//!
//! For single words, taking them in the order in which they start needs no more registers than are
//! ever live. Longer runs spoil that, so a few orders are tried, until one does as well as any
//! could.

use std::cmp::Reverse;

use super::banks::Rivals;
use super::groups::{Group, Groups};
use super::spans::{Spans, Track};
use crate::isa::{Opcode::v_pk_fma_f32, Reg, dual};
use crate::mir::{Bank, Function};

/// The most registers in a bank.
const REGISTERS: usize = 256;

#[derive(Clone, Copy)]
enum Order {
    /// Long runs are the hardest to place among others.
    WidestFirst,
    /// That of a linear scan.
    Earliest,
    /// By width, and then by the time that a group is live.
    LongestFirst,
}

/// Sets the registers of one bank's runs, and gives how many they take. If that is over `limit`,
/// they are not set.
pub fn assign(
    function: &Function,
    spans: &Spans,
    bank: Bank,
    limit: u32,
    registers: &mut [u16],
) -> u32 {
    let chip = function.chip;
    let peak = spans
        .pressure(function, bank)
        .into_iter()
        .max()
        .unwrap_or(0) as u32;
    // Copies count twice in the peak, and VCC is beyond the limit.
    if peak > limit + limit / 4 {
        return peak;
    }
    // Registers are handed out in granules, so using fewer than this would gain no wave.
    let goal = limit.min(match bank {
        Bank::Scalar => chip.sgprs_for_waves(chip.waves_for_registers(function.wave_size, peak, 1)),
        Bank::Vector => chip.allocated_vgprs(function.wave_size, peak),
    });
    // Only a multiply-add that is joined to its addend can issue with another, which is worth any
    // registers that cost no wave.
    let is_dual = bank == Bank::Vector && dual::exists(chip, function.wave_size);
    let has_pairs = is_dual || (bank == Bank::Vector && v_pk_fma_f32.exists(chip));
    let waves = chip.waves_for_registers(function.wave_size, 1, goal);
    let free = limit.min(chip.vgprs_for_waves(function.wave_size, waves));
    let mut best = limit + 1;
    // Joining multiply-adds to their addends makes long groups, which may pack worse. So VGPRs are
    // tried without that too.
    for accumulates in [true, false].into_iter().take(1 + bank as usize) {
        if has_pairs && best <= free {
            break;
        }
        let groups = Groups::of(function, spans, bank, accumulates);
        let rivals = is_dual.then(|| Rivals::of(function, &groups));
        for order in [Order::WidestFirst, Order::Earliest, Order::LongestFirst] {
            let mut packer = Packer {
                function,
                groups: &groups,
                rivals: rivals.as_ref(),
                file: vec![Track::default(); REGISTERS],
                overview: Overview::new(spans.end),
                bases: vec![None; groups.all.len()],
            };
            // An attempt is abandoned as soon as it cannot beat the best.
            let Some(used) = packer.pack(order, goal, best - 1) else {
                continue;
            };
            for (register, &(group, at)) in registers.iter_mut().zip(&groups.places) {
                *register = packer.bases[group].map_or(*register, |base| (base + at) as u16);
            }
            if used <= goal {
                return used;
            }
            best = used;
        }
    }
    best
}

/// A coarse picture of the registers, which rules most of them out without searching their tracks.
/// Otherwise each brief value would be tried against each of hundreds of long ones.
struct Overview {
    /// The length of a period.
    step: u32,
    /// For each period and register, the value that it holds throughout, or zero.
    periods: Vec<[u32; REGISTERS]>,
}

impl Overview {
    fn new(end: u32) -> Overview {
        let step = (end / 64).max(32);
        Overview {
            step,
            periods: vec![[0; REGISTERS]; (end / step + 1) as usize],
        }
    }

    fn note(&mut self, register: usize, track: &Track) {
        for span in &track.0 {
            for period in span.start.div_ceil(self.step)..span.end / self.step {
                self.periods[period as usize][register] = span.value;
            }
        }
    }

    /// The first register from `register` on that `track` may fit in.
    fn next_possible(&self, track: &Track, mut register: usize) -> usize {
        let Some(span) = track.0.first() else {
            return register;
        };
        let held = &self.periods[(span.start / self.step) as usize];
        while register < REGISTERS && held[register] != 0 && held[register] != span.value {
            register += 1;
        }
        register
    }
}

struct Packer<'a> {
    function: &'a Function,
    groups: &'a Groups,
    rivals: Option<&'a Rivals>,
    /// For each register, when it is taken.
    file: Vec<Track>,
    overview: Overview,
    /// For each group, its first register.
    bases: Vec<Option<u32>>,
}

fn start(group: &Group) -> u32 {
    group
        .tracks
        .iter()
        .filter_map(|track| track.0.first())
        .map(|span| span.start)
        .min()
        .unwrap_or(0)
}

fn length(group: &Group) -> u32 {
    group.tracks.iter().map(Track::length).max().unwrap_or(0)
}

impl Packer<'_> {
    fn fits(&self, group: &Group, base: u32) -> bool {
        base.is_multiple_of(group.alignment)
            && !group
                .tracks
                .iter()
                .zip(&self.file[base as usize..])
                .any(|(a, b)| a.collides(b))
    }

    /// The lowest place for a group, or one of the next few up to `goal` if that suits the banks
    /// better.
    fn best_fit(&self, index: usize, goal: u32, limit: u32) -> Option<u32> {
        let group = &self.groups.all[index];
        let lowest = self.lowest_fit(group, 0, limit)?;
        let Some(rivals) = self.rivals else {
            return Some(lowest);
        };
        let costs = rivals.costs(index, &self.bases);
        let cost = |base: &u32| costs[*base as usize % costs.len()];
        let next = |base: &u32| {
            let is_worth_a_search = cost(base) > 0;
            is_worth_a_search
                .then(|| self.lowest_fit(group, *base as usize + 1, goal.min(limit)))?
        };
        std::iter::successors(Some(lowest), next)
            .take(costs.len())
            .min_by_key(cost)
    }

    /// The lowest place for `group`, from `base` on, that takes no more than `limit` registers.
    fn lowest_fit(&self, group: &Group, mut base: usize, limit: u32) -> Option<u32> {
        loop {
            base = self.overview.next_possible(&group.tracks[0], base);
            if base + group.tracks.len() > limit as usize {
                return None;
            } else if self.fits(group, base as u32) {
                return Some(base as u32);
            }
            base += 1;
        }
    }

    fn put(&mut self, index: usize, base: u32) {
        for (register, track) in (base as usize..).zip(&self.groups.all[index].tracks) {
            self.file[register].absorb(track);
            self.overview.note(register, track);
        }
        self.bases[index] = Some(base);
    }

    /// Gives how many registers it took, unless that is over `limit`. Hints are followed up to
    /// `goal`.
    fn pack(&mut self, order: Order, goal: u32, limit: u32) -> Option<u32> {
        let all = &self.groups.all;
        let mut used = 0;
        let mut pending: Vec<usize> = (0..all.len())
            .filter(|&index| !all[index].tracks.is_empty())
            .collect();
        let is_mask = |&index: &usize| {
            all[index].wants_vcc && all[index].tracks.len() == self.function.mask_words().into()
        };
        let mut masks: Vec<usize> = pending.iter().copied().filter(is_mask).collect();
        // VCC lies beyond the general registers and is free. The briefest masks get it first, so
        // that the most instructions are short.
        masks.sort_by_cached_key(|&index| length(&all[index]));
        for index in masks {
            if all[index].pinned.is_none() && self.fits(&all[index], Reg::VCC.into()) {
                self.put(index, Reg::VCC.into());
            }
        }
        pending.retain(|&index| self.bases[index].is_none());
        pending.sort_by_cached_key(|&index| {
            let group = &all[index];
            let width = all[index].tracks.len();
            let key = match order {
                Order::WidestFirst => (Reverse(width), start(group)),
                Order::Earliest => (Reverse(0), start(group)),
                Order::LongestFirst => (Reverse(width), !length(group)),
            };
            // Inputs come before all else, so their registers are still free.
            (group.pinned.is_none(), key)
        });
        for index in pending {
            let group = &all[index];
            let width = all[index].tracks.len() as u32;
            // Where a partner that has been placed wants this group, unless that costs registers.
            let mut hinted = group.hints.iter().filter_map(|&(other, own)| {
                let (other, at) = self.groups.place(self.function, other);
                (self.bases[other]? + at)
                    .checked_sub(own)
                    .filter(|base| base + width <= goal.max(used))
            });
            let base = group
                .pinned
                .map(u32::from)
                .or_else(|| hinted.find(|&base| self.fits(group, base)))
                .or_else(|| self.best_fit(index, goal, limit))?;
            self.put(index, base);
            used = used.max(base + width);
        }
        (used <= limit).then_some(used)
    }
}
