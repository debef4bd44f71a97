//! The SPIR-V writer and reader of shaderkiln. **Internal: it has no stable interface.**
//!
//! [`write()`] turns a module that verifies, and whose handles are resolved, into SPIR-V for Vulkan 1.0 to 1.4 or for
//! OpenGL. It works out the capabilities and extensions from what it writes. [`disassemble`] gives the text of any
//! module. With the feature `read`, `read` goes the other way.

mod decode;
mod disassemble;
#[cfg(feature = "read")]
mod read;
mod write;

pub use disassemble::disassemble;
#[cfg(feature = "read")]
pub use read::{ReadOptions, choose_entry_point, read};
pub use write::{Options, write};
