//! AMD machine code.

use shaderkiln_amdgpu::isa::Chip;
use shaderkiln_amdgpu::{Options, check_stage, wave_size};
use shaderkiln_info::amd;
use shaderkiln_ir::artifact::Artifact;
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::{Module, Stage};
use shaderkiln_passes::{DotProducts, Flrp, MatrixUnit, Registers, ScalarTarget, run_scalar};

use super::Request;

/// Runs the passes that leave `module` as the back end takes it for `chip`.
fn prepare(
    module: &mut Module,
    chip: Chip,
    passes: &shaderkiln_passes::Options,
) -> Result<(), Diagnostic> {
    check_stage(module, chip)?;
    // The second source of a blend is exported as the next colour.
    for output in module
        .variables
        .iter_mut()
        .filter(|variable| variable.qualifiers.index == Some(1))
    {
        output.qualifiers.location = output
            .qualifiers
            .location
            .map(|location| location.saturating_add(1));
    }
    let subgroup_size = wave_size(chip, module.info.stage);
    let target = ScalarTarget {
        // Drivers give graphics stages the shortest form.
        flrp: if module.info.stage == Stage::Compute {
            Flrp::TwoFmas
        } else {
            Flrp::OneFma
        },
        subgroup_size,
        angles_in_turns: true,
        dot_products: match chip.dot_products {
            amd::DotProducts::None => DotProducts::None,
            amd::DotProducts::SameSign => DotProducts::SameSign,
            amd::DotProducts::All => DotProducts::All,
        },
        matrix_unit: match chip.matrix_unit {
            amd::MatrixUnit::None => None,
            amd::MatrixUnit::RepeatedWmma => Some(MatrixUnit::Rdna3),
            amd::MatrixUnit::Wmma => Some(MatrixUnit::Rdna4),
            amd::MatrixUnit::Mfma => Some(MatrixUnit::Cdna3),
        },
        indexed_registers: 32,
        checks_shared: true,
        pairs_halves: true,
        registers_for_loops: Some(Registers {
            free: chip.vgprs_for_waves(subgroup_size, chip.most_waves),
            of_workgroup: 64 * chip.vgpr_file * chip.simds,
        }),
        ..ScalarTarget::default()
    };
    run_scalar(module, passes, &target).map(drop)
}

#[cfg(feature = "__inspect")]
impl crate::Compiler {
    /// Takes a module from `compile_to_ir` to where the AMD back end starts. The types are
    /// internal.
    #[doc(hidden)]
    pub fn prepare_for_amd(&self, module: &mut Module, chip: Chip) -> Result<(), Diagnostic> {
        prepare(module, chip, &self.options.phases().passes)
    }
}

pub(super) fn compile(mut module: Module, request: &Request<'_>) -> Result<Artifact, Diagnostic> {
    let chip = Chip::of(request.target).expect("the target is AMD's");
    prepare(&mut module, chip, request.passes)?;
    let options = Options {
        listing: request.listing,
        verify: request.passes.verify,
        ..Options::default()
    };
    shaderkiln_amdgpu::compile(&mut module, chip, &options)
}
