//! Ray tracing and ray queries.

use shaderkiln_ir::Scalar;
use shaderkiln_ir::spv::{Opcode as O, StorageClass};

use super::Action::{Custom, Generic};
use super::{Group, Overload};
use crate::extensions::Stages;
use crate::front::{Checked, Checker};
use crate::tree::ExprId;

const CALLING: Stages = Stages::TRACING.with(stages!(Callable));

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Group] = &[
    functions! { gate!(EXT_ray_tracing), Stages::TRACING;
        "traceRayEXT": "void(accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,int)" =>
            Custom(|checker, call, args| with_payload(checker, call, args, O::TraceRayKHR));
    },
    functions! { gate!(EXT_ray_tracing), CALLING;
        "executeCallableEXT": "void(uint,int)" => Custom(|checker, call, args| with_payload(checker, call, args, O::ExecuteCallableKHR));
    },
    functions! { gate!(EXT_ray_tracing), stages!(Intersection);
        "reportIntersectionEXT": "bool(float,uint)" => Generic(O::ReportIntersectionKHR);
    },
    functions! { gate!(EXT_ray_query), Stages::ALL;
        "rayQueryInitializeEXT": "void(ref query,accel,uint,uint,vec3,float,vec3,float)" => Generic(O::RayQueryInitializeKHR);
        "rayQueryProceedEXT": "bool(ref query)" => Generic(O::RayQueryProceedKHR);
        "rayQueryTerminateEXT": "void(ref query)" => Generic(O::RayQueryTerminateKHR);
        "rayQueryGenerateIntersectionEXT": "void(ref query,float)" => Generic(O::RayQueryGenerateIntersectionKHR);
        "rayQueryConfirmIntersectionEXT": "void(ref query)" => Generic(O::RayQueryConfirmIntersectionKHR);
        "rayQueryGetRayTMinEXT": "float(ref query)" => Generic(O::RayQueryGetRayTMinKHR);
        "rayQueryGetRayFlagsEXT": "uint(ref query)" => Generic(O::RayQueryGetRayFlagsKHR);
        "rayQueryGetWorldRayOriginEXT": "vec3(ref query)" => Generic(O::RayQueryGetWorldRayOriginKHR);
        "rayQueryGetWorldRayDirectionEXT": "vec3(ref query)" => Generic(O::RayQueryGetWorldRayDirectionKHR);
        "rayQueryGetIntersectionCandidateAABBOpaqueEXT": "bool(ref query)" => Generic(O::RayQueryGetIntersectionCandidateAABBOpaqueKHR);
        "rayQueryGetIntersectionTypeEXT": "uint(ref query,const bool)" => Custom(intersection);
        "rayQueryGetIntersectionTEXT": "float(ref query,const bool)" => Custom(intersection);
        "rayQueryGetIntersectionInstanceCustomIndexEXT" "rayQueryGetIntersectionInstanceIdEXT"
        "rayQueryGetIntersectionGeometryIndexEXT" "rayQueryGetIntersectionPrimitiveIndexEXT":
            "int(ref query,const bool)" => Custom(intersection);
        "rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT": "uint(ref query,const bool)" => Custom(intersection);
        "rayQueryGetIntersectionBarycentricsEXT": "vec2(ref query,const bool)" => Custom(intersection);
        "rayQueryGetIntersectionFrontFaceEXT": "bool(ref query,const bool)" => Custom(intersection);
        "rayQueryGetIntersectionObjectRayDirectionEXT" "rayQueryGetIntersectionObjectRayOriginEXT":
            "vec3(ref query,const bool)" => Custom(intersection);
        "rayQueryGetIntersectionObjectToWorldEXT" "rayQueryGetIntersectionWorldToObjectEXT":
            "mat4x3(ref query,const bool)" => Custom(intersection);
    },
    functions! { gate!(EXT_ray_tracing_position_fetch), Stages::ALL;
        "rayQueryGetIntersectionTriangleVertexPositionsEXT": "void(ref query,const bool,out vec3[3])" => Custom(intersection);
    },
];

/// An instruction whose last operand is the payload that the call's last argument numbers.
fn with_payload(checker: &mut Checker, call: &Overload, args: &[ExprId], opcode: O) -> Checked<ExprId> {
    let (classes, keyword) = if opcode == O::ExecuteCallableKHR {
        ([StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR], "callableDataEXT")
    } else {
        ([StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR], "rayPayloadEXT")
    };
    let (mut operands, last) = (args.to_vec(), args.len() - 1);
    let location = checker.unsigned_constant(args[last], "a payload's location")?;
    let is_wanted = |variable: &crate::tree::Var| {
        classes.contains(&variable.storage) && variable.qualifiers.location == Some(location)
    };
    let Some(payload) = checker.find_global(is_wanted) else {
        refuse!(checker.tree[args[last]].span, "no `{keyword}` is declared with `layout(location = {location})`");
    };
    let payload = checker.use_variable(payload);
    operands[last] = checker.address(payload);
    Ok(checker.generic(opcode, call.result, &operands))
}

/// A question about the candidate or the committed intersection. Its instruction has the function's name.
fn intersection(checker: &mut Checker, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let name = format!("R{}", call.name[1..].replace("EXT", "KHR"));
    let opcode = O::from_name(&name).expect("an instruction for each ray-query function");
    let committed = checker.convert(args[1], Scalar::I32);
    let result = call.params.get(2).map_or(call.result, |param| param.ty);
    let answer = checker.generic(opcode, result, &[args[0], committed]);
    match args.get(2) {
        Some(&place) => checker.write_back(place, answer).map(|stored| checker.void_sequence(&[stored])),
        None => Ok(answer),
    }
}
