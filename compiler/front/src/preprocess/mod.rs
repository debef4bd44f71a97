//! The preprocessor: source files in, one flat list of tokens out.
//!
//! It is C++'s, less what a [`Dialect`] changes. It does no I/O: files come through an
//! [`Includer`]. Time and memory are bounded by its limits, whatever the input.

mod condition;
mod dialect;
mod directive;
mod expand;
mod exported;
mod files;
mod include;
mod lexer;
mod macros;
mod outline;
mod output;
mod spliced;
mod state;
mod text;
mod token;

use std::path::Path;
use std::sync::Arc;

use shaderkiln_ir::lean::List;
use shaderkiln_ir::source::{Diagnostic, FileText, Loc, SourceMap};

pub use self::dialect::{Dialect, Directive, Host, Integer};
use self::files::Files;
pub use self::files::{Includer, Unresolved};
pub use self::lexer::token_length;
pub use self::outline::{MacroDefinition, MacroMention, Outline, written_tokens};
pub use self::output::{ExportedMacro, Preprocessed};
use self::state::{Macros, Preprocessor};
pub use self::text::{MAX_SOURCE_BYTES, Text};
use self::token::NO_SYMBOL;
pub use self::token::{Token, TokenKind};
use crate::symbol::Interner;

/// The shader to preprocess.
pub struct Input<'a> {
    /// The main file's path, which names it in messages and anchors its includes.
    pub path: &'a Path,
    /// The main file.
    pub text: Arc<Text>,
    /// Macros to define first, each a name (with its parameters, if any) and a body.
    pub defines: &'a [(String, String)],
    /// Text that is read first, after any opening directive.
    pub preamble: &'a str,
    /// Finds and reads included files.
    pub includer: &'a mut dyn Includer,
}

/// Preprocesses a shader, adding its files to `sources`.
pub fn preprocess(
    input: Input<'_>,
    dialect: &mut dyn Dialect,
    sources: &mut SourceMap,
    diagnostics: &mut Vec<Diagnostic>,
) -> Preprocessed {
    let mut symbols = Interner::new();
    symbols.intern("");
    let mut preprocessor = Preprocessor {
        dialect,
        defines: input.defines,
        preamble: input.preamble,
        is_editor: input.includer.is_editor(),
        outline: Outline::default(),
        includer: input.includer,
        sources,
        diagnostics,
        errors: 0,
        symbols,
        output: Vec::with_capacity(input.text.length().min(1 << 20) / 2 + 1),
        directives: Vec::new(),
        exported: Vec::new(),
        macros: Macros::default(),
        files: Files::default(),
        pending: List::default(),
        depth: 0,
        work: 0,
        source_number: 0,
    };
    let end = preprocessor
        .main_file(input.path, input.text)
        .unwrap_or(Loc::NONE);
    let mut tokens = preprocessor.output;
    tokens.push(Token::new(TokenKind::End, NO_SYMBOL, end));
    Preprocessed {
        tokens,
        symbols: preprocessor.symbols,
        directives: preprocessor.directives,
        outline: preprocessor.outline,
        exported: preprocessor.exported,
        has_errors: preprocessor.errors > 0,
    }
}
