//! `spirv-val` and `spirv-dis`, from the `PATH`.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::Verdict;

/// From this release on, `spirv-val` is expected to know every extension that the compiler does.
const CURRENT_RELEASE: u32 = 2026;

/// Checks a module with `spirv-val` for `target`, such as `vulkan1.2`, and with more of that tool's `flags`.
pub fn validate(spirv: &[u32], target: &str, flags: &[&str]) -> Result<(), Verdict> {
    let Err(complaint) = run("spirv-val", &[&["--target-env", target], flags, &["-"]].concat(), spirv)? else {
        return Ok(());
    };
    let version = run("spirv-val", &["--version"], &[])?.unwrap_or_default();
    let release = version.split([' ', 'v', '.']).find_map(|word| word.parse::<u32>().ok());
    let is_unknown =
        ["Invalid capability operand", "Unrecognized target env"].iter().any(|text| complaint.contains(text));
    Err(match release {
        Some(release) if release < CURRENT_RELEASE && is_unknown => {
            Verdict::Skipped(format!("spirv-val {release} is too old"))
        }
        _ => Verdict::Failed(format!("spirv-val: {complaint}")),
    })
}

/// A module as `spirv-dis` prints it, with single spaces and no comments.
pub fn disassemble(spirv: &[u32]) -> Result<String, Verdict> {
    Ok(run("spirv-dis", &["--no-header", "--no-indent", "-"], spirv)??)
}

/// The tool's output, or its complaint.
fn run(tool: &str, arguments: &[&str], input: &[u32]) -> Result<Result<String, String>, Verdict> {
    let missing = |error| Verdict::Failed(format!("cannot run {tool} ({error}); tests/run installs it"));
    let mut command = Command::new(tool);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(missing)?;
    let bytes: Vec<u8> = input.iter().flat_map(|word| word.to_le_bytes()).collect();
    // The tools read all their input before they write. One that exits first says why in its status.
    let _ = child.stdin.take().expect("it is piped").write_all(&bytes);
    let output = child.wait_with_output().map_err(missing)?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}
