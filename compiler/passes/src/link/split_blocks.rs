//! Turns the blocks between two stages into a variable for each member, so that each can go or move by itself.
//!
//! ```text
//! out Block { vec2 uv; vec3 n; } b     =>     out location 0 vec2 b.uv;  out location 1 vec3 b.n
//! ```
//!
//! Both sides must stay alike, so if any block cannot be split, none is.

use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, TypeKind, Value};

use super::{uses, varyings};
use crate::calls::Calls;
use crate::edit::{pointee, rewrite_region};

pub fn run([producer, consumer]: [&mut Module; 2]) {
    let mut sides = [(producer, StorageClass::Output), (consumer, StorageClass::Input)].map(|(module, class)| {
        let members = varyings::list(module, class).into_iter().filter(|varying| !varying.is_whole);
        let mut blocks: Vec<Value> = members.map(|member| member.variable).collect();
        blocks.dedup();
        (module, class, blocks)
    });
    if sides.iter().all(|(module, _, blocks)| blocks.iter().all(|&block| can_split(module, block))) {
        for (module, class, blocks) in &mut sides {
            blocks.iter().for_each(|&block| split(module, *class, block));
        }
    }
}

/// Which operand of an access to `block` picks the member.
fn member_operand(module: &Module, block: Value) -> usize {
    1 + (module.per_vertex_type(block) != pointee(module, block)) as usize
}

fn can_split(module: &Module, block: Value) -> bool {
    let members = module.types.members(module.per_vertex_type(block));
    let own = &module.variable(block).expect("a variable").qualifiers;
    let picks_member = |&value: &Value| {
        !module.operands(value).contains(&block)
            || (module[value].op == Op::Access && module.operands(value).len() > member_operand(module, block))
    };
    !members.is_empty()
        && members.iter().map(|member| &member.qualifiers).chain([own]).all(|found| found.decorations.is_empty())
        && uses(module, block).iter().all(picks_member)
}

fn split(module: &mut Module, class: StorageClass, block: Value) {
    let (template, at) = (module.variable(block).expect("a variable").clone(), member_operand(module, block));
    let members = module.types.members(module.per_vertex_type(block)).to_vec();
    let mut variables = Vec::new();
    for (member, (location, _)) in members.into_iter().zip(module.location_ranges(block)) {
        let mut variable = template.clone();
        variable.name =
            if template.name.is_empty() { member.name } else { format!("{}.{}", template.name, member.name) };
        variable.qualifiers.traits |= member.qualifiers.traits;
        (variable.qualifiers.location, variable.qualifiers.component) = (Some(location), member.qualifiers.component);
        let ty = match module.types.kind(pointee(module, block)) {
            TypeKind::Array { length, .. } => module.types.array(member.ty, length),
            _ => member.ty,
        };
        variables.push(module.add_variable(variable, ty, class, module[block].loc));
    }
    module.globals.retain(|&global| global != block);
    for body in Calls::new(module).bodies(module) {
        rewrite_region(module, body, &mut |build, value| {
            if build.module.operands(value).first() == Some(&block) {
                let mut operands = build.module.operands(value).to_vec();
                operands[0] = variables[build.module.constant_bits(operands.remove(at)).expect("a member") as usize];
                if let [variable] = operands[..] {
                    return build.module.replace(value, variable);
                }
                build.module.set_operands(value, &operands);
            }
            build.list.push(value);
        });
    }
}
