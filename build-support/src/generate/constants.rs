//! A module's constants: its workgroup size, bindings and locations, and those that it exports.

use shaderkiln_compiler::Stage;
use shaderkiln_compiler::info::{Constant, ScalarKind, ShaderInfo};

use super::Built;
use super::literal::{self, code};
use super::module::all_stages;
use super::names::{Scope, screaming_case};
use super::rivals::{Place, Wanted, assign_names};
use super::spelling::Speller;
use super::types::Type;
use crate::interner::Interner;
use crate::settings::Named;

/// Constants that have yet to get their names. Equal ones of several stages or variants are one.
#[derive(Default)]
pub(super) struct Constants {
    seen: Interner,
    wanted: Vec<Wanted>,
    docs: Vec<String>,
    definitions: Vec<Definition>,
}

#[derive(Hash)]
enum Definition {
    /// `Type = value`
    Own(String),
    /// The path of another constant.
    Alias(String),
}

impl Constants {
    fn add(&mut self, name: &str, place: Place, doc: String, definition: Definition) {
        if self.seen.insert(&(name, &doc, &definition)) {
            let name = name.to_owned();
            self.wanted.push(Wanted { name, place });
            self.docs.push(doc);
            self.definitions.push(definition);
        }
    }

    /// Adds a `constant` of the shader's, with the type that was chosen for it.
    pub fn export(&mut self, constant: &Constant, ty: &Type, place: Place, speller: Speller<'_>) {
        let mut bits = 0;
        for &byte in constant.little_endian.iter().take(8).rev() {
            bits = bits << 8 | u64::from(byte);
        }
        let definition = match *ty {
            // By itself it is in no buffer, and is of most use in an `if`.
            Type::Vector(scalar, 1) if scalar.kind == ScalarKind::Bool => {
                format!("bool = {}", bits != 0)
            }
            Type::Vector(scalar, 1) => {
                format!("{} = {}", speller.ty(ty), speller.value(scalar, bits))
            }
            // Bytes serve every kind of vector and struct alike, and the user's own types too.
            _ => format!(
                "{} = __shaderkiln::constant({}, {})",
                speller.ty(ty),
                literal::bytes(&constant.little_endian),
                literal::bytes(&constant.big_endian)
            ),
        };
        let member = &constant.member;
        let glsl = code(&format!("{} {}", member.type_name, member.name));
        let doc = format!("The shader's {glsl}.");
        self.add(&member.name, place, doc, Definition::Own(definition));
    }

    /// Their items, with names that are free in `scope`.
    pub fn write(&self, built: &Built, scope: &mut Scope) -> String {
        let names = assign_names(&self.wanted, &built.plan.matrix, scope, screaming_case);
        let mut items = String::new();
        for (index, name) in names.iter().enumerate() {
            let doc = &self.docs[index];
            items += &match &self.definitions[index] {
                Definition::Own(rest) => format!("/// {doc}\npub const {name}: {rest};\n"),
                Definition::Alias(path) => format!("/// {doc}\npub use {path} as {name};\n"),
            };
        }
        items
    }
}

/// `WORKGROUP_SIZE`, `bindings` and `locations`, as far as the module has them.
pub(super) fn interface(built: &Built, values: &mut Scope) -> String {
    let mut bindings = Constants::default();
    let mut locations = Constants::default();
    for &(info, place) in &all_stages(built) {
        for it in &info.descriptors {
            let set = it.set;
            let binding = it.binding;
            let doc = format!("{}: set {set}, binding {binding}.", code(&it.name));
            // The run-time crate's `bindings.rs` has these.
            let definition = if set < 4 && binding < 16 {
                Definition::Alias(format!("super::__shaderkiln::set{set}::B{binding}"))
            } else {
                let ty = "super::__shaderkiln::Binding";
                Definition::Own(format!("{ty} = {ty}::new({set}, {binding})"))
            };
            bindings.add(&it.name, place, doc, definition);
        }
        if info.stage == Stage::Vertex {
            for it in &info.inputs {
                let definition = Definition::Own(format!("u32 = {}", it.location));
                locations.add(&it.name, place, code(&it.name), definition);
            }
        }
    }

    let mut items = String::new();
    if let Some(size) = workgroup_size(built) {
        values.claim("WORKGROUP_SIZE");
        items += &format!(
            "/// The size of a workgroup.\npub const WORKGROUP_SIZE: [u32; 3] = {size:?};\n"
        );
    }
    if !bindings.wanted.is_empty() {
        items += &format!(
            "/// Where each descriptor is bound.\n\
             pub mod bindings {{\n{}}}\n",
            bindings.write(built, &mut Scope::default())
        );
    }
    if !locations.wanted.is_empty() {
        items += &format!(
            "/// The first location of each vertex input.\npub mod locations {{\n{}}}\n",
            locations.write(built, &mut Scope::default())
        );
    }
    items
}

/// The size, if every stage that has workgroups has the same fixed one.
fn workgroup_size(built: &Built) -> Option<[u32; 3]> {
    let mut common = None;
    for &(info, place) in &all_stages(built) {
        let Some(size) = info.workgroup_size else {
            continue;
        };
        let specialized = &built.plan.units[place.variant].settings.specialize;
        if *common.get_or_insert(size) != size || !has_fixed_workgroups(info, specialized) {
            return None;
        }
    }
    common
}

/// Whether the declaration itself has chosen every constant that sizes a workgroup, if any does.
fn has_fixed_workgroups(info: &ShaderInfo, specialized: &Named) -> bool {
    for side in &info.spec_workgroup_size {
        let Some(side) = side else {
            continue;
        };
        for constant in &side.constants {
            let mut chosen = specialized.0.iter();
            if !chosen.any(|(name, _)| *name == constant.name || name.parse() == Ok(constant.id)) {
                return false;
            }
        }
    }
    true
}
