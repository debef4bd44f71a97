//! The preprocessor's state, its loop over a file's tokens, and its errors.

use std::rc::Rc;

use shaderkiln_ir::lean::List;
use shaderkiln_ir::source::{Diagnostic, Loc, SourceMap, Span};

use super::dialect::{Dialect, Directive};
use super::files::{Files, Includer};
use super::lexer::Lexer;
use super::outline::Outline;
use super::output::ExportedMacro;
use super::token::{STARTS_LINE, Token, TokenKind};
use crate::symbol::{Interner, Symbol};

pub(super) const MAX_TOKENS: usize = 4_000_000;
/// Of `#if` groups, of macros, and of the expression of an `#if`.
pub(super) const MAX_NESTING: usize = 256;
const MAX_ERRORS: usize = 20;

/// An error that ends preprocessing has been reported.
pub(super) struct Stop;

pub(super) struct Preprocessor<'a> {
    pub dialect: &'a mut dyn Dialect,
    pub defines: &'a [(String, String)],
    pub preamble: &'a str,
    /// Whether to fill in the outline.
    pub is_editor: bool,
    pub outline: Outline,
    pub includer: &'a mut dyn Includer,
    pub sources: &'a mut SourceMap,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub errors: usize,
    pub symbols: Interner,
    /// No `List`, which writes to all its room: for an engine's headers that is a fifth of the time.
    pub output: Vec<Token>,
    pub directives: Vec<Directive>,
    pub exported: Vec<ExportedMacro>,
    pub macros: Macros,
    pub files: Files,
    /// Expanded tokens that wait to be scanned again, the next one last.
    pub pending: List<Token>,
    /// How many macros and arguments are being expanded.
    pub depth: usize,
    /// How many tokens expansion has moved.
    pub work: usize,
    /// The value of `__FILE__`.
    pub source_number: u32,
}

/// The state of one pass over one file.
pub(super) struct Scan<'t> {
    pub lexer: Lexer<'t>,
    /// The file's index in [`Files`].
    pub file: usize,
    pub conditionals: Vec<Conditional>,
    /// Whether no token or directive has been met yet.
    pub untouched: bool,
}

/// An open `#if`.
pub(super) struct Conditional {
    pub loc: Loc,
    /// Whether none of its remaining branches can be chosen.
    pub settled: bool,
    pub else_loc: Option<Loc>,
    /// The macro that it tests, if it may be an include guard.
    pub guard: Option<Symbol>,
}

pub(super) struct Macro {
    /// Where its name was defined.
    pub loc: Loc,
    /// `None` for a macro that takes no parentheses.
    pub parameters: Option<Vec<Symbol>>,
    pub body: Vec<Token>,
    /// Whether the body has a `##`.
    pub pastes: bool,
}

/// What a name means to the preprocessor.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    /// The name has not been met, and may be predefined. Looking only then leaves nothing to do at
    /// start-up.
    Unseen,
    Plain,
    Line,
    File,
    /// An index into [`Macros::definitions`].
    Macro(u32),
    /// The same, while the macro is being expanded.
    Expanding(u32),
}

#[derive(Default)]
pub(super) struct Macros {
    /// Indexed by symbol.
    pub meanings: List<Meaning>,
    pub definitions: Vec<Rc<Macro>>,
}

impl Preprocessor<'_> {
    /// How many more tokens may be given.
    pub(super) fn room(&self) -> usize {
        MAX_TOKENS.saturating_sub(self.output.len())
    }

    /// Preprocesses the rest of a file, and returns the place of its end.
    pub(super) fn scan(&mut self, scan: &mut Scan<'_>) -> Result<Loc, Stop> {
        let mut room = self.room();
        loop {
            // Nearly every token stays, so it is written to its place at once.
            let token = scan.lexer.next_inlined(&mut self.symbols);
            self.output.push(token);
            let is_plain = match token.kind {
                TokenKind::Identifier => !self.is_macro(token.symbol),
                TokenKind::End | TokenKind::Hash | TokenKind::HashHash | TokenKind::Invalid => {
                    false
                }
                _ => true,
            };
            if is_plain && room > 0 {
                room -= 1;
                scan.untouched = false;
                continue;
            }
            let token = self.output.pop().expect("the token");
            match token.kind {
                _ if is_plain => return Err(self.too_many_tokens(token.loc)),
                TokenKind::End => return self.end_of_file(scan, token.loc),
                TokenKind::Identifier => self.expand_to_output(token, &mut scan.lexer)?,
                TokenKind::Hash if token.flags & STARTS_LINE != 0 => {
                    self.directive(scan, token.loc)?
                }
                _ => self.stray(token)?,
            }
            scan.untouched = false;
            room = self.room();
        }
    }

    fn end_of_file(&mut self, scan: &Scan<'_>, end: Loc) -> Result<Loc, Stop> {
        if let Some(comment) = scan.lexer.open_comment {
            return Err(self.fatal(Diagnostic::error(
                comment,
                "this comment is never closed with `*/`",
            )));
        }
        if let Some(open) = scan.conditionals.last() {
            let error = Diagnostic::error(end, "the file ends without `#endif`");
            return Err(self.fatal(error.with_label(open.loc, "this conditional is still open")));
        }
        Ok(end)
    }

    /// Reports a token that means nothing outside a directive.
    pub(super) fn stray(&mut self, token: Token) -> Result<(), Stop> {
        let text = token.text(&self.symbols);
        let message = match text.chars().next().unwrap_or_default() {
            '#' if token.kind == TokenKind::Hash => {
                "`#` starts a directive only at the start of a line".to_owned()
            }
            '#' => "`##` joins tokens only in the body of a macro".to_owned(),
            '"' => "this string is not closed on its line".to_owned(),
            '\\' => {
                "stray `\\`: it continues a line only when nothing follows it, not even a space"
                    .to_owned()
            }
            char::REPLACEMENT_CHARACTER => {
                "a byte that is not ASCII is allowed only in a comment".to_owned()
            }
            other if other.is_ascii_graphic() => {
                format!(
                    "the character `{other}` is not part of {}",
                    self.dialect.name()
                )
            }
            other => format!(
                "the character U+{:04X} is allowed only in a comment",
                u32::from(other)
            ),
        };
        self.error(token.loc, message)
    }

    pub(super) fn too_many_tokens(&mut self, loc: Loc) -> Stop {
        self.fatal(Diagnostic::error(
            loc,
            "the shader is over the limit of 4 million tokens after expansion",
        ))
    }

    /// Reports an error and carries on, unless there have been too many.
    pub(super) fn report(&mut self, error: Diagnostic) -> Result<(), Stop> {
        let stop = self.fatal(error);
        if self.errors < MAX_ERRORS {
            Ok(())
        } else {
            Err(stop)
        }
    }

    pub(super) fn error(
        &mut self,
        span: impl Into<Span>,
        message: impl Into<String>,
    ) -> Result<(), Stop> {
        self.report(Diagnostic::error(span, message))
    }

    pub(super) fn fatal(&mut self, error: Diagnostic) -> Stop {
        self.diagnostics.push(error);
        self.errors += 1;
        Stop
    }

    /// The tokens up to the end of a directive's line, and then [`TokenKind::End`].
    pub(super) fn rest_of_line(&mut self, lexer: &mut Lexer<'_>) -> Result<Vec<Token>, Stop> {
        let mut line = Vec::with_capacity(32);
        let mut room = MAX_TOKENS;
        loop {
            let token = lexer.next(&mut self.symbols);
            line.push(token);
            match token.kind {
                TokenKind::End => return Ok(line),
                _ if room == 0 => return Err(self.too_many_tokens(token.loc)),
                _ => room -= 1,
            }
        }
    }

    pub(super) fn describe(&self, token: Token) -> String {
        token.describe(&self.symbols)
    }

    pub(super) fn expected(&self, what: &str, found: Token) -> Diagnostic {
        found.unexpected(what, &self.symbols)
    }

    #[inline(always)]
    pub(super) fn word(&self, token: Token) -> &str {
        token.word(&self.symbols)
    }

    pub(super) fn line_of(&self, loc: Loc) -> u32 {
        self.sources
            .position(loc)
            .map_or(1, |position| position.line)
    }

    pub(super) fn number_token(&mut self, value: u32, loc: Loc) -> Token {
        Token::new(
            TokenKind::Number,
            self.symbols.intern(&value.to_string()),
            loc,
        )
    }
}
