//! Telling keywords from names, and the errors for tokens that are out of place.

use shaderkiln_front::fault;
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::preprocess::{Token, TokenKind};
use shaderkiln_front::scope::Name;

use super::parser::Parser;
use crate::keywords;
use crate::keywords::Keyword;

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn expect(&mut self, kind: TokenKind) -> Checked<()> {
        if self.cursor.eat(kind) {
            Ok(())
        } else {
            Err(self.missing(kind))
        }
    }

    #[cold]
    fn missing(&mut self, kind: TokenKind) -> Fault {
        self.unexpected(&format!("`{}`", kind.spelling()))
    }

    /// The syntax error for finding the current token in place of `wanted`.
    #[cold]
    pub(super) fn unexpected(&mut self, wanted: &str) -> Fault {
        let token = self.cursor.token();
        let found = match (token.kind, self.keyword()) {
            (_, Some(Keyword::Reserved)) => return self.reserved_word(),
            (_, Some(_)) => format!("the keyword `{}`", self.cx.text(token.symbol)),
            (TokenKind::Identifier | TokenKind::Number, _) => {
                format!("`{}`", self.cx.text(token.symbol))
            }
            (TokenKind::String, _) => "a string".to_owned(),
            (TokenKind::End, _) => "the end of the file".to_owned(),
            (kind, _) => format!("`{}`", kind.spelling()),
        };
        fault!(token.loc, "expected {wanted}, found {found}").in_syntax()
    }

    /// The error that ends the parse here, because `what` is so "than the limit".
    #[cold]
    pub(super) fn past_limit(&self, what: &str, limit: usize) -> Fault {
        fault!(self.cursor.loc(), "{what} than the limit of {limit}").fatal()
    }

    fn reserved_word(&self) -> Fault {
        let word = self.cx.text(self.cursor.token().symbol);
        let fault = fault!(self.cursor.loc(), "`{word}` is a reserved word").in_syntax();
        match word {
            "atomic_uint" => fault.help(
                "Vulkan has no atomic counters; use `atomicAdd` on a `uint` in a buffer block",
            ),
            "subroutine" => {
                fault.help("SPIR-V has no subroutines; choose with a specialization constant")
            }
            _ => fault,
        }
    }

    /// The keyword that the current token is.
    #[inline(always)]
    pub(super) fn keyword(&mut self) -> Option<Keyword> {
        self.keyword_of(self.cursor.token())
    }

    #[inline]
    pub(super) fn keyword_of(&mut self, token: Token) -> Option<Keyword> {
        if !matches!(token.kind, TokenKind::Identifier) {
            return None;
        }
        let index = token.symbol.index();
        match self.words.known[index] {
            Some(known) => known,
            None => self.look_up_keyword(token),
        }
    }

    #[inline(never)]
    fn look_up_keyword(&mut self, token: Token) -> Option<Keyword> {
        let meaning = keywords::keyword(self.cx.text(token.symbol), self.cx.target.is_vulkan());
        if meaning.is_some_and(|(_, gate)| !gate.extensions.is_empty()) {
            self.words.gated.push(token.symbol);
        }
        let keyword = meaning
            .filter(|(_, gate)| self.cx.language.is_open(gate))
            .map(|(keyword, _)| keyword);
        self.words.known[token.symbol.index()] = Some(keyword);
        keyword
    }

    pub(super) fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let found = self.keyword() == Some(keyword);
        if found {
            self.cursor.advance();
        }
        found
    }

    /// Whether the current token is an identifier and no keyword.
    #[inline]
    pub(super) fn at_name(&mut self) -> bool {
        matches!(self.cursor.peek(), TokenKind::Identifier) && self.keyword().is_none()
    }

    pub(super) fn name(&mut self) -> Checked<Name> {
        if !self.at_name() {
            return Err(self.unexpected("a name"));
        }
        self.word()
    }

    /// An identifier, which may be a keyword.
    pub(super) fn word(&mut self) -> Checked<Name> {
        if !matches!(self.cursor.peek(), TokenKind::Identifier) {
            return Err(self.unexpected("a name"));
        }
        let token = self.cursor.advance();
        Ok(Name {
            symbol: token.symbol,
            loc: token.loc,
        })
    }
}
