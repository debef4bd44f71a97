//! The grammar of qualifiers, `layout(...)` and attributes.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind;
use shaderkiln_front::symbol::Symbol;
use shaderkiln_front::tree::{Passing, Precision};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::Stage;
use shaderkiln_ir::spv::{Decoration, StorageClass};

use super::parser::Parser;
use crate::check::values;
use crate::extensions::Gate;
use crate::keywords::{Keyword, QualifierWord};
use crate::syntax::attributes::Attribute;
use crate::syntax::layout::{IDS, Layout, LayoutItem, VULKAN_ONLY};
use crate::syntax::qualifier::{AUXILIARY, INTERPOLATION, Qualifier};

impl Parser<'_, '_> {
    /// Reads any qualifiers here, in any order.
    pub(super) fn qualifier(&mut self) -> Checked<Qualifier> {
        let first = self.cursor.loc();
        let mut qualifier = Qualifier::new(first);
        while let Some(Keyword::Qualifier(word)) = self.keyword() {
            let token = self.cursor.advance();
            if self.add_qualifier(&mut qualifier, word, token.symbol)? {
                refuse!(
                    token.loc,
                    "`{}` repeats or contradicts an earlier qualifier",
                    self.cx.text(token.symbol)
                );
            }
            qualifier.count += 1;
            qualifier.span = self.cursor.since(first);
        }
        Ok(qualifier)
    }

    /// Tells whether `word` clashes with what `qualifier` has already.
    fn add_qualifier(
        &mut self,
        qualifier: &mut Qualifier,
        word: QualifierWord,
        spelling: Symbol,
    ) -> Checked<bool> {
        use std::mem::replace;
        let has_interpolation = qualifier.smooth || qualifier.traits.has(INTERPOLATION);
        Ok(match word {
            QualifierWord::Const => replace(&mut qualifier.is_const, true),
            QualifierWord::In | QualifierWord::Out => {
                let storage = if word == QualifierWord::In {
                    StorageClass::Input
                } else {
                    StorageClass::Output
                };
                match qualifier.storage.replace(storage) {
                    Some(earlier @ (StorageClass::Input | StorageClass::Output))
                        if earlier != storage =>
                    {
                        qualifier.storage = None;
                        qualifier.passing.replace(Passing::InOut).is_some()
                    }
                    earlier => earlier.is_some() || qualifier.passing == Some(Passing::InOut),
                }
            }
            QualifierWord::Attribute | QualifierWord::Varying => {
                let is_attribute = word == QualifierWord::Attribute;
                let stages = if is_attribute {
                    stages!(Vertex)
                } else {
                    stages!(Vertex | Fragment)
                };
                if !self.cx.language.has_legacy_interface()
                    || !stages.has(self.cx.language.stage)
                    || !self.cx.is_global()
                {
                    let fault = fault!(
                        self.cursor.last_loc(),
                        "`{}` cannot be used here",
                        self.cx.text(spelling)
                    );
                    return Err(fault.help("declare inputs with `in` and outputs with `out`"));
                }
                let is_input = is_attribute || self.cx.language.stage == Stage::Fragment;
                qualifier
                    .storage
                    .replace(if is_input {
                        StorageClass::Input
                    } else {
                        StorageClass::Output
                    })
                    .is_some()
            }
            QualifierWord::InOut => {
                qualifier.passing.replace(Passing::InOut).is_some() || qualifier.storage.is_some()
            }
            QualifierWord::Storage(storage) => qualifier.storage.replace(storage).is_some(),
            QualifierWord::Heap(heap) => qualifier.heap.replace(heap).is_some(),
            QualifierWord::Smooth => replace(&mut qualifier.smooth, true) || has_interpolation,
            QualifierWord::PerView => replace(&mut qualifier.per_view, true),
            QualifierWord::PerTask => replace(&mut qualifier.per_task, true),
            QualifierWord::ExplicitInterpolation => {
                qualifier
                    .decorations
                    .push((Decoration::ExplicitInterpAMD, Vec::new()));
                has_interpolation
            }
            QualifierWord::Trait(added) => {
                let earlier = replace(&mut qualifier.traits, added);
                qualifier.traits |= earlier;
                earlier.has(added)
                    || (added.has(INTERPOLATION) && has_interpolation)
                    || (added.has(AUXILIARY) && earlier.has(AUXILIARY))
            }
            QualifierWord::Mark(mark) => {
                qualifier.marks |= mark;
                false
            }
            QualifierWord::Precision(precision) => {
                replace(
                    &mut qualifier.precision,
                    self.cx.language.honoured(precision),
                ) != Precision::None
            }
            QualifierWord::Layout => self.layout(&mut qualifier.layout).map(|()| false)?,
            QualifierWord::SpirvDecorate => {
                let takes_ids = self.cx.text(spelling) == "spirv_decorate_id";
                qualifier
                    .decorations
                    .push(self.spirv_decoration(takes_ids)?);
                false
            }
            QualifierWord::SpirvStorageClass => qualifier
                .storage
                .replace(self.spirv_storage_class()?)
                .is_some(),
            QualifierWord::SpirvInstruction => qualifier
                .instruction
                .replace(self.spirv_instruction()?)
                .is_some(),
            QualifierWord::SpirvByReference => {
                qualifier.passing.replace(Passing::Reference).is_some()
            }
            QualifierWord::SpirvLiteral => qualifier.passing.replace(Passing::Literal).is_some(),
        })
    }

    #[inline]
    pub(super) fn at_attributes(&self) -> bool {
        matches!(self.cursor.peek(), TokenKind::LeftBracket)
            && self.cursor.token_ahead(1).kind == TokenKind::LeftBracket
    }

    /// Reads any attribute lists here.
    #[inline]
    pub(super) fn attributes(&mut self) -> Checked<Vec<Attribute>> {
        if matches!(self.cursor.peek(), TokenKind::LeftBracket) {
            self.attribute_lists()
        } else {
            Ok(Vec::new())
        }
    }

    #[cold]
    fn attribute_lists(&mut self) -> Checked<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.at_attributes() {
            let gate = gate!(
                EXT_control_flow_attributes
                    | EXT_function_control_attributes
                    | EXT_subgroup_uniform_control_flow
                    | EXT_maximal_reconvergence
                    | QCOM_multiple_wait_queues
            );
            self.cx
                .language
                .require(&gate, self.cursor.loc(), "the `[[attribute]]` syntax")?;
            self.cursor.advance();
            self.cursor.advance();
            loop {
                let name = self.word()?;
                let mut argument = None;
                if self.cursor.eat(TokenKind::LeftParen) {
                    let value = self.sound_conditional()?;
                    argument = Some(values::unsigned_constant(
                        self.cx,
                        value,
                        "an attribute's argument",
                    )?);
                    self.expect(TokenKind::RightParen)?;
                }
                attributes.push(Attribute { name, argument });
                if !self.cursor.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::RightBracket)?;
            self.expect(TokenKind::RightBracket)?;
        }
        Ok(attributes)
    }

    /// Reads the parenthesised list after `layout`.
    fn layout(&mut self, layout: &mut Layout) -> Checked<()> {
        self.expect(TokenKind::LeftParen)?;
        loop {
            let name = self.word()?;
            let text = self.cx.text(name.symbol);
            let find = |row: &(&[&'static str], bool, Gate)| {
                Some((
                    *row.0.iter().find(|id| id.eq_ignore_ascii_case(text))?,
                    row.1,
                    row.2,
                ))
            };
            let Some((id, takes_value, gate)) = IDS.iter().find_map(find) else {
                let known = IDS.iter().flat_map(|row| row.0.iter().copied());
                return Err(
                    fault!(name.loc, "unknown layout qualifier `{text}`").suggest(text, known)
                );
            };
            self.cx.language.require(
                &gate,
                name.loc,
                format_args!("the layout qualifier `{text}`"),
            )?;
            if self.cursor.eat(TokenKind::Assign) != takes_value {
                refuse!(
                    name.loc,
                    "the layout qualifier `{id}` takes {} value",
                    if takes_value { "a" } else { "no" }
                );
            }
            let mut value = 0;
            if takes_value {
                let expr = self.sound_conditional()?;
                value = if id == "heap_offset" {
                    expr.0
                } else {
                    values::unsigned_constant(self.cx, expr, id)?
                };
            }
            if !self.cx.target.is_vulkan()
                && (VULKAN_ONLY.contains(&id) || (id == "set" && value != 0))
            {
                refuse!(
                    name.loc,
                    "the layout qualifier `{id}` is for Vulkan, but the target is OpenGL"
                );
            }
            layout.0.push(LayoutItem {
                id,
                value,
                loc: name.loc,
            });
            if !self.cursor.eat(TokenKind::Comma) {
                return self.expect(TokenKind::RightParen);
            }
        }
    }
}
