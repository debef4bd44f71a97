//! The user-defined inputs and outputs of a stage, and the check that each input has its output.

use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Traits, Type, TypeKind, Value};

use crate::calls::Calls;
use crate::edit::storage;
use crate::remove_dead_variables::used_pointers;

/// A variable, or a member of a block.
#[derive(Clone)]
pub struct Varying {
    pub variable: Value,
    pub name: String,
    /// Without the dimension that counts vertices.
    pub ty: Type,
    pub location: u32,
    pub locations: u32,
    pub component: u32,
    pub traits: Traits,
    /// It is all of its variable, and no block.
    pub is_whole: bool,
    /// It is whole, and no decoration ties it to its place.
    pub is_free: bool,
}

impl Varying {
    pub fn starts_with(&self, other: &Varying) -> bool {
        (self.location, self.component) == (other.location, other.component)
    }

    pub fn overlaps(&self, other: &Varying) -> bool {
        let is_packed = |varying: &Varying| varying.ty.is_scalar_or_vector();
        if is_packed(self) && is_packed(other) {
            return self.starts_with(other);
        }
        self.location < other.location.saturating_add(other.locations)
            && other.location < self.location.saturating_add(self.locations)
    }
}

/// The inputs or outputs that have locations.
pub fn list(module: &mut Module, class: StorageClass) -> Vec<Varying> {
    let mut found = Vec::new();
    for variable in module.globals.clone() {
        if storage(module, variable) != class {
            continue;
        }
        let (ranges, ty) = (module.location_ranges(variable), module.per_vertex_type(variable));
        let declared = module.variable(variable).expect("a variable");
        let block = module.types.as_struct(module.types.without_arrays(ty)).filter(|definition| definition.block);
        for (at, &(location, locations)) in ranges.iter().enumerate() {
            let member = block.and_then(|block| block.members.get(at));
            let (name, ty, own) = match member {
                Some(member) if module.types.as_struct(ty).is_some() => (&member.name, member.ty, &member.qualifiers),
                _ => (&declared.name, ty, &declared.qualifiers),
            };
            found.push(Varying {
                variable,
                name: name.clone(),
                ty,
                location,
                locations,
                component: own.component.unwrap_or(0),
                traits: declared.qualifiers.traits | member.map_or(Traits::NONE, |member| member.qualifiers.traits),
                is_whole: block.is_none(),
                is_free: block.is_none() && own.decorations.is_empty(),
            });
        }
    }
    found
}

/// Adds an error for each input that disagrees with the output at its place, or that is used and has none.
pub fn check(producer: &mut Module, consumer: &mut Module, errors: &mut Vec<Diagnostic>) {
    let outputs = list(producer, StorageClass::Output);
    let used = used_pointers(consumer, &Calls::new(consumer).bodies(consumer));
    let (from, to) = (producer.info.stage.description(), consumer.info.stage.description());
    for input in list(consumer, StorageClass::Input) {
        let (name, at) = (&input.name, place(&input));
        let here = consumer[input.variable].loc;
        let counterpart = outputs.iter().find(|output| output.starts_with(&input));
        let (problem, output) = match counterpart {
            Some(output) if !same_type(producer, output.ty, consumer, input.ty) => {
                let (given, taken) = (type_name(producer, output, false), type_name(consumer, &input, true));
                let differing = if given == taken { " with other members" } else { "" };
                (format!("is `{taken}`, but the {from} shader's output at {at} is `{given}`{differing}"), Some(output))
            }
            Some(output) if (output.traits.0 ^ input.traits.0) & (Traits::PATCH | Traits::PER_PRIMITIVE).0 != 0 => {
                (format!("and the {from} shader's output at {at} differ in `patch` or `perprimitiveEXT`"), Some(output))
            }
            None if used.get(input.variable.0) => {
                let meant = outputs.iter().find(|output| output.name == *name);
                let near = meant.or_else(|| outputs.iter().find(|output| output.overlaps(&input)));
                (format!("is at {at}, where the {from} shader has no output"), near)
            }
            _ => continue,
        };
        let error = Diagnostic::error(here, format!("the {to} shader's input `{name}` {problem}"));
        errors.push(match output {
            Some(output) => error.with_label(
                producer[output.variable].loc,
                format!("the output `{}` is at {}", output.name, place(output)),
            ),
            None => error.with_label(producer[producer.entry].loc, format!("the {from} shader")),
        });
    }
}

fn place(varying: &Varying) -> String {
    match varying.component {
        0 => format!("location {}", varying.location),
        component => format!("location {}, component {component}", varying.location),
    }
}

fn type_name<'a>(module: &'a Module, varying: &Varying, is_input: bool) -> &'a str {
    let interface = &module.info.interface;
    let mut declared = if is_input { &interface.inputs } else { &interface.outputs }.iter();
    let found = declared.find(|found| (found.location, found.component) == (varying.location, varying.component));
    found.map_or("a block", |found| &found.type_name)
}

/// Whether types of two modules have the same shape. Names do not count.
fn same_type(one: &mut Module, a: Type, other: &mut Module, b: Type) -> bool {
    match (one.types.kind(a), other.types.kind(b)) {
        (TypeKind::Array { element: x, length: m, .. }, TypeKind::Array { element: y, length: n, .. }) => {
            let count =
                |module: &mut Module, length| module.default_value(length).and_then(|n| module.constant_bits(n));
            m.and_then(|m| count(one, m)) == n.and_then(|n| count(other, n)) && same_type(one, x, other, y)
        }
        (TypeKind::Struct(_), TypeKind::Struct(_)) => {
            let count = one.types.members(a).len();
            count == other.types.members(b).len()
                && (0..count)
                    .all(|at| same_type(one, one.types.members(a)[at].ty, other, other.types.members(b)[at].ty))
        }
        (TypeKind::Pointer { .. }, TypeKind::Pointer { .. }) => true,
        _ => a.is_numeric() && a == b,
    }
}
