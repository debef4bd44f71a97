//! `Variant`, the typed key that picks a shader from a matrix.

use super::literal::code;
use super::names::{Scope, camel_case, screaming_case};
use crate::variants::{Axis, Matrix};

const DERIVES: &str = "#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]";

/// A value as a word in a name.
pub(super) fn word(axis: &Axis, choice: usize) -> String {
    match &axis.values[choice] {
        None => "Off".to_owned(),
        Some(_) if axis.is_switch => "On".to_owned(),
        Some(text) => camel_case(text),
    }
}

/// What the axes so far give a key.
struct Key {
    enums: String,
    field_names: Scope,
    fields: String,
    /// For each value of each axis, the field as a struct literal has it.
    settings: Vec<Vec<String>>,
    /// A variant's place in the table, as a number with a digit for each axis.
    position: String,
}

impl Key {
    fn add(&mut self, axis: &Axis, types: &mut Scope) {
        let name = screaming_case(&axis.name).to_ascii_lowercase();
        let field = self.field_names.claim(&name);
        let glsl = code(&axis.name);
        let mut settings = Vec::new();
        let digit = if axis.is_switch {
            self.fields += &format!("/// Whether {glsl} is defined, as 1.\npub {field}: bool,\n");
            for value in &axis.values {
                settings.push(format!("{field}: {}, ", value.is_some()));
            }
            format!("(self.{field} != {})", axis.values[0].is_some())
        } else {
            let ty = types.claim(&camel_case(&axis.name));
            self.fields += &format!("/// The value of {glsl}.\npub {field}: {ty},\n");
            self.enums += &format!("/// The value of {glsl}.\n{DERIVES}\npub enum {ty} {{\n");
            let mut scope = Scope::default();
            for (choice, value) in axis.values.iter().enumerate() {
                let word = word(axis, choice);
                let name = match word.as_bytes() {
                    [b'A'..=b'Z', ..] => scope.claim(&word),
                    _ => scope.claim(&format!("V{word}")),
                };
                let doc = value.as_deref().map_or("Undefined.".to_owned(), code);
                self.enums += &format!("/// {doc}\n{name},\n");
                settings.push(format!("{field}: {ty}::{name}, "));
            }
            self.enums += "}\n";
            format!("self.{field}")
        };
        let count = settings.len();
        self.position = format!("({}) * {count} + {digit} as usize", self.position);
        self.settings.push(settings);
    }
}

/// `shaders` has the stages of each variant. `types` is the module's scope, which gets an enum for
/// each axis.
pub(super) fn variant_key(
    types: &mut Scope,
    matrix: &Matrix,
    shaders: &[Vec<String>],
    is_pipeline: bool,
) -> String {
    let mut key = Key {
        enums: String::new(),
        field_names: Scope::default(),
        fields: String::new(),
        settings: Vec::new(),
        position: "0".to_owned(),
    };
    let mut combinations = 1;
    for axis in &matrix.axes {
        key.add(axis, types);
        combinations *= axis.values.len();
    }

    let mut table = vec!["None".to_owned(); combinations];
    let mut all = String::new();
    for (variant, stages) in shaders.iter().enumerate() {
        // The same number as `position`, worked out now.
        let mut index = 0;
        all += "Variant { ";
        for (axis, settings) in key.settings.iter().enumerate() {
            let choice = matrix.variants[variant][axis];
            index = index * settings.len() + choice;
            all += &settings[choice];
        }
        all += "},\n";
        table[index] = if is_pipeline {
            format!("Some([&{}])", stages.join(", &"))
        } else {
            format!("Some(&{})", stages[0])
        };
    }

    let mut result = "&'static __shaderkiln::Shader".to_owned();
    let (method, doc) = if is_pipeline {
        result = format!("[{result}; {}]", shaders[0].len());
        ("stages", "Its stages in pipeline order")
    } else {
        ("shader", "Its shader")
    };
    format!(
        "{enums}/// A value for each macro that varies.\n\
         {DERIVES}\n\
         pub struct Variant {{\n{fields}}}\n\
         impl Variant {{\n\
         /// Every variant that is not excluded.\n\
         pub const ALL: &'static [Variant] = &[\n{all}];\n\
         /// {doc}, or `None` if it is excluded.\n\
         pub const fn {method}(self) -> Option<{result}> {{\n\
         static TABLE: [Option<{result}>; {combinations}] = [\n{table}];\n\
         TABLE[{position}]\n\
         }}\n}}\n",
        enums = key.enums,
        fields = key.fields,
        table = table.join(",\n"),
        position = key.position
    )
}
