//! A growing list whose common operations make no call, even unoptimised.

use std::ops::{Deref, DerefMut, Index, IndexMut};

/// Like a `Vec`, but its spare room is filled with copies of earlier items, so that the language
/// can index it directly. Indexing checks only that an index lies within that room.
#[derive(Clone)]
pub struct List<T> {
    pub(crate) room: Box<[T]>,
    len: usize,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List {
            room: Box::default(),
            len: 0,
        }
    }
}

impl<T: Copy> List<T> {
    /// An empty list with room for `count` items. Any item will do as the `filler`.
    pub fn with_room(count: usize, filler: T) -> Self {
        List {
            room: super::filled(filler, count),
            len: 0,
        }
    }

    /// The number of items.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no items.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of items that fit without growing.
    pub fn capacity(&self) -> usize {
        self.room.len()
    }

    /// Adds an item at the end.
    #[inline]
    pub fn push(&mut self, item: T) {
        if self.len == self.room.len() {
            self.grow(item, 1);
        }
        self.room[self.len] = item;
        self.len += 1;
    }

    /// Adds a place at the end, for the caller to assign to. A large item that is pushed is first
    /// put together on the stack, and the processor stalls as it reads that back.
    #[inline]
    pub fn add_place(&mut self, filler: &T) -> &mut T {
        if self.len == self.room.len() {
            self.grow(*filler, 1);
        }
        self.len += 1;
        &mut self.room[self.len - 1]
    }

    /// Takes the last item.
    #[inline]
    pub fn pop(&mut self) -> Option<T> {
        if self.len == 0 {
            return None;
        }
        self.len -= 1;
        Some(self.room[self.len])
    }

    /// Adds a few items at the end.
    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) {
        let start = self.len;
        self.len += items.len();
        if self.len > self.room.len() {
            self.grow(items[0], items.len());
        }
        // Nearly all are the operands of an instruction, for which a call to copy takes too long.
        let room = &mut *self.room;
        match *items {
            [] => {}
            [a] => room[start] = a,
            [a, b] => (room[start], room[start + 1]) = (a, b),
            [a, b, c] => (room[start], room[start + 1], room[start + 2]) = (a, b, c),
            _ => room[start..self.len].copy_from_slice(items),
        }
    }

    /// Adds copies of `item`, until there are `len` items and half as many again.
    pub fn lengthen(&mut self, len: usize, item: T) {
        let mut room = super::filled(item, len + len / 2);
        room[..self.len].copy_from_slice(self);
        self.len = room.len();
        self.room = room;
    }

    /// Makes room for `count` items in all, at once. Any item will do as the `filler`.
    pub fn reserve(&mut self, count: usize, filler: T) {
        if count > self.room.len() {
            let mut room = super::filled(filler, count);
            room[..self.len].copy_from_slice(self);
            self.room = room;
        }
    }

    /// Takes out the item at `index`, and closes the gap.
    pub fn remove(&mut self, index: usize) -> T {
        let item = self.room[index];
        self.room.copy_within(index + 1..self.len, index);
        self.len -= 1;
        item
    }

    /// Keeps at most the first `len` items.
    #[inline(always)]
    pub fn truncate(&mut self, len: usize) {
        if len < self.len {
            self.len = len;
        }
    }

    /// Adds room for at least `more` items.
    #[cold]
    fn grow(&mut self, filler: T, more: usize) {
        // Each growth takes as long as fifty pushes, so a small list grows fast.
        let old = self.room.len();
        let mut room = super::filled(filler, more + if old < 1024 { 4 * old } else { 2 * old });
        if old > 0 {
            room[..old].copy_from_slice(&self.room);
        }
        self.room = room;
    }
}

impl<T> From<Vec<T>> for List<T> {
    fn from(items: Vec<T>) -> Self {
        List {
            len: items.len(),
            room: items.into_boxed_slice(),
        }
    }
}

impl<T> From<List<T>> for Vec<T> {
    fn from(list: List<T>) -> Self {
        let mut items = list.room.into_vec();
        items.truncate(list.len);
        items
    }
}

impl<T> Index<usize> for List<T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        &self.room[index]
    }
}

impl<T> IndexMut<usize> for List<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.room[index]
    }
}

impl<T> Deref for List<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.room[..self.len]
    }
}

impl<T> DerefMut for List<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.room[..self.len]
    }
}

impl<T> List<T> {
    /// The items from `start` up to `end`.
    #[inline(always)]
    pub fn run(&self, start: usize, end: usize) -> &[T] {
        &self.room[start..end]
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for List<T> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        (**self).fmt(formatter)
    }
}

#[test]
fn it_holds_what_a_vec_would() {
    let mut list = List::default();
    let mut vec = Vec::new();
    for round in 0..300u64 {
        let items: Vec<u64> = (0..round * 7 % 400).collect();
        list.extend_from_slice(&items);
        vec.extend_from_slice(&items);
        list.reserve(round as usize * 9, 7);
        list.push(round);
        vec.push(round);
        *list.add_place(&0) = !round;
        vec.push(!round);
        if round % 5 == 0 {
            list.truncate(round as usize);
            vec.truncate(round as usize);
            assert_eq!(list.pop(), vec.pop());
        }
        assert_eq!(*list, *vec);
    }
    assert_eq!(Vec::from(list), vec);
}
