//! The `switch` statement.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind;
use shaderkiln_front::tree::{Section, Stmt};
use shaderkiln_front::{fault, limits, refuse};
use shaderkiln_ir::lean::{Map, PushEach};
use shaderkiln_ir::source::Span;
use shaderkiln_ir::{Scalar, Type};

use super::parser::Parser;
use crate::check::values;
use crate::keywords::Keyword;
use crate::syntax::attributes;
use crate::syntax::attributes::Attribute;

impl Parser<'_, '_> {
    pub(super) fn switch_statement(
        &mut self,
        attributes: &[Attribute],
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        self.cursor.advance();
        let hint = attributes::selection_hint(self.cx, attributes);
        self.expect(TokenKind::LeftParen)?;
        let selector = self.expression()?;
        let mut selector = self.sound(selector)?;
        values::check_integer(self.cx, selector, "a `switch` selector")?;
        if self
            .cx
            .ty(selector)
            .component()
            .is_some_and(|scalar| scalar.bits() < 32)
        {
            selector = self.cx.convert(selector, Scalar::I32);
        }
        self.expect(TokenKind::RightParen)?;
        self.expect(TokenKind::LeftBrace)?;

        let outer = self.cx.position;
        self.cx.position.in_switch = true;
        self.open_scope();
        let mut sections: Vec<Section> = Vec::new();
        let mut labels: Map<Option<u64>, Span> = Map::default();
        let mut last_label = None;
        while !self.cursor.eat(TokenKind::RightBrace) {
            if !matches!(self.keyword(), Some(Keyword::Case | Keyword::Default)) {
                let Some(section) = sections.last_mut() else {
                    return Err(self.unexpected("`case` or `default`"));
                };
                self.recovering_statement(&mut section.body)?;
                last_label = None;
                continue;
            }
            let (value, span) = self.case_label(self.cx.ty(selector))?;
            if let Some(earlier) = labels.insert(value, span) {
                return Err(fault!(span, "this `switch` has the same label twice")
                    .label(earlier, "first used here"));
            }
            if labels.len() > limits::CASES_OR_MEMBERS {
                refuse!(
                    span,
                    "this `switch` has more cases than the limit of {}",
                    limits::CASES_OR_MEMBERS
                );
            }
            let mut section = if last_label.is_some() {
                sections.pop().unwrap_or_default()
            } else {
                Section::default()
            };
            section.is_default |= value.is_none();
            if let Some(value) = value {
                section.values.push(value);
            }
            sections.push(section);
            last_label = Some(span);
        }
        self.close_scope();
        self.cx.position = outer;
        if let Some(span) = last_label {
            // The versions in between dropped this rule, and the later ones restored it.
            let is_allowed = if self.cx.language.version.es {
                self.cx.language.version.number == 310
            } else {
                (440..460).contains(&self.cx.language.version.number)
            };
            if !is_allowed {
                return Err(
                    fault!(span, "the last label of a `switch` has no statement")
                        .help("add `break;`"),
                );
            }
        }

        // A variable of one section is in scope in the later ones, so it comes into being before
        // them all.
        let earlier = sections.len().saturating_sub(1);
        for section in &mut sections[..earlier] {
            out.push_each(
                section
                    .body
                    .extract_if(.., |statement| matches!(statement, Stmt::Declare(_))),
            );
        }
        out.push(Stmt::Switch {
            selector,
            sections,
            hint,
        });
        Ok(())
    }

    /// Reads `case N:` or `default:`.
    fn case_label(&mut self, selector: Type) -> Checked<(Option<u64>, Span)> {
        let first = self.cursor.loc();
        let mut bits = None;
        if !self.eat_keyword(Keyword::Default) {
            self.cursor.advance();
            let value = self.sound_conditional()?;
            values::check_integer(self.cx, value, "a `case` label")?;
            let ty = self.cx.ty(value);
            let span = self.cx.tree[value].span;
            let (Some(from), Some(to)) = (ty.component(), selector.component()) else {
                return Ok((None, span));
            };
            // Where the selector would be the one to convert, only its signedness may change, which
            // keeps its bits.
            if !(self.cx.language.converts(from, to)
                || (self.cx.language.converts(to, from) && from.bits() == to.bits()))
            {
                refuse!(
                    span,
                    "this label is `{}`, but the selector is `{}`",
                    self.cx.type_name(ty),
                    self.cx.type_name(selector)
                );
            }
            let value = self.cx.convert(value, to);
            bits = self.cx.constant_bits(value);
            if bits.is_none() {
                return Err(self.cx.not_constant(value, "a `case` label"));
            }
        }
        let span = self.cursor.since(first);
        self.expect(TokenKind::Colon)?;
        Ok((bits, span))
    }
}
