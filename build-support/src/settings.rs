//! What each key means. Those that take one value are in the compiler's table of options.
//!
//! A later layer overrides an earlier one: the workspace, the
//! package, the Builder, then the shader's own declaration.

use std::path::Path;

use shaderkiln_compiler::info::LayoutRules;
use shaderkiln_compiler::{OptionInfo, OptionKind, Options, ResourceKind};

use crate::Error;
use crate::choices::Choices;
use crate::targets::{Demands, ENABLED};
use crate::value::{Entry, Value};

/// The keys that every layer takes, besides the options in the compiler's table.
const KEYS: [&str; 9] = [
    "binding_base",
    "budget",
    "defines",
    "derives",
    "exports",
    "include_dirs",
    "targets",
    "types",
    "vectors",
];

/// What every generated struct has already.
const STANDARD_DERIVES: [&str; 5] = ["Clone", "Copy", "Debug", "Default", "PartialEq"];

/// The options that change a binary.
#[derive(Clone, Default, Hash)]
pub(crate) struct CompileSettings {
    /// Options of the compiler's table, by name, with text that each is known to take.
    pub values: Named,
    /// Macros and their text.
    pub defines: Named,
    /// From the crate's root, in the order of search.
    pub include_dirs: Vec<String>,
    /// Where the bindings of some kinds of resource start. A later entry wins.
    pub binding_bases: Vec<(ResourceKind, u32)>,
    pub demands: Demands,
    /// Specialisation constants, by name, and the literals that replace their defaults.
    pub specialize: Named,
    /// Whether the shader's constants are wanted, as they are for a module.
    pub exports: bool,
    /// What else to export.
    pub exported_names: Vec<String>,
    /// The functions that tests may call.
    pub functions: Vec<String>,
    /// If the source is a header, the layout of its structs.
    pub header: Option<LayoutRules>,
}

/// Texts by their names, each name once, in the order in which they were last set.
#[derive(Clone, Default, Hash)]
pub(crate) struct Named(pub Vec<(String, String)>);

impl Named {
    /// `None` takes the name out.
    pub fn set(&mut self, name: &str, text: Option<&str>) {
        if let Some(index) = self.0.iter().position(|it| it.0 == name) {
            self.0.remove(index);
        }
        if let Some(text) = text {
            self.0.push((name.to_owned(), text.to_owned()));
        }
    }
}

/// The options that change only the generated types.
#[derive(Clone, Default, Hash)]
pub(crate) struct Style {
    /// Paths, each known to be one.
    pub derives: Vec<String>,
    pub vectors: Vectors,
    /// The path of the type for halves, unless they are their bits.
    pub half: Option<String>,
    /// Whether the struct of a descriptor's block has the size that WebGPU and Metal ask of its
    /// buffer. Vulkan does not need the padding, which every struct literal has to allow for.
    pub pads_blocks: bool,
}

/// Whose types vectors and matrices have.
#[derive(Clone, Copy, PartialEq, Default, Hash)]
pub(crate) enum Vectors {
    #[default]
    Arrays,
    Mint,
    Glam,
}

#[derive(Clone, Default, Hash)]
pub(crate) struct Settings {
    pub compile: CompileSettings,
    pub style: Style,
    pub choices: Choices,
}

impl CompileSettings {
    /// These as the compiler takes them.
    pub fn options(&self) -> Options {
        // Engines reflect the SPIR-V that they are given, so it keeps its interface by default.
        let mut options = Options::new().strip(false);
        for (name, text) in &self.values.0 {
            options = options
                .set(name, text)
                .expect("it was checked when it was read");
        }
        for (name, text) in &self.defines.0 {
            options = options.define(name, text);
        }
        for folder in &self.include_dirs {
            options = options.include_dir(folder);
        }
        for &(kind, base) in &self.binding_bases {
            options = options.binding_base(kind, None, base);
        }
        for (name, text) in &self.specialize.0 {
            options = options.specialize(name, text);
        }
        options = options.functions(&self.functions);
        if self.exports {
            options = options.export(&self.exported_names);
        }
        if let Some(rules) = self.header {
            return options.header(rules);
        }
        for &target in ENABLED.iter() {
            options = options.target(target);
        }
        options
    }

    fn set_option(&mut self, option: &OptionInfo, value: &Value) -> Result<(), Error> {
        let text = match option.kind {
            OptionKind::Switch => value.bool()?.to_string(),
            OptionKind::Number => value.whole_number()?.to_string(),
            OptionKind::Choice { noun, names } if option.name == "source_debug" => {
                let names = [names, &["profile"]].concat();
                // A macro is not told its caller's profile. But Cargo builds macros and build
                // scripts with that profile's debug assertions, and so this crate too.
                match names[value.choice(noun, &names)?] {
                    "profile" if cfg!(debug_assertions) => "full".to_owned(),
                    "profile" => "none".to_owned(),
                    name => name.to_owned(),
                }
            }
            OptionKind::Choice { noun, names } => names[value.choice(noun, names)?].to_owned(),
            _ => value.text()?.to_owned(),
        };
        self.values.set(option.name, Some(&text));
        Ok(())
    }

    fn add_defines(&mut self, table: &Value) -> Result<(), Error> {
        for entry in table.table()? {
            let name = macro_name(entry)?;
            self.defines.set(name, entry.value.definition()?.as_deref());
        }
        Ok(())
    }

    fn add_binding_bases(&mut self, table: &Value) -> Result<(), Error> {
        for Entry { key, origin, value } in table.table()? {
            let Some(kind) = ResourceKind::from_name(key) else {
                let mut known = Vec::new();
                for (name, _) in ResourceKind::NAMED {
                    known.push(*name);
                }
                return Err(Error::unknown(*origin, "kind of resource", key, &known));
            };
            self.binding_bases.push((kind, value.whole_number()?));
        }
        Ok(())
    }
}

impl Settings {
    /// Applies one layer, whose paths start at `base`. It skips the `other_keys`, which are the
    /// caller's to read.
    pub fn apply(&mut self, layer: &[Entry], base: &str, other_keys: &[&str]) -> Result<(), Error> {
        let mut include_dirs = Vec::new();
        for Entry { key, origin, value } in layer {
            match key.as_str() {
                "binding_base" => self.compile.add_binding_bases(value)?,
                "budget" => self.compile.demands.set_budgets(value)?,
                "defines" => self.compile.add_defines(value)?,
                "derives" => {
                    for path in value.list()? {
                        self.style.add_derive(path)?;
                    }
                }
                "exports" => {
                    for name in value.list()? {
                        self.compile.exported_names.push(name.text()?.to_owned());
                    }
                }
                "types" => self.choices.add_types(value)?,
                "include_dirs" => {
                    for folder in value.list()? {
                        include_dirs.push(join(base, folder.text()?));
                    }
                }
                "targets" => self.compile.demands.set_targets(value)?,
                "vectors" => {
                    let index = value.choice("kind of vectors", &["arrays", "mint", "glam"])?;
                    self.style.vectors = [Vectors::Arrays, Vectors::Mint, Vectors::Glam][index];
                }
                key if other_keys.contains(&key) => {}
                key => {
                    let Some(option) = OptionInfo::named(key) else {
                        let mut known = [&KEYS, other_keys].concat();
                        for option in OptionInfo::ALL {
                            known.push(option.name);
                        }
                        return Err(Error::unknown(*origin, "option", key, &known));
                    };
                    self.compile.set_option(option, value)?;
                }
            }
        }
        // A layer's folders are searched before those of the layers under it.
        include_dirs.append(&mut self.compile.include_dirs);
        self.compile.include_dirs = include_dirs;
        Ok(())
    }
}

impl Style {
    fn add_derive(&mut self, value: &Value) -> Result<(), Error> {
        let path = rust_path(value, "a derive macro, such as `\"serde::Serialize\"`")?;
        let name = path.rsplit("::").next().unwrap_or(path);
        if matches!(name, "Pod" | "Zeroable") {
            let message =
                format!("`{name}` is not derived: turn on the `bytemuck` feature of `shaderkiln`");
            return Err(Error::new(value.origin, message));
        }
        if !STANDARD_DERIVES.contains(&name) && !self.derives.iter().any(|known| known == path) {
            self.derives.push(path.to_owned());
        }
        Ok(())
    }
}

/// The text of `value`, which must be the Rust path of `what`.
pub(crate) fn rust_path<'a>(value: &'a Value, what: &str) -> Result<&'a str, Error> {
    let path = value.text()?;
    let mut segments = path.strip_prefix("::").unwrap_or(path).split("::");
    if segments.all(is_identifier) {
        Ok(path)
    } else {
        Err(value.expected(&format!("the path of {what}")))
    }
}

/// Whether a target, a feature or a dependency of this name calls for [`Style::pads_blocks`].
pub(crate) fn pads_blocks(name: &str) -> bool {
    matches!(name, "wgpu" | "wgpu-types" | "msl")
}

/// The key of `entry`, which must be a name that GLSL can define.
pub(crate) fn macro_name(entry: &Entry) -> Result<&str, Error> {
    let name = entry.key.as_str();
    if is_identifier(name) {
        return Ok(name);
    }
    let message = format!("`{}` is not a valid macro name", name.escape_debug());
    Err(Error::new(entry.origin, message))
}

pub(crate) fn is_identifier(text: &str) -> bool {
    let mut rest = text.as_bytes();
    if let [] | [b'0'..=b'9', ..] = rest {
        return false;
    }
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_', others @ ..] = rest {
        rest = others;
    }
    rest.is_empty()
}

/// `path` as seen from outside `base`. The separator is the same on every host, as debug
/// information holds the result.
pub(crate) fn join(base: &str, path: &str) -> String {
    if base.is_empty() || Path::new(path).is_absolute() {
        path.to_owned()
    } else {
        format!("{}/{path}", base.trim_end_matches('/'))
    }
}
