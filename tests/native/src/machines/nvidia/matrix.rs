//! `mma.sync`, from the formulae in the PTX manual's sections "Matrix Fragments for mma".
//!
//! Products are added in order, in `f32`. The hardware's order and rounding are its own.

use shaderkiln_ir::Scalar;
use shaderkiln_ir::eval::{from_f64, to_f64};

use super::memory::Datum;
use super::parse::Instruction;

const COLUMNS: usize = 8;

/// One thread's registers of A, B and C.
pub type Fragments = [Vec<Datum>; 3];

struct Form {
    rows: usize,
    depth: usize,
    /// Those of A, B and C. D's are C's.
    scalars: [Scalar; 3],
}

impl Form {
    fn of(instruction: &Instruction) -> Option<Form> {
        use Scalar::*;
        let mnemonic = instruction.text.split_whitespace().next()?;
        let words: Vec<&str> = mnemonic.split('.').collect();
        let ["mma", "sync", "aligned", shape, "row", "col", d, a, b, c] = words[..] else {
            return None;
        };
        let byte = |name| if name == "s8" { I8 } else { U8 };
        let scalars = match (shape, a, b, c) {
            ("m16n8k8" | "m16n8k16", "f16", "f16", "f16") => [F16, F16, F16],
            ("m16n8k8" | "m16n8k16", "f16", "f16", "f32") => [F16, F16, F32],
            ("m16n8k8" | "m16n8k16", "bf16", "bf16", "f32") => [BF16, BF16, F32],
            ("m8n8k16" | "m16n8k16" | "m16n8k32", "s8" | "u8", "s8" | "u8", "s32") => {
                [byte(a), byte(b), I32]
            }
            _ => return None,
        };
        let (rows, depth) = shape[1..].split_once("n8k").filter(|_| c == d)?;
        Some(Form {
            rows: rows.parse().ok()?,
            depth: depth.parse().ok()?,
            scalars,
        })
    }

    /// The row and the column of a thread's element `i` of A, B or C.
    fn place(&self, which: usize, lane: usize, i: usize) -> (usize, usize) {
        let group = lane >> 2;
        let thread = lane % 4;
        let are_bytes = self.scalars[0].bits() == 8;
        match which {
            0 if are_bytes => (group + 8 * (i / 4 % 2), thread * 4 + (i & 3) + 16 * (i / 8)),
            0 => (group + 8 * (i / 2 % 2), thread * 2 + (i & 1) + 8 * (i / 4)),
            1 if are_bytes => (thread * 4 + (i & 3) + 16 * (i / 4), group),
            1 => (thread * 2 + (i & 1) + 8 * (i / 2), group),
            _ => (group + 8 * (i / 2), thread * 2 + (i & 1)),
        }
    }

    /// A, B or C by rows, or `None` if a thread gives the wrong number of registers.
    fn gather(&self, which: usize, warp: &[Fragments]) -> Option<Vec<Vec<Datum>>> {
        let [rows, columns] = [
            [self.rows, self.depth],
            [self.depth, COLUMNS],
            [self.rows, COLUMNS],
        ][which];
        let scalar = self.scalars[which];
        let bits = scalar.bits() as usize;
        let count = rows * columns / warp.len();
        let mut matrix = vec![vec![None; columns]; rows];
        for (lane, thread) in warp.iter().enumerate() {
            let registers = Some(&thread[which]).filter(|it| it.len() * 32 == count * bits)?;
            for i in 0..count {
                let (row, column) = self.place(which, lane, i);
                let word = registers[i * bits / 32];
                matrix[row][column] = word.map(|it| it >> (i * bits % 32) & scalar.mask());
            }
        }
        Some(matrix)
    }

    /// `sum + a * b`. A float sum is the bits of an `f32`.
    fn add_product(&self, sum: u64, a: u64, b: u64) -> u64 {
        let [left, right, _] = self.scalars;
        if left.is_integer() {
            let whole = |scalar: Scalar, bits| match scalar.is_signed() {
                true => scalar.sign_extend(bits) as u64,
                false => bits,
            };
            return sum.wrapping_add(whole(left, a).wrapping_mul(whole(right, b)));
        }
        let sum =
            (to_f64(left, a) as f32).mul_add(to_f64(right, b) as f32, f32::from_bits(sum as u32));
        sum.to_bits().into()
    }
}

/// Each thread's registers of D, or `None` if the instruction is not known.
pub fn multiply(instruction: &Instruction, warp: &[Fragments]) -> Option<Vec<Vec<Datum>>> {
    let form = Form::of(instruction)?;
    let a = form.gather(0, warp)?;
    let b = form.gather(1, warp)?;
    let c = form.gather(2, warp)?;
    let scalar = form.scalars[2];
    let convert = |bits, from, to| match scalar {
        Scalar::F16 => from_f64(to, to_f64(from, bits)),
        _ => bits & scalar.mask(),
    };
    let element = |(row, column): (usize, usize)| {
        let mut sum = convert(c[row][column]?, scalar, Scalar::F32);
        for (left, right) in a[row].iter().zip(&b) {
            sum = form.add_product(sum, (*left)?, right[column]?);
        }
        Some(convert(sum, Scalar::F32, scalar))
    };
    let per_register = 32 / scalar.bits() as usize;
    let register = |lane: usize, number: usize| {
        (0..per_register).try_fold(0, |word, at| {
            let bits = element(form.place(2, lane, number * per_register + at))?;
            Some(word | bits << (16 * at))
        })
    };
    let registers = |lane: usize| {
        (0..warp[lane][2].len())
            .map(|it| register(lane, it))
            .collect()
    };
    Some((0..warp.len()).map(registers).collect())
}
