//! Chooses which values of `f16` share a word, in one walk down the code.
//!
//! | Two of these | Are paired if |
//! | --- | --- |
//! | Operations of one kind, with no construct between them | Each operand of one lies in the same word as that of the other. Or they are neighbours from one place in the source, and just one pair of operands must be packed |
//! | Parameters of one label | A jump passes them the halves of a word, or a pair of operations takes them |
//!
//! Either way, all that the second operation reads exists before the first, so the pair can stand
//! there.

use rustc_hash::FxHashMap;
use shaderkiln_ir::{Alu, Flags, Intrinsic, Label, Module, Op, Region, Value};

use super::{F16, paired};
use crate::edit::children;
use crate::table::Table;

#[derive(Clone, Copy)]
pub struct Pair {
    /// The member that comes first in the code, and stands for the word.
    pub first: Value,
    /// The low member and the high one.
    pub halves: [Value; 2],
}

/// Where an `f16` lies. One that shares no word is the low half of itself.
#[derive(Clone, Copy)]
pub struct Half {
    pub word: Value,
    pub is_high: bool,
}

/// An `f16`, and what is done to its sign: first the absolute value, and then the negation.
#[derive(Clone, Copy)]
pub struct Signed {
    pub value: Value,
    pub is_absolute: bool,
    pub is_negated: bool,
}

pub fn strip_sign(module: &Module, value: Value) -> Signed {
    let mut signed = Signed {
        value,
        is_absolute: false,
        is_negated: false,
    };
    loop {
        match module[signed.value].op {
            Op::Alu(Alu::FNegate) => signed.is_negated ^= !signed.is_absolute,
            Op::Alu(Alu::FAbs) => signed.is_absolute = true,
            _ => return signed,
        }
        signed.value = module.resolve(module.operand(signed.value, 0));
    }
}

/// By value: the pair that it is in.
pub struct Pairs(Table<Option<Pair>>);

impl Pairs {
    pub fn choose(module: &Module) -> Pairs {
        let mut chooser = Chooser {
            module,
            pairs: Pairs(Table::new(0, None)),
            labels: Table::new(0, None),
            jumps: FxHashMap::default(),
            times: Table::new(0, 0),
            now: 0,
        };
        chooser.region(module[module.entry].body);
        chooser.pairs
    }

    pub fn of(&self, value: Value) -> Option<Pair> {
        self.0.get(value.0)
    }

    pub fn half(&self, module: &Module, value: Value) -> Half {
        let (word, is_high) = match self.of(value) {
            Some(pair) => (pair.first, pair.halves[1] == value),
            None if Intrinsic::of(module, value) == Some(Intrinsic::HalfFromBits) => {
                let bits = module.resolve(module.operand(value, 0));
                let shifted = module.shifted_by_half(bits, Alu::ShiftRightLogical);
                (shifted.unwrap_or(bits), shifted.is_some())
            }
            None => (value, false),
        };
        Half { word, is_high }
    }

    fn add(&mut self, first: Value, halves: [Value; 2]) {
        for half in halves {
            self.0.set(half.0, Some(Pair { first, halves }));
        }
    }
}

/// Operands of one origin make a word at no cost.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Constant,
    /// A parameter of this label that has no partner yet.
    Param(Label),
    Word(Value),
}

type Key = (Alu, [Option<Origin>; 3]);

struct Chooser<'a> {
    module: &'a Module,
    pairs: Pairs,
    /// By parameter: its label.
    labels: Table<Option<Label>>,
    /// The jumps that have not been looked at, by label.
    jumps: FxHashMap<Label, Vec<Value>>,
    /// By instruction: its place in the order of the code.
    times: Table<u32>,
    now: u32,
}

impl Chooser<'_> {
    fn region(&mut self, region: Region) {
        let module = self.module;
        let mut waiting: FxHashMap<Key, Value> = FxHashMap::default();
        let mut previous = None;
        for &value in &module[region] {
            self.now += 1;
            self.times.set(value.0, self.now);
            if let Some(label) = module.target(value) {
                self.jumps.entry(label).or_default().push(value);
            }
            if module[value].op.is_construct() {
                waiting = FxHashMap::default();
                previous = None;
                self.construct(value);
            }
            let Some(key) = self.key(value) else {
                continue;
            };
            let is_single = |first: &Value| self.pairs.of(*first).is_none();
            let alike = waiting.get(&key).copied().filter(is_single);
            let first = alike
                .filter(|&first| self.key(first) == Some(key))
                .or(previous
                    .filter(|first| is_single(first) && self.is_worth_a_pack(*first, value)));
            match first {
                Some(first) => self.join(first, value),
                None => _ = waiting.insert(key, value),
            }
            previous = Some(value);
        }
    }

    fn construct(&mut self, value: Value) {
        let module = self.module;
        if let Op::Loop(id) = module[value].op {
            self.arrive(module[id].header);
            self.region(module[id].body);
            self.arrive(module[id].next);
            self.region(module[id].continuing);
            self.arrive(module[id].header);
        } else {
            children(module, value).for_each(|child| self.region(child));
        }
        if let Some(merge) = module.merge_label(value) {
            self.arrive(merge);
        }
    }

    /// Pairs the parameters of `label` as the jumps so far suggest.
    fn arrive(&mut self, label: Label) {
        let module = self.module;
        for &param in &module[label] {
            self.labels.set(param.0, Some(label));
        }
        for jump in self.jumps.remove(&label).unwrap_or_default() {
            // The parameters that get a half of a word, by that word.
            let mut takers: FxHashMap<Value, [Option<Value>; 2]> = FxHashMap::default();
            for (&param, &argument) in module[label].iter().zip(module.operands(jump)) {
                if module.ty(param) != F16 || self.pairs.of(param).is_some() {
                    continue;
                }
                let half = self.pairs.half(module, argument);
                let both = takers.entry(half.word).or_default();
                both[usize::from(half.is_high)] = Some(param);
                if let [Some(low), Some(high)] = *both {
                    self.pairs.add(low, [low, high]);
                    *both = [None; 2];
                }
            }
        }
    }

    fn half(&self, operand: Value) -> Half {
        let bare = strip_sign(self.module, operand).value;
        self.pairs.half(self.module, bare)
    }

    fn origin(&self, operand: Value) -> Origin {
        let module = self.module;
        if module.ty(operand) != F16 {
            // The condition of a selection.
            return Origin::Word(operand);
        }
        let word = self.half(operand).word;
        let is_single = module.ty(word) == F16 && self.pairs.of(word).is_none();
        match self.labels.get(word.0) {
            _ if module[word].flags.has(Flags::GLOBAL) => Origin::Constant,
            Some(label) if is_single => Origin::Param(label),
            _ => Origin::Word(word),
        }
    }

    /// What `value` does and where its operands lie, if it can be one of a pair.
    fn key(&self, value: Value) -> Option<Key> {
        let module = self.module;
        let Op::Alu(alu) = module[value].op else {
            return None;
        };
        let suits = module.ty(value) == F16 && (alu == Alu::Select || paired(alu).is_some());
        let origin = |at: usize| Some(self.origin(*module.operands(value).get(at)?));
        suits.then(|| (alu, [0, 1, 2].map(origin)))
    }

    /// Whether two components of one operation in the source can be paired with one more
    /// instruction, and so at no loss.
    fn is_worth_a_pack(&self, first: Value, second: Value) -> bool {
        let module = self.module;
        if module[first].op != module[second].op || module[first].loc != module[second].loc {
            return false;
        }
        let operands = module.operands(first).iter().zip(module.operands(second));
        let mut apart = operands.filter(|&(&a, &b)| self.origin(a) != self.origin(b));
        let exists_in_time =
            |operand: Value| self.times.get(self.half(operand).word.0) < self.times.get(first.0);
        apart
            .next()
            .is_none_or(|(_, &late)| module.ty(late) == F16 && exists_in_time(late))
            && apart.next().is_none()
    }

    fn join(&mut self, first: Value, second: Value) {
        let module = self.module;
        let operands = |[a, b]: [Value; 2]| module.operands(a).iter().zip(module.operands(b));
        // The components of a vector come in order. Others keep to the halves of their operands.
        let is_reversed = module[first].loc != module[second].loc
            && operands([first, second])
                .any(|(&a, &b)| self.half(a).is_high && !self.half(b).is_high);
        let halves = if is_reversed {
            [second, first]
        } else {
            [first, second]
        };
        for (&a, &b) in operands(halves) {
            let params = [a, b].map(|operand| self.half(operand).word);
            let origin = self.origin(a);
            if matches!(origin, Origin::Param(_))
                && origin == self.origin(b)
                && params[0] != params[1]
            {
                self.pairs.add(params[0], params);
            }
        }
        self.pairs.add(first, halves);
    }
}
