//! Keeps apart a matrix instruction and those that depend on it, where the hardware does not.
//!
//! | Unit | Source of the rules | Remedy |
//! | --- | --- | --- |
//! | WMMA | RDNA 3's ISA reference, "WMMA Scheduling", and LLVM's `GCNHazardRecognizer` | `v_nop` |
//! | MFMA | MI300's, "Dependency Resolution: Required Independent Instructions", as LLVM has it | `s_nop` |
//!
//! This runs last, as every other instruction counts towards the distances.

use shaderkiln_info::amd::MatrixUnit;

use super::walk::{self, Event, record};
use super::{Format, Instruction, Opcode, Program};

/// The most states that one `s_nop` idles for.
const LONGEST_NOP: u8 = 8;

pub(super) fn avoid(program: &mut Program) {
    if !program.blocks.iter().flatten().any(is_matrix) {
        return;
    }
    match program.chip.matrix_unit {
        MatrixUnit::None => {}
        MatrixUnit::RepeatedWmma | MatrixUnit::Wmma => walk::rewrite(program, step_wmma),
        MatrixUnit::Mfma => walk::rewrite(program, step_mfma),
    }
}

fn is_matrix(instruction: &Instruction) -> bool {
    instruction.opcode.format() == Format::Matrix
}

/// The events are the results of a WMMA that was the vector ALU's last instruction. Only a sum of the
/// same kind may read them next.
fn step_wmma(events: &mut Vec<Event<Opcode>>, next: Instruction, output: &mut Vec<Instruction>) {
    let is_early = |event: &Event<Opcode>| {
        let guarded = if event.kind == next.opcode { 2 } else { 3 };
        let mut sources = next.sources[..guarded].iter().filter_map(|it| it.reg());
        sources.any(|reg| reg.overlaps(event.reg))
    };
    if is_matrix(&next) && events.iter().any(is_early) {
        output.push(Instruction::new(Opcode::v_nop, &[], &[]));
    }
    output.push(next);
    if next.opcode.format().is_vector_alu() {
        events.clear();
    }
    if let Some(reg) = next.defs[0].filter(|_| is_matrix(&next)) {
        let kind = next.opcode;
        record(events, Event { kind, reg, age: 0 });
    }
}

/// What an MFMA needs distance from, or gives others. Ages count wait states.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    VectorAluWrite,
    Result(Opcode),
    Addend(Opcode),
}

impl Cause {
    /// The longest distance that is asked for.
    fn reach(self) -> u8 {
        match self {
            Cause::VectorAluWrite => 2,
            Cause::Result(Opcode::v_mfma_f32_16x16x4_f32) => 10,
            Cause::Result(opcode) => passes(opcode) + 3,
            Cause::Addend(opcode) => passes(opcode) - 1,
        }
    }
}

/// How long the unit works on an instruction, in units of four cycles.
fn passes(opcode: Opcode) -> u8 {
    if opcode == Opcode::v_mfma_f32_16x16x4_f32 {
        8
    } else {
        4
    }
}

/// The wait states that must lie between an event and an instruction.
fn distance(event: &Event<Cause>, next: &Instruction) -> u8 {
    let reg = event.reg;
    let is_read = walk::reads(next).any(|it| it.overlaps(reg));
    let is_written = next.writes().any(|it| it.overlaps(reg));
    let is_factor = || {
        let mut factors = next.sources[..2].iter().filter_map(|it| it.reg());
        factors.any(|it| it.overlaps(reg))
    };
    let applies = match (event.kind, is_matrix(next)) {
        (Cause::VectorAluWrite, is_matrix) => is_matrix && is_read,
        // A chain of one opcode passes its sums along.
        (Cause::Result(opcode), true) if is_read && !is_factor() => {
            let is_chain = opcode == next.opcode && next.sources[2] == reg.into();
            return if is_chain { 0 } else { passes(opcode) + 1 };
        }
        (Cause::Result(opcode), true) => is_read || (is_written && opcode != next.opcode),
        (Cause::Result(_), false) => is_read || is_written,
        (Cause::Addend(_), is_matrix) => !is_matrix && is_written,
    };
    if applies { event.kind.reach() } else { 0 }
}

fn step_mfma(events: &mut Vec<Event<Cause>>, next: Instruction, output: &mut Vec<Instruction>) {
    let lacking = |event: &Event<Cause>| distance(event, &next).saturating_sub(event.age);
    let idle = events.iter().map(lacking).max().unwrap_or(0);
    for done in (0..idle).step_by(LONGEST_NOP.into()) {
        let states = (idle - done).min(LONGEST_NOP);
        output.push(Instruction::immediate(Opcode::s_nop, u16::from(states) - 1));
    }
    output.push(next);

    let own = match next.opcode {
        Opcode::s_nop => next.fields.immediate as u8 % LONGEST_NOP + 1,
        _ => 1,
    };
    events.retain_mut(|event| {
        event.age += idle + own;
        event.age < event.kind.reach()
    });
    let mut note = |kind, reg| _ = record(events, Event { kind, reg, age: 0 });
    if is_matrix(&next) {
        next.writes()
            .for_each(|reg| note(Cause::Result(next.opcode), reg));
        if let Some(reg) = next.sources[2].reg() {
            note(Cause::Addend(next.opcode), reg);
        }
    } else if next.opcode.format().is_vector_alu() {
        next.writes()
            .for_each(|reg| note(Cause::VectorAluWrite, reg));
    }
}
