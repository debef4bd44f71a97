//! Which VGPRs should lie in different banks, so that neighbouring instructions can issue together.
//!
//! Pairs are made only once registers are known, from whatever then fits. So this guesses them:
//! each instruction that could be in one goes with the next such, unless that reads its result.

use super::groups::Groups;
use crate::isa::Opcode::{v_fma_f32, v_fmac_f32, v_mov_b32};
use crate::isa::{Fields, Slot, dual};
use crate::mir::{Function, Inst, Op, Operand};

/// A register of another group that one of this group's should keep away from.
struct Rival {
    own: u32,
    group: usize,
    other: u32,
    /// The two should differ modulo this.
    banks: u32,
    /// How often the instructions run.
    weight: u32,
}

/// For each group.
pub struct Rivals(Vec<Vec<Rival>>);

fn may_be_dual(inst: &Inst) -> bool {
    let opcode = match inst.op {
        Op::Machine(v_fma_f32) => v_fmac_f32,
        Op::Machine(opcode) => opcode,
        // Other copies mostly vanish.
        Op::Copy if inst.sources[0].constant().is_some() => v_mov_b32,
        _ => return false,
    };
    dual::number(opcode, Slot::Y).is_some()
        && inst.defs[0].is_vector()
        && inst.fields == Fields::default()
}

impl Rivals {
    pub fn of(function: &Function, groups: &Groups) -> Rivals {
        let mut rivals = Rivals(groups.all.iter().map(|_| Vec::new()).collect());
        let place = |operand: Operand| {
            let temp = operand.temp().filter(|_| operand.is_vector())?;
            Some(groups.place(function, temp))
        };
        for block in &function.blocks {
            let weight = 8u32.pow(block.depth.min(4));
            let mut waiting: Option<&Inst> = None;
            for second in block.insts.iter().filter(|inst| may_be_dual(inst)) {
                let first = waiting.take();
                let Some(first) = first.filter(|it| !second.sources.contains(&it.defs[0])) else {
                    waiting = Some(second);
                    continue;
                };
                let operands = [
                    ([first.defs[0], second.defs[0]], dual::RESULT_BANKS),
                    ([first.sources[0], second.sources[0]], dual::SOURCE_BANKS),
                    ([first.sources[1], second.sources[1]], dual::SOURCE_BANKS),
                ];
                for (both, banks) in operands {
                    if let [Some(a), Some(b)] = both.map(place)
                        && a.0 != b.0
                    {
                        rivals.add(a, b, banks.into(), weight);
                        rivals.add(b, a, banks.into(), weight);
                    }
                }
            }
        }
        rivals
    }

    fn add(&mut self, own: (usize, u32), other: (usize, u32), banks: u32, weight: u32) {
        self.0[own.0].push(Rival {
            own: own.1,
            group: other.0,
            other: other.1,
            banks,
            weight,
        });
    }

    /// How much is lost if a group starts in each bank, given where others have been put.
    pub fn costs(&self, group: usize, bases: &[Option<u32>]) -> [u64; dual::SOURCE_BANKS as usize] {
        let mut costs = [0; dual::SOURCE_BANKS as usize];
        for rival in &self.0[group] {
            let Some(base) = bases[rival.group] else {
                continue;
            };
            for (bank, cost) in (0..).zip(&mut costs) {
                if (bank + rival.own) % rival.banks == (base + rival.other) % rival.banks {
                    *cost += u64::from(rival.weight);
                }
            }
        }
        costs
    }
}
