//! The project's own shaders, on one chip of each generation.

use shaderkiln_amd_emulator::{CodeObject, decode};
use shaderkiln_amdgpu::isa::{Chip, Instruction, Opcode, encode};
use shaderkiln_compiler::{Compiler, Target};
use shaderkiln_random::{generate, generate_any};

use super::{Compiled, draw, figure};
use crate::check::options;
use crate::{Case, Settings, cases, check_all};

fn amd() -> Settings {
    Settings {
        targets: Target::named("amd").chain([Target::Gfx1201]).collect(),
        ..Settings::default()
    }
}

/// Also the generation that takes only kernels.
fn amd_kernels() -> Settings {
    let mut settings = amd();
    settings.targets.push(Target::Gfx942);
    settings
}

fn assert_all_pass(cases: &[Case], settings: &Settings) {
    assert!(!cases.is_empty());
    for tally in check_all(cases, settings, 1) {
        assert_eq!(tally.passed, cases.len(), "{tally}");
    }
}

#[test]
fn shaders_give_their_values_and_satisfy_llvm() {
    let settings = Settings {
        judges: true,
        ..amd_kernels()
    };
    assert_all_pass(&cases::shaders().unwrap(), &settings);
}

#[test]
fn kernels_of_many_waves_agree_with_the_interpreter_and_satisfy_llvm() {
    let settings = Settings {
        judges: true,
        ..amd_kernels()
    };
    assert_all_pass(&cases::kernels().unwrap(), &settings);
}

#[test]
fn the_kernels_that_should_spill_do() {
    let kernels = cases::kernels().unwrap();
    for (name, spilled) in [
        ("scalar-spills.comp", "spilled_sgprs"),
        ("vector-spills.comp", "spilled_vgprs"),
    ] {
        let case = kernels.iter().find(|case| case.name == name).unwrap();
        let compiler = Compiler::new(options(case, &amd()).unwrap().target(Target::Gfx1100));
        let shader = compiler.compile(&case.source).into_result().unwrap();
        assert!(
            figure(shader.binary(Target::Gfx1100).unwrap().artifact(), spilled) > 0,
            "{name}"
        );
    }
}

#[test]
fn random_programs_agree_with_the_interpreter() {
    let programs: Vec<Case> = (0..6)
        .map(|seed| cases::random(seed, &generate(seed)))
        .collect();
    assert_all_pass(&programs[..3], &amd_kernels());
    assert_all_pass(
        &programs[3..],
        &Settings {
            registers: Some([32, 16]),
            ..amd_kernels()
        },
    );
}

#[test]
fn random_kernels_with_halves_agree_with_the_interpreter_and_satisfy_llvm() {
    let programs = [6, 7, 8].map(|seed| cases::random(seed, &generate_any(seed)));
    let settings = Settings {
        judges: true,
        ..amd_kernels()
    };
    assert_all_pass(&programs, &settings);
}

#[test]
fn exports_agree_with_the_interpreter_and_satisfy_llvm() {
    assert_all_pass(
        &cases::stages().unwrap(),
        &Settings {
            draws: true,
            judges: true,
            ..amd()
        },
    );
    assert_all_pass(
        &cases::stages().unwrap(),
        &Settings {
            draws: true,
            registers: Some([32, 14]),
            ..amd()
        },
    );
}

#[test]
fn the_comparison_of_exports_notices_wrong_code() {
    use Opcode::*;
    let (target, chip, stages) = (
        Target::Gfx900,
        Chip::named("gfx900").unwrap(),
        cases::stages().unwrap(),
    );
    let case = stages
        .iter()
        .find(|case| case.name == "discard.frag")
        .unwrap();
    let (source, options) = (&case.source, &options(case, &amd()).unwrap());
    let shader = &Compiler::new(options.clone().target(target))
        .compile(source)
        .into_result()
        .unwrap();
    let module = Compiler::new(options.clone())
        .compile_to_ir(source)
        .into_result()
        .unwrap();
    for (right, wrong) in [(s_wqm_b64, s_mov_b64), (image_sample, image_sample_lz)] {
        let (mut artifact, mut place) = (shader.binary(target).unwrap().artifact().clone(), 0);
        while let Ok((instruction, size)) = decode(chip, 64, &artifact.bytes[place..]) {
            if instruction.opcode == right {
                let mut words = Vec::new();
                encode(
                    chip,
                    &Instruction {
                        opcode: wrong,
                        ..instruction
                    },
                    &mut words,
                );
                artifact.bytes.splice(
                    place..place + size,
                    words.into_iter().flat_map(u32::to_le_bytes),
                );
            }
            place += size;
        }
        let compiled = Compiled {
            tinygrad: None,
            target,
            source,
            options,
            shader,
            artifact: &artifact,
            registers: None,
        };
        assert!(
            draw(&compiled, &module).is_err(),
            "{wrong:?} went unnoticed"
        );
    }
}

#[test]
fn the_emulator_misses_each_kind_of_gfx12s_waits() {
    let target = Target::Gfx1201;
    let chip = Chip::of(target).unwrap();
    let kernels = cases::kernels().unwrap();
    let case = kernels
        .iter()
        .find(|case| case.name == "prefix-sum.comp")
        .unwrap();
    let options = &options(case, &amd()).unwrap();
    let compiler = Compiler::new(options.clone().target(target));
    let shader = &compiler.compile(&case.source).into_result().unwrap();
    let right = shader.binary(target).unwrap().artifact();
    let object = CodeObject::load(&right.bytes).unwrap();
    let code = &object.image[object.code];
    let start = right
        .bytes
        .windows(code.len())
        .position(|it| it == code)
        .unwrap();
    let mut idle = Vec::new();
    encode(chip, &Instruction::immediate(Opcode::s_nop, 0), &mut idle);
    for (removed, fault) in [
        (Opcode::s_wait_loadcnt, "outstanding"),
        (Opcode::s_wait_dscnt, "outstanding"),
        (Opcode::s_wait_kmcnt, "outstanding"),
        (Opcode::s_waitcnt_depctr, "hazard"),
        (Opcode::s_barrier_signal, "not signalled"),
    ] {
        let mut artifact = right.clone();
        let mut place = 0;
        while let Ok((instruction, size)) = decode(chip, 32, &code[place..]) {
            if instruction.opcode == removed {
                artifact.bytes[start + place..][..4].copy_from_slice(&idle[0].to_le_bytes());
            }
            place += size;
        }
        let compiled = Compiled {
            tinygrad: None,
            target,
            source: &case.source,
            options,
            shader,
            artifact: &artifact,
            registers: None,
        };
        let found = crate::machines::run(&compiled, &mut case.runs[0].job.clone()).unwrap_err();
        assert!(found.contains(fault), "without {removed:?}: {found}");
    }
}
