//! Adding code, and bringing values into scope.
//!
//! SPIR-V lets a value be used wherever its definition dominates, and the IR only within its
//! region. A value that is wanted elsewhere is *spilled*: stored to a local where it is defined,
//! and loaded where it is used. A phi is a local that each predecessor stores to before it
//! branches.

use rustc_hash::FxHashMap;
use shaderkiln_ir::spv::{Opcode, StorageClass};
use shaderkiln_ir::{Flags, MemoryAccess, Op, Region, Type, Value, Variable};

use super::parse::Instruction;
use super::{Definition, Read, Reader};

impl<'a> Reader<'a> {
    /// Adds an instruction to the innermost open region.
    pub(super) fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let kept = match op {
            Op::Alu(_) | Op::Extended { .. } => Flags::RELAXED | Flags::PRECISE,
            Op::Generic(_) => Flags::RELAXED | Flags::SATURATED,
            Op::Load(_)
            | Op::Construct
            | Op::Extract(_)
            | Op::Insert(_)
            | Op::Shuffle(_)
            | Op::Call(_) => Flags::RELAXED,
            _ => Flags::NONE,
        };
        let value = self
            .module
            .add(op, ty, operands, self.body.flags & kept, self.loc);
        let depth = self.body.regions.len() - 1;
        let region = self.body.regions[depth];
        self.module[region].push(value);
        if depth > 0 && ty != Type::VOID {
            self.body.homes.insert(value, (region, depth));
        }
        value
    }

    /// A new variable, at the start of the function.
    pub(super) fn local(&mut self, ty: Type, variable: Variable) -> Read<Value> {
        self.refuse_variable_pointer(ty)?;
        self.ensure(
            ty != Type::VOID && !self.is_unsized(ty),
            "there can be no value of this type",
        )?;
        let local = self
            .module
            .add_variable(variable, ty, StorageClass::Function, self.loc);
        self.body.locals.push(local);
        Ok(local)
    }

    /// The local behind a phi.
    pub(super) fn phi_local(&mut self, phi: Instruction) -> Read<Value> {
        let ([ty, id], _) = phi.split()?;
        if let Some(&local) = self.body.phis.get(&id) {
            return Ok(local);
        }
        let mut variable = Variable {
            name: self.annotations.name((id, None)).into(),
            ..Variable::default()
        };
        variable.qualifiers.traits =
            self.qualifiers((id, None), false)?.traits & shaderkiln_ir::Traits::RELAXED;
        let local = self.local(self.ty(ty)?, variable)?;
        self.body.phis.insert(id, local);
        Ok(local)
    }

    pub(super) fn values(&mut self, ids: &[u32]) -> Read<Vec<Value>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    /// The value `id`, brought into scope.
    pub(super) fn value(&mut self, id: u32) -> Read<Value> {
        match self.definition(id)? {
            _ if !self.body.is_open() => self.constant_value(id),
            Definition::Value(value) if self.module.ty(value) != Type::VOID => self.in_scope(value),
            Definition::BuiltIns(_) => self.unsupported("this use of a whole block of built-ins"),
            _ => self.fail(format!("%{id} is not a value")),
        }
    }

    /// `value` if its region is still open, and else a copy of it in the region that is.
    fn in_scope(&mut self, value: Value) -> Read<Value> {
        let inst = self.module[value];
        if matches!(inst.op, Op::Variable(_)) {
            self.used.insert(value);
        }
        if self
            .body
            .homes
            .get(&value)
            .is_none_or(|&(region, depth)| self.body.regions.get(depth) == Some(&region))
        {
            return Ok(value);
        }
        // The decorations of the instruction being read are not the copy's.
        let flags = std::mem::take(&mut self.body.flags);
        let copy = if self.is_path_to_descriptor_or_memory(value) {
            let operands = self.module.operands(value).to_vec();
            let operands = operands
                .into_iter()
                .map(|operand| self.in_scope(operand))
                .collect::<Read<Vec<_>>>()?;
            let copy = self.emit(inst.op, inst.ty, &operands);
            self.module[copy].flags = inst.flags;
            self.note_copy(value, copy);
            copy
        } else {
            let local = match self.body.spills.get(&value) {
                Some(&local) => local,
                None => self.local(inst.ty, Variable::default())?,
            };
            self.body.spills.insert(value, local);
            let copy = self.emit(Op::Load(MemoryAccess::PLAIN), inst.ty, &[local]);
            self.note_copy(value, copy);
            copy
        };
        self.body.flags = flags;
        Ok(copy)
    }

    /// Whether `value` is a logical pointer or a handle, which is computed again since no variable
    /// can hold it.
    fn is_path_to_descriptor_or_memory(&self, value: Value) -> bool {
        let storage = |value| {
            self.module
                .types
                .as_pointer(self.module.ty(value))
                .map(|pointer| pointer.1)
        };
        match self.module[value].op {
            Op::Access => storage(value) != Some(StorageClass::PhysicalStorageBuffer),
            Op::Load(_) => {
                storage(self.module.operands(value)[0]) == Some(StorageClass::UniformConstant)
            }
            op => matches!(
                op,
                Op::Generic(Opcode::SampledImage | Opcode::Image | Opcode::ImageTexelPointer)
            ),
        }
    }

    /// A store that stands in no region yet.
    pub(super) fn detached_store(&mut self, pointer: Value, value: Value) -> Value {
        let loc = self.module[pointer].loc;
        self.module.add(
            Op::Store(MemoryAccess::PLAIN),
            Type::VOID,
            &[pointer, value],
            Flags::NONE,
            loc,
        )
    }

    /// Puts a store to its local after the definition of each spilled value.
    pub(super) fn store_spills(&mut self, region: Region, spills: &FxHashMap<Value, Value>) {
        for value in std::mem::take(&mut self.module[region]) {
            self.module[region].push(value);
            if let Some(&local) = spills.get(&value) {
                let store = self.detached_store(local, value);
                self.module[region].push(store);
            }
            let children: Vec<Region> = (0..)
                .map_while(|index| self.module.child(value, index))
                .collect();
            children
                .into_iter()
                .for_each(|child| self.store_spills(child, spills));
        }
    }
}
