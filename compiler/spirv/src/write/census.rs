//! What a type holds, and the capabilities that storing its 8- and 16-bit parts needs.

use shaderkiln_ir::spv::{Capability, StorageClass};
use shaderkiln_ir::{Scalar, Type, TypeKind};

use super::Writer;
use super::needs::Narrow;

/// What is within a type, but not behind its pointers.
#[derive(Clone, Copy, Default)]
pub struct Census {
    narrow: Narrow,
    /// How many scalars, vectors, matrices and pointers.
    pub leaves: u64,
    pub has_booleans: bool,
    /// The size of the largest scalar, which every layout aligns the type to.
    pub alignment: u32,
}

impl Writer<'_> {
    pub(super) fn census(&mut self, ty: Type) -> Census {
        if let Some(scalar) = ty.component() {
            let has_booleans = scalar == Scalar::Bool;
            return Census {
                narrow: Narrow::of(scalar),
                leaves: 1,
                has_booleans,
                alignment: scalar.bytes(),
            };
        } else if let Some(&known) = self.censuses.get(&ty) {
            return known;
        }
        let module = self.module;
        let mut all = Census::default();
        for index in 0..module.types.members(ty).len().max(1) as u32 {
            let Some(part) = module.types.part(ty, index) else {
                continue;
            };
            let part = self.census(part);
            all.narrow |= part.narrow;
            all.leaves = all.leaves.saturating_add(part.leaves);
            all.has_booleans |= part.has_booleans;
            all.alignment = all.alignment.max(part.alignment);
        }
        match module.types.kind(ty) {
            TypeKind::Array { .. } => {
                all.leaves = all
                    .leaves
                    .saturating_mul(module.part_count(ty).map_or(u64::MAX, u64::from));
            }
            TypeKind::Pointer { .. } => (all.leaves, all.alignment) = (1, 8),
            _ => {}
        }
        self.censuses.insert(ty, all);
        all
    }

    pub(super) fn narrow(&mut self, ty: Type) -> Narrow {
        self.census(ty).narrow
    }

    /// Declares what it takes to keep a `ty` in `storage`.
    pub(super) fn store_narrow(&mut self, ty: Type, storage: StorageClass, is_explicit: bool) {
        use Capability as C;
        let narrow = self.narrow(ty);
        let capabilities = match storage {
            _ if narrow == Narrow::NONE => return,
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer => [
                Some(C::StorageBuffer8BitAccess),
                Some(C::StorageBuffer16BitAccess),
            ],
            StorageClass::Uniform => [
                Some(C::UniformAndStorageBuffer8BitAccess),
                Some(C::UniformAndStorageBuffer16BitAccess),
            ],
            StorageClass::PushConstant => [
                Some(C::StoragePushConstant8),
                Some(C::StoragePushConstant16),
            ],
            StorageClass::Input | StorageClass::Output => [None, Some(C::StorageInputOutput16)],
            StorageClass::Workgroup if is_explicit => [
                Some(C::WorkgroupMemoryExplicitLayout8BitAccessKHR),
                Some(C::WorkgroupMemoryExplicitLayout16BitAccessKHR),
            ],
            _ => [None, None],
        };
        for (width, capability) in [Narrow::BITS8, Narrow::BITS16]
            .into_iter()
            .zip(capabilities)
        {
            match capability {
                Some(capability) if narrow.has(width) => {
                    self.needs.capability(capability);
                    self.needs.stored |= narrow & width;
                }
                _ => self.needs.computed |= narrow & width,
            }
        }
    }
}
