//! The constants, macros and structs that a shader shares with the program that runs it.

use rustc_hash::FxHashSet;
use shaderkiln_front::export::{Exports, Item, export};
use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_ir::{Packing, Value};

use super::Checker;
use super::names::{Binding, SpaceId};
use crate::syntax::Expr;
use crate::types::{Rules, Ty};

impl<'a> Checker<'a> {
    /// Exports what is `wanted` of a shader that has been checked without errors.
    pub fn export(&mut self, macros: &'a [(Name, Expr)], wanted: &Exports) -> Checked<()> {
        let mut items = Vec::new();
        for (name, expansion) in macros {
            let what = format!("the exported macro `{}`", self.cx.text(name.symbol));
            let found = self.macro_value(expansion, &what);
            let (value, ty) = found.map_err(|it| it.note(format!("{what} must have a value")))?;
            items.push(self.item(*name, ty, Some(value)));
        }
        self.add_declared_items(&mut items)?;
        let Checker {
            cx,
            types,
            layouts,
            options,
            ..
        } = self;
        export(cx, items, wanted, &mut |cx, item, packing| {
            // The packing stands for a kind of buffer, whose rules are DXC's.
            let rules = match packing {
                Packing::Scalar => Rules::Strict(packing),
                _ => Rules::of(options.layout, packing == Packing::Std140),
            };
            let loc = item.name.loc;
            layouts.lay_out(
                types,
                &mut cx.module,
                item.source,
                rules,
                options.row_major,
                loc,
            )
        })
    }

    fn macro_value(&mut self, expansion: &'a Expr, what: &str) -> Checked<(Value, Ty)> {
        let value = self.value(expansion)?;
        let value = self.concrete(value);
        match self.cx.constant_value(value.expr) {
            Some(constant) => Ok((constant, value.ty)),
            None => Err(self.cx.not_constant(value.expr, what)),
        }
    }

    fn item(&mut self, name: Name, source: Ty, value: Option<Value>) -> Item<Ty> {
        Item {
            name,
            ty: self.ir(source),
            value,
            source,
        }
    }

    /// A name in a namespace or a scoped enumeration follows that one's name, as `Kind_Spot` for
    /// `Kind::Spot`.
    fn add_declared_items(&mut self, items: &mut Vec<Item<Ty>>) -> Checked<()> {
        let mut pending = vec![(SpaceId::GLOBAL, String::new())];
        // `using` and `typedef` give a space or a struct more names. It is exported under its
        // first.
        let mut spaces = FxHashSet::from_iter([SpaceId::GLOBAL]);
        let mut structs = FxHashSet::default();
        while let Some((space, prefix)) = pending.pop() {
            for id in self.names.all_in(space) {
                self.evaluate_table(id)?;
                let name = self.scopes[id].name;
                let own = self.cx.text(name.symbol);
                let (ty, value, inner) = match *self.names.binding(id) {
                    // What is built in has no place.
                    _ if name.loc.is_none() || own.is_empty() => continue,
                    Binding::Constant(value, ty) => (ty, Some(value), None),
                    Binding::Namespace(inner) => (Ty::Void, None, Some(inner)),
                    Binding::Type(declared) => match declared.ty {
                        ty @ Ty::Struct(_)
                            if self.require_complete(ty).is_ok() && structs.insert(ty) =>
                        {
                            (ty, None, None)
                        }
                        ty @ Ty::Enum(id) if self.types.enumerations[id as usize].is_scoped => {
                            (Ty::Void, None, Some(self.names.members[&ty]))
                        }
                        _ => continue,
                    },
                    _ => continue,
                };
                let text = format!("{prefix}{own}");
                match inner {
                    Some(inner) if spaces.insert(inner) => pending.push((inner, text + "_")),
                    Some(_) => {}
                    None => {
                        let symbol = self.cx.symbols.intern(&text);
                        items.push(self.item(Name { symbol, ..name }, ty, value));
                    }
                }
            }
        }
        Ok(())
    }
}
