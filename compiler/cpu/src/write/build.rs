//! Appends [machine IR](super::mir). A pure operation is computed once in its scope, and outside
//! every loop that does not change its inputs.
//!
//! The state is in a `RefCell`, so that calls can nest as the expression that they write does.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::mir::{Class, Condition, Input, Inst, Integer, Label, Op, Program, Reg, Vector};
use crate::Isa;

/// What holds of a register at all times and in every lane, active or not. An access that these
/// prove to be in bounds has no check, so memory safety rests on them.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// An upper bound, as an unsigned number.
    pub most: u32,
    /// How many of its lowest bits are zero.
    pub zeros: u32,
}

impl Bounds {
    pub const ANY: Bounds = Bounds {
        most: u32::MAX,
        zeros: 0,
    };

    pub fn exactly(word: u32) -> Bounds {
        Bounds {
            most: word,
            zeros: word.trailing_zeros(),
        }
    }

    /// Those of the result of `op`. A bound past 32 bits means that it may wrap.
    pub fn after(op: Integer, a: Bounds, b: Bounds, count: Option<u32>) -> Bounds {
        let x = u64::from(a.most);
        let y = u64::from(b.most);
        let (most, zeros) = match (op, count) {
            (Integer::Add | Integer::Or | Integer::Xor, _) => (x + y, a.zeros.min(b.zeros)),
            (Integer::Subtract, _) => (u64::MAX, a.zeros.min(b.zeros)),
            (Integer::Multiply, _) => (x * y, a.zeros + b.zeros),
            (Integer::MultiplyHigh, _) => ((x * y) >> 32, 0),
            (Integer::And, _) => (x.min(y), a.zeros.max(b.zeros)),
            (Integer::ShiftLeft, Some(by)) => (x << by, a.zeros + by),
            (Integer::ShiftRight, Some(by)) => (x >> by, a.zeros.saturating_sub(by)),
            (Integer::ShiftRight, None) => (x, 0),
            (Integer::ShiftLeft | Integer::ShiftRightSigned, _) => (u64::MAX, 0),
        };
        Bounds {
            most: most.min(u32::MAX.into()) as u32,
            zeros: zeros.min(32),
        }
    }
}

#[derive(Clone, Copy)]
struct Facts {
    class: Class,
    /// How many loops are around the place where it changes.
    depth: usize,
    bounds: Bounds,
    /// For a scalar, a vector that has it in every lane and exists wherever it does.
    twin: Option<Reg>,
    /// The pure operation that gives it.
    source: Option<Key>,
}

type Key = (Op, [Input; 3]);

/// The code of an open loop, or of the whole kernel, up to the loop that is open within it.
#[derive(Default)]
struct Level {
    insts: Vec<Inst>,
    /// What it has added to `State::known`, in order.
    learnt: Vec<Key>,
}

#[derive(Default)]
struct State {
    levels: Vec<Level>,
    /// Nothing moves out to a level below this, since it would leave code that seldom runs.
    floor: usize,
    facts: Vec<Facts>,
    /// The pure operations whose results are in scope.
    known: FxHashMap<Key, Reg>,
    constants: Vec<u32>,
    /// Constant vectors, by their first words and steps.
    vectors: FxHashMap<[u32; 2], Reg>,
    labels: u32,
    length: usize,
}

pub struct Builder {
    pub isa: Isa,
    /// Where the constant vectors start in the context.
    constants: u32,
    state: RefCell<State>,
}

fn padded(inputs: &[Input]) -> [Input; 3] {
    match *inputs {
        [] => [Input::None; 3],
        [a] => [a, Input::None, Input::None],
        [a, b] => [a, b, Input::None],
        [a, b, c, ..] => [a, b, c],
    }
}

impl State {
    fn depth(&self) -> usize {
        self.levels.len() - 1
    }

    fn register(&mut self, class: Class, depth: usize) -> Reg {
        self.facts.push(Facts {
            class,
            depth,
            bounds: Bounds::ANY,
            twin: None,
            source: None,
        });
        Reg(self.facts.len() as u32 - 1)
    }

    fn push(&mut self, depth: usize, op: Op, result: Option<Reg>, inputs: [Input; 3]) {
        self.length += 1;
        self.levels[depth].insts.push(Inst { op, result, inputs });
    }

    fn bounds(&self, input: Input) -> Bounds {
        match input {
            Input::Reg(reg) => self.facts[reg.index()].bounds,
            Input::Immediate(word) => Bounds::exactly(word),
            Input::None => Bounds::ANY,
        }
    }

    fn bounds_after(&self, (op, [a, b, _]): Key) -> Bounds {
        match op {
            Op::Scalar(op) | Op::Vector(Vector::Integer(op)) => {
                let count = match b {
                    Input::Immediate(count) => Some(count),
                    _ => None,
                };
                Bounds::after(op, self.bounds(a), self.bounds(b), count)
            }
            Op::Splat | Op::FirstLane => self.bounds(a),
            _ => Bounds::ANY,
        }
    }

    /// Forgets all but the first `kept` things that the innermost level has learnt.
    fn forget(&mut self, kept: usize) {
        let level = self.levels.last_mut().expect("the kernel's level");
        for key in level.learnt.drain(kept..) {
            self.known.remove(&key);
        }
    }
}

impl Builder {
    pub fn new(isa: Isa, constants: u32) -> Builder {
        let mut state = State::default();
        state.levels.push(Level::default());
        for fixed in [Reg::CONTEXT, Reg::FRAME] {
            assert_eq!(state.register(Class::Scalar, 0), fixed);
        }
        Builder {
            isa,
            constants,
            state: RefCell::new(state),
        }
    }

    pub fn finish(self) -> Program {
        let mut state = self.state.into_inner();
        Program {
            insts: state.levels.swap_remove(0).insts,
            classes: state.facts.iter().map(|facts| facts.class).collect(),
            labels: state.labels,
            constants: state.constants,
        }
    }

    /// How many instructions there are so far.
    pub fn length(&self) -> usize {
        self.state.borrow().length
    }

    /// A register for [`Builder::write`]. No pure operation may read it until it has its last value
    /// in the current scope.
    pub fn variable(&self, class: Class) -> Reg {
        let state = &mut *self.state.borrow_mut();
        state.register(class, state.depth())
    }

    pub fn class(&self, reg: Reg) -> Class {
        self.state.borrow().facts[reg.index()].class
    }

    /// Appends an instruction that has no result.
    pub fn effect(&self, op: Op, inputs: &[Input]) {
        let state = &mut *self.state.borrow_mut();
        state.push(state.depth(), op, None, padded(inputs));
    }

    /// Appends an instruction that writes `result`.
    pub fn write(&self, result: Reg, op: Op, inputs: &[Input]) {
        let state = &mut *self.state.borrow_mut();
        state.push(state.depth(), op, Some(result), padded(inputs));
    }

    /// Appends an instruction that must stay where it is.
    pub fn here(&self, class: Class, op: Op, inputs: &[Input]) -> Reg {
        let result = self.variable(class);
        self.write(result, op, inputs);
        result
    }

    /// The result of a function of `inputs` alone, which does no harm wherever it runs.
    pub fn pure(&self, class: Class, op: Op, inputs: &[Input]) -> Reg {
        let state = &mut *self.state.borrow_mut();
        let key = (op, padded(inputs));
        if let Some(&known) = state.known.get(&key) {
            return known;
        }
        let mut depth = if inputs.is_empty() { 0 } else { state.floor };
        for input in inputs {
            if let Input::Reg(reg) = input {
                depth = depth.max(state.facts[reg.index()].depth);
            }
        }
        // An input may come from a loop that has ended.
        depth = depth.min(state.depth());
        let result = state.register(class, depth);
        state.facts[result.index()].bounds = state.bounds_after(key);
        state.facts[result.index()].source = Some(key);
        state.push(depth, op, Some(result), key.1);
        state.known.insert(key, result);
        state.levels[depth].learnt.push(key);
        result
    }

    /// The pure operation that gave `reg`, and its inputs.
    pub fn source(&self, reg: Reg) -> Option<(Op, [Input; 3])> {
        self.state.borrow().facts[reg.index()].source
    }

    /// The vector whose lanes hold `start`, `start + step` and so on.
    pub fn constant_vector(&self, start: u32, step: u32) -> Reg {
        let state = &mut *self.state.borrow_mut();
        if let Some(&known) = state.vectors.get(&[start, step]) {
            return known;
        }
        let first = state.constants.len();
        let lanes = (0..self.isa.lanes()).map(|lane| start.wrapping_add(step.wrapping_mul(lane)));
        state.constants.extend(lanes);
        let result = state.register(Class::Vector, 0);
        state.facts[result.index()].bounds = Bounds {
            most: *state.constants[first..].iter().max().expect("a lane"),
            zeros: (start | step).trailing_zeros(),
        };
        let place = self.constants + 4 * first as u32;
        state.push(0, Op::Fetch(place), Some(result), padded(&[]));
        state.vectors.insert([start, step], result);
        result
    }

    pub fn bounds(&self, reg: Reg) -> Bounds {
        self.state.borrow().facts[reg.index()].bounds
    }

    /// Records what the caller knows of `reg`.
    pub fn assume(&self, reg: Reg, bounds: Bounds) {
        let known = &mut self.state.borrow_mut().facts[reg.index()].bounds;
        known.most = known.most.min(bounds.most);
        known.zeros = known.zeros.max(bounds.zeros);
    }

    pub fn twin(&self, scalar: Reg) -> Option<Reg> {
        self.state.borrow().facts[scalar.index()].twin
    }

    pub fn set_twin(&self, scalar: Reg, vector: Reg) {
        self.state.borrow_mut().facts[scalar.index()].twin = Some(vector);
    }

    pub fn label(&self) -> Label {
        let state = &mut *self.state.borrow_mut();
        state.labels += 1;
        Label(state.labels - 1)
    }

    pub fn place(&self, label: Label) {
        self.effect(Op::Label(label), &[]);
    }

    pub fn jump(&self, label: Label) {
        self.effect(Op::Jump(label), &[]);
    }

    pub fn branch(&self, condition: Condition, a: Input, b: Input, label: Label) {
        match (a, b) {
            (Input::Immediate(a), Input::Immediate(b)) if condition.holds(a, b) => self.jump(label),
            (Input::Immediate(_), Input::Immediate(_)) => {}
            _ => self.effect(Op::Branch(condition, label), &[a, b]),
        }
    }

    /// Writes code that control may pass by, so that nothing later counts on what it computes.
    pub fn scope<T>(&self, fill: impl FnOnce() -> T) -> T {
        let kept = {
            let state = self.state.borrow();
            state.levels[state.depth()].learnt.len()
        };
        let result = fill();
        self.state.borrow_mut().forget(kept);
        result
    }

    /// Writes code out of line, which starts at `entry` and comes back to this place.
    pub fn cold(&self, entry: Label, fill: impl FnOnce()) {
        let back = self.label();
        self.jump(back);
        self.effect(Op::ColdStart, &[]);
        self.place(entry);
        let depth = self.state.borrow().depth();
        let floor = std::mem::replace(&mut self.state.borrow_mut().floor, depth);
        self.scope(fill);
        self.state.borrow_mut().floor = floor;
        self.jump(back);
        self.effect(Op::ColdEnd, &[]);
        self.place(back);
    }

    /// Writes a loop that changes the `carried` variables. `fill` is given the label at its top.
    pub fn repeat<T>(&self, carried: &[Reg], fill: impl FnOnce(Label) -> T) -> T {
        {
            let state = &mut *self.state.borrow_mut();
            state.levels.push(Level::default());
            for reg in carried {
                state.facts[reg.index()].depth = state.depth();
            }
        }
        let top = self.label();
        self.effect(Op::LoopStart, &[]);
        self.place(top);
        let result = fill(top);
        self.effect(Op::LoopEnd, &[]);
        let state = &mut *self.state.borrow_mut();
        state.forget(0);
        let inner = state.levels.pop().expect("this loop");
        let depth = state.depth();
        state.levels[depth].insts.extend(inner.insts);
        result
    }
}
