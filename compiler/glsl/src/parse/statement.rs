//! Statements. Each is appended to a list; a compound statement leaves no trace but its scope.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind;
use shaderkiln_front::tree::{ExprId, ExprKind, LoopStmt, Stmt};
use shaderkiln_front::{fault, limits, refuse};
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Op, Type};

use super::parser::Parser;
use crate::check::values;
use crate::extensions::Stages;
use crate::keywords::Keyword;
use crate::syntax::attributes;
use crate::syntax::attributes::Attribute;

impl Parser<'_, '_> {
    /// Reads statements up to and including a closing brace, in the current scope.
    pub(super) fn statements(&mut self, out: &mut Vec<Stmt>) -> Checked<()> {
        while !self.cursor.eat(TokenKind::RightBrace) {
            self.recovering_statement(out)?;
        }
        Ok(())
    }

    pub(super) fn recovering_statement(&mut self, out: &mut Vec<Stmt>) -> Checked<()> {
        self.apply_directives();
        if matches!(self.cursor.peek(), TokenKind::End) {
            return Err(self.unexpected("`}`").fatal());
        }
        self.recovering(|parser| parser.statement(out))
    }

    fn statement(&mut self, out: &mut Vec<Stmt>) -> Checked<()> {
        self.cx.position.statement_depth += 1;
        if self.cx.position.statement_depth > limits::NESTING {
            return Err(self.past_limit("statements nest deeper", limits::NESTING as usize));
        }
        let attributes = self.attributes()?;
        match self.keyword() {
            Some(Keyword::If) => self.if_statement(&attributes, out)?,
            Some(Keyword::Switch) => self.switch_statement(&attributes, out)?,
            Some(keyword @ (Keyword::For | Keyword::While | Keyword::Do)) => {
                self.loop_statement(keyword, &attributes, out)?
            }
            _ if !attributes.is_empty() => {
                return Err(self.unexpected("a loop or a selection after the attribute"));
            }
            Some(Keyword::Case | Keyword::Default) => {
                return Err(fault!(
                    self.cursor.loc(),
                    "a label must stand directly in the body of a `switch`"
                )
                .in_syntax());
            }
            Some(
                keyword @ (Keyword::Break
                | Keyword::Continue
                | Keyword::Return
                | Keyword::Discard
                | Keyword::Demote
                | Keyword::Stop(_)),
            ) => {
                out.push(self.jump_statement(keyword)?);
                self.expect(TokenKind::Semicolon)?;
            }
            _ if self.cursor.peek() == TokenKind::LeftBrace => {
                self.open_scope();
                self.cursor.advance();
                self.statements(out)?;
                self.close_scope();
            }
            _ => self.simple_statement(out)?,
        }
        self.cx.position.statement_depth -= 1;
        Ok(())
    }

    /// A declaration, an expression or nothing, and its semicolon.
    fn simple_statement(&mut self, out: &mut Vec<Stmt>) -> Checked<()> {
        if self.at_declaration()? {
            return self.declaration(out);
        }
        if !matches!(self.cursor.peek(), TokenKind::Semicolon) {
            out.push(Stmt::Expr(self.expression()?));
        }
        self.expect(TokenKind::Semicolon)
    }

    /// A statement in the current scope, even if it is in braces.
    fn unscoped_statement(&mut self) -> Checked<Vec<Stmt>> {
        let mut body = Vec::new();
        if self.cursor.eat(TokenKind::LeftBrace) {
            self.statements(&mut body)?;
        } else {
            self.statement(&mut body)?;
        }
        Ok(body)
    }

    fn branch(&mut self, is_dead: bool) -> Checked<Vec<Stmt>> {
        let outer = self.cx.position;
        self.cx.position.is_dead |= is_dead;
        self.cx.position.in_branch = true;
        self.open_scope();
        let body = self.unscoped_statement()?;
        self.close_scope();
        self.cx.position = outer;
        Ok(body)
    }

    /// Counts one more link of an `else if` or `?:` chain.
    pub(super) fn lengthen_chain(&mut self) -> Checked<()> {
        self.cx.position.chained += 1;
        if self.cx.position.chained > limits::CONDITION_CHAIN {
            let limit = limits::CONDITION_CHAIN as usize;
            return Err(self.past_limit("this chain is longer", limit));
        }
        Ok(())
    }

    fn if_statement(&mut self, attributes: &[Attribute], out: &mut Vec<Stmt>) -> Checked<()> {
        self.cursor.advance();
        let hint = attributes::selection_hint(self.cx, attributes);
        self.expect(TokenKind::LeftParen)?;
        let condition = self.expression()?;
        let condition = self.condition(condition)?;
        self.expect(TokenKind::RightParen)?;
        let known = self.cx.constant_bits(condition);
        let then = self.branch(known == Some(0))?;
        let mut otherwise = Vec::new();
        if self.eat_keyword(Keyword::Else) {
            if self.keyword() == Some(Keyword::If) {
                let outer = self.cx.position;
                self.cx.position.is_dead |= known == Some(1);
                self.lengthen_chain()?;
                self.if_statement(&[], &mut otherwise)?;
                self.cx.position = outer;
            } else {
                otherwise = self.branch(known == Some(1))?;
            }
        }
        out.push(Stmt::If {
            condition,
            then,
            otherwise,
            hint,
        });
        Ok(())
    }

    /// The condition of a `for` or `while`, which may declare a variable.
    fn loop_condition(&mut self, out: &mut Vec<Stmt>) -> Checked<ExprId> {
        let condition = if self.at_declaration()? {
            self.condition_declaration(out)?
        } else {
            self.expression()?
        };
        self.condition(condition)
    }

    fn loop_statement(
        &mut self,
        keyword: Keyword,
        attributes: &[Attribute],
        out: &mut Vec<Stmt>,
    ) -> Checked<()> {
        let loc = self.cursor.advance().loc;
        let hints = attributes::loop_hints(self.cx, attributes)?;
        let mut condition = None;
        let mut step = None;
        self.open_scope();
        if keyword != Keyword::Do {
            self.expect(TokenKind::LeftParen)?;
            if keyword == Keyword::For {
                self.simple_statement(out)?;
                if self.cursor.peek() != TokenKind::Semicolon {
                    condition = Some(self.loop_condition(out)?);
                }
                self.expect(TokenKind::Semicolon)?;
                if self.cursor.peek() != TokenKind::RightParen {
                    self.cx.position.in_step = true;
                    step = Some(self.expression()?);
                    self.cx.position.in_step = false;
                }
            } else {
                condition = Some(self.loop_condition(out)?);
            }
            self.expect(TokenKind::RightParen)?;
        }

        let outer = self.cx.position;
        let outer_has_continue = std::mem::take(&mut self.has_continue);
        self.cx.position.in_loop = true;
        let body = self.unscoped_statement()?;
        self.cx.position = outer;
        let has_continue = std::mem::replace(&mut self.has_continue, outer_has_continue);
        self.close_scope();

        if keyword == Keyword::Do {
            if !self.eat_keyword(Keyword::While) {
                return Err(self.unexpected("`while`"));
            }
            self.expect(TokenKind::LeftParen)?;
            self.cx.position.in_step = true;
            let test = self.expression()?;
            self.cx.position.in_step = false;
            condition = Some(self.condition(test)?);
            self.expect(TokenKind::RightParen)?;
            self.expect(TokenKind::Semicolon)?;
        }
        let tests_last = keyword == Keyword::Do;
        out.push(Stmt::Loop(Box::new(LoopStmt {
            condition,
            tests_last,
            has_continue,
            body,
            step,
            hints,
            loc,
        })));
        Ok(())
    }

    fn jump_statement(&mut self, keyword: Keyword) -> Checked<Stmt> {
        let token = self.cursor.advance();
        let loc = token.loc;
        let context = self.cx.position;
        self.cx.span = loc.into();
        let (kind, stages) = match keyword {
            Keyword::Break if context.in_loop || context.in_switch => return Ok(Stmt::Break(loc)),
            Keyword::Break => refuse!(loc, "`break` is not inside a loop or a `switch`"),
            Keyword::Continue if context.in_loop => {
                self.has_continue = true;
                return Ok(Stmt::Continue(loc));
            }
            Keyword::Continue => refuse!(loc, "`continue` is not inside a loop"),
            // SPIR-V 1.6 deprecates `Kill`. Demoting keeps derivatives defined afterwards, which
            // shaders count on.
            Keyword::Discard if self.cx.target.spirv_minor < 6 => {
                (ExprKind::Stop(Opcode::Kill), Stages::FRAGMENT)
            }
            Keyword::Discard | Keyword::Demote => (
                ExprKind::Op(Op::Generic(Opcode::DemoteToHelperInvocation)),
                Stages::FRAGMENT,
            ),
            Keyword::Stop(opcode @ Opcode::TerminateInvocation) => {
                (ExprKind::Stop(opcode), Stages::FRAGMENT)
            }
            Keyword::Stop(opcode) => (ExprKind::Stop(opcode), stages!(AnyHit)),
            _ => return self.return_statement(),
        };
        self.cx.language.require_stage(
            stages,
            loc,
            format_args!("`{}`", self.cx.text(token.symbol)),
        )?;
        Ok(Stmt::Expr(self.cx.effect(kind, Type::VOID, &[])))
    }

    fn return_statement(&mut self) -> Checked<Stmt> {
        let loc = self.cx.span.first;
        let result = self
            .cx
            .position
            .function
            .map_or(Type::VOID, |function| self.cx.tree[function].result);
        self.cx.has_returned = true;
        if self.cursor.peek() == TokenKind::Semicolon {
            if result != Type::VOID {
                refuse!(
                    loc,
                    "`return` needs a value of type `{}`",
                    self.cx.type_name(result)
                );
            }
            return Ok(Stmt::Return(None, loc));
        }
        let value = self.expression()?;
        if result == Type::VOID && !self.cx.is_error(value) {
            refuse!(
                self.cx.tree[value].span,
                "a `void` function cannot return a value"
            );
        }
        let value = attempt!(self, [value], values::coerce(self.cx, value, result))?;
        Ok(Stmt::Return(Some(value), loc))
    }
}
