//! Atomic operations, one lane at a time. Only those on buffers need the processor's own, since one
//! thread runs a whole workgroup.

use shaderkiln_ir::Value;
use shaderkiln_ir::native::Atomic;

use super::access::{Access, Place};
use super::{Cause, Outcome, Row, Selector};
use crate::write::build::Builder;
use crate::write::mir::{Class, Condition, Input, Op, Reg, Width};
use crate::write::wide::Pair;
use crate::write::word::Word;

/// What one lane asks for.
#[derive(Clone, Copy)]
struct Request {
    operation: Atomic,
    width: Width,
    value: Pair,
    /// For a compare-and-exchange.
    expected: Pair,
}

impl Request {
    /// What it leaves in the place of `old`.
    fn apply(self, code: &Builder, old: Pair) -> Pair {
        let value = self.value;
        let halves = |op: &dyn Fn(Word, Word) -> Word| [0, 1].map(|at| op(value[at], old[at]));
        let take_if = |condition| halves(&|new, old| code.select(condition, new, old));
        let less = |a: Pair, b: Pair, is_signed| match (self.width, is_signed) {
            (Width::Word, true) => code.compare(Condition::Less, a[0], b[0]),
            _ => code.pair_is_less(a, b, is_signed),
        };
        match self.operation {
            Atomic::IAdd => code.add_pairs(old, value),
            Atomic::SMin => take_if(less(value, old, true)),
            Atomic::UMin => take_if(less(value, old, false)),
            Atomic::SMax => take_if(less(old, value, true)),
            Atomic::UMax => take_if(less(old, value, false)),
            Atomic::And => halves(&|a, b| code.and(a, b)),
            Atomic::Or => halves(&|a, b| code.or(a, b)),
            Atomic::Xor => halves(&|a, b| code.xor(a, b)),
            Atomic::CompareExchange => take_if(code.pairs_equal(old, self.expected)),
            Atomic::Exchange | Atomic::FAdd => value,
        }
    }
}

impl Selector<'_> {
    fn words_in(&self, reg: Reg, width: Width) -> Pair {
        match width {
            Width::Double => self.code.split(reg),
            _ => [Word::in_scalar(reg), Word::ZERO],
        }
    }

    fn register_of(&self, pair: Pair, width: Width) -> Input {
        match width {
            Width::Double => self.code.join(pair),
            _ => self.code.scalar(pair[0]),
        }
    }

    pub fn load_pair(&self, place: Place, width: Width) -> Pair {
        let load = Op::Load(width, place.displacement);
        let reg = self
            .code
            .here(Class::Scalar, load, &[place.base, place.index]);
        self.words_in(reg, width)
    }

    pub fn store_pair(&self, place: Place, width: Width, pair: Pair) {
        let inputs = [place.base, place.index, self.register_of(pair, width)];
        self.code
            .effect(Op::Store(width, place.displacement), &inputs);
    }

    /// `operands` are the words of the value, and then of any that is expected.
    pub fn atomic(
        &mut self,
        value: Value,
        access: &Access,
        operands: Vec<Row>,
    ) -> Outcome<Vec<Row>> {
        let code = self.code;
        let operation = Atomic::of(self.module, value).filter(|&it| it != Atomic::FAdd);
        let operation = operation.ok_or("compiled code lacks this atomic operation")?;
        let count = access.words() as usize;
        // In scratch memory the words of one value lie apart.
        if count > 1 && access.stride > 4 {
            return Err("compiled code has no 64-bit atomic operations on local variables".into());
        }
        let rows = [std::slice::from_ref(&access.offsets), &operands].concat();
        Ok(self.each_lane(&rows, |this, words| {
            let mut pairs = words[1..].chunks(count).map(|words| {
                let high = words.get(1).copied();
                [words[0], high.unwrap_or(Word::ZERO)]
            });
            let request = Request {
                operation,
                width: Width::of(access.size),
                value: pairs.next().unwrap_or([Word::ZERO; 2]),
                expected: pairs.next().unwrap_or([Word::ZERO; 2]),
            };
            let place = this.checked_place(access, words[0]);
            let old = if access.stretch.is_private {
                let old = this.load_pair(place, request.width);
                this.store_pair(place, request.width, request.apply(code, old));
                old
            } else {
                let odd_bits = code.and(words[0], Word::of(access.size - 1));
                let is_odd = code.compare(Condition::NotEqual, odd_bits, Word::ZERO);
                this.fault_if(is_odd, Cause::Misaligned);
                let inputs = [access.stretch.base, code.scalar(words[0])];
                this.between_threads(request, code.pure(Class::Scalar, Op::Offset, &inputs))
            };
            old[..count].to_vec()
        }))
    }

    fn between_threads(&self, request: Request, address: Reg) -> Pair {
        let code = self.code;
        let width = request.width;
        let address = Input::Reg(address);
        let exchange = |expected, new| {
            let inputs = [
                self.register_of(expected, width),
                address,
                self.register_of(new, width),
            ];
            self.words_in(
                code.here(Class::Scalar, Op::CompareExchange(width), &inputs),
                width,
            )
        };
        match request.operation {
            Atomic::CompareExchange => exchange(request.expected, request.value),
            Atomic::IAdd => {
                let inputs = [self.register_of(request.value, width), address];
                self.words_in(
                    code.here(Class::Scalar, Op::FetchAdd(width), &inputs),
                    width,
                )
            }
            _ => code.repeat(&[], |top| {
                let place = self.place_at(address, 0, Word::ZERO, true);
                let old = self.load_pair(place, width);
                let seen = exchange(old, request.apply(code, old));
                code.branch_if(code.not(code.pairs_equal(seen, old)), top);
                old
            }),
        }
    }
}
