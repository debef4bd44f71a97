//! Holds the opcode table, the encoder, the code objects and the emulator to LLVM.

mod arithmetic;
mod calibration;
mod descriptors;
mod encodings;
mod programs;

use shaderkiln_amdgpu::isa::{Chip, Generation};

/// The first chip of each generation. The others run the same instructions.
fn generations() -> impl Iterator<Item = Chip> {
    let mut seen = std::collections::HashSet::new();
    Chip::all().filter(move |chip| seen.insert(chip.generation))
}

/// Those for which the table has all of `llc`'s arithmetic. It lacks GFX12's scalar floats and
/// GFX9.4's `v_fmac_f64`.
fn whole_generations() -> impl Iterator<Item = Chip> {
    generations().filter(|chip| !matches!(chip.generation, Generation::Gfx9_4 | Generation::Gfx12))
}
