//! The inputs and outputs that a shader declares.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::Var;
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::Span;
use shaderkiln_ir::spv::{BuiltIn, Decoration, StorageClass};
use shaderkiln_ir::{Op, Qualifiers, Stage, Traits, Type};

use super::stage_layout::StageLayout;
use super::transform_feedback::Feedback;
use super::{locations, nv_mesh, stage_layout};
use crate::check::declared;
use crate::language::Context;
use crate::syntax::declarator::MemberDeclaration;
use crate::syntax::qualifier::{AUXILIARY, INTERPOLATION, Qualifier};

/// The traits that decide whether a variable has one element for each vertex.
const RATE: Traits = Traits::PATCH
    .with(Traits::PER_PRIMITIVE)
    .with(Traits::PER_VERTEX);

/// Whether the variables of `storage` are fed by, or feed, fixed-function stages that do not
/// interpolate.
fn is_pipeline_end(cx: &Context, storage: StorageClass) -> bool {
    cx.language.stage
        == if storage == StorageClass::Input {
            Stage::Vertex
        } else {
            Stage::Fragment
        }
}

pub(crate) fn check_invariant(cx: &Context, storage: StorageClass, span: Span) -> Checked<()> {
    let allows_inputs = !cx.language.version.es
        && cx.language.version.number < 420
        && cx.language.stage != Stage::Vertex;
    if storage != StorageClass::Output && !(storage == StorageClass::Input && allows_inputs) {
        refuse!(span, "only an output can be `invariant`");
    }
    Ok(())
}

/// Removes and gives the qualifiers of interpolation, rate and invariance that `storage` allows
/// in this stage.
pub(crate) fn take_varying_traits(
    cx: &Context,
    qualifier: &mut Qualifier,
    storage: StorageClass,
) -> Checked<Traits> {
    let is_input = storage == StorageClass::Input;
    let mut allowed = Traits::INVARIANT;
    if qualifier.traits.has(Traits::INVARIANT) {
        check_invariant(cx, storage, qualifier.span)?;
    }
    if !is_pipeline_end(cx, storage) {
        allowed |= (INTERPOLATION | AUXILIARY).without(RATE);
        qualifier.smooth = false;
    }
    allowed |= match (cx.language.stage, is_input) {
        (Stage::TessControl, false) | (Stage::TessEvaluation, true) => Traits::PATCH,
        (Stage::Mesh, false) => Traits::PER_PRIMITIVE,
        (Stage::Fragment, true) => Traits::PER_PRIMITIVE | Traits::PER_VERTEX,
        _ => Traits::NONE,
    };
    Ok(qualifier.take_traits(allowed))
}

/// Whether an input or output has an outer dimension that counts vertices or primitives.
fn is_arrayed(cx: &Context, storage: StorageClass, traits: Traits) -> bool {
    match (cx.language.stage, storage == StorageClass::Input) {
        (Stage::TessControl, _) | (Stage::TessEvaluation, true) => !traits.has(Traits::PATCH),
        (Stage::Geometry, true) | (Stage::Mesh, false) => true,
        (Stage::Fragment, true) => traits.has(Traits::PER_VERTEX),
        _ => false,
    }
}

/// Takes `passthrough` from an input of a geometry shader.
pub(crate) fn take_passthrough(
    cx: &mut Context,
    stage_layout: &mut StageLayout,
    qualifier: &mut Qualifier,
    storage: StorageClass,
) -> bool {
    let passes = cx.language.stage == Stage::Geometry
        && storage == StorageClass::Input
        && qualifier.layout.take_flag("passthrough");
    stage_layout.passes_through |= passes;
    passes
}

/// Checks what every input and output, block or not, must satisfy.
fn begin_varying(
    cx: &mut Context,
    stage_layout: &mut StageLayout,
    qualifier: &mut Qualifier,
    variable: &mut Var,
    name: Name,
    has_passthrough_member: bool,
) -> Checked<Traits> {
    let is_input = variable.storage == StorageClass::Input;
    let graphics = stages!(Vertex | TessControl | TessEvaluation | Geometry | Fragment);
    let (stages, word) = if is_input {
        (graphics, "an `in` variable")
    } else {
        (graphics.with(stages!(Mesh)), "an `out` variable")
    };
    // Any stage may have built-ins, and `spirv_decorate` declares those that the compiler does
    // not know.
    let is_builtin = variable.qualifiers.builtin.is_some();
    if !is_builtin {
        cx.language.require_stage(stages, name.loc, word)?;
    }
    let traits = take_varying_traits(cx, qualifier, variable.storage)?;
    variable.arrayed = is_arrayed(cx, variable.storage, traits);
    let passes_through = take_passthrough(cx, stage_layout, qualifier, variable.storage);
    variable
        .qualifiers
        .decorations
        .push_each(passes_through.then_some((Decoration::PassthroughNV, Vec::new())));
    variable.arrayed &= !is_builtin || cx.as_array(variable.ty).is_some();
    if passes_through || has_passthrough_member {
        // An input that is only passed through need not be declared as an array.
        variable.arrayed = cx.as_array(variable.ty).is_some();
    }
    if variable.arrayed && cx.as_array(variable.ty).is_none() {
        let text = cx.text(name.symbol);
        return Err(fault!(
            name.loc,
            "`{text}` must be an array, with an element for each vertex or primitive"
        )
        .help(format!("declare it as `{text}[]`")));
    }
    if let Some((share, length)) = cx
        .as_array(variable.ty)
        .filter(|_| !cx.is_block(variable.ty))
    {
        let share =
            nv_mesh::take_per_view(cx, qualifier, share, &mut variable.qualifiers, name.loc)?;
        variable.ty = cx.module.types.array(share, length);
    }
    declared::check_sized(
        cx,
        variable.ty,
        cx.language
            .implicit_dimensions()
            .max(variable.arrayed.into()),
        name,
    )?;
    variable.qualifiers.location = qualifier.layout.take_value("location");
    Ok(traits)
}

pub(crate) fn varying(
    cx: &mut Context,
    stage_layout: &mut StageLayout,
    feedback: &mut Feedback,
    qualifier: &mut Qualifier,
    ty: Type,
    name: Name,
    storage: StorageClass,
) -> Checked<Var> {
    let mut variable = declared::new_variable(cx, qualifier, ty, name, storage)?;
    let is_decorated = !variable.qualifiers.decorations.is_empty();
    adopt_builtin_decoration(cx, &mut variable.qualifiers);
    let traits = begin_varying(cx, stage_layout, qualifier, &mut variable, name, false)?;
    variable.qualifiers.traits |= traits;
    if is_decorated
        && cx.language.stage == Stage::Fragment
        && storage == StorageClass::Input
        && cx.contents(ty).has(Contents::INTEGER)
    {
        // A decoration may stand in for `flat` in the source, but Vulkan still wants it.
        variable.qualifiers.traits |= Traits::FLAT;
    }
    check_varying_type(cx, ty, storage, &variable.qualifiers, name)?;
    take_component(cx, qualifier, ty, &mut variable.qualifiers)?;
    if cx.language.stage == Stage::Fragment
        && storage == StorageClass::Output
        && let Some(index) = qualifier.layout.take("index")
    {
        if index.value > 1 || variable.qualifiers.location.is_none() {
            refuse!(index.loc, "`index` is 0 or 1, and goes with a `location`");
        }
        variable.qualifiers.index = Some(index.value);
    }
    if cx.language.stage == Stage::Fragment && storage == StorageClass::Output {
        stage_layout::take_blend_equations(cx, qualifier)?;
    }
    feedback.capture_variable(cx, qualifier, &mut variable)?;
    Ok(variable)
}

/// A `spirv_decorate` may make a variable a built-in, which then needs no location.
fn adopt_builtin_decoration(cx: &Context, qualifiers: &mut Qualifiers) {
    for (_, operands) in qualifiers
        .decorations
        .extract_if(.., |decoration| decoration.0 == Decoration::BuiltIn)
    {
        if let Some(Op::Literal(number)) = operands.first().map(|&operand| cx.module[operand].op) {
            qualifiers.builtin = Some(BuiltIn(number));
        }
    }
}

/// Whether an input with these traits would be interpolated, though its type cannot be.
fn needs_flat(cx: &Context, ty: Type, storage: StorageClass, traits: Traits) -> bool {
    cx.language.stage == Stage::Fragment
        && storage == StorageClass::Input
        && !traits.has(Traits::FLAT | Traits::PER_VERTEX)
        && cx.contents(ty).has(Contents::INTEGER | Contents::WIDE)
}

fn check_varying_type(
    cx: &Context,
    ty: Type,
    storage: StorageClass,
    qualifiers: &Qualifiers,
    name: Name,
) -> Checked<()> {
    let contents = cx.contents(ty);
    let is_input = storage == StorageClass::Input;
    let mut forbidden = Contents::OPAQUE | Contents::ABSTRACT | Contents::UNPASSABLE;
    if qualifiers.builtin.is_none() {
        forbidden |= Contents::BOOL;
    }
    if is_pipeline_end(cx, storage) {
        forbidden |= Contents::STRUCT
            | if is_input {
                Contents::NONE
            } else {
                Contents::MATRIX | Contents::WIDE
            };
    }
    let is_long = cx
        .long_vector_length(cx.module.types.without_arrays(ty))
        .is_some();
    if contents.has(forbidden)
        || is_long
        || (cx.language.version.es
            && is_input
            && cx.language.stage == Stage::Vertex
            && !ty.is_numeric())
    {
        let role = if is_input { "input" } else { "output" };
        refuse!(
            name.loc,
            "`{}` cannot be the type of a {} shader's {role}",
            cx.type_name(ty),
            cx.language.stage.description()
        );
    }
    if needs_flat(cx, ty, storage, qualifiers.traits) {
        return Err(
            fault!(name.loc, "`{}` cannot be interpolated", cx.type_name(ty))
                .help("qualify it with `flat`"),
        );
    }
    Ok(())
}

fn take_component(
    cx: &Context,
    qualifier: &mut Qualifier,
    ty: Type,
    into: &mut Qualifiers,
) -> Checked<()> {
    let Some(item) = qualifier.layout.take("component") else {
        return Ok(());
    };
    let element = cx.module.types.without_arrays(ty);
    let width = if cx.contents(element).has(Contents::WIDE) {
        2
    } else {
        1
    };
    if into.location.is_none() {
        refuse!(item.loc, "`component` goes with a `location`");
    }
    if !element.is_scalar_or_vector() {
        refuse!(
            item.loc,
            "`component` applies only to scalars, vectors and arrays of them"
        );
    }
    if item.value > 3 || item.value + element.rows() * width > 4 || item.value % width != 0 {
        refuse!(
            item.loc,
            "`{}` does not fit in a location from component {}",
            cx.type_name(element),
            item.value
        );
    }
    into.component = Some(item.value);
    Ok(())
}

pub(crate) fn varying_block(
    cx: &mut Context,
    stage_layout: &mut StageLayout,
    feedback: &mut Feedback,
    qualifier: &mut Qualifier,
    members: &mut [MemberDeclaration],
    variable: &mut Var,
    name: Name,
) -> Checked<()> {
    let storage = variable.storage;
    let block = cx.module.types.without_arrays(variable.ty);
    cx.language.require(
        &gate!(150, 320, EXT_shader_io_blocks),
        name.loc,
        "an input or output block",
    )?;
    if is_pipeline_end(cx, storage) {
        refuse!(
            name.loc,
            "a vertex shader's inputs and a fragment shader's outputs cannot be blocks"
        );
    }
    let passes = |member: &MemberDeclaration| {
        member
            .qualifier
            .layout
            .0
            .iter()
            .any(|item| item.id == "passthrough")
    };
    let inherited = begin_varying(
        cx,
        stage_layout,
        qualifier,
        variable,
        name,
        members.iter().any(passes),
    )?;
    variable.qualifiers.traits |= inherited & RATE;
    let has_own_locations = members.iter().any(|member| {
        member
            .qualifier
            .layout
            .0
            .iter()
            .any(|item| item.id == "location")
    });
    let each = if variable.arrayed {
        cx.as_array(variable.ty).map_or(block, |array| array.0)
    } else {
        variable.ty
    };
    if has_own_locations && each != block {
        refuse!(
            name.loc,
            "the members of an array of blocks cannot have their own locations"
        );
    }
    let has_block_location = variable.qualifiers.location.is_some();
    let mut next = variable.qualifiers.location.take_if(|_| has_own_locations);
    let mut definitions = cx.module.types.members(block).to_vec();
    let all_per_view = std::mem::take(&mut qualifier.per_view);
    for (member, definition) in members.iter_mut().zip(&mut definitions) {
        let into = &mut definition.qualifiers;
        member.qualifier.per_view |= all_per_view;
        member.ty =
            nv_mesh::take_per_view(cx, &mut member.qualifier, member.ty, into, member.name.loc)?;
        definition.ty = member.ty;
        let overrides = member.qualifier.smooth || member.qualifier.traits.has(INTERPOLATION);
        into.traits |= take_varying_traits(cx, &mut member.qualifier, storage)?;
        into.traits |= if overrides {
            inherited.without(INTERPOLATION)
        } else {
            inherited
        };
        if cx.contents(member.ty).has(Contents::INT8 | Contents::INT16)
            && cx.language.stage == Stage::Fragment
        {
            // glslang does not ask for `flat` on these, and there is no other way to pass them.
            into.traits |= Traits::FLAT;
        } else if needs_flat(cx, member.ty, storage, into.traits) {
            let name = cx.type_name(member.ty);
            cx.messages.warn(
                member.name.loc,
                format!("`{name}` cannot be interpolated, so it is taken to be `flat`"),
            );
            into.traits = into.traits.without(INTERPOLATION) | Traits::FLAT;
        }
        if take_passthrough(cx, stage_layout, &mut member.qualifier, storage) {
            into.decorations
                .push((Decoration::PassthroughNV, Vec::new()));
        }
        adopt_builtin_decoration(cx, into);
        declared::check_sized(
            cx,
            member.ty,
            cx.language.implicit_dimensions(),
            member.name,
        )?;
        check_varying_type(cx, member.ty, storage, into, member.name)?;
        into.location = member.qualifier.layout.take_value("location").or(next);
        if has_own_locations && into.location.is_none() {
            refuse!(
                member.name.loc,
                "in a block with no location, every member needs one or none does"
            );
        }
        let count =
            locations::location_count(cx, nv_mesh::without_views(cx, member.ty, into)) as u32;
        next = into
            .location
            .filter(|_| has_block_location)
            .map(|first| first.saturating_add(count));
        take_component(cx, &mut member.qualifier, member.ty, into)?;
    }
    feedback.capture_block(cx, qualifier, members, &mut definitions, variable)?;
    if let Some(definition) = cx.module.types.struct_mut(block) {
        definition.members = definitions;
    }
    Ok(())
}
