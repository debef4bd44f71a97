//! Folds an instruction into the only one that reads it, where the chip has an opcode or a modifier
//! for both.
//!
//! ```text
//! p = v_mul_f32 a, b
//! s = v_add_f32 p, c       =>    r = v_fma_f32 a, b, c clamp
//! m = v_max_f32 s, 0
//! r = v_min_f32 m, 1.0
//! ```
//!
//! The inner instruction stays where it is, for the removal of dead code to find. Only one from the
//! same stretch between fences is folded, as it must have run for the same lanes.

mod halves;

pub use halves::fold_halves;

use crate::isa::{Fields, Flags, Format, Opcode, Opcode::*, Type};
use crate::mir::{Function, Inst, Kind, Op, Operand};

/// An opcode that takes the two sources of `inner` and then the other source of `outer`, which is
/// commutative. An inner shift takes its sources in reverse.
const CHAINS: &[(Opcode, Opcode, Opcode)] = &[
    // Outer, inner, both.
    (v_add_nc_u32, v_mul_u32_u24, v_mad_u32_u24),
    (v_add_nc_u32, v_lshlrev_b32, v_lshl_add_u32),
    (v_add_nc_u32, v_add_nc_u32, v_add3_u32),
    (v_add_nc_u32, v_xor_b32, v_xad_u32),
    (v_or_b32, v_lshlrev_b32, v_lshl_or_b32),
    (v_or_b32, v_and_b32, v_and_or_b32),
    (v_or_b32, v_or_b32, v_or3_b32),
    (v_xor_b32, v_xor_b32, v_xor3_b32),
    (v_min_u32, v_min_u32, v_min3_u32),
    (v_max_u32, v_max_u32, v_max3_u32),
    (v_min_i32, v_min_i32, v_min3_i32),
    (v_max_i32, v_max_i32, v_max3_i32),
    (v_min_f32, v_min_f32, v_min3_f32),
    (v_max_f32, v_max_f32, v_max3_f32),
];

struct Combiner<'a> {
    function: &'a Function,
    reads: Vec<u32>,
    /// For each word, the stretch between fences that defines it, and its place in `done`.
    defined: Vec<(u32, u32)>,
    stretch: u32,
    done: Vec<Inst>,
}

pub fn combine(function: &mut Function) {
    rewrite(function, |combiner, inst| combiner.combined(*inst));
}

/// Offers each instruction to `replace`, which can ask what has come before it.
fn rewrite(function: &mut Function, mut replace: impl FnMut(&mut Combiner, &Inst) -> Option<Inst>) {
    let reads = function.read_counts();
    let mut blocks = std::mem::take(&mut function.blocks);
    let mut combiner = Combiner {
        function,
        defined: vec![(0, 0); reads.len()],
        reads,
        stretch: 0,
        done: Vec::new(),
    };
    for block in &mut blocks {
        combiner.stretch += 1;
        for &inst in &block.insts {
            let inst = replace(&mut combiner, &inst).unwrap_or(inst);
            combiner.stretch += u32::from(inst.is_fence());
            if let Some(temp) = inst.defs[0]
                .temp()
                .filter(|&temp| function.run(temp).kind == Kind::Value)
            {
                combiner.defined[temp.first as usize] =
                    (combiner.stretch, combiner.done.len() as u32);
            }
            combiner.done.push(inst);
        }
        block.insts = std::mem::take(&mut combiner.done);
    }
    function.blocks = blocks;
}

/// A source with its `neg` and `abs` bits.
#[derive(Clone, Copy)]
struct Source {
    operand: Operand,
    neg: u8,
    abs: u8,
}

fn source(inst: &Inst, at: usize) -> Source {
    Source {
        operand: inst.sources[at],
        neg: inst.fields.neg >> at & 1,
        abs: inst.fields.abs >> at & 1,
    }
}

fn plain(operand: Operand) -> Source {
    Source {
        operand,
        neg: 0,
        abs: 0,
    }
}

/// What gives the result of `outer` by other means.
fn instead(outer: &Inst, opcode: Opcode, sources: &[Source]) -> Inst {
    let mut inst = Inst {
        exact: outer.exact,
        ..Inst::machine(opcode, &outer.defs[..1], &[])
    };
    for (at, &Source { operand, neg, abs }) in sources.iter().enumerate() {
        inst.sources[at] = operand;
        inst.fields.neg |= neg << at;
        inst.fields.abs |= abs << at;
    }
    inst
}

/// The constant that one source of a commutative instruction is, and the place of the other.
fn constant_and_other(inst: &Inst) -> Option<(u32, usize)> {
    (0..2).find_map(|at| match source(inst, at) {
        Source {
            operand: Operand::Constant(bits),
            neg: 0,
            abs: 0,
        } => Some((bits as u32, 1 - at)),
        _ => None,
    })
}

impl Combiner<'_> {
    /// The instruction in this stretch that gives `operand`.
    fn producer(&self, operand: Operand) -> Option<&Inst> {
        let (stretch, at) = self.defined[operand.temp()?.first as usize];
        self.done
            .get(at as usize)
            .filter(|inst| stretch == self.stretch && inst.defs[0] == operand)
    }

    /// The same, if nothing else reads its result: otherwise folding would repeat its work.
    fn sole_producer(&self, operand: Operand) -> Option<&Inst> {
        self.producer(operand).filter(|_| {
            operand
                .temp()
                .is_some_and(|temp| temp.words().all(|word| self.reads[word] == 1))
        })
    }

    /// The instruction of this opcode that only `outer` reads, with no modifier on the way but
    /// perhaps `neg`.
    fn inner(&self, outer: &Inst, at: usize, opcode: Opcode) -> Option<&Inst> {
        let is_bare = |inst: &&Inst| {
            Fields {
                neg: 0,
                abs: 0,
                ..inst.fields
            } == Fields::default()
        };
        let inner = self
            .sole_producer(outer.sources[at])
            .filter(|inst| inst.op == Op::Machine(opcode));
        inner.filter(is_bare).filter(|_| source(outer, at).abs == 0)
    }

    fn combined(&self, outer: Inst) -> Option<Inst> {
        let outer = &outer;
        let opcode = outer.opcode().filter(|_| outer.fields.dpp.is_none())?;
        let special = match opcode {
            v_add_f16 => self.multiply_add(outer, v_mul_f16, v_fma_f16),
            v_add_f32 if self.function.flushes_denormals && self.function.chip.has_mad_f32 => {
                self.multiply_add(outer, v_mul_f32, v_mad_f32)
            }
            v_add_f32 => self.multiply_add(outer, v_mul_f32, v_fma_f32),
            v_add_f64 => self.multiply_add(outer, v_mul_f64, v_fma_f64),
            v_mul_f32 => self.scaled_result(outer),
            v_rcp_f32 => self.reciprocal_root(outer),
            v_min_f32 => self.clamp(outer),
            v_min_i32 => self
                .bounds(outer, v_max_i32)
                .filter(|&(_, low, high)| low as i32 <= high as i32)
                .map(|found| median(outer, v_med3_i32, found)),
            s_add_i32 => self.scaled_sum(outer),
            v_and_b32 => self.bit_field(outer),
            v_lshlrev_b32 => self.shifted(outer),
            v_cvt_f32_u32 | v_cvt_f32_i32 => self.byte_to_float(outer),
            _ => None,
        };
        special
            .or_else(|| self.chain(outer, opcode))
            .or_else(|| self.across_lanes(outer, opcode))
    }

    /// `a * b + c`.
    fn multiply_add(&self, add: &Inst, multiply: Opcode, both: Opcode) -> Option<Inst> {
        // `v_mad_f32` rounds twice, so it is exact.
        let may_fuse = |product: &&Inst| both == v_mad_f32 || !(add.exact || product.exact);
        let products =
            (0..2).filter_map(|at| Some((at, self.inner(add, at, multiply).filter(may_fuse)?)));
        // The later product, so that a sum of many runs in order.
        let (at, product) =
            products.max_by_key(|(_, product)| product.defs[0].temp().map(|temp| temp.first))?;
        let mut first = source(product, 0);
        first.neg ^= source(add, at).neg;
        let fused = instead(add, both, &[first, source(product, 1), source(add, 1 - at)]);
        // A move and a long encoding would be more than the two instructions were.
        let is_long = fused.fields.neg & 4 != 0 && fused.sources[2].temp().is_some();
        let needs_move =
            scalar_reads(&fused.sources[..2]) == 1 && scalar_reads(&fused.sources) == 2;
        (!(self.function.chip.constant_bus_limit == 1 && is_long && needs_move)).then_some(fused)
    }

    /// `1 / sqrt(a)`.
    fn reciprocal_root(&self, reciprocal: &Inst) -> Option<Inst> {
        let root = self
            .producer(reciprocal.sources[0])
            .filter(|root| root.op == Op::Machine(v_sqrt_f32))?;
        let is_plain = reciprocal.fields == Fields::default() && !reciprocal.exact && !root.exact;
        is_plain.then(|| instead(reciprocal, v_rsq_f32, &[source(root, 0)]))
    }

    /// `(a << n) + b` on the scalar unit, for `n` up to 4.
    fn scaled_sum(&self, add: &Inst) -> Option<Inst> {
        (0..2).find_map(|at| {
            let [value, by, ..] = self.inner(add, at, s_lshl_b32)?.sources;
            let opcodes = [
                s_lshl1_add_u32,
                s_lshl2_add_u32,
                s_lshl3_add_u32,
                s_lshl4_add_u32,
            ];
            let &opcode = opcodes.get(by.constant()?.checked_sub(1)? as usize)?;
            Some(instead(
                add,
                opcode,
                &[value, add.sources[1 - at]].map(plain),
            ))
        })
    }

    /// The sole producer of a source, if it can take output modifiers.
    fn modifiable(&self, Source { operand, neg, abs }: Source) -> Option<Inst> {
        let inst = *self.sole_producer(operand).filter(|_| neg | abs == 0)?;
        let opcode = inst.opcode()?;
        let fields = inst.fields;
        let gives_float = opcode.format() == Format::Vector && opcode.info().defs == [Type::F32];
        (gives_float && fields.dpp.is_none() && !fields.clamp && !opcode.has(Flags::TIED))
            .then_some(inst)
    }

    /// A product with 2, 4 or a half becomes an output modifier, which works only while denormals
    /// are flushed.
    fn scaled_result(&self, multiply: &Inst) -> Option<Inst> {
        let (factor, other) = constant_and_other(multiply)
            .filter(|_| self.function.flushes_denormals && !multiply.exact)?;
        let omod = [2.0f32, 4.0, 0.5]
            .iter()
            .position(|known| known.to_bits() == factor)? as u8
            + 1;
        let inner = self
            .modifiable(source(multiply, other))
            .filter(|inner| inner.fields.omod == 0 && !has_literal(inner))?;
        Some(Inst {
            defs: multiply.defs,
            fields: Fields {
                omod,
                ..inner.fields
            },
            ..inner
        })
    }

    /// For a minimum of a maximum, each with a constant: the other source and the two constants.
    fn bounds(&self, min: &Inst, max: Opcode) -> Option<(Source, u32, u32)> {
        let (high, at) = constant_and_other(min)?;
        let max = self
            .inner(min, at, max)
            .filter(|_| source(min, at).neg == 0)?;
        constant_and_other(max).map(|(low, at)| (source(max, at), low, high))
    }

    /// Bounds of 0 and 1 become the `clamp` modifier, and others a median of three.
    fn clamp(&self, min: &Inst) -> Option<Inst> {
        let (value, low, high) = self.bounds(min, v_max_f32)?;
        if (low, high) != (0, 1f32.to_bits()) {
            let is_short = |bits: u32| Type::F32.inline_code(bits.into()).is_some();
            let is_worthwhile =
                f32::from_bits(low) < f32::from_bits(high) && (is_short(low) || is_short(high));
            return is_worthwhile.then(|| median(min, v_med3_f32, (value, low, high)));
        }
        let inner = self
            .modifiable(value)
            .unwrap_or_else(|| instead(min, v_max_f32, &[value, value]));
        Some(Inst {
            defs: min.defs,
            fields: Fields {
                clamp: true,
                ..inner.fields
            },
            ..inner
        })
    }

    /// `(a >> n) & mask`, for a mask of low bits.
    fn bit_field(&self, and: &Inst) -> Option<Inst> {
        let (mask, at) = constant_and_other(and)
            .filter(|(mask, _)| mask.checked_add(1).is_some_and(u32::is_power_of_two))?;
        let [offset, value, ..] = self.inner(and, at, v_lshrrev_b32)?.sources;
        Some(instead(
            and,
            v_bfe_u32,
            &[value, offset, Operand::word(mask.count_ones())].map(plain),
        ))
    }

    /// A shift of a sum, or of a masked word.
    fn shifted(&self, shift: &Inst) -> Option<Inst> {
        let by = shift.sources[0];
        if let Some(add) = self
            .inner(shift, 1, v_add_nc_u32)
            .filter(|add| self.fits(add, by))
        {
            return Some(instead(
                shift,
                v_add_lshl_u32,
                &[add.sources[0], add.sources[1], by].map(plain),
            ));
        }
        // A mask that only clears what is shifted out.
        let and = self.inner(shift, 1, v_and_b32)?;
        let (mask, at) = constant_and_other(and)?;
        (!mask << (by.constant()? % 32) == 0)
            .then(|| instead(shift, v_lshlrev_b32, &[by, and.sources[at]].map(plain)))
    }

    /// The conversion of one byte of a word.
    fn byte_to_float(&self, convert: &Inst) -> Option<Inst> {
        let inner = self.sole_producer(convert.sources[0])?;
        let (value, offset) = match (inner.opcode()?, inner.sources) {
            (v_and_b32, _) => constant_and_other(inner)
                .filter(|found| found.0 == 0xff)
                .map(|(_, at)| (inner.sources[at], 0))?,
            (
                v_bfe_u32,
                [
                    value,
                    Operand::Constant(offset @ (0 | 8 | 16 | 24)),
                    Operand::Constant(8),
                    _,
                ],
            ) => (value, offset),
            (v_lshrrev_b32, [Operand::Constant(24), value, ..]) => (value, 24),
            _ => return None,
        };
        let opcode = [
            v_cvt_f32_ubyte0,
            v_cvt_f32_ubyte1,
            v_cvt_f32_ubyte2,
            v_cvt_f32_ubyte3,
        ][offset as usize / 8];
        inner
            .fields
            .dpp
            .is_none()
            .then(|| instead(convert, opcode, &[plain(value)]))
    }

    /// Whether an instruction of three sources could take those of `inner` and `third` with no
    /// move.
    fn fits(&self, inner: &Inst, third: Operand) -> bool {
        let sources = [inner.sources[0], inner.sources[1], third];
        let literals = sources.iter().filter(|&&source| is_literal(source)).count();
        literals <= usize::from(self.function.chip.has_long_literals)
            && scalar_reads(&sources) <= self.function.chip.constant_bus_limit
    }

    /// Applies a row of [`CHAINS`].
    fn chain(&self, outer: &Inst, opcode: Opcode) -> Option<Inst> {
        let rows = CHAINS
            .iter()
            .filter(|row| row.0 == opcode && row.2.exists(self.function.chip));
        rows.flat_map(|row| [(row, 0), (row, 1)])
            .find_map(|(&(_, first, both), at)| {
                let inner = self.inner(outer, at, first).filter(|inner| {
                    source(outer, at).neg == 0 && self.fits(inner, outer.sources[1 - at])
                })?;
                let [a, b] = if first == v_lshlrev_b32 {
                    [1, 0]
                } else {
                    [0, 1]
                }
                .map(|at| source(inner, at));
                Some(instead(outer, both, &[a, b, source(outer, 1 - at)]))
            })
    }

    /// Lets a commutative instruction read from another lane itself.
    fn across_lanes(&self, outer: &Inst, opcode: Opcode) -> Option<Inst> {
        let suits = crate::legalise::swapped(opcode) == Some(opcode)
            && opcode.has_short_form(self.function.chip);
        if !suits
            || opcode.info().sources.len() != 2
            || opcode.info().defs.contains(&Type::Mask)
            || outer.fields != Fields::default()
        {
            return None;
        }
        (0..2)
            .filter(|&at| outer.sources[1 - at].is_vector())
            .find_map(|at| {
                let shuffle = self
                    .sole_producer(outer.sources[at])
                    .filter(|inst| inst.op == Op::Machine(v_mov_b32))?;
                let is_stable =
                    self.function.run(shuffle.sources[0].temp()?).kind != Kind::WholeWave;
                is_stable.then(|| {
                    instead(
                        outer,
                        opcode,
                        &[shuffle.sources[0], outer.sources[1 - at]].map(plain),
                    )
                    .with(shuffle.fields)
                })
            })
    }
}

fn median(outer: &Inst, opcode: Opcode, (value, low, high): (Source, u32, u32)) -> Inst {
    instead(
        outer,
        opcode,
        &[value, plain(Operand::word(low)), plain(Operand::word(high))],
    )
}

fn is_literal(operand: Operand) -> bool {
    operand
        .constant()
        .is_some_and(|bits| Type::B32.inline_code(bits).is_none())
}

/// How many of the sources come over the constant bus.
fn scalar_reads(sources: &[Operand]) -> usize {
    sources
        .iter()
        .filter(|&&source| is_literal(source) || (source.temp().is_some() && !source.is_vector()))
        .count()
}

fn has_literal(inst: &Inst) -> bool {
    inst.sources.iter().any(|&source| is_literal(source))
}
