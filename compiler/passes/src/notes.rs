//! Keeps the [notes](shaderkiln_ir::debug::Note) of debug information true while passes run.
//!
//! A pass that removes or replaces instructions need not know of notes. An [`Outline`] of the code
//! is taken before it, and afterwards each note whose instruction has gone moves to the next one of
//! its old region that is left. If none is, the note goes too. That loses nothing that outlasts the
//! region, as `vars_to_ssa` notes after each construct every variable that it changes.

use shaderkiln_ir::debug::{DebugInfo, Note};
use shaderkiln_ir::lean::{CollectVec, Map, PushEach, Set};
use shaderkiln_ir::{Flags, Module, Op, Region, Value};

use crate::calls::Calls;
use crate::edit::children;

/// A composite that is no longer built is noted part by part, if it has no more parts than this.
const MOST_PARTS: usize = 16;

/// The order and nesting of a module's instructions at one time.
pub struct Outline {
    bodies: Vec<Vec<Entry>>,
    value_count: usize,
}

struct Entry {
    value: Value,
    regions: Vec<Vec<Entry>>,
}

fn entries(module: &Module, region: Region) -> Vec<Entry> {
    let entry = |&value: &Value| Entry {
        value,
        regions: children(module, value)
            .map(|child| entries(module, child))
            .collect_vec(),
    };
    module[region].iter().map(entry).collect_vec()
}

impl Outline {
    /// The code as it is now.
    pub fn of(module: &Module) -> Outline {
        let bodies = Calls::new(module).bodies(module);
        Outline {
            bodies: bodies
                .iter()
                .map(|&body| entries(module, body))
                .collect_vec(),
            value_count: module.value_count(),
        }
    }

    /// Repairs the notes after whatever has been done to the code since.
    pub fn repair(&self, module: &mut Module) {
        let Some(mut debug) = module.debug.take() else {
            return;
        };
        let mut is_present = vec![false; module.value_count()];
        for body in Calls::new(module).bodies(module) {
            // An access may have been hoisted to the top of its function, so it holds no notes.
            module.walk(body, &mut |value| {
                is_present[value.index()] = module[value].op != Op::Access;
            });
        }
        let mut mover = Mover {
            module,
            flattened: std::mem::take(&mut debug.flattened).into_iter().collect(),
            debug: &mut debug,
            is_present,
            first_new: self.value_count,
            claimed: Set::default(),
        };
        for body in &self.bodies {
            mover.region(body, Vec::new());
        }
        module.debug = Some(debug);
        settle(module);
    }
}

struct Mover<'a> {
    module: &'a Module,
    debug: &'a mut DebugInfo,
    is_present: Vec<bool>,
    flattened: Set<Value>,
    /// The first value that the pass made, and those of them that have taken another's notes.
    first_new: usize,
    claimed: Set<Value>,
}

impl Mover<'_> {
    /// The instruction that stands where `value` did: itself, or one that was made to replace it.
    fn heir(&mut self, value: Value) -> Option<Value> {
        let heir = self.module.resolve(value);
        let is_in_place = heir == value
            || heir.index() >= self.first_new
                && self.module[heir].loc == self.module[value].loc
                && self.claimed.insert(heir);
        (is_in_place && self.is_present[heir.index()]).then_some(heir)
    }

    /// Finds instructions for `waiting` and for the notes of an old region. Gives what is left of
    /// `waiting` if nothing of the region is.
    fn region(&mut self, entries: &[Entry], mut waiting: Vec<Note>) -> Vec<Note> {
        let mut inherited = waiting.len();
        for entry in entries {
            waiting.push_each(self.debug.notes.remove(&entry.value).unwrap_or_default());
            let heir = self.heir(entry.value);
            if let Some(heir) = heir {
                self.debug.prepend(heir, std::mem::take(&mut waiting));
            }
            for region in &entry.regions {
                if self.flattened.contains(&entry.value) {
                    self.forget(region);
                } else {
                    // If a construct has gone, what is left of its regions has taken its place.
                    waiting = self.region(region, waiting);
                }
            }
            if waiting.is_empty() {
                inherited = 0;
            }
        }
        waiting.truncate(inherited);
        waiting
    }

    /// Drops the notes of an arm that now runs whether or not its assignments would have.
    fn forget(&mut self, entries: &[Entry]) {
        for entry in entries {
            self.debug.notes.remove(&entry.value);
            for region in &entry.regions {
                self.forget(region);
            }
        }
    }
}

/// Makes each note name a value that is in scope where it stands, or none. Drops the notes of
/// instructions that are no longer in the code.
pub fn settle(module: &mut Module) {
    let Some(mut debug) = module.debug.take() else {
        return;
    };
    let mut settler = Settler {
        module,
        old: std::mem::take(&mut debug.notes),
        debug: &mut debug,
        is_in_scope: vec![false; module.value_count()],
    };
    for function in Calls::new(module).order {
        settler.region(module[function].body, &module[function].params);
    }
    module.debug = Some(debug);
}

struct Settler<'a> {
    module: &'a Module,
    debug: &'a mut DebugInfo,
    old: Map<Value, Vec<Note>>,
    is_in_scope: Vec<bool>,
}

impl Settler<'_> {
    fn set_scope(&mut self, values: &[Value], is_in_scope: bool) {
        for value in values {
            self.is_in_scope[value.index()] = is_in_scope;
        }
    }

    /// Settles a region in which `params` are in scope too.
    fn region(&mut self, region: Region, params: &[Value]) {
        let module = self.module;
        let mut defined = params.to_vec();
        self.set_scope(params, true);
        for &value in &module[region] {
            if let Some(old) = self.old.remove(&value) {
                let mut notes = Vec::new();
                for note in without_overwritten(old) {
                    self.note(note, &mut notes);
                }
                self.debug.notes.insert(value, notes);
            }
            if let Op::Loop(id) = module[value].op {
                let parts = module[id];
                self.region(parts.body, &module[parts.header]);
                let params = [&module[parts.header][..], &module[parts.next]].concat();
                self.region(parts.continuing, &params);
            } else {
                children(module, value).for_each(|child| self.region(child, &[]));
            }
            let first = defined.len();
            match module.merge_label(value) {
                Some(merge) => defined.extend_from_slice(&module[merge]),
                None => defined.push(value),
            }
            self.set_scope(&defined[first..], true);
        }
        self.set_scope(&defined, false);
    }

    fn is_available(&self, value: Value) -> bool {
        self.is_in_scope[value.index()] || self.module[value].flags.has(Flags::GLOBAL)
    }

    /// Appends to `notes` what can still be said of `note`.
    fn note(&mut self, note: Note, notes: &mut Vec<Note>) {
        let module = self.module;
        let Some(value) = note.value.map(|value| module.resolve(value)) else {
            return notes.push(note);
        };
        let ty = module.ty(value);
        if self.is_available(value) {
            let value = Some(value).filter(|&value| module[value].op != Op::Undef);
            return notes.push(Note { value, ..note });
        } else if ty != self.debug.variables[note.variable.index()].ty {
            // It is a pointer to a variable that has become values, which have notes of their own.
            return;
        }
        let parts = module.operands(value);
        let has_parts = module[value].op == Op::Construct
            && parts.len() <= MOST_PARTS
            && module.part_count(ty) == Some(parts.len() as u32);
        if !has_parts {
            return notes.push(Note {
                value: None,
                ..note
            });
        }
        for (index, &part) in (0..).zip(parts) {
            let part = module.resolve(part);
            notes.push(Note {
                variable: self.debug.part(note.variable, index, module.ty(part)),
                value: Some(part).filter(|&part| self.is_available(part)),
                loc: note.loc,
            });
        }
    }
}

/// Drops each note that a later one from the same assignment overrides, with no code between them.
/// An unrolled loop that has folded away leaves one for each trip.
fn without_overwritten(mut notes: Vec<Note>) -> Vec<Note> {
    let mut seen = Set::default();
    notes.reverse();
    notes.retain(|note| seen.insert((note.variable, note.loc)));
    notes.reverse();
    notes
}
