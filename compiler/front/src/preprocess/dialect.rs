//! What the preprocessor leaves to a language.

use shaderkiln_ir::source::{Diagnostic, Loc, SourceMap};

use super::token::Token;
use crate::symbol::Interner;

/// A language's part in preprocessing. The defaults are C89's. It may keep state: what a directive
/// tells it can change its later answers.
pub trait Dialect {
    /// The language's name, for messages.
    fn name(&self) -> &'static str;

    /// The value of a number in `#if` or `#line`: `None` unless it is an integer that fits. The
    /// error says why `text` is no number at all.
    fn integer(&self, text: &str) -> Result<Option<Integer>, String>;

    /// The directive that may come only first in the main file, where it goes to
    /// [`open`](Dialect::open).
    fn opening_directive(&self) -> Option<&'static str> {
        None
    }

    /// Begins the shader, whose first token is at `start`. `line` is what follows the name of the
    /// opening directive, if that is there, and ends with the token `End`. An error ends
    /// preprocessing.
    fn open(
        &mut self,
        _start: Loc,
        _line: Option<&[Token]>,
        _host: &mut Host,
    ) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// The names of the language's own directives.
    fn directive_names(&self) -> &'static [&'static str] {
        &[]
    }

    /// Checks one of those, or a `#pragma` other than `once`, and tells whether the parser gets it.
    /// Here its words end with the token `End`.
    fn directive(
        &mut self,
        _directive: &mut Directive,
        _host: &mut Host,
    ) -> Result<bool, Diagnostic> {
        Ok(true)
    }

    /// The value of `name`, if it is a predefined macro. It is asked once for each name that the
    /// shader uses, so a long list costs nothing at start-up.
    fn predefined(&self, _name: &str) -> Option<u32> {
        None
    }

    /// Why `name` cannot be defined or undefined, if it cannot.
    fn reserved(&self, _name: &str) -> Option<&'static str> {
        None
    }

    /// The error for `name` in an `#if`, where it is no macro, unless that means 0.
    fn undefined_name(&self, _name: &str) -> Option<String> {
        None
    }

    /// Whether `#if` is C++'s: it has `true` and `?:`, and works in 64 bits. Otherwise it has
    /// neither, and works in 32.
    fn has_cpp_conditions(&self) -> bool {
        false
    }

    /// Whether a macro's last parameter may be `...`.
    fn has_variadic_macros(&self) -> bool {
        false
    }

    /// Whether defining a macro again, differently, is only a warning.
    fn allows_redefinition(&self) -> bool {
        false
    }

    /// The macros to keep for [export](crate::export::Exports::names).
    fn exported_names(&self) -> &[String] {
        &[]
    }

    /// Whether `#line n` numbers the next line `n`, and not `n + 1`.
    fn line_numbers_next(&self) -> bool {
        true
    }
}

/// A value in `#if` or `#line`, where arithmetic wraps.
#[derive(Clone, Copy)]
pub struct Integer {
    /// Its bits, sign-extended if the dialect [works in 32](Dialect::has_cpp_conditions).
    pub bits: i64,
    /// Whether they are read as unsigned.
    pub unsigned: bool,
}

/// A directive that the preprocessor does not carry out itself.
#[derive(Clone, Debug)]
pub struct Directive {
    /// What follows the `#`.
    pub name: &'static str,
    /// The rest of its line, unexpanded.
    pub words: Vec<Token>,
    /// Where it is.
    pub loc: Loc,
    /// The index of the token after it.
    pub position: usize,
}

/// What a dialect may see and do while it reads a directive.
pub struct Host<'a> {
    /// The text of tokens.
    pub symbols: &'a Interner,
    /// The files so far.
    pub sources: &'a SourceMap,
    /// Messages that do not end the directive.
    pub found: Vec<Diagnostic>,
    /// The names for which [`Dialect::predefined`] now has another answer.
    pub changed: Vec<&'static str>,
}
