//! Times the compilers.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::build::build;
use crate::list::{Call, calls};
use crate::measure::{Usage, measure};
use crate::{Result, Settings};

/// A compiler, as a row of the table.
struct Contender {
    name: String,
    /// The start of its command line.
    program: Vec<PathBuf>,
}

impl Contender {
    fn new(name: String, program: Vec<PathBuf>) -> Contender {
        Contender { name, program }
    }

    fn command(&self, call: &Call, scratch: &Path) -> Command {
        let mut command = Command::new(&self.program[0]);
        command
            .args(&self.program[1..])
            .args(["-O", "-c", "-w"])
            .args(&call.flags)
            .args(&call.files);
        command.current_dir(scratch).env("SHADERKILN_VERIFY", "0");
        // `cargo run` lists its own folders there, which each process would search for each library.
        command.env_remove("LD_LIBRARY_PATH");
        command
    }

    /// What it costs to compile all of `calls`.
    fn run(&self, calls: &[Call], scratch: &Path) -> std::io::Result<Usage> {
        // Replacing a file makes some file systems wait for the disk.
        std::fs::remove_dir_all(scratch)?;
        std::fs::create_dir(scratch)?;
        if self.name.starts_with("Builder") {
            let mut command = Command::new(&self.program[0]);
            let out_dir = scratch.join("out");
            std::fs::create_dir(&out_dir)?;
            for call in calls {
                call.files
                    .iter()
                    .for_each(|file| _ = command.arg(file).args(&call.flags));
            }
            command
                .env("CARGO_MANIFEST_DIR", scratch)
                .env("OUT_DIR", &out_dir)
                .env_remove("SHADERKILN_CACHE_DIR");
            return measure(command);
        }
        let mut total = Usage::default();
        for call in calls {
            total.add(measure(self.command(call, scratch))?);
        }
        Ok(total)
    }
}

fn contenders(settings: &Settings) -> Result<Vec<Contender>> {
    let mut contenders = vec![Contender::new("glslc".to_owned(), vec!["glslc".into()])];
    let profiles = [("release", ""), ("unoptimized", ", opt-level 0")];
    for (profile, note) in &profiles[..1 + usize::from(settings.unoptimized)] {
        let ours = build("compiler/cli", "shaderkiln", profile)?;
        contenders.push(Contender::new(
            format!("shaderkiln{note}"),
            vec![ours.clone()],
        ));
        if settings.one_core && note.is_empty() {
            let command = vec!["taskset".into(), "-c".into(), "0".into(), ours];
            contenders.push(Contender::new("shaderkiln, one core".to_owned(), command));
        }
        if settings.builder {
            let script = build("tools/benchmark/builder", "builder-peer", profile)?;
            contenders.push(Contender::new(format!("Builder{note}"), vec![script]));
        }
        if settings.naga {
            contenders.push(Contender::new(
                format!("naga{note}"),
                vec![build("tools/benchmark/naga", "naga-peer", profile)?],
            ));
        }
    }
    Ok(contenders)
}

/// Prints the table of times.
pub fn compare(settings: &Settings, scratch: &Path) -> Result<()> {
    let mut calls = calls(settings)?;
    let contenders = contenders(settings)?;
    if let Some(naga) = contenders.iter().find(|contender| contender.name == "naga") {
        for call in &mut calls {
            let accepted = naga
                .command(call, scratch)
                .stderr(Stdio::null())
                .output()?
                .stdout;
            call.files = String::from_utf8(accepted)?
                .lines()
                .map(PathBuf::from)
                .collect();
        }
        calls.retain(|call| !call.files.is_empty());
    }
    if calls.is_empty() {
        return Err("there is no shader to time".into());
    }

    // The compilers take turns, so that a change in the machine's load falls on all of them.
    let mut runs = vec![Vec::new(); contenders.len()];
    for _ in 0..settings.runs.unwrap_or(3).max(1) {
        for (contender, runs) in contenders.iter().zip(&mut runs) {
            runs.push(
                contender
                    .run(&calls, scratch)
                    .map_err(|error| format!("{}: {error}", contender.name))?,
            );
        }
    }

    println!(
        "{} shaders in {} calls\n",
        calls.iter().map(|call| call.files.len()).sum::<usize>(),
        calls.len()
    );
    println!(
        "| Compiler | CPU s | Wall s | Peak MiB | glslc's CPU time over this |\n| --- | --- | --- | --- | --- |"
    );
    let best = |runs: &[Usage], figure: fn(&Usage) -> f64| {
        runs.iter().map(figure).fold(f64::INFINITY, f64::min)
    };
    let glslc = best(&runs[0], |usage| usage.cpu);
    for (Contender { name, .. }, runs) in contenders.iter().zip(&runs) {
        let cpu = best(runs, |usage| usage.cpu);
        let wall = best(runs, |usage| usage.wall);
        println!(
            "| {name} | {cpu:.4} | {wall:.4} | {:.0} | {:.1} |",
            best(runs, |usage| usage.peak_mib),
            glslc / cpu
        );
    }
    Ok(())
}
