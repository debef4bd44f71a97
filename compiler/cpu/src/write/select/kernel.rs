//! The loops around a shader's body, its barriers and its built-in variables.
//!
//! ```text
//! for each workgroup of the row
//!     until a round ends with no gang at a barrier
//!         for each gang
//!             run from where its frame says, to a barrier or the end
//! ```
//!
//! So barriers split the kernel. A gang that has returned holds up no other.

use shaderkiln_ir::Value;
use shaderkiln_ir::spv::{BuiltIn, MemorySemantics, Scope};

use super::{CONTEXT, Outcome, Row, Selector};
use crate::context;
use crate::write::build::Bounds;
use crate::write::layout::{RESUME, is_workgroup_barrier};
use crate::write::mir::{Class, Condition, Input, Label, Op, Reg, Width};
use crate::write::word::Word;

#[derive(Default)]
pub struct Barriers {
    /// Where a gang goes on, by the number in its frame: zero once it has returned, or else one
    /// more than the number of its barrier.
    places: Vec<Label>,
    /// How many of the barriers have been written.
    written: usize,
    /// Whether a gang has stopped at one in this round.
    is_waiting: Option<Reg>,
}

const ZERO: Input = Input::Immediate(0);

impl Selector<'_> {
    pub fn kernel(&mut self) -> Outcome {
        let code = self.code;
        let load = |place| code.here(Class::Scalar, Op::Load(Width::Word, place), &[CONTEXT]);
        let column = load(context::WORKGROUP);
        self.column = Word::in_scalar(column);
        self.find_frame(Word::ZERO);
        code.repeat(&[column], |top| -> Outcome {
            match self.layout.barriers {
                0 => self.gangs(None)?,
                _ => self.rounds()?,
            }
            code.assign(column, code.add(self.column, Word::of(1)));
            // It is there for the caller, who reports a fault.
            let inputs = [CONTEXT, Input::None, Input::Reg(column)];
            code.effect(Op::Store(Width::Word, context::WORKGROUP), &inputs);
            let end = code.scalar(self.fetch(context::ROW_END));
            code.branch(Condition::Below, Input::Reg(column), end, top);
            Ok(())
        })?;
        code.effect(Op::Return, &[]);
        Ok(())
    }

    fn find_frame(&self, gang: Word) {
        let code = self.code;
        let [start, stride] = [0, 4].map(|at| self.fetch(self.layout.frames + at));
        let offset = code.scalar(code.add(start, code.multiply(gang, stride)));
        code.write(Reg::FRAME, Op::Offset, &[CONTEXT, offset]);
    }

    fn rounds(&mut self) -> Outcome {
        let code = self.code;
        let is_resuming = code.holding(Class::Scalar, Word::ZERO);
        code.repeat(&[is_resuming], |top| {
            let is_waiting = code.holding(Class::Scalar, Word::ZERO);
            self.barriers.is_waiting = Some(is_waiting);
            self.gangs(Some(is_resuming))?;
            code.assign(is_resuming, Word::ONES);
            code.branch(Condition::NotEqual, Input::Reg(is_waiting), ZERO, top);
            Ok(())
        })
    }

    fn gangs(&mut self, is_resuming: Option<Reg>) -> Outcome {
        let code = self.code;
        let layout = self.layout;
        if layout.gangs() == 1 {
            return self.body();
        }
        let first = code.holding(Class::Scalar, Word::ZERO);
        let last = (layout.gangs() - 1) * layout.gang;
        let bounds = Bounds {
            most: last,
            zeros: layout.gang.ilog2(),
        };
        code.assume(first, bounds);
        self.first = Word::in_scalar(first);
        code.repeat(&[first, Reg::FRAME], |top| {
            match is_resuming {
                Some(is_resuming) => self.resume(is_resuming)?,
                None => self.body()?,
            }
            code.assign(first, code.add(self.first, Word::of(layout.gang)));
            let last = Input::Immediate(last);
            code.branch(Condition::BelowOrEqual, Input::Reg(first), last, top);
            Ok(())
        })
    }

    /// Runs one gang for one round.
    fn resume(&mut self, is_resuming: Reg) -> Outcome {
        let code = self.code;
        let start = code.label();
        self.barriers.places = (0..=self.layout.barriers).map(|_| code.label()).collect();
        code.scope(|| self.find_frame(code.right(self.first, self.layout.gang.ilog2())));
        code.branch(Condition::Equal, Input::Reg(is_resuming), ZERO, start);
        let frame = [Input::Reg(Reg::FRAME)];
        let number = code.here(Class::Scalar, Op::Load(Width::Word, RESUME), &frame);
        self.branch_among(Input::Reg(number), 0, &self.barriers.places);
        code.place(start);
        code.effect(Op::GangStart, &[]);
        self.body()?;
        self.note_resumption(0);
        // No frame holds the number of a barrier in code that was left out.
        let unused = &self.barriers.places[1 + self.barriers.written..];
        for &label in unused.iter().chain(&self.barriers.places[..1]) {
            code.place(label);
        }
        Ok(())
    }

    fn note_resumption(&self, number: usize) {
        let number = Input::Immediate(number as u32);
        let inputs = [Input::Reg(Reg::FRAME), Input::None, number];
        self.code.effect(Op::Store(Width::Word, RESUME), &inputs);
    }

    fn body(&mut self) -> Outcome {
        let code = self.code;
        let layout = self.layout;
        let end = code.label();
        self.pending.push(end);
        code.scope(|| {
            let exists = |chunk| {
                let end = (layout.gangs() - 1) * layout.gang + (chunk + 1) * layout.isa.lanes();
                if end <= layout.invocations {
                    return Word::ONES;
                }
                let index = self.local_index(chunk);
                code.compare(Condition::Below, index, Word::of(layout.invocations))
            };
            self.mask = (0..layout.chunks() as u32).map(exists).collect();
            self.list(&self.module[self.module[self.module.entry].body])
        })?;
        code.place(end);
        Ok(())
    }

    /// A control barrier or a memory barrier. One thread runs the whole workgroup, so only what
    /// other workgroups see needs a fence.
    pub fn barrier(&mut self, value: Value) -> Vec<Row> {
        let code = self.code;
        let module = self.module;
        let constant = |value| module.constant_bits(value).map(|bits| bits as u32);
        if let [.., scope, semantics] = *module.operands(value) {
            let is_local = matches!(
                constant(scope).map(Scope),
                Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)
            );
            let buffers =
                MemorySemantics::UniformMemory.0 | MemorySemantics::CrossWorkgroupMemory.0;
            if !is_local && constant(semantics).is_none_or(|bits| bits & buffers != 0) {
                code.effect(Op::Fence, &[]);
            }
        }
        if let Some(is_waiting) = self.barriers.is_waiting
            && is_workgroup_barrier(module, value)
        {
            self.barriers.written += 1;
            self.note_resumption(self.barriers.written);
            code.assign(is_waiting, Word::ONES);
            code.jump(self.barriers.places[0]);
            code.effect(Op::Suspend, &[]);
            code.place(self.barriers.places[self.barriers.written]);
        }
        Vec::new()
    }

    fn local_index(&self, chunk: u32) -> Word {
        let lanes = Word::ramp(chunk * self.layout.isa.lanes(), 1);
        self.code.add(self.first, lanes)
    }

    /// The quotient and the remainder of a local index and a side, which are both small enough for
    /// a reciprocal of 32 bits.
    fn divide(&self, index: Word, side: u32) -> [Word; 2] {
        let code = self.code;
        if code.bounds_of(index).most < side {
            return [Word::ZERO, index];
        } else if side.is_power_of_two() {
            return [
                code.right(index, side.ilog2()),
                code.and(index, Word::of(side - 1)),
            ];
        }
        let quotient = code.high_product(index, Word::of(u32::MAX / side + 1));
        let rest = code.subtract(index, code.multiply(quotient, Word::of(side)));
        let zeros = code.bounds_of(index).zeros.min(side.trailing_zeros());
        let most = side - (1 << zeros);
        [quotient, code.bounded(rest, Bounds { most, zeros })]
    }

    fn local_id(&self, axis: u32, chunk: u32) -> Word {
        let [width, height, _] = self.layout.workgroup_size;
        let lanes = self.layout.isa.lanes();
        let index = self.local_index(chunk);
        if axis == 0 && width == self.layout.invocations {
            return index;
        }
        // Where lanes lie within one row, only the first need be divided.
        let (divided, beyond) = if width.is_multiple_of(self.layout.gang) {
            (self.first, Word::ramp(chunk * lanes, 1))
        } else if width.is_multiple_of(lanes) {
            (self.code.first_lane(index), Word::ramp(0, 1))
        } else {
            (index, Word::ZERO)
        };
        let [row, x] = self.divide(divided, width);
        match axis {
            0 => self.code.add(x, beyond),
            1 => self.divide(row, height)[1],
            _ => self.divide(row, height)[0],
        }
    }

    pub fn builtin(&self, value: Value) -> Outcome<Row> {
        let literal = |at| self.module.literal_operand(value, at).unwrap_or(0);
        let axis = literal(1).min(2);
        let word = |chunk| match BuiltIn(literal(0)) {
            BuiltIn::WorkgroupId if axis == 0 => Ok(self.column),
            BuiltIn::WorkgroupId => Ok(self.fetch(context::WORKGROUP + 4 * axis)),
            BuiltIn::LocalInvocationId => Ok(self.local_id(axis, chunk)),
            BuiltIn::SubgroupLocalInvocationId => {
                Ok(Word::ramp(chunk * self.layout.isa.lanes(), 1))
            }
            name => Err(format!("compiled code has no built-in variable {name:?}")),
        };
        (0..self.layout.chunks() as u32).map(word).collect()
    }
}
