//! 64-bit integers, as pairs of words. The passes have left only sums and shifts of them.

use super::build::Builder;
use super::mir::{Class, Condition, Input, Integer, Op, Reg};
use super::word::Word;

/// The low word and the high. A value of 32 bits or fewer has zero for the second.
pub type Pair = [Word; 2];

impl Builder {
    pub fn add_pairs(&self, a: Pair, b: Pair) -> Pair {
        let low = self.add(a[0], b[0]);
        // A true condition is -1.
        let carries = self.compare(Condition::Below, low, a[0]);
        [low, self.subtract(self.add(a[1], b[1]), carries)]
    }

    pub fn subtract_pairs(&self, a: Pair, b: Pair) -> Pair {
        let borrows = self.compare(Condition::Below, a[0], b[0]);
        let high = self.add(self.subtract(a[1], b[1]), borrows);
        [self.subtract(a[0], b[0]), high]
    }

    /// A shift, whose count wraps at 64.
    pub fn shift_pair(&self, op: Integer, [low, high]: Pair, count: Word) -> Pair {
        let is_far = self.sign(self.left(count, 26));
        // The bits that cross move in two steps, since one cannot be by 32.
        let rest = self.not(count);
        if op == Integer::ShiftLeft {
            let crossing = self.shift(Integer::ShiftRight, self.right(low, 1), rest);
            let near = self.or(self.shift(op, high, count), crossing);
            let low = self.shift(op, low, count);
            return [
                self.select(is_far, Word::ZERO, low),
                self.select(is_far, low, near),
            ];
        }
        let crossing = self.shift(Integer::ShiftLeft, self.left(high, 1), rest);
        let near = self.or(self.shift(Integer::ShiftRight, low, count), crossing);
        let filling = match op {
            Integer::ShiftRightSigned => self.sign(high),
            _ => Word::ZERO,
        };
        let high = self.shift(op, high, count);
        [
            self.select(is_far, high, near),
            self.select(is_far, filling, high),
        ]
    }

    pub fn pairs_equal(&self, a: Pair, b: Pair) -> Word {
        let [low, high] = [0, 1].map(|at| self.compare(Condition::Equal, a[at], b[at]));
        self.and(low, high)
    }

    pub fn pair_is_less(&self, a: Pair, b: Pair, is_signed: bool) -> Word {
        let order = match is_signed {
            true => Condition::Less,
            false => Condition::Below,
        };
        self.select(
            self.compare(Condition::Equal, a[1], b[1]),
            self.compare(Condition::Below, a[0], b[0]),
            self.compare(order, a[1], b[1]),
        )
    }

    /// A uniform pair in one register.
    pub fn join(&self, pair: Pair) -> Input {
        if pair[1] == Word::ZERO {
            return self.scalar(pair[0]);
        }
        let inputs = pair.map(|word| self.scalar(word));
        Input::Reg(self.pure(Class::Scalar, Op::Join, &inputs))
    }

    /// The words of a register of 64 bits.
    pub fn split(&self, reg: Reg) -> Pair {
        let whole = Input::Reg(reg);
        let keep_low = [whole, Input::Immediate(0)];
        let low = self.pure(Class::Scalar, Op::Scalar(Integer::Or), &keep_low);
        [low, self.pure(Class::Scalar, Op::High, &[whole])].map(Word::in_scalar)
    }
}
