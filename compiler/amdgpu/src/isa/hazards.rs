//! Keeps apart instructions whose dependence the hardware does not see. GFX10.3 has none.
//!
//! | Generation | Source of the rules | Remedy |
//! | --- | --- | --- |
//! | GFX9 | Vega's ISA reference, "Manually Inserted Wait States" | `s_nop`, until enough states have passed |
//! | GFX9.4 | LLVM's `GCNHazardRecognizer`, which adds to those | The same |
//! | GFX11 | Mesa's `README-ISA.md`, whose names for the hazards are used below | `s_waitcnt_depctr` |
//! | GFX12 | LLVM's pass `AMDGPUWaitSGPRHazards` | The same, now called `s_wait_alu` |
//!
//! Each recent write or read that could matter is an [`Event`], which is dropped once it is too
//! old. This runs after the waits are in place, as those count as instructions too.

use super::walk::{self, Event, record};
use super::{Flags, Format, Generation, Instruction, Opcode, Operand, Program, Reg, Slot, Type};

/// Adds `s_nop` on GFX9, and `s_waitcnt_depctr` from GFX11 on.
pub(super) fn avoid(program: &mut Program, is_kernel: bool) {
    let mut instructions = program.blocks.iter().flatten();
    let has_parameters = instructions.any(|next| next.opcode.format() == Format::Parameter);
    match program.chip.generation {
        Generation::Gfx9 => walk::rewrite(program, |events, next, output| {
            step_gfx9(is_kernel, false, events, next, output)
        }),
        Generation::Gfx9_4 => walk::rewrite(program, |events, next, output| {
            step_gfx9(is_kernel, true, events, next, output)
        }),
        Generation::Gfx10_3 => {}
        Generation::Gfx11 => {
            let rules = Gfx11 {
                is_wave64: program.wave_size == 64,
                has_parameters,
                guards_transcendentals: true,
            };
            rules.apply(program);
        }
        Generation::Gfx12 => {
            // Of GFX11's hazards it keeps those of parameter loads.
            if has_parameters {
                let rules = Gfx11 {
                    is_wave64: false,
                    has_parameters,
                    guards_transcendentals: false,
                };
                rules.apply(program);
            }
            walk::rewrite(program, step_gfx12);
        }
    }
}

fn touches(mut regs: impl Iterator<Item = Reg>, reg: Reg) -> bool {
    regs.any(|other| other.overlaps(reg))
}

fn record_all<Kind: Copy + PartialEq>(
    events: &mut Vec<Event<Kind>>,
    kind: Kind,
    regs: impl Iterator<Item = Reg>,
) {
    for reg in regs {
        record(events, Event { kind, reg, age: 0 });
    }
}

/// What GFX9 needs distance from. Ages count wait states.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    VectorAluWrite,
    OtherWrite,
    /// On GFX9.4, results that come late.
    TranscendentalWrite,
    PartialWrite,
    DotWrite,
    /// A store of over 64 bits, which reads its data late.
    WideStore,
    /// Within a run of scalar, or of vector, memory instructions. A page fault replays the whole
    /// run.
    ClauseRead {
        is_scalar: bool,
    },
    ClauseWrite {
        is_scalar: bool,
    },
}

/// The wait states that must lie between an event and an instruction.
fn distance(event: &Event<Cause>, next: &Instruction) -> u8 {
    let opcode = next.opcode;
    let reg = event.reg;
    let is_read = || touches(walk::reads(next), reg);
    let is_lane_select = || {
        matches!(opcode, Opcode::v_readlane_b32 | Opcode::v_writelane_b32)
            && touches(next.sources[1].reg().into_iter(), reg)
    };
    match event.kind {
        // A write to a VGPR, then a DPP read of it.
        Cause::VectorAluWrite | Cause::OtherWrite if reg.is_vector() => {
            2 * u8::from(next.fields.dpp.is_some() && is_read())
        }
        // The vector ALU writes an SGPR, then a vector memory instruction reads it.
        Cause::VectorAluWrite
            if opcode.format().is_vector_memory() && (is_read() || reg.overlaps(Reg::exec(64))) =>
        {
            5
        }
        // The vector ALU writes EXEC, then DPP.
        Cause::VectorAluWrite if next.fields.dpp.is_some() && reg.overlaps(Reg::exec(64)) => 5,
        // The vector ALU writes an SGPR, which then selects a lane.
        Cause::VectorAluWrite if is_lane_select() => 4,
        // The vector ALU writes VCC, then `v_div_fmas` reads it.
        Cause::VectorAluWrite
            if opcode.has(Flags::READS_VCC)
                && !opcode.has(Flags::BRANCH)
                && reg.overlaps(Reg::vcc(64)) =>
        {
            4
        }
        // A write to M0, then an instruction that implies it.
        Cause::VectorAluWrite | Cause::OtherWrite => {
            u8::from(reg.index == Reg::M0 && opcode.has(Flags::READS_M0))
        }
        // The vector ALU overwrites the data of a wide store.
        Cause::WideStore => {
            u8::from(opcode.format().is_vector_alu() && touches(next.writes(), reg))
        }
        Cause::TranscendentalWrite | Cause::PartialWrite | Cause::DotWrite => 0,
        Cause::ClauseRead { .. } | Cause::ClauseWrite { .. } => 0,
    }
}

/// The same for what GFX9.4 adds, whose vector ALU forwards fewer results.
fn gfx9_4_distance(event: &Event<Cause>, next: &Instruction) -> u8 {
    let reg = event.reg;
    let is_read = touches(walk::reads(next), reg);
    let is_written = touches(next.writes(), reg);
    let crosses_banks =
        next.opcode.has(Flags::SCALAR_RESULT) || next.opcode == Opcode::v_writelane_b32;
    match event.kind {
        Cause::DotWrite if is_read || is_written => 3,
        _ if !next.opcode.format().is_vector_alu() => 0,
        Cause::VectorAluWrite if crosses_banks && reg.overlaps(Reg::exec(64)) => 4,
        Cause::VectorAluWrite if is_read && !reg.is_vector() => 2,
        Cause::VectorAluWrite if is_read && crosses_banks => 1,
        Cause::TranscendentalWrite if is_read && !next.opcode.has(Flags::TRANSCENDENTAL) => 1,
        Cause::PartialWrite if is_read || is_written => 1,
        Cause::WideStore if is_written => 2,
        _ => 0,
    }
}

/// Why an instruction's result comes late on GFX9.4, if it does.
fn late_write(instruction: &Instruction) -> Option<Cause> {
    let fields = instruction.fields;
    match instruction.opcode {
        Opcode::v_dot4_i32_i8 | Opcode::v_dot4_u32_u8 => Some(Cause::DotWrite),
        _ if fields.opsel & 8 != 0 || fields.sdwa.is_some() => Some(Cause::PartialWrite),
        opcode => opcode
            .has(Flags::TRANSCENDENTAL)
            .then_some(Cause::TranscendentalWrite),
    }
}

/// Whether replaying the clause would go wrong with `next` in it.
fn breaks_clause(events: &[Event<Cause>], next: &Instruction, is_scalar: bool) -> bool {
    let of = |kind: Cause| {
        events
            .iter()
            .filter(move |event| event.kind == kind)
            .map(|event| event.reg)
    };
    let written = of(Cause::ClauseWrite { is_scalar });
    let read = of(Cause::ClauseRead { is_scalar }).chain(next.reads());
    // A replay would repeat a store, or use an address that a load has since overwritten.
    written.clone().next().is_some()
        && (next.opcode.has(Flags::STORE)
            || written
                .chain(next.writes())
                .any(|reg| touches(read.clone(), reg)))
}

fn step_gfx9(
    is_kernel: bool,
    is_gfx9_4: bool,
    events: &mut Vec<Event<Cause>>,
    next: Instruction,
    output: &mut Vec<Instruction>,
) {
    let format = next.opcode.format();
    let is_scalar = format == Format::Smem;
    // Only code objects promise to run with XNACK on. One idle state ends a clause.
    let is_in_clause = is_kernel && (is_scalar || format.is_vector_memory());
    let idle = events
        .iter()
        .map(|event| {
            let added = if is_gfx9_4 {
                gfx9_4_distance(event, &next)
            } else {
                0
            };
            distance(event, &next).max(added).saturating_sub(event.age)
        })
        .max()
        .unwrap_or(0);
    let idle = idle.max(u8::from(
        is_in_clause && breaks_clause(events, &next, is_scalar),
    ));
    if idle > 0 {
        output.push(Instruction::immediate(Opcode::s_nop, u16::from(idle) - 1));
    }
    output.push(next);

    // Every instruction is one wait state, and `s_nop n` is `n + 1`.
    let passed = idle
        + 1
        + if next.opcode == Opcode::s_nop {
            next.fields.immediate as u8 & 7
        } else {
            0
        };
    events.retain_mut(|event| match event.kind {
        Cause::ClauseRead { is_scalar: was } | Cause::ClauseWrite { is_scalar: was } => {
            is_in_clause && idle == 0 && was == is_scalar
        }
        _ => {
            event.age += passed;
            // The longest distances that are asked for.
            event.age
                < match event.kind {
                    Cause::DotWrite => 3,
                    _ if event.reg.is_vector() => 2,
                    _ => 5,
                }
        }
    });
    record_all(
        events,
        if format.is_vector_alu() {
            Cause::VectorAluWrite
        } else {
            Cause::OtherWrite
        },
        next.writes(),
    );
    if let Some(cause) = late_write(&next).filter(|_| is_gfx9_4) {
        record_all(events, cause, next.writes());
    }
    if format.is_vector_memory() && next.opcode.has(Flags::STORE) {
        let data = next.sources[next.opcode.info().sources.len() - 1].reg();
        record_all(
            events,
            Cause::WideStore,
            data.filter(|data| data.count > 2).into_iter(),
        );
    }
    if is_in_clause {
        record_all(events, Cause::ClauseRead { is_scalar }, next.reads());
        record_all(events, Cause::ClauseWrite { is_scalar }, next.writes());
    }
}

/// What GFX11 can get wrong. Ages count vector ALU instructions.
#[derive(Clone, Copy, PartialEq)]
enum Risk {
    /// A transcendental's result, and whether another transcendental has followed.
    Transcendental {
        is_followed: bool,
    },
    /// In wave64, two results forwarded to one instruction must have been written under the same
    /// EXEC.
    Written,
    WrittenUnderOldExec,
    /// In wave64, an SGPR that was read as a lane mask, and then overwritten, may be read too
    /// early.
    Mask,
    MaskOverwritten,
    /// A parameter load may overtake these uses of its result's register.
    UsedByAlu,
    UsedBeforeTranscendental,
    UsedByMemory,
}

/// The fields of `s_waitcnt_depctr`. One that is cleared waits.
const VECTOR_RESULTS: u16 = 0xf000;
const MEMORY_SOURCES: u16 = 0x001c;
const SCALAR_RESULTS: u16 = 0x0001;

impl Risk {
    /// The wait that ends it, and the age at which it ends by itself.
    fn end(self) -> (u16, u8) {
        match self {
            Risk::Transcendental { .. } => (VECTOR_RESULTS, 6),
            Risk::Written => (VECTOR_RESULTS, 5),
            Risk::WrittenUnderOldExec => (VECTOR_RESULTS, 8),
            Risk::UsedByAlu | Risk::UsedBeforeTranscendental => (VECTOR_RESULTS, 15),
            Risk::UsedByMemory => (MEMORY_SOURCES, 1),
            Risk::Mask | Risk::MaskOverwritten => (SCALAR_RESULTS, u8::MAX),
        }
    }
}

struct Gfx11 {
    is_wave64: bool,
    /// Whether the program loads parameters. If not, uses need no tracking.
    has_parameters: bool,
    guards_transcendentals: bool,
}

impl Gfx11 {
    fn apply(&self, program: &mut Program) {
        walk::rewrite(program, |events, next, output| {
            self.step(events, next, output)
        });
    }

    /// The fields of `s_waitcnt_depctr` that must wait before `next`.
    fn waits(events: &[Event<Risk>], next: &Instruction) -> u16 {
        let format = next.opcode.format();
        let is_read = |event: &Event<Risk>| touches(walk::reads(next), event.reg);
        let is_due = |event: &&Event<Risk>| match event.kind {
            // VALUTransUseHazard.
            Risk::Transcendental { .. } => format.is_vector_alu() && is_read(event),
            // VALUPartialForwardingHazard: one source from each side of a change of EXEC.
            Risk::WrittenUnderOldExec if format.is_vector_alu() && is_read(event) => {
                events.iter().any(|other| {
                    other.kind == Risk::Written && other.reg != event.reg && is_read(other)
                })
            }
            // VALUMaskWriteHazard.
            Risk::MaskOverwritten => is_read(event),
            // LdsDirectVMEMHazard.
            Risk::UsedByMemory => format == Format::Parameter && touches(next.writes(), event.reg),
            _ => false,
        };
        events
            .iter()
            .filter(is_due)
            .fold(0, |waits, event| waits | event.kind.end().0)
    }

    fn step(
        &self,
        events: &mut Vec<Event<Risk>>,
        mut next: Instruction,
        output: &mut Vec<Instruction>,
    ) {
        let format = next.opcode.format();
        let mut waits = Self::waits(events, &next);
        if waits != 0 {
            output.push(Instruction::immediate(Opcode::s_waitcnt_depctr, !waits));
        }
        let is_memory = format.is_vector_memory() || format == Format::Ds;
        // These wait for all vector results by themselves.
        if is_memory || format == Format::Export {
            waits |= VECTOR_RESULTS;
        }
        events.retain(|event| event.kind.end().0 & waits == 0);
        // LdsDirectVALUHazard: the load has a field for how many vector instructions may still be
        // outstanding.
        if format == Format::Parameter {
            let uses = events
                .iter()
                .filter(|event| touches(next.writes(), event.reg));
            let allowed = uses.filter_map(|event| match event.kind {
                Risk::UsedByAlu => Some(event.age),
                // Transcendentals finish out of order, so counting does not help.
                Risk::UsedBeforeTranscendental => Some(0),
                _ => None,
            });
            next.fields.immediate = allowed.min().unwrap_or(15).into();
        }
        output.push(next);

        if next.fields.dual == Some(Slot::X) {
            // A dual instruction takes the time of one, and starts no risk in a wave of 32.
        } else if format.is_vector_alu() {
            self.note_vector(events, &next);
        } else if is_memory && self.has_parameters {
            record_all(
                events,
                Risk::UsedByMemory,
                next.reads()
                    .chain(next.writes())
                    .filter(|reg| reg.is_vector()),
            );
        } else if format.is_scalar_alu() && self.is_wave64 {
            // A scalar write turns what was only a possibility into a risk.
            let changes_exec = touches(walk::writes(&next), Reg::exec(64));
            for event in events.clone() {
                let kind = match event.kind {
                    Risk::Written if changes_exec && event.age <= 2 => Risk::WrittenUnderOldExec,
                    Risk::Mask if touches(next.writes(), event.reg) => Risk::MaskOverwritten,
                    _ => continue,
                };
                record(events, Event { kind, ..event });
            }
        }
    }

    /// Ages the events by one vector instruction, and adds those that it starts.
    fn note_vector(&self, events: &mut Vec<Event<Risk>>, next: &Instruction) {
        let is_transcendental = next.opcode.has(Flags::TRANSCENDENTAL);
        let reads_sgpr = next.reads().any(|reg| reg.index < Reg::M0);
        let earlier = std::mem::take(events);
        for Event { kind, reg, age } in earlier {
            let (kind, age) = match kind {
                // Another read of an SGPR ends this risk, and time alone does not.
                Risk::Mask if reads_sgpr => continue,
                Risk::Mask | Risk::MaskOverwritten => (kind, 0),
                // A result is safe after two more transcendentals.
                Risk::Transcendental { is_followed: true } if is_transcendental => continue,
                Risk::Transcendental { .. } if is_transcendental => {
                    (Risk::Transcendental { is_followed: true }, age + 1)
                }
                Risk::UsedByAlu if is_transcendental => (Risk::UsedBeforeTranscendental, age + 1),
                _ => (kind, age + 1),
            };
            if age < kind.end().1 {
                record(events, Event { kind, reg, age });
            }
        }
        let results = next.writes().filter(|reg| reg.is_vector());
        if is_transcendental && self.guards_transcendentals {
            record_all(
                events,
                Risk::Transcendental { is_followed: false },
                results.clone(),
            );
        }
        if self.has_parameters {
            let kind = if is_transcendental {
                Risk::UsedBeforeTranscendental
            } else {
                Risk::UsedByAlu
            };
            record_all(
                events,
                kind,
                next.reads()
                    .filter(|reg| reg.is_vector())
                    .chain(results.clone()),
            );
        }
        if self.is_wave64 {
            let typed = next.sources.into_iter().zip(next.opcode.info().sources);
            let masks = typed
                .filter(|(_, ty)| **ty == Type::Mask)
                .filter_map(|(source, _)| Operand::reg(source));
            record_all(
                events,
                Risk::Mask,
                masks.chain(next.opcode.has(Flags::READS_VCC).then_some(Reg::vcc(64))),
            );
            record_all(events, Risk::Written, results);
        }
    }
}

/// On GFX12, once the vector ALU has read an SGPR, it may keep an old value of that pair. A later
/// write must then be waited for. Time ends none of these, so all ages are zero.
#[derive(Clone, Copy, PartialEq)]
enum SgprUse {
    ReadByVectorAlu,
    /// With the field of `s_wait_alu` that waits for it.
    Overwritten(u16),
}

/// The fields of `s_wait_alu` for what the vector ALU writes to SGPRs, and to VCC.
const VECTOR_SGPR_RESULTS: u16 = 0x0e00;
const VECTOR_VCC_RESULTS: u16 = 0x0002;

fn step_gfx12(events: &mut Vec<Event<SgprUse>>, next: Instruction, output: &mut Vec<Instruction>) {
    let format = next.opcode.format();
    let is_vector = format.is_vector_alu();
    if !is_vector && !format.is_scalar_alu() && !next.opcode.has(Flags::READS_VCC) {
        return output.push(next);
    }
    let is_sgpr = |reg: &Reg| reg.index < Reg::TTMP;
    let reads = walk::reads(&next).filter(is_sgpr);
    // The scalar ALU waits for the vector ALU's results by itself.
    let wait_for = |event: &Event<SgprUse>| match event.kind {
        SgprUse::Overwritten(field) if is_vector || field == SCALAR_RESULTS => {
            touches(reads.clone(), event.reg).then_some(field)
        }
        _ => None,
    };
    let waits = events
        .iter()
        .filter_map(wait_for)
        .fold(0, |all, field| all | field);
    if waits != 0 {
        output.push(Instruction::immediate(Opcode::s_waitcnt_depctr, !waits));
        events.retain(|event| !matches!(event.kind, SgprUse::Overwritten(by) if by & waits != 0));
    }
    output.push(next);

    if is_vector {
        let pairs = reads.map(|reg| Reg::scalar(reg.index & !1, 2));
        record_all(events, SgprUse::ReadByVectorAlu, pairs);
    }
    for reg in next.writes().filter(is_sgpr) {
        let is_held = |event: &Event<SgprUse>| {
            event.kind == SgprUse::ReadByVectorAlu && event.reg.overlaps(reg)
        };
        if events.iter().any(is_held) {
            let field = match (is_vector, reg.overlaps(Reg::vcc(64))) {
                (false, _) => SCALAR_RESULTS,
                (true, false) => VECTOR_SGPR_RESULTS,
                (true, true) => VECTOR_VCC_RESULTS,
            };
            record_all(events, SgprUse::Overwritten(field), [reg].into_iter());
        }
    }
}
