//! What the table says of an opcode.

use super::{Chip, Generation, Opcode};

/// An encoding, which also fixes what the sources mean and which [`Fields`](super::Fields) count.
///
/// A source marked `?` may be [`Operand::None`](super::Operand::None). An atomic outside the LDS
/// returns the old value if it has a result; for buffers and images, that must start at the same
/// register as the data.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Format {
    /// Scalar, with one source.
    Sop1,
    /// Scalar, with two sources.
    Sop2,
    /// A scalar comparison.
    Sopc,
    /// Scalar, with one register and `immediate`. `s_waitcnt_vscnt` takes no source.
    Sopk,
    /// Control, with `immediate` or a label.
    Sopp,
    /// Base, SGPR offset?; `offset`, `glc`, `dlc`.
    Smem,
    /// VOP1, VOP2, VOPC or VOP3, whichever is shortest; `neg`, `abs`, `opsel`, `clamp`, `omod`,
    /// `dpp`, `sdwa`.
    Vector,
    /// VOP3P; `neg`, `neg_hi`, `opsel`, `opsel_hi` (0b111 for the plain meaning), `clamp`.
    Packed,
    /// WMMA and MFMA: the factors, and the sums so far or zero; `neg` for the factors whose bytes
    /// WMMA takes as signed. The result overlaps no source, unless it is exactly the third.
    Matrix,
    /// VINTRP; `attribute`, `channel`, and for `v_interp_mov_f32` `immediate`: 0 for P10, 1 for
    /// P20, 2 for P0.
    Interpolate,
    /// LDSDIR; `attribute`, `channel`, and `wait_vdst` in `immediate`.
    Parameter,
    /// VINTERP; `neg`, `clamp`, and `wait_exp` in `immediate`.
    InterpolateRegisters,
    /// Four VGPRs?; `target`, `mask`, `done`, `valid_mask`, `compressed`.
    Export,
    /// Address, data, second data; `offset`, and `offset1` with two addresses.
    Ds,
    /// Address (64 bits, or 32 with a base), SGPR base?, data; `offset`, `glc`, `slc`, `dlc`.
    Global,
    /// VGPR offset?, SGPR offset?, data; `offset`, `glc`, `slc`, `dlc`.
    Scratch,
    /// Index and offset?, descriptor, scalar offset, data; `offset`, `idxen`, `offen`, `glc`,
    /// `slc`, `dlc`.
    Buffer,
    /// As `Buffer`, with the 7 bits of the chip's format in `immediate`.
    TypedBuffer,
    /// Addresses, descriptor, sampler?, data; `mask`, `dimension`, `unorm`, `glc`, `slc`, `dlc`.
    Image,
}

impl Format {
    /// Whether it goes through the vector memory unit.
    pub fn is_vector_memory(self) -> bool {
        matches!(
            self,
            Format::Global | Format::Scratch | Format::Buffer | Format::TypedBuffer | Format::Image
        )
    }

    /// Whether the vector ALU runs it.
    pub fn is_vector_alu(self) -> bool {
        matches!(
            self,
            Format::Vector
                | Format::Packed
                | Format::Matrix
                | Format::Interpolate
                | Format::InterpolateRegisters
        )
    }

    /// Whether the scalar ALU runs it. Control instructions do not count.
    pub fn is_scalar_alu(self) -> bool {
        matches!(
            self,
            Format::Sop1 | Format::Sop2 | Format::Sopc | Format::Sopk
        )
    }
}

/// The type of a result or source, which decides its width and the meaning of constants and
/// modifiers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum Type {
    B16,
    F16,
    PackedB16,
    PackedF16,
    B32,
    F32,
    B64,
    F64,
    PackedF32,
    B96,
    B128,
    B256,
    B512,
    /// A bit for each lane, in SGPRs.
    Mask,
    /// As many registers as the instruction's other fields imply.
    Any,
}

impl Type {
    /// The registers that it takes, or `None` for [`Type::Any`].
    pub fn registers(self, wave_size: u32) -> Option<u8> {
        Some(match self {
            Type::B16 | Type::F16 | Type::PackedB16 | Type::PackedF16 | Type::B32 | Type::F32 => 1,
            Type::B64 | Type::F64 | Type::PackedF32 => 2,
            Type::B96 => 3,
            Type::B128 => 4,
            Type::B256 => 8,
            Type::B512 => 16,
            Type::Mask => (wave_size / 32) as u8,
            Type::Any => return None,
        })
    }

    /// Whether `neg` and `abs` apply.
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Type::F16 | Type::PackedF16 | Type::F32 | Type::PackedF32 | Type::F64
        )
    }
}

/// What an opcode does beyond its operands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Flags(pub(super) u16);

#[allow(missing_docs)]
impl Flags {
    pub const READS_SCC: Flags = Flags(1);
    pub const WRITES_SCC: Flags = Flags(1 << 1);
    pub const READS_VCC: Flags = Flags(1 << 2);
    pub const READS_M0: Flags = Flags(1 << 3);
    pub const WRITES_EXEC: Flags = Flags(1 << 4);
    /// The last source is the result's register.
    pub const TIED: Flags = Flags(1 << 5);
    /// A vector instruction whose result is an SGPR, and not a mask.
    pub const SCALAR_RESULT: Flags = Flags(1 << 6);
    pub const TRANSCENDENTAL: Flags = Flags(1 << 7);
    /// The second source is a literal, and the third a VGPR.
    pub const LITERAL_FACTOR: Flags = Flags(1 << 8);
    /// The second source is a VGPR, and the third a literal.
    pub const LITERAL_ADDEND: Flags = Flags(1 << 9);
    /// `opsel_hi` marks 16-bit sources, `opsel` picks their halves, and `neg_hi` takes absolute
    /// values.
    pub const MIXED: Flags = Flags(1 << 10);
    pub const BRANCH: Flags = Flags(1 << 11);
    /// It reads memory. An atomic is both a load and a store.
    pub const LOAD: Flags = Flags(1 << 12);
    pub const STORE: Flags = Flags(1 << 13);
    /// `offset` and `offset1` count elements.
    pub const TWO_ADDRESSES: Flags = Flags(1 << 14);
    /// It takes a sampler.
    pub const SAMPLES: Flags = Flags(1 << 15);
}

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Info {
    /// Its encoding.
    pub format: Format,
    /// The types of its results.
    pub defs: &'static [Type],
    /// The types of its sources.
    pub sources: &'static [Type],
    pub(super) flags: Flags,
    pub(super) name: &'static str,
    pub(super) chip_names: &'static [&'static str],
    pub(super) numbers: [u16; 3],
}

/// In place of a number, where a chip lacks the opcode.
pub(super) const NO: u16 = u16::MAX;

impl Opcode {
    /// Its row of the table.
    pub fn info(self) -> &'static Info {
        &super::table::INFO[self as usize]
    }

    /// Its encoding.
    pub fn format(self) -> Format {
        self.info().format
    }

    /// Whether it has this flag.
    pub fn has(self, flag: Flags) -> bool {
        self.info().flags.0 & flag.0 != 0
    }

    /// Whether the chip has it.
    pub fn exists(self, chip: Chip) -> bool {
        self.number(chip).is_some()
    }

    /// Its number on the chip. For [`Format::Vector`], that in the 64-bit encoding.
    pub fn number(self, chip: Chip) -> Option<u16> {
        let [gfx9, gfx10_3, gfx11] = self.info().numbers;
        let number = match chip.generation {
            Generation::Gfx9 => gfx9,
            Generation::Gfx9_4 => super::gfx9_4::number(self, gfx9),
            Generation::Gfx10_3 => gfx10_3,
            Generation::Gfx11 => gfx11,
            Generation::Gfx12 => super::gfx12::number(self, gfx11),
        };
        (number != NO).then_some(number)
    }

    /// The name of the variant.
    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// What LLVM calls it on the chip.
    pub fn name_on(self, chip: Chip) -> &'static str {
        match (chip.generation, self.info().chip_names) {
            (Generation::Gfx9 | Generation::Gfx9_4, [name, ..])
            | (Generation::Gfx10_3, [.., name])
            | (Generation::Gfx11, [_, _, name]) => name,
            (
                Generation::Gfx9 | Generation::Gfx9_4 | Generation::Gfx10_3 | Generation::Gfx11,
                _,
            ) => self.name(),
            (Generation::Gfx12, _) => super::gfx12::name(self),
        }
    }

    /// Whether a vector instruction has a 32-bit encoding on the chip: VOP1, VOP2 or VOPC.
    pub fn has_short_form(self, chip: Chip) -> bool {
        // VOPC and VOP2 are numbered from zero, and VOP1 takes the 128 numbers before this.
        let end = match chip.generation {
            Generation::Gfx9 | Generation::Gfx9_4 => 0x1c0,
            Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx12 => 0x200,
        };
        let short = |number| number < 0x140 || (end - 0x80..end).contains(&number);
        self.format() == Format::Vector && self.number(chip).is_some_and(short)
    }
}

impl std::fmt::Debug for Opcode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Defines [`Opcode`] and its table.
macro_rules! opcodes {
    ($($format:ident $defs:tt $sources:tt $($flag:ident)* {
        $($name:ident($gfx9:expr, $gfx10_3:expr, $gfx11:expr $(, $chip_name:literal)*))*
    })*) => {
        /// An operation, under its name on GFX11, or else on the nearest generation that has it.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[allow(non_camel_case_types, missing_docs)]
        pub enum Opcode { $($($name,)*)* }

        impl Opcode {
            /// Every opcode.
            pub const ALL: &[Opcode] = &[$($(Opcode::$name,)*)*];
        }

        pub(super) static INFO: [Info; Opcode::ALL.len()] = {
            use Type::*;
            let blank = Info {
                format: Format::Sopp, defs: &[], sources: &[], flags: Flags(0), name: "", chip_names: &[], numbers: [NO; 3],
            };
            let mut table = [blank; Opcode::ALL.len()];
            $(
                let flags = Flags(0 $(| Flags::$flag.0)*);
                let group = Info { format: Format::$format, defs: &$defs, sources: &$sources, flags, ..blank };
                $(table[Opcode::$name as usize] = Info {
                    name: stringify!($name),
                    chip_names: &[$($chip_name),*],
                    numbers: [$gfx9, $gfx10_3, $gfx11],
                    ..group
                };)*
            )*
            table
        };
    };
}
pub(super) use opcodes;
