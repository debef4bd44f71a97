//! Finds likely bugs in a module as a front end leaves it, so the same for every language and
//! level.
//!
//! A warning that is often wrong gets switched off. So unlike the analyses that back ends rely on,
//! these claim only what the code shows, and say nothing where they cannot tell. The linker has one
//! more, for an input that the stage before does not write.

mod divergence;
mod uninitialized;

use shaderkiln_ir::Module;
use shaderkiln_ir::lean::sort_by_number;
use shaderkiln_ir::source::{Diagnostic, Warning};

/// Adds to `found` the warnings about `module`, of the kinds that are `wanted`.
pub fn warn(module: &Module, wanted: &dyn Fn(Warning) -> bool, found: &mut Vec<Diagnostic>) {
    let mut warnings = Vec::new();
    if wanted(Warning::Uninitialized) {
        uninitialized::check(module, &mut warnings);
    }
    divergence::check(module, wanted, &mut warnings);
    // A function is looked at once for each copy or call of it.
    sort_by_number(&mut warnings, &|it| it.span.first.0.into());
    warnings.dedup_by(|a, b| a.span == b.span && a.name == b.name);
    found.append(&mut warnings);
}
