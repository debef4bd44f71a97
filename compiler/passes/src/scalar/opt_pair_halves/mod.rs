//! Does two operations on `f16` as one, on a word that holds both.
//!
//! ```text
//! x = low(a) * low(b)
//! y = high(a) * low(b)       =>     store PairMul a, PackHalves(low(b), low(b))
//! store bits(x) | bits(y) << 16
//! ```
//!
//! The pairs are first [chosen](choose), among operations and among label parameters. Each then
//! becomes one word, and whatever reads only a half takes that from the word again.

mod choose;

use shaderkiln_ir::{Alu, Flags, Intrinsic, Label, Module, Op, Type, Value};

use self::choose::{Half, Pairs, strip_sign};
use super::code::{Code, F16, Term};
use crate::context::Context;
use crate::edit::{Builder, rewrite_region};
use crate::pass::{Body, Pass, Role};
use crate::table::Table;

pub const PASS: Pass = Pass {
    name: "opt_pair_halves",
    role: Role::Optional,
    body: Body::Module(run),
};

const SIGN: u64 = 0x8000;

/// The operation on pairs that does `alu` twice.
fn paired(alu: Alu) -> Option<Intrinsic> {
    Some(match alu {
        Alu::FAdd => Intrinsic::PairAdd,
        Alu::FSub => Intrinsic::PairSub,
        Alu::FMul => Intrinsic::PairMul,
        Alu::FMin => Intrinsic::PairMin,
        Alu::FMax => Intrinsic::PairMax,
        Alu::Fma => Intrinsic::PairFma,
        _ => return None,
    })
}

/// The two halves of which `value` is the word, as `words::pack` writes that.
fn packed_halves(module: &Module, value: Value) -> Option<[Value; 2]> {
    let (Op::Alu(Alu::BitwiseOr), &[a, b]) = (module[value].op, module.operands(value)) else {
        return None;
    };
    let low = |bits: Value| {
        (Intrinsic::of(module, bits) == Some(Intrinsic::HalfToBits))
            .then(|| module.operand(bits, 0))
    };
    let high = |shift: Value| low(module.shifted_by_half(shift, Alu::ShiftLeftLogical)?);
    let both = |a, b| Some([low(a)?, high(b)?]);
    both(a, b).or_else(|| both(b, a))
}

struct Rewriter {
    pairs: Pairs,
    /// By the first member of a pair: the word that holds both.
    words: Table<Option<Value>>,
    /// By label parameter: its place.
    places: Table<usize>,
}

fn run(context: &mut Context) -> bool {
    let module = &mut *context.module;
    if !context.target.pairs_halves {
        return false;
    }
    let body = module[module.entry].body;
    let mut has_halves = false;
    module.walk(body, &mut |value| has_halves |= module.ty(value) == F16);
    if !has_halves {
        return false;
    }
    let before = module.value_count();
    let mut rewriter = Rewriter {
        pairs: Pairs::choose(module),
        words: Table::new(0, None),
        places: Table::new(0, 0),
    };
    // Jumps are rewritten against the old parameters, so the new ones wait until the end.
    let labels = (0..module.labels.len() as u32).map(Label);
    let params: Vec<Vec<Value>> = labels.map(|it| rewriter.params(module, it)).collect();
    rewrite_region(module, body, &mut |build, value| {
        rewriter.instruction(build, value)
    });
    for (label, params) in (0..).map(Label).zip(params) {
        module[label] = params;
    }
    module.value_count() > before
}

impl Rewriter {
    /// The parameters that `label` will have.
    fn params(&mut self, module: &mut Module, label: Label) -> Vec<Value> {
        let mut params = Vec::new();
        for (place, param) in module[label].clone().into_iter().enumerate() {
            self.places.set(param.0, place);
            match self.pairs.of(param) {
                None => params.push(param),
                Some(pair) if pair.first == param => {
                    let word =
                        module.add(Op::Param, Type::U32, &[], Flags::NONE, module[param].loc);
                    self.words.set(param.0, Some(word));
                    params.push(word);
                }
                Some(_) => {}
            }
        }
        params
    }

    fn instruction(&mut self, build: &mut Builder, value: Value) {
        let module = &*build.module;
        let pair = self.pairs.of(value);
        let packed = packed_halves(module, value);
        let params = module.target(value).map(|label| module[label].clone());
        let mut operands = module.operands(value).to_vec();
        let code = Code::new(build);
        match (pair, packed, params) {
            (Some(pair), ..) if pair.first == value => {
                let word = self.operation(&code, pair.halves);
                return self.words.set(value.0, Some(word.value));
            }
            (Some(_), ..) => return,
            (_, Some(halves), _) => {
                let word = self.pack(&code, halves);
                return code.module().replace(value, word.value);
            }
            (.., Some(params)) => {
                let argument = |param: Value| operands[self.places.get(param.0)];
                let passed = params
                    .iter()
                    .filter_map(|&param| match self.pairs.of(param) {
                        None => Some(self.alone(&code, argument(param))),
                        Some(pair) if pair.first != param => None,
                        Some(pair) => Some(self.pack(&code, pair.halves.map(argument)).value),
                    });
                operands = passed.collect();
            }
            _ => {
                for operand in &mut operands {
                    *operand = self.alone(&code, *operand);
                }
            }
        }
        if build.module.operands(value) != operands {
            build.module.set_operands(value, &operands);
        }
        build.list.push(value);
    }

    /// Appends the operation that gives both of `halves`.
    fn operation<'c>(&self, code: &'c Code<'c>, halves: [Value; 2]) -> Term<'c> {
        let [low, high] = halves.map(|half| code.term(half).operands());
        let both = |at: usize| self.pack(code, [low[at].value, high[at].value]);
        let Op::Alu(alu) = code.term(halves[0]).op() else {
            unreachable!("only arithmetic is paired");
        };
        let Some(intrinsic) = paired(alu) else {
            return low[0].choose(both(1), both(2));
        };
        let operands: Vec<Term> = (0..low.len()).map(both).collect();
        code.intrinsic(intrinsic, Type::U32, &operands)
    }

    /// The word that `value` is a half of, if any, and whether it is the high one.
    fn word_of(&self, module: &Module, value: Value) -> Option<Half> {
        let half = self.pairs.half(module, value);
        let word = self.words.get(half.word.0).unwrap_or(half.word);
        (module.ty(word) == Type::U32).then_some(Half { word, ..half })
    }

    /// `value` by itself. If it is in a word, it is read from there anew, so it is in scope
    /// wherever that word is.
    fn read<'c>(&self, code: &'c Code<'c>, value: Value) -> Term<'c> {
        let half = self.word_of(&code.module(), value);
        let Some(Half { word, is_high }) = half else {
            return code.term(value);
        };
        let word = code.term(word);
        let bits = if is_high { word >> 16 } else { word };
        code.intrinsic(Intrinsic::HalfFromBits, F16, &[bits])
    }

    /// What stands for an operand that may have joined a pair.
    fn alone<'c>(&self, code: &'c Code<'c>, operand: Value) -> Value {
        match self.pairs.of(operand) {
            Some(_) => self.read(code, operand).value,
            None => operand,
        }
    }

    /// The word that holds two halves, the low one first.
    fn pack<'c>(&self, code: &'c Code<'c>, halves: [Value; 2]) -> Term<'c> {
        let [low, high] = halves.map(|half| strip_sign(&code.module(), half));
        let constants = [low, high].map(|it| code.term(it.value).constant());
        let homes = [low, high].map(|it| self.word_of(&code.module(), it.value));
        let mut word = match (constants, homes) {
            ([Some(low), Some(high)], _) => code.word((low | high << 16) as u32),
            (_, [Some(a), Some(b)]) if a.word == b.word && !a.is_high && b.is_high => {
                code.term(a.word)
            }
            _ => {
                let halves = [low, high].map(|it| self.read(code, it.value));
                code.intrinsic(Intrinsic::PackHalves, Type::U32, &halves)
            }
        };
        let signs = |low: bool, high: bool| SIGN * (u64::from(low) | u64::from(high) << 16);
        if low.is_absolute || high.is_absolute {
            word = word & (signs(low.is_absolute, high.is_absolute) ^ u64::from(u32::MAX));
        }
        if low.is_negated || high.is_negated {
            word = word ^ signs(low.is_negated, high.is_negated);
        }
        word
    }
}
