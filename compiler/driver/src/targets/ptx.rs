//! PTX.

use shaderkiln_info::Architecture;
use shaderkiln_ir::Module;
use shaderkiln_ir::artifact::Artifact;
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_passes::{DotProducts, Flrp, MatrixUnit, ScalarTarget, run_scalar};
use shaderkiln_ptx::WARP_SIZE;

use super::Request;

pub(super) fn compile(
    mut module: Module,
    request: &Request<'_>,
    architecture: Architecture,
) -> Result<Artifact, Diagnostic> {
    shaderkiln_ptx::check_stage(&module)?;
    let target = ScalarTarget {
        flrp: Flrp::TwoFmas,
        registers: true,
        subgroup_size: WARP_SIZE,
        wide_integers: true,
        divides_integers: true,
        divides_floats: true,
        dot_products: DotProducts::All,
        matrix_unit: Some(if architecture.capability < (8, 0) {
            MatrixUnit::Turing
        } else {
            MatrixUnit::Ampere
        }),
        adds_floats_atomically: true,
        fuses: true,
        indexed_registers: 16,
        pairs_halves: true,
        ..ScalarTarget::default()
    };
    run_scalar(&mut module, request.passes, &target)?;
    shaderkiln_ptx::write(&module, architecture)
}
