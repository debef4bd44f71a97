//! Declaring resources: textures, samplers and buffers.

use rustc_hash::{FxHashMap, FxHashSet};
use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{ExprKind, Marks, VarId};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Traits, TypeKind};

use super::constant_buffers::ConstantBuffers;
use super::heaps::Heap;
use crate::check::{Access, Binding, Checker, Declared, Form, Val};
use crate::syntax::{Attribute, Declarator, Modifiers, Register, attribute};
use crate::types::{BufferKind, Field, ObjectKind, Rules, Ty};

/// A variable that takes a binding, or a block of push constants.
pub(crate) struct Resource {
    pub variable: VarId,
    pub ty: Ty,
    /// The letter of its registers. `None` if it takes no binding.
    pub class: Option<char>,
    pub register: Option<Register>,
    /// A binding that an attribute gives, and a set if it gives one.
    pub stated: Option<(u32, Option<u32>)>,
    pub stated_counter: Option<u32>,
    pub counter: Option<usize>,
    /// The buffer that it is the counter of.
    pub counts_for: Option<usize>,
    /// The descriptor heap that it is a view of.
    pub heap: Option<Heap>,
    /// Whether it is the texture or the sampler of a combined image sampler.
    pub is_combined: bool,
    /// For such a sampler, its texture.
    pub texture: Option<usize>,
    /// The bytes between a buffer's elements.
    pub stride: u32,
    /// How many resources, from this one on, take bindings that follow each other.
    pub run: u32,
}

#[derive(Default)]
pub(crate) struct Resources<'a> {
    pub list: Vec<Resource>,
    /// The buffers that have been used as values.
    pub escaped: Vec<usize>,
    /// The types of those that have been used through a value.
    pub chosen_among: FxHashSet<Ty>,
    /// Whether a buffer escaped after a choice that should have had it.
    pub has_late_buffers: bool,
    /// Whether a parameter that is given a declared buffer is a variable that holds it, and not
    /// another name for it.
    pub copies_buffers: bool,
    /// Whether a name for a declared buffer has been written to, as only such a variable can be.
    pub has_assigned_buffer: bool,
    /// Whether a struct of resources has been declared.
    pub(super) has_bundles: bool,
    pub(super) constants: ConstantBuffers<'a>,
    /// The types that something has been declared `globallycoherent` with. A local or a parameter
    /// cannot carry that, so from then on a heap gives these types as coherent.
    pub coherent_types: FxHashSet<Ty>,
    /// Those of the specialisation constants.
    pub(super) constant_ids: FxHashSet<u32>,
    pub(super) heap_views: FxHashMap<(Ty, bool), usize>,
}

impl<'a> Checker<'a> {
    /// Lists `variable`, with the bindings that its declaration states.
    pub(super) fn add_resource(
        &mut self,
        variable: VarId,
        ty: Ty,
        class: char,
        attributes: &'a [Attribute],
        register: Option<Register>,
    ) -> Checked<usize> {
        let stated = self
            .attribute_numbers(attributes, "vk::binding", 1, 2)?
            .map(|it| (it[0], it.get(1).copied()));
        let stated_counter = self.attribute_number(attributes, "vk::counter_binding")?;
        let has_binding = !matches!(
            self.cx.tree[variable].storage,
            StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR
        );
        if stated.is_some() && !has_binding {
            refuse!(
                self.cx.tree[variable].loc,
                "push constants and shader records take no binding"
            );
        }
        if let Some(misplaced) = [
            "vk::location",
            "vk::builtin",
            "vk::index",
            "vk::ext_builtin_input",
            "vk::ext_builtin_output",
        ]
        .iter()
        .find_map(|it| attribute(attributes, it))
        {
            refuse!(
                misplaced.loc,
                "`{}` is for an input or an output, and a global that is not `static` is neither",
                misplaced.name
            );
        }
        if let Some(Register {
            slot: Some((letter, _)),
            loc,
            ..
        }) = register.filter(|_| has_binding && stated.is_none())
            && letter != class
        {
            refuse!(loc, "this takes a `{class}` register, not `{letter}`");
        }
        self.add_stated_decorations(variable, attributes)?;
        self.resources.list.push(Resource {
            variable,
            ty,
            class: has_binding.then_some(class),
            register,
            stated,
            stated_counter,
            counter: None,
            counts_for: None,
            heap: None,
            is_combined: false,
            texture: None,
            stride: 0,
            run: 1,
        });
        Ok(self.resources.list.len() - 1)
    }

    /// A global that is neither `static` nor `groupshared`.
    pub fn declare_uniform(
        &mut self,
        declared: Declared,
        attributes: &'a [Attribute],
        declarator: &'a Declarator,
    ) -> Checked<Binding> {
        let Declared { ty, modifiers } = declared;
        let name = declarator.name;
        let element = self.types.without_arrays(ty);
        let object = self.types.as_object(element);
        let storage = Self::block_storage(
            attributes,
            object.is_some_and(|it| it.kind == ObjectKind::TextureBuffer),
        );
        let is_special = matches!(
            storage,
            StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR
        );
        if object.is_none() && !is_special && !self.types.has_objects(ty) {
            return self.add_member(declared, attributes, declarator);
        }
        let is_flattened = self.options.flattens_arrays && ty != element;
        if is_flattened && self.decayed(ty) != ty {
            refuse!(
                name.loc,
                "flattening an array of constant buffers is not supported"
            );
        }
        if (object.is_none() || is_flattened) && !is_special {
            return self.declare_bundle(ty, attributes, declarator);
        }
        if self
            .types
            .as_array(ty)
            .is_some_and(|(inner, _)| inner != element || is_special)
        {
            refuse!(
                name.loc,
                "an array of arrays of resources, or of push constants, is not supported in Vulkan"
            );
        }
        if declarator.initializer.is_some()
            && !matches!(object.map(|it| it.kind), Some(ObjectKind::Sampler { .. }))
        {
            refuse!(
                name.loc,
                "a resource that is not `static` cannot have an initialiser"
            );
        }
        let register = declarator.annotations.register;
        if let Ty::Struct(_) = self.decayed(element) {
            return self.declare_constant_buffer(name, ty, storage, attributes, register);
        }
        if is_special {
            refuse!(
                name.loc,
                "push constants and shader records must be structs"
            );
        }
        let source = self.declare_object(name, ty, modifiers, attributes, register)?;
        if attribute(attributes, "vk::combinedimagesampler").is_some() {
            self.combine(source)?;
        }
        Ok(self.resource_binding(source, ty))
    }

    /// What a name for the resource `source` stands for, as a `ty`.
    pub fn resource_binding(&self, source: usize, ty: Ty) -> Binding {
        let resource = &self.resources.list[source];
        let form = match self.types.kind(self.types.without_arrays(ty)) {
            Some(ObjectKind::Buffer { .. }) => Form::Buffer {
                source,
                index: None,
            },
            _ if resource.is_combined => Form::Combined(source),
            _ => return Binding::Variable(resource.variable, ty, Access::Uniform),
        };
        Binding::Fixed(Val { ty, form })
    }

    /// The resource that `argument` is, if a parameter of type `ty` is to be another name for it.
    pub fn resource_for_parameter(&self, argument: &Val, ty: Ty) -> Option<usize> {
        match argument.form {
            Form::Combined(source) => Some(source),
            Form::Buffer {
                source,
                index: None,
            } if argument.ty == ty => {
                (self.types.is_unbounded(ty) || !self.resources.copies_buffers).then_some(source)
            }
            Form::Place(place, _) if self.types.is_unbounded(ty) => {
                let is_it =
                    |it: &Resource| self.cx.tree[place].kind == ExprKind::Variable(it.variable);
                self.resources.list.iter().position(is_it)
            }
            _ => None,
        }
    }

    /// A storage buffer, or an array of them shaped as `ty`, whose block has one `field`.
    fn storage_buffer(&mut self, name: Name, ty: Ty, field: Field<'a>) -> (VarId, u32) {
        let record = self.anonymous_record(format!("{}_block", self.cx.text(name.symbol)));
        self.complete_record(record, vec![field], None);
        let blocks = self.types.with_element(ty, Ty::Struct(record));
        (
            self.new_variable(name, blocks, StorageClass::StorageBuffer),
            record,
        )
    }

    /// A texture, a sampler, a buffer or an acceleration structure, or an array of them.
    pub(super) fn declare_object(
        &mut self,
        name: Name,
        ty: Ty,
        modifiers: Modifiers,
        attributes: &'a [Attribute],
        register: Option<Register>,
    ) -> Checked<usize> {
        let element = self.types.without_arrays(ty);
        let Some((object, class)) = self
            .types
            .as_object(element)
            .and_then(|it| Some((it, it.kind.register_class()?)))
        else {
            refuse!(
                name.loc,
                "a global `{}` must be `static`",
                self.types.name(element)
            );
        };
        let mut block = None;
        let variable = if let ObjectKind::Buffer { .. } = object.kind {
            self.require_complete(self.buffer_element_type(element))?;
            let elements = self.types.array(self.buffer_element_type(element), None);
            let mut field = Field::new(
                Name {
                    symbol: self.cx.symbols.intern("data"),
                    ..name
                },
                elements,
                0,
            );
            field.modifiers = if object.row_major {
                Modifiers::ROW_MAJOR
            } else {
                Modifiers::NONE
            };
            let (variable, record) = self.storage_buffer(name, ty, field);
            block = Some(record);
            variable
        } else {
            self.new_variable(name, ty, StorageClass::UniformConstant)
        };
        if class == 'u' && (modifiers.has(Modifiers::COHERENT) || object.is_ordered) {
            self.cx.tree[variable].marks |= Marks::COHERENT;
            self.cx.tree[variable].qualifiers.traits |= Traits::COHERENT;
        }
        self.qualify_image(variable, element, attributes)?;
        let source = self.add_resource(variable, ty, class, attributes, register)?;
        if let Some(record) = block {
            let block = self.lay_out_block(
                variable,
                record,
                Rules::of(self.options.layout, false),
                class == 'u',
            )?;
            let types = &self.cx.module.types;
            if let TypeKind::Array {
                stride: Some(stride),
                ..
            } = types.kind(types.members(block)[0].ty)
            {
                self.resources.list[source].stride = stride;
            }
        }
        match object.kind {
            ObjectKind::Buffer {
                kind: BufferKind::Append | BufferKind::Consume,
                ..
            } => drop(self.counter(source)?),
            ObjectKind::Buffer {
                kind: BufferKind::Structured,
                is_writable: true,
            } => {}
            _ if self.resources.list[source].stated_counter.is_some() => {
                refuse!(name.loc, "`{}` has no counter", self.types.name(element))
            }
            _ => {}
        }
        Ok(source)
    }

    /// The counter of a structured buffer, which is a buffer of its own.
    pub fn counter(&mut self, source: usize) -> Checked<VarId> {
        let Resource {
            variable,
            ty,
            counter,
            ..
        } = self.resources.list[source];
        if let Some(counter) = counter {
            return Ok(self.resources.list[counter].variable);
        }
        let owner = &self.cx.tree[variable];
        let text = format!("{}_counter", owner.name.map_or("", |it| self.cx.text(it)));
        let name = Name {
            loc: owner.loc,
            symbol: self.cx.symbols.intern(&text),
        };
        let field = Field::new(
            Name {
                symbol: self.cx.symbols.intern("counter"),
                ..name
            },
            Ty::INT,
            0,
        );
        let (variable, record) = self.storage_buffer(name, ty, field);
        self.lay_out_block(
            variable,
            record,
            Rules::of(self.options.layout, false),
            true,
        )?;
        let counter = self.add_resource(variable, Ty::Void, 'u', &[], None)?;
        self.resources.list[counter].counts_for = Some(source);
        self.resources.list[source].counter = Some(counter);
        if self.resources.list[source].heap.is_some() {
            self.add_to_heap(counter, Heap::Counters);
        }
        Ok(variable)
    }
}
