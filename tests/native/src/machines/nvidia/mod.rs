//! A strict executor of PTX text, and `ptxas` as the judge of it.
//!
//! Each thread runs alone until it must wait, which is as far apart as NVIDIA lets threads drift,
//! so a missing barrier or a wrong mask shows. These are errors: an instruction that the executor
//! does not know, reading a register before writing it, an access that is out of bounds or
//! misaligned, a read-only load of memory that the kernel writes, and a wait that cannot end.
//! Unwritten memory and lanes outside a shuffle's mask give *poison*, which arithmetic passes on;
//! it is an error as an address, as a condition, or stored to a buffer.
//!
//! Approximate instructions give the correctly rounded result, so their error on hardware is not
//! modelled.

mod arithmetic;
#[cfg(test)]
mod calibration;
mod execute;
mod matrix;
mod memory;
mod parse;
#[cfg(test)]
mod tests;

use std::process::Command;

use super::{Compiled, Launch};

pub fn run(compiled: &Compiled, launch: &mut Launch) -> Result<(), String> {
    run_text(&String::from_utf8_lossy(&compiled.artifact.bytes), launch)
}

fn run_text(text: &str, launch: &mut Launch) -> Result<(), String> {
    execute::run(&parse::kernel(text)?, launch)
}

/// `ptxas` must assemble the code with no warning.
pub fn judge(compiled: &Compiled) -> Result<(), String> {
    let folder = tempfile::tempdir().map_err(|error| error.to_string())?;
    std::fs::write(folder.path().join("kernel.ptx"), &compiled.artifact.bytes)
        .map_err(|error| error.to_string())?;
    let mut ptxas = Command::new("ptxas");
    ptxas.current_dir(folder.path()).args([
        "--warning-as-error",
        "-arch",
        compiled.target.name(),
        "kernel.ptx",
    ]);
    let output = ptxas
        .output()
        .map_err(|error| format!("cannot run ptxas, which tests/judges.sh installs: {error}"))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into_owned())
    }
}
