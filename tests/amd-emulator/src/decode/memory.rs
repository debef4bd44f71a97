//! The formats that reach memory.

use shaderkiln_amdgpu::isa::{Dimension, Fields, Flags, Format, Generation};

use super::{ABSENT, Raw, Reader};
use crate::{Outcome, require};

const DEVICE_SCOPE: u32 = 2;
/// By their numbers in an image instruction.
const SHAPES: [Dimension; 8] = {
    use Dimension::*;
    [
        D1,
        D2,
        D3,
        Cube,
        D1Array,
        D2Array,
        D2Multisampled,
        D2MultisampledArray,
    ]
};

impl Reader {
    pub(super) fn scalar_memory(&self) -> Outcome<Raw> {
        let (offset, extra) = match (self.chip.generation, self.flag(17), self.flag(14)) {
            (Generation::Gfx9 | Generation::Gfx9_4, false, _) => (0, self.field(32, 7)),
            (Generation::Gfx9 | Generation::Gfx9_4, true, false) => (self.field(32, 21), ABSENT),
            _ => (self.field(32, 21), self.unless_null(self.field(57, 7))),
        };
        let raw = self.raw(
            Format::Smem,
            self.field(18, 8),
            2,
            &[self.field(6, 7)],
            &[2 * self.field(0, 6), extra],
        )?;
        let (glc, dlc) = (self.flag_at([16, 16, 14]), self.flag_at([0, 14, 13]));
        Ok(Raw {
            fields: Fields {
                offset: offset as i32,
                glc,
                dlc,
                ..raw.fields
            },
            ..raw
        })
    }

    pub(super) fn gfx12_scalar_memory(&self) -> Outcome<Raw> {
        let sources = [2 * self.field(0, 6), self.unless_null(self.field(57, 7))];
        let mut raw = self.raw(
            Format::Smem,
            self.field(13, 6),
            2,
            &[self.field(6, 7)],
            &sources,
        )?;
        raw.fields.offset = self.field(32, 24) as i32;
        raw.fields.dlc = self.field(21, 2) >= DEVICE_SCOPE;
        Ok(raw)
    }

    pub(super) fn gfx12_flat(&self) -> Outcome<Raw> {
        let format = match self.field(24, 2) {
            1 => Format::Scratch,
            2 => Format::Global,
            _ => return Err("flat addresses are not modelled".into()),
        };
        let address = if format == Format::Global || self.flag(49) {
            256 + (self.third_word & 255)
        } else {
            ABSENT
        };
        let sources = [address, self.unless_null(self.field(0, 7)), self.vgpr(55)];
        let mut raw = self.raw(format, self.field(14, 8), 3, &[self.vgpr(32)], &sources)?;
        raw.fields.offset = self.third_word as i32 >> 8;
        Ok(self.with_cache_policy(raw))
    }

    fn with_cache_policy(&self, mut raw: Raw) -> Raw {
        let is_atomic = raw.opcode.has(Flags::LOAD) && raw.opcode.has(Flags::STORE);
        if is_atomic && !self.flag(52) {
            raw.defs[0] = ABSENT;
        }
        raw.fields.slc = self.flag(if is_atomic { 53 } else { 52 });
        raw.fields.dlc = self.field(50, 2) >= DEVICE_SCOPE;
        raw
    }

    pub(super) fn gfx12_buffer(&self) -> Outcome<Raw> {
        const ZERO: u32 = 128;
        let [offen, idxen] = [62, 63].map(|place| self.flag(place));
        let address = if offen || idxen {
            256 + (self.third_word & 255)
        } else {
            ABSENT
        };
        let extra = match self.unless_null(self.field(0, 7)) {
            ABSENT => ZERO,
            register => register,
        };
        let sources = [address, self.field(41, 9), extra, self.vgpr(32)];
        let (format, immediate) = match self.flag(21) {
            true => (Format::TypedBuffer, self.field(55, 7) as u16),
            false => (Format::Buffer, 0),
        };
        let mut raw = self.raw(format, self.field(14, 7), 3, &[self.vgpr(32)], &sources)?;
        raw.fields = Fields {
            offen,
            idxen,
            immediate,
            offset: (self.third_word >> 8) as i32,
            ..raw.fields
        };
        Ok(self.with_cache_policy(raw))
    }

    pub(super) fn gfx12_image(&self) -> Outcome<Raw> {
        let samples = self.field(26, 6) == 0x39;
        let words = self.third_word.to_le_bytes().map(u32::from);
        // Fields that the address is too short for are zero.
        require(
            (1..4).all(|at| words[at] == 0 || words[at] == words[at - 1] + 1),
            "scattered image addresses are not modelled",
        )?;
        let sampler = if samples { self.field(55, 9) } else { ABSENT };
        let sources = [256 + words[0], self.field(41, 9), sampler, self.vgpr(32)];
        let mut raw = self.raw(
            Format::Image,
            self.field(14, 8),
            3,
            &[self.vgpr(32)],
            &sources,
        )?;
        require(
            raw.opcode.has(Flags::SAMPLES) == samples,
            "the opcode is not of this encoding",
        )?;
        raw.fields = Fields {
            mask: self.field(22, 4) as u8,
            unorm: samples && self.flag(13),
            dimension: SHAPES[self.field(0, 3) as usize],
            ..raw.fields
        };
        Ok(self.with_cache_policy(raw))
    }

    pub(super) fn data_share(&self) -> Outcome<Raw> {
        let start = self.pick([17, 18, 18]);
        require(
            !self.flag(start - 1),
            "the global data share is not modelled",
        )?;
        let mut raw = self.raw(
            Format::Ds,
            self.field(start, 8),
            2,
            &[self.vgpr(56)],
            &[32, 40, 48].map(|at| self.vgpr(at)),
        )?;
        let is_split = raw.opcode.has(Flags::TWO_ADDRESSES);
        raw.fields.offset = self.field(0, if is_split { 8 } else { 16 }) as i32;
        raw.fields.offset1 = if is_split { self.field(8, 8) as u8 } else { 0 };
        Ok(raw)
    }

    fn with_caches(&self, mut raw: Raw, [glc, slc, dlc]: [[u32; 3]; 3]) -> Raw {
        (raw.fields.glc, raw.fields.slc, raw.fields.dlc) =
            (self.flag_at(glc), self.flag_at(slc), self.flag_at(dlc));
        if raw.opcode.has(Flags::LOAD)
            && raw.opcode.has(Flags::STORE)
            && !std::mem::take(&mut raw.fields.glc)
        {
            raw.defs[0] = ABSENT;
        }
        raw
    }

    pub(super) fn flat(&self) -> Outcome<Raw> {
        let format = match self.field(self.pick([14, 14, 16]), 2) {
            1 => Format::Scratch,
            2 => Format::Global,
            _ => return Err("flat addresses are not modelled".into()),
        };
        let code = self.field(48, 7);
        let base = if code == 0x7f {
            ABSENT
        } else {
            self.unless_null(code)
        };
        let is_gfx9_4 = self.chip.generation == Generation::Gfx9_4;
        let on_gfx9 = if is_gfx9_4 {
            self.flag(13)
        } else {
            code == 0x7f
        };
        let has_vgpr =
            format == Format::Global || self.pick([on_gfx9, code == 0x7d, self.flag(55)]);
        let sources = [
            if has_vgpr { self.vgpr(32) } else { ABSENT },
            base,
            self.vgpr(40),
        ];
        let mut raw = self.raw(format, self.field(18, 7), 2, &[self.vgpr(56)], &sources)?;
        let unused = self.pick([19, 20, 19]);
        raw.fields.offset = (self.bits as i32) << unused >> unused;
        let sc1 = if is_gfx9_4 { 25 } else { 0 };
        Ok(self.with_caches(raw, [[16, 16, 14], [17, 17, 15], [sc1, 12, 13]]))
    }

    pub(super) fn buffer(&self) -> Outcome<Raw> {
        let is_typed = self.flag(27);
        let (offen, idxen) = (self.flag_at([12, 12, 54]), self.flag_at([13, 13, 55]));
        let sources = [
            if offen || idxen {
                self.vgpr(32)
            } else {
                ABSENT
            },
            4 * self.field(48, 5),
            self.field(56, 8),
            self.vgpr(40),
        ];
        let (format, number) = match is_typed {
            true => (Format::TypedBuffer, self.field(self.pick([15, 16, 15]), 3)),
            false => (Format::Buffer, self.field(18, 7)),
        };
        let mut raw = self.raw(format, number, 2, &[self.vgpr(40)], &sources)?;
        let immediate = if is_typed {
            self.field(19, 7) as u16
        } else {
            0
        };
        raw.fields = Fields {
            offen,
            idxen,
            immediate,
            offset: self.field(0, 12) as i32,
            ..raw.fields
        };
        Ok(self.with_caches(
            raw,
            [
                [14; 3],
                [if is_typed { 54 } else { 17 }, 54, 12],
                [if is_typed { 0 } else { 15 }, 15, 13],
            ],
        ))
    }

    pub(super) fn image(&self) -> Outcome<Raw> {
        require(
            self.bits & self.pick([0, 6, 1]) == 0,
            "scattered image addresses are not modelled",
        )?;
        let sources = [
            self.vgpr(32),
            4 * self.field(48, 5),
            4 * self.field(self.pick([53, 53, 58]), 5),
            self.vgpr(40),
        ];
        let mut raw = self.raw(
            Format::Image,
            self.field(18, 7),
            2,
            &[self.vgpr(40)],
            &sources,
        )?;
        if !raw.opcode.has(Flags::SAMPLES) {
            raw.sources[2] = ABSENT;
        }
        let shape = self.pick([
            if self.flag(14) { 5 } else { 1 },
            self.field(3, 3),
            self.field(2, 3),
        ]);
        let (mask, unorm) = (self.field(8, 4) as u8, self.flag_at([12, 12, 7]));
        raw.fields = Fields {
            mask,
            unorm,
            dimension: SHAPES[shape as usize],
            ..raw.fields
        };
        Ok(self.with_caches(raw, [[13, 13, 14], [25, 25, 12], [0, 7, 13]]))
    }
}
