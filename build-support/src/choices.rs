//! The options that name things in a shader: which Rust types stand for its structs, and how its
//! vertex inputs are fed. Some of their mistakes show only once the shader has compiled.

use shaderkiln_compiler::Stage;
use shaderkiln_compiler::info::{ScalarKind, ShaderInfo, Varying};

use crate::Error;
use crate::settings::{is_identifier, rust_path};
use crate::value::{Entry, Kind, Origin, Value};

/// The key of `types` that chooses the type of halves.
pub(crate) const HALF: &str = "float16_t";

#[derive(Clone, Default, Hash)]
pub(crate) struct Choices {
    /// A later entry wins.
    pub types: Vec<Mapping>,
    pub buffers: Vec<Buffer>,
    /// By the name of an input.
    pub formats: Vec<(String, Format)>,
}

/// A Rust type that stands for a struct or a block.
#[derive(Clone, Hash)]
pub(crate) struct Mapping {
    pub name: String,
    pub path: String,
    /// The members that it calls something else, and what.
    pub fields: Vec<(String, String)>,
}

/// A vertex buffer, which has a struct of its own.
#[derive(Clone, Hash)]
pub(crate) struct Buffer {
    pub name: String,
    pub inputs: Vec<String>,
    pub per_instance: bool,
}

/// How a vertex input is stored.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Format {
    pub vk_format: i32,
    /// What the shader reads.
    read_as: ScalarKind,
    pub is_signed: bool,
    /// The bytes of each stored number.
    pub size: u32,
    /// How many there are.
    pub count: u32,
}

impl Choices {
    pub fn add_types(&mut self, table: &Value) -> Result<(), Error> {
        for Entry { key, value, .. } in table.table()? {
            let mut path = value;
            let mut fields = Vec::new();
            if let Kind::Table(entries) = &value.kind {
                check_keys(entries, &["fields", "path"])?;
                path = value.get(&["path"]).unwrap_or(value);
                for field in value.get(&["fields"]).map_or(Ok(&[][..]), Value::table)? {
                    fields.push((field.key.clone(), identifier(&field.value)?));
                }
            }
            self.types.push(Mapping {
                name: key.clone(),
                path: rust_path(path, "a type, such as `\"crate::Light\"`")?.to_owned(),
                fields,
            });
        }
        Ok(())
    }

    pub fn add_buffers(&mut self, table: &Value) -> Result<(), Error> {
        for Entry { key, origin, value } in table.table()? {
            check_keys(value.table()?, &["inputs", "per_instance"])?;
            if !is_identifier(key) {
                let message =
                    format!("the vertex buffer `{key}` needs a name that is an identifier");
                return Err(Error::new(*origin, message));
            }
            let listed = value.get(&["inputs"]);
            let mut inputs = Vec::new();
            for input in listed.ok_or_else(|| value.expected("`inputs`"))?.list()? {
                let name = input.text()?.to_owned();
                if inputs.contains(&name) || self.buffers.iter().any(|it| it.inputs.contains(&name))
                {
                    let message = format!("the input `{name}` is in a vertex buffer already");
                    return Err(Error::new(input.origin, message));
                }
                inputs.push(name);
            }
            let rate = value.get(&["per_instance"]);
            self.buffers.push(Buffer {
                name: key.clone(),
                inputs,
                per_instance: rate.map_or(Ok(false), Value::bool)?,
            });
        }
        Ok(())
    }

    pub fn add_formats(&mut self, table: &Value) -> Result<(), Error> {
        for Entry { key, value, .. } in table.table()? {
            let Some(format) = Format::named(value.text()?) else {
                return Err(value.expected(
                    "a vertex format, such as `\"unorm8x4\"`, `\"sint16x2\"`, `\"float16\"` or \
                     `\"snorm10_10_10_2\"`",
                ));
            };
            self.formats.push((key.clone(), format));
        }
        Ok(())
    }

    pub fn mapping(&self, name: &str) -> Option<&Mapping> {
        self.types.iter().rev().find(|it| it.name == name)
    }

    pub fn format(&self, input: &str) -> Option<Format> {
        let mut formats = self.formats.iter().rev();
        formats.find(|(name, _)| name == input).map(|it| it.1)
    }

    /// Refuses a choice for a vertex input that no variant has, or that does not suit it.
    pub fn check_inputs(&self, stages: &[&ShaderInfo], origin: Origin) -> Result<(), Error> {
        let mut inputs = Vec::new();
        let mut known = Vec::new();
        for stage in stages {
            if stage.stage == Stage::Vertex {
                for input in &stage.inputs {
                    inputs.push(input);
                    known.push(input.name.as_str());
                }
            }
        }
        for buffer in &self.buffers {
            for name in &buffer.inputs {
                check_known(origin, "vertex input", name, &known)?;
            }
        }
        for (name, _) in &self.formats {
            check_known(origin, "vertex input", name, &known)?;
        }
        for input in &inputs {
            if self.format(&input.name).is_some_and(|it| !it.suits(input)) {
                let message = format!(
                    "the vertex format cannot feed `{} {}`: a normalised or float format feeds a \
                     scalar or vector of floats, and `uint` or `sint` one of such integers",
                    input.type_name, input.name
                );
                return Err(Error::new(origin, message));
            }
        }
        Ok(())
    }
}

/// Refuses a name in a declaration's own `exports` or `types` that is in none of its `stages`. The
/// layers under it serve many shaders, so theirs may be.
pub(crate) fn check_names(own: &[Entry], stages: &[&ShaderInfo]) -> Result<(), Error> {
    let mut known = Vec::new();
    for stage in stages {
        for layout in &stage.layouts {
            if known.last() != Some(&layout.name.as_str()) {
                known.push(layout.name.as_str());
            }
        }
    }
    for option in own {
        if option.key == "types" {
            for mapping in option.value.table()? {
                if mapping.key != HALF {
                    check_known(mapping.origin, "struct or block", &mapping.key, &known)?;
                }
                check_fields(mapping, stages)?;
            }
        }
    }
    for stage in stages {
        for constant in &stage.constants {
            known.push(&constant.member.name);
        }
    }
    for option in own {
        if option.key != "exports" {
            continue;
        }
        for item in option.value.list()? {
            let name = item.text()?;
            if !name.ends_with('*') && !known.contains(&name) {
                let message = format!(
                    "cannot export `{name}`: no constant, struct or macro with a value has that name"
                );
                return Err(Error::new(item.origin, message));
            }
        }
    }
    Ok(())
}

/// Refuses a name in the `fields` of a `mapping` that is no member of its struct.
fn check_fields(mapping: &Entry, stages: &[&ShaderInfo]) -> Result<(), Error> {
    let Some(fields) = mapping.value.get(&["fields"]) else {
        return Ok(());
    };
    let mut members = Vec::new();
    for stage in stages {
        for layout in &stage.layouts {
            if layout.name == mapping.key {
                for member in &layout.members {
                    members.push(member.name.as_str());
                }
            }
        }
    }
    for field in fields.table()? {
        check_known(field.origin, "member", &field.key, &members)?;
    }
    Ok(())
}

fn check_keys(entries: &[Entry], known: &[&str]) -> Result<(), Error> {
    for entry in entries {
        check_known(entry.origin, "key", &entry.key, known)?;
    }
    Ok(())
}

fn check_known(origin: Origin, what: &str, name: &str, known: &[&str]) -> Result<(), Error> {
    if known.contains(&name) {
        return Ok(());
    }
    Err(Error::unknown(origin, what, name, known))
}

fn identifier(value: &Value) -> Result<String, Error> {
    match value.text()? {
        text if is_identifier(text) => Ok(text.to_owned()),
        _ => Err(value.expected("the name of a field")),
    }
}

impl Format {
    /// The format with this name, which is spelled as in WebGPU.
    fn named(name: &str) -> Option<Format> {
        let (kind, rest) = name.split_at(name.find(|it: char| it.is_ascii_digit())?);
        // Vulkan numbers the formats of one size in this order, with two scaled ones between.
        let (step, read_as) = match kind {
            "unorm" => (0, ScalarKind::Float),
            "snorm" => (1, ScalarKind::Float),
            "uint" => (4, ScalarKind::Unsigned),
            "sint" => (5, ScalarKind::Signed),
            "float" => (6, ScalarKind::Float),
            _ => return None,
        };
        let (bits, count) = rest.split_once('x').unwrap_or((rest, "1"));
        let count = count.parse().ok().filter(|it| (1..=4).contains(it))?;
        let (first, size) = match bits {
            "8" if kind != "float" => ([9, 16, 23, 37][count as usize - 1], 1),
            "16" => ([70, 77, 84, 91][count as usize - 1], 2),
            "10_10_10_2" if kind != "float" && count == 1 => (64, 4),
            _ => return None,
        };
        Some(Format {
            vk_format: first + step,
            read_as,
            is_signed: kind.starts_with('s') && size < 4,
            size,
            count,
        })
    }

    fn suits(self, input: &Varying) -> bool {
        let is_vector = input.array_lengths.is_empty();
        input.numeric.is_some_and(|it| {
            is_vector && it.columns == 1 && it.kind == self.read_as && it.component_size <= 4
        })
    }
}
