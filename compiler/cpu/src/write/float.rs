//! Arithmetic on floats of each width, and conversions.
//!
//! An `f16` is held as its bits, and computed in `f32`, which rounds a sum or a product no
//! differently. An `f64` is held as two words, and zipped into vectors of doubles for each
//! operation; a chain of those stays zipped.

use shaderkiln_ir::Scalar;

use super::build::Builder;
use super::integer::SIGN;
use super::mir::{Class, Float, Input, Integer, Op, Reg, Vector};
use super::wide::Pair;
use super::word::Word;
use crate::Isa;

const TWO_TO_THE_31: f32 = 2_147_483_648.0;
/// Added to a whole `f64` below 2³², this leaves it in the low word.
const TWO_TO_THE_52: f64 = 4_503_599_627_370_496.0;

pub fn double(constant: f64) -> Pair {
    let bits = constant.to_bits();
    [bits as u32, (bits >> 32) as u32].map(Word::of)
}

fn is_comparison(op: Float) -> bool {
    matches!(op, Float::Equal | Float::Less | Float::LessOrEqual)
}

impl Builder {
    pub fn single(&self, op: Float, operands: &[Word]) -> Word {
        self.lanewise(Vector::Single(op), operands)
    }

    /// An operation on the bits of floats, which keeps even a uniform one in its vector register.
    pub fn bitwise(&self, op: Integer, float: Word, mask: Word) -> Word {
        match (float.constant(), op) {
            (Some(_), Integer::And) => self.and(float, mask),
            (Some(_), Integer::Xor) => self.xor(float, mask),
            _ => self.lanewise(Vector::Integer(op), &[float, mask]),
        }
    }

    fn on_vectors(&self, op: Vector, inputs: &[Input]) -> Reg {
        self.pure(Class::Vector, Op::Vector(op), inputs)
    }

    /// The two vectors of doubles that hold `pair`.
    fn zip(&self, pair: Pair) -> [Input; 2] {
        let words = pair.map(|word| self.vector(word));
        let sources = words.map(|input| self.source(input.register()));
        if let [Some((low, from)), Some((high, also_from))] = sources
            && low == Op::Vector(Vector::UnzipLow)
            && high == Op::Vector(Vector::UnzipHigh)
            && from == also_from
        {
            return [from[0], from[1]];
        }
        let is_uniform = pair[0].is_uniform() && pair[1].is_uniform();
        let second = match is_uniform {
            true => Vector::ZipFirst,
            false => Vector::ZipSecond,
        };
        [Vector::ZipFirst, second].map(|op| Input::Reg(self.on_vectors(op, &words)))
    }

    /// The words of `doubles`, which were computed from `operands`.
    fn unzip(&self, doubles: [Reg; 2], operands: &[Word]) -> Pair {
        let half = |op| self.computed_from(operands, self.on_vectors(op, &doubles.map(Input::Reg)));
        [Vector::UnzipLow, Vector::UnzipHigh].map(half)
    }

    /// An operation on floats of the type `format`. A comparison gives its condition first.
    pub fn float(&self, op: Float, format: Scalar, operands: &[Pair]) -> Pair {
        if format == Scalar::F64 {
            let zipped: Vec<[Input; 2]> = operands.iter().map(|&pair| self.zip(pair)).collect();
            let doubles = [0, 1].map(|half| {
                let inputs: Vec<Input> = zipped.iter().map(|halves| halves[half]).collect();
                self.on_vectors(Vector::Double(op), &inputs)
            });
            return self.unzip(doubles, operands.as_flattened());
        }
        let mut singles = [Word::ZERO; 3];
        for (single, pair) in singles.iter_mut().zip(operands) {
            *single = match format {
                Scalar::F16 => self.lanewise(Vector::FromHalf, &pair[..1]),
                _ => pair[0],
            };
        }
        let mut result = self.single(op, &singles[..operands.len()]);
        if format == Scalar::F16 && !is_comparison(op) {
            result = self.lanewise(Vector::ToHalf, &[result]);
        }
        [result, Word::ZERO]
    }

    /// Applies `op` to the sign bit, or with `And` to all the others.
    pub fn change_sign(&self, op: Integer, format: Scalar, mut pair: Pair) -> Pair {
        let sign = if format == Scalar::F16 { 1 << 15 } else { SIGN };
        let mask = if op == Integer::And { sign - 1 } else { sign };
        let top = &mut pair[usize::from(format == Scalar::F64)];
        *top = self.bitwise(op, *top, Word::of(mask));
        pair
    }

    /// A minimum or a maximum in which a NaN loses.
    pub fn float_extreme(&self, op: Float, format: Scalar, a: Pair, b: Pair) -> Pair {
        let is_number = |pair: Pair| {
            let constant = pair[0].constant().filter(|_| format == Scalar::F32);
            constant.is_some_and(|bits| !f32::from_bits(bits).is_nan())
        };
        if is_number(a) {
            return self.float(op, format, &[b, a]);
        }
        let result = self.float(op, format, &[a, b]);
        if is_number(b) || self.isa == Isa::Neon {
            return result;
        }
        let [b_is_number, _] = self.float(Float::Equal, format, &[b, b]);
        [0, 1].map(|at| match result[at] {
            Word::ZERO => Word::ZERO,
            _ => self.select_lanes(b_is_number, result[at], a[at]),
        })
    }

    /// Converts between `f32` and another width.
    pub fn convert(&self, from: Scalar, to: Scalar, pair: Pair) -> Pair {
        let result = match (from, to) {
            (Scalar::F16, _) => self.lanewise(Vector::FromHalf, &pair[..1]),
            (_, Scalar::F16) => self.lanewise(Vector::ToHalf, &pair[..1]),
            (Scalar::F64, _) => {
                self.computed_from(&pair, self.on_vectors(Vector::Narrow, &self.zip(pair)))
            }
            _ => {
                let widen = |op| self.on_vectors(op, &[self.vector(pair[0])]);
                let doubles = [Vector::WidenFirst, Vector::WidenSecond].map(widen);
                return self.unzip(doubles, &pair[..1]);
            }
        };
        [result, Word::ZERO]
    }

    /// The `f32` or `f64` nearest to a word.
    pub fn float_of_word(&self, format: Scalar, word: Word, is_signed: bool) -> Pair {
        if format == Scalar::F64 {
            let bias = if is_signed { SIGN } else { 0 };
            let sum = [self.xor(word, Word::of(bias)), double(TWO_TO_THE_52)[1]];
            let excess = double(TWO_TO_THE_52 + f64::from(bias));
            return self.float(Float::Subtract, format, &[sum, excess]);
        }
        let convert = |word| self.lanewise(Vector::FromInteger, &[word]);
        if is_signed || self.bounds_of(word).most < SIGN {
            return [convert(word), Word::ZERO];
        }
        // Each half converts exactly, so the only rounding is the sum's.
        let high = convert(self.right(word, 16));
        let low = convert(self.and(word, Word::of(0xffff)));
        let sum = self.single(Float::MultiplyAdd, &[high, Word::of_float(65536.0), low]);
        [sum, Word::ZERO]
    }

    /// An `f32` or `f64` as a word. Like a GPU, it saturates, and takes a NaN to zero.
    pub fn word_of_float(&self, format: Scalar, pair: Pair, is_signed: bool) -> Word {
        let [is_number, _] = self.float(Float::Equal, format, &[pair, pair]);
        if format == Scalar::F64 {
            let bias = if is_signed { SIGN } else { 0 };
            let apply = |op, a, b: f64| self.float(op, format, &[a, double(b)]);
            let whole = self.float(Float::Truncate, format, &[pair]);
            let raised = apply(Float::Maximum, whole, -f64::from(bias));
            let clamped = apply(Float::Minimum, raised, f64::from(u32::MAX - bias));
            let [biased, _] = apply(Float::Add, clamped, TWO_TO_THE_52 + f64::from(bias));
            return self.and(self.xor(biased, Word::of(bias)), is_number);
        }
        let x = pair[0];
        let convert = |x| self.lanewise(Vector::ToInteger, &[x]);
        let reaches = |limit| self.single(Float::LessOrEqual, &[Word::of_float(limit), x]);
        if is_signed && self.isa == Isa::Neon {
            return convert(x);
        } else if is_signed {
            // x86 gives the most negative word for whatever is out of range.
            let saturated = self.bitwise(Integer::Xor, convert(x), reaches(TWO_TO_THE_31));
            return self.bitwise(Integer::And, saturated, is_number);
        }
        let small = convert(self.single(Float::Maximum, &[x, Word::ZERO]));
        let excess = self.single(Float::Subtract, &[x, Word::of_float(TWO_TO_THE_31)]);
        let large = self.bitwise(Integer::Xor, convert(excess), Word::of(SIGN));
        let fitted = self.select_lanes(reaches(TWO_TO_THE_31), large, small);
        self.bitwise(Integer::Or, fitted, reaches(2.0 * TWO_TO_THE_31))
    }
}
