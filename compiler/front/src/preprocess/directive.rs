//! Dispatches directives, carries out `#line` and `#error`, and hands the dialect its own.

use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::{Diagnostic, Loc, closest_name};

use super::dialect::{Dialect, Directive, Host};
use super::lexer::{Branch, Lexer};
use super::state::{Preprocessor, Scan, Stop};
use super::token::{SPACED, Token, TokenKind};

/// The directives of every dialect.
const NAMES: &str = "define undef if ifdef ifndef elif else endif error pragma line include";

impl Preprocessor<'_> {
    /// Carries out the directive whose `#`, at `hash`, has just been read.
    pub(super) fn directive(&mut self, scan: &mut Scan<'_>, hash: Loc) -> Result<(), Stop> {
        scan.lexer.in_directive = true;
        let name = scan.lexer.next(&mut self.symbols);
        if let Some(branch) = Branch::from_name(self.word(name)) {
            self.conditional(scan, branch, name)?;
        } else if self.word(name) == "include" {
            self.include(scan, name.loc)?;
        } else if name.kind != TokenKind::End {
            let line = self.rest_of_line(&mut scan.lexer)?;
            match self.word(name) {
                "define" => self.define(line)?,
                "undef" => self.undefine(&line)?,
                "line" => self.line(&line, &mut scan.lexer)?,
                "pragma" if self.word(line[0]) == "once" => self.include_only_once(scan.file),
                "pragma" => self.hand_over("pragma", line, hash)?,
                "error" => self.error(
                    hash,
                    format!("#error {}", self.spell(&line[..line.len() - 1])).trim_end(),
                )?,
                _ => self.other_directive(name, line, hash)?,
            }
        }
        scan.lexer.in_directive = false;
        Ok(())
    }

    pub(super) fn expect_end(&mut self, token: Token, directive: &str) -> Result<(), Stop> {
        match token.kind {
            TokenKind::End => Ok(()),
            _ => self.report(self.expected(&format!("the end of the `{directive}` line"), token)),
        }
    }

    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.flags & SPACED != 0 && !text.is_empty() {
                text.push(' ');
            }
            token.write(&self.symbols, &mut text);
        }
        text
    }

    /// `#line number`, then perhaps a source string's number or a file name in quotes.
    fn line(&mut self, line: &[Token], lexer: &mut Lexer<'_>) -> Result<(), Stop> {
        let tokens = self.expand_line(line, lexer)?;
        let mut rest = tokens.as_slice();
        let natural = |rest: &mut &[Token]| {
            let loc = rest[0].loc;
            let value = i32::try_from(self.expression(rest)?.bits)
                .map_err(|_| Diagnostic::error(loc, "the number is too large for `#line`"))?;
            u32::try_from(value)
                .map_err(|_| Diagnostic::error(loc, "`#line` cannot take a negative number"))
        };
        let parsed = natural(&mut rest).and_then(|number| match rest[0].kind {
            TokenKind::End | TokenKind::String => Ok((number, self.source_number)),
            _ => Ok((number, natural(&mut rest)?)),
        });
        let number;
        (number, self.source_number) = match parsed {
            Ok(numbers) => numbers,
            Err(error) => return self.report(error),
        };
        let name = (rest[0].kind == TokenKind::String)
            .then(|| self.symbols.text(rest[0].symbol).replace("\\\\", "\\"));
        let number = number + u32::from(!self.dialect.line_numbers_next());
        self.sources
            .remap_lines(lexer.next_line(), number, name.as_deref());
        self.expect_end(rest[usize::from(name.is_some())], "#line")
    }

    /// A directive that is the dialect's, or nobody's.
    fn other_directive(&mut self, name: Token, line: Vec<Token>, hash: Loc) -> Result<(), Stop> {
        let word = self.word(name);
        let own = self.dialect.directive_names();
        let opening = self.dialect.opening_directive();
        if let Some(known) = own.iter().find(|known| **known == word) {
            return self.hand_over(known, line, hash);
        }
        if opening == Some(word) {
            let message = format!("`#{word}` must come once, before everything but comments");
            return self.error(name.loc, message);
        }
        let mut error = Diagnostic::error(
            name.loc,
            format!("unknown directive {}", self.describe(name)),
        );
        let names = NAMES.split(' ').chain(own.iter().copied()).chain(opening);
        if let Some(meant) = closest_name(word, names) {
            error = error.with_help(format!("did you mean `#{meant}`?"));
        }
        self.report(error)
    }

    fn hand_over(&mut self, name: &'static str, words: Vec<Token>, loc: Loc) -> Result<(), Stop> {
        let mut directive = Directive {
            name,
            words,
            loc,
            position: self.output.len(),
        };
        match self.ask(|dialect, host| dialect.directive(&mut directive, host)) {
            Ok(true) => {
                directive.words.pop();
                directive.words.shrink_to_fit();
                self.directives.push(directive);
                Ok(())
            }
            Ok(false) => Ok(()),
            Err(error) => self.report(error),
        }
    }

    /// Gives the dialect its opening directive, if the main file starts with that.
    pub(super) fn open_shader(&mut self, lexer: &mut Lexer<'_>) -> Result<(), Stop> {
        let mut ahead = *lexer;
        let first = ahead.next(&mut self.symbols);
        let mut line = None;
        if first.kind == TokenKind::Hash {
            ahead.in_directive = true;
            let name = ahead.next(&mut self.symbols);
            if self.dialect.opening_directive() == Some(self.word(name)) {
                line = Some(self.rest_of_line(&mut ahead)?);
                *lexer = ahead;
                lexer.in_directive = false;
            }
        }
        let opened = self.ask(|dialect, host| dialect.open(first.loc, line.as_deref(), host));
        opened.map_err(|error| self.fatal(error))
    }

    /// Puts a question to the dialect, and does what it asks of its host meanwhile.
    fn ask<T>(&mut self, question: impl FnOnce(&mut dyn Dialect, &mut Host) -> T) -> T {
        let mut host = Host {
            symbols: &self.symbols,
            sources: self.sources,
            found: Vec::new(),
            changed: Vec::new(),
        };
        let answer = question(self.dialect, &mut host);
        let Host { found, changed, .. } = host;
        self.errors += found.iter().filter(|message| message.is_error()).count();
        self.diagnostics.push_each(found);
        for name in changed {
            self.forget(name);
        }
        answer
    }
}
