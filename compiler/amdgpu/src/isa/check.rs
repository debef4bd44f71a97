//! What an instruction must satisfy to have an encoding, and to mean what it says.

use std::ops::RangeInclusive;

use super::encode::is_short;
use super::{Chip, Dpp, Flags, Format, Generation, Instruction, Opcode, Operand, Reg, Type};

/// The values that `Fields::offset` can have. Negative offsets into scratch or through a descriptor
/// are left out, as the hardware mishandles them.
pub fn offset_range(chip: Chip, format: Format) -> RangeInclusive<i32> {
    let flat = chip.flat_reach;
    match format {
        Format::Smem => 0..=0xf_ffff,
        Format::Ds => 0..=0xffff,
        Format::Global => -flat..=flat - 1,
        Format::Scratch => 0..=flat - 1,
        Format::Buffer | Format::TypedBuffer => 0..=4095,
        _ => 0..=0,
    }
}

/// The number of the barrier that a workgroup's waves share: -1.
pub const WORKGROUP_BARRIER: Operand = Operand::Constant(0xffff_ffff);

/// What may stand in an operand's place, as a set of bits.
type Kinds = u8;
const ABSENT: Kinds = 1;
const SGPR: Kinds = 2;
const VGPR: Kinds = 4;
const INLINE: Kinds = 8;
const LITERAL: Kinds = 16;
const LABEL: Kinds = 32;

fn source_kinds(chip: Chip, instruction: &Instruction, index: usize, ty: Type) -> Kinds {
    use Opcode::*;
    let opcode = instruction.opcode;
    match (opcode.format(), index) {
        (Format::Sop1, _) if opcode == s_barrier_signal => INLINE,
        (Format::Sop1 | Format::Sop2 | Format::Sopc, _) => SGPR | INLINE | LITERAL,
        (Format::Sopk, _) if opcode == s_waitcnt_vscnt => ABSENT,
        (Format::Sopp, _) => LABEL,
        (Format::Sopk, _)
        | (Format::Smem, 0)
        | (Format::Buffer | Format::TypedBuffer | Format::Image, 1) => SGPR,
        (Format::Image, 2) => {
            if opcode.has(Flags::SAMPLES) {
                SGPR
            } else {
                ABSENT
            }
        }
        (Format::Smem | Format::Global | Format::Scratch, 1) => SGPR | ABSENT,
        (Format::Buffer | Format::TypedBuffer, 2) => SGPR | INLINE,
        (Format::Scratch | Format::Buffer | Format::TypedBuffer, 0) | (Format::Export, _) => {
            VGPR | ABSENT
        }
        (Format::Matrix, 2) => VGPR | INLINE,
        (Format::Vector | Format::Packed, _) => match (opcode, index) {
            _ if ty == Type::Mask => SGPR,
            _ if ty == Type::PackedF32 => VGPR,
            _ if opcode.has(Flags::MIXED) => match instruction.sources[index] {
                Operand::Constant(0) => INLINE,
                _ => SGPR | VGPR,
            },
            (
                v_readfirstlane_b32 | v_readlane_b32 | v_permlane16_b32 | v_permlanex16_b32
                | v_permlane64_b32,
                0,
            ) => VGPR,
            (v_swap_b32, _) => VGPR,
            (v_readlane_b32 | v_writelane_b32, 1) => SGPR | INLINE,
            (v_writelane_b32, 0) | (v_permlane16_b32 | v_permlanex16_b32, _)
                if chip.has_long_literals =>
            {
                SGPR | INLINE | LITERAL
            }
            (v_writelane_b32, 0) => SGPR | INLINE,
            _ if is_literal_slot(opcode, index) => INLINE | LITERAL,
            (_, 1..) if opcode.has(Flags::LITERAL_FACTOR) || opcode.has(Flags::LITERAL_ADDEND) => {
                VGPR
            }
            _ => SGPR | VGPR | INLINE | LITERAL,
        },
        _ => VGPR,
    }
}

/// Whether the source is a literal even if it could be inline.
pub(super) fn is_literal_slot(opcode: Opcode, index: usize) -> bool {
    (index == 1 && opcode.has(Flags::LITERAL_FACTOR))
        || (index == 2 && opcode.has(Flags::LITERAL_ADDEND))
}

fn require(condition: bool, rule: &'static str) -> Result<(), &'static str> {
    if condition { Ok(()) } else { Err(rule) }
}

fn check_register(
    chip: Chip,
    reg: Reg,
    kinds: Kinds,
    width: Option<u8>,
) -> Result<(), &'static str> {
    require(
        kinds & if reg.is_vector() { VGPR } else { SGPR } != 0,
        "a register is of the wrong kind",
    )?;
    if reg.index == Reg::NULL {
        return require(chip.has_null_register, "the chip has no null register");
    }
    require(
        reg.count > 0 && width.is_none_or(|width| width == reg.count),
        "an operand has the wrong width",
    )?;
    let end = match reg.index {
        Reg::FIRST_VGPR.. => Reg::FIRST_VGPR + Chip::VGPRS as u16,
        index if u32::from(index) < chip.sgprs => chip.sgprs as u16,
        Reg::TTMP..Reg::M0 if chip.has_architected_ids => Reg::M0,
        index @ (Reg::M0 | Reg::SCC) => index + 1,
        index if [Reg::FLAT_SCRATCH, Reg::VCC, Reg::EXEC].contains(&(index & !1)) => {
            (index | 1) + 1
        }
        _ => 0,
    };
    require(reg.indices().end <= end, "there is no such register")?;
    require(
        !(chip.aligns_vgprs && reg.is_vector() && reg.count > 1) || reg.index.is_multiple_of(2),
        "VGPRs are not aligned",
    )?;
    require(
        reg.is_vector() || reg.index.is_multiple_of(u16::from(reg.count.min(4))),
        "SGPRs are not aligned",
    )
}

fn check_operands(
    chip: Chip,
    wave_size: u32,
    instruction: &Instruction,
) -> Result<(), &'static str> {
    let opcode = instruction.opcode;
    let info = instruction.opcode.info();
    for (index, def) in instruction.defs.iter().enumerate() {
        match (def, info.defs.get(index)) {
            (None, None) => {}
            (None, Some(_)) if info.format.is_vector_memory() && opcode.has(Flags::STORE) => {}
            (Some(reg), Some(&ty)) => {
                let is_scalar = info.format.is_scalar_alu() || info.format == Format::Smem;
                let is_scalar = is_scalar || ty == Type::Mask || opcode.has(Flags::SCALAR_RESULT);
                check_register(
                    chip,
                    *reg,
                    if is_scalar { SGPR } else { VGPR },
                    ty.registers(wave_size),
                )?;
                require(reg.index != Reg::SCC, "SCC cannot be a result")?;
            }
            _ => return Err("it has the wrong number of results"),
        }
    }
    for (index, source) in instruction.sources.iter().enumerate() {
        let ty = info.sources.get(index).copied();
        let kinds = ty.map_or(ABSENT, |ty| source_kinds(chip, instruction, index, ty));
        let ty = ty.unwrap_or(Type::Any);
        let kind = match *source {
            Operand::Reg(reg) => {
                check_register(chip, reg, kinds, ty.registers(wave_size))?;
                continue;
            }
            Operand::None => ABSENT,
            Operand::Label(_) => LABEL,
            Operand::Data(_) => {
                if info.format.is_scalar_alu() {
                    LITERAL
                } else {
                    0
                }
            }
            Operand::Constant(bits) if ty.inline_code(bits).is_some() => INLINE,
            Operand::Constant(bits) => ty
                .literal(bits)
                .map(|_| LITERAL)
                .ok_or("a constant does not fit a literal")?,
        };
        require(kinds & kind != 0, "a source is of the wrong kind")?;
    }
    let last = instruction.sources[info.sources.len().max(1) - 1].reg();
    require(
        !opcode.has(Flags::TIED) || last == instruction.defs[0],
        "the last source must be the result",
    )
}

/// The distinct literals among the sources. Sources of different widths cannot share one.
fn literals(instruction: &Instruction) -> usize {
    let mut first = None;
    let mut count = 0;
    for (index, (source, ty)) in instruction
        .sources
        .iter()
        .zip(instruction.opcode.info().sources)
        .enumerate()
    {
        let literal = match *source {
            Operand::Constant(bits)
                if ty.inline_code(bits).is_none() || is_literal_slot(instruction.opcode, index) =>
            {
                ty.literal(bits)
                    .map(|word| (Operand::Constant(word.into()), ty.registers(64)))
            }
            Operand::Data(_) => Some((*source, None)),
            _ => continue,
        };
        count += usize::from(literal != first);
        first = first.or(literal);
    }
    count
}

fn check_vector(chip: Chip, instruction: &Instruction) -> Result<(), &'static str> {
    use Opcode::*;
    let Instruction {
        opcode,
        defs,
        sources,
        fields,
    } = *instruction;
    let short = is_short(chip, instruction);
    let literals = literals(instruction);
    let only_short = [v_readfirstlane_b32, v_swap_b32, v_permlane64_b32].contains(&opcode);
    let only_short = only_short || is_literal_slot(opcode, 1) || is_literal_slot(opcode, 2);
    let is_extended = fields.dpp.is_some() || fields.sdwa.is_some();
    require(
        short || !(only_short || is_extended),
        "the operands or modifiers do not fit the 32-bit encoding",
    )?;
    require(
        literals == 0 || ((short || chip.has_long_literals) && !is_extended),
        "this encoding takes no literal",
    )?;

    let is_new_scalar = |index: usize| {
        let is_scalar = sources[index]
            .reg()
            .is_some_and(|reg| !reg.is_vector() && reg.index != Reg::NULL);
        let is_free = opcode == v_writelane_b32
            && index == 1
            && sources[index] == Reg::scalar(Reg::M0, 1).into();
        is_scalar && !is_free && !sources[..index].contains(&sources[index])
    };
    let reads = (0..3).filter(|&index| is_new_scalar(index)).count() + literals;
    let is_wide_shift = [v_lshlrev_b64, v_lshrrev_b64, v_ashrrev_i64].contains(&opcode);
    let limit = if is_wide_shift {
        1
    } else {
        chip.constant_bus_limit
    };
    require(
        reads + usize::from(opcode.has(Flags::READS_VCC)) <= limit,
        "it reads too many SGPRs and literals",
    )?;

    let types = opcode.info().sources;
    let floats = types.iter().enumerate().fold(0, |mask, (index, ty)| {
        mask | u8::from(ty.is_float()) << index
    });
    let signed = if opcode == v_cndmask_b32 || opcode == v_dot4_i32_iu8 {
        3
    } else {
        floats
    };
    require(
        (fields.neg | fields.abs | fields.neg_hi) & !signed == 0,
        "only floats have sign modifiers",
    )?;
    let has_abs = opcode.format() == Format::Vector && defs[1].is_none();
    require(fields.abs == 0 || has_abs, "this encoding has no `abs`")?;
    let has_opsel = !opcode.has_short_form(chip) && defs[1].is_none();
    require(fields.opsel == 0 || has_opsel, "this opcode has no `opsel`")?;
    if opcode == v_swap_b32 {
        require(
            [sources[1].reg(), sources[0].reg()] == defs,
            "a swap's sources are its results in reverse",
        )?;
    }
    if matches!(opcode, v_mad_u64_u32 | v_mad_i64_i32) && chip.has_wide_mad_bug {
        let overlaps = |source: &Operand| {
            source
                .reg()
                .zip(defs[0])
                .is_some_and(|(read, def)| read.overlaps(def))
        };
        require(
            !sources.iter().any(overlaps),
            "on this chip the result must not overlap a source",
        )?;
    }
    if let Some(dpp) = fields.dpp {
        let is_known = match dpp.control {
            0..=0xff
            | 0x101..=0x10f
            | 0x111..=0x11f
            | 0x121..=0x12f
            | Dpp::ROW_MIRROR
            | Dpp::ROW_HALF_MIRROR => true,
            Dpp::WAVE_SHR1 | Dpp::ROW_BCAST15 | Dpp::ROW_BCAST31 => !chip.has_dpp16,
            Dpp::ROW_SHARE..0x170 => chip.has_dpp16,
            _ => false,
        };
        require(
            is_known && (chip.has_dpp16 || !dpp.fetch_inactive),
            "the chip lacks this DPP control",
        )?;
        let is_comparison = opcode.info().defs == [Type::Mask];
        require(
            sources[0].is_vector() && !is_comparison && fields.sdwa.is_none(),
            "DPP cannot apply here",
        )?;
    }
    require(
        !(is_extended && only_short),
        "DPP and SDWA cannot apply here",
    )?;
    let is_wide = |ty: &Type| matches!(ty, Type::B64 | Type::F64);
    require(
        !is_extended || !types.iter().chain(opcode.info().defs).any(is_wide),
        "DPP and SDWA work on 32 bits",
    )?;
    require(
        fields.sdwa.is_none() || (chip.has_sdwa && !opcode.has(Flags::TIED)),
        "SDWA cannot apply here",
    )
}

fn check_matrix(chip: Chip, wave_size: u32, instruction: &Instruction) -> Result<(), &'static str> {
    let [a, b, c, _] = instruction.sources;
    let overlaps = |source: Operand| {
        let both = source.reg().zip(instruction.defs[0]);
        both.is_some_and(|(read, def)| read.overlaps(def))
    };
    require(
        wave_size == chip.compute_wave_size,
        "its operands have other widths in this size of wave",
    )?;
    // MFMA has read its sources by the time that it writes four registers.
    let is_apart = !overlaps(a) && !overlaps(b) && (!overlaps(c) || c.reg() == instruction.defs[0]);
    require(
        is_apart || chip.has_accumulators,
        "the result overlaps a source",
    )?;
    require(
        c.is_vector() || c == Operand::Constant(0),
        "the only constant addend is zero",
    )?;
    let signs = if instruction.opcode.name().ends_with("iu8") {
        3
    } else {
        0
    };
    require(
        instruction.fields.neg & !signs == 0,
        "only WMMA's bytes have sign modifiers",
    )
}

fn check_memory(chip: Chip, instruction: &Instruction) -> Result<(), &'static str> {
    let Instruction {
        opcode,
        defs,
        sources,
        fields,
    } = *instruction;
    let width = |index: usize| sources[index].reg().map_or(0, |reg| reg.count);
    let has_dlc = match chip.generation {
        Generation::Gfx9 => false,
        Generation::Gfx9_4 => opcode.format() != Format::Smem,
        Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx12 => true,
    };
    require(!fields.dlc || has_dlc, "the chip has no `dlc`")?;
    let has_glc = match chip.generation {
        Generation::Gfx9 | Generation::Gfx9_4 | Generation::Gfx10_3 | Generation::Gfx11 => true,
        Generation::Gfx12 => false,
    };
    require(!fields.glc || has_glc, "the chip has no `glc`")?;
    match opcode.format() {
        Format::Sop1 if opcode == Opcode::s_barrier_signal => require(
            sources[0] == WORKGROUP_BARRIER,
            "only the workgroup's barrier is known",
        ),
        Format::Global if opcode.info().sources.is_empty() => Ok(()),
        Format::Ds => require(
            !opcode.has(Flags::TWO_ADDRESSES) || fields.offset < 256,
            "the offset is out of range",
        ),
        Format::Smem => {
            require(fields.offset % 4 == 0, "the offset is not aligned")?;
            require(
                defs[0].is_none_or(|reg| reg.index < Reg::M0),
                "M0 and EXEC cannot be loaded",
            )
        }
        Format::Global => require(
            width(0) == if width(1) == 0 { 2 } else { 1 },
            "the address has the wrong width",
        ),
        Format::Scratch => {
            let [least, most] = chip.scratch_registers;
            require(
                (least..=most).contains(&(width(0) + width(1))),
                "the chip lacks this form of address",
            )
        }
        Format::Buffer | Format::TypedBuffer | Format::Image => {
            let is_in_place = defs[0]
                .zip(sources[3].reg())
                .is_none_or(|(def, data)| def.index == data.index);
            require(
                is_in_place,
                "an atomic's result must start where its data does",
            )?;
            if chip.has_long_descriptor_accesses {
                require(
                    !matches!(sources[2], Operand::Constant(1..)),
                    "the only constant that the scalar offset can be is zero",
                )?;
                require(
                    !fields.unorm || opcode.has(Flags::SAMPLES),
                    "only a sampler has `unorm`",
                )?;
            }
            if opcode.format() != Format::Image {
                let parts = u8::from(fields.idxen) + u8::from(fields.offen);
                return require(width(0) == parts, "the address has the wrong width");
            }
            let components = if opcode.name().contains("gather4") {
                4
            } else {
                fields.mask.count_ones() as u8
            };
            let data = sources[3].reg().or(defs[0]).map_or(0, |reg| reg.count);
            require(
                fields.mask < 16 && data == components,
                "the data's width disagrees with the mask",
            )
        }
        _ => Ok(()),
    }
}

fn check_rules(chip: Chip, wave_size: u32, instruction: &Instruction) -> Result<(), &'static str> {
    let format = instruction.opcode.format();
    let fields = instruction.fields;
    require(instruction.opcode.exists(chip), "the chip lacks it")?;
    check_operands(chip, wave_size, instruction)?;
    require(
        offset_range(chip, format).contains(&fields.offset),
        "the offset is out of range",
    )?;
    require(literals(instruction) <= 1, "it has two literals")?;
    match format {
        Format::Vector | Format::Packed => check_vector(chip, instruction),
        Format::Matrix => check_matrix(chip, wave_size, instruction),
        Format::Export => {
            let is_known = match fields.target {
                0..=8 | 12..=15 => true,
                9 | 32..64 => chip.has_legacy_exports,
                20 => match chip.generation {
                    Generation::Gfx9 | Generation::Gfx9_4 => false,
                    Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx12 => true,
                },
                21 | 22 => !chip.has_legacy_exports,
                _ => false,
            };
            require(
                is_known && (chip.has_legacy_exports || !fields.compressed),
                "the chip lacks this kind of export",
            )?;
            let source =
                |bit: usize| instruction.sources[if fields.compressed { bit / 2 } else { bit }];
            let is_backed =
                (0..4).all(|bit| fields.mask >> bit & 1 == 0 || source(bit).is_vector());
            require(
                fields.mask < 16 && is_backed,
                "the mask names a source that is absent",
            )
        }
        Format::Interpolate | Format::Parameter => require(
            fields.attribute <= 32 && fields.channel < 4,
            "there is no such attribute",
        ),
        _ => check_memory(chip, instruction),
    }
}

/// Says which rule an instruction breaks, if any.
pub fn check(chip: Chip, wave_size: u32, instruction: &Instruction) -> Result<(), String> {
    check_rules(chip, wave_size, instruction).map_err(|rule| {
        let Instruction {
            opcode,
            defs,
            sources,
            ..
        } = instruction;
        format!(
            "`{opcode:?}` {defs:?} {sources:?} on {}: {rule}",
            chip.name()
        )
    })
}
