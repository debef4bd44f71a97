//! Structured control flow.
//!
//! A function's body is a tree of *regions*. A region is a list of instructions whose last, and
//! only that, is an exit. `If`, `Switch` and `Loop` are *constructs*: they own regions and
//! *labels*. A label has parameters, and each `Jump` to it gives their values, in place of phis. A
//! construct's results are the parameters of its merge label.
//!
//! **Scope.** A value is in scope in the rest of its region, and in the regions nested there. It
//! leaves a region only as an argument of a jump. A merge label's parameters are in scope after the
//! construct; a loop's header parameters in its body and its continuing region; the `next` label's
//! in the continuing region.
//!
//! **Jumps** are those that SPIR-V can write directly:
//!
//! | To | From |
//! | --- | --- |
//! | an `If`'s merge | the end of one of its own two regions |
//! | a `Switch`'s merge | within it, at any depth of `If`s |
//! | a `Loop`'s merge or `next` | within its body, at any depth of `If`s and `Switch`es |
//! | a `Loop`'s header | the end of its continuing region, which always ends so |
//!
//! Nothing else leaves a continuing region, at any depth: no other jump out of it, no `Return` and
//! no `Stop`. Cases do not fall through, and a loop tests its condition in its body; a front end
//! lowers the other forms to these. A label may have no jumps to it. What follows is then never
//! run, but is still well formed.

use crate::spv::LoopControl;
use crate::{Module, Op, Value};

handle! {
    /// A list of instructions that ends in an exit.
    Region
}

handle! {
    /// A place that jumps go to, with parameters.
    Label
}

handle! {
    /// A [`Loop`]'s entry in its module.
    LoopId
}

handle! {
    /// A [`Switch`]'s entry in its module.
    SwitchId
}

/// Runs `body`, then `continuing`, again and again until a jump to `merge`.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The start of each iteration. Its parameters are the values that the loop carries.
    pub header: Label,
    /// The first part of an iteration.
    pub body: Region,
    /// Where `continue` goes, and the end of the body.
    pub next: Label,
    /// The last part of an iteration, in which invocations have reconverged.
    pub continuing: Region,
    /// Where `break` goes.
    pub merge: Label,
    /// What the author asks of unrolling.
    pub hints: LoopHints,
}

/// SPIR-V's loop controls.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct LoopHints {
    /// The controls that are set.
    pub control: LoopControl,
    /// The operands of `DependencyLength`, `MinIterations`, `MaxIterations`, `IterationMultiple`,
    /// `PeelCount` and `PartialCount`, each meaningful when its control is set.
    pub operands: [u32; 6],
    /// How many wait queues a Qualcomm compiler may use for the loop; zero is all that it has.
    pub wait_queues: Option<u32>,
}

impl LoopHints {
    /// No hint.
    pub const NONE: LoopHints = LoopHints {
        control: LoopControl(0),
        operands: [0; 6],
        wait_queues: None,
    };
}

/// Runs the case that lists the selector's value, or else the default.
#[derive(Clone, Debug)]
pub struct Switch {
    /// The cases. No value is listed twice.
    pub cases: Vec<Case>,
    /// Runs for every other value.
    pub default: Region,
    /// Where `break` goes.
    pub merge: Label,
}

/// A case of a [`Switch`].
#[derive(Clone, Debug)]
pub struct Case {
    /// The bits of each value that selects it, zero-extended; at least one.
    pub values: Vec<u64>,
    /// What it runs.
    pub region: Region,
}

impl Module {
    /// A new, empty region.
    pub fn add_region(&mut self) -> Region {
        self.regions.push(Vec::new());
        Region(self.regions.len() as u32 - 1)
    }

    /// A new label with no parameters.
    pub fn add_label(&mut self) -> Label {
        self.labels.push(Vec::new());
        Label(self.labels.len() as u32 - 1)
    }

    /// Records a loop, for an [`Op::Loop`].
    pub fn add_loop(&mut self, parts: Loop) -> LoopId {
        self.loops.push(parts);
        LoopId(self.loops.len() as u32 - 1)
    }

    /// Records a switch, for an [`Op::Switch`].
    pub fn add_switch(&mut self, parts: Switch) -> SwitchId {
        self.switches.push(parts);
        SwitchId(self.switches.len() as u32 - 1)
    }

    /// The label whose parameters take the operands of `value`, if that is a jump or a loop.
    #[inline]
    pub fn target(&self, value: Value) -> Option<Label> {
        match self[value].op {
            Op::Jump(label) => Some(label),
            Op::Loop(id) => Some(self[id].header),
            _ => None,
        }
    }

    /// The label that holds the results of `value`, if that is a construct.
    #[inline]
    pub fn merge_label(&self, value: Value) -> Option<Label> {
        match self[value].op {
            Op::If { merge, .. } => Some(merge),
            Op::Switch(id) => Some(self[id].merge),
            Op::Loop(id) => Some(self[id].merge),
            _ => None,
        }
    }

    /// The region at `index` among those that `value` owns; a switch's default is its last.
    /// Counting up until `None` visits them all without borrowing the module.
    #[inline]
    pub fn child(&self, value: Value, index: usize) -> Option<Region> {
        match self[value].op {
            Op::If { then, .. } if index == 0 => Some(then),
            Op::If { otherwise, .. } if index == 1 => Some(otherwise),
            Op::Loop(id) if index == 0 => Some(self[id].body),
            Op::Loop(id) if index == 1 => Some(self[id].continuing),
            Op::Switch(id) if index < self[id].cases.len() => Some(self[id].cases[index].region),
            Op::Switch(id) if index == self[id].cases.len() => Some(self[id].default),
            _ => None,
        }
    }

    /// Calls `visit` on every instruction in `region` at any depth, a construct before what it
    /// holds.
    pub fn walk(&self, region: Region, visit: &mut (impl FnMut(Value) + ?Sized)) {
        let list = self[region].as_slice();
        let mut at = 0;
        while at < list.len() {
            let value = list[at];
            at += 1;
            visit(value);
            let (Op::If { .. } | Op::Switch(_) | Op::Loop(_)) =
                self.insts.room[value.0 as usize].op
            else {
                continue;
            };
            let mut index = 0;
            while let Some(child) = self.child(value, index) {
                self.walk(child, visit);
                index += 1;
            }
        }
    }
}
