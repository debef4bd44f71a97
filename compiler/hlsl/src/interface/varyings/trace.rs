//! Reading a pixel shader's input again: at a vertex, or at another point of the pixel.
//!
//! The source names such an input by a parameter that holds a copy of it, perhaps several calls
//! down. So a function that is given an input has an instance for that input.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, ExprKind, VarId};
use shaderkiln_ir::spv::{Capability, Glsl};
use shaderkiln_ir::{Scalar, Traits};

use super::{Kind, Varying};
use crate::check::{Checker, Form, Typed, Val};
use crate::types::Ty;

#[derive(Default)]
pub(crate) struct Traces {
    /// Whether the source has any use for them.
    pub is_on: bool,
    inputs: Vec<Rc<Varying>>,
    numbers: FxHashMap<*const Varying, usize>,
    /// The input that each of these parameters holds.
    pub holders: FxHashMap<VarId, usize>,
}

impl Traces {
    pub fn number(&mut self, input: &Rc<Varying>) -> usize {
        *self.numbers.entry(Rc::as_ptr(input)).or_insert_with(|| {
            self.inputs.push(input.clone());
            self.inputs.len() - 1
        })
    }
}

/// A part of an input.
struct Origin {
    input: Rc<Varying>,
    /// The nodes that lead from the input to the part.
    steps: Vec<ExprId>,
}

impl Checker<'_> {
    fn origin(&self, place: ExprId) -> Option<Origin> {
        let kind = self.cx.tree[place].kind;
        let mut origin = match kind {
            ExprKind::Variable(variable) => {
                let traces = &self.pipeline.traces;
                let input = traces.inputs[*traces.holders.get(&variable)?].clone();
                return Some(Origin {
                    input,
                    steps: Vec::new(),
                });
            }
            ExprKind::Part(_) | ExprKind::Index | ExprKind::Swizzle(_) => {
                self.origin(self.cx.tree.arg(place, 0))?
            }
            _ => return None,
        };
        match (kind, &origin.input.kind) {
            (ExprKind::Part(index), Kind::Struct(_)) => {
                origin.input = origin.input.part(index as usize)?
            }
            _ => origin.steps.push(place),
        }
        Some(origin)
    }

    fn origin_of(&self, val: &Val) -> Option<Origin> {
        match val.form {
            Form::Place(place, _) if self.pipeline.traces.is_on => self.origin(place),
            _ => None,
        }
    }

    /// The number of the input that `val` is the whole of.
    pub fn traced_input(&mut self, val: &Val) -> Option<usize> {
        let origin = self.origin_of(val).filter(|it| it.steps.is_empty())?;
        Some(self.pipeline.traces.number(&origin.input))
    }

    /// `val`, with the value that `read` gives for the input that it is a part of.
    fn reread(
        &mut self,
        val: &Val,
        name: &str,
        read: impl FnOnce(&mut Self, &Varying, VarId, Ty) -> Checked<ExprId>,
    ) -> Checked<Typed> {
        if self.pipeline.takes_any_stage || self.cx.position.is_dead {
            return self.load(val);
        }
        let origin = self.origin_of(val);
        let (origin, variable, stored) = match origin.as_ref().map(|it| (it, &it.input.kind)) {
            Some((origin, &Kind::Whole(variable, stored)))
                if self.cx.tree[variable].qualifiers.builtin.is_none() =>
            {
                (origin, variable, stored)
            }
            _ => refuse!(
                self.cx.span,
                "`{name}` takes an input of a pixel shader, as the entry point's parameter or passed on from that"
            ),
        };
        let mut value = read(self, &origin.input, variable, stored)?;
        for &step in &origin.steps {
            let mut args = self.cx.tree.args(step).to_vec();
            args[0] = value;
            value = self
                .cx
                .node(self.cx.tree[step].kind, self.cx.ty(step), &args);
        }
        Ok(Typed::new(val.ty, value))
    }

    /// What the primitive's `vertex` has for the input `val`.
    pub fn at_vertex(&mut self, val: &Val, vertex: ExprId, name: &str) -> Checked<Typed> {
        self.reread(val, name, |this, input, variable, stored| {
            if stored != input.ty {
                refuse!(this.cx.span, "`{name}` cannot take a `bool`");
            }
            let vertices = this.types.array(stored, Some(3));
            let ty = this.ir(vertices);
            let declared = &mut this.cx.tree[variable];
            let traits = &mut declared.qualifiers.traits;
            if !traits.has(Traits::FLAT) {
                refuse!(
                    this.cx.span,
                    "`{name}` needs an input that is `nointerpolation`"
                );
            }
            *traits |= Traits::PER_VERTEX;
            declared.ty = ty;
            declared.arrayed = true;
            Ok(this.read_varying(input, Some(vertex))?.expr)
        })
    }

    /// The input `val`, interpolated by `function`, which may take an `operand`.
    pub fn interpolated(
        &mut self,
        val: &Val,
        function: Glsl,
        operand: Option<ExprId>,
        name: &str,
    ) -> Checked<Typed> {
        self.reread(val, name, |this, input, variable, _| {
            let ty = this.ir(input.ty);
            if this.cx.tree[variable].qualifiers.traits.has(Traits::FLAT) {
                refuse!(this.cx.span, "`{name}` needs an input that is interpolated");
            }
            if !ty.is_scalar_or_vector() || ty.component() != Some(Scalar::F32) {
                refuse!(
                    this.cx.span,
                    "`{name}` is not supported on `{}`",
                    this.types.name(input.ty)
                );
            }
            let place = this.cx.use_variable(variable);
            let mut operands = vec![this.cx.address(place)];
            operands.extend(operand);
            this.cx.add_capability(Capability::InterpolationFunction);
            Ok(this
                .cx
                .extended("GLSL.std.450", function.0.into(), ty, &operands))
        })
    }
}
