//! Lowering functions and calls.

use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{
    Flags, FunctionId, MemoryAccess, Op, Qualifiers, Stage, Traits, Type, Value, Variable,
};

use super::state::{Instance, Lowerer, NONE, Reference, Step};
use crate::tree::{ExprId, ExprKind, FuncId, Passing};

const LOAD: Op = Op::Load(MemoryAccess::PLAIN);
const STORE: Op = Op::Store(MemoryAccess::PLAIN);

impl Lowerer<'_> {
    /// The copy of `function` that takes its by-reference arguments in these ways.
    pub(super) fn instance(&mut self, function: FuncId, references: Vec<Reference>) -> FunctionId {
        let key = (function, references);
        if let Some(&id) = self.instances.get(&key) {
            return id;
        }
        let source = &self.tree[function];
        let id =
            self.module
                .add_function(self.symbols.text(source.name), source.result, source.loc);
        self.module[id].inline = source.inline;
        self.describe_function(function, id);
        let mut references = key.1.iter();
        for (param, &variable) in source.params.iter().zip(&source.variables) {
            let mut steps: &[Step] = &[];
            let ty = match param.passing {
                Passing::In | Passing::Literal => param.ty,
                Passing::Out | Passing::InOut => {
                    self.module.types.pointer(param.ty, StorageClass::Function)
                }
                Passing::Reference => {
                    let reference = references
                        .next()
                        .expect("one for each by-reference parameter");
                    steps = &reference.steps;
                    reference.root
                }
            };
            let value = self
                .module
                .add(Op::Param, ty, &[], Flags::NONE, self.tree[variable].loc);
            self.module[id].params.push(value);
            for step in steps {
                if let Step::Element(ty) = *step {
                    let index =
                        self.module
                            .add(Op::Param, ty, &[], Flags::NONE, self.tree[variable].loc);
                    self.module[id].params.push(index);
                }
            }
            if let Some(name) = self.tree[variable].name {
                self.module
                    .names
                    .insert(value, self.symbols.text(name).to_owned());
            }
        }
        self.pending.push(Instance {
            source: function,
            id,
            references: key.1.clone(),
        });
        self.instances.insert(key, id);
        id
    }

    pub(super) fn function(&mut self, function: FuncId, id: FunctionId, references: &[Reference]) {
        let source = &self.tree[function];
        if std::mem::replace(&mut self.was_lowered[function.0 as usize], true) {
            self.forget(function);
        }
        self.function = function;
        self.copy = id;
        self.region = self.module[id].body;
        self.code.truncate(0);
        self.has_ended = false;
        self.loc = source.loc;
        let mut given = self.module[id].params.clone().into_iter();
        let mut references = references.iter();
        for (param, &variable) in source.params.iter().zip(&source.variables) {
            let mut value = given.next().expect("a value for each parameter");
            if param.passing == Passing::Reference
                && let Some(reference) = references.next()
                && !reference.steps.is_empty()
            {
                let mut path = vec![value];
                for step in &reference.steps {
                    path.push(match *step {
                        Step::Member(index) => index,
                        Step::Element(_) => given.next().expect("an index"),
                    });
                }
                value = self.emit(Op::Access, reference.pointer, &path);
            }
            let is_input = matches!(param.passing, Passing::In | Passing::Literal);
            let is_aggregate =
                !param.ty.is_numeric() && self.module.types.part(param.ty, 0).is_some();
            if is_input && (self.tree[variable].written || is_aggregate) {
                let copy = self.declare(variable);
                self.emit(STORE, Type::VOID, &[copy, value]);
            } else {
                self.variables[variable.0 as usize] = value;
                self.is_direct[variable.0 as usize] = is_input;
            }
        }
        if function == self.main {
            self.statements(&self.tree.prologue);
        }
        self.statements(source.body.as_deref().unwrap_or_default());
        let result = (source.result != Type::VOID).then(|| self.module.undef(source.result));
        self.leave(result);
        if self.module.debug.is_some() {
            self.note_parameters(id);
        }
    }

    /// Forgets what an earlier copy of `function` made of its expressions and locals.
    fn forget(&mut self, function: FuncId) {
        for expr in self.tree[function].exprs.clone() {
            self.values[expr] = NONE;
            self.pointers[expr] = NONE;
            if let ExprKind::Variable(variable) = self.tree.exprs[expr].kind
                && self.tree[variable].storage == StorageClass::Function
            {
                self.variables[variable.0 as usize] = NONE;
            }
        }
    }

    /// Returns from the function.
    pub(super) fn leave(&mut self, mut value: Option<Value>) {
        if self.has_ended {
            return;
        }
        let function = &self.tree[self.function];
        if let Some(result) = value.filter(|_| function.precise) {
            let qualifiers = Qualifiers {
                traits: Traits::PRECISE,
                ..Qualifiers::default()
            };
            let holder = self.temporary(
                function.result,
                Variable {
                    qualifiers,
                    ..Variable::default()
                },
            );
            self.emit(STORE, Type::VOID, &[holder, result]);
            value = Some(self.emit(LOAD, function.result, &[holder]));
        }
        if self.invert_y && self.function == self.main && self.module.info.stage != Stage::Geometry
        {
            self.invert_position();
        }
        self.exit(Op::Return, value.as_slice());
    }

    /// Pushes the arguments that pass `pointer`.
    fn push_reference(&mut self, pointer: Value) -> Reference {
        let mut root = pointer;
        let mut indices = Vec::new();
        while self.module[root].op == Op::Access {
            indices = [&self.module.operands(root)[1..], &indices].concat();
            root = self.module.operands(root)[0];
        }
        self.stack.push(root);
        let mut whole = self
            .module
            .types
            .as_pointer(self.module.ty(root))
            .expect("a pointer")
            .0;
        let mut steps = Vec::new();
        for index in indices {
            let mut member = 0;
            if self.module.types.as_struct(whole).is_some() {
                member = self.module.constant_bits(index).expect("a member's index") as u32;
                steps.push(Step::Member(index));
            } else {
                self.stack.push(index);
                steps.push(Step::Element(self.module.ty(index)));
            }
            whole = self.module.types.part(whole, member).expect("a composite");
        }
        Reference {
            pointer: self.module.ty(pointer),
            root: self.module.ty(root),
            steps,
        }
    }

    /// Arguments are evaluated in order. An `out` one is a copy, which is written back on return.
    pub(super) fn call(&mut self, id: ExprId, function: FuncId) -> Value {
        let source = &self.tree[function];
        let first = self.stack.len();
        let mut references = Vec::new();
        let mut copies = Vec::new();
        for ((&arg, param), &variable) in self
            .tree
            .args(id)
            .iter()
            .zip(&source.params)
            .zip(&source.variables)
        {
            let operand = match param.passing {
                Passing::Out | Passing::InOut => {
                    self.locate(arg);
                    let traits =
                        self.tree[variable].qualifiers.traits & (Traits::PRECISE | Traits::RELAXED);
                    let qualifiers = Qualifiers {
                        traits,
                        ..Qualifiers::default()
                    };
                    let copy = self.temporary(
                        param.ty,
                        Variable {
                            qualifiers,
                            ..Variable::default()
                        },
                    );
                    if param.passing == Passing::InOut {
                        let value = self.value(arg);
                        self.emit(STORE, Type::VOID, &[copy, value]);
                    }
                    copies.push((arg, copy, variable));
                    copy
                }
                _ => self.value(arg),
            };
            if param.passing == Passing::Reference {
                references.push(self.push_reference(operand));
            } else {
                self.stack.push(operand);
            }
        }
        let callee = self.instance(function, references);
        self.loc = self.tree[id].span.first;
        let result = self.emit_stacked(Op::Call(callee), source.result, first);
        for (place, copy, param) in copies {
            self.describe_copy(copy, param, callee);
            let value = self.emit(LOAD, self.tree[place].ty, &[copy]);
            self.store(place, value);
        }
        result
    }
}
