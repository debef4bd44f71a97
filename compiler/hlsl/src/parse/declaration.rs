//! Declarations, with their attributes and annotations.

use std::cell::OnceCell;

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind as T;
use shaderkiln_front::scope::Name;
use shaderkiln_front::{limits, refuse};

use super::Parser;
use super::words::Word;
use crate::syntax::*;
use crate::types::Numeric;

impl Parser<'_> {
    pub(super) fn attributes(&mut self) -> Checked<Vec<Attribute>> {
        let mut attributes = Vec::new();
        while self.cursor.eat(T::LeftBracket) {
            let is_double = self.cursor.eat(T::LeftBracket);
            attributes.extend(self.list(T::RightBracket, Self::attribute)?);
            if is_double {
                self.expect(T::RightBracket)?;
            }
        }
        Ok(attributes)
    }

    fn attribute(&mut self) -> Checked<Attribute> {
        let loc = self.cursor.loc();
        let mut name = String::new();
        loop {
            if self.peek() != T::Identifier {
                return Err(self.unexpected("the name of an attribute"));
            }
            name += self.cursor.advance().text(self.symbols);
            if !self.eat_scope() {
                break;
            }
            name += "::";
        }
        name.make_ascii_lowercase();
        let arguments = if self.cursor.eat(T::LeftParen) {
            self.list(T::RightParen, Self::assignment)?
        } else {
            Vec::new()
        };
        Ok(Attribute {
            name,
            arguments,
            loc,
        })
    }

    /// Declarations in braces.
    pub(super) fn declarations(&mut self) -> Checked<Vec<Decl>> {
        self.expect(T::LeftBrace)?;
        let mut declarations = Vec::new();
        while !self.cursor.eat(T::RightBrace) {
            declarations.extend(self.recovering(Self::declaration)?.flatten());
        }
        declarations.shrink_to_fit();
        Ok(declarations)
    }

    /// `None` for a lone semicolon.
    pub(super) fn declaration(&mut self) -> Checked<Option<Decl>> {
        if self.cursor.eat(T::Semicolon) {
            return Ok(None);
        }
        let attributes = self.attributes()?;
        self.nested(|parser| parser.attributed_declaration(attributes))
            .map(Some)
    }

    pub(super) fn attributed_declaration(
        &mut self,
        mut attributes: Vec<Attribute>,
    ) -> Checked<Decl> {
        let word = self.word();
        if matches!(
            word,
            Word::Namespace
                | Word::Using
                | Word::Template
                | Word::Typedef
                | Word::Assertion
                | Word::ConstantBuffer
                | Word::TextureBuffer
        ) {
            self.cursor.advance();
        }
        match word {
            Word::Namespace => {
                let name = if self.peek() == T::LeftBrace {
                    self.made_name("")
                } else {
                    self.name()?
                };
                Ok(Decl::Namespace(name, self.declarations()?))
            }
            Word::Using => self.using(),
            Word::Template => self.template(attributes),
            Word::Typedef => {
                let ty = self.type_expr()?;
                let declarators = self.declarators()?;
                for declarator in &declarators {
                    self.add_role(declarator.name.symbol, Role::TYPE);
                }
                Ok(Decl::Typedef(Variables {
                    attributes,
                    ty,
                    declarators,
                }))
            }
            Word::Assertion => {
                self.expect(T::LeftParen)?;
                let condition = self.assignment()?;
                if self.cursor.eat(T::Comma) {
                    self.assignment()?;
                }
                self.expect(T::RightParen)?;
                Ok(Decl::Assertion(condition))
            }
            Word::ConstantBuffer | Word::TextureBuffer => Ok(Decl::Buffer(BufferDecl {
                attributes,
                is_texture_buffer: word == Word::TextureBuffer,
                name: self.name()?,
                register: self.annotations()?.register,
                members: self.declarations()?,
            })),
            _ => {
                let start = self.cursor.position();
                let ty = self.attributed_type(&mut attributes)?;
                if self.is_function_ahead() {
                    let is_plain = attributes.is_empty()
                        && matches!(ty.name, TypeName::Path(_))
                        && !ty.modifiers.has(Modifiers::EXPORT);
                    if is_plain && let Some(name) = self.skip_function() {
                        let syntax = OnceCell::new();
                        return Ok(Decl::Unread(UnreadFunction {
                            name,
                            start,
                            syntax,
                        }));
                    }
                    return self.function(attributes, ty).map(Decl::Function);
                }
                if self.skip_path(0).is_some_and(|(end, _)| end > 1) {
                    return self.definition(ty);
                }
                Ok(Decl::Variables(Variables {
                    attributes,
                    ty,
                    declarators: self.declarators()?,
                }))
            }
        }
    }

    /// A type. More `attributes` may stand between its modifiers and its name.
    fn attributed_type(&mut self, attributes: &mut Vec<Attribute>) -> Checked<TypeExpr> {
        let start = self.cursor.position();
        let mut early = self.modifiers();
        if self.peek() == T::LeftBracket {
            attributes.extend(self.attributes()?);
        } else {
            early = Modifiers::NONE;
            self.cursor.seek(start);
        }
        let mut ty = self.type_expr()?;
        ty.modifiers |= early;
        Ok(ty)
    }

    fn definition(&mut self, ty: TypeExpr) -> Checked<Decl> {
        let path = self.path()?;
        let declarator = self.declarator(path.last.name)?;
        self.expect(T::Semicolon)?;
        Ok(Decl::Definition(Box::new(Definition {
            path,
            ty,
            declarator,
        })))
    }

    fn is_function_ahead(&self) -> bool {
        self.word() == Word::Operator
            || (self.is_scope_ahead(1) && self.word_ahead(3) == Word::Operator)
            || self
                .skip_path(0)
                .is_some_and(|(end, _)| self.ahead(end) == T::LeftParen)
    }

    fn using(&mut self) -> Checked<Decl> {
        let declaration = if self.eat_word(Word::Namespace) {
            Decl::UsingNamespace(self.path()?)
        } else if self.ahead(1) == T::Assign {
            let name = self.name()?;
            self.cursor.advance();
            self.add_role(name.symbol, Role::TYPE);
            let ty = self.type_expr()?;
            let declarator = Declarator {
                name,
                dimensions: self.dimensions()?,
                annotations: Annotations::default(),
                initializer: None,
            };
            Decl::Typedef(Variables {
                attributes: Vec::new(),
                ty,
                declarators: vec![declarator],
            })
        } else {
            Decl::Using(self.path()?)
        };
        self.expect(T::Semicolon)?;
        Ok(declaration)
    }

    fn template(&mut self, mut attributes: Vec<Attribute>) -> Checked<Decl> {
        let scope = self.hidden.len();
        self.expect(T::Less)?;
        let mut parameters = Vec::new();
        while !self.eat_closing_angle() {
            if !parameters.is_empty() {
                self.expect(T::Comma)?;
            }
            let is_type = self.eat_word(Word::Typename) || self.eat_word(Word::Struct);
            let value_type = if is_type {
                None
            } else {
                Some(self.type_expr()?)
            };
            let name = if self.is_name_ahead(0) {
                self.name()?
            } else {
                self.made_name("")
            };
            self.shadow(name.symbol, if is_type { Role::TYPE } else { Role::NONE });
            let default = if self.cursor.eat(T::Assign) {
                Some(self.template_argument()?)
            } else {
                None
            };
            parameters.push(TemplateParameter {
                name,
                value_type,
                default,
            });
        }
        attributes.extend(self.attributes()?);
        // A struct's own members may name it with arguments.
        if matches!(self.word(), Word::Struct | Word::Using) && self.is_name_ahead(1) {
            self.add_role(self.cursor.token_ahead(1).symbol, Role::TEMPLATE);
        }
        self.names_template = !matches!(self.word(), Word::Struct | Word::Using);
        let declaration = self.nested(|parser| parser.attributed_declaration(attributes));
        self.names_template = false;
        self.end_scope(scope);
        let declaration = declaration?;
        Ok(Decl::Template(parameters, Box::new(declaration)))
    }

    /// Moves past a function from its name on, if it has a body and may be read later.
    fn skip_function(&mut self) -> Option<Name> {
        let start = self.cursor.position();
        let is_alone = self.hidden.is_empty() && !self.names_template;
        if !is_alone || self.ahead(1) != T::LeftParen || !(self.defers)(self.cursor.loc()) {
            return None;
        }
        let name = self.name().ok()?;
        let parameters = self.cursor.skip_group(0, T::LeftParen, T::RightParen);
        self.cursor.seek(self.cursor.position() + parameters);
        if self.peek() == T::LeftBrace && self.skip_block() {
            return Some(name);
        }
        self.cursor.seek(start);
        None
    }

    pub(super) fn function(
        &mut self,
        attributes: Vec<Attribute>,
        result: TypeExpr,
    ) -> Checked<Box<FunctionDecl>> {
        let path = self.path()?;
        if std::mem::take(&mut self.names_template) && !path.is_qualified() {
            self.add_role(path.last.name.symbol, Role::TEMPLATE);
        }
        self.expect(T::LeftParen)?;
        if self.ahead(1) == T::RightParen && self.cursor.token().word(self.symbols) == "void" {
            self.cursor.advance();
        }
        let mut parameters = self.list(T::RightParen, Self::parameter)?;
        parameters.shrink_to_fit();
        if parameters.len() >= limits::PARAMETERS {
            refuse!(
                path.last.name.loc,
                "this function has more parameters than the limit of {}",
                limits::PARAMETERS
            );
        }
        self.eat_word(Word::Modifier(Modifiers::CONST));
        let semantic = self.annotations()?.semantic;
        let scope = self.hidden.len();
        for parameter in &parameters {
            self.shadow(parameter.declarator.name.symbol, Role::NONE);
        }
        let body = if self.cursor.eat(T::Semicolon) {
            Ok(None)
        } else {
            self.body().map(Some)
        };
        self.end_scope(scope);
        Ok(Box::new(FunctionDecl {
            attributes,
            result,
            path,
            parameters,
            semantic,
            body: body?,
            end: self.cursor.last_loc(),
        }))
    }

    fn body(&mut self) -> Checked<Body> {
        let start = self.cursor.position();
        let may_defer = self.peek() == T::LeftBrace && (self.defers)(self.cursor.loc());
        let is_deferred = may_defer && self.skip_block();
        let mut body = Body {
            statements: OnceCell::new(),
            is_deferred,
            start,
            roles: Vec::new(),
        };
        if is_deferred {
            let shadowed = self.hidden.iter();
            body.roles = shadowed.map(|it| (it.0, self.role(it.0))).collect();
        } else {
            self.cursor.seek(start);
            body.statements = self.block()?.into();
        }
        Ok(body)
    }

    /// Moves past the `}` that closes the current `{`, and tells whether there is one.
    fn skip_block(&mut self) -> bool {
        let mut depth = 0;
        loop {
            match self.cursor.advance().kind {
                T::End => return false,
                T::LeftBrace => depth += 1,
                T::RightBrace if depth == 1 => return true,
                T::RightBrace => depth -= 1,
                _ => {}
            }
        }
    }

    fn parameter(&mut self) -> Checked<Parameter> {
        let mut attributes = self.attributes()?;
        let ty = self.attributed_type(&mut attributes)?;
        let name = if self.peek() == T::Identifier {
            self.name()?
        } else {
            self.made_name("")
        };
        Ok(Parameter {
            attributes,
            ty,
            declarator: self.declarator(name)?,
        })
    }

    /// Up to and including the semicolon.
    fn declarators(&mut self) -> Checked<Vec<Declarator>> {
        let mut declarators = Vec::with_capacity(1);
        while !self.cursor.eat(T::Semicolon) {
            if !declarators.is_empty() && !self.cursor.eat(T::Comma) {
                return Err(self.unexpected("`;`"));
            }
            let name = if self.peek() == T::Colon {
                self.made_name("")
            } else {
                self.name()?
            };
            if std::mem::take(&mut self.names_template) {
                self.add_role(name.symbol, Role::TEMPLATE);
            }
            declarators.push(self.declarator(name)?);
        }
        Ok(declarators)
    }

    pub(super) fn declarator(&mut self, name: Name) -> Checked<Declarator> {
        let dimensions = self.dimensions()?;
        let annotations = self.annotations()?;
        // The annotations and sampler states of the effects framework mean nothing to a shader.
        for (opener, closer) in [(T::Less, T::Greater), (T::LeftBrace, T::RightBrace)] {
            if self.cursor.eat(opener) {
                while !matches!(self.cursor.advance().kind, kind if kind == closer || kind == T::End)
                {
                }
            }
        }
        let initializer = if self.cursor.eat(T::Assign) {
            Some(Box::new(self.initializer()?))
        } else {
            None
        };
        Ok(Declarator {
            name,
            dimensions,
            annotations,
            initializer,
        })
    }

    fn initializer(&mut self) -> Checked<Expr> {
        let start = self.cursor.position();
        let first = self.cursor.loc();
        if self.peek() == T::LeftBrace && (self.defers)(first) && self.skip_table() {
            let table = Table {
                start,
                list: OnceCell::new(),
            };
            return Ok(Expr {
                kind: ExprKind::Table(Box::new(table)),
                span: self.cursor.since(first),
            });
        }
        self.cursor.seek(start);
        self.assignment()
    }

    /// Moves past the list that starts here, if it has no names but those of built-in types.
    fn skip_table(&mut self) -> bool {
        let mut depth = 0;
        loop {
            let token = self.cursor.advance();
            match token.kind {
                T::LeftBrace => depth += 1,
                T::RightBrace if depth == 1 => return true,
                T::RightBrace => depth -= 1,
                T::Number
                | T::Comma
                | T::LeftParen
                | T::RightParen
                | T::Plus
                | T::Minus
                | T::Star
                | T::Slash => {}
                T::Identifier if Numeric::named(token.text(self.symbols), true).is_some() => {}
                _ => return false,
            }
        }
    }

    fn annotations(&mut self) -> Checked<Annotations> {
        let mut annotations = Annotations::default();
        while self.cursor.eat(T::Colon) {
            let is_call = self.ahead(1) == T::LeftParen;
            match self.cursor.token().word(self.symbols) {
                "register" if is_call => {
                    // A register for one profile gives way to a general one.
                    let (register, has_profile) = self.register()?;
                    if !has_profile || annotations.register.is_none() {
                        annotations.register = Some(register);
                    }
                }
                "packoffset" if is_call => annotations.offset = Some(self.pack_offset()?),
                // Which stages use a field of a payload is only a hint.
                "read" | "write" if is_call => self.cursor.seek(
                    self.cursor.position() + self.cursor.skip_group(1, T::LeftParen, T::RightParen),
                ),
                "" => annotations.bit_width = Some(Box::new(self.conditional()?)),
                _ => annotations.semantic = Some(self.name()?),
            }
        }
        Ok(annotations)
    }

    fn register(&mut self) -> Checked<(Register, bool)> {
        let mut register = Register {
            slot: None,
            space: None,
            loc: self.cursor.advance().loc,
        };
        let mut has_profile = false;
        self.cursor.advance();
        loop {
            let name = self.name()?;
            let text = self.symbols.text(name.symbol).to_ascii_lowercase();
            let (letters, digits) = text.split_at(
                text.find(|it: char| it.is_ascii_digit())
                    .unwrap_or(text.len()),
            );
            match (letters, digits.parse::<u32>()) {
                ("space", Ok(space)) => register.space = Some(space),
                ("b" | "c" | "s" | "t" | "u", Ok(mut number)) => {
                    if self.cursor.eat(T::LeftBracket) {
                        let Ok(more) = self.cursor.advance().text(self.symbols).parse() else {
                            refuse!(self.cursor.last_loc(), "expected a number");
                        };
                        number = number.saturating_add(more);
                        self.expect(T::RightBracket)?;
                    }
                    register.slot = Some((char::from(letters.as_bytes()[0]), number));
                }
                _ if letters.get(1..2) == Some("s") && self.peek() == T::Comma => {
                    has_profile = true
                }
                _ => refuse!(
                    name.loc,
                    "expected a register such as `t0`, or a space such as `space1`"
                ),
            }
            if !self.cursor.eat(T::Comma) {
                self.expect(T::RightParen)?;
                return Ok((register, has_profile));
            }
        }
    }

    fn pack_offset(&mut self) -> Checked<u32> {
        self.cursor.advance();
        self.cursor.advance();
        let name = self.name()?;
        let register = self
            .symbols
            .text(name.symbol)
            .strip_prefix(['c', 'C'])
            .and_then(|it| it.parse::<u16>().ok());
        let mut lane = Some(0);
        if self.cursor.eat(T::Dot) {
            let letter = self.cursor.advance().word(self.symbols);
            lane = ["x", "y", "z", "w", "r", "g", "b", "a"]
                .iter()
                .position(|it| *it == letter);
        }
        let (Some(register), Some(lane)) = (register, lane) else {
            refuse!(name.loc, "expected an offset such as `c1` or `c1.y`");
        };
        self.expect(T::RightParen)?;
        Ok(u32::from(register) * 16 + lane as u32 % 4 * 4)
    }
}
