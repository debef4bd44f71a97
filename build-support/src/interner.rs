//! The crate's one kind of hash table. Each further kind would be compiled in every user's first
//! build, so anything that can be hashed is first made into bytes.

use std::hash::{Hash, Hasher};

use shaderkiln_ir::lean::{List, Probe, Slots};

use crate::cache::hash;

/// Bytes that are equal if and only if the things are, and never the start of another thing's.
pub(crate) fn key_of(thing: &(impl Hash + ?Sized)) -> Vec<u8> {
    let mut key = Keys::default();
    thing.hash(&mut key);
    key.0.into()
}

/// Keeps all that it is given.
#[derive(Default)]
struct Keys(List<u8>);

impl Hasher for Keys {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn write_u8(&mut self, byte: u8) {
        self.0.push(byte);
    }

    fn write_u32(&mut self, number: u32) {
        self.write_u64(number as u64);
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    /// In LEB128, where most numbers take one byte.
    fn write_u64(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are the result")
    }
}

/// Numbers distinct things from 0, in the order in which they come. With a `Vec` it is a map.
#[derive(Default)]
pub(crate) struct Interner {
    /// Their keys, end to end.
    keys: Keys,
    /// Where each one's key starts and ends.
    places: List<(usize, usize)>,
    slots: Slots,
}

impl Interner {
    /// The number of `thing`, which is the next if it is new.
    pub fn number(&mut self, thing: &(impl Hash + ?Sized)) -> usize {
        let start = self.keys.0.len();
        thing.hash(&mut self.keys);
        self.number_of_last(start)
    }

    /// The same for the key that has just been added at `start`, which stays only if it is new.
    fn number_of_last(&mut self, start: usize) -> usize {
        let key = self.keys.0.run(start, self.keys.0.len());
        let hash = hash(key) as u32;
        if let Some(known) = self.find(hash, key) {
            self.keys.0.truncate(start);
            return known;
        }
        self.slots.insert(hash, self.len());
        self.places.push((start, self.keys.0.len()));
        self.len() - 1
    }

    fn find(&self, hash: u32, key: &[u8]) -> Option<usize> {
        let mut probe = Probe::new(hash);
        while let Some(number) = self.slots.next(&mut probe) {
            let (start, end) = self.places[number];
            if self.keys.0.run(start, end) == key {
                return Some(number);
            }
        }
        None
    }

    /// Whether `thing` is new.
    pub fn insert(&mut self, thing: &(impl Hash + ?Sized)) -> bool {
        self.len() == self.number(thing)
    }

    /// The number of `thing`, unless it is new.
    pub fn get(&self, thing: &(impl Hash + ?Sized)) -> Option<usize> {
        let key = key_of(thing);
        self.find(hash(&key) as u32, &key)
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }
}

#[test]
fn equal_things_share_a_number_and_no_others_do() {
    let things: Vec<(String, u32)> = (0..600)
        .map(|it| ("x".repeat(it % 7), (it * it) as u32))
        .collect();
    let mut interner = Interner::default();
    for _ in 0..2 {
        for (index, thing) in things.iter().enumerate() {
            assert_eq!(interner.number(thing), index);
            assert_eq!(interner.get(thing), Some(index));
        }
    }
    assert_eq!(interner.get(&("x".to_owned(), 0u32)), None);
    assert_eq!(interner.len(), things.len());
}
