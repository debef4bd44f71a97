//! A word in each lane of a chunk, held in the cheapest way that is known.

use super::build::{Bounds, Builder};
use super::mir::{Class, Condition, Input, Integer, Label, Op, Reg, Vector};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Word {
    /// Lane `i` holds `base + start + step * i`, which wraps. That covers constants, uniform values
    /// and most indices, whose arithmetic is then scalar or free.
    Linear {
        /// A scalar register, or zero.
        base: Option<Reg>,
        start: u32,
        step: u32,
    },
    Vector(Reg),
}

impl Word {
    pub const ZERO: Word = Word::of(0);
    /// Every bit set, which is also a true condition.
    pub const ONES: Word = Word::of(u32::MAX);

    pub const fn of(constant: u32) -> Word {
        Word::ramp(constant, 0)
    }

    pub const fn of_float(constant: f32) -> Word {
        Word::of(constant.to_bits())
    }

    pub const fn ramp(start: u32, step: u32) -> Word {
        Word::Linear {
            base: None,
            start,
            step,
        }
    }

    pub const fn in_scalar(reg: Reg) -> Word {
        Word::Linear {
            base: Some(reg),
            start: 0,
            step: 0,
        }
    }

    pub fn constant(self) -> Option<u32> {
        match self {
            Word::Linear {
                base: None,
                start,
                step: 0,
            } => Some(start),
            _ => None,
        }
    }

    /// What each lane has more than the one before, if that is known.
    pub fn step(self) -> Option<u32> {
        match self {
            Word::Linear { step, .. } => Some(step),
            Word::Vector(_) => None,
        }
    }

    /// Whether all the lanes of its chunk are known to be equal.
    pub fn is_uniform(self) -> bool {
        matches!(self, Word::Linear { step: 0, .. })
    }
}

/// The one word of a whole gang, if all its `chunks` have it in every lane.
pub fn common(chunks: &[Word]) -> Option<Word> {
    let first = chunks[0];
    (first.is_uniform() && chunks.iter().all(|&it| it == first)).then_some(first)
}

impl Builder {
    /// What is known of all the lanes of `word`.
    pub fn bounds_of(&self, word: Word) -> Bounds {
        match word {
            Word::Vector(reg) => self.bounds(reg),
            Word::Linear { base, start, step } => {
                let base = base.map_or(Bounds::exactly(0), |reg| self.bounds(reg));
                let span = u64::from(step) * u64::from(self.isa.lanes() - 1);
                let most = u64::from(base.most) + u64::from(start) + span;
                Bounds {
                    most: most.min(u32::MAX.into()) as u32,
                    zeros: base.zeros.min((start | step).trailing_zeros()),
                }
            }
        }
    }

    /// `word`, of which the caller knows `bounds`.
    pub fn bounded(&self, word: Word, bounds: Bounds) -> Word {
        match word {
            Word::Vector(reg) => self.assume(reg, bounds),
            _ if word.is_uniform() => {
                if let Input::Reg(reg) = self.scalar(word) {
                    self.assume(reg, bounds);
                    return Word::in_scalar(reg);
                }
            }
            _ => {}
        }
        word
    }

    /// The word in the first lane of `word`.
    pub fn first_lane(&self, word: Word) -> Word {
        match word {
            Word::Linear { base, start, .. } => Word::Linear {
                base,
                start,
                step: 0,
            },
            Word::Vector(reg) => {
                Word::in_scalar(self.pure(Class::Scalar, Op::FirstLane, &[Input::Reg(reg)]))
            }
        }
    }

    /// A uniform word as the input of a scalar operation.
    pub fn scalar(&self, word: Word) -> Input {
        let Word::Linear {
            base,
            start,
            step: 0,
        } = word
        else {
            panic!("a word that varies is used as a scalar");
        };
        match (base, start) {
            (None, _) => Input::Immediate(start),
            (Some(base), 0) => Input::Reg(base),
            (Some(base), _) => {
                let inputs = [Input::Reg(base), Input::Immediate(start)];
                Input::Reg(self.pure(Class::Scalar, Op::Scalar(Integer::Add), &inputs))
            }
        }
    }

    /// Any word as the input of a vector operation.
    pub fn vector(&self, word: Word) -> Input {
        Input::Reg(match word {
            Word::Vector(reg) => reg,
            Word::Linear { base, start, step } => {
                let Some(base) = base else {
                    return Input::Reg(self.constant_vector(start, step));
                };
                let splat = || self.pure(Class::Vector, Op::Splat, &[Input::Reg(base)]);
                let splat = self.twin(base).unwrap_or_else(splat);
                if start == 0 && step == 0 {
                    return Input::Reg(splat);
                }
                let inputs = [splat, self.constant_vector(start, step)].map(Input::Reg);
                let add = Op::Vector(Vector::Integer(Integer::Add));
                self.pure(Class::Vector, add, &inputs)
            }
        })
    }

    /// The word of a vector whose lanes are all equal. Whichever of its two forms is never used is
    /// dropped later, so uniform floats stay in vector registers.
    pub fn uniform(&self, vector: Reg) -> Word {
        let scalar = self.pure(Class::Scalar, Op::FirstLane, &[Input::Reg(vector)]);
        self.set_twin(scalar, vector);
        Word::in_scalar(scalar)
    }

    /// The word of a vector that was computed lane by lane from `operands`.
    pub fn computed_from(&self, operands: &[Word], vector: Reg) -> Word {
        match operands.iter().all(|word| word.is_uniform()) {
            true => self.uniform(vector),
            false => Word::Vector(vector),
        }
    }

    /// Applies a vector operation.
    pub fn lanewise(&self, op: Vector, operands: &[Word]) -> Word {
        let mut inputs = [Input::None; 3];
        for (input, &word) in inputs.iter_mut().zip(operands) {
            *input = self.vector(word);
        }
        self.computed_from(operands, self.pure(Class::Vector, Op::Vector(op), &inputs))
    }

    /// A uniform word with a bit for each lane in which `condition` holds.
    pub fn lane_bits(&self, condition: Word) -> Word {
        if condition.is_uniform() {
            return self.and(condition, self.every_lane());
        }
        Word::in_scalar(self.pure(Class::Scalar, Op::LaneBits, &[self.vector(condition)]))
    }

    /// The [`lane_bits`](Builder::lane_bits) of a true condition.
    pub fn every_lane(&self) -> Word {
        Word::of((1 << self.isa.lanes()) - 1)
    }

    /// The comparison that a uniform `condition` stands for.
    pub fn comparison(&self, condition: Word) -> (Condition, [Input; 2]) {
        let input = self.scalar(condition);
        if let Input::Reg(reg) = input
            && let Some((Op::Set(condition), [a, b, _])) = self.source(reg)
        {
            return (condition, [a, b]);
        }
        (Condition::NotEqual, [input, Input::Immediate(0)])
    }

    /// Jumps if a uniform `condition` holds.
    pub fn branch_if(&self, condition: Word, label: Label) {
        let (condition, [a, b]) = self.comparison(condition);
        self.branch(condition, a, b, label);
    }

    /// The uniform condition that some lane of some chunk holds.
    pub fn any(&self, chunks: &[Word]) -> Word {
        let union = chunks.iter().fold(Word::ZERO, |all, &it| self.or(all, it));
        if union.is_uniform() {
            return union;
        }
        self.compare(Condition::NotEqual, self.lane_bits(union), Word::ZERO)
    }

    /// The uniform condition that every lane of every chunk holds.
    pub fn all(&self, chunks: &[Word]) -> Word {
        let meet = chunks.iter().fold(Word::ONES, |all, &it| self.and(all, it));
        if meet.is_uniform() {
            return meet;
        }
        self.compare(Condition::Equal, self.lane_bits(meet), self.every_lane())
    }

    /// `word` as the input of an instruction that writes a register of this class.
    pub fn input(&self, class: Class, word: Word) -> Input {
        match class {
            Class::Scalar => self.scalar(word),
            Class::Vector => self.vector(word),
        }
    }

    pub fn assign(&self, variable: Reg, word: Word) {
        self.write(
            variable,
            Op::Move,
            &[self.input(self.class(variable), word)],
        );
    }

    /// A new variable that holds `word`.
    pub fn holding(&self, class: Class, word: Word) -> Reg {
        self.here(class, Op::Move, &[self.input(class, word)])
    }

    /// Changes a vector variable in the lanes of `mask`.
    pub fn blend(&self, variable: Reg, mask: Word, word: Word) {
        if mask == Word::ONES {
            return self.assign(variable, word);
        }
        let inputs = [self.vector(mask), self.vector(word), Input::Reg(variable)];
        self.write(variable, Op::Vector(Vector::Select), &inputs);
    }
}
