//! The path that the macro and the Builder share, from declarations to compiled shaders.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::cache::Cache;
use crate::choices::check_names;
use crate::compile::{Caller, compile_cached};
use crate::declaration::Declaration;
use crate::files::{Probe, Snapshot};
use crate::generate::Built;
use crate::interner::Interner;
use crate::places::relocate;
use crate::{Error, jobs};

/// Compiles every variant of every declaration, or finds it in the cache.
pub(crate) fn build(
    declarations: &[Declaration],
    caller: Caller,
    snapshot: &Snapshot<'_>,
    cache: Option<&Cache>,
) -> Result<Vec<Built>, Error> {
    let mut all = Vec::new();
    for declaration in declarations {
        let plan = declaration.plan(&snapshot.package.settings, caller)?;
        all.push(Built::new(plan));
    }
    compile_all(&mut all, snapshot, cache)?;
    for (index, built) in all.iter_mut().enumerate() {
        let mut stages = Vec::new();
        for output in &built.outputs {
            for stage in &output.stages {
                stages.push(&stage.info);
            }
        }
        let plan = &built.plan;
        check_names(&declarations[index].options, &stages)?;
        plan.choices.check_inputs(&stages, plan.origin)?;
        #[cfg(feature = "hot-reload")]
        for (unit, output) in plan.units.iter().zip(&built.outputs) {
            let recipe = crate::reload::recipe(snapshot, unit, output);
            built.recipes.push(recipe);
        }
    }
    Ok(all)
}

/// Gives each of `all` its outputs. Their variants are one list of jobs, so that each thread stays
/// busy. The error has the first variant that fails of each.
pub(crate) fn compile_all(
    all: &mut [Built],
    snapshot: &Snapshot<'_>,
    cache: Option<&Cache>,
) -> Result<(), Error> {
    let mut list = Vec::new();
    // Only the variants after a failed one are passed over, so the first is the same in every run.
    let mut first_failed = Vec::new();
    for (plan, built) in all.iter().enumerate() {
        first_failed.push(AtomicUsize::new(usize::MAX));
        for variant in 0..built.plan.units.len() {
            list.push((plan, variant));
        }
    }
    let results = jobs::run(list.len(), &|batch| {
        let batch = &list[batch];
        let mut units = Vec::new();
        for &(plan, variant) in batch {
            let is_wanted = variant <= first_failed[plan].load(Relaxed);
            units.push(is_wanted.then_some(&all[plan].plan.units[variant]));
        }
        let results = compile_cached(&units, snapshot, cache);
        for (index, &(plan, variant)) in batch.iter().enumerate() {
            if let Some(Err(_)) = results[index] {
                first_failed[plan].fetch_min(variant, Relaxed);
            }
        }
        results
    });

    let mut messages = Vec::new();
    let mut origin = None;
    for (index, result) in results.into_iter().enumerate() {
        let (plan, variant) = list[index];
        match result {
            Some(Ok(mut output)) => {
                for warning in &mut output.warnings {
                    *warning = relocate(warning, &output.probes, snapshot);
                }
                all[plan].outputs.push(output);
            }
            Some(Err(failure)) if variant == first_failed[plan].load(Relaxed) => {
                let plan = &all[plan].plan;
                let mut message = relocate(&failure.message, &failure.probes, snapshot);
                if !plan.matrix.axes.is_empty() {
                    message += "\n  note: in the variant ";
                    message += &plan.matrix.describe(variant);
                }
                messages.push(message);
                origin = origin.or(plan.origin);
            }
            _ => {}
        }
    }
    if messages.is_empty() {
        Ok(())
    } else {
        Err(Error::new(origin, messages.join("\n\n")))
    }
}

/// All that the compilations looked at, each once.
pub(crate) fn distinct_probes(all: &[Built]) -> Vec<Probe> {
    let mut seen = Interner::default();
    let mut probes = Vec::new();
    for built in all {
        for output in &built.outputs {
            for probe in &output.probes {
                if seen.insert(&probe.name) {
                    probes.push(probe.clone());
                }
            }
        }
    }
    probes
}

impl Built {
    /// Each once, however many variants gave it.
    pub fn warnings(&self) -> Vec<&str> {
        let mut seen = Interner::default();
        let mut warnings = Vec::new();
        for output in &self.outputs {
            for warning in &output.warnings {
                if seen.insert(warning) {
                    warnings.push(warning.as_str());
                }
            }
        }
        warnings
    }
}
