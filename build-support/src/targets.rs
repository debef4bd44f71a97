//! Which binaries a shader gets besides SPIR-V, and what its crate demands of them.
//!
//! Features decide what is compiled. Cargo unifies them, so a feature alone never fails a build;
//! only `targets` and `budget`, which the shader's own crate sets, turn a missing or a heavy binary
//! into an error.

use std::sync::LazyLock;

use shaderkiln_compiler::{Shader, Target};

use crate::Error;
use crate::value::{Entry, Origin, Value};

/// The targets whose features are on.
pub(crate) static ENABLED: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let features = env!("COMPILER_FEATURES").split(',');
    let is_on = |target: &Target| features.clone().any(|name| name == target.switch());
    Target::ALL.iter().copied().filter(is_on).collect()
});

/// Limits on a shader's code for an AMD target, for [`Builder::budget`](crate::Builder::budget).
#[derive(Clone, Copy, Debug, Default, Hash)]
#[must_use]
pub struct Budget {
    pub(crate) max_vgprs: Option<u32>,
    pub(crate) min_waves: Option<u32>,
    pub(crate) no_spills: bool,
}

impl Budget {
    /// A budget with no limits.
    pub fn new() -> Budget {
        Budget::default()
    }

    /// The most vector registers that the code may use.
    pub fn max_vgprs(self, count: u32) -> Budget {
        Budget {
            max_vgprs: Some(count),
            ..self
        }
    }

    /// The fewest waves of it that a SIMD must be able to hold.
    pub fn min_waves(self, count: u32) -> Budget {
        Budget {
            min_waves: Some(count),
            ..self
        }
    }

    /// Whether a spilled register is an error.
    pub fn no_spills(self, on: bool) -> Budget {
        Budget {
            no_spills: on,
            ..self
        }
    }

    fn read(table: &Value) -> Result<Budget, Error> {
        table
            .table()?
            .iter()
            .try_fold(
                Budget::new(),
                |budget, Entry { key, origin, value }| match key.as_str() {
                    "max_vgprs" => Ok(budget.max_vgprs(value.number("a whole number")?)),
                    "min_waves" => Ok(budget.min_waves(value.number("a whole number")?)),
                    "no_spills" => Ok(budget.no_spills(value.bool()?)),
                    key => Err(Error::unknown(
                        *origin,
                        "limit",
                        key,
                        &["max_vgprs", "min_waves", "no_spills"],
                    )),
                },
            )
    }

    /// A phrase for each limit that code with these figures breaks.
    fn overruns(&self, figure: impl Fn(&str) -> u32) -> Vec<String> {
        let (vgprs, waves) = (figure("vgprs"), figure("+max_waves"));
        let spills = figure("spilled_sgprs") + figure("spilled_vgprs");
        let most = self.max_vgprs.filter(|most| vgprs > *most);
        let fewest = self.min_waves.filter(|fewest| waves < *fewest);
        let phrases = [
            most.map(|most| format!("it uses {vgprs} VGPRs, and may use {most}")),
            fewest.map(|fewest| format!("{waves} of its waves fit on a SIMD, and {fewest} must")),
            (self.no_spills && spills > 0)
                .then(|| format!("it spills {spills} registers, and may spill none")),
        ];
        phrases.into_iter().flatten().collect()
    }
}

/// The options `targets` and `budget`.
#[derive(Clone, Default, Hash)]
pub(crate) struct Demands {
    pub targets: Vec<Target>,
    pub budgets: Vec<(Target, Budget)>,
}

impl Demands {
    pub fn set_targets(&mut self, names: &Value) -> Result<(), Error> {
        self.targets.clear();
        for name in names.list()? {
            self.targets.extend(enabled(name.text()?, name.origin)?);
        }
        Ok(())
    }

    /// Replaces the budget of each target that `table` names.
    pub fn set_budgets(&mut self, table: &Value) -> Result<(), Error> {
        for Entry { key, origin, value } in table.table()? {
            // The macro's keys are identifiers, which have no hyphens.
            let key = &if key.ends_with("_generic") {
                key.replace('_', "-")
            } else {
                key.clone()
            };
            if Target::named(key).any(|target| target.family() != "amd") {
                let message = format!(
                    "`{key}` can have no budget: only AMD's registers are known at build time"
                );
                return Err(Error::new(*origin, message));
            }
            let (budget, targets) = (Budget::read(value)?, enabled(key, *origin)?);
            self.budgets.retain(|(target, _)| !targets.contains(target));
            self.budgets
                .extend(targets.into_iter().map(|target| (target, budget)));
        }
        Ok(())
    }

    /// The error for the first demand that `shader`, whose source is called `name`, does not meet.
    pub fn check(&self, shader: &Shader, name: &str) -> Result<(), String> {
        let budgeted = self.budgets.iter().map(|(target, _)| (target, "budget"));
        for (&target, option) in self
            .targets
            .iter()
            .map(|target| (target, "targets"))
            .chain(budgeted)
        {
            if let Some(reason) = shader.why_missing(target) {
                return Err(format!(
                    "{reason}\n  = note: the option `{option}` names {target}"
                ));
            }
        }
        for (target, budget) in &self.budgets {
            let figures = || {
                shader
                    .binary(*target)
                    .into_iter()
                    .flat_map(|binary| binary.statistics())
            };
            let overruns =
                budget.overruns(|name| figures().find(|it| it.0 == name).map_or(0, |it| it.1));
            if !overruns.is_empty() {
                let all: Vec<_> = figures()
                    .map(|(name, it)| format!("{} {it}", name.trim_start_matches('+')))
                    .collect();
                let (overruns, all) = (overruns.join("; "), all.join(", "));
                return Err(format!(
                    "{name}:1:1: error: over its budget for {target}: {overruns}\n  = note: {all}"
                ));
            }
        }
        Ok(())
    }
}

/// The targets that `name` stands for, whose features must be on.
fn enabled(name: &str, origin: Origin) -> Result<Vec<Target>, Error> {
    let targets: Vec<Target> = Target::named(name).collect();
    if targets.is_empty() {
        let known: Vec<&str> = Target::ALL
            .iter()
            .map(|target| target.name())
            .chain(Target::ALL.iter().filter_map(|target| target.group()))
            .collect();
        return Err(Error::unknown(origin, "target", name, &known));
    }
    // The command cannot see the features of the crate that it checks.
    if !cfg!(feature = "__project") && targets.iter().any(|target| !ENABLED.contains(target)) {
        return Err(Error::new(
            origin,
            format!("`{name}` needs the feature of that name on `shaderkiln`"),
        ));
    }
    Ok(targets)
}
