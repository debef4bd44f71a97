//! Products on the tensor cores (PTX ISA, "Warp Level Matrix Multiply-Accumulate Instructions").

use shaderkiln_ir::Value;
use shaderkiln_ir::native::{Elements, MatrixProduct};

use crate::writer::{Kind, Outcome, Register, Writer, emit};

/// The first version of PTX with the shapes that are used here.
pub const FIRST_VERSION: &str = "6.5";

impl Writer<'_> {
    /// One `mma.sync`. It waits for the whole warp by itself, so it needs no mask.
    pub fn matrix_product(&mut self, value: Value) -> Outcome<Vec<Register>> {
        let product = MatrixProduct::of(self.module, value).ok_or("a product lacks operands")?;
        let [a, b] = product.is_signed.map(|it| if it { "s8" } else { "u8" });
        let (sums, factors, per_register) = match product.elements {
            Elements::F16ToF32 => ("f32", ["f16"; 2], 2),
            Elements::F16ToF16 => ("f16", ["f16"; 2], 2),
            Elements::BF16ToF32 => ("f32", ["bf16"; 2], 2),
            Elements::BytesToWords => ("s32", [a, b], 4),
            Elements::F32ToF32 => return Err(self.unsupported(value)),
        };
        // Four threads share each of B's eight columns, and each of A's rows.
        let depth = 4 * per_register * product.b.len();
        let rows = 8 * product.a.len() / product.b.len();
        let mut registers = |values: &[Value]| {
            let all = values.iter().map(|&it| self.register(it));
            all.collect::<Outcome<Vec<_>>>().map(|all| vector(&all))
        };
        let a = registers(&product.a)?;
        let b = registers(&product.b)?;
        let c = registers(&product.c)?;
        let results: Vec<Register> = product.c.iter().map(|_| self.fresh(Kind::Word)).collect();
        emit!(
            self,
            "mma.sync.aligned.m{rows}n8k{depth}.row.col.{sums}.{}.{sums} {}, {a}, {b}, {c}",
            factors.join("."),
            vector(&results)
        );
        self.multiplies_matrices = true;
        Ok(results)
    }
}

/// Registers in braces, which `mma` wants even around one.
fn vector(registers: &[Register]) -> String {
    let names: Vec<String> = registers.iter().map(Register::to_string).collect();
    format!("{{{}}}", names.join(", "))
}
