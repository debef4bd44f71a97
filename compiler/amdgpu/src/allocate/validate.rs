//! Checks an assignment by following what each register holds, with no regard to how the allocator
//! reasoned.

use std::collections::HashMap;

use super::Assignment;
use crate::isa::Reg;
use crate::mir::{Function, Kind, LiveSet, Op, Operand, Point, Temp};

/// For each word, the value of which it is a copy, or else itself.
fn originals(function: &Function) -> Vec<usize> {
    let mut originals: Vec<usize> = (0..function.word_count()).collect();
    let value = |operand: Operand| {
        operand
            .temp()
            .filter(|&it| function.run(it).kind == Kind::Value)
    };
    for copy in function.insts().filter(|inst| inst.op == Op::Copy) {
        if let Some((to, from)) = value(copy.defs[0]).zip(value(copy.sources[0])) {
            for (to, from) in to.words().zip(from.words()) {
                originals[to] = originals[from];
            }
        }
    }
    originals
}

/// Numbers for the values that words hold as a block runs. Words with one number are equal.
struct Values {
    originals: Vec<usize>,
    /// For the words that this block has written. A label's parameter is written more than once,
    /// so only this shows what it is a copy of.
    written: HashMap<usize, usize>,
    count: usize,
}

impl Values {
    fn of(&self, word: usize) -> usize {
        *self.written.get(&word).unwrap_or(&self.originals[word])
    }

    fn fresh(&mut self) -> usize {
        self.count += 1;
        self.count
    }
}

/// The first place where a word is read from a register that no longer holds it.
pub fn validate(function: &Function, assignment: &Assignment) -> Result<(), String> {
    let register = |word: usize| {
        let temp = Temp {
            first: word as u32,
            count: 1,
            bank: function.bank(word),
        };
        usize::from(assignment.register(function, temp).index)
    };
    let is_permanent =
        |word: usize| function.runs[function.owners[word] as usize].kind == Kind::WholeWave;
    let mut values = Values {
        originals: originals(function),
        written: HashMap::new(),
        count: function.word_count(),
    };
    let mut live = LiveSet::of(function);
    // For each register, the words whose value it has. A block starts with just the live ones.
    let mut holds = vec![Vec::new(); 2 * usize::from(Reg::FIRST_VGPR)];
    for word in (0..function.word_count()).filter(|&word| is_permanent(word)) {
        holds[register(word)].push(word);
    }
    for (index, block) in function.blocks.iter().enumerate() {
        live.advance(Point::start_of(index), |word, is_live| {
            let held = &mut holds[register(word)];
            held.retain(|&other| other != word);
            held.extend(is_live.then_some(word));
        });
        // The words that the block writes or overwrites, and then those that die in it.
        let mut affected = Vec::new();
        values.written = HashMap::new();
        for inst in &block.insts {
            let mut fault = None;
            let mut sources = Vec::new();
            inst.each_read(|word, _| {
                sources.push((register(word), values.of(word)));
                fault = fault.or((!holds[register(word)].contains(&word))
                    .then_some("a source has been overwritten"));
            });
            let mut sources = sources.into_iter();
            inst.each_written(|word, _| {
                let copied = sources.next().filter(|_| inst.op == Op::Copy);
                let value = copied.map_or_else(|| values.fresh(), |(_, value)| value);
                values.written.insert(word, value);
                // A copy within one register leaves it holding both words.
                let moves_nothing = inst.op == Op::Copy
                    && (inst.sources[0] == Operand::Undefined
                        || copied.is_some_and(|(from, _)| from == register(word)));
                let held = &mut holds[register(word)];
                if !moves_nothing {
                    // Two copies of one value leave each other as they were.
                    let is_lost = |other: &mut usize| *other == word || values.of(*other) != value;
                    affected.extend(held.extract_if(.., is_lost));
                }
                affected.push(word);
                held.push(word);
            });
            if let (Op::Input, Some(temp)) = (inst.op, inst.defs[0].temp()) {
                let is_in_place = function.run(temp).pinned
                    == Some(assignment.register(function, temp).index % Reg::FIRST_VGPR);
                fault = fault.or((!is_in_place).then_some("an input is not where it arrives"));
            }
            if let Some(fault) = fault {
                return Err(format!("{fault}, in block {index}: {inst}"));
            }
        }
        live.advance(Point::end_of(index), |word, _| affected.push(word));
        for word in affected {
            let held = &mut holds[register(word)];
            if !live.has(word) && !is_permanent(word) {
                held.retain(|&other| other != word);
            } else if !held.contains(&word) {
                return Err(format!(
                    "word {word} has been overwritten by the end of block {index}"
                ));
            }
        }
    }
    Ok(())
}
