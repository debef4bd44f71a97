//! Turns compiled shaders into the text of Rust. It does no I/O, and its output depends on nothing
//! but its input.
//!
//! The code must compile in every edition and without `std`, and must hold no `unsafe`. It calls
//! the run-time crate `__shaderkiln`. rustc goes through all of it again at every edit of the
//! user's crate, so it should have few items and short expressions.

// What the compiler reports becomes Rust in two ways. `shaders` and `pack` write it as data.
// `convert` and `vertex` choose `types` for it, which `module` names and `spelling` spells in
// `structs`, `mapped` and `constants`.
mod constants;
mod convert;
#[cfg(feature = "cpu")]
mod functions;
pub(crate) mod literal;
mod mapped;
mod module;
pub(crate) mod names;
mod pack;
mod rivals;
mod runs;
mod shaders;
mod spelling;
mod structs;
mod types;
mod variants;
mod vertex;

use std::mem;

use crate::compile::Compiled;
use crate::declaration::Plan;
use shaders::Storage;
use types::Structs;

/// A declaration, compiled.
pub(crate) struct Built {
    pub plan: Plan,
    /// One for each variant.
    pub outputs: Vec<Compiled>,
    /// For each variant, how to compile it again; empty without hot reload.
    pub recipes: Vec<Vec<u8>>,
}

impl Built {
    /// With nothing compiled yet.
    pub fn new(plan: Plan) -> Built {
        Built {
            plan,
            outputs: Vec::new(),
            recipes: Vec::new(),
        }
    }
}

/// Gives an expression of type `&[u8; N]` with these bytes.
type Embed<'a> = dyn FnMut(&[u8]) -> String + 'a;

/// Writes the declarations of one macro call or one Builder. Modules that it writes are siblings,
/// and share types.
pub(crate) struct Generator<'a> {
    embed: &'a mut Embed<'a>,
    structs: Structs,
    /// Statements for rustc to evaluate, somewhere in the next body.
    pub checks: String,
}

impl<'a> Generator<'a> {
    pub fn new(embed: &'a mut Embed<'a>) -> Self {
        Generator {
            embed,
            structs: Structs::default(),
            checks: String::new(),
        }
    }

    /// What stands between the braces of a module, or of a block that gives the shader. The caller
    /// adds the `use` that names the run-time crate.
    pub fn body(&mut self, built: &Built) -> String {
        let mut storage = Storage::new(self.embed, built.outputs.len() > 1);
        let mut shaders: Vec<Vec<String>> = Vec::new();
        if !built.plan.is_header() {
            for (variant, output) in built.outputs.iter().enumerate() {
                let recipe = built.recipes.get(variant).map_or(&[][..], Vec::as_slice);
                let mut stages = Vec::new();
                for stage in &output.stages {
                    stages.push(storage.shader(stage, recipe));
                }
                shaders.push(stages);
            }
        }
        let Storage { code, facts, .. } = storage;
        if let Some(header) = &built.plan.module {
            let items = self.module(header, built, &shaders);
            return items + &code + &self.with_checks(&facts);
        }
        let items = self.with_checks(&facts);
        // An expression has no variants.
        let count = shaders[0].len();
        let stages = shaders[0].join(", ");
        if built.plan.is_pipeline {
            format!("{items}static STAGES: [__shaderkiln::Shader; {count}] = [{stages}]; STAGES")
        } else {
            format!("{items}static SHADER: __shaderkiln::Shader = {stages}; SHADER")
        }
    }

    /// A static for each of `facts`. The first takes in the checks, as an item of their own would
    /// cost more than they do.
    fn with_checks(&mut self, facts: &[String]) -> String {
        let mut checks = mem::take(&mut self.checks);
        if facts.is_empty() {
            return format!("const _: () = {{\n{checks}}};\n");
        }
        let mut items = String::new();
        for arguments in facts {
            items += &format!("__shaderkiln::__facts!({arguments}, {{\n{checks}}});\n");
            checks.clear();
        }
        items
    }
}
