//! AMD code, on the emulator and before LLVM's tools.

mod aco;
mod draw;
mod driver;
mod judge;
mod lookups;
mod reference;
mod scene;
#[cfg(test)]
mod tests;
mod tinygrad;

pub use aco::compare_with_aco;
pub use draw::draw;
pub use judge::{RoundTrip, judge};
use shaderkiln_amd_emulator::{CodeObject, run_kernel};
use shaderkiln_amdgpu::Options;
use shaderkiln_amdgpu::isa::Chip;
use shaderkiln_compiler::Compiler;
use shaderkiln_ir::Module;
use shaderkiln_ir::artifact::Artifact;

use super::{Compiled, Launch};

/// The module that the back end was given, and the options with which it gives the code to run.
fn back_end_input(compiled: &Compiled) -> Result<(Module, Options), String> {
    let compiler = Compiler::new(compiled.options.clone());
    let mut module = compiler
        .compile_to_ir(compiled.source)
        .into_result()
        .map_err(|error| error.to_string())?;
    compiler
        .prepare_for_amd(&mut module, chip(compiled)?)
        .map_err(|refusal| refusal.message)?;
    Ok((
        module,
        Options {
            most_registers: compiled.registers,
            verify: true,
            ..Options::default()
        },
    ))
}

/// What users get, unless registers are rationed.
fn artifact(compiled: &Compiled) -> Result<Artifact, String> {
    if compiled.registers.is_none() {
        return Ok(compiled.artifact.clone());
    }
    let (mut module, options) = back_end_input(compiled)?;
    shaderkiln_amdgpu::compile(&mut module, chip(compiled)?, &options)
        .map_err(|refusal| refusal.message)
}

fn figure(artifact: &Artifact, name: &str) -> u32 {
    artifact
        .statistics
        .iter()
        .find(|(known, _)| known == name)
        .unwrap_or_else(|| panic!("there is no `{name}`"))
        .1
}

pub fn run(compiled: &Compiled, launch: &mut Launch) -> Result<(), String> {
    let object = CodeObject::load(&artifact(compiled)?.bytes)?;
    if let Some(checkout) = compiled.tinygrad {
        return tinygrad::run(checkout, &object, launch);
    }
    run_kernel(
        &object,
        launch.workgroups,
        launch.workgroup_size,
        &launch.arguments,
        &mut launch.memory,
    )
}

fn chip(compiled: &Compiled) -> Result<Chip, String> {
    Chip::of(compiled.target).ok_or_else(|| format!("{} is no AMD chip", compiled.target))
}
