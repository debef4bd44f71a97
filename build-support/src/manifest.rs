//! A crate's settings, from `[package.metadata.shaderkiln]` and `[workspace.metadata.shaderkiln]`.
//!
//! The workspace is found by Cargo's own rule, from the manifests alone. Asking `cargo metadata`
//! would make every user build that crate, and fails for a package that is vendored under another
//! workspace.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::settings::{Settings, join, pads_blocks};
use crate::value::{Entry, Value};
use crate::{Error, document, library};

/// The package that generated code needs.
const RUNTIME: &str = "shaderkiln";

/// The crate that is being built.
#[derive(Clone, Hash)]
pub(crate) struct Package {
    /// The folder of its `Cargo.toml`.
    pub root: PathBuf,
    /// The folder of its workspace, from which Cargo shows paths. Without one, its own.
    pub workspace_root: PathBuf,
    pub settings: Settings,
    /// The manifests that gave the settings.
    pub manifests: Vec<PathBuf>,
    /// If it is a shader library, its name and the folder that it exports.
    pub export: Option<(String, PathBuf)>,
    /// What it calls its dependencies, [normalised](library::normalise).
    pub dependency_keys: Vec<String>,
    /// What its code calls the `shaderkiln` crate.
    pub runtime_name: String,
}

impl Package {
    /// The crate that Cargo says it is building.
    pub fn current() -> Result<Package, Error> {
        let root = std::env::var_os("CARGO_MANIFEST_DIR");
        Package::load(
            root.ok_or_else(|| {
                Error::new(None, "CARGO_MANIFEST_DIR is not set; build with Cargo")
            })?
            .into(),
        )
    }

    /// The crate in `root`, as if its manifest said nothing.
    pub fn bare(root: PathBuf) -> Package {
        Package {
            workspace_root: root.clone(),
            root,
            settings: Settings::default(),
            manifests: Vec::new(),
            export: None,
            dependency_keys: Vec::new(),
            runtime_name: RUNTIME.to_owned(),
        }
    }

    /// Whether `folder` is the crate's own or one above it. Cargo watches a folder's whole tree,
    /// and these hold what builds write.
    pub fn lies_in(&self, folder: &Path) -> bool {
        contains(folder, &self.root)
    }

    /// The crate in `root`.
    pub fn load(root: PathBuf) -> Result<Package, Error> {
        let mut package = Package::bare(root);
        let Some(own) = Manifest::read(&package.root)? else {
            return Ok(package);
        };
        check_packaged(&package.root, &own)?;
        let workspace = find_workspace(&package.root, &own)?;
        let mut dependencies = own.dependencies();
        for Entry { key, value, .. } in &dependencies {
            // An inherited dependency is renamed in the workspace's manifest.
            let inherited = workspace
                .as_ref()
                .filter(|_| value.get(&["workspace"]).is_some())
                .and_then(|(workspace, _)| workspace.get(&["workspace", "dependencies", key]));
            let real_name = inherited.unwrap_or(value).get(&["package"]);
            if real_name.and_then(|name| name.text().ok()) == Some(RUNTIME) {
                package.runtime_name = key.replace('-', "_");
            }
            package.dependency_keys.push(library::normalise(key));
        }
        // This goes by the manifests and not by the features that are on. Cargo unifies those, and
        // one crate's feature must not change another's types.
        if let Some((workspace, _)) = &workspace {
            dependencies.extend(workspace.entries(&["workspace", "dependencies"]));
        }
        let pads = &mut package.settings.style.pads_blocks;
        for Entry { key, value, .. } in &dependencies {
            *pads |= pads_blocks(key) || value.get(&["features"]).is_some_and(needs_padding);
        }
        for feature in own.entries(&["features"]) {
            *pads |= needs_padding(&feature.value);
        }
        if let Some((workspace, base)) = workspace {
            package.workspace_root = package.root.join(&base);
            package
                .manifests
                .extend((workspace.path != own.path).then(|| workspace.path.clone()));
            let layer = workspace.settings("workspace")?;
            package
                .settings
                .apply(layer, &base, &[])
                .map_err(|error| workspace.locate(error))?;
        }
        package.manifests.push(own.path.clone());
        let layer = own.settings("package")?;
        package
            .settings
            .apply(layer, "", &["export"])
            .map_err(|error| own.locate(error))?;
        if let Some(export) = layer.iter().find(|entry| entry.key == "export") {
            let folder = package
                .root
                .join(export.value.text().map_err(|error| own.locate(error))?);
            let name = own
                .get(&["package", "name"])
                .and_then(|name| name.text().ok())
                .unwrap_or_default();
            package.export = Some((name.to_owned(), folder));
        }
        Ok(package)
    }
}

/// Whether a list of features, such as `["shaderkiln/wgpu"]`, has one that pads blocks.
fn needs_padding(features: &Value) -> bool {
    features.list().unwrap_or_default().iter().any(|feature| {
        let name = feature.text().unwrap_or_default();
        pads_blocks(name.rsplit_once('/').map_or(name, |it| it.1))
    })
}

/// Whether `path` is `folder` or lies under it, by whatever links.
pub(crate) fn contains(folder: &Path, path: &Path) -> bool {
    let real = |path: &Path| fs::canonicalize(path).ok();
    real(folder)
        .zip(real(path))
        .is_some_and(|(folder, path)| path.starts_with(folder))
}

/// Fails the trial build of `cargo package` and `cargo publish` if the package has lost settings of
/// its workspace. Its users would otherwise get other shaders than its author has tested.
fn check_packaged(root: &Path, own: &Manifest) -> Result<(), Error> {
    let is_trial = root.parent().is_some_and(|it| it.ends_with("package"))
        && root.join("Cargo.toml.orig").exists();
    if !is_trial {
        return Ok(());
    }
    let mut above = None;
    let mut folder = root;
    while let (None, Some(parent)) = (&above, folder.parent()) {
        above = Manifest::read(parent)?;
        folder = parent;
    }
    let Some(workspace) = above else {
        return Ok(());
    };
    let lacks = |keys: &[&str]| {
        let path = [&["package", "metadata", "shaderkiln"], keys].concat();
        own.get(&path).is_none()
    };
    for Entry { key, origin, value } in workspace.settings("workspace")? {
        // The entries of a table, such as `defines`, add up across the layers.
        let mut entries = value.table().unwrap_or_default().iter();
        if lacks(&[key]) || entries.any(|entry| lacks(&[key, &entry.key])) {
            let message = format!(
                "Cargo leaves this table out of a package; set all of `{key}` under \
                 `[package.metadata.shaderkiln]` too"
            );
            return Err(workspace.locate(Error::new(*origin, message)));
        }
    }
    Ok(())
}

/// The manifest of the workspace that `own` belongs to, and the path to its folder from `root`.
fn find_workspace(
    root: &Path,
    own: &Arc<Manifest>,
) -> Result<Option<(Arc<Manifest>, String)>, Error> {
    if own.get(&["workspace"]).is_some() {
        return Ok(Some((own.clone(), String::new())));
    }
    if let Some(base) = own
        .get(&["package", "workspace"])
        .and_then(|path| path.text().ok())
    {
        return Ok(Manifest::read(&root.join(base))?.map(|manifest| (manifest, base.to_owned())));
    }
    // A published or vendored package has left its workspace, and any above it is somebody else's.
    if root.join("Cargo.toml.orig").exists() || root.join(".cargo-checksum.json").exists() {
        return Ok(None);
    }
    let mut base = String::new();
    for folder in root.ancestors().skip(1) {
        base = join(&base, "..");
        let Some(manifest) = Manifest::read(folder)? else {
            continue;
        };
        let lists = |key| {
            let paths = manifest
                .get(&["workspace", key])
                .and_then(|paths| paths.list().ok())
                .unwrap_or_default();
            let holds_root = |path| root.starts_with(folder.join(path));
            paths.iter().any(|path| path.text().is_ok_and(holds_root))
        };
        // The nearest workspace that does not exclude it has it; being listed wins over that (the
        // Cargo book, "Workspaces").
        if manifest.get(&["workspace"]).is_some() && (lists("members") || !lists("exclude")) {
            return Ok(Some((manifest, base)));
        }
    }
    Ok(None)
}

/// A parsed `Cargo.toml`, or a file like it. The origin of each value is its byte offset.
pub(crate) struct Manifest {
    path: PathBuf,
    text: String,
    pub document: Value,
}

impl Manifest {
    /// The manifest in `folder`, if it has one.
    fn read(folder: &Path) -> Result<Option<Arc<Manifest>>, Error> {
        Manifest::read_file(folder.join("Cargo.toml"))
    }

    pub fn read_file(path: PathBuf) -> Result<Option<Arc<Manifest>>, Error> {
        // Every use of the macro comes here. An editor keeps the process alive across edits, so the
        // text decides.
        static PARSED: Mutex<Vec<Arc<Manifest>>> = Mutex::new(Vec::new());
        let Ok(text) = fs::read_to_string(&path) else {
            return Ok(None);
        };
        let mut parsed = PARSED.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = (parsed.iter()).position(|known| known.path.as_os_str() == path.as_os_str());
        if let Some(index) = earlier
            && parsed[index].text == text
        {
            return Ok(Some(parsed[index].clone()));
        }
        let document = document::parse(&text).map_err(|error| locate(&path, &text, error))?;
        let manifest = Arc::new(Manifest {
            path,
            text,
            document,
        });
        match earlier {
            Some(index) => parsed[index] = manifest.clone(),
            None => parsed.push(manifest.clone()),
        }
        Ok(Some(manifest))
    }

    fn get(&self, keys: &[&str]) -> Option<&Value> {
        self.document.get(keys)
    }

    /// The entries of the table at `keys`, if there is one.
    fn entries(&self, keys: &[&str]) -> &[Entry] {
        let table = self.get(keys).and_then(|table| table.table().ok());
        table.unwrap_or_default()
    }

    /// What its code and its tests depend on, on any platform.
    fn dependencies(&self) -> Vec<&Entry> {
        let mut all = Vec::new();
        for kind in ["dev-dependencies", "dependencies"] {
            for platform in self.entries(&["target"]) {
                all.extend(self.entries(&["target", &platform.key, kind]));
            }
            all.extend(self.entries(&[kind]));
        }
        all
    }

    fn settings(&self, section: &str) -> Result<&[Entry], Error> {
        self.get(&[section, "metadata", "shaderkiln"])
            .map_or(Ok(&[][..]), Value::table)
            .map_err(|error| self.locate(error))
    }

    /// Puts the file, line and column in front of an error about one of its values.
    pub fn locate(&self, error: Error) -> Error {
        locate(&self.path, &self.text, error)
    }
}

fn locate(path: &Path, text: &str, error: Error) -> Error {
    let mut line = 1;
    let mut column = 1;
    for &byte in &text.as_bytes()[..error.origin().unwrap_or(0)] {
        column += 1;
        if byte == b'\n' {
            line += 1;
            column = 1;
        }
    }
    let path = path.display();
    Error::new(None, format!("{path}:{line}:{column}: error: {error}"))
}
