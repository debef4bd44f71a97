//! Common subexpression elimination: reuses an equal instruction that is in scope.
//!
//! ```text
//! x = a + b               x = a + b
//! if c { f(b + a) }  =>   if c { f(x) }
//! ```
//!
//! The address of a fixed part of a global costs a GPU nothing, so those move to the top of the
//! function, where every branch can share them. Loads are left to
//! [`opt_forward_loads`](crate::opt_forward_loads).

use shaderkiln_ir::lean::{List, filled};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{AluShape, Flags, Memory, Module, Op, TypeKind, Value};

use crate::pass::{Body, Hook, Kinds, Pass, Role};
use crate::walk::{Rewrite, Walk};

pub const PASS: Pass = Pass {
    name: "opt_cse",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Reuse(
        Kinds::ALU
            .with(Kinds::COMPOSITE)
            .with(Kinds::ACCESS)
            .with(Kinds::OTHER),
        rewrite,
    )),
};

/// Links count entries from one.
const END: u32 = 0;

/// An instruction that may be reused.
#[derive(Clone, Copy)]
struct Entry {
    value: Value,
    hash: u32,
    /// The link to the next older entry in its bucket.
    next: u32,
    /// The time at which it read memory.
    time: u32,
}

const FILLER: Entry = Entry {
    value: Value(0),
    hash: 0,
    next: END,
    time: 0,
};

/// A hash set from which entries leave in the reverse of the order in which they came.
#[derive(Default)]
struct Set {
    /// The link to each bucket's newest entry. Their number is a power of two.
    buckets: Box<[u32]>,
    entries: List<Entry>,
}

impl Set {
    fn find(&self, module: &Module, value: Value, hash: u32) -> Option<Entry> {
        if self.entries.is_empty() {
            return None;
        }
        let mut at = self.buckets[hash as usize & (self.buckets.len() - 1)];
        while at != END {
            let entry = self.entries[at as usize - 1];
            if entry.hash == hash
                && entry.value.0 != value.0
                && are_equal(module, entry.value, value)
            {
                return Some(entry);
            }
            at = entry.next;
        }
        None
    }

    #[inline]
    fn insert(&mut self, value: Value, hash: u32, time: u32) {
        if self.entries.len() >= self.buckets.len() {
            self.grow();
        }
        let buckets = &mut *self.buckets;
        let bucket = &mut buckets[hash as usize & (buckets.len() - 1)];
        *self.entries.add_place(&FILLER) = Entry {
            value,
            hash,
            next: *bucket,
            time,
        };
        *bucket = self.entries.len() as u32;
    }

    #[cold]
    fn grow(&mut self) {
        self.buckets = filled(END, (self.buckets.len() * 4).max(256));
        let room = List::with_room(self.buckets.len() / 2, FILLER);
        for entry in &*std::mem::replace(&mut self.entries, room) {
            self.insert(entry.value, entry.hash, entry.time);
        }
    }

    /// Keeps the oldest `count` entries. The newest is always the head of its bucket.
    fn truncate(&mut self, count: usize) {
        let buckets = &mut *self.buckets;
        let entries = &self.entries;
        let mut at = entries.len();
        while at > count {
            at -= 1;
            buckets[entries[at].hash as usize & (buckets.len() - 1)] = entries[at].next;
        }
        self.entries.truncate(count);
    }
}

/// The instructions that can be reused.
#[derive(Default)]
pub struct Known {
    in_scope: Set,
    /// The accesses that move to the top of the function, and so never leave scope.
    prologue: Set,
}

impl Known {
    /// A mark for [`Known::close`].
    pub fn open(&self) -> usize {
        self.in_scope.entries.len()
    }

    /// Forgets the instructions that came since the mark.
    pub fn close(&mut self, mark: usize) {
        self.in_scope.truncate(mark);
    }

    /// Puts what has moved at the top of `body`, the function that has just been walked.
    pub fn place_prologue(&mut self, body: &mut Vec<Value>) {
        let entries = &*self.prologue.entries;
        if entries.is_empty() {
            return;
        }
        let mut code = Vec::with_capacity(entries.len() + body.len());
        for entry in entries {
            code.push(entry.value);
        }
        code.extend_from_slice(body);
        *body = code;
        self.prologue.truncate(0);
    }
}

fn rewrite(walk: &mut Walk, value: Value) -> Rewrite {
    let module = &*walk.module;
    let mut reads = Memory::NONE;
    // Only a seed for the hash: kinds may collide, as `are_equal` has the last word.
    let kind = match module[value].op {
        Op::Alu(op) => op as u32,
        Op::Construct => 0x100,
        Op::Access => 0x101,
        Op::Extract(index) | Op::Insert(index) | Op::ArrayLength(index) => {
            0x200u32.wrapping_add(index)
        }
        Op::Shuffle(picks) => u32::from_le_bytes(picks),
        Op::Generic(_) | Op::Extended { .. } | Op::Call(_) => {
            match walk.calls.effects(module, value) {
                effects if effects.repeatable && effects.writes == Memory::NONE => {
                    reads = effects.reads;
                    0x102
                }
                _ => return Rewrite::Keep,
            }
        }
        _ => return Rewrite::Keep,
    };
    let operands = module.operands(value);
    let mut at = 0;
    let mut sum = (kind ^ module[value].ty.0 << 20) as u64;
    let mut all_global = true;
    // Sums of 32-bit numbers, so that nothing needs a call to wrap.
    while at < operands.len() {
        // The first two count alike, since they may be swapped.
        if at >= 2 {
            sum = (sum & 0xffff_ffff) * 31;
        }
        let mixed = (operands[at].0 as u64 + 1) * 0x9e37_79b9;
        sum += (mixed ^ mixed >> 23) & 0xffff_ffff;
        all_global &= module[operands[at]].flags.has(Flags::GLOBAL);
        at += 1;
    }
    let hash = (sum ^ sum >> 20) as u32;
    let is_fixed =
        all_global && matches!(module[value].op, Op::Access) && is_always_valid(module, operands);
    let set = if is_fixed {
        &mut walk.known.prologue
    } else {
        &mut walk.known.in_scope
    };
    if let Some(entry) = set.find(module, value, hash)
        && walk.memory.is_unchanged(reads, entry.time)
    {
        // It now feeds whatever this one fed.
        let exactness = module[value].flags & Flags::PRECISE.with(Flags::INVARIANT);
        walk.module[entry.value].flags |= exactness;
        return Rewrite::To(entry.value);
    }
    set.insert(value, hash, walk.memory.now());
    if !is_fixed {
        return Rewrite::Keep;
    }
    walk.depths.set(value.0, 0);
    Rewrite::Moved
}

/// Whether an access with these operands needs no branch to guard it: it starts at a variable, and
/// each index is in range under every specialisation. The elements of an array of descriptors need
/// not all be there.
fn is_always_valid(module: &Module, operands: &[Value]) -> bool {
    let Some((mut ty, storage)) = module.types.as_pointer(module.ty(operands[0])) else {
        return false;
    };
    let has_descriptors = matches!(
        storage,
        StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::StorageBuffer
    );
    if module.variable(operands[0]).is_none()
        || (has_descriptors && matches!(module.types.kind(ty), TypeKind::Array { .. }))
    {
        return false;
    }
    let mut at = 1;
    while at < operands.len() {
        let Op::Constant(index) = module[operands[at]].op else {
            return false;
        };
        let is_in_range = match module.types.kind(ty) {
            // Only a load or a store can be past the end of a buffer.
            TypeKind::Array { length: None, .. } => index <= u16::MAX as u64,
            TypeKind::Struct(_) => true,
            _ => matches!(module.part_count(ty), Some(count) if index < count as u64),
        };
        match module.types.part(ty, index as u32) {
            Some(part) if is_in_range => ty = part,
            _ => return false,
        }
        at += 1;
    }
    true
}

/// Whether either instruction may stand for the other, memory apart.
fn are_equal(module: &Module, one: Value, other: Value) -> bool {
    let a = &module[one];
    let b = &module[other];
    if a.op != b.op
        || a.ty.0 != b.ty.0
        || (a.flags.0 ^ b.flags.0) & Flags::RELAXED.with(Flags::NON_UNIFORM).0 != 0
    {
        return false;
    }
    let x = module.operands(one);
    let y = module.operands(other);
    let commutes = matches!(a.op, Op::Alu(op) if op.shape() == AluShape::Commutative);
    x == y || (commutes && x[0] == y[1] && x[1] == y[0] && x[2..] == y[2..])
}
