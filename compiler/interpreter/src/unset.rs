//! Follows values that were never set, and reports one where it first matters.
//!
//! Every register, and every byte of a variable, has a [`Mark`]. Reading, copying and computing
//! with an unset value are no fault, as correct shaders do so with parts that they then drop. It is
//! one to branch on it, to index with it, or to let it out of the shader.

use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{Opcode, StorageClass};
use shaderkiln_ir::{Alu, Op, Value};

use crate::layout::Leaf;
use crate::memory::own_place;
use crate::program::{Moves, Program, Step};
use crate::run::Machine;
use crate::{Outcome, Row};

/// Whether something has been set; and if not, the place that read or made it, and why it is unset.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Mark {
    cause: Option<Cause>,
    /// None until an instruction has read it.
    loc: Loc,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    NeverSet,
    /// Worked out from a value that was never set.
    Computed,
    NotBound,
    InactiveLane,
    Derivative,
    OutsideImage,
}

impl Mark {
    pub const SET: Mark = Mark {
        cause: None,
        loc: Loc::NONE,
    };
    const UNREAD: Mark = Mark::unset(Cause::NeverSet, Loc::NONE);

    pub const fn unset(cause: Cause, loc: Loc) -> Mark {
        Mark {
            cause: Some(cause),
            loc,
        }
    }

    pub fn is_set(self) -> bool {
        self.cause.is_none()
    }

    /// The first of the two that is unset.
    pub fn or(self, other: Mark) -> Mark {
        if self.is_set() { other } else { self }
    }

    /// That of something that is worked out from it.
    fn computed(self) -> Mark {
        match self.cause {
            Some(Cause::NeverSet) => Mark::unset(Cause::Computed, self.loc),
            _ => self,
        }
    }

    /// Itself, once an instruction at `loc` has read it.
    pub fn read_at(self, loc: Loc) -> Mark {
        match self.cause {
            Some(cause) if self.loc.is_none() => Mark::unset(cause, loc),
            _ => self,
        }
    }
}

/// The marks of one machine.
pub(crate) struct Marks {
    /// Laid out as the registers are.
    registers: Vec<Mark>,
    /// By allocation, and then by byte.
    memory: Vec<Vec<Mark>>,
}

impl Marks {
    pub fn new(program: &Program) -> Marks {
        let width = program.invocations;
        let mut registers = vec![Mark::SET; program.row_count as usize * width];
        for &row in &program.undefined {
            registers[row as usize * width..][..width].fill(Mark::UNREAD);
        }
        let sizes = program.allocations.iter();
        Marks {
            registers,
            memory: sizes.map(|&size| vec![Mark::UNREAD; size]).collect(),
        }
    }

    pub fn forget_memory(&mut self) {
        for allocation in &mut self.memory {
            allocation.fill(Mark::UNREAD);
        }
    }

    /// The marks of `leaf` of what is at `address`, if that lies within a variable.
    fn bytes(&mut self, address: u64, leaf: Leaf) -> Option<&mut [Mark]> {
        let (allocation, offset) = own_place(address)?;
        let start = offset + leaf.offset as usize;
        let end = start + leaf.scalar.bytes() as usize;
        self.memory.get_mut(allocation)?.get_mut(start..end)
    }
}

impl Machine<'_> {
    pub(crate) fn mark(&self, row: Row, invocation: u32) -> Mark {
        match &self.marks {
            Some(marks) => marks.registers[self.slot(row, invocation)],
            None => Mark::SET,
        }
    }

    pub(crate) fn put_mark(&mut self, row: Row, invocation: u32, mark: Mark) {
        let slot = self.slot(row, invocation);
        if let Some(marks) = &mut self.marks {
            marks.registers[slot] = mark;
        }
    }

    /// The mark of the first component of `values` that is unset.
    pub(crate) fn mark_of(&self, values: &[Value], invocation: u32) -> Mark {
        let mut mark = Mark::SET;
        for &value in values {
            for &row in self.program.rows(value) {
                mark = mark.or(self.mark(row, invocation));
            }
        }
        mark
    }

    pub(crate) fn mark_all(&mut self, value: Value, invocation: u32, mark: Mark) {
        for &row in self.program.rows(value) {
            self.put_mark(row, invocation, mark);
        }
    }

    pub(crate) fn memory_mark(&mut self, address: u64, leaf: Leaf) -> Mark {
        let bytes = self.marks.as_mut().and_then(|it| it.bytes(address, leaf));
        let unset = bytes.and_then(|bytes| bytes.iter().find(|mark| !mark.is_set()));
        unset.copied().unwrap_or(Mark::SET)
    }

    pub(crate) fn mark_memory(&mut self, address: u64, leaf: Leaf, mark: Mark) {
        if let Some(bytes) = self.marks.as_mut().and_then(|it| it.bytes(address, leaf)) {
            bytes.fill(mark);
        }
    }

    /// A fault if `mark` is unset. `usage` says what the current instruction does with the value.
    pub(crate) fn demand(&mut self, mark: Mark, usage: &str, invocation: u32) -> Outcome<()> {
        let Some(cause) = mark.cause else {
            return Ok(());
        };
        let message = match cause {
            _ if mark.loc.is_none() => format!("a value that was never set {usage}"),
            Cause::NeverSet | Cause::Computed => "this reads a value that was never set".into(),
            Cause::NotBound => "this reads a resource to which nothing is bound".into(),
            Cause::InactiveLane => "this reads a lane of the subgroup that is not active".into(),
            Cause::Derivative => "this needs a derivative, and part of the quad is not here".into(),
            Cause::OutsideImage => "this reads outside the image".into(),
        };
        if !mark.loc.is_none() {
            self.note = Some((format!("the value {usage}"), self.loc));
            self.loc = mark.loc;
        }
        Err(self.blame(invocation, message))
    }

    /// The same for the `rows` of a value that leaves the shader. A struct may have members that were
    /// never set, such as its padding, as long as some were.
    pub(crate) fn demand_whole(
        &mut self,
        rows: &[Row],
        is_numeric: bool,
        usage: &str,
        invocation: u32,
    ) -> Outcome<()> {
        let marks = rows.iter().map(|&row| self.mark(row, invocation));
        let may_have_gaps = !is_numeric && marks.clone().any(Mark::is_set);
        let is_gap = |mark: &Mark| may_have_gaps && mark.cause == Some(Cause::NeverSet);
        let first = marks.filter(|it| !is_gap(it)).fold(Mark::SET, Mark::or);
        self.demand(first, usage, invocation)
    }

    pub(crate) fn copy_marks(&mut self, moves: &Moves, active: &[u32]) {
        if self.marks.is_none() || moves.pairs.is_empty() {
            return;
        }
        let mut held = Vec::with_capacity(moves.pairs.len());
        for &invocation in active {
            held.extend(moves.pairs.iter().map(|it| self.mark(it.1, invocation)));
            for (&(to, _), mark) in moves.pairs.iter().zip(held.drain(..)) {
                self.put_mark(to, invocation, mark);
            }
        }
    }

    /// Whether `pointer` leads into a resource that was not given. The optimiser may have found
    /// that nothing needs it, in which case a program does not have to bind it.
    pub(crate) fn is_absent(&self, pointer: Value, invocation: u32) -> bool {
        if self.marks.is_none() {
            return false;
        }
        let module = self.program.module();
        match module.types.as_pointer(module.ty(pointer)).map(|it| it.1) {
            Some(StorageClass::PushConstant) => self.launch.push_constants.is_empty(),
            Some(
                StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant,
            ) => self.get(self.program.rows(pointer)[0], invocation) >> 32 == 0,
            _ => false,
        }
    }

    /// Checks `value`, which is about to run, and marks its result.
    pub(crate) fn check(&mut self, step: &Step, value: Value, invocation: u32) -> Outcome<()> {
        let program = self.program;
        let module = program.module();
        let operands = module.operands(value);
        match step {
            Step::Components { alu, rows, .. } => {
                for rows in rows {
                    let mark = self.component_mark(*alu, &rows[1..=operands.len()], invocation);
                    self.put_mark(rows[0], invocation, mark);
                }
            }
            Step::Whole(alu) => self.check_whole(*alu, value, invocation)?,
            Step::Forget { allocation, stride } => {
                if let Some(marks) = &mut self.marks {
                    let start = invocation as usize * stride;
                    marks.memory[*allocation][start..start + stride].fill(Mark::UNREAD);
                }
            }
            Step::Access(_) => {
                let mark = self.mark_of(operands, invocation);
                self.demand(mark, "is used as an index or an address", invocation)?;
            }
            Step::Load { .. } | Step::ArrayLength { .. }
                if self.is_absent(operands[0], invocation) =>
            {
                let mark = match self.extras.is_all_bound {
                    true => Mark::SET,
                    false => Mark::unset(Cause::NotBound, self.loc),
                };
                for &row in program.rows(value) {
                    self.put(row, invocation, 0);
                    self.put_mark(row, invocation, mark);
                }
            }
            Step::Load { leaves, .. } => {
                let address = self.get(program.rows(operands[0])[0], invocation);
                for (&row, &leaf) in program.rows(value).iter().zip(leaves) {
                    let mark = self.memory_mark(address, leaf).read_at(self.loc);
                    self.put_mark(row, invocation, mark);
                }
            }
            Step::Store { leaves, .. } => {
                let address = self.get(program.rows(operands[0])[0], invocation);
                let rows = program.rows(operands[1]);
                if self.is_kept_from(address, invocation) {
                    return Ok(());
                } else if own_place(address).is_none() {
                    let is_numeric = module.ty(operands[1]).is_numeric();
                    return self.demand_whole(
                        rows,
                        is_numeric,
                        "is stored in a buffer",
                        invocation,
                    );
                }
                for (&row, &leaf) in rows.iter().zip(leaves) {
                    self.mark_memory(address, leaf, self.mark(row, invocation));
                }
            }
            Step::Control(_) if matches!(module[value].op, Op::If { .. } | Op::Switch(_)) => {
                let mark = self.mark_of(&operands[..1], invocation);
                self.demand(mark, "decides a branch", invocation)?;
            }
            // Atomic and subgroup operations refine this as they run.
            Step::Generic(_) | Step::Graphics(_) | Step::ArrayLength { .. } => {
                self.mark_all(
                    value,
                    invocation,
                    self.mark_of(operands, invocation).computed(),
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// The mark of one component of a result, from the rows of its operands.
    fn component_mark(&self, alu: Alu, operands: &[Row], invocation: u32) -> Mark {
        let mark = |index: usize| self.mark(operands[index], invocation);
        let bits = |index: usize| self.get(operands[index], invocation);
        let mut all = Mark::SET;
        for index in 0..operands.len() {
            all = all.or(mark(index));
        }
        // One operand can settle the result, whatever the other is.
        let either_is = |wanted| (0..2).any(|index| mark(index).is_set() && bits(index) == wanted);
        match alu {
            _ if all.is_set() => all,
            Alu::Select => mark(0).or(mark(if bits(0) != 0 { 1 } else { 2 })),
            Alu::LogicalAnd | Alu::BitwiseAnd | Alu::IMul if either_is(0) => Mark::SET,
            Alu::LogicalOr if either_is(1) => Mark::SET,
            // A word may be filled a field at a time, and marks are not kept for bits.
            Alu::BitFieldInsert => mark(1).or(mark(2)).or(mark(3)),
            _ => all.computed(),
        }
    }

    fn check_whole(&mut self, alu: Alu, value: Value, invocation: u32) -> Outcome<()> {
        let program = self.program;
        let operands = program.module().operands(value);
        let own = program.rows(value);
        let first = program.rows(operands[0]);
        let mut sources = first.to_vec();
        match alu {
            Alu::VectorExtractDynamic | Alu::VectorInsertDynamic => {
                let index = program.rows(operands[operands.len() - 1])[0];
                self.demand(
                    self.mark(index, invocation),
                    "is used as an index",
                    invocation,
                )?;
                let index = self.get(index, invocation) as usize % first.len();
                match alu {
                    Alu::VectorExtractDynamic => sources = vec![first[index]],
                    _ => sources[index] = program.rows(operands[1])[0],
                }
            }
            Alu::Bitcast if own.len() == first.len() => {}
            _ => {
                self.mark_all(
                    value,
                    invocation,
                    self.mark_of(operands, invocation).computed(),
                );
                return Ok(());
            }
        }
        for (&to, from) in own.iter().zip(sources) {
            self.put_mark(to, invocation, self.mark(from, invocation));
        }
        Ok(())
    }

    /// Marks the result of the atomic operation `value`, and the `leaf` that it updates.
    pub(crate) fn check_atomic(
        &mut self,
        value: Value,
        opcode: Opcode,
        leaf: Leaf,
        invocation: u32,
    ) -> Outcome<()> {
        let operands = self.program.module().operands(value);
        let address = self.get(self.program.rows(operands[0])[0], invocation);
        let given = self.mark_of(operands, invocation);
        if own_place(address).is_none() {
            return self.demand(given, "is stored in a buffer", invocation);
        }
        let old = self.memory_mark(address, leaf).read_at(self.loc);
        self.mark_all(value, invocation, old);
        let replaces = matches!(opcode, Opcode::AtomicStore | Opcode::AtomicExchange);
        self.mark_memory(address, leaf, if replaces { given } else { old.or(given) });
        Ok(())
    }
}
