//! The operations on vectors, in NEON. Each constant is the form for four words.

use super::{ADD, Arm, MORE_WORK, WIDE, WORK};
use crate::write::encode::{Address, Assembler, Operand};
use crate::write::mir::{Float, Integer, Vector};

/// One for the result, and one for each input.
pub const SPARE: [u8; 4] = [28, 29, 30, 31];
/// Always holds 1, 2, 4 and 8.
pub const LANE_BITS: u8 = 27;

pub const DUP: u32 = 0x4e04_0c00;
pub const LD1R: u32 = 0x4d40_c800;
pub const STR: u32 = 0x3d80_0000;
const LDR: u32 = 0x3dc0_0000;
const AND: u32 = 0x4e20_1c00;
const ORR: u32 = 0x4ea0_1c00;
const USHL: u32 = 0x6ea0_4400;
const UZP2: u32 = 0x4e80_5800;
/// Between four `f16`s and floats.
const FCVTL: u32 = 0x0e21_7800;
const FCVTN: u32 = 0x0e21_6800;
/// Makes an operation on floats one on doubles.
const DOUBLE: u32 = 1 << 22;
/// Makes an operation that widens or narrows use the upper half of the narrow vector.
const UPPER: u32 = 1 << 30;

impl Arm {
    pub fn move_vector(&mut self, to: u8, from: Operand) {
        match from {
            Operand::Register(from) if from != to => self.emit(ORR, to, from, from),
            Operand::Memory(from) => self.transfer(LDR, 4, to, from),
            _ => {}
        }
    }

    /// For an input that is no vector, it gives `spare` with nothing in it.
    pub fn in_register(&mut self, operand: Operand, spare: u8) -> u8 {
        if let Operand::Register(reg) = operand {
            return reg;
        }
        self.move_vector(spare, operand);
        spare
    }

    pub fn make_lane_bits(&mut self) {
        for lane in 0..4 {
            self.copy(WORK, Operand::Immediate(1 << lane));
            // `ins`.
            self.emit(0x4e04_1c00 | lane << 19, LANE_BITS, WORK, 0);
        }
    }

    /// `umov`.
    pub fn read_lane(&mut self, to: u8, from: u8, lane: u32) {
        self.emit(0x0e04_3c00 | lane << 19, to, from, 0);
    }

    pub fn sum_lane_bits(&mut self, to: u8, from: Operand) {
        let work = SPARE[1];
        let from = self.in_register(from, work);
        self.emit(AND, work, from, LANE_BITS);
        // `addv`.
        self.emit(0x4eb1_b800, work, work, 0);
        self.read_lane(to, work, 0);
    }

    pub fn gather_words(&mut self, to: u8, start: Address, indices: Operand) {
        let indices = self.in_register(indices, SPARE[1]);
        let start = self.pointer(start);
        // Each lane's index is read before that lane is written, so the two may share a register.
        for lane in 0..4 {
            self.read_lane(MORE_WORK, indices, lane);
            self.emit(WIDE | ADD | 2 << 10, MORE_WORK, start, MORE_WORK);
            // `ld1`, of one lane.
            self.emit(
                0x0d40_8000 | lane >> 1 << 30 | (lane & 1) << 12,
                to,
                MORE_WORK,
                0,
            );
        }
    }

    fn shift_by(&mut self, op: Integer, to: u8, a: u8, by: u32) {
        // `shl`, `ushr` and `sshr`.
        let instruction = match op {
            Integer::ShiftLeft => 0x4f20_5400 | by << 16,
            Integer::ShiftRight => 0x6f20_0400 | (32 - by) << 16,
            _ => 0x4f20_0400 | (32 - by) << 16,
        };
        self.emit(instruction, to, a, 0);
    }

    fn integers(&mut self, op: Integer, to: u8, a: u8, mut b: u8) {
        let work = SPARE[3];
        if matches!(op, Integer::ShiftRight | Integer::ShiftRightSigned) {
            // `neg`, since a shift to the right is one to the left by a negative count.
            self.emit(0x6ea0_b800, work, b, 0);
            b = work;
        }
        let instruction = match op {
            Integer::Add => 0x4ea0_8400,
            Integer::Subtract => 0x6ea0_8400,
            Integer::Multiply => 0x4ea0_9c00,
            Integer::And => AND,
            Integer::Or => ORR,
            Integer::Xor => 0x6e20_1c00,
            Integer::ShiftLeft | Integer::ShiftRight => USHL,
            Integer::ShiftRightSigned => 0x4ea0_4400,
            Integer::MultiplyHigh => {
                let umull = 0x2ea0_c000;
                self.emit(umull | UPPER, work, a, b);
                self.emit(umull, to, a, b);
                return self.emit(UZP2, to, to, work);
            }
        };
        self.emit(instruction, to, a, b);
    }

    /// An instruction that changes `first`, and reads `a` and `b`, with its result in `to`.
    fn accumulate(&mut self, instruction: u32, to: u8, first: u8, a: u8, b: u8) {
        let is_in_the_way = to != first && (to == a || to == b);
        let work = if is_in_the_way { SPARE[0] } else { to };
        self.move_vector(work, Operand::Register(first));
        self.emit(instruction, work, a, b);
        self.move_vector(to, Operand::Register(work));
    }

    fn floats(&mut self, op: Float, size: u32, to: u8, [a, b, c]: [u8; 3]) {
        let (instruction, n, m) = match op {
            Float::Add => (0x4e20_d400, a, b),
            Float::Subtract => (0x4ea0_d400, a, b),
            Float::Multiply => (0x6e20_dc00, a, b),
            Float::Divide => (0x6e20_fc00, a, b),
            // `fminnm` and `fmaxnm`.
            Float::Minimum => (0x4ea0_c400, a, b),
            Float::Maximum => (0x4e20_c400, a, b),
            Float::MultiplyAdd => return self.accumulate(0x4e20_cc00 | size, to, c, a, b),
            Float::MultiplySubtract => return self.accumulate(0x4ea0_cc00 | size, to, c, a, b),
            Float::Root => (0x6ea1_f800, a, 0),
            Float::Round => (0x4e21_8800, a, 0),
            Float::Floor => (0x4e21_9800, a, 0),
            Float::Ceiling => (0x4ea1_8800, a, 0),
            Float::Truncate => (0x4ea1_9800, a, 0),
            Float::Equal => (0x4e20_e400, a, b),
            // `fcmgt` and `fcmge`.
            Float::Less => (0x6ea0_e400, b, a),
            Float::LessOrEqual => (0x6e20_e400, b, a),
        };
        self.emit(instruction | size, to, n, m);
    }

    pub fn on_vectors(&mut self, op: Vector, to: u8, inputs: [Operand; 3]) {
        let a = self.in_register(inputs[0], SPARE[1]);
        let b = self.in_register(inputs[1], SPARE[2]);
        let c = self.in_register(inputs[2], SPARE[3]);
        match (op, inputs[1]) {
            (Vector::Integer(op), Operand::Immediate(by)) => self.shift_by(op, to, a, by),
            (Vector::Integer(op), _) => self.integers(op, to, a, b),
            (Vector::Single(op), _) => self.floats(op, 0, to, [a, b, c]),
            (Vector::Double(op), _) => self.floats(op, DOUBLE, to, [a, b, c]),
            // `bic`.
            (Vector::AndNot, _) => self.emit(0x4e60_1c00, to, b, a),
            (Vector::SignedMinimum, _) => self.emit(0x4ea0_6c00, to, a, b),
            (Vector::SignedMaximum, _) => self.emit(0x4ea0_6400, to, a, b),
            (Vector::UnsignedMinimum, _) => self.emit(0x6ea0_6c00, to, a, b),
            (Vector::UnsignedMaximum, _) => self.emit(0x6ea0_6400, to, a, b),
            (Vector::Equal, _) => self.emit(0x6ea0_8c00, to, a, b),
            (Vector::Greater, _) => self.emit(0x4ea0_3400, to, a, b),
            // `bit`, `bif` and `bsl`.
            (Vector::Select, _) if to == c => self.emit(0x6ea0_1c00, to, b, a),
            (Vector::Select, _) if to == b => self.emit(0x6ee0_1c00, to, c, a),
            (Vector::Select, _) => self.accumulate(0x6e60_1c00, to, a, b, c),
            // `rev64`, and `ext` by 8 bytes.
            (Vector::SwapLanes(1), _) => self.emit(0x4ea0_0800, to, a, 0),
            (Vector::SwapLanes(_), _) => self.emit(0x6e00_4000, to, a, a),
            (Vector::FromInteger, _) => self.emit(0x4e21_d800, to, a, 0),
            (Vector::ToInteger, _) => self.emit(0x4ea1_b800, to, a, 0),
            (Vector::FromHalf, _) => {
                // `xtn`.
                self.emit(0x0e61_2800, to, a, 0);
                self.emit(FCVTL, to, to, 0);
            }
            (Vector::ToHalf, _) => {
                self.emit(FCVTN, to, a, 0);
                // `uxtl`.
                self.emit(0x2f10_a400, to, to, 0);
            }
            (Vector::ZipFirst, _) => self.emit(0x4e80_3800, to, a, b),
            (Vector::ZipSecond, _) => self.emit(0x4e80_7800, to, a, b),
            (Vector::UnzipLow, _) => self.emit(0x4e80_1800, to, a, b),
            (Vector::UnzipHigh, _) => self.emit(UZP2, to, a, b),
            (Vector::WidenFirst, _) => self.emit(FCVTL | DOUBLE, to, a, 0),
            (Vector::WidenSecond, _) => self.emit(FCVTL | DOUBLE | UPPER, to, a, 0),
            (Vector::Narrow, _) => {
                let work = SPARE[3];
                self.emit(FCVTN | DOUBLE, work, a, 0);
                self.emit(FCVTN | DOUBLE | UPPER, work, b, 0);
                self.move_vector(to, Operand::Register(work));
            }
        }
    }
}
