//! Follows values that are marked non-uniform through variables and calls, to every index that they
//! can reach.
//!
//! A language may let the mark end at an assignment or a call, but a shader that
//! keeps such an index in a variable or returns it from a function means it to last, and on some
//! GPUs an unmarked index picks the wrong descriptor. A needless mark costs only speed, so order
//! and branches are ignored: a variable that is ever given such a value has the mark everywhere.

use shaderkiln_ir::lean::{CollectVec, filled};
use shaderkiln_ir::spv::StorageClass;

use crate::tree::{Expr, ExprId, ExprKind, FuncId, Marks, Passing, Stmt, Tree, VarId};

/// Why a value may be non-uniform. Each reason includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Taint {
    None,
    /// Some caller passes such an argument. That says nothing of what the function gives back to
    /// other callers.
    FromArgument,
    Own,
}

/// How a value gets from one node to another.
#[derive(Clone, Copy)]
enum Flow {
    WithinFunction,
    IntoFunction,
    OutOfFunction,
    /// Any function may read a global afterwards.
    IntoGlobal,
}

impl Flow {
    fn carries(self, taint: Taint) -> Taint {
        match self {
            Flow::WithinFunction => taint,
            Flow::IntoFunction => Taint::FromArgument,
            Flow::OutOfFunction if taint == Taint::FromArgument => Taint::None,
            Flow::OutOfFunction | Flow::IntoGlobal => Taint::Own,
        }
    }
}

/// Its nodes are the tree's expressions, then its variables, then its functions' results.
struct Graph<'a> {
    tree: &'a Tree,
    edges: Vec<Vec<(usize, Flow)>>,
}

/// For each expression, whether it may be non-uniform. Empty if none is.
pub(super) fn find(tree: &Tree) -> Vec<bool> {
    let first_result = tree.exprs.len() + tree.variables.len();
    let nodes = first_result + tree.functions.len();
    let mut pending = Vec::new();
    let exprs: &[Expr] = &tree.exprs;
    let mut node = 0;
    while node < exprs.len() {
        if exprs[node].marks.has(Marks::NON_UNIFORM) {
            pending.push(node);
        }
        node += 1;
    }
    while node < nodes {
        let marks = if node < first_result {
            tree[VarId((node - exprs.len()) as u32)].marks
        } else {
            tree[FuncId((node - first_result) as u32)].result_marks
        };
        if marks.has(Marks::NON_UNIFORM) {
            pending.push(node);
        }
        node += 1;
    }
    if pending.is_empty() {
        return Vec::new();
    }
    let mut taints = filled(Taint::None, nodes);
    for &node in &pending {
        taints[node] = Taint::Own;
    }
    let graph = Graph::new(tree, nodes);
    while let Some(node) = pending.pop() {
        for &(next, flow) in &graph.edges[node] {
            let carried = flow.carries(taints[node]);
            if carried > taints[next] {
                taints[next] = carried;
                pending.push(next);
            }
        }
    }
    taints[..tree.exprs.len()]
        .iter()
        .map(|&taint| taint != Taint::None)
        .collect_vec()
}

impl<'a> Graph<'a> {
    fn new(tree: &'a Tree, nodes: usize) -> Self {
        let mut graph = Graph {
            tree,
            edges: vec![Vec::new(); nodes],
        };
        for index in 0..tree.exprs.len() {
            graph.add_expression(ExprId(index as u32));
        }
        for (index, function) in tree.functions.iter().enumerate() {
            graph.add_returns(
                function.body.as_deref().unwrap_or_default(),
                FuncId(index as u32),
            );
        }
        graph
    }

    fn variable(&self, id: VarId) -> usize {
        self.tree.exprs.len() + id.0 as usize
    }

    fn result(&self, id: FuncId) -> usize {
        self.tree.exprs.len() + self.tree.variables.len() + id.0 as usize
    }

    fn add(&mut self, from: usize, to: usize, flow: Flow) {
        self.edges[from].push((to, flow));
    }

    fn add_expression(&mut self, id: ExprId) {
        let tree = self.tree;
        let node = id.0 as usize;
        for arg in tree.args(id) {
            self.add(arg.0 as usize, node, Flow::WithinFunction);
        }
        match tree[id].kind {
            ExprKind::Variable(variable) => {
                self.add(self.variable(variable), node, Flow::WithinFunction)
            }
            ExprKind::Assign => self.add_store(tree.arg(id, 1), tree.arg(id, 0)),
            ExprKind::Call(function) => self.add_call(id, function),
            _ => {}
        }
    }

    fn add_store(&mut self, value: ExprId, place: ExprId) {
        // An `out` argument of another type goes by way of a stand-in.
        let place = if self.tree[place].kind == ExprKind::Redirect {
            self.tree.arg(place, 1)
        } else {
            place
        };
        let place = match self.tree[place].kind {
            ExprKind::Address => self.tree.arg(place, 0),
            _ => place,
        };
        let Some(variable) = self.tree.root_variable(place) else {
            return;
        };
        let flow = match self.tree[variable].storage {
            StorageClass::Function => Flow::WithinFunction,
            StorageClass::Private => Flow::IntoGlobal,
            _ => return,
        };
        self.add(value.0 as usize, self.variable(variable), flow);
    }

    /// The call's own node stands for all that comes back: the result, and each `out` argument.
    fn add_call(&mut self, call: ExprId, id: FuncId) {
        let tree = self.tree;
        let node = call.0 as usize;
        self.add(self.result(id), node, Flow::OutOfFunction);
        for ((param, &variable), &arg) in tree[id]
            .params
            .iter()
            .zip(&tree[id].variables)
            .zip(tree.args(call))
        {
            if param.passing != Passing::Out {
                self.add(arg.0 as usize, self.variable(variable), Flow::IntoFunction);
            }
            if matches!(
                param.passing,
                Passing::Out | Passing::InOut | Passing::Reference
            ) {
                self.add(self.variable(variable), node, Flow::OutOfFunction);
                self.add_store(call, arg);
            }
        }
    }

    fn add_returns(&mut self, body: &[Stmt], function: FuncId) {
        for statement in body {
            match statement {
                Stmt::Return(Some(value), _) => self.add(
                    value.0 as usize,
                    self.result(function),
                    Flow::WithinFunction,
                ),
                Stmt::If {
                    then, otherwise, ..
                } => {
                    self.add_returns(then, function);
                    self.add_returns(otherwise, function);
                }
                Stmt::Loop(repeated) => self.add_returns(&repeated.body, function),
                Stmt::Switch { sections, .. } => {
                    for section in sections {
                        self.add_returns(&section.body, function);
                    }
                }
                _ => {}
            }
        }
    }
}
