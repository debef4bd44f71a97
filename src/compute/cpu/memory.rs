//! The CPU's buffers, which the interpreter and compiled code share.

#![allow(
    unsafe_code,
    reason = "unoptimised loops over atomic words are a hundred times slower"
)]

use std::alloc::{Layout, alloc_zeroed};
use std::boxed::Box;
use std::sync::atomic::AtomicU32;

use shaderkiln_interpreter::{PADDING, Storage};

const _: () = assert!(PADDING >= shaderkiln_cpu::context::PADDING);

/// `size` zeros, or `None` if there is no room for them.
pub fn zeroed(size: usize) -> Option<Storage> {
    let count = Storage::words_for(size)?;
    let layout = Layout::array::<AtomicU32>(count).ok()?;
    // SAFETY: the count is never zero. A box frees this very layout, and zeros are atomic words.
    let words = unsafe {
        let start = std::ptr::NonNull::new(alloc_zeroed(layout))?;
        Box::from_raw(std::ptr::slice_from_raw_parts_mut(
            start.as_ptr().cast(),
            count,
        ))
    };
    Some(Storage::within(words, size))
}

/// The bytes of `storage`, where the processor keeps them in a shader's order.
fn bytes(storage: &mut Storage) -> Option<&mut [u8]> {
    let start = storage.words().as_ptr().cast::<u8>().cast_mut();
    // SAFETY: the words cover the size, atomics may be written through a shared reference, and
    // nothing else can reach them while the storage is borrowed.
    cfg!(target_endian = "little")
        .then(|| unsafe { std::slice::from_raw_parts_mut(start, storage.size()) })
}

pub fn write(storage: &mut Storage, offset: usize, from: &[u8]) {
    match bytes(storage) {
        Some(all) => all[offset..][..from.len()].copy_from_slice(from),
        None => storage.write(offset, from),
    }
}

pub fn read(storage: &mut Storage, offset: usize, to: &mut [u8]) {
    match bytes(storage) {
        Some(all) => to.copy_from_slice(&all[offset..][..to.len()]),
        None => storage.read(offset, to),
    }
}
