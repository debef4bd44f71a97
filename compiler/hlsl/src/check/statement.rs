//! Statements.

use rustc_hash::FxHashSet;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::limits;
use shaderkiln_front::tree::{self, ExprId, LoopStmt, Section};
use shaderkiln_ir::spv::LoopControl;
use shaderkiln_ir::{Flags, LoopHints};

use super::Checker;
use crate::syntax::{Attribute, Condition, Decl, Loop, Stmt, StmtKind, attribute};
use crate::types::{Base, Ty};

type Code = Vec<tree::Stmt>;

fn selection_hint(attributes: &[Attribute]) -> Flags {
    match (
        attribute(attributes, "flatten"),
        attribute(attributes, "branch"),
    ) {
        (Some(_), _) => Flags::FLATTEN,
        (_, Some(_)) => Flags::DONT_FLATTEN,
        _ => Flags::NONE,
    }
}

fn has_label(statements: &[Stmt]) -> bool {
    statements.iter().any(|it| match &it.kind {
        StmtKind::Block(inner) => has_label(inner),
        kind => matches!(kind, StmtKind::Case(_)),
    })
}

impl<'a> Checker<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Stmt]) -> Checked<Code> {
        let mut code = Vec::new();
        for statement in statements {
            self.statement(statement, &mut code)?;
        }
        Ok(code)
    }

    /// Adds its code. After an error it reports that, and checking goes on.
    fn statement(&mut self, statement: &'a Stmt, code: &mut Code) -> Checked<()> {
        let position = self.cx.position;
        let depth = self.scopes.depth();
        self.cx.span = statement.span;
        let result = self.try_statement(statement, code);
        self.cx.position = position;
        while self.scopes.depth() > depth {
            self.scopes.close(statement.span.last);
        }
        if self.cx.tree.exprs.len() > limits::OPERATIONS {
            return Err(fault!(
                statement.span,
                "this shader has more operations than the limit of {}",
                limits::OPERATIONS
            )
            .fatal());
        }
        self.recover(result).map(drop)
    }

    /// A statement in a scope of its own.
    fn nested(&mut self, statement: &'a Stmt, is_dead: bool) -> Checked<Code> {
        let mut code = Vec::new();
        self.scopes.open(statement.span.first);
        self.unevaluated(is_dead, |this| this.statement(statement, &mut code))?;
        self.scopes.close(statement.span.last);
        Ok(code)
    }

    fn try_statement(&mut self, statement: &'a Stmt, code: &mut Code) -> Checked<()> {
        let loc = statement.span.first;
        let position = self.cx.position;
        if matches!(
            statement.kind,
            StmtKind::Block(_) | StmtKind::If(..) | StmtKind::Switch(..)
        ) {
            self.scopes.open(loc);
        }
        let made = match &statement.kind {
            StmtKind::Empty => return Ok(()),
            StmtKind::Decl(declaration) => return self.local_declaration(declaration, code),
            StmtKind::Block(statements) => {
                return statements
                    .iter()
                    .try_for_each(|it| self.statement(it, code));
            }
            StmtKind::Loop(repeated) => return self.repeat(repeated, statement, code),
            StmtKind::Expr(expr) => tree::Stmt::Expr(self.value(expr)?.expr),
            StmtKind::If(condition, then, otherwise) => {
                let condition = self.test(condition, code);
                let condition = self.recover(condition)?.unwrap_or_else(|| self.cx.error());
                let known = self.cx.constant_bits(condition);
                let then = self.nested(then, known == Some(0))?;
                let otherwise = otherwise
                    .as_ref()
                    .map(|it| self.nested(it, known == Some(1)))
                    .transpose()?;
                tree::Stmt::If {
                    condition,
                    then,
                    otherwise: otherwise.unwrap_or_default(),
                    hint: selection_hint(&statement.attributes),
                }
            }
            StmtKind::Switch(condition, body) => {
                self.switch(condition, body, selection_hint(&statement.attributes), code)?
            }
            StmtKind::Case(_) => {
                if position.in_switch {
                    refuse!(loc, "a label inside a branch or a loop is not supported");
                }
                refuse!(loc, "this label is not inside a `switch`")
            }
            StmtKind::Break if position.in_loop || position.in_switch => tree::Stmt::Break(loc),
            StmtKind::Continue if position.in_loop => {
                self.body.has_continue = true;
                tree::Stmt::Continue(loc)
            }
            StmtKind::Break | StmtKind::Continue => refuse!(loc, "this is not inside a loop"),
            StmtKind::Discard => tree::Stmt::Expr(self.discard()?),
            StmtKind::Return(value) => {
                self.cx.has_returned = true;
                let ty = self.body.result.unwrap_or(Ty::Void);
                let value = value
                    .as_ref()
                    .map(|it| self.initializer(ty, it))
                    .transpose()?;
                match (value, ty) {
                    (value, Ty::Void) => {
                        code.extend(value.map(|it| tree::Stmt::Expr(it.expr)));
                        tree::Stmt::Return(None, loc)
                    }
                    (Some(value), _) => tree::Stmt::Return(Some(value.expr), loc),
                    (None, _) => {
                        refuse!(loc, "this function must return a `{}`", self.types.name(ty))
                    }
                }
            }
        };
        code.push(made);
        Ok(())
    }

    fn local_declaration(&mut self, declaration: &'a Decl, code: &mut Code) -> Checked<()> {
        match declaration {
            Decl::Variables(variables) => self.declare_variables(variables, code),
            _ => self.declare(declaration, None),
        }
    }

    fn test(&mut self, condition: &'a Condition, code: &mut Code) -> Checked<ExprId> {
        if let Some(declaration) = &condition.declaration {
            self.local_declaration(declaration, code)?;
        }
        self.condition(&condition.value)
    }

    fn repeat(&mut self, repeated: &'a Loop, statement: &'a Stmt, code: &mut Code) -> Checked<()> {
        let loc = statement.span.first;
        // Before 2021, what the first clause declares outlives the loop.
        if !self.options.is_2018 {
            self.scopes.open(loc);
        }
        if let Some(start) = &repeated.start {
            self.statement(start, code)?;
        }
        let mut body = Vec::new();
        let mut condition = repeated
            .condition
            .as_ref()
            .map(|it| self.test(it, &mut body))
            .transpose()?;
        // A variable that the condition declares is made anew in each round.
        if let Some(test) = condition.take_if(|_| !body.is_empty()) {
            if repeated.step.is_some() {
                refuse!(
                    loc,
                    "declaring a variable in the condition of a `for` is not supported"
                );
            }
            body.push(tree::Stmt::If {
                condition: test,
                then: Vec::new(),
                otherwise: vec![tree::Stmt::Break(loc)],
                hint: Flags::NONE,
            });
        }
        self.cx.position.in_step = true;
        let step = repeated
            .step
            .as_ref()
            .map(|it| self.value(it))
            .transpose()?;
        self.cx.position.in_step = false;
        self.cx.position.in_loop = true;
        let outer = std::mem::take(&mut self.body.has_continue);
        body.extend(self.nested(&repeated.body, false)?);
        let has_continue = std::mem::replace(&mut self.body.has_continue, outer);
        let mut hints = LoopHints::NONE;
        for attribute in &statement.attributes {
            match &attribute.name[..] {
                "unroll" => hints.control = LoopControl::Unroll,
                "loop" | "fastopt" => hints.control = LoopControl::DontUnroll,
                _ => {}
            }
        }
        let step = step.map(|it| it.expr);
        code.push(tree::Stmt::Loop(Box::new(LoopStmt {
            condition,
            tests_last: repeated.tests_last,
            has_continue,
            body,
            step,
            hints,
            loc,
        })));
        Ok(())
    }

    fn switch(
        &mut self,
        condition: &'a Condition,
        body: &'a [Stmt],
        hint: Flags,
        code: &mut Code,
    ) -> Checked<tree::Stmt> {
        if let Some(declaration) = &condition.declaration {
            self.local_declaration(declaration, code)?;
        }
        let selector = self.value(&condition.value)?;
        let selector = self.concrete(selector);
        let base = match self.numeric(selector.ty)?.base {
            base @ (Base::Uint | Base::Int64 | Base::Uint64) => base,
            _ => Base::Int,
        };
        let selector = self.cast(&selector.into(), Ty::scalar(base))?;
        self.cx.position.in_switch = true;
        let mut sections: Vec<Section> = Vec::new();
        let mut labels = FxHashSet::default();
        let mut follows_label = false;
        let mut pending: Vec<Option<&Stmt>> = body.iter().rev().map(Some).collect();
        while let Some(next) = pending.pop() {
            // A block that holds a label is opened up, and `None` is its end.
            let Some(statement) = next else {
                self.scopes.close(self.cx.span.last);
                continue;
            };
            if let StmtKind::Block(inner) = &statement.kind
                && has_label(inner)
            {
                self.scopes.open(statement.span.first);
                pending.push(None);
                pending.extend(inner.iter().rev().map(Some));
                continue;
            }
            let StmtKind::Case(label) = &statement.kind else {
                let mut made = Vec::new();
                self.statement(statement, &mut made)?;
                // A later section may use a variable, so it is declared before them all.
                let (declarations, rest): (Code, Code) = made
                    .into_iter()
                    .partition(|it| matches!(it, tree::Stmt::Declare(_)));
                code.extend(declarations);
                if let Some(section) = sections.last_mut() {
                    section.body.extend(rest);
                }
                follows_label = false;
                continue;
            };
            let value = label
                .as_ref()
                .map(|it| self.integer(it, "a label"))
                .transpose()?;
            let value = value.map(|it| it as u64 & base.scalar().mask());
            if !labels.insert(value) {
                refuse!(statement.span, "this label is repeated");
            }
            if labels.len() > limits::CASES_OR_MEMBERS {
                refuse!(
                    statement.span,
                    "this `switch` has more labels than the limit of {}",
                    limits::CASES_OR_MEMBERS
                );
            }
            if !std::mem::replace(&mut follows_label, true) {
                sections.push(Section::default());
            }
            if let Some(section) = sections.last_mut() {
                if let Some(value) = value {
                    section.values.push(value);
                }
                section.is_default |= value.is_none();
            }
        }
        Ok(tree::Stmt::Switch {
            selector,
            sections,
            hint,
        })
    }
}
