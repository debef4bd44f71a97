//! A growing run of instructions.

use shaderkiln_ir::lean::List;
use shaderkiln_ir::spv::Opcode;

/// The most words that one instruction can have.
pub const MOST_WORDS: usize = 0xffff;

#[derive(Default)]
pub struct Section {
    pub words: List<u32>,
    /// Whether some instruction was too long to encode.
    pub overflowed: bool,
}

impl Section {
    /// An empty section with room for `count` words.
    pub fn with_room(count: usize) -> Section {
        Section {
            words: List::with_room(count, 0),
            overflowed: false,
        }
    }

    /// Starts an instruction, whose operands are the words pushed before [`Section::end`].
    #[inline(always)]
    pub fn begin(&mut self, opcode: Opcode) -> usize {
        self.words.push(opcode.0 as u32);
        self.words.len() - 1
    }

    #[inline(always)]
    pub fn end(&mut self, start: usize) {
        let length = self.words.len() - start;
        self.overflowed |= length > MOST_WORDS;
        self.words[start] |= (length as u32) << 16;
    }

    pub fn add(&mut self, opcode: Opcode, operands: &[u32]) {
        let start = self.begin(opcode);
        self.words.extend_from_slice(operands);
        self.end(start);
    }

    pub fn add_joined(&mut self, opcode: Opcode, first: &[u32], rest: &[u32]) {
        let start = self.begin(opcode);
        self.words.extend_from_slice(first);
        self.words.extend_from_slice(rest);
        self.end(start);
    }

    /// Moves the instructions of `other` to the end of this section.
    pub fn append(&mut self, other: &mut Section) {
        self.words.extend_from_slice(&other.words);
        other.words.truncate(0);
        self.overflowed |= other.overflowed;
    }
}

/// The words of a literal string.
pub fn string(text: &str) -> Vec<u32> {
    let bytes = text.as_bytes();
    let mut words = vec![0; bytes.len() / 4 + 1];
    let out = words.as_mut_slice();
    let mut at = 0;
    while at < bytes.len() {
        // A zero would end the string early.
        let byte = if bytes[at] == 0 { b' ' } else { bytes[at] };
        out[at / 4] |= (byte as u32) << (at % 4 * 8);
        at += 1;
    }
    words
}
