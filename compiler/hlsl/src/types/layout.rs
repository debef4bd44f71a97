//! Where DXC puts the parts of a buffer ("Memory layout rules" in its `SPIR-V.rst`).
//!
//! Its OpenGL and scalar rules are the IR's own. The others change them in three ways: a vector is
//! aligned as a scalar unless it would then cross 16 bytes; in a Direct3D constant buffer nothing
//! has padding after its end; and a Direct3D structured buffer is a C struct.

use rustc_hash::FxHashMap;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::layout::Laid;
use shaderkiln_front::{limits, refuse};
use shaderkiln_ir::layout::{self, Extent};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::{MatrixLayout, Module, Packing, Struct, Type, TypeKind};

use super::{Numeric, Ty, Types};
use crate::options::Layout;
use crate::syntax::{Modifiers, attribute};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Rules {
    Strict(Packing),
    Relaxed(Packing),
    DirectXConstant,
    DirectXStructured,
    /// For a value at a byte address. DXC puts a struct's members where a structured buffer of this
    /// `layout` has them. But it packs the parts of an array or a matrix tightly, and takes every
    /// matrix in one order, whatever it is declared with.
    Bytes {
        layout: Layout,
        row_major: bool,
    },
}

impl Rules {
    pub fn of(layout: Layout, is_uniform: bool) -> Rules {
        let packing = if is_uniform {
            Packing::Std140
        } else {
            Packing::Std430
        };
        match layout {
            Layout::Relaxed => Rules::Relaxed(packing),
            Layout::OpenGl => Rules::Strict(packing),
            Layout::Scalar => Rules::Strict(Packing::Scalar),
            Layout::DirectX if is_uniform => Rules::DirectXConstant,
            Layout::DirectX => Rules::DirectXStructured,
        }
    }

    /// The IR's rules that these start from.
    fn nearest(self) -> layout::Rules {
        match self {
            Rules::Strict(packing) | Rules::Relaxed(packing) => layout::Rules::Block(packing),
            Rules::DirectXConstant => layout::Rules::Block(Packing::Std140),
            Rules::DirectXStructured | Rules::Bytes { .. } => layout::Rules::Feedback,
        }
    }

    /// The rules that place a struct's members.
    fn of_members(self) -> Rules {
        match self {
            Rules::Bytes { layout, .. } => Rules::of(layout, false),
            other => other,
        }
    }

    /// The extent of a matrix of several rows and columns, and the stride of its vectors.
    fn matrix(self, matrix: Numeric, row_major: bool) -> (Extent, u64) {
        let (rows, columns) = matrix.shape.vectors();
        let (count, size) = if row_major {
            (rows, columns)
        } else {
            (columns, rows)
        };
        let bytes = matrix.base.scalar().bytes().into();
        self.array(self.nearest().vector(bytes, size.into()), count)
    }

    fn vector(self, bytes: u64, count: u32) -> Extent {
        let extent = self.nearest().vector(bytes, count.into());
        match self {
            Rules::DirectXConstant => Extent {
                alignment: bytes,
                ..extent
            },
            _ => extent,
        }
    }

    fn array(self, element: Extent, count: u32) -> (Extent, u64) {
        let stride = self.nearest().stride(element);
        let mut extent = self.nearest().array(element, stride, count.into());
        match self {
            Rules::DirectXConstant => extent.size -= stride - element.size,
            _ => {
                extent.size = stride
                    .saturating_mul(count.into())
                    .min(2 * limits::TYPE_SIZE)
            }
        }
        (extent, stride)
    }
}

#[derive(Default)]
pub(crate) struct Layouts {
    structs: FxHashMap<(u32, Rules), Laid>,
    sizes: FxHashMap<u32, Extent>,
}

impl Layouts {
    /// What `sizeof` goes by, which is C's rules. There, unlike in a buffer, bit-fields of one size
    /// share a word whatever their signs.
    pub fn size_of(&mut self, types: &Types, ty: Ty) -> Extent {
        let Ty::Struct(id) = types.without_arrays(ty) else {
            let numeric = types.as_numeric(types.without_arrays(ty));
            let alignment = numeric.map_or(1, |it| it.base.scalar().bytes().into());
            return Extent {
                size: alignment * types.leaves(ty),
                alignment,
            };
        };
        if let Some((element, length)) = types.as_array(ty) {
            let one = self.size_of(types, element);
            return Extent {
                size: one.size * u64::from(length.unwrap_or(0)),
                ..one
            };
        }
        if let Some(&known) = self.sizes.get(&id) {
            return known;
        }
        let mut whole = Extent {
            size: 0,
            alignment: 1,
        };
        // The size of the last word of bit-fields, and the bits that it has left.
        let mut open = (0, 0);
        for field in types.fields(id).iter() {
            let part = self.size_of(types, field.ty);
            let width = field.bits.map_or(u64::MAX, |it| it.width.into());
            if open.0 == part.size && width <= open.1 {
                open.1 -= width;
                continue;
            }
            open = (part.size, (8 * part.size).saturating_sub(width));
            whole.size = whole.size.next_multiple_of(part.alignment) + part.size;
            whole.alignment = whole.alignment.max(part.alignment);
        }
        whole.size = whole.size.next_multiple_of(whole.alignment);
        self.sizes.insert(id, whole);
        whole
    }

    /// Lays out `ty`, which is declared at `loc`. `row_major` is as HLSL means it.
    pub fn lay_out(
        &mut self,
        types: &Types,
        module: &mut Module,
        ty: Ty,
        rules: Rules,
        row_major: bool,
        loc: Loc,
    ) -> Checked<Laid> {
        let ir = types.ir(module, ty);
        if let Some(Numeric { base, shape }) = types.as_numeric(ty) {
            let row_major = match rules {
                Rules::Bytes { row_major, .. } => row_major,
                _ => row_major,
            };
            let bytes = u64::from(base.scalar().bytes());
            let (rows, columns) = shape.vectors();
            if rows == 1 {
                if shape.is_spread(row_major) && rules == Rules::DirectXConstant {
                    refuse!(
                        loc,
                        "in the DirectX layout, a matrix with one component in each register is not supported here"
                    );
                }
                return Ok(Laid {
                    ty: ir,
                    extent: rules.vector(bytes, columns),
                    matrix: None,
                });
            }
            let (extent, stride) = rules.matrix(Numeric { base, shape }, row_major);
            if base.is_float() {
                // HLSL's rows are the IR's columns.
                return Ok(Laid {
                    ty: ir,
                    extent,
                    matrix: Some(MatrixLayout {
                        stride: stride as u32,
                        row_major: !row_major,
                    }),
                });
            }
            let is_in_bytes = matches!(rules, Rules::Bytes { .. });
            if !row_major && is_in_bytes {
                // No variable has this type: it only tells where each scalar is.
                let row = Type::vector(base.scalar(), columns);
                return Ok(Laid {
                    ty: strided(module, row, Some(rows), bytes),
                    extent,
                    matrix: Some(MatrixLayout {
                        stride: stride as u32,
                        row_major: true,
                    }),
                });
            }
            if !row_major {
                refuse!(
                    loc,
                    "a column-major matrix of integers or booleans is not supported in a buffer"
                );
            }
            return Ok(Laid {
                ty: strided(
                    module,
                    Type::vector(base.scalar(), columns),
                    Some(rows),
                    stride,
                ),
                extent,
                matrix: None,
            });
        }
        if let Some((element, length)) = types.as_array(ty) {
            let element = self.lay_out(types, module, element, rules, row_major, loc)?;
            let (extent, stride) = rules.array(element.extent, length.unwrap_or(1));
            if stride == 0 {
                refuse!(
                    loc,
                    "an array of empty structs is not supported in a buffer"
                );
            }
            return Ok(Laid {
                ty: strided(module, element.ty, length, stride),
                extent,
                matrix: element.matrix,
            });
        }
        let Ty::Struct(id) = ty else {
            refuse!(loc, "`{}` cannot be in a buffer", types.name(ty));
        };
        if let Some(&known) = self.structs.get(&(id, rules)) {
            return Ok(known);
        }
        let laid = self.lay_out_struct(types, module, id, rules)?;
        self.structs.insert((id, rules), laid);
        Ok(laid)
    }

    /// The room that a member takes in a struct at a byte address, which it may not fill. It has been
    /// laid out by these `rules`.
    fn room_at_address(&self, types: &Types, ty: Ty, rules: Rules, row_major: bool) -> Extent {
        let outer = rules.of_members();
        if let Some((element, length)) = types.as_array(ty) {
            let element = self.room_at_address(types, element, rules, row_major);
            return outer.array(element, length.unwrap_or(1)).0;
        }
        match (ty, types.as_numeric(ty)) {
            (_, Some(it)) if it.shape.vectors().0 > 1 => outer.matrix(it, row_major).0,
            (_, Some(it)) => outer.vector(it.base.scalar().bytes().into(), it.shape.count()),
            (Ty::Struct(id), _) => self.structs[&(id, rules)].extent,
            _ => unreachable!("only numbers, arrays and structs can be laid out"),
        }
    }

    /// A new twin of a struct, which the caller may make a block.
    pub fn lay_out_struct(
        &mut self,
        types: &Types,
        module: &mut Module,
        id: u32,
        own_rules: Rules,
    ) -> Checked<Laid> {
        let rules = own_rules.of_members();
        let logical = types.ir(module, Ty::Struct(id));
        let mut definition = module.types.as_struct(logical).cloned().unwrap_or_default();
        let mut fields: Vec<_> = types
            .fields(id)
            .iter()
            .copied()
            .filter(|it| it.bits.is_none_or(|bits| bits.offset == 0))
            .collect();
        // In `$Globals`, what has a register goes first.
        if definition.name == "$Globals" {
            fields.sort_by_key(|it| it.offset.unwrap_or(u32::MAX));
        }
        let mut next = 0u64;
        let mut alignment = 1;
        let mut taken = Vec::new();
        for field in fields {
            if let Some(stated) = field
                .attributes
                .iter()
                .find(|it| it.name.starts_with("vk::ext_decorate"))
            {
                refuse!(stated.loc, "`{}` is not supported in a buffer", stated.name);
            }
            let row_major = field.modifiers.has(Modifiers::ROW_MAJOR);
            let mut laid = self.lay_out(
                types,
                module,
                field.ty,
                own_rules,
                row_major,
                field.name.loc,
            )?;
            if rules != own_rules {
                laid.extent = self.room_at_address(types, field.ty, own_rules, row_major);
            }
            let Extent {
                size,
                alignment: mut wanted,
            } = laid.extent;
            alignment = wanted.max(alignment);
            if let (Rules::Relaxed(_) | Rules::DirectXConstant, Some(scalar)) =
                (rules, laid.ty.component().filter(|_| laid.ty.is_vector()))
            {
                if wanted <= 16 {
                    wanted = scalar.bytes().into();
                }
                let start = next.next_multiple_of(wanted) % 16;
                if start != 0 && start + size > 16 {
                    wanted = wanted.max(16);
                }
            }
            let offset = field
                .offset
                .map_or(next.next_multiple_of(wanted), u64::from);
            // A vector or a matrix that lies across its alignment is valid with scalar layouts.
            let least = laid.ty.component().map_or(wanted, |it| it.bytes().into());
            if attribute(field.attributes, "vk::offset").is_some() && offset % least != 0 {
                refuse!(
                    field.name.loc,
                    "the offset of this member must be a multiple of {least}"
                );
            }
            next = offset + size;
            if next > limits::TYPE_SIZE {
                refuse!(
                    field.name.loc,
                    "this buffer is larger than the limit of 2 GiB"
                );
            }
            taken.push((offset, next, field.name.loc));
            let member = &mut definition.members[field.member as usize];
            member.ty = laid.ty;
            member.offset = Some(offset as u32);
            member.matrix = laid.matrix;
        }
        taken.sort_by_key(|it| (it.0, it.1));
        if let Some(pair) = taken.windows(2).find(|pair| pair[1].0 < pair[0].1) {
            refuse!(pair[1].2, "this member overlaps another");
        }
        let mut size = taken.last().map_or(0, |it| it.1);
        if size > 0 {
            alignment = rules.nearest().aggregate_alignment(alignment);
        }
        if !matches!(
            rules,
            Rules::DirectXConstant | Rules::Strict(Packing::Scalar)
        ) {
            size = size.next_multiple_of(alignment);
        }
        let packing = if let Rules::Strict(packing) = rules {
            Some(packing)
        } else {
            None
        };
        let ty = module.types.add_struct(Struct {
            logical: Some(logical),
            packing,
            ..definition
        });
        Ok(Laid {
            ty,
            extent: Extent { size, alignment },
            matrix: None,
        })
    }
}

fn strided(module: &mut Module, element: Type, length: Option<u32>, stride: u64) -> Type {
    let length = length.map(|length| module.constant_u32(length));
    module.types.intern(TypeKind::Array {
        element,
        length,
        stride: Some(stride as u32),
    })
}
