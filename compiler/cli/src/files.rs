//! Writes output files so that each is either as it was or whole, and no source is lost.

use std::fs;
use std::path::{Path, PathBuf};

use shaderkiln_compiler::Draft;

use crate::arguments::STANDARD_STREAM;
use crate::{interrupts, output};

/// A path, and what is to be written there.
pub type OutputFile = (PathBuf, Vec<u8>);

/// What is at an output's path, which decides how it is written.
#[derive(Clone, Copy, PartialEq)]
enum Existing {
    StandardOutput,
    Nothing,
    File,
    /// To a file, or to where one can be made.
    Link,
    /// A device or a pipe, which must be written and not replaced.
    Special,
}

impl Existing {
    fn at(path: &Path) -> Existing {
        if path == Path::new(STANDARD_STREAM) {
            return Existing::StandardOutput;
        }
        match fs::symlink_metadata(path) {
            Err(_) => Existing::Nothing,
            Ok(found) if found.is_file() => Existing::File,
            Ok(_) if fs::metadata(path).is_ok_and(|found| !found.is_file()) => Existing::Special,
            Ok(_) => Existing::Link,
        }
    }
}

/// Files that belong together, and can be written without loss.
pub struct Outputs(Vec<(OutputFile, Existing)>);

impl Outputs {
    /// Refuses `files` that would overwrite each other, or one of those that were `read`.
    pub fn new(files: Vec<OutputFile>, read: &[PathBuf]) -> Result<Outputs, String> {
        let mut all: Vec<(OutputFile, Existing)> = Vec::new();
        for (path, bytes) in files {
            let existing = Existing::at(&path);
            let is_it = |other: &PathBuf| is_same_file(other, &path);
            // Most outputs are new, and finding a real path makes a system call for each folder.
            if matches!(existing, Existing::File | Existing::Link) && read.iter().any(is_it) {
                let path = path.display();
                return Err(format!("the output {path} would overwrite a source file"));
            }
            if !matches!(existing, Existing::StandardOutput | Existing::Special)
                && all.iter().any(|((earlier, _), _)| is_it(earlier))
            {
                let path = path.display();
                return Err(format!("two outputs would both be written to {path}"));
            }
            all.push(((path, bytes), existing));
        }
        Ok(Outputs(all))
    }

    /// No file is replaced until all are complete.
    pub fn write(&self) -> Result<(), String> {
        let failure = |path: &Path, error| format!("cannot write {}: {error}", path.display());
        // These may block, so they stay open to Ctrl-C.
        for ((path, bytes), existing) in &self.0 {
            match existing {
                Existing::StandardOutput => output::print(bytes)?,
                Existing::Special => {
                    fs::write(path, bytes).map_err(|error| failure(path, error))?
                }
                Existing::Nothing | Existing::File | Existing::Link => {}
            }
        }
        let _uninterrupted = interrupts::postpone();
        let mut drafts = Vec::new();
        for ((path, bytes), existing) in &self.0 {
            let draft = match existing {
                Existing::StandardOutput | Existing::Special => continue,
                Existing::Nothing | Existing::File => Draft::write_at(path.clone(), bytes),
                Existing::Link => Draft::write(path, bytes),
            };
            drafts.push((draft.map_err(|error| failure(path, error))?, path));
        }
        for (draft, path) in drafts {
            draft.commit().map_err(|error| failure(path, error))?;
        }
        Ok(())
    }
}

/// Whether two paths lead to one file, which need not exist yet.
fn is_same_file(one: &Path, other: &Path) -> bool {
    let real = |path: &Path| {
        let target = Draft::destination_of(path).ok()?;
        let folder = target
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(".".as_ref());
        Some(folder.canonicalize().ok()?.join(target.file_name()?))
    };
    let could_be = one.file_name() == other.file_name() || one.is_symlink() || other.is_symlink();
    one == other || could_be && real(one).is_some_and(|one| Some(one) == real(other))
}
