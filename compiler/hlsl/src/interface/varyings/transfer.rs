//! Reading inputs and writing outputs, with the conversions between HLSL's types and Vulkan's.

use std::rc::Rc;

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_front::tree::{ExprId, VarId};
use shaderkiln_ir::spv::{BuiltIn, StorageClass};
use shaderkiln_ir::{Alu, Op, Stage, Traits, Type};

use super::{Kind, Varying};
use crate::check::{Access, Checker, Form, Typed, Val};
use crate::types::Ty;

impl Checker<'_> {
    /// The place of `variable`, or of its element for one vertex.
    fn varying_place(&mut self, variable: VarId, vertex: Option<ExprId>) -> ExprId {
        let whole = self.cx.use_variable(variable);
        let ty = self
            .cx
            .module
            .types
            .part(self.cx.ty(whole), 0)
            .unwrap_or(Type::VOID);
        vertex.map_or(whole, |vertex| self.indexed(whole, ty, vertex))
    }

    fn is_inverted(&self, variable: VarId) -> bool {
        let variable = &self.cx.tree[variable];
        self.options.invert_y
            && variable.storage == StorageClass::Output
            && variable.qualifiers.builtin == Some(BuiltIn::Position)
            && self.stage() != Stage::TessControl
    }

    /// `value` with the differences between Direct3D and Vulkan that the options ask to hide.
    fn adjusted(&mut self, variable: VarId, value: ExprId) -> ExprId {
        let ty = self.cx.ty(value);
        let options = self.options;
        let base = match self.cx.tree[variable].qualifiers.builtin {
            _ if self.is_inverted(variable) => {
                let y = self.cx.extract(value, 1);
                let y = self.cx.alu(Alu::FNegate, Type::F32, &[y]);
                return self.cx.op(Op::Insert(1), ty, &[value, y]);
            }
            Some(BuiltIn::FragCoord) if options.direct3d_position_w => {
                let operands = [
                    self.cx.small_number(Type::F32, 1),
                    self.cx.extract(value, 3),
                ];
                let w = self.cx.alu(Alu::FDiv, Type::F32, &operands);
                return self.cx.op(Op::Insert(3), ty, &[value, w]);
            }
            Some(BuiltIn::VertexIndex) if options.relative_vertex_id => BuiltIn::BaseVertex,
            Some(BuiltIn::InstanceIndex) if options.relative_instance_id => BuiltIn::BaseInstance,
            _ => return value,
        };
        let base = self.builtin_input(base, Ty::INT);
        self.cx.alu(Alu::ISub, ty, &[value, base.expr])
    }

    pub fn read_varying(&mut self, varying: &Varying, vertex: Option<ExprId>) -> Checked<Typed> {
        let value = match &varying.kind {
            Kind::Struct(parts) => {
                let mut parts = parts.iter();
                self.aggregate(varying.ty, &mut |this, _| match parts.next() {
                    Some(part) => Ok(this.read_varying(part, vertex)?.expr),
                    None => Err(Fault::reported()),
                })?
            }
            &Kind::Whole(variable, stored) => {
                // An input that is not interpolated has the value of the primitive's first vertex.
                let has_vertices = self.cx.tree[variable]
                    .qualifiers
                    .traits
                    .has(Traits::PER_VERTEX);
                let vertex = vertex.or_else(|| has_vertices.then(|| self.cx.unsigned(0)));
                let place = self.varying_place(variable, vertex);
                let value = self.adjusted(variable, place);
                self.cast(&Typed::new(stored, value).into(), varying.ty)?
            }
            Kind::Run {
                variable,
                element,
                first,
            } => {
                let place = self.varying_place(*variable, vertex);
                let indices = first.get()..first.get() + self.types.leaves(varying.ty) as u32;
                let mut scalars = indices
                    .rev()
                    .map(|index| Typed::new(*element, self.cx.part(place, index)))
                    .collect();
                self.fill(varying.ty, &mut scalars)?
            }
        };
        Ok(Typed::new(varying.ty, value))
    }

    pub fn write_varying(
        &mut self,
        varying: &Varying,
        vertex: Option<ExprId>,
        value: Typed,
    ) -> Checked<ExprId> {
        if value.ty != varying.ty {
            refuse!(
                self.cx.span,
                "this is not the type of the entry point's stream"
            );
        }
        let mut steps = vec![value.expr];
        match &varying.kind {
            Kind::Struct(parts) => {
                for (part, value) in parts.iter().zip(self.split(value)?.unwrap_or_default()) {
                    steps.push(self.write_varying(part, vertex, value)?);
                }
            }
            &Kind::Whole(variable, stored) => {
                let place = self.varying_place(variable, vertex);
                let value = self.cast(&value.into(), stored)?;
                let value = self.adjusted(variable, value);
                steps.push(self.store(&Val::place(stored, place, Access::Static), value)?);
            }
            Kind::Run {
                variable,
                element,
                first,
            } => {
                let place = self.varying_place(*variable, vertex);
                let mut rest = vec![value];
                for index in 0..self.types.leaves(varying.ty) as u32 {
                    let scalar = self.fill(*element, &mut rest)?;
                    let target = self.cx.part(place, first.get() + index);
                    steps.push(self.store(&Val::place(*element, target, Access::Static), scalar)?);
                }
            }
        }
        Ok(self.cx.void_sequence(&steps))
    }

    /// Writes one component of a mesh's output, which cannot be read to keep the others.
    pub fn write_output_lane(
        &mut self,
        varying: &Varying,
        vertex: ExprId,
        lane: u32,
        mut value: ExprId,
    ) -> Checked<ExprId> {
        let (variable, first) = match &varying.kind {
            Kind::Whole(variable, _) => (*variable, 0),
            Kind::Run {
                variable, first, ..
            } => (*variable, first.get()),
            Kind::Struct(_) => refuse!(self.cx.span, "a struct has no components"),
        };
        let mut place = self.varying_place(variable, Some(vertex));
        if !self.cx.ty(place).is_scalar() {
            place = self.cx.part(place, first + lane);
        }
        let Some(scalar) = self
            .cx
            .ty(place)
            .component()
            .filter(|_| self.cx.ty(place).is_scalar())
        else {
            refuse!(
                self.cx.span,
                "writing a part of this output is not supported"
            );
        };
        value = self.convert_components(value, scalar);
        if lane == 1 && self.is_inverted(variable) {
            value = self.cx.alu(Alu::FNegate, Type::F32, &[value]);
        }
        Ok(self.cx.store(place, value))
    }

    /// One vertex or primitive of a mesh's output. It is a plain place where nothing is converted.
    pub fn mesh_output(&mut self, varying: Rc<Varying>, vertex: ExprId) -> Val {
        match varying.kind {
            Kind::Whole(variable, stored)
                if self.ir(stored) == self.ir(varying.ty) && !self.is_inverted(variable) =>
            {
                Val::place(
                    varying.ty,
                    self.varying_place(variable, Some(vertex)),
                    Access::Static,
                )
            }
            _ => Val {
                ty: varying.ty,
                form: Form::Output(varying, Some(vertex)),
            },
        }
    }
}
