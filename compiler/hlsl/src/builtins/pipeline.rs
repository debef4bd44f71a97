//! What belongs to a stage: derivatives, discarding, barriers, streams and meshes.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, ExprKind, Marks};
use shaderkiln_ir::spv::{
    Capability, ExecutionMode, Glsl, MemorySemantics as Semantics, Opcode as O, Scope, StorageClass,
};
use shaderkiln_ir::{Alu, Scalar, Stage, Type};

use super::{Call, Class, Intrinsic, custom};
use crate::check::{Checker, Form, Typed, Val};
use crate::types::{Base, Numeric, Shape, Ty};

#[rustfmt::skip]
pub(super) const TABLE: &[Intrinsic] = &[
    custom("ddx", 1, derivative), custom("ddx_coarse", 1, derivative), custom("ddx_fine", 1, derivative),
    custom("ddy", 1, derivative), custom("ddy_coarse", 1, derivative), custom("ddy_fine", 1, derivative),
    custom("fwidth", 1, derivative), custom("clip", 1, clip), custom("IsHelperLane", 0, is_helper),
    custom("NonUniformResourceIndex", 1, non_uniform), custom("CheckAccessFullyMapped", 1, is_resident),
    custom("GroupMemoryBarrier", 0, barrier), custom("GroupMemoryBarrierWithGroupSync", 0, barrier),
    custom("DeviceMemoryBarrier", 0, barrier), custom("DeviceMemoryBarrierWithGroupSync", 0, barrier),
    custom("AllMemoryBarrier", 0, barrier), custom("AllMemoryBarrierWithGroupSync", 0, barrier),
    custom("GetAttributeAtVertex", 2, at_vertex), custom("EvaluateAttributeCentroid", 1, evaluate),
    custom("EvaluateAttributeAtSample", 2, evaluate), custom("EvaluateAttributeSnapped", 2, evaluate),
    custom("SetMeshOutputCounts", 2, set_mesh_counts), custom("DispatchMesh", 4, dispatch_mesh),
];

impl Checker<'_> {
    /// Refuses `what` unless it is in one of `stages`, or never runs.
    pub(super) fn require_stage(&self, what: &str, stages: &[Stage]) -> Checked<()> {
        if !stages.contains(&self.stage())
            && !self.cx.position.is_dead
            && !self.pipeline.takes_any_stage
        {
            refuse!(
                self.cx.span,
                "`{what}` cannot be used in a {} shader",
                self.stage().description()
            );
        }
        Ok(())
    }

    /// From Shader Model 6.6, a workgroup's invocations form quads too.
    pub(super) fn require_derivatives(&mut self, what: &str) -> Checked<()> {
        self.require_stage(
            what,
            &[Stage::Fragment, Stage::Compute, Stage::Mesh, Stage::Task],
        )?;
        let Some(size) = self
            .cx
            .module
            .info
            .workgroup_size
            .filter(|_| !self.cx.position.is_dead && !self.pipeline.takes_any_stage)
        else {
            return Ok(());
        };
        let (mode, capability) = match size.map(|side| self.cx.default_integer(side)) {
            [x, 1, 1] if x % 4 == 0 => (
                ExecutionMode::DerivativeGroupLinearKHR,
                Capability::ComputeDerivativeGroupLinearKHR,
            ),
            [x, y, _] if x % 2 == 0 && y % 2 == 0 => (
                ExecutionMode::DerivativeGroupQuadsKHR,
                Capability::ComputeDerivativeGroupQuadsKHR,
            ),
            _ => refuse!(
                self.cx.span,
                "`{what}` needs a workgroup that divides into quads"
            ),
        };
        self.cx.add_mode(mode);
        self.cx.add_capability(capability);
        // NVIDIA's extension came first, and has the same numbers.
        if !self
            .options
            .allows_extension("SPV_KHR_compute_shader_derivatives")
        {
            self.cx.add_extension("SPV_NV_compute_shader_derivatives");
        }
        Ok(())
    }

    /// Whether the source names an intrinsic that reads an input again.
    pub fn rereads_inputs(&self) -> bool {
        let rereads = |name: &str| name.contains("Attribute");
        TABLE
            .iter()
            .any(|it| rereads(it.name) && self.cx.symbols.get(it.name).is_some())
    }

    /// A discarded pixel goes on as a helper where SPIR-V has that without an extension, or if the
    /// flags ask for the extension.
    pub fn discard(&mut self) -> Checked<ExprId> {
        self.require_stage("discard", &[Stage::Fragment])?;
        if self.cx.target.spirv_minor >= 6
            || self
                .options
                .names_extension("SPV_EXT_demote_to_helper_invocation")
        {
            return Ok(self
                .cx
                .generic(O::DemoteToHelperInvocation, Type::VOID, &[]));
        }
        self.cx.stop(O::Kill, &[])
    }

    pub(super) fn stream_method(&mut self, stream: &Val, call: &Call) -> Checked<Typed> {
        self.require_stage(call.name, &[Stage::Geometry])?;
        let element = self
            .types
            .as_object(stream.ty)
            .map_or(Ty::Void, |it| it.element);
        let mut steps = Vec::new();
        let opcode = match (call.name, call.arguments) {
            ("RestartStrip", []) => O::EndPrimitive,
            ("Append", [vertex]) => {
                let vertex = Typed::new(element, self.convert(vertex, element)?);
                if let Some(outputs) = self.pipeline.stream.clone() {
                    steps.push(self.write_varying(&outputs, None, vertex)?);
                }
                O::EmitVertex
            }
            _ => return Err(self.no_method(stream.ty, call)),
        };
        steps.push(self.cx.generic(opcode, Type::VOID, &[]));
        Ok(self.void(&steps))
    }
}

fn derivative(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_derivatives(call.name)?;
    let (ty, operands) = this.unify(call.arguments, Class::Float)?;
    let opcode = match call.name {
        "ddx" => O::DPdx,
        "ddy" => O::DPdy,
        "ddx_coarse" => O::DPdxCoarse,
        "ddy_coarse" => O::DPdyCoarse,
        "ddx_fine" => O::DPdxFine,
        "ddy_fine" => O::DPdyFine,
        _ => O::Fwidth,
    };
    Ok(this.by_rows(ty, &operands, |this, row, rows| {
        // SPIR-V has these only for 32 bits.
        let value = this.cx.convert(rows[0], Scalar::F32);
        let result = this
            .cx
            .guarded(opcode, row.with_component(Scalar::F32), &[value]);
        this.cx.convert(result, ty.base.scalar())
    }))
}

fn at_vertex(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_stage(call.name, &[Stage::Fragment])?;
    let vertex = this.convert(&call.arguments[1], Ty::UINT)?;
    if this.cx.constant_bits(vertex).is_some_and(|it| it > 2) {
        refuse!(
            this.cx.span,
            "a primitive's vertices are numbered from 0 to 2"
        );
    }
    this.at_vertex(&call.arguments[0], vertex, call.name)
}

fn evaluate(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_stage(call.name, &[Stage::Fragment])?;
    let (function, operand) = match call.arguments {
        [_, sample] if call.name.ends_with("Sample") => (
            Glsl::InterpolateAtSample,
            Some(this.convert(sample, Ty::INT)?),
        ),
        [_, offset] => {
            // The low four bits of each count sixteenths of a pixel, with a sign.
            let steps = Numeric::new(Base::Int, Shape::Vector(2));
            let operands = [
                this.convert(offset, steps.into())?,
                this.number(steps, 28.0),
            ];
            let top = this.each(Alu::ShiftLeftLogical, steps, &operands).expr;
            let ty = steps.with_base(Base::Float);
            let factors = [
                this.cx.convert(top, Scalar::F32),
                this.number(ty, 0.5f64.powi(32)),
            ];
            (
                Glsl::InterpolateAtOffset,
                Some(this.each(Alu::FMul, ty, &factors).expr),
            )
        }
        _ => (Glsl::InterpolateAtCentroid, None),
    };
    this.interpolated(&call.arguments[0], function, operand, call.name)
}

fn clip(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Float)?;
    let zero = this.number(ty, 0.0);
    let negatives = this.each(
        Alu::FOrdLessThan,
        ty.with_base(Base::Bool),
        &[operands[0], zero],
    );
    let cells = this.cells(negatives.expr, ty.with_base(Base::Bool));
    let any = cells[1..].iter().fold(cells[0], |any, &cell| {
        this.cx.alu(Alu::LogicalOr, Type::BOOL, &[any, cell])
    });
    let arms = [any, this.discard()?, this.void(&[]).expr];
    Ok(Typed::new(
        Ty::Void,
        this.cx.node(ExprKind::Conditional, Type::VOID, &arms),
    ))
}

fn is_helper(this: &mut Checker, _: &Call) -> Checked<Typed> {
    let value = match this.stage() {
        Stage::Fragment => this.cx.generic(O::IsHelperInvocationEXT, Type::BOOL, &[]),
        _ => this.cx.scalar(Type::BOOL, 0),
    };
    Ok(Typed::new(Ty::BOOL, value))
}

fn non_uniform(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Any)?;
    let marked = this.cx.sequence(&operands);
    this.cx.tree[marked].marks |= Marks::NON_UNIFORM;
    Ok(Typed::new(ty, marked))
}

fn is_resident(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let code = this.convert(&call.arguments[0], Ty::INT)?;
    Ok(Typed::new(
        Ty::BOOL,
        this.cx
            .guarded(O::ImageSparseTexelsResident, Type::BOOL, &[code]),
    ))
}

fn barrier(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let device = Semantics::UniformMemory | Semantics::ImageMemory;
    let (scope, memory) = match call.name.as_bytes()[0] {
        b'G' => (Scope::Workgroup, Semantics::WorkgroupMemory),
        b'D' => (Scope::Device, device),
        _ => (Scope::Device, device | Semantics::WorkgroupMemory),
    };
    let waits = call.name.ends_with("Sync");
    if waits || scope == Scope::Workgroup {
        this.require_stage(call.name, &[Stage::Compute, Stage::Mesh, Stage::Task])?;
    }
    let operands = [
        Scope::Workgroup.0,
        scope.0,
        (memory | Semantics::AcquireRelease).0,
    ]
    .map(|word| this.cx.unsigned(word));
    let (opcode, operands) = if waits {
        (O::ControlBarrier, &operands[..])
    } else {
        (O::MemoryBarrier, &operands[1..])
    };
    Ok(Typed::new(
        Ty::Void,
        this.cx.generic(opcode, Type::VOID, operands),
    ))
}

fn set_mesh_counts(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_stage(call.name, &[Stage::Mesh])?;
    let counts = this.convert_all(call.arguments, &[Ty::UINT; 2])?;
    Ok(Typed::new(
        Ty::Void,
        this.cx.generic(O::SetMeshOutputsEXT, Type::VOID, &counts),
    ))
}

/// A `groupshared` payload becomes the task's payload itself. Any other is copied into one.
fn dispatch_mesh(this: &mut Checker, call: &Call) -> Checked<Typed> {
    const CLASS: StorageClass = StorageClass::TaskPayloadWorkgroupEXT;
    this.require_stage(call.name, &[Stage::Task])?;
    let mut operands = this.convert_all(call.arguments, &[Ty::UINT; 3])?;
    let payload = &call.arguments[3];
    let mut steps = operands.clone();
    let earlier = this.cx.find_global(|it| it.storage == CLASS);
    let variable = match payload.form {
        Form::Place(place, _)
            if this
                .cx
                .tree
                .storage(place)
                .is_some_and(|it| it == StorageClass::Workgroup || it == CLASS) =>
        {
            match this.cx.tree[place].kind {
                ExprKind::Variable(variable) => Some(variable),
                _ => None,
            }
        }
        _ => None,
    };
    let variable = match variable {
        Some(variable) => variable,
        None => {
            let copy = this.special_variable(CLASS, payload.ty);
            let [place, value] = [this.cx.use_variable(copy), this.load(payload)?.expr];
            steps.push(this.cx.store(place, value));
            copy
        }
    };
    if earlier.is_some_and(|it| it != variable) && !this.pipeline.takes_any_stage {
        refuse!(
            this.cx.span,
            "an amplification shader can have only one payload"
        );
    }
    this.cx.tree[variable].storage = CLASS;
    let place = this.cx.use_variable(variable);
    operands.push(this.cx.address(place));
    steps.push(
        barrier(
            this,
            &Call {
                name: "GroupMemoryBarrierWithGroupSync",
                ..*call
            },
        )?
        .expr,
    );
    steps.push(this.cx.stop(O::EmitMeshTasksEXT, &operands)?);
    Ok(this.void(&steps))
}
