//! Does for one wave of a vertex or fragment shader what a driver and the fixed-function hardware
//! would.

use std::collections::BTreeMap;

use shaderkiln_amd_emulator::texture::sampler_descriptor;
use shaderkiln_amd_emulator::{Export, Region, Stage, run_stage};
use shaderkiln_amdgpu::Lowered;
use shaderkiln_amdgpu::convention::{self, ADDRESS_HIGH, Input, descriptor_offset};
use shaderkiln_amdgpu::isa::{Chip, Generation, export};
use shaderkiln_ir::Module;
use shaderkiln_ir::info::DescriptorKind;
use shaderkiln_ir::spv::BuiltIn;

use super::reference::{Reference, Slot, buffers, push_constants};
use super::scene::{BASE_INSTANCE, BASE_VERTEX, INSTANCE, VERTICES, descriptor_id};

const PRIMITIVE_MASK: u32 = 0x7fff_0040;
const SCRATCH_ADDRESS: u64 = 0x7300_ffff_ff00;
const SCRATCH_OFFSET: u32 = 0x400;
/// The bytes of a vertex, in its buffer and in the attribute ring.
const VERTEX_BYTES: u32 = 32 * convention::ATTRIBUTE_STRIDE;
/// The wave's number in its workgroup, and the start of that in the attribute ring, in vertices.
const WAVE: u32 = 1;
const RING_START: u32 = 2;
const PRIMITIVES: u32 = 57;

/// What a wave sent on.
pub struct Outputs {
    pub values: BTreeMap<Slot, [Option<u32>; 64]>,
    /// The lanes of its last export of a position or a pixel.
    pub live: u64,
}

#[derive(Default)]
struct Memory(Vec<Region>);

impl Memory {
    fn add(&mut self, bytes: Vec<u8>) -> u64 {
        let address = u64::from(ADDRESS_HIGH) << 32 | (self.0.len() as u64 + 1) << 22;
        self.0.push((address, bytes));
        address
    }

    /// Adds a buffer, and gives its descriptor.
    fn buffer(&mut self, bytes: Vec<u8>, stride: u32) -> Vec<u32> {
        let (records, address) = (bytes.len() as u32 / stride.max(1), self.add(bytes));
        vec![
            address as u32,
            (address >> 32) as u32 & 0xffff | stride << 16,
            records,
            0,
        ]
    }
}

fn put(bytes: &mut Vec<u8>, offset: u32, words: &[u32]) {
    let range = offset as usize..offset as usize + 4 * words.len();
    bytes.resize(bytes.len().max(range.end), 0);
    bytes.splice(range, words.iter().flat_map(|word| word.to_le_bytes()));
}

fn descriptor_set(
    module: &Module,
    reference: &Reference,
    set: u32,
    memory: &mut Memory,
) -> Vec<u8> {
    let (interface, mut bytes) = (&module.info.interface, Vec::new());
    let place = |binding: u32, element: u32| {
        let (start, stride) = descriptor_offset(interface, set, binding);
        start + stride * element
    };
    for ([_, binding, element], contents) in buffers(module, reference.scene)
        .into_iter()
        .filter(|([own, ..], _)| *own == set)
    {
        put(
            &mut bytes,
            place(binding, element),
            &memory.buffer(contents, 0),
        );
    }
    for descriptor in interface
        .descriptors
        .iter()
        .filter(|descriptor| descriptor.set == set)
    {
        for element in 0..descriptor.count.unwrap_or(0) {
            let (id, place) = (
                descriptor_id(set, descriptor.binding, element),
                place(descriptor.binding, element),
            );
            reference
                .images
                .get(&id)
                .into_iter()
                .for_each(|image| put(&mut bytes, place, &image.descriptor()));
            match descriptor.kind {
                DescriptorKind::Sampler => put(&mut bytes, place, &sampler_descriptor(id)),
                DescriptorKind::CombinedImageSampler => put(
                    &mut bytes,
                    place + convention::COMBINED_SAMPLER,
                    &sampler_descriptor(id),
                ),
                _ => {}
            }
        }
    }
    bytes
}

/// The words of an input, in each lane.
fn input(
    input: Input,
    module: &Module,
    reference: &Reference,
    memory: &mut Memory,
) -> Result<Vec<[u32; 64]>, String> {
    let (scene, mut bytes) = (reference.scene, Vec::new());
    let lanes = |value: &dyn Fn(usize) -> u32| Ok(vec![std::array::from_fn(value)]);
    let uniform = match input {
        Input::RingTable => {
            put(
                &mut bytes,
                0,
                &[SCRATCH_ADDRESS as u32, (SCRATCH_ADDRESS >> 32) as u32],
            );
            let ring = memory.buffer(
                vec![0xff; (VERTEX_BYTES * (RING_START + 64 * (WAVE + 1))) as usize],
                VERTEX_BYTES,
            );
            put(&mut bytes, convention::ATTRIBUTE_RING, &ring);
            return Ok(vec![[memory.add(bytes) as u32; 64], [ADDRESS_HIGH; 64]]);
        }
        Input::DescriptorSet(set) => {
            let bytes = descriptor_set(module, reference, set, memory);
            memory.add(bytes) as u32
        }
        Input::PushConstants => memory.add(push_constants(module, scene)) as u32,
        Input::VertexBuffers => {
            let mut vertices = vec![0; (VERTEX_BYTES * (BASE_VERTEX + VERTICES)) as usize];
            for (vertex, (&word, &scalar)) in (BASE_VERTEX..BASE_VERTEX + VERTICES)
                .flat_map(|vertex| reference.inputs.iter().map(move |input| (vertex, input)))
            {
                put(
                    &mut vertices,
                    vertex * VERTEX_BYTES + 4 * word,
                    &[scene.vertex_word(scalar, word, vertex)],
                );
            }
            put(&mut bytes, 0, &memory.buffer(vertices, VERTEX_BYTES));
            memory.add(bytes) as u32
        }
        Input::WaveInfo => VERTICES | PRIMITIVES << 8 | WAVE << 24 | 2 << 28,
        Input::AttributeRingOffset => RING_START | 5 << 16,
        Input::BaseVertex => BASE_VERTEX,
        Input::BaseInstance => BASE_INSTANCE,
        Input::InstanceId => INSTANCE,
        Input::PrimitiveMask => PRIMITIVE_MASK,
        Input::ScratchOffset => SCRATCH_OFFSET,
        Input::Primitive | Input::VertexId => return lanes(&|lane| lane as u32),
        Input::FragCoord(axis) => {
            return lanes(&|lane| scene.position(axis.into(), lane).to_bits());
        }
        Input::FrontFace => {
            return lanes(&|lane| {
                if scene.faces_front(lane) {
                    1f32.to_bits()
                } else {
                    0
                }
            });
        }
        Input::Barycentrics { linear, at } => {
            return Ok([0, 1]
                .map(|axis| {
                    std::array::from_fn(|lane| scene.barycentrics(linear, at, lane)[axis].to_bits())
                })
                .into());
        }
        other => return Err(format!("the input {other:?} is not modelled")),
    };
    Ok(vec![[uniform; 64]])
}

/// Whether its vertex shaders export their primitives, and store their parameters in a ring.
fn is_ngg(chip: Chip) -> bool {
    matches!(chip.generation, Generation::Gfx11 | Generation::Gfx12)
}

/// Checks that the exports end as the hardware needs, and gives the lanes of the last.
fn check_ending(exports: &[Export], chip: Chip, is_vertex: bool) -> Result<u64, String> {
    let target = |export: &Export| export.instruction.fields.target;
    let main: Vec<&Export> = exports
        .iter()
        .filter(|export| target(export) < export::PARAMETER && target(export) != export::PRIMITIVE)
        .collect();
    let (last, others) = main
        .split_last()
        .ok_or("it exports neither a position nor a pixel")?;
    let fields = last.instruction.fields;
    let sends_primitives = |export: &Export| {
        let is_whole = (0..PRIMITIVES).all(|lane| export.values[0][lane as usize] == Some(lane));
        target(export) == export::PRIMITIVE && export.exec == (1 << PRIMITIVES) - 1 && is_whole
    };
    let rules = [
        (
            fields.done && !others.iter().any(|export| export.instruction.fields.done),
            "only the last export must be `done`",
        ),
        (
            is_vertex || fields.valid_mask || is_ngg(chip),
            "the last export lacks `vm`",
        ),
        (
            !is_vertex
                || (export::POSITION..)
                    .zip(&main)
                    .all(|(next, export)| target(export) == next),
            "positions are out of order",
        ),
        (
            !is_vertex || !is_ngg(chip) || exports.first().is_some_and(sends_primitives),
            "the primitives are not passed on",
        ),
    ];
    rules
        .iter()
        .find(|(holds, _)| !holds)
        .map_or(Ok(last.exec), |(_, rule)| Err(rule.to_string()))
}

/// gfx1100 sends both colours of an even pixel to one target, and both of its odd neighbour to the
/// next.
fn untangle_dual_sources(exports: &mut [Export]) {
    if let [.., even, odd] = exports
        && [&even, &odd].map(|export| export.instruction.fields.target)
            == [export::DUAL_SOURCE, export::DUAL_SOURCE + 1]
    {
        for (even, odd) in even.values.iter_mut().zip(&mut odd.values) {
            (0..64)
                .step_by(2)
                .for_each(|lane| std::mem::swap(&mut even[lane + 1], &mut odd[lane]));
        }
    }
}

/// What one channel of an export is. `has_miscellany` says whether the second position holds the
/// point size and layer.
fn slot(lowered: &Lowered, target: u8, channel: u32, has_miscellany: bool) -> Option<Slot> {
    let built_in = |names: &[BuiltIn]| {
        names
            .get(channel as usize)
            .map(|&name| Slot::BuiltIn(name, 0))
    };
    match target {
        export::PARAMETER.. => Some(Slot::Word(
            4 * lowered
                .linkage
                .parameters
                .get(usize::from(target - export::PARAMETER))?
                + channel,
        )),
        export::DUAL_SOURCE.. => Some(Slot::Word(
            4 * u32::from(target - export::DUAL_SOURCE) + channel,
        )),
        export::PRIMITIVE | export::NULL => None,
        export::POSITION => Some(Slot::BuiltIn(BuiltIn::Position, channel)),
        13 if has_miscellany => {
            built_in(&[BuiltIn::PointSize, BuiltIn::ViewportIndex, BuiltIn::Layer])
        }
        13.. => {
            let index = 4 * u32::from(target - 13 - u8::from(has_miscellany)) + channel;
            let culled = index.checked_sub(lowered.linkage.clip_distances);
            Some(
                culled.map_or(Slot::BuiltIn(BuiltIn::ClipDistance, index), |index| {
                    Slot::BuiltIn(BuiltIn::CullDistance, index)
                }),
            )
        }
        export::DEPTH => built_in(&[
            BuiltIn::FragDepth,
            BuiltIn::FragStencilRefEXT,
            BuiltIn::SampleMask,
        ]),
        _ => Some(Slot::Word(4 * u32::from(target) + channel)),
    }
}

/// Runs `code`, which has `vgprs` VGPRs and was lowered from `module`, on the scene of `reference`.
pub fn run(
    code: &[u8],
    vgprs: u32,
    lowered: &Lowered,
    module: &Module,
    reference: &Reference,
) -> Result<Outputs, String> {
    let (chip, scene, is_vertex) = (
        lowered.program.chip,
        reference.scene,
        module.info.stage == shaderkiln_ir::Stage::Vertex,
    );
    let (mut memory, mut registers) = (Memory::default(), Vec::new());
    for &(wanted, reg) in &lowered.convention.inputs {
        registers.extend(
            reg.indices()
                .zip(input(wanted, module, reference, &mut memory)?),
        );
    }
    let parameter = |attribute: u8, channel: u8, quad: usize| {
        let word = 4 * lowered.linkage.parameters.get(usize::from(attribute))? + u32::from(channel);
        Some(scene.parameter(*reference.inputs.get(&word)?, word, quad))
    };
    let exec = match (is_vertex, is_ngg(chip)) {
        // An NGG wave must work its lanes out for itself.
        (true, true) => 1,
        (true, false) => (1 << VERTICES) - 1,
        (false, _) => scene.coverage(),
    };
    let scratch = (
        lowered.scratch_bytes,
        SCRATCH_ADDRESS + u64::from(SCRATCH_OFFSET),
    );
    let stage = Stage {
        chip,
        code,
        vgprs,
        scratch,
        exec,
        registers,
        primitive_mask: PRIMITIVE_MASK,
        parameter: &parameter,
    };
    let mut exports = run_stage(&stage, &mut memory.0)?;
    untangle_dual_sources(&mut exports);

    let mut outputs = Outputs {
        values: BTreeMap::new(),
        live: check_ending(&exports, chip, is_vertex)?,
    };
    let has_miscellany = [BuiltIn::PointSize, BuiltIn::Layer]
        .iter()
        .any(|&name| reference.outputs.contains_key(&Slot::BuiltIn(name, 0)));
    for export in &exports {
        for (channel, values) in (0..).zip(export.values) {
            let values =
                std::array::from_fn(|lane| values[lane].filter(|_| export.exec >> lane & 1 == 1));
            outputs.values.extend(
                slot(
                    lowered,
                    export.instruction.fields.target,
                    channel,
                    has_miscellany,
                )
                .map(|slot| (slot, values)),
            );
        }
    }
    if is_vertex && is_ngg(chip) {
        let ring = memory.0[0].1.as_chunks().0;
        for (index, channel) in (0..lowered.linkage.parameters.len())
            .flat_map(|index| (0..4).map(move |channel| (index, channel)))
        {
            let word = |lane: usize| {
                ((RING_START + 64 * WAVE) as usize + lane) * VERTEX_BYTES as usize / 4
                    + 4 * index
                    + channel
            };
            let slot = Slot::Word(4 * lowered.linkage.parameters[index] + channel as u32);
            outputs.values.insert(
                slot,
                std::array::from_fn(|lane| Some(u32::from_le_bytes(ring[word(lane)]))),
            );
        }
    }
    Ok(outputs)
}
