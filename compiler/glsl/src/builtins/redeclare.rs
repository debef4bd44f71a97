//! Declaring built-in variables and blocks again, to size or qualify them.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::scope::{Entity, Name, Scopes};
use shaderkiln_front::tree::{Precision, Var, VarId};
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::{BuiltIn, Decoration, ExecutionMode, StorageClass};
use shaderkiln_ir::{Member, Traits, Type};

use super::ray::MICROMAP_SWITCH;
use super::variable_table;
use super::variable_table::{BLOCKS, PER_VERTEX, Variable};
use super::variables::{Builtins, Identity};
use crate::check::{access, declared};
use crate::extensions::{Ext, Stages};
use crate::interface::stage_layout::StageLayout;
use crate::interface::{Interface, nv_mesh, varying};
use crate::language::Context;
use crate::syntax::declarator::{BlockDeclaration, Declarator};
use crate::syntax::layout::STENCIL_LAYOUTS;
use crate::syntax::qualifier;
use crate::syntax::qualifier::Qualifier;

const DEPTH_LAYOUTS: [(&str, Option<ExecutionMode>); 4] = [
    ("depth_any", None),
    ("depth_greater", Some(ExecutionMode::DepthGreater)),
    ("depth_less", Some(ExecutionMode::DepthLess)),
    ("depth_unchanged", Some(ExecutionMode::DepthUnchanged)),
];

const VENDOR_LAYOUTS: [(&str, BuiltIn, Decoration); 3] = [
    (
        "override_coverage",
        BuiltIn::SampleMask,
        Decoration::OverrideCoverageNV,
    ),
    (
        "viewport_relative",
        BuiltIn::Layer,
        Decoration::ViewportRelativeNV,
    ),
    (
        "secondary_view_offset",
        BuiltIn::Layer,
        Decoration::SecondaryViewportRelativeNV,
    ),
];

/// Handles the declaration of `name`, if that is a built-in variable.
pub(crate) fn redeclare_builtin(
    cx: &mut Context,
    scopes: &mut Scopes,
    builtins: &mut Builtins,
    interface: &mut Interface,
    qualifier: &Qualifier,
    declarator: Declarator,
) -> Checked<bool> {
    let Declarator { name, ty, value } = declarator;
    let text = cx.text(name.symbol);
    if !cx.is_global() || !text.starts_with("gl_") {
        return Ok(false);
    }
    if text == MICROMAP_SWITCH
        && cx
            .language
            .enabled(Ext::EXT_opacity_micromap_ray_query_mode)
    {
        let Some(value) = value
            .and_then(|value| cx.constant_value(value))
            .filter(|_| ty == Type::BOOL && qualifier.is_const && qualifier.layout.0.is_empty())
        else {
            refuse!(
                name.loc,
                "`{text}` can be redeclared only as a `const bool`, with no layout"
            );
        };
        scopes.bind(name, Entity::Constant(value, Precision::None));
        return Ok(true);
    }
    let Some((row, storage)) =
        variable_table::builtin_row(cx, text).filter(|(row, _)| cx.language.is_open(&row.gate))
    else {
        return Ok(false);
    };
    if cx.language.enabled(Ext::EXT_spirv_intrinsics) && !qualifier.decorations.is_empty() {
        return Ok(false);
    }
    let mut rest = qualifier.clone();
    if rest.storage.take() != Some(storage) || value.is_some() {
        let word = if storage == StorageClass::Input {
            "in"
        } else {
            "out"
        };
        refuse!(
            name.loc,
            "`{text}` can be redeclared only as `{word}`, with no initializer"
        );
    }
    let is_in_block = storage == StorageClass::Output
        && PER_VERTEX
            .iter()
            .any(|member| member.builtin == row.builtin);
    let id = builtins.variable(
        cx,
        &interface.stage_layout,
        row,
        Identity::new(row, storage, None),
        is_in_block,
        name.loc,
    )?;
    retype_builtin(cx, builtins, &interface.stage_layout, id, row, ty, name)?;
    let layout: Vec<&str> = rest.layout.0.iter().map(|item| item.id).collect_vec();
    if !layout.is_empty() || matches!(row.builtin, BuiltIn::FragCoord | BuiltIn::FragDepth) {
        let is_alike = |earlier: &[&str]| {
            earlier.iter().all(|id| layout.contains(id))
                && layout.iter().all(|id| earlier.contains(id))
        };
        match builtins.layouts.get(&id) {
            Some(earlier) if row.builtin == BuiltIn::FragCoord && !is_alike(earlier) => {
                refuse!(
                    name.loc,
                    "every redeclaration of `gl_FragCoord` must have the same layout"
                )
            }
            Some(earlier) if is_alike(earlier) => {}
            _ if cx.tree[id].used => refuse!(
                name.loc,
                "`{}` must be redeclared before it is used",
                row.name
            ),
            _ => drop(builtins.layouts.insert(id, layout)),
        }
    }
    let traits =
        varying::take_varying_traits(cx, &mut rest, storage)? | rest.take_traits(Traits::PRECISE);
    cx.tree[id].qualifiers.traits |= traits
        & (Traits::INVARIANT
            | Traits::PRECISE
            | Traits::PER_PRIMITIVE
            | Traits::CENTROID
            | Traits::SAMPLE);
    redeclare_layout(cx, &mut interface.stage_layout, &mut rest, row.builtin)?;
    redeclare_vendor_layout(cx, &mut rest, id);
    // The variable is lent out of the tree while its capture is worked out.
    let placeholder = Var::new(None, Type::VOID, StorageClass::Private, name.loc);
    let mut variable = std::mem::replace(&mut cx.tree[id], placeholder);
    let captured = interface
        .feedback
        .capture_variable(cx, &mut rest, &mut variable);
    cx.tree[id] = variable;
    captured?;
    qualifier::reject_rest(&rest, &format!("`{}`", row.name))?;
    Ok(true)
}

/// Gives a built-in the type `ty`, which may only add a length to its own.
fn retype_builtin(
    cx: &mut Context,
    builtins: &Builtins,
    stage_layout: &StageLayout,
    id: VarId,
    row: &Variable,
    ty: Type,
    name: Name,
) -> Checked<()> {
    let own = variable_table::builtin_type(cx, row);
    if cx.complete_type(own, ty) != cx.complete_type(ty, own) {
        refuse!(
            name.loc,
            "`{}` is `{}`, and cannot be redeclared as `{}`",
            row.name,
            cx.type_name(own),
            cx.type_name(ty)
        );
    }
    let is_member = cx.tree[id].arrayed
        && builtins
            .made
            .entries()
            .iter()
            .any(|(key, made)| *made == id && key.block.is_some());
    let used = cx.tree[id].implied_lengths[usize::from(is_member)];
    if cx.module.part_count(ty).is_some_and(|length| length < used) {
        refuse!(
            name.loc,
            "this size is too small: the index {} has been used",
            used - 1
        );
    }
    if let Some(length) = cx.module.part_count(ty) {
        access::check_builtin_length(cx, id, length, name.loc)?;
        if !cx.tree[id].arrayed && !cx.is_unsized(cx.tree[id].ty) && cx.tree[id].ty != ty {
            refuse!(name.loc, "`{}` already has another size", row.name);
        }
    }
    cx.tree[id].ty = match cx.as_array(cx.tree[id].ty) {
        Some((_, length)) if is_member => cx.module.types.array(ty, length),
        _ => cx.complete_type(ty, cx.tree[id].ty),
    };
    stage_layout.size_arrayed(cx, id, name.loc)
}

fn redeclare_layout(
    cx: &mut Context,
    stage_layout: &mut StageLayout,
    qualifier: &mut Qualifier,
    builtin: BuiltIn,
) -> Checked<()> {
    match builtin {
        BuiltIn::FragCoord => {
            if qualifier.layout.take_flag("origin_upper_left") {
                cx.add_mode(ExecutionMode::OriginUpperLeft);
            }
            if let Some(item) = qualifier.layout.take("pixel_center_integer") {
                if cx.target.is_vulkan() {
                    refuse!(
                        item.loc,
                        "Vulkan always puts pixel centres at half-integers"
                    );
                }
                cx.add_mode(ExecutionMode::PixelCenterInteger);
            }
        }
        BuiltIn::FragDepth => {
            let Some(item) = qualifier
                .layout
                .take_any(&DEPTH_LAYOUTS.map(|layout| layout.0))
            else {
                return Ok(());
            };
            let mode = DEPTH_LAYOUTS
                .iter()
                .find(|layout| layout.0 == item.id)
                .and_then(|layout| layout.1);
            stage_layout.apply_setting(cx, "depth layout", item, mode)?;
        }
        BuiltIn::FragStencilRefEXT
            if qualifier
                .layout
                .0
                .iter()
                .all(|item| STENCIL_LAYOUTS.contains(&item.id)) =>
        {
            stage_layout.take_settings(cx, qualifier, Some(StorageClass::Output))?;
        }
        _ => {}
    }
    Ok(())
}

fn redeclare_vendor_layout(cx: &mut Context, qualifier: &mut Qualifier, id: VarId) {
    for (word, builtin, decoration) in VENDOR_LAYOUTS {
        if cx.tree[id].qualifiers.builtin == Some(builtin)
            && let Some(item) = qualifier.layout.take(word)
        {
            let operand = (decoration == Decoration::SecondaryViewportRelativeNV)
                .then(|| cx.module.literal(item.value));
            cx.tree[id]
                .qualifiers
                .decorations
                .push((decoration, operand.into_iter().collect_vec()));
        }
    }
}

/// `layout(constant_id = N) name;`, which makes a built-in constant a specialisation constant.
pub(crate) fn requalify_builtin_constant(
    cx: &mut Context,
    scopes: &mut Scopes,
    builtins: &mut Builtins,
    stage_layout: &mut StageLayout,
    qualifier: &mut Qualifier,
    name: Name,
) -> Checked<bool> {
    let Some(id) = qualifier.layout.take("constant_id") else {
        return Ok(false);
    };
    let Some(Entity::Constant(value, precision)) =
        builtins.value(cx, stage_layout, name.symbol, name.loc)?
    else {
        refuse!(
            name.loc,
            "`{}` is not a built-in constant",
            cx.text(name.symbol)
        );
    };
    let value = declared::specialise_constant(cx, value, id, name)?;
    scopes.bind(name, Entity::Constant(value, precision));
    Ok(true)
}

/// A block whose name starts with `gl_`. `shape` is `bool` inside the instance's array
/// dimensions.
pub(crate) fn redeclare_builtin_block(
    cx: &mut Context,
    builtins: &mut Builtins,
    interface: &mut Interface,
    declared: BlockDeclaration,
    shape: Type,
) -> Checked<()> {
    let BlockDeclaration {
        mut qualifier,
        storage,
        name,
        mut members,
        instance,
    } = declared;
    let passes_through =
        varying::take_passthrough(cx, &mut interface.stage_layout, &mut qualifier, storage);
    let (block, rows) = match instance {
        None if passes_through => (
            Some(builtins.block(cx, &interface.stage_layout, &BLOCKS[0], name.loc)?),
            PER_VERTEX,
        ),
        _ => find_builtin_block(
            cx,
            builtins,
            &interface.stage_layout,
            storage,
            name,
            instance,
            shape,
        )?,
    };
    let is_member = |key: &Identity| {
        key.storage == storage
            && key.block == block
            && rows.iter().any(|row| row.builtin == key.builtin)
    };
    let state = &builtins;
    if state.redeclared.contains(&block) || state.made.entries().iter().any(|it| is_member(&it.0)) {
        refuse!(
            name.loc,
            "`{}` can be redeclared only once, before any of its members is used",
            cx.text(name.symbol)
        );
    }
    let inherited = varying::take_varying_traits(cx, &mut qualifier, storage)? & Traits::INVARIANT;
    let mut variables = Vec::new();
    let mut definitions = Vec::new();
    for member in &mut members {
        let text = cx.text(member.name.symbol);
        let Some(row) = rows.iter().find(|row| row.name == text) else {
            refuse!(
                member.name.loc,
                "`{text}` is not a member of `{}`",
                cx.text(name.symbol)
            );
        };
        let id = builtins.variable(
            cx,
            &interface.stage_layout,
            row,
            Identity::new(row, storage, block),
            false,
            member.name.loc,
        )?;
        if variables.contains(&id) {
            refuse!(member.name.loc, "there is already a member `{}`", row.name);
        }
        member.ty = nv_mesh::take_per_view(
            cx,
            &mut member.qualifier,
            member.ty,
            &mut Default::default(),
            member.name.loc,
        )?;
        retype_builtin(
            cx,
            builtins,
            &interface.stage_layout,
            id,
            row,
            member.ty,
            member.name,
        )?;
        member
            .qualifier
            .storage
            .take_if(|repeated| *repeated == storage);
        let traits = varying::take_varying_traits(cx, &mut member.qualifier, storage)?
            | member.qualifier.take_traits(Traits::PRECISE);
        cx.tree[id].qualifiers.traits |=
            inherited | (traits & (Traits::INVARIANT | Traits::PRECISE));
        cx.tree[id]
            .qualifiers
            .decorations
            .push_each(passes_through.then_some((Decoration::PassthroughNV, Vec::new())));
        variables.push(id);
        definitions.push(Member::new("", member.ty));
    }
    // The members are separate variables, so each that is captured takes the block's
    // decorations as its own.
    let mut whole = Var::new(None, Type::VOID, storage, name.loc);
    interface.feedback.capture_block(
        cx,
        &mut qualifier,
        &mut members,
        &mut definitions,
        &mut whole,
    )?;
    for (id, definition) in variables.into_iter().zip(definitions) {
        let own = definition.qualifiers.decorations;
        let shared = whole
            .qualifiers
            .decorations
            .iter()
            .filter(|each| !own.is_empty() || each.0 == Decoration::Stream);
        cx.tree[id]
            .qualifiers
            .decorations
            .push_each(shared.chain(&own).cloned());
    }
    builtins.redeclared.push(block);
    members
        .iter()
        .try_for_each(|member| qualifier::reject_rest(&member.qualifier, "a built-in member"))?;
    qualifier::reject_rest(&qualifier, "a built-in block")
}

/// The stand-in variable of the block that a redeclaration names, if it has one, and the
/// members that it may list.
fn find_builtin_block(
    cx: &mut Context,
    builtins: &mut Builtins,
    stage_layout: &StageLayout,
    storage: StorageClass,
    name: Name,
    instance: Option<Name>,
    shape: Type,
) -> Checked<(Option<VarId>, &'static [Variable])> {
    let text = cx.text(name.symbol);
    let emitting: Stages = stages!(Vertex | TessEvaluation | Geometry);
    if text == "gl_PerVertex" && storage == StorageClass::Output && emitting.has(cx.language.stage)
    {
        return match instance {
            Some(_) => refuse!(name.loc, "this `gl_PerVertex` has no instance name"),
            None => Ok((None, PER_VERTEX)),
        };
    }
    let Some(block) = BLOCKS.iter().find(|block| {
        block.name == text && block.storage == storage && block.stages.has(cx.language.stage)
    }) else {
        refuse!(
            name.loc,
            "{} shaders have no such built-in block `{text}`",
            cx.language.stage.description()
        );
    };
    let is_named = instance.is_some_and(|instance| cx.text(instance.symbol) == block.instance);
    let Some((Type::BOOL, length)) = cx.as_array(shape).filter(|_| is_named) else {
        refuse!(
            name.loc,
            "this block must be redeclared as `{}[]`",
            block.instance
        );
    };
    let id = builtins.block(cx, stage_layout, block, name.loc)?;
    if let (Some((element, _)), Some(_)) = (cx.as_array(cx.tree[id].ty), length) {
        cx.tree[id].ty = cx.module.types.array(element, length);
        stage_layout.size_arrayed(cx, id, name.loc)?;
    }
    Ok((Some(id), block.members))
}
