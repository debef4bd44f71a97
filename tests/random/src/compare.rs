//! Runs one program in several ways, and compares what it leaves in memory.

use std::io::Write;
use std::process::{Command, Stdio};

use shaderkiln_compiler::{Compiler, Optimization, Options, Source, Stage, TargetEnv};
use shaderkiln_passes::{ScalarTarget, run_only};
use shaderkiln_random::inputs;
use shaderkiln_test_support::gpu::{self, Job};
use shaderkiln_test_support::{Verdict, interpret, validate};

/// Far more than a generated program takes, and few enough that an endless loop is soon found.
const MOST_STEPS: u64 = 1_000_000;

/// Which judges to use besides the interpreter.
#[derive(Clone, Copy)]
pub struct Judges {
    /// Validate the SPIR-V, and run it on lavapipe.
    pub lavapipe: bool,
    /// Also run glslc's SPIR-V there, which checks the front end.
    pub glslc: bool,
    /// Verify the IR after each pass, and also try `-Os` and the passes of native targets.
    pub thorough: bool,
}

/// How a program failed: in which of the runs, and with what.
pub struct Failure {
    /// Which way of running it.
    pub run: String,
    /// What went wrong.
    pub detail: String,
}

fn job(seed: u64) -> Job {
    let (buffers, constant) = inputs(seed);
    Job {
        spec_constants: vec![(0, constant.to_le_bytes().to_vec())],
        ..Job::on_buffers(buffers)
    }
}

/// The words that a job has written. Vulkan lets a zero lose its sign, so the sign is dropped.
fn results(job: &Job) -> Vec<u32> {
    let words = job.resources[1..]
        .iter()
        .flat_map(|resource| resource.data.as_chunks().0);
    words
        .map(|word| u32::from_le_bytes(*word))
        .map(|word| if word == 1 << 31 { 0 } else { word })
        .collect()
}

fn on_lavapipe(spirv: Vec<u32>, target: &str, mut job: Job) -> Result<Vec<u32>, Verdict> {
    validate(&spirv, target, &[])?;
    job.shaders = vec![(Stage::Compute, spirv)];
    gpu::run(&mut job).map(|()| results(&job))
}

fn glslc(text: &str) -> Result<Vec<u32>, Verdict> {
    let run = || {
        let mut command = Command::new("glslc");
        command
            .args([
                "-fshader-stage=compute",
                "--target-env=vulkan1.3",
                "-w",
                "-",
                "-o",
                "-",
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        child
            .stdin
            .take()
            .expect("it is piped")
            .write_all(text.as_bytes())?;
        child.wait_with_output()
    };
    let output = run().map_err(|error| format!("cannot run glslc: {error}"))?;
    if !output.status.success() {
        return Err(format!(
            "glslc refused it: {}",
            String::from_utf8_lossy(&output.stderr)
        )
        .into());
    }
    Ok(output
        .stdout
        .as_chunks()
        .0
        .iter()
        .map(|word| u32::from_le_bytes(*word))
        .collect())
}

/// The results after those passes of native targets that keep typed variables, which the
/// interpreter needs. `tests/native` runs the programs through the whole pipeline.
fn lowered_for_scalars(source: &Source, seed: u64) -> Result<Vec<u32>, Verdict> {
    let compiler = Compiler::new(Options::new().optimization(Optimization::None));
    let mut module = compiler
        .compile_to_ir(source)
        .into_result()
        .map_err(|error| error.to_string())?;
    let mut job = job(seed);
    let bits = |bytes: &[u8]| {
        bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    };
    for (id, bytes) in &job.spec_constants {
        module.set_default(*id, bits(bytes));
    }
    let to_ssa = ["split_vars", "vars_to_ssa"];
    let optimise = [
        "opt_copy_prop",
        "opt_constant_folding",
        "opt_algebraic",
        "opt_undef",
        "opt_forward_loads",
        "opt_cse",
        "opt_dead_cf",
        "opt_peephole_select",
        "opt_dce",
        "opt_loop_unroll",
    ];
    let mut passes = [
        &["lower_spec_constants", "inline"][..],
        &to_ssa,
        &optimise,
        &[
            "lower_indexing",
            "opt_dce",
            "lower_flrp",
            "lower_alu_to_scalar",
            "lower_params_to_scalar",
        ],
        &to_ssa,
        &optimise,
        &["lower_constants_to_scalar"],
    ]
    .concat();
    // Only some targets leave SSA.
    passes.extend((seed & 1 == 1).then_some("from_ssa"));
    let target = ScalarTarget {
        indexed_registers: 16,
        ..ScalarTarget::default()
    };
    let options = shaderkiln_passes::Options {
        verify: true,
        ..Default::default()
    };
    run_only(&mut module, &options, &target, &passes)
        .map_err(|error| format!("{} {}", error.message, error.notes.concat()))?;
    interpret(&module, &mut job, MOST_STEPS).map(|()| results(&job))
}

/// Checks that every way of running `text`, on the inputs of `seed`, agrees with `-O0` on the
/// interpreter.
pub fn compare(text: &str, seed: u64, judges: Judges) -> Result<(), Failure> {
    let targets = [
        (TargetEnv::Vulkan1_0, "vulkan1.0"),
        (TargetEnv::Vulkan1_3, "vulkan1.3"),
    ];
    let (environment, target) = targets[seed.count_ones() as usize % 2];
    let source = Source::text("random.comp", text);
    // The first run sets what the others must give.
    let mut expected = None;
    let mut check = |run: String, outcome: Result<Vec<u32>, Verdict>| {
        let detail = match outcome {
            Err(Verdict::Failed(reason) | Verdict::Skipped(reason)) => reason,
            Ok(found) => {
                let expected = expected.get_or_insert_with(|| found.clone());
                let Some(at) = found
                    .iter()
                    .zip(&*expected)
                    .position(|(one, other)| one != other)
                else {
                    return Ok(());
                };
                format!(
                    "different results: word {at} is {:#x}, not {:#x}",
                    found[at], expected[at]
                )
            }
        };
        Err(Failure { run, detail })
    };
    let levels = [
        (Optimization::None, "-O0"),
        (Optimization::Speed, "-O"),
        (Optimization::Size, "-Os"),
    ];
    for &(level, flag) in &levels[..2 + usize::from(judges.thorough)] {
        let compiler = Compiler::new(
            Options::new()
                .target_env(environment)
                .optimization(level)
                .verify(judges.thorough),
        );
        let refused = |error: shaderkiln_compiler::Error| Verdict::Failed(error.to_string());
        let interpreted = compiler
            .compile_to_ir(&source)
            .into_result()
            .map_err(refused)
            .and_then(|module| {
                let mut job = job(seed);
                interpret(&module, &mut job, MOST_STEPS).map(|()| results(&job))
            });
        check(format!("{flag} on the interpreter"), interpreted)?;
        if judges.lavapipe && level != Optimization::Size {
            let shader = compiler.compile(&source).into_result().map_err(refused);
            let outcome =
                shader.and_then(|shader| on_lavapipe(shader.spirv().to_vec(), target, job(seed)));
            check(format!("{flag} for {target} on lavapipe"), outcome)?;
        }
    }
    if judges.thorough {
        check(
            "the scalar passes on the interpreter".into(),
            lowered_for_scalars(&source, seed),
        )?;
    }
    match judges.glslc.then(|| glslc(text)) {
        None => Ok(()),
        // glslang has faults of its own, such as in comparing structs that hold booleans.
        Some(Ok(spirv)) if validate(&spirv, "vulkan1.3", &[]).is_err() => {
            eprintln!("seed {seed}: glslc's SPIR-V is invalid, so it is not compared");
            Ok(())
        }
        Some(spirv) => check(
            "glslc on lavapipe".into(),
            spirv.and_then(|spirv| on_lavapipe(spirv, "vulkan1.3", job(seed))),
        ),
    }
}
