//! The forward walk that the rewriting passes share.
//!
//! It meets each instruction after its operands, and offers it in turn to each pass that wants its
//! kind. What a pass [emits](Walk::emit) is offered in the same way, so most chains of rewrites
//! finish in one walk. The passes on control flow see a construct before and after its regions.
//!
//! **Scopes stand in for dominance.** In structured code, what comes earlier in an open region has
//! always run. So each table of facts (conditions, reusable instructions, the contents of memory)
//! is marked as a region opens and cut back to the mark as it closes, and whatever is in a table
//! may be used.
//!
//! **Regions are rebuilt.** The walk empties a region and appends what stays to [`Walk::out`], so
//! emitting, dropping or splicing never shifts a list. A replaced value forwards to its successor,
//! and each later instruction resolves its operands as it is met. Only a loop's parameters can be
//! replaced after their uses; that sets [`Walk::stale`].

use shaderkiln_ir::float_controls::FloatControls;
use shaderkiln_ir::lean::List;
use shaderkiln_ir::{Flags, Label, Module, Op, Region, Type, Value};

use crate::calls::Calls;
use crate::context::{Context, Tuning};
use crate::edit::{bind, resolve_region};
use crate::pass::{Body, Hook, Kinds, Pass, Rewriter, Steering};
use crate::table::{Lists, Table};
use crate::{opt_constant_folding, opt_cse, opt_forward_loads, opt_undef};

/// How deep rewrites may call for further rewrites.
const MOST_NESTED_REWRITES: u32 = 24;

/// What a pass makes of an instruction.
pub enum Rewrite {
    /// It goes on to the next pass, and stays if that was the last.
    Keep,
    /// Its uses take this value, which is in scope.
    To(Value),
    /// It has no value and is not needed.
    Drop,
    /// It stays, but the pass has put it elsewhere.
    Moved,
}

impl From<Option<Value>> for Rewrite {
    #[inline(always)]
    fn from(value: Option<Value>) -> Rewrite {
        match value {
            Some(value) => Rewrite::To(value),
            None => Rewrite::Keep,
        }
    }
}

/// What the passes of a walk let it do to constructs.
#[derive(Default)]
pub struct Enabled {
    pub prunes: bool,
    pub flattens: bool,
    pub joins_discards: bool,
    /// An undefined argument of a label may be taken to equal the others.
    pub exploits_undef: bool,
}

impl Enabled {
    fn by(passes: &[Pass]) -> Enabled {
        let mut enabled = Enabled::default();
        for pass in passes {
            let Body::Walk(hook) = pass.body else {
                unreachable!("`{}` does not share the walk", pass.name)
            };
            match hook {
                Hook::Steer(Steering::Prune) => enabled.prunes = true,
                Hook::Steer(Steering::Flatten) => enabled.flattens = true,
                Hook::Steer(Steering::JoinDiscards) => enabled.joins_discards = true,
                Hook::Rewrite(..) => enabled.exploits_undef |= *pass == opt_undef::PASS,
                Hook::Reuse(..) => {}
            }
        }
        enabled
    }
}

/// The passes that each kind of instruction is offered to.
struct Offers {
    /// For each kind in turn: each pass's function and the most rewrites that it may be nested in,
    /// and then `None`.
    runs: List<Option<(Rewriter, u32)>>,
    /// By a kind's number: where its run starts.
    first: [usize; Kinds::COUNT],
}

impl Offers {
    fn to(passes: &[Pass]) -> Offers {
        let mut offers = Offers {
            runs: List::default(),
            first: [0; Kinds::COUNT],
        };
        for number in 0..Kinds::COUNT {
            let kind = Kinds(1 << number);
            offers.first[number] = offers.runs.len();
            let mut rest = passes;
            while let [pass, later @ ..] = rest {
                match pass.body {
                    Body::Walk(Hook::Rewrite(kinds, rewrite)) if kinds.has(kind) => {
                        offers.runs.push(Some((rewrite, MOST_NESTED_REWRITES)))
                    }
                    Body::Walk(Hook::Reuse(kinds, rewrite)) if kinds.has(kind) => {
                        offers.runs.push(Some((rewrite, u32::MAX)))
                    }
                    _ => {}
                }
                rest = later;
            }
            offers.runs.push(None);
        }
        offers
    }
}

/// The state of one walk, which the passes share.
pub struct Walk<'a> {
    pub module: &'a mut Module,
    pub calls: &'a Calls,
    pub tuning: &'a Tuning,
    pub fast_math: bool,
    pub float_controls: FloatControls,
    offers: Offers,
    pub enabled: Enabled,
    /// The instructions so far of every open region, outermost first.
    pub out: List<Value>,
    /// Where in `out` the innermost open region starts.
    pub start: usize,
    /// How many scopes are open, and how many were when each value was defined.
    pub depth: u32,
    pub depths: Table<u32>,
    /// Whether a continuing region is open, which must keep its jump to the header.
    pub in_continuing: bool,
    /// The jumps so far to each label.
    pub jumps: Lists<Value>,
    /// The conditions that the branches taken have settled, and a list of them for forgetting.
    truths: Table<Option<bool>>,
    assumed: Vec<Value>,
    /// The instructions that may be reused here.
    pub known: opt_cse::Known,
    /// What memory is known to hold here.
    pub memory: opt_forward_loads::Contents,
    pub narrow: opt_constant_folding::NarrowTypes,
    /// How many calls of [`Walk::emit`] are under way.
    nested_rewrites: u32,
    /// A value was replaced after some of its uses had been passed.
    pub stale: bool,
    /// Another walk would find more to do.
    pub again: bool,
    /// Some instruction was rewritten.
    rewrote: bool,
    /// A variable may have become fit for splitting or promotion.
    pub exposed: bool,
}

/// Walks every function with `passes`. Says whether another walk would find more.
pub fn run(context: &mut Context, passes: &[Pass]) -> bool {
    let mut walk = Walk::new(context, passes);
    for body in walk.calls.bodies(walk.module) {
        walk.region(body, None);
        walk.known.place_prologue(&mut walk.module[body]);
        if std::mem::take(&mut walk.stale) {
            resolve_region(walk.module, body);
            walk.again = true;
        }
    }
    let Walk {
        narrow,
        exposed,
        again,
        rewrote,
        ..
    } = walk;
    context.narrow = narrow;
    // This walk has folded the counters of any loop that was unrolled before it.
    context.exposed |= exposed | std::mem::take(&mut context.unrolled);
    // In an order that the switches chose, a rewrite may be work for a pass in another walk.
    again || (rewrote && !context.order.is_empty())
}

impl<'a> Walk<'a> {
    pub fn new(context: &'a mut Context, passes: &[Pass]) -> Self {
        // With room for what the passes usually add.
        let count = context.module.value_count() * 9 / 8;
        let float_controls = FloatControls::of(context.module);
        Walk {
            module: context.module,
            calls: &context.calls,
            tuning: &context.tuning,
            fast_math: context.options.fast_math && !float_controls.is_declared,
            float_controls,
            offers: Offers::to(passes),
            enabled: Enabled::by(passes),
            out: List::with_room(256, Value(0)),
            start: 0,
            depth: 0,
            depths: Table::new(count, 0),
            in_continuing: false,
            jumps: Lists::new(),
            truths: Table::new(0, None),
            assumed: Vec::new(),
            known: opt_cse::Known::default(),
            memory: opt_forward_loads::Contents::new(count),
            narrow: context.narrow,
            nested_rewrites: 0,
            stale: false,
            again: false,
            rewrote: false,
            exposed: false,
        }
    }

    /// Walks a region in a scope of its own, in which a condition may be known.
    pub fn region(&mut self, region: Region, given: Option<(Value, bool)>) {
        let outer = std::mem::replace(&mut self.start, self.out.len());
        let assumed_mark = self.assumed.len();
        let known_mark = self.known.open();
        let memory_mark = self.memory.open();
        self.depth += 1;
        if let Some((condition, truth)) = given {
            self.assume(condition, truth);
        }
        let exit = self.contents(region);
        if let Op::Jump(label) = self.module[exit].op {
            self.jumps.push(label.0, exit);
        }
        self.out.push(exit);
        self.module[region].extend_from_slice(self.out.run(self.start, self.out.len()));
        self.out.truncate(self.start);
        self.depth -= 1;
        self.start = outer;

        // What was learnt in the region does not hold after it.
        while self.assumed.len() > assumed_mark {
            let condition = self.assumed.pop().expect("an assumption");
            self.truths.set(condition.0, None);
        }
        self.known.close(known_mark);
        self.memory.close(memory_mark);
    }

    /// Walks a region as a part of the open one. If it does not end at `merge`, this gives its
    /// exit, which then ends the open region too.
    pub fn splice(&mut self, region: Region, merge: Label) -> Option<Value> {
        let exit = self.contents(region);
        if self.module[exit].op != Op::Jump(merge) {
            return Some(exit);
        }
        bind(self.module, merge, exit);
        None
    }

    /// Empties a region into `out`, but for its exit.
    fn contents(&mut self, region: Region) -> Value {
        let mut list = std::mem::take(&mut self.module[region]);
        let items = list.as_slice();
        let mut at = 0;
        let exit = loop {
            let value = items[at];
            at += 1;
            let op = self.module[value].op;
            // Asked before its operands are resolved, while the change still shows.
            if let Op::Access = op {
                self.exposed |= self.gains_constant_index(value);
            }
            self.module.resolve_operands(value);
            if at == items.len() {
                break value;
            } else if !op.is_construct() {
                self.visit(value);
            } else if let Some(exit) = self.construct(value) {
                // The rest of the region cannot run, and is dropped.
                break exit;
            }
        };
        // The region gets its allocation back, for when it is filled again.
        list.clear();
        self.module[region] = list;
        exit
    }

    /// Whether an index into a local or `Private` variable has just become constant, which may let
    /// the variable be split.
    fn gains_constant_index(&self, access: Value) -> bool {
        let module = &*self.module;
        let gains = |&index: &Value| {
            !module.is_constant(index) && module.is_constant(module.resolve(index))
        };
        crate::edit::is_own_memory(module, access) && module.operands(access).iter().any(gains)
    }

    /// Offers an instruction, whose operands are resolved, to the passes. Gives the value that it
    /// ends as.
    pub fn visit(&mut self, value: Value) -> Value {
        let mut at = self.offers.first[Kinds::number_of(self.module[value].op)];
        while let Some((rewrite, most_nested)) = self.offers.runs[at] {
            at += 1;
            if self.nested_rewrites > most_nested {
                continue;
            }
            match rewrite(self, value) {
                Rewrite::Keep => {}
                Rewrite::To(new) => {
                    self.module.replace(value, new);
                    self.rewrote = true;
                    return new;
                }
                Rewrite::Drop | Rewrite::Moved => return value,
            }
        }
        // Even without load forwarding, `opt_cse` must know when memory changes.
        opt_forward_loads::record(self, value);
        self.depths.set(value.0, self.depth);
        self.out.push(value);
        value
    }

    /// A new instruction in place of `like`, whose flags and place in the source it takes.
    pub fn emit(&mut self, like: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inherited = Flags::PRECISE
            .with(Flags::INVARIANT)
            .with(Flags::NON_UNIFORM);
        let has_precision = ty.component().is_some_and(|scalar| scalar.bits() == 32);
        let mut flags = self.module[like].flags & inherited;
        // `RelaxedPrecision` applies only to 32-bit numbers (SPIR-V 2.14, "Relaxed Precision").
        if has_precision {
            flags |= self.module[like].flags & Flags::RELAXED;
        }
        let value = self
            .module
            .add(op, ty, operands, flags, self.module[like].loc);
        self.nested_rewrites += 1;
        let value = self.visit(value);
        self.nested_rewrites -= 1;
        value
    }

    /// Notes that a condition has a known value for the rest of the open region.
    pub fn assume(&mut self, condition: Value, truth: bool) {
        // Each use of an undefined value may differ, and all share one handle.
        if self.enabled.prunes
            && self.truths.get(condition.0).is_none()
            && self.module[condition].op != Op::Undef
        {
            self.truths.set(condition.0, Some(truth));
            self.assumed.push(condition);
        }
    }

    /// The value of a scalar condition here, if that is known.
    #[inline]
    pub fn truth(&self, condition: Value) -> Option<bool> {
        match self.module[condition].op {
            Op::Constant(bits) => Some(bits != 0),
            _ => self.truths.get(condition.0),
        }
    }
}
