//! A list that is nearly always short, and then allocates nothing.

use std::ops::{Deref, DerefMut};

/// Holds up to four items in itself, and more on the heap.
#[derive(Clone, Debug)]
pub struct Few<T>(Items<T>);

#[derive(Clone, Debug)]
enum Items<T> {
    None,
    /// So many from the start count. The rest are copies of the first.
    Near([T; 4], u8),
    Far(Vec<T>),
}

impl<T: Copy> Few<T> {
    /// The list with no items.
    pub const EMPTY: Self = Few(Items::None);

    /// Adds an item at the end.
    pub fn push(&mut self, item: T) {
        match &mut self.0 {
            Items::None => self.0 = Items::Near([item, item, item, item], 1),
            &mut Items::Near([a, b, c, d], 4) => {
                let mut items = Vec::with_capacity(16);
                items.extend_from_slice(&[a, b, c, d, item]);
                self.0 = Items::Far(items);
            }
            Items::Near(items, count) => {
                items[*count as usize] = item;
                *count += 1;
            }
            Items::Far(items) => items.push(item),
        }
    }
}

impl<T> Default for Few<T> {
    fn default() -> Self {
        Few(Items::None)
    }
}

// Unoptimised, a pattern takes a part of an array with no call, and a range with three.
impl<T> Deref for Few<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        match &self.0 {
            Items::None => &[],
            Items::Near([items @ .., _, _, _], 1) => items,
            Items::Near([items @ .., _, _], 2) => items,
            Items::Near([items @ .., _], 3) => items,
            Items::Near(items, _) => items,
            Items::Far(items) => items,
        }
    }
}

impl<T> DerefMut for Few<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Items::None => &mut [],
            Items::Near(items, count) => &mut items[..*count as usize],
            Items::Far(items) => items,
        }
    }
}

#[test]
fn it_holds_what_a_vec_would() {
    let mut few = Few::EMPTY;
    let mut vec = Vec::new();
    for item in 0..9 {
        assert_eq!(*few, *vec);
        few.reverse();
        vec.reverse();
        few.push(item);
        vec.push(item);
    }
}
