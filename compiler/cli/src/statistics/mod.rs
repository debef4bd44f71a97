//! `shaderkiln stats` and `shaderkiln report`: figures for each shader, and what a change did to
//! them.

mod count;
mod file;
#[cfg(feature = "nvidia")]
mod ptxas;
mod report;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use shaderkiln_compiler::{Compiler, Outcome, Shader, Stage, Target};

use crate::arguments::{Input, Invocation, Mode, STANDARD_STREAM};
use crate::{output, parallel};
use file::{Row, Statistics};

/// Compiles every shader named or under a folder named, and writes their statistics. False if one
/// failed.
pub fn stats(mut arguments: Vec<OsString>) -> Result<bool, String> {
    let memory = arguments.iter().any(|argument| argument == "--memory");
    arguments.retain(|argument| argument != "--memory");
    arguments.insert(0, "-O".into());
    let invocation = Invocation::parse(arguments)?;
    if invocation.mode != Mode::Single
        || invocation.link
        || invocation.write_depfile
        || invocation.format.is_some()
    {
        return Err(
            "`stats` writes only statistics, so it cannot go with -c, -S, -E, -M, -MD, -mfmt or --link".to_owned()
        );
    }
    let mut inputs = Vec::new();
    for input in &invocation.inputs {
        let mut paths = Vec::new();
        if input.path.is_dir() {
            shaders_under(&input.path, &mut paths)?;
        } else {
            paths.push(input.path.clone());
        }
        if paths.is_empty() {
            return Err(format!(
                "there are no shaders under {}",
                input.path.display()
            ));
        }
        inputs.extend(paths.into_iter().map(|path| Input {
            is_hlsl: None,
            path,
            stage: input.stage,
            entry_point: input.entry_point.clone(),
        }));
    }
    let destination = invocation.output.unwrap_or(STANDARD_STREAM.into());
    if inputs
        .iter()
        .any(|input| input.path == destination && destination != Path::new(STANDARD_STREAM))
    {
        return Err(format!(
            "the output {} would overwrite a source file",
            destination.display()
        ));
    }
    let compiler = Compiler::new(if memory {
        invocation.options.measure_sweep()
    } else {
        invocation.options
    });
    let mut statistics = Statistics::default();
    let mut all_succeeded = true;
    let measure_input = |input: &Input| {
        let source = input.source()?;
        Ok(measure(
            &source.path().to_string_lossy(),
            &compiler.compile(&source),
            &invocation.targets,
        ))
    };
    parallel::for_each_in_order(
        &inputs,
        |batch| batch.iter().map(measure_input).collect(),
        |result: Result<_, String>| {
            let rows = result
                .inspect_err(|error| output::complain(error))
                .ok()
                .and_then(|(messages, rows)| {
                    output::report(&messages);
                    rows
                });
            all_succeeded &= rows.is_some();
            statistics.rows.extend(rows.into_iter().flatten());
        },
    )?;
    if all_succeeded {
        crate::files::Outputs::new(vec![(destination, statistics.to_text().into())], &[])?
            .write()?;
    }
    Ok(all_succeeded)
}

/// The messages about one shader, and its rows if it compiled: one for each of `targets`, or else
/// for its SPIR-V.
fn measure(
    name: &str,
    outcome: &Outcome<Shader>,
    targets: &[Target],
) -> (String, Option<Vec<Row>>) {
    let mut messages = outcome.trace().to_owned() + &outcome.messages();
    let Some(shader) = outcome.value() else {
        return (messages, None);
    };
    let row = |target: &str, figures| Row {
        target: target.to_owned(),
        shader: name.to_owned(),
        figures,
    };
    let mut rows = Vec::new();
    if targets.is_empty() {
        rows.push(row("spirv", count::figures(shader, outcome.sweep_bytes())));
    }
    for &target in targets {
        if let Some(binary) = shader.binary(target) {
            let figures = binary
                .statistics()
                .map(|(name, figure)| (name.to_owned(), figure.into()))
                .collect();
            rows.push(row(target.name(), figures));
        }
        #[cfg(feature = "nvidia")]
        if let (Some(binary), Some(row), "nvidia") =
            (shader.binary(target), rows.last_mut(), target.family())
        {
            match ptxas::figures(binary.bytes(), target.name()) {
                Ok(figures) => row.figures.extend(figures),
                Err(error) => {
                    messages += &format!(
                        "{name}:1:1: warning: ptxas gave no figures for {target}: {error}\n"
                    )
                }
            }
        }
        // A folder of all stages is still worth measuring.
        if let Some(reason) = shader.why_missing(target) {
            let file = reason.file();
            let line = reason.line();
            let column = reason.column();
            let message = reason.message();
            messages +=
                &format!("{file}:{line}:{column}: warning: left out for {target}: {message}\n");
        }
    }
    (messages, Some(rows))
}

fn shaders_under(folder: &Path, found: &mut Vec<PathBuf>) -> Result<(), String> {
    let listed =
        std::fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let mut entries =
        listed.map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries {
        // A link to a folder is not followed, so there can be no cycle.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            shaders_under(&entry.path(), found)?;
        } else if Stage::from_path(&entry.path()).is_some() {
            found.push(entry.path());
        }
    }
    Ok(())
}

/// Prints the totals of one statistics file, or compares two.
pub fn report(arguments: &[OsString]) -> Result<bool, String> {
    let read = |path: &OsString| {
        let text = std::fs::read_to_string(path).map_err(|error| error.to_string());
        text.and_then(|text| Statistics::parse(&text))
            .map_err(|error| format!("{}: {error}", path.display()))
    };
    let text =
        match arguments {
            [only] => report::totals(&read(only)?),
            [before, after] => report::compare(&read(before)?, &read(after)?),
            _ => return Err(
                "`report` takes two files from `stats`, BEFORE and AFTER, or one for its totals"
                    .to_owned(),
            ),
        };
    output::print(text.as_bytes()).map(|()| true)
}
