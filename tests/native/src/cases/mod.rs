//! The sources of [`Case`]s.

mod corpus;
mod maths;
mod products;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use corpus::corpus;
pub use maths::maths;
#[cfg(test)]
pub use products::HEADER;
pub use products::products;
use shaderkiln_compiler::{Source, Stage};
use shaderkiln_random::noise;
use shaderkiln_test_support::case;
use shaderkiln_test_support::gpu::{Job, Resource};

use crate::{Case, Expect, Run};

/// The words in each of the two buffers of a shader under `kernels`.
const KERNEL_WORDS: usize = 8192;

fn at<T>(path: &Path, outcome: Result<T, impl std::fmt::Display>) -> Result<T, String> {
    outcome.map_err(|error| format!("{}: {error}", path.display()))
}

/// The compute shaders under a folder of `tests`, each with its name there and its comments.
fn commented(folder: &str) -> Result<Vec<(String, PathBuf, case::Case)>, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(folder);
    let paths = at(&root, case::shaders_in(&root))?
        .into_iter()
        .filter(|path| Stage::from_path(path) == Some(Stage::Compute));
    let read = |path: PathBuf| {
        let comments = at(&path, case::Case::read(&path))?;
        Ok((
            path.strip_prefix(&root)
                .unwrap_or(&path)
                .display()
                .to_string(),
            path,
            comments,
        ))
    };
    paths.map(read).collect()
}

/// The compute shaders under `tests/shaders` that expect values of buffers alone.
pub fn shaders() -> Result<Vec<Case>, String> {
    let runnable = commented("shaders")?
        .into_iter()
        .filter(|(.., comments)| comments.runs_on_buffers());
    let case = |(name, path, comments): (String, PathBuf, case::Case)| {
        let (flags, job, comments) = (comments.flags.clone(), comments.job(), Arc::new(comments));
        let expect = Expect::Values(Box::new(move |job| comments.check_values(job)));
        Case {
            name,
            source: Source::file(path),
            flags,
            runs: vec![Run { job, expect }],
        }
    };
    Ok(runnable.map(case).collect())
}

/// Random words at binding 0, and zeros at binding 1.
pub fn kernel_buffers() -> Vec<Resource> {
    let input = noise(1).take(KERNEL_WORDS).flat_map(u32::to_le_bytes);
    vec![
        Resource::buffer(0, input.collect()),
        Resource::buffer(1, vec![0; 4 * KERNEL_WORDS]),
    ]
}

/// The shaders under `tests/native/kernels`, which take many waves. They have the
/// [`kernel_buffers`], and their comments give flags, constants and the number of workgroups.
pub fn kernels() -> Result<Vec<Case>, String> {
    let case = |(name, path, comments): (String, PathBuf, case::Case)| {
        let run = Run {
            job: Job {
                resources: kernel_buffers(),
                ..comments.job()
            },
            expect: Expect::Interpreter,
        };
        let flags = ["--target-env=vulkan1.3".into()]
            .into_iter()
            .chain(comments.flags)
            .collect();
        Case {
            name,
            source: Source::file(path),
            flags,
            runs: vec![run],
        }
    };
    Ok(commented("native/kernels")?.into_iter().map(case).collect())
}

/// The vertex and fragment shaders under `tests/native/stages`.
pub fn stages() -> Result<Vec<Case>, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("stages");
    let case = |path: PathBuf| Case {
        name: path
            .strip_prefix(&root)
            .unwrap_or(&path)
            .display()
            .to_string(),
        source: Source::file(path),
        flags: vec!["--target-env=vulkan1.3".into()],
        runs: Vec::new(),
    };
    Ok(at(&root, case::shaders_in(&root))?
        .into_iter()
        .map(case)
        .collect())
}

/// The random program with this seed, or a reduced `text` of it.
pub fn random(seed: u64, text: &str) -> Case {
    let (buffers, constant) = shaderkiln_random::inputs_of_any(seed);
    let job = Job {
        spec_constants: vec![(0, constant.to_le_bytes().to_vec())],
        ..Job::on_buffers(buffers)
    };
    let run = Run {
        job,
        expect: Expect::Interpreter,
    };
    Case {
        name: format!("seed {seed}"),
        source: Source::text("random.comp", text),
        flags: vec!["--target-env=vulkan1.3".into()],
        runs: vec![run],
    }
}

/// The same in a workgroup of many vectors, which the last may not fill.
pub fn crowded(seed: u64) -> Case {
    let invocations = [16, 37, 48, 11][seed as usize % 4];
    let (text, buffers) = shaderkiln_random::crowded(seed, invocations);
    let mut case = random(seed, &text);
    case.runs[0].job.resources = Job::on_buffers(buffers).resources;
    case
}

/// The shaders of a list, to compile only. Each line is a path from `root`, or from the list's
/// folder, and flags.
pub fn list(path: &Path, root: Option<&Path>) -> Result<Vec<Case>, String> {
    let root = root.or(path.parent()).unwrap_or(path);
    let text = at(path, std::fs::read_to_string(path))?;
    let case = |line: &str| {
        let mut flags = at(
            path,
            shlex::split(line)
                .filter(|words| !words.is_empty())
                .ok_or("a line cannot be split"),
        )?;
        Ok(Case {
            name: line.to_owned(),
            source: Source::file(root.join(flags.remove(0))),
            flags,
            runs: Vec::new(),
        })
    };
    text.lines()
        .filter(|line| !line.trim().is_empty() && !line.starts_with('#'))
        .map(case)
        .collect()
}
