//! The one routine that copies code, for inlining, unrolling and whatever else needs a second
//! instance.

use crate::debug::Note;
use crate::lean::List;
use crate::{Label, Loop, Module, Op, Region, Value};

const UNMAPPED: Value = Value(u32::MAX);

/// Copies instructions within a module. What the code defines is made anew; what it uses from
/// outside stays, unless it has been [mapped](Cloner::map). One cloner serves many copies, so that
/// each costs only its own size.
#[derive(Default)]
pub struct Cloner {
    /// By the original's handle: what stands for it in the copy.
    values: List<Value>,
    labels: List<Option<Label>>,
    /// The entries that are set, so that a reset need not clear the whole tables.
    mapped_values: List<Value>,
    mapped_labels: Vec<Label>,
    /// The debug notes that the next copy takes.
    notes: Vec<Note>,
}

impl Cloner {
    /// Forgets every mapping.
    pub fn reset(&mut self) {
        self.notes.clear();
        while let Some(value) = self.mapped_values.pop() {
            self.values[value.index()] = UNMAPPED;
        }
        while let Some(label) = self.mapped_labels.pop() {
            self.labels[label.index()] = None;
        }
    }

    /// Makes copies use `new` where the original uses `old`.
    pub fn map(&mut self, old: Value, new: Value) {
        if old.index() >= self.values.len() {
            self.values.lengthen(old.index() + 1, UNMAPPED);
        }
        self.values[old.index()] = new;
        self.mapped_values.push(old);
    }

    /// Makes copies jump to `new` where the original jumps to `old`.
    pub fn map_label(&mut self, old: Label, new: Label) {
        if old.index() >= self.labels.len() {
            self.labels.lengthen(old.index() + 1, None);
        }
        self.labels[old.index()] = Some(new);
        self.mapped_labels.push(old);
    }

    /// What stands for `value` in the copy.
    #[inline]
    pub fn get(&self, value: Value) -> Value {
        if value.index() < self.values.len() && self.values[value.index()].0 != UNMAPPED.0 {
            return self.values[value.index()];
        }
        value
    }

    /// Gives the next copy the debug notes of `value`, which is left out of the copied code.
    pub fn pass_over(&mut self, module: &Module, value: Value) {
        let Some(notes) = module.debug.as_ref().and_then(|it| it.notes.get(&value)) else {
            return;
        };
        for &note in notes {
            let value = note.value.map(|value| self.get(module.resolve(value)));
            self.notes.push(Note { value, ..note });
        }
    }

    /// A new label with copies of the parameters of `label`, mapped to it.
    pub fn label(&mut self, module: &mut Module, label: Label) -> Label {
        let new = module.add_label();
        for at in 0..module[label].len() {
            let param = self.instruction(module, module[label][at]);
            module[new].push(param);
        }
        self.map_label(label, new);
        new
    }

    /// A copy of `region`.
    pub fn region(&mut self, module: &mut Module, region: Region) -> Region {
        let count = module[region].len();
        let mut at = 0;
        let mut list = Vec::with_capacity(count);
        while at < count {
            list.push(self.instruction(module, module[region].as_slice()[at]));
            at += 1;
        }
        let new = module.add_region();
        module[new] = list;
        new
    }

    /// A copy of `value`, with the regions and labels that it owns. It stands in no region yet.
    pub fn instruction(&mut self, module: &mut Module, value: Value) -> Value {
        if module.debug.is_none() {
            return self.copy(module, value);
        }
        self.pass_over(module, value);
        let notes = std::mem::take(&mut self.notes);
        let new = self.copy(module, value);
        if let Some(debug) = &mut module.debug {
            debug.prepend(new, notes);
        }
        new
    }

    fn copy(&mut self, module: &mut Module, value: Value) -> Value {
        let mut inst = module[value];
        let first = inst.first_operand as usize;
        let count = inst.operand_count as usize;
        inst.first_operand = module.operand_pool.len() as u32;
        let mut at = first;
        while at < first + count {
            let operand = self.get(module.resolve(module.operand_pool[at]));
            module.operand_pool.push(operand);
            at += 1;
        }
        // A construct's labels are copied before its regions, so that the jumps within find them
        // mapped. A jump out of the copied code keeps its label.
        match inst.op {
            Op::Jump(label) => {
                inst.op = Op::Jump(
                    self.labels
                        .get(label.index())
                        .copied()
                        .flatten()
                        .unwrap_or(label),
                )
            }
            Op::If {
                then,
                otherwise,
                merge,
            } => {
                let merge = self.label(module, merge);
                inst.op = Op::If {
                    then: self.region(module, then),
                    otherwise: self.region(module, otherwise),
                    merge,
                };
            }
            Op::Switch(id) => {
                let mut parts = module[id].clone();
                parts.merge = self.label(module, parts.merge);
                for case in &mut parts.cases {
                    case.region = self.region(module, case.region);
                }
                parts.default = self.region(module, parts.default);
                inst.op = Op::Switch(module.add_switch(parts));
            }
            Op::Loop(id) => {
                let old = module[id];
                let header = self.label(module, old.header);
                let next = self.label(module, old.next);
                let merge = self.label(module, old.merge);
                let body = self.region(module, old.body);
                let continuing = self.region(module, old.continuing);
                inst.op = Op::Loop(module.add_loop(Loop {
                    header,
                    body,
                    next,
                    continuing,
                    merge,
                    hints: old.hints,
                }));
            }
            _ => {}
        }
        let new = Value(module.insts.len() as u32);
        module.insts.push(inst);
        self.map(value, new);
        new
    }
}
