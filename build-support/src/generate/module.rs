//! A generated module: its shaders, its types and its constants.

use shaderkiln_compiler::Stage;
use shaderkiln_compiler::info::{Constant, ShaderInfo, SpecConstant};
use shaderkiln_ir::lean::CollectVec;

use super::constants::{Constants, interface};
use super::convert::{Converter, Use};
use super::literal::code;
use super::mapped::mapped_struct;
use super::names::{Scope, screaming_case};
use super::rivals::{Place, Wanted, assign_names};
use super::spelling::Speller;
use super::structs::StructWriter;
use super::types::{Role, StructId, Type};
use super::variants::variant_key;
use super::{Built, Generator};
use crate::compile::CompiledStage;
use crate::declaration::ModuleHeader;
use crate::interner::Interner;

/// The names that generated code needs for itself among a module's types.
const RESERVED: &[&str] = &[
    "Default",
    "Option",
    "__shaderkiln",
    "bindings",
    "bool",
    "core",
    "f32",
    "f64",
    "i16",
    "i32",
    "i64",
    "i8",
    "locations",
    "u16",
    "u32",
    "u64",
    "u8",
    "usize",
];

/// rustc's own lints pass over what a macro of another crate gives. The Builder allows them.
const LINTS: &str = "#![cfg_attr(clippy, allow(clippy::all, clippy::nursery, clippy::pedantic))]";

/// What the stages of a module need of it.
#[derive(Default)]
struct Needs<'a> {
    /// Each as often as it is used.
    structs: Vec<(Use, Place)>,
    constants: Vec<(&'a Constant, Type, Place)>,
}

/// The info of each stage of each variant, and where that is.
pub(super) fn all_stages(built: &Built) -> Vec<(&ShaderInfo, Place)> {
    let mut all = Vec::new();
    for (variant, output) in built.outputs.iter().enumerate() {
        for stage in &output.stages {
            let place = Place {
                rules: None,
                stage: stage.info.stage,
                variant,
            };
            all.push((&stage.info, place));
        }
    }
    all
}

impl Generator<'_> {
    /// `shaders` has an expression for each stage of each variant.
    pub(super) fn module(
        &mut self,
        header: &ModuleHeader,
        built: &Built,
        shaders: &[Vec<String>],
    ) -> String {
        let plan = &built.plan;
        let mut sources = Vec::new();
        for input in &plan.units[0].inputs {
            sources.push(code(&input.name));
        }
        let mut items = format!("//! Compiled from {}.\n{LINTS}\n", sources.join(", "));

        let mut scope = Scope::reserving(RESERVED);
        // Constants and statics have names apart from those of types.
        let mut values = Scope::default();
        if !plan.matrix.axes.is_empty() {
            scope.claim("Variant");
            items += &variant_key(&mut scope, &plan.matrix, shaders, plan.is_pipeline);
        } else if let [stages] = shaders {
            items += &statics(built, stages, &mut values);
        }
        #[cfg(feature = "cpu")]
        if let Some(functions) = super::functions::functions(&built.outputs[0].stages[0]) {
            scope.claim("functions");
            items += &functions;
        }
        items += &interface(built, &mut values);

        let needs = self.needs(built);
        let ids = self.name_structs(&needs.structs, built, &mut scope);
        for &id in &ids {
            items += &self.define(id, header, built);
        }
        // The shader's constants may be of those types.
        let mut constants = Constants::default();
        for (constant, ty, place) in &needs.constants {
            constants.export(constant, ty, *place, self.speller(built));
        }
        items + &constants.write(built, &mut values)
    }

    /// Interns the structs that the module needs, and finds its constants.
    fn needs<'b>(&mut self, built: &'b Built) -> Needs<'b> {
        let plan = &built.plan;
        let mut needs = Needs::default();
        for &(info, place) in &all_stages(built) {
            let mut converter = Converter::new(&mut self.structs, info, &plan.style, &plan.choices);
            converter.blocks();
            if info.stage == Stage::Vertex {
                converter.vertex();
            }
            let constants = shared_constants(&built.outputs[place.variant].stages);
            let own = || info.spec_constants.iter().collect_vec();
            converter.spec_constants(&constants.unwrap_or_else(own));
            converter.exported_structs();
            for constant in &info.constants {
                let ty = converter.constant(constant);
                needs.constants.push((constant, ty, place));
            }
            for &used in &converter.used {
                let rules = used.rules;
                needs.structs.push((used, Place { rules, ..place }));
            }
        }
        needs
    }

    /// Gives each of the `used` structs its name in this module, and lists each once.
    fn name_structs(
        &mut self,
        used: &[(Use, Place)],
        built: &Built,
        scope: &mut Scope,
    ) -> Vec<StructId> {
        let list = &mut self.structs.list;
        let mut declared = Interner::default();
        for (it, _) in used {
            if it.rules.is_some() && !it.is_exported {
                declared.insert(&list[it.id].definition.name);
            }
        }
        let mut ids = Vec::new();
        let mut wanted = Vec::new();
        let mut seen = Interner::default();
        let mut taken = Interner::default();
        for is_exported in [false, true] {
            for &(it, place) in used {
                if it.is_exported != is_exported || !seen.insert(&it.id) {
                    continue;
                }
                let definition = &list[it.id].definition;
                let mut name = definition.name.clone();
                // The shader's own structs keep their names. `Vertex` and `SpecConstants` give way.
                if matches!(
                    definition.role,
                    Role::Vertex { .. } | Role::SpecConstants(_)
                ) && declared.get(&name).is_some()
                {
                    name.push('_');
                }
                // One that is only exported gives way to them all, so exporting renames nothing.
                if !is_exported {
                    taken.insert(&name);
                } else if let (Some(rules), Some(_)) = (it.rules, taken.get(&name)) {
                    name += &format!("{rules:?}");
                }
                ids.push(it.id);
                wanted.push(Wanted { name, place });
            }
        }
        let names = assign_names(&wanted, &built.plan.matrix, scope, str::to_owned);
        for (index, name) in names.iter().enumerate() {
            list[ids[index]].name = name.clone();
        }
        ids
    }

    /// Defines a struct, or exports it again from the earlier module that did.
    fn define(&mut self, id: StructId, header: &ModuleHeader, built: &Built) -> String {
        let known = &self.structs.list[id];
        let name = &known.name;
        if let Some(home) = &known.home {
            return format!("#[doc(inline)]\npub use super::{home} as {name};\n");
        }
        let speller = self.speller(built);
        let definition = &known.definition;
        let items = match &definition.mapping {
            Some(mapping) => mapped_struct(speller, name, definition, mapping),
            None => {
                let writer = StructWriter {
                    speller,
                    name,
                    definition,
                };
                let items = writer.write();
                self.checks += &writer.checks();
                items
            }
        };
        if !header.is_conditional {
            self.structs.list[id].home = Some(format!("{}::{name}", header.name));
        }
        items
    }

    fn speller<'b>(&'b self, built: &'b Built) -> Speller<'b> {
        Speller {
            structs: &self.structs,
            style: &built.plan.style,
        }
    }
}

/// `SHADER`, or a static for each of the linked `shaders` and `STAGES`.
fn statics(built: &Built, shaders: &[String], scope: &mut Scope) -> String {
    if !built.plan.is_pipeline {
        scope.claim("SHADER");
        let shader = &shaders[0];
        return format!("/// The shader.\npub static SHADER: __shaderkiln::Shader = {shader};\n");
    }
    scope.claim("STAGES");
    let stages = &built.outputs[0].stages;
    let mut items = String::new();
    let mut all = String::new();
    for (index, stage) in stages.iter().enumerate() {
        let name = scope.claim(&stage_name(stage, stages));
        items += &format!(
            "/// The {} shader, from {}.\npub static {name}: __shaderkiln::Shader = {};\n",
            stage.info.stage.description(),
            code(&stage.name),
            shaders[index]
        );
        all += &format!("&{name}, ");
    }
    format!(
        "{items}/// Every stage, in pipeline order.\n\
         pub static STAGES: [&__shaderkiln::Shader; {}] = [{all}];\n",
        stages.len()
    )
}

/// `RMISS`; or if `all` has several of its stage, `RMISS_SHADOW` for `shadow.rmiss`.
fn stage_name(it: &CompiledStage, all: &[CompiledStage]) -> String {
    let stage = it.info.stage;
    let name = stage.extension().to_uppercase();
    let is_rival = |other: &CompiledStage| other.info.stage == stage && !std::ptr::eq(it, other);
    if !all.iter().any(is_rival) {
        return name;
    }
    let file = it.name.rsplit(['/', '\\']).next().unwrap_or_default();
    let stem = file.split('.').next().unwrap_or_default();
    format!("{name}_{}", screaming_case(stem))
}

/// The specialisation constants of all the stages, unless two stages mean different things by one
/// id or one name.
fn shared_constants(stages: &[CompiledStage]) -> Option<Vec<&SpecConstant>> {
    let mut all: Vec<&SpecConstant> = Vec::new();
    let mut ids = Interner::default();
    let mut names = Interner::default();
    for stage in stages {
        for it in &stage.info.spec_constants {
            match all.get(ids.number(&it.id)) {
                None if names.insert(&it.name) => all.push(it),
                // By their bits, as a NaN is equal to nothing.
                Some(known)
                    if known.name == it.name
                        && known.type_name == it.type_name
                        && known.default_bits == it.default_bits => {}
                _ => return None,
            }
        }
    }
    Some(all)
}
