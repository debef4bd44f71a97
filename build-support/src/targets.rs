//! Which binaries a shader gets besides SPIR-V, and what its crate demands of them.
//!
//! Features decide what is compiled. Cargo unifies them, so a feature alone never fails a build;
//! only `targets` and `budget`, which the shader's own crate sets, turn a missing or a heavy binary
//! into an error.

use std::sync::LazyLock;

use shaderkiln_compiler::{Binary, Shader, Target};

use crate::Error;
use crate::value::{Entry, Origin, Value};

/// The targets whose features are on.
pub(crate) static ENABLED: LazyLock<Vec<Target>> = LazyLock::new(|| {
    let mut targets = Vec::new();
    for &target in Target::ALL {
        if env!("COMPILER_FEATURES")
            .split(',')
            .any(|name| name == target.switch())
        {
            targets.push(target);
        }
    }
    targets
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
        let mut budget = Budget::new();
        for Entry { key, origin, value } in table.table()? {
            match key.as_str() {
                "max_vgprs" => budget.max_vgprs = Some(value.whole_number()?),
                "min_waves" => budget.min_waves = Some(value.whole_number()?),
                "no_spills" => budget.no_spills = value.bool()?,
                key => {
                    let known = ["max_vgprs", "min_waves", "no_spills"];
                    return Err(Error::unknown(*origin, "limit", key, &known));
                }
            }
        }
        Ok(budget)
    }

    /// A phrase for each limit that code with these `figures` breaks.
    fn overruns(&self, figures: &[(String, u32)]) -> Vec<String> {
        let figure = |name: &str| figures.iter().find(|it| it.0 == name).map_or(0, |it| it.1);
        let vgprs = figure("vgprs");
        let waves = figure("max_waves");
        let spills = figure("spilled_sgprs") + figure("spilled_vgprs");
        let mut phrases = Vec::new();
        if let Some(most) = self.max_vgprs
            && vgprs > most
        {
            phrases.push(format!("it uses {vgprs} VGPRs, and may use {most}"));
        }
        if let Some(fewest) = self.min_waves
            && waves < fewest
        {
            phrases.push(format!(
                "{waves} of its waves fit on a SIMD, and {fewest} must"
            ));
        }
        if self.no_spills && spills > 0 {
            phrases.push(format!("it spills {spills} registers, and may spill none"));
        }
        phrases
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
            self.targets
                .append(&mut enabled(name.text()?, name.origin)?);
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
            let budget = Budget::read(value)?;
            for &target in &enabled(key, *origin)? {
                match self.budgets.iter().position(|it| it.0 == target) {
                    Some(index) => self.budgets[index].1 = budget,
                    None => self.budgets.push((target, budget)),
                }
            }
        }
        Ok(())
    }

    /// The error for the first demand that `shader`, whose source is called `name`, does not meet.
    pub fn check(&self, shader: &Shader, name: &str) -> Result<(), String> {
        let demand = |target, option| match shader.why_missing(target) {
            Some(reason) => Err(format!(
                "{reason}\n  = note: the option `{option}` names {target}"
            )),
            None => Ok(()),
        };
        for &target in &self.targets {
            demand(target, "targets")?;
        }
        for &(target, budget) in &self.budgets {
            demand(target, "budget")?;
            let figures = shader.binary(target).map(statistics).unwrap_or_default();
            let overruns = budget.overruns(&figures);
            if !overruns.is_empty() {
                let mut all = Vec::new();
                for (name, figure) in &figures {
                    all.push(format!("{name} {figure}"));
                }
                return Err(format!(
                    "{name}:1:1: error: over its budget for {target}: {}\n  = note: {}",
                    overruns.join("; "),
                    all.join(", ")
                ));
            }
        }
        Ok(())
    }
}

/// Each figure of `binary`, after its name.
pub(crate) fn statistics(binary: &Binary) -> Vec<(String, u32)> {
    let mut figures = Vec::new();
    for (name, figure) in binary.statistics() {
        // Only a statistics file marks with `+` the figures of which more is better.
        figures.push((name.strip_prefix('+').unwrap_or(name).to_owned(), figure));
    }
    figures
}

/// The targets that `name` stands for, whose features must be on.
fn enabled(name: &str, origin: Origin) -> Result<Vec<Target>, Error> {
    let mut targets = Vec::new();
    for target in Target::named(name) {
        targets.push(target);
    }
    if targets.is_empty() {
        let mut known = Vec::new();
        for target in Target::ALL {
            known.push(target.name());
            if let Some(group) = target.group()
                && !known.contains(&group)
            {
                known.push(group);
            }
        }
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
