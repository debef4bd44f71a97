//! The functions of an `f32` that a GPU has and a processor lacks.
//!
//! Each takes its argument to a short interval, where a few terms of Taylor's series are good to
//! about the last bit.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2};

use super::build::Builder;
use super::integer::SIGN;
use super::mir::{Float, Integer, Vector};
use super::word::Word;

const FRACTION_BITS: u32 = 23;
const EXPONENT_BIAS: u32 = 127;

fn number(value: f64) -> Word {
    Word::of_float(value as f32)
}

fn factorial(count: i32) -> f64 {
    (1..=count).map(f64::from).product()
}

impl Builder {
    fn times(&self, a: Word, b: Word) -> Word {
        self.single(Float::Multiply, &[a, b])
    }

    fn fma(&self, a: Word, b: Word, c: Word) -> Word {
        self.single(Float::MultiplyAdd, &[a, b, c])
    }

    /// A NaN becomes `low`.
    fn clamp(&self, x: Word, low: f64, high: f64) -> Word {
        let raised = self.single(Float::Maximum, &[x, number(low)]);
        self.single(Float::Minimum, &[raised, number(high)])
    }

    /// The sum of `coefficient(n) * xⁿ` from 0 to `degree`, by Horner's rule.
    fn polynomial(&self, x: Word, degree: i32, coefficient: fn(i32) -> f64) -> Word {
        let step = |sum, power| self.fma(sum, x, number(coefficient(power)));
        (0..degree).rev().fold(number(coefficient(degree)), step)
    }

    pub fn exp2(&self, x: Word) -> Word {
        // Past these the result is zero or infinite.
        let clamped = self.clamp(x, -151.0, 129.0);
        let whole = self.single(Float::Round, &[clamped]);
        let rest = self.single(Float::Subtract, &[clamped, whole]);
        let near_one = self.polynomial(rest, 7, |power| LN_2.powi(power) / factorial(power));
        // Two factors reach the denormals and infinity, which no one exponent field does.
        let exponent = self.lanewise(Vector::ToInteger, &[whole]);
        let half = self.shift(Integer::ShiftRightSigned, exponent, Word::of(1));
        let scale = |x, exponent| {
            let field = self.add(exponent, Word::of(EXPONENT_BIAS));
            self.times(x, self.left(field, FRACTION_BITS))
        };
        let result = scale(scale(near_one, half), self.subtract(exponent, half));
        self.select_lanes(self.single(Float::Equal, &[x, x]), result, x)
    }

    pub fn log2(&self, x: Word) -> Word {
        let is_tiny = self.single(Float::Less, &[x, Word::of_float(f32::MIN_POSITIVE)]);
        let raised = self.times(x, number(f64::from(1 << FRACTION_BITS)));
        let normal = self.select_lanes(is_tiny, raised, x);
        // x = m * 2ᵉ, where m lies between √½ and √2.
        let above = self.subtract(normal, Word::of_float(std::f32::consts::FRAC_1_SQRT_2));
        let exponent = self.shift(Integer::ShiftRightSigned, above, Word::of(FRACTION_BITS));
        let m = self.subtract(normal, self.left(exponent, FRACTION_BITS));
        let exponent = self.subtract(exponent, self.and(is_tiny, Word::of(FRACTION_BITS)));
        // ln m = 2 atanh s, where s = (m - 1) / (m + 1).
        let [over, under] =
            [Float::Subtract, Float::Add].map(|op| self.single(op, &[m, number(1.0)]));
        let s = self.single(Float::Divide, &[over, under]);
        let series = self.polynomial(self.times(s, s), 4, |power| {
            2.0 / LN_2 / f64::from(2 * power + 1)
        });
        let result = self.fma(s, series, self.lanewise(Vector::FromInteger, &[exponent]));

        let is_positive = self.single(Float::Less, &[Word::ZERO, x]);
        let is_finite = self.single(Float::Less, &[x, number(f64::INFINITY)]);
        let is_zero = self.single(Float::Equal, &[x, Word::ZERO]);
        let undefined = self.select_lanes(is_zero, number(f64::NEG_INFINITY), number(f64::NAN));
        self.select_lanes(
            is_positive,
            self.select_lanes(is_finite, result, x),
            undefined,
        )
    }

    /// The sine of `x` plus some quarter turns. The sine and the cosine of one angle share all but
    /// the last steps.
    pub fn sine(&self, x: Word, quarter_turns: u32) -> Word {
        let quarters = self.single(Float::Round, &[self.times(x, number(FRAC_2_PI))]);
        // π/2 as the sum of two floats keeps the rest exact for angles into the millions.
        let leading = f64::from(FRAC_PI_2 as f32);
        let rest = [leading, FRAC_PI_2 - leading]
            .into_iter()
            .fold(x, |rest, part| {
                self.single(Float::MultiplySubtract, &[quarters, number(part), rest])
            });
        // Beyond those the result stays a sine of something. `x * 0` is a NaN if x is not finite.
        let rest = self.fma(x, Word::ZERO, self.clamp(rest, -1.0, 1.0));
        let square = self.times(rest, rest);
        let odd = self.polynomial(square, 3, |power| {
            -(-1f64).powi(power) / factorial(2 * power + 3)
        });
        let sine = self.fma(self.times(rest, square), odd, rest);
        let cosine = self.polynomial(square, 4, |power| {
            (-1f64).powi(power) / factorial(2 * power)
        });

        let quadrant = self.lanewise(Vector::ToInteger, &[quarters]);
        let quadrant = self.add(quadrant, Word::of(quarter_turns));
        let size = self.select_lanes(self.sign(self.left(quadrant, 31)), cosine, sine);
        let sign = self.and(self.left(quadrant, 30), Word::of(SIGN));
        self.bitwise(Integer::Xor, size, sign)
    }
}
