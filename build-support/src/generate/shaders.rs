//! `Shader` values, with each distinct binary and info stored once.

use super::pack::pack;
use super::{Embed, literal};
use crate::compile::CompiledStage;
use crate::interner::Interner;

/// rustc would take the unpacking of far longer literals than this for an endless loop.
const MOST_QUICK_BYTES: usize = 1 << 13;

/// The private items that the shaders of a declaration refer to.
pub(super) struct Storage<'a, 'e> {
    embed: &'a mut Embed<'e>,
    /// Statics for the code of variants.
    pub code: String,
    /// For each distinct info, the first arguments of `shaderkiln::__facts!`.
    pub facts: Vec<String>,
    /// `None` unless there are variants.
    known_code: Option<Interner>,
    known_facts: Interner,
}

impl<'a, 'e> Storage<'a, 'e> {
    pub fn new(embed: &'a mut Embed<'e>, has_variants: bool) -> Self {
        Storage {
            embed,
            code: String::new(),
            facts: Vec::new(),
            known_code: has_variants.then(Interner::default),
            known_facts: Interner::default(),
        }
    }

    /// An expression of type `Shader`, for the value of a `static` where those items are in
    /// scope.
    pub fn shader(&mut self, stage: &CompiledStage, recipe: &[u8]) -> String {
        let name = literal::string(&stage.name);
        let words = self.code("Words", &stage.spirv);
        let facts = self.facts(stage);
        let recipe = literal::bytes(recipe);
        let shader =
            format!("__shaderkiln::Shader::__new({name}, {words}, {facts}.info(), {recipe})");
        if stage.binaries.is_empty() {
            return shader;
        }
        let mut present = Vec::new();
        let mut missing = String::new();
        for (target, binary) in &stage.binaries {
            let target = format!("__shaderkiln::Target::{target:?}");
            match binary {
                Ok(binary) => {
                    let index = present.len();
                    let code = self.code("Aligned", &binary.bytes);
                    present.push(format!("{facts}.binary({index}, {target}, {code})"));
                }
                Err(reason) => missing += &format!("({target}, {}), ", literal::string(reason)),
            }
        }
        format!("{shader}.__with(&[{}], &[{missing}])", present.join(", "))
    }

    /// An expression for the slice that the run-time crate's `wrapper` makes of `bytes`.
    fn code(&mut self, wrapper: &str, bytes: &[u8]) -> String {
        let ty = format!("__shaderkiln::{wrapper}");
        let Some(binaries) = &mut self.known_code else {
            return format!("{ty}::new({}).get()", (self.embed)(bytes));
        };
        let fresh = binaries.len();
        let index = binaries.number(&(wrapper, bytes));
        if index == fresh {
            let size = bytes.len();
            let bytes = (self.embed)(bytes);
            self.code += &format!("static __CODE_{index}: {ty}<{size}> = {ty}::new({bytes});\n");
        }
        format!("__CODE_{index}.get()")
    }

    /// The name of the static that has what is known of `stage`.
    fn facts(&mut self, stage: &CompiledStage) -> String {
        let packed = pack(stage);
        let fresh = self.facts.len();
        let index = self.known_facts.number(&packed);
        let name = format!("__FACTS_{index}");
        if index == fresh {
            let mut attribute = "";
            if packed.len() > MOST_QUICK_BYTES {
                attribute = "#[allow(long_running_const_eval)] ";
            }
            self.facts.push(format!("{attribute}{name}, {packed}"));
        }
        name
    }
}
