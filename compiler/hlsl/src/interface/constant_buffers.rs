//! Blocks of constants: `cbuffer`, `tbuffer`, `ConstantBuffer`, push constants and `$Globals`.

use rustc_hash::FxHashMap;
use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::limits;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{Marks, VarId};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Member, Struct, Traits, Type};

use crate::check::{Access, Binding, Checker, Declared};
use crate::options::Layout;
use crate::syntax::{Attribute, BufferDecl, Decl, Declarator, Modifiers, Register, attribute};
use crate::types::{Field, Rules, Ty};

/// A block of constants whose members are still being declared.
struct OpenBlock<'a> {
    variable: VarId,
    record: u32,
    fields: Vec<Field<'a>>,
}

#[derive(Default)]
pub(super) struct ConstantBuffers<'a> {
    globals: Option<OpenBlock<'a>>,
    /// The `cbuffer` being declared.
    open: Option<OpenBlock<'a>>,
    /// What each struct is [stored](Checker::stored_type) as.
    stored: FxHashMap<u32, Ty>,
}

impl<'a> Checker<'a> {
    /// Where a block of constants lives, if not in a uniform buffer.
    pub(super) fn block_storage(attributes: &[Attribute], is_texture_buffer: bool) -> StorageClass {
        let has = |name| attribute(attributes, name).is_some();
        match () {
            _ if has("vk::push_constant") => StorageClass::PushConstant,
            _ if has("vk::shader_record_ext") || has("vk::shader_record_nv") => {
                StorageClass::ShaderRecordBufferKHR
            }
            _ if is_texture_buffer => StorageClass::StorageBuffer,
            _ => StorageClass::Uniform,
        }
    }

    /// Makes `variable` a block of the struct `record`.
    pub(super) fn lay_out_block(
        &mut self,
        variable: VarId,
        record: u32,
        rules: Rules,
        is_writable: bool,
    ) -> Checked<Type> {
        let storage = self.cx.tree[variable].storage;
        let block = self
            .layouts
            .lay_out_struct(&self.types, &mut self.cx.module, record, rules)?
            .ty;
        let variable = &mut self.cx.tree[variable];
        if storage == StorageClass::StorageBuffer && !is_writable {
            variable.marks |= Marks::READONLY;
            variable.qualifiers.traits |= Traits::READONLY;
        }
        variable.laid_out = Some(block);
        if let Some(definition) = self.cx.module.types.struct_mut(block) {
            definition.block = true;
            for member in &mut definition.members {
                member.qualifiers.traits |= variable.qualifiers.traits;
            }
        }
        Ok(block)
    }

    /// The rules for a block of constants in `storage`. To Direct3D a `tbuffer` is like a
    /// `cbuffer`.
    fn constant_rules(&self, storage: StorageClass) -> Rules {
        let layout = self.options.layout;
        let is_uniform = storage == StorageClass::Uniform
            || storage == StorageClass::StorageBuffer && layout == Layout::DirectX;
        Rules::of(layout, is_uniform)
    }

    pub(super) fn lay_out_constants(&mut self, variable: VarId, record: u32) -> Checked<()> {
        let rules = self.constant_rules(self.cx.tree[variable].storage);
        self.lay_out_block(variable, record, rules, false).map(drop)
    }

    fn open_block(&mut self, name: Name, storage: StorageClass) -> OpenBlock<'a> {
        let text = self.cx.text(name.symbol).to_owned();
        let record = self.anonymous_record(text.clone());
        let variable = self.new_variable(name, Ty::Void, storage);
        self.cx.tree[variable].name = None;
        self.cx.tree[variable].ty = self.cx.module.types.add_struct(Struct {
            name: text,
            ..Struct::default()
        });
        OpenBlock {
            variable,
            record,
            fields: Vec::new(),
        }
    }

    fn close_block(&mut self, block: OpenBlock<'a>) -> Checked<()> {
        self.complete_record(
            block.record,
            block.fields,
            Some(self.cx.tree[block.variable].ty),
        );
        self.lay_out_constants(block.variable, block.record)
    }

    pub fn close_globals(&mut self) -> Checked<()> {
        self.resources
            .constants
            .globals
            .take()
            .map_or(Ok(()), |block| self.close_block(block))
    }

    pub fn declare_block(&mut self, buffer: &'a BufferDecl) -> Checked<()> {
        self.check_attributes(&buffer.attributes)?;
        if attribute(&buffer.attributes, "vk::push_constant").is_some() {
            refuse!(
                buffer.name.loc,
                "`vk::push_constant` is for a global of a struct type, not a `cbuffer`"
            );
        }
        let block = self.open_block(
            buffer.name,
            Self::block_storage(&buffer.attributes, buffer.is_texture_buffer),
        );
        let outer = self.resources.constants.open.replace(block);
        let members: &'a [Decl] = &buffer.members;
        let declared = self.declare_all(members);
        let block = std::mem::replace(&mut self.resources.constants.open, outer)
            .ok_or_else(Fault::reported)?;
        declared?;
        // The resources that are declared inside it take their bindings first. With nothing else in
        // it, it takes none.
        if !block.fields.is_empty() {
            let class = if buffer.is_texture_buffer { 't' } else { 'b' };
            self.add_resource(
                block.variable,
                Ty::Void,
                class,
                &buffer.attributes,
                buffer.register,
            )?;
        }
        self.cx.tree[block.variable].is_stand_in = block.fields.is_empty();
        self.close_block(block)
    }

    /// A member of the open `cbuffer`, or else of `$Globals`.
    pub(super) fn add_member(
        &mut self,
        declared: Declared,
        attributes: &'a [Attribute],
        declarator: &'a Declarator,
    ) -> Checked<Binding> {
        let name = declarator.name;
        self.require_complete(declared.ty)?;
        if let Some(misplaced) = attributes
            .iter()
            .find(|it| it.name.starts_with("vk::") && it.name != "vk::offset")
        {
            refuse!(
                misplaced.loc,
                "`{}` cannot be used on a member of a constant buffer",
                misplaced.name
            );
        }
        let mut offset = self
            .attribute_number(attributes, "vk::offset")?
            .or(declarator.annotations.offset);
        if self.resources.constants.open.is_none() {
            if let Some(misplaced) = attributes.iter().find(|it| it.name == "vk::offset") {
                refuse!(
                    misplaced.loc,
                    "`vk::offset` is for members: place a global with `register(cN)`"
                );
            }
            let register = declarator
                .annotations
                .register
                .and_then(|it| it.slot)
                .filter(|slot| slot.0 == 'c');
            offset = register.map(|slot| slot.1.saturating_mul(16));
            if declarator.initializer.is_some() {
                self.cx.messages.warn(name.loc, "this is a uniform, so its initialiser is ignored: make it `static` to keep the value".to_owned());
            }
            if self.resources.constants.globals.is_none() {
                let globals = Name {
                    symbol: self.cx.symbols.intern("$Globals"),
                    ..name
                };
                let block = self.open_block(globals, StorageClass::Uniform);
                let index = self.add_resource(block.variable, Ty::Void, 'b', &[], None)?;
                self.resources.list[index].stated = self
                    .options
                    .globals_binding
                    .map(|(binding, set)| (binding, Some(set)));
                self.resources.constants.globals = Some(block);
            }
        }
        let ty = declared.ty;
        let modifiers = self.with_order(declared.modifiers);
        let open = self.resources.constants.open.as_ref();
        let storage = open.map_or(StorageClass::Uniform, |it| {
            self.cx.tree[it.variable].storage
        });
        let stored = self.stored_type(ty, modifiers, storage);
        let member = Member::new(self.cx.text(name.symbol).to_owned(), self.ir(stored));
        let block = self
            .resources
            .constants
            .open
            .as_mut()
            .or(self.resources.constants.globals.as_mut())
            .ok_or_else(Fault::reported)?;
        let index = block.fields.len() as u32;
        if index as usize >= limits::CASES_OR_MEMBERS {
            return Err(fault!(
                name.loc,
                "this buffer has more members than the limit of {index}"
            )
            .fatal());
        }
        block.fields.push(Field {
            modifiers,
            offset,
            ..Field::new(name, stored, index)
        });
        if let Some(definition) = self
            .cx
            .module
            .types
            .struct_mut(self.cx.tree[block.variable].ty)
        {
            definition.members.push(member);
        }
        if stored != ty {
            return Ok(Binding::Spread {
                variable: block.variable,
                member: Some(index),
                stored,
                ty,
            });
        }
        Ok(Binding::Uniform(block.variable, index, ty))
    }

    /// A global of a struct, or an array of them, that is a block by itself.
    pub(super) fn declare_constant_buffer(
        &mut self,
        name: Name,
        declared: Ty,
        storage: StorageClass,
        attributes: &'a [Attribute],
        register: Option<Register>,
    ) -> Checked<Binding> {
        let ty = self.decayed(declared);
        self.require_complete(self.types.without_arrays(ty))?;
        let stored = match ty {
            Ty::Struct(_) => self.stored_type(ty, Modifiers::NONE, storage),
            _ => ty,
        };
        let variable = self.new_variable(name, stored, storage);
        if let Ty::Struct(record) = self.types.without_arrays(stored) {
            self.lay_out_constants(variable, record)?;
        }
        let class = if storage == StorageClass::StorageBuffer {
            't'
        } else {
            'b'
        };
        self.add_resource(variable, declared, class, attributes, register)?;
        if stored != ty {
            return Ok(Binding::Spread {
                variable,
                member: None,
                stored,
                ty,
            });
        }
        Ok(Binding::Variable(variable, ty, Access::Uniform))
    }

    /// What holds a `ty` in a block. Direct3D gives each component of a matrix such as a `float1x3`
    /// a register, and SPIR-V can say that only of an array.
    fn stored_type(&mut self, ty: Ty, modifiers: Modifiers, storage: StorageClass) -> Ty {
        if self.constant_rules(storage) != Rules::DirectXConstant {
            return ty;
        }
        let element = match self.types.without_arrays(ty) {
            Ty::Numeric(it) if it.shape.is_spread(modifiers.has(Modifiers::ROW_MAJOR)) => self
                .types
                .array(Ty::scalar(it.base), Some(it.shape.count())),
            Ty::Struct(id) => self.stored_struct(id),
            _ => return ty,
        };
        self.types.with_element(ty, element)
    }

    fn stored_struct(&mut self, id: u32) -> Ty {
        if let Some(&known) = self.resources.constants.stored.get(&id) {
            return known;
        }
        let declared = self.types.fields(id);
        let mut fields = declared.to_vec();
        for field in &mut fields {
            field.ty = self.stored_type(field.ty, field.modifiers, StorageClass::Uniform);
        }
        let mut record = id;
        if fields
            .iter()
            .zip(declared.iter())
            .any(|(new, old)| new.ty != old.ty)
        {
            record = self.anonymous_record(self.types.name(Ty::Struct(id)));
            self.complete_record(record, fields, None);
        }
        self.resources
            .constants
            .stored
            .insert(id, Ty::Struct(record));
        Ty::Struct(record)
    }
}
