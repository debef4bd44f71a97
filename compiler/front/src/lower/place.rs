//! Lowering places: pointers, loads and stores.

use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Flags, MemoryAccess, Op, Type, TypeKind, Value, Variable};

use super::state::{Lowerer, NONE};
use crate::tree::{ExprId, ExprKind, Marks, VarId};

impl Lowerer<'_> {
    /// The pointer to a variable. Temporaries and built-ins are declared at their first use.
    #[inline]
    pub(super) fn variable(&mut self, id: VarId) -> Value {
        let known = self.variables[id.0 as usize];
        if known.0 == NONE.0 {
            self.declare(id)
        } else {
            known
        }
    }

    /// Whether `id` is reached through a pointer: it is in memory, or has to be put there to be
    /// indexed.
    fn is_in_memory(&self, id: ExprId) -> bool {
        match self.tree[id].kind {
            ExprKind::Variable(variable) => !self.is_direct[variable.0 as usize],
            ExprKind::Dereference(_) => true,
            ExprKind::Index if !self.tree[self.tree.arg(id, 0)].ty.is_vector() => true,
            ExprKind::Index | ExprKind::Part(_) => self.is_in_memory(self.tree.arg(id, 0)),
            _ => false,
        }
    }

    /// Whether a part is loaded by itself. A vector that nothing else writes is loaded whole, so
    /// that its components share one load.
    pub(super) fn is_loaded_alone(&self, part: ExprId) -> bool {
        use StorageClass as Class;
        let whole = self.tree[self.tree.arg(part, 0)].ty;
        let is_plain_vector = whole.is_vector()
            && whole
                .component()
                .is_some_and(|scalar| !matches!(scalar.bits(), 8 | 16));
        let is_unshared = matches!(
            self.tree.storage(part),
            Some(
                Class::Function
                    | Class::Private
                    | Class::Input
                    | Class::Uniform
                    | Class::PushConstant
            )
        );
        !(is_plain_vector && is_unshared && matches!(self.tree[part].kind, ExprKind::Part(_)))
            && self.is_in_memory(part)
    }

    /// Evaluates the indices of a place, ahead of storing to it.
    pub(super) fn locate(&mut self, place: ExprId) {
        match self.tree[place].kind {
            ExprKind::Swizzle(_) => self.locate(self.tree.arg(place, 0)),
            ExprKind::Redirect => {
                self.locate(self.tree.arg(place, 0));
                self.locate(self.tree.arg(place, 1));
            }
            _ => drop(self.pointer(place)),
        }
    }

    /// A pointer to `id`, by one access from its root.
    pub(super) fn pointer(&mut self, id: ExprId) -> Value {
        let known = self.pointers[id.0 as usize];
        if known.0 != NONE.0 {
            return known;
        }
        let pointer = match self.tree[id].kind {
            ExprKind::Variable(variable) if !self.is_direct[variable.0 as usize] => {
                return self.variable(variable);
            }
            ExprKind::Dereference(_) => self.value(self.tree.arg(id, 0)),
            ExprKind::Redirect => self.pointer(self.tree.arg(id, 1)),
            ExprKind::Part(_) | ExprKind::Index if self.is_in_memory(id) => {
                let first = self.stack.len();
                let (pointee, storage, is_non_uniform) = self.push_path(id);
                let ty = self.module.types.pointer(pointee, storage);
                self.loc = self.tree[id].span.first;
                let access = self.emit_stacked(Op::Access, ty, first);
                if is_non_uniform {
                    self.module[access].flags |= Flags::NON_UNIFORM;
                }
                access
            }
            _ => self.spill(id),
        };
        self.pointers[id.0 as usize] = pointer;
        pointer
    }

    /// Pushes the root and the indices that lead to `id`. Gives its type and storage class, and
    /// whether it is within a descriptor that a non-uniform index picks.
    fn push_path(&mut self, id: ExprId) -> (Type, StorageClass, bool) {
        let expr = &self.tree[id];
        if !matches!(expr.kind, ExprKind::Part(_) | ExprKind::Index) || !self.is_in_memory(id) {
            let root = self.pointer(id);
            self.stack.push(root);
            let (pointee, storage) = self
                .module
                .types
                .as_pointer(self.module.ty(root))
                .expect("a pointer");
            return (pointee, storage, false);
        }
        let base = self.tree.arg(id, 0);
        let (whole, storage, mut is_non_uniform) = self.push_path(base);
        let (index, member) = match expr.kind {
            ExprKind::Part(index) => (self.module.constant_u32(index), index),
            _ => (self.value(self.tree.arg(id, 1)), 0),
        };
        self.stack.push(index);
        if self.non_uniform.get(id.0 as usize) == Some(&true)
            && matches!(
                (expr.kind, self.tree[base].kind),
                (ExprKind::Index, ExprKind::Variable(_))
            )
        {
            is_non_uniform = matches!(
                storage,
                StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
            );
        }
        (
            self.module.types.part(whole, member).expect("a composite"),
            storage,
            is_non_uniform,
        )
    }

    /// Puts a value in memory, so that it can be indexed.
    fn spill(&mut self, id: ExprId) -> Value {
        let value = self.value(id);
        let ty = self.tree[id].ty;
        if !self.module[value].flags.has(Flags::GLOBAL) {
            let local = self.temporary(ty, Variable::default());
            self.emit(Op::Store(MemoryAccess::PLAIN), Type::VOID, &[local, value]);
            return local;
        }
        if let Some(&known) = self.tables.get(&value) {
            return known;
        }
        let table = Variable {
            initializer: Some(value),
            ..Variable::default()
        };
        let loc = self.tree[id].span.first;
        let table = self
            .module
            .add_variable(table, ty, StorageClass::Private, loc);
        self.tables.insert(value, table);
        table
    }

    fn access(&mut self, place: ExprId, pointer: Value) -> MemoryAccess {
        let marks = self.tree[place].marks;
        let ty = self.tree[place].ty;
        let Some((_, storage)) = self.module.types.as_pointer(self.module.ty(pointer)) else {
            return MemoryAccess::PLAIN;
        };
        let mut access = MemoryAccess::PLAIN;
        match storage {
            StorageClass::Input => access.volatile = marks.has(Marks::VOLATILE),
            StorageClass::Uniform | StorageClass::PushConstant => {
                access.nontemporal = marks.has(Marks::NONTEMPORAL);
                // A `nonprivate` uniform block shows what an acquire has made visible.
                if storage == StorageClass::Uniform {
                    access.coherence = marks.coherence();
                }
            }
            StorageClass::StorageBuffer
            | StorageClass::PhysicalStorageBuffer
            | StorageClass::Workgroup => {
                access.volatile = marks.has(Marks::VOLATILE);
                access.nontemporal = marks.has(Marks::NONTEMPORAL);
                access.coherence = marks.coherence();
            }
            _ => {}
        }
        if let StorageClass::PhysicalStorageBuffer = storage {
            let lowest_bit = 1 << self.address_bits(place).0.trailing_zeros();
            access.alignment = self.widest_component(ty).max(lowest_bit);
        }
        access
    }

    /// The bits that may be set at the low end of the address of a place behind a buffer reference;
    /// its laid-out type; and the bytes between its parts, and theirs, if it is in a matrix.
    fn address_bits(&mut self, place: ExprId) -> (u32, Type, Option<[u32; 2]>) {
        let kind = self.tree[place].kind;
        let base = self.tree.arg(place, 0);
        if let ExprKind::Dereference(alignment) = kind {
            return (
                alignment,
                self.module
                    .types
                    .as_pointer(self.tree[base].ty)
                    .expect("a reference")
                    .0,
                None,
            );
        }
        let (bits, whole, steps) = self.address_bits(base);
        let index = if let ExprKind::Part(index) = kind {
            index
        } else {
            1
        };
        let ty = self.module.types.part(whole, index).expect("a composite");
        let component = self
            .module
            .types
            .without_arrays(ty)
            .component()
            .map_or(1, |scalar| scalar.bytes());
        let (offset, steps) = match self.module.types.kind(whole) {
            TypeKind::Struct(_) => {
                let member = &self.module.types.members(whole)[index as usize];
                let steps = member.matrix.map(|matrix| {
                    if matrix.row_major {
                        [component, matrix.stride]
                    } else {
                        [matrix.stride, component]
                    }
                });
                (member.offset.unwrap_or(0), steps)
            }
            TypeKind::Array { stride, .. } => (index.wrapping_mul(stride.unwrap_or(0)), steps),
            _ => (
                index.wrapping_mul(
                    steps.map_or(component, |steps| steps[usize::from(!whole.is_matrix())]),
                ),
                steps,
            ),
        };
        (bits | offset, ty, steps)
    }

    /// The size of the largest scalar in `ty`, below which no access may claim to be aligned.
    fn widest_component(&mut self, ty: Type) -> u32 {
        if let Some(scalar) = ty.component() {
            return scalar.bytes();
        }
        if let Some(&known) = self.widest_components.get(&ty) {
            return known;
        }
        let count = self.module.types.members(ty).len().max(1) as u32;
        let mut widest = 0;
        for index in 0..count {
            // What has no parts is an address.
            let part = self.module.types.part(ty, index);
            widest = widest.max(part.map_or(8, |part| self.widest_component(part)));
        }
        self.widest_components.insert(ty, widest);
        widest
    }

    pub(super) fn load(&mut self, place: ExprId) -> Value {
        let pointer = self.pointer(place);
        let access = self.access(place, pointer);
        self.loc = self.tree[place].span.first;
        self.emit(Op::Load(access), self.tree[place].ty, &[pointer])
    }

    pub(super) fn store(&mut self, place: ExprId, value: Value) {
        let ExprKind::Swizzle(lanes) = self.tree[place].kind else {
            let pointer = self.pointer(place);
            let access = self.access(place, pointer);
            self.emit(Op::Store(access), Type::VOID, &[pointer, value]);
            return;
        };
        let vector = self.tree.arg(place, 0);
        let lanes = &lanes[..self.tree[place].ty.rows() as usize];
        let pointer = self.pointer(vector);
        let ty = self.tree[vector].ty;
        let storage = self
            .module
            .types
            .as_pointer(self.module.ty(pointer))
            .expect("a pointer")
            .1;
        let is_whole = lanes.len() == ty.rows() as usize;
        if is_whole || matches!(storage, StorageClass::Function | StorageClass::Private) {
            let old = if is_whole { value } else { self.load(vector) };
            let mut merged = match ty.rows() {
                2 => [0, 1, 0, 0],
                3 => [0, 1, 2, 0],
                _ => [0, 1, 2, 3],
            };
            for (source, &lane) in lanes.iter().enumerate() {
                merged[lane as usize] = (ty.rows() as usize + source) as u8;
            }
            let new = self.emit(Op::Shuffle(merged), ty, &[old, value]);
            return self.store(vector, new);
        }
        // Another invocation may be writing the other components.
        let mut access = self.access(vector, pointer);
        access.alignment = access.alignment.min(self.widest_component(ty));
        let part = self.module.types.pointer(ty.component_type(), storage);
        let flags = self.module[pointer].flags & Flags::NON_UNIFORM;
        let path = if self.module[pointer].op == Op::Access {
            self.module.operands(pointer).to_vec()
        } else {
            vec![pointer]
        };
        for (source, &lane) in lanes.iter().enumerate() {
            let first = self.stack.len();
            let lane = self.module.constant_u32(lane.into());
            self.stack.extend_from_slice(&path);
            self.stack.push(lane);
            let target = self.emit_stacked(Op::Access, part, first);
            self.module[target].flags |= flags;
            let component = self.emit(Op::Extract(source as u32), ty.component_type(), &[value]);
            self.emit(Op::Store(access), Type::VOID, &[target, component]);
        }
    }
}
