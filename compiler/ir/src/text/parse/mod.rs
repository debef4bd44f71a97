//! Reads the text form. It checks syntax and names only, so that tests can also write modules that
//! do not verify.

mod code;
mod lex;
mod operands;

use std::fmt;

use rustc_hash::FxHashMap;

use super::{NUMBERED, PACKINGS};
use crate::source::Loc;
use crate::spv::{BuiltIn, Capability, Decoration, ExecutionMode, ImageFormat, Table};
use crate::{
    FunctionId, Label, MatrixLayout, Member, Module, Qualifiers, Stage, Struct, Traits, Type, Value,
};
use lex::Token;

/// Why a text is not a module.
#[derive(Clone, PartialEq, Eq)]
pub struct ParseError {
    /// The line, from 1.
    pub line: usize,
    /// What was expected there, and what was found.
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "line {}: {}", self.line, self.message)
    }
}

impl fmt::Debug for ParseError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for ParseError {}

type Result<T> = std::result::Result<T, ParseError>;

/// The module that `text` describes; a compute shader unless it says otherwise.
///
/// An instruction's [`Loc`] is its byte offset plus one, as if `text` were the first file of a
/// source map.
pub fn parse(text: &str) -> Result<Module> {
    let mut parser = Parser {
        text,
        tokens: lex::tokens(text),
        at: 0,
        module: Module::new(Stage::Compute),
        values: FxHashMap::default(),
        structs: FxHashMap::default(),
        functions: FxHashMap::default(),
        labels: Vec::new(),
        has_entry: false,
    };
    // Structs and functions may be mentioned before they are defined, so each kind gets a pass of
    // its own.
    let starts = |words: &[&str]| -> Vec<usize> {
        let is_start = |at: usize| at == 0 || matches!(parser.tokens[at - 1].text, "\n" | ";");
        (0..parser.tokens.len())
            .filter(|&at| words.contains(&parser.tokens[at].text) && is_start(at))
            .collect()
    };
    let structs = starts(&["struct", "block"]);
    let functions = starts(&["fn"]);
    parser.declare_structs(&structs)?;
    parser.at = 0;
    while !parser.skip_breaks().is_empty() {
        parser.declaration()?;
    }
    let mut bodies = Vec::new();
    for at in functions {
        parser.at = at + 1;
        bodies.push(parser.signature()?);
    }
    for body in bodies {
        parser.body(body)?;
    }
    if parser.module.functions.is_empty() {
        return parser.fail("a function");
    }
    Ok(parser.module)
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    at: usize,
    module: Module,
    /// A later definition of a name hides an earlier one.
    values: FxHashMap<&'a str, Value>,
    structs: FxHashMap<&'a str, Type>,
    functions: FxHashMap<&'a str, FunctionId>,
    /// The enclosing labels, each with the word that jumps to it.
    labels: Vec<(Label, &'static str)>,
    has_entry: bool,
}

/// The source's name for what the text calls `%x.1`, `x.1` or, for no name, `%1`.
fn source_name(name: &str) -> String {
    let name = name
        .trim_start_matches('%')
        .split('.')
        .next()
        .unwrap_or_default();
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        String::new()
    } else {
        name.to_string()
    }
}

/// The member of a bit set that the attribute `word` names.
fn named_bit<T: Copy>(names: &[(T, &str)], word: &str) -> Option<T> {
    names
        .iter()
        .find(|(_, name)| word.strip_prefix('@') == Some(&name.to_ascii_lowercase()))
        .map(|(bit, _)| *bit)
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a str {
        self.tokens[self.at].text
    }

    fn next(&mut self) -> &'a str {
        let text = self.peek();
        self.at += usize::from(!text.is_empty());
        text
    }

    fn loc(&self) -> Loc {
        Loc(self.tokens[self.at].offset as u32 + 1)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.peek() == text;
        self.at += usize::from(found);
        found
    }

    fn skip_breaks(&mut self) -> &'a str {
        while self.eat("\n") || self.eat(";") {}
        self.peek()
    }

    fn fail<T>(&self, expected: &str) -> Result<T> {
        let line = 1 + self.text[..self.tokens[self.at].offset]
            .matches('\n')
            .count();
        Err(ParseError {
            line,
            message: format!("expected {expected}, found {:?}", self.peek()),
        })
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            Ok(())
        } else {
            self.fail(&format!("{text:?}"))
        }
    }

    /// Takes the next token if `read` accepts it.
    fn take<T>(
        &mut self,
        expected: &str,
        read: impl FnOnce(&Self, &'a str) -> Option<T>,
    ) -> Result<T> {
        let found = read(self, self.peek()).map_or_else(|| self.fail(expected), Ok)?;
        self.next();
        Ok(found)
    }

    fn identifier(&mut self) -> Result<&'a str> {
        self.take("a name", |_, word| {
            word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                .then_some(word)
        })
    }

    fn number(&mut self) -> Result<u32> {
        self.take("a number", |_, word| word.parse().ok())
    }

    fn string(&mut self) -> Result<String> {
        self.take("a string", |_, word| lex::unquote(word))
    }

    fn enumerant(&mut self, table: &Table) -> Result<u32> {
        self.take("a name from SPIR-V", |_, word| {
            table.value(word).or_else(|| word.parse().ok())
        })
    }

    fn in_parentheses<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let found = inner(self)?;
        self.expect(")")?;
        Ok(found)
    }

    /// Adds each struct, still empty, and a laid-out one after its logical twin.
    fn declare_structs(&mut self, starts: &[usize]) -> Result<()> {
        for laid_out in [false, true] {
            for &at in starts {
                self.at = at;
                let block = self.next() == "block";
                let name = self.identifier()?;
                if self.eat(":") == laid_out {
                    let logical = if laid_out { Some(self.ty()?) } else { None };
                    let definition = Struct {
                        name: source_name(name),
                        block,
                        logical,
                        ..Struct::default()
                    };
                    self.structs
                        .insert(name, self.module.types.add_struct(definition));
                }
            }
        }
        Ok(())
    }

    fn declaration(&mut self) -> Result<()> {
        if self.peek().starts_with('%') {
            return self.instruction(true).map(drop);
        }
        let start = self.at;
        match self.next() {
            "shader" => {
                self.module.info.stage =
                    self.take("a stage", |_, word| Stage::from_extension(word))?
            }
            "version" => {
                self.module.info.source_version = Some((self.number()? as u16, self.eat("es")))
            }
            "shader_model" => self.module.info.shader_model = Some(self.number()? as u16),
            "vulkan_memory_model" => self.module.info.vulkan_memory_model = true,
            "capability" => {
                let capability = Capability(self.enumerant(&Capability::TABLE)?);
                self.module.info.capabilities.push(capability);
            }
            "extension" => {
                let extension = self.string()?;
                self.module.info.extensions.push(extension);
            }
            "workgroup_size" => {
                let size = self
                    .list()?
                    .try_into()
                    .or_else(|_| self.fail("three sizes"))?;
                self.module.info.workgroup_size = Some(size);
            }
            "mode" => {
                let mode = (
                    ExecutionMode(self.enumerant(&ExecutionMode::TABLE)?),
                    self.list()?,
                );
                self.module.info.modes.push(mode);
            }
            "struct" | "block" => self.members()?,
            "fn" => self.skip_function()?,
            _ => {
                self.at = start;
                return self.fail("a declaration");
            }
        }
        Ok(())
    }

    fn skip_function(&mut self) -> Result<()> {
        let mut depth = 0;
        loop {
            match self.next() {
                "" => return self.fail("\"}\""),
                "{" => depth += 1,
                "}" if depth <= 1 => return Ok(()),
                "}" => depth -= 1,
                _ => {}
            }
        }
    }

    fn members(&mut self) -> Result<()> {
        let ty = self.ty()?;
        if self.eat(":") {
            self.ty()?;
        }
        let packing = named_bit(&PACKINGS, self.peek());
        self.at += usize::from(packing.is_some());
        self.expect("{")?;
        let mut members = Vec::new();
        while self.skip_breaks() != "}" {
            let name = self.identifier()?;
            self.expect(":")?;
            let mut member = Member::new(name, self.ty()?);
            while self.peek().starts_with('@') {
                let row_major = self.peek() == "@row_major";
                if self.eat("@offset") {
                    member.offset = Some(self.in_parentheses(Self::number)?);
                } else if self.eat("@row_major") || self.eat("@column_major") {
                    member.matrix = Some(MatrixLayout {
                        stride: self.in_parentheses(Self::number)?,
                        row_major,
                    });
                } else {
                    self.qualifier(&mut member.qualifiers)?;
                }
            }
            members.push(member);
            self.eat(",");
        }
        if let Some(definition) = self.module.types.struct_mut(ty) {
            definition.members = members;
            definition.packing = packing;
        }
        self.expect("}")
    }

    fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> Result<()> {
        let Qualifiers {
            set,
            binding,
            location,
            component,
            index,
            input_attachment,
            ..
        } = qualifiers;
        let mut numbered =
            NUMBERED
                .iter()
                .zip([set, binding, location, component, index, input_attachment]);
        if let Some((_, number)) = numbered.find(|(name, _)| **name == &self.peek()[1..]) {
            self.next();
            *number = Some(self.in_parentheses(Self::number)?);
        } else if self.eat("@builtin") {
            qualifiers.builtin =
                Some(BuiltIn(self.in_parentheses(|parser| {
                    parser.enumerant(&BuiltIn::TABLE)
                })?));
        } else if self.eat("@format") {
            qualifiers.format =
                Some(ImageFormat(self.in_parentheses(|parser| {
                    parser.enumerant(&ImageFormat::TABLE)
                })?));
        } else if self.eat("@decorate") {
            let decoration = |parser: &mut Self| {
                Ok((
                    Decoration(parser.enumerant(&Decoration::TABLE)?),
                    parser.list()?,
                ))
            };
            qualifiers
                .decorations
                .push(self.in_parentheses(decoration)?);
        } else {
            qualifiers.traits |=
                self.take("a qualifier", |_, word| named_bit(Traits::NAMES, word))?;
        }
        Ok(())
    }
}
