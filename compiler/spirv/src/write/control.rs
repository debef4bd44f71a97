//! Regions become the constructs of "Structured Control Flow" (section 2.11 of the SPIR-V
//! specification). The IR's rules for jumps are a subset of those, so one pass in order suffices.
//!
//! | IR | SPIR-V |
//! | --- | --- |
//! | `If`, `Switch` | A header with `OpSelectionMerge`, a block for each arm, and the merge label's block |
//! | `If` with an arm that only breaks or continues | A conditional branch, with no construct |
//! | `Loop` | A header with `OpLoopMerge` that starts the body; the `next` label's block as the continue target; and the merge label's block |
//!
//! No block is written that only branches, where SPIR-V lets its predecessor go to the target
//! itself. Code that no jump reaches is left out, but a merge block or continue target must exist
//! even then, and is written empty.

use shaderkiln_ir::spv::{LoopControl, Opcode, SelectionControl};
use shaderkiln_ir::{Flags, Label, Loop, Op, Region, Scalar, Switch, Type, Value};

use super::Writer;
use super::blocks::{Entrance, Outcome};
use super::constants::literal;

/// SPIR-V's limit (section 2.17).
const MOST_NESTING: u32 = 1023;

impl Writer<'_> {
    /// Writes all of a region but its exit.
    fn before_exit(&mut self, region: Region) -> Outcome {
        let module = self.module;
        let values = self.module[region].as_slice();
        let mut at = 0;
        while at + 1 < values.len() {
            let value = values[at];
            at += 1;
            if self.has_marks {
                self.mark_instruction(value);
            }
            if !module[value].op.is_construct() {
                self.instruction(value);
                continue;
            }
            self.locate(module[value].loc);
            self.flow.nesting += 1;
            if self.flow.nesting > MOST_NESTING {
                self.refuse(format!(
                    "control flow is nested more than SPIR-V's {MOST_NESTING} deep"
                ));
            }
            let outcome = match module[value].op {
                Op::If {
                    then,
                    otherwise,
                    merge,
                } => self.selection(value, [then, otherwise], merge),
                Op::Switch(id) => self.switch(value, &module[id]),
                Op::Loop(id) => self.looping(value, &module[id]),
                _ => Outcome::Open,
            };
            self.flow.nesting -= 1;
            if outcome != Outcome::Open {
                return outcome;
            }
        }
        if self.has_marks {
            self.mark_instruction(values[at]);
        }
        Outcome::Open
    }

    fn exit_of(&self, region: Region) -> Value {
        self.module[region][self.module[region].len() - 1]
    }

    /// Writes a region, so that the last block has its terminator.
    pub(super) fn closed_region(&mut self, region: Region) {
        match self.before_exit(region) {
            Outcome::Open => self.exit(self.exit_of(region)),
            Outcome::Unreached => self.code.add(Opcode::Unreachable, &[]),
            Outcome::Closed => {}
        }
    }

    /// Ends the current block with the terminator for the last instruction of a region.
    fn exit(&mut self, exit: Value) {
        let opcode = match self.module[exit].op {
            Op::Jump(label) => return self.jump(exit, label),
            Op::Return if self.module.operands(exit).is_empty() => Opcode::Return,
            Op::Return => Opcode::ReturnValue,
            Op::Stop(opcode) => opcode,
            _ => Opcode::Unreachable,
        };
        self.leave_header();
        self.locate(self.module[exit].loc);
        self.needs.entry(opcode.entry());
        self.note_narrow_use(exit);
        let operands = if opcode == Opcode::AbortKHR {
            self.abort_message(exit)
        } else {
            self.generic_operands(exit)
        };
        self.code.add(opcode, &operands);
    }

    /// The label that `region` jumps to, if that is all that it does.
    fn bare_jump(&self, region: Region) -> Option<Label> {
        self.module
            .target(self.exit_of(region))
            .filter(|_| self.module[region].len() == 1)
    }

    /// Makes the current block the header of an `If` or a `Switch`. A block heads one construct at
    /// most.
    fn selection_merge(&mut self, construct: Value, merge: Label) {
        let flags = self.module[construct].flags;
        let control = match (flags.has(Flags::FLATTEN), flags.has(Flags::DONT_FLATTEN)) {
            (true, _) => SelectionControl::Flatten,
            (_, true) => SelectionControl::DontFlatten,
            _ => SelectionControl::None,
        };
        self.leave_header();
        let merge = self.label_id(merge);
        self.code.add(Opcode::SelectionMerge, &[merge, control.0]);
    }

    fn selection(&mut self, value: Value, arms: [Region; 2], merge: Label) -> Outcome {
        let module = self.module;
        // An arm that only breaks or continues needs no construct: the other arm simply comes next.
        let escaping = arms
            .iter()
            .position(|&arm| self.bare_jump(arm).is_some_and(|label| label != merge));
        let escaping = escaping.filter(|_| {
            !module[value]
                .flags
                .has(Flags::FLATTEN | Flags::DONT_FLATTEN)
        });
        if escaping.is_none() {
            self.selection_merge(value, merge);
        }
        let from = self.flow.block;
        let condition = self.id(module.operands(value)[0]);
        // The two targets are filled in as the arms are written.
        self.branch(Opcode::BranchConditional, &[condition, 0, 0]);
        let slots = [self.code.words.len() - 2, self.code.words.len() - 1];
        let enter = |writer: &mut Self, arm: usize| {
            let id = writer.new_id();
            writer.code.words[slots[arm]] = id;
            writer.start_block(id);
            let empty_length = writer.code.words.len();
            writer.flow.entrance = Some(Entrance {
                from,
                slot: slots[arm],
                other_slot: slots[1 - arm],
                empty_length,
            });
        };
        let Some(escaping) = escaping else {
            for (index, arm) in arms.into_iter().enumerate() {
                enter(self, index);
                self.closed_region(arm);
            }
            return self.arrive(merge);
        };

        // With no merge block, the other arm's last block simply goes on, and its arguments are the
        // values of the merge's parameters.
        self.code.words[slots[escaping]] = self.edge(from, self.exit_of(arms[escaping]));
        enter(self, 1 - escaping);
        let outcome = self.before_exit(arms[1 - escaping]);
        let exit = self.exit_of(arms[1 - escaping]);
        if outcome != Outcome::Open {
            return outcome;
        } else if module[exit].op != Op::Jump(merge) {
            self.exit(exit);
            return Outcome::Closed;
        }
        for (&param, &argument) in module[merge].iter().zip(module.operands(exit)) {
            self.ids[param.index()] = self.id(argument);
        }
        Outcome::Open
    }

    fn switch(&mut self, value: Value, switch: &Switch) -> Outcome {
        let module = self.module;
        let selector = self.module.operands(value)[0];
        let scalar = module.ty(selector).component().unwrap_or(Scalar::U32);
        self.note_narrow_use(value);
        self.selection_merge(value, switch.merge);

        // A phi tells predecessors apart by their blocks, so only one set of arguments can come
        // straight from here.
        let from = self.flow.block;
        let mut direct = None;
        let mut blocks = Vec::new();
        let mut target = |writer: &mut Self, region: Region| {
            let exit = writer.exit_of(region);
            if writer.bare_jump(region) == Some(switch.merge) {
                if direct.is_none() {
                    direct = Some(module.operands(exit));
                    return writer.edge(from, exit);
                } else if direct == Some(module.operands(exit)) {
                    return writer.label_id(switch.merge);
                }
            }
            blocks.push((writer.new_id(), region));
            writer.next_id - 1
        };
        let mut operands = Vec::with_capacity(2 + 2 * switch.cases.len());
        operands.push(self.id(selector));
        operands.push(target(self, switch.default));
        for case in &switch.cases {
            let block = target(self, case.region);
            for &bits in &case.values {
                operands.extend_from_slice(&literal(scalar, bits));
                operands.push(block);
            }
        }
        self.code.add(Opcode::Switch, &operands);
        for (block, region) in blocks {
            self.start_block(block);
            self.closed_region(region);
        }
        self.arrive(switch.merge)
    }

    /// The mask of an `OpLoopMerge`, and the operands that follow it in the order of its bits.
    fn loop_controls(&mut self, parts: &Loop) -> Vec<u32> {
        // They are only hints, so one that the target lacks is dropped.
        let mut words = vec![0];
        for entry in LoopControl::TABLE
            .entries
            .iter()
            .filter(|entry| entry.value & parts.hints.control.0 != 0)
        {
            if entry
                .first_minor_version()
                .is_some_and(|first| first <= self.version)
            {
                words[0] |= entry.value;
                let operand = entry
                    .value
                    .ilog2()
                    .checked_sub(LoopControl::DependencyLength.0.ilog2());
                if let Some(&word) =
                    operand.and_then(|index| parts.hints.operands.get(index as usize))
                {
                    words.push(word);
                }
            }
        }
        if let Some(queues) = parts.hints.wait_queues {
            self.needs
                .capability(shaderkiln_ir::spv::Capability::MultipleWaitQueuesQCOM);
            self.needs.extension("SPV_QCOM_multiple_wait_queues");
            words[0] |= LoopControl::MultipleWaitQueuesQCOM.0;
            words.push(queues);
        }
        words
    }

    fn looping(&mut self, value: Value, parts: &Loop) -> Outcome {
        let module = self.module;
        let before = self.flow.block;
        let header = self.new_id();
        let initial = self.ids(module.operands(value));
        self.branch(Opcode::Branch, &[header]);
        self.start_block(header);
        // A header's phi has two sources: the block before the loop, and the back edge. The second
        // pair of operands is filled in once the continuing region is written.
        let mut back_edges = Vec::new();
        for (&param, &first) in module[parts.header].iter().zip(&initial) {
            let phi = [
                self.ty(module.ty(param)),
                self.define_param(param),
                first,
                before,
                first,
                0,
            ];
            self.code.add(Opcode::Phi, &phi);
            back_edges.push(self.code.words.len() - 2);
        }
        // The body starts in the header itself, and the first branch that it writes brings the
        // `OpLoopMerge`. A loop that opens with its test so needs no block for that.
        let mut operands = vec![self.label_id(parts.merge), self.label_id(parts.next)];
        operands.append(&mut self.loop_controls(parts));
        self.flow.loop_merge = operands;
        self.closed_region(parts.body);

        // A loop has its back edge even if nothing reaches it.
        if self.arrive(parts.next) == Outcome::Open
            && self.before_exit(parts.continuing) == Outcome::Open
        {
            for (&slot, &argument) in back_edges
                .iter()
                .zip(module.operands(self.exit_of(parts.continuing)))
            {
                self.code.words[slot] = self.id(argument);
            }
        }
        for slot in back_edges {
            self.code.words[slot + 1] = self.flow.block;
        }
        self.code.add(Opcode::Branch, &[header]);
        self.arrive(parts.merge)
    }

    /// Runs the code that `body` writes for each index below `length`, which is at least one.
    pub(super) fn counted_loop(&mut self, length: u32, body: &mut dyn FnMut(&mut Self, u32)) {
        let ty = self.ty(Type::U32);
        let boolean = self.ty(Type::BOOL);
        let zero = self.constant(Type::U32, 0);
        let one = self.constant(Type::U32, 1);
        let before = self.flow.block;
        let header = self.new_id();
        let next = self.new_id();
        let merge = self.new_id();
        let following = self.new_id();
        self.branch(Opcode::Branch, &[header]);
        self.start_block(header);
        let index = self.emit(Opcode::Phi, ty, &[zero, before, following, next]);
        self.flow.loop_merge = vec![merge, next, LoopControl::None.0];
        body(self, index);
        self.branch(Opcode::Branch, &[next]);
        self.start_block(next);
        self.code.add(Opcode::IAdd, &[ty, following, index, one]);
        let goes_on = self.emit(Opcode::ULessThan, boolean, &[following, length]);
        self.code
            .add(Opcode::BranchConditional, &[goes_on, header, merge]);
        self.start_block(merge);
    }
}
