//! The memory of a `static` that points into itself, while rustc works out its value.
#![allow(unsafe_code, reason = "typed values in untyped memory")]

use core::mem::MaybeUninit;
use core::ptr;

/// What such memory is made of. No record needs more alignment.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Word(MaybeUninit<[u8; 8]>);

impl Word {
    pub const EMPTY: Word = Word(MaybeUninit::uninit());

    /// How many a `T` is given.
    pub const fn count<T>() -> usize {
        assert!(align_of::<T>() <= align_of::<Word>());
        size_of::<T>().div_ceil(size_of::<Word>())
    }
}

/// Hands out that memory from its start.
pub(super) struct Room {
    /// The value that is being made.
    draft: *mut [Word],
    /// The static that it will be the value of.
    home: *const [Word],
    used: usize,
}

/// A part of the room, which is filled from its start.
pub(super) struct Shelf<T> {
    draft: *mut [T],
    home: *const T,
    length: usize,
}

impl Room {
    /// # Safety
    ///
    /// `draft` must outlive the room and its shelves. Nothing that they give may be read until
    /// `home` has become a copy of `draft`, which it must then stay.
    #[inline]
    pub const unsafe fn new<const N: usize>(draft: *mut [Word; N], home: *const [Word; N]) -> Room {
        Room {
            draft,
            home,
            used: 0,
        }
    }

    /// A shelf for `capacity` items, which is at least 1.
    pub const fn shelf<T>(&mut self, capacity: u32) -> Shelf<T> {
        let start = self.used;
        let end = start as u64 + capacity as u64 * const { Word::count::<T>() as u64 };
        assert!(end <= self.draft.len() as u64);
        self.used = end as usize;
        // SAFETY: both point at arrays, and an index is checked.
        let (draft, home) = unsafe {
            (
                &raw mut (*self.draft)[start],
                &raw const (*self.home)[start],
            )
        };
        Shelf {
            draft: ptr::slice_from_raw_parts_mut(draft as *mut T, capacity as usize),
            home: home as *const T,
            length: 0,
        }
    }
}

impl<T: Copy> Shelf<T> {
    pub const fn push(&mut self, item: T) {
        // SAFETY: the shelf has this memory to itself, it is aligned, and the index is checked.
        unsafe { (*self.draft)[self.length] = item };
        self.length += 1;
    }

    /// The items so far, as the static will have them.
    pub const fn items(&self) -> &'static [T] {
        // SAFETY: they have been written to the draft, and see `Room::new`.
        unsafe { &*ptr::slice_from_raw_parts(self.home, self.length) }
    }
}
