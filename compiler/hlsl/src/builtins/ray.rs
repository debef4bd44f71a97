//! Ray-tracing pipelines, and ray queries.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::Stage::{self, AnyHit, Callable, ClosestHit, Intersection, Miss, RayGeneration};
use shaderkiln_ir::spv::{BuiltIn as B, Opcode as O, StorageClass};
use shaderkiln_ir::{Alu, Type};

use super::{Call, Intrinsic, custom};
use crate::check::{Access, Checker, Form, Typed, Val};
use crate::types::{Base, Numeric, ObjectKind, Shape, Ty};

#[rustfmt::skip]
pub(super) const TABLE: &[Intrinsic] = &[
    custom("TraceRay", 8, trace), custom("CallShader", 2, call_shader), custom("ReportHit", 3, report),
    custom("IgnoreHit", 0, stop), custom("AcceptHitAndEndSearch", 0, stop),
    custom("DispatchRaysIndex", 0, value), custom("DispatchRaysDimensions", 0, value),
    custom("WorldRayOrigin", 0, value), custom("WorldRayDirection", 0, value),
    custom("ObjectRayOrigin", 0, value), custom("ObjectRayDirection", 0, value),
    custom("RayTMin", 0, value), custom("RayTCurrent", 0, value), custom("RayFlags", 0, value),
    custom("InstanceIndex", 0, value), custom("InstanceID", 0, value), custom("GeometryIndex", 0, value),
    custom("PrimitiveIndex", 0, value), custom("HitKind", 0, value),
    custom("ObjectToWorld3x4", 0, value), custom("ObjectToWorld4x3", 0, value), custom("ObjectToWorld", 0, value),
    custom("WorldToObject3x4", 0, value), custom("WorldToObject4x3", 0, value), custom("WorldToObject", 0, value),
];

const STAGES: [Stage; 6] = [
    AnyHit,
    ClosestHit,
    Intersection,
    Miss,
    RayGeneration,
    Callable,
];
const FLOAT3: Ty = Ty::Numeric(Numeric::new(Base::Float, Shape::Vector(3)));
/// SPIR-V's four columns are HLSL's four rows.
const TRANSFORM: Ty = Ty::Numeric(Numeric::new(Base::Float, Shape::Matrix(4, 3)));

fn value(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (in_hits, on_rays) = (&STAGES[..3], &STAGES[..4]);
    let (builtin, ty, stages) = match call.name {
        "DispatchRaysIndex" => (B::LaunchIdKHR, Ty::vector(Base::Uint, 3), &STAGES[..]),
        "DispatchRaysDimensions" => (B::LaunchSizeKHR, Ty::vector(Base::Uint, 3), &STAGES[..]),
        "WorldRayOrigin" => (B::WorldRayOriginKHR, FLOAT3, on_rays),
        "WorldRayDirection" => (B::WorldRayDirectionKHR, FLOAT3, on_rays),
        "RayTMin" => (B::RayTminKHR, Ty::FLOAT, on_rays),
        "RayTCurrent" => (B::RayTmaxKHR, Ty::FLOAT, on_rays),
        "RayFlags" => (B::IncomingRayFlagsKHR, Ty::UINT, on_rays),
        "ObjectRayOrigin" => (B::ObjectRayOriginKHR, FLOAT3, in_hits),
        "ObjectRayDirection" => (B::ObjectRayDirectionKHR, FLOAT3, in_hits),
        "InstanceIndex" => (B::InstanceId, Ty::UINT, in_hits),
        "InstanceID" => (B::InstanceCustomIndexKHR, Ty::UINT, in_hits),
        "GeometryIndex" => (B::RayGeometryIndexKHR, Ty::UINT, in_hits),
        "PrimitiveIndex" => (B::PrimitiveId, Ty::UINT, in_hits),
        "HitKind" => (B::HitKindKHR, Ty::UINT, &STAGES[..2]),
        name if name.starts_with("Object") => (B::ObjectToWorldKHR, TRANSFORM, in_hits),
        _ => (B::WorldToObjectKHR, TRANSFORM, in_hits),
    };
    this.require_stage(call.name, stages)?;
    let value = this.builtin_input(builtin, ty);
    Ok(this.oriented(value, call.name))
}

fn stop(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_stage(call.name, &[AnyHit])?;
    let opcode = if call.name == "IgnoreHit" {
        O::IgnoreIntersectionKHR
    } else {
        O::TerminateRayKHR
    };
    Ok(Typed::new(Ty::Void, this.cx.stop(opcode, &[])?))
}

fn trace(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_stage(call.name, &[RayGeneration, ClosestHit, Miss])?;
    let mut operands = vec![this.scene(call)?];
    operands.extend(this.convert_all(&call.arguments[1..], &[Ty::UINT; 5])?);
    operands.extend(this.ray(call, 6)?);
    this.with_payload(
        O::TraceRayKHR,
        StorageClass::RayPayloadKHR,
        operands,
        &call.arguments[7],
    )
}

fn call_shader(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_stage(call.name, &[RayGeneration, ClosestHit, Miss, Callable])?;
    let operands = this.convert_all(call.arguments, &[Ty::UINT])?;
    this.with_payload(
        O::ExecuteCallableKHR,
        StorageClass::CallableDataKHR,
        operands,
        &call.arguments[1],
    )
}

fn report(this: &mut Checker, call: &Call) -> Checked<Typed> {
    this.require_stage(call.name, &[Intersection])?;
    let operands = this.convert_all(call.arguments, &[Ty::FLOAT, Ty::UINT])?;
    let attributes = this.load(&call.arguments[2])?;
    let earlier = this
        .cx
        .find_global(|it| it.storage == StorageClass::HitAttributeKHR);
    let variable = this.special_variable(StorageClass::HitAttributeKHR, attributes.ty);
    if earlier.is_some_and(|it| it != variable) && !this.pipeline.takes_any_stage {
        refuse!(
            this.cx.span,
            "Vulkan allows an intersection shader only one type of attributes"
        );
    }
    let place = this.cx.use_variable(variable);
    let steps = [
        operands[0],
        operands[1],
        this.cx.store(place, attributes.expr),
        this.cx
            .generic(O::ReportIntersectionKHR, Type::BOOL, &operands),
    ];
    Ok(Typed::new(Ty::BOOL, this.cx.sequence(&steps)))
}

impl Checker<'_> {
    /// A transform is three rows of four, unless its `name` says otherwise.
    fn oriented(&mut self, value: Typed, name: &str) -> Typed {
        if value.ty != TRANSFORM || name.ends_with("4x3") {
            return value;
        }
        let result = Numeric::new(Base::Float, Shape::Matrix(3, 4));
        let ty = self.ir(result);
        Typed::new(result, self.cx.alu(Alu::Transpose, ty, &[value.expr]))
    }

    fn scene(&mut self, call: &Call) -> Checked<ExprId> {
        if self.types.kind(call.arguments[0].ty) != Some(ObjectKind::AccelerationStructure) {
            return Err(self.unsuitable(call));
        }
        Ok(self.load(&call.arguments[0])?.expr)
    }

    /// The fields of a `RayDesc`, which is the first struct of every shader.
    fn ray(&mut self, call: &Call, index: usize) -> Checked<[ExprId; 4]> {
        let ray = self.convert(&call.arguments[index], Ty::Struct(0))?;
        Ok([0, 1, 2, 3].map(|field| self.cx.extract(ray, field)))
    }

    fn with_payload(
        &mut self,
        opcode: O,
        class: StorageClass,
        mut operands: Vec<ExprId>,
        payload: &Val,
    ) -> Checked<Typed> {
        let variable = self.special_variable(class, payload.ty);
        let [before, during, after] = [(); 3].map(|()| self.cx.use_variable(variable));
        let value = self.load(payload)?;
        let mut steps = operands.clone();
        steps.push(self.cx.store(before, value.expr));
        operands.push(self.cx.address(during));
        steps.push(self.cx.generic(opcode, Type::VOID, &operands));
        steps.push(self.store(payload, after)?);
        Ok(self.void(&steps))
    }

    pub(super) fn query_method(&mut self, query: &Val, call: &Call) -> Checked<Typed> {
        let Form::Place(place, Access::Local | Access::Static | Access::Shared) = query.form else {
            refuse!(self.cx.span, "a `RayQuery` must be a variable");
        };
        let mut operands = vec![self.cx.address(place)];
        let (opcode, ty, count) = match call.name {
            "TraceRayInline" => {
                self.require_count(call, 4..=4)?;
                operands.push(self.scene(call)?);
                let given = self.convert_all(&call.arguments[1..], &[Ty::UINT; 2])?;
                let fixed = self
                    .cx
                    .unsigned(self.types.as_object(query.ty).map_or(0, |it| it.count));
                operands.extend([
                    self.cx.alu(Alu::BitwiseOr, Type::U32, &[fixed, given[0]]),
                    given[1],
                ]);
                operands.extend(self.ray(call, 3)?);
                (O::RayQueryInitializeKHR, Ty::Void, 4)
            }
            "CommitProceduralPrimitiveHit" => {
                operands.extend(self.convert_all(call.arguments, &[Ty::FLOAT])?);
                (O::RayQueryGenerateIntersectionKHR, Ty::Void, 1)
            }
            "Proceed" => (O::RayQueryProceedKHR, Ty::BOOL, 0),
            "Abort" => (O::RayQueryTerminateKHR, Ty::Void, 0),
            "CommitNonOpaqueTriangleHit" => (O::RayQueryConfirmIntersectionKHR, Ty::Void, 0),
            "RayFlags" => (O::RayQueryGetRayFlagsKHR, Ty::UINT, 0),
            "RayTMin" => (O::RayQueryGetRayTMinKHR, Ty::FLOAT, 0),
            "WorldRayOrigin" => (O::RayQueryGetWorldRayOriginKHR, FLOAT3, 0),
            "WorldRayDirection" => (O::RayQueryGetWorldRayDirectionKHR, FLOAT3, 0),
            "CandidateProceduralPrimitiveNonOpaque" => (
                O::RayQueryGetIntersectionCandidateAABBOpaqueKHR,
                Ty::BOOL,
                0,
            ),
            name => {
                let property = name
                    .strip_prefix("Committed")
                    .or(name.strip_prefix("Candidate"));
                let (opcode, ty) = property
                    .and_then(intersection_property)
                    .ok_or_else(|| self.no_method(query.ty, call))?;
                operands.push(
                    self.cx
                        .scalar(Type::I32, name.starts_with("Committed").into()),
                );
                (opcode, ty, 0)
            }
        };
        self.require_count(call, count..=count)?;
        let ir = self.ir(ty);
        let mut value = self.cx.generic(opcode, ir, &operands);
        if opcode == O::RayQueryGetIntersectionCandidateAABBOpaqueKHR {
            value = self.cx.alu(Alu::LogicalNot, ir, &[value]);
        }
        Ok(self.oriented(Typed::new(ty, value), call.name))
    }
}

/// What follows `Committed` or `Candidate` in a method's name.
fn intersection_property(name: &str) -> Option<(O, Ty)> {
    Some(match name {
        "Status" | "Type" => (O::RayQueryGetIntersectionTypeKHR, Ty::UINT),
        "RayT" | "TriangleRayT" => (O::RayQueryGetIntersectionTKHR, Ty::FLOAT),
        "InstanceIndex" => (O::RayQueryGetIntersectionInstanceIdKHR, Ty::UINT),
        "InstanceID" => (O::RayQueryGetIntersectionInstanceCustomIndexKHR, Ty::UINT),
        "InstanceContributionToHitGroupIndex" => (
            O::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR,
            Ty::UINT,
        ),
        "GeometryIndex" => (O::RayQueryGetIntersectionGeometryIndexKHR, Ty::UINT),
        "PrimitiveIndex" => (O::RayQueryGetIntersectionPrimitiveIndexKHR, Ty::UINT),
        "TriangleBarycentrics" => (
            O::RayQueryGetIntersectionBarycentricsKHR,
            Ty::vector(Base::Float, 2),
        ),
        "TriangleFrontFace" => (O::RayQueryGetIntersectionFrontFaceKHR, Ty::BOOL),
        "ObjectRayOrigin" => (O::RayQueryGetIntersectionObjectRayOriginKHR, FLOAT3),
        "ObjectRayDirection" => (O::RayQueryGetIntersectionObjectRayDirectionKHR, FLOAT3),
        "ObjectToWorld3x4" | "ObjectToWorld4x3" => {
            (O::RayQueryGetIntersectionObjectToWorldKHR, TRANSFORM)
        }
        "WorldToObject3x4" | "WorldToObject4x3" => {
            (O::RayQueryGetIntersectionWorldToObjectKHR, TRANSFORM)
        }
        _ => return None,
    })
}
