//! Declarations from a build script's method calls.

mod assets;
mod macro_value;
mod output;
pub(crate) mod record;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub use self::macro_value::MacroValue;
use self::output::{check_file_name, instruct_cargo, io_error, parts, write, write_spirv};
use crate::batch::build;
use crate::cache::Cache;
use crate::compile::Caller;
use crate::declaration::{Declaration, ModuleHeader};
use crate::files::Snapshot;
use crate::generate::names::{Scope, spell};
use crate::interner::Interner;
use crate::manifest::Package;
use crate::settings::is_identifier;
use crate::value::{Entry, Kind, Value};
use crate::{Budget, Error};

/// Compiles shaders from a build script into one Rust file in `OUT_DIR`, which has a module for
/// each.
///
/// Paths start at the crate's `Cargo.toml`. Options apply to every shader, in whatever order they
/// are given. They override the manifest's, and a [`Module`]'s override them. A wrong value is
/// reported by [`build`](Builder::build).
///
/// ```no_run
/// use shaderkiln_build::{Builder, Module};
///
/// Builder::new()
///     .dir("shaders")
///     .target_env("vulkan1.2")
///     .module(Module::new("mesh").file("shaders/mesh.vert").file("shaders/mesh.frag"))
///     .module(Module::new("blur").file("shaders/blur.comp").variants("TAPS", [5, 9, 13]))
///     .build()?;
/// # Ok::<(), shaderkiln_build::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    pub(crate) dirs: Vec<String>,
    files: Vec<String>,
    modules: Vec<Module>,
    options: Vec<Entry>,
    output: Option<String>,
    index: Option<String>,
    spirv_dir: Option<String>,
    /// The first wrong argument.
    mistake: Option<Error>,
}

/// A module with a name and options of its own. Given several sources, it links them as the stages
/// of one pipeline.
#[derive(Clone, Debug)]
#[must_use]
pub struct Module {
    name: String,
    sources: Vec<Vec<Entry>>,
    options: Vec<Entry>,
    /// The first wrong argument.
    mistake: Option<Error>,
}

/// How often a vertex buffer moves on to its next element.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rate {
    /// At each vertex.
    Vertex,
    /// At each instance.
    Instance,
}

fn text(text: impl Into<String>) -> Kind {
    Kind::Text(text.into())
}

fn number(number: impl ToString) -> Kind {
    Kind::Number(number.to_string())
}

/// A table of one entry.
fn table(key: &str, value: Kind) -> Kind {
    Kind::Table(vec![Entry::new(key, value)])
}

fn list(items: impl IntoIterator<Item = Kind>) -> Kind {
    Kind::List(items.into_iter().map(Value::from).collect())
}

/// `path` from the crate's root if it is inside, so that the output does not depend on where the
/// crate is. It goes into generated Rust and to Cargo, so it must be text.
fn portable(path: &Path) -> Result<String, Error> {
    let inside = env::var_os("CARGO_MANIFEST_DIR").and_then(|root| path.strip_prefix(root).ok());
    let text = inside.unwrap_or(path).to_str().ok_or_else(|| {
        let message = format!("the path {path:?} is not valid UTF-8, which Cargo needs; rename it");
        Error::new(None, message)
    })?;
    Ok(text.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// A method for each option in the compiler's table.
macro_rules! table_methods {
    ($(
        $(#[$doc:meta])*
        $name:ident: $kind:ident $(($choice:ident))? $(, $flag:literal)? $(=> $phase:ident.$field:ident)?;
    )*) => {$(
        table_method!($kind $(#[$doc])* $name);
    )*};
}

macro_rules! table_method {
    (switch $(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub fn $name(self, on: bool) -> Self {
            self.option(stringify!($name), Kind::Bool(on))
        }
    };
    (number $(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub fn $name(self, value: u32) -> Self {
            self.option(stringify!($name), number(value))
        }
    };
    ($text_or_choice:ident $(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        pub fn $name(self, value: &str) -> Self {
            self.option(stringify!($name), text(value))
        }
    };
}

/// The options of `include_shader!`, as methods of both the Builder and a module.
macro_rules! option_methods {
    () => {
        fn option(mut self, key: &str, value: Kind) -> Self {
            self.options.push(Entry::new(key, value));
            self
        }

        /// `path` as text. If it is none, the build will fail.
        fn path(&mut self, path: &Path) -> String {
            portable(path).unwrap_or_else(|error| {
                self.mistake.get_or_insert(error);
                String::new()
            })
        }

        /// Defines a macro, or with `false` takes back a definition.
        pub fn define(self, name: &str, value: impl Into<MacroValue>) -> Self {
            self.option("defines", table(name, value.into().0))
        }

        /// Adds a folder for `#include` to search, after the including file's own and those added
        /// before it.
        pub fn include_dir(mut self, path: impl AsRef<Path>) -> Self {
            let path = self.path(path.as_ref());
            self.option("include_dirs", list([text(path)]))
        }

        shaderkiln_compiler::__options!(table_methods);

        /// Starts the bindings of a kind of resource, such as `"texture"` or `"ubo"`, at `base`.
        pub fn binding_base(self, kind: &str, base: u32) -> Self {
            self.option("binding_base", table(kind, number(base)))
        }

        /// Makes it an error if one of these targets, such as `"gfx1100"` or `"nvidia"`, cannot run
        /// a shader.
        pub fn targets<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Self {
            self.option("targets", list(names.into_iter().map(text)))
        }

        /// Makes it an error if a shader's code for an AMD target, or with `"amd"` for any, is over
        /// `budget`.
        pub fn budget(self, target: &str, budget: Budget) -> Self {
            let mut limits = vec![Entry::new("no_spills", Kind::Bool(budget.no_spills))];
            limits.extend(
                budget
                    .max_vgprs
                    .map(|it| Entry::new("max_vgprs", number(it))),
            );
            limits.extend(
                budget
                    .min_waves
                    .map(|it| Entry::new("min_waves", number(it))),
            );
            self.option("budget", table(target, Kind::Table(limits)))
        }

        /// Adds a derive, such as `"serde::Serialize"`, to every generated struct.
        pub fn derive(self, path: &str) -> Self {
            self.option("derives", list([text(path)]))
        }

        /// The Rust types of vectors and matrices: `"arrays"`, the default, `"glam"` or `"mint"`.
        pub fn vectors(self, kind: &str) -> Self {
            self.option("vectors", text(kind))
        }

        /// Gives Rust a macro, a struct or a large constant; or with `"KIND_*"`, all that start so.
        pub fn export(self, name: &str) -> Self {
            self.option("exports", list([text(name)]))
        }

        /// Has the Rust type at `path` stand for the struct or block `name`. `fields` has the
        /// members that it calls something else, as in `&[("angleScale", "angle_scale")]`.
        pub fn map_type(self, name: &str, path: &str, fields: &[(&str, &str)]) -> Self {
            let fields = fields
                .iter()
                .map(|(member, field)| Entry::new(*member, text(*field)));
            let entries = vec![
                Entry::new("path", text(path)),
                Entry::new("fields", Kind::Table(fields.collect())),
            ];
            self.option("types", table(name, Kind::Table(entries)))
        }
    };
}

impl Module {
    /// A module with no sources yet.
    pub fn new(name: impl Into<String>) -> Module {
        Module {
            name: name.into(),
            sources: Vec::new(),
            options: Vec::new(),
            mistake: None,
        }
    }

    /// Adds the shader in a file.
    pub fn file(mut self, path: impl AsRef<Path>) -> Module {
        let path = self.path(path.as_ref());
        self.sources.push(vec![Entry::new("path", text(path))]);
        self
    }

    /// Adds a shader given as text.
    pub fn source(mut self, glsl: impl Into<String>) -> Module {
        self.sources.push(vec![Entry::new("source", text(glsl))]);
        self
    }

    /// Sets the stage of the source that was added last, by its usual file extension, such as
    /// `"frag"`.
    pub fn stage(self, extension: &str) -> Module {
        self.source_option("stage", extension)
    }

    /// Chooses an entry point, by its name, of the SPIR-V or WGSL file that was added last.
    pub fn entry_point(self, name: &str) -> Module {
        self.source_option("entry_point", name)
    }

    /// Gives an option to the last source. Before any, it is left for a lone source to come.
    fn source_option(mut self, key: &str, value: &str) -> Module {
        let entries = self.sources.last_mut().unwrap_or(&mut self.options);
        entries.push(Entry::new(key, text(value)));
        self
    }

    /// Compiles the module for each of a macro's values, in every combination with those of other
    /// such macros.
    pub fn variants<V: Into<MacroValue>>(
        self,
        name: &str,
        values: impl IntoIterator<Item = V>,
    ) -> Module {
        let values = list(values.into_iter().map(|value| value.into().0));
        self.option("variants", table(name, values))
    }

    /// Leaves out the variants that have all these values, as in `[("SHADOWS", false.into()),
    /// ("TAPS", 8.into())]`.
    pub fn exclude<'a>(self, values: impl IntoIterator<Item = (&'a str, MacroValue)>) -> Module {
        let rule = values
            .into_iter()
            .map(|(name, value)| Entry::new(name, value.0))
            .collect();
        self.option("exclude", list([Kind::Table(rule)]))
    }

    /// Replaces the default of a specialisation constant, which native code is compiled with, by a
    /// number or a `bool`.
    pub fn specialize(self, name: &str, value: impl ToString) -> Module {
        self.option("specialize", table(name, text(value.to_string())))
    }

    /// Generates a tessellation control shader that passes on patches of `vertices` and sets these
    /// levels.
    pub fn patch(self, vertices: u32, outer: [f32; 4], inner: [f32; 2]) -> Module {
        let entries = vec![
            Entry::new("vertices", number(vertices)),
            Entry::new("outer", list(outer.map(number))),
            Entry::new("inner", list(inner.map(number))),
        ];
        self.option("patch", Kind::Table(entries))
    }

    /// Takes the source as a header. The module has its constants, and its structs under `layout`:
    /// `"std140"`, `"std430"` or `"scalar"`.
    pub fn header(self, layout: &str) -> Module {
        self.option("header", text(layout))
    }

    /// Lets tests call the function `name` on the CPU; or with `"noise*"`, all that start so.
    pub fn function(self, name: &str) -> Module {
        self.option("functions", list([text(name)]))
    }

    /// Moves vertex `inputs` from `Vertex` to a struct called `name`, for a buffer of their own.
    pub fn vertex_buffer(self, name: &str, rate: Rate, inputs: &[&str]) -> Module {
        let entries = vec![
            Entry::new("inputs", list(inputs.iter().map(|input| text(*input)))),
            Entry::new("per_instance", Kind::Bool(rate == Rate::Instance)),
        ];
        self.option("vertex_buffers", table(name, Kind::Table(entries)))
    }

    /// Stores a vertex input in a packed format, such as `"unorm8x4"`.
    pub fn vertex_format(self, input: &str, format: &str) -> Module {
        self.option("vertex_formats", table(input, text(format)))
    }

    option_methods!();

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.sources
            .iter()
            .flatten()
            .filter(|entry| entry.key == "path")
            .filter_map(|entry| entry.value.text().ok())
    }

    fn declaration(self) -> Result<Declaration, Error> {
        if let Some(mistake) = self.mistake {
            return Err(mistake);
        }
        let refuse = |problem| Error::new(None, format!("the module `{}` {problem}", self.name));
        if self.sources.is_empty() {
            return Err(refuse("has no sources"));
        }
        if !is_identifier(&self.name) {
            return Err(refuse("needs a name that is an identifier"));
        }
        let name = Scope::default().claim(&self.name);
        let mut sources: Vec<Kind> = self.sources.into_iter().map(Kind::Table).collect();
        Ok(Declaration {
            module: Some(ModuleHeader::new(name)),
            sources: if sources.len() == 1 {
                sources.remove(0)
            } else {
                list(sources)
            }
            .into(),
            options: self.options,
        })
    }
}

impl Builder {
    /// A builder with no shaders yet.
    pub fn new() -> Builder {
        Builder::default()
    }

    /// Adds every file under a folder whose name gives a stage, unless it is hidden or a [`Module`]
    /// has it. `post/Tone-Map.frag` in that folder becomes the module `post_tone_map_frag`.
    pub fn dir(mut self, path: impl AsRef<Path>) -> Builder {
        let path = self.path(path.as_ref());
        self.dirs.push(path);
        self
    }

    /// Adds one file. `shaders/blur.comp` becomes the module `blur_comp`.
    pub fn file(mut self, path: impl AsRef<Path>) -> Builder {
        let path = self.path(path.as_ref());
        self.files.push(path);
        self
    }

    /// Adds a module.
    pub fn module(mut self, module: Module) -> Builder {
        self.modules.push(module);
        self
    }

    /// Names the Rust file, which is `shaders.rs` by default. Two builders in one script need two
    /// names.
    pub fn output(self, file_name: impl Into<String>) -> Builder {
        Builder {
            output: Some(file_name.into()),
            ..self
        }
    }

    /// Adds a module of this name, whose `ALL` lists every shader and whose `find` looks one up by
    /// its path.
    pub fn index(self, module: impl Into<String>) -> Builder {
        Builder {
            index: Some(module.into()),
            ..self
        }
    }

    /// Also writes each shader's SPIR-V to a file in this folder, for an engine that loads assets.
    /// `post/tone.frag` in a [`dir`](Builder::dir) becomes `post/tone.frag.spv`.
    pub fn spirv_dir(mut self, path: impl AsRef<Path>) -> Builder {
        self.spirv_dir = Some(self.path(path.as_ref()));
        self
    }

    option_methods!();

    /// Compiles the shaders, writes the Rust file, and tells Cargo when to run the build script
    /// again.
    ///
    /// It also tells `include_shader!` of the shader libraries that have announced themselves to
    /// this script.
    ///
    /// # Errors
    ///
    /// For the first wrong option, or for all the bad shaders, with their places; or if a file cannot be read or
    /// written.
    pub fn build(self) -> Result<(), Error> {
        if let Some(mistake) = self.mistake {
            return Err(mistake);
        }
        let Some(out_dir) = env::var_os("OUT_DIR").map(PathBuf::from) else {
            let message = "OUT_DIR is not set; use the Builder in a build script";
            return Err(Error::new(None, message));
        };
        let mut package = Package::current()?;
        let file_name = self.output.as_deref().unwrap_or("shaders.rs");
        check_file_name(file_name)?;
        let declarations = self.declarations(&mut package)?;
        // First, as the tools are needed most when a shader is broken.
        record::write(&self, &package, &out_dir, file_name)?;
        let cache = Cache::open(Some(&out_dir))?;
        let snapshot = Snapshot::new(&package);
        let all = build(&declarations, Caller::Builder, &snapshot, cache.as_ref())?;
        write(&package, &all, &out_dir, file_name, self.index.as_deref())?;
        // On docs.rs the sources are read-only.
        let is_documenting = env::var_os("DOCS_RS").is_some();
        if let Some(folder) = self.spirv_dir.as_ref().filter(|_| !is_documenting) {
            write_spirv(&all, &package.root.join(folder), &self.dirs, &out_dir)?;
        }
        instruct_cargo(&snapshot, &all, &self.dirs, &out_dir)
    }

    /// Its modules, whose defaults it adds to the settings of `package`.
    pub(crate) fn declarations(&self, package: &mut Package) -> Result<Vec<Declaration>, Error> {
        package.settings.apply(&self.options, "", &[])?;
        let modules = self.all_modules(&package.root)?;
        modules.into_iter().map(Module::declaration).collect()
    }

    /// The modules that were given, and one for each file that none of them has.
    fn all_modules(&self, root: &Path) -> Result<Vec<Module>, Error> {
        let named = |name: &Path, path: &Path| {
            Module::new(spell(&name.to_string_lossy()).to_lowercase()).file(path)
        };
        let mut modules = self.modules.clone();
        for path in self.files.iter().map(Path::new) {
            modules.push(named(path.file_name().unwrap_or_default().as_ref(), path));
        }
        let mut taken = Interner::default();
        for path in modules.iter().flat_map(Module::paths) {
            taken.insert(&parts(&root.join(path)));
        }
        for dir in self.dirs.iter().map(Path::new) {
            let folder = root.join(dir);
            let mut found = Vec::new();
            find_shaders(&folder, "".as_ref(), &mut found)
                .map_err(|error| io_error("read", &folder, &error))?;
            for path in &found {
                if taken.get(&parts(&folder.join(path))).is_none() {
                    modules.push(named(path, &dir.join(path)));
                }
            }
        }
        check_names(&modules)?;
        if let Some(name) = &self.index
            && (!is_identifier(name) || modules.iter().any(|it| it.name == *name))
        {
            let message = format!("the index `{name}` needs an identifier that no module has");
            return Err(Error::new(None, message));
        }
        Ok(modules)
    }
}

fn check_names(modules: &[Module]) -> Result<(), Error> {
    let mut names = Interner::default();
    let mut named: Vec<&Module> = Vec::new();
    // A path that is not text has no good name, and is reported for what it is.
    for module in modules.iter().filter(|module| module.mistake.is_none()) {
        if let Some(&first) = named.get(names.number(&module.name)) {
            let [first, second] =
                [first, module].map(|it| it.paths().next().unwrap_or("inline source"));
            let name = &module.name;
            let message = format!(
                "{first} and {second} would both be the module `{name}`; name one with `Module`"
            );
            return Err(Error::new(None, message));
        }
        named.push(module);
    }
    Ok(())
}

/// Adds the shaders under `base`/`below`, in order, as paths from `base`. Links to folders are not
/// followed.
fn find_shaders(base: &Path, below: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(base.join(below))? {
        let entry = entry?;
        entries.push((entry.file_name(), entry.file_type()?.is_dir()));
    }
    entries.sort_unstable();
    for (name, is_folder) in &entries {
        let path = below.join(name);
        if name.as_encoded_bytes().starts_with(b".") {
            continue;
        } else if *is_folder {
            find_shaders(base, &path, found)?;
        } else if shaderkiln_compiler::Stage::from_path(&path).is_some() {
            found.push(path);
        }
    }
    Ok(())
}
