//! The operations on vectors, in AVX2 and AVX-512. The last input of an instruction may stay in
//! memory. Most have one opcode in both, but AVX-512 compares into a mask register, which is made a
//! vector at once.

use super::X86;
use super::format::{Form, Rm};
use crate::write::encode::{Address, Operand};
use crate::write::mir::{Float, Integer, Vector};

/// The first may be the result's register, so it is written only once the inputs have been read.
pub const SPARE: [u8; 3] = [0, 1, 2];
/// The one mask register that is used.
const K1: u8 = 1;

pub const BROADCAST: Form = Form::p66(2, 0x18);
pub const EXTRACT_QUAD: Form = Form::p66(3, 0x19);
pub const INSERT_QUAD: Form = Form::p66(3, 0x18);
pub const MOVD_IN: Form = Form::p66(1, 0x6e);
pub const MOVD_OUT: Form = Form::p66(1, 0x7e);
const MOVMSK: Form = Form::bare(1, 0x50);
pub const MOVUPS_OUT: Form = Form::bare(1, 0x11);
pub const MOVUPS: Form = Form::bare(1, 0x10);
const BLENDVPS: Form = Form::p66(3, 0x4a);
const CVTPD2PS: Form = Form::p66(1, 0x5a).w(true);
const CVTPH2PS: Form = Form::p66(2, 0x13);
const CVTPS2PD: Form = Form::bare(1, 0x5a);
const CVTPS2PH: Form = Form::p66(3, 0x1d);

const PACKUSDW: Form = Form::p66(2, 0x2b);

const PCMPEQD: Form = Form::p66(1, 0x76);
const PERMQ: Form = Form::p66(3, 0x00).w(true);
const PGATHERDD: Form = Form::p66(2, 0x90);
const PMOVZXDQ: Form = Form::p66(2, 0x35);
const PMOVZXWD: Form = Form::p66(2, 0x33);
const PMULUDQ: Form = Form::p66(1, 0xf4).w(true);
const PSHUFD: Form = Form::p66(1, 0x70);
const PXOR: Form = Form::p66(1, 0xef);
const SHUFPS: Form = Form::bare(1, 0xc6);

// Only in AVX-512.
const KMOVW_OUT: Form = Form::bare(1, 0x93);
const KXNORW: Form = Form::bare(1, 0x46);
const PMOVD2M: Form = Form::pf3(2, 0x39);
const PMOVDW: Form = Form::pf3(2, 0x33);
const PMOVM2D: Form = Form::pf3(2, 0x38);
const PMOVQD: Form = Form::pf3(2, 0x35);
const PTERNLOGD: Form = Form::p66(3, 0x25);
const SHUFI32X4: Form = Form::p66(3, 0x43);

/// The immediate that picks these four words or pairs of words.
const fn picks([a, b, c, d]: [u8; 4]) -> u8 {
    a | b << 2 | c << 4 | d << 6
}

impl X86 {
    pub fn unary(&mut self, form: Form, to: u8, from: Operand) {
        self.whole(form, to, 0, from.into());
    }

    pub fn move_vector(&mut self, to: u8, from: Operand) {
        if from != Operand::Register(to) {
            self.unary(MOVUPS, to, from);
        }
    }

    pub fn in_register(&mut self, operand: Operand, spare: u8) -> u8 {
        if let Operand::Register(reg) = operand {
            return reg;
        }
        self.move_vector(spare, operand);
        spare
    }

    pub fn binary(&mut self, form: Form, to: u8, a: Operand, b: Operand) {
        let a = self.in_register(a, SPARE[1]);
        self.whole(form, to, a, b.into());
    }

    fn commutative(&mut self, form: Form, to: u8, a: Operand, b: Operand) {
        match a {
            Operand::Memory(_) => self.binary(form, to, b, a),
            _ => self.binary(form, to, a, b),
        }
    }

    fn permute(&mut self, form: Form, to: u8, from: Operand, order: [u8; 4]) {
        self.unary(form, to, from);
        self.byte(picks(order));
    }

    pub fn sign_bits(&mut self, to: u8, from: Operand) {
        let from = Operand::Register(self.in_register(from, SPARE[1]));
        if !self.is_wide {
            return self.unary(MOVMSK, to, from);
        }
        self.unary(PMOVD2M, K1, from);
        self.vex(KMOVW_OUT, 0, to, 0, Rm::Register(K1));
    }

    /// A comparison of words or of doubles, with any immediate that it has.
    fn compare(&mut self, form: Form, predicate: Option<u8>, to: u8, [a, b]: [Operand; 2]) {
        self.binary(form, if self.is_wide { K1 } else { to }, a, b);
        self.text.bytes.extend(predicate);
        if self.is_wide {
            self.unary(PMOVM2D.w(form.is_w1), to, Operand::Register(K1));
        }
    }

    fn select(&mut self, to: u8, [condition, yes, no]: [Operand; 3]) {
        if !self.is_wide {
            let condition = self.in_register(condition, SPARE[2]);
            self.binary(BLENDVPS, to, no, yes);
            return self.byte(condition << 4);
        }
        // The immediate is a truth table of the result's old value and the two inputs.
        let (table, first, second) = match Operand::Register(to) {
            result if result == no => (0xb8, condition, yes),
            result if result == yes => (0xe2, condition, no),
            _ => {
                self.move_vector(to, condition);
                (0xca, yes, no)
            }
        };
        self.binary(PTERNLOGD, to, first, second);
        self.byte(table);
    }

    /// The even or the odd words of each quad of `a`, and then those of `b`.
    fn unzip(&mut self, is_odd: bool, to: u8, a: Operand, b: Operand) {
        let word = u8::from(is_odd);
        self.binary(SHUFPS, to, a, b);
        self.byte(picks([word, word + 2, word, word + 2]));
    }

    pub fn gather_words(&mut self, to: u8, mut start: Address, indices: Operand) {
        // The result, the indices and the mask must be three registers.
        let [spare, _, mask] = SPARE;
        let mut indices = self.in_register(indices, SPARE[1]);
        // Bochs 2.7, on which the tests run, cannot decode a gather with these.
        if indices >= 16 {
            self.move_vector(SPARE[1], Operand::Register(indices));
            indices = SPARE[1];
        }
        let result = if to == indices { spare } else { to };
        start.index = Some(indices);
        match self.is_wide {
            true => self.vex(KXNORW, 1, K1, 0, Rm::Register(0)),
            false => self.whole(PCMPEQD, mask, mask, Rm::Register(mask)),
        }
        // Otherwise it would wait for what the register held before.
        self.whole(PXOR, result, result, Rm::Register(result));
        let mask = if self.is_wide { 0 } else { mask };
        self.whole(PGATHERDD, result, mask, Rm::Words(start));
        self.move_vector(to, Operand::Register(result));
    }

    fn integers(&mut self, op: Integer, to: u8, a: Operand, b: Operand) {
        let (form, by_immediate) = match op {
            Integer::Add => (Form::p66(1, 0xfe), 0),
            Integer::Subtract => (Form::p66(1, 0xfa), 0),
            Integer::Multiply => (Form::p66(2, 0x40), 0),
            Integer::And => (Form::p66(1, 0xdb), 0),
            Integer::Or => (Form::p66(1, 0xeb), 0),
            Integer::Xor => (PXOR, 0),
            Integer::ShiftLeft => (Form::p66(2, 0x47), 6),
            Integer::ShiftRight => (Form::p66(2, 0x45), 2),
            Integer::ShiftRightSigned => (Form::p66(2, 0x46), 4),
            Integer::MultiplyHigh => return self.high_products(to, a, b),
        };
        match b {
            Operand::Immediate(by) => {
                let a = self.in_register(a, SPARE[1]);
                self.whole(Form::p66(1, 0x72), by_immediate, to, Rm::Register(a));
                self.byte(by as u8);
            }
            _ if op.commutes() => self.commutative(form, to, a, b),
            _ => self.binary(form, to, a, b),
        }
    }

    /// `vpmuludq` multiplies only the even lanes.
    fn high_products(&mut self, to: u8, a: Operand, b: Operand) {
        let [_, other, odd] = SPARE;
        let odd_lanes = [1, 1, 3, 3];
        self.permute(PSHUFD, odd, a, odd_lanes);
        self.permute(PSHUFD, other, b, odd_lanes);
        self.whole(PMULUDQ, odd, odd, Rm::Register(other));
        self.binary(PMULUDQ, to, a, b);
        self.unzip(true, to, Operand::Register(to), Operand::Register(odd));
        self.permute(PSHUFD, to, Operand::Register(to), [0, 2, 1, 3]);
    }

    fn floats(&mut self, op: Float, is_double: bool, to: u8, [a, b, c]: [Operand; 3]) {
        let form = |opcode| match is_double {
            true => Form::p66(1, opcode).w(true),
            false => Form::bare(1, opcode),
        };
        match op {
            Float::Add => self.commutative(form(0x58), to, a, b),
            Float::Multiply => self.commutative(form(0x59), to, a, b),
            Float::Subtract => self.binary(form(0x5c), to, a, b),
            Float::Minimum => self.binary(form(0x5d), to, a, b),
            Float::Divide => self.binary(form(0x5e), to, a, b),
            Float::Maximum => self.binary(form(0x5f), to, a, b),
            Float::Root => self.unary(form(0x51), to, a),
            // The predicates that are ordered and quiet.
            Float::Equal => self.compare(form(0xc2), Some(0), to, [a, b]),
            Float::Less => self.compare(form(0xc2), Some(0x11), to, [a, b]),
            Float::LessOrEqual => self.compare(form(0xc2), Some(0x12), to, [a, b]),
            Float::Round | Float::Floor | Float::Ceiling | Float::Truncate => {
                self.unary(Form::p66(3, 8 + u8::from(is_double)).w(is_double), to, a);
                self.byte(match op {
                    Float::Round => 8,
                    Float::Floor => 9,
                    Float::Ceiling => 10,
                    _ => 11,
                });
            }
            Float::MultiplyAdd | Float::MultiplySubtract => {
                // `vfmadd` or `vfnmadd`. The orders 132, 213 and 231 are 0x98, 0xa8 and 0xb8.
                let negates = if op == Float::MultiplyAdd { 0 } else { 4 };
                let form = |order: u8| Form::p66(2, order + negates).w(is_double);
                let result = Operand::Register(to);
                if c == result || (a != result && b != result) {
                    self.move_vector(to, c);
                    return self.commutative(form(0xb8), to, a, b);
                }
                match if a == result { b } else { a } {
                    factor @ Operand::Memory(_) => self.binary(form(0x98), to, c, factor),
                    factor => self.binary(form(0xa8), to, factor, c),
                }
            }
        }
    }

    pub fn on_vectors(&mut self, op: Vector, to: u8, inputs: [Operand; 3]) {
        let [a, b, _] = inputs;
        let result = Operand::Register(to);
        match op {
            Vector::Integer(op) => self.integers(op, to, a, b),
            Vector::Single(op) => self.floats(op, false, to, inputs),
            Vector::Double(op) => self.floats(op, true, to, inputs),
            Vector::AndNot => self.binary(Form::p66(1, 0xdf), to, a, b),
            Vector::SignedMinimum => self.commutative(Form::p66(2, 0x39), to, a, b),
            Vector::UnsignedMinimum => self.commutative(Form::p66(2, 0x3b), to, a, b),
            Vector::SignedMaximum => self.commutative(Form::p66(2, 0x3d), to, a, b),
            Vector::UnsignedMaximum => self.commutative(Form::p66(2, 0x3f), to, a, b),
            Vector::Equal => self.compare(PCMPEQD, None, to, [a, b]),
            Vector::Greater => self.compare(Form::p66(1, 0x66), None, to, [a, b]),
            Vector::Select => self.select(to, inputs),
            Vector::SwapLanes(1) => self.permute(PSHUFD, to, a, [1, 0, 3, 2]),
            Vector::SwapLanes(2) => self.permute(PSHUFD, to, a, [2, 3, 0, 1]),
            Vector::SwapLanes(4) => self.permute(PERMQ, to, a, [2, 3, 0, 1]),
            Vector::SwapLanes(_) => {
                self.binary(SHUFI32X4, to, a, a);
                self.byte(picks([2, 3, 0, 1]));
            }
            Vector::FromInteger => self.unary(Form::bare(1, 0x5b), to, a),
            Vector::ToInteger => self.unary(Form::pf3(1, 0x5b), to, a),
            Vector::FromHalf if self.is_wide => {
                let a = self.in_register(a, SPARE[1]);
                self.unary(PMOVDW, a, result);
                self.unary(CVTPH2PS, to, result);
            }
            Vector::FromHalf => {
                self.binary(PACKUSDW, to, a, a);
                self.permute(PERMQ, to, result, [0, 2, 0, 0]);
                self.unary(CVTPH2PS, to, result);
            }
            Vector::ToHalf => {
                let a = self.in_register(a, SPARE[1]);
                self.unary(CVTPS2PH, a, result);
                // To nearest even.
                self.byte(0);
                self.unary(PMOVZXWD, to, result);
            }

            Vector::ZipFirst => self.binary(Form::bare(1, 0x14), to, a, b),
            Vector::ZipSecond => self.binary(Form::bare(1, 0x15), to, a, b),
            Vector::UnzipLow | Vector::UnzipHigh => self.unzip(op == Vector::UnzipHigh, to, a, b),
            Vector::WidenFirst | Vector::WidenSecond if self.is_wide => {
                let zip = if op == Vector::WidenFirst {
                    Vector::ZipFirst
                } else {
                    Vector::ZipSecond
                };
                self.on_vectors(zip, to, [a; 3]);
                self.unary(PMOVQD, to, result);
                self.unary(CVTPS2PD, to, result);
            }
            Vector::WidenFirst | Vector::WidenSecond => {
                let pair = u8::from(op == Vector::WidenSecond);
                self.permute(PERMQ, to, a, [pair, pair + 2, 0, 0]);
                self.unary(CVTPS2PD, to, result);
            }
            Vector::Narrow => {
                for (floats, doubles) in [(SPARE[2], b), (to, a)] {
                    self.unary(CVTPD2PS, floats, doubles);
                    self.unary(PMOVZXDQ, floats, Operand::Register(floats));
                }
                self.unzip(false, to, result, Operand::Register(SPARE[2]));
            }
        }
    }
}
