//! Names as small integers.
//!
//! Every identifier of a shader passes through [`Interner`], often in an unoptimised build, so it
//! is a plain open-addressed table with no generic hashing behind it.

use shaderkiln_ir::lean::{List, filled};

/// An interned string. Symbols are dense from 0, so a vector can serve as a map from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub(crate) u32);

impl Symbol {
    /// The symbol's number, below [`Interner::len`].
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
/// An ASCII string of up to this many bytes is its own key, so finding it compares no text.
const PACKED_BYTES: u32 = 9;
/// Marks the length of a string that is not ASCII.
const NOT_ASCII: u32 = 1 << 31;
const VACANT: u32 = u32::MAX;

/// Adds a byte to the key of a string. Keys start at zero.
#[inline(always)]
#[allow(
    clippy::manual_rotate,
    reason = "a call for each byte when unoptimised"
)]
pub(crate) fn extend_key(key: u64, byte: u8) -> u64 {
    (key << 7 | key >> 57) ^ byte as u64
}

#[derive(Clone, Copy, Debug)]
struct Slot {
    key: u64,
    length: u32,
    symbol: u32,
}

/// Gives equal strings the same [`Symbol`].
#[derive(Clone, Debug)]
pub struct Interner {
    /// A power of two long, and at most half full.
    slots: Box<[Slot]>,
    /// All strings, end to end: symbol `n` runs from `bounds[n]` to `bounds[n + 1]`.
    buffer: String,
    bounds: List<u32>,
}

impl Default for Interner {
    fn default() -> Interner {
        Interner::new()
    }
}

impl Interner {
    /// An interner with no strings.
    pub fn new() -> Interner {
        let mut bounds = List::default();
        bounds.push(0);
        Interner {
            slots: vacant_slots(512),
            buffer: String::with_capacity(1024),
            bounds,
        }
    }

    /// The symbol of `text`, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> Symbol {
        let (key, length) = identify(text);
        self.intern_keyed(text.as_bytes(), 0, key, length)
    }

    /// The symbol of `text`, if it has one.
    pub fn get(&self, text: &str) -> Option<Symbol> {
        let (key, length) = identify(text);
        let symbol = self.slots[self.find(text.as_bytes(), 0, key, length)].symbol;
        (symbol != VACANT).then_some(Symbol(symbol))
    }

    /// The string of a symbol.
    #[inline]
    pub fn text(&self, symbol: Symbol) -> &str {
        &self.buffer[self.bounds[symbol.index()] as usize..self.bounds[symbol.index() + 1] as usize]
    }

    /// The strings of all symbols, in order.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        (0..self.len() as u32).map(|index| self.text(Symbol(index)))
    }

    /// The number of symbols.
    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }

    /// Whether there are no symbols.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Interns the string at `start` in `source`, whose key and length are known.
    #[inline]
    pub(crate) fn intern_keyed(
        &mut self,
        source: &[u8],
        start: usize,
        key: u64,
        length: u32,
    ) -> Symbol {
        let index = self.find(source, start, key, length);
        if self.slots[index].symbol != VACANT {
            return Symbol(self.slots[index].symbol);
        }
        let bytes = &source[start..start + (length & !NOT_ASCII) as usize];
        self.add(index, bytes, key, length)
    }

    /// Gives the vacant slot at `index` to a new string.
    #[inline(never)]
    fn add(&mut self, index: usize, bytes: &[u8], key: u64, length: u32) -> Symbol {
        let symbol = self.len() as u32;
        self.slots[index] = Slot {
            key,
            length,
            symbol,
        };
        self.buffer
            .push_str(str::from_utf8(bytes).expect("only UTF-8 is interned"));
        self.bounds.push(self.buffer.len() as u32);
        if symbol as usize * 2 >= self.slots.len() {
            self.grow();
        }
        Symbol(symbol)
    }

    /// The slot that holds such a string, or would hold it.
    #[inline(always)]
    fn find(&self, source: &[u8], start: usize, key: u64, length: u32) -> usize {
        let mask = self.slots.len() - 1;
        let mut index = home(key) & mask;
        loop {
            let slot = &self.slots[index];
            if slot.symbol == VACANT
                || (slot.key == key
                    && slot.length == length
                    && (length <= PACKED_BYTES || self.is_at(Symbol(slot.symbol), source, start)))
            {
                return index;
            }
            index = (index + 1) & mask;
        }
    }

    /// Whether the string of `symbol` is at `start` in `source`, which is long enough.
    fn is_at(&self, symbol: Symbol, source: &[u8], start: usize) -> bool {
        let first = self.bounds[symbol.index()] as usize;
        let end = self.bounds[symbol.index() + 1] as usize;
        self.buffer.as_bytes()[first..end] == source[start..start + (end - first)]
    }

    fn grow(&mut self) {
        let larger = vacant_slots(self.slots.len() * 4);
        let mask = larger.len() - 1;
        for &slot in &*std::mem::replace(&mut self.slots, larger) {
            if slot.symbol != VACANT {
                let mut index = home(slot.key) & mask;
                while self.slots[index].symbol != VACANT {
                    index = (index + 1) & mask;
                }
                self.slots[index] = slot;
            }
        }
    }
}

/// The key of `text`, and its length as a slot has it.
fn identify(text: &str) -> (u64, u32) {
    let mut key = 0;
    for &byte in text.as_bytes() {
        key = extend_key(key, byte);
    }
    (
        key,
        text.len() as u32 | if text.is_ascii() { 0 } else { NOT_ASCII },
    )
}

#[inline(always)]
fn home(key: u64) -> usize {
    ((key ^ key >> 32).wrapping_mul(MULTIPLIER) >> 32) as usize
}

fn vacant_slots(count: usize) -> Box<[Slot]> {
    filled(
        Slot {
            key: 0,
            length: 0,
            symbol: VACANT,
        },
        count,
    )
}

/// Whether `pattern` stands for `name`: it is that name, or its start and then `*`.
pub fn matches(pattern: &str, name: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => pattern == name,
    }
}

#[cfg(test)]
mod tests {
    use super::Interner;

    #[test]
    fn symbols_are_dense_and_survive_growth() {
        let mut interner = Interner::new();
        let names: Vec<String> = (0..5000)
            .map(|n| format!("{}{n}", "é".repeat(n % 9)))
            .collect();
        for _ in 0..2 {
            for (index, name) in names.iter().enumerate() {
                let symbol = interner.intern(name);
                assert_eq!(
                    (symbol.index(), interner.text(symbol)),
                    (index, name.as_str())
                );
            }
        }
        assert_eq!(interner.len(), names.len());
        assert_eq!(interner.get("absent"), None);
        assert_ne!(interner.intern("\0"), interner.intern(""));
    }
}
