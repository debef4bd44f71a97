//! A dense side table, which stays cheap in a build without optimisation.

use shaderkiln_ir::lean::{List, filled};

/// Maps the number in a handle to a `T`. Every entry starts as the default, and the table grows as
/// it is written.
pub struct Table<T> {
    items: Box<[T]>,
    default: T,
}

impl<T: Copy> Table<T> {
    /// A table with room for `count` entries.
    pub fn new(count: usize, default: T) -> Self {
        Table {
            items: filled(default, count),
            default,
        }
    }

    #[inline(always)]
    pub fn get(&self, key: u32) -> T {
        if (key as usize) < self.items.len() {
            self.items[key as usize]
        } else {
            self.default
        }
    }

    #[inline(always)]
    pub fn set(&mut self, key: u32, item: T) {
        if key as usize >= self.items.len() {
            self.grow(key);
        }
        self.items[key as usize] = item;
    }

    #[cold]
    fn grow(&mut self, key: u32) {
        let mut larger = filled(self.default, key as usize + key as usize / 2 + 64);
        larger[..self.items.len()].copy_from_slice(&self.items);
        self.items = larger;
    }
}

/// For each key, a list of items, newest first.
pub struct Lists<T> {
    /// By key: the place in `links` of its newest item, or one past any if it has none.
    heads: Table<u32>,
    /// Each item, with the place of the one before it.
    links: List<(T, u32)>,
}

impl<T: Copy> Lists<T> {
    pub fn new() -> Self {
        Lists {
            heads: Table::new(0, u32::MAX),
            links: List::default(),
        }
    }

    #[inline]
    pub fn push(&mut self, key: u32, item: T) {
        self.links.push((item, self.heads.get(key)));
        self.heads.set(key, self.links.len() as u32 - 1);
    }

    #[inline]
    pub fn get(&self, key: u32) -> Items<'_, T> {
        Items {
            links: &self.links,
            at: self.heads.get(key),
        }
    }
}

/// One of the [`Lists`].
pub struct Items<'a, T> {
    links: &'a List<(T, u32)>,
    at: u32,
}

impl<T: Copy> Iterator for Items<'_, T> {
    type Item = T;
    fn next(&mut self) -> Option<T> {
        if self.at == u32::MAX {
            return None;
        }
        let (item, next) = self.links[self.at as usize];
        self.at = next;
        Some(item)
    }
}
