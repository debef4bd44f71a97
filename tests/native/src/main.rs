//! Holds the native back ends to shaders with known results. See `docs/testing.md`.
//!
//! A reader in `cases` gives [`Case`]s. [`check_all`] compiles each once, and hands each target's
//! code to its family's file under `machines`.

mod case;
mod cases;
mod check;
mod machines;
mod tally;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use shaderkiln_compiler::Target;
use shaderkiln_cpu::Isa;
use shaderkiln_random::{generate_any as generate, reduce};

use case::{Case, Expect, Judge, Miss, Run};
use check::{Settings, check};
use tally::check_all;

const USAGE: &str = "\
usage: native --gpu=TARGETS [OPTIONS] [FLAGS] COMMAND

  shaders             run the compute cases of tests/shaders
  kernels             run tests/native/kernels beside the interpreter
  maths               hold the built-in functions to their precision
  products            multiply cooperative matrices of each shape and type
  random FIRST COUNT  run random programs beside the interpreter
  crowded FIRST COUNT the same in workgroups of 11 to 48, with barriers
  reduce SEED         shrink a random program that fails on the first target, and print it
  run PATH...         run corpora of compute shaders with expected values
  compile LIST...     compile the shaders of lists
  draw [LIST...]      run their vertex and fragment shaders, or tests/native/stages, beside the interpreter (AMD);
                      on the CPU, their fragment shaders beside lavapipe
  aco LIST FOLDER     total their figures beside those of Mesa's ACO, which are kept in FOLDER (AMD)

  --judges            also put all code before LLVM's or NVIDIA's tools
  --checked           on the CPU, also look for unset values and races
  --emulate=ISA       run the CPU's code for NEON on QEMU, or for AVX-512 or AVX2 on Bochs
  --device            run on a real GPU and not on an emulator: through CUDA or HIP, or for `--gpu=spirv` through
                      Vulkan, whose subgroups must then be of 32
  --tinygrad=DIR      run AMD code on the emulator in this checkout of tinygrad, and not on ours
  --registers=S,V     run AMD code that has only this many SGPRs and VGPRs, to force spills
  --root=DIR          where a list's paths start
  --only=TEXT         only cases with this in their names; may be repeated
  --skip=TEXT         no cases with this in their names; may be repeated
  --sample=N          only N evenly spaced cases
  --jobs=N            threads

Other flags, such as -O0, go to the compiler. The exit status is 1 if a case failed or none passed.";

#[derive(Default)]
struct Arguments {
    settings: Settings,
    root: Option<PathBuf>,
    only: Vec<String>,
    skip: Vec<String>,
    sample: Option<usize>,
    jobs: Option<usize>,
    words: Vec<String>,
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.parse()
        .map_err(|_| format!("`{text}` is not a number"))
}

fn parse() -> Result<Arguments, String> {
    let mut arguments = Arguments::default();
    for word in std::env::args().skip(1) {
        match word.split_once('=').unwrap_or((&word, "")) {
            ("--gpu", "spirv") => arguments.settings.targets.push(Target::Spirv),
            ("--gpu", names) => arguments
                .settings
                .targets
                .extend(names.split(',').flat_map(Target::named)),
            ("--judges", _) => arguments.settings.judges = true,
            ("--checked", _) => arguments.settings.checked = true,
            ("--emulate", name) => {
                let isa = Isa::ALL.into_iter().find(|isa| isa.name() == name);
                arguments.settings.emulated = Some(isa.ok_or(USAGE)?);
            }
            ("--device", _) => arguments.settings.device = true,
            ("--registers", counts) => {
                let (sgprs, vgprs) = counts.split_once(',').ok_or(USAGE)?;
                arguments.settings.registers = Some([number(sgprs)?, number(vgprs)?]);
            }
            ("--tinygrad", path) => arguments.settings.tinygrad = Some(path.into()),
            ("--root", path) => arguments.root = Some(path.into()),
            ("--only", text) => arguments.only.push(text.into()),
            ("--skip", text) => arguments.skip.push(text.into()),
            ("--sample", text) => arguments.sample = Some(number(text)?),
            ("--jobs", text) => arguments.jobs = Some(number(text)?),
            _ if word.starts_with('-') => arguments.settings.flags.push(word),
            _ => arguments.words.push(word),
        }
    }
    if arguments.settings.targets.is_empty() {
        Err(USAGE.into())
    } else {
        Ok(arguments)
    }
}

fn select(mut cases: Vec<Case>, arguments: &Arguments) -> Vec<Case> {
    let has = |case: &Case, texts: &[String]| texts.iter().any(|text| case.name.contains(text));
    cases.retain(|case| {
        (arguments.only.is_empty() || has(case, &arguments.only)) && !has(case, &arguments.skip)
    });
    let (all, wanted) = (
        cases.len(),
        arguments.sample.unwrap_or(usize::MAX).min(cases.len()),
    );
    cases
        .into_iter()
        .enumerate()
        .filter(|(index, _)| index * wanted % all < wanted)
        .map(|(_, case)| case)
        .collect()
}

fn print_reduced(seed: u64, settings: &Settings) -> Result<(), String> {
    // Places and values change as the program shrinks; the first words of the complaint do not.
    let gist = |text: &str| match check(&cases::random(seed, text), settings).swap_remove(0) {
        Err(Miss::Failed(reason)) => Some(
            reason
                .rsplit("error: ")
                .next()?
                .chars()
                .filter(char::is_ascii_alphabetic)
                .take(7)
                .collect::<String>(),
        ),
        _ => None,
    };
    let program = generate(seed);
    let first = gist(&program).ok_or("it does not fail")?;
    let reduced = reduce(&program, |text| gist(text).as_ref() == Some(&first));
    println!(
        "{reduced}\n// {:?}",
        check(&cases::random(seed, &reduced), settings)[0]
            .as_ref()
            .err()
    );
    Ok(())
}

fn run() -> Result<bool, String> {
    let mut arguments = parse()?;
    arguments.settings.draws = arguments.words.first().is_some_and(|word| word == "draw");
    let each = |paths: &[&str], read: &dyn Fn(&Path) -> Result<Vec<Case>, String>| {
        paths.iter().try_fold(Vec::new(), |all, path| {
            Ok::<_, String>(all.into_iter().chain(read(path.as_ref())?).collect())
        })
    };
    let cases = match arguments
        .words
        .iter()
        .map(String::as_str)
        .collect::<Vec<_>>()[..]
    {
        ["shaders"] => cases::shaders()?,
        ["maths"] => cases::maths(),
        ["products"] => cases::products(),
        ["kernels"] => cases::kernels()?,
        ["random", first, count] => (number(first)?..)
            .take(number(count)?)
            .map(|seed| cases::random(seed, &generate(seed)))
            .collect(),
        ["crowded", first, count] => (number(first)?..)
            .take(number(count)?)
            .map(cases::crowded)
            .collect(),
        ["reduce", seed] => {
            return print_reduced(number(seed)?, &arguments.settings).map(|()| true);
        }
        ["run", ref paths @ ..] => each(paths, &cases::corpus)?,
        ["draw"] => cases::stages()?,
        ["aco", list, folder] => {
            let cases = select(
                cases::list(list.as_ref(), arguments.root.as_deref())?,
                &arguments,
            );
            return machines::amd::compare_with_aco(&cases, &arguments.settings, folder.as_ref())
                .map(|()| true);
        }
        ["compile" | "draw", ref paths @ ..] => {
            each(paths, &|path| cases::list(path, arguments.root.as_deref()))?
        }
        _ => return Err(USAGE.into()),
    };
    let jobs = arguments
        .jobs
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
    let tallies = check_all(&select(cases, &arguments), &arguments.settings, jobs);
    tallies.iter().for_each(|tally| println!("{tally}"));
    Ok(tallies
        .iter()
        .all(|tally| tally.failed.is_empty() && tally.passed > 0))
}

fn main() -> ExitCode {
    let is_good = run().unwrap_or_else(|message| {
        eprintln!("{message}");
        false
    });
    if is_good {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
