//! What a shader finds in its registers when it starts, and where graphics stages find everything
//! else.
//!
//! Kernels follow [`object::Inputs`]. Vertex and fragment stages follow RADV, Mesa's Vulkan
//! driver, with waves of 64, and with the pipeline state that a driver would know fixed as follows.
//!
//! | What | Where |
//! | --- | --- |
//! | Descriptors | In their set's memory, at [`descriptor_offset`] |
//! | Vertex attributes | In one buffer, as 32-bit components, at 16 times their location |
//! | Positions | Exported in order: the position; point size, layer and viewport if written; clip, then cull distances |
//! | Colours | Exported as 32-bit components, to the target of their location plus their index; from RDNA 3 on, two sources go to [`DUAL_SOURCE`](crate::isa::export::DUAL_SOURCE) |
//! | Depth, stencil, sample mask | The first three components of the depth export |
//! | Multisampled images | Have no FMASK |
//!
//! A vertex shader for RDNA 3 or 4, which have only the NGG pipeline, passes its primitives through, and
//! stores its parameters in the attribute ring.

use shaderkiln_ir::Stage;
use shaderkiln_ir::info::{DescriptorKind, Interface};

use crate::isa::{Chip, Generation, Instruction, Opcode, Reg};
use crate::object;

/// The high half of the addresses that arrive as 32 bits.
pub const ADDRESS_HIGH: u32 = 0xffff_8000;
/// Where the attribute ring's descriptor lies in the [`Input::RingTable`].
pub const ATTRIBUTE_RING: u32 = 0xa0;
/// Where the sampler lies in the descriptor of a combined image and sampler.
pub const COMBINED_SAMPLER: u32 = 80;
/// The bytes that each location takes in a vertex.
pub const ATTRIBUTE_STRIDE: u32 = 16;
/// The descriptors that an array of no declared size has room for.
const UNSIZED_ARRAY: u32 = 1024;

/// The locations of the built-in values that reach a fragment shader as parameters.
#[allow(missing_docs)]
pub mod location {
    pub const POINT_COORD: u32 = 1 << 16;
    pub const PRIMITIVE_ID: u32 = POINT_COORD + 1;
    pub const LAYER: u32 = POINT_COORD + 2;
    pub const VIEWPORT: u32 = POINT_COORD + 3;
    /// The first of 2.
    pub const CLIP_DISTANCES: u32 = POINT_COORD + 4;
    /// The first of 2.
    pub const CULL_DISTANCES: u32 = POINT_COORD + 6;
}

/// Where in a pixel an input is interpolated, in the hardware's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[allow(missing_docs)]
pub enum Sampling {
    Sample,
    Centre,
    Centroid,
}

/// Something that the hardware puts in registers. Those that a stage uses arrive in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Input {
    /// The 64-bit address of a kernel's arguments.
    Arguments,
    /// One component of a kernel's workgroup id.
    WorkgroupId(u8),
    /// The 64-bit address of the driver's table, which opens with the address of private memory.
    RingTable,
    /// With NGG, a wave's vertices in bits 0 to 7, its primitives in 8 to 15, and its number in
    /// 24 to 27.
    WaveInfo,
    /// With NGG, in its low 15 bits, where the workgroup's part of the attribute ring starts, in
    /// units of 512 bytes.
    AttributeRingOffset,
    /// The low half of the address of a set's descriptors.
    DescriptorSet(u32),
    /// The low half of the address of the push constants.
    PushConstants,
    /// The low half of the address of the vertex buffer's descriptor.
    VertexBuffers,
    /// The draw's first vertex.
    BaseVertex,
    /// The draw's number.
    DrawIndex,
    /// The draw's first instance.
    BaseInstance,
    /// The view being drawn.
    ViewIndex,
    /// What interpolation needs in M0. If its top bit is set, the centroid is the centre.
    PrimitiveMask,
    /// Where the wave's private memory starts, past the address in the ring table.
    ScratchOffset,

    /// One component of a kernel's local id. This and the rest are VGPRs.
    LocalId(u8),
    /// On gfx1100, all three, in 10 bits each.
    LocalIds,
    /// With NGG, the indices of the lane's primitive, ready to export.
    Primitive,
    /// The vertex's index, less the base.
    VertexId,
    /// The instance's index, less the base.
    InstanceId,
    /// The two weights that interpolate an input.
    Barycentrics {
        /// Without correction for perspective.
        linear: bool,
        /// The point that they are for.
        at: Sampling,
    },
    /// One component of the fragment's position. The last is w, not its reciprocal.
    FragCoord(u8),
    /// Not zero if the primitive faces the front.
    FrontFace,
    /// The sample's number, in bits 8 to 11.
    Ancillary,
    /// The samples that the fragment covers.
    SampleCoverage,
}

impl Input {
    /// Whether it is in VGPRs.
    pub fn is_vector(self) -> bool {
        self >= Input::LocalId(0)
    }

    /// How many registers it takes.
    pub fn registers(self) -> u8 {
        1 + u8::from(matches!(
            self,
            Input::Arguments | Input::RingTable | Input::Barycentrics { .. }
        ))
    }
}

/// How a graphics stage meets its neighbour.
#[derive(Clone, Debug, Default)]
pub struct Linkage {
    /// The location of each parameter that a vertex shader exports, or of each attribute that a
    /// fragment shader reads.
    pub parameters: Vec<u32>,
    /// How many of the exported distances are for clipping. Those for culling follow them.
    pub clip_distances: u32,
}

/// The registers that a shader starts with.
#[derive(Clone, Debug)]
pub struct Convention {
    /// Each input with its registers, SGPRs first.
    pub inputs: Vec<(Input, Reg)>,
    /// For a kernel, what its descriptor must ask for.
    pub kernel: Option<object::Inputs>,
}

impl Convention {
    /// The convention of a shader that reads `used`, and perhaps has private memory.
    pub(crate) fn new(chip: Chip, stage: Stage, used: &[Input], scratch: bool) -> Convention {
        let mut wanted = used.to_vec();
        if stage == Stage::Fragment {
            // The hardware always gives some weights, and w only with those for perspective.
            let has_weights = |allowed: &[bool]| {
                used.iter().any(|input| matches!(input, Input::Barycentrics { linear, .. } if allowed.contains(linear)))
            };
            if !has_weights(&[false, !used.contains(&Input::FragCoord(3))]) {
                wanted.push(Input::Barycentrics {
                    linear: false,
                    at: Sampling::Centre,
                });
            }
            wanted.push(Input::PrimitiveMask);
        }
        if stage != Stage::Compute {
            wanted.push(Input::RingTable);
            wanted
                .extend((scratch && !chip.has_architected_scratch).then_some(Input::ScratchOffset));
        }
        wanted.sort_unstable();
        wanted.dedup();

        let kernel = (stage == Stage::Compute).then(|| object::Inputs {
            workgroup_ids: [0, 1, 2].map(|axis| used.contains(&Input::WorkgroupId(axis))),
            local_ids: match used.contains(&Input::LocalIds) {
                true => 3,
                false => (1..3)
                    .rfind(|&axis| used.contains(&Input::LocalId(axis)))
                    .map_or(1, |axis| u32::from(axis) + 1),
            },
            scratch,
        });
        let layout = kernel.map(|inputs| inputs.layout(chip, chip.compute_wave_size));
        let is_ngg = stage == Stage::Vertex && chip.needs_ngg;
        let [vertex_id, instance_id] = match chip.generation {
            Generation::Gfx9 | Generation::Gfx9_4 => [0, 1],
            Generation::Gfx10_3 => [0, 3],
            Generation::Gfx11 => [5, 8],
            Generation::Gfx12 => [3, 4],
        };
        let mut next = [if is_ngg { 8 } else { 2 }, Reg::FIRST_VGPR];
        let place = |input: Input| {
            let vgpr = |number: u16| Some(Reg::FIRST_VGPR + number);
            let fixed = match input {
                Input::Arguments | Input::RingTable => Some(0),
                Input::WorkgroupId(axis) => layout
                    .and_then(|at| at.workgroup_ids[usize::from(axis)])
                    .map(|reg| reg.index),
                Input::WaveInfo => Some(3),
                Input::AttributeRingOffset => Some(5),
                Input::LocalId(axis) => vgpr(axis.into()),
                Input::VertexId => vgpr(vertex_id),
                Input::InstanceId => vgpr(instance_id),
                _ => None,
            };
            let next = &mut next[usize::from(input.is_vector())];
            let count = input.registers();
            (
                input,
                Reg {
                    index: fixed
                        .unwrap_or_else(|| std::mem::replace(next, *next + u16::from(count))),
                    count,
                },
            )
        };
        Convention {
            inputs: wanted.into_iter().map(place).collect(),
            kernel,
        }
    }

    /// Where `input` arrives, if it does.
    pub fn register(&self, input: Input) -> Option<Reg> {
        self.inputs
            .iter()
            .find(|(known, _)| *known == input)
            .map(|&(_, reg)| reg)
    }

    /// What must run first, for private memory to work and the inputs to be in their places.
    pub(crate) fn prologue(&self, chip: Chip) -> Vec<Instruction> {
        let inputs = self.kernel.unwrap_or(object::Inputs {
            workgroup_ids: [false; 3],
            local_ids: 1,
            scratch: false,
        });
        let mut layout = inputs.layout(chip, chip.compute_wave_size);
        let mut code = Vec::new();
        if let Some((table, offset)) = self
            .register(Input::RingTable)
            .zip(self.register(Input::ScratchOffset))
        {
            code.push(Instruction::new(
                Opcode::s_load_b64,
                &[table],
                &[table.into()],
            ));
            layout.scratch = Some((table, offset));
        }
        code.extend(object::scratch_setup(chip, &layout));
        code.extend(object::workgroup_id_setup(chip, &layout));
        code
    }
}

/// The bytes that one descriptor takes in its set.
pub fn descriptor_size(kind: DescriptorKind) -> u32 {
    match kind {
        DescriptorKind::CombinedImageSampler => 96,
        DescriptorKind::SampledImage | DescriptorKind::InputAttachment => 64,
        DescriptorKind::StorageImage => 32,
        _ => 16,
    }
}

/// Where a binding's descriptors start in their set, and the bytes between them. Bindings lie in
/// order; those of images are aligned to 32. Where variables share a binding, it has room for the
/// largest.
pub fn descriptor_offset(interface: &Interface, set: u32, binding: u32) -> (u32, u32) {
    let mut bindings = std::collections::BTreeMap::new();
    for descriptor in interface
        .descriptors
        .iter()
        .filter(|found| found.set == set && found.binding <= binding)
    {
        let (size, count) = bindings.entry(descriptor.binding).or_insert((0, 0));
        *size = descriptor_size(descriptor.kind).max(*size);
        *count = descriptor.count.unwrap_or(UNSIZED_ARRAY).max(*count);
    }
    let mut start = 0;
    let mut end = 0u64;
    let mut stride = 16;
    for (size, count) in bindings.into_values() {
        start = end.next_multiple_of(size.min(32).into());
        stride = size;
        end = start + u64::from(size) * u64::from(count);
    }
    (start.min(u32::MAX.into()) as u32, stride)
}
