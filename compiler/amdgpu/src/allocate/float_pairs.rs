//! Puts the results of two operations on floats side by side, where that is all that they lack to
//! be one packed instruction, as `isa::finish` makes on GFX9.4.

use super::groups::Groups;
use crate::isa::Opcode::{v_add_f32, v_fma_f32, v_mul_f32, v_sub_f32};
use crate::mir::{Function, Inst, Operand};

pub fn join_results(function: &Function, groups: &mut Groups) {
    let is_candidate = |inst: &&Inst| {
        matches!(
            inst.opcode(),
            Some(v_add_f32 | v_sub_f32 | v_mul_f32 | v_fma_f32)
        )
    };
    for block in &function.blocks {
        let mut previous = None;
        for second in block.insts.iter().filter(is_candidate) {
            let lone = previous.and_then(|first| lone_results(function, groups, [first, second]));
            previous = lone.is_none().then_some(second);
            if let Some([low, high]) = lone {
                groups.put_side_by_side(low, high);
            }
        }
    }
}

/// The groups of the two results, if each is one register, and the sources would then all be pairs.
fn lone_results(function: &Function, groups: &Groups, both: [&Inst; 2]) -> Option<[usize; 2]> {
    let place = |operand: Operand| {
        let temp = operand.temp().filter(|_| operand.is_vector())?;
        Some(groups.place(function, temp))
    };
    let [first, second] = both;
    let results = [place(first.defs[0])?.0, place(second.defs[0])?.0];
    let is_lone =
        |&group: &usize| groups.all[group].tracks.len() == 1 && groups.all[group].pinned.is_none();
    let is_pair = |(&a, &b): (&Operand, &Operand)| match [a, b].map(place) {
        [Some(a), Some(b)] => (a.0 == b.0 && a.1 / 2 == b.1 / 2) || [a.0, b.0] == results,
        _ => a == Operand::None,
    };
    let suits = first.op == second.op
        && results[0] != results[1]
        && results.iter().all(is_lone)
        && !second.sources.contains(&first.defs[0])
        && first.sources.iter().zip(&second.sources).all(is_pair);
    suits.then_some(results)
}
