//! Assigning locations, and checking that none is used twice.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::tree::{Var, VarId};
use shaderkiln_front::{fault, limits, refuse};
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::source::{Loc, Remedy};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Qualifiers, Scalar, Stage, Traits, Type};

use super::nv_mesh;
use crate::language::Context;
use crate::syntax::qualifier::{AUXILIARY, INTERPOLATION};

/// What the variables that share a location must agree in.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    is_float: bool,
    bits: u32,
    interpolation: Traits,
}

/// One location of an interface.
#[derive(Clone, Copy)]
struct Slot {
    /// A bit for each of its four 32-bit components that is in use.
    components: u8,
    /// A declaration that uses one of them.
    user: Loc,
    kind: Kind,
}

type Slots = Vec<Slot>;

/// How many locations `ty` takes, or any number past the limit.
pub(super) fn location_count(cx: &mut Context, ty: Type) -> u64 {
    if cx.measure(ty).bytes > 32 * limits::LOCATIONS {
        return limits::LOCATIONS + 1;
    }
    if let Some((element, length)) = cx.as_array(ty) {
        return location_count(cx, element)
            * length.map_or(1, |length| cx.default_integer(length).max(1) as u64);
    }
    let members: Vec<Type> = cx
        .module
        .types
        .members(ty)
        .iter()
        .map(|member| nv_mesh::without_views(cx, member.ty, &member.qualifiers))
        .collect_vec();
    if !members.is_empty() {
        return members
            .into_iter()
            .map(|member| location_count(cx, member))
            .sum();
    }
    let is_double_width = ty.rows() > 2 && cx.contents(ty).has(Contents::WIDE);
    u64::from(ty.columns()) * if is_double_width { 2 } else { 1 }
}

/// The type of one vertex's share of a variable.
fn per_vertex_type(cx: &Context, id: VarId) -> Type {
    let variable = &cx.tree[id];
    let ty = cx
        .as_array(variable.ty)
        .filter(|_| variable.arrayed)
        .map_or(variable.ty, |array| array.0);
    nv_mesh::without_views(cx, ty, &variable.qualifiers)
}

fn occupy(
    cx: &mut Context,
    slots: &mut [Slots; 2],
    storage: StorageClass,
    ty: Type,
    qualifiers: &Qualifiers,
    loc: Loc,
) -> Checked<()> {
    let first = u64::from(qualifiers.location.unwrap_or(0));
    let count = location_count(cx, ty);
    if first + count > limits::LOCATIONS {
        refuse!(
            loc,
            "this takes locations past the limit of {}",
            limits::LOCATIONS
        );
    }
    let element = cx.module.types.without_arrays(ty);
    let width = element.rows()
        * if cx.contents(element).has(Contents::WIDE) {
            2
        } else {
            1
        };
    // A bit for each component. A wide vector runs on into the next location: bits 4 to 7.
    let components = if element.is_scalar_or_vector() {
        (1u16 << width) - 1
    } else {
        0xf
    } << qualifiers.component.unwrap_or(0);
    let scalar = element.component().unwrap_or(Scalar::F32);
    let kind = Kind {
        is_float: scalar.is_float(),
        bits: scalar.bits(),
        interpolation: qualifiers.traits & (INTERPOLATION | AUXILIARY),
    };
    let may_differ = cx.language.stage == Stage::Vertex && storage == StorageClass::Input;
    // A second blend source is numbered apart from the first.
    let slots = &mut slots[qualifiers.index.unwrap_or(0) as usize];
    slots.resize(
        slots.len().max((first + count) as usize),
        Slot {
            components: 0,
            user: Loc::NONE,
            kind,
        },
    );
    for index in 0..count {
        let is_second_half = components > 0xf && index % 2 == 1;
        let wanted = (if is_second_half {
            components >> 4
        } else {
            components & 0xf
        }) as u8;
        let slot = &mut slots[(first + index) as usize];
        if slot.components & wanted != 0 {
            return Err(fault!(loc, "location {} is already in use", first + index)
                .label(slot.user, "it is used here"));
        }
        if slot.components != 0 && slot.kind != kind && !may_differ {
            let fault = fault!(
                loc,
                "what shares location {} must agree in type and interpolation",
                first + index
            );
            return Err(fault.label(slot.user, "this differs"));
        }
        *slot = Slot {
            components: slot.components | wanted,
            user: loc,
            kind,
        };
    }
    Ok(())
}

/// A tile image reads the attachment at its location, so no two share one, and an output there
/// is of the same kind.
pub(super) fn check_tile_images(cx: &mut Context) -> Checked<()> {
    let mut slots = <[Slots; 2]>::default();
    for id in cx.tree.globals.clone() {
        let Var {
            ty,
            loc,
            storage: StorageClass::TileImageEXT,
            ..
        } = cx.tree[id]
        else {
            continue;
        };
        let qualifiers = cx.tree[id].qualifiers.clone();
        occupy(
            cx,
            &mut slots,
            StorageClass::TileImageEXT,
            ty,
            &qualifiers,
            loc,
        )?;
        let kind = |scalar: Scalar| (scalar.is_float(), scalar.is_signed());
        let texel = cx
            .as_image(cx.module.types.without_arrays(ty))
            .map(|(image, _)| kind(image.texel));
        let differs = |other: &Var| {
            other.storage == StorageClass::Output
                && other.qualifiers.location == qualifiers.location
                && cx
                    .module
                    .types
                    .without_arrays(other.ty)
                    .component()
                    .map(kind)
                    != texel
        };
        if let Some(output) = cx.find_global(differs) {
            let fault = fault!(
                loc,
                "a tile image must agree in type with the output at its location"
            );
            return Err(fault.label(cx.tree[output].loc, "this differs"));
        }
    }
    Ok(())
}

/// Checks the locations of the inputs or the outputs, and gives the next free ones to those
/// that have none.
pub(super) fn assign_locations(cx: &mut Context, storage: StorageClass) -> Checked<()> {
    let mut slots = <[Slots; 2]>::default();
    let mut unplaced = Vec::new();
    for id in cx.tree.globals.clone() {
        let variable = &cx.tree[id];
        let is_task_block = variable.laid_out.is_some();
        if variable.storage != storage
            || variable.qualifiers.builtin.is_some()
            || variable.is_stand_in
            || is_task_block
        {
            continue;
        }
        let ty = per_vertex_type(cx, id);
        let qualifiers = variable.qualifiers.clone();
        let loc = variable.loc;
        let members = cx.module.types.members(ty).to_vec();
        if qualifiers.location.is_some() {
            occupy(cx, &mut slots, storage, ty, &qualifiers, loc)?;
        } else if members
            .iter()
            .any(|member| member.qualifiers.location.is_some())
        {
            for (index, member) in members.iter().enumerate() {
                let loc = cx
                    .records
                    .get(&ty)
                    .map_or(loc, |record| record.fields[index].loc);
                let ty = nv_mesh::without_views(cx, member.ty, &member.qualifiers);
                occupy(cx, &mut slots, storage, ty, &member.qualifiers, loc)?;
            }
        } else if !members
            .iter()
            .any(|member| member.qualifiers.builtin.is_some())
        {
            unplaced.push(id);
        }
    }
    let mut next = 0;
    for id in unplaced {
        let ty = per_vertex_type(cx, id);
        let loc = cx.tree[id].loc;
        if !cx.language.options.auto_map_locations {
            return Err(fault!(
                loc,
                "this {} has no location",
                if storage == StorageClass::Input {
                    "input"
                } else {
                    "output"
                }
            )
            .help("add `layout(location = N)`")
            .remedy(Remedy::AutomaticLocations));
        }
        let count = location_count(cx, ty) as usize;
        let is_taken = |location: &usize| {
            slots.iter().any(|slots| {
                slots
                    .get(*location)
                    .is_some_and(|slot| slot.components != 0)
            })
        };
        while let Some(taken) = (next..next + count).rev().find(is_taken) {
            next = taken + 1;
        }
        cx.tree[id].qualifiers.location = Some(next as u32);
        occupy(
            cx,
            &mut slots,
            storage,
            ty,
            &cx.tree[id].qualifiers.clone(),
            loc,
        )?;
        next += count;
    }
    Ok(())
}
