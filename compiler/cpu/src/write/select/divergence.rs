//! Which labels the lanes of a gang reach at different times, and which values may differ between
//! its active lanes.
//!
//! One walk notes which facts imply which, and a search from those that are given finds the rest.

use shaderkiln_ir::native::{Address, Space};
use shaderkiln_ir::spv::BuiltIn;
use shaderkiln_ir::{Intrinsic, Label, Module, Op, Value};

use crate::write::layout::Layout;

/// Something that may be found to hold.
#[derive(Clone, Copy)]
enum Fact {
    Varies(Value),
    Gathers(Label),
    Loses(Label),
    /// Some lanes return while others go on.
    ReturnsApart,
}

pub struct Divergence {
    values: usize,
    /// By [`Divergence::index`].
    holds: Vec<bool>,
    /// By label.
    jumps: Vec<u32>,
}

struct Walk<'a> {
    module: &'a Module,
    layout: &'a Layout,
    result: Divergence,
    /// By fact: those that follow from it.
    implied: Vec<Vec<usize>>,
    given: Vec<usize>,
    /// The labels ahead, the innermost last.
    open: Vec<Label>,
}

impl Divergence {
    pub fn of(module: &Module, layout: &Layout) -> Divergence {
        let values = module.value_count();
        let facts = 1 + values + 2 * module.labels.len();
        let mut walk = Walk {
            module,
            layout,
            result: Divergence {
                values,
                holds: vec![false; facts],
                jumps: vec![0; module.labels.len()],
            },
            implied: vec![Vec::new(); facts],
            given: Vec::new(),
            open: Vec::new(),
        };
        walk.list(&module[module[module.entry].body]);
        while let Some(fact) = walk.given.pop() {
            walk.result.holds[fact] = true;
            walk.given.append(&mut walk.implied[fact]);
        }
        walk.result
    }

    fn index(&self, fact: Fact) -> usize {
        match fact {
            Fact::ReturnsApart => 0,
            Fact::Varies(value) => 1 + value.index(),
            Fact::Gathers(label) => 1 + self.values + 2 * label.index(),
            Fact::Loses(label) => 2 + self.values + 2 * label.index(),
        }
    }

    pub fn varies(&self, value: Value) -> bool {
        self.holds[self.index(Fact::Varies(value))]
    }

    /// Whether some lanes may have to wait at `label` for others.
    pub fn gathers(&self, label: Label) -> bool {
        self.holds[self.index(Fact::Gathers(label))]
    }

    /// Whether fewer lanes may reach `label` than entered its construct.
    pub fn loses(&self, label: Label) -> bool {
        self.holds[self.index(Fact::Loses(label))]
    }

    pub fn jumps(&self, label: Label) -> u32 {
        self.jumps[label.index()]
    }
}

/// How many instructions of a loop's `body` come before the first that may jump to `next`, or else
/// before its exit. No lane waits for the next iteration while those run, so a uniform test at the
/// top of a loop stays uniform.
pub fn before_continuing(module: &Module, body: &[Value], next: Label) -> usize {
    fn continues(module: &Module, value: Value, next: Label) -> bool {
        let mut regions = (0..).map_while(|index| module.child(value, index));
        match module[value].op {
            Op::Jump(label) => label == next,
            Op::Loop(_) => false,
            _ => regions.any(|it| module[it].iter().any(|&it| continues(module, it, next))),
        }
    }
    let first = body.iter().position(|&it| continues(module, it, next));
    first.unwrap_or(body.len() - 1)
}

impl Walk<'_> {
    fn imply(&mut self, cause: Fact, effect: Fact) {
        self.implied[self.result.index(cause)].push(self.result.index(effect));
    }

    /// Walks the `lists` that lead to `label`.
    fn towards(&mut self, label: Label, walk: impl FnOnce(&mut Self)) {
        for &param in &self.module[label] {
            self.imply(Fact::Gathers(label), Fact::Varies(param));
        }
        self.open.push(label);
        walk(self);
        self.open.pop();
    }

    /// A jump past the open labels from `first` on. It parts the lanes if some wait at one of
    /// those, and if it does, those are left with fewer.
    fn leave(&mut self, first: usize, parts: Fact) {
        for at in first..self.open.len() {
            self.imply(Fact::Gathers(self.open[at]), parts);
            self.imply(parts, Fact::Loses(self.open[at]));
        }
    }

    fn list(&mut self, list: &[Value]) {
        let module = self.module;
        for &value in list {
            if let Some(label) = module.target(value) {
                self.result.jumps[label.index()] += 1;
                for (&argument, &param) in module.operands(value).iter().zip(&module[label]) {
                    self.imply(Fact::Varies(argument), Fact::Varies(param));
                }
            }
            match (module[value].op, module.merge_label(value)) {
                (Op::Loop(id), _) => self.towards(module[id].merge, |this| {
                    let parts = module[id];
                    let body = &module[parts.body];
                    let (top, rest) = body.split_at(before_continuing(module, body, parts.next));
                    this.list(top);
                    this.towards(parts.next, |this| this.list(rest));
                    this.list(&module[parts.continuing]);
                }),
                (_, Some(merge)) => self.towards(merge, |this| {
                    this.imply(Fact::Varies(module.operand(value, 0)), Fact::Gathers(merge));
                    for region in (0..).map_while(|index| module.child(value, index)) {
                        this.list(&module[region]);
                    }
                }),
                (Op::Jump(label), _) => {
                    // A loop's header is never open.
                    if let Some(at) = self.open.iter().rposition(|&open| open == label) {
                        self.leave(at + 1, Fact::Gathers(label));
                    }
                }
                (op, _) if op.is_exit() => self.leave(0, Fact::ReturnsApart),
                _ => self.instruction(value),
            }
        }
    }

    fn instruction(&mut self, value: Value) {
        use Intrinsic::*;
        let module = self.module;
        let varies = match Intrinsic::of(module, value) {
            Some(Ballot | ReadFirst | ReadLane) => return,
            Some(Atomic) => true,
            Some(Load) => Address::of(module, value).is_some_and(|it| it.space == Space::Scratch),
            Some(LoadBuiltIn) => {
                let name = module.literal_operand(value, 0).map(BuiltIn);
                // A gang may lie within one row of its workgroup.
                let is_in_a_row = self.layout.workgroup_size[0].is_multiple_of(self.layout.gang);
                match (name, module.literal_operand(value, 1)) {
                    (Some(BuiltIn::WorkgroupId), _) => false,
                    (Some(BuiltIn::LocalInvocationId), Some(1..)) => !is_in_a_row,
                    _ => true,
                }
            }
            _ => false,
        };
        if varies {
            self.given.push(self.result.index(Fact::Varies(value)));
        }
        for &operand in module.operands(value) {
            self.imply(Fact::Varies(operand), Fact::Varies(value));
        }
    }
}
