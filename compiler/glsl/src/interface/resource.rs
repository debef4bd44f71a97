//! Uniforms that are not blocks, and the bindings of all resources.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{Marks, Var, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::lean::{CollectVec, Map, Set, sort_by_number};
use shaderkiln_ir::source::Remedy;
use shaderkiln_ir::spv::{Decoration, Dim, Opcode, StorageClass};
use shaderkiln_ir::{Traits, Type, TypeKind};

use super::heap::take_stride;
use super::opengl::Counters;
use crate::check::declared;
use crate::extensions::{Ext, Stages};
use crate::language::Context;
use crate::syntax::qualifier::Qualifier;

/// More bindings than OpenGL has for one array.
const MOST_BINDINGS: u64 = 1024;

pub(crate) fn uniform(
    cx: &mut Context,
    counters: &mut Counters,
    qualifier: &mut Qualifier,
    ty: Type,
    name: Name,
    storage: StorageClass,
) -> Checked<Var> {
    let element = cx.module.types.without_arrays(ty);
    let class = if storage == StorageClass::Uniform {
        StorageClass::UniformConstant
    } else {
        storage
    };
    let mut variable = declared::new_variable(cx, qualifier, ty, name, class)?;
    declared::check_sized(cx, ty, 1, name)?;
    if cx.is_counter(ty) {
        counters.counter(cx, &mut qualifier.layout, &mut variable)?;
        return Ok(variable);
    }
    if !cx.module.types.is_handle(element) {
        let text = cx.text(name.symbol);
        let handles = if cx.target.is_vulkan() {
            Contents::HANDLE
        } else {
            Contents::NONE
        };
        if cx
            .contents(ty)
            .has(handles | Contents::OBJECT | Contents::ABSTRACT)
        {
            return Err(fault!(
                name.loc,
                "`{}` cannot be bound as a uniform",
                cx.type_name(element)
            )
            .help("declare each sampler or image as a uniform of its own"));
        }
        if cx.target.is_vulkan() {
            return Err(fault!(
                name.loc,
                "in Vulkan, the uniform `{text}` must be a member of a block"
            )
            .help(format!(
                "write `layout(binding = 0) uniform Name {{ {} {text}; }};`",
                cx.type_name(ty)
            )));
        }
        variable.qualifiers.location = qualifier.layout.take_value("location");
        return Ok(variable);
    }
    variable.marks |= declared::take_image_qualifiers(cx, qualifier, ty, &mut variable.qualifiers)?;
    qualifier.layout.take_any(&[
        "bindless_sampler",
        "bindless_image",
        "bound_sampler",
        "bound_image",
    ]);
    let image = cx.as_image(element).map(|image| image.0);
    if (storage == StorageClass::TileImageEXT)
        != image.is_some_and(|image| image.dim == Dim::TileImageDataEXT)
    {
        refuse!(
            name.loc,
            "`tileImageEXT` and the `attachmentEXT` types go together"
        );
    }
    if let Some(item) = qualifier.layout.take("tile_attachmentqcom") {
        cx.language
            .require_stage(stages!(Fragment | Compute), item.loc, "a tile attachment")?;
        if image.is_none_or(|image| image.dim != Dim::Dim2D) {
            refuse!(
                item.loc,
                "a tile attachment is a 2D image, texture or sampler"
            );
        }
        variable.qualifiers.traits |= Traits::TILE_ATTACHMENT;
    }
    match image {
        Some(image) if image.dim == Dim::TileImageDataEXT => {
            cx.language
                .require_stage(Stages::FRAGMENT, name.loc, "a tile image")?;
            let location = qualifier.layout.take_value("location");
            variable.qualifiers.location =
                Some(location.ok_or_else(|| fault!(name.loc, "a tile image needs a location"))?);
            return Ok(variable);
        }
        Some(image) if image.dim == Dim::SubpassData => {
            cx.language
                .require_stage(Stages::FRAGMENT, name.loc, "a subpass input")?;
            variable.qualifiers.input_attachment =
                qualifier.layout.take_value("input_attachment_index");
            if cx.language.enabled(Ext::EXT_shader_tile_image) {
                refuse!(
                    name.loc,
                    "a shader cannot have subpass inputs with `GL_EXT_shader_tile_image`"
                );
            }
            let may_lack_index = ty == element
                && cx
                    .language
                    .enabled(Ext::EXT_optional_input_attachment_index);
            if variable.qualifiers.input_attachment.is_none() && !may_lack_index {
                refuse!(
                    name.loc,
                    "a subpass input needs `layout(input_attachment_index = N)`"
                );
            }
        }
        Some(image)
            if image.storage
                && variable.qualifiers.format.is_none()
                && !variable.marks.has(Marks::WRITEONLY)
                && !cx.language.enabled(Ext::EXT_shader_image_load_formatted) =>
        {
            return Err(fault!(
                name.loc,
                "an image that is not `writeonly` needs a format, such as `layout(rgba8)`"
            )
            .help("or add `#extension GL_EXT_shader_image_load_formatted : require`"));
        }
        _ => {}
    }
    // OpenGL names a uniform by its location too; Vulkan has no use for one.
    variable.qualifiers.location = qualifier
        .layout
        .take_value("location")
        .filter(|_| !cx.target.is_vulkan());
    let is_uncombined = cx.as_image(element).is_some_and(|image| !image.1);
    if is_uncombined && cx.language.is_sampler_spelled {
        variable.qualifiers.traits |= Traits::SAMPLER_BUFFER;
    }
    take_binding(cx, qualifier, &mut variable)?;
    Ok(variable)
}

/// Moves `set` and `binding` to a resource, unless it is a view of a descriptor heap.
pub(crate) fn take_binding(
    cx: &mut Context,
    qualifier: &mut Qualifier,
    variable: &mut Var,
) -> Checked<()> {
    let set = qualifier.layout.take_value("set");
    let binding = qualifier.layout.take_value("binding");
    let is_combined = cx
        .as_image(cx.module.types.without_arrays(variable.ty))
        .is_some_and(|image| image.1);
    let could_be_heap =
        set.is_none() && binding.is_none() && cx.as_array(variable.ty).is_some() && !is_combined;
    let is_heap = match qualifier.layout.take("descriptor_heap") {
        Some(item) if !could_be_heap => {
            refuse!(
                item.loc,
                "a view of a heap is an array with no set or binding, of anything but combined samplers"
            )
        }
        Some(_) => true,
        None => {
            could_be_heap
                && cx.is_unsized(variable.ty)
                && cx.language.enabled(Ext::EXT_descriptor_heap)
                && !cx.language.options.auto_bind_uniforms
        }
    };
    if is_heap {
        variable.qualifiers.traits |= Traits::HEAP;
        variable.runtime_sized = true;
        if let Some(stride) = take_stride(&mut qualifier.layout)? {
            let stride = (Decoration::ArrayStride, vec![cx.module.literal(stride)]);
            variable.qualifiers.decorations.push(stride);
        }
    } else {
        if cx.language.version.es && cx.is_unsized(variable.ty) {
            cx.language.require(
                &gate!(EXT_nonuniform_qualifier),
                variable.loc,
                "an array of resources with no size",
            )?;
        }
        variable.qualifiers.set = Some(set.unwrap_or(cx.language.options.default_set));
        variable.qualifiers.binding = binding;
    }
    let is_nested = cx
        .as_array(variable.ty)
        .is_some_and(|array| cx.as_array(array.0).is_some());
    if is_nested && cx.target.is_vulkan() {
        refuse!(variable.loc, "Vulkan has no arrays of arrays of resources");
    }
    Ok(())
}

/// The number that is added to the binding of this kind of resource.
fn binding_base(cx: &Context, variable: &Var) -> u32 {
    let bases = cx
        .language
        .options
        .binding_bases_in(variable.qualifiers.set.unwrap_or(0));
    let element = cx.module.types.without_arrays(variable.ty);
    match (variable.storage, cx.module.types.kind(element)) {
        (StorageClass::Uniform, _) => bases.uniform_buffer,
        (StorageClass::StorageBuffer, _) => bases.storage_buffer,
        (_, TypeKind::Image(image)) if image.storage && image.dim != Dim::SubpassData => {
            bases.image
        }
        (_, TypeKind::Image(_)) => bases.texture,
        (_, TypeKind::SampledImage(_)) => bases.combined_sampler.unwrap_or(bases.texture),
        (_, TypeKind::Sampler { .. }) => bases.sampler,
        _ if cx.generic_opcode(element) == Some(Opcode::TypeAccelerationStructureKHR) => {
            bases.acceleration_structure
        }
        _ => 0,
    }
}

/// Gives each resource that has no binding the first free one. As in glslc, those that the
/// entry point reaches come first, in the order of their declarations.
pub(super) fn assign_bindings(cx: &mut Context) -> Checked<()> {
    let mut resources: Vec<VarId> = cx
        .tree
        .globals
        .iter()
        .copied()
        .filter(|&id| cx.tree[id].qualifiers.set.is_some())
        .collect_vec();
    sort_by_number(&mut resources, &|&id| {
        2 * u64::from(cx.tree[id].qualifiers.binding.is_none()) + u64::from(!cx.tree[id].live)
    });
    let mut taken = Set::default();
    let mut next_free: Map<(Option<u32>, u32), u32> = Map::default();
    for id in resources {
        let element = cx.module.types.without_arrays(cx.tree[id].ty);
        let is_tensor = cx.generic_opcode(element) == Some(Opcode::TypeTensorARM);
        if is_tensor
            && cx.tree[id].qualifiers.binding.is_none()
            && !cx.language.options.auto_bind_uniforms
        {
            // glslang asks for no binding here, and puts every such tensor at binding 0.
            cx.messages.warn(
                cx.tree[id].loc,
                "this tensor has no binding, so it gets the first free one".to_owned(),
            );
        }
        // In OpenGL each element of an array has a binding of its own.
        let is_opengl = !cx.target.is_vulkan();
        let count = if is_opengl {
            cx.element_count(cx.tree[id].ty).min(MOST_BINDINGS) as u32
        } else {
            1
        };
        let variable = &cx.tree[id];
        let set = variable.qualifiers.set;
        let base = binding_base(cx, variable);
        let binding = match variable.qualifiers.binding {
            Some(binding) => binding.checked_add(base),
            None if cx.language.options.auto_bind_uniforms || is_tensor => {
                let next = next_free.get_or_insert((set, base), base);
                (*next..u32::MAX - count)
                    .find(|&first| {
                        (first..first + count).all(|binding| !taken.contains(&(set, binding)))
                    })
                    .inspect(|&free| *next = free)
            }
            // OpenGL starts a sampler or an image at unit 0, and the program may choose
            // another.
            None if is_opengl && variable.storage == StorageClass::UniformConstant => Some(0),
            None => {
                return Err(fault!(variable.loc, "this resource has no binding")
                    .help("add `layout(binding = N)`")
                    .remedy(Remedy::AutomaticBindings));
            }
        };
        let Some(binding) = binding else {
            refuse!(
                variable.loc,
                "this binding is too large once its base is added"
            )
        };
        for each in binding..=binding.saturating_add(count - 1) {
            taken.insert((set, each));
        }
        cx.tree[id].qualifiers.binding = Some(binding);
    }
    Ok(())
}
