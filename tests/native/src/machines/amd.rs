//! AMD code, on the emulator and before LLVM's tools.

use shaderkiln_amd_emulator::{CodeObject, llvm, run_kernel};
use shaderkiln_amdgpu::isa::Chip;

use super::{Compiled, Launch};

pub fn run(compiled: &Compiled, launch: &mut Launch) -> Result<(), String> {
    let object = CodeObject::load(&compiled.artifact.bytes)?;
    run_kernel(&object, launch.workgroups, launch.workgroup_size, &launch.arguments, &mut launch.memory)
}

pub fn chip(compiled: &Compiled) -> Result<Chip, String> {
    Chip::named(compiled.target.name()).ok_or_else(|| format!("{} is no AMD chip", compiled.target))
}

pub fn judge(compiled: &Compiled) -> Result<(), String> {
    let (bytes, wave_size) = (&compiled.artifact.bytes, compiled.artifact.subgroup_size.ok_or("it has no wave size")?);
    let Some(workgroup_size) = compiled.shader.reflection().interface.workgroup_size else {
        return llvm::round_trip(chip(compiled)?, wave_size, &compiled.listing()?, bytes);
    };
    llvm::check_object(bytes, workgroup_size)?;
    let object = CodeObject::load(bytes)?;
    llvm::round_trip(chip(compiled)?, wave_size, &compiled.listing()?, &object.image[object.code])
}
