//! The *context*: the memory of one thread, whose address is the only argument of the code.
//!
//! The code runs a row of workgroups. It returns zero, or one more than the number of a fault.
//! Whoever calls it fills in the places named here and the image's data. The rest is the code's
//! own, and may hold anything.

use shaderkiln_info::argument_block::{DeviceBuffer, pack};

use crate::{Compiled, Image};

/// What a context's address must be a multiple of.
pub const ALIGNMENT: usize = 64;

/// The bytes after a buffer that must be readable. A load of part of a word, or of part of four
/// words, reads them all and drops the rest.
pub const PADDING: usize = 8;

/// Where the id of the first workgroup lies, as three words. The code advances the first.
pub const WORKGROUP: u32 = 0;
/// Where the first of those words stops. It is greater than it starts.
pub const ROW_END: u32 = 12;
/// Where the address of the [`BufferTable`] lies.
pub const BUFFERS: u32 = 16;
/// Where one less than the number of its entries lies.
pub const BUFFER_MASK: u32 = 24;
/// Where the kernel's argument block starts.
pub const ARGUMENTS: u32 = 64;

/// A buffer that the code may reach. A shader's address has its `id` as the high word, and an
/// offset as the low.
#[derive(Clone, Copy, Default, Debug)]
#[repr(C)]
pub struct Buffer {
    /// Where it really lies: at a multiple of 8, and followed by [`PADDING`].
    pub start: u64,
    /// Its bytes.
    pub size: u32,
    /// Not zero, and no other buffer's.
    pub id: u32,
}

/// Buffers by the low bits of their ids, so that the code finds one with no search.
pub struct BufferTable(Vec<Buffer>);

impl BufferTable {
    /// The shortest table in which no two of `buffers` want one entry.
    pub fn new(buffers: &[Buffer]) -> BufferTable {
        let mut length = buffers.len().next_power_of_two();
        loop {
            let mut entries = vec![Buffer::default(); length];
            let place = |buffer: &Buffer| {
                let entry = &mut entries[buffer.id as usize % length];
                [0, buffer.id].contains(&std::mem::replace(entry, *buffer).id)
            };
            if buffers.iter().all(place) {
                return BufferTable(entries);
            }
            length *= 2;
        }
    }

    /// Its entries, whose number is a power of two.
    pub fn entries(&self) -> &[Buffer] {
        &self.0
    }
}

/// What all the workgroups of a dispatch are given.
pub struct Arguments<'a> {
    /// The number of workgroups.
    pub workgroups: [u32; 3],
    /// The buffer at a set, a binding and an element.
    pub bound: &'a (dyn Fn([u32; 3]) -> Option<Buffer> + Sync),
    /// The push constants.
    pub push_constants: &'a [u8],
    /// Every buffer that the shader may reach.
    pub buffers: &'a BufferTable,
}

/// Writes `bytes` at a place in `context`.
pub fn put(context: &mut [u8], place: u32, bytes: &[u8]) {
    context[place as usize..][..bytes.len()].copy_from_slice(bytes);
}

/// Fills in all of a `context` of zeros but its row. The code will see the entries of the buffer
/// table at `table_address`.
pub fn prepare(
    context: &mut [u8],
    compiled: &Compiled,
    image: &Image,
    arguments: &Arguments<'_>,
    table_address: u64,
) {
    let mask = arguments.buffers.entries().len() as u32 - 1;
    put(context, BUFFERS, &table_address.to_le_bytes());
    put(context, BUFFER_MASK, &mask.to_le_bytes());
    put(context, image.data_start, &image.data);
    let buffers = compiled.bindings.iter().map(|&binding| {
        let buffer = (arguments.bound)(binding).unwrap_or_default();
        DeviceBuffer {
            address: u64::from(buffer.id) << 32,
            size: buffer.size.into(),
        }
    });
    pack(
        &mut context[ARGUMENTS as usize..][..compiled.argument_bytes as usize],
        arguments.workgroups,
        buffers,
        arguments.push_constants,
    );
}
