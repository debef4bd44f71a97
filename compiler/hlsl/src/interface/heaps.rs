//! The descriptor heaps of Shader Model 6.6.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::spv::StorageClass;

use crate::check::{Access, Checker, Form, Val};
use crate::syntax::Modifiers;
use crate::types::{Object, ObjectKind, Ty};

/// In the order in which they take bindings.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Heap {
    Resources,
    Samplers,
    /// The counters of the buffers among the resources.
    Counters,
}

impl Checker<'_> {
    /// An element of a descriptor heap, as a `ty`. Each type has an unbounded array, and all those
    /// of one heap share a binding.
    pub fn heap_element(&mut self, of_samplers: bool, index: ExprId, ty: Ty) -> Checked<Val> {
        let class = self.types.kind(ty).and_then(ObjectKind::register_class);
        if class.is_some_and(|it| (it == 's') != of_samplers)
            || class.is_none() && !matches!(ty, Ty::Struct(_))
        {
            refuse!(
                self.cx.span,
                "this heap cannot give a `{}`",
                self.types.name(ty)
            );
        }
        let array = self.types.array(ty, None);
        let is_coherent = self.resources.coherent_types.contains(&ty);
        let key = (ty, is_coherent);
        if !self.resources.heap_views.contains_key(&key) {
            let heap = if of_samplers {
                "SamplerDescriptorHeap"
            } else {
                "ResourceDescriptorHeap"
            };
            let text = format!("{heap}{}", self.resources.heap_views.len());
            let name = Name {
                symbol: self.cx.symbols.intern(&text),
                loc: self.cx.span.first,
            };
            let source = if let Ty::Struct(record) = ty {
                let variable = self.new_variable(name, array, StorageClass::Uniform);
                self.lay_out_constants(variable, record)?;
                self.add_resource(variable, array, 'b', &[], None)?
            } else {
                let modifiers = if is_coherent {
                    Modifiers::COHERENT
                } else {
                    Modifiers::NONE
                };
                self.declare_object(name, array, modifiers, &[], None)?
            };
            self.add_to_heap(
                source,
                if of_samplers {
                    Heap::Samplers
                } else {
                    Heap::Resources
                },
            );
            self.resources.heap_views.insert(key, source);
        }
        let source = self.resources.heap_views[&key];
        if let Some(Object {
            kind: ObjectKind::Buffer { .. },
            ..
        }) = self.types.as_object(ty)
        {
            return Ok(Val {
                ty,
                form: Form::Buffer {
                    source,
                    index: Some(index),
                },
            });
        }
        let whole = self.cx.use_variable(self.resources.list[source].variable);
        self.element(Val::place(array, whole, Access::Uniform), index)
    }

    pub(super) fn add_to_heap(&mut self, source: usize, heap: Heap) {
        let stated = self.options.heap_bindings[heap as usize];
        let resource = &mut self.resources.list[source];
        resource.heap = Some(heap);
        resource.stated = stated.map(|(binding, set)| (binding, Some(set)));
        if let Some(counter) = resource.counter {
            self.add_to_heap(counter, Heap::Counters);
        }
    }
}
