//! Arithmetic and logic on [`Word`]s. It is scalar where they are uniform, and keeps them linear
//! where it can.

use super::build::{Bounds, Builder};
use super::mir::{Class, Condition, Input, Integer, Op, Reg, Vector};
use super::word::Word;

pub const SIGN: u32 = 1 << 31;

fn fold(op: Integer, a: u32, b: u32) -> u32 {
    match op {
        Integer::Add => a.wrapping_add(b),
        Integer::Subtract => a.wrapping_sub(b),
        Integer::Multiply => a.wrapping_mul(b),
        Integer::MultiplyHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
        Integer::And => a & b,
        Integer::Or => a | b,
        Integer::Xor => a ^ b,
        Integer::ShiftLeft => a << b,
        Integer::ShiftRight => a >> b,
        Integer::ShiftRightSigned => (a as i32 >> b) as u32,
    }
}

/// The operands of an operation that commutes, with any constant last.
fn ordered(a: Word, b: Word) -> (Word, Word) {
    if a.constant().is_some() {
        (b, a)
    } else {
        (a, b)
    }
}

impl Builder {
    /// One instruction, or none if both operands are constants.
    fn integer(&self, op: Integer, a: Word, b: Word) -> Word {
        match (a.constant(), b.constant()) {
            (Some(a), Some(b)) => Word::of(fold(op, a, b)),
            _ if a.is_uniform() && b.is_uniform() => {
                Word::in_scalar(self.on_scalars(op, self.scalar(a), self.scalar(b)))
            }
            (_, Some(count)) if op.is_shift() => {
                let inputs = [self.vector(a), Input::Immediate(count)];
                Word::Vector(self.pure(Class::Vector, Op::Vector(Vector::Integer(op)), &inputs))
            }
            _ => self.lanewise(Vector::Integer(op), &[a, b]),
        }
    }

    fn on_scalars(&self, op: Integer, a: Input, b: Input) -> Reg {
        self.pure(Class::Scalar, Op::Scalar(op), &[a, b])
    }

    /// A sum or a difference.
    fn combine(&self, op: Integer, a: Word, b: Word) -> Word {
        let (
            Word::Linear { base, start, step },
            Word::Linear {
                base: other_base,
                start: other_start,
                step: other_step,
            },
        ) = (a, b)
        else {
            return if b == Word::ZERO {
                a
            } else {
                self.integer(op, a, b)
            };
        };
        let base = match (base, other_base) {
            (_, None) => base,
            (None, _) if op == Integer::Add => other_base,
            (_, Some(other)) => {
                let first = base.map_or(Input::Immediate(0), Input::Reg);
                Some(self.on_scalars(op, first, Input::Reg(other)))
            }
        };
        Word::Linear {
            base,
            start: fold(op, start, other_start),
            step: fold(op, step, other_step),
        }
    }

    pub fn add(&self, a: Word, b: Word) -> Word {
        let (a, b) = ordered(a, b);
        self.combine(Integer::Add, a, b)
    }

    pub fn subtract(&self, a: Word, b: Word) -> Word {
        self.combine(Integer::Subtract, a, b)
    }

    pub fn multiply(&self, a: Word, b: Word) -> Word {
        let (a, b) = ordered(a, b);
        let scaled = |word: Word, factor: u32| match factor.is_power_of_two() {
            true => self.integer(Integer::ShiftLeft, word, Word::of(factor.ilog2())),
            false => self.integer(Integer::Multiply, word, Word::of(factor)),
        };
        match (a, b.constant()) {
            (_, None) => self.integer(Integer::Multiply, a, b),
            (_, Some(0)) => Word::ZERO,
            (_, Some(1)) => a,
            (Word::Vector(_), Some(factor)) => scaled(a, factor),
            (Word::Linear { base, start, step }, Some(factor)) => self.add(
                scaled(base.map_or(Word::ZERO, Word::in_scalar), factor),
                Word::ramp(start.wrapping_mul(factor), step.wrapping_mul(factor)),
            ),
        }
    }

    pub fn high_product(&self, a: Word, b: Word) -> Word {
        let (a, b) = ordered(a, b);
        self.integer(Integer::MultiplyHigh, a, b)
    }

    pub fn signed_high_product(&self, a: Word, b: Word) -> Word {
        // Read as unsigned, a negative factor is 2³² too large, which adds the other factor.
        let excess = self.add(self.and(self.sign(a), b), self.and(self.sign(b), a));
        self.subtract(self.high_product(a, b), excess)
    }

    /// If the lanes of `word` differ only in low bits that are zero in the first: that first lane,
    /// the step, and how many bits those are. `index / 16` and `index % 16` then stay linear.
    fn split_lanes(&self, word: Word) -> Option<(Word, u32, u32)> {
        let step = word.step().filter(|&step| step != 0)?;
        let span = step.checked_mul(self.isa.lanes() - 1)?;
        let bits = span.ilog2() + 1;
        let first = self.first_lane(word);
        (bits < 32 && self.bounds_of(first).zeros >= bits).then_some((first, step, bits))
    }

    pub fn and(&self, a: Word, b: Word) -> Word {
        let (a, b) = ordered(a, b);
        let Some(mask) = b.constant() else {
            return if a == b {
                a
            } else {
                self.integer(Integer::And, a, b)
            };
        };
        if mask == 0 {
            return Word::ZERO;
        } else if mask.trailing_ones() >= 32 - self.bounds_of(a).most.leading_zeros() {
            return a;
        }
        match self.split_lanes(a) {
            Some((first, _, bits)) if mask.trailing_zeros() >= bits => self.and(first, b),
            Some((first, step, bits)) if mask.trailing_ones() >= bits => {
                self.add(self.and(first, b), Word::ramp(0, step))
            }
            _ => self.integer(Integer::And, a, b),
        }
    }

    pub fn or(&self, a: Word, b: Word) -> Word {
        match ordered(a, b) {
            (a, Word::ZERO) => a,
            (_, Word::ONES) => Word::ONES,
            (a, b) if a == b => a,
            (a, b) => self.integer(Integer::Or, a, b),
        }
    }

    pub fn xor(&self, a: Word, b: Word) -> Word {
        match ordered(a, b) {
            (a, Word::ZERO) => a,
            (a, b) => self.integer(Integer::Xor, a, b),
        }
    }

    /// The word that `word` is the complement of, if it was made so.
    fn complement_of(&self, word: Word) -> Option<Word> {
        let Word::Vector(reg) = word else { return None };
        match self.source(reg)? {
            (Op::Vector(Vector::Integer(Integer::Xor)), [Input::Reg(inner), ones, _])
                if ones == self.vector(Word::ONES) =>
            {
                Some(Word::Vector(inner))
            }
            _ => None,
        }
    }

    pub fn not(&self, word: Word) -> Word {
        if let Word::Linear {
            base: Some(reg),
            start: 0,
            step: 0,
        } = word
            && let Some((Op::Set(condition), inputs)) = self.source(reg)
        {
            let inverse = Op::Set(condition.inverse());
            return Word::in_scalar(self.pure(Class::Scalar, inverse, &inputs));
        }
        self.complement_of(word)
            .unwrap_or_else(|| self.xor(word, Word::ONES))
    }

    /// The lanes of `mask` in which `condition` holds.
    pub fn within(&self, mask: Word, condition: Word) -> Word {
        match self.complement_of(condition) {
            Some(inverse) if mask.constant().is_none() => {
                self.lanewise(Vector::AndNot, &[inverse, mask])
            }
            _ => self.and(mask, condition),
        }
    }

    /// A shift, whose count wraps at 32.
    pub fn shift(&self, op: Integer, word: Word, count: Word) -> Word {
        let count = self.and(count, Word::of(31));
        let op = match op {
            Integer::ShiftRightSigned if self.bounds_of(word).most < SIGN => Integer::ShiftRight,
            _ => op,
        };
        match (count.constant(), self.split_lanes(word)) {
            (Some(0), _) => word,
            (Some(by), _) if op == Integer::ShiftLeft => self.multiply(word, Word::of(1 << by)),
            (Some(by), Some((first, _, bits))) if by >= bits => self.integer(op, first, count),
            _ => self.integer(op, word, count),
        }
    }

    pub fn left(&self, word: Word, by: u32) -> Word {
        self.shift(Integer::ShiftLeft, word, Word::of(by))
    }

    pub fn right(&self, word: Word, by: u32) -> Word {
        self.shift(Integer::ShiftRight, word, Word::of(by))
    }

    /// The condition that `word` is negative.
    pub fn sign(&self, word: Word) -> Word {
        self.shift(Integer::ShiftRightSigned, word, Word::of(31))
    }

    pub fn compare(&self, condition: Condition, a: Word, b: Word) -> Word {
        use Condition::*;
        if let (Some(a), Some(b)) = (a.constant(), b.constant()) {
            return Word::of(u32::from(condition.holds(a, b)).wrapping_neg());
        } else if a.is_uniform() && b.is_uniform() {
            let inputs = [self.scalar(a), self.scalar(b)];
            return Word::in_scalar(self.pure(Class::Scalar, Op::Set(condition), &inputs));
        }
        let are_small = || self.bounds_of(a).most.max(self.bounds_of(b).most) < SIGN;
        match condition {
            Equal => self.lanewise(Vector::Equal, &[a, b]),
            Greater => self.lanewise(Vector::Greater, &[a, b]),
            Less => self.compare(Greater, b, a),
            Above if are_small() => self.compare(Greater, a, b),
            Below if are_small() => self.compare(Greater, b, a),
            BelowOrEqual if !are_small() => {
                self.compare(Equal, self.lanewise(Vector::UnsignedMinimum, &[a, b]), a)
            }
            AboveOrEqual if !are_small() => self.compare(BelowOrEqual, b, a),
            _ => self.not(self.compare(condition.inverse(), a, b)),
        }
    }

    pub fn select(&self, condition: Word, yes: Word, no: Word) -> Word {
        if condition.is_uniform() && yes.is_uniform() && no.is_uniform() {
            return match (condition, yes, no) {
                (Word::ONES, ..) => yes,
                _ => self.xor(no, self.and(condition, self.xor(yes, no))),
            };
        }
        self.select_lanes(condition, yes, no)
    }

    /// The same in vector registers, which is where floats are.
    pub fn select_lanes(&self, condition: Word, yes: Word, no: Word) -> Word {
        if let Some(inverse) = self.complement_of(condition) {
            return self.select_lanes(inverse, no, yes);
        }
        match (condition, yes, no) {
            (Word::ONES, ..) => yes,
            (Word::ZERO, ..) => no,
            (_, _, Word::ZERO) => self.lanewise(Vector::Integer(Integer::And), &[condition, yes]),
            (_, Word::ZERO, _) => self.lanewise(Vector::AndNot, &[condition, no]),
            _ => self.lanewise(Vector::Select, &[condition, yes, no]),
        }
    }

    /// `a` where it compares so with `b`, or else `b`: a minimum or a maximum.
    pub fn extreme(&self, order: Condition, a: Word, b: Word) -> Word {
        let result = if a.is_uniform() && b.is_uniform() {
            self.select(self.compare(order, a, b), a, b)
        } else {
            let op = match order {
                Condition::Below => Vector::UnsignedMinimum,
                Condition::Above => Vector::UnsignedMaximum,
                Condition::Less => Vector::SignedMinimum,
                _ => Vector::SignedMaximum,
            };
            self.lanewise(op, &[a, b])
        };
        let [a, b] = [a, b].map(|word| self.bounds_of(word));
        let most = match order {
            Condition::Below => a.most.min(b.most),
            _ => a.most.max(b.most),
        };
        let zeros = a.zeros.min(b.zeros);
        self.bounded(result, Bounds { most, zeros })
    }

    pub fn absolute(&self, word: Word) -> Word {
        self.extreme(Condition::Greater, word, self.subtract(Word::ZERO, word))
    }

    /// Adds neighbouring fields, which double in width at each step.
    pub fn count_bits(&self, word: Word) -> Word {
        let masks = [0x5555_5555, 0x3333_3333, 0x0f0f_0f0f].map(Word::of);
        let bytes = (0..).zip(masks).fold(word, |word, (step, mask)| {
            let high = self.and(self.right(word, 1 << step), mask);
            self.add(self.and(word, mask), high)
        });
        self.right(self.multiply(bytes, Word::of(0x0101_0101)), 24)
    }

    /// Swaps neighbouring fields, likewise.
    pub fn reverse_bits(&self, word: Word) -> Word {
        let masks = [0x5555_5555, 0x3333_3333, 0x0f0f_0f0f, 0x00ff_00ff, 0xffff].map(Word::of);
        (0..).zip(masks).fold(word, |word, (step, mask)| {
            let high = self.and(self.right(word, 1 << step), mask);
            self.or(self.left(self.and(word, mask), 1 << step), high)
        })
    }

    /// Of a uniform word; 32 if it is zero.
    pub fn trailing_zeros(&self, word: Word) -> Word {
        if let Some(word) = word.constant() {
            return Word::of(word.trailing_zeros());
        }
        Word::in_scalar(self.pure(Class::Scalar, Op::TrailingZeros, &[self.scalar(word)]))
    }

    /// The number of the lowest set bit, or -1.
    pub fn lowest_bit(&self, word: Word) -> Word {
        if word.is_uniform() {
            let is_zero = self.compare(Condition::Equal, word, Word::ZERO);
            return self.or(self.trailing_zeros(word), is_zero);
        }
        self.highest_bit(self.and(word, self.subtract(Word::ZERO, word)))
    }

    /// The number of the highest set bit, or -1: the exponent of the word as a float.
    pub fn highest_bit(&self, word: Word) -> Word {
        // With the bit below the highest cleared, the conversion cannot round up to the next power.
        let sparse = self.and(word, self.not(self.right(word, 1)));
        let float = self.lanewise(Vector::FromInteger, &[sparse]);
        let exponent = self.subtract(self.right(float, 23), Word::of(127));
        let found = self.extreme(Condition::Greater, exponent, Word::ONES);
        self.select(self.sign(word), Word::of(31), found)
    }

    /// The `count` bits from `offset` on, where `count` is below 32.
    pub fn field(&self, word: Word, offset: Word, count: Word, is_signed: bool) -> Word {
        if !is_signed {
            let power = self.shift(Integer::ShiftLeft, Word::of(1), count);
            let lowered = self.shift(Integer::ShiftRight, word, offset);
            return self.and(lowered, self.add(power, Word::ONES));
        }
        let spare = self.subtract(Word::of(32), count);
        let raised = self.shift(Integer::ShiftLeft, word, self.subtract(spare, offset));
        let extended = self.shift(Integer::ShiftRightSigned, raised, spare);
        self.and(
            extended,
            self.compare(Condition::NotEqual, count, Word::ZERO),
        )
    }
}
