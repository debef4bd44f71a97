//! Replaces calls by the bodies of their functions.
//!
//! ```text
//! fn twice(a) { return a + a }
//! y = call twice(x)                =>    y = x + x
//! ```
//!
//! A call *must* go if it passes a handle, or a pointer that SPIR-V cannot pass. Otherwise it goes
//! if the author asks, if it is the function's only one, or if the copies cost little. Each
//! function is decided once, from an estimate of its size with its own callees inlined, so the work
//! is linear in what comes out.

use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Cloner, Flags, FunctionId, Memory, Module, Op, Region, Type, Value};

use crate::calls::callees;
use crate::context::Context;
use crate::edit::{each_child, types_holding};
use crate::lower_returns;
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "inline",
    role: Role::Optional,
    body: Body::Fallible(run),
};

/// SPIR-V allows control flow to nest 1,023 deep.
const MOST_NESTED: u32 = 1000;
/// The most instructions that copies of functions may add to a shader.
const BUDGET: u64 = 2_000_000;
/// What a call costs, in instructions, beside its arguments.
const CALL_SIZE: u64 = 1;

/// What is known of one function. Once it is decided, its sizes, depth and `stops` include the
/// callees that are inlined into it.
#[derive(Clone, Default)]
struct Facts {
    /// The instructions that are likely to survive optimisation.
    size: u64,
    /// All its instructions.
    raw_size: u64,
    /// How deeply its constructs nest.
    depth: u32,
    /// It returns from within a construct.
    returns_early: bool,
    /// It holds an exit that a continuing region may not.
    stops: bool,
    /// Each call that it makes: the callee, and the nesting there.
    calls: Vec<(FunctionId, u32)>,
    /// How many calls to it there are.
    sites: u64,
    /// The greatest nesting at any of them.
    deepest_site: u32,
    called_from_continuing: bool,
    /// A generic instruction names it, so it must stay even if every call goes.
    called_back: bool,
    /// SPIR-V cannot express some call to it.
    required: bool,
    /// The decision, for all its calls.
    inlined: bool,
}

fn run(context: &mut Context) -> Result<bool, Diagnostic> {
    let module = &mut *context.module;
    let order = context.calls.order.clone();
    if order.len() == 1 {
        return Ok(false);
    }
    let mut facts = vec![Facts::default(); module.functions.len()];
    for &function in &order {
        survey(
            module,
            &mut facts,
            function,
            module[function].body,
            0,
            false,
        );
    }
    decide(
        module,
        &order[..order.len() - 1],
        context.tuning.inline_growth,
        &mut facts,
    )?;
    if !facts.iter().any(|function| function.inlined) {
        return Ok(false);
    }
    let mut inliner = Inliner {
        facts,
        cloner: Cloner::default(),
    };
    // Callees come first, so a body has no call left to expand by the time that it is copied. One
    // that is moved is expanded as it moves instead: doing both would take time in the square of
    // the length of a chain of calls.
    for &function in &order {
        let own = &inliner.facts[function.index()];
        if own.inlined && own.returns_early {
            lower_returns::run(module, function);
        }
        if !inliner.is_moved(function) {
            inliner.region(module, module[function].body);
        }
    }
    let stays = |function: &FunctionId| {
        let facts = &inliner.facts[function.index()];
        !facts.inlined || facts.called_back
    };
    context.calls.order.retain(stays);
    context.expose_variables();
    Ok(true)
}

/// Settles which of `callees` are inlined. Each comes after those that it calls.
fn decide(
    module: &Module,
    callees: &[FunctionId],
    growth: Option<u64>,
    facts: &mut [Facts],
) -> Result<(), Diagnostic> {
    let handles = types_holding(module, &|ty| module.types.is_handle(ty));
    let mut budget = BUDGET;
    for &function in callees {
        let mut own = std::mem::take(&mut facts[function.index()]);
        for &(callee, depth) in &own.calls {
            let callee = &facts[callee.index()];
            if callee.inlined {
                own.size += callee.size;
                own.raw_size += callee.raw_size;
                // Counting the call as a level also bounds the recursion of `expand`.
                own.depth = own.depth.max(depth + callee.depth + 1);
                own.stops |= callee.stops;
            }
        }
        if own.returns_early {
            own.depth += lower_returns::MOST_NESTED;
        }
        let definition = &module[function];
        // SPIR-V restricts the pointers that a call may pass (2.16.1, "Universal Validation
        // Rules"). A handle could be passed, but its uses must lead back to a variable, which gives
        // its format and qualifiers.
        let is_unpassable = |ty: Type| match module.types.as_pointer(ty) {
            Some((_, StorageClass::PhysicalStorageBuffer)) => false,
            Some((pointee, storage)) => {
                storage != StorageClass::Function || handles[pointee.index()]
            }
            None => handles[ty.index()],
        };
        own.required |= is_unpassable(definition.result)
            || definition
                .params
                .iter()
                .any(|&param| is_unpassable(module.ty(param)));
        // One call can take the body itself.
        let copies = own.sites.saturating_sub(!own.called_back as u64);
        let obstacle = if own.deepest_site + own.depth > MOST_NESTED {
            Some("its control flow would nest too deeply")
        } else if own.stops && own.called_from_continuing {
            Some("it can end the invocation, and is called in the step of a loop")
        } else if copies * own.raw_size > budget {
            Some("the shader would grow too large")
        } else {
            None
        };
        if let (true, Some(obstacle)) = (own.required, obstacle) {
            let message = format!("`{}` must be inlined, but {obstacle}", definition.name);
            let why = "a function that takes or returns an image, a sampler or a reference is always inlined";
            return Err(Diagnostic::error(definition.loc, message).with_note(why));
        }
        // What goes with the function: each call, and its own head, parameters and end.
        let saved = (own.sites + 1) * (CALL_SIZE + definition.params.len() as u64 / 2) + 2;
        let wanted = growth.is_some_and(|allowed| {
            allowed == u64::MAX
                || definition
                    .inline
                    .unwrap_or(copies * own.size <= saved + allowed)
        });
        own.inlined = obstacle.is_none() && (own.required || wanted);
        if own.inlined {
            budget -= copies * own.raw_size;
        }
        facts[function.index()] = own;
    }
    Ok(())
}

/// Adds a region of `function` to its facts, and each call there to those of the callee.
/// `continuing` says whether it lies in a continuing region.
fn survey(
    module: &Module,
    facts: &mut [Facts],
    function: FunctionId,
    region: Region,
    depth: u32,
    continuing: bool,
) {
    let list = module[region].as_slice();
    let mut size = 0;
    let mut at = 0;
    while at < list.len() {
        let value = list[at];
        at += 1;
        match module[value].op {
            Op::Variable(_) | Op::Jump(_) => {}
            Op::Load(_) | Op::Store(_) | Op::Access => {
                // Accesses to locals are likely to become values, which cost nothing.
                size += !module
                    .memory(module.ty(module.operand(value, 0)))
                    .has(Memory::LOCAL) as u64;
            }
            Op::Return => facts[function.index()].returns_early |= depth > 0,
            Op::Stop(_) => facts[function.index()].stops = true,
            Op::Unreachable => facts[function.index()].stops |= depth > 0,
            Op::Call(callee) => {
                size += CALL_SIZE;
                facts[function.index()].calls.push((callee, depth));
                let callee = &mut facts[callee.index()];
                callee.sites += 1;
                callee.deepest_site = callee.deepest_site.max(depth);
                callee.called_from_continuing |= continuing;
                // A pointer to a part of a variable is not a "memory object declaration", which is
                // all that SPIR-V lets a call pass. WGSL lets it pass a variable only once.
                let arguments = module.operands(value);
                for (at, &argument) in arguments.iter().enumerate() {
                    callee.required |= module.memory(module.ty(argument)).has(Memory::LOCAL)
                        && (matches!(module[argument].op, Op::Access)
                            || arguments[..at].contains(&argument));
                }
            }
            op @ (Op::If { .. } | Op::Switch(_) | Op::Loop(_)) => {
                let mut index = 0;
                while let Some(child) = module.child(value, index) {
                    let continuing = continuing || (matches!(op, Op::Loop(_)) && index == 1);
                    survey(module, facts, function, child, depth + 1, continuing);
                    index += 1;
                    size += 2;
                }
            }
            _ => {
                size += 1;
                callees(module, value, &mut |callee| {
                    facts[callee.index()].called_back = true
                });
            }
        }
    }
    let own = &mut facts[function.index()];
    own.size += size;
    own.raw_size += list.len() as u64;
    own.depth = own.depth.max(depth);
}

struct Inliner {
    facts: Vec<Facts>,
    cloner: Cloner,
}

impl Inliner {
    /// Whether the function's body itself takes the place of its one call, with no copy made.
    fn is_moved(&self, function: FunctionId) -> bool {
        let facts = &self.facts[function.index()];
        facts.inlined && facts.sites == 1 && !facts.called_back
    }

    /// Expands the calls in `region`. Most regions have none, and keep their lists.
    fn region(&mut self, module: &mut Module, region: Region) {
        let old = std::mem::take(&mut module[region]);
        let items = old.as_slice();
        let mut at = 0;
        while at < items.len() && self.keep(module, items[at]) {
            at += 1;
        }
        if at == items.len() {
            module[region] = old;
            return;
        }
        let mut list = Vec::with_capacity(2 * items.len());
        list.extend_from_slice(&items[..at]);
        self.expand(module, &items[at..], &mut list);
        module[region] = list;
    }

    /// Expands the calls within `value`. False if it is itself a call that must go.
    #[inline(always)]
    fn keep(&mut self, module: &mut Module, value: Value) -> bool {
        module.resolve_operands(value);
        match module[value].op {
            Op::Call(callee) => return !self.facts[callee.index()].inlined,
            op if op.is_construct() => each_child(module, value, &mut |module, child| {
                self.region(module, child)
            }),
            _ => {}
        }
        true
    }

    /// Appends `code` to `list`, with its calls expanded.
    fn expand(&mut self, module: &mut Module, code: &[Value], list: &mut Vec<Value>) {
        let mut at = 0;
        while at < code.len() {
            let value = code[at];
            at += 1;
            if self.keep(module, value) {
                list.push(value);
            } else if let Op::Call(callee) = module[value].op {
                self.call(module, value, callee, list);
            }
        }
    }

    /// Appends the body of `callee`, which returns only at its end, in place of `call`.
    fn call(
        &mut self,
        module: &mut Module,
        call: Value,
        callee: FunctionId,
        list: &mut Vec<Value>,
    ) {
        let body = module[callee].body;
        if self.is_moved(callee) {
            for (index, param) in std::mem::take(&mut module[callee].params)
                .into_iter()
                .enumerate()
            {
                module.replace(param, module.operand(call, index));
            }
            module.note_inlining(call, body);
            let code = std::mem::take(&mut module[body]);
            self.expand(module, &code, list);
            // The emptied body is never reached again, but a region must have an exit.
            let loc = module[callee].loc;
            let unreachable = module.add(Op::Unreachable, Type::VOID, &[], Flags::NONE, loc);
            module[body].push(unreachable);
        } else {
            self.cloner.reset();
            for (&param, &argument) in module[callee].params.iter().zip(module.operands(call)) {
                self.cloner.map(param, argument);
            }
            let copy = self.cloner.region(module, body);
            module.note_inlining(call, copy);
            list.append(&mut module[copy]);
        }
        let exit = list.pop().expect("an exit");
        let ty = module.ty(call);
        let returns = module[exit].op == Op::Return;
        if let Op::Stop(_) = module[exit].op {
            // An exit cannot stand in the middle of the caller's region.
            list.push(always(module, exit));
        }
        if ty != Type::VOID {
            let result = if returns {
                module.operand(exit, 0)
            } else {
                module.undef(ty)
            };
            module.replace(call, result);
        }
    }
}

/// `if true { exit }`.
fn always(module: &mut Module, exit: Value) -> Value {
    let then = module.add_region();
    let merge = module.add_label();
    let loc = module[exit].loc;
    module[then].push(exit);
    let otherwise = crate::edit::jump_region(module, merge, &[], loc);
    let yes = module.constant_bool(true);
    module.add(
        Op::If {
            then,
            otherwise,
            merge,
        },
        Type::VOID,
        &[yes],
        Flags::NONE,
        loc,
    )
}
