//! One shader or pipeline as the user declares it, and the same once its arguments are understood.

use std::ops::Range;

use shaderkiln_compiler::Stage;
use shaderkiln_compiler::info::LayoutRules;

use crate::Error;
use crate::choices::{Choices, HALF};
use crate::compile::{Caller, Input, Patch, Unit};
use crate::settings::{Settings, Style, pads_blocks};
use crate::value::{Entry, Kind, Origin, Value};
use crate::variants::Matrix;

/// What messages and debug information call a source that is in no file.
pub(crate) const INLINE_NAME: &str = "inline source";

/// The keys that belong to one declaration, and not to a layer of settings.
const OWN_KEYS: [&str; 11] = [
    "entry",
    "entry_point",
    "exclude",
    "functions",
    "header",
    "patch",
    "specialize",
    "stage",
    "variants",
    "vertex_buffers",
    "vertex_formats",
];

/// A use of the macro, or a module of the Builder.
#[derive(Hash)]
pub struct Declaration {
    /// `None` for the expression form.
    pub module: Option<ModuleHeader>,
    /// A source, or a list of them to link. A source is a path, or a table of `path` or `source`,
    /// `stage` and `entry_point`.
    pub sources: Value,
    /// Its own options.
    pub options: Vec<Entry>,
}

/// What stands before a generated module's braces.
#[derive(Clone, Hash)]
pub struct ModuleHeader {
    /// Its identifier.
    pub name: String,
    /// Which of the macro's tokens spell it, from its attributes to its name.
    pub tokens: Range<usize>,
    /// Whether an attribute may remove it, so that no other module can count on its types.
    pub is_conditional: bool,
}

#[cfg(feature = "builder")]
impl ModuleHeader {
    /// For a module that no macro declares.
    pub(crate) fn new(name: String) -> ModuleHeader {
        ModuleHeader {
            name,
            tokens: 0..0,
            is_conditional: false,
        }
    }
}

/// What to compile for a [`Declaration`].
pub(crate) struct Plan {
    pub module: Option<ModuleHeader>,
    pub origin: Origin,
    /// Whether the sources were a list, even of one.
    pub is_pipeline: bool,
    pub style: Style,
    pub matrix: Matrix,
    /// One for each variant of the matrix.
    pub units: Vec<Unit>,
    pub choices: Choices,
}

impl Plan {
    /// Whether it gives types and constants, and no shader.
    pub fn is_header(&self) -> bool {
        self.units[0].settings.header.is_some()
    }
}

impl Declaration {
    pub(crate) fn plan(&self, defaults: &Settings, caller: Caller) -> Result<Plan, Error> {
        let settings = self.settings(defaults)?;
        let inputs = self.inputs()?;
        let matrix = self.matrix()?;
        let patch = match self.entries("patch").last() {
            Some(entry) if inputs.len() < 2 => {
                return Err(Error::new(entry.origin, "`patch` needs stages to link"));
            }
            Some(entry) => Some(patch(&entry.value)?),
            None => None,
        };
        let mut units = Vec::new();
        for variant in &matrix.variants {
            let mut settings = settings.compile.clone();
            for (index, axis) in matrix.axes.iter().enumerate() {
                let value = axis.values[variant[index]].as_deref();
                settings.defines.set(&axis.name, value);
            }
            units.push(Unit {
                inputs: inputs.clone(),
                settings,
                patch,
                caller,
            });
        }
        Ok(Plan {
            module: self.module.clone(),
            origin: self.sources.origin,
            is_pipeline: matches!(self.sources.kind, Kind::List(_)),
            style: settings.style,
            matrix,
            units,
            choices: settings.choices,
        })
    }

    /// Its options with this key. The macro allows one, but the Builder's methods add up.
    fn entries(&self, key: &str) -> Vec<&Entry> {
        let mut entries = Vec::new();
        for entry in &self.options {
            if entry.key == key {
                entries.push(entry);
            }
        }
        entries
    }

    fn settings(&self, defaults: &Settings) -> Result<Settings, Error> {
        let mut settings = defaults.clone();
        settings.apply(&self.options, "", &OWN_KEYS)?;
        for table in self.entries("specialize") {
            for Entry { key, value, .. } in table.value.table()? {
                let literal = match &value.kind {
                    Kind::Bool(value) => value.to_string(),
                    Kind::Number(text) | Kind::Text(text) => text.clone(),
                    _ => return Err(value.expected("a number, `true` or `false`")),
                };
                settings.compile.specialize.set(key, Some(&literal));
            }
        }
        let demanded = &settings.compile.demands.targets;
        settings.style.pads_blocks |= demanded.iter().any(|it| pads_blocks(it.name()));
        self.choose_types(&mut settings, defaults)?;
        Ok(settings)
    }

    /// Applies the options that only a module's types and constants follow.
    fn choose_types(&self, settings: &mut Settings, defaults: &Settings) -> Result<(), Error> {
        if self.module.is_none() {
            let for_modules = [
                "exports",
                "functions",
                "header",
                "types",
                "vertex_buffers",
                "vertex_formats",
            ];
            let mut options = self.options.iter();
            let Some(entry) = options.find(|it| for_modules.contains(&it.key.as_str())) else {
                return Ok(());
            };
            let key = &entry.key;
            let message = format!("`{key}` needs the module form: `include_shader!(mod name = …)`");
            return Err(Error::new(entry.origin, message));
        }
        settings.compile.exports = true;
        for entry in self.entries("functions") {
            let refuse = |message| Err(Error::new(entry.origin, message));
            if !cfg!(feature = "cpu") {
                return refuse("`functions` needs the `cpu` feature of `shaderkiln`");
            } else if matches!(self.sources.kind, Kind::List(_))
                || !self.entries("variants").is_empty()
            {
                return refuse("`functions` needs one source, with no variants");
            }
            for name in entry.value.list()? {
                settings.compile.functions.push(name.text()?.to_owned());
            }
        }
        for entry in self.entries("header") {
            if matches!(self.sources.kind, Kind::List(_)) || !self.entries("variants").is_empty() {
                let message = "a header is one source, with no variants";
                return Err(Error::new(entry.origin, message));
            }
            let index = entry
                .value
                .choice("layout", &["std140", "std430", "scalar"])?;
            settings.compile.header = Some(LayoutRules::ALL[index]);
            // It has no code for a target to run.
            settings.compile.demands = Default::default();
        }
        let choices = &mut settings.choices;
        for entry in self.entries("vertex_buffers") {
            choices.add_buffers(&entry.value)?;
        }
        for entry in self.entries("vertex_formats") {
            choices.add_formats(&entry.value)?;
        }
        // A table for the whole crate or workspace also reaches the header that defines its types.
        if settings.compile.header.is_some() {
            let own = choices.types.split_off(defaults.choices.types.len());
            choices.types.retain(|it| it.name == HALF);
            choices.types.extend(own);
        }
        settings.style.half = choices.mapping(HALF).map(|it| it.path.clone());
        Ok(())
    }

    fn inputs(&self) -> Result<Vec<Input>, Error> {
        let only_source = std::slice::from_ref(&self.sources);
        let mut inputs = Vec::new();
        for source in self.sources.list().unwrap_or(only_source) {
            inputs.push(input(source)?);
        }
        if inputs.is_empty() {
            return Err(self.sources.expected("at least one shader"));
        }
        // A lone source may have these beside it, among the options.
        for entry in &self.options {
            if !matches!(entry.key.as_str(), "stage" | "entry_point" | "entry") {
                continue;
            }
            let [only] = &mut inputs[..] else {
                let advice = if entry.key == "stage" {
                    r#"stage, as in `{ path = "a.glsl", stage = "vert" }`"#
                } else {
                    r#"entry point, as in `{ path = "a.wgsl", entry_point = "vs_main" }`"#
                };
                let message = format!("linked shaders each take their own {advice}");
                return Err(Error::new(entry.origin, message));
            };
            choose(only, entry)?;
        }
        Ok(inputs)
    }

    fn matrix(&self) -> Result<Matrix, Error> {
        let variants = self.entries("variants");
        if let (None, Some(entry)) = (&self.module, variants.first()) {
            let message = "variants need the module form: `include_shader!(mod name = …)`";
            return Err(Error::new(entry.origin, message));
        }
        Matrix::new(&variants, &self.entries("exclude"))
    }
}

fn input(source: &Value) -> Result<Input, Error> {
    let mut input = Input {
        name: INLINE_NAME.to_owned(),
        text: None,
        stage: None,
        entry_point: None,
    };
    let entries = match &source.kind {
        Kind::Text(path) => {
            input.name = path.clone();
            return Ok(input);
        }
        Kind::Table(entries) => entries,
        _ => return Err(source.expected("a path, or `{ source = \"…\" }`")),
    };
    for entry @ Entry { key, origin, value } in entries {
        match key.as_str() {
            "path" => input.name = value.text()?.to_owned(),
            "source" => input.text = Some(value.text()?.to_owned()),
            "stage" | "entry_point" | "entry" => choose(&mut input, entry)?,
            key => {
                let known = ["entry_point", "path", "source", "stage"];
                return Err(Error::unknown(*origin, "key", key, &known));
            }
        }
    }
    if source.get(&["path"]).is_some() == input.text.is_some() {
        return Err(source.expected("either `path` or `source`"));
    }
    Ok(input)
}

/// Applies `stage` or `entry_point`.
fn choose(input: &mut Input, Entry { key, value, .. }: &Entry) -> Result<(), Error> {
    if key == "stage" {
        input.stage = Some(stage(value)?);
    } else {
        input.entry_point = Some(value.text()?.to_owned());
    }
    Ok(())
}

fn patch(table: &Value) -> Result<Patch, Error> {
    let mut patch = Patch {
        vertices: 0,
        outer: [1.0; 4],
        inner: [1.0; 2],
    };
    for Entry { key, origin, value } in table.table()? {
        let levels = match key.as_str() {
            "vertices" => {
                patch.vertices = value.whole_number()?;
                continue;
            }
            "outer" => &mut patch.outer[..],
            "inner" => &mut patch.inner[..],
            key => {
                return Err(Error::unknown(
                    *origin,
                    "key",
                    key,
                    &["vertices", "outer", "inner"],
                ));
            }
        };
        if value.list()?.len() > levels.len() {
            return Err(value.expected(&format!("at most {} levels", levels.len())));
        }
        for (index, given) in value.list()?.iter().enumerate() {
            levels[index] = given.number("a number")?;
        }
    }
    if (1..=32).contains(&patch.vertices) {
        Ok(patch)
    } else {
        Err(table.expected("`vertices`, from 1 to 32"))
    }
}

fn stage(value: &Value) -> Result<Stage, Error> {
    let mut names = Vec::new();
    for stage in &Stage::ALL {
        names.push(stage.extension());
    }
    Ok(Stage::ALL[value.choice("stage", &names)?])
}
