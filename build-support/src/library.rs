//! Shader libraries: crates whose headers others reach as `#include <crate_name/header.glsl>`.
//!
//! A library with a `links` key announces its folder from its build script. Cargo tells that to the
//! build scripts of its dependents, wherever the source came from, and the Builder passes it on to
//! the macro. With the `workspace` feature, a library needs only `export` in its metadata, and is
//! found by asking Cargo.

use std::path::PathBuf;
use std::{env, fs};

use crate::manifest::Package;

const PREFIX: &str = "DEP_";
const SUFFIX: &str = "_SHADERKILN_EXPORT";

/// A crate's name as Cargo spells it in a variable, so that case, `-` and `_` make no difference.
pub(crate) fn normalise(name: &str) -> String {
    name.to_ascii_uppercase().replace('-', "_")
}

/// The variable by which the library `name` announces itself.
pub(crate) fn variable(name: &str) -> String {
    format!("{PREFIX}{}{SUFFIX}", normalise(name))
}

/// The variables by which libraries have announced themselves to this build script.
#[cfg(feature = "builder")]
pub(crate) fn announcements() -> impl Iterator<Item = (String, String)> {
    let variables = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    variables.filter(|(name, _)| name.starts_with(PREFIX) && name.ends_with(SUFFIX))
}

/// Where a library's headers are.
#[derive(Clone)]
pub(crate) struct Library {
    pub folder: PathBuf,
    /// The lock file that chose its version, if Cargo would not otherwise run a build script again
    /// when that changes.
    pub lock_file: Option<PathBuf>,
}

impl Library {
    pub fn at(folder: impl Into<PathBuf>) -> Library {
        Library {
            folder: folder.into(),
            lock_file: None,
        }
    }
}

/// The library `name`, or what to tell a user who expected one.
pub(crate) fn find(package: &Package, name: &str) -> Result<Library, String> {
    announced(package, name).map_or_else(|| discover(package, name), Ok)
}

/// The library `name`, if it is the crate itself or has a `links` key.
fn announced(package: &Package, name: &str) -> Option<Library> {
    let wanted = normalise(name);
    match &package.export {
        Some((own, folder)) if normalise(own) == wanted => Some(Library::at(folder)),
        _ => env::var_os(variable(name)).map(Library::at),
    }
}

/// False if there is surely no library `name`. Unlike [`find`], this does not run Cargo.
pub(crate) fn may_exist(package: &Package, name: &str) -> bool {
    // The lock file lists every package in quotes. Only a manifest has a new name for one.
    let mentions = |path: PathBuf, word: &str| {
        fs::read_to_string(path).is_ok_and(|text| normalise(&text).contains(&normalise(word)))
    };
    let is_dependency = || {
        let mut folders = package.root.ancestors();
        folders.any(|folder| mentions(folder.join("Cargo.lock"), &format!("\"{name}\"")))
            || package.dependency_keys.contains(&normalise(name))
    };
    announced(package, name).is_some() || cfg!(feature = "workspace") && is_dependency()
}

#[cfg(not(feature = "workspace"))]
fn discover(_: &Package, name: &str) -> Result<Library, String> {
    Err(format!(
        "if `{name}` is a shader library among the dependencies, turn on shaderkiln's `workspace` feature"
    ))
}

#[cfg(feature = "workspace")]
use crate::metadata::discover;
