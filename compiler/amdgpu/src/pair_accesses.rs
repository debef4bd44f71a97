//! Joins two accesses to the LDS whose addresses differ by a constant, though they are not
//! neighbours.
//!
//! ```text
//! a = ds_load_b32 p offset:256     =>    a, b = ds_load_2addr_stride64_b32 p offset0:1 offset1:2
//! b = ds_load_b32 p offset:512
//! ```
//!
//! The two offsets have 8 bits each. Where those are too few, a constant is first added to the
//! address, beside its definition: often outside the loop.

use rustc_hash::FxHashMap;
use shaderkiln_ir::Memory;

use crate::isa::{Fields, Flags, Opcode, Opcode::*};
use crate::mir::{Bank, Function, Inst, Kind, Op, Operand, Temp};

/// How many instructions an access may move to join another.
const REACH: usize = 96;
/// The most sums that one address may have. Each takes a register.
const MOST_SUMS: usize = 6;

/// The opcodes that do an access twice.
struct Forms {
    /// The bytes of one access, which offsets count.
    size: i32,
    near: Opcode,
    /// Its offsets count 64 times as much.
    far: Opcode,
}

impl Forms {
    fn of(inst: &Inst) -> Option<Forms> {
        let (size, near, far) = match inst.opcode().filter(|_| !inst.exact)? {
            ds_load_b32 => (4, ds_load_2addr_b32, ds_load_2addr_stride64_b32),
            ds_load_b64 => (8, ds_load_2addr_b64, ds_load_2addr_stride64_b64),
            ds_store_b32 => (4, ds_store_2addr_b32, ds_store_2addr_stride64_b32),
            ds_store_b64 => (8, ds_store_2addr_b64, ds_store_2addr_stride64_b64),
            _ => return None,
        };
        Some(Forms { size, near, far })
    }

    /// What reaches these offsets from an address to which `added` has been added.
    fn reaching(&self, offsets: [i32; 2], added: i32) -> Option<(Opcode, Fields)> {
        let units = [(self.near, self.size), (self.far, 64 * self.size)];
        units.into_iter().find_map(|(opcode, unit)| {
            let [first, second] = offsets.map(|offset| {
                let count = u8::try_from((offset - added) / unit).ok();
                count.filter(|_| (offset - added) % unit == 0)
            });
            let fields = Fields {
                offset: first?.into(),
                offset1: second?,
                ..Fields::default()
            };
            Some((opcode, fields))
        })
    }
}

/// An address plus a constant.
#[derive(Clone, Copy)]
struct Sum {
    address: Temp,
    added: i32,
    result: Temp,
}

struct Pairer<'a> {
    function: &'a mut Function,
    /// By address: the sums that follow its definition.
    sums: FxHashMap<usize, Vec<Sum>>,
    /// The words of results that are now parts of others.
    renamed: FxHashMap<usize, usize>,
    /// What stands in the place of each instruction of the block so far.
    done: Vec<Option<Inst>>,
}

pub fn pair_accesses(function: &mut Function) {
    if function.insts().filter_map(Forms::of).nth(1).is_none() {
        return;
    }
    let mut blocks = std::mem::take(&mut function.blocks);
    let mut pairer = Pairer {
        function,
        sums: FxHashMap::default(),
        renamed: FxHashMap::default(),
        done: Vec::new(),
    };
    for block in &mut blocks {
        block.insts = pairer.block(&block.insts);
    }
    // An address may itself have been loaded by one of a pair.
    let Pairer { sums, renamed, .. } = pairer;
    let new_word = |word| renamed.get(&word).copied().unwrap_or(word);
    let sums: FxHashMap<_, _> = sums
        .into_iter()
        .map(|(word, sums)| (new_word(word), sums))
        .collect();
    for block in &mut blocks {
        for inst in std::mem::take(&mut block.insts) {
            block.insts.push(inst);
            inst.each_written(|word, _| {
                let sums = sums.get(&word).into_iter().flatten();
                block.insts.extend(sums.map(|sum| sum.addition()));
            });
        }
    }
    blocks[0].insts.sort_by_key(|inst| inst.op != Op::Input);
    function.blocks = blocks;
    function.rename_sources(&renamed);
}

impl Sum {
    fn addition(self) -> Inst {
        let sources = [Operand::word(self.added as u32), self.address.into()];
        Inst::machine(v_add_nc_u32, &[self.result.into()], &sources)
    }
}

impl Pairer<'_> {
    fn block(&mut self, insts: &[Inst]) -> Vec<Inst> {
        // The places of the accesses that have no partner, by opcode and address.
        let mut waiting: FxHashMap<(Op, Operand), usize> = FxHashMap::default();
        for (at, &inst) in insts.iter().enumerate() {
            self.done.push(Some(inst));
            let is_store = inst.changes_memory();
            let key = (inst.op, inst.sources[0]);
            let partner = waiting
                .get(&key)
                .copied()
                .filter(|first| at - first <= REACH);
            // A load cannot rise past a store, nor a store sink past any access.
            let stops = |first: usize| is_store || insts[first].changes_memory();
            if inst.is_fence() {
                waiting.clear();
            } else if inst.memory.has(Memory::SHARED) {
                waiting.retain(|_, first| at - *first < REACH && !stops(*first));
            }
            let Some(forms) = Forms::of(&inst) else {
                continue;
            };
            let is_unchanged = |first: &usize| {
                let mut between = insts[*first..at].iter().flat_map(|other| other.defs);
                let sources = insts[*first].sources;
                !between.any(|def| sources.iter().any(|&source| overlap(def, source)))
            };
            let first = partner.filter(is_unchanged);
            match first.and_then(|first| self.join(&forms, [first, at])) {
                Some(()) => _ = waiting.remove(&key),
                None => _ = waiting.insert(key, at),
            }
        }
        self.done.drain(..).flatten().collect()
    }

    /// Replaces the accesses at two places by one, if any can reach both.
    fn join(&mut self, forms: &Forms, places: [usize; 2]) -> Option<()> {
        let [first, second] = [self.done[places[0]]?, self.done[places[1]]?];
        let offsets = [first.fields.offset, second.fields.offset];
        let is_store = first.has(Flags::STORE);
        let results = [first, second].map(|inst| inst.defs[0].temp());
        let is_value = |temp: &Temp| self.function.run(*temp).kind == Kind::Value;
        if offsets[0].abs_diff(offsets[1]) < forms.size as u32
            || !results.iter().flatten().all(is_value)
        {
            return None;
        }
        let address = first.sources[0].temp()?;
        let sum = self.sum_for(forms, offsets, address)?;
        let (opcode, fields) = forms.reaching(offsets, sum.added)?;
        let mut both = Inst {
            op: Op::Machine(opcode),
            fields,
            ..first
        };
        both.sources[0] = sum.result.into();
        if let [Some(low), Some(high)] = results {
            let result = self.function.temp(Bank::Vector, 2 * low.count, Kind::Value);
            let old_words = low.words().chain(high.words());
            self.renamed.extend(old_words.zip(result.words()));
            both.defs[0] = result.into();
        } else {
            both.sources[2] = second.sources[1];
        }
        self.done[places[usize::from(!is_store)]] = None;
        self.done[places[usize::from(is_store)]] = Some(both);
        Some(())
    }

    /// A form of `address` from which both offsets are in reach.
    fn sum_for(&mut self, forms: &Forms, offsets: [i32; 2], address: Temp) -> Option<Sum> {
        let itself = Sum {
            address,
            added: 0,
            result: address,
        };
        let sums = self.sums.entry(address.first as usize).or_default();
        let reaches = |sum: &&Sum| forms.reaching(offsets, sum.added).is_some();
        if let Some(&sum) = [&itself].into_iter().chain(sums.iter()).find(reaches) {
            return Some(sum);
        }
        let added = offsets[0].min(offsets[1]);
        forms.reaching(offsets, added)?;
        if sums.len() == MOST_SUMS || self.function.run(address).kind != Kind::Value {
            return None;
        }
        let sum = Sum {
            added,
            result: self.function.temp(Bank::Vector, 1, Kind::Value),
            ..itself
        };
        sums.push(sum);
        Some(sum)
    }
}

fn overlap(a: Operand, b: Operand) -> bool {
    let both = a.temp().zip(b.temp());
    both.is_some_and(|(a, b)| a.words().start < b.words().end && b.words().start < a.words().end)
}
