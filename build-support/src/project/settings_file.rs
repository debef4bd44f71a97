//! `shaderkiln.toml`: the keys of `[package.metadata.shaderkiln]`, and a `[[shader]]` table for each
//! declaration.

use std::path::PathBuf;

use super::{Crate, Message};
use crate::Error;
use crate::compile::Caller;
use crate::declaration::{Declaration, ModuleHeader};
use crate::manifest::{Manifest, Package};
use crate::value::Value;

/// The folder of `path`, with the settings in that file if there is one.
pub(super) fn load(path: PathBuf) -> Crate {
    let mut package = Package::bare(path.parent().unwrap_or(&path).to_owned());
    let mut errors = Vec::new();
    let file = Manifest::read_file(path.clone()).unwrap_or_else(|error| {
        errors.push(error);
        None
    });
    if let Some(file) = &file {
        let layer = file.document.table().unwrap_or_default();
        let applied = package.settings.apply(layer, "", &["shader"]);
        errors.extend(applied.err().map(|error| file.locate(error)));
    }
    let mut folder = Crate::new("", package);
    if let Some(file) = &file
        && let Some(tables) = file.document.get(&["shader"])
    {
        for table in tables.list().unwrap_or(std::slice::from_ref(tables)) {
            let declared =
                declaration(table).and_then(|it| folder.declare(it, Caller::Builder, None));
            errors.extend(declared.err().map(|error| file.locate(error)));
        }
    }
    let problems = errors.iter().map(|error| Message::from_error(error, &path));
    folder.problems.extend(problems);
    folder
}

fn declaration(table: &Value) -> Result<Declaration, Error> {
    let options = table.table()?.iter().filter(|entry| entry.key != "path");
    let Some(sources) = table.get(&["path"]) else {
        return Err(table.expected("`path`, with a file or a list of files to link"));
    };
    Ok(Declaration {
        // No Rust is generated, but only a module may have variants.
        module: Some(ModuleHeader::new("shader".to_owned())),
        sources: sources.clone(),
        options: options.cloned().collect(),
    })
}
