//! The optimiser of shaderkiln. **Internal: it has no stable interface.**
//!
//! [`run`] takes a module as a front end leaves it to one that a writer can take. Each pass has a
//! file of its own, which opens with a sketch of what it does; `lower_` passes are needed and
//! `opt_` passes are optional. A pass takes a module that verifies and leaves one that does, in
//! time proportional to the code.
//!
//! Two habits run through the crate. Most users run it unoptimised, where an iterator costs several
//! calls an item, so the loops that every shader passes through count an index over a slice, and
//! compare handles by their numbers. And every search has a `MOST_` limit, past which the pass
//! leaves the code as it is.

mod calls;
mod context;
mod edit;
mod exits;
mod gather_info;
mod inline;
mod link;
mod lower_handles;
mod lower_mesh_block;
#[cfg(feature = "hlsl")]
mod lower_offsets;
mod lower_precise;
mod lower_returns;
mod notes;
mod opt_algebraic;
mod opt_combine_stores;
mod opt_conditional_discard;
mod opt_constant_folding;
mod opt_copy_prop;
mod opt_cse;
mod opt_dce;
mod opt_dead_cf;
mod opt_dead_stores;
mod opt_forward_loads;
mod opt_loop_unroll;
mod opt_peephole_select;
mod opt_undef;
mod pass;
mod pipeline;
mod remove_dead_members;
mod remove_dead_variables;
#[cfg(feature = "scalar")]
mod scalar;
mod split_vars;
mod sweep;
mod table;
#[cfg(feature = "scalar")]
mod target;
mod vars_to_ssa;
mod walk;
mod warnings;

use shaderkiln_ir::Module;
use shaderkiln_ir::source::Diagnostic;

use context::Context;
pub use gather_info::gather_info;
pub use link::{Patch, link};
#[cfg(feature = "hlsl")]
pub use lower_offsets::lower_offsets;
use pass::Pass;
#[cfg(feature = "scalar")]
pub use target::{DotProducts, Flrp, MatrixUnit, Registers, ScalarTarget};
pub use warnings::warn;

/// The passes that serve every target. `scalar` lists its own.
const PASSES: &[Pass] = &[
    inline::PASS,
    lower_handles::PASS,
    lower_precise::PASS,
    opt_algebraic::PASS,
    opt_combine_stores::PASS,
    opt_conditional_discard::PASS,
    opt_constant_folding::PASS,
    opt_copy_prop::PASS,
    opt_cse::PASS,
    opt_dce::PASS,
    opt_dead_cf::PASS,
    opt_dead_stores::PASS,
    opt_forward_loads::PASS,
    opt_loop_unroll::PASS,
    opt_peephole_select::PASS,
    opt_undef::PASS,
    remove_dead_members::PASS,
    remove_dead_variables::PASS,
    split_vars::PASS,
    sweep::PASS,
    vars_to_ssa::PASS,
];

/// How hard to optimise, and for what.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Level {
    /// Only the required passes.
    None,
    /// The smallest code.
    Size,
    /// Code that may grow a little where that is likely to run faster.
    #[default]
    Speed,
}

/// What to run, and the switches for looking into it.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Options {
    /// How hard to optimise.
    pub level: Level,
    /// Allows rewrites that change floating-point results, but for those that are `precise` or
    /// `invariant`.
    pub fast_math: bool,
    /// Keeps unused resources.
    pub preserve_bindings: bool,
    /// Keeps unused resources, and the unused inputs that no linked stage feeds.
    pub keep_interface: bool,
    /// Nothing but the SPIR-V writer will read the module, so its garbage need not be freed.
    pub leaves_garbage: bool,
    /// Nothing will read what the module uses, so that need not be gathered.
    pub skips_info: bool,
    /// Runs the verifier after each pass.
    pub verify: bool,
    /// The passes after which to print the IR.
    pub print_after: Vec<String>,
    /// The passes to leave out.
    pub skip: Vec<String>,
    /// The passes of the optimisation loop, in order, in place of the usual ones.
    pub order: Vec<String>,
}

impl Options {
    fn keeps_resources(&self) -> bool {
        self.preserve_bindings || self.keep_interface
    }
}

/// Runs the pipeline for SPIR-V, and gathers the shader's info. Gives what the switches print.
///
/// # Errors
/// If Vulkan cannot express the shader, or a switch names no pass.
pub fn run(module: &mut Module, options: &Options) -> Result<String, Diagnostic> {
    let mut context = Context::new(module, options, pipeline::spirv_tuning(options.level))?;
    pipeline::spirv(&mut context)?;
    let printed = context.printed;
    finish(module, options);
    Ok(printed)
}

/// What follows the last pass for SPIR-V.
fn finish(module: &mut Module, options: &Options) {
    if !options.skips_info {
        gather_info(module);
    }
    lower_mesh_block::run(module);
    notes::settle(module);
}

/// Takes out of a module what [`run`] left there only for [`Options::keep_interface`], which
/// `options` must lack.
///
/// # Errors
/// As for [`run`].
pub fn strip_interface(module: &mut Module, options: &Options) -> Result<(), Diagnostic> {
    let tuning = pipeline::spirv_tuning(options.level);
    pipeline::remove_unused(&mut Context::new(module, options, tuning)?)
}

/// Runs the pipeline for a scalar target, at any level, and gathers the shader's info.
/// Specialisation constants take their defaults.
///
/// # Errors
/// As for [`run`].
#[cfg(feature = "scalar")]
pub fn run_scalar(
    module: &mut Module,
    options: &Options,
    target: &ScalarTarget,
) -> Result<String, Diagnostic> {
    let mut context = Context::new(module, options, scalar::TUNING)?;
    context.target = target.clone();
    scalar::pipeline(&mut context)?;
    Ok(context.printed)
}

/// Runs just the named passes, once each, tuned as for SPIR-V. For testing them.
///
/// # Errors
/// As for [`run`].
#[cfg(feature = "scalar")]
pub fn run_only(
    module: &mut Module,
    options: &Options,
    target: &ScalarTarget,
    passes: &[&str],
) -> Result<(), Diagnostic> {
    let mut context = Context::new(module, options, pipeline::spirv_tuning(options.level))?;
    context.target = target.clone();
    context.calls.summarise(context.module);
    context.run(&pass::named(passes)?).map(drop)
}

/// The name of every pass in this build.
pub fn pass_names() -> impl Iterator<Item = &'static str> {
    pass::all().map(|pass| pass.name)
}
