//! Gathers the early exits of a region into one at its end, by nesting what follows each in the
//! other arm.
//!
//! ```text
//! if c { return a }              r = if c { yield a }
//! b = ...                  =>        else { b = ...; yield b }
//! return b                       return r
//! ```
//!
//! This is how returns go before inlining, `continue`s before unrolling, and the breaks of a
//! construct that runs once.

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::{Flags, Module, Op, Region, Type, Value};

use crate::edit::{self, add_param, bind, ends_at};

/// The most `If`s that one gathering rearranges, and so the most nesting that it adds.
pub const MOST_NESTED: u32 = 48;

/// Leaves `region` with no `exit` but perhaps its last instruction, or else changes nothing and
/// returns false. `types` are those of the exit's operands. Operands may be left unresolved.
pub fn gather(module: &mut Module, region: Region, exit: Op, types: &[Type]) -> bool {
    let ends_so = module[edit::exit(module, region)].op == exit;
    // Checked in full first, because `nest` cannot be undone.
    let possible = can_gather(module, &module[region], exit, ends_so, &mut { MOST_NESTED });
    if possible {
        nest(module, region, exit, types);
    }
    possible
}

/// Whether `value` is an `exit`, or holds one.
pub fn holds(module: &Module, value: Value, exit: Op) -> bool {
    match module[value].op {
        // No jump leaves a loop for a label outside it.
        Op::Loop(_) if exit != Op::Return => false,
        op if op.is_construct() => {
            let mut index = 0;
            while let Some(child) = module.child(value, index) {
                let last = edit::exit(module, child);
                if module[last].op == exit || first_holder(module, &module[child], exit).is_some() {
                    return true;
                }
                index += 1;
            }
            false
        }
        op => op.is_exit() && op == exit,
    }
}

/// The place in `list` of the first construct that holds an `exit`.
fn first_holder(module: &Module, list: &[Value], exit: Op) -> Option<usize> {
    let mut at = 0;
    while at < list.len() {
        if module[list[at]].op.is_construct() && holds(module, list[at], exit) {
            return Some(at);
        }
        at += 1;
    }
    None
}

/// `direct` says that the end of `list` leads to the exit with nothing to run between.
fn can_gather(module: &Module, list: &[Value], exit: Op, direct: bool, budget: &mut u32) -> bool {
    let Some(at) = first_holder(module, list, exit) else {
        return true;
    };
    let Op::If {
        then,
        otherwise,
        merge,
    } = module[list[at]].op
    else {
        return false;
    };
    let rest = &list[at + 1..];
    let rest_direct = direct && rest.len() == 1;
    // If both arms go on, what follows would be needed in each. Only a bare exit is ever copied.
    if *budget == 0
        || (ends_at(module, then, merge) && ends_at(module, otherwise, merge) && !rest_direct)
    {
        return false;
    }
    *budget -= 1;
    [then, otherwise].into_iter().all(|arm| {
        let direct = module[edit::exit(module, arm)].op == exit
            || (rest_direct && ends_at(module, arm, merge));
        can_gather(module, &module[arm], exit, direct, budget)
    }) && can_gather(module, rest, exit, direct, budget)
}

/// Does the gathering that [`can_gather`] has allowed.
fn nest(module: &mut Module, region: Region, exit: Op, types: &[Type]) {
    let Some(at) = first_holder(module, &module[region], exit) else {
        return;
    };
    let branch = module[region][at];
    let Op::If {
        then,
        otherwise,
        merge,
    } = module[branch].op
    else {
        unreachable!("checked by can_gather")
    };
    let rest = module[region].split_off(at + 1);
    let falling: Vec<Region> = [then, otherwise]
        .into_iter()
        .filter(|&arm| ends_at(module, arm, merge))
        .collect_vec();
    // First, nothing may follow the branch. Where one arm reaches the rest, it takes it in.
    if let [arm] = falling[..] {
        let jump = module[arm].pop().expect("an exit");
        bind(module, merge, jump);
        module[arm].extend_from_slice(&rest);
    } else {
        // What follows is only the exit, so each arm that reaches it takes its own.
        for arm in falling {
            let jump = edit::exit(module, arm);
            let arguments: Vec<Value> = (0..types.len())
                .map(|index| module.operand(rest[0], index))
                .map(
                    |value| match module[merge].iter().position(|&param| param == value) {
                        Some(index) => module.operand(jump, index),
                        None => value,
                    },
                )
                .collect_vec();
            module[jump].op = exit;
            module.set_operands(jump, &arguments);
        }
        module[merge].clear();
    }
    // Now an arm has exits only at its end, once it is gathered in turn. They yield their values
    // instead, and one exit after the branch passes those on.
    for &arm in &[then, otherwise] {
        nest(module, arm, exit, types);
        let last = edit::exit(module, arm);
        if module[last].op == exit {
            module[last].op = Op::Jump(merge);
        }
    }
    let loc = module[branch].loc;
    let results: Vec<Value> = types
        .iter()
        .map(|&ty| add_param(module, merge, ty, Flags::NONE, loc))
        .collect_vec();
    let last = module.add(exit, Type::VOID, &results, Flags::NONE, loc);
    module[region].push(last);
}
