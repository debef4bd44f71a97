//! What arithmetic instructions compute, for one lane. An opcode's name gives its stem and its
//! types.

use shaderkiln_amdgpu::isa::{Chip, Format, Opcode, Type};
use shaderkiln_ir::eval::{from_f64, to_f64};

use crate::bits::{Bits, ones};
use crate::rules::{
    FloatRule, IntegerRule, class, comparison, extend, float_rule, flushed, integer_rule, max, min,
    scalar_of,
};

/// The parts of a name such as `v_cvt_f32_u32`: `cvt`, and the first and last types.
pub fn split(opcode: Opcode) -> (&'static str, &'static str, &'static str) {
    let mut stem = opcode.name().split_once('_').map_or("", |(_, rest)| rest);
    let (mut first, mut last) = ("", "");
    while let Some((rest, ty)) = stem.rsplit_once('_')
        && ty.starts_with(['b', 'i', 'u', 'f'])
        && ty
            .trim_start_matches(['b', 'i', 'u', 'f'])
            .parse::<u8>()
            .is_ok()
    {
        (stem, first, last) = (rest, ty, if last.is_empty() { ty } else { last });
    }
    (stem, first, last)
}

/// The bits that an operand has in one lane. A packed one is taken a half at a time.
pub fn width(ty: Type) -> u32 {
    match ty {
        Type::Mask => 1,
        Type::B16 | Type::F16 => 16,
        Type::B64 | Type::F64 => 64,
        _ => 32,
    }
}

#[derive(Clone, Copy)]
enum Rule {
    Integer(IntegerRule),
    Float(FloatRule),
    Compare(u8),
    Class,
}

/// What an integer operation leaves in SCC or in its carry.
#[derive(Clone, Copy, PartialEq)]
enum Flag {
    NonZero,
    Overflow,
    Less,
    Greater,
}

/// An arithmetic instruction, ready to apply.
#[derive(Clone, Copy)]
pub struct Operation {
    rule: Rule,
    flag: Flag,
    pub sources: [Type; 3],
    pub result: Type,
    /// How many bits of each source count, and whether they are signed.
    widths: [u32; 3],
    pub signs: [bool; 3],
    is_result_signed: bool,
    /// Each bit of the result depends on few of the sources' bits, so an unknown one does not spoil
    /// all.
    is_bitwise: bool,
    is_dot4: bool,
    pub flushes: bool,
    pub clamp: bool,
    /// The output modifier.
    pub scale: f64,
}

impl Operation {
    pub fn of(chip: Chip, opcode: Opcode) -> Option<Operation> {
        let (info, (stem, first, last)) = (opcode.info(), split(opcode));
        let stem = stem.trim_start_matches("pk_").trim_end_matches("_saveexec");
        let is_scalar = info.format.is_scalar_alu();
        let half = |ty: Type| match ty {
            Type::PackedB16 if stem != "dot2" => Type::B16,
            Type::PackedF16 => Type::F16,
            Type::PackedF32 => Type::F32,
            other => other,
        };
        let result = info.defs.first().map_or(Type::Mask, |&ty| half(ty));
        // An immediate, SCC or EXEC is as wide as the result, or else a word.
        let implied = if info.format == Format::Sop1 {
            result
        } else {
            Type::B32
        };
        let sources =
            [0, 1, 2].map(|index| info.sources.get(index).map_or(implied, |&ty| half(ty)));
        let is_float = result.is_float() || sources[0].is_float();
        let rule = match (stem, comparison(stem)) {
            ("cmp_class", _) => Rule::Class,
            (_, Some(mask)) => Rule::Compare(mask),
            ("sext", _) => Rule::Integer(integer_rule("mov", true)?),
            _ if is_float => Rule::Float(float_rule(stem, first, chip)?),
            _ => Rule::Integer(integer_rule(stem, is_scalar)?),
        };
        let flag = match stem {
            "min" => Flag::Less,
            "max" => Flag::Greater,
            _ if ["add", "sub", "mad"].iter().any(|word| stem.contains(word)) => Flag::Overflow,
            _ => Flag::NonZero,
        };
        let mut widths = sources.map(width);
        match (stem, &last[last.len().min(1)..]) {
            (_, "24") => widths[..2].fill(24),
            ("sext", bits) => widths[0] = bits.parse().ok()?,
            _ => {}
        }
        let bitwise = [
            "mov", "not", "and", "or", "sel", "cnd", "sh", "bf", "align", "perm", "pack_", "rev",
            "wqm", "sext",
        ];
        let is_bitwise = bitwise.iter().any(|word| stem.contains(word))
            && !stem.contains("add")
            && !stem.contains("sub");
        let never_denormal = ["mad", "mac", "exp", "log", "rcp", "rsq", "sqrt"]
            .iter()
            .any(|word| stem.starts_with(word));
        let is_signed = last.starts_with('i') || stem == "ldexp";
        Some(Operation {
            rule,
            flag,
            sources,
            result,
            widths,
            signs: sources.map(|ty| is_signed && ty != Type::Mask),
            is_result_signed: first.starts_with('i') && !stem.starts_with("cvt_pk"),
            is_bitwise: is_bitwise && !is_float,
            is_dot4: stem == "dot4",
            flushes: never_denormal,
            clamp: false,
            scale: 1.0,
        })
    }

    pub fn set_sources(&mut self, types: [Type; 3]) {
        (self.sources, self.widths) = (types, types.map(width));
    }

    fn integers(&self, sources: [u64; 3]) -> [i128; 3] {
        std::array::from_fn(|index| match index {
            0 | 1 if self.is_dot4 => {
                i128::from(sources[index] as u32) | i128::from(self.signs[index]) << 32
            }
            _ => extend(sources[index].into(), self.widths[index], self.signs[index]),
        })
    }

    fn floats(&self, sources: [u64; 3]) -> [f64; 3] {
        std::array::from_fn(|index| match self.sources[index] {
            Type::F32 if self.flushes => flushed(f32::from_bits(sources[index] as u32).into()),
            ty if ty.is_float() => to_f64(scalar_of(ty), sources[index] & ones(width(ty))),
            _ => self.integers(sources)[index] as f64,
        })
    }

    fn saturated(&self, value: i128) -> i128 {
        let size = 1 << (width(self.result) - u32::from(self.is_result_signed));
        value.clamp(if self.is_result_signed { -size } else { 0 }, size - 1)
    }

    fn rounded(&self, value: f64) -> u64 {
        let (scalar, value) = (scalar_of(self.result), value * self.scale);
        let bits = from_f64(
            scalar,
            if self.clamp {
                min(max(value, 0.0), 1.0)
            } else {
                value
            },
        );
        let is_flushed = self.flushes && self.result == Type::F32 && bits & 0x7f80_0000 == 0;
        if is_flushed { bits & 1 << 31 } else { bits }
    }

    fn evaluate(&self, sources: [u64; 3]) -> (u64, bool) {
        let truth = |holds: bool| (u64::from(holds), holds);
        let (value, flag) = match self.rule {
            Rule::Class => truth(
                sources[1] >> class(sources[0] & ones(self.widths[0]), self.sources[0]) & 1 == 1,
            ),
            Rule::Compare(mask) => {
                let order = match (self.sources[0].is_float(), self.integers(sources)) {
                    (true, _) => self.floats(sources)[0].partial_cmp(&self.floats(sources)[1]),
                    (false, [a, b, _]) => Some(a.cmp(&b)),
                };
                truth(mask >> order.map_or(3, |order| order as i8 + 1) & 1 == 1)
            }
            Rule::Float(rule) => match rule(self.floats(sources), self.result) {
                value if self.result.is_float() => (self.rounded(value), false),
                value => (self.saturated(value as i128) as u64, false),
            },
            Rule::Integer(rule) => {
                let integers = self.integers(sources);
                let exact = rule(
                    integers,
                    width(self.sources[0]).max(width(self.result)),
                    self.signs[0],
                );
                let flag = match self.flag {
                    Flag::NonZero => exact as u64 & ones(width(self.result)) != 0,
                    Flag::Overflow => self.saturated(exact) != exact,
                    Flag::Less => integers[0] < integers[1],
                    Flag::Greater => integers[0] > integers[1],
                };
                (
                    if self.clamp {
                        self.saturated(exact)
                    } else {
                        exact
                    } as u64,
                    flag,
                )
            }
        };
        (value & ones(width(self.result)), flag)
    }

    /// The result, and the bit for SCC or the carry.
    pub fn apply(&self, sources: [Bits; 3]) -> (Bits, Bits) {
        let (value, flag) = self.evaluate(sources.map(|source| source.value));
        let (mut result, mut flag) = (Bits::new(value), Bits::new(flag));
        if sources
            .iter()
            .zip(self.widths)
            .all(|(source, width)| source.unknown & ones(width) == 0)
        {
            return (result, flag);
        }
        if !self.is_bitwise {
            return (
                Bits {
                    unknown: ones(width(self.result)),
                    ..result
                },
                Bits { unknown: 1, ..flag },
            );
        }
        for choice in 0..8 {
            let filled = |index: usize| {
                sources[index].value & !sources[index].unknown
                    | (sources[index].unknown * (choice >> index & 1))
            };
            let (other, other_flag) = self.evaluate([0, 1, 2].map(filled));
            result.unknown |= other ^ result.value;
            flag.unknown |= u64::from(other_flag) ^ flag.value;
        }
        (result, flag)
    }
}
