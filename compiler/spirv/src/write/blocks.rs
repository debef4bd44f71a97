//! Blocks, and the branches between them. A label becomes a block, and its parameters become phis.
//!
//! Every jump but a loop's back edge goes forwards, so a label's block starts after all the
//! branches to it have been written. Each is recorded at the label's [`Junction`], from which the
//! phis are made.

use shaderkiln_ir::lean::Few;
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Label, Module, Value};

use super::Writer;

/// The length of an `OpLabel`.
const LABEL_WORDS: usize = 2;

/// A label's block, and the branches to it that have been written.
#[derive(Clone, Default)]
struct Junction {
    id: u32,
    /// For each branch, the block that it leaves and then its arguments.
    edges: Few<u32>,
}

/// The one way into the current block: a target of a conditional branch.
#[derive(Clone, Copy)]
pub struct Entrance {
    pub from: u32,
    /// Where in the code the branch names this block, and its other target.
    pub slot: usize,
    pub other_slot: usize,
    /// The length of the code while this block is empty.
    pub empty_length: usize,
}

/// The state of the control flow in the function being written.
#[derive(Default)]
pub struct Flow {
    /// By label.
    junctions: Vec<Junction>,
    /// The id of the current block.
    pub block: u32,
    /// Every id defined in the current block is at least this.
    pub first_id_of_block: u32,
    pub entrance: Option<Entrance>,
    /// While the current block is a loop's header, the operands of the `OpLoopMerge` that it still
    /// lacks.
    pub loop_merge: Vec<u32>,
    pub nesting: u32,
}

impl Flow {
    pub fn new(module: &Module) -> Flow {
        Flow {
            junctions: vec![Junction::default(); module.labels.len()],
            ..Flow::default()
        }
    }
}

/// How writing a run of instructions left the current block.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// Control goes on in it.
    Open,
    /// It is a merge block that nothing reaches, and has no terminator yet.
    Unreached,
    /// It has its terminator.
    Closed,
}

impl Writer<'_> {
    pub(super) fn start_block(&mut self, id: u32) {
        self.code.add(Opcode::Label, &[id]);
        self.flow.block = id;
        self.flow.first_id_of_block = self.next_id;
        self.flow.entrance = None;
        self.debug.line = (0, 0);
    }

    /// Ends the current block with a branch, which can also serve a loop's header.
    pub(super) fn branch(&mut self, opcode: Opcode, operands: &[u32]) {
        if !self.flow.loop_merge.is_empty() {
            self.code.add(Opcode::LoopMerge, &self.flow.loop_merge);
            self.flow.loop_merge.clear();
        }
        self.code.add(opcode, operands);
    }

    /// Moves on from a loop's header, before a terminator that cannot follow an `OpLoopMerge`.
    pub(super) fn leave_header(&mut self) {
        if !self.flow.loop_merge.is_empty() {
            let body = self.new_id();
            self.branch(Opcode::Branch, &[body]);
            self.start_block(body);
        }
    }

    /// The id of the block of `label`, which may not have been started.
    pub(super) fn label_id(&mut self, label: Label) -> u32 {
        if self.flow.junctions[label.index()].id == 0 {
            self.flow.junctions[label.index()].id = self.new_id();
        }
        self.flow.junctions[label.index()].id
    }

    /// Records that the block `from` branches to the target of `jump`, and gives that target's id.
    pub(super) fn edge(&mut self, from: u32, jump: Value) -> u32 {
        let Some(label) = self.module.target(jump) else {
            unreachable!("not a jump")
        };
        self.flow.junctions[label.index()].edges.push(from);
        for &argument in self.module.operands(jump) {
            let id = self.id(argument);
            self.flow.junctions[label.index()].edges.push(id);
        }
        self.label_id(label)
    }

    /// Ends the current block with a branch to `label`.
    pub(super) fn jump(&mut self, jump: Value, label: Label) {
        let target = self.label_id(label);
        match self.flow.entrance {
            // An arm that only jumps needs no block: its `OpLabel` is taken back, and the
            // conditional branch goes to the target itself. Not both arms, as a phi could not then
            // tell them apart.
            Some(Entrance {
                from,
                slot,
                other_slot,
                empty_length,
            }) if self.code.words.len() == empty_length
                && self.code.words[other_slot] != target =>
            {
                self.code.words.truncate(empty_length - LABEL_WORDS);
                self.unmark_from(empty_length);
                self.code.words[slot] = self.edge(from, jump);
            }
            _ => {
                self.edge(self.flow.block, jump);
                self.branch(Opcode::Branch, &[target]);
            }
        }
    }

    /// Starts the block of `label`, with a phi for each parameter on which its branches differ.
    pub(super) fn arrive(&mut self, label: Label) -> Outcome {
        let module = self.module;
        let id = self.label_id(label);
        self.start_block(id);
        let edges = std::mem::take(&mut self.flow.junctions[label.index()].edges);
        let edges = &*edges;
        let params = &module[label];
        if edges.is_empty() {
            return Outcome::Unreached;
        }
        for (index, &param) in params.iter().enumerate() {
            let first = edges[index + 1];
            let mut incoming = Few::EMPTY;
            let mut agree = true;
            let mut edge = 0;
            while edge < edges.len() {
                let argument = edges[edge + index + 1];
                agree &= argument == first;
                incoming.push(argument);
                incoming.push(edges[edge]);
                edge += params.len() + 1;
            }
            // A value that every predecessor has dominates them all, and so this block.
            if agree {
                self.ids[param.index()] = first;
            } else {
                let head = [self.ty(module.ty(param)), self.define_param(param)];
                self.code.add_joined(Opcode::Phi, &head, &incoming);
            }
        }
        Outcome::Open
    }
}
