//! The instances of functions: one for each way in which a function is given its arguments.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::{Func, FuncId, Marks, Param, Passing, VarId};
use shaderkiln_ir::Traits;
use shaderkiln_ir::spv::StorageClass;

use super::function::{Function, Parameter};
use super::names::Viewpoint;
use super::{Access, Binding, Checker, Val, templates};
use crate::syntax::{Modifiers, attribute};
use crate::types::Ty;

/// How many more instances than functions there may be.
const MOST_COPIES: usize = 20_000;

/// How one instance takes an argument.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// As its parameter says.
    Copy,
    /// As the place itself, which has these memory qualifiers.
    Reference(Access, Marks),
    /// Not at all: the parameter stands for this one of the pipeline's mesh outputs.
    Output(usize),
    /// Not at all: it stands for this declared resource.
    Resource(usize),
    /// As a copy of this one of the [traced](crate::interface::Traces) inputs.
    Input(usize),
}

struct Instance {
    function: usize,
    /// That of `this` comes first.
    modes: Vec<Mode>,
    is_queued: bool,
    /// The calls of templates that led to it.
    depth: u32,
}

/// What is known of the body being checked.
#[derive(Default)]
pub(super) struct Body {
    /// Its index among the functions.
    pub function: usize,
    pub result: Option<Ty>,
    this: Option<(VarId, Ty, Access)>,
    depth: u32,
    pub has_continue: bool,
    /// The local whose initialiser this is in, which may name it.
    pub initialising: Option<(Name, Ty)>,
}

#[derive(Default)]
pub(super) struct Instances {
    all: FxHashMap<FuncId, Instance>,
    ids: FxHashMap<(usize, Vec<Mode>), FuncId>,
    pending: VecDeque<FuncId>,
    /// Whether a call leaves its callee's body unchecked.
    pub ignores_calls: bool,
}

impl Instances {
    /// The functions whose bodies have been checked, or soon will be.
    pub fn reached(&self) -> impl Iterator<Item = usize> {
        self.all
            .values()
            .filter(|it| it.is_queued)
            .map(|it| it.function)
    }
}

impl Checker<'_> {
    /// The instance for a call at the current place. Its body is checked later, unless no call of
    /// it can run.
    pub fn instance(&mut self, function: usize, modes: Vec<Mode>) -> Checked<FuncId> {
        let key = (function, modes);
        let id = match self.instances.ids.get(&key) {
            Some(&id) => id,
            None => self.add_instance(key)?,
        };
        if !self.cx.position.is_dead {
            self.cx.note_call(id, self.cx.span.first);
            if let Some(instance) = self
                .instances
                .all
                .get_mut(&id)
                .filter(|it| !it.is_queued && !self.instances.ignores_calls)
            {
                instance.is_queued = true;
                self.instances.pending.push_back(id);
            }
        }
        Ok(id)
    }

    fn add_instance(&mut self, (function, modes): (usize, Vec<Mode>)) -> Checked<FuncId> {
        let signature = self.signature(function)?;
        let Function {
            syntax,
            declaration,
            owner,
            is_from_template,
            ..
        } = self.functions.list[function];
        let depth = self.body.depth + u32::from(is_from_template);
        if depth > templates::DEPTH {
            return Err(fault!(
                self.cx.span,
                "templates nest deeper than the limit of {}",
                templates::DEPTH
            )
            .fatal());
        }
        if self.instances.all.len() > self.functions.list.len() + MOST_COPIES {
            return Err(fault!(
                self.cx.span,
                "this shader passes arguments in more different ways than the limit of {MOST_COPIES}"
            ).fatal());
        }
        self.check_function_attributes(syntax)?;
        let name = syntax.path.last.name;
        if signature.result != Ty::Void {
            self.require_complete(signature.result)?;
        }
        let mut func = Func::new(
            name.symbol,
            declaration,
            self.ir(signature.result),
            name.loc,
        );
        func.precise = syntax.result.modifiers.has(Modifiers::PRECISE)
            || self.types.has_precise(signature.result);
        func.inline = attribute(&syntax.attributes, "noinline").map(|_| false);
        let this = owner.map(|record| {
            (
                Name {
                    symbol: self.cx.symbols.intern("this"),
                    ..name
                },
                Parameter {
                    ty: Ty::Struct(record),
                    passing: Passing::In,
                },
            )
        });
        let named = syntax
            .parameters
            .iter()
            .map(|it| it.declarator.name)
            .zip(signature.parameters.iter().copied());
        let mut has_objects = self.types.has_objects(signature.result);
        for ((name, parameter), mode) in this.into_iter().chain(named).zip(&modes) {
            if let Mode::Output(_) | Mode::Resource(_) = mode {
                continue;
            }
            self.require_complete(parameter.ty)?;
            has_objects |= self.types.has_objects(parameter.ty);
            let variable = self.new_variable(name, parameter.ty, StorageClass::Function);
            let passing = match *mode {
                // As in DXC, what a function leaves unwritten in an `out` argument keeps its value.
                Mode::Copy
                    if parameter.passing == Passing::Out
                        && !self.types.has_objects(parameter.ty) =>
                {
                    Passing::InOut
                }
                Mode::Reference(_, marks) => {
                    self.cx.tree[variable].marks = marks;
                    Passing::Reference
                }
                _ => parameter.passing,
            };
            func.params.push(Param {
                ty: self.cx.tree[variable].ty,
                passing,
            });
            func.variables.push(variable);
        }
        // Which buffer a token names is known only in the caller.
        if has_objects {
            func.inline = Some(true);
        }
        let id = FuncId(self.cx.tree.functions.len() as u32);
        self.cx.tree.functions.push(func);
        self.instances.ids.insert((function, modes.clone()), id);
        self.instances.all.insert(
            id,
            Instance {
                function,
                modes,
                is_queued: false,
                depth,
            },
        );
        Ok(id)
    }

    /// Checks the body of every instance that has been called, and of those that they call.
    pub(super) fn check_pending(&mut self) -> Checked<()> {
        while let Some(id) = self.instances.pending.pop_front() {
            let function = self.instances.all[&id].function;
            let view = Viewpoint {
                sees_locals: true,
                ..self.functions.list[function].view
            };
            let result = self.viewing(view, |this| this.check_body(id, function));
            while self.scopes.depth() > 0 {
                self.scopes.close(self.functions.list[function].syntax.end);
            }
            self.recover(result)?;
        }
        Ok(())
    }

    /// The same, in the middle of making the function that the pipeline calls.
    pub fn check_pending_now(&mut self) -> Checked<()> {
        let uses = std::mem::take(&mut self.cx.uses);
        let checked = self.check_pending();
        self.cx.uses = uses;
        self.cx.position = Default::default();
        self.body = Body::default();
        checked
    }

    fn check_body(&mut self, id: FuncId, function: usize) -> Checked<()> {
        let Function { syntax, owner, .. } = self.functions.list[function];
        let Some(body) = &syntax.body else {
            return Ok(());
        };
        let statements =
            self.tokens
                .statements(body, &mut self.cx.symbols, &mut self.cx.messages)?;
        self.add_stated_needs(&syntax.attributes)?;
        let signature = self.signature(function)?;
        let instance = &self.instances.all[&id];
        let mut modes = instance.modes.clone().into_iter();
        let mut variables = self.cx.tree[id].variables.clone().into_iter();
        self.body = Body {
            function,
            result: Some(signature.result),
            depth: instance.depth,
            ..Body::default()
        };
        self.cx.position = Default::default();
        self.cx.position.function = Some(id);
        self.cx.has_returned = false;
        if let Some(record) = owner
            && let (Some(Mode::Reference(access, _)), Some(variable)) =
                (modes.next(), variables.next())
        {
            self.body.this = Some((variable, Ty::Struct(record), access));
        }
        self.scopes.open(syntax.path.last.name.loc);
        for ((written, parameter), mode) in syntax
            .parameters
            .iter()
            .zip(&signature.parameters)
            .zip(modes)
        {
            let name = written.declarator.name;
            let access = match mode {
                Mode::Output(index) => {
                    self.bind(
                        name,
                        Binding::Fixed(self.pipeline.mesh_outputs[index].clone()),
                    )?;
                    continue;
                }
                Mode::Resource(source) => {
                    self.bind(name, self.resource_binding(source, parameter.ty))?;
                    continue;
                }
                Mode::Reference(access, _) => access,
                _ if written.ty.modifiers.has(Modifiers::CONST) => Access::Const,
                _ => Access::Local,
            };
            let Some(variable) = variables.next() else {
                break;
            };
            if written.ty.modifiers.has(Modifiers::PRECISE) || self.types.has_precise(parameter.ty)
            {
                self.cx.tree[variable].qualifiers.traits |= Traits::PRECISE;
            }
            if let Mode::Input(index) = mode {
                self.pipeline.traces.holders.insert(variable, index);
            }
            self.bind(name, Binding::Variable(variable, parameter.ty, access))?;
        }
        let first = self.cx.tree.exprs.len();
        let errors = self.cx.messages.errors();
        let body = self.statements(statements)?;
        if signature.result != Ty::Void
            && !self.cx.has_returned
            && errors == self.cx.messages.errors()
        {
            refuse!(
                syntax.end,
                "this function must return a `{}`",
                self.types.name(signature.result)
            );
        }
        let uses = std::mem::take(&mut self.cx.uses);
        let exprs = first..self.cx.tree.exprs.len();
        let func = &mut self.cx.tree[id];
        func.body = Some(body);
        func.exprs = exprs;
        func.uses = uses;
        Ok(())
    }

    pub(super) fn this(&mut self) -> Checked<Val> {
        let Some((variable, ty, access)) = self
            .body
            .this
            .filter(|_| self.cx.position.function.is_some())
        else {
            refuse!(
                self.cx.span,
                "this needs an object, and is not in a method of one"
            );
        };
        Ok(Val::place(ty, self.cx.use_variable(variable), access))
    }
}
