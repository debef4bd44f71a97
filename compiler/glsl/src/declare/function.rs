//! The shader's own functions: their parameters, their overloads, and which is the entry point.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::{Entity, Name, Scopes};
use shaderkiln_front::symbol::Symbol;
use shaderkiln_front::tree::{Func, FuncId, Marks, Param, Passing, Uses, Var};
use shaderkiln_front::{calls, fault, refuse};
use shaderkiln_ir::Type;
use shaderkiln_ir::lean::{CollectVec, Map, PushEach};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::StorageClass;

use super::names;
use crate::check::{declared, values};
use crate::extensions::Ext;
use crate::language::Context;
use crate::syntax::qualifier;
use crate::syntax::qualifier::Qualifier;

/// The shader's own functions.
#[derive(Default)]
pub(crate) struct Functions {
    /// The overloads of each name, and where each name has its set.
    overloads: Vec<Vec<FuncId>>,
    sets: Map<Symbol, u32>,
}

impl Functions {
    /// The overloads that `Entity::Functions(set)` stands for, in order of declaration.
    pub(crate) fn overloads(&self, set: u32) -> &[FuncId] {
        &self.overloads[set as usize]
    }

    /// Adds `declared` to the overloads of its name, or finds the earlier declaration that it
    /// repeats.
    pub(crate) fn add_prototype(
        &mut self,
        cx: &mut Context,
        scopes: &mut Scopes,
        mut declared: Func,
        name: Name,
        has_body: bool,
    ) -> Checked<FuncId> {
        let known = self.sets.get(&name.symbol).copied();
        let set = known.unwrap_or(self.overloads.len() as u32);
        let entity = Entity::Functions(set);
        let mut declaration = None;
        if scopes.find(name.symbol) != Some(entity) {
            declaration = Some(names::declare(cx, scopes, name, entity)?);
        }
        if known.is_none() {
            self.sets.insert(name.symbol, set);
            self.overloads.push(Vec::new());
        }
        let same_types = |id: &FuncId| {
            cx.tree[*id]
                .params
                .iter()
                .map(|param| param.ty)
                .eq(declared.params.iter().map(|param| param.ty))
        };
        let Some(id) = self.overloads[set as usize]
            .iter()
            .copied()
            .find(same_types)
        else {
            let id = FuncId(cx.tree.functions.len() as u32);
            declared.declaration = declaration.unwrap_or_else(|| scopes.add(name, entity));
            cx.tree.functions.push(declared);
            self.overloads[set as usize].push(id);
            return Ok(id);
        };
        let earlier = &cx.tree[id];
        scopes.refer(name, Some(earlier.declaration));
        let qualifiers = |function: &Func| -> Vec<_> {
            let each = function.params.iter().zip(&function.variables);
            each.map(|(param, &variable)| (param.passing, cx.tree[variable].is_const))
                .collect_vec()
        };
        let problem = if earlier.result != declared.result {
            "is declared again with another result type"
        } else if qualifiers(earlier) != qualifiers(&declared) {
            "is declared again with other qualifiers on its parameters"
        } else if earlier.body.is_some() && has_body {
            "is already defined"
        } else {
            let function = &mut cx.tree[id];
            function.precise |= declared.precise;
            function.result_marks |= declared.result_marks;
            function.inline = declared.inline.or(function.inline);
            if function.body.is_none() {
                function.variables = declared.variables;
                function.loc = declared.loc;
            }
            return Ok(id);
        };
        Err(fault!(name.loc, "`{}` {problem}", cx.text(name.symbol))
            .label(earlier.loc, "first declared here"))
    }

    /// Finds the entry point, checks the calls, and marks the globals that the entry point reaches.
    pub(crate) fn link(&self, cx: &mut Context) -> Checked<FuncId> {
        let names = cx.language.options.entry_point_names();
        let defined = |name: &&str| {
            let set = self.sets.get(&cx.symbols.get(name)?)?;
            self.overloads[*set as usize]
                .first()
                .copied()
                .filter(|&main| cx.tree[main].body.is_some())
        };
        let Some(main) = names.iter().find_map(defined) else {
            refuse!(Loc::NONE, "the shader has no `void {}()`", names[0]);
        };
        if cx.tree[main].result != Type::VOID || !cx.tree[main].params.is_empty() {
            refuse!(
                cx.tree[main].loc,
                "an entry point takes no arguments and returns `void`"
            );
        }
        // The initialisers of globals run at the start of the entry point.
        let Uses { calls, globals } = std::mem::take(&mut cx.uses);
        cx.tree[main].uses.calls.push_each(calls);
        cx.tree[main].uses.globals.push_each(globals);
        calls::check(&cx.tree, &cx.symbols, main, "GLSL")?;
        calls::mark_live(&mut cx.tree, main);
        Ok(main)
    }
}

/// Checks a parameter, whose name or else whose type is `shown` (GLSL 4.60, section 6.1.1).
pub(crate) fn parameter_of(
    cx: &mut Context,
    mut qualifier: Qualifier,
    ty: Type,
    shown: Name,
) -> Checked<(Param, Var)> {
    let contents = cx.contents(ty);
    if ty == Type::VOID {
        refuse!(shown.loc, "a parameter cannot be `void`");
    }
    declared::check_sized(cx, ty, 0, shown)?;
    values::require_arithmetic(cx, ty, shown.loc, "a parameter of type")?;

    let mut variable =
        declared::new_variable(cx, &mut qualifier, ty, shown, StorageClass::Function)?;

    variable.is_const = std::mem::take(&mut qualifier.is_const);
    let direction = qualifier
        .storage
        .take_if(|storage| matches!(*storage, StorageClass::Input | StorageClass::Output));
    let by_direction = if direction == Some(StorageClass::Output) {
        Passing::Out
    } else {
        Passing::In
    };
    let mut passing = qualifier.passing.take().unwrap_or(by_direction);
    let is_written = matches!(passing, Passing::Out | Passing::InOut);
    if is_written && variable.is_const {
        refuse!(qualifier.span, "an `out` parameter cannot be `const`");
    }
    if contents.has(Contents::HANDLE) {
        variable.marks |=
            declared::take_image_qualifiers(cx, &mut qualifier, ty, &mut variable.qualifiers)?;
        if !cx.language.enabled(Ext::ARB_bindless_texture) {
            if is_written {
                refuse!(
                    qualifier.span,
                    "`{}` cannot be an `out` parameter",
                    cx.type_name(ty)
                );
            }
            variable.is_const = true;
            passing = if cx.module.types.is_handle(ty) {
                passing
            } else {
                Passing::Reference
            };
        }
    } else if contents.has(Contents::OBJECT) {
        passing = Passing::Reference;
    } else {
        qualifier.take_marks(Marks::MEMORY);
    }
    qualifier::reject_rest(&qualifier, "a parameter")?;
    Ok((Param { ty, passing }, variable))
}
