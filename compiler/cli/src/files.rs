//! Writes output files so that each is either as it was or whole, and no source is lost.

use std::fs;
use std::path::{Path, PathBuf};

use shaderkiln_compiler::Draft;

use crate::arguments::STANDARD_STREAM;
use crate::{interrupts, output};

/// A path, and what is to be written there.
pub type OutputFile = (PathBuf, Vec<u8>);

/// Refuses outputs that would overwrite each other, or one of the files that were `read`.
pub fn check_destinations(files: &[OutputFile], read: &[PathBuf]) -> Result<(), String> {
    for (index, (path, _)) in files.iter().enumerate() {
        if path == Path::new(STANDARD_STREAM) {
            continue;
        }
        // Most outputs are new, which one system call shows; finding a real path makes one for each
        // folder.
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            continue;
        }
        if existing.is_some() && read.iter().any(|source| is_same_file(source, path)) {
            return Err(format!(
                "the output {} would overwrite a source file",
                path.display()
            ));
        }
        if files[..index]
            .iter()
            .any(|(earlier, _)| is_same_file(earlier, path))
        {
            return Err(format!(
                "two outputs would both be written to {}",
                path.display()
            ));
        }
    }
    Ok(())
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

/// Writes files that belong together. None is replaced until all are complete.
pub fn write_all(files: &[OutputFile]) -> Result<(), String> {
    let failure = |path: &Path, error| format!("cannot write {}: {error}", path.display());
    let mut replaced = Vec::new();
    for (path, bytes) in files {
        if path == Path::new(STANDARD_STREAM) {
            output::print(bytes)?;
            continue;
        }
        // Most outputs are new or plain files, which one system call shows.
        let is_plain = fs::symlink_metadata(path)
            .ok()
            .is_none_or(|found| found.is_file());
        if !is_plain && fs::metadata(path).is_ok_and(|found| !found.is_file()) {
            // A device or a pipe must be written, not replaced. That may block, so it stays open to
            // Ctrl-C.
            fs::write(path, bytes).map_err(|error| failure(path, error))?;
        } else {
            replaced.push((path, bytes, is_plain));
        }
    }
    let _uninterrupted = interrupts::postpone();
    let mut drafts = Vec::new();
    for &(path, bytes, is_plain) in &replaced {
        let draft = if is_plain {
            Draft::write_at(path.clone(), bytes)
        } else {
            Draft::write(path, bytes)
        };
        drafts.push(draft.map_err(|error| failure(path, error))?);
    }
    for (draft, (path, ..)) in drafts.into_iter().zip(replaced) {
        draft.commit().map_err(|error| failure(path, error))?;
    }
    Ok(())
}
