//! How much room a type takes, in locations and in shared memory, with specialisation constants at
//! their defaults.

use super::Numeric;
use crate::layout::{Measurer, Placer, Rules};
use crate::lean::{CollectVec, Map};
use crate::spv::{Opcode, StorageClass};
use crate::{Module, Packing, Stage, Traits, Type, TypeKind, Value};

impl Module {
    /// The value of an integer constant, or the default of a specialised one.
    pub(super) fn default_count(&mut self, value: Value) -> u32 {
        self.default_value(value)
            .and_then(|value| self.constant_bits(value))
            .map_or(1, |bits| bits as u32)
    }

    /// `ty`, if it is numeric or a long vector.
    pub(super) fn numeric(&mut self, ty: Type) -> Option<Numeric> {
        let Some(vector) = self
            .types
            .as_generic(ty)
            .filter(|it| it.opcode == Opcode::TypeVectorIdEXT)
        else {
            return Some(Numeric {
                scalar: ty.component()?,
                columns: ty.columns(),
                rows: ty.rows(),
            });
        };
        let (scalar, length) = (vector.element?.component()?, *vector.operands.get(1)?);
        Some(Numeric {
            scalar,
            columns: 1,
            rows: self.default_count(length).clamp(1, u32::MAX / 8),
        })
    }

    /// The lengths of the array dimensions of `ty`, outermost first.
    pub(super) fn default_lengths(&mut self, mut ty: Type) -> Vec<Option<u32>> {
        let mut lengths = Vec::new();
        while let TypeKind::Array {
            element, length, ..
        } = self.types.kind(ty)
        {
            lengths.push(length.map(|length| self.default_count(length)));
            ty = element;
        }
        lengths
    }

    /// The type of an input or output `variable`, less the array dimension that counts vertices or
    /// primitives.
    pub fn per_vertex_type(&self, variable: Value) -> Type {
        let (ty, storage) = self
            .types
            .as_pointer(self.ty(variable))
            .expect("a variable");
        let mut traits = self
            .variable(variable)
            .map_or(Traits::NONE, |variable| variable.qualifiers.traits);
        if let Some(member) = self.types.members(self.types.without_arrays(ty)).first() {
            traits |= member.qualifiers.traits;
        }
        let is_input = storage == StorageClass::Input;
        let arrayed = match self.info.stage {
            Stage::TessControl => !traits.has(Traits::PATCH),
            Stage::TessEvaluation => is_input && !traits.has(Traits::PATCH),
            Stage::Geometry => is_input,
            Stage::Mesh => !is_input,
            Stage::Fragment => is_input && traits.has(Traits::PER_VERTEX),
            _ => false,
        };
        match self.types.kind(ty) {
            TypeKind::Array { element, .. } if arrayed => element,
            _ => ty,
        }
    }

    /// How many locations an input or output of type `ty` takes.
    pub fn location_count(&mut self, ty: Type) -> u32 {
        self.count_locations(ty, &mut Map::default())
    }

    fn count_locations(&mut self, ty: Type, structs: &mut Map<Type, u32>) -> u32 {
        if let Some(numeric) = self.numeric(ty) {
            return numeric.columns * (numeric.component_size() * numeric.rows).div_ceil(16);
        }
        match self.types.kind(ty) {
            TypeKind::Array {
                element, length, ..
            } => {
                let length = length.map_or(1, |length| self.default_count(length));
                length.saturating_mul(self.count_locations(element, structs))
            }
            TypeKind::Struct(_) if structs.contains_key(&ty) => structs[&ty],
            TypeKind::Struct(_) => {
                let mut count = 0u32;
                for index in 0..self.types.members(ty).len() {
                    count = count.saturating_add(
                        self.count_locations(self.types.members(ty)[index].ty, structs),
                    );
                }
                structs.insert(ty, count);
                count
            }
            _ => 1,
        }
    }

    /// The first location and the number of locations of an input or output `variable`, or of each
    /// of its members if it is a block. Nothing for one that is built in.
    pub fn location_ranges(&mut self, variable: Value) -> Vec<(u32, u32)> {
        let ty = self.per_vertex_type(variable);
        let first = self
            .variable(variable)
            .and_then(|variable| variable.qualifiers.location);
        if !self
            .types
            .as_struct(ty)
            .is_some_and(|definition| definition.block)
        {
            let first = first.or_else(|| {
                self.types
                    .members(self.types.without_arrays(ty))
                    .first()?
                    .qualifiers
                    .location
            });
            return first
                .map(|first| (first, self.location_count(ty)))
                .into_iter()
                .collect_vec();
        }
        let (mut next, mut ranges) = (first, Vec::new());
        for index in 0..self.types.members(ty).len() {
            let member = &self.types.members(ty)[index];
            let Some(location) = member.qualifiers.location.or(next) else {
                return Vec::new();
            };
            let count = self.location_count(member.ty);
            ranges.push((location, count));
            next = Some(location.saturating_add(count));
        }
        ranges
    }

    /// The bytes of shared memory that `variables` need. Vulkan counts them at most as a std430
    /// block would lay them out; blocks with layouts of their own all start at the same address.
    pub fn shared_memory_size(&mut self, variables: &[Value]) -> u32 {
        let rules = Rules::Block(Packing::Std430);
        let mut measurer = Measurer::new(rules);
        let mut all = Placer::new(rules);
        for &variable in variables {
            let Some((ty, _)) = self.types.as_pointer(self.ty(variable)) else {
                continue;
            };
            let mut extent = measurer.extent_by_default(self, ty);
            let is_block = self.types.as_struct(ty).is_some_and(|it| it.block);
            if is_block {
                extent.size = measurer.members_end(self, ty);
            }
            all.place(extent, is_block.then_some(0));
        }
        all.end().min(u32::MAX.into()) as u32
    }
}
