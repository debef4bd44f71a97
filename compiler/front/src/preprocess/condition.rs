//! `#if` and its kin, and the integer expressions that they and `#line` take.

use shaderkiln_ir::source::{Diagnostic, Loc};

use super::dialect::Integer;
use super::lexer::{Branch, Lexer};
use super::state::{Conditional, MAX_NESTING, Preprocessor, Scan, Stop};
use super::token::{Token, TokenKind};
use crate::symbol::Symbol;

impl From<bool> for Integer {
    fn from(truth: bool) -> Integer {
        Integer {
            bits: truth.into(),
            unsigned: false,
        }
    }
}

impl Preprocessor<'_> {
    /// Carries out a conditional directive, and skips text until a branch is chosen or the
    /// conditional is closed.
    pub(super) fn conditional(
        &mut self,
        scan: &mut Scan<'_>,
        branch: Branch,
        name: Token,
    ) -> Result<(), Stop> {
        if self.branch(scan, branch, name)? {
            return Ok(());
        }
        let outer = scan.conditionals.len();
        // Whether the last line read is a directive of this conditional itself.
        let mut starts_branch = true;
        loop {
            if std::mem::take(&mut starts_branch) && self.is_editor {
                let start = scan.lexer.next_line();
                self.outline.skipped.push(start..start);
            }
            scan.lexer.in_directive = false;
            let has_more = scan.lexer.skip_to_directive();
            if self.is_editor
                && let Some(skipped) = self.outline.skipped.last_mut()
            {
                skipped.end = scan.lexer.loc();
            }
            if !has_more {
                return Ok(());
            }
            let name = scan.lexer.skipped_directive_name(&mut self.symbols);
            match Branch::from_name(self.word(name)) {
                Some(Branch::If | Branch::Ifdef | Branch::Ifndef) => {
                    self.open(scan, name.loc, true, None)?
                }
                Some(branch) => {
                    let is_outer = scan.conditionals.len() == outer;
                    if self.branch(scan, branch, name)? && is_outer {
                        return Ok(());
                    }
                    starts_branch = is_outer;
                }
                None => {}
            }
        }
    }

    fn open(
        &mut self,
        scan: &mut Scan<'_>,
        loc: Loc,
        settled: bool,
        guard: Option<Symbol>,
    ) -> Result<(), Stop> {
        if scan.conditionals.len() == MAX_NESTING {
            let message = format!("conditionals are nested over the limit of {MAX_NESTING} deep");
            return Err(self.fatal(Diagnostic::error(loc, message)));
        }
        scan.conditionals.push(Conditional {
            loc,
            settled,
            else_loc: None,
            guard,
        });
        Ok(())
    }

    /// Reads one conditional directive. True if it chooses the text after it, or closes the
    /// conditional.
    fn branch(&mut self, scan: &mut Scan<'_>, branch: Branch, name: Token) -> Result<bool, Stop> {
        let line = self.rest_of_line(&mut scan.lexer)?;
        if self.is_editor {
            for &token in &line {
                self.outline_mention(token);
            }
        }
        if let Branch::If | Branch::Ifdef | Branch::Ifndef = branch {
            let chosen = match branch {
                Branch::If => self.condition(&line, &mut scan.lexer)?,
                _ if line[0].kind != TokenKind::Identifier => {
                    self.report(self.expected("a macro name", line[0]))?;
                    false
                }
                _ => {
                    self.expect_end(
                        line[1],
                        if branch == Branch::Ifdef {
                            "#ifdef"
                        } else {
                            "#ifndef"
                        },
                    )?;
                    self.is_macro(line[0].symbol) == (branch == Branch::Ifdef)
                }
            };
            let guard = if scan.untouched {
                self.guard_of(branch, &line)
            } else {
                None
            };
            self.open(scan, name.loc, chosen, guard)?;
            return Ok(chosen);
        }

        let Some(mut open) = scan.conditionals.pop() else {
            self.error(
                name.loc,
                format!("`#{}` has no `#if` before it in this file", self.word(name)),
            )?;
            return Ok(true);
        };
        if branch == Branch::Endif {
            scan.lexer.in_directive = false;
            if open.guard.is_some() && scan.lexer.is_finished() {
                self.files.set_guard(scan.file, open.guard);
            }
            self.expect_end(line[0], "#endif")?;
            return Ok(true);
        }
        if let Some(earlier) = open.else_loc {
            let error = Diagnostic::error(
                name.loc,
                format!("`#{}` cannot follow `#else`", self.word(name)),
            );
            self.report(error.with_label(earlier, "the `#else` is here"))?;
        }
        if branch == Branch::Else {
            open.else_loc = Some(name.loc);
            self.expect_end(line[0], "#else")?;
        }
        let chosen =
            !open.settled && (branch == Branch::Else || self.condition(&line, &mut scan.lexer)?);
        scan.conditionals.push(Conditional {
            settled: open.settled || chosen,
            guard: None,
            ..open
        });
        Ok(chosen)
    }

    /// The `X` of `#ifndef X`, `#if !defined X` or `#if !defined(X)`.
    fn guard_of(&self, branch: Branch, line: &[Token]) -> Option<Symbol> {
        let operand = match (branch, line) {
            (Branch::Ifndef, [name, _]) => return Some(name.symbol),
            (Branch::If, [not, word, operand @ ..])
                if not.kind == TokenKind::Bang && self.word(*word) == "defined" =>
            {
                operand
            }
            _ => return None,
        };
        defined_operand(operand)
            .ok()
            .filter(|(_, length)| length + 1 == operand.len())
            .map(|(name, _)| name)
    }

    /// The truth of the line of an `#if` or `#elif`; false after an error.
    fn condition(&mut self, line: &[Token], lexer: &mut Lexer<'_>) -> Result<bool, Stop> {
        // The operands of `defined` must not be expanded, so those go first.
        let mut tokens = Vec::with_capacity(line.len());
        let mut at = 0;
        while at < line.len() {
            let mut token = line[at];
            at += 1;
            if self.word(token) == "defined" {
                let (name, length) = match defined_operand(&line[at..]) {
                    Ok(operand) => operand,
                    Err((what, found)) => {
                        return self.report(self.expected(what, found)).map(|()| false);
                    }
                };
                let truth = if self.is_macro(name) { "1" } else { "0" };
                token = Token::new(TokenKind::Number, self.symbols.intern(truth), token.loc);
                at += length;
            }
            tokens.push(token);
        }
        let tokens = self.expand_line(&tokens, lexer)?;
        let mut rest = tokens.as_slice();
        match self.expression(&mut rest) {
            Ok(value) if rest[0].kind == TokenKind::End => return Ok(value.bits != 0),
            Ok(_) if rest[0].kind == TokenKind::Question => self.error(
                rest[0].loc,
                format!("`#if` has no `?:` in {}", self.dialect.name()),
            )?,
            Ok(_) => self.report(self.expected("an operator or the end of the line", rest[0]))?,
            Err(error) => self.report(error)?,
        }
        Ok(false)
    }

    /// Expands a directive's line, which ends with [`TokenKind::End`] before and after.
    pub(super) fn expand_line(
        &mut self,
        line: &[Token],
        lexer: &mut Lexer<'_>,
    ) -> Result<Vec<Token>, Stop> {
        let mut tokens = self.expand_alone(&line[..line.len() - 1], lexer)?;
        tokens.push(line[line.len() - 1]);
        Ok(tokens)
    }

    /// Evaluates the expression that `tokens` starts with, and moves past it.
    pub(super) fn expression(&self, tokens: &mut &[Token]) -> Result<Integer, Diagnostic> {
        self.choice(tokens, true, 0)
    }

    /// An expression, which may be `a ? b : c` if the dialect has that.
    fn choice(
        &self,
        tokens: &mut &[Token],
        live: bool,
        depth: usize,
    ) -> Result<Integer, Diagnostic> {
        let condition = self.binary(tokens, 1, live, depth)?;
        if tokens[0].kind != TokenKind::Question || !self.dialect.has_cpp_conditions() {
            return Ok(condition);
        }
        let holds = condition.bits != 0;
        *tokens = &tokens[1..];
        let first = self.choice(tokens, live && holds, depth + 1)?;
        if tokens[0].kind != TokenKind::Colon {
            return Err(self.expected("`:`", tokens[0]));
        }
        *tokens = &tokens[1..];
        let second = self.choice(tokens, live && !holds, depth + 1)?;
        Ok(Integer {
            bits: if holds { first.bits } else { second.bits },
            unsigned: first.unsigned || second.unsigned,
        })
    }

    /// How many bits the dialect's arithmetic has.
    fn width(&self) -> u32 {
        if self.dialect.has_cpp_conditions() {
            64
        } else {
            32
        }
    }

    /// `live` is false on the side of `&&` or `||` that does not count, where only the syntax can
    /// be wrong.
    fn binary(
        &self,
        tokens: &mut &[Token],
        lowest: u8,
        live: bool,
        depth: usize,
    ) -> Result<Integer, Diagnostic> {
        let mut left = self.unary(tokens, live, depth)?;
        loop {
            let operator = tokens[0];
            let level = precedence(operator.kind);
            if level < lowest {
                return Ok(left);
            }
            *tokens = &tokens[1..];
            let decided = match operator.kind {
                TokenKind::AndAnd => left.bits == 0,
                TokenKind::OrOr => left.bits != 0,
                _ => false,
            };
            let right = self.binary(tokens, level + 1, live && !decided, depth)?;
            left = match apply(operator.kind, left, right, self.width()) {
                Some(value) => value,
                None if live => {
                    return Err(Diagnostic::error(
                        operator.loc,
                        "division by zero in a directive",
                    ));
                }
                None => left,
            };
        }
    }

    fn unary(
        &self,
        tokens: &mut &[Token],
        live: bool,
        depth: usize,
    ) -> Result<Integer, Diagnostic> {
        use TokenKind::{Bang, Identifier, LeftParen, Minus, Plus, RightParen, Tilde};
        let token = tokens[0];
        let error = |message: String| Err(Diagnostic::error(token.loc, message));
        if depth > MAX_NESTING {
            return error(format!(
                "the expression is nested over the limit of {MAX_NESTING} deep"
            ));
        }
        if token.kind != TokenKind::End {
            *tokens = &tokens[1..];
        }
        match token.kind {
            TokenKind::Number => match self.dialect.integer(token.text(&self.symbols)) {
                Ok(value) => value.ok_or_else(|| {
                    self.expected(&format!("a {}-bit integer", self.width()), token)
                }),
                Err(message) => error(message),
            },
            Identifier if self.word(token) == "defined" => {
                error("`defined` cannot come from a macro".to_owned())
            }
            Identifier if self.word(token) == "true" && self.dialect.has_cpp_conditions() => {
                Ok(true.into())
            }
            Identifier => match self.dialect.undefined_name(self.word(token)) {
                Some(message) if live => error(message),
                _ => Ok(false.into()),
            },
            Plus | Minus | Tilde | Bang => {
                let value = self.unary(tokens, live, depth + 1)?;
                Ok(match token.kind {
                    Minus => Integer {
                        bits: wrapped(value.bits.wrapping_neg(), self.width()),
                        ..value
                    },
                    Tilde => Integer {
                        bits: !value.bits,
                        ..value
                    },
                    Bang => (value.bits == 0).into(),
                    _ => value,
                })
            }
            LeftParen => {
                let value = self.choice(tokens, live, depth + 1)?;
                if tokens[0].kind != RightParen {
                    return Err(self.expected("`)`", tokens[0]));
                }
                *tokens = &tokens[1..];
                Ok(value)
            }
            _ => Err(self.expected("an integer expression", token)),
        }
    }
}

/// The macro that `defined` asks about and the tokens that say so, or what was expected and what
/// was found.
fn defined_operand(tokens: &[Token]) -> Result<(Symbol, usize), (&'static str, Token)> {
    let parenthesised = tokens[0].kind == TokenKind::LeftParen;
    let name = tokens[usize::from(parenthesised)];
    match name.kind {
        TokenKind::Identifier if !parenthesised => Ok((name.symbol, 1)),
        TokenKind::Identifier if tokens[2].kind == TokenKind::RightParen => Ok((name.symbol, 3)),
        TokenKind::Identifier => Err(("`)`", tokens[2])),
        _ => Err(("a macro name after `defined`", name)),
    }
}

/// 0 for a token that is no binary operator.
fn precedence(kind: TokenKind) -> u8 {
    use TokenKind::*;
    match kind {
        OrOr => 1,
        AndAnd => 2,
        Pipe => 3,
        Caret => 4,
        Ampersand => 5,
        Equal | NotEqual => 6,
        Less | Greater | LessEqual | GreaterEqual => 7,
        ShiftLeft | ShiftRight => 8,
        Plus | Minus => 9,
        Star | Slash | Percent => 10,
        _ => 0,
    }
}

/// The lowest `width` of `bits`, sign-extended.
fn wrapped(bits: i64, width: u32) -> i64 {
    bits << (64 - width) >> (64 - width)
}

/// `None` for a division by zero.
fn apply(operator: TokenKind, left: Integer, right: Integer, width: u32) -> Option<Integer> {
    use TokenKind::*;
    let unsigned = left.unsigned || (right.unsigned && !matches!(operator, ShiftLeft | ShiftRight));
    let widen = |value: Integer| {
        if unsigned {
            i128::from(value.bits as u64 & (u64::MAX >> (64 - width)))
        } else {
            i128::from(value.bits)
        }
    };
    let a = widen(left);
    let b = widen(right);
    let result = match operator {
        OrOr => return Some((a != 0 || b != 0).into()),
        AndAnd => return Some((a != 0 && b != 0).into()),
        Equal => return Some((a == b).into()),
        NotEqual => return Some((a != b).into()),
        Less => return Some((a < b).into()),
        Greater => return Some((a > b).into()),
        LessEqual => return Some((a <= b).into()),
        GreaterEqual => return Some((a >= b).into()),
        Pipe => a | b,
        Caret => a ^ b,
        Ampersand => a & b,
        ShiftLeft => a << (b & i128::from(width - 1)),
        ShiftRight => a >> (b & i128::from(width - 1)),
        Plus => a + b,
        Minus => a - b,
        Star => a.wrapping_mul(b),
        Slash => a.checked_div(b)?,
        _ => a.checked_rem(b)?,
    };
    Some(Integer {
        bits: wrapped(result as i64, width),
        unsigned,
    })
}
