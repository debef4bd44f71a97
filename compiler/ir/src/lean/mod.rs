//! Stand-ins for the few parts of `std` that cost the most where users meet the compiler.
//!
//! Cargo builds a macro and all beneath it unoptimised, and each user builds it from source. There
//! every layer of a generic in `std` is a real call, and a copy that rustc must make for each type
//! or closure. These have one layer. `docs/benchmark.md` has what the build and a shader cost.
//!
//! | In place of | Use | Where |
//! | --- | --- | --- |
//! | `HashMap`, `HashSet` | [`Map`], [`Set`] | Anywhere in the default build |
//! | `collect` into a `Vec` | [`CollectVec`] | The same |
//! | `extend` on a `Vec` | [`PushEach`] | The same |
//! | `sort_by_key` | [`sort_by_number`] | The same |
//! | `vec![item; count]` | [`filled`] | A table with an entry for every instruction |
//! | `Vec` | [`List`] | What is pushed or indexed for every token or instruction |
//! | `Vec` | [`Few`] | The operands of one operation |
//! | `String` | [`Name`] | The name of each variable and member |

mod few;
mod list;
mod map;
mod name;
mod order;
mod slots;

pub use few::Few;
pub use list::List;
pub use map::{Map, Set};
pub use name::Name;
pub use order::sort_by_number;
pub use slots::{Probe, Slots};

/// Collects into a `Vec` with a plain loop. `collect` has rustc compile fourteen functions for each
/// place that calls it.
pub trait CollectVec: Iterator + Sized {
    /// All the items, in order.
    fn collect_vec(mut self) -> Vec<Self::Item> {
        let mut items = Vec::new();
        #[allow(clippy::while_let_on_iterator, reason = "`for` is one more function")]
        while let Some(item) = self.next() {
            items.push(item);
        }
        items
    }
}

impl<I: Iterator> CollectVec for I {}

/// Extends a `Vec` with a plain loop, for the same reason.
pub trait PushEach<T> {
    /// Adds the items at the end, in order.
    fn push_each(&mut self, items: impl IntoIterator<Item = T>);
}

impl<T> PushEach<T> for Vec<T> {
    fn push_each(&mut self, items: impl IntoIterator<Item = T>) {
        for item in items {
            self.push(item);
        }
    }
}

/// A table of at least `count` copies of `item`. Unoptimised, `vec![item; count]` makes several
/// calls for each copy, and indexing a `Vec` makes three.
pub fn filled<T: Copy>(item: T, count: usize) -> Box<[T]> {
    if count == 0 {
        return Box::default();
    } else if count <= 32 {
        return Box::new([item; 32]);
    }
    // It is filled by doubling, of which this spares the first five.
    [item; 32].repeat(count.div_ceil(32)).into_boxed_slice()
}
