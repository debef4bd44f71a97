//! The shaders of a project, with the settings that its build gives them, found from outside that
//! build. This is for `shaderkiln check` and the language server. **Internal: it has no stable
//! interface.**
//!
//! | Declared by | Found by |
//! | --- | --- |
//! | `include_shader!` | Reading the crate's Rust, with the macro's own parser |
//! | A Builder | The note that it left in `OUT_DIR` when its script last ran |
//! | `shaderkiln.toml` | Reading that |
//!
//! Each gives `Declaration`s, and from there the path is the build's. Every path that this module
//! gives out is [real](real_path).

mod cargo;
mod message;
mod rust;
mod settings_file;
mod shader;
mod stamps;

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shaderkiln_compiler::Target;

pub use self::message::{Message, Place};
pub use self::shader::{Analysed, Buffers, Report, Shader};
pub use self::stamps::{Stamps, real_path};
use crate::compile::{Caller, Input, Unit};
use crate::declaration::Declaration;
use crate::files::Libraries;
use crate::manifest::Package;
use crate::{Error, jobs};

/// Gives the settings of a project that Cargo does not build.
const SETTINGS_FILE: &str = "shaderkiln.toml";

/// A Cargo workspace, or a folder of shaders.
pub struct Project {
    /// Where paths in messages start.
    pub root: PathBuf,
    /// Its members. There is at least one.
    pub crates: Vec<Crate>,
    /// Whether Cargo builds it.
    pub is_cargo: bool,
    /// The files that all this was read from.
    pub inputs: Stamps,
}

/// A crate, or the one folder of a project that has none.
pub struct Crate {
    /// Empty unless it is a package.
    pub name: String,
    /// Each variant of each of its declarations.
    pub shaders: Vec<Arc<Shader>>,
    /// What is wrong with its settings and declarations.
    pub problems: Vec<Message>,
    /// Whether it has a build script that must run for the shaders of its Builder to be known.
    pub needs_build: bool,
    home: Arc<Home>,
}

/// What the shaders of a crate share.
struct Home {
    package: Package,
    /// Asking Cargo is slow, so an answer lasts as long as the project, even a refusal.
    libraries: Arc<Libraries>,
}

impl Project {
    /// The nearest folder, from `path` upwards, that has a `shaderkiln.toml` or a `Cargo.toml`.
    pub fn folder_of(path: &Path) -> Option<&Path> {
        let has = |folder: &Path, name| folder.join(name).is_file();
        path.ancestors()
            .find(|folder| has(folder, SETTINGS_FILE) || has(folder, "Cargo.toml"))
    }

    /// The project of `folder`, which [`Project::folder_of`] gave, or else has default settings.
    pub fn load(folder: &Path) -> Project {
        let mut project = Project {
            root: folder.to_owned(),
            crates: Vec::new(),
            is_cargo: false,
            inputs: Stamps::default(),
        };
        let settings_file = folder.join(SETTINGS_FILE);
        let manifest = folder.join("Cargo.toml");
        project.inputs.add(&settings_file);
        project.inputs.add(&manifest);
        if manifest.is_file() && !settings_file.is_file() {
            project.is_cargo = true;
            cargo::load(&mut project);
        } else {
            project.crates.push(settings_file::load(settings_file));
        }
        project
    }

    /// The crate whose folder is the nearest above `path`, or else the first.
    pub fn crate_of(&self, path: &Path) -> &Crate {
        let around = self.crates.iter().filter(|it| path.starts_with(it.root()));
        let nearest = around.max_by_key(|it| it.root().as_os_str().len());
        nearest.unwrap_or(&self.crates[0])
    }
}

impl Crate {
    fn new(name: &str, package: Package) -> Crate {
        Crate {
            name: name.to_owned(),
            shaders: Vec::new(),
            problems: Vec::new(),
            needs_build: false,
            home: Arc::new(Home {
                package,
                libraries: Arc::default(),
            }),
        }
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.home.package.root
    }

    /// Adds the variants of `declaration`, which is written at `place`.
    fn declare(
        &mut self,
        declaration: Declaration,
        caller: Caller,
        place: Option<Place>,
    ) -> Result<(), Error> {
        let plan = declaration.plan(&self.home.package.settings, caller)?;
        let mut values_seen = HashSet::new();
        for (index, unit) in plan.units.into_iter().enumerate() {
            let mut is_sample = index == 0;
            for value in plan.matrix.variants[index].iter().enumerate() {
                is_sample |= values_seen.insert(value);
            }
            self.shaders.push(Arc::new(Shader {
                variant: (!plan.matrix.axes.is_empty()).then(|| plan.matrix.describe(index)),
                is_declared: true,
                is_sample,
                declared_at: place.clone(),
                ..Shader::new(self.home.clone(), unit)
            }));
        }
        Ok(())
    }

    /// The file at `path` as a shader with the crate's defaults.
    pub fn shader_for(&self, path: &Path) -> Arc<Shader> {
        let name = path.strip_prefix(self.root()).unwrap_or(path);
        let unit = Unit {
            inputs: vec![Input {
                name: name.to_string_lossy().into_owned(),
                text: None,
                stage: None,
                entry_point: None,
            }],
            settings: self.home.package.settings.compile.clone(),
            patch: None,
            caller: Caller::Builder,
        };
        Arc::new(Shader::new(self.home.clone(), unit))
    }

    /// The files in the crate's folder that `is_shader` accepts, and that it does not declare. The
    /// search looks at no more than `most_entries` files and folders, the nearest first.
    pub fn undeclared(
        &self,
        is_shader: fn(&Path) -> bool,
        mut most_entries: usize,
    ) -> Vec<Arc<Shader>> {
        let mut found = BTreeSet::new();
        let mut folders = VecDeque::from([self.root().to_owned()]);
        while let Some(folder) = folders.pop_front() {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            for entry in entries.take(most_entries) {
                most_entries -= 1;
                let path = entry.path();
                if entry.file_name().as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                if entry.file_type().is_ok_and(|it| it.is_dir()) {
                    // Another project, or what a build has written.
                    let marks = [SETTINGS_FILE, "Cargo.toml", "CACHEDIR.TAG"];
                    if !marks.iter().any(|mark| path.join(mark).exists()) {
                        folders.push_back(path);
                    }
                } else if is_shader(&path) {
                    found.insert(real_path(&path));
                }
            }
        }
        for path in self.shaders.iter().flat_map(|it| it.paths.iter().flatten()) {
            found.remove(path);
        }
        found.iter().map(|path| self.shader_for(path)).collect()
    }
}

/// Compiles `shaders` as the disk has them, on all cores. Of the targets that one demands, those
/// that the compiler has are `available`.
pub fn compile_all(shaders: &[Arc<Shader>], available: &[Target]) -> Vec<Report> {
    jobs::run(shaders.len(), &|batch| {
        let compile = |shader: &Arc<Shader>| shader.compile(&|_| None, available);
        shaders[batch].iter().map(compile).collect()
    })
}
