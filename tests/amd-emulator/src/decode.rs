//! From bytes back to an instruction.

mod memory;

use std::collections::HashMap;
use std::sync::LazyLock;

use shaderkiln_amdgpu::isa::{
    Chip, Dpp, Fields, Flags, Format, Generation, Instruction, Opcode, Operand, Part, Reg, Sdwa,
    Type,
};

use crate::{Outcome, require};

static OPCODES: LazyLock<HashMap<(Generation, Format, u16), Opcode>> = LazyLock::new(|| {
    let rows = |chip: Chip| {
        Opcode::ALL.iter().filter_map(move |&opcode| {
            Some((
                (chip.generation, opcode.format(), opcode.number(chip)?),
                opcode,
            ))
        })
    };
    Chip::all().flat_map(rows).collect()
});

/// In place of a register's code.
const ABSENT: u32 = u32::MAX;
const VCC: u32 = Reg::VCC as u32;
const LITERAL: u32 = 255;

/// An instruction whose operands are still codes.
struct Raw {
    opcode: Opcode,
    defs: [u32; 2],
    sources: [u32; 4],
    fields: Fields,
    words: usize,
}

struct Reader {
    chip: Chip,
    /// The first two words.
    bits: u64,
    third_word: u32,
}

impl Reader {
    fn field(&self, start: u32, width: u32) -> u32 {
        (self.bits >> start) as u32 & ((1 << width) - 1)
    }

    fn flag(&self, place: u32) -> bool {
        self.field(place, 1) == 1
    }

    fn vgpr(&self, start: u32) -> u32 {
        256 + self.field(start, 8)
    }

    /// One of three things, by generation. GFX9.4 takes that of GFX9, and GFX12 that of GFX11.
    fn pick<T: Copy>(&self, choices: [T; 3]) -> T {
        match self.chip.generation {
            Generation::Gfx9 | Generation::Gfx9_4 => choices[0],
            Generation::Gfx10_3 => choices[1],
            Generation::Gfx11 | Generation::Gfx12 => choices[2],
        }
    }

    /// A flag whose place depends on the chip. Zero stands for none.
    fn flag_at(&self, places: [u32; 3]) -> bool {
        self.pick(places) != 0 && self.flag(self.pick(places))
    }

    fn raw(
        &self,
        format: Format,
        number: u32,
        words: usize,
        defs: &[u32],
        sources: &[u32],
    ) -> Outcome<Raw> {
        let unknown = || format!("{format:?} opcode {number} is not in the table");
        let opcode = *OPCODES
            .get(&(self.chip.generation, format, number as u16))
            .ok_or_else(unknown)?;
        let defs = std::array::from_fn(|index| defs.get(index).copied().unwrap_or(ABSENT));
        let mut sources =
            std::array::from_fn(|index| sources.get(index).copied().unwrap_or(ABSENT));
        if opcode.has(Flags::TIED) {
            sources[opcode.info().sources.len() - 1] = defs[0];
        }
        Ok(Raw {
            opcode,
            defs,
            sources,
            fields: Fields::default(),
            words,
        })
    }

    fn read(&self) -> Outcome<Raw> {
        let is_vega = crate::is_gfx9(self.chip);
        match (self.field(26, 6), self.chip.generation) {
            (0..0x20, _) => self.short_vector(),
            (0x20..0x30, _) => self.scalar(),
            (0x3d, Generation::Gfx12) => self.gfx12_scalar_memory(),
            (0x3b, Generation::Gfx12) => self.gfx12_flat(),
            (0x31, Generation::Gfx12) => self.gfx12_buffer(),
            (0x34 | 0x39, Generation::Gfx12) => self.gfx12_image(),
            (0x37 | 0x38 | 0x3a | 0x3c, Generation::Gfx12) => Err("the encoding is unknown".into()),
            (0x30, Generation::Gfx9 | Generation::Gfx9_4)
            | (0x3d, Generation::Gfx10_3 | Generation::Gfx11) => self.scalar_memory(),
            (0x31, Generation::Gfx9 | Generation::Gfx9_4) | (0x3e, _) => self.export(),
            (0x35, Generation::Gfx9 | Generation::Gfx9_4) | (0x32, Generation::Gfx10_3) => {
                self.interpolation()
            }
            (0x33, Generation::Gfx11 | Generation::Gfx12) if self.field(24, 2) != 0 => {
                self.interpolation()
            }
            (0x34, Generation::Gfx9 | Generation::Gfx9_4) if self.field(23, 3) == 7 => {
                self.packed()
            }
            (0x33, _) if !is_vega => self.packed(),
            (0x34, Generation::Gfx9 | Generation::Gfx9_4) | (0x35, _) => self.long_vector(),
            (0x36, _) => self.data_share(),
            (0x37, _) => self.flat(),
            (0x38 | 0x3a, _) => self.buffer(),
            (0x3c, _) => self.image(),
            _ => Err("the encoding is unknown".into()),
        }
    }

    fn scalar(&self) -> Outcome<Raw> {
        let (def, sources) = (self.field(16, 7), [self.field(0, 8), self.field(8, 8)]);
        let mut raw = match self.field(23, 7) {
            0x7d => return self.raw(Format::Sop1, self.field(8, 8), 1, &[def], &sources),
            0x7e => return self.raw(Format::Sopc, def, 1, &[], &sources),
            0x7f => self.raw(Format::Sopp, def, 1, &[], &[])?,
            number @ 0x60.. => self.raw(Format::Sopk, number - 0x60, 1, &[def], &[def])?,
            number => return self.raw(Format::Sop2, number, 1, &[def], &sources),
        };
        raw.fields.immediate = self.bits as u16;
        if raw.opcode == Opcode::s_waitcnt_vscnt {
            raw.sources[0] = self.unless_null(def);
        }
        Ok(raw)
    }

    fn unless_null(&self, code: u32) -> u32 {
        if code == self.pick([ABSENT, 125, 124]) {
            ABSENT
        } else {
            code
        }
    }

    fn short_vector(&self) -> Outcome<Raw> {
        let (number, def) = match self.field(25, 6) {
            0x3e => (self.field(17, 8), VCC),
            0x3f => (
                self.field(9, 8) + self.pick([0x140, 0x180, 0x180]),
                self.vgpr(17),
            ),
            number => (0x100 + number, self.vgpr(17)),
        };
        let mut raw = self.raw(
            Format::Vector,
            number,
            1,
            &[def, VCC],
            &[self.field(0, 9), self.vgpr(9), VCC],
        )?;
        match raw.opcode {
            Opcode::v_readfirstlane_b32 => raw.defs[0] -= 256,
            Opcode::v_swap_b32 => (raw.defs[1], raw.sources[1]) = (raw.sources[0], def),
            opcode if opcode.has(Flags::LITERAL_FACTOR) => {
                (raw.sources[1], raw.sources[2]) = (LITERAL, self.vgpr(9))
            }
            opcode if opcode.has(Flags::LITERAL_ADDEND) => raw.sources[2] = LITERAL,
            _ => {}
        }
        let pair =
            |first: u32, second: u32| u8::from(self.flag(first)) | u8::from(self.flag(second)) << 1;
        match raw.sources[0] {
            250 => {
                let (control, row_mask, bank_mask) = (
                    self.field(40, 9) as u16,
                    self.field(60, 4) as u8,
                    self.field(56, 4) as u8,
                );
                raw.fields.dpp = Some(Dpp {
                    control,
                    row_mask,
                    bank_mask,
                    bound_ctrl: self.flag(51),
                    fetch_inactive: self.flag(50),
                });
                (raw.fields.neg, raw.fields.abs, raw.sources[0], raw.words) =
                    (pair(52, 54), pair(53, 55), self.vgpr(32), 2);
            }
            249 => {
                use Part::*;
                let part = |start: u32| {
                    [Byte0, Byte1, Byte2, Byte3, Word0, Word1, Dword, Dword]
                        [self.field(start, 3) as usize]
                };
                let second = if raw.opcode.info().sources.len() > 1 {
                    part(56)
                } else {
                    Dword
                };
                let mut sdwa = Sdwa {
                    sources: [part(48), second],
                    sign_extend: pair(51, 59),
                    ..Sdwa::default()
                };
                if number >= 0x100 {
                    require(
                        self.field(43, 2) != 1,
                        "a sign-extended SDWA result is not modelled",
                    )?;
                    (sdwa.result, sdwa.preserve, raw.fields.clamp) =
                        (part(40), self.flag(44), self.flag(45));
                    raw.fields.omod = self.field(46, 2) as u8;
                } else if self.flag(47) {
                    raw.defs[0] = self.field(40, 7);
                }
                raw.sources[0] = self.vgpr(32) - 256 * self.field(55, 1);
                raw.sources[1] -= 256 * self.field(63, 1);
                (raw.fields.neg, raw.fields.abs, raw.fields.sdwa, raw.words) =
                    (pair(52, 60), pair(53, 61), Some(sdwa), 2);
            }
            _ => {}
        }
        Ok(raw)
    }

    fn three_sources(&self, format: Format, number: u32) -> Outcome<Raw> {
        let sources = [32, 41, 50].map(|start| self.field(start, 9));
        let raw = self.raw(
            format,
            number,
            2,
            &[self.vgpr(0), self.field(8, 7)],
            &sources,
        )?;
        Ok(Raw {
            fields: Fields {
                neg: self.field(61, 3) as u8,
                clamp: self.flag(15),
                ..raw.fields
            },
            ..raw
        })
    }

    fn long_vector(&self) -> Outcome<Raw> {
        let mut raw = self.three_sources(Format::Vector, self.field(16, 10))?;
        raw.fields.omod = self.field(59, 2) as u8;
        if raw.opcode.info().defs.len() < 2 {
            (raw.fields.abs, raw.fields.opsel) = (self.field(8, 3) as u8, self.field(11, 4) as u8);
        }
        if raw.opcode.info().defs == [Type::Mask] || raw.opcode.has(Flags::SCALAR_RESULT) {
            raw.defs[0] -= 256;
        }
        Ok(raw)
    }

    fn matrix(&self) -> Outcome<Raw> {
        // WMMA's `opsel_hi`, or MFMA's choice of accumulators. All its other modifiers are zero.
        let usual = if crate::is_gfx9(self.chip) { 0 } else { 3 };
        require(
            self.field(8, 8) == (usual & 1) << 6 && self.field(59, 2) == usual,
            "this form of a matrix instruction is not modelled",
        )?;
        self.three_sources(Format::Matrix, self.field(16, 7))
    }

    fn packed(&self) -> Outcome<Raw> {
        if self.field(16, 7) >= 64 {
            return self.matrix();
        }
        let mut raw = self.three_sources(Format::Packed, self.field(16, 7))?;
        (raw.fields.neg_hi, raw.fields.opsel) = (self.field(8, 3) as u8, self.field(11, 3) as u8);
        raw.fields.opsel_hi = (self.field(59, 2) | self.field(14, 1) << 2) as u8;
        Ok(raw)
    }

    fn interpolation(&self) -> Outcome<Raw> {
        let (mut raw, immediate) = match (self.chip.generation, self.field(24, 2)) {
            (Generation::Gfx11 | Generation::Gfx12, 1) => {
                let raw = self.three_sources(Format::InterpolateRegisters, self.field(16, 7))?;
                return Ok(Raw {
                    fields: Fields {
                        immediate: self.field(8, 3) as u16,
                        ..raw.fields
                    },
                    ..raw
                });
            }
            (Generation::Gfx11 | Generation::Gfx12, _) => (
                self.raw(
                    Format::Parameter,
                    self.field(20, 2),
                    1,
                    &[self.vgpr(0)],
                    &[],
                )?,
                self.field(16, 4),
            ),
            _ => {
                let raw = self.raw(
                    Format::Interpolate,
                    self.field(16, 2),
                    1,
                    &[self.vgpr(18)],
                    &[self.vgpr(0)],
                )?;
                (
                    raw,
                    if self.field(16, 2) == 2 {
                        self.field(0, 8)
                    } else {
                        0
                    },
                )
            }
        };
        (raw.fields.attribute, raw.fields.channel) =
            (self.field(10, 6) as u8, self.field(8, 2) as u8);
        raw.fields.immediate = immediate as u16;
        Ok(raw)
    }

    fn export(&self) -> Outcome<Raw> {
        let (mask, compressed) = (self.field(0, 4), self.flag(10));
        let is_used = |index: u32| {
            mask & if compressed {
                3 << (2 * index)
            } else {
                1 << index
            } != 0
        };
        let sources = [0, 1, 2, 3].map(|index| {
            if is_used(index) {
                self.vgpr(32 + 8 * index)
            } else {
                ABSENT
            }
        });
        let raw = self.raw(Format::Export, 0, 2, &[], &sources)?;
        let (target, done, valid_mask) = (self.field(4, 6) as u8, self.flag(11), self.flag(12));
        Ok(Raw {
            fields: Fields {
                mask: mask as u8,
                compressed,
                target,
                done,
                valid_mask,
                ..raw.fields
            },
            ..raw
        })
    }
}

/// The registers of an operand whose type does not say. An image's address counts as one: its
/// descriptor decides.
fn implied_width(raw: &Raw, is_address: bool) -> u8 {
    match (raw.opcode.format(), is_address) {
        (Format::Global, _) => 1 + u8::from(raw.sources[1] == ABSENT),
        (Format::Image, true) => 1,
        (Format::Image, false) if raw.opcode.name().contains("gather4") => 4,
        (Format::Image, false) => raw.fields.mask.count_ones() as u8,
        _ => u8::from(raw.fields.idxen) + u8::from(raw.fields.offen),
    }
}

/// The instruction that `bytes` start with, and its size. A branch has label 0, and its distance in
/// `immediate`. Of a dual instruction it gives the first part, and the size of both.
pub fn decode(chip: Chip, wave_size: u32, bytes: &[u8]) -> Outcome<(Instruction, usize)> {
    if let Some(dual) = crate::decode_dual(chip, bytes) {
        return dual.map(|([first, _], size)| (first, size));
    }
    let word = |index: usize| {
        bytes
            .as_chunks()
            .0
            .get(index)
            .map(|word| u64::from(u32::from_le_bytes(*word)))
    };
    let too_short = "the code ends here";
    let raw = Reader {
        chip,
        bits: word(0).ok_or(too_short)? | word(1).unwrap_or(0) << 32,
        third_word: word(2).unwrap_or(0) as u32,
    }
    .read()?;
    let info = raw.opcode.info();
    let register = |code: u32, ty: Type, is_address: bool| {
        let index = if matches!(chip.generation, Generation::Gfx11 | Generation::Gfx12)
            && code & !1 == 124
        {
            code ^ 1
        } else {
            code
        } as u16;
        let count = ty
            .registers(wave_size)
            .unwrap_or_else(|| implied_width(&raw, is_address));
        Reg {
            index,
            count: if index == Reg::NULL { 1 } else { count },
        }
    };
    let mut instruction = Instruction::new(raw.opcode, &[], &[]).with(raw.fields);
    let mut words = raw.words;
    for (index, &ty) in info.defs.iter().enumerate() {
        instruction.defs[index] =
            (raw.defs[index] != ABSENT).then(|| register(raw.defs[index], ty, false));
    }
    for (index, &ty) in info.sources.iter().enumerate() {
        instruction.sources[index] = match raw.sources[index] {
            _ if raw.opcode.has(Flags::BRANCH) => Operand::Label(0),
            ABSENT => Operand::None,
            LITERAL => {
                words = raw.words + 1;
                Operand::Constant(
                    word(raw.words).ok_or(too_short)? << if ty == Type::F64 { 32 } else { 0 },
                )
            }
            code @ 128..=248 => Operand::Constant(
                ty.inline_value(code as u16)
                    .ok_or("an inline constant is unknown")?,
            ),
            code => Operand::Reg(register(code, ty, index == 0)),
        };
    }
    word(words - 1).ok_or(too_short)?;
    Ok((instruction, 4 * words))
}
