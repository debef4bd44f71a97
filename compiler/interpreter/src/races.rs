//! Finds races on shared memory: two invocations that touch one byte, one of them to change it,
//! with nothing to order them.
//!
//! Lockstep hides what a race would do, so the accesses are compared, not their results. Each byte
//! remembers its last write and a few reads, with the time of each.

use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{Opcode, Scope};
use shaderkiln_ir::{Op, Value};

use crate::Outcome;
use crate::layout::Leaf;
use crate::memory::own_place;
use crate::program::{Place, Program, Step};
use crate::run::Machine;

/// The bits of SPIR-V's memory semantics that release.
const RELEASES: u64 = 0x4 | 0x8 | 0x10;

#[derive(Clone, Copy)]
struct Access {
    invocation: u32,
    time: u64,
    loc: Loc,
    /// Atomic or volatile. Two such do not race.
    is_atomic: bool,
    /// Whether it is a write.
    writes: bool,
    /// Whether it wrote what was there already, which no read can tell.
    is_silent: bool,
}

/// The last of some accesses, the last by another invocation, and the last by another subgroup.
/// What comes after these three is taken to come after all.
type Recent = [Option<Access>; 3];

#[derive(Default)]
struct History {
    /// The last that was not atomic.
    write: Option<Access>,
    atomic_writes: Recent,
    reads: Recent,
    /// What the byte holds, if a plain write put it there.
    byte: Option<u8>,
}

/// The times at which one invocation last synchronised by itself.
#[derive(Clone, Copy, Default)]
struct Fences {
    memory_barrier: u64,
    /// What it did before this time, an atomic operation has since released.
    released: u64,
    atomic: u64,
}

/// What orders the accesses of a workgroup.
struct Order {
    now: u64,
    subgroup_size: u32,
    workgroup_barrier: u64,
    /// By subgroup.
    subgroup_barriers: Vec<u64>,
    /// By invocation.
    fences: Vec<Fences>,
}

impl Order {
    fn subgroup(&self, invocation: u32) -> usize {
        (invocation / self.subgroup_size) as usize
    }

    fn remember(&self, recent: &mut Recent, access: Access) {
        if let Some(last) = recent[0].filter(|it| it.invocation != access.invocation) {
            let is_apart = self.subgroup(last.invocation) != self.subgroup(access.invocation);
            recent[1 + usize::from(is_apart)] = Some(last);
        }
        recent[0] = Some(access);
    }

    fn precedes(&self, earlier: &Access, invocation: u32) -> bool {
        let subgroup = self.subgroup(invocation);
        // A flag or a lock. Which atomic operations pair up is not followed, so any two may.
        let is_handed_over = earlier.time < self.fences[earlier.invocation as usize].released
            && earlier.time < self.fences[invocation as usize].atomic;
        earlier.invocation == invocation
            || earlier.time < self.workgroup_barrier
            || (self.subgroup(earlier.invocation) == subgroup
                && earlier.time < self.subgroup_barriers[subgroup])
            || is_handed_over
    }
}

pub(crate) struct Races {
    order: Order,
    /// By allocation, and then by byte. Empty for memory that is not shared.
    bytes: Vec<Vec<Option<Box<History>>>>,
}

impl Races {
    /// `None` if the program has no shared memory.
    pub fn new(program: &Program) -> Option<Races> {
        let mut bytes: Vec<_> = program.allocations.iter().map(|_| Vec::new()).collect();
        for variable in &program.variables {
            if let Place::Own {
                allocation,
                stride: 0,
            } = variable.place
            {
                bytes[allocation].resize_with(program.allocations[allocation], || None);
            }
        }
        let subgroups = program.invocations.div_ceil(program.subgroup_size as usize);
        let order = Order {
            now: 0,
            subgroup_size: program.subgroup_size,
            workgroup_barrier: 0,
            subgroup_barriers: vec![0; subgroups],
            fences: vec![Fences::default(); program.invocations],
        };
        let is_needed = bytes.iter().any(|it| !it.is_empty());
        is_needed.then_some(Races { order, bytes })
    }

    pub fn begin_workgroup(&mut self) {
        for allocation in &mut self.bytes {
            allocation.fill_with(|| None);
        }
    }

    /// Records `access` to `leaf` at `address`, which writes `bits` if they are known. Gives an
    /// earlier access that it races with.
    fn record(
        &mut self,
        address: u64,
        leaf: Leaf,
        mut access: Access,
        bits: Option<u64>,
    ) -> Option<Access> {
        let (allocation, offset) = own_place(address)?;
        let start = offset + leaf.offset as usize;
        let range = start..start + leaf.scalar.bytes() as usize;
        let histories = self.bytes.get_mut(allocation)?.get_mut(range)?;
        let order = &self.order;
        let invocation = access.invocation;
        let is_atomic = access.is_atomic;
        let is_unordered =
            |other: &Access| !(order.precedes(other, invocation) || other.is_atomic && is_atomic);
        let bytes = bits.map(u64::to_le_bytes);
        let byte = |index: usize| bytes.map(|bytes| bytes[index]);
        let mut held = histories.iter().map(|it| it.as_ref()?.byte).enumerate();
        access.is_silent = bits.is_some() && held.all(|(index, old)| old == byte(index));

        for (index, history) in histories.iter_mut().enumerate() {
            let history = history.get_or_insert_default();
            let writes = history
                .write
                .iter()
                .chain(history.atomic_writes.iter().flatten());
            let mut writes = writes.copied().filter(is_unordered);
            let mut reads = history.reads.into_iter().flatten().filter(is_unordered);
            let other = match access.writes {
                false => writes.find(|it| !it.is_silent),
                true if access.is_silent => None,
                true => writes.next().or_else(|| reads.next()),
            };
            if other.is_some() {
                return other;
            } else if !access.writes {
                order.remember(&mut history.reads, access);
                continue;
            }
            history.byte = byte(index);
            if is_atomic {
                order.remember(&mut history.atomic_writes, access);
            } else {
                history.write = Some(access);
            }
        }
        None
    }
}

impl Machine<'_> {
    /// Checks a load or a store that is about to run.
    pub(crate) fn watch(&mut self, step: &Step, value: Value, invocation: u32) -> Outcome<()> {
        let (Step::Load { leaves, .. } | Step::Store { leaves, .. }) = step else {
            return Ok(());
        };
        let program = self.program;
        let operands = program.module().operands(value);
        let address = self.get(program.rows(operands[0])[0], invocation);
        let op = program.module()[value].op;
        let is_volatile = matches!(op, Op::Load(access) | Op::Store(access) if access.volatile);
        for (index, &leaf) in leaves.iter().enumerate() {
            let stored = operands.get(1).map(|&it| program.rows(it)[index]);
            let bits = stored.map(|row| self.get(row, invocation));
            let access = self.access(invocation, bits.is_some(), is_volatile);
            self.compare(address, leaf, access, bits)?;
        }
        Ok(())
    }

    /// The same for one element of a cooperative matrix, which is `stored` or else loaded.
    pub(crate) fn watch_element(
        &mut self,
        address: u64,
        leaf: Leaf,
        invocation: u32,
        stored: Option<u64>,
    ) -> Outcome<()> {
        let access = self.access(invocation, stored.is_some(), false);
        self.compare(address, leaf, access, stored)
    }

    /// The same for an atomic operation.
    pub(crate) fn watch_atomic(
        &mut self,
        value: Value,
        opcode: Opcode,
        leaf: Leaf,
        invocation: u32,
    ) -> Outcome<()> {
        let operands = self.program.module().operands(value);
        let [address, semantics] = [0, 2].map(|at| self.lanes(operands[at], invocation).bits[0]);
        let Some(Races { order, .. }) = &mut self.races else {
            return Ok(());
        };
        order.now += 1;
        let fences = &mut order.fences[invocation as usize];
        if semantics & RELEASES != 0 {
            fences.memory_barrier = order.now;
        }
        fences.released = fences.memory_barrier;
        fences.atomic = order.now;
        let access = self.access(invocation, opcode != Opcode::AtomicLoad, true);
        self.compare(address, leaf, access, None)
    }

    /// Notes that the `active` invocations pass a barrier of this `scope`.
    pub(crate) fn watch_barrier(&mut self, opcode: Opcode, scope: u64, active: &[u32]) {
        let Some(Races { order, .. }) = &mut self.races else {
            return;
        };
        order.now += 1;
        let is_subgroup = scope == u64::from(Scope::Subgroup.0);
        if opcode == Opcode::ControlBarrier && !is_subgroup {
            order.workgroup_barrier = order.now;
        }
        for &invocation in active {
            order.fences[invocation as usize].memory_barrier = order.now;
            if is_subgroup {
                let subgroup = order.subgroup(invocation);
                order.subgroup_barriers[subgroup] = order.now;
            }
        }
    }

    fn access(&self, invocation: u32, writes: bool, is_atomic: bool) -> Access {
        Access {
            invocation,
            time: self.races.as_ref().map_or(0, |it| it.order.now),
            loc: self.loc,
            is_atomic,
            writes,
            is_silent: false,
        }
    }

    fn compare(
        &mut self,
        address: u64,
        leaf: Leaf,
        access: Access,
        bits: Option<u64>,
    ) -> Outcome<()> {
        let races = self.races.as_mut();
        let Some(other) = races.and_then(|it| it.record(address, leaf, access, bits)) else {
            return Ok(());
        };
        let noun = |access: Access| if access.writes { "write" } else { "read" };
        let note = format!("the {} is here", noun(other));
        self.note = Some((self.blame(other.invocation, note), other.loc));
        let message = format!(
            "this {} of shared memory races with a {}, as no barrier is between them",
            noun(access),
            noun(other)
        );
        Err(self.blame(access.invocation, message))
    }
}
