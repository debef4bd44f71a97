//! Turns variables into values and label parameters.
//!
//! ```text
//! v = variable;  store v, a
//! if c { store v, b }          =>    x = if c { yield b } else { yield a }
//! x = load v
//! ```
//!
//! It takes locals, `Private` variables that only the entry point uses or that nothing writes, and
//! outputs that serve as temporaries, which are then stored once as the shader returns. A variable
//! must be loaded and stored whole, or be a vector or matrix. Every variable that a construct
//! stores to gets a parameter; later passes drop the idle ones.
//!
//! Control flow is structured, so values can meet only at the labels of constructs, and no
//! dominance frontiers are needed. There are three phases:
//!
//! 1. *Survey* gives each candidate a [`Slot`], rules out those whose uses are unfit, and lists for
//!    each construct the slots that are stored to within it.
//! 2. *Choose* settles the globals, which takes knowing every function.
//! 3. *Rewrite* goes through the code in order with each slot's current value. A store sets it, and
//!    a load is replaced by it. A construct's slots are passed by each jump to its labels, whose
//!    new parameters then become the current values.

use shaderkiln_ir::debug::Note;
use shaderkiln_ir::lean::List;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Alu, Flags, Label, Module, Op, Region, Stage, Traits, Type, Value};

use crate::calls::is_opaque;
use crate::context::Context;
use crate::edit::{Builder, add_param, path, pointee, storage, take_end};
use crate::pass::{Body, Pass, Role};
use crate::table::Table;

pub const PASS: Pass = Pass {
    name: "vars_to_ssa",
    role: Role::Anywhere,
    body: Body::Module(run),
};

/// No slot, or no label.
const NONE: u32 = u32::MAX;
/// Variables times jumps can grow as the square of the code. Past this budget, variables stay in
/// memory.
const ARGUMENTS_ALLOWED: u64 = 100_000;
const ARGUMENTS_PER_INSTRUCTION: u64 = 8;

/// A run of items in one of the promoter's lists.
#[derive(Clone, Copy)]
struct Run {
    first: u32,
    end: u32,
}

impl Run {
    const EMPTY: Run = Run { first: 0, end: 0 };
}

/// A variable that may become values. Slots are numbered as they are declared, globals first.
#[derive(Clone, Copy)]
struct Slot {
    variable: Value,
    ty: Type,
    storage: StorageClass,
    /// Nothing has ruled it out so far.
    promoted: bool,
    /// A function other than the entry point uses it.
    outside_entry: bool,
    loads: u32,
    stores: u32,
    /// The stores that write only a component or a column.
    partial_stores: u32,
    /// Its value at this point of the rewrite; `None` before its declaration.
    current: Option<Value>,
    /// The last construct whose list it joined.
    listed_for: u32,
}

struct Promoter<'a> {
    module: &'a mut Module,
    slots: List<Slot>,
    /// The slot that each pointer leads into.
    slot_of: Table<u32>,
    /// The slots that the code so far stores to.
    stores: List<u32>,
    /// For each construct, the outer slots that it stores to, at the span that `spans` gives for
    /// its merge label.
    changed: Vec<u32>,
    spans: Table<Run>,
    /// How many jumps lead to each label.
    jumps: Table<u32>,
    /// How many more arguments may be added to jumps.
    budget: u64,
    /// For the open constructs, the slots that each carries and their values on entry.
    carried: Vec<(u32, Value)>,
    /// The part of `carried` that jumps to each label pass.
    label_slots: Table<Run>,
    /// The outputs that are promoted, and so must be stored at each return.
    outputs: Vec<u32>,
    in_entry: bool,
    entry_returns: u32,
    scratch: List<Value>,
    /// The instructions so far of every open region, outermost first.
    out: Vec<Value>,
    /// Whether there is debug information, and the notes that await the next instruction.
    has_debug_info: bool,
    notes: Vec<Note>,
}

fn run(context: &mut Context) -> bool {
    let bodies = context.calls.bodies(context.module);
    let module = &mut *context.module;
    let mut this = Promoter {
        slots: List::default(),
        slot_of: Table::new(module.value_count(), NONE),
        stores: List::default(),
        changed: Vec::new(),
        jumps: Table::new(module.labels.len(), 0),
        budget: ARGUMENTS_ALLOWED + ARGUMENTS_PER_INSTRUCTION * module.value_count() as u64,
        spans: Table::new(module.labels.len(), Run::EMPTY),
        carried: Vec::new(),
        label_slots: Table::new(module.labels.len(), Run::EMPTY),
        outputs: Vec::new(),
        in_entry: false,
        entry_returns: 0,
        scratch: List::default(),
        out: Vec::with_capacity(256),
        has_debug_info: module.debug.is_some(),
        notes: Vec::new(),
        module,
    };
    // In the other stages something can read an output before the shader ends.
    let outputs_wait = matches!(
        this.module.info.stage,
        Stage::Vertex | Stage::TessEvaluation | Stage::Fragment
    );
    for at in 0..this.module.globals.len() {
        let global = this.module.globals[at];
        let ty = pointee(this.module, global);
        // A narrower output may have only a storage capability, which does not allow a merge.
        let is_wide =
            ty.is_scalar_or_vector() && ty.component().is_some_and(|scalar| scalar.bits() >= 32);
        match storage(this.module, global) {
            StorageClass::Private => this.declare(global),
            StorageClass::Output if outputs_wait && is_wide => this.declare(global),
            _ => {}
        }
    }
    for (at, &body) in bodies.iter().enumerate() {
        this.in_entry = at + 1 == bodies.len();
        this.survey(body);
    }
    this.choose();
    context.variables_remain = this
        .slots
        .iter()
        .any(|slot| !slot.promoted && slot.storage != StorageClass::Output);
    // A global that nothing uses is no reason to rebuild every region; an unused local is dropped.
    if !this
        .slots
        .iter()
        .any(|slot| slot.promoted && (slot.loads + slot.stores > 0 || slot.current.is_none()))
    {
        return false;
    }
    for (at, &body) in bodies.iter().enumerate() {
        this.in_entry = at + 1 == bodies.len();
        if this.has_debug_info && this.in_entry {
            this.note_initializers();
        }
        this.region(body);
    }
    true
}

impl Promoter<'_> {
    fn declare(&mut self, variable: Value) {
        let (ty, storage) = self
            .module
            .types
            .as_pointer(self.module.ty(variable))
            .expect("a pointer");
        self.slot_of.set(variable.0, self.slots.len() as u32);
        self.slots.push(Slot {
            variable,
            ty,
            storage,
            promoted: true,
            outside_entry: false,
            loads: 0,
            stores: 0,
            partial_stores: 0,
            current: None,
            listed_for: NONE,
        });
    }

    fn survey(&mut self, region: Region) {
        let list = std::mem::take(&mut self.module[region]);
        let values = list.as_slice();
        let mut at = 0;
        while at < values.len() {
            let value = values[at];
            at += 1;
            match self.module[value].op {
                Op::Variable(_) => self.declare(value),
                Op::Access | Op::Load(_) | Op::Store(_) => self.survey_access(value),
                Op::Return => self.entry_returns += self.in_entry as u32,
                Op::Jump(label) => self.jumps.set(label.0, self.jumps.get(label.0) + 1),
                Op::If { .. } | Op::Switch(_) | Op::Loop(_) => self.survey_construct(value),
                op if is_opaque(op) => {
                    // What it does through a pointer cannot be followed.
                    for operand in self.module.operands(value) {
                        if let Some(slot) = self.slots.get_mut(self.slot_of.get(operand.0) as usize)
                        {
                            slot.promoted = false;
                        }
                    }
                }
                _ => {}
            }
        }
        self.module[region] = list;
    }

    /// Surveys the regions of a construct, and lists the slots that its labels must carry.
    fn survey_construct(&mut self, value: Value) {
        let first_store = self.stores.len();
        let outer_slots = self.slots.len() as u32;
        let mut index = 0;
        while let Some(child) = self.module.child(value, index) {
            self.survey(child);
            index += 1;
        }
        let merge = self.module.merge_label(value).expect("a construct");
        let first = self.changed.len();
        // A slot that was declared within the construct ends with it. The others are listed once
        // each.
        while self.stores.len() > first_store {
            let number = self.stores.pop().expect("a store");
            let slot = &mut self.slots[number as usize];
            if number < outer_slots && slot.promoted && slot.listed_for != merge.0 {
                slot.listed_for = merge.0;
                self.changed.push(number);
            }
        }
        // A loop also passes them to each `continue`, on entry, and along its back edge.
        let more_jumps = if let Op::Loop(id) = self.module[value].op {
            self.jumps.get(self.module[id].next.0) + 2
        } else {
            0
        };
        let arguments =
            (self.changed.len() - first) as u64 * (self.jumps.get(merge.0) + more_jumps) as u64;
        match self.budget.checked_sub(arguments) {
            Some(left) => self.budget = left,
            None => {
                for number in self.changed.split_off(first) {
                    self.slots[number as usize].promoted = false;
                }
            }
        }
        // To the construct around it, this one is a single store to each of those slots.
        self.stores.extend_from_slice(&self.changed[first..]);
        let listed = Run {
            first: first as u32,
            end: self.changed.len() as u32,
        };
        self.spans.set(merge.0, listed);
    }

    fn survey_access(&mut self, value: Value) {
        let module = &*self.module;
        let pointer = module.operand(value, 0);
        let number = self.slot_of.get(pointer.0);
        if number == NONE {
            return;
        }
        let slot = &mut self.slots[number as usize];
        slot.outside_entry |= !self.in_entry;
        match module[value].op {
            Op::Load(access) => {
                slot.promoted &= !access.volatile;
                slot.loads += 1;
            }
            Op::Store(access) => {
                slot.promoted &= !access.volatile;
                slot.stores += 1;
                slot.partial_stores += (pointer.0 != slot.variable.0) as u32;
                self.stores.push(number);
            }
            _ => {
                self.slot_of.set(value.0, number);
                slot.promoted &= slot.ty.is_numeric();
                if !slot.promoted {
                    return;
                }
                // SPIR-V can pick a component of a value at run time, but not a column. And a
                // constant index, which becomes a literal, must be in range.
                let mut ty = pointee(module, pointer);
                for &index in &module.operands(value)[1..] {
                    let parts = if ty.is_matrix() {
                        ty.columns()
                    } else {
                        ty.rows()
                    };
                    slot.promoted &= match module.constant_bits(index) {
                        Some(index) => index < parts as u64,
                        None => ty.is_vector(),
                    };
                    ty = ty.column_type();
                }
            }
        }
    }

    /// Settles which globals are promoted, and gives them their first values.
    fn choose(&mut self) {
        for (number, slot) in self.slots.iter_mut().enumerate() {
            match slot.storage {
                // The rest are locals too.
                StorageClass::Function => break,
                StorageClass::Private => slot.promoted &= !slot.outside_entry || slot.stores == 0,
                _ => {
                    // An output gains a store at each return, so it must lose more than that.
                    let pays = slot.loads + slot.partial_stores
                        > self.entry_returns.max(1) - (slot.loads > 0) as u32;
                    slot.promoted &= !slot.outside_entry && pays;
                    if slot.promoted {
                        self.outputs.push(number as u32);
                    }
                }
            }
            if slot.promoted && slot.loads + slot.stores > 0 {
                let initializer = self
                    .module
                    .variable(slot.variable)
                    .and_then(|variable| variable.initializer);
                slot.current = Some(initializer.unwrap_or_else(|| self.module.undef(slot.ty)));
            } else {
                slot.current = Some(slot.variable);
            }
        }
    }

    fn region(&mut self, region: Region) {
        let start = self.out.len();
        let old = std::mem::take(&mut self.module[region]);
        let items = old.as_slice();
        let mut at = 0;
        while at < items.len() {
            let value = items[at];
            at += 1;
            if self.has_debug_info
                && let Some(debug) = &mut self.module.debug
            {
                debug.prepend(value, std::mem::take(&mut self.notes));
            }
            let op = self.module[value].op;
            let number = match op {
                Op::Variable(_) => self.slot_of.get(value.0),
                Op::Access | Op::Load(_) | Op::Store(_) => {
                    self.slot_of.get(self.module.operand(value, 0).0)
                }
                _ => NONE,
            };
            if number != NONE && self.slots[number as usize].promoted {
                self.promote(value, number);
                if self.has_debug_info && self.is_news(op, number) {
                    self.note(number, self.module[value].loc);
                }
                continue;
            }
            self.module.resolve_operands(value);
            match op {
                Op::Jump(label) => self.pass_arguments(value, label),
                Op::Return if self.in_entry => self.store_outputs(value),
                Op::If { merge, .. } => self.construct(value, merge),
                Op::Switch(id) => self.construct(value, self.module[id].merge),
                Op::Loop(id) => self.construct(value, self.module[id].merge),
                _ => {}
            }
            self.out.push(value);
        }
        self.module[region] = take_end(&mut self.out, start, old);
    }

    /// Takes away an instruction on the slot `number`. Loading or storing a part becomes an
    /// extraction or an insertion.
    fn promote(&mut self, value: Value, number: u32) {
        let module = &mut *self.module;
        let slot = &mut self.slots[number as usize];
        let op = module[value].op;
        let loc = module[value].loc;
        let (Op::Load(_) | Op::Store(_)) = op else {
            // A local is undefined again each time that its declaration runs. An access just goes:
            // its users follow it back to the variable.
            if let Op::Variable(_) = op {
                slot.current = Some(slot.variable);
            }
            return;
        };
        let pointer = module.operand(value, 0);
        if let (Op::Store(_), true) = (op, pointer.0 == slot.variable.0) {
            slot.current = Some(module.operand(value, 1));
            return;
        }
        let whole = slot.value(module);
        if pointer.0 == slot.variable.0 {
            return module.replace(value, whole);
        }
        let indices = path(module, pointer);
        let list = &mut self.out;
        let mut build = Builder { module, list, loc };
        if let Op::Load(_) = op {
            let mut part = whole;
            for &index in &indices {
                part = extract(&mut build, part, index);
            }
            module.replace(value, part);
        } else {
            let part = build.module.operand(value, 1);
            slot.current = Some(insert(&mut build, whole, &indices, part));
        }
    }

    /// Rewrites a construct, whose labels gain a parameter for each slot that it changes.
    fn construct(&mut self, value: Value, merge: Label) {
        let first = self.carried.len();
        let listed = self.spans.get(merge.0);
        // The survey listed them from the last store to the first.
        let mut at = listed.end;
        while at > listed.first {
            at -= 1;
            let number = self.changed.as_slice()[at as usize];
            if let Slot {
                promoted: true,
                current: Some(current),
                ..
            } = self.slots[number as usize]
            {
                self.carried.push((number, current));
            }
        }
        let span = Run {
            first: first as u32,
            end: self.carried.len() as u32,
        };
        self.label_slots.set(merge.0, span);
        if let Op::Loop(id) = self.module[value].op {
            let parts = self.module[id];
            self.label_slots.set(parts.header.0, span);
            self.label_slots.set(parts.next.0, span);
            self.pass_arguments(value, parts.header);
            self.receive(parts.header, value);
            self.region(parts.body);
            self.receive(parts.next, value);
            self.region(parts.continuing);
        } else {
            let mut index = 0;
            while let Some(child) = self.module.child(value, index) {
                // Each arm starts from the values before the construct, not from those of the last
                // arm.
                for &(number, on_entry) in &self.carried[first..] {
                    self.slots[number as usize].current = Some(on_entry);
                }
                // So must a debugger, which may take a variable's last note in the order of the
                // code.
                if self.has_debug_info {
                    for at in first..self.carried.len() {
                        self.note(self.carried[at].0, self.module[value].loc);
                    }
                }
                self.region(child);
                index += 1;
            }
        }
        self.receive(merge, value);
        self.carried.truncate(first);
    }

    /// Adds to `jump` the current value of each slot that `label` carries.
    fn pass_arguments(&mut self, jump: Value, label: Label) {
        let Run { first, end } = self.label_slots.get(label.0);
        if first < end {
            self.scratch.truncate(0);
            self.scratch.extend_from_slice(self.module.operands(jump));
            for &(number, _) in &self.carried[first as usize..end as usize] {
                self.scratch
                    .push(self.slots[number as usize].value(self.module));
            }
            self.module.set_operands(jump, &self.scratch);
        }
    }

    /// Gives `label` a parameter for each slot that it carries, which becomes the slot's value.
    fn receive(&mut self, label: Label, construct: Value) {
        let Run { first, end } = self.label_slots.get(label.0);
        let loc = self.module[construct].loc;
        self.module[label].reserve((end - first) as usize);
        for &(number, _) in &self.carried[first as usize..end as usize] {
            let slot = &mut self.slots[number as usize];
            let relaxed = self
                .module
                .variable(slot.variable)
                .is_some_and(|v| v.qualifiers.traits.has(Traits::RELAXED));
            let flags = if relaxed && slot.ty.is_numeric() {
                Flags::RELAXED
            } else {
                Flags::NONE
            };
            slot.current = Some(add_param(self.module, label, slot.ty, flags, loc));
        }
        if self.has_debug_info {
            for at in first..end {
                self.note(self.carried[at as usize].0, loc);
            }
        }
    }

    /// Whether a debugger should hear of the slot `number` after `op` on it. The caller fills the
    /// copy of an `inout` argument, so the callee's loads are the first that it sees of the value.
    fn is_news(&self, op: Op, number: u32) -> bool {
        let variable = self.module.variable(self.slots[number as usize].variable);
        matches!(op, Op::Store(_))
            || matches!(op, Op::Load(_)) && variable.is_some_and(|it| it.name.is_empty())
    }

    /// Tells a debugger the current value of the slot `number`.
    fn note(&mut self, number: u32, loc: Loc) {
        let slot = &self.slots[number as usize];
        if let Some(variable) = self.module.variable(slot.variable).and_then(|it| it.source) {
            self.notes.push(Note {
                variable,
                value: slot.current.filter(|&value| value != slot.variable),
                loc,
            });
        }
    }

    /// Tells it what the globals that are being promoted start as.
    fn note_initializers(&mut self) {
        for number in 0..self.slots.len() {
            let slot = &self.slots[number];
            if slot.promoted && slot.storage == StorageClass::Private && slot.loads > 0 {
                self.note(number as u32, self.module[self.module.entry].loc);
            }
        }
    }

    /// Stores the promoted outputs before a return from the entry point.
    fn store_outputs(&mut self, exit: Value) {
        for &number in &self.outputs {
            let slot = &self.slots[number as usize];
            let value = slot.value(self.module);
            let loc = self.module[exit].loc;
            if self.module[value].op != Op::Undef {
                Builder {
                    module: self.module,
                    list: &mut self.out,
                    loc,
                }
                .store(slot.variable, value);
            }
        }
    }
}

impl Slot {
    /// Its current value. The variable itself stands for "undefined", which most variables never
    /// need spelled out.
    #[inline]
    fn value(&self, module: &mut Module) -> Value {
        match self.current {
            Some(value) if value.0 != self.variable.0 => value,
            _ => module.undef(self.ty),
        }
    }
}

/// The value of an index that is known and in range. One that has become constant since the survey
/// need not be.
fn fixed_index(module: &Module, composite: Value, index: Value) -> Option<u64> {
    let ty = module.ty(composite);
    module
        .constant_bits(index)
        .filter(|&index| ty.is_matrix() || index < ty.rows().into())
}

fn extract(build: &mut Builder, composite: Value, index: Value) -> Value {
    match fixed_index(build.module, composite, index) {
        Some(index) => build.extract(composite, index as u32),
        None => {
            let ty = build.module.ty(composite).component_type();
            build.add(Op::Alu(Alu::VectorExtractDynamic), ty, &[composite, index])
        }
    }
}

/// `composite` with `part` at `indices`, of which a matrix may have two.
fn insert(build: &mut Builder, composite: Value, indices: &[Value], mut part: Value) -> Value {
    if indices.len() > 1 {
        let inner = extract(build, composite, indices[0]);
        part = insert(build, inner, &indices[1..], part);
    }
    let ty = build.module.ty(composite);
    match fixed_index(build.module, composite, indices[0]) {
        Some(index) => build.add(Op::Insert(index as u32), ty, &[composite, part]),
        None => build.add(
            Op::Alu(Alu::VectorInsertDynamic),
            ty,
            &[composite, part, indices[0]],
        ),
    }
}
