//! Finds the rows of a language's static tables by name. Unoptimised, a `match` on text compares
//! with each arm in turn.

use shaderkiln_ir::lean::{Probe, Slots};

/// An index of a fixed list of names, which may repeat.
pub struct NameIndex {
    names: Vec<&'static str>,
    slots: Slots,
}

impl NameIndex {
    /// Indexes `names`.
    pub fn new(names: Vec<&'static str>) -> NameIndex {
        let mut slots = Slots::with_room(names.len());
        let list = names.as_slice();
        let mut position = 0;
        while position < list.len() {
            slots.insert(hash(list[position].as_bytes()), position);
            position += 1;
        }
        NameIndex { names, slots }
    }

    /// Each position of `name` in the list, in order.
    pub fn positions<'a>(&'a self, name: &'a str) -> Positions<'a> {
        Positions {
            index: self,
            name,
            probe: Probe::new(hash(name.as_bytes())),
        }
    }
}

/// See [`NameIndex::positions`].
pub struct Positions<'a> {
    index: &'a NameIndex,
    name: &'a str,
    probe: Probe,
}

impl Iterator for Positions<'_> {
    type Item = usize;
    fn next(&mut self) -> Option<usize> {
        while let Some(position) = self.index.slots.next(&mut self.probe) {
            if self.index.names[position] == self.name {
                return Some(position);
            }
        }
        None
    }
}

/// A few bytes are enough, as no shader can add to the list.
fn hash(name: &[u8]) -> u32 {
    let [first, .., last] = *name else { return 0 };
    let length = name.len();
    let sample = first as u32
        | (name[length / 2] as u32) << 7
        | (name[length * 3 / 4] as u32) << 14
        | (last as u32) << 21;
    (((sample ^ length as u32) as u64 * 0x9e37_79b9) >> 24) as u32
}

#[test]
fn a_name_that_repeats_gives_its_positions_in_order() {
    let index = NameIndex::new(vec!["min", "a", "max", "min", "", "man"]);
    let find = |name| index.positions(name).collect::<Vec<_>>();
    assert_eq!(find("min"), [0, 3]);
    assert_eq!(find("a"), [1]);
    assert_eq!(find(""), [4]);
    assert_eq!(find("mix"), []);
}
