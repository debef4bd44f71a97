//! What only OpenGL has (`GL_ARB_gl_spirv`): uniforms outside blocks, and atomic counters.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Contents;
use shaderkiln_front::tree::{Var, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::Type;
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::{Loc, Remedy};
use shaderkiln_ir::spv::{Decoration, StorageClass};

use crate::language::Context;
use crate::syntax::layout::Layout;

/// The bytes of one counter.
const COUNTER_SIZE: u32 = 4;

/// Numbers that declarations take in runs, such as locations or bytes.
#[derive(Default)]
struct Runs {
    /// Each run's end and its declaration, by its start.
    taken: std::collections::BTreeMap<u64, (u64, Loc)>,
}

impl Runs {
    /// The end and the declaration of a run that overlaps `count` numbers from `first`.
    fn clash(&self, first: u64, count: u64) -> Option<(u64, Loc)> {
        let (_, &(end, loc)) = self.taken.range(..first + count).next_back()?;
        (end > first).then_some((end, loc))
    }

    fn take(&mut self, first: u64, count: u64, loc: Loc) {
        self.taken.insert(first, (first + count, loc));
    }
}

/// The counters of one binding.
#[derive(Default)]
struct CounterBuffer {
    next_offset: u32,
    bytes: Runs,
}

/// The atomic counters of a shader.
#[derive(Default)]
pub(crate) struct Counters {
    buffers: Map<u32, CounterBuffer>,
}

impl Counters {
    /// Takes the `binding` and `offset` of a counter, or of `uniform atomic_uint;`, which only sets
    /// where the next counter of its binding goes (GLSL 4.60, section 4.4.6).
    pub(crate) fn take_counter_place(
        &mut self,
        cx: &mut Context,
        layout: &mut Layout,
        loc: Loc,
    ) -> Checked<(u32, u32)> {
        let binding = match layout.take_value("binding") {
            Some(binding) => binding,
            None if cx.language.options.auto_bind_uniforms => 0,
            None => refuse!(loc, "an atomic counter needs `layout(binding = N)`"),
        };
        let buffer = self.buffers.get_or_default(binding);
        if let Some(item) = layout.take("offset") {
            if item.value % COUNTER_SIZE != 0 {
                refuse!(item.loc, "a counter's offset must be a multiple of 4");
            }
            buffer.next_offset = item.value;
        }
        Ok((binding, buffer.next_offset))
    }

    /// Places an atomic counter, which in SPIR-V is a `uint` in a storage class of its own.
    pub(super) fn counter(
        &mut self,
        cx: &mut Context,
        layout: &mut Layout,
        variable: &mut Var,
    ) -> Checked<()> {
        let loc = variable.loc;
        if cx.contents(variable.ty).has(Contents::UNSIZED) {
            refuse!(loc, "an array of atomic counters needs a size");
        }
        let (binding, offset) = self.take_counter_place(cx, layout, loc)?;
        let size = cx.element_count(variable.ty) * u64::from(COUNTER_SIZE);
        let buffer = self.buffers.get_or_default(binding);
        if let Some((_, earlier)) = buffer.bytes.clash(offset.into(), size) {
            let fault = fault!(loc, "this counter overlaps another of binding {binding}");
            return Err(fault.label(earlier, "the other is here"));
        }
        let Ok(end) = u32::try_from(u64::from(offset) + size) else {
            refuse!(loc, "this counter's offset is too large");
        };
        buffer.bytes.take(offset.into(), size, loc);
        buffer.next_offset = end;
        variable.storage = StorageClass::AtomicCounter;
        variable.laid_out = Some(Type::U32);
        variable.qualifiers.binding = Some(binding);
        let offset = (Decoration::Offset, vec![cx.module.literal(offset)]);
        variable.qualifiers.decorations.push(offset);
        Ok(())
    }
}

/// Each element and member takes a location, and so does a whole matrix (section 4.4.3).
fn uniform_location_count(cx: &mut Context, ty: Type, known: &mut Map<Type, u64>) -> u64 {
    let element = cx.module.types.without_arrays(ty);
    if !known.contains_key(&element) {
        let mut sum = 0u64;
        for index in 0..cx.module.types.members(element).len() {
            let member = cx.module.types.members(element)[index].ty;
            sum += uniform_location_count(cx, member, known);
        }
        known.insert(element, sum.max(1));
    }
    cx.element_count(ty) * known[&element]
}

/// Checks the locations of the uniforms outside blocks, and gives free ones to those that have
/// none. SPIR-V need not keep names, so the location is how a program finds a uniform.
pub(super) fn assign_uniform_locations(cx: &mut Context) -> Checked<()> {
    let is_loose = |id: &VarId| cx.tree[*id].storage == StorageClass::UniformConstant;
    let uniforms = cx.tree.globals.iter().copied().filter(is_loose);
    let (placed, unplaced): (Vec<VarId>, Vec<VarId>) =
        uniforms.partition(|&id| cx.tree[id].qualifiers.location.is_some());
    let mut locations = Runs::default();
    let mut counts = Map::default();
    let mut next = 0;
    for id in placed.into_iter().chain(unplaced) {
        let Var { ty, loc, .. } = cx.tree[id];
        let count = uniform_location_count(cx, ty, &mut counts);
        let first = match cx.tree[id].qualifiers.location {
            Some(location) => location.into(),
            None if cx.language.options.auto_map_locations => {
                while let Some((end, _)) = locations.clash(next, count) {
                    next = end;
                }
                next
            }
            // A sampler or an image can be reached by its binding.
            None if cx
                .module
                .types
                .is_handle(cx.module.types.without_arrays(ty)) =>
            {
                continue;
            }
            None => {
                return Err(fault!(loc, "this uniform has no location")
                    .help("add `layout(location = N)`")
                    .remedy(Remedy::AutomaticLocations));
            }
        };
        if let Some((_, earlier)) = locations.clash(first, count) {
            let fault = fault!(loc, "this uniform's locations are already in use");
            return Err(fault.label(earlier, "they are used here"));
        }
        if first + count > i32::MAX as u64 {
            refuse!(loc, "this uniform's location is too large");
        }
        locations.take(first, count, loc);
        cx.tree[id].qualifiers.location = Some(first as u32);
    }
    Ok(())
}
