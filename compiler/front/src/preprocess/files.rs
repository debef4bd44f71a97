//! The files of one shader, and how they are found.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shaderkiln_ir::lean::{Map, Set};
use shaderkiln_ir::source::{Diagnostic, FileId, Loc};

use super::text::Text;
use crate::symbol::Symbol;

/// The preprocessor's only way to files.
pub trait Includer {
    /// The file that `#include "name"` (`quoted`) or `#include <name>` in the file `from` means.
    fn find(&mut self, name: &str, quoted: bool, from: &Path) -> Result<PathBuf, Unresolved>;

    /// A file that was found. It need not read further than just past
    /// [`MAX_SOURCE_BYTES`](super::MAX_SOURCE_BYTES).
    fn read(&mut self, path: &Path) -> io::Result<Arc<Text>>;

    /// A path that is the same for all paths to one file, for `#pragma once`.
    fn identity(&mut self, path: &Path) -> PathBuf;

    /// Whether the files are an editor's. The preprocessor then records an
    /// [`Outline`](super::Outline), and goes on after a missing file.
    fn is_editor(&self) -> bool {
        false
    }
}

/// Why an `#include` has no file.
pub enum Unresolved {
    /// There is none at any of these paths.
    Missing(Vec<PathBuf>),
    /// There is one at both of these paths, and the first may not hide the second.
    Ambiguous([PathBuf; 2]),
}

impl Unresolved {
    pub(super) fn explain(self, name: &str, loc: Loc) -> Diagnostic {
        match self {
            Unresolved::Missing(tried) => {
                let error =
                    Diagnostic::error(loc, format!("cannot find the include file `{name}`"));
                if tried.is_empty() {
                    return error
                        .with_note("<> looks only in include directories, and none is given");
                }
                tried.iter().fold(error, |error, path| {
                    error.with_note(format!("tried {}", path.display()))
                })
            }
            Unresolved::Ambiguous([first, second]) => {
                let message = format!(
                    "`{name}` could be {} or {}",
                    first.display(),
                    second.display()
                );
                Diagnostic::error(loc, message)
                    .with_note("this build would not notice a header that hides another")
                    .with_help("rename one of them, or include it by a path that only it has")
            }
        }
    }
}

/// A file that the shader has read.
pub(super) struct File {
    pub path: PathBuf,
    pub id: FileId,
    pub text: Arc<Text>,
    /// While this macro is defined, the file comes to nothing.
    pub guard: Option<Symbol>,
    pub identity: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Files {
    pub list: Vec<File>,
    pub by_path: Map<PathBuf, usize>,
    /// By the including file, the name and whether it is quoted.
    pub by_request: Map<(usize, Symbol, bool), usize>,
    /// The identities of the files with `#pragma once`.
    pub once: Set<PathBuf>,
    pub depth: usize,
    pub bytes_scanned: usize,
}

impl Files {
    pub fn set_guard(&mut self, file: usize, guard: Option<Symbol>) {
        self.list[file].guard = guard;
    }
}
