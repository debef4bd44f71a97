//! Unrolls loops whose trip count is a small constant.
//!
//! ```text
//! loop (i = 0) {
//!   if i >= 2 { break }            f(0)
//!   f(i)                     =>    f(1)
//! } continuing { i + 1 }
//! ```
//!
//! The count comes from running the loop's one exit test on constants, so any counter that the
//! evaluator can follow will do. Inner loops go first.

use shaderkiln_ir::eval::{self, Lanes};
use shaderkiln_ir::float_controls::FloatControls;
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::LoopControl;
use shaderkiln_ir::{AluShape, Cloner, Label, Loop, Module, Op, Region, Type, Value};

use crate::context::{Context, Tuning};
use crate::edit::{children, each_child, ends_at, exit, resolve_region};
use crate::exits;
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "opt_loop_unroll",
    role: Role::Anywhere,
    body: Body::Module(run),
};

/// The most operations in the exit test, or in the step of one counter.
const MOST_EVALUATED: u32 = 24;
/// What a loop costs beside its body, in instructions.
const LOOP_SIZE: u32 = 9;
/// What an `If` or a `Switch` costs beside its regions.
const BRANCH_SIZE: u32 = 4;
/// The test, its branch and the counter's step, which all fold away in a copy.
const COUNTING_SIZE: u32 = 6;

struct Unroller<'a> {
    tuning: &'a Tuning,
    budget: &'a mut u32,
    cloner: Cloner,
    progress: bool,
}

fn run(context: &mut Context) -> bool {
    if context.module.loops.is_empty() {
        return false;
    }
    let tuning = &context.tuning;
    let budget = &mut context.unroll_budget;
    let mut unroller = Unroller {
        tuning,
        budget,
        cloner: Cloner::default(),
        progress: false,
    };
    let bodies = context.calls.bodies(context.module);
    for &body in &bodies {
        unroller.region(context.module, body);
    }
    if !unroller.progress {
        return false;
    }
    for body in bodies {
        resolve_region(context.module, body);
    }
    context.unrolled = true;
    true
}

/// A loop's exit test: an `If` at the top of its body, of which one arm ends in the only break.
#[derive(Clone, Copy)]
struct Test {
    branch: Value,
    /// The arm that breaks.
    leave: Region,
    /// The value of the condition that takes that arm.
    leave_when: bool,
}

impl Unroller<'_> {
    fn region(&mut self, module: &mut Module, region: Region) {
        let old = std::mem::take(&mut module[region]);
        let items = old.as_slice();
        // Most regions have no loop to unroll, so this stays empty: it is what takes the place of
        // the items before `copied`.
        let mut rebuilt = Vec::new();
        let mut copied = 0;
        let mut at = 0;
        while at < items.len() {
            let value = items[at];
            at += 1;
            if !module[value].op.is_construct() {
                continue;
            }
            each_child(module, value, &mut |module, child| {
                self.region(module, child)
            });
            if let Op::Loop(id) = module[value].op
                && let Some(copies) = self.unroll(module, value, module[id])
            {
                rebuilt.extend_from_slice(&items[copied..at - 1]);
                rebuilt.extend_from_slice(&copies);
                copied = at;
            }
        }
        if copied == 0 {
            module[region] = old;
        } else {
            rebuilt.extend_from_slice(&items[copied..]);
            module[region] = rebuilt;
        }
    }

    /// The code that takes the place of the loop `value`, if that can be unrolled and is worth it.
    fn unroll(&mut self, module: &mut Module, value: Value, parts: Loop) -> Option<Vec<Value>> {
        if parts.hints.control.contains(LoopControl::DontUnroll)
            || !ends_at(module, parts.body, parts.next)
        {
            return None;
        }
        let test = exit_test(module, &parts)?;
        let trips = trip_count(module, value, &parts, test, self.tuning.unroll_trips)?;
        let hinted = parts.hints.control.contains(LoopControl::Unroll);
        let growth = if hinted {
            self.tuning.hinted_unroll_growth
        } else {
            self.tuning.unroll_growth
        };
        let mut size = 0u32;
        let mut continues = 0;
        for &region in &[parts.body, parts.continuing] {
            module.walk(region, &mut |inner| match module[inner].op {
                Op::Jump(label) => continues += (label == parts.next) as u32,
                Op::Loop(_) => size += LOOP_SIZE,
                Op::If { .. } | Op::Switch(_) => size += BRANCH_SIZE,
                _ => size += 1,
            });
        }
        let size = size.saturating_sub(COUNTING_SIZE);
        let added = size.saturating_mul(trips).saturating_sub(size + LOOP_SIZE);
        if added > growth.min(*self.budget) {
            return None;
        }
        let at = module[parts.body]
            .iter()
            .position(|&inner| inner == test.branch)?;
        if continues > 1 {
            // Only a `continue` after the test can be gathered, for the test must stay at the top.
            let next = Op::Jump(parts.next);
            if module[parts.body][..=at]
                .iter()
                .any(|&inner| exits::holds(module, inner, next))
            {
                return None;
            }
            let types: Vec<Type> = module[parts.next]
                .iter()
                .map(|&param| module.ty(param))
                .collect_vec();
            if !exits::gather(module, parts.body, next, &types) {
                return None;
            }
        }
        *self.budget -= added;
        self.progress = true;
        Some(self.write_out(module, value, &parts, test, trips))
    }

    /// Copies a loop that has no `continue` but the end of its body, once for each trip.
    fn write_out(
        &mut self,
        module: &mut Module,
        value: Value,
        parts: &Loop,
        test: Test,
        trips: u32,
    ) -> Vec<Value> {
        let mut list = Vec::new();
        let body = module[parts.body].clone();
        let at = body.iter().position(|&inner| inner == test.branch);
        let at = at.expect("gathering leaves the test where it was");
        self.cloner.reset();
        // What a debugger knew before the loop holds from the first copy on.
        self.cloner.pass_over(module, value);
        self.enter(module, parts.header, value);
        for _ in 0..trips {
            self.copy(module, &body[..at], &mut list);
            self.cloner.pass_over(module, test.branch);
            self.copy(module, &body[at + 1..body.len() - 1], &mut list);
            self.cloner.pass_over(module, body[body.len() - 1]);
            self.enter(module, parts.next, body[body.len() - 1]);
            let back_edge = self.copy_region(module, parts.continuing, &mut list);
            self.cloner.pass_over(module, back_edge);
            self.enter(module, parts.header, back_edge);
        }
        // The last pass runs up to the test, and then the arm that breaks, which gives the results.
        self.copy(module, &body[..at], &mut list);
        let last = self.copy_region(module, test.leave, &mut list);
        for (index, param) in std::mem::take(&mut module[parts.merge])
            .into_iter()
            .enumerate()
        {
            module.replace(param, self.cloner.get(module.operand(last, index)));
        }
        if let Some(debug) = module.debug.as_mut().filter(|_| !list.is_empty()) {
            debug.notes.remove(&value);
        }
        list
    }

    fn copy(&mut self, module: &mut Module, instructions: &[Value], list: &mut Vec<Value>) {
        list.push_each(
            instructions
                .iter()
                .map(|&value| self.cloner.instruction(module, value)),
        );
    }

    /// Copies all of `region` but its exit, and gives that.
    fn copy_region(&mut self, module: &mut Module, region: Region, list: &mut Vec<Value>) -> Value {
        let instructions = module[region][..module[region].len() - 1].to_vec();
        self.copy(module, &instructions, list);
        exit(module, region)
    }

    /// Follows `jump`: further copies use its arguments for the parameters of `label`, all changed
    /// at once.
    fn enter(&mut self, module: &Module, label: Label, jump: Value) {
        let arguments: Vec<Value> = module
            .operands(jump)
            .iter()
            .map(|&argument| self.cloner.get(module.resolve(argument)))
            .collect_vec();
        for (&param, argument) in module[label].iter().zip(arguments) {
            self.cloner.map(param, argument);
        }
    }
}

/// The loop's only way out, if that is simple enough to be left out of the copies.
fn exit_test(module: &Module, parts: &Loop) -> Option<Test> {
    let leaves = |&value: &Value| exits::holds(module, value, Op::Jump(parts.merge));
    let mut leaving = module[parts.body].iter().copied().filter(leaves);
    let branch = leaving.next().filter(|_| leaving.next().is_none())?;
    let Op::If {
        then,
        otherwise,
        merge,
    } = module[branch].op
    else {
        return None;
    };
    let leave_when = ends_at(module, then, parts.merge);
    let (leave, stay) = if leave_when {
        (then, otherwise)
    } else {
        (otherwise, then)
    };
    let before_exit = &module[leave][..module[leave].len() - 1];
    let simple = ends_at(module, leave, parts.merge)
        && before_exit
            .iter()
            .all(|&value| children(module, value).next().is_none())
        && module[stay].len() == 1
        && ends_at(module, stay, merge)
        && module[merge].is_empty();
    simple.then_some(Test {
        branch,
        leave,
        leave_when,
    })
}

/// How many times the test lets the loop go on.
fn trip_count(module: &Module, value: Value, parts: &Loop, test: Test, most: u32) -> Option<u32> {
    let mut counters = Counters {
        module,
        float_controls: FloatControls::of(module),
        parts,
        values: Vec::new(),
        continues: Vec::new(),
    };
    counters.values = module
        .operands(value)
        .iter()
        .map(|&first| module.lanes(module.resolve(first)))
        .collect_vec();
    let condition = module.operand(test.branch, 0);
    // Most loops fail here, before the cost of a walk.
    counters.evaluate(condition, &mut { MOST_EVALUATED })?;
    module.walk(parts.body, &mut |inner| {
        if matches!(module[inner].op, Op::Jump(label) if label == parts.next) {
            counters.continues.push(inner);
        }
    });
    let back_edge = exit(module, parts.continuing);
    for trips in 0..=most {
        if (counters.evaluate(condition, &mut { MOST_EVALUATED })?.bits[0] != 0) == test.leave_when
        {
            return Some(trips);
        }
        // A parameter that cannot be followed stays unknown, which matters only if the test needs
        // it.
        let step = |index: usize| {
            counters.values[index].and_then(|_| {
                counters.evaluate(module.operand(back_edge, index), &mut { MOST_EVALUATED })
            })
        };
        counters.values = (0..counters.values.len()).map(step).collect_vec();
    }
    None
}

/// Runs a loop's counting on constants.
struct Counters<'a> {
    module: &'a Module,
    parts: &'a Loop,
    float_controls: FloatControls,
    /// The header's parameters in this iteration, where they are known.
    values: Vec<Option<Lanes>>,
    /// The jumps to the continuing region.
    continues: Vec<Value>,
}

impl Counters<'_> {
    /// What `value` is in this iteration, if it depends only on constants and known parameters.
    fn evaluate(&self, value: Value, fuel: &mut u32) -> Option<Lanes> {
        let module = self.module;
        *fuel = fuel.checked_sub(1)?;
        let place = |label: Label| module[label].iter().position(|&param| param == value);
        match module[value].op {
            Op::Param => match place(self.parts.header) {
                Some(index) => self.values[index],
                None => {
                    // Which `continue` is taken is not known, so they must all agree.
                    let index = place(self.parts.next)?;
                    let argument = module.operand(*self.continues.first()?, index);
                    let agreed = self
                        .continues
                        .iter()
                        .all(|&jump| module.operand(jump, index) == argument);
                    self.evaluate(agreed.then_some(argument)?, fuel)
                }
            },
            Op::Alu(_) if self.float_controls.altering(module, value).is_some() => None,
            Op::Alu(op) if op.shape() != AluShape::Pair && module.ty(value).is_numeric() => {
                let mut operands = Vec::with_capacity(4);
                for index in 0..op.arity() {
                    operands.push(self.evaluate(module.operand(value, index), fuel)?);
                }
                Some(eval::alu(op, module.ty(value), &operands))
            }
            _ => module.lanes(value),
        }
    }
}
