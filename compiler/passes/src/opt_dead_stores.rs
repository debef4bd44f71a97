//! Drops a store that another overwrites before anything can read it.
//!
//! ```text
//! store p, a
//! store q, b      =>    store q, b
//! store p, c            store p, c
//! ```

use shaderkiln_ir::{Coherence, Memory, Module, Op, Region, Value};

use crate::calls::Calls;
use crate::context::Context;
use crate::edit::each_child;
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "opt_dead_stores",
    role: Role::Anywhere,
    body: Body::Module(run),
};

/// How many later stores are remembered, which keeps the pass linear.
const WINDOW: usize = 16;

fn run(context: &mut Context) -> bool {
    let mut progress = false;
    for body in context.calls.bodies(context.module) {
        region(context.module, &context.calls, body, &mut progress);
    }
    progress
}

/// Goes backwards through a region. Nothing is carried into or past a construct, which may leave.
fn region(module: &mut Module, calls: &Calls, id: Region, progress: &mut bool) {
    // The pointers that are stored to later, with no read of their kind of memory between.
    let mut overwritten: Vec<(Value, Memory)> = Vec::new();
    let mut dead = Vec::new();
    let mut at = module[id].len();
    while at > 0 {
        at -= 1;
        let value = module[id].as_slice()[at];
        match module[value].op {
            Op::Store(access) if !access.volatile && access.coherence <= Coherence::NonPrivate => {
                let pointer = module.operand(value, 0);
                let root = module.root(pointer);
                // The root of a device address is a value, but a store through it still covers
                // every part.
                if overwritten
                    .iter()
                    .any(|&(later, _)| later == pointer || later == root)
                {
                    dead.push(value);
                } else {
                    if overwritten.len() == WINDOW {
                        overwritten.remove(0);
                    }
                    overwritten.push((pointer, module.memory(module.ty(pointer))));
                }
            }
            op if op.is_construct() => {
                overwritten.clear();
                each_child(module, value, &mut |module, child| {
                    region(module, calls, child, progress)
                });
            }
            Op::Alu(_) | Op::Construct | Op::Extract(_) | Op::Shuffle(_) | Op::Access => {}
            _ if overwritten.is_empty() => {}
            // A coherent or volatile store may tell another invocation to look at the earlier ones.
            Op::Store(_) => overwritten.clear(),
            _ => {
                let reads = calls.effects(module, value).reads;
                if reads.0 != 0 {
                    overwritten.retain(|&(_, memory)| !memory.has(reads));
                }
            }
        }
    }
    if !dead.is_empty() {
        *progress = true;
        // `dead` is in reverse order, so its last is always the next to go.
        module[id].retain(|value| dead.pop_if(|next| next == value).is_none());
    }
}
