//! Bytes that threads share.
//!
//! An address has the number of an allocation in its high word, and an offset in its low.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

/// What memory holds before it is written.
pub const UNWRITTEN: u8 = 0xcd;

/// The bytes in a line of the processor's cache, which no vector of compiled code should straddle.
const LINE: usize = 64;
/// The bytes after a buffer that compiled code may read and drop.
pub const PADDING: usize = 8;

/// The address of the program's own allocation `index`. They lie apart from the buffers.
pub fn variable_address(index: usize) -> u64 {
    (1 << 63) | (index as u64) << 32
}

/// The allocation and the offset of an address that [`variable_address`] began.
pub fn own_place(address: u64) -> Option<(usize, usize)> {
    let own = address.checked_sub(variable_address(0))?;
    Some(((own >> 32) as usize, own as u32 as usize))
}

/// A buffer, or the memory of a variable. Racing accesses give some value, as on a GPU, and harm
/// nothing.
#[derive(Debug)]
pub struct Storage {
    words: Box<[AtomicU32]>,
    /// How many of the words come before it, so that it is aligned.
    first: usize,
    size: usize,
}

impl Storage {
    /// `size` zeros, or `None` if there is no room for them or an address cannot reach them all.
    pub fn zeroed(size: usize) -> Option<Storage> {
        let count = Storage::words_for(size)?;
        let mut words = Vec::new();
        words.try_reserve_exact(count).ok()?;
        words.resize_with(count, AtomicU32::default);
        Some(Storage::within(words.into(), size))
    }

    /// How many words [`Storage::within`] needs, unless an address cannot reach them all.
    pub fn words_for(size: usize) -> Option<usize> {
        Some(u32::try_from(size).ok()?.div_ceil(4) as usize + (LINE + PADDING) / 4)
    }

    /// The `size` bytes of `words` that start at a line of the cache.
    pub fn within(words: Box<[AtomicU32]>, size: usize) -> Storage {
        let first = words.as_ptr().addr().wrapping_neg() % LINE / 4;
        assert!(first + (size + PADDING).div_ceil(4) <= words.len());
        Storage { words, first, size }
    }

    /// Its bytes, and whatever padding follows them.
    pub fn words(&self) -> &[AtomicU32] {
        &self.words[self.first..]
    }

    pub(crate) fn holding(bytes: &[u8]) -> Storage {
        let word = |bytes: &[u8]| {
            bytes
                .iter()
                .rev()
                .fold(0, |word, &byte| word << 8 | u32::from(byte))
        };
        Storage {
            words: bytes.chunks(4).map(word).map(AtomicU32::new).collect(),
            first: 0,
            size: bytes.len(),
        }
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Copies out the bytes from `offset` on, which must exist.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        for (index, piece) in bytes.chunks_mut(4).enumerate() {
            piece.copy_from_slice(
                &self.load(offset + 4 * index, piece.len()).to_le_bytes()[..piece.len()],
            );
        }
    }

    /// Copies in `bytes`, which must fit at `offset`.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        for (index, piece) in bytes.chunks(4).enumerate() {
            let bits = piece
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            self.store(offset + 4 * index, piece.len(), bits);
        }
    }

    /// Marks the words of a range as never written.
    pub(crate) fn forget(&self, offset: usize, length: usize) {
        for word in &self.words()[offset / 4..(offset + length).div_ceil(4)] {
            word.store(u32::from_le_bytes([UNWRITTEN; 4]), Relaxed);
        }
    }

    pub(crate) fn load(&self, offset: usize, length: usize) -> u64 {
        let word = |at: usize| u64::from(self.words[self.first + at / 4].load(Relaxed));
        match (offset % 4, length) {
            (0, 4) => word(offset),
            (0, 8) => word(offset) | word(offset + 4) << 32,
            _ => (offset..offset + length)
                .rev()
                .fold(0, |bits, at| bits << 8 | word(at) >> (at % 4 * 8) & 0xff),
        }
    }

    pub(crate) fn store(&self, offset: usize, length: usize, bits: u64) {
        if offset.is_multiple_of(4) && length.is_multiple_of(4) {
            for index in 0..length / 4 {
                self.words[self.first + offset / 4 + index]
                    .store((bits >> (32 * index)) as u32, Relaxed);
            }
            return;
        }
        // Another thread may be storing to the rest of the word.
        for (at, byte) in (offset..offset + length).zip(bits.to_le_bytes()) {
            let shift = at % 4 * 8;
            let change = |word: u32| Some(word & !(0xff << shift) | u32::from(byte) << shift);
            let _ = self.words()[at / 4].fetch_update(Relaxed, Relaxed, change);
        }
    }
}
