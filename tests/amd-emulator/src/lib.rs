//! Runs the final bytes of code for each of AMD's targets, and stops at anything that
//! hardware might get wrong.
//!
//! It shares only the opcode table and the operand rules with the back end. Its tests hold both,
//! and the emulator itself, to LLVM. `docs/amd.md` lists what it checks and what it does not model.

mod access;
mod bits;
mod counters;
mod decode;
mod dual;
mod graphics;
mod hazards;
mod image;
mod kernel;
pub mod llvm;
mod loader;
mod matrix;
mod matrix_hazards;
mod memory;
mod operations;
mod rules;
mod scalar;
pub mod texture;
mod vector;
mod wave;

pub use decode::decode;
pub use dual::decode_dual;
pub use graphics::{Export, Stage, run_stage};
pub use kernel::run_kernel;
pub use loader::CodeObject;
pub use memory::Region;
use shaderkiln_amdgpu::isa::{Chip, Generation};

/// A result, or what went wrong in words.
pub type Outcome<T = ()> = Result<T, String>;

/// Whether it has Vega's encodings and counters.
fn is_gfx9(chip: Chip) -> bool {
    matches!(chip.generation, Generation::Gfx9 | Generation::Gfx9_4)
}

fn require(condition: bool, complaint: &str) -> Outcome {
    if condition {
        Ok(())
    } else {
        Err(complaint.into())
    }
}
