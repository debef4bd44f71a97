//! Interface blocks, and the blocks behind buffer references.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::layout::{BlockLayout, MemberLayout};
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::{Entity, Name, Scopes};
use shaderkiln_front::tree::{Marks, Stmt, Var, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::{Opcode, StorageClass};
use shaderkiln_ir::{Member, Struct, Type};

use super::names;
use crate::check::{access, declared};
use crate::interface::{
    BlockDefaults, Interface, globals, nv_mesh, push_constants, resource, varying,
};
use crate::keywords::Heap;
use crate::language::Context;
use crate::syntax::declarator::{BlockDeclaration, MemberDeclaration};
use crate::syntax::layout::LayoutItem;
use crate::syntax::qualifier;
use crate::syntax::qualifier::{Qualifier, memory_traits};

/// What a block is beyond its storage class.
pub(crate) struct BlockKind {
    pub heap: Option<Heap>,
    /// Whether it is behind a buffer reference.
    pub is_reference: bool,
    /// Whether it is a `taskNV` block.
    pub is_per_task: bool,
}

pub(crate) fn check_transparent(cx: &Context, members: &[MemberDeclaration]) -> Checked<()> {
    match members
        .iter()
        .find(|member| cx.contents(member.ty).has(Contents::OPAQUE))
    {
        Some(member) => refuse!(
            member.name.loc,
            "a block cannot hold `{}` in Vulkan",
            cx.type_name(member.ty)
        ),
        None => Ok(()),
    }
}

fn reject_block_rest(qualifier: &Qualifier, members: &[MemberDeclaration]) -> Checked<()> {
    qualifier::reject_rest(qualifier, "this block")?;
    members
        .iter()
        .try_for_each(|member| qualifier::reject_rest(&member.qualifier, "a member of this block"))
}

/// Declares a block's instance, or if it has none its members.
fn declare_instance(
    cx: &Context,
    scopes: &mut Scopes,
    id: VarId,
    instance: Option<Name>,
    members: &[MemberDeclaration],
) -> Checked<()> {
    match instance {
        Some(instance) => {
            names::declare(cx, scopes, instance, Entity::Variable(id))?;
        }
        None => {
            for (index, member) in (0..).zip(members) {
                names::check_free(cx, scopes, member.name)?;
                scopes.reveal(member.declaration, Entity::Member(id, index));
            }
        }
    }
    Ok(())
}

fn block_member(cx: &mut Context, member: &mut MemberDeclaration, storage: StorageClass) -> Member {
    let spelled = match storage {
        StorageClass::PushConstant => StorageClass::Uniform,
        StorageClass::ShaderRecordBufferKHR => StorageClass::StorageBuffer,
        _ => storage,
    };
    member
        .qualifier
        .storage
        .take_if(|repeated| *repeated == spelled);
    let qualifiers = member.qualifier.take_common(member.precision);
    Member {
        qualifiers,
        ..Member::new(cx.text(member.name.symbol), member.ty)
    }
}

/// An empty logical struct for a block, and its laid-out twin if it has one.
pub(crate) fn new_block_types(
    cx: &mut Context,
    name: Name,
    is_laid_out: bool,
) -> (Type, Option<Type>) {
    let definition = Struct {
        name: cx.text(name.symbol).to_owned(),
        ..Struct::default()
    };
    let logical = cx.module.types.add_struct(definition.clone());
    let laid_out = Struct {
        block: true,
        logical: Some(logical),
        ..definition
    };
    (
        logical,
        is_laid_out.then(|| cx.module.types.add_struct(laid_out)),
    )
}

/// Blocks of different interfaces may share a name, which nothing else may then take.
fn reserve_block_name(
    cx: &Context,
    scopes: &mut Scopes,
    interface: &mut Interface,
    name: Name,
    storage: StorageClass,
) -> Checked<()> {
    if let Some(earlier) = interface
        .block_names
        .insert((name.symbol, storage), name.loc)
    {
        let fault = fault!(
            name.loc,
            "there is already a block `{}` in this interface",
            cx.text(name.symbol)
        );
        return Err(fault.label(earlier, "first declared here"));
    }
    if scopes.find(name.symbol) == Some(Entity::Block) {
        scopes.add(name, Entity::Block);
    } else {
        names::declare(cx, scopes, name, Entity::Block)?;
    }
    Ok(())
}

/// The buffer-reference type of this name, which is new unless only its name has been declared.
/// A name that `is_alone`, with no members, may come again after its definition too.
pub(crate) fn declare_reference(
    cx: &mut Context,
    scopes: &mut Scopes,
    interface: &mut Interface,
    name: Name,
    is_alone: bool,
) -> Checked<Type> {
    if let Some(Entity::Type(ty)) = scopes.find(name.symbol)
        && let Some((block, _)) = cx.module.types.as_pointer(ty)
        && (cx.module.types.members(block).is_empty() || is_alone)
    {
        scopes.refer_by_scope(name);
        return Ok(ty);
    }
    let (logical, laid_out) = new_block_types(cx, name, true);
    let ty = cx.module.types.pointer(
        laid_out.unwrap_or(logical),
        StorageClass::PhysicalStorageBuffer,
    );
    interface.references.push((ty, name.loc));
    names::declare(cx, scopes, name, Entity::Type(ty))?;
    Ok(ty)
}

/// Settles the qualifiers and the layout of a block in memory.
fn memory_block(
    cx: &mut Context,
    interface: &Interface,
    qualifier: &mut Qualifier,
    members: &mut [MemberDeclaration],
    variable: &mut Var,
    is_reference: bool,
) -> Checked<()> {
    let storage = variable.storage;
    let block = cx.module.types.without_arrays(variable.ty);
    let BlockDefaults { packing, row_major } =
        interface.take_packing(cx, &mut qualifier.layout, storage)?;
    let is_writable = !matches!(storage, StorageClass::Uniform | StorageClass::PushConstant);
    let is_decorated = is_writable && storage != StorageClass::Workgroup;
    let allowed = if is_writable {
        Marks::MEMORY
    } else {
        Marks::MEMORY.without(Marks::WRITEONLY)
    };
    let marks = qualifier.take_marks(allowed);
    let align = qualifier.layout.take("align");
    let count = members.len();
    let mut layout = BlockLayout {
        packing,
        members: Vec::with_capacity(count),
    };
    for (index, member) in members.iter_mut().enumerate() {
        if cx.contents(member.ty).has(Contents::ABSTRACT) {
            refuse!(
                member.name.loc,
                "`{}` has no layout in memory",
                cx.type_name(member.ty)
            );
        }
        let is_runtime = index + 1 == count && access::allows_runtime_array(cx, storage);
        declared::check_sized(
            cx,
            member.ty,
            cx.language.implicit_dimensions().max(is_runtime.into()),
            member.name,
        )?;
        member.marks = marks | member.qualifier.take_marks(allowed);
        let own = &mut member.qualifier.layout;
        let order = own.take_any(&["row_major", "column_major"]);
        layout.members.push(MemberLayout {
            row_major: order.map_or(row_major, |order| order.id == "row_major"),
            offset: own.take("offset").map(LayoutItem::stated),
            align: own.take("align").or(align).map(LayoutItem::stated),
            loc: member.name.loc,
        });
        if let Some(definition) = cx.module.types.struct_mut(block).filter(|_| is_decorated) {
            definition.members[index].qualifiers.traits |= memory_traits(member.marks);
        }
    }
    if is_decorated {
        variable.qualifiers.traits |= memory_traits(marks);
    }
    declared::record(cx, block, members, true)?;
    cx.check_size(variable.ty, variable.loc)?;
    let alignment = qualifier
        .layout
        .take("buffer_reference_align")
        .filter(|_| is_reference);
    if let Some(item) = alignment.filter(|item| !item.value.is_power_of_two()) {
        refuse!(item.loc, "`buffer_reference_align` must be a power of two");
    }
    if let Some(record) = cx.records.get_mut(&block) {
        record.alignment = alignment.map_or(16, |item| item.value);
    }
    let laid_out = variable.laid_out.unwrap_or(block);
    cx.layouts.lay_out_block(&mut cx.module, laid_out, layout)?;
    match storage {
        StorageClass::Workgroup => {
            cx.language.require(
                &gate!(EXT_shared_memory_block),
                variable.loc,
                "a `shared` block",
            )?;
            globals::shared_or_payload(cx, qualifier, variable)
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => {
            resource::take_binding(cx, qualifier, variable)
        }
        _ if variable.ty != block => refuse!(variable.loc, "this block cannot be an array"),
        StorageClass::PushConstant => push_constants::take_bank(cx, qualifier, variable),
        _ => Ok(()),
    }
}

/// Settles a block whose `variable` has its types, and declares its names.
pub(crate) fn define_block(
    cx: &mut Context,
    scopes: &mut Scopes,
    interface: &mut Interface,
    declared: BlockDeclaration,
    kind: BlockKind,
    mut variable: Var,
    out: &mut Vec<Stmt>,
) -> Checked<()> {
    let BlockDeclaration {
        mut qualifier,
        storage,
        name,
        mut members,
        instance,
    } = declared;
    let BlockKind {
        heap,
        is_reference,
        is_per_task,
    } = kind;
    let block = cx.module.types.without_arrays(variable.ty);
    let mut declared = Vec::with_capacity(members.len());
    for member in &mut members {
        declared.push(block_member(cx, member, storage));
    }
    if let Some(definition) = cx.module.types.struct_mut(block) {
        definition.block = matches!(storage, StorageClass::Input | StorageClass::Output);
        definition.members = declared;
    }
    if let Some(heap) = heap {
        let id =
            interface
                .heaps
                .heap_block(cx, heap, &mut qualifier, &mut members, variable, out)?;
        reject_block_rest(&qualifier, &members)?;
        reserve_block_name(cx, scopes, interface, name, storage)?;
        return declare_instance(cx, scopes, id, instance, &members);
    }
    match variable.laid_out {
        Some(_) => {
            memory_block(
                cx,
                interface,
                &mut qualifier,
                &mut members,
                &mut variable,
                is_reference,
            )?;
            if is_per_task {
                nv_mesh::task_block(cx, &mut variable)?;
            }
        }
        None if matches!(storage, StorageClass::Input | StorageClass::Output) => {
            declared::record(cx, block, &members, true)?;
            varying::varying_block(
                cx,
                &mut interface.stage_layout,
                &mut interface.feedback,
                &mut qualifier,
                &mut members,
                &mut variable,
                Name {
                    loc: name.loc,
                    ..instance.unwrap_or(name)
                },
            )?;
        }
        None => {
            declared::record(cx, block, &members, true)?;
            globals::shared_or_payload(cx, &mut qualifier, &mut variable)?;
        }
    }
    reject_block_rest(&qualifier, &members)?;
    if is_reference && instance.is_none() {
        return Ok(());
    }
    if !is_reference {
        reserve_block_name(cx, scopes, interface, name, storage)?;
    }
    let id = globals::add_global(cx, &interface.stage_layout, variable)?;
    declare_instance(cx, scopes, id, instance, &members)
}

/// The type of a buffer's descriptor in a heap, or with `buffer_reference` of its address.
pub(crate) fn define_block_type(
    cx: &mut Context,
    interface: &mut Interface,
    qualifier: &mut Qualifier,
    storage: StorageClass,
    name: Name,
    members: &mut [MemberDeclaration],
) -> Checked<Type> {
    let is_reference =
        storage == StorageClass::StorageBuffer && qualifier.layout.take_flag("buffer_reference");
    let stride = qualifier.layout.take("descriptor_stride");
    check_transparent(cx, members)?;
    let (block, laid_out) = new_block_types(cx, name, true);
    let declared = members
        .iter_mut()
        .map(|member| block_member(cx, member, storage))
        .collect_vec();
    if let Some(definition) = cx.module.types.struct_mut(block) {
        definition.members = declared;
    }
    let mut variable = Var::new(None, block, storage, name.loc);
    variable.laid_out = laid_out;
    memory_block(
        cx,
        interface,
        qualifier,
        members,
        &mut variable,
        is_reference,
    )?;
    if variable.qualifiers.binding.is_some() {
        refuse!(name.loc, "a buffer in a heap has no binding");
    }
    members.iter().try_for_each(|member| {
        qualifier::reject_rest(&member.qualifier, "a member of this block")
    })?;
    qualifier.layout.0.push_each(stride);
    if is_reference {
        return Ok(cx.module.types.pointer(
            laid_out.unwrap_or(block),
            StorageClass::PhysicalStorageBuffer,
        ));
    }
    let operands = vec![cx.module.type_operand(block)];
    let ty = cx.generic_type(Opcode::TypeBufferEXT, operands, None);
    interface.heaps.buffer_types.insert(ty, variable);
    Ok(ty)
}

pub(crate) fn has_explicit_layout(storage: StorageClass) -> bool {
    use StorageClass as Class;
    matches!(
        storage,
        Class::Uniform
            | Class::StorageBuffer
            | Class::PushConstant
            | Class::ShaderRecordBufferKHR
            | Class::Workgroup
    )
}
