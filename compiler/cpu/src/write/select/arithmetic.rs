//! The operations that are functions of their operands, lane by lane.

use shaderkiln_ir::Alu::{self, *};
use shaderkiln_ir::{Intrinsic, Op, Scalar, Value};

use super::{Row, Selector, word_count};
use crate::write::build::Builder;
use crate::write::mir::{Condition, Float, Integer};
use crate::write::wide::Pair;
use crate::write::word::Word;

/// One operation on one chunk.
#[derive(Clone, Copy)]
struct Operation {
    /// The type of the first operand.
    from: Scalar,
    to: Scalar,
    operands: [Pair; 3],
}

impl Selector<'_> {
    /// `None` if `value` is no such operation.
    pub fn arithmetic(&self, value: Value) -> Option<Vec<Row>> {
        let module = self.module;
        let mut operands = [value; 3];
        let count = module.operands(value).len();
        operands
            .get_mut(..count)?
            .copy_from_slice(module.operands(value));
        let from = module.ty(operands[0]).component()?;
        let to = module.ty(value).component()?;
        // A negated factor is free.
        let is_negated = |it: &Value| module[*it].op == Op::Alu(FNegate);
        let negated = operands[..2].iter().position(is_negated);
        let negated = negated.filter(|_| module[value].op == Op::Alu(Fma));
        if let Some(at) = negated {
            operands[at] = module.operand(operands[at], 0);
        }

        let mut rows = vec![Vec::new(); word_count(module.ty(value))];
        let mut last: Option<([Pair; 3], Pair)> = None;
        for chunk in 0..self.layout.chunks() {
            let mut pairs = [[Word::ZERO; 2]; 3];
            for at in 0..count {
                pairs[at] = self.pair(operands[at], chunk);
            }
            let operation = Operation {
                from,
                to,
                operands: pairs,
            };
            let result = match (last, module[value].op) {
                (Some((known, result)), _) if known == pairs => result,
                _ if negated.is_some() => self.code.float(Float::MultiplySubtract, to, &pairs),
                (_, Op::Alu(op)) => operation.alu(self.code, op)?,
                _ => operation.intrinsic(self.code, Intrinsic::of(module, value)?)?,
            };
            last = Some((pairs, result));
            for (row, word) in rows.iter_mut().zip(result) {
                row.push(word);
            }
        }
        Some(rows)
    }
}

fn shift(op: Alu) -> Option<Integer> {
    match op {
        ShiftLeftLogical => Some(Integer::ShiftLeft),
        ShiftRightLogical => Some(Integer::ShiftRight),
        ShiftRightArithmetic => Some(Integer::ShiftRightSigned),
        _ => None,
    }
}

fn comparison(op: Alu) -> Option<Condition> {
    Some(match op {
        IEqual => Condition::Equal,
        INotEqual => Condition::NotEqual,
        ULessThan => Condition::Below,
        ULessThanEqual => Condition::BelowOrEqual,
        UGreaterThan => Condition::Above,
        UGreaterThanEqual => Condition::AboveOrEqual,
        SLessThan => Condition::Less,
        SLessThanEqual => Condition::LessOrEqual,
        SGreaterThan => Condition::Greater,
        SGreaterThanEqual => Condition::GreaterOrEqual,
        _ => return None,
    })
}

fn narrow(word: Word) -> Pair {
    [word, Word::ZERO]
}

impl Operation {
    fn intrinsic(self, code: &Builder, intrinsic: Intrinsic) -> Option<Pair> {
        let [[a, _], [b, _], _] = self.operands;
        Some(narrow(match (intrinsic, self.from) {
            (Intrinsic::UMulHigh, Scalar::U32) => code.high_product(a, b),
            (Intrinsic::SMulHigh, Scalar::U32) => code.signed_high_product(a, b),
            (Intrinsic::HalfToBits, _) => a,
            (Intrinsic::HalfFromBits, _) => code.and(a, Word::of(0xffff)),
            _ => return None,
        }))
    }

    fn alu(self, code: &Builder, op: Alu) -> Option<Pair> {
        let [a, b, c] = self.operands;
        Some(match (op, self.from) {
            (Select, _) => [0, 1].map(|at| match (b[at], c[at]) {
                (yes, no) if yes == no => yes,
                (yes, no) if self.to.is_float() => code.select_lanes(a[0], yes, no),
                (yes, no) => code.select(a[0], yes, no),
            }),
            (_, Scalar::F16 | Scalar::F32 | Scalar::F64) => self.on_floats(code, op)?,
            (IAdd, Scalar::U64) => code.add_pairs(a, b),
            (ISub, Scalar::U64) => code.subtract_pairs(a, b),
            (SNegate, Scalar::U64) => code.subtract_pairs([Word::ZERO; 2], a),
            (_, Scalar::U64) => code.shift_pair(shift(op)?, a, b[0]),
            (ConvertSToF | ConvertUToF, _) if self.to != Scalar::F16 => {
                code.float_of_word(self.to, a[0], op == ConvertSToF)
            }
            _ => narrow(on_words(code, op, [a[0], b[0], c[0]])?),
        })
    }

    fn on_floats(self, code: &Builder, op: Alu) -> Option<Pair> {
        let format = self.from;
        let [a, b, c] = self.operands;
        let apply = |op, operands: &[Pair]| code.float(op, format, operands);
        let holds = |op, a, b| narrow(apply(op, &[a, b])[0]);
        let fails = |op, a, b| narrow(code.not(holds(op, a, b)[0]));
        let extreme = |op, a, b| code.float_extreme(op, format, a, b);
        let is_single = format == Scalar::F32;
        Some(match op {
            FAdd => apply(Float::Add, &[a, b]),
            FSub => apply(Float::Subtract, &[a, b]),
            FMul => apply(Float::Multiply, &[a, b]),
            FDiv => apply(Float::Divide, &[a, b]),
            Fma => apply(Float::MultiplyAdd, &[a, b, c]),
            FNegate => code.change_sign(Integer::Xor, format, a),
            FAbs => code.change_sign(Integer::And, format, a),
            FMin => extreme(Float::Minimum, a, b),
            FMax => extreme(Float::Maximum, a, b),
            FClamp => extreme(Float::Minimum, extreme(Float::Maximum, a, b), c),
            Floor => apply(Float::Floor, &[a]),
            Ceil => apply(Float::Ceiling, &[a]),
            Trunc => apply(Float::Truncate, &[a]),
            RoundEven => apply(Float::Round, &[a]),
            Fract => apply(Float::Subtract, &[a, apply(Float::Floor, &[a])]),
            Sqrt => apply(Float::Root, &[a]),
            InverseSqrt if is_single => {
                let one = narrow(Word::of_float(1.0));
                apply(Float::Divide, &[one, apply(Float::Root, &[a])])
            }
            Exp2 if is_single => narrow(code.exp2(a[0])),
            Log2 if is_single => narrow(code.log2(a[0])),
            Sin | Cos if is_single => narrow(code.sine(a[0], (op == Cos).into())),
            FOrdEqual => holds(Float::Equal, a, b),
            FOrdLessThan => holds(Float::Less, a, b),
            FOrdLessThanEqual => holds(Float::LessOrEqual, a, b),
            FOrdGreaterThan => holds(Float::Less, b, a),
            FOrdGreaterThanEqual => holds(Float::LessOrEqual, b, a),
            FUnordNotEqual => fails(Float::Equal, a, b),
            FUnordLessThan => fails(Float::LessOrEqual, b, a),
            FUnordLessThanEqual => fails(Float::Less, b, a),
            FUnordGreaterThan => fails(Float::LessOrEqual, a, b),
            FUnordGreaterThanEqual => fails(Float::Less, a, b),
            FConvert if is_single != (self.to == Scalar::F32) => code.convert(format, self.to, a),
            ConvertFToS | ConvertFToU if format != Scalar::F16 && self.to == Scalar::U32 => {
                narrow(code.word_of_float(format, a, op == ConvertFToS))
            }
            _ => return None,
        })
    }
}

/// An operation on words or conditions.
fn on_words(code: &Builder, op: Alu, [a, b, c]: [Word; 3]) -> Option<Word> {
    Some(match op {
        IAdd => code.add(a, b),
        ISub => code.subtract(a, b),
        IMul => code.multiply(a, b),
        SNegate => code.subtract(Word::ZERO, a),
        SAbs => code.absolute(a),
        Not | LogicalNot => code.not(a),
        BitwiseAnd | LogicalAnd => code.and(a, b),
        BitwiseOr | LogicalOr => code.or(a, b),
        BitwiseXor | LogicalNotEqual => code.xor(a, b),
        LogicalEqual => code.not(code.xor(a, b)),
        UMin => code.extreme(Condition::Below, a, b),
        UMax => code.extreme(Condition::Above, a, b),
        SMin => code.extreme(Condition::Less, a, b),
        SMax => code.extreme(Condition::Greater, a, b),
        SClamp => code.extreme(Condition::Less, code.extreme(Condition::Greater, a, b), c),
        BitCount => code.count_bits(a),
        BitReverse => code.reverse_bits(a),
        FindILsb => code.lowest_bit(a),
        FindUMsb => code.highest_bit(a),
        BitFieldUExtract | BitFieldSExtract => code.field(a, b, c, op == BitFieldSExtract),
        _ => match shift(op) {
            Some(shift) => code.shift(shift, a, b),
            None => code.compare(comparison(op)?, a, b),
        },
    })
}
