//! Where the parts of a type lie in memory. Every size, alignment, offset and stride that the
//! compiler chooses comes from here.
//!
//! All [`Rules`] work the same way, from the leaves up: a vector has an alignment, an array repeats
//! its element at a stride that keeps it aligned, and a struct puts each member at the next aligned
//! offset. They differ only in how a vector is aligned, and in what is padded.
//!
//! A front end applies these steps to give a block its explicit layout. Everything after it asks a
//! [`Measurer`], which respects an explicit layout and applies the steps to a type that has none.

use crate::lean::{Map, PushEach, Set};
use crate::spv::Opcode;
use crate::{MatrixLayout, Module, Packing, Type, TypeKind, Value};

/// The bytes of an address, and of anything else that has no components.
const ADDRESS_BYTES: u64 = 8;
/// Sizes stop growing here, far above any limit, so that sums of them cannot overflow.
const LARGEST: u64 = 1 << 48;

/// A way to lay out memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rules {
    /// Those of a block: "Offset and Stride Assignment" in the Vulkan specification.
    Block(Packing),
    /// Transform feedback: as `scalar`, but a struct is padded to its alignment (GLSL 4.60, section
    /// 4.4.2.1).
    Feedback,
    /// A native target's own memory: as close as whole-vector loads of up to 16 bytes allow.
    Native,
    /// No padding at all.
    Tight,
}

/// The room that a type takes, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Extent {
    /// From its start to where something else may begin.
    pub size: u64,
    /// Its offset is a multiple of this.
    pub alignment: u64,
}

impl Rules {
    /// A vector of `count` components of `bytes` each, or with one component a scalar.
    pub fn vector(self, bytes: u64, count: u64) -> Extent {
        let alignment = match self {
            Rules::Block(Packing::Scalar) | Rules::Feedback => bytes,
            // Three components are aligned as four, and so is a long vector.
            Rules::Block(_) => bytes * count.min(4).next_power_of_two(),
            Rules::Native if count == 3 => bytes,
            Rules::Native => (bytes * count).min(16),
            Rules::Tight => 1,
        };
        Extent {
            size: bytes * count,
            alignment,
        }
    }

    /// The alignment of an array, a matrix or a struct whose parts need `alignment`.
    pub fn aggregate_alignment(self, alignment: u64) -> u64 {
        match self {
            Rules::Block(Packing::Std140) => alignment.max(16),
            _ => alignment,
        }
    }

    /// The bytes between the elements of an array, or the vectors of a matrix.
    pub fn stride(self, element: Extent) -> u64 {
        element
            .size
            .next_multiple_of(self.aggregate_alignment(element.alignment))
    }

    /// An array of `count` elements that are `stride` apart.
    pub fn array(self, element: Extent, stride: u64, count: u64) -> Extent {
        let padding = match self {
            Rules::Block(Packing::Scalar) => stride.saturating_sub(element.size),
            _ => 0,
        };
        Extent {
            size: stride
                .saturating_mul(count)
                .saturating_sub(padding)
                .min(LARGEST),
            alignment: self.aggregate_alignment(element.alignment),
        }
    }

    /// A matrix, which lies as an array of its columns, or of its rows if it is `row_major`.
    pub fn matrix(self, matrix: Type, row_major: bool) -> (Extent, MatrixLayout) {
        let bytes = matrix.component().map_or(0, |scalar| scalar.bytes());
        let (count, length) = if row_major {
            (matrix.rows(), matrix.columns())
        } else {
            (matrix.columns(), matrix.rows())
        };
        let vector = self.vector(bytes.into(), length.into());
        let stride = self.stride(vector);
        let layout = MatrixLayout {
            stride: stride as u32,
            row_major,
        };
        (self.array(vector, stride, count.into()), layout)
    }

    /// A type with no parts of its own: a scalar, a vector of any length, or an address.
    /// `length_of` gives the value of a long vector's length.
    pub fn leaf(self, module: &Module, ty: Type, length_of: &dyn Fn(Value) -> u64) -> Extent {
        if let Some(scalar) = ty.component() {
            return self.vector(scalar.bytes().into(), ty.rows().into());
        }
        let long = module
            .types
            .as_generic(ty)
            .filter(|it| it.opcode == Opcode::TypeVectorIdEXT);
        match long.and_then(|it| Some((it.element?.component()?, *it.operands.get(1)?))) {
            Some((scalar, length)) => self.vector(scalar.bytes().into(), length_of(length).max(1)),
            None => self.vector(ADDRESS_BYTES, 1),
        }
    }
}

/// Places the members of one struct, in order.
pub struct Placer {
    rules: Rules,
    end: u64,
    alignment: u64,
}

impl Placer {
    /// A struct with no members yet.
    pub fn new(rules: Rules) -> Placer {
        Placer {
            rules,
            end: 0,
            alignment: 1,
        }
    }

    /// Adds a member at `offset`, or else at the first aligned one after all others. Gives the
    /// offset.
    pub fn place(&mut self, member: Extent, offset: Option<u64>) -> u64 {
        let offset = offset.unwrap_or(self.end.next_multiple_of(member.alignment));
        self.end = self.end.max(offset + member.size).min(LARGEST);
        self.alignment = self.alignment.max(member.alignment);
        offset
    }

    /// Where its last member ends.
    pub fn end(&self) -> u64 {
        self.end
    }

    /// The whole struct.
    pub fn finish(&self) -> Extent {
        let alignment = self.rules.aggregate_alignment(self.alignment);
        let size = match self.rules {
            Rules::Block(Packing::Scalar) => self.end,
            _ => self.end.next_multiple_of(alignment),
        };
        Extent { size, alignment }
    }
}

/// A struct that has been measured.
struct Measured {
    extent: Extent,
    /// Where its last member ends.
    end: u64,
    offsets: Vec<u64>,
}

/// Measures the types of one module, in time linear in their number.
///
/// The offsets and strides that a type has stand, and the rules supply the rest. A runtime array
/// takes no room.
pub struct Measurer {
    rules: Rules,
    /// The lengths that are specialisation constants.
    lengths: Map<Value, u64>,
    /// The sizes that only the user of the measurer knows.
    sizes: Vec<(Type, u64)>,
    structs: Map<Type, Measured>,
}

impl Measurer {
    /// A measurer for types whose lengths are all plain constants.
    pub fn new(rules: Rules) -> Measurer {
        Measurer {
            rules,
            lengths: Map::default(),
            sizes: Vec::new(),
            structs: Map::default(),
        }
    }

    /// Says what a specialisation constant is, before any type that it sizes is measured.
    pub fn assume(&mut self, length: Value, value: u64) {
        self.lengths.insert(length, value);
    }

    /// Says how many bytes an opaque type takes, such as a cooperative matrix.
    pub fn assume_size(&mut self, ty: Type, size: u64) {
        self.sizes.push((ty, size));
    }

    /// [Assumes](Self::assume) the default of each specialisation constant that sizes a part of
    /// `ty`, and measures it.
    pub fn extent_by_default(&mut self, module: &mut Module, ty: Type) -> Extent {
        let mut pending = vec![ty];
        let mut seen = Set::default();
        while let Some(part) = pending.pop() {
            let length = match module.types.kind(part) {
                TypeKind::Numeric => None,
                TypeKind::Array {
                    element, length, ..
                } => {
                    pending.push(element);
                    length
                }
                TypeKind::Struct(_) if !self.structs.contains_key(&part) && seen.insert(part) => {
                    pending.push_each(module.types.members(part).iter().map(|member| member.ty));
                    None
                }
                _ => module
                    .types
                    .as_generic(part)
                    .and_then(|it| it.operands.get(1).copied()),
            };
            if let Some(length) = length.filter(|&length| module.is_specialised(length)) {
                let default = module.default_value(length);
                let bits = default.and_then(|value| module.constant_bits(value));
                self.assume(length, bits.map_or(1, |bits| u64::from(bits as u32)));
            }
        }
        self.extent(module, ty, None)
    }

    fn length(&self, module: &Module, length: Value) -> u64 {
        let known = module
            .constant_bits(length)
            .or_else(|| self.lengths.get(&length).copied());
        known.map_or(0, |bits| u64::from(bits as u32))
    }

    /// The room that `ty` takes. `matrix` is the explicit layout of the member that it is in.
    pub fn extent(&mut self, module: &Module, ty: Type, matrix: Option<MatrixLayout>) -> Extent {
        match module.types.kind(ty) {
            TypeKind::Struct(_) => self.measured(module, ty).extent,
            TypeKind::Array {
                element,
                length,
                stride,
            } => {
                let element = self.extent(module, element, matrix);
                let stride = stride.map_or(self.rules.stride(element), u64::from);
                let count = length.map_or(0, |length| self.length(module, length));
                self.rules.array(element, stride, count)
            }
            TypeKind::Numeric if ty.is_matrix() => {
                let mut extent = self.rules.matrix(ty, false).0;
                if let Some(layout) = matrix {
                    let count = if layout.row_major {
                        ty.rows()
                    } else {
                        ty.columns()
                    };
                    extent.size = u64::from(layout.stride) * u64::from(count);
                }
                extent
            }
            _ => {
                let length_of = |length| self.length(module, length);
                let mut extent = self.rules.leaf(module, ty, &length_of);
                if let Some(&(_, size)) = self.sizes.iter().find(|known| known.0 == ty) {
                    extent.size = size;
                }
                extent
            }
        }
    }

    fn measured(&mut self, module: &Module, ty: Type) -> &Measured {
        if !self.structs.contains_key(&ty) {
            let mut placer = Placer::new(self.rules);
            let mut offsets = Vec::new();
            for member in module.types.members(ty) {
                let extent = self.extent(module, member.ty, member.matrix);
                offsets.push(placer.place(extent, member.offset.map(u64::from)));
            }
            let measured = Measured {
                extent: placer.finish(),
                end: placer.end(),
                offsets,
            };
            self.structs.insert(ty, measured);
        }
        &self.structs[&ty]
    }

    /// Where member `index` of a struct starts.
    pub fn member_offset(&mut self, module: &Module, ty: Type, index: u32) -> u64 {
        self.measured(module, ty).offsets[index as usize]
    }

    /// Where the last member of a struct ends, before any padding.
    pub fn members_end(&mut self, module: &Module, ty: Type) -> u64 {
        self.measured(module, ty).end
    }

    /// The bytes between the parts of an array, a matrix or a vector. For the column of a matrix,
    /// `matrix` is that matrix's layout.
    pub fn stride(&mut self, module: &Module, ty: Type, matrix: Option<MatrixLayout>) -> u64 {
        match (module.types.kind(ty), matrix) {
            (
                TypeKind::Array {
                    stride: Some(stride),
                    ..
                },
                _,
            ) => stride.into(),
            (TypeKind::Array { element, .. }, _) => {
                let element = self.extent(module, element, matrix);
                self.rules.stride(element)
            }
            // The stride parts the columns of a column-major matrix, and the components of a
            // row-major one's column.
            (_, Some(layout)) if layout.row_major == ty.is_vector() => layout.stride.into(),
            (_, None) if ty.is_matrix() => self.rules.matrix(ty, false).1.stride.into(),
            _ => ty
                .component()
                .map_or(ADDRESS_BYTES, |scalar| scalar.bytes().into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Member, Scalar, Stage, Struct};

    /// `struct { float a; vec3 b; mat2 c; float d[2]; double e; float f; }`
    fn offsets_and_size(rules: Rules) -> (Vec<u64>, u64) {
        let mut module = Module::new(Stage::Compute);
        let two = module.constant_u32(2);
        let types = [
            Type::F32,
            Type::vector(Scalar::F32, 3),
            Type::matrix(Scalar::F32, 2, 2),
            module.types.array(Type::F32, Some(two)),
            Type::scalar(Scalar::F64),
            Type::F32,
        ];
        let members = types.map(|ty| Member::new("", ty)).to_vec();
        let ty = module.types.add_struct(Struct {
            members,
            ..Struct::default()
        });
        let mut measurer = Measurer::new(rules);
        let offsets = (0..6)
            .map(|index| measurer.member_offset(&module, ty, index))
            .collect();
        (offsets, measurer.extent(&module, ty, None).size)
    }

    #[test]
    fn each_set_of_rules_places_a_struct() {
        for (rules, offsets, size) in [
            (Rules::Block(Packing::Std140), [0, 16, 32, 64, 96, 104], 112),
            (Rules::Block(Packing::Std430), [0, 16, 32, 48, 56, 64], 80),
            (Rules::Block(Packing::Scalar), [0, 4, 16, 32, 40, 48], 52),
            (Rules::Feedback, [0, 4, 16, 32, 40, 48], 56),
            (Rules::Native, [0, 4, 16, 32, 40, 48], 56),
            (Rules::Tight, [0, 4, 16, 32, 40, 48], 52),
        ] {
            assert_eq!(
                offsets_and_size(rules),
                (offsets.to_vec(), size),
                "{rules:?}"
            );
        }
    }
}
