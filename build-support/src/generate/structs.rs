//! One generated struct, with its assertions and its traits.

use shaderkiln_compiler::info::ScalarKind;

use super::literal::{self, code};
use super::names::{Scope, plain};
use super::runs::runs;
use super::spelling::{Speller, padding};
use super::types::{Role, Struct, Type};

/// A derived `PartialEq` nests once for each field, and some thousands overflow rustc's stack.
const MOST_DERIVED_MEMBERS: usize = 256;

pub(super) struct StructWriter<'a> {
    pub speller: Speller<'a>,
    pub name: &'a str,
    pub definition: &'a Struct,
}

/// The fields of a struct as it is written, padding included.
struct Fields {
    scope: Scope,
    declarations: String,
    /// For `shaderkiln`'s `describe.rs`. `None` if a field has a `Debug` of its own.
    description: Option<String>,
    /// Where the last one ends.
    end: u32,
    gaps: usize,
}

impl Fields {
    fn push(&mut self, name: &str, ty: &str, size: u32, words: Option<&str>) {
        self.declarations += &format!("pub {name}: {ty},\n");
        match (&mut self.description, words) {
            (Some(all), Some(words)) => *all += &format!(";{} {} {words}", plain(name), self.end),
            _ => self.description = None,
        }
        self.end += size;
    }

    /// Fills any gap before `offset`. Rust would leave those bytes uninitialised.
    fn pad_to(&mut self, offset: u32) {
        if offset > self.end {
            let size = offset - self.end;
            let name = self.scope.claim(&format!("_pad{}", self.gaps));
            self.declarations += "#[doc(hidden)]\n";
            self.push(&name, &padding(size), size, Some(".."));
            self.gaps += 1;
        }
    }
}

impl StructWriter<'_> {
    pub fn write(&self) -> String {
        let name = self.name;
        let definition = self.definition;
        let mut fields = Fields {
            scope: Scope::default(),
            declarations: String::new(),
            description: Some(plain(name).to_owned()),
            end: 0,
            gaps: 0,
        };
        // The shader's members get their names first, and padding gives way to them.
        let names = definition.field_names(&mut fields.scope);
        for (index, member) in definition.members.iter().enumerate() {
            fields.pad_to(member.offset);
            fields.declarations += &format!("/// {}\n", member.doc);
            let ty = self.speller.ty(&member.ty.ty);
            let words = self.speller.description(&member.ty.ty, member.ty.size);
            fields.push(&names[index], &ty, member.ty.size, words.as_deref());
        }
        fields.pad_to(definition.size);

        let mut derives = definition.style.derives.clone();
        let mut traits = self.role();
        let mut arguments = format!("{name}, {}", self.default(&names));
        if let Some(description) = &fields.description
            && let Some(runs) = runs(definition)
        {
            arguments += &format!(", {}, {runs}", literal::string(description));
        } else if names.len() <= MOST_DERIVED_MEMBERS {
            derives.push("Debug, PartialEq".to_owned());
        } else {
            derives.push("Debug".to_owned());
            traits += &flat_equality(name, &names);
        }
        let mut attributes = format!(
            "#[repr(C{})]",
            if definition.packed { ", packed" } else { "" }
        );
        if !derives.is_empty() {
            attributes += &format!("\n#[derive({})]", derives.join(", "));
        }
        format!(
            "/// {}\n{attributes}\npub struct {name} {{\n{}}}\n\
             __shaderkiln::__plain!({arguments});\n{traits}",
            self.doc(fields.gaps > 0),
            fields.declarations
        )
    }

    fn doc(&self, has_padding: bool) -> String {
        let name = code(&self.definition.name);
        let what = match &self.definition.role {
            Role::Struct => format!("The struct {name}"),
            Role::Block => format!("The block {name}"),
            Role::RuntimeArray { name: array, .. } => {
                format!("The block {name} up to its array {}", code(array))
            }
            Role::PushConstants { .. } => format!("The push constants {name}"),
            Role::Vertex {
                per_instance: true, ..
            } => "The inputs of one instance".to_owned(),
            Role::Vertex { .. } => "The inputs of one vertex".to_owned(),
            Role::SpecConstants(_) => {
                "Values for the specialisation constants, by default the shader's".to_owned()
            }
        };
        let advice = if has_padding {
            " Leave its padding to `..Default::default()`."
        } else {
            ""
        };
        format!("{what}: {} bytes.{advice}", self.definition.size)
    }

    /// The default value of a struct whose fields have these `names`.
    fn default(&self, names: &[String]) -> String {
        let Role::SpecConstants(constants) = &self.definition.role else {
            return "__shaderkiln::zeroed()".to_owned();
        };
        let mut fields = String::new();
        for (index, member) in self.definition.members.iter().enumerate() {
            let Type::Vector(scalar, _) = member.ty.ty else {
                unreachable!("a specialisation constant is a scalar");
            };
            let value = self.speller.value(scalar, constants[index].default_bits);
            fields += &format!("{}: {value}, ", names[index]);
        }
        format!("{} {{ {fields}..__shaderkiln::zeroed() }}", self.name)
    }

    /// The implementation of the trait that says what it is for.
    fn role(&self) -> String {
        let (role, items) = match &self.definition.role {
            Role::Struct | Role::Block => return String::new(),
            Role::RuntimeArray {
                element,
                stride,
                min_binding_size,
                ..
            } => {
                let items = format!(
                    "type Element = {};\nconst STRIDE: usize = {stride};\n\
                     const MIN_BINDING_SIZE: usize = {min_binding_size};",
                    self.speller.ty(element)
                );
                ("RuntimeArray", items)
            }
            Role::PushConstants { offset, size } => {
                let items = format!("const OFFSET: u32 = {offset};\nconst SIZE: u32 = {size};");
                ("PushConstants", items)
            }
            Role::Vertex {
                attributes,
                per_instance,
            } => {
                let mut items =
                    "const ATTRIBUTES: &'static [__shaderkiln::VertexAttribute] = &[".to_owned();
                for it in attributes {
                    items += &format!(
                        "__shaderkiln::VertexAttribute::__new({}, {}, {}), ",
                        it.location, it.offset, it.vk_format
                    );
                }
                items += "];";
                if *per_instance {
                    items += "\nconst PER_INSTANCE: bool = true;";
                }
                ("VertexLayout", items)
            }
            Role::SpecConstants(constants) => {
                let mut items = "const ENTRIES: &'static [__shaderkiln::SpecEntry] = &[".to_owned();
                for (index, member) in self.definition.members.iter().enumerate() {
                    items += &format!(
                        "__shaderkiln::SpecEntry::__new({}, {}, {}), ",
                        constants[index].id, member.offset, member.ty.size
                    );
                }
                ("Specialization", items + "];")
            }
        };
        format!(
            "impl __shaderkiln::{role} for {} {{\n{items}\n}}\n",
            self.name
        )
    }

    /// Statements that fail unless the struct is `Plain`, as [`write`](Self::write) makes it: rustc
    /// has added no padding, and the members whose types are the user's are plain too.
    pub fn checks(&self) -> String {
        let size = self.definition.size;
        let mut checks = format!("__shaderkiln::assert_size::<{}>({size});\n", self.name);
        for member in &self.definition.members {
            let is_theirs = match *member.ty.ty.element() {
                Type::Struct(id) => self.speller.structs.list[id].definition.mapping.is_some(),
                Type::Vector(scalar, _) | Type::Matrix { scalar, .. } => {
                    let is_half = scalar.kind == ScalarKind::Float && scalar.size == 2;
                    is_half && self.definition.style.half.is_some()
                }
                _ => false,
            };
            if is_theirs {
                checks += &format!(
                    "__shaderkiln::assert_plain::<{}>({});\n",
                    self.speller.ty(&member.ty.ty),
                    member.ty.size
                );
            }
        }
        checks
    }
}

/// `PartialEq` for a struct with too many `fields` to derive it. The braces copy each field, as a
/// packed struct allows no reference to one.
fn flat_equality(name: &str, fields: &[String]) -> String {
    let mut tests = String::new();
    for field in fields {
        tests += &format!("{{ self.{field} }} == {{ other.{field} }}, ");
    }
    format!(
        "impl ::core::cmp::PartialEq for {name} {{\n\
         fn eq(&self, other: &Self) -> bool {{ ![{tests}].contains(&false) }}\n}}\n"
    )
}
