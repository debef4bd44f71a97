//! What is left to settle of the interface when the whole source has been read.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::tree::{Var, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::source::Span;
use shaderkiln_ir::spv::{BuiltIn, Capability, Decoration, ExecutionMode, StorageClass};
use shaderkiln_ir::{Traits, Type, Value};

use super::{Interface, locations, nv_mesh, opengl, resource};
use crate::check::access;
use crate::extensions::Ext;
use crate::language::Context;

/// Settles what depends on the whole source. `micromap_switch` is the shader's own value for
/// `gl_EnableOpacityMicromapEXT`.
pub(crate) fn finish(
    cx: &mut Context,
    interface: &mut Interface,
    micromap_switch: Option<Value>,
) -> Checked<()> {
    cx.span = Span::NONE;
    interface.stage_layout.finish(cx)?;
    finish_ray_tracing(cx, micromap_switch);
    nv_mesh::finish_nv_mesh(cx)?;
    choose_vendor_extensions(cx);
    if let Some(&(ty, loc)) = interface
        .references
        .iter()
        .find(|(ty, _)| !is_defined(cx, *ty))
    {
        refuse!(
            loc,
            "the buffer reference `{}` is never defined",
            cx.type_name(ty)
        );
    }
    for index in 0..cx.tree.variables.len() {
        if !cx.tree.variables[index].ty.is_numeric() {
            finish_lengths(cx, VarId(index as u32))?;
        }
    }
    for index in 0..cx.tree.globals.len() {
        finish_global(cx, interface, cx.tree.globals[index]);
    }
    finish_shared_blocks(cx)?;
    resource::assign_bindings(cx)?;
    locations::assign_locations(cx, StorageClass::Input)?;
    locations::assign_locations(cx, StorageClass::Output)?;
    locations::check_tile_images(cx)?;
    if !cx.target.is_vulkan() {
        opengl::assign_uniform_locations(cx)?;
    }
    interface.feedback.finish(cx)
}

/// Where a vendor's extension shares its SPIR-V with a later, common one, asks for the one that
/// the shader named.
fn choose_vendor_extensions(cx: &mut Context) {
    for &(ext, name) in &[
        (Ext::NV_shading_rate_image, "SPV_NV_shading_rate"),
        (
            Ext::NV_fragment_shader_barycentric,
            "SPV_NV_fragment_shader_barycentric",
        ),
        (
            Ext::NV_shader_subgroup_partitioned,
            "SPV_NV_shader_subgroup_partitioned",
        ),
    ] {
        if cx.language.enabled(ext) {
            cx.add_extension(name);
        }
    }
}

fn is_defined(cx: &Context, reference: Type) -> bool {
    cx.module
        .types
        .as_pointer(reference)
        .is_some_and(|(block, _)| !cx.module.types.members(block).is_empty())
}

/// Gives the implicitly sized arrays of a variable the lengths that its uses imply.
fn finish_lengths(cx: &mut Context, id: VarId) -> Checked<()> {
    let Var {
        ty,
        implied_lengths,
        runtime_sized,
        storage,
        laid_out,
        loc,
        ..
    } = cx.tree[id];
    if !cx.contents(ty).has(Contents::UNSIZED) {
        return Ok(());
    }
    if let Some((mut element, length)) = cx.as_array(ty) {
        if let Some((inner, length)) = cx.as_array(element) {
            let inner = with_length(cx, inner, implied_lengths[2]);
            element = cx.module.types.array(inner, length);
        }
        element = with_length(cx, element, implied_lengths[1]);
        let ty = cx.module.types.array(element, length);
        cx.tree[id].ty = if runtime_sized {
            ty
        } else {
            with_length(cx, ty, implied_lengths[0])
        };
    }
    let block = cx.module.types.without_arrays(ty);
    let count = cx.module.types.members(block).len();
    let sized = if access::allows_runtime_array(cx, storage) {
        count.saturating_sub(1)
    } else {
        count
    };
    let mut has_changed = false;
    for index in 0..sized {
        let declared = cx.module.types.members(block)[index].ty;
        let implied = cx
            .records
            .get(&block)
            .map_or(0, |record| record.fields[index].implied_length);
        let ty = with_length(cx, declared, implied);
        cx.check_size(ty, loc)?;
        has_changed |= ty != declared;
        if let Some(definition) = cx.module.types.struct_mut(block) {
            definition.members[index].ty = ty;
        }
    }
    if let Some(laid_out) = laid_out.filter(|_| has_changed) {
        cx.layouts.lay_out_again(&mut cx.module, laid_out)?;
    }
    cx.check_size(cx.tree[id].ty, loc)
}

fn with_length(cx: &mut Context, ty: Type, implied: u32) -> Type {
    match cx.as_array(ty) {
        Some((element, None)) => cx.array_of(element, implied.max(1)),
        _ => ty,
    }
}

fn finish_global(cx: &mut Context, interface: &Interface, id: VarId) {
    let variable = &mut cx.tree[id];
    if variable.storage == StorageClass::Output && interface.all_invariant {
        variable.qualifiers.traits |= Traits::INVARIANT;
    }
    let payloads = [
        StorageClass::RayPayloadKHR,
        StorageClass::IncomingRayPayloadKHR,
        StorageClass::CallableDataKHR,
        StorageClass::IncomingCallableDataKHR,
        StorageClass::HitObjectAttributeNV,
        StorageClass::HitObjectAttributeEXT,
    ];
    if payloads.contains(&variable.storage) && !cx.language.enabled(Ext::NV_ray_tracing) {
        // The number only ties a call to its payload in the source.
        variable.qualifiers.location = None;
    }
    match variable
        .qualifiers
        .builtin
        .filter(|_| variable.written && variable.live)
    {
        Some(BuiltIn::FragDepth) => cx.add_mode(ExecutionMode::DepthReplacing),
        Some(BuiltIn::FragStencilRefEXT) => cx.add_mode(ExecutionMode::StencilRefReplacingEXT),
        _ => {}
    }
}

/// `shared` blocks all start at the same address, and cannot be mixed with plain `shared`
/// variables.
fn finish_shared_blocks(cx: &mut Context) -> Checked<()> {
    let shared = cx
        .tree
        .globals
        .iter()
        .copied()
        .filter(|&id| cx.tree[id].storage == StorageClass::Workgroup);
    let (blocks, plain): (Vec<VarId>, Vec<VarId>) =
        shared.partition(|&id| cx.tree[id].laid_out.is_some());
    if let (Some(&block), Some(&plain)) = (blocks.first(), plain.first()) {
        let fault = fault!(
            cx.tree[plain].loc,
            "in a shader with a `shared` block, all shared memory must be in blocks"
        );
        return Err(fault.label(cx.tree[block].loc, "the block is here"));
    }
    if blocks.len() > 1 {
        for block in blocks {
            cx.tree[block]
                .qualifiers
                .decorations
                .push((Decoration::Aliased, Vec::new()));
        }
    }
    Ok(())
}

/// Declares what the ray-tracing extensions that are enabled need of the whole shader.
fn finish_ray_tracing(cx: &mut Context, micromap_switch: Option<Value>) {
    if cx.language.stage.is_ray_tracing() && cx.language.enabled(Ext::NV_ray_tracing) {
        cx.add_capability(Capability::RayTracingNV);
        if cx.language.enabled(Ext::EXT_ray_tracing) {
            cx.add_capability(Capability::RayTracingKHR);
        }
    }
    if cx
        .language
        .enabled(Ext::EXT_opacity_micromap_ray_query_mode)
    {
        let switch = micromap_switch.unwrap_or_else(|| cx.module.constant_bool(false));
        cx.add_capability(Capability::RayTracingOpacityMicromapExecutionModeKHR);
        cx.add_extension("SPV_KHR_opacity_micromap");
        cx.module
            .info
            .modes
            .push((ExecutionMode::OpacityMicromapIdKHR, vec![switch]));
    }
}
