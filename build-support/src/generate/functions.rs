//! The module `functions`: a Rust function for each of the shader's that a test may call.

use shaderkiln_compiler::callable::{Callable, ValueType};

use super::literal::{code, string};
use super::names::Scope;
use crate::compile::CompiledStage;

/// The names of types that the code below needs. It reaches all else by paths.
const RESERVED: &[&str] = &[
    "With",
    "__shaderkiln",
    "bool",
    "f32",
    "f64",
    "i8",
    "i16",
    "i32",
    "i64",
    "u8",
    "u16",
    "u32",
    "u64",
];

/// A parameter cannot have the name of a tuple struct, a variant or a static that is in scope.
const TAKEN_VALUES: &[&str] = &["__call", "__FUNCTION", "With", "Some", "None", "Ok", "Err"];

const TESTING: &str = "__shaderkiln::testing";

struct Writer<'a> {
    /// Names the shader in messages.
    source: &'a str,
    structs: Vec<String>,
}

/// The module, unless it would be empty.
pub(super) fn functions(stage: &CompiledStage) -> Option<String> {
    let callables = &stage.callables;
    if callables.functions.is_empty() {
        return None;
    }
    let names = callables.structs.iter().map(|it| it.0.clone());
    let writer = Writer {
        source: &stage.name,
        structs: Scope::reserving(RESERVED).claim_all(names.collect()),
    };
    let mut items = String::new();
    for (name, (_, members)) in writer.structs.iter().zip(&callables.structs) {
        items += &writer.structure(name, members);
    }
    let all = &callables.functions;
    let names = all.iter().map(|function| overload_name(function, all));
    let names = Scope::reserving(&["With"]).claim_all(names.collect());
    for (name, function) in names.iter().zip(all) {
        items += &writer.function(name, function);
    }
    Some(format!(
        "/// The shader's functions, which run on the CPU with every check.
        pub mod functions {{
            use super::__shaderkiln;
            /// The same functions, with the resources of a harness.
            pub struct With<'a>(pub &'a mut {TESTING}::Harness);
            {items}
        }}\n"
    ))
}

/// Its name; and if that is overloaded, the types of its parameters, as in `mix_vec3_float`.
fn overload_name(function: &Callable, all: &[Callable]) -> String {
    let mut name = function.name.clone();
    if all
        .iter()
        .filter(|other| other.name == function.name)
        .count()
        > 1
    {
        for parameter in &function.parameters {
            name = format!("{name}_{}", parameter.type_name.replace(']', ""));
        }
    }
    name
}

impl Writer<'_> {
    fn ty(&self, ty: &ValueType) -> String {
        let element = match &ty.element {
            Ok(index) => &self.structs[*index as usize],
            Err(name) => name,
        };
        nested(element, &ty.lengths)
    }

    fn structure(&self, name: &str, members: &[(String, ValueType)]) -> String {
        let names = members.iter().map(|it| it.0.clone());
        let names = Scope::default().claim_all(names.collect());
        let mut fields = String::new();
        let mut zeros = String::new();
        let mut puts = String::new();
        let mut takes = String::new();
        for (field, (_, ty)) in names.iter().zip(members) {
            fields += &format!("pub {field}: {}, ", self.ty(ty));
            let zero = nested("::core::default::Default::default()", &ty.lengths);
            zeros += &format!("{field}: {zero}, ");
            puts += &format!("{TESTING}::Value::__put(&self.{field}, out); ");
            takes += &format!("{field}: {TESTING}::Value::__take(input)?, ");
        }
        format!(
            "/// A struct of the shader, as its functions take it.
            #[derive(Clone, Copy, Debug, PartialEq)]
            #[allow(missing_docs)]
            pub struct {name} {{ {fields} }}
            impl ::core::default::Default for {name} {{
                fn default() -> Self {{ Self {{ {zeros} }} }}
            }}
            impl {TESTING}::Value for {name} {{
                fn __put(&self, out: &mut {TESTING}::__Numbers) {{ {puts} }}
                fn __take(input: &mut {TESTING}::__Numbers) -> ::core::option::Option<Self> {{
                    ::core::option::Option::Some(Self {{ {takes} }})
                }}
            }}\n"
        )
    }

    fn function(&self, name: &str, function: &Callable) -> String {
        let names = function.parameters.iter().map(|it| it.name.clone());
        let names = Scope::reserving(TAKEN_VALUES).claim_all(names.collect());
        let mut parameters = String::new();
        let mut before = String::new();
        let mut after = String::new();
        for (index, (name, parameter)) in names.iter().zip(&function.parameters).enumerate() {
            let ty = self.ty(&parameter.ty);
            let is_read = parameter.is_read;
            let (ty, pass) = match parameter.ty.element.as_ref().map_err(String::as_str) {
                Err("texture") => (format!("&{TESTING}::Texture"), format!("texture({name})?")),
                Err("sampler") => (format!("{TESTING}::Sampler"), format!("sampler({name})")),
                _ if parameter.is_written => {
                    after += &format!("*{name} = __call.argument({index})?; ");
                    (format!("&mut {ty}"), format!("value(&*{name}, {is_read})"))
                }
                _ => (ty, format!("value(&{name}, true)")),
            };
            parameters += &format!("{name}: {ty}, ");
            before += &format!("__call.{pass}; ");
        }
        let result = function.result.as_ref();
        let result = result.map_or("()".to_owned(), |it| self.ty(it));
        let result = format!("::core::result::Result<{result}, {TESTING}::Error>");
        let doc = format!("/// Calls the shader's {}.", code(&function.name));
        let arguments = names.join(", ");
        let source = string(self.source);
        let text = string(&function.code);
        format!(
            "{doc}
            pub fn {name}({parameters}) -> {result} {{
                With(&mut {TESTING}::Harness::new()).{name}({arguments})
            }}
            impl With<'_> {{
                {doc}
                pub fn {name}(&mut self, {parameters}) -> {result} {{
                    static __FUNCTION: {TESTING}::__Function =
                        {TESTING}::__Function::new({source}, {text});
                    let mut __call = __FUNCTION.call(self.0);
                    {before}
                    __call.run()?;
                    {after}
                    __call.result()
                }}
            }}\n"
        )
    }
}

/// `[[inner; a]; b]`, as a type or as a value.
fn nested(inner: &str, lengths: &[u32]) -> String {
    let wrap = |inner, length| format!("[{inner}; {length}]");
    lengths.iter().fold(inner.to_owned(), wrap)
}
