//! Parses the arguments of `include_shader!`, for the macro and for the tools that read a crate's
//! Rust without building it.
//!
//! ```text
//! arguments    declaration (; declaration)* ;?
//! declaration  (attribute* visibility mod NAME =)? value (, NAME = value)* ,?
//! value        literal | [ value, … ] | { NAME = value, … }
//! ```

pub(crate) mod literal;

use crate::Error;
use crate::declaration::{Declaration, ModuleHeader};
use crate::generate::names::plain;
use crate::value::{Entry, Kind, Origin, Value};

/// No option nests more than half as deep.
const MAX_DEPTH: usize = 8;

/// A token of Rust, from whichever lexer.
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Where it was written.
    pub origin: Origin,
}

/// What a [`Token`] is. Its text is as it was written.
pub enum TokenKind {
    /// An identifier or a keyword.
    Word(String),
    /// One character of punctuation.
    Mark(char),
    /// A string, a number or a character.
    Literal(String),
    /// An opening bracket, and what stands between it and its partner.
    Group(char, Vec<Token>),
}

/// The declarations in `tokens`, which are all that follows `$crate`.
pub fn read_arguments(tokens: &[Token]) -> Result<Vec<Declaration>, Error> {
    let mut input = Input {
        tokens,
        next: 0,
        end: None,
        depth: 0,
    };
    let mut declarations: Vec<Declaration> = Vec::new();
    loop {
        let start = input.origin();
        let declaration = input.declaration()?;
        if let Some(first) = declarations.first()
            && (first.module.is_none() || declaration.module.is_none())
        {
            return Err(Error::new(start, "only modules can be declared together"));
        }
        declarations.push(declaration);
        if input.peek().is_some() && !input.skip(';') {
            return Err(input.expected("`,` and an option"));
        }
        if input.peek().is_none() {
            return Ok(declarations);
        }
    }
}

/// The arguments, or the contents of a group in them.
struct Input<'a> {
    tokens: &'a [Token],
    next: usize,
    /// What to blame if they end too soon.
    end: Origin,
    depth: usize,
}

impl<'a> Input<'a> {
    fn peek(&self) -> Option<&'a TokenKind> {
        Some(&self.tokens.get(self.next)?.kind)
    }

    fn origin(&self) -> Origin {
        self.tokens.get(self.next).map_or(self.end, |it| it.origin)
    }

    fn expected(&self, what: &str) -> Error {
        Error::new(self.origin(), format!("expected {what}"))
    }

    fn is_at(&self, wanted: char) -> bool {
        matches!(self.peek(), Some(TokenKind::Mark(mark)) if *mark == wanted)
    }

    fn is_at_word(&self, wanted: &str) -> bool {
        matches!(self.peek(), Some(TokenKind::Word(word)) if word == wanted)
    }

    /// Whether `mark` was next.
    fn skip(&mut self, mark: char) -> bool {
        let is_next = self.is_at(mark);
        self.next += usize::from(is_next);
        is_next
    }

    /// Reads `NAME =`.
    fn name(&mut self) -> Result<&'a str, Error> {
        let Some(TokenKind::Word(name)) = self.peek() else {
            return Err(self.expected("a name"));
        };
        self.next += 1;
        if !self.skip('=') {
            return Err(self.expected("`=`"));
        }
        Ok(name)
    }

    fn declaration(&mut self) -> Result<Declaration, Error> {
        let mut module = None;
        if self.is_at('#') || self.is_at_word("pub") || self.is_at_word("mod") {
            module = Some(self.module_header()?);
        }
        let sources = self.value()?;
        let mut options = Vec::new();
        while self.skip(',') && self.peek().is_some() && !self.is_at(';') {
            self.entry(&mut options)?;
        }
        Ok(Declaration {
            module,
            sources,
            options,
        })
    }

    fn module_header(&mut self) -> Result<ModuleHeader, Error> {
        let start = self.next;
        let mut is_conditional = false;
        // Attributes and the visibility are rustc's to check.
        while !self.is_at_word("mod") {
            match self.peek() {
                Some(TokenKind::Group(_, inside)) => {
                    let first = inside.first().map(|it| &it.kind);
                    is_conditional |= matches!(first, Some(TokenKind::Word(name)) if name == "cfg" || name == "cfg_attr");
                }
                Some(_) => {}
                None => return Err(self.expected("`mod`")),
            }
            self.next += 1;
        }
        self.next += 1;
        let tokens = start..self.next + 1;
        Ok(ModuleHeader {
            name: self.name()?.to_owned(),
            tokens,
            is_conditional,
        })
    }

    fn entry(&mut self, entries: &mut Vec<Entry>) -> Result<(), Error> {
        let origin = self.origin();
        let key = plain(self.name()?).to_owned();
        if entries.iter().any(|entry| entry.key == key) {
            return Err(Error::new(origin, format!("`{key}` is given twice")));
        }
        let value = self.value()?;
        entries.push(Entry { key, origin, value });
        Ok(())
    }

    fn value(&mut self) -> Result<Value, Error> {
        let origin = self.origin();
        if self.depth > MAX_DEPTH {
            return Err(Error::new(origin, "this is nested too deeply"));
        }
        let is_negative = self.skip('-');
        let kind = match self.peek() {
            Some(TokenKind::Literal(text)) if is_negative => literal::value(&format!("-{text}")),
            _ if is_negative => None,
            Some(TokenKind::Literal(text)) => literal::value(text),
            Some(TokenKind::Word(word)) => word.parse().ok().map(Kind::Bool),
            Some(TokenKind::Group(open @ ('[' | '{'), tokens)) => {
                let mut inside = Input {
                    tokens,
                    next: 0,
                    end: origin,
                    depth: self.depth + 1,
                };
                Some(inside.list_or_table(*open)?)
            }
            _ => None,
        };
        self.next += 1;
        let Some(kind) = kind else {
            let message =
                "expected a string, a number with no suffix, `true`, `false`, `[…]` or `{…}`";
            return Err(Error::new(origin, message));
        };
        Ok(Value { kind, origin })
    }

    /// All the contents of a group that starts with `open`.
    fn list_or_table(&mut self, open: char) -> Result<Kind, Error> {
        let mut all = match open {
            '[' => Kind::List(Vec::new()),
            _ => Kind::Table(Vec::new()),
        };
        while self.peek().is_some() {
            if let Kind::List(items) = &mut all {
                items.push(self.value()?);
            } else if let Kind::Table(entries) = &mut all {
                self.entry(entries)?;
            }
            if self.peek().is_some() && !self.skip(',') {
                return Err(self.expected("`,`"));
            }
        }
        Ok(all)
    }
}
