//! Tokens, as the parser receives them.

use shaderkiln_ir::source::{Diagnostic, Loc};

use crate::symbol::{Interner, Symbol};

/// The symbol of a token whose kind says everything: the empty string, which is interned first.
pub(super) const NO_SYMBOL: Symbol = Symbol(0);

/// White space or a comment comes before the token.
pub(super) const SPACED: u8 = 1;
/// The token is the first on its line.
pub(super) const STARTS_LINE: u8 = 2;
/// The token names a macro but was met inside that macro's own expansion, so it is never expanded.
pub(super) const PAINTED: u8 = 4;

/// One token. Keywords are identifiers here.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// The spelling of an identifier or a number; for a string, the text between the quotes with
    /// its escapes as written.
    pub symbol: Symbol,
    /// Where it starts.
    pub loc: Loc,
    pub(super) flags: u8,
    /// Which parameter a [`TokenKind::Parameter`] is.
    pub(super) parameter: u16,
}

impl Token {
    /// A token that was not read from a file.
    pub fn new(kind: TokenKind, symbol: Symbol, loc: Loc) -> Token {
        Token {
            kind,
            symbol,
            loc,
            flags: SPACED,
            parameter: 0,
        }
    }

    /// The token's text; that of a string has no quotes.
    pub fn text<'a>(&self, symbols: &'a Interner) -> &'a str {
        use TokenKind::{Identifier, Invalid, Number, String};
        match self.kind {
            Identifier | Number | String | Invalid => symbols.text(self.symbol),
            kind => kind.spelling(),
        }
    }

    /// The spelling of an identifier, and nothing for any other token.
    pub fn word<'a>(&self, symbols: &'a Interner) -> &'a str {
        match self.kind {
            TokenKind::Identifier => symbols.text(self.symbol),
            _ => "",
        }
    }

    /// A token of a directive, for "found ..." in a message.
    pub fn describe(&self, symbols: &Interner) -> String {
        match self.kind {
            TokenKind::End => "the end of the line".to_owned(),
            TokenKind::String => "a string".to_owned(),
            _ => format!("`{}`", self.text(symbols)),
        }
    }

    /// The error for finding this token in a directive, in place of `what`.
    pub fn unexpected(&self, what: &str, symbols: &Interner) -> Diagnostic {
        let found = self.describe(symbols);
        Diagnostic::error(self.loc, format!("expected {what}, found {found}"))
    }

    /// Appends the token as source text.
    pub fn write(&self, symbols: &Interner, text: &mut String) {
        let quote = if self.kind == TokenKind::String {
            "\""
        } else {
            ""
        };
        *text += quote;
        *text += self.text(symbols);
        *text += quote;
    }
}

macro_rules! token_kinds {
    ($($(#[$doc:meta])* $name:ident $spelling:literal,)*) => {
        /// The kind of a [`Token`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum TokenKind {
            $(#[doc = $spelling] #[doc = ""] $(#[$doc])* $name,)*
        }

        impl TokenKind {
            /// The punctuation itself, or a description of the other kinds.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(TokenKind::$name => $spelling,)*
                }
            }
        }
    };
}

token_kinds! {
    Identifier "identifier",
    /// With its suffix, and not yet checked.
    Number "number",
    String "string",
    End "end of file",
    LeftParen "(",
    RightParen ")",
    LeftBracket "[",
    RightBracket "]",
    LeftBrace "{",
    RightBrace "}",
    Dot ".",
    Comma ",",
    Colon ":",
    Semicolon ";",
    Question "?",
    Assign "=",
    Plus "+",
    Minus "-",
    Star "*",
    Slash "/",
    Percent "%",
    Bang "!",
    Tilde "~",
    Less "<",
    Greater ">",
    LessEqual "<=",
    GreaterEqual ">=",
    Equal "==",
    NotEqual "!=",
    Ampersand "&",
    Pipe "|",
    Caret "^",
    AndAnd "&&",
    OrOr "||",
    XorXor "^^",
    ShiftLeft "<<",
    ShiftRight ">>",
    Increment "++",
    Decrement "--",
    PlusAssign "+=",
    MinusAssign "-=",
    StarAssign "*=",
    SlashAssign "/=",
    PercentAssign "%=",
    AmpersandAssign "&=",
    PipeAssign "|=",
    CaretAssign "^=",
    ShiftLeftAssign "<<=",
    ShiftRightAssign ">>=",
    /// This kind and those below never leave the preprocessor.
    Hash "#",
    HashHash "##",
    /// An error only if it is not skipped.
    Invalid "stray character",
    Parameter "macro parameter",
    /// Follows a macro's expansion, and lets the macro be expanded again.
    MacroEnd "end of macro",
}
