//! Estimates how many registers each loop needs, before any back end has been asked.
//!
//! A value is taken to be live from its definition to its last use, in the order of the code, and
//! through the whole of any loop that uses it but does not define it.

use shaderkiln_ir::native::{Address, Hints, Space};
use shaderkiln_ir::spv::BuiltIn;
use shaderkiln_ir::{Alu, Flags, Intrinsic, Label, LoopId, Module, Op, Region, Type, Value};

use crate::edit::children;
use crate::table::Table;

pub struct Pressure {
    /// By loop: the most words of an invocation's own that are live in it at once.
    peaks: Vec<u32>,
    is_common: Table<bool>,
}

/// The words of a value.
pub fn width(module: &Module, value: Value) -> u32 {
    let ty = module.ty(value);
    ty.component()
        .map_or(0, |scalar| scalar.bits().div_ceil(32) * ty.rows())
}

/// Whether `value` is only a way to read its first operand, and so takes no instruction.
pub fn is_view(module: &Module, value: Value) -> bool {
    matches!(
        module[value].op,
        Op::Extract(_) | Op::Alu(Alu::Bitcast | Alu::FNegate | Alu::FAbs)
    ) || Intrinsic::of(module, value) == Some(Intrinsic::HalfFromBits)
}

/// Where a value is defined, and how long it lives.
#[derive(Clone, Copy, Default)]
struct Life {
    start: u32,
    /// The loops around its definition.
    depth: usize,
    last_use: u32,
    /// The last loop that it must live through.
    through: Option<LoopId>,
}

struct Survey<'a> {
    module: &'a Module,
    lives: Table<Life>,
    /// By value: what it is a view of, or else itself.
    roots: Table<Option<Value>>,
    is_common: Table<bool>,
    defined: Vec<Value>,
    /// The loops around the instruction at hand, outermost first.
    open: Vec<LoopId>,
    /// By loop: when it ends.
    ends: Vec<u32>,
    /// The loops, inner ones first, each with the one around it.
    finished: Vec<(LoopId, Option<LoopId>)>,
    /// For each time, the innermost loop.
    innermost: Vec<Option<LoopId>>,
}

impl Pressure {
    pub fn of(module: &Module) -> Pressure {
        let mut survey = Survey {
            module,
            lives: Table::new(0, Life::default()),
            roots: Table::new(0, None),
            is_common: Table::new(0, false),
            defined: Vec::new(),
            open: Vec::new(),
            ends: vec![0; module.loops.len()],
            finished: Vec::new(),
            innermost: Vec::new(),
        };
        survey.region(module[module.entry].body);

        let mut changes = vec![0i64; survey.innermost.len() + 1];
        for &value in &survey.defined {
            let life = survey.lives.get(value.0);
            let loop_end = life.through.map_or(0, |id| survey.ends[id.index()]);
            let words = i64::from(width(module, value));
            changes[life.start as usize] += words;
            changes[life.last_use.max(loop_end) as usize] -= words;
        }
        let mut peaks = vec![0; module.loops.len()];
        let mut live = 0;
        for (change, id) in changes.into_iter().zip(&survey.innermost) {
            live += change;
            if let Some(id) = id {
                peaks[id.index()] = peaks[id.index()].max(live as u32);
            }
        }
        for (id, outer) in survey.finished {
            if let Some(outer) = outer {
                peaks[outer.index()] = peaks[outer.index()].max(peaks[id.index()]);
            }
        }
        Pressure {
            peaks,
            is_common: survey.is_common,
        }
    }

    /// The most words of an invocation's own that are live at once in a loop.
    pub fn peak(&self, id: LoopId) -> u32 {
        self.peaks[id.index()]
    }

    /// Whether one register can hold `value` for a whole subgroup: it is a condition, or comes from
    /// the arguments by integer arithmetic.
    pub fn is_common(&self, value: Value) -> bool {
        self.is_common.get(value.0)
    }
}

impl Survey<'_> {
    fn now(&self) -> u32 {
        self.innermost.len() as u32
    }

    fn define(&mut self, value: Value) {
        let life = Life {
            start: self.now(),
            depth: self.open.len(),
            last_use: self.now(),
            through: None,
        };
        self.lives.set(value.0, life);
        self.roots.set(value.0, Some(value));
        self.defined.push(value);
    }

    fn define_params(&mut self, label: Label) {
        for &param in &self.module[label] {
            if self.module.ty(param) != Type::BOOL {
                self.define(param);
            }
        }
    }

    fn gives_common(&self, value: Value) -> bool {
        let module = self.module;
        let is_common =
            |it: &Value| module[*it].flags.has(Flags::GLOBAL) || self.is_common.get(it.0);
        let keeps_common = match (module[value].op, Intrinsic::of(module, value)) {
            (_, Some(Intrinsic::LoadBuiltIn)) => {
                module.literal_operand(value, 0) == Some(BuiltIn::WorkgroupId.0)
            }
            (_, Some(Intrinsic::Load)) => Address::of(module, value)
                .is_some_and(|it| it.space == Space::Argument || it.hints.has(Hints::READ_ONLY)),
            (Op::Construct, _) | (_, Some(Intrinsic::UMulHigh | Intrinsic::SMulHigh)) => true,
            (Op::Alu(_), _) if matches!(module.ty(value), Type::U32 | Type::U64) => true,
            _ => is_view(module, value),
        };
        module.ty(value) == Type::BOOL
            || (keeps_common && module.operands(value).iter().all(is_common))
    }

    fn region(&mut self, region: Region) {
        let module = self.module;
        for &value in &module[region] {
            for operand in module.operands(value) {
                let Some(root) = self.roots.get(operand.0) else {
                    continue;
                };
                let mut life = self.lives.get(root.0);
                life.last_use = self.now();
                life.through = self.open.get(life.depth).copied().or(life.through);
                self.lives.set(root.0, life);
            }
            if self.gives_common(value) {
                self.is_common.set(value.0, true);
            } else if is_view(module, value) {
                let root = self.roots.get(module.operand(value, 0).0);
                self.roots.set(value.0, root);
            } else {
                self.define(value);
            }
            self.innermost.push(self.open.last().copied());
            if let Op::Loop(id) = module[value].op {
                self.open.push(id);
                self.define_params(module[id].header);
                self.region(module[id].body);
                self.define_params(module[id].next);
                self.region(module[id].continuing);
                self.open.pop();
                self.ends[id.index()] = self.now();
                self.finished.push((id, self.open.last().copied()));
            } else {
                children(module, value).for_each(|child| self.region(child));
            }
            if let Some(merge) = module.merge_label(value) {
                self.define_params(merge);
            }
        }
    }
}
