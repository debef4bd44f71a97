//! Waits for a load before its result is touched, and for an export before its sources are
//! overwritten.
//!
//! The hardware does not stall on a register whose load is under way. It only counts the operations
//! of each kind that are outstanding, and `s_waitcnt` stalls until a counter has fallen to a given
//! number (each ISA reference, "Data Dependency Resolution"). So each outstanding register is an
//! [`Event`], whose age is the number of later operations in its queue: the count to wait for.
//!
//! ```text
//! global_load v0      v0 has age 0
//! global_load v1      v0 has age 1
//! s_waitcnt vmcnt(1)  v0 has arrived, and v1 may not have
//! v_add v2, v0, v0
//! ```

use super::walk::{self, Event, record};
use super::{Chip, Flags, Format, Instruction, Opcode, Operand, Program, Reg, Wait, export};

/// Operations in one queue finish in order, except scalar loads. So when one has `n` younger ones
/// in its queue, it is over once its counter is down to `n`, whatever other queues share that
/// counter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Queue {
    Memory,
    Sampler,
    Scalar,
    Lds,
    Parameters,
    /// By the first target of its kind.
    Export(u8),
}

pub(super) const VM: usize = 0;
const EXP: usize = 1;
pub(super) const LGKM: usize = 2;
/// Where waits are split, scalar loads leave `LGKM` for this.
const KM: usize = 3;
/// There, samples leave `VM` for this.
const SAMPLE: usize = 4;

impl Queue {
    pub fn of(chip: Chip, instruction: &Instruction) -> Option<Queue> {
        let opcode = instruction.opcode;
        match opcode.format() {
            Format::Smem => Some(Queue::Scalar),
            Format::Ds => Some(Queue::Lds),
            Format::Parameter => Some(Queue::Parameters),
            Format::Export => {
                let firsts = [
                    export::PARAMETER,
                    export::PRIMITIVE,
                    export::POSITION,
                    export::COLOUR,
                ];
                firsts
                    .into_iter()
                    .find(|&first| instruction.fields.target >= first)
                    .map(Queue::Export)
            }
            format if !format.is_vector_memory() => None,
            _ if !chip.has_store_counter => {
                (opcode.has(Flags::LOAD) || opcode.has(Flags::STORE)).then_some(Queue::Memory)
            }
            // From gfx10 on, what has no result has a counter of its own.
            _ => instruction.defs[0].map(|_| {
                if opcode.has(Flags::SAMPLES) {
                    Queue::Sampler
                } else {
                    Queue::Memory
                }
            }),
        }
    }

    /// An index into [`Counts`].
    pub fn counter(self, chip: Chip) -> usize {
        match self {
            Queue::Scalar if chip.has_split_waits => KM,
            Queue::Sampler if chip.has_split_waits => SAMPLE,
            Queue::Memory | Queue::Sampler => VM,
            Queue::Parameters | Queue::Export(_) => EXP,
            Queue::Scalar | Queue::Lds => LGKM,
        }
    }
}

/// What each counter must fall to, in the order of [`Wait`]'s fields, and then [`KM`] and
/// [`SAMPLE`].
pub(super) type Counts = [Option<u8>; 5];

/// Makes `count` wait for at least as much as `other` does.
pub(super) fn tighten(count: &mut Option<u8>, other: Option<u8>) {
    *count = count.iter().copied().chain(other).min();
}

/// What an instruction waits for, if it is a wait for one of these counters.
pub(super) fn counts_of(chip: Chip, instruction: &Instruction) -> Option<Counts> {
    let immediate = instruction.fields.immediate;
    let counter = match instruction.opcode {
        Opcode::s_waitcnt => {
            let Wait { vm, exp, lgkm } = Wait::decode(chip, immediate);
            return Some([vm, exp, lgkm, lgkm.filter(|_| chip.has_split_waits), None]);
        }
        Opcode::s_wait_loadcnt => VM,
        Opcode::s_wait_dscnt => LGKM,
        Opcode::s_wait_kmcnt => KM,
        _ => return None,
    };
    let mut counts = Counts::default();
    counts[counter] = Some(immediate as u8);
    Some(counts)
}

/// Appends what waits for `counts`.
pub(super) fn append_wait(chip: Chip, mut counts: Counts, output: &mut Vec<Instruction>) {
    if chip.has_split_waits {
        let waits = [
            (Opcode::s_wait_loadcnt, counts[VM]),
            (Opcode::s_wait_samplecnt, counts[SAMPLE]),
            (Opcode::s_wait_expcnt, counts[EXP]),
            (Opcode::s_wait_dscnt, counts[LGKM]),
            (Opcode::s_wait_kmcnt, counts[KM]),
        ];
        for (opcode, count) in waits {
            output.extend(count.map(|count| Instruction::immediate(opcode, count.into())));
        }
        return;
    }
    // Two waits in a row become one.
    if let Some(earlier) = output.last().and_then(|last| counts_of(chip, last)) {
        output.pop();
        for (count, earlier) in counts.iter_mut().zip(earlier) {
            tighten(count, earlier);
        }
    }
    let [vm, exp, lgkm, ..] = counts;
    let immediate = Wait { vm, exp, lgkm }.encode(chip);
    output.push(Instruction::immediate(Opcode::s_waitcnt, immediate));
}

/// For each register, whether an instruction touches it. Hundreds of loads may be asked about.
struct RegisterSet([bool; 2 * Reg::FIRST_VGPR as usize]);

impl RegisterSet {
    fn of(regs: impl Iterator<Item = Reg>) -> RegisterSet {
        let mut set = [false; 2 * Reg::FIRST_VGPR as usize];
        for index in regs.flat_map(Reg::indices) {
            set[usize::from(index)] = true;
        }
        RegisterSet(set)
    }

    fn overlaps(&self, reg: Reg) -> bool {
        let mut at = reg.index as usize;
        let end = at + reg.count as usize;
        while at < end && !self.0[at] {
            at += 1;
        }
        at < end
    }
}

/// What must be waited for before `instruction`, which joins `queue`.
fn needed(
    chip: Chip,
    events: &[Event<Queue>],
    instruction: &Instruction,
    queue: Option<Queue>,
) -> Counts {
    let mut counts = Counts::default();
    if events.is_empty() {
        return counts;
    }
    // A load into a half keeps the other, but need not wait for one that lands before it.
    let mut reading = *instruction;
    if queue.is_some() && instruction.opcode.has(Flags::TIED) {
        reading.sources[instruction.opcode.info().sources.len() - 1] = Operand::None;
    }
    let reads = RegisterSet::of(walk::reads(&reading));
    let writes = RegisterSet::of(walk::writes(instruction));
    for event in events {
        let is_read = || reads.overlaps(event.reg);
        let is_written = || writes.overlaps(event.reg);
        let must_wait = match event.kind {
            // An export has no result, and reads its sources late.
            Queue::Export(_) => is_written(),
            // Loads of one queue land in order, so one may overwrite another's result.
            Queue::Memory | Queue::Sampler
                if queue == Some(event.kind) && chip.writes_loads_in_order =>
            {
                is_read()
            }
            Queue::Lds if queue == Some(Queue::Lds) && instruction.opcode.has(Flags::TIED) => {
                is_read()
            }
            _ => is_read() || is_written(),
        };
        if must_wait {
            tighten(&mut counts[event.kind.counter(chip)], Some(event.age));
        }
    }
    counts
}

/// Appends `instruction` and the wait that it needs, and brings `events` past it.
fn step(
    chip: Chip,
    events: &mut Vec<Event<Queue>>,
    mut instruction: Instruction,
    output: &mut Vec<Instruction>,
) {
    let queue = Queue::of(chip, &instruction);
    let explicit = counts_of(chip, &instruction);
    let mut counts = explicit.unwrap_or_else(|| needed(chip, events, &instruction, queue));
    // All that these counters count is on the books, so a fence need not wait for what is not.
    for counter in [LGKM, KM] {
        counts[counter].take_if(|_| {
            !events
                .iter()
                .any(|event| event.kind.counter(chip) == counter)
        });
    }
    // A wait inside a branch settles nothing for the path around it, so loads could stay on the
    // books through any number of branches. Those that the counter has lost count of are settled
    // here, which hardly holds the wave up.
    let uncounted = Wait::limits(chip)[VM] - 1;
    if instruction.opcode.has(Flags::BRANCH) {
        for event in events.iter().filter(|event| event.age == uncounted) {
            if let counter @ (VM | SAMPLE) = event.kind.counter(chip) {
                tighten(&mut counts[counter], Some(uncounted));
            }
        }
    }
    if counts != Counts::default() {
        events
            .retain(|event| counts[event.kind.counter(chip)].is_none_or(|count| count > event.age));
    }
    // These have a field of their own for waiting on parameter loads.
    if instruction.opcode.format() == Format::InterpolateRegisters {
        instruction.fields.immediate = counts[EXP].take().unwrap_or(7).into();
    }
    if counts != Counts::default() {
        append_wait(chip, counts, output);
    }
    if explicit.is_none() {
        output.push(instruction);
    }

    let Some(kind) = queue else { return };
    // The instruction makes the others in its queue older, up to the most that a wait can name.
    // Scalar loads return in any order, so they stay at zero and are all waited for together.
    let oldest = Wait::limits(chip)[kind.counter(chip).min(LGKM)] - 1;
    for event in events
        .iter_mut()
        .filter(|event| event.kind == kind && kind != Queue::Scalar)
    {
        event.age = oldest.min(event.age + 1);
    }
    // An export reads EXEC as late as it reads its sources.
    let sources = instruction
        .reads()
        .chain([Reg::exec(64)])
        .filter(|_| matches!(kind, Queue::Export(_)));
    // A fence waits even for what has no result.
    let nothing = (instruction.defs[0].is_none() && matches!(kind, Queue::Lds | Queue::Scalar))
        .then_some(Reg::scalar(Reg::NULL, 1));
    for reg in instruction.writes().chain(sources).chain(nothing) {
        record(events, Event { kind, reg, age: 0 });
    }
}

/// Adds `s_waitcnt` as late and as loose as can be, merged with any that is there.
pub(super) fn insert(program: &mut Program) {
    let chip = program.chip;
    walk::rewrite(program, |events, instruction, output| {
        step(chip, events, instruction, output)
    });
}
