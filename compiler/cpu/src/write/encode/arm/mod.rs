//! AArch64, in the instructions of Armv8.0. Each constant is an instruction with zeros for its
//! registers and immediates, as the A64 chapters of Arm's Architecture Reference Manual lay it out.

mod vector;

use super::{Address, Assembler, Operand, Text};
use crate::write::allocate::Registers;
use crate::write::mir::{Condition, Integer, Label, Op, Vector, Width};

pub const REGISTERS: Registers = Registers {
    context: 0,
    frame: 1,
    spare_scalars: [2, 3, 4],
    spare_vector: vector::SPARE[0],
    // `x18` is the system's.
    scalars: &[
        5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
    ],
    vectors: 0..vector::LANE_BITS,
};

/// These hold addresses and immediates that no instruction has room for.
const WORK: u8 = 16;
const MORE_WORK: u8 = 17;
/// The zero register, or as a base the stack pointer.
const ZERO: u8 = 31;
/// The room for `x19` to `x28` and `d8` to `d15`, which the caller wants back.
const STACK_BYTES: u32 = 144;

/// Makes an operation on words one on 64 bits.
const WIDE: u32 = 1 << 31;
const ADD: u32 = 0x0b00_0000;
const ADD_IMMEDIATE: u32 = 0x1100_0000;
const SUB_IMMEDIATE: u32 = 0x5100_0000;
const ORR: u32 = 0x2a00_0000;
const SUBS: u32 = 0x6b00_0000;
const SUBS_IMMEDIATE: u32 = 0x7100_0000;
const UBFM: u32 = 0x5300_0000;
const SBFM: u32 = 0x1300_0000;
const LSR_32: u32 = 0xd360_fc00;
const B: u32 = 0x1400_0000;
const B_CONDITION: u32 = 0x5400_0000;
const CBNZ: u32 = 0x3500_0000;
const LDR: u32 = 0x3940_0000;
const STR: u32 = 0x3900_0000;
const LDXR: u32 = 0x085f_7c00;
const STXR: u32 = 0x0800_7c00;

/// The most bytes that one operation of the machine IR comes to, which is for a gather with all its
/// operands in far memory.
const MOST_BYTES: usize = 128;
/// How far a conditional branch reaches.
const BRANCH_BYTES: usize = 1 << 20;

pub struct Arm {
    text: Text,
    /// Whether a conditional branch might not reach its label.
    is_long: bool,
}

fn condition_code(condition: Condition) -> u32 {
    match condition {
        Condition::Equal => 0,
        Condition::NotEqual => 1,
        Condition::AboveOrEqual => 2,
        Condition::Below => 3,
        Condition::Above => 8,
        Condition::BelowOrEqual => 9,
        Condition::GreaterOrEqual => 10,
        Condition::Less => 11,
        Condition::Greater => 12,
        Condition::LessOrEqual => 13,
    }
}

/// The field of a conditional branch that goes this many instructions on.
fn skip(instructions: i32) -> u32 {
    (instructions as u32 & 0x7ffff) << 5
}

impl Arm {
    pub fn new(operations: usize) -> Arm {
        Arm {
            text: Text::default(),
            is_long: (operations + 1) * MOST_BYTES >= BRANCH_BYTES,
        }
    }

    /// An instruction with its fields `Rd`, `Rn` and `Rm`.
    fn emit(&mut self, instruction: u32, d: u8, n: u8, m: u8) {
        let registers = u32::from(d) | u32::from(n) << 5 | u32::from(m) << 16;
        self.text.word(instruction | registers);
    }

    fn scalar_register(&mut self, operand: Operand) -> u8 {
        if let Operand::Register(reg) = operand {
            return reg;
        }
        self.copy(WORK, operand);
        WORK
    }

    fn compare(&mut self, a: u8, b: Operand) {
        if let Operand::Immediate(small @ ..4096) = b {
            return self.emit(SUBS_IMMEDIATE | small << 10, ZERO, a, 0);
        }
        let b = self.scalar_register(b);
        self.emit(SUBS, ZERO, a, b);
    }

    /// A register that holds the whole of `address`. It spoils [`MORE_WORK`].
    fn pointer(&mut self, address: Address) -> u8 {
        let mut sum = address.base;
        let mut add = |this: &mut Arm, instruction, other| {
            this.emit(WIDE | instruction, WORK, sum, other);
            sum = WORK;
        };
        if let Some(index) = address.index {
            add(self, ADD, index);
        }
        let bytes = address.displacement;
        if bytes >= 1 << 24 {
            self.copy(MORE_WORK, Operand::Immediate(bytes));
            add(self, ADD, MORE_WORK);
            return sum;
        }
        // The immediate has 12 bits, and may be shifted by 12.
        for (part, shift) in [(bytes >> 12, 1 << 22), (bytes & 0xfff, 0)] {
            if part != 0 {
                add(self, ADD_IMMEDIATE | shift | part << 10, 0);
            }
        }
        sum
    }

    /// A load or a store of 2 to the `scale` bytes. `instruction` is its form with an unsigned
    /// offset.
    fn transfer(&mut self, instruction: u32, scale: u32, reg: u8, address: Address) {
        if let (Some(index), 0) = (address.index, address.displacement) {
            let with_register = instruction & !(1 << 24) | 0x0020_6800;
            return self.emit(with_register, reg, address.base, index);
        }
        let near = address.displacement & 0xfff << scale;
        let base = self.pointer(Address {
            displacement: address.displacement - near,
            ..address
        });
        self.emit(instruction | near >> scale << 10, reg, base, 0);
    }

    /// Stores or loads the registers that the caller wants back.
    fn keep(&mut self, is_load: bool) {
        // `stp`, of `x` and of `d` registers.
        let scalars = (19..28).step_by(2).map(|reg| (0xa900_0000, reg));
        let vectors = (8..15).step_by(2).map(|reg| (0x6d00_0000, reg));
        for (at, (pair, reg)) in (0..).zip(scalars.chain(vectors)) {
            let fields = u32::from(is_load) << 22 | (2 * at) << 15 | u32::from(reg + 1) << 10;
            self.emit(pair | fields, reg, ZERO, 0);
        }
    }

    /// A loop of an exclusive load and store, which leaves the old value in [`WORK`].
    fn atomic(&mut self, op: Op, width: Width, [a, address, new]: [u8; 3]) {
        let size = (width as u32) << 30;
        let wide = if width == Width::Double { WIDE } else { 0 };
        self.emit(LDXR | size, WORK, address, 0);
        let (stored, length) = if let Op::FetchAdd(_) = op {
            let sum = REGISTERS.spare_scalars[2];
            self.emit(ADD | wide, sum, WORK, a);
            (sum, 3)
        } else {
            self.emit(SUBS | wide, ZERO, WORK, a);
            self.text
                .word(B_CONDITION | skip(3) | condition_code(Condition::NotEqual));
            (new, 4)
        };
        self.emit(STXR | size, stored, address, MORE_WORK);
        self.emit(CBNZ | skip(-length), MORE_WORK, 0, 0);
    }
}

impl Assembler for Arm {
    fn enter(&mut self) {
        self.emit(WIDE | SUB_IMMEDIATE | STACK_BYTES << 10, ZERO, ZERO, 0);
        self.keep(false);
        self.make_lane_bits();
    }

    fn leave(&mut self) {
        self.copy(0, Operand::Register(REGISTERS.spare_scalars[0]));
        self.keep(true);
        self.emit(WIDE | ADD_IMMEDIATE | STACK_BYTES << 10, ZERO, ZERO, 0);
        // `ret`.
        self.text.word(0xd65f_03c0);
    }

    fn place(&mut self, label: Label) {
        self.text.place(label);
    }

    fn jump(&mut self, label: Label) {
        self.text.refer(B, label);
    }

    fn branch(&mut self, condition: Condition, a: u8, b: Operand, label: Label) {
        self.compare(a, b);
        if self.is_long {
            self.text
                .word(B_CONDITION | skip(2) | condition_code(condition.inverse()));
            return self.jump(label);
        }
        self.text
            .refer(B_CONDITION | condition_code(condition), label);
    }

    fn finish(self) -> Vec<u8> {
        assert!(self.is_long || self.text.bytes.len() < BRANCH_BYTES);
        self.text.link(|instruction, distance| match instruction {
            B => B | (distance / 4) as u32 & 0x3ff_ffff,
            _ => instruction | skip(distance / 4),
        })
    }

    fn copy(&mut self, to: u8, from: Operand) {
        match from {
            Operand::Register(from) if from == to => {}
            Operand::Register(from) => self.emit(WIDE | ORR, to, ZERO, from),
            // `movn`, or else `movz` and perhaps `movk`.
            Operand::Immediate(word @ 0xffff_0000..) => {
                self.emit(0x1280_0000 | !word << 5, to, 0, 0)
            }
            Operand::Immediate(word) => {
                self.emit(0x5280_0000 | (word & 0xffff) << 5, to, 0, 0);
                if word > 0xffff {
                    self.emit(0x72a0_0000 | word >> 16 << 5, to, 0, 0);
                }
            }
            Operand::Memory(_) => unreachable!("scalars come in registers"),
        }
    }

    fn scalar(&mut self, op: Integer, to: u8, a: u8, b: Operand) {
        let with_immediate = match (op, b) {
            (Integer::Add, Operand::Immediate(it @ ..4096)) => Some(ADD_IMMEDIATE | it << 10),
            (Integer::Add, Operand::Immediate(it)) if it.wrapping_neg() < 4096 => {
                Some(SUB_IMMEDIATE | it.wrapping_neg() << 10)
            }
            (Integer::ShiftLeft, Operand::Immediate(by)) => {
                Some(UBFM | (32 - by) << 16 | (31 - by) << 10)
            }
            (Integer::ShiftRight, Operand::Immediate(by)) => Some(UBFM | by << 16 | 31 << 10),
            (Integer::ShiftRightSigned, Operand::Immediate(by)) => Some(SBFM | by << 16 | 31 << 10),
            _ => None,
        };
        if let Some(instruction) = with_immediate {
            return self.emit(instruction, to, a, 0);
        }
        let instruction = match op {
            Integer::Add => ADD,
            Integer::Subtract => 0x4b00_0000,
            Integer::Multiply => 0x1b00_7c00,
            // `umull`.
            Integer::MultiplyHigh => 0x9ba0_7c00,
            Integer::And => 0x0a00_0000,
            Integer::Or => ORR,
            Integer::Xor => 0x4a00_0000,
            Integer::ShiftLeft => 0x1ac0_2000,
            Integer::ShiftRight => 0x1ac0_2400,
            Integer::ShiftRightSigned => 0x1ac0_2800,
        };
        let b = self.scalar_register(b);
        self.emit(instruction, to, a, b);
        if op == Integer::MultiplyHigh {
            self.emit(LSR_32, to, to, 0);
        }
    }

    fn set(&mut self, condition: Condition, to: u8, a: u8, b: Operand) {
        self.compare(a, b);
        // `csetm`.
        self.emit(
            0x5a9f_03e0 | condition_code(condition.inverse()) << 12,
            to,
            0,
            0,
        );
    }

    fn on_scalars(&mut self, op: Op, to: u8, inputs: [u8; 3]) {
        let [a, b, _] = inputs;
        match op {
            Op::TrailingZeros => {
                // `rbit` and `clz`.
                self.emit(0x5ac0_0000, to, a, 0);
                self.emit(0x5ac0_1000, to, to, 0);
            }
            Op::Offset => self.emit(WIDE | ADD, to, a, b),
            Op::Join => self.emit(WIDE | ORR | 32 << 10, to, a, b),
            Op::High => self.emit(LSR_32, to, a, 0),
            Op::CompareExchange(width) | Op::FetchAdd(width) => {
                self.atomic(op, width, inputs);
                self.copy(to, Operand::Register(WORK));
            }
            _ => unreachable!("{op:?} is no operation on scalars"),
        }
    }

    fn load(&mut self, width: Width, to: u8, from: Address) {
        self.transfer(LDR | (width as u32) << 30, width as u32, to, from);
    }

    fn store(&mut self, width: Width, to: Address, from: u8) {
        self.transfer(STR | (width as u32) << 30, width as u32, from, to);
    }

    fn fence(&mut self) {
        // `dmb ish`.
        self.text.word(0xd503_3bbf);
    }

    fn copy_vector(&mut self, to: u8, from: Operand) {
        self.move_vector(to, from);
    }

    fn vector(&mut self, op: Vector, to: u8, inputs: [Operand; 3]) {
        self.on_vectors(op, to, inputs);
    }

    fn splat(&mut self, to: u8, from: u8) {
        self.emit(vector::DUP, to, from, 0);
    }

    fn first_lane(&mut self, to: u8, from: Operand) {
        match from {
            Operand::Memory(from) => self.load(Width::Word, to, from),
            _ => {
                let from = self.in_register(from, vector::SPARE[1]);
                self.read_lane(to, from, 0);
            }
        }
    }

    fn lane_bits(&mut self, to: u8, from: Operand) {
        self.sum_lane_bits(to, from);
    }

    fn load_splat(&mut self, to: u8, from: Address) {
        let pointer = self.pointer(from);
        self.emit(vector::LD1R, to, pointer, 0);
    }

    fn gather(&mut self, to: u8, start: Address, indices: Operand) {
        self.gather_words(to, start, indices);
    }

    fn load_quad(&mut self, to: u8, _: u8, from: Address, _: Operand) {
        self.move_vector(to, Operand::Memory(from));
    }

    fn store_quad(&mut self, to: Address, from: Operand, _: u8) {
        self.store_vector(to, from);
    }

    fn store_vector(&mut self, to: Address, from: Operand) {
        let from = self.in_register(from, vector::SPARE[1]);
        self.transfer(vector::STR, 4, from, to);
    }
}
