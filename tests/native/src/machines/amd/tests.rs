//! The project's own shaders, on every chip.

use shaderkiln_compiler::{Compiler, Target};
use shaderkiln_random::generate;

use super::figure;
use crate::check::options;
use crate::{Case, Settings, cases, check_all};

fn amd() -> Settings {
    Settings { targets: Target::named("amd").collect(), ..Settings::default() }
}

fn assert_all_pass(cases: &[Case], settings: &Settings) {
    assert!(!cases.is_empty());
    for tally in check_all(cases, settings, 1) {
        assert_eq!(tally.passed, cases.len(), "{tally}");
    }
}

#[test]
fn shaders_give_their_values_and_satisfy_llvm() {
    assert_all_pass(&cases::shaders().unwrap(), &Settings { judges: true, ..amd() });
}

#[test]
fn kernels_of_many_waves_agree_with_the_interpreter() {
    assert_all_pass(&cases::kernels().unwrap(), &amd());
}

#[test]
fn the_kernels_that_should_spill_do() {
    let kernels = cases::kernels().unwrap();
    for (name, spilled) in [("scalar-spills.comp", "spilled_sgprs"), ("vector-spills.comp", "spilled_vgprs")] {
        let case = kernels.iter().find(|case| case.name == name).unwrap();
        let compiler = Compiler::new(options(case, &amd()).unwrap().target(Target::Gfx1100));
        let shader = compiler.compile(&case.source).into_result().unwrap();
        assert!(figure(shader.binary(Target::Gfx1100).unwrap().artifact(), spilled) > 0, "{name}");
    }
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let programs: Vec<Case> = (0..6).map(|seed| cases::random(seed, &generate(seed))).collect();
    assert_all_pass(&programs[..3], &amd());
    assert_all_pass(&programs[3..], &Settings { registers: Some([32, 16]), ..amd() });
}

#[test]
fn exports_agree_with_the_interpreter_and_satisfy_llvm() {
    assert_all_pass(&cases::stages().unwrap(), &Settings { draws: true, judges: true, ..amd() });
}
