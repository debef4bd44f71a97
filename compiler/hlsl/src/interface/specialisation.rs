//! Specialisation constants.

use shaderkiln_front::fault::Checked;

use crate::check::{Binding, Checker};
use crate::syntax::{Attribute, Declarator};
use crate::types::{Shape, Ty};

impl<'a> Checker<'a> {
    pub fn specialisation_constant(
        &mut self,
        ty: Ty,
        attributes: &'a [Attribute],
        declarator: &'a Declarator,
    ) -> Checked<Binding> {
        let name = declarator.name;
        let id = self
            .attribute_number(attributes, "vk::constant_id")?
            .unwrap_or(0);
        let is_scalar = self
            .types
            .as_numeric(ty)
            .is_some_and(|it| it.shape == Shape::Scalar);
        let Some(initializer) = declarator
            .initializer
            .as_ref()
            .filter(|_| is_scalar && !self.names.view.sees_locals)
        else {
            refuse!(
                name.loc,
                "a specialisation constant must be a global scalar with a default"
            );
        };
        let default = self.initializer(ty, initializer)?.expr;
        let bits = self
            .cx
            .constant_bits(default)
            .ok_or_else(|| self.cx.not_constant(default, "the default"))?;
        if !self.resources.constant_ids.insert(id) {
            refuse!(name.loc, "two specialisation constants have the id {id}");
        }
        let value = self
            .cx
            .module
            .spec_constant(self.cx.ty(default), id, bits, name.loc);
        self.cx
            .module
            .names
            .insert(value, self.cx.symbols.text(name.symbol).to_owned());
        Ok(Binding::Constant(value, ty))
    }
}
