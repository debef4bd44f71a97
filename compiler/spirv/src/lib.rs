//! The SPIR-V back end of shaderkiln. **Internal: it has no stable interface.**
//!
//! [`write()`] turns a module that verifies, and whose handles are resolved, into SPIR-V for Vulkan 1.0 to 1.4 or for
//! OpenGL. It works out the capabilities and extensions from what it writes. [`disassemble`] gives the text of any
//! module.

mod decode;
mod disassemble;
mod write;

pub use disassemble::disassemble;
pub use write::{Options, write};
