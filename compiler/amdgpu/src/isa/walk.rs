//! Rewrites a program while following what is recent or outstanding along every path that a wave
//! can take.

use std::collections::BTreeSet;

use super::{Flags, Instruction, Opcode, Operand, Program, Reg, Slot};

/// Something that happened to registers, `age` steps ago on the path where it is youngest.
#[derive(Clone, Copy)]
pub(super) struct Event<Kind> {
    pub kind: Kind,
    pub reg: Reg,
    pub age: u8,
}

/// Adds an event, unless as young a one is there. Says whether that changed anything.
pub(super) fn record<Kind: PartialEq>(events: &mut Vec<Event<Kind>>, event: Event<Kind>) -> bool {
    match events
        .iter_mut()
        .find(|known| known.reg == event.reg && known.kind == event.kind)
    {
        Some(known) if known.age <= event.age => return false,
        Some(known) => known.age = event.age,
        None => events.push(event),
    }
    true
}

/// Adds all of `more`, as [`record`] would. Says whether that changed anything.
fn merge<Kind: Copy + PartialEq>(events: &mut Vec<Event<Kind>>, more: &[Event<Kind>]) -> bool {
    if events.is_empty() {
        events.extend_from_slice(more);
        return !more.is_empty();
    }
    // Paths that meet have mostly the same events in the same order, so each search goes on from
    // where the last one ended.
    let mut has_changed = false;
    let mut at = 0;
    for &event in more {
        let mut tries = events.len();
        while tries > 0 && !(events[at].reg == event.reg && events[at].kind == event.kind) {
            at = (at + 1) % events.len();
            tries -= 1;
        }
        if tries == 0 {
            events.push(event);
            has_changed = true;
        } else if event.age < events[at].age {
            events[at].age = event.age;
            has_changed = true;
        }
    }
    has_changed
}

/// What an instruction reads, with VCC and M0 where the opcode implies them.
pub(super) fn reads(instruction: &Instruction) -> impl Iterator<Item = Reg> + Clone + use<> {
    let vcc = instruction
        .opcode
        .has(Flags::READS_VCC)
        .then_some(Reg::vcc(64));
    let m0 = instruction
        .opcode
        .has(Flags::READS_M0)
        .then_some(Reg::scalar(Reg::M0, 1));
    // DPP and SDWA may leave some lanes or bits of the result as they were.
    let kept = instruction.defs[0]
        .filter(|_| instruction.fields.dpp.is_some() || instruction.fields.sdwa.is_some());
    instruction
        .reads()
        .chain([vcc, m0, kept].into_iter().flatten())
}

/// What an instruction writes, with EXEC where the opcode implies it.
pub(super) fn writes(instruction: &Instruction) -> impl Iterator<Item = Reg> + Clone + use<> {
    instruction.writes().chain(
        instruction
            .opcode
            .has(Flags::WRITES_EXEC)
            .then_some(Reg::exec(64)),
    )
}

/// Replaces each instruction by what `step` appends for it, given the events that can precede it.
///
/// A block is done again whenever the events at its start grow, which they can do only so often.
pub(super) fn rewrite<Kind: Copy + PartialEq>(
    program: &mut Program,
    step: impl Fn(&mut Vec<Event<Kind>>, Instruction, &mut Vec<Instruction>),
) {
    let count = program.blocks.len();
    let mut starts = vec![Vec::new(); count];
    let mut rewritten = vec![Vec::new(); count];
    // The earliest block goes first, so only loops are ever done twice.
    let mut due: BTreeSet<usize> = (0..count).collect();
    while let Some(index) = due.pop_first() {
        let mut events = starts[index].clone();
        let mut flow = |target: usize, events: &[Event<Kind>]| {
            if starts
                .get_mut(target)
                .is_some_and(|start| merge(start, events))
            {
                due.insert(target);
            }
        };
        rewritten[index].clear();
        for instruction in &program.blocks[index] {
            // What the second of a dual instruction needs goes before both.
            let output = &mut rewritten[index];
            let partner = output.pop_if(|_| instruction.fields.dual == Some(Slot::Y));
            step(&mut events, *instruction, output);
            if let Some(partner) = partner {
                output.insert(output.len() - 1, partner);
            }
            if let Operand::Label(label) = instruction.sources[0] {
                flow(label as usize, &events);
            }
            // Nothing falls through to the next block.
            if matches!(instruction.opcode, Opcode::s_branch | Opcode::s_endpgm) {
                events.clear();
            }
        }
        flow(index + 1, &events);
    }
    program.blocks = rewritten;
}
