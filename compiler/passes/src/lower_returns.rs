//! Leaves a function with one `Return`, at its end, so that its body can stand in for a call.
//!
//! Returns that only `If`s surround are [gathered](crate::exits). Any others become breaks from a
//! loop that runs once:
//!
//! ```text
//!                                done = false
//! loop {                         loop {
//!   if c { return a }      =>      loop { if c { result = a; done = true; break } }
//! }                                if done { break }
//! return b                         result = b; break
//!                                }
//!                                return result
//! ```

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::{Flags, FunctionId, Label, Loop, LoopHints, Module, Op, Region, Type, Value};

use crate::edit::{Builder, each_child, exit, jump_region};
use crate::exits;

/// The most nesting that [`run`] adds.
pub const MOST_NESTED: u32 = exits::MOST_NESTED;

/// Operands may be left unresolved.
pub fn run(module: &mut Module, function: FunctionId) {
    let body = module[function].body;
    let ty = module[function].result;
    let loc = module[function].loc;
    let types = &[ty][..(ty != Type::VOID) as usize];
    let last = exit(module, body);
    // Gathering needs a last return to lead the others to. This one never runs.
    if module[last].op == Op::Unreachable {
        let results: Vec<Value> = types.iter().map(|&ty| module.undef(ty)).collect_vec();
        module[last].op = Op::Return;
        module.set_operands(last, &results);
    }
    if exits::gather(module, body, Op::Return, types) {
        return;
    }
    let outer = module.add_region();
    let mut list = Vec::new();
    let header = module.add_label();
    let next = module.add_label();
    let merge = module.add_label();
    let continuing = jump_region(module, header, &[], loc);
    let once = module.add_loop(Loop {
        header,
        body,
        next,
        continuing,
        merge,
        hints: LoopHints::NONE,
    });
    let no = module.constant_bool(false);
    let mut build = Builder {
        module,
        list: &mut list,
        loc,
    };
    let breaks = Breaks {
        result: types.first().map(|&ty| build.local(ty)),
        done: build.local(Type::BOOL),
    };
    build.store(breaks.done, no);
    breaks.region(build.module, body, merge);
    build.add(Op::Loop(once), Type::VOID, &[]);
    let result = breaks.result.map(|result| build.load(result));
    build.add(Op::Return, Type::VOID, result.as_slice());
    module[outer] = list;
    module[function].body = outer;
}

/// The locals by which a return reaches the end of the function.
struct Breaks {
    result: Option<Value>,
    done: Value,
}

impl Breaks {
    /// Turns the returns in `region` into breaks to `target`, and says whether there were any.
    fn region(&self, module: &mut Module, region: Region, target: Label) -> bool {
        let mut list = Vec::new();
        let mut found = false;
        for value in std::mem::take(&mut module[region]) {
            let loc = module[value].loc;
            let mut build = Builder {
                module,
                list: &mut list,
                loc,
            };
            match build.module[value].op {
                Op::Return => {
                    if let Some(result) = self.result {
                        build.store(result, build.module.operand(value, 0));
                    }
                    let yes = build.module.constant_bool(true);
                    let unused = undefined_arguments(build.module, target);
                    build.store(self.done, yes);
                    build.add(Op::Jump(target), Type::VOID, &unused);
                    found = true;
                }
                Op::Loop(id) => {
                    build.list.push(value);
                    let inner = build.module[id];
                    // A jump leaves only one loop, so the return goes on from after it.
                    if self.region(build.module, inner.body, inner.merge) {
                        let merge = build.module.add_label();
                        let unused = undefined_arguments(build.module, target);
                        let then = jump_region(build.module, target, &unused, loc);
                        let otherwise = jump_region(build.module, merge, &[], loc);
                        let done = build.load(self.done);
                        list.push(module.add(
                            Op::If {
                                then,
                                otherwise,
                                merge,
                            },
                            Type::VOID,
                            &[done],
                            Flags::NONE,
                            loc,
                        ));
                        found = true;
                    }
                }
                _ => {
                    list.push(value);
                    each_child(module, value, &mut |module, child| {
                        found |= self.region(module, child, target)
                    });
                }
            }
        }
        module[region] = list;
        found
    }
}

/// Arguments for a break that stands for a return, after which the loop's results are not read.
fn undefined_arguments(module: &mut Module, label: Label) -> Vec<Value> {
    module[label]
        .clone()
        .into_iter()
        .map(|param| module.undef(module.ty(param)))
        .collect_vec()
}
