//! The pipeline for scalar targets, and the passes that only it runs. [`shaderkiln_ir::native`]
//! says what it leaves.

mod code;
mod float_controls;
mod from_ssa;
mod lower_alu_to_scalar;
mod lower_array_bounds;
mod lower_bounds;
mod lower_builtins;
mod lower_constants_to_scalar;
mod lower_cooperative_matrices;
mod lower_division;
mod lower_flrp;
mod lower_index_checks;
mod lower_indexing;
mod lower_int64;
mod lower_integers;
mod lower_io;
mod lower_maths;
mod lower_memory;
mod lower_offsets;
mod lower_packing;
mod lower_params_to_scalar;
mod lower_spec_constants;
mod lower_subgroups;
mod lower_types;
mod opt_fuse_fma;
mod opt_hoist_invariants;
mod opt_merge_accesses;
mod opt_pair_halves;
mod opt_unwritten_loads;
mod pressure;
mod support;
mod words;

use shaderkiln_ir::source::Diagnostic;

use crate::context::{Context, Tuning};
use crate::pass::Pass;
use crate::pipeline::optimise;
// The passes that serve every target.
use crate::*;

/// The passes that only scalar targets run.
pub const PASSES: &[Pass] = &[
    from_ssa::PASS,
    lower_alu_to_scalar::PASS,
    lower_array_bounds::PASS,
    lower_bounds::PASS,
    lower_builtins::PASS,
    lower_constants_to_scalar::PASS,
    lower_cooperative_matrices::PASS,
    lower_division::PASS,
    lower_flrp::PASS,
    lower_index_checks::PASS,
    lower_indexing::PASS,
    lower_int64::PASS,
    lower_integers::PASS,
    lower_io::PASS,
    lower_maths::PASS,
    lower_memory::PASS,
    lower_offsets::PASS,
    lower_packing::PASS,
    lower_params_to_scalar::PASS,
    lower_spec_constants::PASS,
    lower_subgroups::PASS,
    lower_types::PASS,
    opt_fuse_fma::PASS,
    opt_hoist_invariants::PASS,
    opt_merge_accesses::PASS,
    opt_pair_halves::PASS,
    opt_unwritten_loads::PASS,
];

/// Nothing optimises after a native back end, and its calls and indexed registers are dear.
pub const TUNING: Tuning = Tuning {
    inline_growth: Some(u64::MAX),
    unroll_trips: 32,
    unroll_growth: 256,
    hinted_unroll_growth: 4096,
    select_cost: 8,
    vectors: false,
};

/// The pipeline.
pub fn pipeline(context: &mut Context) -> Result<(), Diagnostic> {
    float_controls::apply(context)?;
    context.run(&[
        lower_spec_constants::PASS,
        lower_precise::PASS,
        lower_cooperative_matrices::PASS,
        inline::PASS,
        lower_handles::PASS,
    ])?;
    optimise(context)?;
    context.run(&[
        opt_dead_stores::PASS,
        opt_dce::PASS,
        remove_dead_variables::PASS,
    ])?;
    support::check(context.module, context.target.subgroup_size)?;
    // Inputs and outputs are gathered while they are still variables.
    crate::gather_info(context.module);
    // The accesses that it leaves behind would keep their arrays in memory.
    if context.run(&[lower_index_checks::PASS, lower_indexing::PASS])? {
        context.run(&[opt_dce::PASS])?;
    }
    context.run(&[
        lower_io::PASS,
        lower_flrp::PASS,
        lower_alu_to_scalar::PASS,
        lower_params_to_scalar::PASS,
    ])?;
    optimise(context)?;
    to_hardware(context)?;
    // The optimiser would undo these two, so nothing may fold or forward after them.
    context.run(&[lower_constants_to_scalar::PASS])?;
    if context.target.registers {
        context.run(&[from_ssa::PASS])?;
    }
    context.run(&[sweep::PASS])?;
    Ok(())
}

/// Takes scalar arithmetic on typed variables to a few operations on words and addresses.
fn to_hardware(context: &mut Context) -> Result<(), Diagnostic> {
    // Variables that became values in the last loop may have brought vectors back.
    context.run(&[
        lower_alu_to_scalar::PASS,
        lower_builtins::PASS,
        lower_memory::PASS,
        lower_subgroups::PASS,
        lower_packing::PASS,
    ])?;
    // The expansions of functions then need to know only the types of registers.
    context.run(&[lower_types::PASS, lower_maths::PASS, lower_integers::PASS])?;
    // Constants that came through packing make cheaper divisors.
    optimise(context)?;
    context.run(&[lower_division::PASS, lower_int64::PASS])?;
    optimise(context)?;
    context.run(&[
        lower_offsets::PASS,
        opt_copy_prop::PASS,
        opt_constant_folding::PASS,
        opt_algebraic::PASS,
        opt_cse::PASS,
        opt_dce::PASS,
        opt_merge_accesses::PASS,
        opt_copy_prop::PASS,
        opt_algebraic::PASS,
        opt_cse::PASS,
    ])?;
    // Copy propagation makes shuffles, which a second lowering of types takes apart.
    context.run(&[
        lower_types::PASS,
        opt_dce::PASS,
        lower_bounds::PASS,
        lower_array_bounds::PASS,
        opt_cse::PASS,
        opt_fuse_fma::PASS,
        opt_dce::PASS,
    ])?;
    // Each leaves copies: of the halves that it reads, and of what several branches computed.
    for pass in [opt_pair_halves::PASS, opt_hoist_invariants::PASS] {
        if context.run(&[pass])? {
            context.run(&[opt_cse::PASS, opt_dce::PASS])?;
        }
    }
    context.run(&[opt_unwritten_loads::PASS])?;
    Ok(())
}
