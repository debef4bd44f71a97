//! Products on the matrix unit.

use shaderkiln_info::amd::MatrixUnit;
use shaderkiln_ir::Value;
use shaderkiln_ir::native::{Elements, MatrixProduct};
use shaderkiln_ir::source::Diagnostic;

use super::{Parts, Selector};
use crate::isa::{Fields, Opcode, Opcode::*};
use crate::mir::{Bank, Inst, Kind, Operand, Temp};

fn opcode(unit: MatrixUnit, elements: Elements) -> Option<Opcode> {
    Some(match (unit, elements) {
        (MatrixUnit::RepeatedWmma, Elements::F16ToF32) => v_wmma_f32_16x16x16_f16,
        (MatrixUnit::RepeatedWmma, Elements::F16ToF16) => v_wmma_f16_16x16x16_f16,
        (MatrixUnit::RepeatedWmma, Elements::BF16ToF32) => v_wmma_f32_16x16x16_bf16,
        (MatrixUnit::RepeatedWmma, Elements::BytesToWords) => v_wmma_i32_16x16x16_iu8,
        (MatrixUnit::Wmma, Elements::F16ToF32) => v_wmma12_f32_16x16x16_f16,
        (MatrixUnit::Wmma, Elements::F16ToF16) => v_wmma12_f16_16x16x16_f16,
        (MatrixUnit::Wmma, Elements::BF16ToF32) => v_wmma12_f32_16x16x16_bf16,
        (MatrixUnit::Wmma, Elements::BytesToWords) => v_wmma12_i32_16x16x16_iu8,
        (MatrixUnit::Mfma, Elements::F16ToF32) => v_mfma_f32_16x16x16_f16,
        (MatrixUnit::Mfma, Elements::BF16ToF32) => v_mfma_f32_16x16x16_bf16,
        (MatrixUnit::Mfma, Elements::F32ToF32) => v_mfma_f32_16x16x4_f32,
        (MatrixUnit::Mfma, Elements::BytesToWords) => v_mfma_i32_16x16x32_i8,
        _ => return None,
    })
}

/// Up to four words of `run`, from `first` on.
fn words_from(run: Temp, first: u8) -> Parts {
    let word = |at: u8| (at < run.count).then(|| run.word(at).into());
    [0, 1, 2, 3].map(|at| word(first + at).unwrap_or_default())
}

impl Selector<'_> {
    pub(super) fn matrix_product(&mut self, value: Value) -> Result<Parts, Diagnostic> {
        let found = MatrixProduct::of(self.module, value)
            .and_then(|it| Some((opcode(self.chip.matrix_unit, it.elements)?, it)));
        let (opcode, product) = found.ok_or_else(|| self.refusal(value, "this product"))?;
        let [a, b, c] = [&product.a, &product.b, &product.c]
            .map(|values| values.iter().map(|&it| self.scalar(it)).collect::<Vec<_>>());
        let a = self.factor(opcode, &a);
        let b = self.factor(opcode, &b);
        // The result must be the addend's registers or none of them, so it is summed in place. The
        // copies go wherever the addend is not needed again.
        let sums = self
            .function
            .temp(Bank::Vector, c.len() as u8, Kind::Variable);
        let mut addend = Operand::ZERO;
        if c.iter().any(|&word| word != Operand::ZERO) {
            for (at, &word) in (0..).zip(&c) {
                self.copy(sums.word(at), word);
            }
            addend = sums.into();
        }
        let mut fields = Fields::default();
        if matches!(opcode, v_wmma_i32_16x16x16_iu8 | v_wmma12_i32_16x16x16_iu8) {
            // These take the signedness of their factors in the place of their negation.
            fields.neg = u8::from(product.is_signed[0]) | u8::from(product.is_signed[1]) << 1;
        }
        self.emit(Inst::machine(opcode, &[sums.into()], &[a, b, addend]).with(fields));
        Ok(words_from(sums, 0))
    }

    /// The sums after the first four.
    pub(super) fn matrix_rest(&mut self, value: Value) -> Result<Parts, Diagnostic> {
        let first = self.source(value, 0).temp();
        let first = first.ok_or_else(|| self.refusal(value, "this product"))?;
        Ok(words_from(self.function.run(first).temp, 4))
    }

    /// `words` in consecutive VGPRs, which every product of that factor shares.
    fn factor(&mut self, opcode: Opcode, words: &[Operand]) -> Operand {
        // A key has room for four operands, so longer factors are known by their halves.
        let key: Vec<Operand> = if words.len() > 4 {
            let halves = words.chunks(4);
            halves.map(|half| self.factor(opcode, half)).collect()
        } else {
            words.to_vec()
        };
        self.once(Inst::machine(opcode, &[], &key), |this| {
            this.join(Bank::Vector, words)
        })
    }
}
