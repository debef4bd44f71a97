//! Frees what the entry point no longer reaches.
//!
//! Arenas only grow while passes run. A sweep moves what is live into arenas of just the right
//! size, in the same order, so every handle but those of types and strings changes.

use std::mem::{size_of, take};

use crate::lean::filled;
use crate::{
    FunctionId, Inst, Label, Loop, LoopId, Module, Op, Qualifiers, Region, SwitchId, Value,
    VariableId,
};

/// In a table of new numbers: the item is not kept.
const DEAD: u32 = u32::MAX;

impl Module {
    /// Calls `edit` on every value that something other than an instruction, a label or a function
    /// names: in types, qualifiers, initializers and the shader's info.
    pub fn edit_declared_values(&mut self, edit: &mut dyn FnMut(&mut Value)) {
        self.types.edit_values(edit);
        for variable in &mut self.variables {
            if let Some(initializer) = &mut variable.initializer {
                edit(initializer);
            }
            variable.qualifiers.edit_values(edit);
        }
        if let Some(size) = &mut self.info.workgroup_size {
            edit_all(size, edit);
        }
        for (_, operands) in &mut self.info.modes {
            edit_all(operands, edit);
        }
    }

    /// Frees every instruction, region, label, variable and function that is no longer reached.
    pub fn sweep(&mut self) {
        // Mark the code of each function that is reached, and the globals that are declared.
        let mut live = vec![false; self.value_count()];
        let mut functions = filled(DEAD, self.functions.len());
        let live = live.as_mut_slice();
        let mut pending = vec![self.entry];
        while let Some(function) = pending.pop() {
            if std::mem::replace(&mut functions[function.index()], 0) == DEAD {
                self.mark_function(function, live, &mut pending);
            }
        }
        mark(&self.globals, live);
        mark(&self.spec_constants, live);

        // A constant that only a debugger is shown stays too. Nothing writes it for the code.
        if let Some(debug) = &self.debug {
            for (_, notes) in debug.notes.entries() {
                for note in notes {
                    if let Some(value) = note.value {
                        live[value.index()] |= self.is_constant(value);
                    }
                }
            }
        }

        // Dead variables go first, so that their initialisers and decorations keep nothing alive.
        let mut variables = filled(DEAD, self.variables.len());
        let mut index = 0;
        while index < live.len() {
            if let (true, Op::Variable(id)) = (live[index], self.insts[index].op) {
                variables[id.index()] = 0;
            }
            index += 1;
        }
        self.variables = compact(take(&mut self.variables), &mut variables);
        self.edit_declared_values(&mut |value| live[value.index()] = true);
        // The operands of a global come before it, so one pass backwards marks them at any depth.
        while index > 0 {
            index -= 1;
            if live[index] {
                mark(self.operands(Value(index as u32)), live);
            }
        }

        // Number the live values, in their old order.
        let mut values = filled(DEAD, live.len());
        let values = &mut *values;
        let mut count = 0;
        let old = take(&mut self.insts);
        let mut insts = Vec::new();
        while index < live.len() {
            if live[index] {
                values[index] = count;
                count += 1;
                insts.push(old[index]);
            }
            index += 1;
        }
        drop(old);
        self.functions = compact(take(&mut self.functions), &mut functions);
        self.entry = FunctionId(functions[self.entry.index()]);

        // Move what each instruction owns into new arenas, and its operands into a new pool.
        let regions = take(&mut self.regions);
        let labels = take(&mut self.labels);
        let loops = take(&mut self.loops);
        let switches = take(&mut self.switches);
        let mut mover = Mover {
            moved_labels: filled(DEAD, labels.len()),
            values,
            regions,
            labels,
            module: self,
        };
        let mut pool = Vec::new();
        for inst in &mut insts {
            let operands = &mover.module.operand_pool.room[inst.first_operand as usize..]
                [..inst.operand_count as usize];
            inst.first_operand = pool.len() as u32;
            pool.extend_from_slice(operands);
            inst.op = match inst.op {
                Op::Variable(id) => Op::Variable(VariableId(variables[id.index()])),
                Op::Call(id) => Op::Call(FunctionId(functions[id.index()])),
                Op::FunctionOperand(id) => Op::FunctionOperand(FunctionId(functions[id.index()])),
                Op::Jump(label) => Op::Jump(mover.label(label)),
                Op::If {
                    then,
                    otherwise,
                    merge,
                } => Op::If {
                    then: mover.region(then),
                    otherwise: mover.region(otherwise),
                    merge: mover.label(merge),
                },
                Op::Loop(id) => Op::Loop(mover.repeat(loops[id.index()])),
                Op::Switch(id) => Op::Switch(mover.switch(switches[id.index()].clone())),
                op => op,
            };
        }
        for index in 0..mover.module.functions.len() {
            mover.module.functions[index].body = mover.region(mover.module.functions[index].body);
        }

        // Last, everything else that names a value takes its new number.
        renumber_all(&mut pool, values);
        self.insts = insts.into();
        self.operand_pool = pool.into();
        self.edit_declared_values(&mut |value| *value = Value(values[value.index()]));
        for function in &mut self.functions {
            renumber_all(&mut function.params, values);
        }
        renumber_all(&mut self.globals, values);
        renumber_all(&mut self.spec_constants, values);
        for (value, name) in take(&mut self.names).into_entries() {
            if live[value.index()] {
                self.names.insert(Value(values[value.index()]), name);
            }
        }
        if let Some(debug) = &mut self.debug {
            let kept = |value: Value| live[value.index()].then(|| Value(values[value.index()]));
            for (anchor, mut notes) in take(&mut debug.notes).into_entries() {
                for note in &mut notes {
                    note.value = note.value.and_then(kept);
                }
                if let Some(anchor) = kept(anchor) {
                    debug.notes.insert(anchor, notes);
                }
            }
        }
        self.intern_again();
        self.regions.shrink_to_fit();
        self.labels.shrink_to_fit();
        self.loops.shrink_to_fit();
    }

    /// Marks the values that `function` defines or uses, and adds the functions that it names to
    /// `callees`.
    fn mark_function(
        &self,
        function: FunctionId,
        live: &mut [bool],
        callees: &mut Vec<FunctionId>,
    ) {
        mark(&self[function].params, live);
        self.walk(self[function].body, &mut |value| {
            live[value.index()] = true;
            match self[value].op {
                Op::Call(callee) => callees.push(callee),
                Op::Loop(id) => {
                    for &label in &[self[id].header, self[id].next, self[id].merge] {
                        mark(&self[label], live);
                    }
                }
                _ => {
                    if let Some(merge) = self.merge_label(value) {
                        mark(&self[merge], live);
                    }
                }
            }
            let mut operands = self.operands(value);
            while let [operand, rest @ ..] = operands {
                live[operand.index()] = true;
                if let Op::FunctionOperand(callee) = self[*operand].op {
                    callees.push(callee);
                }
                operands = rest;
            }
        });
    }

    /// The bytes that the arenas hold, used or not. Types and the shader's info, which a sweep
    /// keeps, are left out.
    pub fn bytes_held(&self) -> usize {
        fn held<T>(arena: &Vec<T>) -> usize {
            arena.capacity() * size_of::<T>()
        }
        let mut bytes = self.insts.capacity() * size_of::<Inst>()
            + self.operand_pool.capacity() * size_of::<Value>()
            + held(&self.variables)
            + held(&self.regions)
            + held(&self.labels)
            + held(&self.loops)
            + held(&self.switches)
            + held(&self.functions);
        for &lists in &[&self.regions, &self.labels] {
            for list in lists {
                bytes += held(list);
            }
        }
        for switch in &self.switches {
            bytes += held(&switch.cases);
        }
        bytes
    }
}

impl Qualifiers {
    pub(crate) fn edit_values(&mut self, edit: &mut dyn FnMut(&mut Value)) {
        for (_, operands) in &mut self.decorations {
            edit_all(operands, edit);
        }
    }
}

pub(crate) fn edit_all(values: &mut [Value], edit: &mut dyn FnMut(&mut Value)) {
    for value in values {
        edit(value);
    }
}

fn mark(mut values: &[Value], live: &mut [bool]) {
    while let [value, rest @ ..] = values {
        live[value.index()] = true;
        values = rest;
    }
}

fn renumber_all(mut values: &mut [Value], numbers: &[u32]) {
    while let [value, rest @ ..] = values {
        value.0 = numbers[value.index()];
        values = rest;
    }
}

/// The items whose number is not `DEAD`, each of which gets its new number.
#[allow(
    clippy::explicit_counter_loop,
    reason = "`zip` would be compiled for each `T`"
)]
fn compact<T>(items: Vec<T>, numbers: &mut [u32]) -> Vec<T> {
    let mut kept = Vec::new();
    let mut at = 0;
    for item in items {
        if numbers[at] != DEAD {
            numbers[at] = kept.len() as u32;
            kept.push(item);
        }
        at += 1;
    }
    kept.shrink_to_fit();
    kept
}

/// Moves regions and labels from the old arenas as they are met.
struct Mover<'a> {
    module: &'a mut Module,
    values: &'a [u32],
    regions: Vec<Vec<Value>>,
    labels: Vec<Vec<Value>>,
    /// By old label, the new one. A label is met at its construct and at each jump, in any order.
    moved_labels: Box<[u32]>,
}

impl Mover<'_> {
    fn list(&self, old: &[Value]) -> Vec<Value> {
        let mut new = old.to_vec();
        renumber_all(&mut new, self.values);
        new
    }

    fn region(&mut self, old: Region) -> Region {
        let new = self.module.add_region();
        self.module[new] = self.list(&self.regions[old.index()]);
        new
    }

    fn label(&mut self, old: Label) -> Label {
        if self.moved_labels[old.index()] == DEAD {
            let new = self.module.add_label();
            self.module[new] = self.list(&self.labels[old.index()]);
            self.moved_labels[old.index()] = new.0;
        }
        Label(self.moved_labels[old.index()])
    }

    fn repeat(&mut self, old: Loop) -> LoopId {
        let moved = Loop {
            header: self.label(old.header),
            next: self.label(old.next),
            merge: self.label(old.merge),
            body: self.region(old.body),
            continuing: self.region(old.continuing),
            hints: old.hints,
        };
        self.module.add_loop(moved)
    }

    fn switch(&mut self, mut parts: crate::Switch) -> SwitchId {
        for case in &mut parts.cases {
            case.region = self.region(case.region);
        }
        parts.default = self.region(parts.default);
        parts.merge = self.label(parts.merge);
        self.module.add_switch(parts)
    }
}
