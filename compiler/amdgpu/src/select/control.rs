//! Regions and constructs. A uniform condition is a branch; a divergent one narrows EXEC, and runs
//! both sides in turn.
//!
//! ```text
//! if (c) A else B           entered = exec; exec &= c
//!                           s_cbranch_execz turn
//!                           A
//!                     turn: exec = entered & ~exec
//!                           s_cbranch_execz join
//!                           B
//!                     join: exec = entered
//! ```
//!
//! That holds while every lane that enters comes out at the merge. If some `break` or return on the
//! way, the merge instead gathers those that arrive. [`jump`](super::jump) says where they wait.

use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::spv::Opcode as Spv;
use shaderkiln_ir::{Alu, Label, Loop, Op, Region, Stage, Switch, Value};

use super::boolean::Condition;
use super::jump::{Meeting, Target};
use super::{Selector, words};
use crate::divergence::split_at_first_continue;
use crate::isa::Opcode::*;
use crate::mir::{Bank, Inst, Kind, Operand};

/// Whether any lane goes on past what has just been selected. If none does, the current block has
/// ended.
type Continues = Result<bool, Diagnostic>;

impl Selector<'_> {
    pub(super) fn shader(&mut self) -> Result<(), Diagnostic> {
        let entry = self.new_block();
        let end = self.new_block();
        self.place(entry);
        // Lanes that return early from a graphics stage wait for the exports. Those of a kernel are
        // done.
        let waits = self.stage() != Stage::Compute && self.divergence.returns_early;
        self.meetings.push(Meeting {
            block: end,
            keeps_exec: self.stage() != Stage::Compute,
        });
        match self.stage() {
            Stage::Vertex => self.begin_vertex(),
            Stage::Fragment => self.begin_fragment(),
            _ => {}
        }
        // EXEC at the end will not be the lanes that export, so those are kept apart.
        if waits || self.fragment.has_helpers {
            self.live = self.save_exec().temp();
            self.meetings[0].keeps_exec = false;
        }
        if self.fragment.has_helpers {
            // Derivatives need all four lanes of each quad that has a live one.
            self.set_mask(self.exec(), s_wqm_b64, &[self.exec()]);
        }
        // A wave may have primitives to export and no vertices.
        if self.stage() == Stage::Vertex && self.chip.needs_ngg {
            self.skip_if_empty();
        }
        self.region(self.module[self.module.entry].body)?;
        self.place(end);
        self.exact = false;
        if !self.is_reached(end) {
            self.interface.forget_outputs();
        }
        if let Some(live) = self.live {
            self.set_exec(live.into());
        }
        match self.stage() {
            Stage::Vertex => self.end_vertex()?,
            Stage::Fragment => self.end_fragment(),
            _ => {}
        }
        self.emit(Inst::machine(s_endpgm, &[], &[]));
        Ok(())
    }

    fn last(&self, region: Region) -> Value {
        self.module[region][self.module[region].len() - 1]
    }

    fn ends_at(&self, region: Region, label: Label) -> bool {
        self.module[self.last(region)].op == Op::Jump(label)
    }

    /// Selects a region, and ends the current block.
    fn region(&mut self, region: Region) -> Result<(), Diagnostic> {
        self.through_exit(&self.module[region])
    }

    /// What a region has computed is not valid after it, so that is forgotten.
    fn through_exit(&mut self, list: &[Value]) -> Result<(), Diagnostic> {
        let scope = self.known.scope();
        if self.all_but_exit(list)? {
            self.exit(list[list.len() - 1]);
        }
        self.known.forget_since(scope);
        Ok(())
    }

    /// Selects a region that holds the only jump to `label`, if any, and goes straight on from
    /// there.
    fn run_into(&mut self, region: Region, label: Label) -> Continues {
        let module = self.module;
        let exit = self.last(region);
        if !self.all_but_exit(&module[region])? {
            return Ok(false);
        } else if !self.ends_at(region, label) {
            self.exit(exit);
            return Ok(false);
        }
        for (param, &argument) in module[label].iter().zip(module.operands(exit)) {
            self.values[param.index()] = self.parts(argument);
        }
        Ok(true)
    }

    fn all_but_exit(&mut self, list: &[Value]) -> Continues {
        let module = self.module;
        for &value in list {
            if module[value].op.is_construct() {
                self.check_parameters(value)?;
                let is_ahead = match self.stage() {
                    Stage::Compute => self.interface.nesting == 0,
                    _ => self.layout.depth == 0 && matches!(module[value].op, Op::Loop(_)),
                };
                if is_ahead {
                    self.load_arguments_ahead_of(value)?;
                }
                self.enter_construct(value);
                let continues = match module[value].op {
                    Op::If {
                        then,
                        otherwise,
                        merge,
                    } => self.conditional(value, [then, otherwise], merge)?,
                    Op::Switch(id) => self.switch(module.operand(value, 0), &module[id])?,
                    Op::Loop(id) => self.repeat(value, module[id])?,
                    _ => true,
                };
                self.interface.nesting -= 1;
                if !continues {
                    return Ok(false);
                }
            } else if !self.check_exit(value)? {
                self.instruction(value)?;
            }
        }
        Ok(true)
    }

    /// Whether `value` is an exit, unless it is one that the chip lacks.
    fn check_exit(&self, value: Value) -> Result<bool, Diagnostic> {
        match self.module[value].op {
            Op::Stop(Spv::Kill | Spv::TerminateInvocation) => Ok(true),
            Op::Stop(opcode) => Err(self.refusal(value, &format!("`Op{opcode:?}`"))),
            op => Ok(op.is_exit()),
        }
    }

    fn check_parameters(&self, construct: Value) -> Result<(), Diagnostic> {
        let module = self.module;
        let next = if let Op::Loop(id) = module[construct].op {
            Some(module[id].next)
        } else {
            None
        };
        let labels = [
            module.merge_label(construct),
            module.target(construct),
            next,
        ]
        .into_iter()
        .flatten();
        match labels
            .flat_map(|label| &module[label])
            .all(|&param| module.ty(param).is_scalar())
        {
            true => Ok(()),
            false => Err(self.refusal(construct, "a variable of this type")),
        }
    }

    fn conditional(&mut self, value: Value, mut sides: [Region; 2], merge: Label) -> Continues {
        let mut condition = self.condition(self.module.operand(value, 0));
        // A side that only leaves comes first, and one that only jumps to the merge comes last.
        let rank = |side: Region| match self.module[side].len() {
            1 if self.ends_at(side, merge) => 2,
            1 => 0,
            _ => 1,
        };
        if rank(sides[1]) < rank(sides[0]) {
            sides.reverse();
            condition = condition.not();
        }
        let only_leaves = rank(sides[0]) == 0;
        let one_sided = rank(sides[1]) == 2;
        if only_leaves {
            self.check_exit(self.last(sides[0]))?;
            self.exit_if(self.last(sides[0]), condition);
            return self.run_into(sides[1], merge);
        }
        let target = self.declare(merge);
        if one_sided {
            // The empty side's arguments are passed up front, and the other side overwrites them.
            self.depart(self.last(sides[1]), target);
        }
        let otherwise = (!one_sided).then_some(sides[1]);
        if self.divergence.gathers(merge) {
            return self.divergent_sides(condition, sides[0], otherwise, merge);
        }
        let fork = self.layout.current;
        let second = if one_sided {
            target.block
        } else {
            self.new_block()
        };
        let opcode = self.branch_on(condition.not());
        self.branch_or_continue(opcode, second);
        self.region(sides[0])?;
        if let Some(otherwise) = otherwise {
            self.lanes_flow(fork, second);
            self.place(second);
            self.region(otherwise)?;
        }
        Ok(self.arrive(merge))
    }

    /// Runs a region for the active lanes, of which there may be none, and then goes on at `then`.
    fn side(
        &mut self,
        region: Region,
        fork: u32,
        merge: Label,
        then: u32,
    ) -> Result<(), Diagnostic> {
        self.branch(s_cbranch_execz, then);
        self.follow(fork);
        self.meetings.push(Meeting {
            block: then,
            keeps_exec: self.ends_at(region, merge),
        });
        let target = self.targets.get_mut(&merge).expect("a declared label");
        target.via = then;
        target.depth = self.meetings.len();
        self.region(region)?;
        self.meetings.pop();
        self.place(then);
        Ok(())
    }

    fn divergent_sides(
        &mut self,
        condition: Condition,
        then: Region,
        otherwise: Option<Region>,
        merge: Label,
    ) -> Continues {
        let exec = self.exec();
        let fork = self.layout.current;
        let Target { block: join, .. } = self.targets[&merge];
        let narrow = if condition.inverted {
            s_and_not0_saveexec_b64
        } else {
            s_and_saveexec_b64
        };
        let entered = self.fresh_mask(narrow, &[condition.mask]);
        let loses_lanes = self.divergence.traffic(merge).bypassed;
        // If a side can lose lanes, those that wait are added back. Otherwise all that entered go
        // on.
        let mut waiting = if loses_lanes {
            self.fresh_mask(s_and_not1_b64, &[entered, exec])
        } else {
            entered
        };
        // Between the sides, EXEC becomes the lanes that have not run yet.
        let mut last = then;
        if let Some(otherwise) = otherwise {
            let turn = self.new_block();
            self.side(then, fork, merge, turn)?;
            if !loses_lanes {
                self.set_mask(exec, s_and_not1_b64, &[entered, exec]);
            } else {
                let arrived = if self.ends_at(then, merge) {
                    self.save_exec()
                } else {
                    Operand::ZERO
                };
                self.set_exec(std::mem::replace(&mut waiting, arrived));
            }
            last = otherwise;
        }
        self.side(last, fork, merge, join)?;
        if !loses_lanes || !self.ends_at(last, merge) {
            self.set_exec(waiting);
        } else if waiting != Operand::ZERO {
            self.set_mask(exec, s_or_b64, &[exec, waiting]);
        }
        Ok(self.resume(loses_lanes))
    }

    fn switch(&mut self, selector: Value, switch: &Switch) -> Continues {
        self.open(switch.merge);
        let width = words(self.module.ty(selector));
        if self.divergence.is_divergent(selector) {
            // Each case runs in turn for its lanes, and the default for those that remain.
            let selector = self.scalar(selector);
            let remaining = self.save_exec();
            for case in &switch.cases {
                let chosen = self.is_among(selector, width, &case.values);
                self.set_mask(remaining, s_and_not1_b64, &[remaining, chosen]);
                self.set_mask(self.exec(), s_and_b64, &[self.exec(), chosen]);
                let fork = self.layout.current;
                let next = self.new_block();
                self.branch_or_continue(s_cbranch_execz, next);
                self.meetings.push(Meeting {
                    block: next,
                    keeps_exec: false,
                });
                self.region(case.region)?;
                self.meetings.pop();
                self.lanes_flow(fork, next);
                self.place(next);
                self.set_exec(remaining);
                self.skip_if_empty();
            }
            self.region(switch.default)?;
            return Ok(self.arrive(switch.merge));
        }
        // A uniform selector is a chain of branches, which falls through to the default.
        let selector = self.uniform(self.scalar(selector));
        let starts: Vec<u32> = switch.cases.iter().map(|_| self.new_block()).collect();
        for (case, &start) in switch.cases.iter().zip(&starts) {
            for &value in &case.values {
                let compare = if width == 1 {
                    s_cmp_eq_u32
                } else {
                    s_cmp_eq_u64
                };
                self.emit(Inst::machine(
                    compare,
                    &[],
                    &[selector, Operand::Constant(value)],
                ));
                self.lanes_flow(self.layout.current, start);
                self.branch_or_continue(s_cbranch_scc1, start);
            }
        }
        self.region(switch.default)?;
        for (case, start) in switch.cases.iter().zip(starts) {
            self.place(start);
            self.region(case.region)?;
        }
        Ok(self.arrive(switch.merge))
    }

    /// The lanes in which `selector` is one of `values`, and perhaps inactive ones.
    fn is_among(&mut self, selector: Operand, width: u8, values: &[u64]) -> Operand {
        let compare = if width == 1 {
            v_cmp_eq_u32
        } else {
            v_cmp_eq_u64
        };
        let mut chosen = Operand::ZERO;
        for &value in values {
            let equal = self.fresh(
                compare,
                &[Operand::Constant(value), selector],
                Default::default(),
            )[0];
            chosen = if chosen == Operand::ZERO {
                equal
            } else {
                self.fresh_mask(s_or_b64, &[chosen, equal])
            };
        }
        chosen
    }

    fn repeat(&mut self, entry: Value, parts: Loop) -> Continues {
        self.open(parts.merge);
        let header = self.declare(parts.header);
        self.depart(entry, header);
        self.layout.depth += 1;
        self.place(header.block);
        let scope = self.known.scope();
        // With no `continue`, the body runs straight into the continuing part, and no lane waits.
        let only_ends_there = self.divergence.traffic(parts.next).jumps
            == self.ends_at(parts.body, parts.next).into();
        let continues = if only_ends_there {
            self.run_into(parts.body, parts.next)?
        } else {
            let (before, after) = split_at_first_continue(self.module, parts);
            self.all_but_exit(before)? && {
                self.open(parts.next);
                self.through_exit(after)?;
                self.arrive(parts.next)
            }
        };
        if continues {
            self.region(parts.continuing)?;
        }
        self.known.forget_since(scope);
        self.layout.depth -= 1;
        Ok(self.arrive(parts.merge))
    }

    /// Runs `body` once for each value that `keys` have among the active lanes, with those in SGPRs
    /// and only their lanes active. It gives words.
    pub(super) fn for_each_value(
        &mut self,
        keys: &[Operand],
        body: impl FnOnce(&mut Self, &[Operand]) -> Result<Vec<Operand>, Diagnostic>,
    ) -> Result<Vec<Operand>, Diagnostic> {
        let exec = self.exec();
        let entered = self.save_exec();
        let scope = self.known.scope();
        self.layout.depth += 1;
        let start = self.follow(self.layout.current);
        let mut chosen = self.all_lanes();
        let mut uniform = Vec::new();
        // Take the first active lane's keys, and find all lanes that share them.
        for &key in keys {
            uniform.push(self.fresh(v_readfirstlane_b32, &[key], Default::default())[0]);
            let equal = self.compare_words(Alu::IEqual, uniform[uniform.len() - 1], key);
            chosen = if uniform.len() == 1 {
                equal
            } else {
                self.fresh_mask(s_and_b64, &[chosen, equal])
            };
        }
        let remaining = self.fresh_mask(s_and_saveexec_b64, &[chosen]);
        let mut results = body(self, &uniform)?;
        // Each round writes only its own lanes of the results.
        for result in results.iter_mut().filter(|result| result.temp().is_some()) {
            let kept = self.function.temp(Bank::Vector, 1, Kind::Variable);
            self.copy(kept, std::mem::replace(result, kept.into()));
        }
        // Go round again for the lanes that have not had their turn.
        self.set_mask(exec, s_and_not1_b64, &[remaining, exec]);
        self.lanes_flow(self.layout.current, start);
        self.layout.depth -= 1;
        self.branch_or_continue(s_cbranch_execnz, start);
        self.known.forget_since(scope);
        self.set_exec(entered);
        Ok(results)
    }
}
