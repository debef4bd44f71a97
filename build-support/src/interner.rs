//! The crate's one kind of hash table. Each further kind would be compiled in every user's first
//! build, so anything that can be hashed is first made into bytes.

use std::hash::{Hash, Hasher};

use shaderkiln_ir::lean::{List, Map};

/// Bytes that are equal if and only if the things are, and never the start of another thing's.
pub(crate) fn key_of(thing: &(impl Hash + ?Sized)) -> Vec<u8> {
    let mut key = Key(List::with_room(64, 0));
    thing.hash(&mut key);
    key.0.to_vec()
}

/// Keeps all that it is given.
struct Key(List<u8>);

impl Hasher for Key {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the bytes are the result")
    }
}

/// Numbers distinct things from 0, in the order in which they come. With a `Vec` it is a map.
#[derive(Default)]
pub(crate) struct Interner(Map<Vec<u8>, usize>);

impl Interner {
    /// The number of `thing`, which is the next if it is new.
    pub fn number(&mut self, thing: &(impl Hash + ?Sized)) -> usize {
        self.number_of_key(key_of(thing))
    }

    fn number_of_key(&mut self, key: Vec<u8>) -> usize {
        let next = self.0.len();
        *self.0.get_or_insert(key, next)
    }

    /// Whether `thing` is new.
    pub fn insert(&mut self, thing: &(impl Hash + ?Sized)) -> bool {
        self.0.len() == self.number(thing)
    }

    /// The number of `thing`, unless it is new.
    pub fn get(&self, thing: &(impl Hash + ?Sized)) -> Option<usize> {
        self.0.get(&key_of(thing)).copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
