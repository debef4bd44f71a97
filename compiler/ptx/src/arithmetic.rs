//! Arithmetic, logic and conversions.
//!
//! Sums and products name their rounding, which stops the driver from fusing them: the passes have
//! fused all that may be.

use shaderkiln_ir::Alu::{self, *};
use shaderkiln_ir::{Flags, Intrinsic, Scalar, Type, Value};

use crate::writer::{Kind, Outcome, Register, Writer, compute, emit, list};

/// The name of a scalar type, if that is an integer then as a signed or an unsigned one.
fn type_name(ty: Type, is_signed: bool) -> String {
    let scalar = ty.component().unwrap_or(Scalar::U64);
    let letter = if scalar.is_float() {
        'f'
    } else if is_signed {
        's'
    } else {
        'u'
    };
    format!("{letter}{}", scalar.bits())
}

/// The test that a comparison makes, and whether it is of signed integers.
fn comparison(op: Alu) -> Option<(&'static str, bool)> {
    let test = match op {
        IEqual | FOrdEqual => "eq",
        INotEqual => "ne",
        ULessThan | SLessThan | FOrdLessThan => "lt",
        ULessThanEqual | SLessThanEqual | FOrdLessThanEqual => "le",
        UGreaterThan | SGreaterThan | FOrdGreaterThan => "gt",
        UGreaterThanEqual | SGreaterThanEqual | FOrdGreaterThanEqual => "ge",
        FUnordNotEqual => "neu",
        FUnordLessThan => "ltu",
        FUnordLessThanEqual => "leu",
        FUnordGreaterThan => "gtu",
        FUnordGreaterThanEqual => "geu",
        _ => return None,
    };
    Some((
        test,
        matches!(
            op,
            SLessThan | SLessThanEqual | SGreaterThan | SGreaterThanEqual
        ),
    ))
}

impl Writer<'_> {
    /// The mnemonic of an operation that is one instruction with the same operands.
    fn mnemonic(&self, op: Alu, value: Value) -> Option<String> {
        let inst = self.module[value];
        let from = self.module.ty(self.module.operand(value, 0));
        let bits = self.kind(from).ok()?.bits();
        let is_single = from == Type::F32;
        let ([u, s], [to_u, to_s]) = [from, inst.ty]
            .map(|ty| [false, true].map(|sign| type_name(ty, sign)))
            .into();
        // Only `float` has approximate forms, which are within Vulkan's precision.
        let is_exact = !is_single || inst.flags.has(Flags::PRECISE);
        if let Some((test, is_signed)) = comparison(op) {
            return Some(format!("setp.{test}.{}", if is_signed { s } else { u }));
        }
        let (name, ty) = match op {
            IAdd => ("add", &*s),
            ISub => ("sub", &*s),
            IMul => ("mul.lo", &*s),
            SNegate | FNegate => ("neg", &*s),
            SAbs | FAbs => ("abs", &*s),
            UMin | FMin => ("min", &*u),
            UMax | FMax => ("max", &*u),
            SMin => ("min", &*s),
            SMax => ("max", &*s),
            UDiv => ("div", &*u),
            UMod => ("rem", &*u),
            SDiv => ("div", &*s),
            SRem => ("rem", &*s),
            Not | LogicalNot => ("not", bits),
            BitwiseAnd | LogicalAnd => ("and", bits),
            BitwiseOr | LogicalOr => ("or", bits),
            BitwiseXor | LogicalNotEqual => ("xor", bits),
            ShiftLeftLogical => ("shl", bits),
            ShiftRightLogical => ("shr", &*u),
            ShiftRightArithmetic => ("shr", &*s),
            BitCount => ("popc", bits),
            BitReverse => ("brev", bits),
            FindUMsb => ("bfind", &*u),
            BitFieldUExtract => ("bfe", &*u),
            BitFieldSExtract => ("bfe", &*s),
            FAdd => ("add.rn", &*u),
            FSub => ("sub.rn", &*u),
            FMul => ("mul.rn", &*u),
            Fma => ("fma.rn", &*u),
            FDiv => (if is_exact { "div.rn" } else { "div.full" }, &*u),
            Sqrt => (
                if is_exact {
                    "sqrt.rn"
                } else {
                    "sqrt.approx.ftz"
                },
                &*u,
            ),
            InverseSqrt => (
                if is_single {
                    "rsqrt.approx.ftz"
                } else {
                    "rsqrt.approx"
                },
                &*u,
            ),
            Exp2 if is_single => ("ex2.approx.ftz", &*u),
            Log2 if is_single => ("lg2.approx.ftz", &*u),
            Sin if is_single => ("sin.approx.ftz", &*u),
            Cos if is_single => ("cos.approx.ftz", &*u),
            _ => {
                // Rounding to a whole number is a conversion too. PTX asks for a rounding mode
                // exactly where a result may be inexact.
                let (rounding, to, from) = match op {
                    Floor => (".rmi", to_u, u),
                    Ceil => (".rpi", to_u, u),
                    RoundEven => (".rni", to_u, u),
                    Trunc | ConvertFToU => (".rzi", to_u, u),
                    ConvertFToS => (".rzi", to_s, u),
                    ConvertUToF => (".rn", to_u, u),
                    ConvertSToF => (".rn", to_u, s),
                    UConvert => ("", to_u, u),
                    SConvert => ("", to_s, s),
                    FConvert => (
                        if inst.ty.component() < from.component() {
                            ".rn"
                        } else {
                            ""
                        },
                        to_u,
                        u,
                    ),
                    _ => return None,
                };
                return Some(format!("cvt{rounding}.{to}.{from}"));
            }
        };
        Some(format!("{name}.{ty}"))
    }

    fn operands(&mut self, value: Value) -> Outcome<Vec<String>> {
        self.module
            .operands(value)
            .iter()
            .map(|&operand| self.operand(operand))
            .collect()
    }

    pub fn alu(&mut self, op: Alu, value: Value) -> Outcome<Vec<Register>> {
        let ty = self.module.ty(value);
        let values = self.module.operands(value);
        let kind = self.kind(ty)?;
        // Registers have only a width, so nothing happens unless words are joined or split.
        if op == Bitcast {
            let parts = self.registers(values[0])?;
            if parts.len() == ty.rows() as usize {
                return Ok(parts);
            }
            let results: Vec<Register> = (0..ty.rows()).map(|_| self.fresh(kind)).collect();
            emit!(self, "mov.b64 {}, {}", list(&results), list(&parts));
            return Ok(results);
        }
        let mut operands = self.operands(value)?;
        let name = type_name(ty, true);
        if let (ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic, Some(scalar)) =
            (op, ty.component())
        {
            // PTX clamps a count. Vulkan's drivers wrap it, and shaders that rotate rely on that.
            let count = &operands[1];
            let most = scalar.bits() - 1;
            operands[1] = match self.constant(values[1]) {
                Some(count) => (count as u32 & most).to_string(),
                None => compute!(self, Kind::Word, "and.b32", "{count}, {most}").to_string(),
            };
        }
        let is_unit_range = || {
            self.constant(values[1]) == Some(0)
                && self.constant(values[2]) == Some(1f32.to_bits().into())
        };
        Ok(vec![match (op, kind, &operands[..]) {
            // `selp` has no form for predicates.
            (Select, Kind::Predicate, [condition, yes, no]) => {
                let result = compute!(self, kind, "mov.pred", "{no}");
                emit!(self, "@{condition} mov.pred {result}, {yes}");
                result
            }
            (Select, Kind::Half, [condition, yes, no]) => {
                compute!(self, kind, "selp.b16", "{yes}, {no}, {condition}")
            }
            (Select, _, [condition, yes, no]) => {
                compute!(self, kind, "selp.{name}", "{yes}, {no}, {condition}")
            }
            (LogicalEqual, _, [a, b]) => {
                let differ = compute!(self, kind, "xor.pred", "{a}, {b}");
                compute!(self, kind, "not.pred", "{differ}")
            }
            (FindILsb, Kind::Word, [x]) => self.lowest_bit(x),
            (Fract, _, [x]) => {
                let floor = compute!(self, kind, "cvt.rmi.{name}.{name}", "{x}");
                compute!(self, kind, "sub.rn.{name}", "{x}, {floor}")
            }
            (FClamp, Kind::Word, [x, _, _]) if is_unit_range() => {
                compute!(self, kind, "cvt.sat.f32.f32", "{x}")
            }
            (FClamp | SClamp, _, [x, low, high]) => {
                let raised = compute!(self, kind, "max.{name}", "{x}, {low}");
                compute!(self, kind, "min.{name}", "{raised}, {high}")
            }
            // PTX 6.3 has no `abs.f16`.
            (FAbs, Kind::Half, [x]) => compute!(self, kind, "and.b16", "{x}, 32767"),
            (FMin | FMax, Kind::Half, [a, b]) if self.architecture.capability < (8, 0) => {
                self.wide_extreme(if op == FMin { "min" } else { "max" }, a, b)
            }
            _ => {
                let mnemonic = self.mnemonic(op, value);
                let operands = operands.join(", ");
                let mnemonic = mnemonic.ok_or_else(|| self.unsupported(value))?;
                compute!(self, kind, "{mnemonic}", "{operands}")
            }
        }])
    }

    /// The number of the lowest set bit of a word, or -1.
    pub fn lowest_bit(&mut self, word: &str) -> Register {
        let reversed = compute!(self, Kind::Word, "brev.b32", "{word}");
        compute!(self, Kind::Word, "bfind.shiftamt.u32", "{reversed}")
    }

    /// An intrinsic that is a function of its operands.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, value: Value) -> Outcome<Register> {
        let ty = self.module.ty(value);
        let mnemonic = match intrinsic {
            Intrinsic::UMulHigh | Intrinsic::SMulHigh => {
                format!("mul.hi.{}", type_name(ty, intrinsic == Intrinsic::SMulHigh))
            }
            Intrinsic::UDot4 => "dp4a.u32.u32".into(),
            Intrinsic::SDot4 => "dp4a.s32.s32".into(),
            Intrinsic::SUDot4 => "dp4a.s32.u32".into(),
            Intrinsic::HalfToBits => "cvt.u32.u16".into(),
            _ => {
                return self
                    .pair(intrinsic, value)?
                    .ok_or_else(|| self.unsupported(value));
            }
        };
        let kind = self.kind(ty)?;
        let operands = self.operands(value)?.join(", ");
        Ok(compute!(self, kind, "{mnemonic}", "{operands}"))
    }
}
