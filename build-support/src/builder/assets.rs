//! The Builder's shaders by name: for a program to look up, and as files for an engine to load.

use std::path::Path;

use crate::compile::CompiledStage;
use crate::declaration::INLINE_NAME;
use crate::generate::names::{plain, spell};
use crate::generate::{Built, literal};
use crate::interner::Interner;

/// One stage of one variant of a module.
pub(crate) struct Asset<'a> {
    /// Its source's path, and then whatever tells it from others of that source.
    pub name: String,
    pub stage: &'a CompiledStage,
    /// An expression of type `&Shader`, for a module beside its own.
    shader: String,
    module: &'a str,
}

/// Every shader, sorted by name.
pub(crate) fn assets(all: &[Built]) -> Vec<Asset<'_>> {
    let mut assets = Vec::new();
    for built in all.iter().filter(|built| !built.plan.is_header()) {
        let Some(header) = &built.plan.module else {
            continue;
        };
        for (variant, output) in built.outputs.iter().enumerate() {
            for (index, stage) in output.stages.iter().enumerate() {
                assets.push(Asset {
                    name: name(built, &header.name, variant, stage),
                    stage,
                    shader: shader(built, &header.name, variant, index),
                    module: &header.name,
                });
            }
        }
    }
    // A source may serve several modules, and several stages of one.
    tell_apart(&mut assets, &mut |it| plain(it.module).to_owned());
    tell_apart(&mut assets, &mut |it| {
        it.stage.info.stage.extension().to_owned()
    });
    let mut count = 0;
    tell_apart(&mut assets, &mut |_| {
        count += 1;
        count.to_string()
    });
    assets.sort_by(|a, b| a.name.cmp(&b.name));
    assets
}

fn name(built: &Built, module: &str, variant: usize, stage: &CompiledStage) -> String {
    let mut inputs = built.plan.units[variant].inputs.iter();
    let mut name = stage.name.clone();
    if name == INLINE_NAME || !inputs.any(|input| input.name == name) {
        name = format!("{}.{}", plain(module), stage.info.stage.extension());
    }
    let matrix = &built.plan.matrix;
    for (axis, &choice) in matrix.axes.iter().zip(&matrix.variants[variant]) {
        let value = axis.values[choice].as_deref().unwrap_or("off");
        let value = spell(&format!("_{value}"));
        name += &format!(".{}-{}", axis.name, &value[1..]);
    }
    name
}

fn shader(built: &Built, module: &str, variant: usize, stage: usize) -> String {
    match (built.plan.matrix.axes.is_empty(), built.plan.is_pipeline) {
        (true, false) => format!("&super::{module}::SHADER"),
        (true, true) => format!("super::{module}::STAGES[{stage}]"),
        (false, false) => format!("super::{module}::Variant::ALL[{variant}].shader().unwrap()"),
        (false, true) => {
            format!("super::{module}::Variant::ALL[{variant}].stages().unwrap()[{stage}]")
        }
    }
}

/// Adds a `suffix` to every name that several have, so that none answers to it by chance.
fn tell_apart(assets: &mut [Asset<'_>], suffix: &mut dyn FnMut(&Asset<'_>) -> String) {
    let mut names = Interner::default();
    let mut repeated = Interner::default();
    for asset in assets.iter() {
        if !names.insert(&asset.name) {
            repeated.insert(&asset.name);
        }
    }
    for asset in assets {
        if repeated.get(&asset.name).is_some() {
            asset.name = format!("{}.{}", asset.name, suffix(asset));
        }
    }
}

/// The module `name`, which lists `assets`. `runtime` is the name of the run-time crate.
pub(crate) fn index(name: &str, runtime: &str, assets: &[Asset<'_>]) -> String {
    let count = assets.len();
    let mut entries = String::new();
    for asset in assets {
        entries += &format!("({}, {}),\n", literal::string(&asset.name), asset.shader);
    }
    format!(
        "/// Every shader of one Builder.
        #[allow(dead_code, unreachable_pub, clippy::all, clippy::pedantic, clippy::restriction)]
        pub mod {name} {{
            /// Each shader after its name, in the order of the names.
            pub static ALL: [(&str, &::{runtime}::Shader); {count}] = [{entries}];

            /// The shader with this name, which is its source's path from the crate's root.
            pub fn find(name: &str) -> ::core::option::Option<&'static ::{runtime}::Shader> {{
                let index = ALL.binary_search_by(|entry| entry.0.cmp(name)).ok()?;
                ::core::option::Option::Some(ALL[index].1)
            }}
        }}\n"
    )
}

impl Asset<'_> {
    /// Where its `.spv` file lies in a folder of them: as its source does in one of `dirs`, or else
    /// at the top.
    pub fn file_name(&self, dirs: &[String]) -> String {
        let path = Path::new(&self.name);
        let mut below = dirs.iter().filter_map(|dir| path.strip_prefix(dir).ok());
        let is_inside = |it: &&Path| it.is_relative() && it.iter().all(|part| part != "..");
        let alone = Path::new(path.file_name().unwrap_or_default());
        format!("{}.spv", below.find(is_inside).unwrap_or(alone).display())
    }
}
