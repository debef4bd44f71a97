//! Dead control flow: takes out branches that cannot be taken, constructs that run once, and idle
//! label parameters.
//!
//! ```text
//! x = if true { yield a } else { yield b }           x = a
//! if c { break } else { f() }                  =>    if c { break }
//! if c { g() }                                       f()
//! ```
//!
//! It also steers the [walk](crate::walk) through each construct, whether or not it is switched on.
//!
//! Each kind of construct goes the same way. What can be decided from its operands is done before
//! its regions are walked, so that dead code is never visited and code that moves out is walked in
//! its new scope. What depends on the jumps to its labels is done after.

use shaderkiln_ir::lean::{CollectVec, Few};
use shaderkiln_ir::{Alu, Flags, Label, LoopId, Module, Op, Region, Switch, SwitchId, Type, Value};

use crate::edit::{bind, children, ends_at, exit, jump_region, retain};
use crate::exits::{gather, holds};
use crate::pass::{Body, Hook, Pass, Role, Steering};
use crate::walk::Walk;
use crate::{opt_conditional_discard, opt_peephole_select};

pub const PASS: Pass = Pass {
    name: "opt_dead_cf",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Steer(Steering::Prune)),
};

/// Among more parameters than this, equal ones are not looked for.
const MOST_PARAMS_COMPARED: usize = 32;
/// Gathering breaks adds nesting, so it stops at this depth.
const DEEPEST_GATHERED: u32 = 64;

impl Walk<'_> {
    /// Walks a construct. If control cannot pass it, this gives the exit that now ends the open
    /// region.
    pub fn construct(&mut self, value: Value) -> Option<Value> {
        match self.module[value].op {
            Op::Switch(id) => self.switch(value, id),
            Op::Loop(id) => self.repeat(value, id),
            _ => self.branch(value),
        }
    }

    /// Walks an `If`.
    fn branch(&mut self, value: Value) -> Option<Value> {
        let Op::If {
            mut then,
            mut otherwise,
            merge,
        } = self.module[value].op
        else {
            unreachable!("an If")
        };
        let mut condition = self.module.operand(value, 0);
        if self.enabled.prunes {
            // Swapping the arms is free, and lets a condition and its negation share what is known.
            while let Op::Alu(Alu::LogicalNot) = self.module[condition].op {
                std::mem::swap(&mut then, &mut otherwise);
                condition = self.module.operand(condition, 0);
            }
            self.module[value].op = Op::If {
                then,
                otherwise,
                merge,
            };
            self.module.operands_mut(value)[0] = condition;
            if let Some(truth) = self.truth(condition) {
                self.exposed = true;
                return self.splice(if truth { then } else { otherwise }, merge);
            }
            let then_stays = ends_at(self.module, then, merge);
            if !then_stays || !ends_at(self.module, otherwise, merge) {
                return self.guard(value, then_stays);
            }
        }
        self.region(then, Some((condition, true)));
        self.region(otherwise, Some((condition, false)));
        if self.enabled.prunes {
            // An arm has come to leave, which makes the branch a guard for the next walk.
            self.again |=
                !ends_at(self.module, then, merge) || !ends_at(self.module, otherwise, merge);
            self.condition_params(condition, then, otherwise, merge);
        }
        self.receive(merge);
        if !(self.enabled.flattens && opt_peephole_select::flatten(self, value)) {
            self.push_branch(value);
        }
        None
    }

    /// An `If` of which one arm leaves: the other arm's code goes after it.
    fn guard(&mut self, value: Value, then_stays: bool) -> Option<Value> {
        let Op::If {
            then,
            otherwise,
            merge,
        } = self.module[value].op
        else {
            unreachable!("an If")
        };
        let condition = self.module.operand(value, 0);
        let (stay, leave) = if then_stays {
            (then, otherwise)
        } else {
            (otherwise, then)
        };
        // Unless the arm is empty already, an empty one takes its place. That needs a label of its
        // own, as the old merge's parameters are bound when the arm is spliced.
        let moves = self.module[stay].len() > 1
            || !ends_at(self.module, stay, merge)
            || !self.module[merge].is_empty();
        if moves {
            let label = self.module.add_label();
            let empty = jump_region(self.module, label, &[], self.module[value].loc);
            let (then, otherwise) = if then_stays {
                (empty, leave)
            } else {
                (leave, empty)
            };
            self.module[value].op = Op::If {
                then,
                otherwise,
                merge: label,
            };
        }
        self.region(leave, Some((condition, !then_stays)));
        self.push_branch(value);
        // Only the other arm reaches what follows.
        self.assume(condition, then_stays);
        if moves {
            self.splice(stay, merge)
        } else {
            None
        }
    }

    /// Appends an `If` that stays.
    fn push_branch(&mut self, value: Value) {
        if self.enabled.joins_discards {
            opt_conditional_discard::merge(self, value);
        }
        self.out.push(value);
    }

    /// Passes the condition itself where the arms pass `true` and `false`, so that the parameter
    /// becomes idle.
    fn condition_params(
        &mut self,
        condition: Value,
        then: Region,
        otherwise: Region,
        merge: Label,
    ) {
        if ends_at(self.module, then, merge) && ends_at(self.module, otherwise, merge) {
            let yes = exit(self.module, then);
            let no = exit(self.module, otherwise);
            for at in 0..self.module[merge].len() {
                let is = |jump, truth| match self.module.operand(jump, at) {
                    argument if argument == condition => true,
                    argument => {
                        self.module.ty(argument) == Type::BOOL
                            && self.module[argument].op == Op::Constant(truth)
                    }
                };
                if is(yes, 1) && is(no, 0) {
                    self.module.operands_mut(yes)[at] = condition;
                    self.module.operands_mut(no)[at] = condition;
                }
            }
        }
    }

    /// Walks a `Switch`.
    fn switch(&mut self, value: Value, id: SwitchId) -> Option<Value> {
        let merge = self.module[id].merge;
        if self.enabled.prunes {
            let selector = self.module.constant_bits(self.module.operand(value, 0));
            let mut cases = std::mem::take(&mut self.module[id].cases);
            if let Some(selector) = selector {
                if let Some(case) = cases.iter().find(|case| case.values.contains(&selector)) {
                    self.module[id].default = case.region;
                }
                self.exposed |= !cases.is_empty();
                cases.clear();
            }
            let default = self.module[id].default;
            cases.retain(|case| !only_exit_alike(self.module, case.region, default));
            // With only its default left, the switch is just somewhere to break to.
            if cases.is_empty() && self.gather_breaks(default, merge) {
                return self.splice(default, merge);
            }
            self.module[id].cases = cases;
        }
        let mut index = 0;
        while let Some(region) = self.module.child(value, index) {
            self.region(region, None);
            index += 1;
        }
        self.finish(value, merge)
    }

    /// Walks a `Loop`.
    fn repeat(&mut self, value: Value, id: LoopId) -> Option<Value> {
        let parts = self.module[id];
        let repeats = ends_at(self.module, parts.body, parts.next)
            || self.module[parts.body]
                .iter()
                .any(|&inner| holds(self.module, inner, Op::Jump(parts.next)));
        // A loop that never continues runs once. At best its body takes its place; else it is kept
        // in some form for its breaks.
        if self.enabled.prunes && !repeats {
            bind(self.module, parts.header, value);
            if self.gather_breaks(parts.body, parts.merge) {
                return self.splice(parts.body, parts.merge);
            }
            if !leaves_from_switch(self.module, parts.body, parts.merge) {
                // A switch with only a default says the same in fewer words.
                let switch = self.module.add_switch(Switch {
                    cases: Vec::new(),
                    default: parts.body,
                    merge: parts.merge,
                });
                let selector = self.module.constant_i32(0);
                self.module[value].op = Op::Switch(switch);
                self.module.set_operands(value, &[selector]);
                return self.switch(value, switch);
            }
            // A break from an inner switch can leave a loop, but not an outer switch. So the loop
            // stays, with nothing to carry and nothing to do between iterations.
            self.module.set_operands(value, &[]);
            self.module[parts.next].clear();
            self.module[id].continuing =
                jump_region(self.module, parts.header, &[], self.module[value].loc);
        }
        self.memory.forget_all();
        // The header's parameters have a scope of their own, around both regions.
        self.depth += 1;
        self.define(parts.header, self.depth);
        self.region(parts.body, None);
        // If the last `continue` has just gone, the next walk can undo the loop.
        self.again |=
            repeats && self.jumps.get(parts.next.0).next().is_none() && self.enabled.prunes;
        self.receive(parts.next);
        self.define(parts.next, self.depth + 1);
        let outer = std::mem::replace(&mut self.in_continuing, true);
        self.region(self.module[id].continuing, None);
        self.in_continuing = outer;
        self.depth -= 1;
        // Only now are both ways into the header known. Its parameters' uses have all been passed.
        self.jumps.push(parts.header.0, value);
        self.stale |= self.prune(parts.header);
        self.finish(value, parts.merge)
    }

    /// Tries to leave `region` with no jump to `merge` but its last instruction.
    fn gather_breaks(&mut self, region: Region, merge: Label) -> bool {
        let types: Vec<Type> = self.module[merge]
            .iter()
            .map(|&param| self.module.ty(param))
            .collect_vec();
        self.depth < DEEPEST_GATHERED && gather(self.module, region, Op::Jump(merge), &types)
    }

    /// Appends a loop or a switch. If nothing jumps to its merge, gives an exit to end the open
    /// region.
    fn finish(&mut self, value: Value, merge: Label) -> Option<Value> {
        self.out.push(value);
        if self.enabled.prunes && !self.in_continuing && self.jumps.get(merge.0).next().is_none() {
            self.module[merge].clear();
            return Some(self.module.add(
                Op::Unreachable,
                Type::VOID,
                &[],
                Flags::NONE,
                self.module[value].loc,
            ));
        }
        self.receive(merge);
        None
    }

    /// Brings the parameters of a label into scope, once all its jumps are known.
    fn receive(&mut self, label: Label) {
        self.prune(label);
        self.define(label, self.depth);
    }

    /// Records the scope of a label's parameters.
    fn define(&mut self, label: Label, depth: u32) {
        for &param in &self.module[label] {
            self.depths.set(param.0, depth);
        }
    }

    /// Replaces each parameter that always gets one value from the open scopes, or the same as
    /// another parameter.
    fn prune(&mut self, label: Label) -> bool {
        if self.module[label].is_empty() || !self.enabled.prunes {
            return false;
        }
        let mut jumps = Few::EMPTY;
        for jump in self.jumps.get(label.0) {
            jumps.push(jump);
        }
        let jumps = &*jumps;
        let params = std::mem::take(&mut self.module[label]);
        let mut keep = Few::EMPTY;
        let mut keeps_all = true;
        for (at, &param) in params.iter().enumerate() {
            let module = &*self.module;
            let mut same = self.only_argument(jumps, at, param);
            let mut other = 0;
            while same.is_none() && other < at && other < MOST_PARAMS_COMPARED {
                let twin = params[other];
                if module.ty(twin).0 == module.ty(param).0
                    && keep[other]
                    && module[twin].flags == module[param].flags
                    && jumps
                        .iter()
                        .all(|&jump| module.operand(jump, other) == module.operand(jump, at))
                {
                    same = Some(twin);
                }
                other += 1;
            }
            keep.push(same.is_none());
            if let Some(same) = same {
                self.module.replace(param, same);
                keeps_all = false;
            }
        }
        if keeps_all {
            self.module[label] = params;
            return false;
        }
        self.module[label] = retain(&params, &keep).to_vec();
        for &jump in jumps {
            let arguments = retain(self.module.operands(jump), &keep);
            self.module.set_operands(jump, &arguments);
        }
        true
    }

    /// The one value that `jumps` pass to `param`, which is at the place `at`, if it is in scope
    /// here.
    fn only_argument(&self, jumps: &[Value], at: usize, param: Value) -> Option<Value> {
        let mut only = None;
        let mut undefined = None;
        for &jump in jumps {
            match self.module.operand(jump, at) {
                // A loop passes it round unchanged.
                argument if argument.0 == param.0 => {}
                argument if matches!(self.module[argument].op, Op::Undef) => {
                    undefined = Some(argument)
                }
                argument if only.is_none_or(|only: Value| only.0 == argument.0) => {
                    only = Some(argument)
                }
                _ => return None,
            }
        }
        match only {
            Some(_) if undefined.is_some() && !self.enabled.exploits_undef => None,
            // A value from within the construct can leave it only as an argument.
            Some(only) => (self.depths.get(only.0) <= self.depth).then_some(only),
            None => undefined,
        }
    }
}

/// Whether two regions do nothing but take the same exit with the same values.
fn only_exit_alike(module: &Module, one: Region, other: Region) -> bool {
    let (&[one], &[other]) = (&module[one][..], &module[other][..]) else {
        return false;
    };
    module[one].op == module[other].op
        && (0..module.operands(one).len())
            .all(|at| module.operand(one, at) == module.operand(other, at))
}

/// Whether a jump to `label` in `region` stands within a switch.
fn leaves_from_switch(module: &Module, region: Region, label: Label) -> bool {
    module[region].iter().any(|&value| match module[value].op {
        Op::Switch(_) => holds(module, value, Op::Jump(label)),
        Op::If { .. } => children(module, value).any(|arm| leaves_from_switch(module, arm, label)),
        _ => false,
    })
}
