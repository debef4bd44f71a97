//! Two halves in one word, which `ptxas` keeps there if it is told in these forms.

use shaderkiln_ir::{Alu, Intrinsic, Value};

use crate::writer::{Kind, Outcome, Register, Writer, compute, emit};

impl Writer<'_> {
    /// `None` if the intrinsic is not about pairs.
    pub fn pair(&mut self, intrinsic: Intrinsic, value: Value) -> Outcome<Option<Register>> {
        let mnemonic = match intrinsic {
            Intrinsic::HalfFromBits => return self.half(self.module.operand(value, 0)).map(Some),
            Intrinsic::PackHalves => "mov",
            Intrinsic::PairAdd => "add.rn",
            Intrinsic::PairSub => "sub.rn",
            Intrinsic::PairMul => "mul.rn",
            Intrinsic::PairFma => "fma.rn",
            Intrinsic::PairMin => "min",
            Intrinsic::PairMax => "max",
            _ => return Ok(None),
        };
        // These take no constants.
        let mut operands = Vec::new();
        for &operand in self.module.operands(value) {
            operands.push(self.register(operand)?.to_string());
        }
        Ok(Some(match (mnemonic, &operands[..]) {
            ("mov", [low, high]) => self.join(low, high),
            ("min" | "max", [a, b]) if self.architecture.capability < (8, 0) => {
                let [a, b] = [a, b].map(|pair| self.split(pair).map(|half| half.to_string()));
                let [low, high] = [0, 1].map(|at| self.wide_extreme(mnemonic, &a[at], &b[at]));
                self.join(&low.to_string(), &high.to_string())
            }
            _ => {
                let operands = operands.join(", ");
                compute!(self, Kind::Word, "{mnemonic}.f16x2", "{operands}")
            }
        }))
    }

    /// The `min` or `max` of two halves by way of `float`. PTX ISA, "Half Precision Floating Point
    /// Instructions: min": their own needs sm_80.
    pub fn wide_extreme(&mut self, which: &str, a: &str, b: &str) -> Register {
        let [a, b] = [a, b].map(|half| compute!(self, Kind::Word, "cvt.f32.f16", "{half}"));
        let wide = compute!(self, Kind::Word, "{which}.f32", "{a}, {b}");
        compute!(self, Kind::Half, "cvt.rn.f16.f32", "{wide}")
    }

    /// The low half of `word`.
    fn half(&mut self, word: Value) -> Outcome<Register> {
        let shifted = self.module.shifted_by_half(word, Alu::ShiftRightLogical);
        let pair = self.register(shifted.unwrap_or(word))?;
        Ok(self.split(&pair.to_string())[usize::from(shifted.is_some())])
    }

    fn split(&mut self, pair: &str) -> [Register; 2] {
        let [low, high] = [(); 2].map(|()| self.fresh(Kind::Half));
        emit!(self, "mov.b32 {{{low}, {high}}}, {pair}");
        [low, high]
    }

    fn join(&mut self, low: &str, high: &str) -> Register {
        compute!(self, Kind::Word, "mov.b32", "{{{low}, {high}}}")
    }
}
