//! Measures the `shaderkiln` command beside its peers on a list of shaders. `docs/benchmark.md` has
//! the figures.

mod build;
mod driver;
mod kernels;
mod list;
mod listing;
mod measure;
mod size;
mod time;
mod vulkan;

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
Usage: cargo run -p shaderkiln-benchmark -- [options] LIST
       cargo run -p shaderkiln-benchmark -- --kernels CHIPS

LIST has a shader a line: its path, then its flags, quoted as in a shell. Shaders with the same flags go to each
compiler in one call, with -O -c. glslc must be on the PATH.

  --root DIR      Where the paths start. The default is the folder of LIST.
  --each          Start a process for each shader.
  --sample N      Take N shaders, evenly spaced.
  --runs N        Take the best of N runs. The default is 3.
  --unoptimized   Also time builds at opt-level 0, as Cargo makes for a macro.
  --one-core      Also time shaderkiln on one core, through taskset.
  --builder       Also time all the shaders through one Builder, with an empty cache.
  --naga          Also time naga, and keep only the shaders that it accepts.

In place of times:
  --size          Compare the SPIR-V's size with glslc's, at -O and -Os.
  --driver        Compare what a Vulkan driver makes of it, for vertex, fragment and compute shaders.
                  The driver needs Vulkan 1.3 and VK_KHR_pipeline_executable_properties.
  --kernels CHIPS Compare our AMD code for tools/benchmark/kernels with ACO's and LLVM's, on chips such as
                  gfx1030,gfx1100. It needs clang-19, and RADV's manifest in RADV_ICD, but no GPU.";

/// What is measured.
#[derive(Default)]
enum Mode {
    #[default]
    Time,
    Size,
    Driver,
    /// With the chips, between commas.
    Kernels(String),
    /// What `Kernels` runs in a process of its own, as RADV takes its chip from the environment.
    DriverListing,
}

#[derive(Default)]
struct Settings {
    mode: Mode,
    list: PathBuf,
    root: Option<PathBuf>,
    each: bool,
    sample: Option<usize>,
    runs: Option<usize>,
    unoptimized: bool,
    one_core: bool,
    builder: bool,
    naga: bool,
}

fn settings() -> Result<Settings> {
    let mut settings = Settings::default();
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(USAGE);
        match argument.as_str() {
            "--root" => settings.root = Some(value()?.into()),
            "--sample" => settings.sample = Some(value()?.parse()?),
            "--runs" => settings.runs = Some(value()?.parse()?),
            "--size" => settings.mode = Mode::Size,
            "--driver" => settings.mode = Mode::Driver,
            "--kernels" => settings.mode = Mode::Kernels(value()?),
            kernels::LISTING_FLAG => settings.mode = Mode::DriverListing,
            "--each" => settings.each = true,
            "--unoptimized" => settings.unoptimized = true,
            "--one-core" => settings.one_core = true,
            "--builder" => settings.builder = true,
            "--naga" => settings.naga = true,
            flag if flag.starts_with('-') => return Err(USAGE.into()),
            list => settings.list = std::path::absolute(list)?,
        }
    }
    if settings.list.is_absolute() || matches!(settings.mode, Mode::Kernels(_)) {
        Ok(settings)
    } else {
        Err(USAGE.into())
    }
}

fn run() -> Result<()> {
    let settings = settings()?;
    let scratch = std::env::temp_dir().join(format!("shaderkiln-benchmark-{}", std::process::id()));
    std::fs::create_dir(&scratch)?;
    let result = match &settings.mode {
        Mode::Time => time::compare(&settings, &scratch),
        Mode::Size => size::compare(&settings, &scratch),
        Mode::Driver => driver::compare(&settings, &scratch),
        Mode::Kernels(chips) => kernels::compare(chips, &scratch),
        Mode::DriverListing => kernels::print_driver_listing(&settings.list, &scratch),
    };
    std::fs::remove_dir_all(&scratch)?;
    result
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
