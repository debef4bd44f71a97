//! Arithmetic on floats, and conversions. Negation and absolute values become modifiers of their
//! users.

use shaderkiln_ir::{Alu, Module, Op, Scalar, Value};

use super::Selector;
use crate::isa::{Fields, Opcode, Opcode::*};
use crate::mir::Operand;

/// A float operand with its modifiers.
#[derive(Clone, Copy)]
pub struct Signed {
    pub operand: Operand,
    pub neg: bool,
    pub abs: bool,
}

impl From<Operand> for Signed {
    fn from(operand: Operand) -> Signed {
        Signed {
            operand,
            neg: false,
            abs: false,
        }
    }
}

impl Signed {
    pub fn negated(self) -> Signed {
        Signed {
            neg: !self.neg,
            ..self
        }
    }

    pub fn absolute(self) -> Signed {
        Signed {
            neg: false,
            abs: true,
            ..self
        }
    }
}

/// One of the opcodes for 16, 32 and 64 bits.
pub fn for_width(scalar: Scalar, opcodes: [Opcode; 3]) -> Option<Opcode> {
    [Scalar::F16, Scalar::F32, Scalar::F64]
        .iter()
        .position(|&known| known == scalar)
        .map(|at| opcodes[at])
}

fn conversion(alu: Alu, from: Scalar, to: Scalar) -> Option<Opcode> {
    use Scalar::{F16, F32, F64, U32};
    Some(match (alu, from, to) {
        (Alu::FConvert, F16, F32) => v_cvt_f32_f16,
        (Alu::FConvert, F32, F16) => v_cvt_f16_f32,
        (Alu::FConvert, F64, F32) => v_cvt_f32_f64,
        (Alu::FConvert, F32, F64) => v_cvt_f64_f32,
        (Alu::ConvertFToS, F32, U32) => v_cvt_i32_f32,
        (Alu::ConvertFToU, F32, U32) => v_cvt_u32_f32,
        (Alu::ConvertFToS, F64, U32) => v_cvt_i32_f64,
        (Alu::ConvertFToU, F64, U32) => v_cvt_u32_f64,
        (Alu::ConvertSToF, U32, F32) => v_cvt_f32_i32,
        (Alu::ConvertUToF, U32, F32) => v_cvt_f32_u32,
        (Alu::ConvertSToF, U32, F64) => v_cvt_f64_i32,
        (Alu::ConvertUToF, U32, F64) => v_cvt_f64_u32,
        _ => return None,
    })
}

/// What lies under the negations and absolute values of `value`, and those as modifiers of nothing.
pub fn strip_sign(module: &Module, mut value: Value) -> (Value, Signed) {
    let mut sign = Signed::from(Operand::None);
    loop {
        match module[value].op {
            Op::Alu(Alu::FNegate) => sign.neg ^= !sign.abs,
            Op::Alu(Alu::FAbs) => sign.abs = true,
            _ => return (value, sign),
        }
        value = module.operand(value, 0);
    }
}

impl Selector<'_> {
    /// `value` as modifiers on what lies under its negations and absolute values.
    pub(super) fn signed(&self, value: Value) -> Signed {
        let (bare, sign) = strip_sign(self.module, value);
        Signed {
            operand: self.scalar(bare),
            ..sign
        }
    }

    pub(super) fn float_op(&mut self, opcode: Opcode, sources: &[Signed]) -> Operand {
        self.float_op_with(opcode, sources, Fields::default())
    }

    fn float_op_with(&mut self, opcode: Opcode, sources: &[Signed], mut fields: Fields) -> Operand {
        let mut operands = [Operand::None; 3];
        for (at, source) in sources.iter().enumerate() {
            operands[at] = source.operand;
            fields.neg |= u8::from(source.neg) << at;
            fields.abs |= u8::from(source.abs) << at;
        }
        self.op_with(opcode, &operands, fields)
    }

    pub(super) fn float(&mut self, value: Value, alu: Alu) -> Option<Operand> {
        let module = self.module;
        let operands = self.module.operands(value);
        let from = module.ty(operands[0]).component()?;
        let to = module.ty(value).component()?;
        if [from, to] == [Scalar::F16; 2]
            && let Some(result) = self.on_high_halves(value, alu)
        {
            return Some(result);
        }
        let mut sources: Vec<Signed> = operands
            .iter()
            .map(|&operand| self.signed(operand))
            .collect();
        let opcodes = match alu {
            Alu::FNegate | Alu::FAbs => return Some(self.with_sign(self.signed(value), to)),
            Alu::FAdd => [v_add_f16, v_add_f32, v_add_f64],
            Alu::FSub => {
                sources[1] = sources[1].negated();
                [v_add_f16, v_add_f32, v_add_f64]
            }
            Alu::FMul => [v_mul_f16, v_mul_f32, v_mul_f64],
            // GLSL lets `fma` round twice. Here that is the form with short encodings.
            Alu::Fma if self.chip.has_mad_f32 && self.function.flushes_denormals => {
                [v_fma_f16, v_mad_f32, v_fma_f64]
            }
            Alu::Fma => [v_fma_f16, v_fma_f32, v_fma_f64],
            Alu::FMin => [v_min_f16, v_min_f32, v_min_f64],
            Alu::FMax => [v_max_f16, v_max_f32, v_max_f64],
            Alu::Floor => [v_floor_f16, v_floor_f32, v_floor_f64],
            Alu::Ceil => [v_ceil_f16, v_ceil_f32, v_ceil_f64],
            Alu::Trunc => [v_trunc_f16, v_trunc_f32, v_trunc_f64],
            Alu::RoundEven => [v_rndne_f16, v_rndne_f32, v_rndne_f64],
            Alu::InverseSqrt => [v_rsq_f16, v_rsq_f32, v_rsq_f64],
            Alu::FDiv
                if module.constant_bits(operands[0])
                    == Some(shaderkiln_ir::eval::from_f64(to, 1.0)) =>
            {
                sources.remove(0);
                [v_rcp_f16, v_rcp_f32, v_rcp_f64]
            }
            Alu::Fract if to == Scalar::F32 => [v_fract_f32; 3],
            Alu::Sqrt if to == Scalar::F32 => [v_sqrt_f32; 3],
            Alu::Exp2 if to == Scalar::F32 => [v_exp_f32; 3],
            Alu::Log2 if to == Scalar::F32 => [v_log_f32; 3],
            Alu::FClamp if to == Scalar::F32 => {
                let raised = self.float_op(v_max_f32, &sources[..2]);
                return Some(self.float_op(v_min_f32, &[raised.into(), sources[2]]));
            }
            Alu::ConvertFToU | Alu::ConvertFToS if !self.divergence.is_divergent(value) => {
                let whole = self.float_op(conversion(alu, from, to)?, &sources);
                return Some(self.uniform(whole));
            }
            _ => return Some(self.float_op(conversion(alu, from, to)?, &sources)),
        };
        Some(self.float_op(for_width(to, opcodes)?, &sources))
    }

    /// Applies modifiers to the sign bit.
    fn with_sign(&mut self, source: Signed, scalar: Scalar) -> Operand {
        let sign = 1 << ((scalar.bits() - 1) % 32);
        let word = if scalar == Scalar::F64 {
            self.half(source.operand, 1)
        } else {
            source.operand
        };
        let word = match (source.neg, source.abs) {
            (false, false) => word,
            (true, false) => self.either(s_xor_b32, v_xor_b32, Operand::word(sign), word),
            (false, true) => self.and(word, Operand::word(sign - 1)),
            (true, true) => self.or(Operand::word(sign), word),
        };
        if scalar == Scalar::F64 {
            self.pair(self.half(source.operand, 0), word)
        } else {
            word
        }
    }

    pub(super) fn trigonometry(&mut self, value: Value, opcode: Opcode) -> Operand {
        let mut turns = self.signed(self.module.operand(value, 0));
        if self.chip.has_narrow_sine {
            turns = self.float_op(v_fract_f32, &[turns]).into();
        }
        self.float_op(opcode, &[turns])
    }
}
