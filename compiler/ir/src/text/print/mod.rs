//! Writes a module as text. It accepts modules that do not verify, since those are the ones that
//! need looking at.

mod code;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{NUMBERED, PACKINGS};
use crate::source::{Loc, SourceMap};
use crate::spv::StorageClass;
use crate::{
    Flags, FunctionId, Image, Label, Module, Op, Qualifiers, Scalar, Traits, Type, TypeKind, Value,
};

/// The text of everything that the entry point reaches, and of every global variable and
/// specialisation constant.
pub fn print(module: &Module) -> String {
    Printer::new(module, None).module()
}

/// The same, with a comment that says where in the source each instruction comes from.
pub fn print_with_places(module: &Module, sources: &SourceMap) -> String {
    Printer {
        sources: Some(sources),
        ..Printer::new(module, None)
    }
    .module()
}

/// In such a `text`, the place in the source of the instruction that was parsed at `loc`.
pub fn place_in(text: &str, loc: Loc) -> Option<&str> {
    Some(
        text.get((loc.0 as usize).checked_sub(1)?..)?
            .lines()
            .next()?
            .split_once(PLACE)?
            .1,
    )
}

const PLACE: &str = " // at ";

/// The lines of the text around `value`, with its own marked.
pub(crate) fn print_around(module: &Module, value: Value) -> String {
    let text = Printer::new(module, Some(value)).module();
    let lines: Vec<_> = text.lines().collect();
    let marked = lines
        .iter()
        .position(|line| line.ends_with(MARK))
        .unwrap_or(0);
    lines[marked.saturating_sub(12)..lines.len().min(marked + 6)].join("\n")
}

/// The spelling of one type.
pub fn type_name(module: &Module, ty: Type) -> String {
    Printer::new(module, None).ty(ty)
}

const MARK: &str = "  // <-- here";

struct Printer<'a> {
    module: &'a Module,
    marked: Option<Value>,
    sources: Option<&'a SourceMap>,
    /// Structs, specialisation constants and global variables, each after those that it mentions.
    declarations: String,
    code: String,
    values: FxHashMap<Value, String>,
    structs: FxHashMap<Type, String>,
    /// The functions met so far, with their names.
    functions: Vec<(FunctionId, String)>,
    /// How often each name has been asked for; the empty name counts the numbered values.
    uses: FxHashMap<String, u32>,
    declared: FxHashSet<Value>,
    /// The enclosing labels, each with the word that jumps to it.
    labels: Vec<(Label, &'static str)>,
    depth: usize,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module, marked: Option<Value>) -> Self {
        Printer {
            module,
            marked,
            sources: None,
            declarations: String::new(),
            code: String::new(),
            values: FxHashMap::default(),
            structs: FxHashMap::default(),
            functions: Vec::new(),
            uses: FxHashMap::default(),
            declared: FxHashSet::default(),
            labels: Vec::new(),
            depth: 0,
        }
    }

    fn module(mut self) -> String {
        let module = self.module;
        let info = &self.module.info;
        let mut head = format!("shader {}\n", info.stage.extension());
        if let Some((version, es)) = info.source_version {
            head += &format!("version {version}{}\n", if es { " es" } else { "" });
        }
        if let Some(model) = info.shader_model {
            head += &format!("shader_model {model}\n");
        }
        if info.vulkan_memory_model {
            head += "vulkan_memory_model\n";
        }
        head.extend(
            info.capabilities
                .iter()
                .map(|capability| format!("capability {capability:?}\n")),
        );
        head.extend(
            info.extensions
                .iter()
                .map(|extension| format!("extension {}\n", quote(extension))),
        );
        for &value in module.spec_constants.iter().chain(&module.globals) {
            self.value(value);
        }
        if let Some(size) = info.workgroup_size {
            let line = format!("workgroup_size {}\n", self.list(&size));
            self.declarations += &line;
        }
        for (mode, operands) in &info.modes {
            let line = format!("mode {mode:?} {}", self.list(operands));
            self.declarations += &format!("{}\n", line.trim_end());
        }
        if module.entry.index() < module.functions.len() {
            self.function_name(module.entry);
        }
        // Printing a function names those that it calls, which adds them to the list.
        let mut next = 0;
        while let Some(&(function, _)) = self.functions.get(next) {
            self.function(function);
            next += 1;
        }
        head + &self.declarations + &self.code
    }

    /// `name` as an identifier that nothing else with this `sigil` has: `x`, then `x.1`; or a
    /// number for no name.
    fn unique(&mut self, sigil: &str, name: &str) -> String {
        let name = format!(
            "{sigil}{}",
            if name.is_empty() && sigil == "%" {
                String::new()
            } else {
                identifier(name)
            }
        );
        let uses = self.uses.entry(name.clone()).or_default();
        *uses += 1;
        match *uses - 1 {
            number if name == "%" => format!("%{number}"),
            0 => name,
            earlier => format!("{name}.{earlier}"),
        }
    }

    /// Names `value` at its definition.
    fn define(&mut self, value: Value) -> String {
        let module = self.module;
        let source_name = module
            .variable(value)
            .map(|variable| variable.name.as_str())
            .or(module.names.get(&value).map(String::as_str));
        let name = self.unique("%", source_name.unwrap_or(""));
        self.values.insert(value, name.clone());
        name
    }

    fn list(&mut self, values: &[Value]) -> String {
        values
            .iter()
            .map(|&value| self.value(value))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// `value` as an operand. A global that needs a declaration gets it first.
    fn value(&mut self, value: Value) -> String {
        let module = self.module;
        let value = module.resolve(value);
        let inst = module[value];
        match inst.op {
            Op::Constant(bits) => scalar(inst.ty, bits),
            Op::Composite => {
                let parts = module.operands(value);
                let is_splat = inst.ty.is_vector() && parts.iter().all(|part| *part == parts[0]);
                format!(
                    "{}({})",
                    self.ty(inst.ty),
                    self.list(if is_splat { &parts[..1] } else { parts })
                )
            }
            Op::Null => format!("null({})", self.ty(inst.ty)),
            Op::Undef => format!("undef({})", self.ty(inst.ty)),
            Op::TypeOperand => format!("type({})", self.ty(inst.ty)),
            Op::FunctionOperand(function) => format!("fn({})", self.function_name(function)),
            Op::Literal(word) => format!("#{word}"),
            Op::String(id) => quote(&module[id]),
            _ => {
                if inst.flags.has(Flags::GLOBAL) && self.declared.insert(value) {
                    let line = self.simple(value);
                    self.declarations += &format!(
                        "{line}{}\n",
                        if self.marked == Some(value) { MARK } else { "" }
                    );
                }
                self.values
                    .get(&value)
                    .cloned()
                    .unwrap_or_else(|| format!("%undefined.{}", value.0))
            }
        }
    }

    fn ty(&mut self, ty: Type) -> String {
        let types = &self.module.types;
        match types.kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::Numeric => numeric_name(ty),
            TypeKind::Array {
                element,
                length,
                stride,
            } => {
                let element = self.ty(element);
                let length = length.map(|length| match self.module[length].op {
                    Op::Constant(count) if self.module.ty(length) == Type::U32 => {
                        format!("; {count}")
                    }
                    Op::Constant(count) => {
                        format!("; {}({count})", self.ty(self.module.ty(length)))
                    }
                    _ => format!("; {}", self.value(length)),
                });
                let stride = stride.map(|stride| format!("; stride {stride}"));
                format!(
                    "[{element}{}{}]",
                    length.unwrap_or_default(),
                    stride.unwrap_or_default()
                )
            }
            TypeKind::Struct(_) => self.structure(ty),
            TypeKind::Pointer {
                pointee,
                storage: StorageClass::Function,
            } => format!("ptr<{}>", self.ty(pointee)),
            TypeKind::Pointer { pointee, storage } => {
                format!("ptr<{}, {storage:?}>", self.ty(pointee))
            }
            TypeKind::Image(image) => format!("image<{}>", image_parts(image)),
            TypeKind::SampledImage(image) => format!("sampled_image<{}>", image_parts(image)),
            TypeKind::Sampler { shadow } => {
                if shadow { "shadow_sampler" } else { "sampler" }.into()
            }
            TypeKind::Generic(_) => {
                let Some(generic) = types.as_generic(ty) else {
                    return String::new();
                };
                let operands = self.list(&generic.operands);
                let element = generic
                    .element
                    .map(|element| format!("; {}", self.ty(element)));
                format!(
                    "generic<{:?} {operands}{}>",
                    generic.opcode,
                    element.unwrap_or_default()
                )
                .replace(" >", ">")
            }
        }
    }

    fn structure(&mut self, ty: Type) -> String {
        let Some(definition) = self.module.types.as_struct(ty) else {
            return String::new();
        };
        if let Some(name) = self.structs.get(&ty) {
            return name.clone();
        }
        // A capital keeps a struct's name apart from the words of the syntax.
        let is_capital = definition
            .name
            .starts_with(|first: char| first.is_ascii_uppercase() || first == '_');
        let name = self.unique(
            "",
            &format!("{}{}", if is_capital { "" } else { "_" }, definition.name),
        );
        // Before the members, which may point back at this struct.
        self.structs.insert(ty, name.clone());
        let mut line = format!(
            "{} {name}",
            if definition.block { "block" } else { "struct" }
        );
        if let Some(logical) = definition.logical {
            line += &format!(": {}", self.ty(logical));
        }
        line.extend(
            PACKINGS
                .iter()
                .filter(|(rules, _)| definition.packing == Some(*rules))
                .map(|(_, name)| attribute(name)),
        );
        let mut members = Vec::new();
        for member in &definition.members {
            let mut text = format!("{}: {}", identifier(&member.name), self.ty(member.ty));
            text.extend(member.offset.map(|offset| format!(" @offset({offset})")));
            if let Some(matrix) = member.matrix {
                text += &format!(
                    " @{}_major({})",
                    if matrix.row_major { "row" } else { "column" },
                    matrix.stride
                );
            }
            members.push(text + &self.qualifiers(&member.qualifiers));
        }
        let one_line = format!("{line} {{ {} }}\n", members.join(", "));
        self.declarations += &if one_line.len() <= 100 {
            one_line
        } else {
            format!("{line} {{\n  {}\n}}\n", members.join(",\n  "))
        };
        name
    }

    fn qualifiers(&mut self, qualifiers: &Qualifiers) -> String {
        let Qualifiers {
            traits,
            builtin,
            set,
            binding,
            location,
            component,
            index,
            input_attachment,
            ..
        } = qualifiers;
        let mut text: String = builtin
            .iter()
            .map(|builtin| format!(" @builtin({builtin:?})"))
            .collect();
        for (name, number) in
            NUMBERED
                .iter()
                .zip([set, binding, location, component, index, input_attachment])
        {
            text.extend(number.map(|number| format!(" @{name}({number})")));
        }
        text.extend(
            qualifiers
                .format
                .map(|format| format!(" @format({format:?})")),
        );
        text.extend(
            Traits::NAMES
                .iter()
                .filter(|(bit, _)| traits.has(*bit))
                .map(|(_, name)| attribute(name)),
        );
        for (decoration, operands) in &qualifiers.decorations {
            text += &format!(
                " @decorate({})",
                format!("{decoration:?} {}", self.list(operands)).trim_end()
            );
        }
        text
    }
}

fn attribute(constant_name: &str) -> String {
    format!(" @{}", constant_name.to_ascii_lowercase())
}

fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| !first.is_ascii_digit()) {
        name
    } else {
        format!("_{name}")
    }
}

fn quote(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('\n', "\\n")
    )
}

pub(super) fn numeric_name(ty: Type) -> String {
    let mut name = format!("{:?}", ty.component().unwrap_or(Scalar::Bool)).to_ascii_lowercase();
    name.extend(
        [ty.columns(), ty.rows()]
            .iter()
            .filter(|size| **size > 1)
            .map(|size| format!("x{size}")),
    );
    name
}

fn scalar(ty: Type, bits: u64) -> String {
    let single = f32::from_bits(bits as u32);
    let double = f64::from_bits(bits);
    let number = match ty.component() {
        Some(Scalar::Bool) => return (bits != 0).to_string(),
        Some(Scalar::I32) => return (bits as i32).to_string(),
        Some(Scalar::U32) => return format!("{bits}u"),
        Some(Scalar::F32) if single.is_finite() => return format!("{single:?}"),
        Some(Scalar::F64) if double.is_finite() => format!("{double:?}"),
        Some(scalar) if scalar.is_signed() => scalar.sign_extend(bits).to_string(),
        Some(scalar) if scalar.is_unsigned() => bits.to_string(),
        _ => format!("{bits:#x}"),
    };
    format!("{}({number})", numeric_name(ty))
}

fn image_parts(image: Image) -> String {
    let mut text = format!(
        "{}, {:?}",
        numeric_name(Type::scalar(image.texel)),
        image.dim
    );
    let traits = [
        (image.shadow, ", shadow"),
        (image.arrayed, ", arrayed"),
        (image.multisampled, ", multisampled"),
        (image.storage, ", storage"),
    ];
    text.extend(
        traits
            .iter()
            .filter(|(is_set, _)| *is_set)
            .map(|(_, word)| *word),
    );
    text
}
