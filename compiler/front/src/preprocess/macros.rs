//! The table of macros: `#define`, `#undef`, the options' definitions, and the predefined ones.

use std::rc::Rc;
use std::sync::Arc;

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::source::{Diagnostic, Loc, Severity};

use super::lexer::Lexer;
use super::outline::{MacroDefinition, MacroMention};
use super::spliced::Spliced;
use super::state::{Macro, Meaning, Preprocessor, Stop};
use super::token::{SPACED, Token, TokenKind};
use crate::scope::Name;
use crate::symbol::Symbol;

const MAX_PARAMETERS: usize = 1024;
/// The name of the parameter `...`.
pub(super) const VARIADIC: &str = "__VA_ARGS__";

impl Preprocessor<'_> {
    #[inline(always)]
    pub(super) fn meaning(&mut self, name: Symbol) -> Meaning {
        let meanings = &self.macros.meanings;
        match if name.index() < meanings.len() {
            meanings[name.index()]
        } else {
            Meaning::Unseen
        } {
            Meaning::Unseen => self.first_sight(name),
            meaning => meaning,
        }
    }

    #[inline(always)]
    pub(super) fn is_macro(&mut self, name: Symbol) -> bool {
        !matches!(self.meaning(name), Meaning::Plain)
    }

    fn first_sight(&mut self, name: Symbol) -> Meaning {
        if name.index() >= self.macros.meanings.len() {
            self.macros
                .meanings
                .lengthen(name.index() + 128, Meaning::Unseen);
        }
        let text = self.symbols.text(name);
        let meaning = match text.as_bytes() {
            b"__LINE__" => Meaning::Line,
            b"__FILE__" => Meaning::File,
            _ => match self.dialect.predefined(text) {
                Some(value) => {
                    let body = vec![self.number_token(value, Loc::NONE)];
                    self.add_macro(Macro {
                        loc: Loc::NONE,
                        parameters: None,
                        body,
                        pastes: false,
                    })
                }
                None => Meaning::Plain,
            },
        };
        self.macros.meanings[name.index()] = meaning;
        meaning
    }

    /// Has a predefined name looked at again, as what it depends on has changed.
    pub(super) fn forget(&mut self, name: &str) {
        if let Some(meaning) = self
            .symbols
            .get(name)
            .and_then(|name| self.macros.meanings.get_mut(name.index()))
        {
            *meaning = Meaning::Unseen;
        }
    }

    fn add_macro(&mut self, definition: Macro) -> Meaning {
        self.macros.definitions.push(Rc::new(definition));
        Meaning::Macro(self.macros.definitions.len() as u32 - 1)
    }

    /// Defines the options' macros, as lines of a file of their own so that messages can quote
    /// them.
    pub(super) fn define_from_options(&mut self) -> Result<(), Stop> {
        if self.defines.is_empty() {
            return Ok(());
        }
        let lines: Vec<String> = self
            .defines
            .iter()
            .map(|(name, value)| format!("#define {name} {value}"))
            .collect_vec();
        let file = self
            .sources
            .add_file("<definitions>", Arc::new(lines.join("\n").into_bytes()));
        let mut start = self
            .sources
            .enter(file, Loc::NONE)
            .ok_or_else(|| self.too_much_source(Loc::NONE))?;
        for (line, (name, _)) in lines.iter().zip(self.defines) {
            // Each has its own lexer, so that a comment or backslash in one cannot swallow the
            // next.
            let spliced = Spliced::new(line.as_bytes()["#define".len()..].to_vec());
            let mut lexer = Lexer::new(&spliced, Loc(start.0 + "#define".len() as u32));
            let tokens = self.rest_of_line(&mut lexer)?;
            if line.contains(['\n', '\r']) || lexer.open_comment.is_some() {
                self.error(
                    start,
                    "a definition cannot hold a line break or an open comment",
                )?;
            } else if name.split('(').next() != Some(self.word(tokens[0])) {
                self.error(tokens[0].loc, format!("`{name}` is not a valid macro name"))?;
            } else {
                self.define(tokens)?;
            }
            start.0 += line.len() as u32 + 1;
        }
        Ok(())
    }

    /// Why a directive may not define or undefine `name`, if it may not.
    fn check_name(&self, name: Token) -> Result<(), Diagnostic> {
        let reason = match self.word(name) {
            "" => return Err(self.expected("a macro name", name)),
            "defined" => "it is an operator",
            "__LINE__" | "__FILE__" => "it is predefined",
            text => match self.dialect.reserved(text) {
                Some(reason) => reason,
                None => return Ok(()),
            },
        };
        Err(Diagnostic::error(
            name.loc,
            format!(
                "`{}` cannot be defined or undefined: {reason}",
                self.word(name)
            ),
        ))
    }

    /// `#define`, given the rest of its line.
    pub(super) fn define(&mut self, mut line: Vec<Token>) -> Result<(), Stop> {
        let name = line[0];
        if self.dialect.has_variadic_macros() {
            self.name_ellipsis(&mut line);
        }
        let definition = match self
            .check_name(name)
            .and_then(|()| self.parse_definition(line))
        {
            Ok(definition) => definition,
            Err(error) => return self.report(error),
        };
        if let Meaning::Macro(index) = self.meaning(name.symbol) {
            let earlier = &self.macros.definitions[index as usize];
            if same_definition(earlier, &definition) {
                if self.is_editor {
                    self.outline_mention(name);
                }
                return Ok(());
            }
            let text = self.word(name);
            let error = Diagnostic::error(
                name.loc,
                format!("the macro `{text}` is redefined differently"),
            );
            let error = match earlier.loc {
                Loc::NONE => error.with_note("it is predefined"),
                loc => error.with_label(loc, "first defined here"),
            };
            let mut error = error.with_help(format!("put `#undef {text}` first"));
            if !self.dialect.allows_redefinition() {
                return self.report(error);
            }
            error.severity = Severity::Warning;
            self.diagnostics.push(error);
        }
        self.macros.meanings[name.symbol.index()] = self.add_macro(definition);
        if self.is_editor {
            self.outline_definition(name);
        }
        Ok(())
    }

    /// Makes a last parameter `...` an ordinary one.
    fn name_ellipsis(&mut self, line: &mut Vec<Token>) {
        let close = line.iter().position(|it| it.kind == TokenKind::RightParen);
        if let Some(close @ 5..) = close
            && line[close - 3..close]
                .iter()
                .all(|it| it.kind == TokenKind::Dot)
        {
            line.remove(close - 1);
            line.remove(close - 2);
            line[close - 3].kind = TokenKind::Identifier;
            line[close - 3].symbol = self.symbols.intern(VARIADIC);
        }
    }

    fn parse_definition(&self, mut line: Vec<Token>) -> Result<Macro, Diagnostic> {
        let loc = line[0].loc;
        let takes_arguments =
            matches!(line[1].kind, TokenKind::LeftParen) && line[1].flags & SPACED == 0;
        let parameters = if takes_arguments {
            Some(self.parse_parameters(&line[2..])?)
        } else {
            None
        };
        let body_start = parameters
            .as_ref()
            .map_or(1, |names| 2 + (2 * names.len()).max(1));
        line.pop();
        let mut line = line[body_start..].to_vec();

        let body = line.as_mut_slice();
        let names = parameters.as_deref().unwrap_or_default();
        let mut pastes = false;
        let mut at = 0;
        while at < body.len() {
            if at > 0
                && matches!(
                    (body[at - 1].kind, body[at].kind),
                    (TokenKind::HashHash, TokenKind::Hash)
                )
                && body[at].flags & SPACED == 0
            {
                return Err(Diagnostic::error(
                    body[at].loc,
                    "`###` is neither `##` nor `#`",
                ));
            }
            let token = &mut body[at];
            match token.kind {
                TokenKind::HashHash => pastes = true,
                TokenKind::Identifier => {
                    let mut index = 0;
                    while index < names.len() && names[index].0 != token.symbol.0 {
                        index += 1;
                    }
                    if index < names.len() {
                        token.kind = TokenKind::Parameter;
                        token.parameter = index as u16;
                    }
                }
                _ => {}
            }
            at += 1;
        }
        Ok(Macro {
            loc,
            parameters,
            body: line,
            pastes,
        })
    }

    /// The names between the parentheses; `tokens` starts after the opening one.
    fn parse_parameters(&self, tokens: &[Token]) -> Result<Vec<Symbol>, Diagnostic> {
        let mut names = Vec::new();
        if tokens[0].kind == TokenKind::RightParen {
            return Ok(names);
        }
        loop {
            let name = tokens[2 * names.len()];
            let problem = match name.kind {
                TokenKind::Dot => {
                    format!(
                        "{} has no macros with a variable number of arguments",
                        self.dialect.name()
                    )
                }
                TokenKind::Identifier if names.contains(&name.symbol) => {
                    format!("the macro has two parameters named `{}`", self.word(name))
                }
                TokenKind::Identifier if names.len() == MAX_PARAMETERS => {
                    format!("the macro is over the limit of {MAX_PARAMETERS} parameters")
                }
                TokenKind::Identifier => {
                    names.push(name.symbol);
                    let after = tokens[2 * names.len() - 1];
                    match after.kind {
                        TokenKind::Comma => continue,
                        TokenKind::RightParen => return Ok(names),
                        _ => return Err(self.expected("`,` or `)`", after)),
                    }
                }
                _ => return Err(self.expected("a parameter name", name)),
            };
            return Err(Diagnostic::error(name.loc, problem));
        }
    }

    /// `#undef`, given the rest of its line.
    pub(super) fn undefine(&mut self, line: &[Token]) -> Result<(), Stop> {
        if let Err(error) = self.check_name(line[0]) {
            return self.report(error);
        }
        if self.is_editor {
            self.outline_mention(line[0]);
        }
        if self.is_macro(line[0].symbol) {
            self.macros.meanings[line[0].symbol.index()] = Meaning::Plain;
        }
        self.expect_end(line[1], "#undef")
    }
}

/// For an editor.
impl Preprocessor<'_> {
    /// Notes that `token`, if it is a name, is taken as a macro's.
    pub(super) fn outline_mention(&mut self, token: Token) {
        if token.kind != TokenKind::Identifier || self.word(token) == "defined" {
            return;
        }
        let definition = match self.meaning(token.symbol) {
            Meaning::Macro(index) | Meaning::Expanding(index) => {
                Some(self.macros.definitions[index as usize].loc)
            }
            Meaning::Line | Meaning::File => Some(Loc::NONE),
            Meaning::Plain | Meaning::Unseen => None,
        };
        let name = Name {
            symbol: token.symbol,
            loc: token.loc,
        };
        self.outline
            .mentions
            .push(MacroMention { name, definition });
    }

    /// Notes the definition that `name` has just been given.
    fn outline_definition(&mut self, name: Token) {
        let parameters = match self.meaning(name.symbol) {
            Meaning::Macro(index) => self.macros.definitions[index as usize].parameters.clone(),
            _ => None,
        };
        let name = Name {
            symbol: name.symbol,
            loc: name.loc,
        };
        self.outline
            .macros
            .push(MacroDefinition { name, parameters });
    }
}

/// As in C++, the names of the parameters and the places of white space must match too.
fn same_definition(a: &Macro, b: &Macro) -> bool {
    let shape = |(at, token): (usize, &Token)| {
        (
            token.kind,
            token.symbol,
            at > 0 && token.flags & SPACED != 0,
        )
    };
    a.parameters == b.parameters
        && a.body
            .iter()
            .enumerate()
            .map(shape)
            .eq(b.body.iter().enumerate().map(shape))
}
