//! Compiles GLSL from a build script, in pure Rust, into Rust modules for the `shaderkiln` crate.
//!
//! ```no_run
//! // build.rs
//! fn main() -> Result<(), shaderkiln_build::Error> {
//!     shaderkiln_build::Builder::new().dir("shaders").build()
//! }
//! ```
//!
//! Then `include!(concat!(env!("OUT_DIR"), "/shaders.rs"))` gives `blur_comp::SHADER` for
//! `shaders/blur.comp`, with the same types and constants as the module form of `include_shader!`,
//! which runs on this crate too.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `builder`, the default | The `Builder`. A crate that has only the macro is spared compiling it. |
//! | `workspace` | Finding shader libraries among the dependencies by asking `cargo metadata`. |
//! | `hlsl-in`, `spirv-in`, `wgsl-in` | `.hlsl`, `.spv` or `.wgsl` files as sources. |
//! | `gfx900`, `sm_90`, `cpu` and so on | That target's binaries, as on `shaderkiln`, whose features turn these on. |
//! | `hot-reload` | What `shaderkiln`'s feature of that name needs, which turns this one on. |

// The macro and the Builder each turn their arguments into `Declaration`s. From there on there is
// one path:
//
//   manifest + settings  ->  variants  ->  batch (compile, files, cache, jobs)  ->  generate
#![cfg_attr(
    not(any(feature = "builder", feature = "__macro")),
    allow(dead_code, reason = "hot reload needs only a part of that path")
)]

#[cfg(feature = "__macro")]
mod ahead;
#[cfg(feature = "__macro")]
mod arguments;
mod batch;
#[cfg(feature = "builder")]
mod builder;
mod cache;
mod choices;
mod compile;
mod declaration;
mod document;
mod error;
#[cfg(feature = "__macro")]
mod expand;
mod files;
mod generate;
mod interner;
mod jobs;
mod library;
mod manifest;
#[cfg(feature = "workspace")]
mod metadata;
mod places;
#[cfg(feature = "__project")]
#[doc(hidden)]
pub mod project;
#[cfg(feature = "hot-reload")]
mod reload;
#[cfg(any(feature = "__macro", feature = "hot-reload"))]
mod rust_files;
mod settings;
mod targets;
mod value;
mod variants;
mod wire;

#[cfg(feature = "builder")]
pub use builder::{Builder, MacroValue, Module, Rate};
pub use error::Error;
pub use targets::Budget;

/// What the macro and hot reload need. It is no part of the public interface.
#[doc(hidden)]
pub mod __private {
    pub use shaderkiln_compiler::info;

    #[cfg(feature = "__macro")]
    pub use crate::arguments::{Token, TokenKind, read_arguments};
    pub use crate::compile::{CompiledBinary, CompiledStage};
    #[cfg(feature = "__macro")]
    pub use crate::expand::{error_item, expand_macro};
    #[cfg(feature = "hot-reload")]
    pub use crate::reload::Reloader;
    pub use crate::value::Origin;
}
