//! A hash map and a hash set that keep their entries in a `Vec`.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::ops::Index;

use rustc_hash::FxHasher;

use super::slots::{Probe, Slots};

/// A hash map. Its entries stand in the order in which they came, until one is removed.
#[derive(Clone, Debug)]
pub struct Map<K, V> {
    entries: Vec<(K, V)>,
    slots: Slots,
}

fn hash_of<K: Hash + ?Sized>(key: &K) -> u32 {
    let mut hasher = FxHasher::default();
    key.hash(&mut hasher);
    hasher.finish() as u32
}

impl<K, V> Default for Map<K, V> {
    fn default() -> Self {
        Map {
            entries: Vec::new(),
            slots: Slots::default(),
        }
    }
}

impl<K, V> Map<K, V> {
    /// Each key with its value.
    pub fn entries(&self) -> &[(K, V)] {
        &self.entries
    }

    /// Each key with its value, which the caller takes.
    pub fn into_entries(self) -> Vec<(K, V)> {
        self.entries
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl<K: Hash + Eq, V> Map<K, V> {
    /// The position of `key` among the entries.
    fn find<Q: Eq + ?Sized>(&self, probe: &mut Probe, key: &Q) -> Option<usize>
    where
        K: Borrow<Q>,
    {
        while let Some(position) = self.slots.next(probe) {
            if *self.entries.as_slice()[position].0.borrow() == *key {
                return Some(position);
            }
        }
        None
    }

    /// Adds a key that is not there, and gives its position.
    fn add(&mut self, hash: u32, key: K, value: V) -> usize {
        let position = self.entries.len();
        if position == 0 {
            self.entries = Vec::with_capacity(12);
        }
        self.slots.insert(hash, position);
        self.entries.push((key, value));
        position
    }

    /// The value of `key`.
    #[allow(clippy::manual_map, reason = "a closure is two more functions")]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        match self.find(&mut Probe::new(hash_of(key)), key) {
            Some(position) => Some(&self.entries.as_slice()[position].1),
            None => None,
        }
    }

    /// The value of `key`, for editing.
    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let position = self.find(&mut Probe::new(hash_of(key)), key)?;
        Some(&mut self.entries.as_mut_slice()[position].1)
    }

    /// Whether `key` has a value.
    pub fn contains_key<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.find(&mut Probe::new(hash_of(key)), key).is_some()
    }

    /// Sets the value of `key`, and gives the one that it had.
    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        let hash = hash_of(&key);
        if let Some(position) = self.find(&mut Probe::new(hash), &key) {
            let old = &mut self.entries.as_mut_slice()[position].1;
            return Some(std::mem::replace(old, value));
        }
        self.add(hash, key, value);
        None
    }

    /// The value of `key`, which is `otherwise` if it had none.
    pub fn get_or_insert(&mut self, key: K, otherwise: V) -> &mut V {
        let hash = hash_of(&key);
        let position = match self.find(&mut Probe::new(hash), &key) {
            Some(position) => position,
            None => self.add(hash, key, otherwise),
        };
        &mut self.entries.as_mut_slice()[position].1
    }

    /// The value of `key`, which is the default if it had none.
    pub fn get_or_default(&mut self, key: K) -> &mut V
    where
        V: Default,
    {
        self.get_or_insert(key, V::default())
    }

    /// Takes out `key`, and gives its value. The last entry takes its place.
    pub fn remove(&mut self, key: &K) -> Option<V> {
        let mut probe = Probe::new(hash_of(key));
        let position = self.find(&mut probe, key)?;
        self.slots.remove(&probe);
        let (_, value) = self.entries.swap_remove(position);
        if position < self.entries.len() {
            let hash = hash_of(&self.entries[position].0);
            let mut probe = Probe::new(hash);
            while self.slots.next(&mut probe).expect("the last entry") != self.entries.len() {}
            self.slots.remove(&probe);
            self.slots.insert(hash, position);
        }
        Some(value)
    }
}

impl<K: Hash + Eq, V> Index<&K> for Map<K, V> {
    type Output = V;
    fn index(&self, key: &K) -> &V {
        self.get(key).expect("a key of the map")
    }
}

impl<K: Hash + Eq, V> FromIterator<(K, V)> for Map<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Map::default();
        for (key, value) in entries {
            map.insert(key, value);
        }
        map
    }
}

/// A hash set.
#[derive(Clone, Debug)]
pub struct Set<K>(Map<K, ()>);

impl<K> Default for Set<K> {
    fn default() -> Self {
        Set(Map::default())
    }
}

impl<K: Hash + Eq> Set<K> {
    /// Adds `key`, and says whether it is new.
    pub fn insert(&mut self, key: K) -> bool {
        self.0.insert(key, ()).is_none()
    }

    /// Whether it has `key`.
    pub fn contains<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.0.contains_key(key)
    }

    /// Takes out `key`, and says whether it was there.
    pub fn remove(&mut self, key: &K) -> bool {
        self.0.remove(key).is_some()
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has no key.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<K: Hash + Eq> FromIterator<K> for Set<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut set = Set::default();
        for key in keys {
            set.insert(key);
        }
        set
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    /// A key of which many share a hash, so that runs are long and wrap round.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    struct Colliding(u32);

    impl Hash for Colliding {
        fn hash<H: Hasher>(&self, hasher: &mut H) {
            (self.0 % 23).hash(hasher);
        }
    }

    #[test]
    fn it_agrees_with_the_standard_map() {
        let mut ours = Map::default();
        let mut theirs = HashMap::new();
        let mut random = 1u32;
        for step in 0..20_000 {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let key = Colliding((random >> 8) % (1 + step / 100));
            match random >> 30 {
                0 => assert_eq!(ours.insert(key, step), theirs.insert(key, step)),
                1 => assert_eq!(ours.remove(&key), theirs.remove(&key)),
                2 => assert_eq!(
                    ours.get_or_insert(key, step),
                    theirs.entry(key).or_insert(step)
                ),
                _ => assert_eq!(ours.get(&key), theirs.get(&key)),
            }
            assert_eq!(ours.len(), theirs.len());
        }
        assert!(
            ours.entries()
                .iter()
                .all(|(key, value)| theirs[key] == *value)
        );
    }
}
