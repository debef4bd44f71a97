//! The grammar of types: names, parameters in angle brackets, array dimensions and structs.

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::{Entity, Name};
use shaderkiln_front::tree::Marks;
use shaderkiln_front::{fault, limits, refuse};
use shaderkiln_ir::lean::Few;
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Member, Struct, Type, Value};

use super::parser::Parser;
use crate::check::{declared, template, values};
use crate::declare::names;
use crate::extensions::Ext;
use crate::keywords::{Keyword, Template, TypeWord};
use crate::syntax::declarator::MemberDeclaration;
use crate::syntax::qualifier;

impl Parser<'_, '_> {
    /// A type, with any array dimensions that follow it.
    pub(super) fn type_specifier(&mut self) -> Checked<Type> {
        let token = self.cursor.token();
        let base = match self.keyword() {
            Some(Keyword::Struct) => self.struct_specifier()?,
            Some(Keyword::Type(word)) => {
                self.cursor.advance();
                match word {
                    TypeWord::Plain(ty) => ty,
                    TypeWord::Handle(kind) => {
                        let is_sampler = self.cx.text(token.symbol).contains("sampler");
                        self.cx.language.is_sampler_spelled = is_sampler;
                        self.cx.module.types.intern(kind)
                    }
                    TypeWord::Opaque(opcode) => self.cx.generic_type(opcode, Vec::new(), None),
                    TypeWord::Template(template) => self.template_type(template)?,
                    TypeWord::Spirv => self.spirv_type()?,
                }
            }
            None if matches!(token.kind, TokenKind::Identifier) => {
                let name = self.word()?;
                match self.scopes.find(name.symbol) {
                    Some(Entity::Type(ty)) => {
                        self.scopes.refer_by_scope(name);
                        ty
                    }
                    Some(_) => refuse!(name.loc, "`{}` is not a type", self.cx.text(name.symbol)),
                    None => return Err(names::undeclared(self.cx, &mut self.scopes, name, "type")),
                }
            }
            _ => return Err(self.unexpected("a type")),
        };
        self.dimensions(base)
    }

    /// `element` inside the array dimensions here, of which the first is the outermost.
    #[inline]
    pub(super) fn dimensions(&mut self, element: Type) -> Checked<Type> {
        if !matches!(self.cursor.peek(), TokenKind::LeftBracket) || self.at_attributes() {
            return Ok(element);
        }
        let start = self.cursor.loc();
        let mut lengths = Few::EMPTY;
        while self.cursor.eat(TokenKind::LeftBracket) {
            lengths.push(if self.cursor.peek() == TokenKind::RightBracket {
                None
            } else {
                Some(self.array_length()?)
            });
            self.expect(TokenKind::RightBracket)?;
            if lengths.len() > limits::TYPE_DEPTH as usize {
                refuse!(
                    start,
                    "this array has more dimensions than the limit of {}",
                    limits::TYPE_DEPTH
                );
            }
        }
        let span = self.cursor.since(start);
        if element == Type::VOID {
            refuse!(span, "there are no arrays of `void`");
        }
        if lengths.len() > 1 || self.cx.as_array(element).is_some() {
            self.cx.language.require(
                &gate!(430, 0, ARB_arrays_of_arrays),
                span,
                "an array of arrays",
            )?;
        }
        let mut ty = element;
        for &length in lengths.iter().rev() {
            ty = self.cx.module.types.array(ty, length);
        }
        self.cx.check_size(ty, span)?;
        Ok(ty)
    }

    fn array_length(&mut self) -> Checked<Value> {
        self.nest()?;
        let outer = std::mem::replace(&mut self.cx.position.in_array_size, true);
        let expr = self.sound_conditional()?;
        self.cx.position.in_array_size = outer;
        self.unnest();
        values::check_integer(self.cx, expr, "an array's size")?;
        let Some(value) = self.cx.constant_value(expr) else {
            return Err(self.cx.not_constant(expr, "an array's size"));
        };
        if self.cx.module.default_value(value).is_none() {
            self.cx.unknown_lengths.insert(value);
        }
        match self.cx.default_integer(value) {
            _ if self.cx.module.is_specialised(value) => Ok(value),
            length @ 1..=0x7fff_ffff => Ok(self.cx.module.constant_u32(length as u32)),
            length @ ..=0 => refuse!(
                self.cx.tree[expr].span,
                "an array's size must be positive, but this is {length}"
            ),
            _ => refuse!(
                self.cx.tree[expr].span,
                "this type is larger than the limit of 2 GiB"
            ),
        }
    }

    fn struct_specifier(&mut self) -> Checked<Type> {
        let start = self.cursor.advance().loc;
        let name = if self.cursor.peek() == TokenKind::LeftBrace {
            None
        } else {
            Some(self.name()?)
        };
        let mut declarations = self.member_list()?;
        let mut members = Vec::with_capacity(declarations.len());
        for member in &mut declarations {
            if self.cx.contents(member.ty).has(Contents::UNSIZED) {
                refuse!(member.name.loc, "an array in a struct needs a size");
            }
            let mut qualifiers = member.qualifier.take_common(member.precision);
            if self
                .cx
                .language
                .enabled(Ext::EXT_structured_descriptor_heap)
            {
                member.marks = declared::take_image_qualifiers(
                    self.cx,
                    &mut member.qualifier,
                    member.ty,
                    &mut qualifiers,
                )?;
            } else if self.cx.language.enabled(Ext::ARB_bindless_texture) {
                member.marks = declared::take_image_qualifiers(
                    self.cx,
                    &mut member.qualifier,
                    member.ty,
                    &mut Default::default(),
                )?;
            }
            qualifier::reject_rest(&member.qualifier, "a member of a struct")?;
            members.push(Member {
                qualifiers,
                ..Member::new(self.cx.text(member.name.symbol), member.ty)
            });
        }
        let text = name.map_or("", |name| self.cx.text(name.symbol)).to_owned();
        let ty = self.cx.module.types.add_struct(Struct {
            name: text,
            members,
            ..Struct::default()
        });
        declared::record(self.cx, ty, &declarations, false)?;
        self.cx.check_size(ty, start)?;
        if let Some(name) = name {
            names::declare(self.cx, &mut self.scopes, name, Entity::Type(ty))?;
        }
        Ok(ty)
    }

    /// The members of a struct or block, in their braces.
    pub(super) fn member_list(&mut self) -> Checked<Vec<MemberDeclaration>> {
        self.expect(TokenKind::LeftBrace)?;
        let mut members = Vec::with_capacity(16);
        loop {
            let mut qualifier = self.qualifier()?;
            if self.keyword() == Some(Keyword::Struct) {
                return Err(fault!(
                    self.cursor.loc(),
                    "a struct cannot be defined inside a struct or block"
                )
                .help("define it first"));
            }
            let is_inline_block = self.cursor.peek() == TokenKind::LeftBrace
                && self
                    .cx
                    .language
                    .enabled(Ext::EXT_structured_descriptor_heap);
            let base = match qualifier.storage.take_if(|_| is_inline_block) {
                Some(storage) => {
                    let name = Name {
                        symbol: self.cursor.token().symbol,
                        loc: self.cursor.loc(),
                    };
                    self.block_type(&mut qualifier, storage, name)?
                }
                None => self.type_specifier()?,
            };
            let precision = declared::precision_of(self.cx, &qualifier, base)?;
            loop {
                let name = self.name()?;
                let ty = self.dimensions(base)?;
                if ty == Type::VOID {
                    refuse!(name.loc, "a member cannot be `void`");
                }
                if members.len() == limits::CASES_OR_MEMBERS {
                    refuse!(
                        name.loc,
                        "this has more members than the limit of {}",
                        limits::CASES_OR_MEMBERS
                    );
                }
                members.push(MemberDeclaration {
                    name,
                    declaration: self.scopes.add(name, Entity::Field(ty)),
                    ty,
                    qualifier: qualifier.clone(),
                    precision,
                    marks: Marks::NONE,
                });
                if !self.cursor.eat(TokenKind::Comma) {
                    break;
                }
            }
            self.expect(TokenKind::Semicolon)?;
            if self.cursor.eat(TokenKind::RightBrace) {
                return Ok(members);
            }
        }
    }

    /// Whether the parameter or argument list here is `(void)`, past its parenthesis.
    pub(super) fn at_void_list(&mut self) -> bool {
        matches!(
            self.keyword(),
            Some(Keyword::Type(TypeWord::Plain(Type::VOID)))
        ) && self.cursor.token_ahead(1).kind == TokenKind::RightParen
    }

    fn template_type(&mut self, template: Template) -> Checked<Type> {
        let start = self.cursor.loc();
        self.expect(TokenKind::Less)?;
        self.nest()?;
        let starts_with_type = matches!(
            template,
            Template::Vector | Template::CooperativeVector | Template::Matrix | Template::Tensor
        );
        let element = if starts_with_type {
            Some(self.type_specifier()?)
        } else {
            None
        };
        let mut args = Vec::new();
        while (element.is_none() && args.is_empty()) || self.cursor.eat(TokenKind::Comma) {
            let arg = self.binary_chain(Binary::RELATIONAL)?;
            args.push(self.sound(arg)?);
        }
        self.unnest();
        self.expect(TokenKind::Greater)?;
        self.cx.span = self.cursor.since(start);
        match template {
            Template::TensorLayout => {
                template::tensor_type(self.cx, Opcode::TypeTensorLayoutNV, &args)
            }
            Template::TensorView => template::tensor_type(self.cx, Opcode::TypeTensorViewNV, &args),
            _ => {
                let parameters = args
                    .iter()
                    .map(|&arg| template::type_parameter(self.cx, arg))
                    .collect::<Checked<Vec<Value>>>()?;
                template::composite_type(self.cx, template, element, &parameters)
            }
        }
    }
}
