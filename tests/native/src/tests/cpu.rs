//! The CPU's machine code: this machine's, and that for NEON and AVX-512 on emulators.

use shaderkiln_compiler::{Source, Target};
use shaderkiln_cpu::Isa;
use shaderkiln_test_support::gpu::Job;

use crate::{Case, Expect, Run, Settings, cases, check_all};

fn all_pass_on(cases: &[Case], emulated: Option<Isa>) {
    let settings = Settings {
        targets: vec![Target::Cpu],
        emulated,
        ..Settings::default()
    };
    let tally = &check_all(cases, &settings, 1)[0];
    // Some shapes of workgroup have no code for the widest vectors.
    let is_whole = tally.refused.is_empty() || emulated == Some(Isa::Avx512);
    assert!(
        tally.passed > 0 && tally.failed.is_empty() && is_whole,
        "{tally:?}"
    );
}

fn all_pass(cases: &[Case]) {
    for emulated in [None, Some(Isa::Neon), Some(Isa::Avx512)] {
        all_pass_on(cases, emulated);
    }
}

#[test]
fn shaders_give_their_values() {
    let cases = cases::shaders().unwrap();
    all_pass_on(&cases, None);
    all_pass_on(&cases, Some(Isa::Neon));
}

#[test]
fn kernels_agree_with_the_interpreter() {
    let mut cases = cases::kernels().unwrap();
    all_pass_on(&cases, None);
    all_pass_on(&cases, Some(Isa::Neon));
    // Bochs 2.7 rounds ties to `f16` wrongly, even in the code for AVX2 that passes on hardware.
    cases.retain(|case| !["bits.comp", "integers.comp"].contains(&case.name.as_str()));
    all_pass_on(&cases, Some(Isa::Avx512));
}

#[test]
fn functions_are_precise_enough() {
    all_pass(&cases::maths());
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    all_pass(&(0..4).map(cases::crowded).collect::<Vec<_>>());
}

/// A shader that takes the buffers of a kernel.
fn beside_the_interpreter(name: &str, text: &str, flags: Vec<String>, count: [u32; 3]) -> Case {
    let job = Job {
        resources: cases::kernel_buffers(),
        count,
        ..Job::on_buffers([])
    };
    Case {
        name: format!("{name} {}", flags.join(" ")),
        source: Source::text(name, text),
        flags,
        runs: vec![Run {
            job,
            expect: Expect::Interpreter,
        }],
    }
}

#[test]
fn floats_at_the_edges_agree_with_the_interpreter() {
    let text = include_str!("floats.comp");
    all_pass(&[beside_the_interpreter(
        "floats.comp",
        text,
        Vec::new(),
        [1; 3],
    )]);
}

/// How an access is compiled depends on how the rows of a workgroup fall across vectors.
#[test]
fn accesses_agree_with_the_interpreter_in_workgroups_of_any_shape() {
    let case = |[x, y, z]: [u32; 3]| {
        let flags = format!("--target-env=vulkan1.3 -DX={x} -DY={y} -DZ={z}");
        let flags = flags.split(' ').map(str::to_owned).collect();
        beside_the_interpreter(
            "accesses.comp",
            include_str!("accesses.comp"),
            flags,
            [2, 1, 2],
        )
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
