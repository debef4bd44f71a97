//! Which values are the same in every active lane, and which labels the lanes of a wave reach at
//! different times.
//!
//! A value leaves a loop only as the argument of a jump. So one that is uniform in each iteration,
//! but that lanes take out in different iterations, needs no special care: the loop's merge is
//! divergent, and so are its parameters.

use shaderkiln_ir::native::{Address, Hints, Space};
use shaderkiln_ir::spv::BuiltIn;
use shaderkiln_ir::{Alu, Intrinsic, Label, Loop, Module, Op, Scalar, Value};

/// How a value varies across a wave.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Spread {
    /// It is uniform, and the scalar unit can compute it.
    Scalar,
    /// It is uniform, but comes from the vector unit.
    Uniform,
    Divergent,
}

/// What is known of the jumps to a label, and past it.
#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub jumps: u32,
    /// Some exit from within its construct goes to a label further out, or ends the invocation.
    pub bypassed: bool,
}

/// The result of the analysis.
pub struct Divergence {
    /// For each value, and then for each label.
    spreads: Vec<Spread>,
    first_label: usize,
    traffic: Vec<Traffic>,
    /// Whether a `Return` stands within a construct.
    pub returns_early: bool,
}

impl Divergence {
    pub fn of(module: &Module) -> Divergence {
        let first_label = module.value_count();
        let labels = module.labels.len();
        let spreads = vec![Spread::Scalar; first_label + labels];
        let traffic = vec![Traffic::default(); labels];
        let result = Divergence {
            spreads,
            first_label,
            traffic,
            returns_early: false,
        };
        let mut graph = Graph {
            module,
            result,
            edges: Vec::new(),
            open: Vec::new(),
        };
        graph.sequence(&module[module[module.entry].body]);
        graph.propagate()
    }

    pub fn spread(&self, value: Value) -> Spread {
        self.spreads[value.index()]
    }

    pub fn is_divergent(&self, value: Value) -> bool {
        self.spread(value) == Spread::Divergent
    }

    /// Whether some lanes may have to wait at `label` for others.
    pub fn gathers(&self, label: Label) -> bool {
        self.spreads[self.first_label + label.index()] == Spread::Divergent
    }

    pub fn traffic(&self, label: Label) -> Traffic {
        self.traffic[label.index()]
    }
}

/// Whether the scalar cache can serve a load, if its address is uniform.
pub fn suits_scalar_cache(address: Address) -> bool {
    let unchanged = match address.space {
        Space::Argument | Space::Table => true,
        Space::Global | Space::Buffer => address.hints.has(Hints::READ_ONLY.with(Hints::UNWRITTEN)),
        Space::Shared | Space::Scratch => false,
    };
    unchanged && address.size >= 4 && !address.hints.has(Hints::COHERENT.with(Hints::VOLATILE))
}

/// Divides a loop's body before the first instruction that can continue, or else before its exit.
/// Up to there, no lane can be waiting for the next iteration.
pub fn split_at_first_continue(module: &Module, parts: Loop) -> (&[Value], &[Value]) {
    fn continues(module: &Module, value: Value, next: Label) -> bool {
        let mut regions = (0..).map_while(|index| module.child(value, index));
        match module[value].op {
            Op::Loop(_) => false,
            op => {
                op == Op::Jump(next)
                    || regions.any(|at| {
                        module[at]
                            .iter()
                            .any(|&value| continues(module, value, next))
                    })
            }
        }
    }
    let body = &module[parts.body];
    body.split_at(
        body.iter()
            .position(|&value| continues(module, value, parts.next))
            .unwrap_or(body.len() - 1),
    )
}

/// One node's spread raises another's.
#[derive(Clone, Copy)]
struct Edge {
    from: u32,
    to: u32,
    /// Only divergence passes along it.
    weak: bool,
}

/// One walk collects which spread depends on which, and [`Graph::propagate`] then raises them to
/// the least solution. So loops need no second walk.
struct Graph<'a> {
    module: &'a Module,
    result: Divergence,
    edges: Vec<Edge>,
    /// The labels ahead, innermost last.
    open: Vec<Label>,
}

impl Graph<'_> {
    fn node(&self, label: Label) -> u32 {
        self.result.first_label as u32 + label.0
    }

    fn edge(&mut self, from: u32, to: u32, weak: bool) {
        self.edges.push(Edge { from, to, weak });
    }

    /// Enters the construct that ends at `label`. If lanes reach that apart, they may bring
    /// different arguments, so its parameters diverge too.
    fn open(&mut self, label: Label) {
        for &param in &self.module[label] {
            self.edge(self.node(label), param.0, true);
        }
        self.open.push(label);
    }

    fn sequence(&mut self, list: &[Value]) {
        let module = self.module;
        for &value in list {
            if let Some(label) = module.target(value) {
                self.result.traffic[label.index()].jumps += 1;
                for (argument, param) in module.operands(value).iter().zip(&module[label]) {
                    self.edge(argument.0, param.0, false);
                }
            }
            match (module[value].op, module.merge_label(value)) {
                (Op::Loop(id), _) => {
                    self.open(module[id].merge);
                    let (before, after) = split_at_first_continue(module, module[id]);
                    self.sequence(before);
                    self.open(module[id].next);
                    for part in [after, &module[module[id].continuing]] {
                        self.sequence(part);
                        self.open.pop();
                    }
                }
                (_, Some(merge)) => {
                    // A divergent condition parts the lanes until the merge.
                    self.edge(module.operand(value, 0).0, self.node(merge), true);
                    self.open(merge);
                    (0..)
                        .map_while(|index| module.child(value, index))
                        .for_each(|child| self.sequence(&module[child]));
                    self.open.pop();
                }
                (Op::Jump(label), _) => self.jump(label),
                (op @ (Op::Return | Op::Stop(_) | Op::Unreachable), _) => {
                    self.result.returns_early |= op == Op::Return && !self.open.is_empty();
                    self.open
                        .iter()
                        .for_each(|label| self.result.traffic[label.index()].bypassed = true);
                }
                _ => self.instruction(value),
            }
        }
    }

    /// Lanes reach `label` apart if they jump there past a place where others may be waiting.
    fn jump(&mut self, label: Label) {
        let Some(position) = self.open.iter().rposition(|&open| open == label) else {
            return;
        };
        for at in position + 1..self.open.len() {
            self.result.traffic[self.open[at].index()].bypassed = true;
            self.edge(self.node(self.open[at]), self.node(label), true);
        }
    }

    fn instruction(&mut self, value: Value) {
        use Intrinsic::*;
        let module = self.module;
        // The least spread of the result, and whether only the divergence of operands matters.
        let (least, weak) = match (module[value].op, Intrinsic::of(module, value)) {
            // These give the whole wave one answer, whatever each lane puts in.
            (_, Some(Ballot | ReadFirst | ReadLane)) => return,
            (_, Some(LoadBuiltIn))
                if module
                    .literal_operand(value, 0)
                    .is_some_and(is_uniform_built_in) =>
            {
                return;
            }
            (_, Some(Load)) => match Address::of(module, value) {
                Some(address) if suits_scalar_cache(address) => (Spread::Scalar, true),
                // One address gives one value, except in private memory, which each lane has its
                // own of.
                Some(address) if address.space != Space::Scratch => (Spread::Uniform, true),
                _ => (Spread::Divergent, true),
            },
            (_, Some(BufferDescriptor | BufferSize)) => (Spread::Scalar, true),
            (_, Some(UMulHigh | SMulHigh | HalfToBits | HalfFromBits | PackHalves)) => {
                (Spread::Scalar, false)
            }
            (_, Some(PairAdd | PairSub | PairMul | PairMin | PairMax | PairFma)) => {
                (Spread::Uniform, false)
            }
            (_, Some(UDot4 | SDot4 | SUDot4 | SinTurns | CosTurns)) => (Spread::Uniform, false),
            (Op::Construct | Op::Extract(_), _) => (Spread::Scalar, false),
            (Op::Alu(Alu::Select | Alu::Bitcast | Alu::FNegate | Alu::FAbs), _) => {
                (Spread::Scalar, false)
            }
            // Whole numbers go on to addresses and branches, which are cheaper in SGPRs.
            (Op::Alu(Alu::ConvertFToU | Alu::ConvertFToS), _) => (Spread::Scalar, true),
            (Op::Alu(_), _) => {
                // The scalar unit has no floats.
                let is_float = |value| module.ty(value).component().is_some_and(Scalar::is_float);
                (
                    if is_float(value) || is_float(module.operand(value, 0)) {
                        Spread::Uniform
                    } else {
                        Spread::Scalar
                    },
                    false,
                )
            }
            _ => (Spread::Divergent, true),
        };
        self.result.spreads[value.index()] = least;
        if least != Spread::Divergent {
            module
                .operands(value)
                .iter()
                .for_each(|operand| self.edge(operand.0, value.0, weak));
        }
    }

    fn propagate(self) -> Divergence {
        let Graph {
            mut result,
            mut edges,
            ..
        } = self;
        edges.sort_unstable_by_key(|edge| edge.from);
        let raised = |&node: &u32| result.spreads[node as usize] != Spread::Scalar;
        let mut pending: Vec<u32> = (0..result.spreads.len() as u32).filter(raised).collect();
        // A node rises at most twice, so this is linear in the edges.
        while let Some(node) = pending.pop() {
            let spread = result.spreads[node as usize];
            let first = edges.partition_point(|edge| edge.from < node);
            for edge in edges[first..].iter().take_while(|edge| edge.from == node) {
                if (!edge.weak || spread == Spread::Divergent)
                    && result.spreads[edge.to as usize] < spread
                {
                    result.spreads[edge.to as usize] = spread;
                    pending.push(edge.to);
                }
            }
        }
        result
    }
}

fn is_uniform_built_in(number: u32) -> bool {
    use BuiltIn as B;
    matches!(
        BuiltIn(number),
        B::WorkgroupId | B::BaseVertex | B::BaseInstance | B::DrawIndex | B::ViewIndex
    )
}
