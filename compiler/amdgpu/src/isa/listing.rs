//! Programs as text that LLVM's assembler turns into the same bytes.

use std::collections::BTreeSet;

use super::assemble::{DATA_ALIGNMENT, Item, flatten};
use super::check::is_literal_slot;
use super::{
    Chip, Dpp, Flags, Format, Generation, Instruction, Opcode, Operand, Program, Reg, Type, Wait,
    export, is_short,
};

/// The text of a program, or the first rule that it breaks.
pub fn listing(program: &Program) -> Result<String, String> {
    let items = flatten(program)?;
    let target = |item: &Item| match item {
        Item::Instruction(Instruction {
            sources: [Operand::Label(label), ..],
            ..
        }) => Some(*label),
        _ => None,
    };
    let targets: BTreeSet<u32> = items.iter().filter_map(target).collect();
    let mut lines = String::new();
    let mut counters = 0;
    for item in &items {
        match item {
            Item::Label(label) if targets.contains(label) => lines += &format!(".L{label}:\n"),
            Item::Label(_) => {}
            Item::Dual(both) => {
                let [first, second] = both.map(|part| text(program.chip, &part));
                lines += &format!("    {first} :: {second}\n");
            }
            Item::Instruction(instruction) => {
                lines += &format!("    {}\n", line(program.chip, instruction, counters));
                if instruction.opcode == Opcode::s_getpc_b64 {
                    counters += 1;
                    lines += &format!(".Lpc{counters}:\n");
                }
            }
        }
    }
    if !program.data.is_empty() {
        lines += &format!("    .p2alignw {DATA_ALIGNMENT}, 0\n.Ldata:\n");
        for row in program.data.chunks(16) {
            lines += &format!(
                "    .byte {}\n",
                row.iter().map(u8::to_string).collect::<Vec<_>>().join(", ")
            );
        }
    }
    Ok(lines)
}

/// The text of one instruction.
pub fn text(chip: Chip, instruction: &Instruction) -> String {
    line(chip, instruction, 0)
}

fn register(chip: Chip, reg: Reg) -> String {
    let pair = |name: &str| {
        if reg.count == 2 {
            name.into()
        } else {
            format!("{name}_{}", ["lo", "hi"][usize::from(reg.index & 1)])
        }
    };
    let (letter, first) = match reg.index {
        Reg::FIRST_VGPR.. => ('v', reg.index - Reg::FIRST_VGPR),
        Reg::M0 => return "m0".into(),
        Reg::TTMP..Reg::M0 => return format!("ttmp{}", reg.index - Reg::TTMP),
        Reg::NULL => return "null".into(),
        Reg::SCC => return "src_scc".into(),
        index if index & !1 == Reg::VCC => return pair("vcc"),
        index if index & !1 == Reg::EXEC => return pair("exec"),
        index if index & !1 == Reg::FLAT_SCRATCH && chip.has_flat_scratch_in_sgprs => {
            return pair("flat_scratch");
        }
        index => ('s', index),
    };
    if reg.count == 1 {
        format!("{letter}{first}")
    } else {
        format!("{letter}[{first}:{}]", first + u16::from(reg.count) - 1)
    }
}

fn constant(ty: Type, bits: u64, is_literal: bool) -> String {
    match ty.inline_code(bits).filter(|_| !is_literal) {
        Some(code @ 128..=192) => (code - 128).to_string(),
        Some(code @ 193..=208) => format!("-{}", code - 192),
        Some(248) => if matches!(ty, Type::B64 | Type::F64) {
            "0.15915494309189532"
        } else {
            "0.15915494"
        }
        .into(),
        Some(code) => ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0"]
            [usize::from(code - 240)]
        .into(),
        // LLVM takes modifiers on a double only if it is written as one.
        None if ty == Type::F64 && f64::from_bits(bits).is_finite() => {
            format!("{:?}", f64::from_bits(bits))
        }
        None => format!("{:#x}", ty.literal(bits).unwrap_or(0)),
    }
}

fn source(chip: Chip, instruction: &Instruction, index: usize, counter: u32) -> String {
    let opcode = instruction.opcode;
    let fields = instruction.fields;
    let plain = match instruction.sources[index] {
        Operand::None => "off".into(),
        Operand::Reg(reg) => register(chip, reg),
        Operand::Constant(bits) => constant(
            opcode.info().sources[index],
            bits,
            is_literal_slot(opcode, index),
        ),
        Operand::Label(label) => format!(".L{label}"),
        Operand::Data(offset) => format!(".Ldata+{offset}-.Lpc{counter}"),
    };
    let (neg, abs) = match opcode.format() {
        Format::Packed if opcode.has(Flags::MIXED) => (fields.neg, fields.neg_hi),
        Format::Packed | Format::Matrix => (0, 0),
        _ => (fields.neg, fields.abs),
    };
    match (neg >> index & 1, abs >> index & 1) {
        _ if fields
            .sdwa
            .is_some_and(|sdwa| sdwa.sign_extend >> index & 1 == 1) =>
        {
            format!("sext({plain})")
        }
        (0, 0) => plain,
        (0, _) => format!("|{plain}|"),
        (_, 0) if instruction.sources[index].reg().is_none() => format!("neg({plain})"),
        (_, 0) => format!("-{plain}"),
        _ => format!("-|{plain}|"),
    }
}

/// The modifiers that follow the operands.
#[derive(Default)]
struct Modifiers(String);

impl Modifiers {
    fn add(&mut self, text: &str) -> &mut Self {
        self.0.extend([" ", text]);
        self
    }

    fn flag(&mut self, name: &str, is_set: bool) -> &mut Self {
        if is_set { self.add(name) } else { self }
    }

    fn number(&mut self, name: &str, value: i32) -> &mut Self {
        if value != 0 {
            self.add(&format!("{name}:{value}"))
        } else {
            self
        }
    }

    fn bits(&mut self, name: &str, mask: u8, count: usize, usual: u8) -> &mut Self {
        let bits: Vec<String> = (0..count)
            .map(|index| (mask >> index & 1).to_string())
            .collect();
        self.flag(
            &format!("{name}:[{}]", bits.join(",")),
            (mask ^ usual) & ((1 << count) - 1) != 0,
        )
    }

    fn caches(&mut self, chip: Chip, instruction: &Instruction) -> &mut Self {
        let fields = instruction.fields;
        let is_atomic = instruction.opcode.has(Flags::LOAD) && instruction.opcode.has(Flags::STORE);
        let glc = if is_atomic {
            instruction.defs[0].is_some()
        } else {
            fields.glc
        };
        match chip.generation {
            Generation::Gfx9_4 if instruction.opcode.format() != Format::Smem => self
                .flag("sc0", glc)
                .flag("nt", fields.slc)
                .flag("sc1", fields.dlc),
            Generation::Gfx9 | Generation::Gfx9_4 | Generation::Gfx10_3 | Generation::Gfx11 => self
                .flag("glc", glc)
                .flag("slc", fields.slc)
                .flag("dlc", fields.dlc),
            Generation::Gfx12 => {
                let hint = match (glc, fields.slc) {
                    (true, true) => "ATOMIC_NT_RETURN",
                    (true, false) => "ATOMIC_RETURN",
                    _ if is_atomic => "ATOMIC_NT",
                    _ if instruction.opcode.has(Flags::STORE) => "STORE_NT",
                    _ => "LOAD_NT",
                };
                self.flag(&format!("th:TH_{hint}"), glc || fields.slc)
                    .flag("scope:SCOPE_DEV", fields.dlc)
            }
        }
    }

    fn dpp(&mut self, dpp: Dpp) -> &mut Self {
        let control = dpp.control;
        let count = dpp.control & 15;
        let pattern = match (control, control & !15) {
            (0..0x100, _) => {
                format!(
                    "quad_perm:[{},{},{},{}]",
                    control & 3,
                    control >> 2 & 3,
                    control >> 4 & 3,
                    control >> 6
                )
            }
            (_, Dpp::ROW_SHL) => format!("row_shl:{count}"),
            (_, Dpp::ROW_SHR) => format!("row_shr:{count}"),
            (_, Dpp::ROW_ROR) => format!("row_ror:{count}"),
            (_, Dpp::ROW_SHARE) => format!("row_share:{count}"),
            (_, Dpp::ROW_XMASK) => format!("row_xmask:{count}"),
            (Dpp::ROW_MIRROR, _) => "row_mirror".into(),
            (Dpp::ROW_HALF_MIRROR, _) => "row_half_mirror".into(),
            (Dpp::ROW_BCAST15, _) => "row_bcast:15".into(),
            (Dpp::ROW_BCAST31, _) => "row_bcast:31".into(),
            _ => "wave_shr:1".into(),
        };
        self.add(&format!(
            "{pattern} row_mask:{:#x} bank_mask:{:#x}",
            dpp.row_mask, dpp.bank_mask
        ));
        self.number("bound_ctrl", dpp.bound_ctrl.into())
            .number("fi", dpp.fetch_inactive.into())
    }

    fn vector(&mut self, instruction: &Instruction, count: usize) -> &mut Self {
        let fields = instruction.fields;
        // The result's bit follows those of the sources that there are. A lane permutation has two
        // flags there.
        let is_permutation = matches!(
            instruction.opcode,
            Opcode::v_permlane16_b32 | Opcode::v_permlanex16_b32
        );
        self.bits(
            "op_sel",
            fields.opsel & 7 | (fields.opsel >> 3) << count,
            if is_permutation { 2 } else { count + 1 },
            0,
        );
        self.flag("clamp", fields.clamp).flag(
            ["", "mul:2", "mul:4", "div:2"][usize::from(fields.omod & 3)],
            fields.omod != 0,
        );
        if let Some(sdwa) = fields.sdwa {
            let part = |part| {
                [
                    "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
                ][part as usize]
            };
            let rest = if sdwa.preserve { "PRESERVE" } else { "PAD" };
            let result = format!("dst_sel:{} dst_unused:UNUSED_{rest}", part(sdwa.result));
            self.flag(&result, instruction.opcode.info().defs != [Type::Mask]);
            for (index, &source) in sdwa.sources.iter().enumerate().take(count) {
                self.add(&format!("src{index}_sel:{}", part(source)));
            }
        }
        if let Some(dpp) = fields.dpp {
            self.dpp(dpp)
        } else {
            self
        }
    }
}

fn control_operand(chip: Chip, opcode: Opcode, immediate: u16) -> Option<String> {
    match opcode {
        _ if opcode.has(Flags::BRANCH) => None,
        Opcode::s_endpgm | Opcode::s_barrier | Opcode::s_code_end => None,
        Opcode::s_waitcnt => {
            let Wait { vm, exp, lgkm } = Wait::decode(chip, immediate);
            let counters = [("vmcnt", vm), ("expcnt", exp), ("lgkmcnt", lgkm)];
            let named: Vec<_> = counters
                .iter()
                .filter_map(|(name, count)| Some(format!("{name}({})", (*count)?)))
                .collect();
            let is_exact = !named.is_empty() && Wait { vm, exp, lgkm }.encode(chip) == immediate;
            Some(if is_exact {
                named.join(" ")
            } else {
                format!("{immediate:#x}")
            })
        }
        Opcode::s_nop => Some(immediate.to_string()),
        _ => Some(format!("{immediate:#x}")),
    }
}

fn export_target(target: u8) -> String {
    match target {
        export::DEPTH => "mrtz".into(),
        export::NULL => "null".into(),
        export::PRIMITIVE => "prim".into(),
        export::PARAMETER.. => format!("param{}", target - export::PARAMETER),
        export::DUAL_SOURCE.. => format!("dual_src_blend{}", target - export::DUAL_SOURCE),
        export::POSITION.. => format!("pos{}", target - export::POSITION),
        _ => format!("mrt{target}"),
    }
}

/// An image's address on GFX12: its first words one by one, and then the rest together.
fn scattered_address(chip: Chip, instruction: &Instruction) -> String {
    let Some(Reg { index, count }) = instruction.sources[0].reg() else {
        return "off".into();
    };
    let most = if instruction.opcode.has(Flags::SAMPLES) {
        4
    } else {
        5
    };
    let parts = count.min(most);
    let part = |at: u8| {
        let index = index + u16::from(at);
        let count = if at + 1 == parts { count - at } else { 1 };
        register(chip, Reg { index, count })
    };
    match &(0..parts).map(part).collect::<Vec<_>>()[..] {
        [only] => only.clone(),
        all => format!("[{}]", all.join(", ")),
    }
}

/// `counter` numbers the last `s_getpc_b64`.
fn line(chip: Chip, instruction: &Instruction, counter: u32) -> String {
    use Opcode::*;
    let opcode = instruction.opcode;
    let fields = instruction.fields;
    let info = instruction.opcode.info();
    let source = |index: usize| source(chip, instruction, index, counter);
    let count = info.sources.len() - usize::from(opcode.has(Flags::TIED));
    let mut operands: Vec<String> = instruction
        .defs
        .iter()
        .flatten()
        .map(|reg| register(chip, *reg))
        .collect();
    let mut name = opcode.name_on(chip).to_owned();
    let mut after = Modifiers::default();
    let attribute = format!(
        "attr{}.{}",
        fields.attribute,
        ["x", "y", "z", "w"][usize::from(fields.channel & 3)]
    );
    match info.format {
        Format::Sop1 | Format::Sop2 | Format::Sopc => operands.extend((0..count).map(source)),
        Format::Sopk => {
            operands.extend((0..count).map(|index| {
                if opcode == s_waitcnt_vscnt {
                    "null".into()
                } else {
                    source(index)
                }
            }));
            operands.insert(
                usize::from(opcode != s_setreg_b32),
                format!("{:#x}", fields.immediate),
            );
        }
        Format::Sopp => operands.extend((0..count).map(source).chain(control_operand(
            chip,
            opcode,
            fields.immediate,
        ))),
        Format::Smem if count > 0 => {
            let has_register = instruction.sources[1] != Operand::None;
            operands.extend([
                source(0),
                if has_register {
                    source(1)
                } else {
                    format!("{:#x}", fields.offset)
                },
            ]);
            after
                .number("offset", if has_register { fields.offset } else { 0 })
                .caches(chip, instruction);
        }
        Format::Vector if fields.dual.is_some() => {
            name.insert_str("v_".len(), "dual_");
            // The mask of a selection is implied.
            let is_written = |index: &usize| info.sources[*index] != Type::Mask;
            operands.extend((0..count).filter(is_written).map(source));
        }
        Format::Vector => {
            let has_one_form =
                [v_readfirstlane_b32, v_swap_b32, v_permlane64_b32, v_nop].contains(&opcode);
            name += match (fields.dpp, fields.sdwa) {
                (Some(_), _) => "_dpp",
                (_, Some(_)) => "_sdwa",
                _ if has_one_form || is_literal_slot(opcode, 1) || is_literal_slot(opcode, 2) => "",
                _ if is_short(chip, instruction) => "_e32",
                _ => {
                    if opcode.has_short_form(chip) {
                        "_e64"
                    } else {
                        ""
                    }
                }
            };
            operands.extend((0..if opcode == v_swap_b32 { 0 } else { count }).map(source));
            after.vector(instruction, count);
        }
        Format::Packed => {
            operands.extend((0..count).map(source));
            let is_mixed = opcode.has(Flags::MIXED);
            after.bits("op_sel", fields.opsel, count, 0).bits(
                "op_sel_hi",
                fields.opsel_hi,
                count,
                if is_mixed { 0 } else { 7 },
            );
            if !is_mixed {
                after
                    .bits("neg_lo", fields.neg, count, 0)
                    .bits("neg_hi", fields.neg_hi, count, 0);
            }
            after.flag("clamp", fields.clamp);
        }
        Format::Matrix => {
            operands.extend((0..count).map(source));
            after.bits("neg_lo", fields.neg, count, 0);
        }
        Format::Interpolate => {
            let vertex = || ["p10", "p20", "p0"][usize::from(fields.immediate.min(2))].into();
            operands.extend([if count == 0 { vertex() } else { source(0) }, attribute]);
        }
        Format::Parameter => {
            operands.push(attribute);
            if chip.has_split_waits {
                after.add(&format!("wait_va_vdst:{} wait_vm_vsrc:1", fields.immediate));
            } else {
                after.number("wait_vdst", fields.immediate.into());
            }
        }
        Format::InterpolateRegisters => {
            operands.extend((0..count).map(source));
            after
                .flag("clamp", fields.clamp)
                .number("wait_exp", fields.immediate.into());
        }
        Format::Export => {
            name += &format!(" {}", export_target(fields.target));
            let part = |bit: usize| source(if fields.compressed { bit / 2 } else { bit });
            operands.extend((0..4).map(|bit| {
                if fields.mask >> bit & 1 == 1 {
                    part(bit)
                } else {
                    "off".into()
                }
            }));
            after
                .flag("done", fields.done)
                .flag("compr", fields.compressed)
                .flag("vm", fields.valid_mask && chip.has_legacy_exports);
        }
        Format::Ds => {
            operands.extend((0..count).map(source));
            after.number(
                if opcode.has(Flags::TWO_ADDRESSES) {
                    "offset0"
                } else {
                    "offset"
                },
                fields.offset,
            );
            after.number("offset1", fields.offset1.into());
        }
        Format::Global | Format::Scratch => {
            operands.extend(
                [0, 2, 1]
                    .into_iter()
                    .filter(|&index| index < count)
                    .map(source),
            );
            after
                .number("offset", fields.offset)
                .caches(chip, instruction);
        }
        Format::Buffer | Format::TypedBuffer | Format::Image if count > 0 => {
            if count == 4 {
                operands = vec![source(3)];
            }
            let is_image = info.format == Format::Image;
            operands.extend(
                (0..if is_image && !opcode.has(Flags::SAMPLES) {
                    2
                } else {
                    3
                })
                    .map(source),
            );
            if chip.has_long_descriptor_accesses {
                if is_image {
                    operands[1] = scattered_address(chip, instruction);
                } else if instruction.sources[2].reg().is_none() {
                    operands[3] = "null".into();
                }
            }
            if is_image {
                let shapes = [
                    "1D",
                    "2D",
                    "3D",
                    "CUBE",
                    "1D_ARRAY",
                    "2D_ARRAY",
                    "2D_MSAA",
                    "2D_MSAA_ARRAY",
                ];
                let has_dimension = match chip.generation {
                    Generation::Gfx9 | Generation::Gfx9_4 => false,
                    Generation::Gfx10_3 | Generation::Gfx11 | Generation::Gfx12 => true,
                };
                after.add(&format!("dmask:{:#x}", fields.mask));
                after.flag(
                    &format!("dim:SQ_RSRC_IMG_{}", shapes[fields.dimension as usize]),
                    has_dimension,
                );
                after.flag("unorm", fields.unorm).caches(chip, instruction);
                after.flag("da", !has_dimension && fields.dimension.has_layers());
            } else {
                after.flag(
                    &format!("format:{}", fields.immediate),
                    info.format == Format::TypedBuffer,
                );
                after
                    .flag("idxen", fields.idxen)
                    .flag("offen", fields.offen)
                    .number("offset", fields.offset)
                    .caches(chip, instruction);
            }
        }
        Format::Buffer => _ = after.caches(chip, instruction),
        Format::Smem | Format::TypedBuffer | Format::Image => {}
    }
    format!("{name} {}", operands.join(", "))
        .trim_end()
        .to_owned()
        + &after.0
}
