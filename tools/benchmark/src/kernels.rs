//! Compares our AMD code with that of Mesa's ACO and of LLVM, on the kernels in `kernels`.
//!
//! Each kernel is written in GLSL, which we and ACO compile, and again in OpenCL C for Clang. Both
//! say which loops to unroll, so an iteration is the same work on all sides. All use waves of one
//! size.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::build::build;
use crate::driver::describe;
use crate::list::output;
use crate::listing::{self, Figures, TITLES};
use crate::vulkan::Device;

/// Makes this program print the driver's listing of a file of SPIR-V.
pub const LISTING_FLAG: &str = "--driver-listing";

const KERNELS: [&str; 5] = [
    "product-f32",
    "product-f16",
    "reduction",
    "softmax",
    "quantised-dot",
];

/// RADV's names for the chips that it can stand in for. Others are compared with LLVM alone.
const FAMILIES: [(&str, &str); 3] = [
    ("gfx900", "vega10"),
    ("gfx1030", "navi21"),
    ("gfx1100", "gfx1100"),
];

fn source(kernel: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("kernels/{kernel}.{extension}"))
}

fn measure(command: &mut Command) -> Result<Figures> {
    Ok(listing::figures(&String::from_utf8(output(command)?)?)?)
}

fn ours(shaderkiln: &Path, chip: &str, kernel: &str) -> Result<Figures> {
    let mut command = Command::new(shaderkiln);
    command.args(["-O", "-S", "-o", "-", &format!("--gpu={chip}")]);
    measure(command.arg(source(kernel, "comp")))
}

/// Clang may assume what GLSL does, that there are no NaNs, and keeps a workgroup in one compute
/// unit.
fn llvm(chip: &str, kernel: &str) -> Result<Figures> {
    let mut command = Command::new("clang-19");
    command.args(["-target", "amdgcn-amd-amdhsa", "-nogpulib", "-cl-std=CL2.0"]);
    command.args(["-O3", "-cl-finite-math-only", "-mcumode", "-S", "-o", "-"]);
    command.arg(format!("-mcpu={chip}"));
    measure(command.arg(source(kernel, "cl")))
}

fn aco(chip: &str, kernel: &str, scratch: &Path) -> Result<Option<Figures>> {
    let Some((_, family)) = FAMILIES.iter().find(|it| it.0 == chip) else {
        return Ok(None);
    };
    let manifest = std::env::var_os("RADV_ICD").ok_or("RADV_ICD must name RADV's manifest")?;
    let spirv = scratch.join("kernel.spv");
    let mut glslc = Command::new("glslc");
    glslc.args(["-O", "--target-env=vulkan1.3", "-o"]);
    output(glslc.arg(&spirv).arg(source(kernel, "comp")))?;
    let mut command = Command::new(std::env::current_exe()?);
    command.env("VK_ICD_FILENAMES", manifest);
    command.envs([
        ("RADV_FORCE_FAMILY", *family),
        ("RADV_PERFTEST", "cswave32"),
    ]);
    measure(command.arg(LISTING_FLAG).arg(spirv)).map(Some)
}

fn shaderkiln() -> Result<PathBuf> {
    build("compiler/cli", "shaderkiln", "dev")
}

pub fn print_driver_listing(spirv: &Path, scratch: &Path) -> Result<()> {
    let spirv = std::fs::read(spirv)?;
    let pipeline = describe(&spirv, &shaderkiln()?, scratch)?;
    print!("{}", Device::open()?.listing(&pipeline, &spirv)?);
    Ok(())
}

/// The geometric mean of our figures over theirs.
fn mean_ratio(pairs: impl Iterator<Item = (u32, u32)>) -> String {
    let logs = pairs.map(|(ours, theirs)| (f64::from(ours) / f64::from(theirs)).ln());
    let logs: Vec<f64> = logs.collect();
    match logs.len() {
        0 => "-".into(),
        count => format!("{:.2}", (logs.iter().sum::<f64>() / count as f64).exp()),
    }
}

/// One kernel on one chip.
struct Row {
    ours: Figures,
    /// ACO's and LLVM's.
    peers: [Option<Figures>; 2],
}

impl Row {
    /// Each of our figures beside a peer's.
    fn beside(&self, peer: usize) -> impl Iterator<Item = (u32, u32)> {
        self.ours
            .into_iter()
            .zip(self.peers[peer].into_iter().flatten())
    }

    /// One of our figures beside the lowest that any peer has.
    fn beside_best(&self, at: usize) -> Option<(u32, u32)> {
        let best = self.peers.iter().flatten().map(|peer| peer[at]).min()?;
        Some((self.ours[at], best))
    }
}

/// Prints a table for each chip.
pub fn compare(chips: &str, scratch: &Path) -> Result<()> {
    let shaderkiln = shaderkiln()?;
    for chip in chips.split(',') {
        let titles = TITLES.join(" | ");
        println!("| {chip}: ours / ACO / LLVM | {titles} | Over ACO | Over LLVM |");
        println!("{}|", "| --- ".repeat(TITLES.len() + 3));
        let mut rows = Vec::new();
        for kernel in KERNELS {
            let row = Row {
                ours: ours(&shaderkiln, chip, kernel)?,
                peers: [aco(chip, kernel, scratch)?, Some(llvm(chip, kernel)?)],
            };
            print!("| `{kernel}` |");
            for (at, ours) in row.ours.iter().enumerate() {
                let [aco, llvm] = row
                    .peers
                    .map(|it| it.map_or("-".into(), |it| it[at].to_string()));
                print!(" {ours} / {aco} / {llvm} |");
            }
            let [aco, llvm] = [0, 1].map(|peer| mean_ratio(row.beside(peer)));
            println!(" {aco} | {llvm} |");
            rows.push(row);
        }
        print!("| All, over the better peer in each figure |");
        for at in 0..TITLES.len() {
            let pairs = rows.iter().filter_map(|row| row.beside_best(at));
            print!(" {} |", mean_ratio(pairs));
        }
        let all = |peer| mean_ratio(rows.iter().flat_map(|row| row.beside(peer)));
        println!(" {} | {} |\n", all(0), all(1));
    }
    Ok(())
}
