//! Chooses the Rust types for what one shader declares.
//!
//! The shader's offsets are given; the task is to find types that fill them. Rust gives a type its
//! whole padded size, where GLSL lets the next member start in that padding. So each type is chosen
//! for the *room* that it has before the next member, and shrinks to fit.

use shaderkiln_compiler::info::{
    self, LayoutId, LayoutRules, Numeric, ScalarKind, ShaderInfo, SpecConstant,
};
use shaderkiln_ir::lean::{CollectVec, sort_by_number};

use super::literal::code;
use super::types::{
    Constant, Measured, Member, Role, Scalar, Struct, StructId, Structs, Type, next_offset,
};
use super::vertex::Vertex;
use crate::choices::Choices;
use crate::settings::{Style, Vectors};

/// A struct that a shader needs.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub id: StructId,
    /// The rules that laid it out; `None` for one that the shader does not declare.
    pub rules: Option<LayoutRules>,
    /// Whether it is only exported, and in no block.
    pub is_exported: bool,
}

pub(crate) struct Converter<'a> {
    structs: &'a mut Structs,
    info: &'a ShaderInfo,
    style: &'a Style,
    choices: &'a Choices,
    /// For each layout, the alignment to which a binding of it is rounded up: 1 unless it is a
    /// descriptor's.
    binding_alignments: Vec<u32>,
    /// For each layout, its struct at each size that it was given.
    converted: Vec<Vec<(u32, Measured)>>,
    /// For each layout, its [`signature`] if it is a block that a reference points at.
    signatures: Vec<Option<u64>>,
    pub used: Vec<Use>,
    /// Whether what is converted from now on is only exported.
    is_exporting: bool,
}

impl<'a> Converter<'a> {
    pub fn new(
        structs: &'a mut Structs,
        info: &'a ShaderInfo,
        style: &'a Style,
        choices: &'a Choices,
    ) -> Self {
        Converter {
            structs,
            info,
            style,
            binding_alignments: binding_alignments(info),
            converted: vec![Vec::new(); info.layouts.len()],
            choices,
            signatures: signatures(info),
            used: Vec::new(),
            is_exporting: false,
        }
    }

    /// Converts every block, and so every struct in one.
    pub fn blocks(&mut self) {
        for (index, layout) in self.info.layouts.iter().enumerate() {
            if layout.is_block
                && let Type::Struct(id) = self.layout(LayoutId(index), layout.size).ty
                && let Some(signature) = self.signatures[index]
            {
                self.structs.set_pointee(signature, id);
            }
        }
    }

    /// Converts the structs that the shader exports. Only its constants may come after.
    pub fn exported_structs(&mut self) {
        self.is_exporting = true;
        for &id in &self.info.exported_structs {
            let layout = self.info.layout(id);
            self.layout(id, layout.size.next_multiple_of(layout.alignment));
        }
    }

    /// The type of a constant that the shader exports.
    pub fn constant(&mut self, constant: &info::Constant) -> Type {
        self.member_type(&constant.member, 0, u32::MAX, true).ty
    }

    /// Adds the structs of a vertex shader's inputs, if they can have any.
    pub fn vertex(&mut self) {
        let buffers = Vertex::of(&self.info.inputs, self.choices, self.style);
        for buffer in buffers.unwrap_or_default() {
            let role = Role::Vertex {
                attributes: buffer.attributes,
                per_instance: buffer.per_instance,
            };
            self.intern(buffer.name, buffer.members, 0, role, None);
        }
    }

    /// Adds the struct that gives values to `constants`, if there are any.
    pub fn spec_constants(&mut self, constants: &[&SpecConstant]) {
        let mut members = Vec::new();
        let mut entries = Vec::new();
        for constant in constants {
            let ty = Measured::vector(Scalar::of(constant.numeric), 1);
            let glsl = code(&format!("{} {}", constant.type_name, constant.name));
            members.push(Member {
                name: constant.name.clone(),
                type_name: constant.type_name.clone(),
                offset: next_offset(&members, &ty),
                ty,
                doc: format!("{glsl}, with `constant_id = {}`.", constant.id),
            });
            entries.push(Constant {
                id: constant.id,
                default_bits: constant.default_bits,
            });
        }
        if !members.is_empty() {
            let role = Role::SpecConstants(entries);
            self.intern("SpecConstants", members, 0, role, None);
        }
    }

    /// The struct for a layout, of at least `size` bytes.
    fn layout(&mut self, id: LayoutId, size: u32) -> Measured {
        if let Some((_, known)) = self.converted[id.0].iter().find(|it| it.0 == size) {
            return known.clone();
        }
        let layout = self.info.layout(id);
        let binding_alignment = self.binding_alignments[id.0];
        let mut by_offset: Vec<&info::Member> = layout.members.iter().collect_vec();
        sort_by_number(&mut by_offset, &|member| member.offset.into());

        // Nothing follows a block, so its last member has all the room that it wants.
        let limit = if layout.is_block { u32::MAX } else { size };
        let mut role = if layout.is_block {
            Role::Block
        } else {
            Role::Struct
        };
        // A struct's size must be a multiple of its alignment, and only a whole block can grow.
        let can_grow = layout.is_block && layout.runtime_stride.is_none();
        let can_align = layout.alignment >= 16 && (can_grow || size.is_multiple_of(16));
        let mut members = Vec::new();
        for (position, member) in by_offset.iter().enumerate() {
            if let Some(None) = member.array_lengths.first() {
                role = self.runtime_array(member, binding_alignment);
                continue;
            }
            let end = by_offset
                .get(position + 1)
                .map_or(limit, |next| next.offset);
            let can_align = can_align && member.offset.is_multiple_of(16);
            let ty = self.member_type(member, 0, end - member.offset, can_align);
            members.push(Member {
                name: member.name.clone(),
                type_name: member.type_name.clone(),
                offset: member.offset,
                doc: describe(member, &ty),
                ty,
            });
        }

        let mut least_size = size;
        let push_range = self.info.push_constants.as_ref();
        if let Some(range) = push_range.filter(|range| range.layout == id) {
            least_size = range.offset + range.size;
            if layout.spec_size.is_none() {
                role = Role::PushConstants {
                    offset: range.offset,
                    size: range.size,
                };
            }
        } else if matches!(role, Role::Block) && self.style.pads_blocks {
            let end = members.last().map_or(size, Member::end);
            least_size = end.max(size).next_multiple_of(binding_alignment);
        }
        let measured = self.intern(&layout.name, members, least_size, role, Some(layout.rules));
        self.converted[id.0].push((size, measured.clone()));
        measured
    }

    /// The role of a block that ends in `member`, which has no size.
    fn runtime_array(&mut self, member: &info::Member, binding_alignment: u32) -> Role {
        let stride = member.array_strides[0];
        let one_element = member.offset.saturating_add(stride);
        Role::RuntimeArray {
            name: member.name.clone(),
            element: self.member_type(member, 1, stride, true).ty,
            stride,
            min_binding_size: one_element.next_multiple_of(binding_alignment),
        }
    }

    /// The type of `member` without its first `depth` array dimensions, in no more than `room`
    /// bytes. It may be aligned to 16 of them if it `can_align`.
    fn member_type(
        &mut self,
        member: &info::Member,
        depth: usize,
        room: u32,
        can_align: bool,
    ) -> Measured {
        let wanted = if depth < member.array_strides.len() {
            self.array_type(member, depth, room, can_align)
        } else if let Some(id) = member.layout {
            // The next member may lie in the padding at a struct's end.
            let layout = self.info.layout(id);
            let padded = layout.size.next_multiple_of(layout.alignment);
            self.layout(id, if padded <= room { padded } else { layout.size })
        } else {
            let mut ty = match (member.numeric, member.matrix_stride) {
                (Some(matrix), Some(stride)) => {
                    Measured::matrix(matrix, stride, member.is_row_major)
                }
                (Some(vector), None) => Measured::vector(Scalar::of(vector), vector.rows),
                (None, _) => Measured::vector(Scalar::ADDRESS, 1),
            };
            if let Some(signature) = member.pointee.and_then(|id| self.signatures[id.0]) {
                ty.ty = Type::Address(signature);
            } else if can_align && self.style.vectors == Vectors::Glam {
                ty = ty.aligned();
            }
            ty
        };
        if wanted.size <= room {
            wanted
        } else {
            Measured::bytes(room)
        }
    }

    fn array_type(
        &mut self,
        member: &info::Member,
        depth: usize,
        room: u32,
        can_align: bool,
    ) -> Measured {
        let length = member.array_lengths[depth].unwrap_or(0);
        let mut stride = member.array_strides[depth];
        // Under the scalar layout, the next member may lie in the padding of an array's last
        // element. A lone element can shrink. Several must all have one size in Rust, so no type
        // fits them.
        if length == 1 {
            stride = stride.min(room);
        }
        if stride.saturating_mul(length) > room {
            return Measured::bytes(size_without_padding(member, depth).min(room));
        }
        let element = self.member_type(
            member,
            depth + 1,
            stride,
            can_align && stride.is_multiple_of(16),
        );
        Measured::array(element, length, stride)
    }

    /// `size` is exact where something may follow the struct. Elsewhere it grows to suit Rust.
    fn intern(
        &mut self,
        name: &str,
        members: Vec<Member>,
        mut size: u32,
        role: Role,
        rules: Option<LayoutRules>,
    ) -> Measured {
        let mut alignment = 1;
        let mut has_misplaced = false;
        for member in &members {
            alignment = member.ty.alignment.max(alignment);
            has_misplaced |= !member.offset.is_multiple_of(member.ty.alignment);
        }
        if !matches!(role, Role::Struct | Role::RuntimeArray { .. }) {
            let end = members.last().map_or(0, Member::end);
            size = size.max(end).next_multiple_of(alignment);
        }
        let packed = has_misplaced || !size.is_multiple_of(alignment);
        let id = self.structs.intern(Struct {
            name: name.to_owned(),
            members,
            size,
            packed,
            role,
            style: self.style.clone(),
            mapping: rules.and(self.choices.mapping(name)).cloned(),
        });
        self.used.push(Use {
            id,
            rules,
            is_exported: self.is_exporting,
        });
        Measured {
            ty: Type::Struct(id),
            size,
            alignment: if packed { 1 } else { alignment },
        }
    }
}

fn signatures(info: &ShaderInfo) -> Vec<Option<u64>> {
    let mut all = vec![None; info.layouts.len()];
    for layout in &info.layouts {
        for member in &layout.members {
            // SPIR-V can point at a struct too, which has no one size, and so no one type.
            if let Some(id) = member.pointee
                && info.layout(id).is_block
                && all[id.0].is_none()
            {
                all[id.0] = Some(signature(info.layout(id)));
            }
        }
    }
    all
}

/// What tells a block from others of its name, without following its references.
fn signature(block: &info::Layout) -> u64 {
    let mut text = block.name.clone();
    for it in &block.members {
        text += &format!(
            " {} {} {} {:?}",
            it.type_name, it.name, it.offset, it.array_strides
        );
    }
    crate::cache::hash(text.as_bytes())
}

/// The bytes of `member` without its first `depth` dimensions, to the end of its last component.
fn size_without_padding(member: &info::Member, depth: usize) -> u32 {
    let mut size = member.element_size;
    for dimension in depth..member.array_strides.len() {
        let length = member.array_lengths[dimension].unwrap_or(0);
        let stride = member.array_strides[dimension];
        size = size.saturating_add(stride.saturating_mul(length.saturating_sub(1)));
    }
    size
}

/// The documentation of the field for `member`, whose type is `ty`.
fn describe(member: &info::Member, ty: &Measured) -> String {
    let is_small_float = |numeric: Numeric| {
        matches!(numeric.kind, ScalarKind::Float | ScalarKind::OtherFloat)
            && numeric.component_size < 4
    };
    let remark = if member.pointee.is_some() {
        ", as a device address"
    } else if member.is_row_major {
        ", row by row"
    } else if member.matrix_stride.is_some() {
        ", column by column"
    } else if member.numeric.is_some_and(is_small_float) {
        ", as its bits"
    } else if member.layout.is_some() && !ty.ty.has_struct() {
        ", as bytes because the next member overlaps its padding"
    } else {
        ""
    };
    let glsl = code(&format!("{} {}", member.type_name, member.name));
    let mut doc = format!("{glsl}{remark}, at offset {}.", member.offset);
    for length in &member.spec_lengths {
        let Some(length) = length else {
            continue;
        };
        for constant in &length.constants {
            doc += &format!(
                " Its length is for the default of {}.",
                code(&constant.name)
            );
        }
    }
    doc
}

/// WebGPU refuses a binding that is smaller than its struct, which WGSL rounds up to the alignment
/// of its widest vector (WGSL, "Alignment and Size"). Unlike std140, it gives a struct of scalars
/// no more than their own.
fn binding_alignments(info: &ShaderInfo) -> Vec<u32> {
    let mut widest: Vec<u32> = Vec::new();
    for layout in &info.layouts {
        let alignment = |member: &info::Member| match (member.numeric, member.layout) {
            (Some(numeric), _) => {
                let length = if member.is_row_major {
                    numeric.columns
                } else {
                    numeric.rows
                };
                let size = numeric.component_size * length.min(4);
                size.next_power_of_two().min(16)
            }
            (None, Some(LayoutId(inner))) => widest[inner],
            (None, None) => Scalar::ADDRESS.size,
        };
        let mut most = 1;
        for member in &layout.members {
            most = alignment(member).max(most);
        }
        widest.push(most);
    }
    let mut alignments = vec![1; widest.len()];
    for descriptor in &info.descriptors {
        if let Some(LayoutId(index)) = descriptor.layout {
            // The size of a storage binding is also a multiple of 4 (WebGPU, `createBindGroup`).
            alignments[index] = widest[index].max(4);
        }
    }
    alignments
}
