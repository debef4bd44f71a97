//! The operations on vectors, in AVX2. The last input of an instruction may stay in memory.

use super::X86;
use super::format::{Form, Rm};
use crate::write::encode::{Address, Operand};
use crate::write::mir::{Float, Integer, Vector};

/// The first may be the result's register, so it is written only once the inputs have been read.
pub const SPARE: [u8; 3] = [13, 14, 15];

pub const BROADCAST: Form = Form::p66(2, 0x18);
pub const MOVD_IN: Form = Form::p66(1, 0x6e);
pub const MOVD_OUT: Form = Form::p66(1, 0x7e);
pub const MOVMSK: Form = Form::bare(1, 0x50);
pub const MOVUPS_OUT: Form = Form::bare(1, 0x11);
const MOVUPS: Form = Form::bare(1, 0x10);
const BLENDVPS: Form = Form::p66(3, 0x4a);
const CVTPD2PS: Form = Form::p66(1, 0x5a);
const CVTPH2PS: Form = Form::p66(2, 0x13);
const CVTPS2PD: Form = Form::bare(1, 0x5a);
const CVTPS2PH: Form = Form::p66(3, 0x1d);
const INSERTF128: Form = Form::p66(3, 0x18);
const PACKUSDW: Form = Form::p66(2, 0x2b);
const PBLENDD: Form = Form::p66(3, 0x02);
const PCMPEQD: Form = Form::p66(1, 0x76);
const PERMQ: Form = Form::p66(3, 0x00).w(true);
const PGATHERDD: Form = Form::p66(2, 0x90);
const PMOVZXWD: Form = Form::p66(2, 0x33);
const PMULUDQ: Form = Form::p66(1, 0xf4);
const PSHUFD: Form = Form::p66(1, 0x70);
const PXOR: Form = Form::p66(1, 0xef);
const SHUFPS: Form = Form::bare(1, 0xc6);

/// The immediate that picks these four words or pairs of words.
const fn picks([a, b, c, d]: [u8; 4]) -> u8 {
    a | b << 2 | c << 4 | d << 6
}

impl X86 {
    pub fn unary(&mut self, form: Form, to: u8, from: Operand) {
        self.vex(form, 1, to, 0, from.into());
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

    fn binary(&mut self, form: Form, to: u8, a: Operand, b: Operand) {
        let a = self.in_register(a, SPARE[1]);
        self.vex(form, 1, to, a, b.into());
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

    pub fn gather_words(&mut self, to: u8, mut start: Address, indices: Operand) {
        // The result, the indices and the mask must be three registers.
        let [spare, _, mask] = SPARE;
        let indices = self.in_register(indices, SPARE[1]);
        let result = if to == indices { spare } else { to };
        start.index = Some(indices);
        self.vex(PCMPEQD, 1, mask, mask, Rm::Register(mask));
        // Otherwise it would wait for what the register held before.
        self.vex(PXOR, 1, result, result, Rm::Register(result));
        self.vex(PGATHERDD, 1, result, mask, Rm::Words(start));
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
                self.vex(Form::p66(1, 0x72), 1, by_immediate, to, Rm::Register(a));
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
        self.vex(PMULUDQ, 1, odd, odd, Rm::Register(other));
        self.binary(PMULUDQ, to, a, b);
        self.permute(PSHUFD, to, Operand::Register(to), odd_lanes);
        self.vex(PBLENDD, 1, to, to, Rm::Register(odd));
        self.byte(0b1010_1010);
    }

    fn floats(&mut self, op: Float, is_double: bool, to: u8, [a, b, c]: [Operand; 3]) {
        let form = |opcode| match is_double {
            true => Form::p66(1, opcode),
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
            Float::Equal | Float::Less | Float::LessOrEqual => {
                self.binary(form(0xc2), to, a, b);
                // The predicates that are ordered and quiet.
                self.byte(match op {
                    Float::Equal => 0,
                    Float::Less => 0x11,
                    _ => 0x12,
                });
            }
            Float::Round | Float::Floor | Float::Ceiling | Float::Truncate => {
                self.unary(Form::p66(3, 8 + u8::from(is_double)), to, a);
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
        let [a, b, c] = inputs;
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
            Vector::Equal => self.commutative(PCMPEQD, to, a, b),
            Vector::Greater => self.binary(Form::p66(1, 0x66), to, a, b),
            Vector::Select => {
                let condition = self.in_register(a, SPARE[2]);
                self.binary(BLENDVPS, to, c, b);
                self.byte(condition << 4);
            }
            Vector::SwapLanes(1) => self.permute(PSHUFD, to, a, [1, 0, 3, 2]),
            Vector::SwapLanes(2) => self.permute(PSHUFD, to, a, [2, 3, 0, 1]),
            Vector::SwapLanes(_) => self.permute(PERMQ, to, a, [2, 3, 0, 1]),
            Vector::FromInteger => self.unary(Form::bare(1, 0x5b), to, a),
            Vector::ToInteger => self.unary(Form::pf3(1, 0x5b), to, a),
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
            // These work within each 128 bits, so the first doubles are lanes 0, 1, 4 and 5.
            Vector::ZipFirst => self.binary(Form::bare(1, 0x14), to, a, b),
            Vector::ZipSecond => self.binary(Form::bare(1, 0x15), to, a, b),
            Vector::UnzipLow | Vector::UnzipHigh => {
                let word = u8::from(op == Vector::UnzipHigh);
                self.binary(SHUFPS, to, a, b);
                self.byte(picks([word, word + 2, word, word + 2]));
            }
            Vector::WidenFirst | Vector::WidenSecond => {
                let pair = u8::from(op == Vector::WidenSecond);
                self.permute(PERMQ, to, a, [pair, pair + 2, 0, 0]);
                self.unary(CVTPS2PD, to, result);
            }
            Vector::Narrow => {
                self.unary(CVTPD2PS, SPARE[1], b);
                self.unary(CVTPD2PS, to, a);
                self.vex(INSERTF128, 1, to, to, Rm::Register(SPARE[1]));
                self.byte(1);
                self.permute(PERMQ, to, result, [0, 2, 1, 3]);
            }
        }
    }
}
