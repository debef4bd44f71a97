//! A parser's place among the tokens.

use shaderkiln_ir::source::{Loc, Span};

use crate::preprocess::{Token, TokenKind};
use crate::symbol::Symbol;

/// Reads tokens in order, with any look-ahead.
pub struct Cursor {
    /// Ends with `End`, which is never passed.
    tokens: Box<[Token]>,
    at: usize,
}

impl Cursor {
    /// A cursor at the first of `tokens`, of which the last is [`TokenKind::End`].
    pub fn new(tokens: Vec<Token>) -> Cursor {
        Cursor {
            tokens: tokens.into_boxed_slice(),
            at: 0,
        }
    }

    /// The current token.
    #[inline(always)]
    pub fn token(&self) -> Token {
        self.tokens[self.at]
    }

    /// The kind of the current token.
    #[inline(always)]
    pub fn peek(&self) -> TokenKind {
        self.tokens[self.at].kind
    }

    /// The token `distance` after the current one.
    pub fn token_ahead(&self, distance: usize) -> Token {
        let at = self.at + distance;
        self.tokens[if at < self.tokens.len() {
            at
        } else {
            self.tokens.len() - 1
        }]
    }

    /// Where the current token is.
    #[inline(always)]
    pub fn loc(&self) -> Loc {
        self.tokens[self.at].loc
    }

    /// The index of the current token.
    #[inline(always)]
    pub fn position(&self) -> usize {
        self.at
    }

    /// The index of the last token.
    pub fn end_position(&self) -> usize {
        self.tokens.len() - 1
    }

    /// Goes to the token at `position`.
    pub fn seek(&mut self, position: usize) {
        self.at = position;
    }

    /// Where the last token that was read is.
    #[inline(always)]
    pub fn last_loc(&self) -> Loc {
        self.tokens[if self.at > 0 { self.at - 1 } else { 0 }].loc
    }

    /// The tokens from `first` to the last one read.
    #[inline(always)]
    pub fn since(&self, first: Loc) -> Span {
        Span {
            first,
            last: self.last_loc(),
        }
    }

    /// Gives the current token, and moves past it.
    #[inline(always)]
    pub fn advance(&mut self) -> Token {
        let token = self.token();
        if !matches!(token.kind, TokenKind::End) {
            self.at += 1;
        }
        token
    }

    /// Moves past the current token if it is of this `kind`, and tells whether it was.
    #[inline(always)]
    pub fn eat(&mut self, kind: TokenKind) -> bool {
        let found = self.peek() as u8 == kind as u8;
        if found {
            self.at += 1;
        }
        found
    }

    /// Whether the identifier `symbol` is anywhere in the shader.
    pub fn mentions(&self, symbol: Symbol) -> bool {
        self.tokens
            .iter()
            .any(|token| token.kind == TokenKind::Identifier && token.symbol == symbol)
    }

    /// The distance past the bracketed group at `distance`, if one starts there.
    pub fn skip_group(&self, mut distance: usize, opener: TokenKind, closer: TokenKind) -> usize {
        if self.token_ahead(distance).kind != opener {
            return distance;
        }
        let mut depth = 0;
        // A `>` within parentheses is an operator, and closes nothing.
        let mut parentheses = 0;
        loop {
            match self.token_ahead(distance).kind {
                TokenKind::End | TokenKind::Semicolon => return distance,
                kind if kind == opener && parentheses == 0 => depth += 1,
                kind if kind == closer && parentheses == 0 => depth -= 1,
                TokenKind::LeftParen => parentheses += 1,
                TokenKind::RightParen => parentheses -= 1,
                _ => {}
            }
            distance += 1;
            if depth == 0 {
                return distance;
            }
        }
    }
}
