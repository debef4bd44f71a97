//! The text of what one use of the macro gives.
//!
//! The macro runs, unoptimised, at every edit of its crate. So all of that text is one entry in the
//! cache, and while it holds the arguments are not even looked into.

use std::env;
use std::path::PathBuf;

use crate::batch::{build, distinct_probes};
use crate::cache::Cache;
use crate::compile::{COMPILER, Caller};
use crate::declaration::Declaration;
use crate::error::check_line;
use crate::files::{Probe, Snapshot};
use crate::generate::{Generator, literal};
use crate::interner::key_of;
use crate::manifest::Package;
use crate::wire::{Wire, records};
use crate::{Error, ahead};

/// The Rust for one use of the macro.
pub struct Expansion {
    probes: Vec<Probe>,
    /// Statements that have rustc tell Cargo of the files that were read, as a macro cannot.
    includes: String,
    /// An item with those, if an attribute may remove the first part, which otherwise has them.
    pub tracking: String,
    /// One for each declaration.
    pub parts: Vec<Part>,
}

/// What goes between the braces of a module or a block.
pub struct Part {
    /// All but the `use` that names the run-time crate `__shaderkiln`.
    pub body: String,
    /// Items that have rustc give the shader's warnings, at their own place.
    pub warnings: String,
}

records! {
    Expansion { probes includes tracking parts }
    Part { body warnings }
}

/// An item, or an expression, that fails the build with `error`.
pub fn error_item(error: &Error) -> String {
    let message = literal::string(&error.to_string());
    format!("::core::compile_error! {{ {message} }}")
}

/// Compiles `declarations`, which are those of one use in the crate that is being built.
pub fn expand_macro(declarations: &[Declaration]) -> Result<Expansion, Error> {
    let cache = Cache::open(build_folder().as_deref())?;
    let package = Package::current()?;
    let snapshot = Snapshot::new(&package);
    let Some(cache) = &cache else {
        return expand(declarations, &snapshot, None);
    };
    // Debug assertions decide what `source_debug = "profile"` means.
    let features = (env!("COMPILER_FEATURES"), cfg!(debug_assertions));
    let key = key_of(&("expansion", COMPILER, features, &package, declarations));
    if let Some(known) = cache.get::<Expansion>(&key)
        && snapshot.still_holds(&known.probes)
        // A library may have moved.
        && includes(&snapshot, &known.probes)? == known.includes
    {
        return Ok(known);
    }
    ahead::on_miss(&package, cache);
    let expansion = expand(declarations, &snapshot, Some(cache))?;
    cache.put(&key, &expansion.to_bytes());
    Ok(expansion)
}

fn expand(
    declarations: &[Declaration],
    snapshot: &Snapshot<'_>,
    cache: Option<&Cache>,
) -> Result<Expansion, Error> {
    let all = build(declarations, Caller::Macro, snapshot, cache)?;
    let mut embed = literal::dense_bytes;
    let mut generator = Generator::new(&mut embed);
    let probes = distinct_probes(&all);
    let includes = includes(snapshot, &probes)?;
    let mut tracking = String::new();
    match &declarations[0].module {
        Some(first) if first.is_conditional => {
            tracking = format!("const _: () = {{ {includes} }};")
        }
        _ => generator.checks += &includes,
    }
    let mut parts = Vec::new();
    for built in &all {
        // A macro can warn only by using something deprecated.
        let mut warnings = String::new();
        for warning in built.warnings() {
            warnings += &format!(
                "const _: () = {{ #[deprecated(note = {})] const SHADER_WARNING: () = (); SHADER_WARNING }};",
                literal::string(&format!("\n{warning}"))
            );
        }
        let body = generator.body(built);
        parts.push(Part { body, warnings });
    }
    Ok(Expansion {
        probes,
        includes,
        tracking,
        parts,
    })
}

/// They leave nothing in the program.
fn includes(snapshot: &Snapshot<'_>, probes: &[Probe]) -> Result<String, Error> {
    let mut includes = String::new();
    for path in &snapshot.files_read(probes) {
        let path = path.to_string_lossy();
        check_line(&path)?;
        let path = literal::string(&path);
        includes += &format!("let _ = ::core::include_bytes!({path});\n");
    }
    Ok(includes)
}

/// The crate's `OUT_DIR`, or with no build script, the folder under Cargo's target directory that
/// rustc writes to.
fn build_folder() -> Option<PathBuf> {
    if let Some(folder) = env::var_os("OUT_DIR") {
        return Some(folder.into());
    }
    // On docs.rs nothing else may be written.
    if env::var_os("DOCS_RS").is_some() {
        return None;
    }
    let mut arguments = env::args_os();
    while arguments.next()? != "--out-dir" {}
    Some(arguments.next()?.into())
}
