//! The functions that the entry point reaches, and what a call to each does.

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::{Effects, FunctionId, Memory, Module, Op, Region, Value};

/// The call graph. It stays safe to use while passes only remove or copy calls and effects.
pub struct Calls {
    /// The functions that can run, each after those that it calls.
    pub order: Vec<FunctionId>,
    /// By function: the effects of a call.
    effects: Vec<Option<Effects>>,
}

impl Calls {
    /// Finds the functions. The entry point comes last.
    pub fn new(module: &Module) -> Calls {
        let mut calls = Calls {
            order: Vec::new(),
            effects: vec![None; module.functions.len()],
        };
        if module.functions.len() == 1 {
            calls.order.push(module.entry);
            return calls;
        }
        // A post-order, on a stack of its own because a chain of calls may be of any length.
        let mut seen = vec![false; module.functions.len()];
        let mut pending = vec![(module.entry, false)];
        while let Some((function, callees_done)) = pending.pop() {
            if callees_done {
                calls.order.push(function);
            } else if !std::mem::replace(&mut seen[function.index()], true) {
                pending.push((function, true));
                module.walk(module[function].body, &mut |value| {
                    if let Op::Call(_) | Op::Generic(_) = module[value].op {
                        callees(module, value, &mut |callee| pending.push((callee, false)));
                    }
                });
            }
        }
        calls
    }

    /// Works out the effects of calls, which until then are the worst.
    pub fn summarise(&mut self, module: &Module) {
        // Callees come first, so their effects are known. Nothing calls the entry point.
        for at in 0..self.order.len() - 1 {
            let function = &module[self.order[at]];
            let mut sum = Effects {
                speculatable: false,
                ..Effects::PURE
            };
            module.walk(function.body, &mut |value| {
                let op = module[value].op;
                if matches!(op, Op::Load(_) | Op::Store(_)) || is_opaque(op) {
                    let effects = self.effects(module, value);
                    sum.reads |= effects.reads;
                    sum.writes |= effects.writes;
                    sum.convergent |= effects.convergent;
                    // A store is judged below, once it is known whether the caller can see it.
                    sum.repeatable &= effects.repeatable || matches!(op, Op::Store(_));
                }
            });
            // Without a pointer from the caller, the only locals within reach are the function's
            // own.
            if !function
                .params
                .iter()
                .any(|&param| module.memory(module.ty(param)).has(Memory::LOCAL))
            {
                sum.reads = sum.reads.without(Memory::LOCAL);
                sum.writes = sum.writes.without(Memory::LOCAL);
            }
            sum.repeatable &= sum.writes == Memory::NONE;
            self.effects[self.order[at].index()] = Some(sum);
        }
    }

    /// The effects of `value`, which for a call are those of its function.
    #[inline]
    pub fn effects(&self, module: &Module, value: Value) -> Effects {
        match module[value].op {
            Op::Call(function) => {
                self.effects[function.index()].unwrap_or_else(|| module.effects(value))
            }
            _ => module.effects(value),
        }
    }

    /// The body of each function that can run.
    pub fn bodies(&self, module: &Module) -> Vec<Region> {
        self.order
            .iter()
            .map(|&function| module[function].body)
            .collect_vec()
    }
}

/// Calls `visit` on each function that `value` calls or calls back.
#[inline]
pub fn callees(module: &Module, value: Value, visit: &mut dyn FnMut(FunctionId)) {
    match module[value].op {
        Op::Call(function) => visit(function),
        Op::Generic(_) => {
            for &operand in module.operands(value) {
                if let Op::FunctionOperand(function) = module[operand].op {
                    visit(function);
                }
            }
        }
        _ => {}
    }
}

/// Whether an operation may do anything with a pointer that it is given.
#[inline(always)]
pub fn is_opaque(op: Op) -> bool {
    matches!(
        op,
        Op::Call(_) | Op::Generic(_) | Op::Extended { .. } | Op::Stop(_)
    )
}
