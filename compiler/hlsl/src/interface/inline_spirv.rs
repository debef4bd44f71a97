//! The attributes of in-line SPIR-V, which name capabilities, modes, built-ins and decorations by
//! their numbers.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::VarId;
use shaderkiln_ir::spv::{BuiltIn, Capability, Decoration, ExecutionMode, StorageClass};

use crate::check::{Access, Binding, Checker, Declared};
use crate::syntax::{Attribute, Declarator, Modifiers};

impl<'a> Checker<'a> {
    /// Declares what `vk::ext_capability` and `vk::ext_extension` ask for.
    pub fn add_stated_needs(&mut self, attributes: &'a [Attribute]) -> Checked<()> {
        for attribute in attributes {
            match (&attribute.name[..], &attribute.arguments[..]) {
                ("vk::ext_capability", [number]) => {
                    let capability = Capability(self.unsigned(number, "a capability")?);
                    self.cx.add_capability(capability);
                }
                ("vk::ext_extension", [name]) => self.cx.add_extension(self.string(name)?),
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn add_stated_modes(&mut self, attributes: &'a [Attribute]) -> Checked<()> {
        for attribute in attributes
            .iter()
            .filter(|it| it.name == "vk::spvexecutionmode")
        {
            let [number] = &attribute.arguments[..] else {
                refuse!(attribute.loc, "`vk::spvexecutionmode` takes one number");
            };
            let mode = ExecutionMode(self.unsigned(number, "an execution mode")?);
            if mode.name().is_none() {
                refuse!(number.span, "{} is not an execution mode", mode.0);
            }
            self.cx.add_mode(mode);
        }
        Ok(())
    }

    /// The variable that `vk::ext_builtin_input` or `vk::ext_builtin_output` makes of a static.
    pub fn stated_builtin(
        &mut self,
        declared: Declared,
        attributes: &'a [Attribute],
        declarator: &Declarator,
    ) -> Checked<Option<Binding>> {
        let loc = declarator.name.loc;
        let input = self.attribute_number(attributes, "vk::ext_builtin_input")?;
        let output = self.attribute_number(attributes, "vk::ext_builtin_output")?;
        let (number, access) = match (input, output) {
            (None, None) => return Ok(None),
            (Some(number), None) => (number, Access::Const),
            (None, Some(number)) => (number, Access::Static),
            _ => refuse!(loc, "a built-in is an input or an output, and not both"),
        };
        let Declared { ty, modifiers } = declared;
        if !modifiers.has(Modifiers::STATIC)
            || modifiers.has(Modifiers::CONST) != input.is_some()
            || declarator.initializer.is_some()
        {
            refuse!(
                loc,
                "a built-in input is `static const` and an output is `static`, with no initialiser"
            );
        }
        self.require_complete(ty)?;
        if self.types.has_objects(ty) {
            refuse!(loc, "a built-in cannot be a `{}`", self.types.name(ty));
        }
        let was_input = self
            .pipeline
            .stated_builtins
            .insert(number, input.is_some());
        if was_input == Some(output.is_some()) {
            refuse!(
                loc,
                "this built-in has been declared in the other direction"
            );
        }
        let site = self.plain_site(output.is_some());
        let (variable, stored) = self.builtin_variable(BuiltIn(number), ty, site);
        if stored != ty {
            refuse!(
                loc,
                "this built-in has been declared as a `{}`",
                self.types.name(stored)
            );
        }
        self.add_stated_decorations(variable, attributes)?;
        Ok(Some(Binding::Variable(variable, ty, access)))
    }

    /// Applies `vk::ext_decorate` and its kin to `variable`.
    pub fn add_stated_decorations(
        &mut self,
        variable: VarId,
        attributes: &'a [Attribute],
    ) -> Checked<()> {
        self.add_stated_needs(attributes)?;
        for attribute in attributes {
            let Some(kind) = attribute.name.strip_prefix("vk::ext_decorate") else {
                continue;
            };
            let Some((number, rest)) = attribute.arguments.split_first() else {
                refuse!(attribute.loc, "`{}` needs a decoration", attribute.name);
            };
            let decoration = Decoration(self.unsigned(number, "a decoration")?);
            let mut operands = Vec::new();
            for argument in rest {
                operands.push(match kind {
                    "_string" => {
                        let text = self.string(argument)?;
                        self.cx.module.string(&text)
                    }
                    "_id" => {
                        let value = self.value(argument)?;
                        let value = self.concrete(value).expr;
                        let constant = self.cx.constant_value(value);
                        constant
                            .ok_or_else(|| self.cx.not_constant(value, "a decoration's operand"))?
                    }
                    _ => {
                        let word = self.unsigned(argument, "a decoration's operand")?;
                        self.cx.module.literal(word)
                    }
                });
            }
            let is_varying = matches!(
                self.cx.tree[variable].storage,
                StorageClass::Input | StorageClass::Output
            );
            match (decoration, rest) {
                (Decoration::Location, [location]) if is_varying => {
                    let location = self.unsigned(location, "a location")?;
                    self.cx.tree[variable].qualifiers.location = Some(location);
                }
                // The compiler must know these, to keep the rest of the interface clear of them.
                (
                    Decoration::Location
                    | Decoration::BuiltIn
                    | Decoration::Binding
                    | Decoration::DescriptorSet,
                    _,
                ) => refuse!(
                    attribute.loc,
                    "`{}` is not supported for `{}` here: that has an attribute of its own",
                    attribute.name,
                    decoration.name().unwrap_or_default()
                ),
                _ => self.cx.tree[variable]
                    .qualifiers
                    .decorations
                    .push((decoration, operands)),
            }
        }
        Ok(())
    }
}
