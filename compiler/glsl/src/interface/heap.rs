//! `GL_EXT_structured_descriptor_heap`: blocks that say what lies where in a descriptor heap.
//!
//! Such a block exists only in the source. Each descriptor or number that the shader takes from it
//! becomes an element of a view of the heap that is indexed in bytes:
//!
//! ```text
//! heap.materials[i].albedo    =>    textures[heap_offset + offset(materials) + i * stride + offset(albedo)]
//! ```
//!
//! The sizes of descriptors are constants that only the driver knows, so the layout is arithmetic
//! in the shader. What involves only data folds here, and the driver folds the rest.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{ExprId, ExprKind, Marks, Stmt, Var, VarId};
use shaderkiln_front::{limits, refuse};
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::spv::{Decoration, Opcode, StorageClass};
use shaderkiln_ir::{Alu, Op, Qualifiers, Scalar, Traits, Type, TypeKind, Value};

use crate::check::{access, declared, values};
use crate::keywords::Heap;
use crate::language::Context;
use crate::syntax::declarator::MemberDeclaration;
use crate::syntax::layout::Layout;
use crate::syntax::qualifier::Qualifier;

/// The heap blocks of a shader, and the views that reading them has made.
#[derive(Default)]
pub(crate) struct Heaps {
    blocks: Vec<Block>,
    /// For each type of a buffer's descriptor, what a variable of that buffer would be.
    pub buffer_types: Map<Type, Var>,
    /// What the members of each block say of their places.
    placings: Map<Type, Vec<Placing>>,
    views: Vec<(ViewKey, VarId)>,
}

impl Heaps {
    #[inline(always)]
    pub(crate) fn is_used(&self) -> bool {
        !self.blocks.is_empty()
    }
}

#[derive(Clone, Copy)]
struct Block {
    stand_in: VarId,
    heap: Heap,
    start: Start,
}

/// A block's `heap_offset`.
#[derive(Clone, Copy)]
enum Start {
    Constant(Value),
    /// A global that is set before `main` runs.
    Variable(VarId),
}

#[derive(Clone, Copy, Default)]
struct Placing {
    offset: Option<u32>,
    row_major: bool,
    /// The bytes that each descriptor takes, in place of its size.
    stride: Option<u32>,
}

#[derive(PartialEq)]
struct ViewKey {
    element: Type,
    qualifiers: Qualifiers,
}

/// A part of a block.
#[derive(Clone)]
struct Place {
    heap: Heap,
    ty: Type,
    offset: ExprId,
    placing: Placing,
    /// Those of the member that it is, or is in.
    qualifiers: Qualifiers,
}

/// In bytes, as `uint` expressions.
#[derive(Clone, Copy)]
struct Extent {
    size: ExprId,
    align: ExprId,
}

/// The structs that one access has laid out, by the stride of their descriptors: each one's extent,
/// and the offsets of its members.
type Laid = Map<(Type, Option<u32>), (Extent, Vec<ExprId>)>;

impl Heaps {
    /// Settles a heap block whose members are `members`, and gives its stand-in.
    pub(crate) fn heap_block(
        &mut self,
        cx: &mut Context,
        heap: Heap,
        qualifier: &mut Qualifier,
        members: &mut [MemberDeclaration],
        mut variable: Var,
        out: &mut Vec<Stmt>,
    ) -> Checked<VarId> {
        let block = variable.ty;
        if cx.as_array(block).is_some() {
            refuse!(variable.loc, "a heap block cannot be an array");
        }
        let row_major = take_order(&mut qualifier.layout).unwrap_or(false);
        qualifier.layout.take("scalar");
        let mut placings = Vec::new();
        let count = members.len();
        for (index, member) in members.iter_mut().enumerate() {
            declared::check_sized(cx, member.ty, usize::from(index + 1 == count), member.name)?;
            check_heap_member(cx, heap, member.ty, member.name, &mut Vec::new())?;
            let mut qualifiers = Qualifiers::default();
            member.marks = declared::take_image_qualifiers(
                cx,
                &mut member.qualifier,
                member.ty,
                &mut qualifiers,
            )?;
            if let Some(definition) = cx.module.types.struct_mut(block) {
                definition.members[index].qualifiers = qualifiers;
            }
            let layout = &mut member.qualifier.layout;
            placings.push(Placing {
                offset: layout.take_value("offset"),
                row_major: take_order(layout).unwrap_or(row_major),
                stride: take_stride(layout)?,
            });
        }
        declared::record(cx, block, members, true)?;
        cx.check_size(block, variable.loc)?;
        self.placings.insert(block, placings);

        cx.span = variable.loc.into();
        let start = match qualifier.layout.take_value("heap_offset") {
            Some(expr) => heap_start(cx, ExprId(expr), out)?,
            None => Start::Constant(cx.module.constant_u32(0)),
        };
        variable.is_stand_in = true;
        variable.is_const = true;
        let stand_in = cx.tree.add_variable(variable);
        self.blocks.push(Block {
            stand_in,
            heap,
            start,
        });
        Ok(stand_in)
    }

    /// If `expr` is a part of a heap block, what the heap holds there. An array or a struct is read
    /// only when it `is_whole`: when nothing goes on to pick a part of it.
    pub(crate) fn read_heap(
        &mut self,
        cx: &mut Context,
        expr: ExprId,
        is_whole: bool,
    ) -> Checked<ExprId> {
        let root = cx.tree.root_variable(expr);
        let mut blocks = self.blocks.iter();
        let Some(&block) = blocks.find(|block| Some(block.stand_in) == root) else {
            return Ok(expr);
        };
        let ty = cx.ty(expr);
        if let TypeKind::Array { .. } | TypeKind::Struct(_) = cx.module.types.kind(ty) {
            if !is_whole {
                return Ok(expr);
            }
            let unreadable = Contents::OPAQUE | Contents::UNSIZED | Contents::SPEC_SIZED;
            if cx.contents(ty).has(unreadable) || cx.is_block(ty) {
                refuse!(cx.span, "only the parts of this can be taken from a heap");
            }
            if cx.measure(ty).bytes > limits::PARTS.into() {
                refuse!(cx.span, "this is too large to take from a heap whole");
            }
        }
        let mut laid = Laid::default();
        let place = self.heap_place(cx, block, expr, &mut laid);
        let value = self.heap_value(cx, &place, &mut laid)?;
        let marks = cx.tree[expr].marks;
        cx.tree[value].marks |= marks;
        Ok(value)
    }

    fn heap_place(&self, cx: &mut Context, block: Block, expr: ExprId, laid: &mut Laid) -> Place {
        let index = match cx.tree[expr].kind {
            ExprKind::Part(index) => cx.unsigned(index),
            ExprKind::Index => cx.convert(cx.tree.arg(expr, 1), Scalar::U32),
            _ => {
                let offset = match block.start {
                    Start::Constant(value) => cx.constant(value),
                    Start::Variable(holder) => cx.use_variable(holder),
                };
                return Place {
                    heap: block.heap,
                    ty: cx.ty(expr),
                    offset,
                    placing: Placing::default(),
                    qualifiers: Qualifiers::default(),
                };
            }
        };
        let whole = self.heap_place(cx, block, cx.tree.arg(expr, 0), laid);
        self.heap_part(cx, whole, index, laid)
    }

    /// An element of an array, or a member of a struct, for which `index` is constant.
    fn heap_part(
        &self,
        cx: &mut Context,
        mut place: Place,
        index: ExprId,
        laid: &mut Laid,
    ) -> Place {
        let distance = if let Some((element, _)) = cx.as_array(place.ty) {
            let stride = self.heap_extent(cx, element, place.placing, laid).size;
            place.ty = element;
            cx.alu(Alu::IMul, Type::U32, &[index, stride])
        } else {
            let index = cx.constant_bits(index).unwrap_or(0) as usize;
            self.heap_extent(cx, place.ty, place.placing, laid);
            let offset = laid[&(place.ty, place.placing.stride)].1[index];
            place.placing = self.member_placing(place.ty, index, place.placing);
            let member = &cx.module.types.members(place.ty)[index];
            place.qualifiers = member.qualifiers.clone();
            place.ty = member.ty;
            offset
        };
        place.offset = cx.alu(Alu::IAdd, Type::U32, &[place.offset, distance]);
        place
    }

    /// A block's members say for themselves, and a struct's inherit.
    fn member_placing(&self, ty: Type, index: usize, outer: Placing) -> Placing {
        let inherited = Placing {
            offset: None,
            ..outer
        };
        let own = self.placings.get(&ty);
        own.map_or(inherited, |placings| placings[index])
    }

    /// Data is laid out as in a `scalar` block, and a descriptor is aligned to its size.
    fn heap_extent(&self, cx: &mut Context, ty: Type, placing: Placing, laid: &mut Laid) -> Extent {
        let (size, align) = match cx.module.types.kind(ty) {
            TypeKind::Numeric => {
                let bytes = ty.component().map_or(4, Scalar::bytes);
                (cx.unsigned(bytes * ty.components()), cx.unsigned(bytes))
            }
            TypeKind::Pointer { .. } => (cx.unsigned(8), cx.unsigned(8)),
            TypeKind::Array {
                element, length, ..
            } => {
                let each = self.heap_extent(cx, element, placing, laid);
                let length = length.unwrap_or_else(|| cx.module.constant_u32(0));
                let length = cx.constant(length);
                let length = cx.convert(length, Scalar::U32);
                let size = cx.alu(Alu::IMul, Type::U32, &[each.size, length]);
                (size, each.align)
            }
            TypeKind::Struct(_) => return self.heap_struct(cx, ty, placing, laid),
            _ => {
                let descriptor = match self.buffer_types.get(&ty) {
                    Some(buffer) => {
                        let storage = cx.module.literal(buffer.storage.0);
                        cx.generic_type(Opcode::TypeBufferEXT, vec![storage], None)
                    }
                    None => ty,
                };
                let operand = cx.module.type_operand(descriptor);
                let operand = cx.constant(operand);
                let measure = ExprKind::Op(Op::Generic(Opcode::ConstantSizeOfEXT));
                let size = cx.node(measure, Type::U32, &[operand]);
                (placing.stride.map_or(size, |it| cx.unsigned(it)), size)
            }
        };
        Extent { size, align }
    }

    fn heap_struct(&self, cx: &mut Context, ty: Type, placing: Placing, laid: &mut Laid) -> Extent {
        let key = (ty, placing.stride);
        if let Some(known) = laid.get(&key) {
            return known.0;
        }
        let mut end = cx.unsigned(0);
        let mut align = cx.unsigned(1);
        let mut offsets = Vec::new();
        for index in 0..cx.module.types.members(ty).len() {
            let own = self.member_placing(ty, index, placing);
            let member = self.heap_extent(cx, cx.module.types.members(ty)[index].ty, own, laid);
            let offset = match own.offset {
                Some(offset) => cx.unsigned(offset),
                None => round_up(cx, end, member.align),
            };
            offsets.push(offset);
            end = cx.alu(Alu::IAdd, Type::U32, &[offset, member.size]);
            align = cx.alu(Alu::UMax, Type::U32, &[align, member.align]);
        }
        let size = round_up(cx, end, align);
        let extent = Extent { size, align };
        laid.insert(key, (extent, offsets));
        extent
    }

    fn heap_value(&mut self, cx: &mut Context, place: &Place, laid: &mut Laid) -> Checked<ExprId> {
        let ty = place.ty;
        if let TypeKind::Array { .. } | TypeKind::Struct(_) = cx.module.types.kind(ty) {
            let mut parts = Vec::new();
            for index in 0..cx.module.part_count(ty).unwrap_or(0) {
                let index = cx.unsigned(index);
                let part = self.heap_part(cx, place.clone(), index, laid);
                parts.push(self.heap_value(cx, &part, laid)?);
            }
            return Ok(cx.op(Op::Construct, ty, &parts));
        }
        let Some(scalar) = ty.component() else {
            let element = self.view_element(cx, place, ty, place.offset)?;
            let is_value = cx.is_reference(ty);
            return Ok(if is_value {
                cx.as_value(element)
            } else {
                element
            });
        };
        // Components are read one by one, as a vector need not be aligned as a whole.
        let stored = if scalar == Scalar::Bool {
            Scalar::U32
        } else {
            scalar
        };
        let mut columns = Vec::new();
        for column in 0..ty.columns() {
            let mut cells = Vec::new();
            for row in 0..ty.rows() {
                let position = if place.placing.row_major {
                    row * ty.columns() + column
                } else {
                    column * ty.rows() + row
                };
                let distance = cx.unsigned(position * stored.bytes());
                let offset = cx.alu(Alu::IAdd, Type::U32, &[place.offset, distance]);
                let cell = self.view_element(cx, place, Type::scalar(stored), offset)?;
                cells.push(cx.convert(cell, scalar));
            }
            if ty.is_scalar() {
                return Ok(cx.as_value(cells[0]));
            }
            columns.push(cx.op(Op::Construct, Type::vector(scalar, ty.rows()), &cells));
        }
        Ok(if ty.is_matrix() {
            cx.op(Op::Construct, ty, &columns)
        } else {
            columns[0]
        })
    }

    /// The `element` that lies `offset` bytes into the heap of `place`.
    fn view_element(
        &mut self,
        cx: &mut Context,
        place: &Place,
        element: Type,
        offset: ExprId,
    ) -> Checked<ExprId> {
        let mut qualifiers = place.qualifiers.clone();
        qualifiers.traits |= Traits::HEAP;
        if place.heap == Heap::Samplers {
            qualifiers.traits |= Traits::SAMPLER_HEAP;
        }
        let in_bytes = (Decoration::ArrayStride, vec![cx.module.literal(1)]);
        qualifiers.decorations.push(in_bytes);
        let key = ViewKey {
            element,
            qualifiers,
        };
        let view = match self.views.iter().find(|it| it.0 == key) {
            Some(known) => known.1,
            None => {
                let mut view =
                    Var::new(None, element, StorageClass::UniformConstant, cx.span.first);
                view.qualifiers = key.qualifiers.clone();
                if let Some(buffer) = self.buffer_types.get(&element) {
                    view.ty = buffer.ty;
                    view.storage = buffer.storage;
                    view.laid_out = buffer.laid_out;
                    view.qualifiers.traits |= buffer.qualifiers.traits;
                }
                view.ty = cx.module.types.array(view.ty, None);
                view.runtime_sized = true;
                let view = cx.push_global(view);
                self.views.push((key, view));
                view
            }
        };
        let view = cx.use_variable(view);
        access::index(cx, view, offset)
    }
}

fn heap_start(cx: &mut Context, given: ExprId, out: &mut Vec<Stmt>) -> Checked<Start> {
    values::check_integer(cx, given, "`heap_offset`")?;
    let value = cx.convert(given, Scalar::U32);
    if let Some(constant) = cx.constant_value(value) {
        return Ok(Start::Constant(constant));
    }
    let is_fixed = cx.tree[given].marks.has(Marks::READONLY)
        || matches!(
            cx.tree.storage(given),
            Some(StorageClass::Uniform | StorageClass::PushConstant)
        );
    if !is_fixed {
        refuse!(
            cx.tree[given].span,
            "`heap_offset` is a constant, or a variable that the shader cannot write"
        );
    }
    let holder = Var::new(None, Type::U32, StorageClass::Private, cx.span.first);
    let holder = cx.push_global(holder);
    let place = cx.use_variable(holder);
    out.push(Stmt::Expr(cx.store(place, value)));
    Ok(Start::Variable(holder))
}

/// Refuses what `heap` cannot hold. `seen` has the structs that have been checked.
fn check_heap_member(
    cx: &Context,
    heap: Heap,
    ty: Type,
    name: Name,
    seen: &mut Vec<Type>,
) -> Checked<()> {
    let ty = cx.module.types.without_arrays(ty);
    let fits = match cx.module.types.kind(ty) {
        TypeKind::Numeric | TypeKind::Pointer { .. } => true,
        TypeKind::Struct(_) if seen.contains(&ty) => true,
        TypeKind::Struct(_) => {
            seen.push(ty);
            let mut members = cx.module.types.members(ty).iter();
            return members.try_for_each(|it| check_heap_member(cx, heap, it.ty, name, seen));
        }
        TypeKind::Sampler { .. } => heap == Heap::Samplers,
        TypeKind::SampledImage(_) => false,
        _ => heap == Heap::Resources && cx.contents(ty).has(Contents::HANDLE),
    };
    if !fits {
        refuse!(name.loc, "this heap cannot hold `{}`", cx.type_name(ty));
    }
    Ok(())
}

fn round_up(cx: &mut Context, value: ExprId, align: ExprId) -> ExprId {
    if cx.constant_bits(value) == Some(0) {
        return value;
    }
    let one = cx.unsigned(1);
    let slack = cx.alu(Alu::ISub, Type::U32, &[align, one]);
    let raised = cx.alu(Alu::IAdd, Type::U32, &[value, slack]);
    let excess = cx.alu(Alu::UMod, Type::U32, &[raised, align]);
    cx.alu(Alu::ISub, Type::U32, &[raised, excess])
}

/// Whether `layout` says that matrices are row-major, if it says either way.
fn take_order(layout: &mut Layout) -> Option<bool> {
    let order = layout.take_any(&["row_major", "column_major"])?;
    Some(order.id == "row_major")
}

/// Takes `descriptor_stride`.
pub(super) fn take_stride(layout: &mut Layout) -> Checked<Option<u32>> {
    match layout.take("descriptor_stride") {
        Some(item) if !item.value.is_power_of_two() => {
            refuse!(item.loc, "`descriptor_stride` must be a power of two")
        }
        item => Ok(item.map(|item| item.value)),
    }
}
