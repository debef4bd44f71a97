//! What passes share while a pipeline runs, and the running of each under the switches.

use shaderkiln_ir::Module;
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::source::{Diagnostic, Span};

use crate::calls::Calls;
use crate::notes::Outline;
use crate::opt_constant_folding::NarrowTypes;
use crate::pass::{Body, Pass, Role, named};
use crate::{Options, inline, sweep, walk};

/// The most instructions that unrolling may add to a shader.
const UNROLL_BUDGET: u32 = 50_000;

/// The limits by which levels and targets differ. Sizes are in instructions.
pub struct Tuning {
    /// How much the copies of one function may add. `None` inlines only what must be; `u64::MAX`
    /// all that can be.
    pub inline_growth: Option<u64>,
    /// The most iterations that are unrolled.
    pub unroll_trips: u32,
    /// How much unrolling one loop may add.
    pub unroll_growth: u32,
    /// The same, where the author asks for it.
    pub hinted_unroll_growth: u32,
    /// The most scalar operations in each arm of a branch that becomes a selection.
    pub select_cost: u32,
    /// Whether rewrites may make operations on vectors.
    pub vectors: bool,
}

/// One module on its way through a pipeline.
pub struct Context<'a> {
    pub module: &'a mut Module,
    pub options: &'a Options,
    pub tuning: Tuning,
    /// What the lowering passes aim at.
    #[cfg(feature = "scalar")]
    pub target: crate::ScalarTarget,
    pub calls: Calls,
    /// Kept between walks, so that the module is searched for them once.
    pub narrow: NarrowTypes,
    /// What is left of [`UNROLL_BUDGET`].
    pub unroll_budget: u32,
    /// Since SSA construction last ran, a pass may have made work for it.
    pub exposed: bool,
    /// Unrolled code awaits the folding that makes its indices constant.
    pub unrolled: bool,
    /// SSA construction left some local or `Private` variable in memory.
    pub variables_remain: bool,
    /// The passes of the optimisation loop, if the switches choose them.
    pub order: Vec<Pass>,
    /// Handles are tokens, so the module is not fit to be printed or verified.
    pub between_states: bool,
    skip: Vec<Pass>,
    #[cfg_attr(not(feature = "inspect"), allow(dead_code))]
    print_after: Vec<Pass>,
    /// What the switches have printed.
    pub printed: String,
}

impl<'a> Context<'a> {
    /// Fails if a switch names no pass, or one whose role forbids it.
    pub fn new(
        module: &'a mut Module,
        options: &'a Options,
        tuning: Tuning,
    ) -> Result<Self, Diagnostic> {
        let order = named(&options.order)?;
        let skip = named(&options.skip)?;
        let print_after = named(&options.print_after)?;
        if let Some(pass) = skip.iter().find(|pass| pass.role == Role::Required) {
            return Err(Diagnostic::error(
                Span::NONE,
                format!("the pass `{}` cannot be skipped", pass.name),
            ));
        }
        if let Some(pass) = order.iter().find(|pass| pass.role != Role::Anywhere) {
            return Err(Diagnostic::error(
                Span::NONE,
                format!("the pass `{}` cannot run in the loop", pass.name),
            ));
        }
        let mut context = Context {
            calls: Calls::new(module),
            module,
            options,
            tuning,
            #[cfg(feature = "scalar")]
            target: crate::ScalarTarget::default(),
            narrow: NarrowTypes::default(),
            unroll_budget: UNROLL_BUDGET,
            exposed: true,
            unrolled: false,
            variables_remain: true,
            order,
            between_states: false,
            skip,
            print_after,
            printed: String::new(),
        };
        // The calls that SPIR-V cannot express must go even so.
        if context.skip.contains(&inline::PASS) {
            context.skip.retain(|&pass| pass != inline::PASS);
            context.tuning.inline_growth = None;
        }
        Ok(context)
    }

    /// Runs the passes in order, neighbours in one walk where they can. Says whether any made work
    /// for another.
    pub fn run(&mut self, passes: &[Pass]) -> Result<bool, Diagnostic> {
        let kept;
        let mut passes = passes;
        if !self.skip.is_empty() {
            kept = passes
                .iter()
                .copied()
                .filter(|pass| !self.skip.contains(pass))
                .collect_vec();
            passes = &kept;
        }
        let mut progress = false;
        for group in passes.chunk_by(|a, b| a.shares_walk() && b.shares_walk()) {
            // A sweep moves nothing, and numbers the notes anew with the values.
            let has_notes = self.module.debug.is_some() && group[0] != sweep::PASS;
            let outline = has_notes.then(|| Outline::of(self.module));
            progress |= match group[0].body {
                Body::Module(run) => run(self),
                Body::Fallible(run) => run(self).map_err(|it| self.module.at_source(it))?,
                Body::Walk(_) => walk::run(self, group),
            };
            if let Some(outline) = outline {
                outline.repair(self.module);
            }
            if !self.between_states {
                #[cfg(feature = "inspect")]
                self.inspect(group)?;
            }
        }
        Ok(progress)
    }

    /// Notes that a pass has brought in variables, or made some fit for SSA construction.
    pub fn expose_variables(&mut self) {
        self.exposed = true;
        self.variables_remain = true;
    }

    /// Prints and verifies the module after `group`, as the switches ask.
    #[cfg(feature = "inspect")]
    fn inspect(&mut self, group: &[Pass]) -> Result<(), Diagnostic> {
        let names = || group.iter().map(|pass| pass.name).collect_vec().join(", ");
        if group.iter().any(|pass| self.print_after.contains(pass)) {
            self.printed += &format!(
                "// after {}\n{}\n",
                names(),
                shaderkiln_ir::text::print(self.module)
            );
        }
        // Until calls are inlined, the module may pass pointers that the IR does not allow.
        if self.options.verify && group != [crate::lower_precise::PASS] {
            shaderkiln_ir::verify(self.module).map_err(|error| {
                let message = format!(
                    "internal error: the IR is broken after {}: {}",
                    names(),
                    error.message
                );
                Diagnostic::error(self.module.source_loc(error.loc), message)
                    .with_note(error.excerpt)
            })?;
        }
        Ok(())
    }
}
