//! Gives a load the value that was last stored or loaded there, if nothing can have changed it
//! since.
//!
//! ```text
//! store p, a                 store p, a
//! x = load p          =>     x = a
//! s = load u; y = s.m        y = load u.m
//! ```
//!
//! So that more loads meet, a component of a vector that cannot change is loaded with the rest of
//! it, and a part of a loaded array or struct is loaded alone.
//!
//! A write erases nothing, which would take a search. It stamps the time on what it may have
//! changed, and a remembered value counts only if it is no older than those stamps. Values are
//! forgotten as their region closes, but stamps stay, so a write in a branch still counts after it.
//!
//! Pointers are compared by handle. `opt_copy_prop` and `opt_cse` have given equal addresses one
//! handle by the time that a load is offered here.

use shaderkiln_ir::lean::List;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Coherence, Memory, MemoryAccess, Module, Op, Value};

use crate::calls::is_opaque;
use crate::edit::{access_type, indexed, is_aggregate, is_own_memory, pointee, storage};
use crate::pass::{Body, Hook, Kinds, Pass, Role};
use crate::table::Table;
use crate::walk::{Rewrite, Walk};

pub const PASS: Pass = Pass {
    name: "opt_forward_loads",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Reuse(
        Kinds::COMPOSITE.with(Kinds::LOAD).with(Kinds::STORE),
        rewrite,
    )),
};

/// The kinds of memory in which different variables never overlap.
const DISJOINT: Memory = Memory::LOCAL.with(Memory::PRIVATE).with(Memory::OUTPUT);

/// A value that was in memory at some time.
#[derive(Clone, Copy)]
struct Seen {
    value: Value,
    time: u32,
}

/// What memory is known to hold. Time counts the writes passed, in the order of the code.
pub struct Contents {
    clock: u32,
    /// For each kind of memory, the time of the last write, and of the last to no particular
    /// variable.
    written: [u32; 8],
    written_anywhere: [u32; 8],
    /// The time of the last write to each variable in [`DISJOINT`] memory.
    variable_written: Table<u32>,
    /// What was last seen behind each pointer.
    values: Table<Option<Seen>>,
    /// Each change to `values` in the open regions: the pointer, and its entry before.
    undo: List<(Value, Option<Seen>)>,
}

impl Contents {
    /// Nothing, for a module of `count` values.
    pub fn new(count: usize) -> Self {
        Contents {
            clock: 0,
            written: [0; 8],
            written_anywhere: [0; 8],
            variable_written: Table::new(0, 0),
            values: Table::new(count, None),
            undo: List::default(),
        }
    }

    #[inline(always)]
    pub fn now(&self) -> u32 {
        self.clock
    }

    /// A mark for [`Contents::close`].
    pub fn open(&self) -> usize {
        self.undo.len()
    }

    /// Forgets the values that were seen since the mark.
    pub fn close(&mut self, mark: usize) {
        while self.undo.len() > mark {
            let (pointer, earlier) = self.undo.pop().expect("an entry");
            self.values.set(pointer.0, earlier);
        }
    }

    /// For the top of a loop, which the writes in it come before.
    pub fn forget_all(&mut self) {
        self.write(Memory::ALL);
    }

    /// Whether none of these kinds has been written since `time`.
    #[inline]
    pub fn is_unchanged(&self, kinds: Memory, time: u32) -> bool {
        let mut rest = kinds.0;
        while rest != 0 && self.written[rest.trailing_zeros() as usize] <= time {
            rest &= rest - 1;
        }
        rest == 0
    }

    /// Notes a write that may be anywhere in these kinds of memory.
    fn write(&mut self, kinds: Memory) {
        self.clock += 1;
        let mut rest = kinds.0;
        while rest != 0 {
            let kind = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            self.written[kind] = self.clock;
            self.written_anywhere[kind] = self.clock;
        }
    }

    /// Notes a write through `pointer`. Indices are not compared: it may change all of its
    /// variable.
    fn store(&mut self, module: &Module, pointer: Value) {
        let memory = module.memory(module.ty(pointer));
        let root = module.root(pointer);
        // Two buffers may be bound to the same memory, and a parameter may point at any variable.
        if !memory.has(DISJOINT) || module.variable(root).is_none() {
            return self.write(memory);
        }
        self.clock += 1;
        self.written[memory.0.trailing_zeros() as usize] = self.clock;
        self.variable_written.set(root.0, self.clock);
    }

    fn remember(&mut self, pointer: Value, value: Value) {
        *self.undo.add_place(&(Value(0), None)) = (pointer, self.values.get(pointer.0));
        self.values.set(
            pointer.0,
            Some(Seen {
                value,
                time: self.clock,
            }),
        );
    }

    /// The value behind `pointer`, which is in `memory`.
    fn recall(&self, module: &Module, pointer: Value, memory: Memory) -> Option<Value> {
        let Seen { value, time } = self.values.get(pointer.0)?;
        let root = module.root(pointer);
        let unchanged = if memory.has(DISJOINT) && module.variable(root).is_some() {
            self.written_anywhere[memory.0.trailing_zeros() as usize]
                .max(self.variable_written.get(root.0))
                <= time
        } else {
            self.is_unchanged(memory, time)
        };
        unchanged.then(|| module.resolve(value))
    }
}

/// Whether another invocation can change the memory only across a barrier, which counts as a write.
#[inline(always)]
fn is_plain(access: MemoryAccess) -> bool {
    !access.volatile && access.coherence as u8 <= Coherence::NonPrivate as u8
}

fn rewrite(walk: &mut Walk, value: Value) -> Rewrite {
    let module = &*walk.module;
    match module[value].op {
        Op::Load(access) if is_plain(access) => load(walk, value).into(),
        Op::Extract(index) if matches!(module[module.operand(value, 0)].op, Op::Load(_)) => {
            load_part(walk, value, index).into()
        }
        // Storing what is already there. In shared memory it could still undo another's store.
        Op::Store(access)
            if is_plain(access) && is_own_memory(module, module.operand(value, 0)) =>
        {
            let pointer = module.operand(value, 0);
            let there = walk
                .memory
                .recall(module, pointer, module.memory(module.ty(pointer)));
            if there == Some(module.operand(value, 1)) {
                Rewrite::Drop
            } else {
                Rewrite::Keep
            }
        }
        _ => Rewrite::Keep,
    }
}

/// Notes what an instruction that stays does to memory.
#[inline]
pub fn record(walk: &mut Walk, value: Value) {
    let module = &*walk.module;
    match module[value].op {
        Op::Load(access) if is_plain(access) => {
            walk.memory.remember(module.operand(value, 0), value)
        }
        Op::Store(access) => {
            walk.memory.store(module, module.operand(value, 0));
            if is_plain(access) {
                walk.memory
                    .remember(module.operand(value, 0), module.operand(value, 1));
            }
        }
        // What another invocation is seen to have written may be followed by its other writes.
        Op::Load(_) => walk.memory.write(module.effects(value).reads),
        op if is_opaque(op) => walk.memory.write(walk.calls.effects(module, value).writes),
        _ => {}
    }
}

/// The value that a load is known to give, or else a component of a load of its whole vector.
fn load(walk: &mut Walk, value: Value) -> Option<Value> {
    let module = &*walk.module;
    let pointer = module.operand(value, 0);
    let memory = module.effects(value).reads;
    let ty = module.ty(value);
    if let Some(known) = walk.memory.recall(module, pointer, memory) {
        return Some(known);
    }
    // Only constant memory is read more widely than the source asks, since that cannot race. A
    // narrower component may have just a storage capability, which does not allow extracting it.
    if memory != Memory::NONE
        || module[pointer].op != Op::Access
        || !ty.is_scalar()
        || ty.component()?.bits() != 32
    {
        return None;
    }
    let (&last, parent) = module.operands(pointer).split_last()?;
    let mut vector = pointee(module, *parent.first()?);
    for &index in &parent[1..] {
        vector = indexed(module, vector, index);
    }
    let index = module
        .constant_bits(last)
        .filter(|&index| vector.is_vector() && index < vector.rows() as u64)?;
    let parent = parent.to_vec();
    let mut whole = parent[0];
    if parent.len() > 1 {
        let ty = access_type(walk.module, whole, &parent[1..]);
        whole = walk.emit(pointer, Op::Access, ty, &parent);
    }
    let loaded = walk.emit(value, walk.module[value].op, vector, &[whole]);
    Some(walk.emit(value, Op::Extract(index as u32), ty, &[loaded]))
}

/// Loads just the part that `extract` takes of a loaded array or struct, if memory still holds
/// that.
fn load_part(walk: &mut Walk, extract: Value, index: u32) -> Option<Value> {
    let module = &*walk.module;
    let load = module.operand(extract, 0);
    if !is_aggregate(module, module.ty(load)) {
        return None;
    }
    let pointer = module.operand(load, 0);
    // A part of a device address would need an alignment of its own.
    let is_fit = matches!(
        storage(module, pointer),
        StorageClass::Uniform | StorageClass::PushConstant
    ) || (storage(module, pointer) == StorageClass::StorageBuffer
        && module[load].op == Op::Load(MemoryAccess::PLAIN));
    if !is_fit
        || walk
            .memory
            .recall(module, pointer, module.effects(load).reads)
            != Some(load)
    {
        return None;
    }
    let index = walk.module.constant_i32(index as i32);
    let ty = access_type(walk.module, pointer, &[index]);
    let part = walk.emit(pointer, Op::Access, ty, &[pointer, index]);
    Some(walk.emit(
        extract,
        walk.module[load].op,
        walk.module.ty(extract),
        &[part],
    ))
}
