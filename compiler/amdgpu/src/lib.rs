//! Machine code for AMD's GPUs. **Internal: it has no stable interface.**
//!
//! [`compile`] takes a module as [`shaderkiln_ir::native`] describes it. [`lower`] lists the
//! phases; each has a module of its own, which opens with how it works.

mod allocate;
mod combine;
pub mod convention;
mod dead_code;
mod divergence;
mod emit;
pub mod isa;
mod legalise;
mod merge_loads;
mod mir;
pub mod object;
mod pair_accesses;
mod pipeline;
mod schedule;
mod select;

pub use pipeline::{Lowered, Options, check_stage, lower};
use shaderkiln_ir::artifact::{Arguments, Artifact};
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::{Module, Stage};

use crate::isa::Chip;

/// The lanes in a wave, and so the invocations in a subgroup.
pub fn wave_size(chip: Chip, stage: Stage) -> u32 {
    if stage == Stage::Compute {
        chip.compute_wave_size
    } else {
        64
    }
}

fn workgroup_size(module: &Module) -> [u32; 3] {
    module.info.workgroup_size.map_or([1; 3], |size| {
        size.map(|axis| module.constant_bits(axis).unwrap_or(1) as u32)
    })
}

fn refusal(loc: Loc, chip: Chip, what: &str) -> Diagnostic {
    Diagnostic::error(
        loc,
        format!("{what} cannot be compiled for {}", chip.name()),
    )
}

fn internal_error(fault: String) -> Diagnostic {
    Diagnostic::error(Loc::NONE, format!("internal compiler error: {fault}"))
}

/// Compiles a kernel to a code object, or a vertex or fragment shader to bare instructions; or
/// either to a listing.
///
/// # Errors
/// If the shader needs what the chip, or this back end, lacks.
pub fn compile(module: &mut Module, chip: Chip, options: &Options) -> Result<Artifact, Diagnostic> {
    let Lowered {
        program,
        convention,
        spilled_sgprs,
        spilled_vgprs,
        scratch_bytes,
        ..
    } = lower(module, chip, options)?;
    let code = isa::assemble(&program).map_err(internal_error)?;
    let wave_size = program.wave_size;
    let workgroup_size = workgroup_size(module);
    let storage = &module.info.storage;
    // The hardware writes an input's register even if no instruction names it.
    let count = |in_vgprs: bool, named: u32| {
        let inputs = convention
            .inputs
            .iter()
            .filter(|(_, reg)| reg.is_vector() == in_vgprs);
        inputs
            .map(|(_, reg)| u32::from(reg.indices().end % isa::Reg::FIRST_VGPR))
            .fold(named, u32::max)
    };
    let sgprs = count(false, code.sgprs);
    let vgprs = count(true, code.vgprs).max(1);
    let lds_bytes = storage.shared;
    let mut waves = chip.waves_for_registers(wave_size, sgprs, vgprs);
    if convention.kernel.is_some() {
        waves =
            chip.waves_for_workgroups(wave_size, waves, workgroup_size.iter().product(), lds_bytes);
    }
    let idle = program
        .blocks
        .iter()
        .flatten()
        .filter(|instruction| instruction.opcode == isa::Opcode::s_nop);
    let statistics = [
        ("sgprs", sgprs),
        ("vgprs", vgprs),
        ("spilled_sgprs", spilled_sgprs),
        ("spilled_vgprs", spilled_vgprs),
        ("private_vgprs", storage.scratch.div_ceil(4)),
        ("scratch_bytes", scratch_bytes),
        ("code_bytes", code.code_size),
        ("lds_bytes", lds_bytes),
        ("+max_waves", waves),
        (
            "wait_states",
            idle.map(|nop| u32::from(nop.fields.immediate) + 1).sum(),
        ),
        ("instructions", code.instructions),
    ];
    let arguments = convention
        .kernel
        .map(|_| Arguments::of(&module.info.interface))
        .transpose();
    let arguments = arguments.map_err(|reason| Diagnostic::error(Loc::NONE, reason))?;
    let bytes = match convention.kernel.zip(arguments.as_ref()) {
        _ if options.listing => isa::listing(&program).map_err(internal_error)?.into_bytes(),
        None => code.bytes,
        Some((inputs, arguments)) => object::write(&object::Kernel {
            chip,
            wave_size,
            code: &code.bytes,
            sgprs,
            vgprs,
            lds_bytes,
            scratch_bytes,
            argument_bytes: arguments.size,
            workgroup_size,
            inputs,
            spilled_sgprs,
            spilled_vgprs,
        }),
    };
    let statistics = statistics
        .into_iter()
        .map(|(name, figure)| (name.to_owned(), figure))
        .collect();
    Ok(Artifact {
        bytes,
        statistics,
        arguments,
        subgroup_size: Some(wave_size),
        ..Artifact::default()
    })
}
