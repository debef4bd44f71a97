//! Generates well-defined GLSL programs from seeds, and checks that optimising does not change what
//! they compute.

mod compare;

use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering};

use compare::{Failure, Judges, compare};
use shaderkiln_compiler::spawn_worker;
use shaderkiln_random::{generate, reduce};

const USAGE: &str = "\
usage: random [--first SEED] [--count N] [--lavapipe N] [--glslc N] [--thorough N] [--jobs N]
       random --print SEED

Runs each program on the interpreter: at -O0, -O and -Os, and lowered for a scalar target.
`--lavapipe N` also validates the SPIR-V of every Nth seed and runs it there; `--glslc N` does so with glslc's
SPIR-V. `--thorough N` leaves all but every Nth seed at -O0 and -O, without the verifier, which is several times
faster. A program that fails is reduced and printed.";

/// After this many failures, no more programs are started.
const MOST_FAILURES: u64 = 10;

/// The report on the program with this seed, reduced, if it fails.
fn failure(seed: u64, judges: Judges) -> Option<String> {
    let text = generate(seed);
    let first = compare(&text, seed, judges).err()?;
    eprintln!("seed {seed} fails {}; reducing it", first.run);
    // Reducing runs the program many times, so a judge that did not find the fault is left out.
    let judges = if first.run.contains("lavapipe") {
        judges
    } else {
        Judges {
            lavapipe: false,
            glslc: false,
            ..judges
        }
    };
    // Places and values change as the program shrinks; the words of the complaint do not.
    let gist = |failure: &Failure| {
        (
            failure.run.clone(),
            failure
                .detail
                .chars()
                .filter(char::is_ascii_alphabetic)
                .take(22)
                .collect::<String>(),
            failure.detail.contains("internal"),
        )
    };
    let is_same = |text: &str| {
        compare(text, seed, judges).is_err_and(|failure| gist(&failure) == gist(&first))
    };
    let reduced = reduce(&text, is_same);
    let Failure { run, detail } = compare(&reduced, seed, judges).err().unwrap_or(first);
    Some(format!("seed {seed}, {run}: {detail}\n{reduced}"))
}

fn main() -> ExitCode {
    let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    let mut first = 0;
    let mut count = 1000;
    let mut lavapipe = 0;
    let mut glslc = 0;
    let mut thorough = 1;
    let mut jobs = cores;
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    for pair in arguments.chunks(2) {
        match (
            pair[0].as_str(),
            pair.get(1).and_then(|number| number.parse::<u64>().ok()),
        ) {
            ("--first", Some(number)) => first = number,
            ("--count", Some(number)) => count = number,
            ("--lavapipe", Some(number)) => lavapipe = number,
            ("--glslc", Some(number)) => glslc = number,
            ("--thorough", Some(number)) => thorough = number,
            ("--jobs", Some(number @ 1..)) => jobs = number,
            ("--print", Some(seed)) => {
                print!("{}", generate(seed));
                return ExitCode::SUCCESS;
            }
            _ => {
                eprintln!("{USAGE}");
                return ExitCode::FAILURE;
            }
        }
    }

    let [started, ran, failed] = [0; 3].map(AtomicU64::new);
    let work = || {
        while let index = started.fetch_add(1, Ordering::Relaxed)
            && index < count
            && failed.load(Ordering::Relaxed) < MOST_FAILURES
        {
            let seed = first.wrapping_add(index);
            let is_due = |every: u64| seed.checked_rem(every) == Some(0);
            if let Some(report) = failure(
                seed,
                Judges {
                    lavapipe: is_due(lavapipe),
                    glslc: is_due(glslc),
                    thorough: is_due(thorough),
                },
            ) {
                failed.fetch_add(1, Ordering::Relaxed);
                println!("{report}");
            }
            ran.fetch_add(1, Ordering::Relaxed);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..jobs {
            spawn_worker(scope, work).expect("a thread can be started");
        }
    });
    let ran = ran.into_inner();
    let failed = failed.into_inner();
    println!("{ran} programs from seed {first}: {failed} failed");
    if failed == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

#[test]
fn the_first_programs_agree_everywhere() {
    let has_lavapipe = shaderkiln_test_support::gpu::is_there_for("random programs on a device");
    for seed in 0..100 {
        if let Some(report) = failure(
            seed,
            Judges {
                lavapipe: seed < 10 && has_lavapipe,
                glslc: false,
                thorough: true,
            },
        ) {
            panic!("{report}");
        }
    }
}
