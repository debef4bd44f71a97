//! Paths, types and the arguments of templates.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind as T;

use super::Parser;
use super::words::Word;
use crate::syntax::{
    Dimensions, EnumDecl, Modifiers, Path, Role, Segment, StructDecl, TemplateArgument, TypeExpr,
    TypeName,
};

impl Parser<'_> {
    fn role_ahead(&self, distance: usize) -> Role {
        self.role(self.cursor.token_ahead(distance).symbol)
    }

    /// The distance past the angle brackets at `distance`, if they close as a template's do.
    pub(super) fn skip_angles(&self, mut distance: usize) -> Option<usize> {
        /// Bounds the look-ahead, so that a long line of `<` takes linear time.
        const MOST_TOKENS: usize = 512;
        let mut angles = 0;
        let mut parentheses = 0;
        for _ in 0..MOST_TOKENS {
            match self.ahead(distance) {
                T::End | T::Semicolon | T::LeftBrace => return None,
                T::LeftParen => parentheses += 1,
                T::RightParen if parentheses == 0 => return None,
                T::RightParen => parentheses -= 1,
                T::Less if parentheses == 0 => angles += 1,
                T::Greater if parentheses == 0 => angles -= 1,
                T::ShiftRight if parentheses == 0 => angles -= 2,
                _ => {}
            }
            distance += 1;
            if angles <= 0 {
                return Some(distance);
            }
        }
        None
    }

    /// The distance past the path at `distance`, and whether it may name a type.
    pub(super) fn skip_path(&self, mut distance: usize) -> Option<(usize, bool)> {
        if self.is_scope_ahead(distance) {
            distance += 2;
        }
        loop {
            if !self.is_name_ahead(distance) {
                return None;
            }
            let role = self.role_ahead(distance);
            distance += 1;
            if role.has(Role::TEMPLATE) && self.ahead(distance) == T::Less {
                distance = self.skip_angles(distance)?;
            }
            if !self.is_scope_ahead(distance) {
                return Some((distance, role.has(Role::TYPE)));
            }
            distance += 2;
        }
    }

    /// Whether the word at `distance` can only begin a type.
    pub(super) fn is_type_keyword_ahead(&self, distance: usize) -> bool {
        match self.word_ahead(distance) {
            Word::Modifier(_) | Word::Struct | Word::Enum | Word::Typename => true,
            Word::Contextual(_) => {
                self.ahead(distance + 1) == T::Identifier
                    && !self.role_ahead(distance).has(Role::TYPE)
            }
            _ => false,
        }
    }

    pub(super) fn path(&mut self) -> Checked<Path> {
        let is_rooted = self.eat_scope();
        let mut qualifiers = Vec::new();
        loop {
            let last = self.segment()?;
            if self.is_within_shift || !self.eat_scope() {
                return Ok(Path {
                    is_rooted,
                    qualifiers: qualifiers.into(),
                    last,
                });
            }
            qualifiers.push(last);
        }
    }

    pub(super) fn segment(&mut self) -> Checked<Segment> {
        let is_announced = self.eat_word(Word::Template);
        let name = if self.eat_word(Word::Operator) {
            self.operator_name()?
        } else {
            self.name()?
        };
        let is_template = is_announced || self.role(name.symbol).has(Role::TEMPLATE);
        let has_arguments = is_template && self.peek() == T::Less && self.skip_angles(0).is_some();
        let arguments = if has_arguments {
            Some(self.template_arguments()?)
        } else {
            None
        };
        Ok(Segment { name, arguments })
    }

    fn operator_name(&mut self) -> Checked<shaderkiln_front::scope::Name> {
        let kind = self.peek();
        let closer = match kind {
            T::LeftParen => Some(T::RightParen),
            T::LeftBracket => Some(T::RightBracket),
            _ if shaderkiln_front::builder::Binary::from_token(kind).is_some()
                || matches!(kind, T::Bang | T::Tilde) =>
            {
                None
            }
            _ => return Err(self.unexpected("an operator that HLSL can overload")),
        };
        let name = self.made_name(&format!(
            "operator{}{}",
            kind.spelling(),
            closer.map_or("", T::spelling)
        ));
        self.cursor.advance();
        closer.map_or(Ok(()), |closer| self.expect(closer))?;
        Ok(name)
    }

    pub(super) fn eat_closing_angle(&mut self) -> bool {
        if self.peek() != T::ShiftRight {
            return self.cursor.eat(T::Greater);
        }
        if self.is_within_shift {
            self.cursor.advance();
        }
        self.is_within_shift = !self.is_within_shift;
        true
    }

    pub(super) fn template_arguments(&mut self) -> Checked<Box<[TemplateArgument]>> {
        self.expect(T::Less)?;
        let mut arguments = Vec::new();
        while !self.eat_closing_angle() {
            if !arguments.is_empty() {
                self.expect(T::Comma)?;
            }
            arguments.push(self.nested(Self::template_argument)?);
        }
        Ok(arguments.into())
    }

    pub(super) fn is_type_ahead(&self) -> bool {
        self.is_type_keyword_ahead(0)
            || self
                .skip_path(0)
                .is_some_and(|(end, is_type)| is_type && self.ahead(end) != T::LeftParen)
    }

    pub(super) fn template_argument(&mut self) -> Checked<TemplateArgument> {
        if self.is_type_ahead() {
            return Ok(TemplateArgument::Type(
                self.type_expr()?,
                self.dimensions()?,
            ));
        }
        let outer = std::mem::replace(&mut self.is_in_angles, true);
        let value = self.conditional();
        self.is_in_angles = outer;
        Ok(TemplateArgument::Value(value?))
    }

    pub(super) fn dimensions(&mut self) -> Checked<Dimensions> {
        let mut dimensions = Vec::new();
        while self.cursor.eat(T::LeftBracket) {
            dimensions.push(if self.cursor.eat(T::RightBracket) {
                None
            } else {
                Some(self.enclosed(T::RightBracket)?)
            });
        }
        Ok(dimensions.into())
    }

    pub(super) fn modifiers(&mut self) -> Modifiers {
        let mut modifiers = Modifiers::NONE;
        while let Word::Modifier(modifier) | Word::Contextual(modifier) = self.word()
            && self.is_type_keyword_ahead(0)
        {
            modifiers |= modifier;
            self.cursor.advance();
        }
        modifiers
    }

    pub(super) fn type_expr(&mut self) -> Checked<TypeExpr> {
        let first = self.cursor.loc();
        let mut modifiers = self.modifiers();
        let position = self.cursor.position();
        let pragmas = self.matrix_orders.partition_point(|it| it.0 <= position);
        if pragmas > 0 && !modifiers.has(Modifiers::ROW_MAJOR | Modifiers::COLUMN_MAJOR) {
            modifiers |= if self.matrix_orders[pragmas - 1].1 {
                Modifiers::ROW_MAJOR
            } else {
                Modifiers::COLUMN_MAJOR
            };
        }
        self.eat_word(Word::Typename);
        let name = match self.word() {
            Word::Struct => self.nested(Self::struct_type)?,
            Word::Enum => self.nested(Self::enum_type)?,
            _ if modifiers.has(Modifiers::UNSIGNED) && !self.is_type_ahead() => {
                TypeName::Path(Path::single(self.made_name("int")))
            }
            _ if self.is_name_ahead(0) || self.is_scope_ahead(0) => TypeName::Path(self.path()?),
            _ => return Err(self.unexpected("a type")),
        };
        while let Word::Modifier(modifier) = self.word() {
            modifiers |= modifier;
            self.cursor.advance();
        }
        Ok(TypeExpr {
            modifiers,
            name,
            span: self.cursor.since(first),
        })
    }

    fn struct_type(&mut self) -> Checked<TypeName> {
        self.cursor.advance();
        self.attributes()?;
        let name = match self.peek() {
            T::LeftBrace => Segment {
                name: self.made_name(""),
                arguments: None,
            },
            _ => self.segment()?,
        };
        self.add_role(name.name.symbol, Role::TYPE);
        if !matches!(self.peek(), T::LeftBrace | T::Colon | T::Semicolon) {
            return Ok(TypeName::Path(Path {
                is_rooted: false,
                qualifiers: Box::default(),
                last: name,
            }));
        }
        let base = if self.cursor.eat(T::Colon) {
            Some(self.path()?)
        } else {
            None
        };
        let members = if self.peek() == T::Semicolon {
            None
        } else {
            Some(self.declarations()?)
        };
        Ok(TypeName::Struct(Box::new(StructDecl {
            name,
            base,
            members,
        })))
    }

    fn enum_type(&mut self) -> Checked<TypeName> {
        self.cursor.advance();
        let is_scoped = self.eat_word(Word::Struct);
        let name = if self.is_name_ahead(0) {
            self.name()?
        } else {
            self.made_name("")
        };
        self.add_role(name.symbol, Role::TYPE);
        let underlying = if self.cursor.eat(T::Colon) {
            Some(self.type_expr()?)
        } else {
            None
        };
        if !self.cursor.eat(T::LeftBrace) {
            return Ok(TypeName::Path(Path::single(name)));
        }
        let values = self.list(T::RightBrace, |parser| {
            let name = parser.name()?;
            let value = if parser.cursor.eat(T::Assign) {
                Some(parser.assignment()?)
            } else {
                None
            };
            Ok((name, value))
        })?;
        Ok(TypeName::Enum(Box::new(EnumDecl {
            name,
            is_scoped,
            underlying,
            values,
        })))
    }
}
