//! Spreads `precise` and `invariant` from what is so qualified to every operation that feeds it.
//!
//! ```text
//! t = a * b                        t = a * b    [precise]
//! store precise v, t + c     =>    store v, t + c    [precise]
//! ```
//!
//! It follows operands, labels, variables, arguments and results, and for `invariant` also the
//! conditions that decide what is stored. It takes a variable as a whole and ignores order, so it
//! may mark more than it must.

use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::{Flags, FunctionId, Memory, Module, Op, Region, Traits, Type, Value};

use crate::context::Context;
use crate::edit::{children, indexed, path, pointee, types_holding};
use crate::pass::{Body, Pass, Role};
use crate::table::{Lists, Table};

pub const PASS: Pass = Pass {
    name: "lower_precise",
    role: Role::Required,
    body: Body::Module(run),
};

fn run(context: &mut Context) -> bool {
    let mut progress = false;
    let mut flagged = Flags::NONE;
    let mut unread = context.module.instructions();
    while let [inst, rest @ ..] = unread {
        flagged.0 |= inst.flags.0;
        unread = rest;
    }
    let mut declared = Traits::NONE;
    for variable in &context.module.variables {
        declared |= variable.qualifiers.traits;
    }
    for number in Type::VOID.0..context.module.types.count() as u32 {
        for member in context.module.types.members(Type(number)) {
            declared |= member.qualifiers.traits;
        }
    }
    for &(quality, flag) in &[
        (Traits::PRECISE, Flags::PRECISE),
        (Traits::INVARIANT, Flags::INVARIANT),
    ] {
        // Few shaders use either qualifier, so the graph is built only once one has been seen.
        if !declared.has(quality) && !flagged.has(flag) {
            continue;
        }
        let module = &*context.module;
        let members = |ty: Type| {
            module
                .types
                .members(ty)
                .iter()
                .any(|member| member.qualifiers.traits.has(quality))
        };
        let qualified = types_holding(module, &members);
        let mut graph = Graph {
            module,
            quality,
            flag,
            qualified,
            sources: Lists::new(),
            pending: Vec::new(),
        };
        for &function in &context.calls.order {
            graph.pending.push_each(
                module[function]
                    .params
                    .iter()
                    .copied()
                    .filter(|&param| module[param].flags.has(flag)),
            );
            graph.region(function, module[function].body, None);
        }
        for value in graph.reached() {
            progress |= !context.module[value].flags.has(flag);
            context.module[value].flags |= flag;
        }
    }
    progress
}

/// What flows into what, for one of the two qualifiers. A variable is one node, fed by every store
/// to it.
struct Graph<'a> {
    module: &'a Module,
    quality: Traits,
    flag: Flags,
    /// By type: whether it has a qualified member.
    qualified: Vec<bool>,
    /// What flows into each value, other than its operands.
    sources: Lists<Value>,
    /// The values that are known to feed something qualified, and have yet to be followed.
    pending: Vec<Value>,
}

impl Graph<'_> {
    /// The node that stands for a function's result.
    fn result(&self, function: FunctionId) -> Value {
        crate::edit::exit(self.module, self.module[function].body)
    }

    /// Adds the edges of a region, which belongs to the construct `parent`.
    fn region(&mut self, function: FunctionId, region: Region, parent: Option<Value>) {
        let module = self.module;
        for &value in &module[region] {
            let op = module[value].op;
            let operands = module.operands(value);
            if module[value].flags.has(self.flag) {
                self.pending.push(value);
            }
            // Invariance covers the control flow that leads to an output too (GLSL 4.60, 4.8.1,
            // "The Invariant Qualifier"). The construct's node leads on to its condition.
            if let Some(parent) = parent.filter(|_| self.flag == Flags::INVARIANT)
                && (op.is_exit() || op.is_construct() || matches!(op, Op::Store(_) | Op::Call(_)))
            {
                self.sources.push(value.0, parent);
            }
            if let Some(label) = module.target(value) {
                for (&param, &argument) in module[label].iter().zip(operands) {
                    self.sources.push(param.0, argument);
                    if let Some(parent) = parent.filter(|_| self.flag == Flags::INVARIANT) {
                        self.sources.push(param.0, parent);
                    }
                }
            }
            match op {
                Op::Store(_) => self.store(value, operands[0]),
                Op::Return if value != self.result(function) => {
                    self.sources.push(self.result(function).0, value)
                }
                Op::Call(callee) => {
                    self.sources.push(value.0, self.result(callee));
                    for (&param, &argument) in module[callee].params.iter().zip(operands) {
                        self.sources.push(param.0, argument);
                        // What the callee stores through the parameter reaches the caller's
                        // variable.
                        if module.memory(module.ty(argument)) != Memory::NONE {
                            self.store(param, argument);
                        }
                    }
                }
                _ => {}
            }
            for child in children(module, value) {
                self.region(function, child, Some(value));
            }
            // How often a loop runs depends on each branch in it that can leave.
            if let (Op::Loop(id), Flags::INVARIANT) = (op, self.flag) {
                module.walk(module[id].body, &mut |inner| {
                    if module[inner].op == Op::Jump(module[id].merge) {
                        self.sources.push(value.0, inner);
                    }
                });
            }
        }
    }

    /// Records that `source` writes through `pointer`.
    fn store(&mut self, source: Value, pointer: Value) {
        let module = self.module;
        let root = module.root(pointer);
        let mut qualified = module
            .variable(root)
            .is_some_and(|variable| variable.qualifiers.traits.has(self.quality));
        let mut ty = pointee(module, root);
        for index in path(module, pointer) {
            let member = module
                .types
                .members(ty)
                .get(module.constant_bits(index).unwrap_or(0) as usize);
            qualified |= member.is_some_and(|member| member.qualifiers.traits.has(self.quality));
            ty = indexed(module, ty, index);
        }
        if qualified || self.qualified[ty.index()] {
            // Only what is stored: the pointer would lead on to the variable's other members.
            let is_store = matches!(module[source].op, Op::Store(_));
            self.pending.push(if is_store {
                module.operand(source, 1)
            } else {
                source
            });
            self.pending
                .push_each(self.sources.get(source.0).filter(|_| is_store));
        }
        if !module.memory(module.ty(pointer)).has(Memory::BUFFER) {
            self.sources.push(root.0, source);
        }
    }

    /// The operations that the pending values depend on.
    fn reached(mut self) -> Vec<Value> {
        let mut seen = Table::new(self.module.value_count(), false);
        let mut operations = Vec::new();
        while let Some(value) = self.pending.pop() {
            if !seen.get(value.0) {
                seen.set(value.0, true);
                let inst = &self.module[value];
                if !inst.flags.has(Flags::GLOBAL)
                    && matches!(inst.op, Op::Alu(_) | Op::Generic(_) | Op::Extended { .. })
                {
                    operations.push(value);
                }
                self.pending.extend_from_slice(self.module.operands(value));
                self.pending.push_each(self.sources.get(value.0));
            }
        }
        operations
    }
}
