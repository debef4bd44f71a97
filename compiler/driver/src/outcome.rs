//! What a compilation gives back.

use std::fmt;
use std::path::PathBuf;

use crate::callable::Callables;
use crate::info::ShaderInfo;
use crate::{Binary, Stage, Target};

/// The result of a compilation, and what is known of it whether it succeeded or not.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outcome<T> {
    pub(crate) value: Option<T>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) files_read: Vec<PathBuf>,
    pub(crate) paths_missed: Vec<PathBuf>,
    #[cfg_attr(not(feature = "__inspect"), allow(dead_code))]
    pub(crate) findings: Findings,
}

/// What the switches in `inspect.rs` asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub trace: String,
    pub sweep_bytes: Option<[usize; 2]>,
}

impl<T> Outcome<T> {
    /// What was asked for, unless there was an error.
    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// What was asked for, or the errors.
    pub fn into_result(self) -> Result<T, Error> {
        self.value.ok_or(Error {
            diagnostics: self.diagnostics,
        })
    }

    /// The errors and warnings, in the order in which they were found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// All [diagnostics](Outcome::diagnostics) as text, each ending in a line feed. Empty if there
    /// are none.
    pub fn messages(&self) -> String {
        self.diagnostics
            .iter()
            .map(|diagnostic| format!("{diagnostic}\n"))
            .collect()
    }

    /// The files that were read, each once, in order. A change to any may change the result.
    pub fn files_read(&self) -> &[PathBuf] {
        &self.files_read
    }

    /// The paths that were tried in vain. A file that appears at any may change the result.
    pub fn paths_missed(&self) -> &[PathBuf] {
        &self.paths_missed
    }
}

/// A compiled shader.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) spirv: Vec<u32>,
    pub(crate) info: ShaderInfo,
    pub(crate) binaries: Vec<(Target, Result<Binary, Diagnostic>)>,
    pub(crate) callables: Callables,
}

impl Shader {
    /// Its stage.
    pub fn stage(&self) -> Stage {
        self.info.stage
    }

    /// Its SPIR-V.
    pub fn spirv(&self) -> &[u32] {
        &self.spirv
    }

    /// Its [`info`](Shader::info), without a copy.
    #[doc(hidden)]
    pub fn into_info(self) -> ShaderInfo {
        self.info
    }

    /// Its SPIR-V as the bytes of a `.spv` file, which are little-endian.
    pub fn spirv_bytes(&self) -> Vec<u8> {
        let words = self.spirv.as_slice();
        // SAFETY: a `u32` is four initialised bytes, and bytes need no alignment.
        #[allow(unsafe_code, reason = "unoptimised, a loop is 1% of a compilation")]
        #[cfg_attr(target_endian = "little", allow(unused_mut))]
        let mut bytes =
            unsafe { std::slice::from_raw_parts(words.as_ptr().cast::<u8>(), size_of_val(words)) }
                .to_vec();
        #[cfg(target_endian = "big")]
        bytes.chunks_mut(4).for_each(<[u8]>::reverse);
        bytes
    }

    /// What it declares, and what its code does.
    pub fn info(&self) -> &ShaderInfo {
        &self.info
    }

    /// Its code for `target`, if [the options](crate::Options::target) asked for that and the
    /// target can run it.
    pub fn binary(&self, target: Target) -> Option<&Binary> {
        self.result_for(target)?.ok()
    }

    /// Why it has no code for a `target` that the options asked for.
    pub fn why_missing(&self, target: Target) -> Option<&Diagnostic> {
        self.result_for(target)?.err()
    }

    /// The functions that the options name.
    #[doc(hidden)]
    pub fn callables(&self) -> &Callables {
        &self.callables
    }

    fn result_for(&self, target: Target) -> Option<Result<&Binary, &Diagnostic>> {
        let (_, result) = self.binaries.iter().find(|(known, _)| *known == target)?;
        Some(result.as_ref())
    }
}

/// An error or a warning.
///
/// It displays as `file:line:column: error: message`, and then the source, the macros and includes
/// that led there, and any advice. The wording may change between versions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub(crate) is_error: bool,
    pub(crate) is_link_error: bool,
    pub(crate) name: Option<&'static str>,
    pub(crate) file: String,
    pub(crate) line: u32,
    pub(crate) column: u32,
    pub(crate) message: String,
    /// Every line but the first, each after a line feed.
    pub(crate) details: String,
    #[cfg(feature = "__editor")]
    pub(crate) parts: Box<crate::__editor::Parts>,
}

impl Diagnostic {
    /// Whether it is an error and not a warning.
    pub fn is_error(&self) -> bool {
        self.is_error
    }

    /// Whether the source is sound but for a function that is missing or recursive, which glslang
    /// finds on linking.
    pub fn is_link_error(&self) -> bool {
        self.is_link_error
    }

    /// For a warning that [can be allowed](crate::Options::allow), its name.
    pub fn name(&self) -> Option<&str> {
        self.name
    }

    /// The file's name, as it was opened or as `#line` gave it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, from 1. A diagnostic about a whole file is at line 1, column 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> u32 {
        self.column
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic {
            file,
            line,
            column,
            message,
            details,
            ..
        } = self;
        let severity = if self.is_error { "error" } else { "warning" };
        write!(
            formatter,
            "{file}:{line}:{column}: {severity}: {message}{details}"
        )
    }
}

/// Why a compilation failed. It displays as all its diagnostics, in `Debug` too, so that `unwrap`
/// is readable.
#[derive(Clone)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// The errors, and any warnings among them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            let separator = if index == 0 { "" } else { "\n" };
            write!(formatter, "{separator}{diagnostic}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}
