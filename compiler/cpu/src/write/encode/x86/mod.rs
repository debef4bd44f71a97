//! x86-64, under System V's calling convention. The encodings are those of volume 2 of Intel's
//! Software Developer's Manual.

mod format;
mod vector;

use self::format::{Form, Rm};
use super::{Address, Assembler, Operand, Text};
use crate::Isa;
use crate::write::allocate::Registers;
use crate::write::mir::{Condition, Integer, Label, Op, Vector, Width};

const RAX: u8 = 0;
const RCX: u8 = 1;
const RDX: u8 = 2;
/// `rbx`, `rbp` and `r12` to `r15`, which the caller wants back.
const SAVED: [u8; 6] = [3, 5, 12, 13, 14, 15];

pub const REGISTERS: Registers = Registers {
    // `rdi`, where the argument arrives, and `rsi`.
    context: 7,
    frame: 6,
    spare_scalars: [RAX, RCX, RDX],
    spare_vector: vector::SPARE[0],
    scalars: &[3, 5, 8, 9, 10, 11, 12, 13, 14, 15],
    vectors: 3..16,
};
pub const WIDE_REGISTERS: Registers = Registers {
    vectors: 3..32,
    ..REGISTERS
};

// The operations that share the formats of `add`, by their numbers.
const ADD: u8 = 0;
const OR: u8 = 1;
const AND: u8 = 4;
const SUB: u8 = 5;
const XOR: u8 = 6;
const CMP: u8 = 7;

// The shifts by an immediate, likewise.
const SHL: u8 = 4;
const SHR: u8 = 5;
const SAR: u8 = 7;

const LOCK: u8 = 0xf0;

pub struct X86 {
    text: Text,
    /// Whether vectors are those of AVX-512.
    is_wide: bool,
}

/// The low four bits of `jcc` and `setcc`.
fn condition_code(condition: Condition) -> u8 {
    match condition {
        Condition::Below => 2,
        Condition::AboveOrEqual => 3,
        Condition::Equal => 4,
        Condition::NotEqual => 5,
        Condition::BelowOrEqual => 6,
        Condition::Above => 7,
        Condition::Less => 12,
        Condition::GreaterOrEqual => 13,
        Condition::LessOrEqual => 14,
        Condition::Greater => 15,
    }
}

impl X86 {
    pub fn new(isa: Isa) -> X86 {
        X86 {
            text: Text::default(),
            is_wide: isa == Isa::Avx512,
        }
    }

    /// `to = to op from`, on words.
    fn arithmetic(&mut self, op: u8, to: u8, from: Operand) {
        match from {
            Operand::Immediate(word) if i8::try_from(word as i32).is_ok() => {
                self.plain(Width::Word, &[0x83], op, Rm::Register(to));
                self.byte(word as u8);
            }
            Operand::Immediate(word) => {
                self.plain(Width::Word, &[0x81], op, Rm::Register(to));
                self.text.word(word);
            }
            _ => self.plain(Width::Word, &[op << 3 | 3], to, from.into()),
        }
    }

    fn shift(&mut self, width: Width, op: u8, to: u8, by: u32) {
        self.plain(width, &[0xc1], op, Rm::Register(to));
        self.byte(by as u8);
    }

    fn copy_register(&mut self, to: u8, from: u8) {
        self.copy(to, Operand::Register(from));
    }

    /// `lea`.
    fn sum(&mut self, width: Width, to: u8, base: u8, other: Operand) {
        let mut address = Address::new(base, 0);
        match other {
            Operand::Immediate(word) => address.displacement = word,
            Operand::Register(index) => address.index = Some(index),
            Operand::Memory(_) => unreachable!("scalars come in registers"),
        }
        self.plain(width, &[0x8d], to, Rm::Memory(address));
    }

    /// An operation whose first input is its result.
    fn in_place(&mut self, op: Integer, to: u8, a: u8, b: Operand) {
        let (first, second) = match b == Operand::Register(to) && op.commutes() {
            true => (to, Operand::Register(a)),
            false => (a, b),
        };
        let work = match second == Operand::Register(to) && first != to {
            true => RDX,
            false => to,
        };
        self.copy_register(work, first);
        match op {
            Integer::Subtract => self.arithmetic(SUB, work, second),
            Integer::And => self.arithmetic(AND, work, second),
            Integer::Or => self.arithmetic(OR, work, second),
            Integer::Xor => self.arithmetic(XOR, work, second),
            _ => self.plain(Width::Word, &[0x0f, 0xaf], work, second.into()),
        }
        self.copy_register(to, work);
    }
}

impl Assembler for X86 {
    fn enter(&mut self) {
        // `endbr64`, for systems that check indirect calls.
        self.text.word(0xfa1e_0ff3);
        for reg in SAVED {
            self.with_register(0x50, reg);
        }
    }

    fn leave(&mut self) {
        for reg in SAVED.into_iter().rev() {
            self.with_register(0x58, reg);
        }
        // `vzeroupper` and `ret`.
        self.text.bytes.extend([0xc5, 0xf8, 0x77, 0xc3]);
    }

    fn place(&mut self, label: Label) {
        self.text.place(label);
    }

    fn jump(&mut self, label: Label) {
        self.byte(0xe9);
        self.text.refer(0, label);
    }

    fn branch(&mut self, condition: Condition, a: u8, b: Operand, label: Label) {
        self.arithmetic(CMP, a, b);
        self.byte(0x0f);
        self.byte(0x80 | condition_code(condition));
        self.text.refer(0, label);
    }

    fn finish(self) -> Vec<u8> {
        // A jump counts from its end.
        self.text.link(|_, distance| (distance - 4) as u32)
    }

    fn copy(&mut self, to: u8, from: Operand) {
        match from {
            Operand::Immediate(word) => {
                self.with_register(0xb8, to);
                self.text.word(word);
            }
            _ if from == Operand::Register(to) => {}
            _ => self.plain(Width::Double, &[0x8b], to, from.into()),
        }
    }

    fn scalar(&mut self, op: Integer, to: u8, a: u8, b: Operand) {
        // By an immediate, and `shlx`, `shrx` or `sarx`.
        let shift = match op {
            Integer::ShiftLeft => Some((SHL, Form::p66(2, 0xf7))),
            Integer::ShiftRight => Some((SHR, Form::pf2(2, 0xf7))),
            Integer::ShiftRightSigned => Some((SAR, Form::pf3(2, 0xf7))),
            _ => None,
        };
        match (op, shift, b) {
            (_, Some((shift, _)), Operand::Immediate(by)) => {
                self.copy_register(to, a);
                self.shift(Width::Word, shift, to, by);
            }
            (_, Some((_, form)), Operand::Register(by)) => {
                self.vex(form, 0, to, by, Rm::Register(a));
            }
            (Integer::Add, ..) if to == a => self.arithmetic(ADD, to, b),
            (Integer::Add, ..) => self.sum(Width::Word, to, a, b),
            (Integer::Multiply, _, Operand::Immediate(factor)) => {
                self.plain(Width::Word, &[0x69], to, Rm::Register(a));
                self.text.word(factor);
            }
            (Integer::MultiplyHigh, ..) => {
                self.copy(RDX, b);
                self.plain(Width::Double, &[0x0f, 0xaf], RDX, Rm::Register(a));
                self.shift(Width::Double, SHR, RDX, 32);
                self.copy_register(to, RDX);
            }
            _ => self.in_place(op, to, a, b),
        }
    }

    fn set(&mut self, condition: Condition, to: u8, a: u8, b: Operand) {
        self.arithmetic(CMP, a, b);
        // `setcc`, `movzx` and `neg`.
        let set = [0x0f, 0x90 | condition_code(condition)];
        self.plain(Width::Word, &set, 0, Rm::Register(RDX));
        self.plain(Width::Word, &[0x0f, 0xb6], to, Rm::Register(RDX));
        self.plain(Width::Word, &[0xf7], 3, Rm::Register(to));
    }

    fn on_scalars(&mut self, op: Op, to: u8, [a, b, c]: [u8; 3]) {
        match op {
            Op::TrailingZeros => {
                self.byte(0xf3);
                self.plain(Width::Word, &[0x0f, 0xbc], to, Rm::Register(a));
            }
            Op::Offset => self.sum(Width::Double, to, a, Operand::Register(b)),
            Op::Join => {
                self.copy_register(RDX, b);
                self.shift(Width::Double, SHL, RDX, 32);
                self.sum(Width::Double, to, a, Operand::Register(RDX));
            }
            Op::High => {
                self.copy_register(to, a);
                self.shift(Width::Double, SHR, to, 32);
            }
            Op::CompareExchange(width) | Op::FetchAdd(width) => {
                // `cmpxchg` and `xadd` both leave the old value in `rax`.
                let (opcode, reg) = match op {
                    Op::FetchAdd(_) => (0xc1, RAX),
                    _ => (0xb1, c),
                };
                self.copy_register(RAX, a);
                self.byte(LOCK);
                self.plain(width, &[0x0f, opcode], reg, Rm::Memory(Address::new(b, 0)));
                self.copy_register(to, RAX);
            }
            _ => unreachable!("{op:?} is no operation on scalars"),
        }
    }

    fn load(&mut self, width: Width, to: u8, from: Address) {
        match width {
            Width::Byte => self.plain(Width::Word, &[0x0f, 0xb6], to, Rm::Memory(from)),
            Width::Half => self.plain(Width::Word, &[0x0f, 0xb7], to, Rm::Memory(from)),
            _ => self.plain(width, &[0x8b], to, Rm::Memory(from)),
        }
    }

    fn store(&mut self, width: Width, to: Address, from: u8) {
        let opcode = if width == Width::Byte { 0x88 } else { 0x89 };
        self.plain(width, &[opcode], from, Rm::Memory(to));
    }

    /// Every load acquires and every store releases.
    fn fence(&mut self) {}

    fn copy_vector(&mut self, to: u8, from: Operand) {
        self.move_vector(to, from);
    }

    fn vector(&mut self, op: Vector, to: u8, inputs: [Operand; 3]) {
        self.on_vectors(op, to, inputs);
    }

    fn splat(&mut self, to: u8, from: u8) {
        self.short(vector::MOVD_IN, to, Rm::Register(from));
        self.unary(vector::BROADCAST, to, Operand::Register(to));
    }

    fn first_lane(&mut self, to: u8, from: Operand) {
        match from {
            Operand::Register(from) => self.short(vector::MOVD_OUT, from, Rm::Register(to)),
            _ => self.plain(Width::Word, &[0x8b], to, from.into()),
        }
    }

    fn lane_bits(&mut self, to: u8, from: Operand) {
        self.sign_bits(to, from);
    }

    fn load_splat(&mut self, to: u8, from: Address) {
        self.unary(vector::BROADCAST, to, Operand::Memory(from));
    }

    fn gather(&mut self, to: u8, start: Address, indices: Operand) {
        self.gather_words(to, start, indices);
    }

    fn load_quad(&mut self, to: u8, quad: u8, from: Address, others: Operand) {
        if quad == 0 {
            return self.short(vector::MOVUPS, to, Rm::Memory(from));
        }
        self.binary(vector::INSERT_QUAD, to, others, Operand::Memory(from));
        self.byte(quad);
    }

    fn store_quad(&mut self, to: Address, from: Operand, quad: u8) {
        let from = self.in_register(from, vector::SPARE[1]);
        if quad == 0 {
            return self.short(vector::MOVUPS_OUT, from, Rm::Memory(to));
        }
        self.unary(vector::EXTRACT_QUAD, from, Operand::Memory(to));
        self.byte(quad);
    }

    fn store_vector(&mut self, to: Address, from: Operand) {
        let from = self.in_register(from, vector::SPARE[1]);
        self.unary(vector::MOVUPS_OUT, from, Operand::Memory(to));
    }
}
