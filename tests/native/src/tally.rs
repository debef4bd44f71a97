//! Runs many cases, and counts how they fare.

use std::collections::BTreeMap;
use std::sync::Mutex;

use shaderkiln_compiler::Target;

use crate::machines::amd::RoundTrip;
use crate::{Case, Miss, Settings, check};

/// How many listings go before `llvm-mc` together.
const BATCH: usize = 100;

/// The outcomes on one target.
#[derive(Debug)]
pub struct Tally {
    /// The target.
    pub target: Target,
    /// How many cases passed.
    pub passed: usize,
    /// The names of the cases that its back end refused.
    pub refused: Vec<String>,
    /// The names of those that failed.
    pub failed: Vec<String>,
}

impl std::fmt::Display for Tally {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(
            out,
            "{}: {} passed, {} refused, {} failed",
            self.target,
            self.passed,
            self.refused.len(),
            self.failed.len()
        )
    }
}

impl Tally {
    fn count(&mut self, case: &Case, outcome: Result<(), Miss>) {
        let (names, word, reason) = match outcome {
            Ok(()) => return self.passed += 1,
            Err(Miss::Refused(reason)) => (&mut self.refused, "refused", reason),
            Err(Miss::Failed(reason)) => (&mut self.failed, "FAILED", reason),
        };
        let reason = reason.trim_end().replace('\n', "\n    ");
        println!("{word} on {}: {}: {reason}", self.target, case.name);
        names.push(case.name.clone());
    }
}

/// Checks the cases on `jobs` threads, and prints each miss as it comes.
pub fn check_all(cases: &[Case], settings: &Settings, jobs: usize) -> Vec<Tally> {
    let new = |&target: &Target| Tally {
        target,
        passed: 0,
        refused: Vec::new(),
        failed: Vec::new(),
    };
    let (queue, tallies) = (
        Mutex::new(cases.iter()),
        Mutex::new(settings.targets.iter().map(new).collect::<Vec<_>>()),
    );
    let next = || queue.lock().expect("no thread panicked").next();
    let count = |target: usize, case: &Case, outcome| {
        tallies.lock().expect("no thread panicked")[target].count(case, outcome);
    };
    let settle = |target: usize, (cases, trips): (Vec<&Case>, Vec<RoundTrip>)| {
        for (case, outcome) in cases.into_iter().zip(RoundTrip::make_all(&trips)) {
            count(target, case, outcome.map_err(Miss::Failed));
        }
    };
    let work = || {
        let mut batches: BTreeMap<_, (Vec<_>, Vec<_>)> = BTreeMap::new();
        while let Some(case) = next() {
            for (target, outcome) in check(case, settings).into_iter().enumerate() {
                let Ok(Some(trip)) = outcome else {
                    count(target, case, outcome.map(drop));
                    continue;
                };
                let batch = batches.entry((target, trip.wave_size())).or_default();
                batch.0.push(case);
                batch.1.push(trip);
                if batch.0.len() == BATCH {
                    settle(target, std::mem::take(batch));
                }
            }
        }
        for ((target, _), batch) in batches {
            settle(target, batch);
        }
    };
    std::thread::scope(|scope| (0..jobs).for_each(|_| drop(scope.spawn(work))));
    tallies.into_inner().expect("no thread panicked")
}
