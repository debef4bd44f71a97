//! Macro expansion.
//!
//! A macro's replacement is pushed on a stack of pending tokens, over a [`TokenKind::MacroEnd`],
//! and is scanned again from there. Until that marker is popped the macro is not expanded again. An
//! argument, or the line of a directive, is expanded on its own over a [`TokenKind::End`], which
//! stops a call from reaching past it.

use shaderkiln_ir::source::{Diagnostic, Loc};

use super::lexer::Lexer;
use super::spliced::Spliced;
use super::state::{MAX_NESTING, MAX_TOKENS, Macro, Meaning, Preprocessor, Stop};
use super::token::{NO_SYMBOL, PAINTED, SPACED, STARTS_LINE, Token, TokenKind};

/// Bounds the time spent on macros that expand to little or nothing, but take many steps to do so.
const MAX_WORK: usize = 5 * MAX_TOKENS;

/// The arguments of one call, end to end: argument `n` runs from `bounds[n]` to `bounds[n + 1]`.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    bounds: Vec<usize>,
}

impl Arguments {
    fn get(&self, parameter: Token) -> &[Token] {
        let bounds = self.bounds.as_slice();
        let index = parameter.parameter as usize;
        &self.tokens[bounds[index]..bounds[index + 1]]
    }
}

/// Gives the tokens of a macro's body their places in one expansion.
#[derive(Clone, Copy)]
struct Placement {
    body: u32,
    expansion: Option<Loc>,
    call: Loc,
}

impl Placement {
    #[inline(always)]
    fn place(self, mut token: Token) -> Token {
        token.loc = match self.expansion {
            Some(start) => Loc(start.0 + (token.loc.0 - self.body)),
            None => self.call,
        };
        token
    }
}

impl Preprocessor<'_> {
    /// Expands the macro `name` of the running text into the output.
    pub(super) fn expand_to_output(
        &mut self,
        name: Token,
        lexer: &mut Lexer<'_>,
    ) -> Result<(), Stop> {
        self.pending.push(name);
        self.rescan(lexer, true)
    }

    /// Expands `tokens` with no regard to what follows them.
    pub(super) fn expand_alone(
        &mut self,
        tokens: &[Token],
        lexer: &mut Lexer<'_>,
    ) -> Result<Vec<Token>, Stop> {
        // They pass through the end of the output.
        let start = self.output.len();
        self.pending
            .push(Token::new(TokenKind::End, NO_SYMBOL, Loc::NONE));
        self.push_pending(tokens);
        let result = self.rescan(lexer, false);
        let expanded = self.output[start..].to_vec();
        self.output.truncate(start);
        result.map(|()| expanded)
    }

    fn push_pending(&mut self, tokens: &[Token]) {
        let mut at = tokens.len();
        while at > 0 {
            at -= 1;
            self.pending.push(tokens[at]);
        }
    }

    /// Moves pending tokens to the output, expanding macros, until there are none or a
    /// [`TokenKind::End`] is popped.
    fn rescan(&mut self, lexer: &mut Lexer<'_>, is_final: bool) -> Result<(), Stop> {
        let mut room = self.room();
        while let Some(mut token) = self.pending.pop() {
            match token.kind {
                TokenKind::End => break,
                TokenKind::MacroEnd => {
                    self.leave(token);
                    continue;
                }
                TokenKind::Hash | TokenKind::HashHash | TokenKind::Invalid if is_final => {
                    self.stray(token)?
                }
                TokenKind::Identifier if token.flags & PAINTED == 0 => match self
                    .meaning(token.symbol)
                {
                    Meaning::Macro(index) if self.enter(token, index, lexer)? => continue,
                    Meaning::Expanding(_) => token.flags |= PAINTED,
                    Meaning::Line => token = self.number_token(self.line_of(token.loc), token.loc),
                    Meaning::File => token = self.number_token(self.source_number, token.loc),
                    _ => {}
                },
                _ => {}
            }
            if room == 0 {
                return Err(self.too_many_tokens(self.sources.call_site(token.loc)));
            }
            room -= 1;
            self.output.push(token);
        }
        Ok(())
    }

    fn leave(&mut self, marker: Token) {
        let meaning = &mut self.macros.meanings[marker.symbol.index()];
        if let Meaning::Expanding(index) = *meaning {
            *meaning = Meaning::Macro(index);
        }
        self.depth -= 1;
    }

    /// Replaces a use of a macro by its body. False if the macro takes arguments and no `(`
    /// follows.
    fn enter(&mut self, name: Token, index: u32, lexer: &mut Lexer<'_>) -> Result<bool, Stop> {
        let definition = self.macros.definitions[index as usize].clone();
        let definition = &*definition;
        if self.is_editor && (definition.parameters.is_none() || self.sees_left_paren(lexer)) {
            self.outline_mention(name);
        }
        let arguments = match &definition.parameters {
            Some(_) if !self.take_left_paren(lexer) => return Ok(false),
            Some(parameters) => {
                Some(self.collect_arguments(name, definition, parameters.len(), lexer)?)
            }
            None if definition.pastes => Some(Arguments::default()),
            None => None,
        };
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let message = format!("macros are nested over the limit of {MAX_NESTING} deep");
            return Err(self.fatal(Diagnostic::error(self.sources.call_site(name.loc), message)));
        }

        let body = definition.body.as_slice();
        let mut placement = Placement {
            body: 0,
            expansion: None,
            call: name.loc,
        };
        if let ([first, ..], [.., last], 1..) = (body, body, definition.loc.0) {
            placement.body = first.loc.0;
            placement.expansion =
                self.sources
                    .expand(first.loc, last.loc.0 - first.loc.0 + 1, name.loc);
        }
        let marker = Token {
            kind: TokenKind::MacroEnd,
            ..name
        };
        self.spend(body.len() + 1, name.loc)?;
        if let Some(arguments) = arguments {
            let replacement = self.substitute(body, &arguments, placement, lexer)?;
            self.pending.push(marker);
            self.push_pending(&replacement);
        } else {
            self.pending.push(marker);
            let mut at = body.len();
            while at > 0 {
                at -= 1;
                self.pending.push(placement.place(body[at]));
            }
        }
        if let Some(first) = self.pending.last_mut() {
            first.flags = first.flags & PAINTED | name.flags & SPACED;
        }
        self.macros.meanings[name.symbol.index()] = Meaning::Expanding(index);
        Ok(true)
    }

    fn spend(&mut self, work: usize, loc: Loc) -> Result<(), Stop> {
        self.work += work;
        if self.work <= MAX_WORK {
            return Ok(());
        }
        let message = "expanding macros is over the limit of 20 million steps";
        Err(self.fatal(Diagnostic::error(self.sources.call_site(loc), message)))
    }

    fn sees_left_paren(&self, lexer: &mut Lexer<'_>) -> bool {
        let mut pending = self.pending.iter().rev();
        match pending.find(|token| token.kind != TokenKind::MacroEnd) {
            Some(token) => token.kind == TokenKind::LeftParen,
            None => lexer.next_starts_with(b'('),
        }
    }

    fn take_left_paren(&mut self, lexer: &mut Lexer<'_>) -> bool {
        while let Some(token) = self.pending.pop() {
            match token.kind {
                TokenKind::MacroEnd => self.leave(token),
                TokenKind::LeftParen => return true,
                _ => {
                    self.pending.push(token);
                    return false;
                }
            }
        }
        let found = lexer.next_starts_with(b'(');
        if found {
            lexer.next(&mut self.symbols);
        }
        found
    }

    /// Reads a call's arguments, unexpanded, up to its closing parenthesis.
    fn collect_arguments(
        &mut self,
        name: Token,
        definition: &Macro,
        wanted: usize,
        lexer: &mut Lexer<'_>,
    ) -> Result<Arguments, Stop> {
        let mut tokens = Vec::with_capacity(16);
        let mut bounds = Vec::with_capacity(wanted + 2);
        bounds.push(0);
        let mut open = 0;
        let mut room = MAX_TOKENS;
        let last = definition.parameters.as_deref().and_then(<[_]>::last);
        let is_variadic = self.dialect.has_variadic_macros()
            && last.is_some_and(|&it| self.symbols.text(it) == super::macros::VARIADIC);
        loop {
            let mut token = match self.pending.pop() {
                Some(token) => token,
                None => lexer.next(&mut self.symbols),
            };
            if room == 0 {
                return Err(self.too_many_tokens(name.loc));
            }
            room -= 1;
            match token.kind {
                TokenKind::MacroEnd => {
                    self.leave(token);
                    continue;
                }
                TokenKind::Comma if open == 0 && !(is_variadic && bounds.len() == wanted) => {
                    bounds.push(tokens.len());
                    continue;
                }
                TokenKind::RightParen if open == 0 => break,
                TokenKind::RightParen => open -= 1,
                TokenKind::LeftParen => open += 1,
                TokenKind::Identifier
                    if matches!(self.meaning(token.symbol), Meaning::Expanding(_)) =>
                {
                    token.flags |= PAINTED;
                }
                TokenKind::End => {
                    let message = format!(
                        "the arguments of the macro `{}` are never closed with `)`",
                        self.word(name)
                    );
                    return Err(self.fatal(Diagnostic::error(name.loc, message)));
                }
                TokenKind::Hash if token.flags & STARTS_LINE != 0 => {
                    let error = Diagnostic::error(
                        token.loc,
                        "a directive cannot stand among a macro's arguments",
                    );
                    return Err(self.fatal(error.with_label(name.loc, "the call starts here")));
                }
                _ => {}
            }
            tokens.push(token);
        }
        if is_variadic && bounds.len() + 1 == wanted {
            bounds.push(tokens.len());
        }
        let given = if wanted == 0 && tokens.is_empty() && bounds.len() == 1 {
            0
        } else {
            bounds.len()
        };
        if given != wanted {
            let plural = if wanted == 1 { "" } else { "s" };
            let message = format!(
                "the macro `{}` takes {wanted} argument{plural}, not {given}",
                self.word(name)
            );
            return Err(self.fatal(
                Diagnostic::error(name.loc, message).with_label(definition.loc, "defined here"),
            ));
        }
        bounds.push(tokens.len());
        self.spend(tokens.len(), name.loc)?;
        Ok(Arguments { tokens, bounds })
    }

    /// A macro's body with its parameters replaced, and `#` and `##` carried out.
    fn substitute(
        &mut self,
        body: &[Token],
        arguments: &Arguments,
        placement: Placement,
        lexer: &mut Lexer<'_>,
    ) -> Result<Vec<Token>, Stop> {
        let mut result = Vec::with_capacity(body.len() + arguments.tokens.len());
        let mut expanded: Vec<Option<Vec<Token>>> = Vec::new();
        // Where a `##` waits for its right side, and whether its left side was an empty argument.
        let mut paste = None;
        let mut left_is_empty = false;
        let mut at = 0;
        while at < body.len() {
            let token = placement.place(body[at]);
            at += 1;
            let following = if at < body.len() {
                body[at].kind
            } else {
                TokenKind::End
            };
            let is_pasted = matches!((paste, following), (Some(_), _) | (_, TokenKind::HashHash));
            let single;
            let piece: &[Token] = match (token.kind, following) {
                (TokenKind::HashHash, _) if at == 1 || at == body.len() => {
                    return Err(self.fatal(Diagnostic::error(
                        token.loc,
                        "`##` needs a token on each side",
                    )));
                }
                (TokenKind::HashHash, _) => {
                    paste = Some(token.loc);
                    continue;
                }
                (TokenKind::Hash, TokenKind::Parameter) => {
                    single = [self.stringify(arguments.get(body[at]), token.loc)?];
                    at += 1;
                    &single
                }
                (TokenKind::Parameter, _)
                    if is_pasted || !self.has_macros(arguments.get(token)) =>
                {
                    arguments.get(token)
                }
                (TokenKind::Parameter, _) => {
                    expanded.resize(arguments.bounds.len(), None);
                    match &mut expanded[token.parameter as usize] {
                        Some(tokens) => tokens,
                        slot => slot.insert(self.expand_alone(arguments.get(token), lexer)?),
                    }
                }
                _ if !is_pasted => {
                    result.push(token);
                    continue;
                }
                _ => {
                    single = [token];
                    &single
                }
            };
            self.spend(piece.len().max(arguments.bounds.len() / 16), token.loc)?;
            let joins = paste.take().filter(|_| !left_is_empty);
            left_is_empty = piece.is_empty() && joins.is_none();
            if let [first, rest @ ..] = piece {
                match (joins, result.last_mut()) {
                    (Some(loc), Some(left)) => *left = self.paste(*left, *first, loc)?,
                    _ => result.push(Token {
                        flags: first.flags & PAINTED | token.flags & SPACED,
                        ..*first
                    }),
                }
                result.extend_from_slice(rest);
            }
        }
        Ok(result)
    }

    fn has_macros(&mut self, tokens: &[Token]) -> bool {
        let mut at = 0;
        while at < tokens.len() {
            if matches!(tokens[at].kind, TokenKind::Identifier) && self.is_macro(tokens[at].symbol)
            {
                break;
            }
            at += 1;
        }
        self.work += at;
        at < tokens.len()
    }

    fn paste(&mut self, left: Token, right: Token, operator: Loc) -> Result<Token, Stop> {
        let mut text = String::new();
        left.write(&self.symbols, &mut text);
        right.write(&self.symbols, &mut text);
        self.spend(text.len(), operator)?;
        let spliced = Spliced::new(text.as_bytes().to_vec());
        let mut lexer = Lexer::new(&spliced, Loc::NONE);
        let joined = lexer.next(&mut self.symbols);
        if joined.kind == TokenKind::End || lexer.loc().0 as usize != text.len() {
            let left = self.describe(left);
            let right = self.describe(right);
            let message = format!("joining {left} and {right} with `##` does not make one token");
            return Err(self.fatal(Diagnostic::error(operator, message)));
        }
        Ok(Token {
            loc: left.loc,
            flags: left.flags & SPACED,
            ..joined
        })
    }

    fn stringify(&mut self, argument: &[Token], loc: Loc) -> Result<Token, Stop> {
        let mut text = String::new();
        let mut spelling = String::new();
        for token in argument {
            if token.flags & SPACED != 0 && !text.is_empty() {
                text.push(' ');
            }
            spelling.clear();
            token.write(&self.symbols, &mut spelling);
            self.spend(spelling.len(), loc)?;
            text.push_str(&spelling.replace('\\', "\\\\").replace('"', "\\\""));
        }
        Ok(Token::new(
            TokenKind::String,
            self.symbols.intern(&text),
            loc,
        ))
    }
}
