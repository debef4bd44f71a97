//! Gives each instruction operands that it can take, in the order that lets it have a short
//! encoding.
//!
//! A vector instruction reads few SGPRs and literals, and on gfx900 only the short encodings take a
//! literal at all. What does not fit is moved to a register, which the next few instructions may
//! share. A constant that a loop needs in an SGPR is put there ahead of the loop.

use rustc_hash::FxHashMap;

use crate::isa::{Fields, Flags, Format, Opcode, Opcode::*, Type};
use crate::mir::{Bank, Function, Inst, Kind, Op, Operand, Temp};

/// For how many instructions after its last use a moved operand is used again, in an SGPR and in a
/// VGPR.
const REUSE_WITHIN: [usize; 2] = [48, 16];
/// The most constants that are kept in SGPRs through one nest of loops.
const MOST_KEPT: usize = 16;

/// Opcodes that give the same result as each other when their first two sources change places.
#[rustfmt::skip]
const MIRRORS: &[[Opcode; 2]] = &[
    [v_sub_f32, v_subrev_f32], [v_sub_f16, v_subrev_f16], [v_sub_nc_u32, v_subrev_nc_u32],
    [v_sub_co_u32, v_subrev_co_u32], [v_sub_co_ci_u32, v_subrev_co_ci_u32],
    [v_cmp_lt_u32, v_cmp_gt_u32], [v_cmp_le_u32, v_cmp_ge_u32], [v_cmp_lt_i32, v_cmp_gt_i32], [v_cmp_le_i32, v_cmp_ge_i32],
    [v_cmp_lt_f16, v_cmp_gt_f16], [v_cmp_le_f16, v_cmp_ge_f16], [v_cmp_nlt_f16, v_cmp_ngt_f16], [v_cmp_nle_f16, v_cmp_nge_f16],
    [v_cmp_lt_f32, v_cmp_gt_f32], [v_cmp_le_f32, v_cmp_ge_f32], [v_cmp_nlt_f32, v_cmp_ngt_f32], [v_cmp_nle_f32, v_cmp_nge_f32],
    [v_cmp_lt_f64, v_cmp_gt_f64], [v_cmp_le_f64, v_cmp_ge_f64], [v_cmp_nlt_f64, v_cmp_ngt_f64], [v_cmp_nle_f64, v_cmp_nge_f64],
];

/// The opcode that does the same with its first two sources exchanged.
pub fn swapped(opcode: Opcode) -> Option<Opcode> {
    match opcode {
        v_add_f16 | v_mul_f16 | v_min_f16 | v_max_f16 | v_fma_f16 | v_cmp_eq_f16
        | v_cmp_neq_f16 => Some(opcode),
        v_add_f32 | v_mul_f32 | v_min_f32 | v_max_f32 | v_fma_f32 | v_mad_f32 | v_cmp_eq_f32
        | v_cmp_neq_f32 => Some(opcode),
        v_add_nc_u32 | v_add_co_u32 | v_add_co_ci_u32 | v_mul_u32_u24 | v_and_b32 | v_or_b32
        | v_xor_b32 => Some(opcode),
        v_min_u32 | v_max_u32 | v_min_i32 | v_max_i32 | v_cmp_eq_u32 | v_cmp_ne_u32
        | v_cmp_eq_f64 | v_cmp_neq_f64 => Some(opcode),
        _ => MIRRORS
            .iter()
            .find(|pair| pair.contains(&opcode))
            .map(|&[a, b]| if a == opcode { b } else { a }),
    }
}

struct Legaliser<'a> {
    function: &'a mut Function,
    done: Vec<Inst>,
    /// Where an operand has been moved to, and when that was last used.
    moved: FxHashMap<(Operand, Bank, u8), (Operand, usize)>,
    /// In a loop, the constants that are to be moved ahead of it, and their registers.
    kept: Option<Vec<(Operand, Temp)>>,
}

pub fn legalise(function: &mut Function) {
    let mut blocks = std::mem::take(&mut function.blocks);
    let mut legaliser = Legaliser {
        function,
        done: Vec::new(),
        moved: FxHashMap::default(),
        kept: None,
    };
    // The last block outside all loops, which every path to the loops that follow it goes through.
    let mut ahead = 0;
    for index in 0..blocks.len() {
        let is_in_loop = blocks[index].depth > 0;
        legaliser.kept = is_in_loop.then(|| legaliser.kept.take().unwrap_or_default());
        let known = legaliser.kept.as_ref().map_or(0, Vec::len);
        let block = &mut blocks[index];
        for &(mut inst) in &block.insts {
            match inst.format() {
                Some(Format::Vector | Format::Packed) => legaliser.vector(&mut inst),
                Some(format) if format.is_scalar_alu() => legaliser.scalar(&mut inst),
                Some(Format::Sopp | Format::Matrix) | None => {}
                Some(format) => legaliser.registers_only(&mut inst, format),
            }
            // A move is stale once its source changes, or once other lanes are active.
            let changes = |temp: Temp| {
                temp.bank == Bank::Scalar && legaliser.function.run(temp).kind != Kind::Value
            };
            if inst.is_fence() || inst.defs[0].temp().is_some_and(changes) {
                legaliser.moved.clear();
            }
            legaliser.done.push(inst);
        }
        block.insts = std::mem::take(&mut legaliser.done);
        legaliser.moved.clear();
        let Some(kept) = &legaliser.kept else {
            ahead = index;
            continue;
        };
        for &(constant, temp) in &kept[known..] {
            let insts = &mut blocks[ahead].insts;
            let branch = insts.pop_if(|last| last.target().is_some());
            legaliser.function.copy(insts, temp, constant);
            insts.extend(branch);
        }
    }
    function.blocks = blocks;
}

fn is_literal(operand: Operand, ty: Type) -> bool {
    operand
        .constant()
        .is_some_and(|bits| ty.inline_code(bits).is_none())
}

fn fits_literal(operand: Operand, ty: Type) -> bool {
    operand
        .constant()
        .and_then(|bits| ty.literal(bits))
        .is_some()
}

fn swap_sources(inst: &mut Inst, opcode: Opcode) {
    let swap_bits = |bits: u8| bits & !3 | (bits & 1) << 1 | (bits >> 1 & 1);
    inst.sources.swap(0, 1);
    inst.op = Op::Machine(opcode);
    inst.fields.neg = swap_bits(inst.fields.neg);
    inst.fields.abs = swap_bits(inst.fields.abs);
}

/// Trades sign modifiers, which need the long encoding, for other constants and opcodes.
fn shed_modifiers(inst: &mut Inst, opcode: Opcode) {
    let Inst {
        sources, fields, ..
    } = inst;
    if matches!(
        opcode,
        v_mul_f16 | v_mul_f32 | v_mad_f32 | v_fma_f16 | v_fma_f32
    ) {
        // The signs of two factors are one, which goes to a constant if there is one.
        let negates = fields.neg & 1 ^ fields.neg >> 1 & 1;
        fields.neg = fields.neg & !3 | negates << u8::from(sources[1].constant().is_some());
    }
    for (at, &ty) in opcode
        .info()
        .sources
        .iter()
        .enumerate()
        .filter(|(_, ty)| ty.is_float())
    {
        // A constant takes its modifiers into its own bits.
        if let Operand::Constant(bits) = &mut sources[at] {
            let sign = 1
                << if ty == Type::F16 {
                    15
                } else if ty == Type::F32 {
                    31
                } else {
                    63
                };
            let signed = *bits & !(sign * u64::from(fields.abs >> at & 1))
                ^ (sign * u64::from(fields.neg >> at & 1));
            // Negative zero is no inline constant.
            if signed != sign {
                *bits = signed;
                fields.neg &= !(1 << at);
                fields.abs &= !(1 << at);
            }
        }
    }
    // Adding a negated value is subtracting it.
    if let (v_add_f16 | v_add_f32, negated @ (1 | 2)) = (opcode, fields.neg) {
        fields.neg = 0;
        let [sub, reversed] = if opcode == v_add_f32 {
            [v_sub_f32, v_subrev_f32]
        } else {
            [v_sub_f16, v_subrev_f16]
        };
        inst.op = Op::Machine(if negated == 2 { sub } else { reversed });
    }
}

impl Legaliser<'_> {
    /// Where this operand was moved to, if that is near enough to be worth its register.
    fn recent(&self, key: (Operand, Bank, u8)) -> Option<Operand> {
        self.moved
            .get(&key)
            .filter(|(_, used)| self.done.len() - used <= REUSE_WITHIN[key.1 as usize])
            .map(|found| found.0)
    }

    /// The `count` SGPRs that hold `operand` through the loops around, if it is a constant.
    fn kept_constant(&mut self, operand: Operand, count: u8) -> Option<Temp> {
        let kept = self
            .kept
            .as_mut()
            .filter(|_| operand.constant().is_some())?;
        let known = kept
            .iter()
            .find(|it| it.0 == operand && it.1.count == count);
        if known.is_some() || kept.len() == MOST_KEPT {
            return known.map(|it| it.1);
        }
        let temp = self.function.temp(Bank::Scalar, count, Kind::Value);
        kept.push((operand, temp));
        Some(temp)
    }

    /// Replaces `operand` by a copy of it in `bank`.
    fn move_to(&mut self, bank: Bank, operand: &mut Operand, ty: Type) {
        let key = (
            *operand,
            bank,
            ty.registers(self.function.wave_size).unwrap_or(1),
        );
        if bank == Bank::Scalar
            && let Some(temp) = self.kept_constant(*operand, key.2)
        {
            *operand = temp.into();
            return;
        }
        *operand = self.recent(key).unwrap_or_else(|| {
            let temp = self.function.temp(bank, key.2, Kind::Value);
            self.function.copy(&mut self.done, temp, key.0);
            temp.into()
        });
        self.moved.insert(key, (*operand, self.done.len()));
    }

    /// A scalar instruction holds one literal of 32 bits, which both its sources may use.
    fn scalar(&mut self, inst: &mut Inst) {
        let types = inst
            .opcode()
            .map_or(&[][..], |opcode| opcode.info().sources);
        let mut literal = None;
        for (source, &ty) in inst
            .sources
            .iter_mut()
            .zip(types)
            .filter(|(source, ty)| is_literal(**source, **ty))
        {
            if !fits_literal(*source, ty) || *literal.get_or_insert(*source) != *source {
                self.move_to(Bank::Scalar, source, ty);
            }
        }
    }

    /// Memory accesses, interpolation and exports, whose every operand belongs in one bank.
    fn registers_only(&mut self, inst: &mut Inst, format: Format) {
        let types = inst
            .opcode()
            .map_or(&[][..], |opcode| opcode.info().sources);
        for (at, (source, &ty)) in inst.sources.iter_mut().zip(types).enumerate() {
            let is_scalar = format == Format::Smem || (format.is_vector_memory() && at == 1);
            let is_scalar =
                is_scalar || (matches!(format, Format::Buffer | Format::Image) && at == 2);
            match *source {
                Operand::None => {}
                Operand::Constant(_)
                    if is_scalar && (format != Format::Buffer || is_literal(*source, ty)) =>
                {
                    self.move_to(Bank::Scalar, source, ty);
                }
                _ if is_scalar || source.is_vector() => {}
                _ => self.move_to(Bank::Vector, source, ty),
            }
        }
    }

    fn vector(&mut self, inst: &mut Inst) {
        // Mixed precision leaves the width of any constant but zero in doubt.
        if inst.opcode().is_some_and(|opcode| opcode.has(Flags::MIXED)) {
            for source in inst
                .sources
                .iter_mut()
                .filter(|source| source.constant().is_some_and(|bits| bits != 0))
            {
                self.move_to(Bank::Scalar, source, Type::F32);
            }
        }
        let Some(opcode) = inst
            .opcode()
            .filter(|opcode| inst.fields.dpp.is_none() && !opcode.has(Flags::SCALAR_RESULT))
        else {
            return;
        };
        if opcode.format() == Format::Vector {
            shed_modifiers(inst, opcode);
        }
        self.relieve_constant_bus(inst, opcode);
        // A short encoding takes only a VGPR as its second source.
        let mirror = inst
            .opcode()
            .and_then(swapped)
            .filter(|_| inst.sources[0].is_vector() && !inst.sources[1].is_vector());
        if let Some(mirror) = mirror {
            swap_sources(inst, mirror);
        }
        let types = opcode.info().sources;
        let Some(at) = (0..types.len()).find(|&at| is_literal(inst.sources[at], types[at])) else {
            return;
        };
        if self.take_literal_in_line(inst, at) {
            return;
        }
        // A mask may not get VCC, so its instruction may not be short.
        let uses_mask = types
            .iter()
            .chain(opcode.info().defs)
            .any(|&ty| ty == Type::Mask);
        let is_short = opcode.has_short_form(self.function.chip)
            && !uses_mask
            && inst.fields == Fields::default();
        let is_short = is_short && at == 0 && (types.len() == 1 || inst.sources[1].is_vector());
        // The literal goes to an SGPR if it is too wide, or if the encoding has no place for it.
        if !fits_literal(inst.sources[at], types[at])
            || !(is_short || self.function.chip.has_long_literals)
        {
            let literal = inst.sources[at];
            for (source, &ty) in inst
                .sources
                .iter_mut()
                .zip(types)
                .filter(|(source, ty)| **source == literal && is_literal(literal, **ty))
            {
                self.move_to(Bank::Scalar, source, ty);
            }
        }
    }

    /// Moves SGPRs and literals to VGPRs until few enough are left, of which at most one is a
    /// literal.
    fn relieve_constant_bus(&mut self, inst: &mut Inst, opcode: Opcode) {
        let types = opcode.info().sources;
        let is_wide_shift = matches!(opcode, v_lshlrev_b64 | v_lshrrev_b64 | v_ashrrev_i64);
        let limit = if is_wide_shift {
            1
        } else {
            self.function.chip.constant_bus_limit
        };
        let takes_bus = |at: usize| {
            let source = inst.sources[at];
            types[at] == Type::Mask
                || is_literal(source, types[at])
                || (source.temp().is_some() && !source.is_vector())
        };
        let mut order: Vec<usize> = (0..types.len()).filter(|&at| takes_bus(at)).collect();
        let width = |at: usize| types[at].registers(self.function.wave_size).unwrap_or(1);
        // A mask cannot be in a VGPR, so it has the first claim. What is in a VGPR already has the
        // last.
        order.sort_by_key(|&at| {
            (
                types[at] != Type::Mask,
                self.recent((inst.sources[at], Bank::Vector, width(at)))
                    .is_some(),
            )
        });
        let mut kept: Vec<(Operand, Type)> = Vec::new();
        for at in order {
            let source = &mut inst.sources[at];
            let ty = types[at];
            if ty == Type::Mask && source.constant().is_some() {
                self.move_to(Bank::Scalar, source, ty);
            }
            let is_second_literal = source.constant().is_some()
                && kept.iter().any(|other| other.0.constant().is_some());
            // Reading one operand twice takes the bus once.
            if kept.contains(&(*source, ty)) {
                continue;
            } else if kept.len() == limit {
                self.move_to(Bank::Vector, source, ty);
                continue;
            } else if is_second_literal {
                self.move_to(Bank::Scalar, source, ty);
            }
            kept.push((*source, ty));
        }
    }

    /// Turns a multiply-add with a literal into the short form that holds it, if it has one.
    fn take_literal_in_line(&self, inst: &mut Inst, at: usize) -> bool {
        let forms = match inst.opcode() {
            Some(v_mad_f32) => [v_madmk_f32, v_madak_f32],
            Some(v_fma_f32) if self.function.chip.has_short_fma => [v_fmamk_f32, v_fmaak_f32],
            _ => return false,
        };
        let [a, b, c, _] = inst.sources;
        let (opcode, sources) = match at {
            _ if inst.fields != Fields::default() || !b.is_vector() => return false,
            0 if c.is_vector() => (forms[0], [b, a, c, Operand::None]),
            2 => (forms[1], inst.sources),
            _ => return false,
        };
        inst.op = Op::Machine(opcode);
        inst.sources = sources;
        true
    }
}
