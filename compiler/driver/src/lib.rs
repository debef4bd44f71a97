//! Compiles GLSL to optimised SPIR-V, in pure Rust.
//!
//! This is the compiler behind `include_shader!`, `shaderkiln-build` and the `shaderkiln` command,
//! for programs that compile shaders themselves. It knows nothing of Cargo.
//!
//! ```no_run
//! use shaderkiln_compiler::{Compiler, Options, Source, TargetEnv};
//!
//! let compiler = Compiler::new(Options::new().target_env(TargetEnv::Vulkan1_2).define("GAIN", "2.0"));
//! let source = Source::text(
//!     "scale.comp",
//!     "#version 450
//!      layout(binding = 0) buffer Data { float values[]; };
//!      void main() { values[gl_GlobalInvocationID.x] *= GAIN; }",
//! );
//! let outcome = compiler.compile(&source);
//! eprint!("{}", outcome.messages());
//! let shader = outcome.into_result()?;
//! assert_eq!(shader.spirv()[0], 0x0723_0203);
//! # Ok::<(), shaderkiln_compiler::Error>(())
//! ```
//!
//! No input makes a call panic or overflow the caller's stack: the work runs on a thread of its
//! own, and a fault in the compiler comes back as an error.

// A call goes through `session`, which runs the phases in order:
//
//   files -> preprocess and check, or `input` -> specialize -> optimise or link -> write
//
// Writing gives the SPIR-V, the `info`, and the code of the other `targets`. All of it runs under
// `guard`, and what it finds is worded by `render` and `advice`. `batch` takes several sessions
// through the phases together.
mod advice;
#[doc(hidden)]
pub mod batch;
#[doc(hidden)]
pub mod callable;
mod draft;
mod files;
mod guard;
pub mod info;
mod input;
#[cfg(feature = "__inspect")]
mod inspect;
mod options;
mod outcome;
mod render;
mod session;
mod source;
mod specialize;
mod targets;
mod warnings;

pub use advice::Tool;
pub use draft::Draft;
pub use files::{Disk, Files, Text};
pub use guard::spawn_worker;
pub use options::{
    Optimization, OptionError, OptionInfo, OptionKind, Options, ResourceKind, SourceDebug,
    SpirvVersion, TargetEnv,
};
pub use outcome::{Diagnostic, Error, Outcome, Shader};
#[cfg(feature = "__editor")]
#[doc(hidden)]
pub use session::editor as __editor;
pub use shaderkiln_info::Stage;
pub use source::Source;
pub use targets::{Binary, Target};

use session::Session;

/// Compiles shaders under one set of [`Options`]. Threads may share it.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    options: Options,
}

impl Compiler {
    /// A compiler with these options.
    pub fn new(options: Options) -> Compiler {
        Compiler { options }
    }

    /// Compiles one shader, reading files from the [`Disk`].
    pub fn compile(&self, source: &Source) -> Outcome<Shader> {
        self.compile_with(source, &mut Disk)
    }

    /// Compiles one shader, reading files from `files`.
    pub fn compile_with(&self, source: &Source, files: &mut dyn Files) -> Outcome<Shader> {
        Session::run(&self.options, files, source.path(), |session| {
            session.compile(source)
        })
    }

    /// Runs only the preprocessor, and gives its result as text.
    pub fn preprocess(&self, source: &Source) -> Outcome<String> {
        self.preprocess_with(source, &mut Disk)
    }

    /// Runs only the preprocessor, reading files from `files`.
    pub fn preprocess_with(&self, source: &Source, files: &mut dyn Files) -> Outcome<String> {
        Session::run(&self.options, files, source.path(), |session| {
            session.preprocess_to_text(source)
        })
    }

    /// Compiles the stages of one pipeline together, checking that they fit. The shaders come in
    /// the order given, and then the control shader that [`Options::patch`] asks for,
    /// if one was needed.
    pub fn link(&self, sources: &[Source]) -> Outcome<Vec<Shader>> {
        self.link_with(sources, &mut Disk)
    }

    /// Compiles the stages of one pipeline together, reading files from `files`.
    pub fn link_with(&self, sources: &[Source], files: &mut dyn Files) -> Outcome<Vec<Shader>> {
        let first = sources.first().map_or("".as_ref(), Source::path);
        Session::run(&self.options, files, first, |session| session.link(sources))
    }
}
