//! Where source files come from, and the record of those that a compilation touched.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shaderkiln_front::preprocess::{self, Includer, MAX_SOURCE_BYTES, Unresolved};
use shaderkiln_ir::lean::{CollectVec, Map};

use crate::Options;

/// The compiler's only way to files. Paths appear in messages and debug information as they are
/// given here.
pub trait Files: Send {
    /// Whether there is a file at `path`.
    fn exists(&mut self, path: &Path) -> bool;

    /// The bytes of the file at `path`.
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>>;

    /// A path that is the same for all paths to one file, for `#pragma once`. By default, `path`
    /// itself.
    fn identity(&mut self, path: &Path) -> PathBuf {
        path.to_owned()
    }

    /// Where else to look for `#include <name>` or `#include "name"`, when it is neither beside the
    /// including file nor in an include directory. By default, nowhere.
    fn fallbacks(&mut self, name: &str) -> Vec<PathBuf> {
        let _ = name;
        Vec::new()
    }

    /// A file that the include `name`, which was found in `folder`, hides and must not. That is an
    /// error. `later` are the folders that the search did not reach. By default, the first file
    /// found wins.
    ///
    /// This is for builds that cannot learn of a new file, and would keep a stale result.
    fn rival(&mut self, name: &str, folder: &Path, later: &[PathBuf]) -> Option<PathBuf> {
        let _ = (name, folder, later);
        None
    }

    /// The same file as [`Files::read`] gives, as source. Compilations that get clones of one
    /// [`Text`] share the work of scanning it.
    fn text(&mut self, path: &Path) -> io::Result<Text> {
        Ok(Text(Arc::new(preprocess::Text::from_vec(self.read(path)?))))
    }
}

/// A source file, and what has been learnt of it that holds for any compilation. It is cheap to
/// clone.
#[derive(Clone)]
pub struct Text(pub(crate) Arc<preprocess::Text>);

impl Text {
    /// The file with these contents.
    pub fn new(bytes: &[u8]) -> Text {
        Text(Arc::new(preprocess::Text::new(bytes)))
    }
}

/// The file system. Relative paths start at the current directory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn exists(&mut self, path: &Path) -> bool {
        // A file that may be there but cannot be examined must fail when read, and not let a later
        // one take its place.
        let is_absent = |error: io::Error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        };
        fs::metadata(path).map_or_else(|error| !is_absent(error), |found| !found.is_dir())
    }

    /// Stops just past the limit on source, so that a huge or endless file is refused quickly.
    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        const ENOUGH: u64 = MAX_SOURCE_BYTES as u64 + 4;
        let file = File::open(path)?;
        // The spare room shows the end of the file, and then takes what the lexer appends.
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(ENOUGH) as usize + 8);
        file.take(ENOUGH).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn identity(&mut self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
    }
}

/// Searches for includes, and remembers what it touched.
pub(crate) struct Recorder<'a> {
    pub files: &'a mut dyn Files,
    options: &'a Options,
    /// The file that last included each, if the options search beside includers.
    includers: Map<PathBuf, PathBuf>,
    pub read: Vec<PathBuf>,
    pub missed: Vec<PathBuf>,
    pub is_editor: bool,
}

impl<'a> Recorder<'a> {
    pub fn new(files: &'a mut dyn Files, options: &'a Options) -> Self {
        Recorder {
            files,
            options,
            includers: Map::default(),
            read: Vec::new(),
            missed: Vec::new(),
            is_editor: false,
        }
    }

    /// The folder of `from`, and then those of the files that led to it.
    fn folders_around(&self, from: &Path) -> Vec<PathBuf> {
        let chain = std::iter::successors(Some(from), |file| {
            self.includers.get(*file).map(PathBuf::as_path)
        });
        // Files may include each other.
        let chain = chain.take(self.includers.len() + 1);
        let mut folders: Vec<PathBuf> = chain
            .map(|file| file.parent().unwrap_or("".as_ref()).to_owned())
            .collect_vec();
        folders.dedup();
        folders
    }

    /// Notes that `path` was read, with this result.
    pub fn record<T>(&mut self, path: &Path, result: io::Result<T>) -> io::Result<T> {
        match result {
            Ok(_) => self.read.push(path.to_owned()),
            Err(_) => self.missed.push(path.to_owned()),
        }
        result
    }

    /// Whether there is a file at `path`. If not, that is noted.
    fn probe(&mut self, path: &Path) -> bool {
        let exists = self.files.exists(path);
        if !exists {
            self.missed.push(path.to_owned());
        }
        exists
    }

    /// The file `name` in the first of `folders` that has it, or else among the fallbacks.
    fn search(&mut self, name: &str, folders: &[PathBuf]) -> Result<PathBuf, Unresolved> {
        let missed_before = self.missed.len();
        for (index, folder) in folders.iter().enumerate() {
            let path = folder.join(name);
            if self.probe(&path) {
                return match self.files.rival(name, folder, &folders[index + 1..]) {
                    Some(rival) => Err(Unresolved::Ambiguous([path, rival])),
                    None => Ok(path),
                };
            }
        }
        for path in self.files.fallbacks(name) {
            if self.probe(&path) {
                return Ok(path);
            }
        }
        // The search passes over a folder of that name, but if it is all there is, reading it gives
        // the cause.
        let tried = self.missed[missed_before..].to_vec();
        let is_folder = |error: io::Error| error.kind() == ErrorKind::IsADirectory;
        let folder = tried
            .iter()
            .find(|path| self.files.read(path).is_err_and(is_folder));
        folder.cloned().ok_or(Unresolved::Missing(tried))
    }
}

impl Includer for Recorder<'_> {
    fn find(&mut self, name: &str, quoted: bool, from: &Path) -> Result<PathBuf, Unresolved> {
        // Shaders written on Windows use backslashes, and must build everywhere.
        let name = name.replace('\\', "/");
        let mut folders = if quoted || Path::new(&name).is_absolute() {
            self.folders_around(from)
        } else {
            Vec::new()
        };
        folders.extend_from_slice(&self.options.include_dirs);
        let found = self.search(&name, &folders)?;
        if self.options.values.search_includers && found != from {
            self.includers.insert(found.clone(), from.to_owned());
        }
        Ok(found)
    }

    fn read(&mut self, path: &Path) -> io::Result<Arc<preprocess::Text>> {
        let result = self.files.text(path).map(|text| text.0);
        self.record(path, result)
    }

    fn identity(&mut self, path: &Path) -> PathBuf {
        self.files.identity(path)
    }

    fn is_editor(&self) -> bool {
        self.is_editor
    }
}
