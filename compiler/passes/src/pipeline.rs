//! The order of the passes for SPIR-V, and the optimisation loop that every target runs.

use shaderkiln_ir::source::Diagnostic;

use crate::calls::Calls;
use crate::context::{Context, Tuning};
use crate::pass::Pass;
// The passes.
use crate::*;

/// Makes values of variables. It runs again only when a pass has exposed work for it.
const TO_SSA: &[Pass] = &[split_vars::PASS, vars_to_ssa::PASS];

/// The optimisation loop. All before `opt_dce` share one walk, which offers each instruction to
/// them in this order. Folding comes before the rules, to spare matching them against constants.
/// Reuse comes last, so that it compares instructions in their final forms. Unrolling follows
/// `opt_dce`, so that it judges a loop by what is live in it.
const LOOP: &[Pass] = &[
    opt_copy_prop::PASS,
    opt_constant_folding::PASS,
    opt_algebraic::PASS,
    opt_undef::PASS,
    opt_combine_stores::PASS,
    opt_forward_loads::PASS,
    opt_cse::PASS,
    opt_dead_cf::PASS,
    opt_peephole_select::PASS,
    opt_conditional_discard::PASS,
    opt_dce::PASS,
    opt_loop_unroll::PASS,
];

/// The loop stops after this many rounds even if it still makes progress, which keeps its time
/// linear.
const MOST_ROUNDS: u32 = 12;

/// A driver optimises again, and inlines and unrolls as suits its GPU. So these grow the code only
/// a little.
pub fn spirv_tuning(level: Level) -> Tuning {
    let none = Tuning {
        inline_growth: None,
        unroll_trips: 0,
        unroll_growth: 0,
        hinted_unroll_growth: 0,
        select_cost: 0,
        vectors: true,
    };
    match level {
        Level::None => none,
        Level::Size => Tuning {
            inline_growth: Some(0),
            unroll_trips: 16,
            select_cost: 16,
            ..none
        },
        Level::Speed => Tuning {
            inline_growth: Some(16),
            unroll_trips: 32,
            unroll_growth: 16,
            hinted_unroll_growth: 64,
            select_cost: 6,
            ..none
        },
    }
}

/// The pipeline for SPIR-V.
pub fn spirv(context: &mut Context) -> Result<(), Diagnostic> {
    // `precise` spreads through variables and calls as the source has them, so it comes first.
    // Handles that are only passed to functions are resolved by inlining, which leaves
    // `lower_handles` the rare rest.
    context.run(&[lower_precise::PASS, inline::PASS, lower_handles::PASS])?;
    if context.options.level == Level::None {
        return Ok(());
    }
    optimise(context)?;
    // Functions have shrunk, and some calls have gone.
    if context.calls.order.len() > 1 {
        context.calls = Calls::new(context.module);
    }
    if context.run(&[inline::PASS])? {
        optimise(context)?;
    }
    // Dropping a store makes no work for the loop, but leaves what it stored unused.
    if context.run(&[opt_dead_stores::PASS])? {
        context.run(&[opt_dce::PASS])?;
    }
    remove_unused(context)
}

/// Takes out the declarations that the optimised code no longer uses.
pub fn remove_unused(context: &mut Context) -> Result<(), Diagnostic> {
    context.run(&[remove_dead_variables::PASS])?;
    if context.options.level == Level::Size {
        context.run(&[remove_dead_members::PASS])?;
    }
    // A sweep also takes dead values out of the notes for a debugger.
    if !context.options.leaves_garbage || context.module.debug.is_some() {
        context.run(&[sweep::PASS])?;
    }
    Ok(())
}

/// Runs the loop while it makes progress.
pub fn optimise(context: &mut Context) -> Result<(), Diagnostic> {
    let passes = if context.order.is_empty() {
        LOOP.to_vec()
    } else {
        context.order.clone()
    };
    context.calls.summarise(context.module);
    for _ in 0..MOST_ROUNDS {
        if std::mem::take(&mut context.exposed) && context.variables_remain {
            context.run(TO_SSA)?;
        }
        let progress = context.run(&passes)?;
        if !(progress || context.exposed && context.variables_remain) {
            break;
        }
    }
    Ok(())
}
