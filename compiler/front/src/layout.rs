//! Gives blocks their explicit layouts, by the [`Rules`] that the IR defines.
//!
//! A source type is *logical*: one struct may lie in a `std140` block, in a `std430` one and in a
//! local. So a block has a *laid-out* twin, whose members have offsets, and whose arrays and
//! structs are twins in their turn. Expressions keep the logical types, and only lowering sees the
//! twins.

use shaderkiln_ir::layout::{Extent, Placer, Rules};
use shaderkiln_ir::lean::{Map, sort_by_number};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::{MatrixLayout, Module, Packing, Struct, Type, TypeKind, Value};

use crate::fault::Checked;
use crate::limits;

/// What the source says of a block's layout.
#[derive(Clone)]
pub struct BlockLayout {
    /// The rules.
    pub packing: Packing,
    /// An entry for each member.
    pub members: Vec<MemberLayout>,
}

/// What the source says of the place of a block's member.
#[derive(Clone)]
pub struct MemberLayout {
    /// Whether the matrices within it lie by rows.
    pub row_major: bool,
    /// Its offset. The members after it follow on from there.
    pub offset: Option<Stated>,
    /// An alignment that it needs beyond its type's.
    pub align: Option<Stated>,
    /// Its name.
    pub loc: Loc,
}

/// A number that the source gives.
#[derive(Clone, Copy)]
pub struct Stated {
    /// The number.
    pub value: u32,
    /// Where.
    pub loc: Loc,
}

/// A type as it lies in memory.
#[derive(Clone, Copy)]
pub struct Laid {
    /// The twin.
    pub ty: Type,
    /// Its size and its alignment.
    pub extent: Extent,
    /// SPIR-V says this of the member, and not of the matrix's type, so it travels up to there.
    pub matrix: Option<MatrixLayout>,
}

/// What decides a struct's twin.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Variant {
    logical: Type,
    packing: Packing,
    row_major: bool,
}

struct LaidBlock {
    declared: BlockLayout,
    size: u64,
}

/// The twins that one shader has needed.
#[derive(Default)]
pub struct Layouts {
    structs: Map<Variant, Laid>,
    blocks: Map<Type, LaidBlock>,
    /// For each struct that has been laid out, whether a matrix is within it.
    has_matrices: Map<Type, bool>,
}

impl Layouts {
    /// Fills in the members of the laid-out `block` from its logical twin.
    pub fn lay_out_block(
        &mut self,
        module: &mut Module,
        block: Type,
        declared: BlockLayout,
    ) -> Checked<()> {
        let mut members = module.types.members(module.types.logical(block)).to_vec();
        let mut next = 0u64;
        let mut ranges = Vec::with_capacity(members.len());
        for (member, stated) in members.iter_mut().zip(&declared.members) {
            let laid = self.lay_out(module, member.ty, declared.packing, stated.row_major);
            let alignment = laid.extent.alignment;
            if let Some(offset) = stated.offset {
                next = offset.value.into();
                if !next.is_multiple_of(alignment) {
                    refuse!(
                        offset.loc,
                        "this offset must be a multiple of {alignment}, the member's alignment"
                    );
                }
            }
            if let Some(align) = stated.align.filter(|it| !it.value.is_power_of_two()) {
                refuse!(align.loc, "`align` must be a power of two");
            }
            let wanted = stated.align.map_or(1, |it| it.value.into());
            let offset = next.next_multiple_of(alignment.max(wanted));
            next = offset + laid.extent.size;
            if next > limits::TYPE_SIZE {
                refuse!(stated.loc, "this block is larger than the limit of 2 GiB");
            }
            member.ty = laid.ty;
            member.offset = Some(offset as u32);
            member.matrix = laid.matrix;
            ranges.push((offset..next, stated.loc));
        }

        // Stated offsets may come in any order, so overlaps show only once they are sorted.
        sort_by_number(&mut ranges, &|(bytes, _)| bytes.start);
        if let Some(pair) = ranges
            .windows(2)
            .find(|pair| pair[1].0.start < pair[0].0.end)
        {
            let fault = fault!(pair[1].1, "this member overlaps another");
            return Err(fault.label(pair[0].1, "it ends at a later offset"));
        }
        if let Some(definition) = module.types.struct_mut(block) {
            definition.members = members;
            definition.packing = Some(declared.packing);
        }
        let size = ranges.last().map_or(0, |(bytes, _)| bytes.end);
        self.blocks.insert(block, LaidBlock { declared, size });
        Ok(())
    }

    /// Lays out `block` again, now that its implicitly sized members have their lengths.
    pub fn lay_out_again(&mut self, module: &mut Module, block: Type) -> Checked<()> {
        match self.blocks.remove(&block) {
            Some(earlier) => self.lay_out_block(module, block, earlier.declared),
            None => Ok(()),
        }
    }

    /// Where the last member of the laid-out `block` ends, if it has been laid out.
    pub fn block_size(&self, block: Type) -> Option<u64> {
        self.blocks.get(&block).map(|laid| laid.size)
    }

    pub(crate) fn lay_out(
        &mut self,
        module: &mut Module,
        ty: Type,
        packing: Packing,
        row_major: bool,
    ) -> Laid {
        let rules = Rules::Block(packing);
        match module.types.kind(ty) {
            TypeKind::Numeric if ty.is_matrix() => {
                let (extent, matrix) = rules.matrix(ty, row_major);
                Laid {
                    ty,
                    extent,
                    matrix: Some(matrix),
                }
            }
            TypeKind::Array {
                element, length, ..
            } => {
                let element = self.lay_out(module, element, packing, row_major);
                let stride = rules.stride(element.extent);
                // An array with no length yet has at least one element.
                let count = length.map_or(1, |length| default_length(module, length));
                let twin = TypeKind::Array {
                    element: element.ty,
                    length,
                    stride: Some(stride as u32),
                };
                Laid {
                    ty: module.types.intern(twin),
                    extent: rules.array(element.extent, stride, count),
                    matrix: element.matrix,
                }
            }
            TypeKind::Struct(_) => {
                // A struct with no matrix has one twin for both orders.
                let row_major = row_major && self.has_matrices(module, ty);
                self.lay_out_struct(
                    module,
                    Variant {
                        logical: ty,
                        packing,
                        row_major,
                    },
                )
            }
            _ => {
                let length = module
                    .types
                    .as_generic(ty)
                    .and_then(|it| it.operands.get(1).copied());
                let length = length.map_or(1, |length| default_length(module, length));
                Laid {
                    ty,
                    extent: rules.leaf(module, ty, &|_| length),
                    matrix: None,
                }
            }
        }
    }

    fn lay_out_struct(&mut self, module: &mut Module, variant: Variant) -> Laid {
        if let Some(&known) = self.structs.get(&variant) {
            return known;
        }
        let Variant {
            logical,
            packing,
            row_major,
        } = variant;
        let mut definition = module.types.as_struct(logical).cloned().unwrap_or_default();
        let mut placer = Placer::new(Rules::Block(packing));
        for member in &mut definition.members {
            let laid = self.lay_out(module, member.ty, packing, row_major);
            member.ty = laid.ty;
            member.offset = Some(placer.place(laid.extent, None) as u32);
            member.matrix = laid.matrix;
        }
        let ty = module.types.add_struct(Struct {
            logical: Some(logical),
            packing: Some(packing),
            ..definition
        });
        let laid = Laid {
            ty,
            extent: placer.finish(),
            matrix: None,
        };
        self.structs.insert(variant, laid);
        laid
    }

    fn has_matrices(&mut self, module: &Module, ty: Type) -> bool {
        let ty = module.types.without_arrays(ty);
        if ty.is_numeric() {
            return ty.is_matrix();
        }
        if let Some(&known) = self.has_matrices.get(&ty) {
            return known;
        }
        let mut members = module.types.members(ty).iter();
        let found = members.any(|member| self.has_matrices(module, member.ty));
        self.has_matrices.insert(ty, found);
        found
    }
}

/// An integer constant's value, or a specialisation constant's default.
pub(crate) fn default_integer(module: &mut Module, value: Value) -> i64 {
    let scalar = module
        .ty(value)
        .component()
        .unwrap_or(shaderkiln_ir::Scalar::U32);
    let default = module.default_value(value);
    let bits = default
        .and_then(|value| module.constant_bits(value))
        .unwrap_or(0);
    if scalar.is_signed() {
        scalar.sign_extend(bits)
    } else {
        bits.min(i64::MAX as u64) as i64
    }
}

/// Offsets are fixed when compiling, so a specialised length counts as its default.
fn default_length(module: &mut Module, length: Value) -> u64 {
    default_integer(module, length).max(1) as u64
}
