//! Finds the types and constants that have been declared, so that equal ones share an id.

use shaderkiln_ir::lean::{List, Probe, Slots};
use shaderkiln_ir::spv::Opcode;

/// A map from an opcode and operands to an id. The keys lie end to end, so none is allocated.
pub struct Declarations {
    /// For each: its id, the length of its key, and the key.
    words: List<u32>,
    slots: Slots,
}

impl Declarations {
    /// None so far, with room for those of a small shader.
    pub fn new() -> Declarations {
        Declarations {
            words: List::with_room(256, 0),
            slots: Slots::with_room(64),
        }
    }

    /// The id that the key has. If there is none, the key gets `otherwise`, unless that is `None`.
    /// The key is the opcode and the two runs of operands.
    pub fn find(
        &mut self,
        opcode: Opcode,
        first: &[u32],
        rest: &[u32],
        otherwise: Option<u32>,
    ) -> Option<u32> {
        // The key is written as if it were new, and taken back if it is not.
        let start = self.words.len();
        let length = 1 + first.len() + rest.len();
        self.words
            .extend_from_slice(&[0, length as u32, opcode.0 as u32]);
        self.words.extend_from_slice(first);
        self.words.extend_from_slice(rest);
        let end = self.words.len();
        let mut hash = 0;
        let mut at = start + 2;
        while at < end {
            let mixed = (hash ^ self.words[at]) as u64 * 0x9e37_79b9;
            hash = (mixed ^ mixed >> 32) as u32;
            at += 1;
        }
        let mut probe = Probe::new(hash);
        while let Some(known) = self.slots.next(&mut probe) {
            if self.words[known + 1] as usize == length
                && self.words.run(known + 2, known + 2 + length) == self.words.run(start + 2, end)
            {
                self.words.truncate(start);
                return Some(self.words[known]);
            }
        }
        match otherwise {
            Some(id) => {
                self.words[start] = id;
                self.slots.insert(hash, start);
            }
            None => self.words.truncate(start),
        }
        None
    }
}
