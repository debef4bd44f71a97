//! `Shader` values, with each distinct binary and info stored once.

use super::pack::pack;
use super::{Embed, literal};
use crate::compile::CompiledStage;
use crate::interner::Interner;

/// rustc would take the unpacking of many more items than this for an endless loop.
const MOST_QUICK_ITEMS: usize = 4096;

/// The private items that the shaders of a declaration refer to.
pub(super) struct Storage<'a, 'e> {
    embed: &'a mut Embed<'e>,
    pub items: String,
    /// `None` unless there are variants. Only they need items for their code.
    binaries: Option<Interner>,
    facts: Interner,
}

impl<'a, 'e> Storage<'a, 'e> {
    pub fn new(embed: &'a mut Embed<'e>, has_variants: bool) -> Self {
        Storage {
            embed,
            items: String::new(),
            binaries: has_variants.then(Interner::default),
            facts: Interner::default(),
        }
    }

    /// An expression of type `Shader`, for the value of a `static` where [`Storage::items`] are in
    /// scope.
    pub fn shader(&mut self, stage: &CompiledStage, recipe: &[u8]) -> String {
        let name = literal::string(&stage.name);
        let words = self.code("Words", &stage.spirv);
        let facts = self.facts(stage);
        let recipe = literal::bytes(recipe);
        let shader =
            format!("__shaderkiln::Shader::__new({name}, {words}, &{facts}.info, {recipe})");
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
        let ty = format!("__shaderkiln::__private::{wrapper}");
        let Some(binaries) = &mut self.binaries else {
            return format!("{ty}::new({}).get()", (self.embed)(bytes));
        };
        let fresh = binaries.len();
        let index = binaries.number(&(wrapper, bytes));
        if index == fresh {
            let size = bytes.len();
            let bytes = (self.embed)(bytes);
            self.items += &format!("static __CODE_{index}: {ty}<{size}> = {ty}::new({bytes});\n");
        }
        format!("__CODE_{index}.get()")
    }

    /// The name of the static that has what is known of `stage`.
    fn facts(&mut self, stage: &CompiledStage) -> String {
        let packed = pack(stage);
        let fresh = self.facts.len();
        let index = self.facts.number(&packed);
        let name = format!("__FACTS_{index}");
        if index == fresh {
            if packed.items > MOST_QUICK_ITEMS {
                self.items += "#[allow(long_running_const_eval)]\n";
            }
            self.items += &format!(
                "static {name}: __shaderkiln::__private::Facts<{}> = {name}.unpack({});\n",
                packed.counts, packed.literals
            );
        }
        name
    }
}
