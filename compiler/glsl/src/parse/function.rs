//! The grammar of function prototypes and definitions (GLSL 4.60, section 6.1).

use shaderkiln_front::fault::Checked;
use shaderkiln_front::preprocess::TokenKind;
use shaderkiln_front::scope::{Entity, Name};
use shaderkiln_front::tree::{DeclId, Func, FuncId, Marks, Param, Var, VarId};
use shaderkiln_front::{fault, limits, refuse};
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::{Traits, Type};

use super::parser::Parser;
use crate::check::{declared, values};
use crate::declare::{function, names};
use crate::keywords::Keyword;
use crate::syntax::attributes::Attribute;
use crate::syntax::qualifier::Qualifier;
use crate::syntax::{attributes, qualifier};

impl Parser<'_, '_> {
    /// A prototype or a definition, from the parenthesis after its name.
    pub(super) fn function(
        &mut self,
        mut qualifier: Qualifier,
        result: Type,
        name: Name,
        mut attributes: Vec<Attribute>,
    ) -> Checked<()> {
        if !self.cx.is_global() && self.cx.language.version.es {
            refuse!(name.loc, "a function cannot be declared inside another");
        }
        let precision = declared::precision_of(self.cx, &qualifier, result)?;
        let precise = qualifier.take_traits(Traits::PRECISE) != Traits::NONE;
        let instruction = qualifier.instruction.take();
        let result_marks = qualifier.take_marks(Marks::NON_UNIFORM);
        qualifier::reject_rest(&qualifier, "a function's result")?;
        if result != Type::VOID {
            values::check_copyable(self.cx, result, name.loc.into(), "returned")?;
        }
        let (params, variables) = self.parameters()?;
        attributes.push_each(self.attributes()?);
        let inline = attributes::function_attributes(self.cx, &attributes)?;
        if self.cx.language.is_entry_point(self.cx.text(name.symbol))
            && (result != Type::VOID || !params.is_empty())
        {
            refuse!(
                name.loc,
                "`{0}` must be declared as `void {0}()`",
                self.cx.text(name.symbol)
            );
        }
        // Adding the prototype gives it its real declaration.
        let bare = Func::new(name.symbol, DeclId(0), result, name.loc);
        let declared = Func {
            precision,
            precise,
            result_marks,
            inline,
            params,
            variables,
            instruction,
            ..bare
        };
        let has_body = self.cursor.peek() == TokenKind::LeftBrace;
        if !has_body {
            // A definition declares its parameters in its body's scope.
            for &variable in &declared.variables {
                if let Var {
                    name: Some(symbol),
                    loc,
                    ..
                } = self.cx.tree[variable]
                {
                    self.scopes
                        .add(Name { symbol, loc }, Entity::Variable(variable));
                }
            }
        }
        if self.cx.language.version.es && crate::builtins::library::is_core(self.cx, name.symbol) {
            refuse!(
                name.loc,
                "GLSL ES does not allow redeclaring the built-in function `{}`",
                self.cx.text(name.symbol)
            );
        }
        let id =
            self.functions
                .add_prototype(self.cx, &mut self.scopes, declared, name, has_body)?;
        if self.cursor.eat(TokenKind::Semicolon) {
            return Ok(());
        }
        if !self.cx.is_global() || instruction.is_some() {
            return Err(self.unexpected("`;`"));
        }
        self.function_body(id, name)
    }

    fn parameters(&mut self) -> Checked<(Vec<Param>, Vec<VarId>)> {
        self.expect(TokenKind::LeftParen)?;
        let mut params = Vec::new();
        let mut variables = Vec::new();
        if self.at_void_list() {
            self.cursor.advance();
        }
        while self.cursor.peek() != TokenKind::RightParen || !params.is_empty() {
            let (param, variable) = self.parameter()?;
            if params.len() == limits::PARAMETERS {
                refuse!(
                    variable.loc,
                    "this function has more parameters than the limit of {}",
                    limits::PARAMETERS
                );
            }
            params.push(param);
            variables.push(self.cx.tree.add_variable(variable));
            if !self.cursor.eat(TokenKind::Comma) {
                break;
            }
        }
        self.expect(TokenKind::RightParen)?;
        Ok((params, variables))
    }

    fn parameter(&mut self) -> Checked<(Param, Var)> {
        let qualifier = self.qualifier()?;
        if self.keyword() == Some(Keyword::Struct) {
            refuse!(
                self.cursor.loc(),
                "a struct cannot be defined in a parameter list"
            );
        }
        let unnamed = Name {
            symbol: self.cursor.token().symbol,
            loc: self.cursor.loc(),
        };
        let mut ty = self.type_specifier()?;
        let name = if self.cursor.peek() == TokenKind::Identifier {
            Some(self.name()?)
        } else {
            None
        };
        ty = self.dimensions(ty)?;
        let (param, mut variable) =
            function::parameter_of(self.cx, qualifier, ty, name.unwrap_or(unnamed))?;
        variable.name = name.map(|name| name.symbol);
        Ok((param, variable))
    }

    fn function_body(&mut self, id: FuncId, name: Name) -> Checked<()> {
        self.open_scope();
        self.expect(TokenKind::LeftBrace)?;
        for index in 0..self.cx.tree[id].variables.len() {
            let variable = self.cx.tree[id].variables[index];
            if let Some(symbol) = self.cx.tree[variable].name {
                names::declare(
                    self.cx,
                    &mut self.scopes,
                    Name {
                        symbol,
                        loc: self.cx.tree[variable].loc,
                    },
                    Entity::Variable(variable),
                )?;
            }
        }
        let outer_uses = std::mem::take(&mut self.cx.uses);
        let first_expr = self.cx.tree.exprs.len();
        let errors = self.cx.messages.errors();
        self.cx.position.function = Some(id);
        self.cx.has_returned = false;
        self.cx.uses.globals.reserve(16);
        let mut body = Vec::with_capacity(8);
        self.statements(&mut body)?;
        self.cx.position.function = None;
        self.close_scope();
        let uses = std::mem::replace(&mut self.cx.uses, outer_uses);
        let exprs = first_expr..self.cx.tree.exprs.len();
        let function = &mut self.cx.tree[id];
        function.body = Some(body);
        function.uses = uses;
        function.exprs = exprs;
        if function.result != Type::VOID
            && !self.cx.has_returned
            && errors == self.cx.messages.errors()
        {
            self.cx.messages.report(fault!(
                name.loc,
                "`{}` never returns a value",
                self.cx.text(name.symbol)
            ));
        }
        Ok(())
    }
}
