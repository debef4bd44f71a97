//! The source files as one build sees them.
//!
//! The compiler is given *names*, never places on this machine: a path from the crate's root, or
//! `<library>/path`. So messages, debug information and cache keys are the same in every checkout,
//! wherever Cargo was started.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use shaderkiln_compiler::{Disk, Files, Text};

use crate::compile::Caller;
use crate::interner::Interner;
use crate::library::Library;
use crate::manifest::Package;
use crate::{cache, library};

/// A name that a compilation looked at, and a hash of what it found. If all its probes still hold,
/// so does its result.
#[derive(Clone, PartialEq, Hash)]
pub(crate) struct Probe {
    pub name: String,
    /// `None` if there was no file to read.
    pub hash: Option<u64>,
}

struct File {
    exists: bool,
    contents: io::Result<Vec<u8>>,
    hash: Option<u64>,
    text: OnceLock<Text>,
}

impl File {
    fn bytes(&self) -> io::Result<&[u8]> {
        self.contents
            .as_deref()
            .map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }
}

/// Reads each file once, so that all the shaders of a build see one version of it, and share the
/// work on it.
pub(crate) struct Snapshot<'a> {
    pub package: &'a Package,
    /// Is asked for each file before the disk is.
    pub overlay: Option<&'a Overlay<'a>>,
    files: Mutex<Known>,
    pub libraries: Arc<Libraries>,
}

/// The files that have been asked for, by their names.
#[derive(Default)]
struct Known {
    names: Interner,
    files: Vec<Arc<File>>,
}

/// What is known of where the libraries are.
#[derive(Default)]
pub(crate) struct Libraries {
    /// Those that have been looked for, each with its folder or why it has none.
    sought: Mutex<Vec<(String, Result<Library, String>)>>,
    /// Outside a build, the variables by which some announced themselves to it.
    pub announced: Mutex<Vec<(String, String)>>,
}

/// Gives the contents of a file that differs from the one on disk, as an editor's may.
pub(crate) type Overlay<'a> = dyn Fn(&Path) -> Option<Vec<u8>> + Sync + 'a;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Snapshot<'a> {
    pub fn new(package: &'a Package) -> Self {
        Snapshot {
            package,
            overlay: None,
            files: Mutex::default(),
            libraries: Arc::default(),
        }
    }

    /// Fixes where some libraries are, for a program that Cargo is not building.
    #[cfg(feature = "hot-reload")]
    pub fn with_libraries(self, libraries: &[(String, String)]) -> Self {
        lock(&self.libraries.sought).extend(
            libraries
                .iter()
                .map(|(name, folder)| (name.clone(), Ok(Library::at(folder)))),
        );
        self
    }

    /// The libraries that have been found, and their folders.
    #[cfg(feature = "hot-reload")]
    pub fn libraries(&self) -> Vec<(String, String)> {
        let found = |(name, library): &(String, Result<Library, _>)| {
            Some((
                name.clone(),
                library.as_ref().ok()?.folder.to_string_lossy().into_owned(),
            ))
        };
        let mut all: Vec<_> = lock(&self.libraries.sought)
            .iter()
            .filter_map(found)
            .collect();
        all.sort();
        all
    }

    /// The files behind `probes`, and the manifests and lock files that bore on them.
    pub fn files_read(&self, probes: &[Probe]) -> Vec<PathBuf> {
        let mut paths = self.package.manifests.clone();
        for probe in probes {
            if let (Some(_), Ok(path)) = (probe.hash, self.path(&probe.name)) {
                paths.push(path);
            }
        }
        for (_, library) in lock(&self.libraries.sought).iter() {
            if let Ok(Library {
                lock_file: Some(path),
                ..
            }) = library
                && !paths.contains(path)
            {
                paths.push(path.clone());
            }
        }
        paths
    }

    /// The place that `name` stands for, or why its library was not found.
    pub fn path(&self, name: &str) -> Result<PathBuf, String> {
        let Some((library, rest)) = library_of(name) else {
            return Ok(self.package.root.join(name));
        };
        let folder = self.library(library)?.folder;
        Ok(folder.join(rest.trim_start_matches(['/', '\\'])))
    }

    fn library(&self, name: &str) -> Result<Library, String> {
        let mut sought = lock(&self.libraries.sought);
        if let Some((_, known)) = sought.iter().find(|it| it.0 == name) {
            return known.clone();
        }
        let variable = library::variable(name);
        let announced = lock(&self.libraries.announced);
        let found = match announced.iter().rfind(|it| it.0 == variable) {
            Some((_, folder)) => Ok(Library::at(folder)),
            None => library::find(self.package, name),
        };
        sought.push((name.to_owned(), found.clone()));
        found
    }

    fn file(&self, name: &str) -> Arc<File> {
        let known = lock(&self.files);
        if let Some(index) = known.names.get(name) {
            return known.files[index].clone();
        }
        // Other threads go on meanwhile. Of two that read one file, the first to finish counts.
        drop(known);
        let file = Arc::new(self.load(name));
        let mut known = lock(&self.files);
        let index = known.names.number(name);
        if index == known.files.len() {
            known.files.push(file);
        }
        known.files[index].clone()
    }

    fn load(&self, name: &str) -> File {
        let mut exists = false;
        let contents = self.path(name).map_err(io::Error::other).and_then(|path| {
            let edited = self.overlay.and_then(|overlay| overlay(&path));
            let contents = edited.map_or_else(|| Disk.read(&path), Ok);
            exists = contents.is_ok() || Disk.exists(&path);
            contents
        });
        File {
            exists,
            hash: contents.as_deref().ok().map(cache::hash),
            contents,
            text: OnceLock::new(),
        }
    }

    pub fn probe(&self, name: &str) -> Probe {
        Probe {
            name: name.to_owned(),
            hash: self.file(name).hash,
        }
    }

    pub fn still_holds(&self, probes: &[Probe]) -> bool {
        probes.iter().all(|probe| {
            let file = self.file(&probe.name);
            // A file that has appeared and cannot be read is a change too.
            file.hash == probe.hash && file.exists == probe.hash.is_some()
        })
    }
}

/// The library in a name, and the rest of the name.
fn library_of(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix('<')?.split_once('>')
}

/// One compilation's view of a [`Snapshot`].
pub(crate) struct Reader<'a> {
    snapshot: &'a Snapshot<'a>,
    caller: Caller,
    /// The names that have a probe.
    seen: Interner,
    pub probes: Vec<Probe>,
}

impl<'a> Reader<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, caller: Caller) -> Self {
        Reader {
            snapshot,
            caller,
            seen: Interner::default(),
            probes: Vec::new(),
        }
    }

    fn file(&mut self, path: &Path) -> Arc<File> {
        let name = path.to_string_lossy();
        let file = self.snapshot.file(&name);
        if self.seen.insert(&*name) {
            self.probes.push(Probe {
                name: name.into_owned(),
                hash: file.hash,
            });
        }
        file
    }

    /// Whether Cargo would have noticed the file `name` as it appeared in `folder`. A macro can
    /// have only the files that it read watched. A build script can have a folder watched, unless
    /// that holds the crate.
    fn sees_new_file(&self, name: &str, folder: &Path) -> bool {
        // Any folder on the way to the file may be the nearest that was there before it.
        let mut on_the_way = Path::new(name).ancestors().skip(1);
        self.caller == Caller::Builder
            && on_the_way.all(|part| {
                let path = self.snapshot.path(&folder.join(part).to_string_lossy());
                path.is_ok_and(|path| !self.snapshot.package.lies_in(&path))
            })
    }
}

impl Files for Reader<'_> {
    fn exists(&mut self, path: &Path) -> bool {
        self.file(path).exists
    }

    fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        self.file(path).bytes().map(<[u8]>::to_vec)
    }

    fn text(&mut self, path: &Path) -> io::Result<Text> {
        let file = self.file(path);
        let bytes = file.bytes()?;
        Ok(file.text.get_or_init(|| Text::new(bytes)).clone())
    }

    fn identity(&mut self, path: &Path) -> PathBuf {
        self.snapshot
            .path(&path.to_string_lossy())
            .map_or_else(|_| path.to_owned(), |path| Disk.identity(&path))
    }

    fn fallbacks(&mut self, name: &str) -> Vec<PathBuf> {
        Vec::from_iter(in_library(name).map(|(_, path)| path))
    }

    /// If Cargo did not notice the file, a build from before it still holds the one that it hides.
    /// Refusing the pair keeps the same sources from giving two different shaders.
    fn rival(&mut self, name: &str, folder: &Path, later: &[PathBuf]) -> Option<PathBuf> {
        if self.sees_new_file(name, folder) {
            return None;
        }
        let found = folder.join(name);
        let mut places = Vec::new();
        for folder in later {
            places.push(folder.join(name));
        }
        if let Some((library, path)) = in_library(name)
            && library::may_exist(self.snapshot.package, library)
        {
            places.push(path);
        }
        for path in &places {
            if self.exists(path) && self.identity(path) != self.identity(&found) {
                return Some(path.clone());
            }
        }
        None
    }
}

/// If the include `name` starts with what could be a library's name, that and the file in it.
fn in_library(name: &str) -> Option<(&str, PathBuf)> {
    let (library, rest) = name.split_once('/')?;
    crate::settings::is_identifier(&library::normalise(library))
        .then(|| (library, format!("<{library}>/{rest}").into()))
}
