//! Passing arguments to the function that has been chosen.

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::tree::{ExprId, ExprKind, Marks, Passing};

use super::{Access, Checker, Form, Mode, Signature, Typed, Val};
use crate::syntax::Expr;
use crate::types::{ObjectKind, Ty};

/// A call being put together.
#[derive(Default)]
struct Passed {
    modes: Vec<Mode>,
    operands: Vec<ExprId>,
    /// What is evaluated before the call and after it, if any argument needs a copy.
    before: Vec<ExprId>,
    after: Vec<ExprId>,
    has_copies: bool,
    /// The places among the arguments that may be written.
    written: Vec<ExprId>,
}

fn written_places(signature: &Signature, this: Option<&Val>, arguments: &[Val]) -> Vec<ExprId> {
    let pairs = signature.parameters.iter().zip(arguments);
    let written = pairs
        .filter(|it| it.0.passing != Passing::In)
        .map(|it| it.1);
    let place_of = |val: &Val| match val.form {
        Form::Place(place, _) => Some(place),
        _ => None,
    };
    written.chain(this).filter_map(place_of).collect()
}

impl<'a> Checker<'a> {
    pub(super) fn invoke(
        &mut self,
        function: usize,
        this: Option<Val>,
        mut arguments: Vec<Val>,
    ) -> Checked<Val> {
        let signature = self.signature(function)?;
        let callee = &self.functions.list[function];
        let (first, syntax, view, owner) = (callee.first, callee.syntax, callee.view, callee.owner);
        for index in arguments.len()..signature.parameters.len() {
            let default = [first, syntax]
                .iter()
                .find_map(|it| it.parameters[index].declarator.initializer.as_deref());
            let default = default.ok_or_else(Fault::reported)?;
            arguments.push(
                self.default_argument(view, signature.parameters[index].ty, default)?
                    .into(),
            );
        }
        if crate::syntax::attribute(&syntax.attributes, "vk::ext_instruction").is_some() {
            return self
                .inline_instruction(syntax, view, &signature, &arguments)
                .map(Val::from);
        }
        let mut passed = Passed {
            written: written_places(&signature, this.as_ref(), &arguments),
            ..Passed::default()
        };
        if let (Some(record), Some(this)) = (owner, this) {
            let this = self.as_base(this, Ty::Struct(record))?;
            self.pass_this(&this, &mut passed)?;
        }
        for (parameter, mut argument) in signature.parameters.iter().zip(arguments) {
            if self.types.derivation(argument.ty, parameter.ty).is_some() {
                argument = self.as_base(argument, parameter.ty)?;
            }
            self.pass(parameter.ty, parameter.passing, &argument, &mut passed)?;
        }
        let id = self.instance(function, passed.modes)?;
        let ty = self.ir(signature.result);
        let mut call = self.cx.effect(ExprKind::Call(id), ty, &passed.operands);
        if passed.has_copies {
            let steps = [passed.before, vec![call], passed.after, vec![call]].concat();
            call = self.cx.sequence(&steps);
        }
        Ok(Typed::new(signature.result, call).into())
    }

    /// Whether two places may have a part in common.
    fn may_overlap(&self, first: ExprId, second: ExprId) -> bool {
        let tree = &self.cx.tree;
        let steps = |place: ExprId| {
            let is_part = |it: &ExprId| !matches!(tree[*it].kind, ExprKind::Variable(_));
            let inwards =
                std::iter::successors(Some(place), |it| is_part(it).then(|| tree.arg(*it, 0)));
            Vec::from_iter(inwards.map(|it| tree[it].kind))
                .into_iter()
                .rev()
        };
        let variable = tree.root_variable(first);
        variable.is_some()
            && variable == tree.root_variable(second)
            && !steps(first)
                .zip(steps(second))
                .any(|it| matches!(it, (ExprKind::Part(a), ExprKind::Part(b)) if a != b))
    }

    fn default_argument(
        &mut self,
        view: super::names::Viewpoint,
        ty: Ty,
        default: &'a Expr,
    ) -> Checked<Typed> {
        // A default may call its own function.
        if self.cx.position.expression_depth > 16 {
            return Err(fault!(default.span, "this default argument depends on itself").fatal());
        }
        self.cx.position.expression_depth += 1;
        let value = self.viewing(view, |this| this.initializer(ty, default));
        self.cx.position.expression_depth -= 1;
        value
    }

    fn pass_reference(
        &mut self,
        argument: &Val,
        place: ExprId,
        access: Access,
        passed: &mut Passed,
    ) {
        if let Some(variable) = self.cx.tree.root_variable(place) {
            self.cx.tree[variable].written = true;
        }
        self.locate(argument, &mut passed.before);
        passed.modes.push(Mode::Reference(
            access,
            self.cx.tree[place].marks & Marks::MEMORY,
        ));
        passed.operands.push(self.cx.address(place));
    }

    /// A method works on its object where that is, or else on a copy.
    fn pass_this(&mut self, this: &Val, passed: &mut Passed) -> Checked<()> {
        if let Form::Place(place, access) = this.form
            && access != Access::Const
        {
            self.pass_reference(this, place, access, passed);
            return Ok(());
        }
        let value = self.load(this)?;
        let copy = self.cx.temporary(self.cx.ty(value.expr));
        let copied = Val::place(this.ty, copy, Access::Local);
        passed.before.push(self.cx.store(copy, value.expr));
        passed.has_copies = true;
        // Writing the copy back would race with other invocations, so a method may only read it.
        let is_elsewhere = matches!(this.form, Form::Choice(_) | Form::Output(..));
        self.pass_reference(
            &copied,
            copy,
            if is_elsewhere {
                Access::Const
            } else {
                Access::Local
            },
            passed,
        );
        Ok(())
    }

    /// What an `out` argument holds before the call, as a `ty`, if it can be read. Reading a texel
    /// could need a capability that the shader does not.
    fn earlier_value(&mut self, argument: &Val, ty: Ty) -> Option<ExprId> {
        if self.types.has_objects(ty) || matches!(argument.form, Form::Texel { .. }) {
            return None;
        }
        self.cast(argument, ty).ok()
    }

    fn pass(
        &mut self,
        ty: Ty,
        passing: Passing,
        argument: &Val,
        passed: &mut Passed,
    ) -> Checked<()> {
        if let Form::After(effects, place) = &argument.form {
            passed.before.push(*effects);
            passed.has_copies = true;
            return self.pass(ty, passing, place, passed);
        }
        self.resources.has_assigned_buffer |=
            passing != Passing::In && matches!(argument.form, Form::Buffer { .. });
        if let Some(source) = self.resource_for_parameter(argument, ty) {
            passed.modes.push(Mode::Resource(source));
            return Ok(());
        }
        let is_query = self.types.kind(ty) == Some(ObjectKind::RayQuery);
        if passing == Passing::In && !is_query {
            let value = self.convert(argument, ty)?;
            let input = self.traced_input(argument).filter(|_| argument.ty == ty);
            passed.modes.push(input.map_or(Mode::Copy, Mode::Input));
            passed.operands.push(value);
            passed.before.push(value);
            return Ok(());
        }
        // A declared resource may be given for an `inout`, and stays what it is.
        let is_fixed = matches!(ty, Ty::Object(_))
            && matches!(
                argument.form,
                Form::Buffer { .. } | Form::Place(_, Access::Uniform)
            );
        if !is_fixed {
            self.require_writable(argument)?;
        }
        if let Form::Place(place, access) = argument.form
            && argument.ty == ty
            && !is_fixed
        {
            let is_swizzle = matches!(self.cx.tree[place].kind, ExprKind::Swizzle(_));
            // A function may read its `out` parameter, and nothing may read a mesh's outputs.
            let is_output =
                self.cx.tree.storage(place) == Some(shaderkiln_ir::spv::StorageClass::Output);
            // DXC passes a variable itself. A copy is the same unless the callee can reach it
            // twice.
            let is_repeated = passed
                .written
                .iter()
                .any(|&it| it != place && self.may_overlap(it, place));
            if is_query || (access != Access::Local || is_repeated) && !is_swizzle && !is_output {
                self.pass_reference(argument, place, access, passed);
                return Ok(());
            }
            if !is_output {
                self.locate(argument, &mut passed.before);
                let is_variable = matches!(self.cx.tree[place].kind, ExprKind::Variable(_));
                if passing == Passing::Out && !is_variable && matches!(ty, Ty::Numeric(_)) {
                    passed.before.extend(self.carry(argument));
                    passed.has_copies = true;
                }
                passed.modes.push(Mode::Copy);
                passed.operands.push(place);
                return Ok(());
            }
        }
        let ir = self.ir(ty);
        let copy = self.cx.temporary(ir);
        let copied = Val::place(ty, copy, Access::Local);
        self.locate(argument, &mut passed.before);
        if passing == Passing::InOut {
            let value = self.convert(argument, ty)?;
            passed.before.push(self.cx.store(copy, value));
        } else if let Some(value) = self.earlier_value(argument, ty) {
            passed.before.extend(self.carry(argument));
            passed.before.push(self.cx.store(copy, value));
        }
        if !is_fixed {
            let result = self.refreshed(&copied);
            let result = self.convert(&result, argument.ty)?;
            passed.after.push(self.store(argument, result)?);
        }
        passed.has_copies = true;
        passed.modes.push(Mode::Copy);
        passed.operands.push(copy);
        Ok(())
    }
}
