//! Reads the values of the macros that a program asks for.

use shaderkiln_front::cursor::Cursor;
use shaderkiln_front::export::{Exports, Item, export, lay_out_plainly};
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::preprocess::{ExportedMacro, TokenKind};
use shaderkiln_front::scope::{Entity, ScopeId};
use shaderkiln_ir::Value;

use super::parser::Parser;

impl Parser<'_, '_> {
    /// Exports what is `wanted` of a shader that has been read without errors.
    pub(super) fn exports(&mut self, macros: Vec<ExportedMacro>, wanted: &Exports) -> Checked<()> {
        let mut items = Vec::new();
        for ExportedMacro { name, tokens } in macros {
            self.cursor = Cursor::new(tokens);
            self.last_mistake = 0;
            let what = format!("the exported macro `{}`", self.cx.text(name.symbol));
            let value = self.macro_value(&what);
            let explain = |fault: Fault| fault.note(format!("{what} must have a value"));
            let value = value.map_err(explain)?;
            items.push(Item {
                name,
                ty: self.cx.module.ty(value),
                value: Some(value),
                source: (),
            });
        }
        for declaration in self.scopes.declarations() {
            let name = declaration.name;
            let (ty, value) = match declaration.entity {
                _ if declaration.scope != ScopeId::GLOBAL => continue,
                Entity::Constant(value, _) => (self.cx.module.ty(value), Some(value)),
                Entity::Type(ty) if self.cx.module.types.as_struct(ty).is_some() => (ty, None),
                _ => continue,
            };
            items.push(Item {
                name,
                ty,
                value,
                source: (),
            });
        }
        // Built-in constants are declared too, if the shader repeats or uses some.
        items.retain(|it| !self.cx.text(it.name.symbol).starts_with("gl_"));
        export(self.cx, items, wanted, &mut lay_out_plainly)
    }

    fn macro_value(&mut self, what: &str) -> Checked<Value> {
        let expr = self.sound_conditional()?;
        if self.cursor.peek() != TokenKind::End {
            return Err(self.unexpected("the end of the macro"));
        }
        let value = self.cx.constant_value(expr);
        value.ok_or_else(|| self.cx.not_constant(expr, what))
    }
}
