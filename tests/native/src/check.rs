//! Takes one case through the compiler and the machines.

use std::collections::hash_map::{Entry, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;

use shaderkiln_cli::Invocation;
use shaderkiln_compiler::{Compiler, Optimization, Options, Shader, Target};
use shaderkiln_cpu::Isa;
use shaderkiln_ir::artifact::Artifact;
use shaderkiln_ir::eval::to_f64;
use shaderkiln_ir::info::SpecConstant;
use shaderkiln_ir::{Module, Scalar};
use shaderkiln_test_support::gpu::Job;
use shaderkiln_test_support::{Verdict, interpret_in_subgroups};

use crate::machines::amd::RoundTrip;
use crate::machines::{self, Compiled};
use crate::{Case, Expect, Miss};

const MOST_STEPS: u64 = 50_000_000;

/// What to do with every case.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The targets to compile for.
    pub targets: Vec<Target>,
    /// More of the command's flags.
    pub flags: Vec<String>,
    /// Whether the code also goes before the vendor's or LLVM's tools.
    pub judges: bool,
    /// Whether the code runs on a real GPU and not on an emulator.
    pub device: bool,
    /// Whether the CPU also looks for unset values and races.
    pub checked: bool,
    /// The CPU's code to run on an emulator, in place of the best for this machine.
    pub emulated: Option<Isa>,
    /// For AMD, so few SGPRs and VGPRs that values spill.
    pub registers: Option<[u32; 2]>,
    /// For AMD, a checkout of tinygrad, whose emulator then runs the kernels.
    pub tinygrad: Option<PathBuf>,
    /// Whether vertex and fragment shaders are run beside the interpreter, or that beside lavapipe.
    pub draws: bool,
}

fn literal(constant: &SpecConstant, bytes: &[u8]) -> String {
    let bits = bytes
        .iter()
        .rev()
        .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    match constant.scalar {
        Scalar::Bool => (bits != 0).to_string(),
        scalar if scalar.is_float() => to_f64(scalar, bits).to_string(),
        scalar if scalar.is_signed() => scalar.sign_extend(bits).to_string(),
        _ => bits.to_string(),
    }
}

fn unoptimised(case: &Case, options: &Options) -> Result<Module, String> {
    let compiler = Compiler::new(options.clone().optimization(Optimization::None));
    compiler
        .compile_to_ir(&case.source)
        .into_result()
        .map_err(|error| error.to_string())
}

/// The case's options, with its specialisation constants fixed.
pub fn options(case: &Case, settings: &Settings) -> Result<Options, String> {
    let flags = ["-O"]
        .into_iter()
        .chain(case.flags.iter().chain(&settings.flags).map(String::as_str))
        .chain(["-"]);
    let mut options = Invocation::parse(flags.map(OsString::from).collect())?.options;
    if let Some(job) = case
        .runs
        .first()
        .map(|run| &run.job)
        .filter(|job| !job.spec_constants.is_empty())
    {
        for constant in unoptimised(case, &options)?.info.interface.spec_constants {
            if let Some((id, bytes)) = job.spec_constants.iter().find(|(id, _)| *id == constant.id)
            {
                options = options.specialize(id.to_string(), literal(&constant, bytes));
            }
        }
    }
    Ok(options)
}

/// The interpreter's results for one case, by the run and the subgroup's size.
type Interpreted = HashMap<(usize, u32), Job>;

fn interpreted(module: &Module, job: &Job, subgroup_size: u32) -> Result<Job, String> {
    let mut job = job.clone();
    interpret_in_subgroups(module, &mut job, MOST_STEPS, subgroup_size).map_err(
        |(Verdict::Failed(reason) | Verdict::Skipped(reason))| {
            format!("on the interpreter: {reason}")
        },
    )?;
    Ok(job)
}

fn compare(after: &Job, wanted: &Job, target: Target) -> Result<(), String> {
    let without_sign = |half: u32| if half == 1 << 15 { 0 } else { half };
    let word = |bytes: &[u8; 4]| match u32::from_le_bytes(*bytes) {
        0x8000_0000 => 0,
        // Vulkan's drivers lose the sign of a 16-bit zero too, as they may.
        word if target == Target::Spirv => {
            without_sign(word >> 16) << 16 | without_sign(word & 0xffff)
        }
        word => word,
    };
    for (found, wanted) in after.resources.iter().zip(&wanted.resources) {
        let pairs = found
            .data
            .as_chunks()
            .0
            .iter()
            .map(word)
            .zip(wanted.data.as_chunks().0.iter().map(word));
        if let Some((index, (one, other))) =
            pairs.enumerate().find(|(_, (one, other))| one != other)
        {
            return Err(format!(
                "word {index} of binding {} is {one:#x}, not {other:#x}",
                found.binding
            ));
        }
    }
    Ok(())
}

/// The shader's code for `target`, or why there is none.
fn artifact(shader: &Shader, target: Target) -> Result<&Artifact, Miss> {
    if let Some(binary) = shader.binary(target) {
        return Ok(binary.artifact());
    }
    let why = shader
        .why_missing(target)
        .ok_or_else(|| "there is neither code nor a reason".to_owned())?;
    Err(if why.to_string().contains("internal") {
        Miss::Failed(why.to_string())
    } else {
        Miss::Refused(why.message().to_owned())
    })
}

fn check_target(
    case: &Case,
    settings: &Settings,
    options: &Options,
    shader: &Shader,
    target: Target,
    known: &mut Interpreted,
) -> Result<Option<RoundTrip>, Miss> {
    let artifact = match target {
        // Every shader has its SPIR-V, which is no artifact.
        Target::Spirv => &Artifact::default(),
        _ => artifact(shader, target)?,
    };
    let compiled = Compiled {
        target,
        source: &case.source,
        options,
        shader,
        artifact,
        registers: settings.registers,
        tinygrad: settings.tinygrad.as_deref(),
    };
    let mut round_trip = None;
    if settings.judges {
        round_trip = machines::judge(&compiled)?;
    }
    if settings.draws && target == Target::Cpu {
        machines::shade::compare(&compiled, &unoptimised(case, options)?)?;
    } else if settings.draws {
        machines::amd::draw(&compiled, &unoptimised(case, options)?)?;
    }
    // The interpreter would hide that there is no machine code.
    if target == Target::Cpu && !settings.checked && !settings.draws {
        let text = String::from_utf8_lossy(&artifact.bytes);
        let isa = settings.emulated.unwrap_or(Isa::Neon);
        if let Err(why) = shaderkiln_cpu::Compiled::read(&text, &[isa]) {
            return Err(Miss::Refused(
                why.split_once(": ").map_or(why, |it| it.1).to_owned(),
            ));
        }
    }
    let machine = match target {
        Target::Wgpu => machines::wgpu::run,
        Target::Cpu if settings.checked => machines::device::run_checked,
        _ if settings.device || target == Target::Cpu => machines::device::run,
        _ => machines::run,
    };
    for (index, run) in case.runs.iter().enumerate() {
        let mut job = run.job.clone();
        let ran = match settings.emulated.filter(|_| target == Target::Cpu) {
            Some(isa) => machines::processor::run(isa, &compiled, &mut job),
            None => machine(&compiled, &mut job),
        };
        if let Err(why) = &ran
            && settings.device
            && machines::device::is_refusal(why)
        {
            return Err(Miss::Refused(why.clone()));
        }
        let outcome = ran.and_then(|()| match &run.expect {
            Expect::Values(judge) => judge(&job),
            Expect::Interpreter => {
                let subgroup_size = compiled.artifact.subgroup_size.unwrap_or(32);
                let wanted = match known.entry((index, subgroup_size)) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let module = unoptimised(case, options)?;
                        entry.insert(interpreted(&module, &run.job, subgroup_size)?)
                    }
                };
                compare(&job, wanted, target)
            }
        });
        outcome.map_err(|reason| format!("run {index}: {reason}"))?;
    }
    Ok(round_trip)
}

/// How the case fares on each of the targets, but for the round trips that are left to make.
pub fn check(case: &Case, settings: &Settings) -> Vec<Result<Option<RoundTrip>, Miss>> {
    let compiled = options(case, settings).and_then(|options| {
        let compiler = Compiler::new(
            settings
                .targets
                .iter()
                .copied()
                .fold(options.clone(), Options::target),
        );
        Ok((
            compiler
                .compile(&case.source)
                .into_result()
                .map_err(|error| error.to_string())?,
            options,
        ))
    });
    let mut known = Interpreted::new();
    let on = |&target: &Target| match &compiled {
        Ok((shader, options)) => check_target(case, settings, options, shader, target, &mut known),
        Err(reason) => Err(Miss::Failed(reason.clone())),
    };
    settings.targets.iter().map(on).collect()
}
