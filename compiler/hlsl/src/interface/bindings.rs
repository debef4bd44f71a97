//! Gives each resource its set and binding, as DXC does ("HLSL register and Vulkan binding" in its
//! `SPIR-V.rst`).

use rustc_hash::{FxHashMap, FxHashSet};
use shaderkiln_front::fault::Checked;
use shaderkiln_front::limits;
use shaderkiln_front::tree::{FuncId, Stmt};
use shaderkiln_ir::spv::{BuiltIn, Dim, ExecutionMode, Opcode, StorageClass};
use shaderkiln_ir::{Stage, Type};

use super::heaps::Heap;
use super::resources::Resource;
use crate::check::Checker;

/// Where a resource is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub set: u32,
    /// `None` until one has been chosen.
    pub binding: Option<u32>,
}

/// The bindings that are in use.
#[derive(Default)]
struct Taken {
    slots: FxHashSet<(u32, u32)>,
    /// For a set, a first binding and a count, where the last search from there ended.
    searched: FxHashMap<(u32, u32, u32), u32>,
}

impl Taken {
    /// Takes the first free `count` bindings in a row, and gives the lowest.
    fn next(&mut self, set: u32, first: u32, count: u32) -> u32 {
        let binding = self.searched.entry((set, first, count)).or_insert(first);
        let run = |start: u32| (0..count).map(move |step| (set, start.wrapping_add(step)));
        while run(*binding).any(|slot| self.slots.contains(&slot)) {
            *binding = binding.wrapping_add(1);
        }
        self.slots.extend(run(*binding));
        *binding
    }
}

impl Checker<'_> {
    fn shift(&self, class: char, space: u32) -> u32 {
        let mut shifts = self.options.shifts.iter().rev();
        shifts
            .find(|it| it.class == class && it.space.is_none_or(|only| only == space))
            .map_or(0, |it| it.amount)
    }

    /// How many bindings `resource` keeps from others. In a source that has a struct of resources,
    /// DXC counts one for each element of every array.
    fn width(&self, resource: &Resource) -> u32 {
        match self.types.as_array(resource.ty) {
            Some((_, Some(length))) if self.resources.has_bundles => length.min(limits::PARTS),
            _ => 1,
        }
    }

    /// What the source and the options say of the place of the resource `index`.
    pub(super) fn stated_place(&self, index: usize) -> Checked<Place> {
        let resource = &self.resources.list[index];
        if let (Some(owner), None) = (resource.counts_for, resource.heap) {
            let binding = self.resources.list[owner].stated_counter;
            if binding.is_none() && !self.options.bound_registers.is_empty() {
                refuse!(
                    self.cx.tree[resource.variable].loc,
                    "with `-fvk-bind-register`, a buffer's counter needs `vk::counter_binding`"
                );
            }
            return Ok(Place {
                binding,
                ..self.stated_place(owner)?
            });
        }
        let options = self.options;
        let slot = resource.register.and_then(|it| it.slot);
        let space = resource
            .register
            .and_then(|it| it.space)
            .unwrap_or(options.default_set);
        let needs_entry = resource.class.is_some() && !options.bound_registers.is_empty();
        let mut entries = options.bound_registers.iter();
        let entry = entries.find(|it| Some(it.slot) == slot && it.space == space);
        let (set, binding) = match (entry, resource.stated, slot) {
            (Some(entry), ..) => (entry.set, Some(entry.binding)),
            (None, Some((binding, set)), None) => {
                (set.unwrap_or(options.default_set), Some(binding))
            }
            _ if needs_entry => refuse!(
                self.cx.tree[resource.variable].loc,
                "with `-fvk-bind-register`, each resource needs a register that the flags bind, and the globals and each heap need their own flags"
            ),
            (_, Some((binding, set)), _) => (set.unwrap_or(options.default_set), Some(binding)),
            (_, _, Some((class, number))) => {
                let class = if resource.is_combined { 't' } else { class };
                (space, Some(number.saturating_add(self.shift(class, space))))
            }
            _ => (space, None),
        };
        Ok(Place { set, binding })
    }

    /// Stated bindings come first. The rest take the lowest free ones, in order of declaration, and
    /// then the heaps do. A resource takes its binding whether or not it is used.
    pub fn finish_resources(&mut self) -> Checked<()> {
        let list = &self.resources.list;
        let mut taken = Taken::default();
        let mut sets = Vec::new();
        let mut bindings = Vec::new();
        for (index, resource) in list.iter().enumerate() {
            let Place { set, binding } = self.stated_place(index)?;
            if let Some(first) = binding.filter(|_| resource.class.is_some()) {
                let steps = 0..self.width(resource);
                taken
                    .slots
                    .extend(steps.map(|step| (set, first.wrapping_add(step))));
            }
            sets.push(set);
            bindings.push(binding);
        }
        for (index, resource) in list.iter().enumerate() {
            if let (Some(class), None, None) = (resource.class, bindings[index], resource.heap) {
                let first = if self.options.shifts_unregistered && resource.counts_for.is_none() {
                    self.shift(class, sets[index])
                } else {
                    0
                };
                let lowest = taken.next(sets[index], first, resource.run.max(self.width(resource)));
                for step in 0..resource.run {
                    bindings[index + step as usize] = Some(lowest.wrapping_add(step));
                }
            }
        }
        for heap in [Heap::Resources, Heap::Samplers, Heap::Counters] {
            let mut shared = None;
            for index in (0..list.len())
                .filter(|&index| list[index].heap == Some(heap) && list[index].stated.is_none())
            {
                bindings[index] =
                    Some(*shared.get_or_insert_with(|| taken.next(sets[index], 0, 1)));
            }
        }
        let mut has_push_constants = false;
        for (index, resource) in list.iter().enumerate() {
            let texture = self.texture(self.types.without_arrays(resource.ty));
            let is_attachment = texture.is_some_and(|it| it.0.dim == Dim::SubpassData);
            let is_pixel_shader = self.stage() == Stage::Fragment;
            let variable = &mut self.cx.tree[resource.variable];
            let is_valid =
                !is_attachment || is_pixel_shader && variable.qualifiers.input_attachment.is_some();
            if is_attachment && variable.live && variable.qualifiers.input_attachment.is_none() {
                refuse!(
                    variable.loc,
                    "a `SubpassInput` needs `vk::input_attachment_index`"
                );
            }
            let is_kept = match resource.class {
                Some(_) => {
                    is_valid && (self.options.keeps_unused_resources || self.options.is_header())
                }
                None => variable.storage == StorageClass::PushConstant && self.options.is_header(),
            };
            // One file may hold the resources of several entry points, and those may overlap.
            variable.is_stand_in = !variable.live && !is_kept;
            if resource.class.is_some() {
                variable.qualifiers.set = Some(sets[index]);
                variable.qualifiers.binding = bindings[index];
            }
            if variable.storage == StorageClass::PushConstant
                && std::mem::replace(&mut has_push_constants, true)
            {
                refuse!(
                    variable.loc,
                    "a source can have only one block of push constants"
                );
            }
        }
        for variable in &mut self.cx.tree.variables {
            variable.is_stand_in |= !variable.live
                && matches!(
                    variable.storage,
                    StorageClass::Workgroup | StorageClass::Private
                );
        }
        Ok(())
    }

    /// If the shader uses a rasteriser-ordered view, makes all of `main` a critical section.
    pub fn order_pixels(&mut self, main: FuncId) {
        let is_ordered = |ty| {
            self.types
                .as_object(self.types.without_arrays(ty))
                .is_some_and(|it| it.is_ordered)
        };
        if self.stage() != Stage::Fragment
            || !self
                .resources
                .list
                .iter()
                .any(|it| is_ordered(it.ty) && self.cx.tree[it.variable].live)
        {
            return;
        }
        let reads = |builtin| {
            self.pipeline
                .builtins
                .contains_key(&(StorageClass::Input, builtin))
        };
        self.cx.add_mode(if reads(BuiltIn::SampleId) {
            ExecutionMode::SampleInterlockOrderedEXT
        } else if reads(BuiltIn::ShadingRateKHR) {
            ExecutionMode::ShadingRateInterlockOrderedEXT
        } else {
            ExecutionMode::PixelInterlockOrderedEXT
        });
        let [begin, end] = [
            Opcode::BeginInvocationInterlockEXT,
            Opcode::EndInvocationInterlockEXT,
        ]
        .map(|it| Stmt::Expr(self.cx.generic(it, Type::VOID, &[])));
        self.cx.tree.prologue.insert(0, begin);
        self.cx.tree[main].body.get_or_insert_default().push(end);
    }
}
