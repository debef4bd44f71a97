//! Runs kernels on tinygrad's emulator, which shares nothing with ours. It ignores waits and hazards.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use shaderkiln_amd_emulator::CodeObject;
use shaderkiln_amdgpu::isa::Generation;

use crate::machines::Launch;

const RUNNER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tinygrad_runner.py");

thread_local! {
    /// The emulator compiles each form of instruction when it first meets it, so its process is kept.
    static PROCESS: RefCell<Option<Child>> = const { RefCell::new(None) };
}

fn ask(process: &mut Child, request: &Value) -> Option<Value> {
    writeln!(process.stdin.as_mut()?, "{request}").ok()?;
    let mut answer = String::new();
    let mut output = BufReader::new(process.stdout.as_mut()?);
    output.read_line(&mut answer).ok()?;
    serde_json::from_str(&answer).ok()
}

/// `checkout` is the root of tinygrad's repository.
pub fn run(checkout: &Path, object: &CodeObject, launch: &mut Launch) -> Result<(), String> {
    let architecture = match object.chip.generation {
        Generation::Gfx11 => "rdna3",
        Generation::Gfx12 => "rdna4",
        Generation::Gfx9 | Generation::Gfx9_4 => "cdna",
        Generation::Gfx10_3 => return Err("tinygrad does not emulate RDNA 2".into()),
    };
    let memory = launch.memory.iter();
    let request = json!({
        "architecture": architecture,
        "code": hex::encode(&object.image[object.code.clone()]),
        "descriptor": object.descriptor,
        "arguments": hex::encode(&launch.arguments),
        "workgroups": launch.workgroups,
        "workgroup_size": launch.workgroup_size,
        "memory": memory.map(|(address, bytes)| json!([address, hex::encode(bytes)])).collect::<Value>(),
    });
    let mut process = match PROCESS.take() {
        Some(process) => process,
        None => Command::new("python3")
            .arg(RUNNER)
            .current_dir(checkout)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| format!("cannot run python3: {error}"))?,
    };
    let Some(answer) = ask(&mut process, &request) else {
        return Err(format!("tinygrad has stopped: {:?}", process.wait()));
    };
    PROCESS.set(Some(process));
    let buffers = answer.as_array();
    let buffers = buffers.ok_or_else(|| format!("on tinygrad: {answer}"))?;
    for ((_, bytes), text) in launch.memory.iter_mut().zip(buffers) {
        *bytes =
            hex::decode(text.as_str().unwrap_or_default()).map_err(|error| error.to_string())?;
    }
    Ok(())
}
