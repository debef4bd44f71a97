//! The CPU's machine code: this machine's, and AArch64's on QEMU.

use shaderkiln_compiler::{Source, Target};
use shaderkiln_test_support::gpu::Job;

use crate::{Case, Expect, Run, Settings, cases, check_all};

fn all_pass(cases: &[Case]) {
    for arm in [false, true] {
        let settings = Settings {
            targets: vec![Target::Cpu],
            arm,
            ..Settings::default()
        };
        let tally = &check_all(cases, &settings, 1)[0];
        assert!(tally.passed > 0 && tally.passed == cases.len(), "{tally:?}");
    }
}

#[test]
fn shaders_give_their_values() {
    all_pass(&cases::shaders().unwrap());
}

#[test]
fn kernels_agree_with_the_interpreter() {
    all_pass(&cases::kernels().unwrap());
}

#[test]
fn functions_are_precise_enough() {
    all_pass(&cases::maths());
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    all_pass(&(0..8).map(cases::crowded).collect::<Vec<_>>());
}

/// How an access is compiled depends on how the rows of a workgroup fall across vectors.
#[test]
fn accesses_agree_with_the_interpreter_in_workgroups_of_any_shape() {
    let case = |[x, y, z]: [u32; 3]| Case {
        name: format!("{x} by {y} by {z}"),
        source: Source::text("accesses.comp", include_str!("accesses.comp")),
        flags: [
            "--target-env=vulkan1.3".into(),
            format!("-DX={x}"),
            format!("-DY={y}"),
            format!("-DZ={z}"),
        ]
        .into(),
        runs: vec![Run {
            job: Job {
                resources: cases::kernel_buffers(),
                count: [2, 1, 2],
                ..Job::on_buffers([])
            },
            expect: Expect::Interpreter,
        }],
    };
    all_pass(
        &[
            [1, 1, 1],
            [3, 5, 2],
            [8, 3, 2],
            [16, 2, 2],
            [48, 1, 1],
            [12, 5, 1],
        ]
        .map(case),
    );
}
