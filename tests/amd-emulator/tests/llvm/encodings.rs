//! Every opcode of the table, with many choices of operands and modifiers, beside `llvm-mc`.

use shaderkiln_amd_emulator::{decode, decode_dual, llvm};
use shaderkiln_amdgpu::isa::{self, *};

/// Steps through choices, so that each sample has another mix of them.
struct Dice(u32);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (self.0 >> 12) as usize % count
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    /// Mostly zero.
    fn rarely(&mut self, count: usize) -> u8 {
        if self.below(4) == 0 {
            self.below(count) as u8
        } else {
            0
        }
    }

    fn scalar(&mut self, count: u8) -> Reg {
        let special = [Reg::VCC, Reg::VCC, Reg::M0][self.below(4 - usize::from(count.min(2)))];
        Reg::scalar(
            if count <= 2 && self.below(3) == 0 {
                special
            } else {
                4 * self.below(20) as u16
            },
            count,
        )
    }

    fn vector(&mut self, count: u8) -> Reg {
        Reg::vector(self.pick(&[0, 7, 33, 127, 200]), count)
    }

    fn source(&mut self, ty: Type, count: u8) -> Operand {
        let literal = match ty {
            Type::F64 => 0x4059_0000 << 32,
            Type::B16 | Type::F16 => 0x1234,
            _ => 0x1234_5678,
        };
        match self.below(8) {
            0 => Operand::None,
            1 => Operand::Constant(literal),
            2 => Operand::Constant(
                ty.inline_value(self.pick(&[128, 192, 193, 208, 240, 243, 248]))
                    .unwrap_or(1),
            ),
            3 | 4 => self.scalar(count).into(),
            _ => self.vector(count).into(),
        }
    }
}

fn vector_fields(dice: &mut Dice, opcode: Opcode) -> Fields {
    let (info, mut fields) = (opcode.info(), Fields::default());
    let count = info.sources.len() - usize::from(opcode.has(Flags::TIED));
    let is_float = info.defs.first().is_some_and(|ty| ty.is_float());
    (fields.neg, fields.abs) = (dice.rarely(1 << count), dice.rarely(1 << count));
    fields.clamp = (is_float || opcode.name().contains("_nc_")) && dice.rarely(2) == 1;
    if info.format == Format::Packed {
        let picks_halves = !opcode.name().contains("dot");
        fields.opsel_hi = if picks_halves {
            dice.below(1 << count) as u8 | 7 << count & 7
        } else {
            7
        };
        if picks_halves {
            (fields.opsel, fields.neg_hi) = (dice.rarely(1 << count), dice.rarely(1 << count));
        }
        return fields;
    }
    fields.omod = if info.defs == [Type::F32] {
        dice.rarely(4)
    } else {
        0
    };
    fields.opsel = if matches!(opcode, Opcode::v_fma_f16 | Opcode::v_mad_u16) {
        dice.rarely(16)
    } else {
        0
    };
    let controls = [
        0x1b,
        0x101,
        0x11f,
        0x123,
        Dpp::WAVE_SHR1,
        0x140,
        0x141,
        0x142,
        0x143,
        0x155,
        0x16a,
    ];
    let mut part = || dice.pick(&[Part::Byte0, Part::Byte3, Part::Word1, Part::Dword]);
    let (sources, result) = (
        [part(), if count > 1 { part() } else { Part::Dword }],
        part(),
    );
    let is_comparison = info.defs == [Type::Mask];
    match dice.below(5) {
        _ if count == 0 => {}
        0 => {
            fields.dpp = Some(Dpp {
                bank_mask: 5,
                bound_ctrl: dice.flag(),
                fetch_inactive: dice.flag(),
                ..Dpp::new(dice.pick(&controls))
            })
        }
        1 if is_comparison => {
            fields.sdwa = Some(Sdwa {
                sources,
                ..Sdwa::default()
            })
        }
        1 => {
            fields.sdwa = Some(Sdwa {
                sources,
                result,
                sign_extend: u8::from(
                    info.sources[0] == Type::B32 && opcode != Opcode::v_cndmask_b32,
                ),
                preserve: false,
            })
        }
        _ => {}
    }
    fields
}

fn fields(dice: &mut Dice, chip: Chip, opcode: Opcode) -> Fields {
    let (format, mut fields) = (opcode.format(), Fields::default());
    if opcode.has(Flags::LOAD) || opcode.has(Flags::STORE) {
        let range = offset_range(chip, format);
        fields.offset = dice.pick(&[0, 8, *range.start(), *range.end()]);
        if format != Format::Ds {
            (fields.glc, fields.dlc) = (
                !opcode.has(Flags::STORE) && dice.flag(),
                !opcode.has(Flags::STORE) && dice.flag(),
            );
            fields.slc = format != Format::Smem && dice.flag();
        }
    }
    match format {
        Format::Vector | Format::Packed => fields = vector_fields(dice, opcode),
        Format::Matrix => fields.neg = dice.rarely(4),
        Format::Sopk => fields.immediate = 0x1234,
        Format::Sopp if opcode == Opcode::s_waitcnt => {
            fields.immediate = Wait {
                vm: Some(37),
                exp: None,
                lgkm: Some(3),
            }
            .encode(chip)
        }
        Format::Sopp
            if ![Opcode::s_endpgm, Opcode::s_barrier, Opcode::s_code_end].contains(&opcode) =>
        {
            fields.immediate = 3
        }
        Format::Interpolate | Format::Parameter => {
            (fields.attribute, fields.channel) = (dice.below(32) as u8, dice.below(4) as u8);
            fields.immediate = if opcode.info().sources.is_empty() {
                dice.below(3) as u16
            } else {
                0
            };
        }
        Format::InterpolateRegisters => {
            (fields.immediate, fields.neg) = (dice.below(8) as u16, dice.rarely(8))
        }
        Format::Export => {
            (fields.target, fields.done, fields.mask) = (
                dice.pick(&[1, 8, 9, 13, 20, 40]),
                dice.flag(),
                dice.below(16) as u8,
            );
            fields.valid_mask = chip.has_legacy_exports && dice.flag();
        }
        Format::Ds if opcode.has(Flags::TWO_ADDRESSES) => fields.offset1 = 200,
        Format::Buffer | Format::TypedBuffer if !opcode.info().sources.is_empty() => {
            (fields.idxen, fields.offen) = (dice.flag(), dice.flag());
            fields.immediate = if format == Format::TypedBuffer { 22 } else { 0 };
        }
        Format::Image => {
            let is_single = opcode.name().contains("gather") || opcode.name().contains("atomic");
            fields.mask = if opcode == Opcode::image_atomic_cmpswap {
                3
            } else if is_single {
                1
            } else {
                dice.pick(&[2, 13, 15])
            };
            (fields.dimension, fields.unorm) =
                (dice.pick(&[Dimension::D2, Dimension::D2Array]), dice.flag());
        }
        _ => {}
    }
    fields
}

fn image_address_words(opcode: Opcode, dimension: Dimension) -> u8 {
    let extra = |part| {
        if part == "d" {
            4
        } else {
            u8::from(["o", "b", "c", "l", "cl", "mip"].contains(&part))
        }
    };
    let words =
        2 + u8::from(dimension.has_layers()) + opcode.name().split('_').map(extra).sum::<u8>();
    if opcode == Opcode::image_get_resinfo {
        1
    } else {
        words
    }
}

/// An instruction that may or may not be allowed.
fn attempt(dice: &mut Dice, chip: Chip, wave_size: u32, opcode: Opcode) -> Instruction {
    let (info, fields) = (opcode.info(), fields(dice, chip, opcode));
    let mut instruction = Instruction::new(opcode, &[], &[]).with(fields);
    let data = if opcode.name().contains("gather") {
        4
    } else {
        fields.mask.count_ones() as u8
    };
    for (def, ty) in instruction.defs.iter_mut().zip(info.defs) {
        let count = ty.registers(wave_size).unwrap_or(data);
        *def = Some(if dice.flag() {
            dice.vector(count)
        } else {
            dice.scalar(count)
        })
        .filter(|_| dice.below(4) > 0);
    }
    for (index, &ty) in info.sources.iter().enumerate() {
        let count = ty
            .registers(wave_size)
            .unwrap_or(match (info.format, index) {
                (Format::Image, 0) => image_address_words(opcode, fields.dimension),
                (Format::Image, _) => data,
                _ => 1 + dice.below(2) as u8,
            });
        instruction.sources[index] = dice.source(ty, count);
    }
    let last = info.sources.len().max(1) - 1;
    match (instruction.defs[0], instruction.sources[last].reg()) {
        (Some(def), _) if opcode.has(Flags::TIED) => instruction.sources[last] = def.into(),
        (Some(def), Some(data)) if opcode.has(Flags::STORE) && last == 3 => {
            instruction.defs[0] = Some(Reg {
                index: data.index,
                ..def
            })
        }
        (Some(def), Some(other)) if opcode == Opcode::v_swap_b32 => {
            instruction = Instruction::new(opcode, &[def, other], &[other.into(), def.into()])
        }
        _ => {}
    }
    if info.format == Format::Export {
        instruction.sources = std::array::from_fn(|bit| {
            if fields.mask >> bit & 1 == 1 {
                dice.vector(1).into()
            } else {
                Operand::None
            }
        });
    }
    instruction
}

fn check_chip(chip: Chip, wave_size: u32) {
    let (mut dice, mut samples) = (Dice(wave_size), Vec::new());
    let is_sampled = |opcode: &&Opcode| {
        let suits_wave = opcode.format() != Format::Matrix || wave_size == chip.compute_wave_size;
        opcode.exists(chip) && !opcode.has(Flags::BRANCH) && suits_wave
    };
    for &opcode in Opcode::ALL.iter().filter(is_sampled) {
        let attempts = (0..20_000).map(|_| attempt(&mut dice, chip, wave_size, opcode));
        let count = samples.len();
        samples.extend(
            attempts
                .filter(|instruction| isa::check(chip, wave_size, instruction).is_ok())
                .take(12),
        );
        assert!(samples.len() > count, "no form of {opcode:?} is allowed");
    }
    for sample in &samples {
        let mut words = Vec::new();
        encode(chip, sample, &mut words);
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let (mut decoded, size) = decode(chip, wave_size, &bytes).unwrap();
        if sample.opcode.format() == Format::Image {
            decoded.sources[0] = Reg {
                count: sample.sources[0].reg().unwrap().count,
                ..decoded.sources[0].reg().unwrap()
            }
            .into();
        }
        assert_eq!(
            (decoded, size),
            (*sample, bytes.len()),
            "{}",
            text(chip, sample)
        );
    }
    let program = Program {
        chip,
        wave_size,
        blocks: vec![samples],
        data: Vec::new(),
    };
    let outcome = llvm::round_trip(
        chip,
        wave_size,
        &listing(&program).unwrap(),
        &assemble(&program).unwrap().bytes,
    );
    outcome.unwrap_or_else(|complaint| panic!("{complaint}"));
}

#[test]
fn gfx900_agrees_with_llvm() {
    check_chip(Chip::named("gfx900").unwrap(), 64);
}

#[test]
fn gfx1030_agrees_with_llvm() {
    check_chip(Chip::named("gfx1030").unwrap(), 32);
    check_chip(Chip::named("gfx1030").unwrap(), 64);
}

#[test]
fn gfx1100_agrees_with_llvm() {
    check_chip(Chip::named("gfx1100").unwrap(), 32);
    check_chip(Chip::named("gfx1100").unwrap(), 64);
}

#[test]
fn gfx1201_agrees_with_llvm() {
    check_chip(Chip::named("gfx1201").unwrap(), 32);
    check_chip(Chip::named("gfx1201").unwrap(), 64);
}

#[test]
fn gfx942_agrees_with_llvm() {
    check_chip(Chip::named("gfx942").unwrap(), 64);
}

/// A part of a dual instruction that may or may not be allowed.
fn dual_part(dice: &mut Dice, opcode: Opcode, slot: Slot) -> Instruction {
    let vgpr = |dice: &mut Dice| Reg::vector(dice.pick(&[0, 1, 2, 3, 6, 129, 255]), 1);
    let result = vgpr(dice);
    let mut part = Instruction::new(opcode, &[result], &[]);
    for (source, &ty) in part.sources.iter_mut().zip(opcode.info().sources) {
        *source = match dice.source(ty, 1) {
            other if other.is_vector() => vgpr(dice).into(),
            other => other,
        };
    }
    if opcode.has(Flags::TIED) {
        part.sources[2] = result.into();
    }
    part.fields.dual = Some(slot);
    part
}

#[test]
fn dual_instructions_agree_with_llvm() {
    for chip in ["gfx1100", "gfx1201"].map(|name| Chip::named(name).unwrap()) {
        let mut dice = Dice(1);
        let mut allowed = |opcode: Opcode, slot: Slot| {
            std::iter::repeat_with(|| dual_part(&mut dice, opcode, slot))
                .find(|part| isa::check(chip, 32, part).is_ok() && is_short(chip, part))
                .unwrap()
        };
        let mut samples = Vec::new();
        let opcodes = dual::OPERATIONS.map(|row| row.0);
        for x in opcodes
            .into_iter()
            .filter(|&it| dual::number(it, Slot::X).is_some())
        {
            for y in opcodes {
                let attempts =
                    std::iter::repeat_with(|| [allowed(x, Slot::X), allowed(y, Slot::Y)]);
                samples.extend(
                    attempts
                        .filter(|it| dual::check(chip, 32, it).is_ok())
                        .take(4),
                );
            }
        }
        for sample in &samples {
            let mut words = Vec::new();
            dual::encode(chip, sample, &mut words);
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            assert_eq!(decode_dual(chip, &bytes), Some(Ok((*sample, bytes.len()))));
        }
        let program = Program {
            chip,
            wave_size: 32,
            blocks: vec![samples.concat()],
            data: Vec::new(),
        };
        let bytes = assemble(&program).unwrap().bytes;
        let outcome = llvm::round_trip(chip, 32, &listing(&program).unwrap(), &bytes);
        outcome.unwrap_or_else(|complaint| panic!("{complaint}"));
    }
}
