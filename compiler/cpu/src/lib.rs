//! The CPU back end of shaderkiln. **Internal: it has no stable interface.**
//!
//! At build time, the feature `write` turns a compute shader into an [`Image`] of machine code for
//! each [`Isa`]. The images travel as [text](Compiled). At run time, the feature `run` maps the one
//! that suits the processor, and shares its workgroups among threads.
//!
//! **The code is memory-safe whatever the shader does.** It touches only its thread's
//! [`context`] and the buffers in that context's table. Each access is checked, unless the bounds
//! of its operands prove that it fits.

pub mod context;
mod image;
#[cfg(feature = "run")]
mod run;
#[cfg(feature = "write")]
mod write;

pub use image::{Compiled, Image, Isa};
#[cfg(feature = "run")]
pub use run::{Fault, Kernel, Launch};
#[cfg(feature = "write")]
pub use write::write;
