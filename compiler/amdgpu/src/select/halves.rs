//! Arithmetic on the halves of words. A packed instruction picks a half of each source for each
//! half of its result, and may negate it, so most swizzles and signs cost nothing.

use shaderkiln_ir::{Alu, Intrinsic, Op, Value};

use super::Selector;
use super::float::strip_sign;
use crate::isa::{Fields, Opcode, Opcode::*, Type};
use crate::mir::Operand;

const SIGNS: u64 = 0x8000_8000;

/// An `f16` within a word.
#[derive(Clone, Copy)]
pub struct Half {
    pub word: Operand,
    pub is_high: bool,
}

/// A source of a packed instruction. Each array is for the low half of the result, and then the
/// high one.
#[derive(Clone, Copy)]
struct Swizzled {
    word: Operand,
    is_high: [bool; 2],
    is_negated: [bool; 2],
}

impl Swizzled {
    fn negated(self) -> Swizzled {
        Swizzled {
            is_negated: self.is_negated.map(|it| !it),
            ..self
        }
    }

    /// A constant takes its modifiers into its own bits. An inline constant has only a low half.
    fn folded(self) -> Swizzled {
        let Some(bits) = self.word.constant() else {
            return self;
        };
        let [low, high] = [0, 1].map(|side| {
            let half = bits >> (16 * u32::from(self.is_high[side])) & 0xffff;
            half ^ u64::from(self.is_negated[side]) << 15
        });
        let is_inline = low == high && Type::PackedF16.inline_code(low).is_some();
        Swizzled {
            word: Operand::Constant(if is_inline { low } else { low | high << 16 }),
            is_high: [false, !is_inline],
            is_negated: [false; 2],
        }
    }
}

/// The selector with which `v_perm_b32 high, low` takes a half from each.
pub fn half_selector(low_is_high: bool, high_is_high: bool) -> Operand {
    Operand::word(0x0504_0100 + 0x0202 * (u32::from(low_is_high) | u32::from(high_is_high) << 16))
}

impl Selector<'_> {
    /// Where the low 16 bits of `value` lie, under any conversions to and from bits.
    pub(super) fn half_of(&self, mut value: Value) -> Half {
        let module = self.module;
        while let Some(Intrinsic::HalfFromBits | Intrinsic::HalfToBits) =
            Intrinsic::of(module, value)
        {
            value = module.operand(value, 0);
        }
        let shifted = module.shifted_by_half(value, Alu::ShiftRightLogical);
        Half {
            word: self.scalar(shifted.unwrap_or(value)),
            is_high: shifted.is_some(),
        }
    }

    pub(super) fn pack_halves(&mut self, value: Value) -> Operand {
        let [low, high] = [0, 1].map(|at| self.half_of(self.module.operand(value, at)));
        if low.word == high.word && !low.is_high && high.is_high {
            return low.word;
        }
        if low.word.is_vector() || high.word.is_vector() {
            // `v_pack_b32_f16` needs no selector, but changes NaNs.
            let selector = half_selector(low.is_high, high.is_high);
            return self.op(v_perm_b32, &[high.word, low.word, selector]);
        }
        match [low.is_high, high.is_high] {
            [false, false] => self.op(s_pack_ll_b32_b16, &[low.word, high.word]),
            [false, true] => self.op(s_pack_lh_b32_b16, &[low.word, high.word]),
            [true, true] => self.op(s_pack_hh_b32_b16, &[low.word, high.word]),
            [true, false] => {
                let lowered = self.shift_right(low.word, Operand::word(16));
                self.op(s_pack_ll_b32_b16, &[lowered, high.word])
            }
        }
    }

    /// A pair, as modifiers on what lies under its negation and its swizzle.
    fn swizzled(&self, mut pair: Value) -> Swizzled {
        let module = self.module;
        let mut is_negated = [false; 2];
        if module[pair].op == Op::Alu(Alu::BitwiseXor)
            && let Some(signs) = module.constant_bits(module.operand(pair, 1))
            && signs & !SIGNS == 0
        {
            is_negated = [signs & 0xffff != 0, signs >> 16 != 0];
            pair = module.operand(pair, 0);
        }
        let halves = (Intrinsic::of(module, pair) == Some(Intrinsic::PackHalves))
            .then(|| [0, 1].map(|at| self.half_of(module.operand(pair, at))))
            .filter(|[low, high]| low.word == high.word);
        Swizzled {
            word: halves.map_or(self.scalar(pair), |[low, _]| low.word),
            is_high: halves.map_or([false, true], |both| both.map(|half| half.is_high)),
            is_negated,
        }
    }

    fn packed(&mut self, alu: Alu, sources: &mut [Swizzled]) -> Option<Operand> {
        let opcode: Opcode = match alu {
            Alu::FAdd => v_pk_add_f16,
            Alu::FSub => {
                sources[1] = sources[1].negated();
                v_pk_add_f16
            }
            Alu::FMul => v_pk_mul_f16,
            Alu::FMin => v_pk_min_f16,
            Alu::FMax => v_pk_max_f16,
            Alu::Fma => v_pk_fma_f16,
            _ => return None,
        };
        let mut operands = [Operand::None; 3];
        // An absent source has its usual bit.
        let mut fields = Fields {
            opsel_hi: 7 << sources.len() & 7,
            ..Fields::default()
        };
        for (at, source) in sources.iter().map(|it| it.folded()).enumerate() {
            operands[at] = source.word;
            fields.opsel |= u8::from(source.is_high[0]) << at;
            fields.opsel_hi |= u8::from(source.is_high[1]) << at;
            fields.neg |= u8::from(source.is_negated[0]) << at;
            fields.neg_hi |= u8::from(source.is_negated[1]) << at;
        }
        Some(self.op_with(opcode, &operands, fields))
    }

    /// An intrinsic that does `alu` on both halves of its operands.
    pub(super) fn pair_operation(&mut self, value: Value, alu: Alu) -> Operand {
        let operands = self.module.operands(value).iter();
        let mut sources: Vec<Swizzled> = operands.map(|&pair| self.swizzled(pair)).collect();
        self.packed(alu, &mut sources).expect("a packed operation")
    }

    /// Arithmetic on single halves of which one is high in its word. The packed instruction reads
    /// that with no shift, and gives the result twice.
    pub(super) fn on_high_halves(&mut self, value: Value, alu: Alu) -> Option<Operand> {
        let module = self.module;
        let source = |&operand: &Value| {
            let (bare, sign) = strip_sign(module, operand);
            let half = self.half_of(bare);
            (!sign.abs).then_some(Swizzled {
                word: half.word,
                is_high: [half.is_high; 2],
                is_negated: [sign.neg; 2],
            })
        };
        let sources = module.operands(value).iter().map(source);
        let mut sources: Vec<Swizzled> = sources.collect::<Option<_>>()?;
        sources.iter().find(|source| source.is_high[0])?;
        self.packed(alu, &mut sources)
    }
}
