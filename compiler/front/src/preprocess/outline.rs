//! What the preprocessor consumes, and so the parser never sees: macros, includes and skipped text.
//! It is recorded only for an editor.

use std::ops::Range;

use shaderkiln_ir::source::{FileId, Loc};

use super::lexer::Lexer;
use super::spliced::Spliced;
use super::token::TokenKind;
use crate::scope::Name;
use crate::symbol::{Interner, Symbol};

/// The directives and macros of one shader.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Each `#define` that took effect, in order.
    pub macros: Vec<MacroDefinition>,
    /// Each other place where a name is taken as a macro's.
    pub mentions: Vec<MacroMention>,
    /// The text that conditionals have ruled out, each from the start of a line to a `#`.
    pub skipped: Vec<Range<Loc>>,
    /// The file name of each `#include`, and the file that it means.
    pub includes: Vec<(Loc, FileId)>,
    /// Each pass over a file, and the place of its first byte in that pass.
    pub passes: Vec<(FileId, Loc)>,
}

/// A `#define`.
#[derive(Clone, Debug)]
pub struct MacroDefinition {
    /// The macro's name.
    pub name: Name,
    /// `None` if it takes no parentheses.
    pub parameters: Option<Vec<Symbol>>,
}

/// A macro that is expanded, tested or undefined.
#[derive(Clone, Copy, Debug)]
pub struct MacroMention {
    /// The name, and its place.
    pub name: Name,
    /// Where it was defined: [`Loc::NONE`] if it is predefined, and `None` if it is no macro there.
    pub definition: Option<Loc>,
}

/// The kind and the bytes of each token of `text` as it is written, with no directive carried out.
pub fn written_tokens(text: &[u8]) -> Vec<(TokenKind, Range<usize>)> {
    let spliced = Spliced::new(text.to_vec());
    let mut lexer = Lexer::new(&spliced, Loc(0));
    let mut symbols = Interner::new();
    let mut tokens = Vec::new();
    loop {
        let token = lexer.next(&mut symbols);
        if token.kind == TokenKind::End {
            return tokens;
        }
        tokens.push((token.kind, token.loc.0 as usize..lexer.loc().0 as usize));
    }
}
