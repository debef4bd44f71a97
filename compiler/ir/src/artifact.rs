//! What a back end other than the SPIR-V writer gives, and how its kernels take their arguments.

pub use shaderkiln_info::SlotKind;
use shaderkiln_info::argument_block::{self, offset_after};

use crate::info::{DescriptorKind, Interface};

/// A shader's code for one target.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Artifact {
    /// A code object, machine code or text.
    pub bytes: Vec<u8>,
    /// Figures by name, as in a statistics file: less is better, unless the name starts with `+`.
    pub statistics: Vec<(String, u32)>,
    /// How a kernel takes its arguments. `None` for code that is not a kernel.
    pub arguments: Option<Arguments>,
    /// The invocations in a subgroup, where the code fixes that.
    pub subgroup_size: Option<u32>,
    /// Where each resource is bound, in a language whose bindings are not Vulkan's.
    pub slots: Vec<Slot>,
}

/// Where one buffer, texture or sampler is bound in WGSL, MSL or HLSL.
#[derive(Clone, PartialEq, Debug)]
pub struct Slot {
    /// The set, binding and element of the descriptor that it stands for, if there is one.
    pub source: Option<[u32; 3]>,
    /// What is bound there.
    pub kind: SlotKind,
    /// Its group or space.
    pub group: u32,
    /// Its binding, index or register.
    pub index: u32,
    /// In WGSL, the type of a texture or sampler, or a buffer's address space and access.
    pub type_name: String,
    /// For a texture, that the code may filter it. For a sampler, that every texture it meets can
    /// be filtered.
    pub filters: bool,
    /// Whether the shader may write what is bound there.
    pub is_writable: bool,
    /// Whether it may only write it.
    pub is_write_only: bool,
    /// Whether it is a sampler that compares.
    pub compares: bool,
    /// A texture's type, which is a shadow one if it holds depths, and a storage image's format.
    pub image: Option<(crate::Image, Option<crate::spv::ImageFormat>)>,
}

impl Slot {
    /// In WGSL, how far apart the bindings of an array's elements are. The run-time crate promises
    /// this.
    pub const ELEMENT_STRIDE: u32 = 20;
    /// How far the sampler of a combined one is past its texture, likewise.
    pub const SAMPLER_OFFSET: u32 = 500;

    /// A slot for something that is no descriptor in the source.
    pub fn without_source(kind: SlotKind, group: u32, index: u32) -> Slot {
        Slot {
            source: None,
            kind,
            group,
            index,
            type_name: String::new(),
            filters: false,
            is_writable: false,
            is_write_only: false,
            compares: false,
            image: None,
        }
    }
}

/// What a native kernel takes in its [`argument_block`].
///
/// It follows from what the source declares, so it is the same for every target and at every
/// optimisation level.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Arguments {
    /// Every uniform and storage buffer, ordered by set, binding and element. Blocks that share a
    /// binding share these.
    pub buffers: Vec<BufferArgument>,
    /// Where the push constants start.
    pub push_constants: u32,
    /// The size of the whole block: a multiple of 16.
    pub size: u32,
}

/// The place of one buffer in [`Arguments`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BufferArgument {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding.
    pub binding: u32,
    /// Its index in an array of blocks.
    pub element: u32,
    /// Where its address lies. Its size follows.
    pub offset: u32,
}

impl Arguments {
    /// Where the number of workgroups lies.
    pub const WORKGROUP_COUNT: u32 = argument_block::WORKGROUP_COUNT;
    /// The bytes that each buffer takes.
    pub const BUFFER_SIZE: u32 = argument_block::BUFFER_SIZE;
    const MOST_BYTES: u32 = argument_block::MOST_BYTES;

    /// The arguments of a shader that declares `interface`, or why it can have none.
    pub fn of(interface: &Interface) -> Result<Arguments, String> {
        let too_many = || {
            format!(
                "its buffers and push constants need over {} bytes of arguments",
                Self::MOST_BYTES
            )
        };
        let mut buffers = Vec::new();
        let mut seen = crate::lean::Set::default();
        for descriptor in &interface.descriptors {
            if matches!(
                descriptor.kind,
                DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer
            ) {
                let unsized_array =
                    || format!("the array of blocks `{}` has no size", descriptor.name);
                let count = descriptor.count.ok_or_else(unsized_array)?;
                if buffers.len().max(count as usize)
                    > (Self::MOST_BYTES / Self::BUFFER_SIZE) as usize
                {
                    return Err(too_many());
                }
                for element in 0..count {
                    if seen.insert((descriptor.set, descriptor.binding, element)) {
                        buffers.push(BufferArgument {
                            set: descriptor.set,
                            binding: descriptor.binding,
                            element,
                            offset: 0,
                        });
                    }
                }
            }
        }
        // The elements of one binding came in order, and the sort keeps that.
        crate::lean::sort_by_number(&mut buffers, &|it| {
            u64::from(it.set) << 32 | u64::from(it.binding)
        });
        for (index, buffer) in buffers.iter_mut().enumerate() {
            buffer.offset = offset_after(index);
        }
        let push_constants = offset_after(buffers.len());
        let pushed = interface
            .push_constants
            .map_or(0, |range| u64::from(range.offset) + u64::from(range.size));
        let size = (u64::from(push_constants) + pushed).next_multiple_of(16);
        if size > Self::MOST_BYTES.into() {
            return Err(too_many());
        }
        Ok(Arguments {
            buffers,
            push_constants,
            size: size as u32,
        })
    }

    /// Where the first element of a binding lies. The others follow it.
    pub fn offset_of(&self, set: u32, binding: u32) -> Option<u32> {
        self.buffers
            .iter()
            .find(|buffer| (buffer.set, buffer.binding) == (set, binding))
            .map(|buffer| buffer.offset)
    }
}
