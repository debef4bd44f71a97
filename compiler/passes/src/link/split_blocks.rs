//! Turns the blocks between two stages into a variable for each member, so that each can go or move
//! by itself.
//!
//! ```text
//! out Block { vec2 uv; vec3 n; } b     =>     out location 0 vec2 b.uv;  out location 1 vec3 b.n
//! ```
//!
//! Both sides must stay alike, so if any block cannot be split, none is.

use shaderkiln_ir::lean::{CollectVec, Map};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, TypeKind, Value};

use super::uses::Uses;
use super::varyings;
use crate::calls::Calls;
use crate::edit::{pointee, rewrite_region};

pub fn run([producer, consumer]: [&mut Module; 2]) {
    let outputs = blocks_to_split(producer, StorageClass::Output);
    let inputs = blocks_to_split(consumer, StorageClass::Input);
    if let (Some(outputs), Some(inputs)) = (outputs, inputs) {
        split(producer, StorageClass::Output, &outputs);
        split(consumer, StorageClass::Input, &inputs);
    }
}

/// All the blocks of one side, if every one can be split.
fn blocks_to_split(module: &mut Module, class: StorageClass) -> Option<Vec<Value>> {
    let mut members = varyings::list(module, class);
    members.retain(|varying| !varying.is_whole);
    // As a member grows, those after it move, which variables of their own would not.
    if members.iter().any(|member| member.can_grow) {
        return None;
    }
    let mut blocks: Vec<Value> = members.iter().map(|member| member.variable).collect_vec();
    blocks.dedup();
    let uses = Uses::new(module);
    blocks
        .iter()
        .all(|&block| can_split(module, block, &uses))
        .then_some(blocks)
}

/// Which operand of an access to `block` picks the member.
fn member_operand(module: &Module, block: Value) -> usize {
    1 + (module.per_vertex_type(block) != pointee(module, block)) as usize
}

fn can_split(module: &Module, block: Value, uses: &Uses) -> bool {
    let members = module.types.members(module.per_vertex_type(block));
    let own = &module.variable(block).expect("a variable").qualifiers;
    let picks_member = |&value: &Value| {
        !module.operands(value).contains(&block)
            || (module[value].op == Op::Access
                && module.operands(value).len() > member_operand(module, block))
    };
    !members.is_empty()
        && members
            .iter()
            .map(|member| &member.qualifiers)
            .chain([own])
            .all(|found| found.decorations.is_empty())
        && uses.of(block).iter().all(picks_member)
}

fn split(module: &mut Module, class: StorageClass, blocks: &[Value]) {
    if blocks.is_empty() {
        return;
    }
    let parts: Map<Value, Vec<Value>> = blocks
        .iter()
        .map(|&block| (block, declare_members(module, class, block)))
        .collect();
    module.globals.retain(|global| !parts.contains_key(global));
    for body in Calls::new(module).bodies(module) {
        rewrite_region(module, body, &mut |build, value| {
            if let Some(&block) = build.module.operands(value).first()
                && let Some(variables) = parts.get(&block)
            {
                let mut operands = build.module.operands(value).to_vec();
                let member = operands.remove(member_operand(build.module, block));
                operands[0] =
                    variables[build.module.constant_bits(member).expect("a member") as usize];
                if let [variable] = operands[..] {
                    return build.module.replace(value, variable);
                }
                build.module.set_operands(value, &operands);
            }
            build.list.push(value);
        });
    }
}

/// A new variable for each member of `block`.
fn declare_members(module: &mut Module, class: StorageClass, block: Value) -> Vec<Value> {
    let template = module.variable(block).expect("a variable").clone();
    let members = module.types.members(module.per_vertex_type(block)).to_vec();
    let mut variables = Vec::new();
    for (member, (location, _)) in members.into_iter().zip(module.location_ranges(block)) {
        let mut variable = template.clone();
        variable.name = if template.name.is_empty() {
            member.name
        } else {
            format!("{}.{}", template.name, member.name).into()
        };
        variable.qualifiers.traits |= member.qualifiers.traits;
        variable.qualifiers.location = Some(location);
        variable.qualifiers.component = member.qualifiers.component;
        let ty = match module.types.kind(pointee(module, block)) {
            TypeKind::Array { length, .. } => module.types.array(member.ty, length),
            _ => member.ty,
        };
        variables.push(module.add_variable(variable, ty, class, module[block].loc));
    }
    variables
}
