//! The grammar of expressions (GLSL 4.60, section 5.1), by precedence climbing.
//!
//! Each operation is checked as soon as its operands have been read. One that fails becomes an
//! error node, and so does any that has one as an operand, so the checks never see one.

use shaderkiln_front::builder::Binary;
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::preprocess::TokenKind;
use shaderkiln_front::scope::{Entity, Name};
use shaderkiln_front::tree::{ExprId, Marks};
use shaderkiln_front::{fault, limits, refuse};
use shaderkiln_ir::Type;
use shaderkiln_ir::lean::Few;
use shaderkiln_ir::source::{Loc, Span};

use super::parser::Parser;
use crate::builtins::variables;
use crate::check::{access, assign, construct, operators, values};
use crate::declare::{call, names};
use crate::extensions::Ext;
use crate::keywords;
use crate::keywords::{Keyword, QualifierWord};

impl Parser<'_, '_> {
    /// An expression, with any commas.
    pub(super) fn expression(&mut self) -> Checked<ExprId> {
        let start = self.cursor.loc();
        let first = self.assignment()?;
        if !matches!(self.cursor.peek(), TokenKind::Comma) {
            return Ok(first);
        }
        let mut parts = Vec::new();
        let mut last = first;
        while self.cursor.eat(TokenKind::Comma) {
            if self.cx.tree[last].marks.has(Marks::EFFECTS) {
                parts.push(last);
            }
            last = self.assignment()?;
        }
        self.cx.span = self.cursor.since(start);
        attempt!(self, [last], operators::comma(self.cx, parts, last))
    }

    /// An expression with no commas and no assignments, for a place that cannot use an error node.
    pub(super) fn sound_conditional(&mut self) -> Checked<ExprId> {
        let expr = self.conditional()?;
        self.sound(expr)
    }

    /// Reports `condition` unless it is a `bool` that can be read.
    pub(super) fn condition(&mut self, condition: ExprId) -> Checked<ExprId> {
        attempt!(
            self,
            [condition],
            values::check_condition(self.cx, condition).map(|()| condition)
        )
    }

    /// Goes one level deeper into an expression; the caller comes back up by [`Self::unnest`].
    #[inline]
    pub(super) fn nest(&mut self) -> Checked<()> {
        self.cx.position.expression_depth += 1;
        if self.cx.position.expression_depth > limits::NESTING {
            return Err(self.past_limit("this expression nests deeper", limits::NESTING as usize));
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn unnest(&mut self) {
        self.cx.position.expression_depth -= 1;
    }

    /// An expression with no commas.
    pub(super) fn assignment(&mut self) -> Checked<ExprId> {
        self.nest()?;
        let expr = if self.at_lone_operand() {
            self.primary()?
        } else {
            self.unnested_assignment()?
        };
        self.unnest();
        Ok(expr)
    }

    /// Whether the whole expression here is one name or number. Half of all are, and those need
    /// not descend through every level of precedence.
    #[inline(always)]
    fn at_lone_operand(&self) -> bool {
        use TokenKind::*;
        matches!(self.cursor.peek(), Identifier | Number)
            && matches!(
                self.cursor.token_ahead(1).kind,
                Comma | RightParen | RightBracket | Semicolon
            )
            && !self.interface.heaps.is_used()
    }

    fn unnested_assignment(&mut self) -> Checked<ExprId> {
        let start = self.cursor.loc();
        let target = self.conditional()?;
        let operator = match self.cursor.peek() {
            TokenKind::Assign => None,
            TokenKind::PlusAssign => Some(Binary::Add),
            TokenKind::MinusAssign => Some(Binary::Subtract),
            TokenKind::StarAssign => Some(Binary::Multiply),
            TokenKind::SlashAssign => Some(Binary::Divide),
            TokenKind::PercentAssign => Some(Binary::Remainder),
            TokenKind::AmpersandAssign => Some(Binary::BitAnd),
            TokenKind::PipeAssign => Some(Binary::BitOr),
            TokenKind::CaretAssign => Some(Binary::BitXor),
            TokenKind::ShiftLeftAssign => Some(Binary::ShiftLeft),
            TokenKind::ShiftRightAssign => Some(Binary::ShiftRight),
            _ => return Ok(target),
        };
        self.cursor.advance();
        let value = self.assignment()?;
        self.cx.span = self.cursor.since(start);
        let stored = match operator {
            _ if self.cx.is_error(target) || self.cx.is_error(value) => return Ok(self.cx.error()),
            None => assign::assign(self.cx, target, value),
            Some(operator) => assign::compound_assign(self.cx, operator, target, value),
        };
        self.or_error(stored)
    }

    /// An expression with no commas and no assignments.
    fn conditional(&mut self) -> Checked<ExprId> {
        let start = self.cursor.loc();
        let condition = self.binary_chain(0)?;
        if !self.cursor.eat(TokenKind::Question) {
            return Ok(condition);
        }
        let condition = self.condition(condition)?;
        let outer = self.cx.position;
        let known = self.cx.constant_bits(condition);
        self.lengthen_chain()?;
        self.cx.position.is_dead = outer.is_dead || known == Some(0);
        let then = self.expression()?;
        self.expect(TokenKind::Colon)?;
        self.cx.position.is_dead = outer.is_dead || known == Some(1);
        let otherwise = self.unnested_assignment()?;
        self.cx.position = outer;
        self.cx.span = self.cursor.since(start);
        attempt!(
            self,
            [condition, then, otherwise],
            operators::choose(self.cx, condition, then, otherwise)
        )
    }

    /// Operands joined by the operators that bind tighter than `floor`.
    pub(super) fn binary_chain(&mut self, floor: u8) -> Checked<ExprId> {
        let start = self.cursor.loc();
        let mut left = self.unary()?;
        let mut terms = 1;
        while let Some((operator, precedence)) = Binary::from_token(self.cursor.peek())
            && precedence > floor
        {
            self.cursor.advance();
            let right = self.binary_chain(precedence)?;
            self.cx.span = self.cursor.since(start);
            left = attempt!(
                self,
                [left, right],
                operators::binary(self.cx, operator, left, right)
            )?;
            terms += 1;
            self.check_growth(left, terms)?;
        }
        Ok(left)
    }

    #[inline]
    fn check_growth(&self, expr: ExprId, terms: u32) -> Checked<()> {
        if terms > limits::OPERATOR_CHAIN || self.cx.tree[expr].height > limits::EXPRESSION_HEIGHT {
            let limit = limits::OPERATOR_CHAIN as usize;
            Err(self.past_limit("this chain of operators is longer", limit))
        } else if self.cx.tree.exprs.len() > limits::OPERATIONS {
            Err(self.past_limit("the shader has more operations", limits::OPERATIONS))
        } else {
            Ok(())
        }
    }

    fn unary(&mut self) -> Checked<ExprId> {
        use TokenKind::{Bang, Decrement, Increment, Minus, Plus, Tilde};
        if !matches!(
            self.cursor.peek(),
            Plus | Minus | Bang | Tilde | Increment | Decrement
        ) {
            return self.postfix();
        }
        let operator = self.cursor.advance();
        self.nest()?;
        let operand = self.unary()?;
        self.unnest();
        self.cx.span = self.cursor.since(operator.loc);
        match operator.kind {
            Increment | Decrement => attempt!(
                self,
                [operand],
                assign::step(self.cx, operand, operator.kind, false)
            ),
            _ => attempt!(
                self,
                [operand],
                operators::prefix_operator(self.cx, operator.kind, operand)
            ),
        }
    }

    fn postfix(&mut self) -> Checked<ExprId> {
        let start = self.cursor.loc();
        let mut expr = self.primary()?;
        let mut terms = 1;
        loop {
            if self.interface.heaps.is_used() {
                let is_whole =
                    !matches!(self.cursor.peek(), TokenKind::Dot | TokenKind::LeftBracket);
                expr = self.interface.heaps.read_heap(self.cx, expr, is_whole)?;
            }
            expr = match self.cursor.peek() {
                TokenKind::Dot => {
                    self.cursor.advance();
                    self.selection(expr, start)?
                }
                TokenKind::LeftBracket => {
                    self.cursor.advance();
                    let index = self.expression()?;
                    self.expect(TokenKind::RightBracket)?;
                    self.cx.span = self.cursor.since(start);
                    attempt!(self, [expr, index], access::index(self.cx, expr, index))?
                }
                operator @ (TokenKind::Increment | TokenKind::Decrement) => {
                    self.cursor.advance();
                    self.cx.span = self.cursor.since(start);
                    attempt!(self, [expr], assign::step(self.cx, expr, operator, true))?
                }
                _ => return Ok(expr),
            };
            terms += 1;
            self.check_growth(expr, terms)?;
        }
    }

    /// What follows a dot.
    fn selection(&mut self, base: ExprId, start: Loc) -> Checked<ExprId> {
        let name = self.word()?;
        if self.cursor.eat(TokenKind::LeftParen) {
            let is_wide = self.cx.text(name.symbol) == "length64";
            if is_wide {
                self.cx.language.require(
                    &gate!(EXT_shader_64bit_indexing),
                    name.loc,
                    "`length64()`",
                )?;
            } else if self.cx.text(name.symbol) != "length" {
                refuse!(
                    name.loc,
                    "unknown method `{}`; the only one is `length()`",
                    self.cx.text(name.symbol)
                );
            }
            self.expect(TokenKind::RightParen)?;
            self.cx.span = self.cursor.since(start);
            let bits = if is_wide { 64 } else { 32 };
            return attempt!(self, [base], access::length(self.cx, base, bits));
        }
        self.cx.span = self.cursor.since(start);
        if self.scopes.records_references() {
            self.refer_to_field(base, name);
        }
        attempt!(self, [base], self.field_or_builtin(base, name))
    }

    fn field_or_builtin(&mut self, base: ExprId, name: Name) -> Checked<ExprId> {
        if !self.cx.ty(base).is_numeric()
            && let Some(member) = self.builtins.block_member(
                self.cx,
                &self.interface.stage_layout,
                base,
                name.symbol,
                name.loc,
            )?
        {
            self.scopes.refer(name, None);
            return Ok(member);
        }
        access::field(self.cx, base, name)
    }

    fn refer_to_field(&mut self, base: ExprId, name: Name) {
        let types = &self.cx.module.types;
        let ty = self.cx.ty(base);
        let whole = types
            .as_pointer(ty)
            .map_or(ty, |(block, _)| types.logical(block));
        if let Some(record) = self.cx.records.get(&whole)
            && let Some(&index) = record.by_name.get(&name.symbol)
        {
            self.scopes
                .refer(name, record.fields[index as usize].declaration);
        }
    }

    fn primary(&mut self) -> Checked<ExprId> {
        let token = self.cursor.token();
        self.cx.span = Span {
            first: token.loc,
            last: token.loc,
        };
        match token.kind {
            TokenKind::Identifier => {}
            TokenKind::Number => {
                let number = self.number();
                return self.or_error(number);
            }
            TokenKind::String => return self.string(),
            TokenKind::LeftParen if self.at_cast() => return self.cast(),
            TokenKind::LeftParen => {
                self.cursor.advance();
                let inner = self.expression()?;
                self.expect(TokenKind::RightParen)?;
                return Ok(inner);
            }
            _ => return Err(self.unexpected("an expression")),
        }
        match self.keyword() {
            None => {}
            Some(Keyword::Type(_)) => return self.constructor(),
            Some(keyword @ (Keyword::True | Keyword::False)) => {
                self.cursor.advance();
                return Ok(self
                    .cx
                    .scalar(Type::BOOL, u64::from(keyword == Keyword::True)));
            }
            Some(Keyword::Qualifier(QualifierWord::Mark(Marks::NON_UNIFORM))) => {
                self.cursor.advance();
                let [value] = *self.arguments()? else {
                    refuse!(
                        self.cursor.since(token.loc),
                        "`nonuniformEXT` takes one argument"
                    );
                };
                return Ok(self.cx.mark_non_uniform(value));
            }
            Some(_) => return Err(self.unexpected("an expression")),
        }
        let name = Name {
            symbol: token.symbol,
            loc: token.loc,
        };
        let entity = self.scopes.find(token.symbol);
        if let Some(Entity::Type(_)) = entity {
            return self.constructor();
        }
        self.cursor.advance();
        if matches!(self.cursor.peek(), TokenKind::LeftParen) {
            let args = self.arguments()?;
            self.cx.span = self.cursor.since(token.loc);
            return self.call_expression(name, entity, &args);
        }
        match self.named_value(name, entity) {
            Ok(value) => {
                self.scopes.refer_by_scope(name);
                Ok(value)
            }
            // A keyword whose extension is off has made the parser misread what follows it.
            Err(fault) if keywords::keyword(self.cx.text(name.symbol), true).is_some() => {
                Err(fault)
            }
            failed => self.or_error(failed),
        }
    }

    fn call_expression(
        &mut self,
        name: Name,
        entity: Option<Entity>,
        args: &[ExprId],
    ) -> Checked<ExprId> {
        let call = if self.has_error(args) {
            Err(Fault::reported())
        } else {
            call::call(
                self.cx,
                &mut self.scopes,
                &self.functions,
                name,
                entity,
                args,
            )
        };
        if call.is_err()
            && entity.is_some()
            && !self
                .scopes
                .references()
                .last()
                .is_some_and(|last| last.name == name)
        {
            // No overload was chosen, so the name stands for the first.
            self.scopes.refer_by_scope(name);
        }
        let call = self.or_error(call)?;
        self.check_growth(call, 0)?;
        Ok(call)
    }

    fn named_value(&mut self, name: Name, entity: Option<Entity>) -> Checked<ExprId> {
        match entity {
            Some(Entity::Variable(variable)) => Ok(self.cx.use_variable(variable)),
            Some(Entity::Constant(value, precision)) => {
                let constant = self.cx.constant(value);
                self.cx.tree[constant].precision = precision;
                Ok(constant)
            }
            Some(Entity::Member(variable, index)) => {
                let block = self.cx.use_variable(variable);
                Ok(self.cx.member(block, index))
            }
            Some(Entity::Block) => Err(fault!(
                name.loc,
                "`{}` is the name of a block",
                self.cx.text(name.symbol)
            )
            .help("use its instance name, or the member's name alone if it has none")),
            Some(Entity::Functions(set))
                if self.cx.language.enabled(Ext::NV_cooperative_matrix2) =>
            {
                call::callback(self.cx, &self.functions, name, set)
            }
            Some(_) => refuse!(
                name.loc,
                "`{}` is a function, not a variable",
                self.cx.text(name.symbol)
            ),
            None => match self.builtins.value(
                self.cx,
                &mut self.interface.stage_layout,
                name.symbol,
                name.loc,
            )? {
                Some(entity) => self
                    .named_value(name, Some(entity))
                    .map(|value| variables::adapt_builtin(self.cx, name.symbol, value)),
                None => Err(names::undeclared(self.cx, &mut self.scopes, name, "name")),
            },
        }
    }

    /// A parenthesised list of arguments.
    fn arguments(&mut self) -> Checked<Few<ExprId>> {
        self.expect(TokenKind::LeftParen)?;
        let mut args = Few::EMPTY;
        if self.at_void_list() {
            self.cursor.advance();
        }
        if !self.cursor.eat(TokenKind::RightParen) {
            args.push(self.assignment()?);
            while self.cursor.eat(TokenKind::Comma) {
                args.push(self.assignment()?);
            }
            self.expect(TokenKind::RightParen)?;
        }
        Ok(args)
    }

    fn constructor(&mut self) -> Checked<ExprId> {
        let start = self.cursor.loc();
        let ty = self.type_specifier()?;
        let args = self.arguments()?;
        self.cx.span = self.cursor.since(start);
        if self.has_error(&args) {
            return Ok(self.cx.error());
        }
        let value = construct::construct(self.cx, ty, &args);
        let value = self.or_error(value)?;
        self.check_growth(value, 0)?;
        // `float(x)` is a value, even where `x` is a float variable.
        Ok(self.cx.as_value(value))
    }

    /// Whether the parenthesis here holds the name of a type and nothing else.
    fn at_cast(&mut self) -> bool {
        if !self.cx.language.enabled(Ext::NV_explicit_typecast)
            || self.cursor.token_ahead(2).kind != TokenKind::RightParen
        {
            return false;
        }
        let name = self.cursor.token_ahead(1);
        match self.keyword_of(name) {
            Some(keyword) => matches!(keyword, Keyword::Type(_)),
            None => {
                name.kind == TokenKind::Identifier
                    && matches!(self.scopes.find(name.symbol), Some(Entity::Type(_)))
            }
        }
    }

    /// A cast, which binds as a prefix operator does.
    fn cast(&mut self) -> Checked<ExprId> {
        let start = self.cursor.advance().loc;
        let ty = self.type_specifier()?;
        self.expect(TokenKind::RightParen)?;
        if !ty.is_numeric() && !self.cx.is_reference(ty) {
            refuse!(
                self.cursor.since(start),
                "a cast makes a scalar, vector, matrix or reference, not `{}`",
                self.cx.type_name(ty)
            );
        }
        self.nest()?;
        let operand = self.unary()?;
        self.unnest();
        self.cx.span = self.cursor.since(start);
        let value = attempt!(
            self,
            [operand],
            construct::construct(self.cx, ty, &[operand])
        )?;
        Ok(self.cx.as_value(value))
    }
}
