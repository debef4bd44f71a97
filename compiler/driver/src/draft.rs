//! Writes a file so that a reader finds either the old one or the whole new one.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How the name of each temporary file starts.
const PREFIX: &str = ".shaderkiln-";

/// Linux follows no more symbolic links than this in one path.
const MOST_LINKS: usize = 40;

/// The new contents of a file, complete on the disk but not yet in its place.
///
/// They lie in a temporary file beside the destination, as a rename is atomic only within one file
/// system. Dropping a draft removes that file.
#[derive(Debug)]
#[must_use = "nothing is replaced until `commit`"]
pub struct Draft {
    /// `None` once it has been renamed.
    temporary: Option<PathBuf>,
    destination: PathBuf,
}

impl Draft {
    /// Writes `bytes` for the file at `path`, or for the file that a symbolic link there leads to.
    pub fn write(path: &Path, bytes: &[u8]) -> io::Result<Draft> {
        Draft::write_at(Draft::destination_of(path)?, bytes)
    }

    /// The same for a path that is known to be no symbolic link.
    pub fn write_at(destination: PathBuf, bytes: &[u8]) -> io::Result<Draft> {
        static DRAFTS: AtomicUsize = AtomicUsize::new(0);
        static PROCESS: LazyLock<u32> = LazyLock::new(std::process::id);
        loop {
            // The destination's own name may leave no room for a suffix.
            let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
            let name = format!("{PREFIX}{}-{number}.tmp", *PROCESS);
            let temporary = destination.with_file_name(name);
            let mut file = match File::create_new(&temporary) {
                // Processes in different containers can have one id.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
                created => created?,
            };
            let draft = Draft {
                temporary: Some(temporary),
                destination,
            };
            return file.write_all(bytes).map(|()| draft);
        }
    }

    /// Puts the contents in their place.
    pub fn commit(mut self) -> io::Result<()> {
        if let Some(temporary) = &self.temporary {
            fs::rename(temporary, &self.destination)?;
        }
        self.temporary = None;
        Ok(())
    }

    /// Where a write to `path` would land, even if there is no file there yet.
    pub fn destination_of(path: &Path) -> io::Result<PathBuf> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let Ok(target) = fs::read_link(&path) else {
                return Ok(path);
            };
            path.set_file_name("");
            path.push(target);
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    /// Whether a file of this name is a draft, such as a process that was killed leaves behind.
    pub fn is_temporary(name: &OsStr) -> bool {
        let name = name.as_encoded_bytes();
        name.starts_with(PREFIX.as_bytes()) && name.ends_with(b".tmp")
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            _ = fs::remove_file(temporary);
        }
    }
}
