//! Bytes to tokens.
//!
//! This is the hottest loop of an unoptimised build, so it indexes slices and calls next to
//! nothing. Line continuations are cut out beforehand, and the text ends in line feeds, so that no
//! scan within a line has to test for the end.

#![allow(
    clippy::manual_is_ascii_check,
    reason = "a call for each byte when unoptimised"
)]

use shaderkiln_ir::source::Loc;

use super::spliced::Spliced;
use super::token::{NO_SYMBOL, SPACED, STARTS_LINE, Token, TokenKind};
use crate::symbol::{Interner, Symbol, extend_key};

/// Whether a byte can be part of an identifier.
static IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = (byte as u8).is_ascii_alphanumeric() || byte as u8 == b'_';
        byte += 1;
    }
    table
};

/// Whether a byte may be white space, or start a comment.
static MAY_BE_BLANK: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = byte as u8 <= b' ' || byte as u8 == b'/';
        byte += 1;
    }
    table
};

/// Whether a byte may end a line, or start a comment or a string.
static ENDS_PLAIN_TEXT: [bool; 256] = {
    let mut table = [false; 256];
    table[b'\n' as usize] = true;
    table[b'\r' as usize] = true;
    table[b'/' as usize] = true;
    table[b'"' as usize] = true;
    table
};

/// A directive that opens, divides or closes a conditional.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Branch {
    If,
    Ifdef,
    Ifndef,
    Elif,
    Else,
    Endif,
}

impl Branch {
    pub fn from_name(name: &str) -> Option<Branch> {
        Some(match name.as_bytes() {
            b"if" => Branch::If,
            b"ifdef" => Branch::Ifdef,
            b"ifndef" => Branch::Ifndef,
            b"elif" => Branch::Elif,
            b"else" => Branch::Else,
            b"endif" => Branch::Endif,
            _ => return None,
        })
    }
}

/// Skipping from the end of a conditional directive's line, at `from`, next meets one at `to`.
pub(super) struct Shortcut {
    pub from: usize,
    pub to: usize,
}

/// A position in a [`Spliced`] text.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'t> {
    text: &'t [u8],
    end: usize,
    at: usize,
    /// The continuations that are not yet behind, and the offset of the first.
    cuts: &'t [(usize, usize)],
    next_cut: usize,
    /// The place of the text's first byte, and the bytes cut out before `at`.
    base: usize,
    removed: usize,
    /// Those that are not yet behind, in order.
    pub shortcuts: &'t [Shortcut],
    /// The flags of the next token so far.
    flags: u8,
    /// Whether the end of the line reads as [`TokenKind::End`].
    pub in_directive: bool,
    /// A `/*` that ran to the end of the text.
    pub open_comment: Option<Loc>,
}

impl<'t> Lexer<'t> {
    pub fn new(spliced: &'t Spliced, base: Loc) -> Lexer<'t> {
        Lexer {
            text: &spliced.text,
            end: spliced.kept().len(),
            at: 0,
            cuts: &spliced.cuts,
            next_cut: spliced.cuts[0].0,
            base: base.0 as usize,
            removed: 0,
            shortcuts: &[],
            flags: STARTS_LINE,
            in_directive: false,
            open_comment: None,
        }
    }

    /// Where the next byte is in the spliced text.
    pub fn offset(&self) -> usize {
        self.at
    }

    /// The place of the next byte.
    #[inline(always)]
    pub fn loc(&mut self) -> Loc {
        if self.next_cut <= self.at {
            self.pass_cuts();
        }
        Loc((self.base + self.removed + self.at) as u32)
    }

    #[cold]
    fn pass_cuts(&mut self) {
        while self.cuts[0].0 <= self.at {
            self.removed = self.cuts[0].1;
            self.cuts = &self.cuts[1..];
        }
        self.next_cut = self.cuts[0].0;
    }

    /// Moves past white space and comments.
    fn skip_blanks(&mut self) {
        let text = self.text;
        let mut at = self.at;
        loop {
            // Indentation would otherwise take a jump through a table for each byte.
            while text[at] == b' ' {
                at += 1;
            }
            match text[at] {
                b'\t' | 0x0b | 0x0c => at += 1,
                b'\n' | b'\r' if !self.in_directive && at < self.end => {
                    self.flags |= STARTS_LINE;
                    at += 1;
                }
                b'/' if text[at + 1] == b'/' || text[at + 1] == b'*' => at = self.skip_comment(at),
                _ => break,
            }
        }
        if at != self.at {
            self.flags |= SPACED;
            self.at = at;
        }
    }

    /// The offset just after the comment at `start`.
    fn skip_comment(&mut self, start: usize) -> usize {
        let text = self.text;
        let end = self.end;
        let mut at = start + 2;
        if text[start + 1] == b'/' {
            while text[at] != b'\n' && text[at] != b'\r' {
                at += 1;
            }
            return at;
        }
        while at < end {
            if text[at] == b'*' && text[at + 1] == b'/' {
                return at + 2;
            }
            at += 1;
        }
        self.open_comment = Some(Lexer { at: start, ..*self }.loc());
        end
    }

    /// The next token. At the end of the text, or of a directive's line, it is [`TokenKind::End`]
    /// again and again.
    pub fn next(&mut self, symbols: &mut Interner) -> Token {
        self.next_inlined(symbols)
    }

    /// The same, for the one loop that reads most tokens.
    #[inline(always)]
    pub fn next_inlined(&mut self, symbols: &mut Interner) -> Token {
        let text = self.text;
        // Most tokens follow the last one at once, or after one space.
        if text[self.at] == b' ' {
            self.at += 1;
            self.flags |= SPACED;
        }
        if MAY_BE_BLANK[text[self.at] as usize] {
            self.skip_blanks();
        }
        let loc = self.loc();
        let start = self.at;
        let mut at = start + 1;
        let mut symbol = NO_SYMBOL;
        let first = text[start];
        let kind = if first <= b'9'
            && (first >= b'0' || (first == b'.' && matches!(text[at], b'0'..=b'9')))
        {
            let end = number_end(text, start);
            let mut key = first as u64;
            while at < end {
                key = extend_key(key, text[at]);
                at += 1;
            }
            symbol = symbols.intern_keyed(text, start, key, (at - start) as u32);
            TokenKind::Number
        } else if IS_WORD[first as usize] {
            let mut key = first as u64;
            let mut byte = text[at];
            while IS_WORD[byte as usize] {
                key = extend_key(key, byte);
                at += 1;
                byte = text[at];
            }
            symbol = symbols.intern_keyed(text, start, key, (at - start) as u32);
            TokenKind::Identifier
        } else {
            let (mut kind, length) = punctuation(first, text[at], text[at + 1]);
            at = start + length;
            if let TokenKind::Invalid = kind {
                (kind, symbol) = self.string_or_stray(symbols);
                at = self.at;
            }
            kind
        };
        let flags = self.flags;
        self.flags = 0;
        self.at = at;
        Token {
            kind,
            symbol,
            loc,
            flags,
            parameter: 0,
        }
    }

    #[cold]
    fn string_or_stray(&mut self, symbols: &mut Interner) -> (TokenKind, Symbol) {
        let start = self.at;
        // A character in single quotes is a number, for the language to take or refuse.
        let character = match self.text[start..] {
            [b'\'', b'\\', b' '..=b'~', b'\'', ..] => Some(start + 4),
            [b'\'', b' '..=b'[' | b']'..=b'~', b'\'', ..] => Some(start + 3),
            _ => None,
        };
        let (kind, bytes) = match string_end(self.text, start) {
            _ if character.is_some() => {
                self.at = character.unwrap_or(start);
                (TokenKind::Number, &self.text[start..self.at])
            }
            Ok(end) => {
                self.at = end;
                (TokenKind::String, &self.text[start + 1..end - 1])
            }
            Err(end) => {
                self.at = end;
                while self.text[self.at] & 0xc0 == 0x80 {
                    self.at += 1;
                }
                (TokenKind::Invalid, &self.text[start..self.at])
            }
        };
        (kind, symbols.intern(&String::from_utf8_lossy(bytes)))
    }

    /// Whether the next token starts with `byte`.
    pub fn next_starts_with(&mut self, byte: u8) -> bool {
        self.skip_blanks();
        self.text[self.at] == byte
    }

    /// Whether only white space and comments are left.
    pub fn is_finished(&mut self) -> bool {
        self.skip_blanks();
        self.at >= self.end
    }

    /// Reads `"name"` or `<name>`, in which neither escapes nor comments count: the name, and
    /// whether it is quoted.
    pub fn header_name(&mut self) -> Option<(&'t [u8], bool)> {
        let quoted = self.next_starts_with(b'"');
        if !quoted && !self.next_starts_with(b'<') {
            return None;
        }
        let close = if quoted { b'"' } else { b'>' };
        let rest = &self.text[self.at + 1..];
        let length = rest
            .iter()
            .position(|byte| [close, b'\n', b'\r'].contains(byte))?;
        self.at += length + 1 + usize::from(rest[length] == close);
        (rest[length] == close).then_some((&rest[..length], quoted))
    }

    /// Moves to the end of the line without making tokens.
    pub fn skip_line(&mut self) {
        let text = self.text;
        let mut at = self.at;
        loop {
            // Skipped tables can be most of a shader's source, so they go eight bytes a step.
            let ends = &ENDS_PLAIN_TEXT;
            let mut rest = &text[at..];
            while let [a, b, c, d, e, f, g, h, ref later @ ..] = *rest
                && !(ends[a as usize] | ends[b as usize] | ends[c as usize] | ends[d as usize])
                && !(ends[e as usize] | ends[f as usize] | ends[g as usize] | ends[h as usize])
            {
                rest = later;
            }
            at = text.len() - rest.len();
            while !ends[text[at] as usize] {
                at += 1;
            }
            match text[at] {
                b'\n' | b'\r' => break,
                b'/' if text[at + 1] == b'/' || text[at + 1] == b'*' => at = self.skip_comment(at),
                b'"' => {
                    let (Ok(end) | Err(end)) = string_end(text, at);
                    at = end;
                }
                _ => at += 1,
            }
        }
        self.at = at;
    }

    /// Moves to the `#` of a directive, passing no conditional one. False if it comes to the end of
    /// the text.
    pub fn skip_to_directive(&mut self) -> bool {
        self.skip_line();
        while let [shortcut, rest @ ..] = self.shortcuts
            && shortcut.from <= self.at
        {
            self.shortcuts = rest;
            if shortcut.from == self.at {
                self.at = shortcut.to;
                return true;
            }
        }
        loop {
            self.skip_blanks();
            if self.at >= self.end || self.text[self.at] == b'#' {
                return self.at < self.end;
            }
            self.skip_line();
        }
    }

    /// Reads the `#` that [`Lexer::skip_to_directive`] found, and gives the directive's name. In
    /// skipped text any number of `#` count as one, since published shaders have `##else`.
    pub fn skipped_directive_name(&mut self, symbols: &mut Interner) -> Token {
        let mut token = self.next(symbols);
        self.in_directive = true;
        while matches!(token.kind, TokenKind::Hash | TokenKind::HashHash) {
            token = self.next(symbols);
        }
        token
    }

    /// The place of the line after the directive just read.
    pub fn next_line(&self) -> Loc {
        let length = if self.text[self.at..].starts_with(b"\r\n") {
            2
        } else {
            1
        };
        let at = self.end.min(self.at + length);
        // Not `loc` at `at` itself, which would pass a continuation that opens the next line.
        Loc(Lexer {
            at: self.at,
            ..*self
        }
        .loc()
        .0 + (at - self.at) as u32)
    }
}

/// The end of the string at `start`; or as an error, the end of the stray character or unclosed
/// string there.
fn string_end(text: &[u8], start: usize) -> Result<usize, usize> {
    let mut at = start + 1;
    if text[start] != b'"' {
        return Err(at);
    }
    loop {
        match text[at] {
            b'"' => return Ok(at + 1),
            b'\n' | b'\r' => return Err(at),
            b'\\' if matches!(text[at + 1], b'"' | b'\\') => at += 2,
            _ => at += 1,
        }
    }
}

/// Unlike in C, a number ends at a second dot, as in `1.0.xxx`, and `0x1e+2` is a sum.
fn number_end(text: &[u8], start: usize) -> usize {
    let mut at = start;
    while matches!(text[at], b'0'..=b'9') {
        at += 1;
    }
    if text[at] == b'.' {
        at += 1;
        while matches!(text[at], b'0'..=b'9') {
            at += 1;
        }
    }
    if text[at] | 0x20 == b'e' && (text[at + 1] == b'+' || text[at + 1] == b'-') {
        at += 2;
    }
    while IS_WORD[text[at] as usize] {
        at += 1;
    }
    at
}

/// The punctuation that starts with these three bytes, and its length.
#[inline(always)]
fn punctuation(first: u8, second: u8, third: u8) -> (TokenKind, usize) {
    use TokenKind::*;
    match (first, second) {
        (b'(', _) => (LeftParen, 1),
        (b')', _) => (RightParen, 1),
        (b'[', _) => (LeftBracket, 1),
        (b']', _) => (RightBracket, 1),
        (b'{', _) => (LeftBrace, 1),
        (b'}', _) => (RightBrace, 1),
        (b'.', _) => (Dot, 1),
        (b',', _) => (Comma, 1),
        (b':', _) => (Colon, 1),
        (b';', _) => (Semicolon, 1),
        (b'?', _) => (Question, 1),
        (b'~', _) => (Tilde, 1),
        (b'=', b'=') => (Equal, 2),
        (b'=', _) => (Assign, 1),
        (b'!', b'=') => (NotEqual, 2),
        (b'!', _) => (Bang, 1),
        (b'+', b'+') => (Increment, 2),
        (b'+', b'=') => (PlusAssign, 2),
        (b'+', _) => (Plus, 1),
        (b'-', b'-') => (Decrement, 2),
        (b'-', b'=') => (MinusAssign, 2),
        (b'-', _) => (Minus, 1),
        (b'*', b'=') => (StarAssign, 2),
        (b'*', _) => (Star, 1),
        (b'/', b'=') => (SlashAssign, 2),
        (b'/', _) => (Slash, 1),
        (b'%', b'=') => (PercentAssign, 2),
        (b'%', _) => (Percent, 1),
        (b'<', b'<') if third == b'=' => (ShiftLeftAssign, 3),
        (b'<', b'<') => (ShiftLeft, 2),
        (b'<', b'=') => (LessEqual, 2),
        (b'<', _) => (Less, 1),
        (b'>', b'>') if third == b'=' => (ShiftRightAssign, 3),
        (b'>', b'>') => (ShiftRight, 2),
        (b'>', b'=') => (GreaterEqual, 2),
        (b'>', _) => (Greater, 1),
        (b'&', b'&') => (AndAnd, 2),
        (b'&', b'=') => (AmpersandAssign, 2),
        (b'&', _) => (Ampersand, 1),
        (b'|', b'|') => (OrOr, 2),
        (b'|', b'=') => (PipeAssign, 2),
        (b'|', _) => (Pipe, 1),
        (b'^', b'^') => (XorXor, 2),
        (b'^', b'=') => (CaretAssign, 2),
        (b'^', _) => (Caret, 1),
        (b'#', b'#') => (HashHash, 2),
        (b'#', _) => (Hash, 1),
        (b'\n' | b'\r', _) => (End, 0),
        _ => (Invalid, 1),
    }
}

/// The length in bytes of the token that `line` starts with, for underlining it.
pub fn token_length(line: &[u8]) -> usize {
    let spliced = Spliced::new(line.to_vec());
    let mut lexer = Lexer::new(&spliced, Loc(0));
    lexer.next(&mut Interner::new());
    lexer.at
}

#[test]
fn a_skipped_line_ends_alike_at_any_alignment() {
    for before in 0..20 {
        for middle in ["", "/", "/*\n*/", "\"/*\"", "\"", "// /*"] {
            for line_end in ["\n", "\r", ""] {
                let line = format!("{}{middle}{}", "x".repeat(before), "y".repeat(19 - before));
                let next = if line_end.is_empty() {
                    ""
                } else {
                    "/* zzzzzzzz */"
                };
                let spliced = Spliced::new([&line, line_end, next].concat().into_bytes());
                let mut lexer = Lexer::new(&spliced, Loc(0));
                lexer.skip_line();
                assert_eq!(lexer.offset(), line.len(), "{line:?}");
            }
        }
    }
}
