//! What the Builder leaves behind: files in `OUT_DIR`, and `cargo::` lines.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use shaderkiln_compiler::Draft;

use super::assets::{assets, index};
use crate::batch::distinct_probes;
use crate::error::check_line;
use crate::files::Snapshot;
use crate::generate::names::Scope;
use crate::generate::{Built, Generator, literal};
use crate::interner::Interner;
use crate::manifest::{Package, contains};
use crate::{Error, cache, library};

const LINTS: &str = "#[allow(dead_code, non_camel_case_types, non_snake_case, private_interfaces, \
    unreachable_pub, unused_imports, unused_parens)]";

pub(crate) fn check_file_name(file_name: &str) -> Result<(), Error> {
    let last_part = Path::new(file_name).file_name();
    if last_part.is_none_or(|name| name != file_name) {
        let message = format!("the output `{file_name}` must be a file name, with no folder");
        return Err(Error::new(None, message));
    }
    Ok(())
}

/// The binaries that the Rust file includes, each once.
#[derive(Default)]
struct Binaries {
    names: Interner,
    files: Vec<(String, Vec<u8>)>,
}

impl Binaries {
    /// The name of the file that has `bytes`.
    fn add(&mut self, bytes: &[u8]) -> String {
        let mut name = format!("{:016x}", cache::hash(bytes));
        loop {
            match self.files.get(self.names.number(&name)) {
                None => self.files.push((name.clone(), bytes.to_vec())),
                Some((_, known)) if known == bytes => return name,
                Some(_) => name.push('_'),
            }
        }
    }
}

/// Writes the Rust file, and beside it a folder of the binaries, which keeps it short.
pub(crate) fn write(
    package: &Package,
    all: &[Built],
    out_dir: &Path,
    file_name: &str,
    index_name: Option<&str>,
) -> Result<(), Error> {
    let folder = format!("{file_name}.bin");
    let mut binaries = Binaries::default();
    let mut embed = |bytes: &[u8]| {
        let path = literal::string(&format!("{folder}/{}", binaries.add(bytes)));
        format!("::core::include_bytes!({path})")
    };
    let mut generator = Generator::new(&mut embed);
    let runtime = Scope::default().claim(&package.runtime_name);
    let mut code = String::new();
    for built in all {
        if let Some(header) = &built.plan.module {
            code += &format!(
                "{LINTS}\npub mod {} {{\n{}use ::{runtime}::__private::runtime as __shaderkiln;\n}}\n\n",
                header.name,
                generator.body(built)
            );
        }
    }
    if let Some(name) = index_name {
        code += &index(&Scope::default().claim(name), &runtime, &assets(all));
    }

    let folder = out_dir.join(&folder);
    fs::create_dir_all(&folder).map_err(|error| io_error("create", &folder, &error))?;
    let earlier: Vec<_> = fs::read_dir(&folder).into_iter().flatten().collect();
    for (name, bytes) in &binaries.files {
        replace(&folder.join(name), bytes)?;
    }
    replace(&out_dir.join(file_name), code.as_bytes())?;
    for entry in earlier.iter().flatten() {
        let name = entry.file_name();
        if binaries.names.get(&*name.to_string_lossy()).is_none() {
            _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

/// Writes a `.spv` file for each shader under `folder`. `dirs` are the folders that were searched.
pub(crate) fn write_spirv(
    all: &[Built],
    folder: &Path,
    dirs: &[String],
    out_dir: &Path,
) -> Result<(), Error> {
    let assets = assets(all);
    let mut places = Interner::default();
    for (index, asset) in assets.iter().enumerate() {
        let path = folder.join(asset.file_name(dirs));
        if let Some(first) = assets[..index].get(places.number(&parts(&path))) {
            let message = format!(
                "{} and {} would both be written to {}",
                first.name,
                asset.name,
                path.display()
            );
            return Err(Error::new(None, message));
        }
    }
    for asset in &assets {
        let path = folder.join(asset.file_name(dirs));
        let parent = path.parent().unwrap_or(folder);
        fs::create_dir_all(parent).map_err(|error| io_error("create", parent, &error))?;
        replace(&path, &asset.stage.spirv)?;
        // So a file that is deleted comes back. A new one costs one more run, which changes nothing.
        if !path.starts_with(out_dir) {
            tell_cargo("rerun-if-changed", &path.to_string_lossy())?;
        }
    }
    Ok(())
}

/// What tells `path` from others. Its own hash leaves out where the separators are.
pub(super) fn parts(path: &Path) -> Vec<&OsStr> {
    path.iter().collect()
}

/// Gives a file these contents. One that has them already keeps its time, so that rustc does not run
/// again.
fn replace(path: &Path, contents: &[u8]) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|known| known == contents) {
        return Ok(());
    }
    let written = Draft::write(path, contents).and_then(Draft::commit);
    written.map_err(|error| io_error("write", path, &error))
}

pub(crate) fn io_error(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::new(None, format!("cannot {verb} {}: {error}", path.display()))
}

/// Says what the build depends on, and passes on warnings and libraries. `dirs` are the folders
/// that were searched.
pub(crate) fn instruct_cargo(
    snapshot: &Snapshot<'_>,
    all: &[Built],
    dirs: &[String],
    out_dir: &Path,
) -> Result<(), Error> {
    let mut told = Interner::default();
    for path in watched(snapshot, all, dirs, out_dir)? {
        // A file that this script writes is newer than its start, and would make it run for ever.
        if !path.starts_with(out_dir) && told.insert(path.as_os_str()) {
            tell_cargo("rerun-if-changed", &path.to_string_lossy())?;
        }
    }
    for (name, folder) in library::announcements() {
        tell_cargo("rustc-env", &format!("{name}={folder}"))?;
    }
    for built in all {
        for warning in built.warnings() {
            for line in warning.split(['\n', '\r']) {
                tell_cargo("warning", line)?;
            }
        }
    }
    Ok(())
}

/// The files and folders whose change must run the script again.
fn watched(
    snapshot: &Snapshot<'_>,
    all: &[Built],
    dirs: &[String],
    out_dir: &Path,
) -> Result<Vec<PathBuf>, Error> {
    let package = snapshot.package;
    let probes = distinct_probes(all);
    let mut watched = snapshot.files_read(&probes);
    for dir in dirs {
        watched.push(package.root.join(dir));
    }
    // Cargo takes a missing path to have always changed, so the nearest folder stands in for an
    // include that may appear. It watches a folder's whole tree, which must not hold what the build
    // writes.
    let stand_in = |path: &Path| {
        let folder = path.ancestors().find(|it| it.is_dir())?;
        (!package.lies_in(folder) && !contains(folder, out_dir)).then(|| folder.to_owned())
    };
    let mut missed = Vec::new();
    for probe in &probes {
        // A name in a library that does not exist has no place to watch.
        if let (None, Ok(path)) = (probe.hash, snapshot.path(&probe.name)) {
            watched.extend(stand_in(&path));
            missed.push(path);
        }
    }
    // An include folder that is yet to be made may have no stand-in. A slow build is better than a
    // stale one.
    let mut seen = Interner::default();
    for built in all {
        // Variants have the same folders.
        for name in &built.plan.units[0].settings.include_dirs {
            let path = package.root.join(name);
            if seen.insert(name)
                && missed.iter().any(|it| it.starts_with(&path))
                && !path.exists()
                && !path.starts_with(out_dir)
                && stand_in(&path).is_none()
            {
                let warning = format!(
                    "the include folder {name:?} does not exist, so the build script runs at every build"
                );
                tell_cargo("warning", &warning)?;
                watched.push(path);
            }
        }
    }
    Ok(watched)
}

fn tell_cargo(key: &str, value: &str) -> Result<(), Error> {
    check_line(value)?;
    println!("cargo::{key}={value}");
    Ok(())
}
