//! The index of a hash table, which knows nothing of the keys and so is compiled once.

const VACANT: Slot = Slot {
    hash: 0,
    position: u32::MAX,
};

#[derive(Clone, Copy, Debug)]
struct Slot {
    hash: u32,
    position: u32,
}

/// Maps hashes to positions in a list that the caller keeps, by open addressing.
#[derive(Clone, Debug, Default)]
pub struct Slots {
    /// Empty, or a power of two long and at most half full.
    slots: Box<[Slot]>,
    count: usize,
}

/// A search of [`Slots`] for one hash.
pub struct Probe {
    hash: u32,
    at: usize,
}

impl Probe {
    /// Starts a search. The table goes by the low bits of `hash`.
    #[inline(always)]
    pub fn new(hash: u32) -> Probe {
        Probe {
            hash,
            at: hash as usize,
        }
    }
}

impl Slots {
    /// An index with room for `count` positions.
    pub fn with_room(count: usize) -> Slots {
        Slots {
            slots: super::filled(VACANT, (2 * count).next_power_of_two()),
            count: 0,
        }
    }

    /// The next position that was stored with the probe's hash.
    pub fn next(&self, probe: &mut Probe) -> Option<usize> {
        if self.count == 0 {
            return None;
        }
        let mask = self.slots.len() - 1;
        loop {
            let slot = self.slots[probe.at & mask];
            if slot.position == VACANT.position {
                return None;
            }
            probe.at = (probe.at & mask) + 1;
            if slot.hash == probe.hash {
                return Some(slot.position as usize);
            }
        }
    }

    /// Stores a position. It does not look for one that has the same key.
    pub fn insert(&mut self, hash: u32, position: usize) {
        if 2 * self.count >= self.slots.len() {
            self.grow();
        }
        let mask = self.slots.len() - 1;
        let mut at = hash as usize & mask;
        while self.slots[at].position != VACANT.position {
            at = (at + 1) & mask;
        }
        self.slots[at] = Slot {
            hash,
            position: position as u32,
        };
        self.count += 1;
    }

    /// Takes out the position that `probe` gave last.
    pub fn remove(&mut self, probe: &Probe) {
        let mask = self.slots.len() - 1;
        let mut at = probe.at - 1;
        self.slots[at] = VACANT;
        self.count -= 1;
        // A search stops at a gap, so the rest of the run is placed again.
        loop {
            at = (at + 1) & mask;
            let slot = std::mem::replace(&mut self.slots[at], VACANT);
            if slot.position == VACANT.position {
                return;
            }
            self.count -= 1;
            self.insert(slot.hash, slot.position as usize);
        }
    }

    #[cold]
    fn grow(&mut self) {
        let old = std::mem::replace(self, Slots::with_room((4 * self.count).max(16)));
        let mut at = 0;
        while at < old.slots.len() {
            let slot = old.slots[at];
            if slot.position != VACANT.position {
                self.insert(slot.hash, slot.position as usize);
            }
            at += 1;
        }
    }
}
