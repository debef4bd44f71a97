//! Finds a read of a local that nothing can have set, in whole or in part.
//!
//! Control flow is structured, so a store that comes later in the code can reach a read only round
//! a loop. Even then the first trip reads nothing, unless a branch can keep it from the read.

use shaderkiln_ir::source::{Diagnostic, Warning};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Memory, Module, Op, Region, Value};

use crate::calls::is_opaque;
use crate::table::Table;

/// How far past a load its user is looked for, which keeps the time linear.
const MOST_LOOKED_AHEAD: usize = 256;

/// A local that nothing has set so far.
#[derive(Clone, Copy)]
struct Unset {
    /// How many loops are around its declaration.
    loops: u16,
}

struct Checker<'a> {
    module: &'a Module,
    unset: Table<Option<Unset>>,
    /// For each open loop, how many branches are around it; and how many are open now.
    loops: Vec<u32>,
    branches: u32,
    /// The reads that count only if the rest of the loop around them does not set the variable,
    /// each with the number of loops around that variable.
    doubtful: Vec<(Value, usize)>,
    found: &'a mut Vec<Diagnostic>,
}

pub fn check(module: &Module, found: &mut Vec<Diagnostic>) {
    let mut checker = Checker {
        module,
        unset: Table::new(module.value_count(), None),
        loops: Vec::new(),
        branches: 0,
        doubtful: Vec::new(),
        found,
    };
    for function in &module.functions {
        checker.region(function.body);
    }
}

impl Checker<'_> {
    fn region(&mut self, region: Region) {
        let module = self.module;
        let list = module[region].as_slice();
        let mut at = 0;
        while at < list.len() {
            let value = list[at];
            at += 1;
            match module[value].op {
                Op::Variable(id) if !module[id].name.is_empty() => {
                    let loops = self.loops.len() as u16;
                    self.unset.set(value.0, Some(Unset { loops }));
                }
                Op::Load(_) => {
                    if let Some(unset) = self.unset.get(self.variable_of(value).0)
                        && !self.is_only_carried(value, &list[at..])
                    {
                        self.read(value, unset, &list[at..]);
                    }
                }
                Op::Store(_) => self.set(self.variable_of(value)),
                Op::Loop(id) => {
                    let first = self.doubtful.len();
                    self.loops.push(self.branches);
                    self.region(module[id].body);
                    self.region(module[id].continuing);
                    self.loops.pop();
                    for (load, loops) in self.doubtful.split_off(first) {
                        if loops < self.loops.len() {
                            self.doubtful.push((load, loops));
                        } else if self.unset.get(self.variable_of(load).0).is_some() {
                            self.report(load);
                        }
                    }
                }
                Op::If { .. } | Op::Switch(_) => {
                    self.branches += 1;
                    let mut index = 0;
                    while let Some(child) = module.child(value, index) {
                        self.region(child);
                        index += 1;
                    }
                    self.branches -= 1;
                }
                op if is_opaque(op) => {
                    for &operand in module.operands(value) {
                        self.set(module.root(operand));
                    }
                }
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn variable_of(&self, access: Value) -> Value {
        self.module.root(self.module.operand(access, 0))
    }

    #[inline(always)]
    fn set(&mut self, variable: Value) {
        self.unset.set(variable.0, None);
    }

    /// Whether `load` is the front end's and not the author's: it keeps the other components in a
    /// store to some, or the clipped elements in a load from a tensor, or fills the copy of an
    /// `inout` argument. `rest` is the code after it.
    fn is_only_carried(&self, load: Value, rest: &[Value]) -> bool {
        let module = self.module;
        let loads_tensor = |&it: &Value| {
            module[it].op == Op::Generic(Opcode::CooperativeMatrixLoadTensorNV)
                && module.operands(it).contains(&load)
        };
        if rest.iter().take(MOST_LOOKED_AHEAD).any(loads_tensor) {
            return true;
        }
        match (module[rest[0]].op, module.operands(rest[0])) {
            (Op::Shuffle(_), &[old, new]) => old == load && new != load,
            (Op::Store(_), &[copy, stored]) => {
                let is_local = module.memory(module.ty(copy)) == Memory::LOCAL;
                let is_unnamed = module.variable(copy).is_some_and(|it| it.name.is_empty());
                stored == load && is_local && is_unnamed
            }
            _ => false,
        }
    }

    fn read(&mut self, load: Value, unset: Unset, rest: &[Value]) {
        let module = self.module;
        let loops = &self.loops[unset.loops as usize..];
        let is_in_branch = loops.first().is_some_and(|&it| self.branches > it);
        // An inner loop may make no trip until the outer one has set the variable, as in an
        // insertion sort. But a sum has nothing else to set it.
        let is_stored_back = |&it: &Value| {
            matches!(module[it].op, Op::Store(_))
                && module.operand(it, 0) == module.operand(load, 0)
        };
        let is_sum = rest.iter().take(MOST_LOOKED_AHEAD).any(is_stored_back);
        if is_in_branch || (loops.len() > 1 && !is_sum) {
            self.doubtful.push((load, unset.loops as usize));
        } else {
            self.report(load);
        }
    }

    fn report(&mut self, load: Value) {
        let module = self.module;
        let variable = self.variable_of(load);
        // One message for a variable is enough.
        self.set(variable);
        let name = module.variable(variable).map_or("", |it| &it.name);
        let message = format!("`{name}` is read before it is set");
        self.found.push(
            Diagnostic::named(Warning::Uninitialized, module[load].loc, message)
                .with_label(module[variable].loc, "declared here, with no value")
                .with_note("a variable does not start at zero on every GPU"),
        );
    }
}
