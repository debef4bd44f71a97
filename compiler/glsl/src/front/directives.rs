//! What `#extension` and `#pragma` lines mean. Each takes effect from the next statement or declaration.

use std::collections::VecDeque;

use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::ExecutionMode;

use super::Checker;
use crate::extensions::{self, Enabled, Ext};
use crate::preprocess::{Behavior, Directive, Token, TokenKind};
use crate::symbol::Symbol;

/// The scopes and semantics that only the Vulkan memory model has.
const MODEL_ONLY_CONSTANTS: [&str; 5] = [
    "gl_ScopeQueueFamily",
    "gl_SemanticsMakeAvailable",
    "gl_SemanticsMakeVisible",
    "gl_SemanticsVolatile",
    "gl_StorageSemanticsOutput",
];

/// The directives still to come, each with the position of the token after it.
pub(super) struct Pending(pub VecDeque<(usize, Directive)>);

impl Checker<'_> {
    #[inline]
    pub(super) fn apply_directives(&mut self) {
        while let Some((position, _)) = self.directives.0.front()
            && *position <= self.position()
            && let Some((_, directive)) = self.directives.0.pop_front()
        {
            match directive {
                Directive::Extension { name, behavior, loc } => self.apply_extension(name, behavior, loc),
                Directive::Pragma { words, .. } => {
                    self.interface.all_invariant |= self.is_pragma(&words, &["STDGL", "invariant", "all"]);
                    if self.enabled(Ext::EXT_shader_64bit_indexing) {
                        self.interface.widens_indices |= self.is_pragma(&words, &["promote_uint32_indices"]);
                        if self.is_pragma(&words, &["shader_64bit_indexing"]) {
                            self.add_mode(ExecutionMode::Shader64BitIndexingEXT);
                        }
                    }
                }
            }
        }
    }

    fn is_pragma(&self, words: &[Token], expected: &[&str]) -> bool {
        let names = words.iter().filter(|word| word.kind == TokenKind::Identifier);
        names.map(|word| self.text(word.symbol)).eq(expected.iter().copied())
    }

    fn apply_extension(&mut self, name: Symbol, behavior: Behavior, loc: Loc) {
        let text = self.text(name);
        match (text, Ext::from_name(text), behavior) {
            ("all", _, Behavior::Require | Behavior::Enable) => {
                self.report(fault!(loc, "`#extension all` takes only `warn` or `disable`"));
            }
            ("all", _, Behavior::Disable) => self.extensions = Enabled::NONE,
            ("all", ..) | (_, None, Behavior::Disable) => {}
            (_, Some(ext), _) => self.extensions.set(ext, behavior != Behavior::Disable),
            (_, None, Behavior::Require) => {
                let fault =
                    fault!(loc, "the extension `{text}` is not supported").suggest(text, extensions::supported());
                self.report(fault);
                // Every use of it would be another error.
                self.rewind(self.end_position());
            }
            (_, None, _) => {
                self.warn(loc, format!("the extension `{text}` is not supported"));
                self.interface.unsupported_extension = Some((name, loc));
            }
        }
        self.cursor.forget_gated_words();
    }

    /// Decides on the Vulkan memory model before parsing, as it changes how barriers and atomics are spelled. A pragma
    /// asks for it; cooperative matrices, and some scopes and semantics, cannot do without it.
    pub(super) fn choose_memory_model(&mut self) {
        let mentions = |word: &str| self.symbols.get(word).is_some_and(|symbol| self.cursor.mentions(symbol));
        let wanted = self.directives.0.iter().any(|(_, directive)| match directive {
            Directive::Pragma { words, .. } => self.is_pragma(words, &["use_vulkan_memory_model"]),
            Directive::Extension { name, behavior, .. } if *behavior != Behavior::Disable => {
                match Ext::from_name(self.text(*name)) {
                    Some(Ext::KHR_cooperative_matrix) => mentions("coopmat"),
                    Some(Ext::NV_cooperative_matrix) => mentions("fcoopmatNV"),
                    Some(Ext::NV_integer_cooperative_matrix) => mentions("icoopmatNV") || mentions("ucoopmatNV"),
                    Some(Ext::NV_cooperative_vector) => mentions("coopvecNV"),
                    Some(Ext::KHR_memory_scope_semantics) => MODEL_ONLY_CONSTANTS.into_iter().any(mentions),
                    _ => false,
                }
            }
            Directive::Extension { .. } => false,
        });
        self.module.info.vulkan_memory_model = wanted;
    }
}
