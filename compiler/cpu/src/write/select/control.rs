//! Constructs and jumps.
//!
//! Where a gang's lanes agree, control flow is branches. Where they may not, the label at which
//! they meet again *gathers* them: each jump to it blends its arguments into the label's variables,
//! and control goes on to the next place where lanes are `pending`. That is another arm, or in the
//! end the label itself.

use shaderkiln_ir::{Loop, Op, Region, Scalar, Switch, Value};

use super::divergence::before_continuing;
use super::{Outcome, Row, Selector, word_count};
use crate::write::mir::{self, Class, Condition, Input, Label, Reg};
use crate::write::word::{Word, common};

type IrLabel = shaderkiln_ir::Label;

/// An arm that does no more than this much arithmetic and blending runs without a test for whether
/// any lane takes it, which would often be mispredicted.
const LIGHT_ARM: usize = 6;

/// The variable for one word of a parameter.
#[derive(Clone)]
enum Slot {
    Uniform(Reg),
    /// By chunk.
    Varying(Vec<Reg>),
}

impl Slot {
    fn registers(&self) -> &[Reg] {
        match self {
            Slot::Uniform(reg) => std::slice::from_ref(reg),
            Slot::Varying(regs) => regs,
        }
    }
}

/// How lanes come to a label.
enum Arrival {
    /// By one jump, whose arguments and mask simply go on being used.
    Once(Option<(Vec<Row>, Row)>),
    /// All at once, by one of several jumps.
    Together,
    /// Some at each of several jumps.
    Gathered,
}

/// An open label.
pub struct Destination {
    place: Label,
    arrival: Arrival,
    slots: Vec<Slot>,
    /// The lanes that have come, unless they will be all those that entered.
    mask: Option<Slot>,
    entered: Row,
    /// No lane has come before, so a jump need not keep the other lanes' arguments.
    is_untouched: bool,
}

impl Selector<'_> {
    pub fn list(&mut self, list: &[Value]) -> Outcome {
        let module = self.module;
        for &value in list {
            if !module[value].loc.is_none() {
                self.loc = module[value].loc;
            }
            match module[value].op {
                Op::Jump(label) => self.jump(label, self.rows_of(module.operands(value))),
                Op::Return | Op::Unreachable => self.code.jump(self.next_pending()),
                Op::If {
                    then,
                    otherwise,
                    merge,
                } => {
                    let taken = self.row_of(module.operand(value, 0), 0);
                    let others = taken.iter().map(|&it| self.code.not(it)).collect();
                    self.choose(vec![(taken, then), (others, otherwise)], merge, value)?;
                }
                Op::Switch(id) => self.switch(value, &module[id])?,
                Op::Loop(id) => self.repeat(value, module[id])?,
                _ => self.instruction(value)?,
            }
        }
        Ok(())
    }

    fn region(&mut self, region: Region, mask: Row) -> Outcome {
        self.mask = mask;
        self.code.scope(|| self.list(&self.module[region]))
    }

    fn next_pending(&self) -> Label {
        *self.pending.last().expect("the end of the gang")
    }

    fn skip_if_idle(&self, mask: &[Word], label: Label) {
        let code = self.code;
        code.branch_if(code.not(code.any(mask)), label);
    }

    fn varying_slot(&self) -> Slot {
        let chunks = 0..self.layout.chunks();
        Slot::Varying(chunks.map(|_| self.code.variable(Class::Vector)).collect())
    }

    /// A slot for each word of the parameters of `label`.
    fn slots(&self, label: IrLabel) -> Vec<Slot> {
        let mut slots = Vec::new();
        for &param in &self.module[label] {
            let ty = self.module.ty(param);
            let class = match ty.component().is_some_and(Scalar::is_float) {
                true => Class::Vector,
                false => Class::Scalar,
            };
            let slot = |_| match self.divergence.varies(param) {
                true => self.varying_slot(),
                false => Slot::Uniform(self.code.variable(class)),
            };
            slots.extend((0..word_count(ty)).map(slot));
        }
        slots
    }

    fn read(&self, slot: &Slot) -> Row {
        match *slot {
            Slot::Varying(ref regs) => regs.iter().map(|&reg| Word::Vector(reg)).collect(),
            Slot::Uniform(reg) if self.code.class(reg) == Class::Vector => {
                self.row(self.code.uniform(reg))
            }
            Slot::Uniform(reg) => self.row(Word::in_scalar(reg)),
        }
    }

    /// Writes all of `slots` at once, from `rows` that may be read from them.
    fn write(&self, slots: &[Slot], rows: &[Row]) {
        let code = self.code;
        let mut moves = Vec::new();
        for (slot, row) in slots.iter().zip(rows) {
            let chunks = slot.registers().iter().zip(row);
            moves.extend(chunks.map(|(&to, &word)| (to, code.input(code.class(to), word))));
        }
        let written: rustc_hash::FxHashSet<Reg> = moves.iter().map(|it| it.0).collect();
        for (to, from) in &mut moves {
            if let Input::Reg(reg) = *from
                && reg != *to
                && written.contains(&reg)
            {
                *from = Input::Reg(code.here(code.class(reg), mir::Op::Move, &[*from]));
            }
        }
        for (to, from) in moves {
            code.write(to, mir::Op::Move, &[from]);
        }
    }

    fn define(&mut self, label: IrLabel, rows: Vec<Row>) {
        let mut rows = rows.into_iter();
        for &param in &self.module[label] {
            let count = word_count(self.module.ty(param));
            self.values[param.index()] = rows.by_ref().take(count).collect();
        }
    }

    /// Gets ready for the jumps to `label`.
    fn open(&mut self, label: IrLabel, is_gathered: bool, is_merge_of_if: bool) {
        let arrival = match self.divergence.jumps(label) {
            _ if is_gathered => Arrival::Gathered,
            0 | 1 => Arrival::Once(None),
            _ => Arrival::Together,
        };
        let has_variables = !matches!(arrival, Arrival::Once(_));
        let destination = Destination {
            place: self.code.label(),
            arrival,
            slots: match has_variables {
                true => self.slots(label),
                false => Vec::new(),
            },
            mask: (has_variables && self.divergence.loses(label)).then(|| self.varying_slot()),
            entered: self.mask.clone(),
            is_untouched: is_merge_of_if,
        };
        if is_gathered {
            let blended = destination.slots.iter().filter(|_| !is_merge_of_if);
            for &reg in blended.chain(&destination.mask).flat_map(Slot::registers) {
                self.code.assign(reg, Word::ZERO);
            }
            self.pending.push(destination.place);
        }
        self.destinations[label.index()] = Some(destination);
    }

    fn jump(&mut self, label: IrLabel, arguments: Vec<Row>) {
        let code = self.code;
        let mut destination = self.destinations[label.index()].take().expect("open");
        let mut place = destination.place;
        match &mut destination.arrival {
            Arrival::Once(passed) => *passed = Some((arguments, self.mask.clone())),
            Arrival::Together => {
                self.write(&destination.slots, &arguments);
                self.write(
                    destination.mask.as_slice(),
                    std::slice::from_ref(&self.mask),
                );
            }
            Arrival::Gathered => {
                place = self.next_pending();
                if std::mem::take(&mut destination.is_untouched) {
                    self.write(&destination.slots, &arguments);
                } else {
                    for (slot, row) in destination.slots.iter().zip(arguments) {
                        for (chunk, &reg) in slot.registers().iter().enumerate() {
                            code.blend(reg, self.mask[chunk], row[chunk]);
                        }
                    }
                }
                let arrived = destination.mask.iter().flat_map(Slot::registers);
                for (&reg, &mask) in arrived.zip(&self.mask) {
                    let or = mir::Op::Vector(mir::Vector::Integer(mir::Integer::Or));
                    code.write(reg, or, &[Input::Reg(reg), code.vector(mask)]);
                }
            }
        }
        code.jump(place);
        self.destinations[label.index()] = Some(destination);
    }

    /// Goes on from `label`.
    fn arrive(&mut self, label: IrLabel) {
        let destination = self.destinations[label.index()].take().expect("open");
        self.code.place(destination.place);
        let rows = destination.slots.iter().map(|slot| self.read(slot));
        let rows = rows.collect();
        self.mask = match &destination.mask {
            Some(slot) => self.read(slot),
            None => destination.entered,
        };
        match destination.arrival {
            Arrival::Once(Some((arguments, mask))) => {
                self.define(label, arguments);
                self.mask = mask;
            }
            // Nothing reaches this.
            Arrival::Once(None) => {}
            Arrival::Together => self.define(label, rows),
            Arrival::Gathered => {
                self.define(label, rows);
                self.pending.pop();
                if destination.mask.is_some() {
                    self.skip_if_idle(&self.mask, self.next_pending());
                }
            }
        }
    }

    fn exit(&self, region: Region) -> Op {
        self.module[*self.module[region].last().expect("an exit")].op
    }

    /// Whether `region` is cheap and harmless even when no lane runs it.
    fn is_light(&self, region: Region) -> bool {
        use shaderkiln_ir::Alu::{Cos, Exp2, FDiv, InverseSqrt, Log2, Sin, Sqrt};
        let module = self.module;
        let cost = |&value: &Value| match module[value].op {
            Op::Alu(Cos | Exp2 | FDiv | InverseSqrt | Log2 | Sin | Sqrt) => LIGHT_ARM + 1,
            Op::Alu(_) => 1,
            Op::Jump(_) => module.operands(value).len(),
            Op::Return => 0,
            _ => LIGHT_ARM + 1,
        };
        module[region].iter().map(cost).sum::<usize>() <= LIGHT_ARM
    }

    /// Runs each of the `arms` in the lanes where its condition holds. One holds in each lane.
    fn choose(&mut self, mut arms: Vec<(Row, Region)>, merge: IrLabel, value: Value) -> Outcome {
        let code = self.code;
        let entered = self.mask.clone();
        let is_if = matches!(self.module[value].op, Op::If { .. });
        let mut gathers = self.divergence.gathers(merge);
        if !self.divergence.varies(self.module.operand(value, 0)) {
            self.open(merge, gathers, is_if);
            let last = arms.len() - 1;
            code.scope(|| -> Outcome {
                for (at, (condition, region)) in arms.into_iter().enumerate() {
                    let condition = common(&condition).expect("a uniform condition");
                    let after = code.label();
                    if at < last {
                        code.branch_if(code.not(condition), after);
                    }
                    if condition != Word::ZERO {
                        self.region(region, entered.clone())?;
                    }
                    code.place(after);
                }
                Ok(())
            })?;
            self.arrive(merge);
            return Ok(());
        }

        // If only one arm comes to the merge, that arm goes last, and simply runs on into it.
        let mut survivor = None;
        if is_if && self.divergence.jumps(merge) == 1 {
            gathers = false;
            let at = usize::from(self.exit(arms[0].1) != Op::Jump(merge));
            survivor = Some(arms.remove(at));
        }
        self.open(merge, gathers, is_if);
        for (condition, region) in arms {
            self.mask.clone_from(&entered);
            let mask = self.active_where(&condition);
            let after = code.label();
            if !self.is_light(region) {
                self.skip_if_idle(&mask, after);
            }
            self.pending.push(after);
            self.region(region, mask)?;
            self.pending.pop();
            code.place(after);
        }
        if let Some((condition, region)) = survivor {
            self.mask = entered;
            let mask = self.active_where(&condition);
            self.skip_if_idle(&mask, self.next_pending());
            self.region(region, mask)?;
        }
        self.arrive(merge);
        Ok(())
    }

    fn switch(&mut self, value: Value, switch: &Switch) -> Outcome {
        let code = self.code;
        let selector = self.module.operand(value, 0);
        let mut arms = Vec::new();
        let mut unmatched = self.row(Word::ONES);
        for case in &switch.cases {
            let matches = |chunk| {
                let equals = |&bits: &u64| {
                    let wanted = [bits as u32, (bits >> 32) as u32].map(Word::of);
                    code.pairs_equal(self.pair(selector, chunk), wanted)
                };
                let each = case.values.iter().map(equals);
                each.fold(Word::ZERO, |any, it| code.or(any, it))
            };
            let matches: Row = (0..self.layout.chunks()).map(matches).collect();
            for (unmatched, &matches) in unmatched.iter_mut().zip(&matches) {
                *unmatched = code.within(*unmatched, code.not(matches));
            }
            arms.push((matches, case.region));
        }
        arms.push((unmatched, switch.default));
        self.choose(arms, switch.merge, value)
    }

    fn repeat(&mut self, value: Value, parts: Loop) -> Outcome {
        let module = self.module;
        let code = self.code;
        let gathers = self.divergence.gathers(parts.merge);
        self.open(parts.merge, gathers, false);
        // If lanes leave one by one, the mask is carried as one more parameter.
        let mut slots = self.slots(parts.header);
        let params = slots.len();
        if gathers || self.divergence.loses(parts.merge) {
            slots.push(self.varying_slot());
        }
        let enter = |this: &Self, jump: Value| {
            let mut rows = this.rows_of(module.operands(jump));
            rows.push(this.mask.clone());
            this.write(&slots, &rows);
        };
        enter(self, value);
        let carried: Vec<Reg> = slots.iter().flat_map(Slot::registers).copied().collect();
        code.repeat(&carried, |top| -> Outcome {
            let rows = slots[..params].iter().map(|slot| self.read(slot));
            self.define(parts.header, rows.collect());
            if let Some(mask) = slots.get(params) {
                self.mask = self.read(mask);
            }
            let body = &module[parts.body];
            let (start, rest) = body.split_at(before_continuing(module, body, parts.next));
            self.list(start)?;
            self.open(parts.next, self.divergence.gathers(parts.next), false);
            code.scope(|| self.list(rest))?;
            self.arrive(parts.next);
            let (&back, continuing) = module[parts.continuing].split_last().expect("an exit");
            self.list(continuing)?;
            enter(self, back);
            code.jump(top);
            Ok(())
        })?;
        self.arrive(parts.merge);
        Ok(())
    }

    /// Jumps to the one of `places` that `number` counts to from `first`.
    pub fn branch_among(&self, number: Input, first: u32, places: &[Label]) {
        let code = self.code;
        if let [only] = *places {
            return code.jump(only);
        }
        let (low, high) = places.split_at(places.len() / 2);
        let middle = first + low.len() as u32;
        let upper = code.label();
        code.branch(
            Condition::AboveOrEqual,
            number,
            Input::Immediate(middle),
            upper,
        );
        self.branch_among(number, first, low);
        code.place(upper);
        self.branch_among(number, middle, high);
    }
}
