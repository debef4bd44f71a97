//! Instructions on physical registers, as the encoder takes them.

use super::{Chip, Opcode, Operand, Reg};

/// Code that is ready to encode.
#[derive(Clone, Debug)]
pub struct Program {
    /// The chip that it is for.
    pub chip: Chip,
    /// 32 or 64.
    pub wave_size: u32,
    /// The code, in order. [`Operand::Label`] is an index into this.
    pub blocks: Vec<Vec<Instruction>>,
    /// Constants that follow the code, aligned to 16.
    pub data: Vec<u8>,
}

/// One instruction. Its results and sources are those of [`Opcode::info`], in order.
///
/// Carries and lane masks are operands like any other: if they are VCC, the short encoding may
/// serve. SCC, EXEC, M0 and the VCC of `v_div_fmas` and of branches are implied by the opcode's
/// [`Flags`](super::Flags).
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// The registers that it writes.
    pub defs: [Option<Reg>; 2],
    /// What it reads.
    pub sources: [Operand; 4],
    /// Everything else.
    pub fields: Fields,
}

impl Instruction {
    /// An instruction with default fields.
    pub fn new(opcode: Opcode, defs: &[Reg], sources: &[Operand]) -> Instruction {
        Instruction {
            opcode,
            defs: std::array::from_fn(|index| defs.get(index).copied()),
            sources: std::array::from_fn(|index| sources.get(index).copied().unwrap_or_default()),
            fields: Fields::default(),
        }
    }

    /// An instruction that has only an immediate, such as `s_waitcnt`.
    pub fn immediate(opcode: Opcode, immediate: u16) -> Instruction {
        Instruction::new(opcode, &[], &[]).with(Fields {
            immediate,
            ..Fields::default()
        })
    }

    /// The registers among its sources.
    pub fn reads(&self) -> impl Iterator<Item = Reg> + Clone + use<> {
        self.sources
            .into_iter()
            .filter_map(Operand::reg)
            .filter(|reg| reg.index != Reg::NULL)
    }

    /// The registers of its results.
    pub fn writes(&self) -> impl Iterator<Item = Reg> + Clone + use<> {
        self.defs
            .into_iter()
            .flatten()
            .filter(|reg| reg.index != Reg::NULL)
    }

    /// The same with other fields.
    pub fn with(self, fields: Fields) -> Instruction {
        Instruction { fields, ..self }
    }
}

/// Modifiers and immediates. Each [`Format`](super::Format) says which it has. Masks have a bit for
/// each source.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Fields {
    /// Negates sources, after `abs`; of a packed one, the low half.
    pub neg: u8,
    /// Clears the signs of sources.
    pub abs: u8,
    /// Reads the high halves of 16-bit sources. Bit 3 writes the result's.
    pub opsel: u8,
    /// Packed: negates the high halves.
    pub neg_hi: u8,
    /// Packed: the result's high half comes from these sources' high halves.
    pub opsel_hi: u8,
    /// Clamps a float to [0, 1], or saturates an integer.
    pub clamp: bool,
    /// Multiplies the result: 1 by 2, 2 by 4, 3 by a half. Ignored in IEEE mode, or if denormals
    /// are kept.
    pub omod: u8,
    /// Takes the first source from another lane.
    pub dpp: Option<Dpp>,
    /// Works on parts of registers. Not on gfx1100.
    pub sdwa: Option<Sdwa>,
    /// It is one of two that issue together. The two are neighbours in the code.
    pub dual: Option<Slot>,
    /// The format's immediate.
    pub immediate: u16,
    /// Added to the address, in bytes. For `ds_swizzle_b32`, its pattern.
    pub offset: i32,
    /// The second offset of an LDS access with two addresses.
    pub offset1: u8,
    /// Globally coherent. The encoder sets it for an atomic that has a result, and for no other.
    pub glc: bool,
    /// System-level coherent, or streaming.
    pub slc: bool,
    /// Device-level coherent. Not on GFX9. On GFX12 it is the device's scope, and on GFX9.4 `sc1`;
    /// both take the place of `glc`.
    pub dlc: bool,
    /// The address holds an index.
    pub idxen: bool,
    /// The address holds an offset, after the index if there is one.
    pub offen: bool,
    /// The components of an image access or an export.
    pub mask: u8,
    /// The shape of an image. On gfx900 only whether it has layers is encoded.
    pub dimension: Dimension,
    /// Coordinates are in texels.
    pub unorm: bool,
    /// Where an export goes: see [`export`].
    pub target: u8,
    /// The last export of its kind.
    pub done: bool,
    /// EXEC holds the fragments that live. Not encoded on gfx1100.
    pub valid_mask: bool,
    /// Two sources hold four halves. Not on gfx1100, where the mask is 3 for that.
    pub compressed: bool,
    /// The attribute to interpolate.
    pub attribute: u8,
    /// Its component.
    pub channel: u8,
}

/// An instruction's place in a [dual](super::dual) one.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Slot {
    /// The first.
    X,
    /// The second.
    Y,
}

/// The targets of exports.
#[allow(missing_docs)]
pub mod export {
    /// The first of 8.
    pub const COLOUR: u8 = 0;
    pub const DEPTH: u8 = 8;
    /// Not on gfx1100.
    pub const NULL: u8 = 9;
    /// The first of 4.
    pub const POSITION: u8 = 12;
    /// Not on gfx900.
    pub const PRIMITIVE: u8 = 20;
    /// The first of 2, only on gfx1100. The first has the colours of even lanes and the second
    /// those of odd ones: in each pair of lanes, the first source and then the second.
    pub const DUAL_SOURCE: u8 = 21;
    /// The first of 32. Not on gfx1100.
    pub const PARAMETER: u8 = 32;
}

/// The shape of an image, as gfx1030 and gfx1100 number it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs)]
pub enum Dimension {
    #[default]
    D1,
    D2,
    D3,
    Cube,
    D1Array,
    D2Array,
    D2Multisampled,
    D2MultisampledArray,
}

impl Dimension {
    /// Whether its last coordinate, other than a sample, is a layer or a face.
    pub fn has_layers(self) -> bool {
        matches!(
            self,
            Dimension::Cube
                | Dimension::D1Array
                | Dimension::D2Array
                | Dimension::D2MultisampledArray
        )
    }
}

/// Which lane each lane takes its first source from. A row is 16 lanes, and a bank 4 lanes of each
/// row.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Dpp {
    /// Below 0x100, two bits for each lane of a quad; otherwise one of the constants here.
    pub control: u16,
    /// The rows that are written.
    pub row_mask: u8,
    /// The banks that are written.
    pub bank_mask: u8,
    /// A lane whose source is out of range or inactive reads zero, rather than keeping its result's
    /// old value.
    pub bound_ctrl: bool,
    /// Inactive lanes can be read. Not on gfx900.
    pub fetch_inactive: bool,
}

#[allow(missing_docs)]
impl Dpp {
    /// Plus 1 to 15.
    pub const ROW_SHL: u16 = 0x100;
    /// Plus 1 to 15. A lane reads from one below it.
    pub const ROW_SHR: u16 = 0x110;
    /// Plus 1 to 15.
    pub const ROW_ROR: u16 = 0x120;
    /// Only on gfx900.
    pub const WAVE_SHR1: u16 = 0x138;
    pub const ROW_MIRROR: u16 = 0x140;
    pub const ROW_HALF_MIRROR: u16 = 0x141;
    /// Only on gfx900.
    pub const ROW_BCAST15: u16 = 0x142;
    /// Only on gfx900.
    pub const ROW_BCAST31: u16 = 0x143;
    /// Plus 0 to 15. Not on gfx900.
    pub const ROW_SHARE: u16 = 0x150;
    /// Plus 0 to 15. Not on gfx900.
    pub const ROW_XMASK: u16 = 0x160;

    /// Writes every lane, with zero where there is no source.
    pub fn new(control: u16) -> Dpp {
        Dpp {
            control,
            row_mask: 15,
            bank_mask: 15,
            bound_ctrl: true,
            fetch_inactive: false,
        }
    }

    /// Lane `i` of each quad reads lane `lanes[i]`.
    pub fn quad(lanes: [u16; 4]) -> Dpp {
        Dpp::new(lanes[0] | lanes[1] << 2 | lanes[2] << 4 | lanes[3] << 6)
    }
}

/// The parts of registers that an instruction reads and writes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Sdwa {
    /// What each source gives.
    pub sources: [Part; 2],
    /// The sources that are sign-extended.
    pub sign_extend: u8,
    /// Where the result goes.
    pub result: Part,
    /// The rest of the result's register is kept, rather than cleared.
    pub preserve: bool,
}

/// A part of a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs)]
pub enum Part {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    #[default]
    Dword,
}
