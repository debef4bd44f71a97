//! Times six kernels on the CPU target and on lavapipe. `docs/cpu.md` has the figures.

mod kernels;
#[allow(dead_code, reason = "the other benchmark uses the rest")]
#[path = "../../src/measure.rs"]
mod measure;

use std::error::Error;
use std::process::Command;
use std::time::Instant;

use shaderkiln::compute::{Adapter, Device};
use shaderkiln::{Binding, Target};
use shaderkiln_interpreter::{AS_WRITTEN, Buffer, Dispatch, SUBGROUP_SIZE};

use kernels::{Problem, problems};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: cargo run [--release] -p shaderkiln-cpu-benchmark -- [--interpreter]

Runs each kernel on 1 and 2 threads, compiled and on lavapipe. It needs Linux's taskset.

  --interpreter   Compare with the interpreter in place of lavapipe, on 1 thread and smaller problems.";

/// Each figure is the best of this many dispatches. The first also warms up.
const RUNS: usize = 12;
/// How much smaller the interpreter's problems are along each dimension.
const SHRINK: u32 = 8;

struct Timing {
    cpu_ms: f64,
    wall_ms: f64,
    outputs: Vec<f32>,
}

fn time(runs: usize, mut dispatch: impl FnMut() -> Result<()>) -> Result<Timing> {
    let mut best = Timing {
        cpu_ms: f64::INFINITY,
        wall_ms: f64::INFINITY,
        outputs: Vec::new(),
    };
    for _ in 0..runs {
        let cpu = measure::own_cpu_seconds()?;
        let wall = Instant::now();
        dispatch()?;
        best.wall_ms = best.wall_ms.min(1e3 * wall.elapsed().as_secs_f64());
        best.cpu_ms = best.cpu_ms.min(1e3 * (measure::own_cpu_seconds()? - cpu));
    }
    Ok(best)
}

/// Numbers between 0 and 1, with no short period.
fn inputs(problem: &Problem) -> Vec<f32> {
    let scramble = |index: u32| index.wrapping_mul(index ^ 0x9e37_79b9) as f32 / u32::MAX as f32;
    (0..problem.inputs).map(scramble).collect()
}

fn on_device(device: &Device, problem: &Problem) -> Result<Timing> {
    let kernel = device.kernel(&problem.shader)?;
    if let Some(reason) = kernel.why_interpreted() {
        return Err(reason.into());
    }
    let input = device.buffer(&inputs(problem))?;
    let output = device.zeroed_buffer(4 * problem.outputs as usize)?;
    let mut call = kernel.call().bind(Binding::new(0, 1), &output);
    if problem.inputs > 1 {
        call = call.bind(Binding::new(0, 0), &input);
    }
    if problem.shader.info().push_constants().is_some() {
        call = call.push(&problem.size);
    }
    let timing = time(RUNS, || Ok(call.dispatch(problem.workgroups)?))?;
    let outputs = output.to_vec()?;
    Ok(Timing { outputs, ..timing })
}

/// The optimised IR, as a processor that has no compiled code runs it.
fn on_interpreter(problem: &Problem) -> Result<Timing> {
    let text = problem.shader.binary(Target::Cpu).and_then(|it| it.text());
    let (optimised, _) = text
        .and_then(|it| it.split_once(AS_WRITTEN))
        .ok_or("no IR")?;
    let module = shaderkiln_ir::text::parse(optimised).map_err(|it| it.to_string())?;
    let buffer = |binding, floats: Vec<f32>| Buffer {
        binding,
        bytes: floats.into_iter().flat_map(f32::to_le_bytes).collect(),
        ..Buffer::default()
    };
    let zeros = vec![0.0; problem.outputs as usize];
    let mut dispatch = Dispatch {
        buffers: vec![buffer(0, inputs(problem)), buffer(1, zeros)],
        push_constants: problem.size.to_le_bytes().into(),
        workgroups: problem.workgroups,
        subgroup_size: SUBGROUP_SIZE,
        step_limit: u64::MAX,
        ..Dispatch::default()
    };
    let timing = time(1, || {
        Ok(shaderkiln_interpreter::run(&module, &mut dispatch)?)
    })?;
    let words = dispatch.buffers[1].bytes.as_chunks().0.iter();
    let outputs = words.map(|&word| f32::from_le_bytes(word)).collect();
    Ok(Timing { outputs, ..timing })
}

/// A wrong kernel might be a fast one. Rounding decides a few pixels at the edges of shapes.
fn check(problem: &Problem, ours: &[f32], theirs: &[f32]) -> Result<()> {
    let agree = |(a, b): &(&f32, &f32)| (*a - *b).abs() <= 1e-2 * b.abs().max(1.0);
    let agreeing = ours.iter().zip(theirs).filter(agree).count();
    if agreeing * 100 < ours.len() * 99 {
        return Err(format!(
            "{}: only {agreeing} of {} results agree",
            problem.name,
            ours.len()
        )
        .into());
    }
    Ok(())
}

fn table(peer: &str, shrink: u32, on_peer: &dyn Fn(&Problem) -> Result<Timing>) -> Result<()> {
    let threads = std::thread::available_parallelism()?;
    println!("\nThreads: {threads}. Peer: {peer}\n");
    println!("| Kernel | CPU ms | Wall ms | Peer's CPU ms | Peer's wall ms | Ratio of CPU times |");
    println!("| --- | --- | --- | --- | --- | --- |");
    let problems = problems(shrink);
    let mut product = 1.0;
    for problem in &problems {
        let ours = on_device(&Device::fast_cpu(), problem)?;
        let theirs = on_peer(problem)?;
        check(problem, &ours.outputs, &theirs.outputs)?;
        let ratio = ours.cpu_ms / theirs.cpu_ms;
        product *= ratio;
        println!(
            "| {} | {:.2} | {:.2} | {:.2} | {:.2} | {ratio:.4} |",
            problem.name, ours.cpu_ms, ours.wall_ms, theirs.cpu_ms, theirs.wall_ms
        );
    }
    let mean = product.powf(1.0 / problems.len() as f64);
    println!("| Geometric mean | | | | | {mean:.4} |");
    Ok(())
}

/// Runs this program again, confined to the first few cores. Both sides size their threads so.
fn confined(threads: usize, mode: &str) -> Result<()> {
    let mut command = Command::new("taskset");
    command.args(["-c", &format!("0-{}", threads - 1)]);
    command
        .arg(std::env::current_exe()?)
        .args(["--confined", mode]);
    match command
        .env("LP_NUM_THREADS", threads.to_string())
        .status()?
        .success()
    {
        true => Ok(()),
        false => Err("a run failed".into()),
    }
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => [1, 2]
            .into_iter()
            .try_for_each(|threads| confined(threads, "lavapipe")),
        ["--interpreter"] => confined(1, "interpreter"),
        ["--confined", "interpreter"] => table("the interpreter", SHRINK, &on_interpreter),
        ["--confined", "lavapipe"] => {
            let mut adapters = Adapter::all().into_iter();
            let adapter = adapters.find(|it| it.name().starts_with("llvmpipe"));
            let adapter = adapter.ok_or("there is no lavapipe")?;
            let device = adapter.open()?;
            table(adapter.name(), 1, &|problem| on_device(&device, problem))
        }
        _ => {
            eprintln!("{USAGE}");
            std::process::exit(2)
        }
    }
}
