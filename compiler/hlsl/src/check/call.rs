//! Calls: finding what is called, and choosing an overload.

use shaderkiln_front::fault::{Checked, Fault, Reach};
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{DeclId, Passing};

use super::convert::cost;
use super::names::SpaceId;
use super::{Argument, Binding, Checker, Selected, Val};
use crate::builtins::Call;
use crate::syntax::{Expr, ExprKind, Parameter, Path, TemplateParameter, TypeName};
use crate::types::Ty;

/// The overload that fits best.
struct Best {
    function: usize,
    cost: u64,
    is_ambiguous: bool,
}

/// Whether the type of `parameter` is just one of the template's `parameters`, and so fits
/// anything.
fn is_bare(parameter: &Parameter, parameters: &[TemplateParameter]) -> bool {
    let TypeName::Path(path) = &parameter.ty.name else {
        return false;
    };
    parameter.declarator.dimensions.is_empty()
        && parameters
            .iter()
            .any(|it| it.name.symbol == path.last.name.symbol)
}

impl<'a> Checker<'a> {
    fn arguments(&mut self, arguments: &'a [Expr]) -> Checked<Vec<Val>> {
        let span = self.cx.span;
        let values = arguments.iter().map(|it| self.argument(it)).collect();
        self.cx.span = span;
        values
    }

    pub(super) fn call(&mut self, callee: &'a Expr, arguments: &'a [Expr]) -> Checked<Val> {
        let span = self.cx.span;
        match &callee.kind {
            ExprKind::Path(path) => {
                let found = self.lookup(path)?;
                let is_value = found.last().is_some_and(|&id| {
                    matches!(
                        self.names.binding(id),
                        Binding::Variable(..)
                            | Binding::Constant(..)
                            | Binding::Table(_)
                            | Binding::Field(..)
                            | Binding::Uniform(..)
                            | Binding::Spread { .. }
                    )
                });
                // A variable that has an intrinsic's name does not stand in the way of calling it.
                if !is_value {
                    return self.call_by_name(path, &found, arguments);
                } else if self.intrinsic(path).is_some() {
                    return self.call_by_name(path, &[], arguments);
                }
            }
            ExprKind::Member(object, path) => {
                let mut object = self.expression(object)?;
                self.cx.span = span;
                if let Some(space) = self.qualifier(path)? {
                    object = self.as_owner_of(object, space)?;
                }
                let given = self.template_arguments(&path.last)?;
                let arguments = self.arguments(arguments)?;
                return self.call_method(object, path.last.name, &given, arguments);
            }
            _ => {}
        }
        let object = self.expression(callee)?;
        self.cx.span = span;
        let arguments = self.arguments(arguments)?;
        self.overloaded("()", object, arguments)
    }

    /// `object` as the base struct whose members are `space`.
    pub(super) fn as_owner_of(&mut self, object: Val, space: SpaceId) -> Checked<Val> {
        let owner = self.names.owner(space).unwrap_or(Ty::Void);
        self.as_base(object, owner)
    }

    fn call_by_name(
        &mut self,
        path: &'a Path,
        found: &[DeclId],
        written: &'a [Expr],
    ) -> Checked<Val> {
        let span = self.cx.span;
        let name = path.last.name;
        let has_functions = found.iter().any(|&id| {
            matches!(
                self.names.binding(id),
                Binding::Function(_) | Binding::Unread(_)
            )
        });
        let intrinsic = self.intrinsic(path);
        if !has_functions && (intrinsic.is_none() || !found.is_empty()) {
            if found.is_empty() && self.cx.text(name.symbol) == "printf" {
                return self.printf(written).map(Val::from);
            }
            let ty = self
                .path_type(path, found)?
                .ok_or_else(|| self.unknown(path, "function"))?
                .ty;
            self.cx.span = span;
            let arguments = self.arguments(written)?;
            return self.construct(ty, &arguments).map(Val::from);
        }
        let given = self.template_arguments(&path.last)?;
        let arguments = self.arguments(written)?;
        let best = self.choose(found, &given, &arguments)?;
        // An intrinsic fits any numbers well, so only a close overload beside it wins.
        let is_global = |best: &Best| {
            self.names
                .own(SpaceId::GLOBAL, name.symbol)
                .contains(&self.functions.list[best.function].declaration)
        };
        let is_close = best
            .as_ref()
            .is_some_and(|best| best.cost < cost::SPREAD || !is_global(best));
        if let Some(intrinsic) = intrinsic.filter(|_| !is_close) {
            let call = Call {
                name: intrinsic.name,
                arguments: &arguments,
                given: &given,
            };
            let result = self.call_intrinsic(intrinsic, &call);
            if result.is_ok() || best.is_none() {
                self.scopes.refer(name, None);
                return result.map(Val::from);
            }
        }
        let function = self.require_best(best, name, found, &arguments)?;
        let this = self.functions.list[function]
            .owner
            .map(|_| self.this())
            .transpose()?;
        self.invoke(function, this, arguments)
    }

    fn call_method(
        &mut self,
        object: Val,
        name: Name,
        given: &[Argument],
        arguments: Vec<Val>,
    ) -> Checked<Val> {
        self.note_selection(name, Selected::Value(object.ty));
        if let (Ty::Pointer(id), "Get", []) = (object.ty, self.cx.text(name.symbol), &arguments[..])
        {
            return self.dereference(&object, id);
        }
        if let Ty::Object(_) = object.ty {
            self.scopes.refer(name, None);
            let text = self.cx.text(name.symbol).to_owned();
            return self
                .call_builtin_method(
                    &object,
                    &Call {
                        name: &text,
                        arguments: &arguments,
                        given,
                    },
                )
                .map(Val::from);
        }
        let found = self
            .names
            .members
            .get(&object.ty)
            .map(|&space| self.names.within(space, name.symbol))
            .unwrap_or_default();
        if found.is_empty() {
            refuse!(
                name.loc,
                "`{}` has no `{}`",
                self.types.name(object.ty),
                self.cx.text(name.symbol)
            );
        }
        if let Binding::Field(record, index) = *self.names.binding(found[0]) {
            let field = self.field(object, record, index)?;
            return self.overloaded("()", field, arguments);
        }
        let best = self.choose(&found, given, &arguments)?;
        let function = self.require_best(best, name, &found, &arguments)?;
        self.invoke(function, Some(object), arguments)
    }

    /// Calls the struct's own operator.
    pub(super) fn overloaded(
        &mut self,
        spelling: &str,
        object: Val,
        arguments: Vec<Val>,
    ) -> Checked<Val> {
        let name = Name {
            symbol: self.cx.symbols.intern(&format!("operator{spelling}")),
            loc: self.cx.span.first,
        };
        self.call_method(object, name, &[], arguments)
    }

    fn choose(
        &mut self,
        found: &[DeclId],
        given: &[Argument],
        arguments: &[Val],
    ) -> Checked<Option<Best>> {
        let mut best: Option<Best> = None;
        for &id in found {
            self.read_function(id)?;
            let Binding::Function(mut function) = *self.names.binding(id) else {
                continue;
            };
            let candidate = &self.functions.list[function];
            let is_default = |index: usize| {
                [candidate.first, candidate.syntax]
                    .iter()
                    .any(|it| it.parameters[index].declarator.initializer.is_some())
            };
            let count = candidate.syntax.parameters.len();
            if arguments.len() > count || !(arguments.len()..count).all(is_default) {
                continue;
            }
            // A plain function beats a template, and a template beats one with fewer patterns.
            let mut total = 0;
            if let Some(parameters) = candidate.template.filter(|it| given.len() <= it.len()) {
                let is_bare = |it: &&Parameter| is_bare(it, parameters);
                total = 1 + candidate
                    .syntax
                    .parameters
                    .iter()
                    .filter(is_bare)
                    .count()
                    .min(14) as u64;
                match self.instantiate_function(function, given, arguments) {
                    Ok(instance) => function = instance,
                    Err(fault) if fault.reach() == Reach::Everything => {
                        return Err(fault);
                    }
                    Err(_) => continue,
                }
            } else if !given.is_empty() {
                continue;
            }
            let signature = self.signature(function)?;
            let costs = signature
                .parameters
                .iter()
                .zip(arguments)
                .map(|(parameter, argument)| match parameter.passing {
                    Passing::In => self.argument_cost(argument, parameter.ty),
                    Passing::Out => self.conversion_cost(parameter.ty, argument.ty).or(self
                        .types
                        .derivation(argument.ty, parameter.ty)
                        .map(u64::from)),
                    _ if self.types.derivation(argument.ty, parameter.ty).is_some() => {
                        self.argument_cost(argument, parameter.ty)
                    }
                    _ => self
                        .conversion_cost(parameter.ty, argument.ty)
                        .and(self.argument_cost(argument, parameter.ty)),
                });
            let Some(cost) = costs.sum::<Option<u64>>().map(|cost| cost * 16 + total) else {
                continue;
            };
            match &mut best {
                Some(best) if best.cost < cost => {}
                Some(best) if best.cost == cost => best.is_ambiguous = true,
                _ => {
                    best = Some(Best {
                        function,
                        cost,
                        is_ambiguous: false,
                    })
                }
            }
        }
        Ok(best)
    }

    fn require_best(
        &mut self,
        best: Option<Best>,
        name: Name,
        found: &[DeclId],
        arguments: &[Val],
    ) -> Checked<usize> {
        if let Some(Best {
            function,
            is_ambiguous: false,
            ..
        }) = best
        {
            self.scopes
                .refer(name, Some(self.functions.list[function].declaration));
            return Ok(function);
        }
        if found
            .iter()
            .any(|&id| matches!(self.names.binding(id), Binding::Failed))
        {
            return Err(Fault::reported());
        }
        let types: Vec<String> = arguments.iter().map(|it| self.types.name(it.ty)).collect();
        let how_many = if best.is_some() {
            "more than one"
        } else {
            "no"
        };
        let fault = fault!(
            self.cx.span,
            "{how_many} `{}` takes ({})",
            self.cx.text(name.symbol),
            types.join(", ")
        );
        Err(found.iter().take(4).fold(fault, |fault, &id| {
            fault.label(self.scopes[id].name.loc, "one is declared here")
        }))
    }
}
