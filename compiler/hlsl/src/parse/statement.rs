//! Statements.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind as T;

use super::Parser;
use super::words::Word;
use crate::syntax::*;

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Checked<Vec<Stmt>> {
        self.expect(T::LeftBrace)?;
        let scope = self.hidden.len();
        let mut statements = Vec::new();
        while !self.cursor.eat(T::RightBrace) {
            statements.extend(self.recovering(Self::statement)?);
        }
        self.end_scope(scope);
        Ok(statements)
    }

    fn statement(&mut self) -> Checked<Stmt> {
        self.nested(Self::unnested_statement)
    }

    fn unnested_statement(&mut self) -> Checked<Stmt> {
        let mut attributes = self.attributes()?;
        let first = self.cursor.loc();
        let kind = if self.is_declaration_ahead() {
            let declaration = self.attributed_declaration(std::mem::take(&mut attributes))?;
            if let Decl::Variables(variables) = &declaration {
                variables
                    .declarators
                    .iter()
                    .for_each(|it| self.shadow(it.name.symbol, Role::NONE));
            }
            StmtKind::Decl(Box::new(declaration))
        } else {
            self.statement_kind()?
        };
        Ok(Stmt {
            kind,
            attributes,
            span: self.cursor.since(first),
        })
    }

    fn is_declaration_ahead(&self) -> bool {
        matches!(self.word(), Word::Typedef | Word::Using | Word::Assertion)
            || self.is_type_keyword_ahead(0)
            || self
                .skip_path(0)
                .is_some_and(|(end, _)| self.ahead(end) == T::Identifier)
    }

    fn statement_kind(&mut self) -> Checked<StmtKind> {
        let start = self.cursor.position();
        let word = self.word();
        if self.peek() == T::LeftBrace {
            return Ok(StmtKind::Block(self.block()?));
        }
        if self.cursor.advance().kind == T::Semicolon {
            return Ok(StmtKind::Empty);
        }
        let kind = match word {
            Word::If => {
                let condition = self.parenthesised_condition()?;
                let then = self.statement()?;
                let otherwise = match self.eat_word(Word::Else) {
                    true if self.word() == Word::If => {
                        Some(self.link().and_then(|()| self.unnested_statement())?)
                    }
                    true => Some(self.statement()?),
                    false => None,
                };
                return Ok(StmtKind::If(
                    Box::new(condition),
                    Box::new(then),
                    otherwise.map(Box::new),
                ));
            }
            Word::For => return self.for_loop(),
            Word::While => {
                let condition = Some(self.parenthesised_condition()?);
                return Ok(StmtKind::Loop(Box::new(Loop {
                    start: None,
                    condition,
                    step: None,
                    tests_last: false,
                    body: self.statement()?,
                })));
            }
            Word::Do => {
                let body = self.statement()?;
                if !self.eat_word(Word::While) {
                    return Err(self.unexpected("`while`"));
                }
                self.expect(T::LeftParen)?;
                let condition = Some(Condition {
                    declaration: None,
                    value: self.enclosed(T::RightParen)?,
                });
                StmtKind::Loop(Box::new(Loop {
                    start: None,
                    condition,
                    step: None,
                    tests_last: true,
                    body,
                }))
            }
            Word::Switch => {
                return Ok(StmtKind::Switch(
                    Box::new(self.parenthesised_condition()?),
                    self.block()?,
                ));
            }
            Word::Case | Word::Default => {
                let value = if word == Word::Case {
                    Some(self.conditional()?)
                } else {
                    None
                };
                self.expect(T::Colon)?;
                return Ok(StmtKind::Case(value));
            }
            Word::Break => StmtKind::Break,
            Word::Continue => StmtKind::Continue,
            Word::Discard => StmtKind::Discard,
            Word::Return if self.peek() == T::Semicolon => StmtKind::Return(None),
            Word::Return => StmtKind::Return(Some(self.expression()?)),
            _ => {
                self.cursor.seek(start);
                StmtKind::Expr(self.expression()?)
            }
        };
        self.expect(T::Semicolon)?;
        Ok(kind)
    }

    fn for_loop(&mut self) -> Checked<StmtKind> {
        self.expect(T::LeftParen)?;
        let start = Some(self.statement()?);
        let condition = if self.peek() == T::Semicolon {
            None
        } else {
            Some(self.condition()?)
        };
        self.expect(T::Semicolon)?;
        let step = if self.cursor.eat(T::RightParen) {
            None
        } else {
            Some(self.enclosed(T::RightParen)?)
        };
        Ok(StmtKind::Loop(Box::new(Loop {
            start,
            condition,
            step,
            tests_last: false,
            body: self.statement()?,
        })))
    }

    fn parenthesised_condition(&mut self) -> Checked<Condition> {
        self.expect(T::LeftParen)?;
        let condition = self.condition()?;
        self.expect(T::RightParen)?;
        Ok(condition)
    }

    fn condition(&mut self) -> Checked<Condition> {
        if !self.is_declaration_ahead() {
            return Ok(Condition {
                declaration: None,
                value: self.expression()?,
            });
        }
        let ty = self.type_expr()?;
        let name = self.name()?;
        let variables = Variables {
            attributes: Vec::new(),
            ty,
            declarators: vec![self.declarator(name)?],
        };
        Ok(Condition {
            declaration: Some(Decl::Variables(variables)),
            value: Expr {
                kind: ExprKind::Path(Path::single(name)),
                span: name.loc.into(),
            },
        })
    }
}
