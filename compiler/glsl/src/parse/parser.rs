//! The state of the one pass.

use shaderkiln_front::cursor::Cursor;
use shaderkiln_front::preprocess::Directive;
use shaderkiln_front::scope::Scopes;
use shaderkiln_front::symbol::Symbol;
use shaderkiln_ir::Value;
use shaderkiln_ir::lean::filled;

use crate::builtins::variables::Builtins;
use crate::declare::function::Functions;
use crate::interface::Interface;
use crate::keywords::Keyword;
use crate::language::Context;

/// Who the pass is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A syntax error ends it, as any messages after that would be guesswork.
    Compiling,
    /// It goes on after a syntax error, which text being typed nearly always has, and records
    /// references.
    Editing,
}

/// Reads tokens, and lends each layer below it the state that the layer asks for. Its methods are
/// the rules of the grammar.
pub(super) struct Parser<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub purpose: Purpose,
    pub cursor: Cursor,
    pub words: Words,
    /// The directives still to come, the next one last.
    pub directives: Vec<Directive>,
    /// By symbol, the value of each number that has been read.
    pub literals: Box<[Option<Value>]>,
    /// Whether the innermost loop has a `continue`.
    pub has_continue: bool,
    /// The cursor's position when the last error node was made, or zero.
    pub last_mistake: usize,
    pub scopes: Scopes,
    pub functions: Functions,
    pub builtins: Builtins,
    pub interface: Interface,
}

/// Which identifiers are keywords.
pub(super) struct Words {
    /// The answer for each symbol, once it has been looked up.
    pub known: Box<[Option<Option<Keyword>>]>,
    /// The symbols in `known` whose meaning an `#extension` line may change.
    pub gated: Vec<Symbol>,
}

impl Words {
    pub(super) fn forget_gated(&mut self) {
        while let Some(symbol) = self.gated.pop() {
            self.known[symbol.index()] = None;
        }
    }
}

impl<'c, 'a> Parser<'c, 'a> {
    pub(super) fn new(
        cx: &'c mut Context<'a>,
        cursor: Cursor,
        mut directives: Vec<Directive>,
        purpose: Purpose,
    ) -> Self {
        directives.reverse();
        // Tokens have only the symbols that there are now.
        let symbols = cx.symbols.len();
        Parser {
            cx,
            purpose,
            cursor,
            words: Words {
                known: filled(None, symbols),
                gated: Vec::new(),
            },
            directives,
            literals: filled(None, symbols),
            has_continue: false,
            last_mistake: 0,
            scopes: Scopes::new(purpose == Purpose::Editing),
            functions: Functions::default(),
            builtins: Builtins::default(),
            interface: Interface::default(),
        }
    }

    /// Opens a scope at the current token.
    pub(super) fn open_scope(&mut self) {
        self.scopes.open(self.cursor.loc());
    }

    /// Closes the innermost scope at the last token read.
    pub(super) fn close_scope(&mut self) {
        self.scopes.close(self.cursor.last_loc());
        self.cx.language.precisions.leave(self.scopes.depth());
    }
}
