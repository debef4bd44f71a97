//! Prefixes, and the ModR/M and SIB bytes.

use super::X86;
use crate::write::encode::{Address, Operand};
use crate::write::mir::Width;

/// What the r/m field names.
#[derive(Clone, Copy)]
pub enum Rm {
    Register(u8),
    Memory(Address),
    /// The index is a vector register of indices in words.
    Words(Address),
}

impl From<Operand> for Rm {
    fn from(operand: Operand) -> Rm {
        match operand {
            Operand::Register(reg) => Rm::Register(reg),
            Operand::Memory(address) => Rm::Memory(address),
            Operand::Immediate(_) => unreachable!("an immediate has a format of its own"),
        }
    }
}

impl Rm {
    /// The register in the r/m or base field, and that in the index field.
    fn registers(self) -> (u8, u8) {
        match self {
            Rm::Register(reg) => (reg, 0),
            Rm::Memory(at) | Rm::Words(at) => (at.base, at.index.unwrap_or(0)),
        }
    }
}

/// An instruction with a VEX or an EVEX prefix.
#[derive(Clone, Copy)]
pub struct Form {
    /// The field `pp`: none, 66, F3 or F2.
    prefix: u8,
    /// 1 for 0F, 2 for 0F38 and 3 for 0F3A.
    map: u8,
    opcode: u8,
    pub is_w1: bool,
}

impl Form {
    const fn new(prefix: u8, map: u8, opcode: u8) -> Form {
        Form {
            prefix,
            map,
            opcode,
            is_w1: false,
        }
    }

    pub const fn bare(map: u8, opcode: u8) -> Form {
        Form::new(0, map, opcode)
    }

    pub const fn p66(map: u8, opcode: u8) -> Form {
        Form::new(1, map, opcode)
    }

    pub const fn pf3(map: u8, opcode: u8) -> Form {
        Form::new(2, map, opcode)
    }

    pub const fn pf2(map: u8, opcode: u8) -> Form {
        Form::new(3, map, opcode)
    }

    pub const fn w(self, is_w1: bool) -> Form {
        Form { is_w1, ..self }
    }
}

impl X86 {
    pub fn byte(&mut self, byte: u8) {
        self.text.bytes.push(byte);
    }

    /// Under EVEX a displacement of one byte would be scaled, so `may_shorten` is false there.
    fn operands(&mut self, reg: u8, rm: Rm, may_shorten: bool) {
        let reg = (reg & 7) << 3;
        let (at, scale) = match rm {
            Rm::Register(other) => return self.byte(0xc0 | reg | other & 7),
            Rm::Memory(at) => (at, 0),
            Rm::Words(at) => (at, 2),
        };
        let base = at.base & 7;
        // With no displacement, the number of `rbp` would mean something else.
        let mode = match at.displacement {
            0 if base != 5 => 0,
            it if may_shorten && i8::try_from(it as i32).is_ok() => 1,
            _ => 2,
        };
        // The number of `rsp` means that a SIB byte follows, and in that, no index.
        if at.index.is_some() || base == 4 {
            self.byte(mode << 6 | reg | 4);
            self.byte(scale << 6 | (at.index.unwrap_or(4) & 7) << 3 | base);
        } else {
            self.byte(mode << 6 | reg | base);
        }
        match mode {
            0 => {}
            1 => self.byte(at.displacement as u8),
            _ => self.text.word(at.displacement),
        }
    }

    /// An instruction with at most a REX prefix.
    pub fn plain(&mut self, width: Width, opcode: &[u8], reg: u8, rm: Rm) {
        let (base, index) = rm.registers();
        let rex =
            u8::from(width == Width::Double) << 3 | reg >> 3 << 2 | index >> 3 << 1 | base >> 3;
        if width == Width::Half {
            self.byte(0x66);
        }
        // Without the prefix, the low byte of `rbp` would be `ch`.
        if rex != 0 || width == Width::Byte {
            self.byte(0x40 | rex);
        }
        self.text.bytes.extend_from_slice(opcode);
        self.operands(reg, rm, true);
    }

    /// An instruction whose opcode holds its register.
    pub fn with_register(&mut self, opcode: u8, reg: u8) {
        if reg >= 8 {
            self.byte(0x41);
        }
        self.byte(opcode | reg & 7);
    }

    /// `length` is 0 for 128 bits and 1 for 256. `other` is zero where there is no such operand.
    pub fn vex(&mut self, form: Form, length: u8, reg: u8, other: u8, rm: Rm) {
        let (base, index) = rm.registers();
        // The registers' bits are all inverted.
        let high_bits = !(reg >> 3 << 2 | index >> 3 << 1 | base >> 3) << 5;
        let tail = (!other & 15) << 3 | length << 2 | form.prefix;
        if form.map == 1 && !form.is_w1 && base < 8 && index < 8 {
            self.byte(0xc5);
            self.byte(high_bits & 0x80 | tail);
        } else {
            self.byte(0xc4);
            self.byte(high_bits | form.map);
            self.byte(u8::from(form.is_w1) << 7 | tail);
        }
        self.byte(form.opcode);
        self.operands(reg, rm, true);
    }

    /// `length` is 0 for 128 bits and 2 for 512. A gather has the mask `k1`, and nothing else has any.
    fn evex(&mut self, form: Form, length: u8, reg: u8, other: u8, rm: Rm) {
        let (base, index) = rm.registers();
        // The fifth bit of a vector register goes in a field that its format has no other use for.
        let (x, v, mask) = match rm {
            Rm::Register(_) => (base >> 4, other >> 4, 0),
            Rm::Memory(_) => (index >> 3, other >> 4, 0),
            Rm::Words(_) => (index >> 3 & 1, index >> 4, 1),
        };
        let high_bits = (reg >> 3 & 1) << 3 | x << 2 | (base >> 3 & 1) << 1 | reg >> 4;
        self.byte(0x62);
        self.byte(!high_bits << 4 | form.map);
        self.byte(u8::from(form.is_w1) << 7 | (!other & 15) << 3 | 4 | form.prefix);
        self.byte(length << 5 | (v ^ 1) << 3 | mask);
        self.byte(form.opcode);
        self.operands(reg, rm, false);
    }

    /// An instruction on whole vectors.
    pub fn whole(&mut self, form: Form, reg: u8, other: u8, rm: Rm) {
        match self.is_wide {
            true => self.evex(form, 2, reg, other, rm),
            false => self.vex(form, 1, reg, other, rm),
        }
    }

    /// One on their first 128 bits.
    pub fn short(&mut self, form: Form, reg: u8, rm: Rm) {
        match self.is_wide {
            true => self.evex(form, 0, reg, 0, rm),
            false => self.vex(form, 0, reg, 0, rm),
        }
    }
}
