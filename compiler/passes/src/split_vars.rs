//! Splits local and `Private` arrays and structs into a variable for each part, as deep as their
//! indices are constant.
//!
//! ```text
//! s = variable { float a; vec2 b[4]; }        s.a = variable float;  s.b = variable vec2[4]
//! store s.a, x                          =>    store s.a, x
//! y = load s.b[i]                             y = load s.b[i]
//! ```
//!
//! Each part keeps every qualifier of its variable, and gains those of its member. Parts that
//! nothing touches get no variable, so the cost follows the code and not the type.
//!
//! A first walk grows a tree of [`Node`]s for each variable, along the constant indices that the
//! code uses. Each tree is then cut, from the root down, at the nodes that cannot be split, and
//! each of those gets a variable. A second walk points the code at them.

use shaderkiln_ir::lean::{CollectVec, Map, sort_by_number};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Flags, Module, Op, Type, Value, Variable};

use crate::calls::is_opaque;
use crate::context::Context;
use crate::edit::{Builder, is_aggregate, pointee, rewrite_region, storage};
use crate::pass::{Body, Pass, Role};
use crate::table::Table;

pub const PASS: Pass = Pass {
    name: "split_vars",
    role: Role::Anywhere,
    body: Body::Module(run),
};

/// An aggregate that is also loaded or stored whole is split only if it has at most this many
/// parts.
const MOST_PARTS_COPIED: u32 = 32;
/// Nor is it if that would make one such copy into more than this many.
const MOST_COPIES: u32 = 256;
/// No node.
const NONE: u32 = u32::MAX;

/// A variable, or a part of one that constant indices reach.
struct Node {
    ty: Type,
    /// An index that is not constant selects within it, or its pointer escapes.
    pinned: bool,
    /// It is loaded or stored as one value.
    copied_whole: bool,
    /// The index and the node of each part that is accessed; once it is split, of each that needs a
    /// variable.
    parts: Vec<(u32, u32)>,
    /// The variable that holds it, unless it is split.
    variable: Option<Value>,
}

struct Splitter {
    nodes: Vec<Node>,
    /// The same parts, by their parent's node and their index.
    parts: Map<(u32, u32), u32>,
    /// The node that each pointer names exactly.
    named: Table<u32>,
    /// The variables that may be split.
    roots: Vec<Value>,
}

fn run(context: &mut Context) -> bool {
    let bodies = context.calls.bodies(context.module);
    let module = &mut *context.module;
    let mut this = Splitter {
        nodes: Vec::new(),
        parts: Map::default(),
        named: Table::new(0, NONE),
        roots: Vec::new(),
    };
    for &global in &module.globals {
        if storage(module, global) == StorageClass::Private {
            this.declare(module, global);
        }
    }
    // Most shaders have no variable that could be split.
    if !has_aggregate_variables(module) {
        return false;
    }
    for &body in &bodies {
        module.walk(body, &mut |value| this.observe(module, value));
    }
    let mut replacements = Map::default();
    for root in std::mem::take(&mut this.roots) {
        let mut variables = Vec::new();
        if this.is_splittable(module, this.named.get(root.0), &mut { MOST_COPIES }) {
            let template = module.variable(root).expect("a variable").clone();
            this.split(
                module,
                root,
                this.named.get(root.0),
                template,
                &mut { MOST_COPIES },
                &mut variables,
            );
            replacements.insert(root, variables);
        } else {
            this.named.set(root.0, NONE);
        }
    }
    if replacements.is_empty() {
        return false;
    }
    module
        .globals
        .retain(|global| !replacements.contains_key(global));
    for body in bodies {
        rewrite_region(
            module,
            body,
            &mut |build, value| match build.module[value].op {
                Op::Variable(_) if this.named.get(value.0) != NONE => {
                    build.list.extend_from_slice(&replacements[&value])
                }
                Op::Access | Op::Load(_) | Op::Store(_) => this.rewrite(build, value),
                _ => build.list.push(value),
            },
        );
    }
    true
}

/// Whether some type is a pointer to a local or `Private` array or struct.
fn has_aggregate_variables(module: &Module) -> bool {
    (Type::VOID.0..module.types.count() as u32).any(|number| {
        matches!(module.types.as_pointer(Type(number)), Some((ty, StorageClass::Function | StorageClass::Private)) if is_aggregate(module, ty))
    })
}

impl Splitter {
    fn add_node(&mut self, ty: Type) -> u32 {
        self.nodes.push(Node {
            ty,
            pinned: false,
            copied_whole: false,
            parts: Vec::new(),
            variable: None,
        });
        self.nodes.len() as u32 - 1
    }

    fn declare(&mut self, module: &Module, variable: Value) {
        let ty = pointee(module, variable);
        if is_aggregate(module, ty) {
            let node = self.add_node(ty);
            self.named.set(variable.0, node);
            self.roots.push(variable);
        }
    }

    /// The node of a part, which is made when it is first asked for.
    fn part(&mut self, module: &Module, node: u32, index: u32) -> u32 {
        if let Some(&part) = self.parts.get(&(node, index)) {
            return part;
        }
        let part = self.add_node(
            module
                .types
                .part(self.nodes[node as usize].ty, index)
                .expect("an aggregate"),
        );
        self.parts.insert((node, index), part);
        self.nodes[node as usize].parts.push((index, part));
        part
    }

    /// Notes how `value` uses a candidate, or that it declares one.
    #[inline]
    fn observe(&mut self, module: &Module, value: Value) {
        match module[value].op {
            Op::Variable(_) => self.declare(module, value),
            _ if self.roots.is_empty() => {}
            Op::Access => {
                let mut node = self.named.get(module.operand(value, 0).0);
                if node == NONE {
                    return;
                }
                for &index in &module.operands(value)[1..] {
                    let ty = self.nodes[node as usize].ty;
                    // An array whose length is specialised may have any element.
                    let count = module.part_count(ty).unwrap_or(i32::MAX as u32) as u64;
                    match module
                        .constant_bits(index)
                        .filter(|&index| index < count && is_aggregate(module, ty))
                    {
                        Some(index) => node = self.part(module, node, index as u32),
                        None => return self.nodes[node as usize].pinned = true,
                    }
                }
                self.named.set(value.0, node);
            }
            Op::Load(_) | Op::Store(_) => {
                if let Some(node) = self
                    .nodes
                    .get_mut(self.named.get(module.operand(value, 0).0) as usize)
                {
                    node.copied_whole = true;
                }
            }
            op if is_opaque(op) => {
                for operand in module.operands(value) {
                    if let Some(node) = self.nodes.get_mut(self.named.get(operand.0) as usize) {
                        node.pinned = true;
                    }
                }
            }
            _ => {}
        }
    }

    /// Spends from `copies` what splitting the node would add to each whole load or store.
    fn is_splittable(&self, module: &Module, node: u32, copies: &mut u32) -> bool {
        let node = &self.nodes[node as usize];
        if node.pinned || node.parts.is_empty() {
            return false;
        }
        let cost = if node.copied_whole {
            module.part_count(node.ty).unwrap_or(u32::MAX)
        } else {
            0
        };
        let affordable = cost <= MOST_PARTS_COPIED.min(*copies);
        *copies -= if affordable { cost } else { 0 };
        affordable
    }

    /// Adds to `variables` those that hold `node`, which is a part of `root`. `template` has the
    /// name, qualifiers and initialiser of that part.
    fn split(
        &mut self,
        module: &mut Module,
        root: Value,
        node: u32,
        template: Variable,
        copies: &mut u32,
        variables: &mut Vec<Value>,
    ) {
        let ty = self.nodes[node as usize].ty;
        let copied_whole = self.nodes[node as usize].copied_whole;
        if !self.is_splittable(module, node, copies) {
            let variable =
                module.add_variable(template, ty, storage(module, root), module[root].loc);
            self.nodes[node as usize].variable = Some(variable);
            return variables.push(variable);
        }
        // A whole copy touches every part, named or not.
        if copied_whole {
            for index in 0..module.part_count(ty).unwrap_or(0) {
                let part = self.part(module, node, index);
                self.nodes[part as usize].copied_whole = true;
            }
        }
        sort_by_number(&mut self.nodes[node as usize].parts, &|part| part.0.into());
        for (index, part) in self.nodes[node as usize].parts.clone() {
            let mut variable = template.clone();
            match module.types.members(ty).get(index as usize) {
                Some(member) => {
                    variable.name = [&template.name, ".", &member.name].concat().into();
                    variable.qualifiers.traits |= member.qualifiers.traits;
                    variable.qualifiers.format =
                        member.qualifiers.format.or(variable.qualifiers.format);
                }
                None => variable.name = format!("{}[{index}]", template.name).into(),
            }
            let op = Op::Extract(index);
            let part_type = self.nodes[part as usize].ty;
            if let (Some(whole), Some(debug)) = (template.source, &mut module.debug) {
                variable.source = Some(debug.part(whole, index, part_type));
            }
            variable.initializer = template
                .initializer
                .and_then(|whole| match module[whole].op {
                    Op::Construct => module.operands(whole).get(index as usize).copied(),
                    _ => module
                        .fold(op, part_type, &[whole])
                        .or_else(|| module.specialise(op, part_type, &[whole])),
                });
            self.split(module, root, part, variable, copies, variables);
        }
    }

    /// Appends what takes the place of an access, a load or a store.
    fn rewrite(&mut self, build: &mut Builder, value: Value) {
        let pointer = build.module.operand(value, 0);
        let mut node = self.named.get(pointer.0);
        if node == NONE {
            self.named.set(value.0, NONE);
            return build.list.push(value);
        }
        match build.module[value].op {
            Op::Access => {
                // Follow the indices down to a variable, and start from there. An access that ends
                // above the variables goes, and its users find the node through `named`.
                let count = build.module.operands(value).len();
                for at in 1..count {
                    let index = build
                        .module
                        .constant_bits(build.module.operands(value)[at])
                        .expect("a split level has constant indices");
                    node = self.parts[&(node, index as u32)];
                    let Some(variable) = self.nodes[node as usize].variable else {
                        continue;
                    };
                    if at + 1 == count {
                        return build.module.replace(value, variable);
                    }
                    let mut operands = build.module.operands(value).to_vec();
                    operands[at] = variable;
                    build.module.set_operands(value, &operands[at..]);
                    self.named.set(value.0, NONE);
                    return build.list.push(value);
                }
            }
            Op::Load(_) => {
                let whole = self.load(build, value, node);
                build.module.replace(value, whole);
            }
            _ => self.store(build, value, node, build.module.operand(value, 1)),
        }
    }

    /// Loads each variable under `node`, and builds the whole from them.
    fn load(&self, build: &mut Builder, original: Value, node: u32) -> Value {
        let node = &self.nodes[node as usize];
        if let Some(variable) = node.variable {
            let load = build.module.add(
                build.module[original].op,
                node.ty,
                &[variable],
                Flags::NONE,
                build.loc,
            );
            build.list.push(load);
            return load;
        }
        let parts: Vec<Value> = node
            .parts
            .iter()
            .map(|&(_, part)| self.load(build, original, part))
            .collect_vec();
        build.add(Op::Construct, node.ty, &parts)
    }

    /// Stores each part of `value` to its variable under `node`.
    fn store(&self, build: &mut Builder, original: Value, node: u32, value: Value) {
        let node = &self.nodes[node as usize];
        if let Some(variable) = node.variable {
            build.add(build.module[original].op, Type::VOID, &[variable, value]);
            return;
        }
        for &(index, part) in &node.parts {
            let part_value = build.extract(value, index);
            self.store(build, original, part, part_value);
        }
    }
}
