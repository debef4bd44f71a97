//! Everything that the command writes: files, standard output and messages.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use shaderkiln_compiler::Shader;

use crate::arguments::STANDARD_STREAM;

/// How SPIR-V words are written.
#[derive(Clone, Copy, Default)]
pub enum Format {
    #[default]
    Binary,
    /// A C initialiser list.
    C,
    /// The same with no braces.
    Numbers,
}

impl Format {
    pub fn from_name(name: &str) -> Option<Format> {
        match name {
            "bin" => Some(Format::Binary),
            "c" => Some(Format::C),
            "num" => Some(Format::Numbers),
            _ => None,
        }
    }

    pub fn encode(self, shader: &Shader) -> Vec<u8> {
        let line = |words: &[u32]| words.iter().map(|word| format!("{word:#010x}")).collect::<Vec<_>>().join(",");
        let numbers = || shader.spirv().chunks(4).map(line).collect::<Vec<_>>().join(",\n");
        match self {
            Format::Binary => shader.spirv_bytes(),
            Format::C => format!("{{{}}}\n", numbers()).into(),
            Format::Numbers => format!("{}\n", numbers()).into(),
        }
    }
}

/// Writes to standard output.
pub fn print(bytes: &[u8]) -> Result<(), String> {
    let mut stdout = io::stdout().lock();
    let result = stdout.write_all(bytes).and_then(|()| stdout.flush());
    result.map_err(|error| format!("cannot write to standard output: {error}"))
}

/// Writes to standard error. If that fails there is nowhere left to say so.
pub fn report(text: &str) {
    if !text.is_empty() {
        let _ = io::stderr().write_all(text.as_bytes());
    }
}

/// Reports an error that is about no shader.
pub fn complain(message: &str) {
    report(&format!("shaderkiln: error: {message}\n"));
}

/// Writes files that belong together. None is replaced until all are complete, so a failed or killed run leaves each
/// either as it was or whole.
pub fn write_all(files: &[(PathBuf, Vec<u8>)]) -> Result<(), String> {
    let failure = |path: &Path, error| format!("cannot write {}: {error}", path.display());
    let mut drafts = Vec::new();
    for (path, bytes) in files {
        if path == Path::new(STANDARD_STREAM) {
            print(bytes)?;
        } else {
            drafts.extend(Draft::write(path, bytes).map_err(|error| failure(path, error))?);
        }
    }
    for draft in &mut drafts {
        fs::rename(&draft.temporary, &draft.destination).map_err(|error| failure(&draft.destination, error))?;
        draft.is_renamed = true;
    }
    Ok(())
}

/// A file beside its destination, which is removed unless it has taken the destination's place.
struct Draft {
    temporary: PathBuf,
    destination: PathBuf,
    is_renamed: bool,
}

impl Draft {
    /// `None` for a device or a pipe, which must be written and not replaced.
    fn write(path: &Path, bytes: &[u8]) -> io::Result<Option<Draft>> {
        let destination = match fs::symlink_metadata(path) {
            Ok(found) if found.is_symlink() && path.is_file() => fs::canonicalize(path)?,
            Ok(found) if !found.is_file() => return fs::write(path, bytes).map(|()| None),
            _ => path.to_owned(),
        };
        let mut temporary = destination.clone().into_os_string();
        temporary.push(format!(".{}.tmp", std::process::id()));
        let draft = Draft { temporary: temporary.into(), destination, is_renamed: false };
        fs::write(&draft.temporary, bytes)?;
        Ok(Some(draft))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_renamed {
            let _ = fs::remove_file(&self.temporary);
        }
    }
}
