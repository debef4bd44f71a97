//! The user-defined inputs and outputs of a stage.

use shaderkiln_ir::lean::Map;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Traits, Type, TypeKind, Value};

use crate::edit::{storage, types_holding};

/// A location, and a component in it.
pub type Place = (u32, u32);

/// A variable, or a member of a block.
#[derive(Clone)]
pub struct Varying {
    pub variable: Value,
    pub name: String,
    /// Without the dimension that counts vertices.
    pub ty: Type,
    pub location: u32,
    /// How many locations it takes when no specialisation constant is set.
    pub locations: u32,
    pub component: u32,
    pub traits: Traits,
    /// It is all of its variable, and no block.
    pub is_whole: bool,
    /// It is whole, and no decoration ties it to its place.
    pub is_free: bool,
    /// A specialisation constant sizes it, so it may grow into the locations after it.
    pub can_grow: bool,
}

impl Varying {
    pub fn place(&self) -> Place {
        (self.location, self.component)
    }
}

/// The inputs or outputs that have locations.
pub fn list(module: &mut Module, class: StorageClass) -> Vec<Varying> {
    let is_specialised = |ty: Type| match module.types.kind(ty) {
        TypeKind::Array {
            length: Some(length),
            ..
        } => module.is_specialised(length),
        _ => false,
    };
    let can_grow = types_holding(module, &is_specialised);
    let mut found = Vec::new();
    for variable in module.globals.clone() {
        if storage(module, variable) != class {
            continue;
        }
        let ranges = module.location_ranges(variable);
        let ty = module.per_vertex_type(variable);
        let declared = module.variable(variable).expect("a variable");
        let block = module
            .types
            .as_struct(module.types.without_arrays(ty))
            .filter(|definition| definition.block);
        // A block has a range for each member, and any other variable has one.
        for (at, &(location, locations)) in ranges.iter().enumerate() {
            let member = block.and_then(|block| block.members.get(at));
            let (name, ty, own) = match member {
                Some(member) if module.types.as_struct(ty).is_some() => {
                    (&member.name, member.ty, &member.qualifiers)
                }
                _ => (&declared.name, ty, &declared.qualifiers),
            };
            found.push(Varying {
                variable,
                name: name.owned(),
                ty,
                location,
                locations,
                component: own.component.unwrap_or(0),
                traits: declared.qualifiers.traits
                    | member.map_or(Traits::NONE, |member| member.qualifiers.traits),
                is_whole: block.is_none(),
                is_free: block.is_none() && own.decorations.is_empty(),
                can_grow: !ty.is_numeric() && can_grow[ty.index()],
            });
        }
    }
    found
}

/// Finds `varyings` by where they start, which is how Vulkan pairs an input with an output.
pub fn by_place(varyings: &[Varying]) -> Map<Place, &Varying> {
    varyings
        .iter()
        .rev()
        .map(|varying| (varying.place(), varying))
        .collect()
}
