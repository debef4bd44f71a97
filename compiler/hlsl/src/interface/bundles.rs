//! Globals that stand for several resources: structs of them, and flattened arrays.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{ExprId, Stmt};
use shaderkiln_ir::spv::StorageClass;

use crate::check::{Access, Binding, Checker};
use crate::syntax::{Attribute, Declarator, Modifiers, Register};
use crate::types::{ObjectKind, Ty};

impl<'a> Checker<'a> {
    /// A struct of resources, or a flattened array. Each takes the binding after the one before it.
    pub(super) fn declare_bundle(
        &mut self,
        ty: Ty,
        attributes: &'a [Attribute],
        declarator: &'a Declarator,
    ) -> Checked<Binding> {
        self.require_complete(ty)?;
        self.require_few_parts(self.types.leaves(ty))?;
        self.resources.has_bundles = true;
        let first = self.resources.list.len();
        let value = self.bundle(ty, declarator.name)?;
        let stated = self.attribute_numbers(attributes, "vk::binding", 1, 2)?;
        let leaves = &mut self.resources.list[first..];
        if leaves.iter().any(|it| it.counts_for.is_some()) {
            refuse!(
                declarator.name.loc,
                "a buffer with a counter is not supported in a struct or a flattened array"
            );
        }
        let count = leaves.len() as u32;
        for (step, resource) in (0u32..).zip(leaves) {
            resource.run = count - step;
            resource.stated = stated
                .as_ref()
                .map(|it| (it[0].saturating_add(step), it.get(1).copied()));
            resource.register = declarator.annotations.register.map(|it| Register {
                slot: it
                    .slot
                    .map(|(class, number)| (class, number.saturating_add(step))),
                ..it
            });
        }
        let variable = self.new_variable(declarator.name, ty, StorageClass::Private);
        let place = self.cx.use_variable(variable);
        let store = self.cx.store(place, value);
        self.cx.tree.prologue.push(Stmt::Expr(store));
        Ok(Binding::Variable(variable, ty, Access::Const))
    }

    /// Declares the resources in a `ty`, and gives the value that holds them.
    fn bundle(&mut self, ty: Ty, name: Name) -> Checked<ExprId> {
        if let Ty::Object(_) = ty {
            let source = self.declare_object(name, ty, Modifiers::NONE, &[], None)?;
            return match self.types.kind(ty) {
                Some(ObjectKind::Buffer { .. }) => self.token(ty, source, None),
                _ => Ok(self.cx.use_variable(self.resources.list[source].variable)),
            };
        }
        if !self.types.has_objects(ty) {
            refuse!(
                name.loc,
                "a uniform struct that holds both resources and numbers is not supported"
            );
        }
        let mut index = 0;
        self.aggregate(ty, &mut |this, part| {
            let suffix = match ty {
                Ty::Struct(id) => this
                    .cx
                    .text(this.types.fields(id)[index].name.symbol)
                    .to_owned(),
                _ => index.to_string(),
            };
            index += 1;
            let text = format!("{}_{suffix}", this.cx.text(name.symbol));
            let symbol = this.cx.symbols.intern(&text);
            this.bundle(part, Name { symbol, ..name })
        })
    }
}
