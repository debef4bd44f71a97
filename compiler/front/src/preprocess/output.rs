//! What preprocessing gives, and its form as text, which compiles to the same shader and reports
//! the same lines.

use std::fmt::Write;

use shaderkiln_ir::source::{Loc, Position, SourceMap};

use super::dialect::Directive;
use super::outline::Outline;
use super::token::{SPACED, Token, TokenKind};
use crate::scope::Name;
use crate::symbol::Interner;

/// A macro, as it would expand at the end of the shader.
#[derive(Clone, Debug)]
pub struct ExportedMacro {
    /// Its name, where it is defined.
    pub name: Name,
    /// Its expansion, and then [`TokenKind::End`].
    pub tokens: Vec<Token>,
}

/// A shader's tokens after preprocessing.
#[derive(Clone, Debug)]
pub struct Preprocessed {
    /// The tokens; the last is [`TokenKind::End`].
    pub tokens: Vec<Token>,
    /// The text of every symbol in them.
    pub symbols: Interner,
    /// The directives that are the parser's business.
    pub directives: Vec<Directive>,
    /// Empty, except for an editor.
    pub outline: Outline,
    /// The macros that the dialect [asked for](super::Dialect::exported_names).
    pub exported: Vec<ExportedMacro>,
    /// Whether there was an error. The tokens are then of use only to an editor, and may stop
    /// short.
    pub has_errors: bool,
}

/// A longer gap becomes a `#line`.
const MOST_BLANK_LINES: u32 = 8;

struct Printer<'a> {
    shader: &'a Preprocessed,
    line_numbers_next: bool,
    text: String,
    /// The file name and line that a reader of `text` has reached.
    name: &'a str,
    line: u32,
    /// The last token on the current line.
    previous: Option<Token>,
    /// The furthest place in the source so far.
    furthest: Option<Position<'a>>,
}

impl Preprocessed {
    /// The shader as text, with no macros, conditionals, includes or comments. It starts with
    /// `heading`: whole lines, for the directives that the dialect kept to itself.
    pub fn to_text(&self, sources: &SourceMap, heading: &str, line_numbers_next: bool) -> String {
        let name = sources
            .position(Loc::NONE)
            .map_or("", |position| sources.name(position.file));
        let mut printer = Printer {
            shader: self,
            line_numbers_next,
            text: heading.to_owned(),
            name,
            line: 1 + heading.lines().count() as u32,
            previous: None,
            furthest: None,
        };
        let mut directives = self.directives.iter().peekable();
        for (index, &token) in self.tokens.iter().enumerate() {
            while let Some(directive) = directives.next_if(|it| it.position == index) {
                printer.start_line();
                sources
                    .position(directive.loc)
                    .inspect(|&position| printer.move_to(position, true));
                printer.directive(directive);
            }
            if token.kind != TokenKind::End {
                sources
                    .position(token.loc)
                    .inspect(|&position| printer.move_to(position, false));
                printer.token(token);
            }
        }
        printer.start_line();
        printer.text
    }
}

impl<'a> Printer<'a> {
    fn end_line(&mut self) {
        self.text.push('\n');
        self.line = self.line.saturating_add(1);
        self.previous = None;
    }

    fn start_line(&mut self) {
        if self.previous.is_some() {
            self.end_line();
        }
    }

    fn move_to(&mut self, position: Position<'a>, is_directive: bool) {
        // A macro's body and arguments come in any order; only going forwards starts a new line.
        let same_pass = self
            .furthest
            .filter(|furthest| furthest.included_at == position.included_at);
        if same_pass.is_some_and(|furthest| position.offset <= furthest.offset) {
            return;
        }
        self.furthest = Some(position);
        let gap = position
            .line
            .checked_sub(self.line)
            .filter(|_| position.name == self.name);
        match gap {
            Some(gap @ ..=MOST_BLANK_LINES) => (0..gap).for_each(|_| self.end_line()),
            _ => {
                self.start_line();
                let number = position
                    .line
                    .saturating_sub(u32::from(!self.line_numbers_next));
                let _ = write!(self.text, "#line {number}");
                if position.name != self.name {
                    let name = position
                        .name
                        .replace('\\', "\\\\")
                        .replace(['"', '\n', '\r'], "?");
                    let _ = write!(self.text, " \"{name}\"");
                }
                self.end_line();
                self.name = position.name;
                self.line = position.line;
            }
        }
        if self.previous.is_none() && !is_directive {
            self.text += &" ".repeat(position.column.min(80) as usize - 1);
        }
    }

    fn token(&mut self, token: Token) {
        use TokenKind::*;
        let symbols = &self.shader.symbols;
        if let Some(previous) = self.previous {
            let were_adjacent = previous.loc.0 as usize + previous.text(symbols).len()
                == token.loc.0 as usize
                && previous.kind != token.kind;
            let never_joins = |kind| {
                matches!(
                    kind,
                    LeftParen | RightParen | LeftBracket | RightBracket | Comma | Semicolon
                )
            };
            if token.flags & SPACED != 0
                || !(were_adjacent || never_joins(previous.kind) || never_joins(token.kind))
            {
                self.text.push(' ');
            }
        }
        token.write(symbols, &mut self.text);
        self.previous = Some(token);
    }

    fn directive(&mut self, directive: &Directive) {
        let _ = write!(self.text, "#{} ", directive.name);
        // No directive that we know has a stray character, and a backslash would swallow the next
        // line.
        if directive
            .words
            .iter()
            .all(|word| word.kind != TokenKind::Invalid)
        {
            for &word in &directive.words {
                self.token(word);
            }
        }
        self.end_line();
    }
}
