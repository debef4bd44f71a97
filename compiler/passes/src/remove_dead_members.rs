//! Takes the members that nothing uses out of uniform, buffer and push-constant blocks. The rest
//! keep their offsets.
//!
//! ```text
//! block { a at 0; b at 16; c at 32 }     =>     block { b at 16 }
//! x = load u.b                                  x = load u.b
//! ```
//!
//! The shader's own info still has the whole block, but a tool that reflects the SPIR-V sees less.
//! So only `-Os` does it.

use shaderkiln_ir::lean::{CollectVec, Map, sort_by_number};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, Type, Value};

use crate::calls::is_opaque;
use crate::context::Context;
use crate::edit::{pointee, storage};
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "remove_dead_members",
    role: Role::Anywhere,
    body: Body::Module(run),
};

fn run(context: &mut Context) -> bool {
    if context.options.keeps_resources() {
        return false;
    }
    let bodies = context.calls.bodies(context.module);
    let module = &mut *context.module;
    let is_block = |&global: &Value| {
        matches!(
            storage(module, global),
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant
        ) && module.types.as_struct(pointee(module, global)).is_some()
    };
    let blocks: Vec<Value> = module
        .globals
        .iter()
        .copied()
        .filter(is_block)
        .collect_vec();
    let mut uses: Map<Value, Vec<Value>> =
        blocks.iter().map(|&block| (block, Vec::new())).collect();
    for body in bodies {
        module.walk(body, &mut |value| {
            let op = module[value].op;
            if matches!(
                op,
                Op::Access | Op::ArrayLength(_) | Op::Load(_) | Op::Store(_)
            ) || is_opaque(op)
            {
                for operand in module.operands(value) {
                    if let Some(uses) = uses.get_mut(operand) {
                        uses.push(value);
                    }
                }
            }
        });
    }
    let mut progress = false;
    for block in blocks {
        progress |= shrink(module, block, &uses[&block]).is_some();
    }
    progress
}

/// The member that a use of a block picks, unless it takes the block whole.
fn member(module: &Module, value: Value) -> Option<usize> {
    match module[value].op {
        Op::Access => module
            .constant_bits(*module.operands(value).get(1)?)
            .map(|index| index as usize),
        Op::ArrayLength(index) => Some(index as usize),
        _ => None,
    }
}

/// Gives `block` only the members that `uses` pick, and renumbers those. `None` if it stays as it
/// is.
fn shrink(module: &mut Module, block: Value, uses: &[Value]) -> Option<()> {
    let mut kept: Vec<usize> = uses
        .iter()
        .map(|&value| member(module, value))
        .collect::<Option<_>>()?;
    sort_by_number(&mut kept, &|&member| member as u64);
    kept.dedup();
    let whole = pointee(module, block);
    if kept.is_empty() || kept.len() == module.types.members(whole).len() {
        return None;
    }
    let smaller = with_members(module, whole, &kept);
    module[block].ty = module.types.pointer(smaller, storage(module, block));
    for &value in uses {
        let index = kept.binary_search(&member(module, value)?).ok()?;
        match module[value].op {
            Op::Access => module.operands_mut(value)[1] = module.constant_i32(index as i32),
            _ => module[value].op = Op::ArrayLength(index as u32),
        }
    }
    Some(())
}

/// A new struct with some of the members of `ty`, and likewise a new logical twin.
fn with_members(module: &mut Module, ty: Type, kept: &[usize]) -> Type {
    let mut definition = module.types.as_struct(ty).expect("a struct").clone();
    definition.members = kept
        .iter()
        .map(|&index| definition.members[index].clone())
        .collect_vec();
    definition.logical = definition
        .logical
        .map(|logical| with_members(module, logical, kept));
    module.types.add_struct(definition)
}
