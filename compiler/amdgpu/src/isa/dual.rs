//! Dual instructions: two simple vector operations that a wave of 32 issues at once (RDNA 3's ISA
//! reference, "Dual Issue VALU" and "VOPD").
//!
//! In a [`Program`] they are two neighbours, whose `dual` fields say which
//! [`Slot`] each has. Both read before either writes.

use super::check::is_literal_slot;
use super::encode::register_code;
use super::{
    Chip, Fields, Flags, Generation, Instruction, Opcode, Operand, Program, Reg, Slot, is_short,
    partners,
};

/// The two first sources must be in different banks, and so must the two second ones. A VGPR's bank
/// is its number modulo this.
pub const SOURCE_BANKS: u16 = 4;
/// The same for the two results, and for the two addends.
pub const RESULT_BANKS: u16 = 2;

/// The first number that only the slot Y takes.
const ONLY_Y: u16 = 16;

/// The operations, with their numbers.
pub const OPERATIONS: [(Opcode, u16); 15] = [
    (Opcode::v_fmac_f32, 0),
    (Opcode::v_fmaak_f32, 1),
    (Opcode::v_fmamk_f32, 2),
    (Opcode::v_mul_f32, 3),
    (Opcode::v_add_f32, 4),
    (Opcode::v_sub_f32, 5),
    (Opcode::v_subrev_f32, 6),
    (Opcode::v_mul_dx9_zero_f32, 7),
    (Opcode::v_mov_b32, 8),
    (Opcode::v_cndmask_b32, 9),
    (Opcode::v_max_f32, 10),
    (Opcode::v_min_f32, 11),
    (Opcode::v_add_nc_u32, 16),
    (Opcode::v_lshlrev_b32, 17),
    (Opcode::v_and_b32, 18),
];

/// Whether such a wave has dual instructions.
pub fn exists(chip: Chip, wave_size: u32) -> bool {
    match chip.generation {
        Generation::Gfx9 | Generation::Gfx9_4 | Generation::Gfx10_3 => false,
        Generation::Gfx11 | Generation::Gfx12 => wave_size == 32,
    }
}

/// The number of an operation, if it can stand in `slot`.
pub fn number(opcode: Opcode, slot: Slot) -> Option<u16> {
    let (_, number) = *OPERATIONS.iter().find(|row| row.0 == opcode)?;
    (slot == Slot::Y || number < ONLY_Y).then_some(number)
}

/// Whether an instruction can stand in `slot`, given a partner that suits it.
fn suits(chip: Chip, instruction: &Instruction, slot: Slot) -> bool {
    let others = Fields {
        dual: None,
        ..instruction.fields
    };
    number(instruction.opcode, slot).is_some()
        && others == Fields::default()
        && is_short(chip, instruction)
}

/// The VGPR in the field of the second source.
fn second_source(part: &Instruction) -> Option<Reg> {
    part.sources[1 + usize::from(part.opcode.has(Flags::LITERAL_FACTOR))].reg()
}

/// The source at `index` as a literal, if it needs one.
fn literal(part: &Instruction, index: usize) -> Option<u32> {
    let Operand::Constant(bits) = part.sources[index] else {
        return None;
    };
    let ty = part.opcode.info().sources[index];
    let is_inline = ty.inline_code(bits).is_some() && !is_literal_slot(part.opcode, index);
    ty.literal(bits).filter(|_| !is_inline)
}

fn literals(both: &[Instruction; 2]) -> impl Iterator<Item = u32> {
    both.iter()
        .flat_map(|part| (0..3).filter_map(move |index| literal(part, index)))
}

/// The first rule that two instructions break by issuing together, given that each suits its slot.
fn conflict(both: &[Instruction; 2]) -> Option<&'static str> {
    let collide = |[a, b]: [Option<Reg>; 2], banks: u16| {
        a.zip(b).is_some_and(|(a, b)| {
            a.is_vector() && b.is_vector() && a.index % banks == b.index % banks
        })
    };
    let [x, y] = both;
    if collide([x.defs[0], y.defs[0]], RESULT_BANKS) {
        return Some("its results are both even or both odd");
    }
    if collide([x.sources[0].reg(), y.sources[0].reg()], SOURCE_BANKS)
        || collide([x.sources[1].reg(), y.sources[1].reg()], SOURCE_BANKS)
        || collide([x.sources[2].reg(), y.sources[2].reg()], RESULT_BANKS)
    {
        return Some("two of its sources are in one bank");
    }
    let first_literal = literals(both).next();
    if literals(both).any(|other| Some(other) != first_literal) {
        return Some("it has two literals");
    }
    let [x_scalar, y_scalar] = both.map(|part| part.sources[0].reg().filter(|it| !it.is_vector()));
    // A selection's mask counts even if VCC is a source besides.
    let scalars = [
        x_scalar.is_some(),
        y_scalar.is_some() && y_scalar != x_scalar,
        both.iter().any(|part| part.opcode == Opcode::v_cndmask_b32),
        first_literal.is_some(),
    ];
    (scalars.into_iter().filter(|&is_read| is_read).count() > 2)
        .then_some("it reads too many SGPRs and literals")
}

/// Says which rule a dual instruction breaks, if any, beyond those of its parts.
pub fn check(chip: Chip, wave_size: u32, both: &[Instruction; 2]) -> Result<(), String> {
    let is_in_place = |(part, slot): (&Instruction, Slot)| {
        part.fields.dual == Some(slot) && suits(chip, part, slot)
    };
    let rule = match both.iter().zip([Slot::X, Slot::Y]).all(is_in_place) {
        _ if !exists(chip, wave_size) => Some("the wave has none"),
        false => Some("a part does not suit its slot"),
        true => conflict(both),
    };
    rule.map_or(Ok(()), |rule| {
        let [x, y] = both.map(|part| super::text(chip, &part));
        Err(format!("`{x} :: {y}` on {}: {rule}", chip.name()))
    })
}

/// Appends the words of a dual instruction that [`check`] accepts.
pub fn encode(chip: Chip, both: &[Instruction; 2], words: &mut Vec<u32>) {
    const LITERAL: u32 = 255;
    let vgpr = |reg: Option<Reg>| reg.map_or(0, |reg| u32::from(reg.index - Reg::FIRST_VGPR));
    let [x_sources, y_sources] = both.map(|part| {
        let first = match part.sources[0] {
            Operand::Constant(bits) => {
                let code = part.opcode.info().sources[0].inline_code(bits);
                code.map_or(LITERAL, u32::from)
            }
            other => other.reg().map_or(0, |reg| register_code(chip, reg.index)),
        };
        first | vgpr(second_source(&part)) << 9
    });
    let [x_number, y_number] = both.map(|part| number(part.opcode, Slot::Y).map_or(0, u32::from));
    let [x_result, y_result] = both.map(|part| vgpr(part.defs[0]));
    // The lowest bit of the second result is the opposite of the first's.
    words.extend([
        0xc800_0000 | x_number << 22 | y_number << 17 | x_sources,
        x_result << 24 | (y_result >> 1) << 17 | y_sources,
    ]);
    words.extend(literals(both).next());
}

/// Makes dual instructions of the neighbours that can be.
pub(super) fn pair(program: &mut Program) {
    let chip = program.chip;
    if exists(chip, program.wave_size) {
        partners::pair(program, &|it| suits(chip, it, Slot::Y), arrange);
    }
}

/// The same instruction with its first two sources exchanged.
fn exchanged(mut instruction: Instruction) -> Option<Instruction> {
    use Opcode::*;
    instruction.opcode = match instruction.opcode {
        _ if !instruction.sources[0].is_vector() => return None,
        v_sub_f32 => v_subrev_f32,
        v_subrev_f32 => v_sub_f32,
        same @ (v_fmac_f32 | v_fmaak_f32 | v_mul_f32 | v_add_f32 | v_max_f32 | v_min_f32
        | v_add_nc_u32 | v_and_b32) => same,
        _ => return None,
    };
    instruction.sources.swap(0, 1);
    Some(instruction)
}

/// Two independent instructions as one, if any arrangement of them is allowed.
fn arrange(a: Instruction, b: Instruction) -> Option<[Option<Instruction>; 2]> {
    let takes_x = |part: &Instruction| number(part.opcode, Slot::X).is_some();
    let [mut x, mut y] = if takes_x(&a) { [a, b] } else { [b, a] };
    x.fields.dual = Some(Slot::X);
    y.fields.dual = Some(Slot::Y);
    let forms = |part: Instruction| [Some(part), exchanged(part)].into_iter().flatten();
    forms(x)
        .filter(takes_x)
        .flat_map(|x| forms(y).map(move |y| [x, y]))
        .find(|both| conflict(both).is_none())
        .map(|both| both.map(Some))
}
