//! Tokens to a [syntax tree](crate::syntax), by recursive descent.
//!
//! As in C++, `(a) - b` and `a < b > (c)` depend on what `a` is. The parser keeps just enough to
//! tell: which names have been declared as types or templates, and which locals hide them.

mod declaration;
mod expression;
mod statement;
mod types;
mod words;

use shaderkiln_front::cursor::Cursor;
use shaderkiln_front::fault::{Checked, Fault, Messages};
use shaderkiln_front::preprocess::{Preprocessed, TokenKind as T};
use shaderkiln_front::scope::Name;
use shaderkiln_front::symbol::{Interner, Symbol};
use shaderkiln_front::{fault, limits};
use shaderkiln_ir::source::Loc;

use self::words::Word;
use crate::syntax::{Body, Decl, Expr, FunctionDecl, Role, Stmt, Table, Unit, UnreadFunction};

/// A name's role, and the index of the token from which it has that. A body that is parsed late
/// must not see what is declared after it.
#[derive(Clone, Copy)]
struct Casting {
    role: Role,
    since: u32,
}

impl Casting {
    fn always(role: Role) -> Casting {
        Casting { role, since: 0 }
    }
}

/// A shader's tokens, and what has been learnt of them. They are kept for the bodies that are
/// parsed late.
pub(crate) struct Tokens {
    cursor: Cursor,
    /// By symbol.
    words: Vec<Word>,
    roles: Vec<Casting>,
    /// The token at which each `#pragma pack_matrix` takes effect, and whether it says `row_major`.
    matrix_orders: Vec<(usize, bool)>,
}

struct Parser<'a> {
    cursor: &'a mut Cursor,
    words: &'a [Word],
    roles: &'a mut Vec<Casting>,
    matrix_orders: &'a [(usize, bool)],
    symbols: &'a mut Interner,
    messages: &'a mut Messages,
    /// Whether the body that starts at a place is left for later.
    defers: &'a dyn Fn(Loc) -> bool,
    /// The roles to give back when the scopes that changed them end.
    hidden: Vec<(Symbol, Casting)>,
    /// Whether the first half of the current `>>` has closed a template's arguments.
    is_within_shift: bool,
    /// Whether a `>` would close a template's arguments.
    is_in_angles: bool,
    /// Whether the next function or variable is a template.
    names_template: bool,
    depth: u32,
    /// The links of the chains of operators and of `else if` that are open.
    links: u32,
}

/// What could be read of `shader`, whose tokens this takes. The rest has become errors in
/// `messages`. A body is left for [`Tokens::statements`] if `defers` says so of its place.
pub(crate) fn parse(
    shader: &mut Preprocessed,
    defers: &dyn Fn(Loc) -> bool,
    messages: &mut Messages,
) -> (Unit, Tokens) {
    // Each macro's expansion goes after the `End` of the shader, and has an `End` of its own.
    let mut macro_starts = Vec::new();
    for exported in &shader.exported {
        macro_starts.push((exported.name, shader.tokens.len()));
        shader.tokens.extend(&exported.tokens);
    }
    let mut tokens = Tokens::new(shader);
    let mut parser = tokens.parser(&mut shader.symbols, messages, defers);
    let declarations = parser.unit();
    let mut macros = Vec::new();
    for (name, start) in macro_starts {
        match parser.exported_macro(name, start) {
            Ok(value) => macros.push((name, value)),
            Err(fault) => parser.messages.report(fault),
        }
    }
    (
        Unit {
            declarations,
            macros,
        },
        tokens,
    )
}

impl Tokens {
    fn new(shader: &mut Preprocessed) -> Tokens {
        let symbols = &shader.symbols;
        let words = symbols.texts().map(Word::of).collect();
        let role = |text| Casting::always(Role::of_builtin(text));
        let roles = symbols.texts().map(role).collect();
        let matrix_orders = shader
            .directives
            .iter()
            .filter_map(|it| match &it.words[..] {
                [name, _, order, ..] if name.word(symbols) == "pack_matrix" => {
                    Some((it.position, order.word(symbols) == "row_major"))
                }
                _ => None,
            });
        Tokens {
            matrix_orders: matrix_orders.collect(),
            cursor: Cursor::new(std::mem::take(&mut shader.tokens)),
            words,
            roles,
        }
    }

    fn parser<'a>(
        &'a mut self,
        symbols: &'a mut Interner,
        messages: &'a mut Messages,
        defers: &'a dyn Fn(Loc) -> bool,
    ) -> Parser<'a> {
        Parser {
            cursor: &mut self.cursor,
            words: &self.words,
            roles: &mut self.roles,
            matrix_orders: &self.matrix_orders,
            symbols,
            messages,
            defers,
            hidden: Vec::new(),
            is_within_shift: false,
            is_in_angles: false,
            names_template: false,
            depth: 0,
            links: 0,
        }
    }

    /// The declaration of `function`, which is parsed now if it has not been. Its body still waits.
    pub fn function<'f>(
        &mut self,
        function: &'f UnreadFunction,
        symbols: &mut Interner,
        messages: &mut Messages,
    ) -> Checked<&'f FunctionDecl> {
        if let Some(syntax) = function.syntax.get() {
            return Ok(syntax);
        }
        let mut parser = self.parser(symbols, messages, &|_| true);
        parser.cursor.seek(function.start);
        let result = parser.type_expr()?;
        let syntax = parser.function(Vec::new(), result)?;
        Ok(function.syntax.get_or_init(|| syntax))
    }

    /// The list that `table` is, which is parsed now if it has not been.
    pub fn list<'t>(
        &mut self,
        table: &'t Table,
        symbols: &mut Interner,
        messages: &mut Messages,
    ) -> Checked<&'t Expr> {
        if let Some(list) = table.list.get() {
            return Ok(list);
        }
        let mut parser = self.parser(symbols, messages, &|_| false);
        parser.cursor.seek(table.start);
        let list = parser.assignment()?;
        Ok(table.list.get_or_init(|| list))
    }

    /// The statements of `body`, which is parsed now if it has not been.
    pub fn statements<'b>(
        &mut self,
        body: &'b Body,
        symbols: &mut Interner,
        messages: &mut Messages,
    ) -> Checked<&'b [Stmt]> {
        if let Some(statements) = body.statements.get() {
            return Ok(statements);
        }
        let errors = messages.errors();
        let mut parser = self.parser(symbols, messages, &|_| false);
        parser.cursor.seek(body.start);
        for &(symbol, role) in &body.roles {
            parser.shadow(symbol, role);
        }
        let statements = parser.block();
        parser.end_scope(0);
        let statements = statements?;
        if messages.errors() > errors {
            return Err(Fault::reported());
        }
        Ok(body.statements.get_or_init(|| statements))
    }
}

impl Parser<'_> {
    fn unit(&mut self) -> Vec<Decl> {
        let mut declarations = Vec::new();
        while self.peek() != T::End {
            match self.recovering(Parser::declaration) {
                Ok(declaration) => declarations.extend(declaration.flatten()),
                Err(fault) => {
                    self.messages.report(fault);
                    break;
                }
            }
        }
        declarations
    }

    /// The expansion of the macro `name`, which is at the token `start`.
    fn exported_macro(&mut self, name: Name, start: usize) -> Checked<Expr> {
        self.cursor.seek(start);
        let value = self.conditional().and_then(|value| match self.peek() {
            T::End => Ok(value),
            _ => Err(self.unexpected("the end of the macro")),
        });
        let name = self.symbols.text(name.symbol);
        value.map_err(|fault| fault.note(format!("the exported macro `{name}` must have a value")))
    }

    #[inline(always)]
    fn peek(&self) -> T {
        self.cursor.peek()
    }

    #[inline(always)]
    fn ahead(&self, distance: usize) -> T {
        self.cursor.token_ahead(distance).kind
    }

    fn word_ahead(&self, distance: usize) -> Word {
        let token = self.cursor.token_ahead(distance);
        match token.kind {
            T::Identifier => self.words[token.symbol.index()],
            _ => Word::Punctuation,
        }
    }

    fn word(&self) -> Word {
        self.word_ahead(0)
    }

    fn eat_word(&mut self, word: Word) -> bool {
        self.word() == word && self.cursor.eat(T::Identifier)
    }

    fn is_name_ahead(&self, distance: usize) -> bool {
        matches!(self.word_ahead(distance), Word::Name | Word::Contextual(_))
    }

    fn is_scope_ahead(&self, distance: usize) -> bool {
        self.ahead(distance) == T::Colon && self.ahead(distance + 1) == T::Colon
    }

    fn eat_scope(&mut self) -> bool {
        self.is_scope_ahead(0) && self.cursor.eat(T::Colon) && self.cursor.eat(T::Colon)
    }

    fn unexpected(&self, what: &str) -> Fault {
        let token = self.cursor.token();
        let text = token.text(self.symbols);
        match token.kind {
            T::End => fault!(token.loc, "expected {what}, found the end of the file"),
            _ if self.word() == Word::Reserved => {
                fault!(token.loc, "`{text}` is not supported in HLSL")
            }
            _ => fault!(token.loc, "expected {what}, found `{text}`"),
        }
        .in_syntax()
    }

    fn expect(&mut self, kind: T) -> Checked<()> {
        if self.cursor.eat(kind) {
            Ok(())
        } else {
            Err(self.unexpected(&format!("`{}`", kind.spelling())))
        }
    }

    fn name(&mut self) -> Checked<Name> {
        if !self.is_name_ahead(0) {
            return Err(self.unexpected("a name"));
        }
        let token = self.cursor.advance();
        Ok(Name {
            symbol: token.symbol,
            loc: token.loc,
        })
    }

    /// A name that is not in the source, at the current token.
    fn made_name(&mut self, text: &str) -> Name {
        let symbol = self.symbols.intern(text);
        self.roles
            .resize(self.symbols.len(), Casting::always(Role::NONE));
        Name {
            symbol,
            loc: self.cursor.loc(),
        }
    }

    /// What `symbol` has been declared as, before the current token.
    fn role(&self, symbol: Symbol) -> Role {
        let Casting { role, since } = self.roles[symbol.index()];
        if since as usize <= self.cursor.position() {
            role
        } else {
            Role::NONE
        }
    }

    /// Notes that `symbol` is declared here, in a `role`.
    fn add_role(&mut self, symbol: Symbol, role: Role) {
        let here = self.cursor.position() as u32;
        let casting = &mut self.roles[symbol.index()];
        if casting.role == Role::NONE || casting.since > here {
            casting.since = here;
        }
        casting.role |= role;
    }

    /// Gives `symbol` another role, until [`end_scope`](Self::end_scope).
    fn shadow(&mut self, symbol: Symbol, role: Role) {
        if self.role(symbol) != role {
            let old = std::mem::replace(&mut self.roles[symbol.index()], Casting::always(role));
            self.hidden.push((symbol, old));
        }
    }

    /// Ends the scope that began when `hidden` was `start` long.
    fn end_scope(&mut self, start: usize) {
        for (symbol, role) in self.hidden.drain(start..).rev() {
            self.roles[symbol.index()] = role;
        }
    }

    fn nested<R>(&mut self, read: impl FnOnce(&mut Self) -> Checked<R>) -> Checked<R> {
        if self.depth >= 2 * limits::NESTING {
            return Err(fault!(
                self.cursor.loc(),
                "this nests deeper than the limit of {}",
                2 * limits::NESTING
            )
            .fatal());
        }
        self.depth += 1;
        let links = self.links;
        let result = read(self);
        self.links = links;
        self.depth -= 1;
        result
    }

    /// Counts a link of a chain, which makes the tree deeper although the source does not nest.
    fn link(&mut self) -> Checked<()> {
        self.links += 1;
        if self.links > limits::CONDITION_CHAIN {
            return Err(fault!(
                self.cursor.loc(),
                "this chain is longer than the limit of {}",
                limits::CONDITION_CHAIN
            )
            .fatal());
        }
        Ok(())
    }

    /// Reads a declaration or a statement. After an error, it reports that and skips the construct.
    fn recovering<R>(&mut self, read: fn(&mut Self) -> Checked<R>) -> Checked<Option<R>> {
        let start = self.cursor.position();
        let fault = match read(self) {
            Ok(result) => return Ok(Some(result)),
            Err(fault) => fault,
        };
        if self.peek() == T::End {
            return Err(fault.fatal());
        }
        self.messages.recover(fault)?;
        self.is_within_shift = false;
        self.is_in_angles = false;
        let failed_at = self.cursor.position();
        self.cursor.seek(start);
        let mut braces = 0;
        loop {
            let is_past = self.cursor.position() >= failed_at;
            match self.peek() {
                T::End => break,
                T::RightBrace if braces == 0 && self.cursor.position() > start => break,
                T::LeftBrace => braces += 1,
                T::RightBrace if braces > 1 || !is_past => braces -= 1,
                T::RightBrace | T::Semicolon
                    if is_past && (braces == 0 || self.peek() == T::RightBrace) =>
                {
                    self.cursor.advance();
                    break;
                }
                _ => {}
            }
            self.cursor.advance();
        }
        Ok(None)
    }

    /// Items that `read` gives, between commas, up to and including `closer`.
    fn list<R>(&mut self, closer: T, read: fn(&mut Self) -> Checked<R>) -> Checked<Vec<R>> {
        let outer = std::mem::replace(&mut self.is_in_angles, false);
        let mut items = Vec::new();
        while !self.cursor.eat(closer) {
            items.push(read(self)?);
            if !self.cursor.eat(T::Comma) {
                self.expect(closer)?;
                break;
            }
            if closer == T::RightParen && self.peek() == closer {
                return Err(self.unexpected("more after the comma"));
            }
        }
        self.is_in_angles = outer;
        Ok(items)
    }
}
