//! Descriptors, and the bindings that they get.
//!
//! WebGPU has neither combined samplers nor arrays of descriptors. Element `e` of the descriptor at
//! binding `b` goes to `b + 20e`, and the sampler of a combined one to 500 more than that. Both
//! stay below WebGPU's limit of 1,000.

use rustc_hash::FxHashSet;
use shaderkiln_ir::artifact::{Slot, SlotKind};
use shaderkiln_ir::info::{Declared, DescriptorKind};
use shaderkiln_ir::spv::ImageFormat;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Image, Stage, Traits, Type, TypeKind, Value};

use super::memory::Place;
use super::survey::Uses;
use super::texture_types::can_filter;
use super::{Language, Writer, Written};

/// WebGPU's default for `maxBindingsPerBindGroup`.
const MOST_BINDINGS: u32 = 1000;

/// Where the source binds a descriptor.
#[derive(Clone, Copy)]
struct Bound {
    set: u32,
    binding: u32,
    /// How many elements it has.
    count: u32,
}

/// How one binding is declared.
#[derive(Clone)]
pub(super) struct SlotType {
    pub kind: SlotKind,
    /// The type of a texture or sampler, or a buffer's address space and access.
    pub name: String,
    pub is_writable: bool,
    pub is_write_only: bool,
    pub compares: bool,
    pub image: Option<(Image, Option<ImageFormat>)>,
}

impl SlotType {
    pub fn read_only(kind: SlotKind, name: String) -> SlotType {
        SlotType {
            kind,
            name,
            is_writable: false,
            is_write_only: false,
            compares: false,
            image: None,
        }
    }
}

impl Writer<'_> {
    /// Adds slots for what is declared and not used, as a pipeline's layout should not depend on
    /// what the optimiser found. Then puts all in the order of the source's bindings.
    pub(super) fn complete_slots(&mut self) {
        let sources = self.slots.iter().filter_map(|slot| slot.source);
        let used: FxHashSet<_> = sources.map(|[set, binding, _]| (set, binding)).collect();
        let info = self.module.info.clone();
        for (descriptor, &declared) in info.interface.descriptors.iter().zip(&info.declared) {
            if !used.contains(&(descriptor.set, descriptor.binding))
                && let Some(count) = descriptor.count
            {
                let bound = Bound {
                    set: descriptor.set,
                    binding: descriptor.binding,
                    count,
                };
                // One that WebGPU could not have is no fault while nothing uses it.
                let filters = can_filter(declared.kind);
                let _ = self.add_slots(descriptor.kind, declared, bound, Uses::NONE, filters);
            }
        }
        self.slots
            .sort_by_key(|slot| (slot.source, slot.kind == SlotKind::Sampler));
        if info.interface.push_constants.is_some() {
            self.slots
                .push(Slot::without_source(SlotKind::PushConstants, 0, 0));
        }
    }

    /// Declares a variable for each slot of a descriptor that is used.
    pub(super) fn declare_descriptor(
        &mut self,
        global: Value,
        ty: Type,
        storage: StorageClass,
        uses: Uses,
    ) -> Written<()> {
        let qualifiers = self
            .module
            .variable(global)
            .map(|variable| variable.qualifiers.clone())
            .unwrap_or_default();
        let element = self.module.types.without_arrays(ty);
        let count = if element == ty {
            1
        } else {
            self.part_count(ty)
        };
        if count == 0 || element != ty && self.module.types.part(ty, 0) != Some(element) {
            return self.lacks("arrays of descriptors with no size, or with several dimensions");
        }
        let kind = match (storage, self.module.types.kind(element)) {
            (StorageClass::Uniform, _) => DescriptorKind::UniformBuffer,
            (StorageClass::StorageBuffer, _) => DescriptorKind::StorageBuffer,
            (_, TypeKind::Sampler { .. }) => DescriptorKind::Sampler,
            (_, TypeKind::SampledImage(_)) => DescriptorKind::CombinedImageSampler,
            (_, TypeKind::Image(_)) => DescriptorKind::SampledImage,
            _ => {
                return self
                    .type_name(element)
                    .and_then(|_| self.lacks("uniforms outside blocks"));
            }
        };
        let bound = Bound {
            set: qualifiers.set.unwrap_or(0),
            binding: qualifiers.binding.unwrap_or(0),
            count,
        };
        let slots = self.add_slots(
            kind,
            Declared::of(&self.module, global),
            bound,
            uses,
            self.filters(global),
        )?;
        if self.options.language == Language::Wgsl {
            slots
                .iter()
                .try_for_each(|slot| self.check_against_neighbour(slot))?;
        }
        let block = self
            .module
            .types
            .as_struct(element)
            .map(|block| block.name.to_lowercase());
        let layout = block
            .is_some()
            .then(|| self.block_layout(global, element, storage))
            .transpose()?;
        // A block with no instance name lends its own.
        let own_name = self.module.variable(global).map(|it| it.name.owned());
        let base = own_name
            .filter(|name| !name.is_empty())
            .or(block)
            .unwrap_or_default();
        let mut names = [Vec::new(), Vec::new()];
        for Slot {
            source,
            kind: slot_kind,
            group,
            index,
            type_name,
            ..
        } in slots
        {
            let is_half =
                kind == DescriptorKind::CombinedImageSampler && slot_kind == SlotKind::Sampler;
            let number = source
                .filter(|_| element != ty)
                .map_or(String::new(), |source| format!("_{}", source[2]));
            let name = self.names.claim(
                &format!("{base}{number}{}", if is_half { "_sampler" } else { "" }),
                "resource",
            );
            let declaration = match &layout {
                Some(layout) => format!("var<{type_name}> {name}: {}", layout.name),
                None => format!("var {name}: {type_name}"),
            };
            self.declare(&format!("@group({group}) @binding({index}) {declaration};"));
            names[usize::from(slot_kind == SlotKind::Sampler)].push(name);
        }
        match layout {
            Some(layout) if element == ty => {
                _ = self
                    .places
                    .insert(global, Place::new(names[0].remove(0), layout))
            }
            Some(layout) => {
                self.blocks.insert(
                    global,
                    names[0]
                        .iter()
                        .map(|it| Place::new(it.clone(), layout.clone()))
                        .collect(),
                );
            }
            None => _ = self.handles.insert(global, names),
        }
        Ok(())
    }

    /// Gives a descriptor its bindings.
    fn add_slots(
        &mut self,
        kind: DescriptorKind,
        declared: Declared,
        bound: Bound,
        uses: Uses,
        filters: bool,
    ) -> Written<Vec<Slot>> {
        if uses.has(Uses::WRITE) && self.module.info.stage == Stage::Vertex {
            return self.lacks("writes to buffers or images in a vertex shader");
        }
        // A binding that a vertex shader sees must be read-only, and a fragment shader may share
        // it.
        let is_read_only = match self.module.info.stage {
            Stage::Vertex => true,
            Stage::Fragment if self.options.language == Language::Wgsl => {
                !declared.traits.has(Traits::WRITEONLY)
            }
            _ => declared.traits.has(Traits::READONLY),
        };
        let parts = match kind {
            DescriptorKind::UniformBuffer => {
                vec![SlotType::read_only(
                    SlotKind::UniformBuffer,
                    "uniform".to_owned(),
                )]
            }
            DescriptorKind::StorageBuffer => {
                let is_writable = !is_read_only || uses.has(Uses::WRITE);
                let access = if is_writable { "read_write" } else { "read" };
                vec![SlotType {
                    is_writable,
                    ..SlotType::read_only(SlotKind::StorageBuffer, format!("storage, {access}"))
                }]
            }
            _ => self.handle_types(declared, uses, is_read_only)?,
        };
        let Bound {
            set,
            binding,
            count,
        } = bound;
        let mut slots = Vec::new();
        for element in 0..count {
            for (half, ty) in (0..).zip(parts.clone()) {
                let index = u64::from(binding)
                    + u64::from(element * Slot::ELEMENT_STRIDE + half * Slot::SAMPLER_OFFSET);
                if index >= MOST_BINDINGS.into() {
                    return self.lacks(format_args!(
                        "binding {index}, which this descriptor would need: the limit is 999"
                    ));
                } else if self
                    .slots
                    .iter()
                    .chain(&slots)
                    .any(|it: &Slot| (it.group, it.index.into()) == (set, index))
                {
                    return self.refuse(format!(
                        "in WebGPU this would share binding {index} of set {set} with another"
                    ));
                }
                slots.push(Slot {
                    source: Some([set, binding, element]),
                    kind: ty.kind,
                    group: set,
                    index: index as u32,
                    type_name: ty.name,
                    is_writable: ty.is_writable,
                    is_write_only: ty.is_write_only,
                    compares: ty.compares,
                    image: ty.image,
                    filters: filters && matches!(ty.kind, SlotKind::Texture | SlotKind::Sampler),
                });
            }
        }
        self.slots.extend(slots.iter().cloned());
        Ok(slots)
    }
}
