//! Dead code elimination: keeps only what an effect depends on.
//!
//! ```text
//! a = x * y                         a = x * y
//! b = loop { ... no effect }  =>    store out, a
//! store out, a
//! ```
//!
//! Everything starts dead, so values that only feed each other round a loop go too, as do label
//! parameters, whole constructs, and the stores to a local, `Private` or shared variable that
//! nothing reads.
//!
//! The [`Marker`] surveys the code, marking what has an effect, and then spreads liveness back from
//! there. The [`Sweeper`] drops the rest. Beside its operands, a live value keeps:
//!
//! | Value | Also keeps |
//! | --- | --- |
//! | Any | The construct around it |
//! | A parameter | Its argument at each jump to its label |
//! | A variable | The stores to it |
//! | A loop or a switch | The jumps to its labels, and so the branches around those |

use shaderkiln_ir::lean::{List, filled};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Flags, Label, Memory, Module, Op, Region, Value};

use crate::calls::Calls;
use crate::context::Context;
use crate::edit::{pointee, retain, storage};
use crate::pass::{Body, Pass, Role};
use crate::table::{Lists, Table};

pub const PASS: Pass = Pass {
    name: "opt_dce",
    role: Role::Anywhere,
    body: Body::Module(run),
};

/// Stands for no construct.
const NOTHING: Value = Value(u32::MAX);

struct Marker<'a> {
    module: &'a Module,
    calls: &'a Calls,
    live: Box<[bool]>,
    /// The live values from which liveness has yet to spread.
    pending: List<Value>,
    /// The construct that holds each instruction or owns each parameter.
    parents: Table<Value>,
    /// The label of each parameter, and its place there.
    params: Table<(Label, u32)>,
    /// The jumps to each label.
    jumps: Lists<Value>,
    /// The stores that matter once each variable is read.
    stores: Lists<Value>,
}

/// Says whether it emptied part of a construct, which may then be simpler.
fn run(context: &mut Context) -> bool {
    let bodies = context.calls.bodies(context.module);
    let module = &*context.module;
    let mut marker = Marker {
        module,
        calls: &context.calls,
        live: filled(false, module.value_count()),
        pending: List::with_room(64, NOTHING),
        parents: Table::new(module.value_count(), NOTHING),
        params: Table::new(0, (Label(u32::MAX), 0)),
        jumps: Lists::new(),
        stores: Lists::new(),
    };
    for &body in &bodies {
        marker.survey(body, NOTHING, NOTHING);
    }
    marker.spread();
    let mut sweeper = Sweeper {
        live: marker.live,
        kept: Vec::new(),
        spans: Table::new(0, (0, 0)),
        progress: false,
    };
    for body in bodies {
        sweeper.region(context.module, body, false);
    }
    sweeper.progress
}

impl Marker<'_> {
    fn mark(&mut self, value: Value) {
        let live = &mut self.live[value.0 as usize];
        if !*live {
            *live = true;
            self.pending.push(value);
        }
    }

    fn mark_all(&mut self, lists: &Lists<Value>, key: u32) {
        for value in lists.get(key) {
            self.mark(value);
        }
    }

    /// Marks the effects in `region`, and fills the tables that spreading needs.
    fn survey(&mut self, region: Region, parent: Value, inner_loop: Value) {
        let module = self.module;
        let list = module[region].as_slice();
        let mut at = 0;
        while at < list.len() {
            let value = list[at];
            at += 1;
            self.parents.set(value.0, parent);
            match module[value].op {
                Op::Alu(_)
                | Op::Construct
                | Op::Extract(_)
                | Op::Insert(_)
                | Op::Shuffle(_)
                | Op::Access => {}
                Op::Jump(label) => self.jumps.push(label.0, value),
                Op::Return => self.mark(value),
                Op::Store(access) => match module.root(module.operand(value, 0)) {
                    root if !access.volatile && self.is_unobserved(root) => {
                        self.stores.push(root.0, value)
                    }
                    _ => self.mark(value),
                },
                Op::Loop(id) => {
                    let parts = module[id];
                    // The loop's own operands are the header's first arguments.
                    self.jumps.push(parts.header.0, value);
                    for &label in &[parts.header, parts.next, parts.merge] {
                        self.own(value, label);
                    }
                    self.survey(parts.body, value, value);
                    self.survey(parts.continuing, value, value);
                }
                Op::If { .. } | Op::Switch(_) => {
                    self.own(value, module.merge_label(value).expect("a construct"));
                    let mut index = 0;
                    while let Some(child) = module.child(value, index) {
                        self.survey(child, value, inner_loop);
                        index += 1;
                    }
                }
                op => {
                    let effects = self.calls.effects(module, value);
                    // A loop that watches memory which others change is waiting for them.
                    let watches = !effects.repeatable
                        && effects.reads.has(Memory::BUFFER.with(Memory::SHARED));
                    if effects.writes.0 != 0 || (watches && matches!(op, Op::Call(_))) {
                        self.mark(value);
                    } else if watches && inner_loop != NOTHING {
                        self.mark(inner_loop);
                    }
                }
            }
        }
    }

    /// Whether only this shader's reads of `root` itself can see what is stored there.
    fn is_unobserved(&self, root: Value) -> bool {
        let module = self.module;
        matches!(module[root].op, Op::Variable(_))
            && match storage(module, root) {
                StorageClass::Function | StorageClass::Private => true,
                // Shared blocks alias each other.
                StorageClass::Workgroup => {
                    let ty = module.types.without_arrays(pointee(module, root));
                    module
                        .types
                        .as_struct(ty)
                        .is_none_or(|definition| !definition.block)
                }
                _ => false,
            }
    }

    /// Records the parameters of one of the labels of `construct`.
    fn own(&mut self, construct: Value, label: Label) {
        let params = self.module[label].as_slice();
        let mut at = 0;
        while at < params.len() {
            self.parents.set(params[at].0, construct);
            self.params.set(params[at].0, (label, at as u32));
            at += 1;
        }
    }

    /// Marks everything that the pending values depend on.
    fn spread(&mut self) {
        let module = self.module;
        let jumps = std::mem::replace(&mut self.jumps, Lists::new());
        let stores = std::mem::replace(&mut self.stores, Lists::new());
        while let Some(value) = self.pending.pop() {
            let parent = self.parents.get(value.0);
            if parent.0 != NOTHING.0 {
                self.mark(parent);
            }
            match module[value].op {
                // An argument is live only if its parameter is. So it is with a loop's, below.
                Op::Jump(_) => continue,
                Op::Variable(_) => self.mark_all(&stores, value.0),
                _ if module[value].flags.has(Flags::GLOBAL) => continue,
                Op::Param => {
                    let (label, index) = self.params.get(value.0);
                    for jump in jumps.get(label.0) {
                        self.mark(module.operand(jump, index as usize));
                    }
                }
                Op::Loop(id) => {
                    self.mark_all(&jumps, module[id].merge.0);
                    self.mark_all(&jumps, module[id].next.0);
                    continue;
                }
                Op::Switch(id) => self.mark_all(&jumps, module[id].merge.0),
                _ => {}
            }
            let operands = module.operands(value);
            let mut at = 0;
            while at < operands.len() {
                self.mark(operands[at]);
                at += 1;
            }
        }
    }
}

struct Sweeper {
    live: Box<[bool]>,
    /// For the labels that lose parameters: which stay, at the span that `spans` gives.
    kept: Vec<bool>,
    /// By label: the first and the end of its run in `kept`.
    spans: Table<(u32, u32)>,
    progress: bool,
}

impl Sweeper {
    /// Drops what is dead. `nested` says that it is an arm of a branch, which may be flattened once
    /// it is shorter.
    fn region(&mut self, module: &mut Module, region: Region, nested: bool) {
        let mut list = std::mem::take(&mut module[region]);
        let items = list.as_mut_slice();
        let mut count = 0;
        let mut at = 0;
        while at < items.len() {
            let value = items[at];
            at += 1;
            // The exit always stays.
            if !self.live[value.0 as usize] && at < items.len() {
                continue;
            }
            items[count] = value;
            count += 1;
            match module[value].op {
                Op::Jump(label) => self.arguments(module, value, label),
                Op::Loop(id) => {
                    let parts = module[id];
                    for &label in &[parts.header, parts.next, parts.merge] {
                        self.label(module, label);
                    }
                    self.arguments(module, value, parts.header);
                    self.region(module, parts.body, false);
                    self.region(module, parts.continuing, false);
                }
                Op::If { .. } | Op::Switch(_) => {
                    self.label(module, module.merge_label(value).expect("a construct"));
                    let mut index = 0;
                    while let Some(child) = module.child(value, index) {
                        self.region(module, child, true);
                        index += 1;
                    }
                }
                _ => {}
            }
        }
        self.progress |= nested && count < items.len();
        list.truncate(count);
        module[region] = list;
    }

    /// Drops the dead parameters of `label`. It must come before the jumps there.
    fn label(&mut self, module: &mut Module, label: Label) {
        let params = module[label].as_slice();
        let mut live = 0;
        while live < params.len() && self.live[params[live].0 as usize] {
            live += 1;
        }
        if live == params.len() {
            return;
        }
        let first = self.kept.len();
        for param in params {
            self.kept.push(self.live[param.index()]);
        }
        self.spans
            .set(label.0, (first as u32, self.kept.len() as u32));
        module[label] = retain(params, &self.kept[first..]).to_vec();
        self.progress = true;
    }

    /// Drops from `jump` the arguments of those parameters.
    fn arguments(&self, module: &mut Module, jump: Value, label: Label) {
        let (first, end) = self.spans.get(label.0);
        if first < end {
            let arguments = retain(
                module.operands(jump),
                &self.kept[first as usize..end as usize],
            );
            module.set_operands(jump, &arguments);
        }
    }
}
