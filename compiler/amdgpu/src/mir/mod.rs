//! The machine IR: the chip's own instructions, on an unbounded number of virtual registers.
//!
//! **Words.** A [`Temp`] is a run of 32-bit *words*. Instructions may write and read parts of a
//! run, and each word lives and dies alone, so nothing is needed to take a vector apart. To put one
//! together is to copy to its words.
//!
//! **SSA.** A word of a [`Kind::Value`] is written once. A label's parameters are
//! [`Kind::Variable`]s, which each jump copies its arguments to, and so are the masks that gather
//! lanes. Until it is legalised, a vector instruction may have any operands.
//!
//! **Two flows.** The wave follows branches, and otherwise falls through to the next block: SGPRs
//! live along those edges. A lane takes only one side of a divergent branch: VGPRs live along
//! [`Block::lane_predecessors`].
//!
//! **SCC** is never allocated. What reads it follows what wrote it, in the same block, and they
//! move together.

mod live;
mod print;
mod validate;

pub use live::{LiveSet, Liveness, Point};
use rustc_hash::FxHashMap;
use shaderkiln_ir::Memory;
pub use validate::validate;

use crate::isa::{Chip, Fields, Flags, Format, Opcode, Reg};

/// A register file.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Bank {
    Scalar,
    Vector,
}

/// A run of virtual registers: all that [`Function::temp`] gave, or a part of that.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Temp {
    /// The number of the first word. That of a whole run is as aligned as its registers must be.
    pub first: u32,
    pub count: u8,
    pub bank: Bank,
}

impl Temp {
    pub fn words(self) -> std::ops::Range<usize> {
        self.first as usize..self.first as usize + self.count as usize
    }

    pub fn part(self, at: u8, count: u8) -> Temp {
        debug_assert!(at + count <= self.count);
        Temp {
            first: self.first + u32::from(at),
            count,
            ..self
        }
    }

    pub fn word(self, at: u8) -> Temp {
        self.part(at, 1)
    }

    /// What the number of its first register must be a multiple of.
    pub fn alignment(self, chip: Chip) -> u32 {
        if self.bank == Bank::Scalar {
            u32::from(self.count).next_power_of_two().min(4)
        } else if chip.aligns_vgprs && self.count > 1 {
            2
        } else {
            1
        }
    }
}

/// A source or a result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Operand {
    #[default]
    None,
    /// Any value. A copy of it starts a word's life at no cost.
    Undefined,
    Temp(Temp),
    /// EXEC or M0.
    Fixed(Reg),
    Constant(u64),
    /// A block.
    Label(u32),
}

impl From<Temp> for Operand {
    fn from(temp: Temp) -> Operand {
        Operand::Temp(temp)
    }
}

impl Operand {
    pub const ZERO: Operand = Operand::Constant(0);

    pub fn word(bits: u32) -> Operand {
        Operand::Constant(bits.into())
    }

    pub fn float(value: f32) -> Operand {
        Operand::word(value.to_bits())
    }

    #[inline]
    pub fn temp(self) -> Option<Temp> {
        if let Operand::Temp(temp) = self {
            Some(temp)
        } else {
            None
        }
    }

    pub fn constant(self) -> Option<u64> {
        if let Operand::Constant(bits) = self {
            Some(bits)
        } else {
            None
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(
            self,
            Operand::Temp(Temp {
                bank: Bank::Vector,
                ..
            })
        )
    }

    /// One word of an operand that has several.
    pub fn part(self, at: u8) -> Operand {
        match self {
            Operand::Temp(temp) => temp.word(at).into(),
            Operand::Fixed(reg) => Operand::Fixed(Reg {
                index: reg.index + u16::from(at),
                count: 1,
            }),
            Operand::Constant(bits) => Operand::word((bits >> (32 * at)) as u32),
            other => other,
        }
    }
}

/// What an instruction does.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Op {
    Machine(Opcode),
    /// Moves a word, or a pair of scalar ones. It is gone if both ends get the same register.
    Copy,
    /// Names registers that the hardware fills. These open the first block.
    Input,
    /// Gives the address of the constants that follow the code.
    TableAddress,
}

/// An instruction.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Inst {
    pub op: Op,
    pub defs: [Operand; 2],
    pub sources: [Operand; 4],
    pub fields: Fields,
    /// The memory that it reads or writes, if anything can change that.
    pub memory: Memory,
    /// It must happen as written: it is a volatile access, or precise arithmetic.
    pub exact: bool,
}

impl Inst {
    pub fn new(op: Op, defs: &[Operand], sources: &[Operand]) -> Inst {
        let mut inst = Inst {
            op,
            defs: [Operand::None; 2],
            sources: [Operand::None; 4],
            fields: Fields::default(),
            memory: Memory::NONE,
            exact: false,
        };
        inst.defs[..defs.len()].copy_from_slice(defs);
        inst.sources[..sources.len()].copy_from_slice(sources);
        inst
    }

    pub fn machine(opcode: Opcode, defs: &[Operand], sources: &[Operand]) -> Inst {
        Inst::new(Op::Machine(opcode), defs, sources)
    }

    pub fn copy(to: impl Into<Operand>, from: impl Into<Operand>) -> Inst {
        Inst::new(Op::Copy, &[to.into()], &[from.into()])
    }

    pub fn with(self, fields: Fields) -> Inst {
        Inst { fields, ..self }
    }

    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        if let Op::Machine(opcode) = self.op {
            Some(opcode)
        } else {
            None
        }
    }

    #[inline]
    pub fn has(&self, flag: Flags) -> bool {
        matches!(self.op, Op::Machine(opcode) if opcode.has(flag))
    }

    pub fn format(&self) -> Option<Format> {
        self.opcode().map(Opcode::format)
    }

    /// Calls `visit` on each word that it reads.
    #[inline]
    pub fn each_read(&self, visit: impl FnMut(usize, Bank)) {
        each_word(&self.sources, visit);
    }

    /// Calls `visit` on each word that it writes.
    #[inline]
    pub fn each_written(&self, visit: impl FnMut(usize, Bank)) {
        each_word(&self.defs, visit);
    }

    pub fn writes_scc(&self) -> bool {
        self.op == Op::TableAddress || self.has(Flags::WRITES_SCC)
    }

    /// Whether nothing may move past it: it changes EXEC or M0, branches, waits, or flushes a
    /// cache.
    pub fn is_fence(&self) -> bool {
        match self.op {
            _ if matches!(self.defs[0], Operand::Fixed(_)) => true,
            Op::Machine(opcode) => {
                let bare = opcode.info().defs.is_empty() && opcode.info().sources.is_empty();
                let controls = opcode.format() == Format::Sopp || opcode == Opcode::s_waitcnt_vscnt;
                bare || controls || opcode.has(Flags::WRITES_EXEC)
            }
            op => op == Op::Input,
        }
    }

    /// Whether it keeps its order with every other access to its memory.
    pub fn changes_memory(&self) -> bool {
        self.has(Flags::STORE)
            || (self.exact && self.has(Flags::LOAD))
            || self.op == Op::Machine(Opcode::exp)
    }

    /// The block that it may branch to.
    pub fn target(&self) -> Option<u32> {
        if let Operand::Label(block) = self.sources[0] {
            Some(block)
        } else {
            None
        }
    }
}

#[inline]
fn each_word(operands: &[Operand], mut visit: impl FnMut(usize, Bank)) {
    let mut at = 0;
    while at < operands.len() {
        if let Operand::Temp(temp) = operands[at] {
            let mut word = temp.first as usize;
            let end = temp.first as usize + temp.count as usize;
            while word < end {
                visit(word, temp.bank);
                word += 1;
            }
        }
        at += 1;
    }
}

/// Instructions of which only the last may branch.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<Inst>,
    /// The blocks that a lane may have run just before this one.
    pub lane_predecessors: Vec<u32>,
    /// How many loops it is in.
    pub depth: u32,
}

/// How a run of words is used.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// Each word is written once, and is valid wherever that dominates.
    Value,
    /// It may be written many times, or is valid only in its turn.
    Variable,
    /// It must not be spilled: it only carries a spilled value to or from one instruction, or
    /// inactive lanes matter.
    Reload,
    /// A VGPR that is written whatever EXEC says. It shares its register with nothing.
    WholeWave,
}

/// What is known of a whole run of words.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub temp: Temp,
    pub kind: Kind,
    /// For an input, the number of its first register within its bank.
    pub pinned: Option<u16>,
}

/// A shader.
#[derive(Clone, Debug)]
pub struct Function {
    pub chip: Chip,
    pub wave_size: u32,
    /// Whether 32-bit denormals become zero.
    pub flushes_denormals: bool,
    pub blocks: Vec<Block>,
    pub runs: Vec<Run>,
    /// For each word, its place in `runs`.
    pub owners: Vec<u32>,
    /// The private memory of each lane.
    pub scratch_bytes: u32,
}

impl Function {
    pub fn new(chip: Chip, wave_size: u32, flushes_denormals: bool) -> Function {
        let (blocks, runs, owners) = Default::default();
        Function {
            chip,
            wave_size,
            flushes_denormals,
            blocks,
            runs,
            owners,
            scratch_bytes: 0,
        }
    }

    /// A new run of words.
    pub fn temp(&mut self, bank: Bank, count: u8, kind: Kind) -> Temp {
        let mut temp = Temp {
            first: 0,
            count,
            bank,
        };
        temp.first = (self.owners.len() as u32).next_multiple_of(temp.alignment(self.chip));
        self.owners.resize(temp.words().end, self.runs.len() as u32);
        self.runs.push(Run {
            temp,
            kind,
            pinned: None,
        });
        temp
    }

    pub fn word_count(&self) -> usize {
        self.owners.len()
    }

    /// The place in `runs` of the run that `temp` is a part of.
    #[inline]
    pub fn owner(&self, temp: Temp) -> usize {
        self.owners[temp.first as usize] as usize
    }

    pub fn run(&self, temp: Temp) -> &Run {
        &self.runs[self.owner(temp)]
    }

    pub fn run_mut(&mut self, temp: Temp) -> &mut Run {
        let owner = self.owner(temp);
        &mut self.runs[owner]
    }

    pub fn bank(&self, word: usize) -> Bank {
        self.runs[self.owners[word] as usize].temp.bank
    }

    /// The words in a lane mask.
    pub fn mask_words(&self) -> u8 {
        (self.wave_size / 32) as u8
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    /// How many times each word is read.
    pub fn read_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.word_count()];
        self.insts()
            .for_each(|inst| inst.each_read(|word, _| counts[word] += 1));
        counts
    }

    /// How many times each word is written.
    pub fn write_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.word_count()];
        self.insts()
            .for_each(|inst| inst.each_written(|word, _| counts[word] += 1));
        counts
    }

    /// Makes each source that starts at one of these words start at another.
    pub fn rename_sources(&mut self, renamed: &FxHashMap<usize, usize>) {
        let insts = self.blocks.iter_mut().flat_map(|block| &mut block.insts);
        for source in insts.flat_map(|inst| &mut inst.sources) {
            if let Operand::Temp(temp) = source
                && let Some(&word) = renamed.get(&(temp.first as usize))
            {
                temp.first = word as u32;
            }
        }
    }

    /// For each block, those that the wave may have run just before it.
    pub fn wave_predecessors(&self) -> Vec<Vec<u32>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            let last = block.insts.last();
            if let Some(target) = last.and_then(Inst::target) {
                predecessors[target as usize].push(index as u32);
            }
            let stops = matches!(
                last.and_then(Inst::opcode),
                Some(Opcode::s_branch | Opcode::s_endpgm)
            );
            if !stops && index + 1 < self.blocks.len() {
                predecessors[index + 1].push(index as u32);
            }
        }
        predecessors
    }

    /// Appends the copies that give `to` the value of `from`.
    pub fn copy(&self, list: &mut Vec<Inst>, to: Temp, from: Operand) {
        let as_pair = match from {
            Operand::Temp(temp) => temp.first.is_multiple_of(2),
            Operand::Constant(bits) => crate::isa::Type::B64.inline_code(bits).is_some(),
            _ => true,
        };
        if to.bank == Bank::Scalar && to.count == 2 && to.first.is_multiple_of(2) && as_pair {
            return list.push(Inst::copy(to, from));
        }
        list.extend((0..to.count).map(|at| match from.part(at) {
            word if word.is_vector() && to.bank == Bank::Scalar => {
                Inst::machine(Opcode::v_readfirstlane_b32, &[to.word(at).into()], &[word])
            }
            word => Inst::copy(to.word(at), word),
        }));
    }
}
