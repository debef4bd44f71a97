//! The bits of one instruction, as the chapter "Microcode Formats" of each generation's ISA
//! reference gives them. The tests hold every format to LLVM's assembler.

use super::check::is_literal_slot;
use super::{Chip, Fields, Flags, Format, Generation, Instruction, Opcode, Operand, Reg, Type};

const LITERAL: u32 = 255;
const SDWA: u32 = 249;
const DPP: u32 = 250;

/// Whether a vector instruction gets a 32-bit encoding, perhaps followed by a literal or a DPP or
/// SDWA word.
pub fn is_short(chip: Chip, instruction: &Instruction) -> bool {
    let Instruction {
        opcode,
        defs,
        sources,
        fields,
    } = instruction;
    if !opcode.has_short_form(chip) || fields.opsel != 0 {
        return false;
    }
    let info = opcode.info();
    let is_sdwa = fields.sdwa.is_some();
    let fits = |reg: Option<Reg>, ty: &Type| match (ty, reg) {
        (Type::Mask, Some(reg)) => reg.index == Reg::VCC || (is_sdwa && info.defs == [Type::Mask]),
        (Type::B16 | Type::F16, Some(reg)) => match chip.generation {
            Generation::Gfx9 | Generation::Gfx9_4 | Generation::Gfx10_3 => true,
            // The top bit of a 16-bit operand's number means the high half.
            Generation::Gfx11 | Generation::Gfx12 => reg.index < Reg::FIRST_VGPR + 128,
        },
        _ => true,
    };
    let second = sources[if opcode.has(Flags::LITERAL_FACTOR) {
        2
    } else {
        1
    }];
    defs.iter().zip(info.defs).all(|(def, ty)| fits(*def, ty))
        && sources
            .iter()
            .zip(info.sources)
            .all(|(source, ty)| fits(source.reg(), ty))
        && (is_sdwa || second == Operand::None || second.is_vector())
        && (is_sdwa || (!fields.clamp && fields.omod == 0))
        && (fields.neg | fields.abs)
            & if is_sdwa || fields.dpp.is_some() {
                4
            } else {
                7
            }
            == 0
}

fn bit(value: bool, place: u32) -> u32 {
    u32::from(value) << place
}

/// The leading bits of the formats that have moved between generations.
struct Prefixes {
    long_vector: u32,
    packed: u32,
    interpolate: u32,
    export: u32,
}

impl Prefixes {
    fn of(generation: Generation) -> Prefixes {
        match generation {
            Generation::Gfx9 | Generation::Gfx9_4 => Prefixes {
                long_vector: 0xd000_0000,
                packed: 0xd380_0000,
                interpolate: 0xd400_0000,
                export: 0xc400_0000,
            },
            Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx12 => Prefixes {
                long_vector: 0xd400_0000,
                packed: 0xcc00_0000,
                interpolate: 0xc800_0000,
                export: 0xf800_0000,
            },
        }
    }
}

struct Encoder {
    chip: Chip,
    number: u32,
    /// The 9-bit codes of the results and sources. Absent ones are zero.
    defs: [u32; 2],
    sources: [u32; 4],
    is_present: [bool; 4],
    fields: Fields,
}

/// Appends the words of an instruction that [`check`](super::check) accepts. Labels and data
/// offsets are left zero.
pub fn encode(chip: Chip, instruction: &Instruction, words: &mut Vec<u32>) {
    let opcode = instruction.opcode;
    let info = instruction.opcode.info();
    let mut encoder = Encoder {
        chip,
        number: opcode.number(chip).unwrap_or(0).into(),
        defs: instruction
            .defs
            .map(|def| def.map_or(0, |reg| register_code(chip, reg.index))),
        sources: [0; 4],
        is_present: instruction.sources.map(|source| source != Operand::None),
        fields: instruction.fields,
    };
    if info.format.is_vector_memory() && opcode.has(Flags::LOAD) && opcode.has(Flags::STORE) {
        // On an atomic, `glc` asks for the old value.
        encoder.fields.glc = instruction.defs[0].is_some();
    }
    let mut literal = None;
    for (index, (source, ty)) in instruction.sources.iter().zip(info.sources).enumerate() {
        encoder.sources[index] = match *source {
            Operand::None | Operand::Label(_) => 0,
            Operand::Reg(reg) => register_code(chip, reg.index),
            Operand::Constant(bits) => match ty.inline_code(bits) {
                Some(code) if !is_literal_slot(opcode, index) => code.into(),
                _ => {
                    literal = ty.literal(bits);
                    LITERAL
                }
            },
            Operand::Data(_) => {
                literal = Some(0);
                LITERAL
            }
        };
    }
    // A tied source is the result's register, and its field stays zero.
    if opcode.has(Flags::TIED) && (opcode.has(Flags::LOAD) || info.format == Format::Vector) {
        encoder.sources[info.sources.len() - 1] = 0;
    }
    encoder.write(instruction, words);
    words.extend(literal);
}

pub(super) fn register_code(chip: Chip, index: u16) -> u32 {
    u32::from(match chip.generation {
        // M0 and the null register have changed places.
        Generation::Gfx11 | Generation::Gfx12 if index & !1 == Reg::M0 => index ^ 1,
        Generation::Gfx9
        | Generation::Gfx9_4
        | Generation::Gfx10_3
        | Generation::Gfx11
        | Generation::Gfx12 => index,
    })
}

impl Encoder {
    fn write(&self, instruction: &Instruction, words: &mut Vec<u32>) {
        let Encoder {
            chip,
            number,
            defs: [def, _],
            sources: [a, b, c, d],
            fields,
            ..
        } = *self;
        let prefixes = Prefixes::of(chip.generation);
        let immediate = u32::from(fields.immediate);
        let def = def & 255;
        let attribute = u32::from(fields.attribute) << 10 | u32::from(fields.channel) << 8;
        let three = a | b << 9 | c << 18 | u32::from(fields.neg) << 29;
        let bytes = |parts: [u32; 4]| u32::from_le_bytes(parts.map(|part| part as u8));
        match instruction.opcode.format() {
            Format::Sop1 => words.push(0xbe80_0000 | def << 16 | number << 8 | a),
            Format::Sop2 => words.push(0x8000_0000 | number << 23 | def << 16 | b << 8 | a),
            Format::Sopc => words.push(0xbf00_0000 | number << 16 | b << 8 | a),
            Format::Sopk => {
                let register = if instruction.defs[0].is_some() {
                    def
                } else {
                    self.source_or_null(0)
                };
                words.push(0xb000_0000 | number << 23 | register << 16 | immediate);
            }
            Format::Sopp => words.push(0xbf80_0000 | number << 16 | immediate),
            Format::Smem => words.extend(self.scalar_memory()),
            Format::Vector if is_short(chip, instruction) => self.short_vector(instruction, words),
            Format::Vector => {
                let prefix = prefixes.long_vector;
                let middle =
                    self.defs[1] << 8 | u32::from(fields.abs) << 8 | u32::from(fields.opsel) << 11;
                words.push(prefix | number << 16 | bit(fields.clamp, 15) | middle | def);
                words.push(three | u32::from(fields.omod) << 27);
            }
            Format::Packed => {
                let prefix = prefixes.packed;
                let high = u32::from(fields.opsel_hi) | bit(!self.is_present[2], 2);
                let middle = (high >> 2) << 14
                    | u32::from(fields.opsel) << 11
                    | u32::from(fields.neg_hi) << 8;
                words.extend([
                    prefix | number << 16 | bit(fields.clamp, 15) | middle | def,
                    three | (high & 3) << 27,
                ]);
            }
            Format::Matrix => {
                // WMMA wants all of `opsel_hi` set. MFMA would take those bits to name
                // accumulators.
                let is_wmma = !chip.has_accumulators;
                words.extend([
                    prefixes.packed | number << 16 | bit(is_wmma, 14) | def,
                    three | bit(is_wmma, 27) | bit(is_wmma, 28),
                ]);
            }
            Format::Interpolate => {
                let prefix = prefixes.interpolate;
                words.push(prefix | def << 18 | number << 16 | attribute | a & 255 | immediate);
            }
            Format::Parameter => {
                // GFX12 can also wait here for memory instructions, unless this bit is set.
                let goes_on = bit(chip.has_split_waits, 23);
                words.push(0xce00_0000 | goes_on | number << 20 | immediate << 16 | attribute | def)
            }
            Format::InterpolateRegisters => {
                words.extend([
                    0xcd00_0000 | number << 16 | bit(fields.clamp, 15) | immediate << 8 | def,
                    three,
                ]);
            }
            Format::Export => {
                let prefix = prefixes.export;
                let valid = bit(fields.valid_mask && chip.has_legacy_exports, 12);
                let flags = valid | bit(fields.done, 11) | bit(fields.compressed, 10);
                let is_used = |index: usize| {
                    fields.mask
                        & if fields.compressed {
                            3 << (2 * index)
                        } else {
                            1 << index
                        }
                        != 0
                };
                words.push(prefix | flags | u32::from(fields.target) << 4 | u32::from(fields.mask));
                words.push(bytes(std::array::from_fn(|index| {
                    if is_used(index) {
                        self.sources[index]
                    } else {
                        0
                    }
                })));
            }
            Format::Ds => {
                let number_at = match chip.generation {
                    Generation::Gfx9 | Generation::Gfx9_4 => 17,
                    Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx12 => 18,
                };
                let offsets = fields.offset as u32 | u32::from(fields.offset1) << 8;
                words.extend([
                    0xd800_0000 | number << number_at | offsets,
                    bytes([a, b, c, def]),
                ]);
            }
            Format::Global | Format::Scratch => self.flat(instruction.opcode, words),
            Format::Buffer | Format::TypedBuffer if chip.has_long_descriptor_accesses => {
                words.extend(self.long_buffer(instruction))
            }
            Format::Image if chip.has_long_descriptor_accesses => {
                words.extend(self.long_image(instruction))
            }
            format @ (Format::Buffer | Format::TypedBuffer) => {
                words.extend(self.buffer(format == Format::TypedBuffer))
            }
            Format::Image => {
                let sampler = match chip.generation {
                    Generation::Gfx9 | Generation::Gfx9_4 | Generation::Gfx10_3 => (c >> 2) << 21,
                    Generation::Gfx11 | Generation::Gfx12 => (c >> 2) << 26,
                };
                words.extend([self.image(), bytes([a, def | d, b >> 2, 0]) | sampler]);
            }
        }
    }

    fn source_or_null(&self, index: usize) -> u32 {
        if self.is_present[index] {
            self.sources[index]
        } else {
            register_code(self.chip, Reg::NULL)
        }
    }

    /// `glc`, `slc` and `dlc`, at these bits.
    fn cache_bits(&self, [glc, slc, dlc]: [u32; 3]) -> u32 {
        bit(self.fields.glc, glc) | bit(self.fields.slc, slc) | bit(self.fields.dlc, dlc)
    }

    fn scalar_memory(&self) -> [u32; 2] {
        let Encoder {
            chip,
            number,
            defs: [def, _],
            sources: [base, extra, ..],
            fields,
            ..
        } = *self;
        let common = number << 18 | def << 6 | base >> 1;
        let offset = fields.offset as u32;
        // From GFX10 on, there is always both a register and an offset.
        let cache_bits = match chip.generation {
            Generation::Gfx9 | Generation::Gfx9_4 => None,
            Generation::Gfx10_3 => Some([16, 14]),
            Generation::Gfx11 => Some([14, 13]),
            Generation::Gfx12 => {
                let extra = if self.is_present[0] {
                    self.source_or_null(1)
                } else {
                    0
                };
                let first = number << 13 | def << 6 | base >> 1 | bit(fields.dlc, 22);
                return [0xf400_0000 | first, offset | extra << 25];
            }
        };
        if let Some([glc, dlc]) = cache_bits {
            let extra = if self.is_present[0] {
                self.source_or_null(1)
            } else {
                0
            };
            return [
                0xf400_0000 | common | bit(fields.glc, glc) | bit(fields.dlc, dlc),
                offset | extra << 25,
            ];
        }
        let first = 0xc000_0000 | common | bit(fields.glc, 16);
        match (self.is_present[1], offset) {
            (true, 0) => [first, extra],
            (has_both, _) => [
                first | bit(self.is_present[0], 17) | bit(has_both, 14),
                offset | extra << 25,
            ],
        }
    }

    fn short_vector(&self, instruction: &Instruction, words: &mut Vec<u32>) {
        let Encoder {
            chip,
            number,
            defs: [def, _],
            sources: [a, b, c, _],
            fields,
            ..
        } = *self;
        let b = if instruction.opcode.has(Flags::LITERAL_FACTOR) {
            c
        } else {
            b
        };
        // The opcode's number tells VOPC, VOP2 and VOP1 apart.
        let first = match number {
            0..0x100 => 0x7c00_0000 | number << 17 | (b & 255) << 9,
            0x100..0x140 => (number - 0x100) << 25 | (def & 255) << 17 | (b & 255) << 9,
            _ => {
                let first_vop1 = match chip.generation {
                    Generation::Gfx9 | Generation::Gfx9_4 => 0x140,
                    Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx12 => 0x180,
                };
                0x7e00_0000 | (def & 255) << 17 | (number - first_vop1) << 9
            }
        };
        let signs =
            |index: u32| u32::from(fields.neg >> index & 1 | (fields.abs >> index & 1) << 1);
        if let Some(dpp) = fields.dpp {
            let lanes = u32::from(dpp.control) << 8
                | u32::from(dpp.bank_mask) << 24
                | u32::from(dpp.row_mask) << 28;
            let bounds = bit(dpp.fetch_inactive, 18) | bit(dpp.bound_ctrl, 19);
            words.extend([
                first | DPP,
                a & 255 | lanes | bounds | signs(0) << 20 | signs(1) << 22,
            ]);
        } else if let Some(sdwa) = fields.sdwa {
            let source = |index: u32, code: u32| {
                let extension = u32::from(sdwa.sign_extend >> index & 1) << 3;
                let part = sdwa.sources[index as usize] as u32
                    | extension
                    | signs(index) << 4
                    | bit(code < 256, 7);
                if self.is_present[index as usize] {
                    part << (16 + 8 * index)
                } else {
                    0
                }
            };
            let result = match number {
                0..0x100 if def == Reg::VCC.into() => 0,
                0..0x100 => def | 0x80,
                _ => {
                    sdwa.result as u32
                        | bit(sdwa.preserve, 4)
                        | bit(fields.clamp, 5)
                        | u32::from(fields.omod) << 6
                }
            };
            words.extend([
                first | SDWA,
                a & 255 | result << 8 | source(0, a) | source(1, b),
            ]);
        } else {
            words.push(first | a);
        }
    }

    /// GFX12's scope and temporal hint, in the second word of any vector memory instruction.
    fn cache_policy(&self, opcode: Opcode) -> u32 {
        let fields = self.fields;
        // The temporal hint of an atomic starts with the bit that asks for the old value.
        let hint = if opcode.has(Flags::LOAD) && opcode.has(Flags::STORE) {
            bit(fields.glc, 20) | bit(fields.slc, 21)
        } else {
            bit(fields.slc, 20)
        };
        hint | bit(fields.dlc, 19)
    }

    /// GFX12's VGLOBAL and VSCRATCH.
    fn long_flat(&self, opcode: Opcode, segment: u32) -> [u32; 3] {
        let [address, _, data, _] = self.sources.map(|code| code & 255);
        let has_scratch_vgpr = opcode.format() == Format::Scratch && self.is_present[0];
        [
            0xec00_0000 | segment << 24 | self.number << 14 | self.source_or_null(1),
            self.defs[0] & 255 | bit(has_scratch_vgpr, 17) | self.cache_policy(opcode) | data << 23,
            address | (self.fields.offset as u32) << 8,
        ]
    }

    /// The data, the descriptor and the cache policy, in the second word of the next two.
    fn through_descriptor(&self, opcode: Opcode) -> u32 {
        let [_, descriptor, _, data] = self.sources;
        (self.defs[0] | data) & 255 | descriptor << 9 | self.cache_policy(opcode)
    }

    /// GFX12's VBUFFER.
    fn long_buffer(&self, instruction: &Instruction) -> [u32; 3] {
        let fields = self.fields;
        // A typed access is one of the upper opcodes. LLVM gives the others the format 1.
        let (number, format) = match instruction.opcode.format() {
            Format::TypedBuffer => (0x80 | self.number, fields.immediate.into()),
            _ => (self.number, 1),
        };
        let extra = instruction.sources[2]
            .reg()
            .map_or(Reg::NULL, |reg| reg.index);
        let modes = format << 23 | bit(fields.offen, 30) | bit(fields.idxen, 31);
        [
            0xc400_0000 | number << 14 | register_code(self.chip, extra),
            self.through_descriptor(instruction.opcode) | modes,
            self.sources[0] & 255 | (fields.offset as u32) << 8,
        ]
    }

    /// GFX12's VIMAGE and VSAMPLE, which name each of the first words of an address.
    fn long_image(&self, instruction: &Instruction) -> [u32; 3] {
        let fields = self.fields;
        let count = instruction.sources[0].reg().map_or(0, |reg| reg.count);
        let word = |at: u8| {
            if at < count {
                self.sources[0] as u8 + at
            } else {
                0
            }
        };
        let (prefix, last) = if instruction.opcode.has(Flags::SAMPLES) {
            (0xe400_0000 | bit(fields.unorm, 13), self.sources[2] << 23)
        } else {
            (0xd000_0000, u32::from(word(4)) << 24)
        };
        [
            prefix | u32::from(fields.mask) << 22 | self.number << 14 | fields.dimension as u32,
            self.through_descriptor(instruction.opcode) | last,
            u32::from_le_bytes([0, 1, 2, 3].map(word)),
        ]
    }

    fn flat(&self, opcode: Opcode, words: &mut Vec<u32>) {
        let is_scratch = opcode.format() == Format::Scratch;
        let Encoder {
            chip,
            number,
            defs: [def, _],
            sources: [address, _, data, _],
            fields,
            ..
        } = *self;
        let segment = if is_scratch { 1 } else { 2 };
        let first = match chip.generation {
            Generation::Gfx9_4 => {
                let has_scratch_vgpr = bit(is_scratch && self.is_present[0], 13);
                segment << 14
                    | has_scratch_vgpr
                    | self.cache_bits([16, 17, 25])
                    | fields.offset as u32 & 0x1fff
            }
            Generation::Gfx9 => {
                segment << 14 | self.cache_bits([16, 17, 0]) | fields.offset as u32 & 0x1fff
            }
            Generation::Gfx10_3 => {
                segment << 14 | self.cache_bits([16, 17, 12]) | fields.offset as u32 & 0xfff
            }
            Generation::Gfx12 => return words.extend(self.long_flat(opcode, segment)),
            Generation::Gfx11 => {
                segment << 16 | self.cache_bits([14, 15, 13]) | fields.offset as u32 & 0x1fff
            }
        };
        // Each generation has its own way to say that an address register is absent.
        let base = match (chip.generation, self.is_present[0], self.is_present[1]) {
            (Generation::Gfx9 | Generation::Gfx9_4, _, false)
            | (Generation::Gfx10_3, false, false) => 0x7f,
            (Generation::Gfx11, true, _) => self.source_or_null(1) | bit(is_scratch, 7),
            (
                Generation::Gfx9
                | Generation::Gfx9_4
                | Generation::Gfx10_3
                | Generation::Gfx11
                | Generation::Gfx12,
                ..,
            ) => self.source_or_null(1),
        };
        words.extend([
            0xdc00_0000 | number << 18 | first,
            address & 255 | (data & 255) << 8 | base << 16 | (def & 255) << 24,
        ]);
    }

    fn buffer(&self, is_typed: bool) -> [u32; 2] {
        let Encoder {
            chip,
            number,
            defs: [def, _],
            sources: [address, descriptor, extra, data],
            fields,
            ..
        } = *self;
        let mut first = match is_typed {
            true => {
                let number_at = match chip.generation {
                    Generation::Gfx9
                    | Generation::Gfx9_4
                    | Generation::Gfx11
                    | Generation::Gfx12 => 15,
                    Generation::Gfx10_3 => 16,
                };
                0xe800_0000 | u32::from(fields.immediate) << 19 | number << number_at
            }
            false => 0xe000_0000 | number << 18,
        };
        let mut second =
            address & 255 | ((def | data) & 255) << 8 | (descriptor >> 2) << 16 | extra << 24;
        let modes = bit(fields.offen, 0) | bit(fields.idxen, 1);
        match chip.generation {
            Generation::Gfx9 | Generation::Gfx9_4 if !is_typed => {
                first |= modes << 12 | self.cache_bits([14, 17, 15])
            }
            Generation::Gfx9 | Generation::Gfx9_4 | Generation::Gfx10_3 => {
                first |= modes << 12 | bit(fields.glc, 14) | bit(fields.dlc, 15);
                second |= bit(fields.slc, 22);
            }
            Generation::Gfx11 | Generation::Gfx12 => {
                first |= self.cache_bits([14, 12, 13]);
                second |= modes << 22;
            }
        }
        [first | fields.offset as u32, second]
    }

    fn image(&self) -> u32 {
        let fields = self.fields;
        let dimension = self.fields.dimension;
        let rest = match self.chip.generation {
            Generation::Gfx9 | Generation::Gfx9_4 => {
                self.cache_bits([13, 25, 0])
                    | bit(fields.unorm, 12)
                    | bit(dimension.has_layers(), 14)
            }
            Generation::Gfx10_3 => {
                self.cache_bits([13, 25, 7]) | bit(fields.unorm, 12) | (dimension as u32) << 3
            }
            Generation::Gfx11 | Generation::Gfx12 => {
                self.cache_bits([14, 12, 13]) | bit(fields.unorm, 7) | (dimension as u32) << 2
            }
        };
        0xf000_0000 | self.number << 18 | u32::from(fields.mask) << 8 | rest
    }
}
