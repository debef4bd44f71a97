//! Global variables. A block of built-ins becomes a variable for each member that is used, as in
//! the GLSL front end: the others would need capabilities that the module does not declare.

use shaderkiln_ir::spv::{Decoration, Opcode, StorageClass};
use shaderkiln_ir::{Op, Traits, Type, TypeKind, Value, Variable};

use super::parse::Instruction;
use super::{Definition, Read, Reader};

/// A pointer to a block of built-ins, or to an array of them.
#[derive(Clone, Copy)]
pub struct BuiltIns {
    /// The id of the variable, and its pointer type.
    variable: u32,
    ty: Type,
    /// The id of the index that has chosen one of the array.
    vertex: Option<u32>,
}

impl<'a> Reader<'a> {
    /// The type and storage class that a variable of the SPIR-V type `pointer` has.
    pub(super) fn variable_type(&self, pointer: u32) -> Read<(Type, StorageClass)> {
        let found = self.module.types.as_pointer(self.ty(pointer)?);
        let (ty, storage) =
            found.ok_or_else(|| self.fault("a variable's type is not a pointer"))?;
        self.ensure(ty != Type::VOID, "a variable cannot be void")?;
        self.refuse_variable_pointer(ty)?;
        Ok((ty, storage))
    }

    pub(super) fn global_variable(&mut self, instruction: Instruction<'a>) -> Read<()> {
        use StorageClass as S;
        let ([pointer, id, declared_storage], initializer) = instruction.split()?;
        let (ty, storage) = self.variable_type(pointer)?;
        let pointee = self
            .parsed
            .find(pointer, Opcode::TypePointer)
            .map_or(Ok(0), |pointer| pointer.word(2))?;
        let forms = self.forms(pointee)?;
        let element = self.module.types.without_arrays(ty);
        let is_block = self
            .module
            .types
            .as_struct(element)
            .is_some_and(|definition| definition.block);
        match storage {
            S::Function | S::Image | S::PhysicalStorageBuffer => {
                return self.fail(format!(
                    "a global variable cannot be in the storage class `{storage:?}`"
                ));
            }
            S::Uniform | S::StorageBuffer | S::PushConstant | S::ShaderRecordBufferKHR => {
                self.ensure(
                    is_block && forms.laid_out.is_some(),
                    "a buffer needs a block with an explicit layout",
                )?;
            }
            S::UniformConstant | S::TileImageEXT => {}
            _ => self.ensure(!forms.is_unsized, "only a descriptor can have no size")?,
        }
        let members = self.module.types.members(element);
        if matches!(storage, S::Input | S::Output)
            && members
                .iter()
                .any(|member| member.qualifiers.builtin.is_some())
        {
            let is_flat = self.module.types.part(ty, 0) == Some(element) || ty == element;
            let are_all = members
                .iter()
                .all(|member| member.qualifiers.builtin.is_some());
            self.ensure(
                is_flat && are_all && initializer.is_empty(),
                "this block of built-ins is not supported",
            )?;
            let block = BuiltIns {
                variable: id,
                ty: self.ty(pointer)?,
                vertex: None,
            };
            return self.define(id, Definition::BuiltIns(block));
        }

        let mut variable = Variable {
            name: self.annotations.name((id, None)).into(),
            ..Variable::default()
        };
        variable.qualifiers = self.qualifiers((id, None), storage == S::Output)?;
        variable.qualifiers.format = forms.format;
        if declared_storage == S::TileAttachmentQCOM.0 {
            variable.qualifiers.traits |= Traits::TILE_ATTACHMENT;
        }
        if storage == S::Workgroup && self.annotations.has((id, None), Decoration::Aliased) {
            variable
                .qualifiers
                .decorations
                .push((Decoration::Aliased, Vec::new()));
        }
        variable.initializer = initializer
            .first()
            .map(|&value| self.constant_value(value))
            .transpose()?;
        if let (Some(value), S::Workgroup) = (variable.initializer, storage) {
            let zero = self.module.zero(self.module.ty(value));
            self.ensure(value == zero, "shared memory can only start as zero")?;
        }
        let can_start = matches!(
            storage,
            S::Private | S::Output | S::Workgroup | S::UniformConstant
        );
        self.ensure(
            can_start || initializer.is_empty(),
            "a variable of this storage class cannot be initialised",
        )?;
        // The application knows a block with no name of its own by its type's.
        if variable.name.is_empty()
            && (!is_block
                || self
                    .annotations
                    .name((self.element_id(pointee), None))
                    .is_empty())
        {
            let qualifiers = &variable.qualifiers;
            let name = match (qualifiers.binding, qualifiers.location, storage) {
                (Some(binding), ..) => format!("binding_{}_{binding}", qualifiers.set.unwrap_or(0)),
                (_, Some(location), S::Input) => format!("input_{location}"),
                (_, Some(location), S::Output) => format!("output_{location}"),
                _ => String::new(),
            };
            variable.name = name.into();
        }
        let value = self.module.add_variable(variable, ty, storage, self.loc);
        self.define(id, Definition::Value(value))
    }

    /// The id of the type `id` without its arrays.
    fn element_id(&self, mut id: u32) -> u32 {
        let is_array =
            |it: &Instruction| matches!(it.opcode, Opcode::TypeArray | Opcode::TypeRuntimeArray);
        while let Some(array) = self.parsed.definition(id).filter(is_array) {
            id = array.operands[1];
        }
        id
    }

    /// The struct of `block`, the length of the array around it, and its storage class.
    fn shape_of(&self, block: BuiltIns) -> (Type, Option<Value>, StorageClass) {
        let (ty, storage) = self
            .module
            .types
            .as_pointer(block.ty)
            .unwrap_or((Type::VOID, StorageClass::Input));
        match self.module.types.kind(ty) {
            TypeKind::Array {
                element, length, ..
            } => (element, length, storage),
            _ => (ty, None, storage),
        }
    }

    fn member_variable(&mut self, block: BuiltIns, index: u32) -> Read<Value> {
        if let Some(&variable) = self.split_members.get(&(block.variable, index)) {
            return Ok(variable);
        }
        let (definition, length, storage) = self.shape_of(block);
        let member = self
            .module
            .types
            .members(definition)
            .get(index as usize)
            .cloned();
        let member = member.ok_or_else(|| self.fault("an index is past the last member"))?;
        let outer = self.qualifiers((block.variable, None), false)?;
        let mut qualifiers = member.qualifiers;
        qualifiers.traits |= outer.traits;
        let is_captured = qualifiers
            .decorations
            .iter()
            .any(|found| found.0 == Decoration::Offset);
        for inherited in outer.decorations {
            let is_of_feedback =
                matches!(inherited.0, Decoration::XfbBuffer | Decoration::XfbStride);
            if (is_captured || !is_of_feedback)
                && qualifiers
                    .decorations
                    .iter()
                    .all(|own| own.0 != inherited.0)
            {
                qualifiers.decorations.push(inherited);
            }
        }
        let ty = if length.is_some() {
            self.module.types.array(member.ty, length)
        } else {
            member.ty
        };
        let variable = Variable {
            name: member.name,
            qualifiers,
            initializer: None,
            source: None,
        };
        let variable = self.module.add_variable(variable, ty, storage, self.loc);
        self.split_members.insert((block.variable, index), variable);
        self.used.insert(variable);
        Ok(variable)
    }

    /// Declares the members that matter even if the code never names them.
    pub(super) fn keep_members(&mut self, block: BuiltIns) -> Read<()> {
        let definition = self.shape_of(block).0;
        for index in 0..self.module.types.members(definition).len() {
            let qualifiers = &self.module.types.members(definition)[index].qualifiers;
            let matters = |found: &(Decoration, _)| {
                matches!(found.0, Decoration::Offset | Decoration::PassthroughNV)
            };
            if qualifiers.decorations.iter().any(matters)
                || qualifiers.traits.has(Traits::INVARIANT)
            {
                self.member_variable(block, index as u32)?;
            }
        }
        Ok(())
    }

    /// What an access chain with these indices makes of `block`.
    pub(super) fn access_built_ins(
        &mut self,
        mut block: BuiltIns,
        mut indices: &[u32],
    ) -> Read<Definition> {
        if let (Some(_), None, [vertex, rest @ ..]) =
            (self.shape_of(block).1, block.vertex, indices)
        {
            block.vertex = Some(*vertex);
            indices = rest;
        }
        let [member, rest @ ..] = indices else {
            return Ok(Definition::BuiltIns(block));
        };
        let member = self.constant_value(*member)?;
        let member = self
            .module
            .constant_bits(member)
            .ok_or_else(|| self.fault("a member's index is not constant"))?;
        let pointer = self.member_pointer(block, member as u32)?;
        let rest = self.values(rest)?;
        self.access(pointer, &rest).map(Definition::Value)
    }

    fn member_pointer(&mut self, block: BuiltIns, index: u32) -> Read<Value> {
        let variable = self.member_variable(block, index)?;
        let vertex = self.values(block.vertex.as_slice())?;
        self.access(variable, &vertex)
    }

    /// The type of one whole block, and pointers to its members.
    pub(super) fn built_in_members(&mut self, block: BuiltIns) -> Read<(Type, Vec<Value>)> {
        let (ty, length, _) = self.shape_of(block);
        if length.is_some() && block.vertex.is_none() {
            return self.unsupported("copying a whole array of blocks of built-ins");
        }
        let count = self.fixed_part_count(ty)?;
        Ok((
            ty,
            (0..count)
                .map(|index| self.member_pointer(block, index))
                .collect::<Read<_>>()?,
        ))
    }

    /// Moves outputs' initialisers to the start of the entry point, where every back end sees them.
    pub(super) fn store_initial_outputs(&mut self) {
        let mut stores = Vec::new();
        for global in self.module.globals.clone() {
            if let (Op::Variable(id), Some((_, StorageClass::Output))) = (
                self.module[global].op,
                self.module.types.as_pointer(self.module.ty(global)),
            ) && let Some(value) = self.module[id].initializer.take()
            {
                stores.push(self.detached_store(global, value));
            }
        }
        let body = self.module[self.module.entry].body;
        self.module[body].splice(..0, stores);
    }
}
