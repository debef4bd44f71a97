//! Declarations: telling their kinds apart. The files beside this one handle each.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::{Entity, Name, Scopes};
use shaderkiln_front::tree::{ExprId, Marks, Stmt, Var, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::source::Span;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Traits, Type};

use super::names;
use crate::builtins::variables::Builtins;
use crate::check::{declared, values};
use crate::extensions::{Ext, NEVER};
use crate::interface::stage_layout::StageLayout;
use crate::interface::{Interface, globals, resource, varying};
use crate::language::Context;
use crate::syntax::declarator::Declarator;

use crate::syntax::qualifier;
use crate::syntax::qualifier::{Qualifier, memory_traits};

/// `given` as the first value of a `declared`, from which it may take array lengths.
pub(crate) fn initial_value(cx: &mut Context, declared: Type, given: ExprId) -> Checked<ExprId> {
    let ty = cx.complete_type(declared, cx.ty(given));
    if cx.constant_value(given).is_none() {
        values::check_copyable(cx, ty, cx.span, "initialized")?;
    }
    values::coerce(cx, given, ty)
}

/// Declares a variable or a constant. What must run to initialise it goes to `out`.
pub(crate) fn declare_variable(
    cx: &mut Context,
    scopes: &mut Scopes,
    interface: &mut Interface,
    qualifier: &Qualifier,
    declarator: Declarator,
    out: &mut Vec<Stmt>,
) -> Checked<()> {
    let Declarator { name, ty, value } = declarator;
    let variable = match resize_array(cx, scopes, &interface.stage_layout, qualifier, ty, name)? {
        Some(_) if value.is_some() && qualifier.is_present() => {
            refuse!(name.loc, "this cannot have an initializer")
        }
        Some(earlier) => {
            scopes.refer_by_scope(name);
            earlier
        }
        None if qualifier.is_const && declare_constant(cx, scopes, qualifier, name, value)? => {
            return Ok(());
        }
        None if cx.is_global() => {
            global_variable(cx, scopes, interface, qualifier, ty, name, value)?
        }
        None => local_variable(cx, scopes, qualifier, ty, name, out)?,
    };
    if let Some(value) = value
        && cx.tree[variable].initializer.is_none()
    {
        let place = cx.use_variable(variable);
        // An initialiser is no use: the variable may still be declared `invariant` or `precise`.
        cx.tree[variable].used = false;
        out.push(Stmt::Expr(cx.store(place, value)));
    }
    Ok(())
}

/// Declares a `const`, unless its value is not constant, which makes it a read-only local.
fn declare_constant(
    cx: &mut Context,
    scopes: &mut Scopes,
    qualifier: &Qualifier,
    name: Name,
    value: Option<ExprId>,
) -> Checked<bool> {
    let Some(expr) = value else {
        refuse!(
            name.loc,
            "the constant `{}` needs a value",
            cx.text(name.symbol)
        )
    };
    let Some(mut value) = cx.constant_value(expr) else {
        if cx.is_global()
            || !cx
                .language
                .is_open(&gate!(420, NEVER, ARB_shading_language_420pack))
        {
            return Err(cx.not_constant(expr, "the value of this constant"));
        }
        return Ok(false);
    };
    let ty = cx.ty(expr);
    let mut rest = qualifier.clone();
    let precision = declared::precision_of(cx, qualifier, ty)?;
    if cx.is_global()
        && let Some(id) = rest.layout.take("constant_id")
    {
        value = declared::specialise_constant(cx, value, id, name)?;
    }
    if cx.module.is_specialised(value) && !cx.module.names.contains_key(&value) {
        cx.module
            .names
            .insert(value, cx.text(name.symbol).to_owned());
    }
    rest.is_const = false;
    rest.take_common(precision);
    qualifier::reject_rest(&rest, "a constant")?;
    names::declare(cx, scopes, name, Entity::Constant(value, precision))?;
    Ok(true)
}

/// Gives a size to an array that the same scope declared with none, if that is what this
/// declaration does.
fn resize_array(
    cx: &mut Context,
    scopes: &Scopes,
    stage_layout: &StageLayout,
    qualifier: &Qualifier,
    ty: Type,
    name: Name,
) -> Checked<Option<VarId>> {
    let Some((element, length)) = cx.as_array(ty) else {
        return Ok(None);
    };
    let Some(Entity::Variable(id)) = scopes.find_here(name.symbol).map(|it| it.entity) else {
        return Ok(None);
    };
    let earlier = &cx.tree[id];
    let is_same_storage = match qualifier.storage {
        None => matches!(
            earlier.storage,
            StorageClass::Function | StorageClass::Private
        ),
        Some(StorageClass::Uniform) => earlier.storage == StorageClass::UniformConstant,
        Some(storage) => earlier.storage == storage,
    };
    if cx.language.version.es || !is_same_storage || (earlier.arrayed && earlier.ty == ty) {
        return Ok((is_same_storage && !cx.language.version.es).then_some(id));
    }
    if cx.as_array(earlier.ty) != Some((element, None)) {
        return Ok(None);
    }
    let used = earlier.implied_lengths[0];
    if length.is_some_and(|length| cx.default_integer(length) < used.into()) {
        refuse!(
            name.loc,
            "this size is too small: the index {} has been used",
            used - 1
        );
    }
    cx.tree[id].ty = ty;
    stage_layout.size_arrayed(cx, id, name.loc)?;
    Ok(Some(id))
}

/// A variable that belongs to one invocation.
fn private_variable(
    cx: &mut Context,
    qualifier: &mut Qualifier,
    ty: Type,
    name: Name,
    storage: StorageClass,
) -> Checked<Var> {
    let mut variable = declared::new_variable(cx, qualifier, ty, name, storage)?;
    variable.is_const = std::mem::take(&mut qualifier.is_const);
    if !ty.is_scalar_or_vector() || ty.component().is_some_and(|scalar| scalar.bits() != 32) {
        declared::check_sized(cx, ty, cx.language.implicit_dimensions(), name)?;
        values::require_arithmetic(cx, ty, name.loc, "a variable of type")?;
        let contents = cx.contents(ty);
        if contents.has(Contents::OPAQUE) && contents.has(Contents::ABSTRACT) {
            refuse!(name.loc, "a variable cannot hold `{}`", cx.type_name(ty));
        }
        if contents.has(Contents::HANDLE) {
            if !cx.language.enabled(Ext::ARB_bindless_texture) {
                return Err(fault!(
                    name.loc,
                    "`{}` must be a `uniform` or a parameter",
                    cx.type_name(ty)
                )
                .help("or add `#extension GL_ARB_bindless_texture : require`"));
            }
            variable.marks |=
                declared::take_image_qualifiers(cx, qualifier, ty, &mut variable.qualifiers)?;
        } else if cx.is_reference(cx.module.types.without_arrays(ty)) {
            variable.qualifiers.traits |= memory_traits(qualifier.take_marks(Marks::RESTRICT));
        }
    }
    // glslang lets any variable have these, which mean nothing where no other invocation can
    // see it.
    qualifier.take_marks(Marks::MEMORY);
    Ok(variable)
}

pub(crate) fn local_variable(
    cx: &mut Context,
    scopes: &mut Scopes,
    qualifier: &Qualifier,
    ty: Type,
    name: Name,
    out: &mut Vec<Stmt>,
) -> Checked<VarId> {
    // Most locals have none, and a new one is quicker to make than a copy.
    let mut rest = if qualifier.is_present() {
        qualifier.clone()
    } else {
        Qualifier::new(qualifier.span.first)
    };
    let variable = private_variable(cx, &mut rest, ty, name, StorageClass::Function)?;
    qualifier::reject_rest(&rest, "a local variable")?;
    let id = cx.tree.add_variable(variable);
    names::declare(cx, scopes, name, Entity::Variable(id))?;
    out.push(Stmt::Declare(id));
    Ok(id)
}

fn global_variable(
    cx: &mut Context,
    scopes: &mut Scopes,
    interface: &mut Interface,
    qualifier: &Qualifier,
    ty: Type,
    name: Name,
    value: Option<ExprId>,
) -> Checked<VarId> {
    let mut rest = qualifier.clone();
    let storage = rest.storage.take().unwrap_or(StorageClass::Private);
    let (mut variable, place) = match storage {
        StorageClass::Private => (
            private_variable(cx, &mut rest, ty, name, storage)?,
            "a global variable",
        ),
        StorageClass::Input | StorageClass::Output => (
            varying::varying(
                cx,
                &mut interface.stage_layout,
                &mut interface.feedback,
                &mut rest,
                ty,
                name,
                storage,
            )?,
            "this input or output",
        ),
        StorageClass::Uniform | StorageClass::TileImageEXT => (
            resource::uniform(cx, &mut interface.counters, &mut rest, ty, name, storage)?,
            "this uniform",
        ),
        StorageClass::StorageBuffer => {
            refuse!(name.loc, "a `buffer` variable must be a member of a block")
        }
        _ => {
            let mut variable = declared::new_variable(cx, &mut rest, ty, name, storage)?;
            declared::check_sized(cx, ty, cx.language.implicit_dimensions(), name)?;
            globals::shared_or_payload(cx, &mut rest, &mut variable)?;
            (variable, "this variable")
        }
    };
    qualifier::reject_rest(&rest, place)?;
    if let Some(value) = value {
        variable.initializer = cx.constant_value(value);
        let is_null =
            variable.initializer.is_some() && variable.initializer == Some(cx.module.zero(ty));
        match storage {
            StorageClass::Private if variable.initializer.is_none() => {
                let gate = gate!(0, NEVER, EXT_shader_non_constant_global_initializers);
                cx.language.require(
                    &gate,
                    cx.tree[value].span,
                    "a global's initializer that is not constant",
                )?;
            }
            StorageClass::Private => {}
            StorageClass::Uniform if !cx.target.is_vulkan() && !cx.language.version.es => {
                if !variable
                    .initializer
                    .is_some_and(|value| cx.module.is_constant(value))
                {
                    return Err(cx.not_constant(value, "a uniform's initializer"));
                }
            }
            StorageClass::Workgroup
                if is_null && cx.language.enabled(Ext::EXT_null_initializer) => {}
            _ => refuse!(cx.tree[value].span, "{place} cannot have an initializer"),
        }
    }
    let id = globals::add_global(cx, &interface.stage_layout, variable)?;
    names::declare(cx, scopes, name, Entity::Variable(id))?;
    Ok(id)
}

/// Adds `invariant` or `precise`, written at `span`, to a variable that is already declared.
pub(crate) fn add_traits(
    cx: &mut Context,
    scopes: &mut Scopes,
    builtins: &mut Builtins,
    stage_layout: &mut StageLayout,
    name: Name,
    added: Traits,
    span: Span,
) -> Checked<()> {
    let entity = match scopes.find(name.symbol) {
        None => builtins.value(cx, stage_layout, name.symbol, name.loc)?,
        entity => entity,
    };
    let (id, member) = match entity {
        Some(Entity::Variable(id)) => (id, None),
        Some(Entity::Member(id, member)) => (id, Some(member)),
        Some(Entity::Constant(..)) if added == Traits::PRECISE => {
            return Ok(());
        }
        Some(_) => refuse!(name.loc, "`{}` is not a variable", cx.text(name.symbol)),
        None => return Err(names::undeclared(cx, scopes, name, "variable")),
    };
    if cx.tree[id].used && member.is_none() {
        refuse!(
            name.loc,
            "`{}` cannot be qualified after it is used",
            cx.text(name.symbol)
        );
    }
    if added.has(Traits::INVARIANT) {
        if !cx.is_global() {
            refuse!(span, "`invariant` can be declared only outside functions");
        }
        varying::check_invariant(cx, cx.tree[id].storage, span)?;
    }
    let block = cx.tree[id].laid_out.unwrap_or(cx.tree[id].ty);
    match (member, cx.module.types.struct_mut(block)) {
        (Some(member), Some(block)) => block.members[member as usize].qualifiers.traits |= added,
        _ => cx.tree[id].qualifiers.traits |= added,
    }
    scopes.refer_by_scope(name);
    Ok(())
}
