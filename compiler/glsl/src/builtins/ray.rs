//! Ray tracing, ray queries and hit objects.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::tree::{ExprId, Passing, Var};
use shaderkiln_ir::Scalar;
use shaderkiln_ir::spv::{Opcode as O, StorageClass};

use super::common;
use super::table::Action::{Custom, Generic};
use super::table::{Group, Overload};
use crate::check::values;
use crate::extensions::Stages;
use crate::language::Context;

const CALLING: Stages = Stages::TRACING.with(stages!(Callable));

/// The constant that turns on opacity micromaps for ray queries, which a shader may redeclare.
pub(crate) const MICROMAP_SWITCH: &str = "gl_EnableOpacityMicromapEXT";

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Group] = &[
    functions! { gate!(EXT_ray_tracing), Stages::TRACING;
        "traceRayEXT": "void(accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,const int)" => Custom(by_name);
    },
    functions! { gate!(EXT_ray_tracing), CALLING;
        "executeCallableEXT": "void(uint,const int)" => Custom(by_name);
    },
    functions! { gate!(EXT_ray_tracing | NV_ray_tracing), stages!(Intersection);
        "reportIntersectionEXT" "reportIntersectionNV": "bool(float,uint)" => Generic(O::ReportIntersectionKHR);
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
        "rayQueryGetIntersectionTypeEXT": "uint(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionTEXT": "float(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionInstanceCustomIndexEXT" "rayQueryGetIntersectionInstanceIdEXT"
        "rayQueryGetIntersectionGeometryIndexEXT" "rayQueryGetIntersectionPrimitiveIndexEXT":
            "int(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetEXT": "uint(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionBarycentricsEXT": "vec2(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionFrontFaceEXT": "bool(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionObjectRayDirectionEXT" "rayQueryGetIntersectionObjectRayOriginEXT":
            "vec3(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionObjectToWorldEXT" "rayQueryGetIntersectionWorldToObjectEXT":
            "mat4x3(ref query,const bool)" => Custom(by_name);
    },
    functions! { gate!(EXT_ray_tracing_position_fetch), Stages::ALL;
        "rayQueryGetIntersectionTriangleVertexPositionsEXT": "void(ref query,const bool,out vec3[3])" => Custom(by_name);
    },
    functions! { gate!(NV_ray_tracing), Stages::TRACING;
        "traceNV": "void(accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,const int)" => Custom(by_name);
    },
    functions! { gate!(NV_ray_tracing), CALLING;
        "executeCallableNV": "void(uint,const int)" => Custom(by_name);
    },
    functions! { gate!(NV_ray_tracing), stages!(AnyHit);
        "ignoreIntersectionNV" "terminateRayNV": "void()" => Custom(by_name);
    },
    functions! { gate!(NV_ray_tracing_motion_blur), Stages::TRACING;
        "traceRayMotionNV": "void(accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,float,const int)" => Custom(by_name);
    },
    functions! { gate!(NV_displacement_micromap), stages!(RayGeneration | Compute | Mesh);
        "fetchMicroTriangleVertexPositionNV": "vec3(accel,int,int,int,ivec2)" => Custom(by_name);
        "fetchMicroTriangleVertexBarycentricNV": "vec2(accel,int,int,int,ivec2)" => Custom(by_name);
    },
    functions! { gate!(NV_cluster_acceleration_structure), Stages::ALL;
        "rayQueryGetIntersectionClusterIdNV": "int(ref query,const bool)" => Custom(by_name);
        "hitObjectGetClusterIdNV": "int(ref hitObjectNV)" => Custom(by_name);
    },
    functions! { gate!(NV_linear_swept_spheres), Stages::ALL;
        "rayQueryGetIntersectionSpherePositionNV": "vec3(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionSphereRadiusNV" "rayQueryGetIntersectionLSSHitValueNV":
            "float(ref query,const bool)" => Custom(by_name);
        "rayQueryGetIntersectionLSSPositionsNV": "void(ref query,const bool,out vec3[2])" => Custom(by_name);
        "rayQueryGetIntersectionLSSRadiiNV": "void(ref query,const bool,out float[2])" => Custom(by_name);
        "rayQueryIsSphereHitNV" "rayQueryIsLSSHitNV": "bool(ref query,const bool)" => Custom(by_name);
        "hitObjectGetSpherePositionNV": "vec3(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetSphereRadiusNV": "float(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetLSSPositionsNV": "void(ref hitObjectNV,out vec3[2])" => Custom(by_name);
        "hitObjectGetLSSRadiiNV": "void(ref hitObjectNV,out float[2])" => Custom(by_name);
        "hitObjectIsSphereHitNV" "hitObjectIsLSSHitNV": "bool(ref hitObjectNV)" => Custom(by_name);
    },
    functions! { gate!(NV_shader_invocation_reorder), Stages::TRACING;
        "hitObjectTraceRayNV": "void(ref hitObjectNV,accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,const int)" => Custom(by_name);
        "hitObjectTraceRayMotionNV": "void(ref hitObjectNV,accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,float,const int)" => Custom(by_name);
        "hitObjectRecordEmptyNV": "void(ref hitObjectNV)" => Custom(by_name);
        "hitObjectExecuteShaderNV" "hitObjectGetAttributesNV": "void(ref hitObjectNV,const int)" => Custom(by_name);
        "hitObjectIsEmptyNV" "hitObjectIsMissNV" "hitObjectIsHitNV": "bool(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetRayTMinNV" "hitObjectGetRayTMaxNV" "hitObjectGetCurrentTimeNV": "float(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetWorldRayOriginNV" "hitObjectGetWorldRayDirectionNV": "vec3(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetObjectRayOriginNV" "hitObjectGetObjectRayDirectionNV": "vec3(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetObjectToWorldNV" "hitObjectGetWorldToObjectNV": "mat4x3(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetInstanceCustomIndexNV" "hitObjectGetInstanceIdNV": "int(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetGeometryIndexNV" "hitObjectGetPrimitiveIndexNV": "int(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetHitKindNV" "hitObjectGetShaderBindingTableRecordIndexNV": "uint(ref hitObjectNV)" => Custom(by_name);
        "hitObjectGetShaderRecordBufferHandleNV": "uvec2(ref hitObjectNV)" => Custom(by_name);
        "hitObjectRecordHitNV": "void(ref hitObjectNV,accel,int,int,int,uint,uint,uint,vec3,float,vec3,float,const int)" => Custom(by_name);
        "hitObjectRecordHitMotionNV":
            "void(ref hitObjectNV,accel,int,int,int,uint,uint,uint,vec3,float,vec3,float,float,const int)" => Custom(by_name);
        "hitObjectRecordHitWithIndexNV": "void(ref hitObjectNV,accel,int,int,int,uint,uint,vec3,float,vec3,float,const int)" => Custom(by_name);
        "hitObjectRecordHitWithIndexMotionNV":
            "void(ref hitObjectNV,accel,int,int,int,uint,uint,vec3,float,vec3,float,float,const int)" => Custom(by_name);
        "hitObjectRecordMissNV": "void(ref hitObjectNV,uint,vec3,float,vec3,float)" => Custom(by_name);
        "hitObjectRecordMissMotionNV": "void(ref hitObjectNV,uint,vec3,float,vec3,float,float)" => Custom(by_name);
    },
    functions! { gate!(NV_shader_invocation_reorder), stages!(RayGeneration);
        "reorderThreadNV": "void(uint,uint)" => Generic(O::ReorderThreadWithHintNV);
        "reorderThreadNV": "void(ref hitObjectNV)" => Generic(O::ReorderThreadWithHitObjectNV);
        "reorderThreadNV": "void(ref hitObjectNV,uint,uint)" => Generic(O::ReorderThreadWithHitObjectNV);
    },
    functions! { gate!(EXT_shader_invocation_reorder), Stages::TRACING;
        "hitObjectTraceRayEXT": "void(ref hitObjectEXT,accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,const int)" => Custom(by_name);
        "hitObjectTraceRayMotionEXT": "void(ref hitObjectEXT,accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,float,const int)" => Custom(by_name);
        "hitObjectRecordEmptyEXT": "void(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectExecuteShaderEXT" "hitObjectGetAttributesEXT": "void(ref hitObjectEXT,const int)" => Custom(by_name);
        "hitObjectIsEmptyEXT" "hitObjectIsMissEXT" "hitObjectIsHitEXT": "bool(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectGetRayTMinEXT" "hitObjectGetRayTMaxEXT" "hitObjectGetCurrentTimeEXT": "float(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectGetWorldRayOriginEXT" "hitObjectGetWorldRayDirectionEXT": "vec3(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectGetObjectRayOriginEXT" "hitObjectGetObjectRayDirectionEXT": "vec3(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectGetObjectToWorldEXT" "hitObjectGetWorldToObjectEXT": "mat4x3(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectGetInstanceCustomIndexEXT" "hitObjectGetInstanceIdEXT": "int(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectGetGeometryIndexEXT" "hitObjectGetPrimitiveIndexEXT": "int(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectGetHitKindEXT" "hitObjectGetShaderBindingTableRecordIndexEXT": "uint(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectGetShaderRecordBufferHandleEXT": "uvec2(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectRecordMissEXT": "void(ref hitObjectEXT,uint,uint,vec3,float,vec3,float)" => Custom(by_name);
        "hitObjectRecordMissMotionEXT": "void(ref hitObjectEXT,uint,uint,vec3,float,vec3,float,float)" => Custom(by_name);
        "hitObjectRecordFromQueryEXT": "void(ref hitObjectEXT,ref query,uint,const int)" => Custom(by_name);
        "hitObjectRecordFromQueryEXT": "void(ref hitObjectEXT,ref query,uint,const int,uint)" => Custom(by_name);
        "hitObjectGetRayFlagsEXT": "uint(ref hitObjectEXT)" => Custom(by_name);
        "hitObjectSetShaderBindingTableRecordIndexEXT": "void(ref hitObjectEXT,uint)" => Custom(by_name);
        "hitObjectGetIntersectionTriangleVertexPositionsEXT": "void(ref hitObjectEXT,out vec3[3])" => Custom(by_name);
    },
    functions! { gate!(EXT_shader_invocation_reorder), stages!(RayGeneration);
        "reorderThreadEXT": "void(uint,uint)" => Generic(O::ReorderThreadWithHintEXT);
        "reorderThreadEXT": "void(ref hitObjectEXT)" => Generic(O::ReorderThreadWithHitObjectEXT);
        "reorderThreadEXT": "void(ref hitObjectEXT,uint,uint)" => Generic(O::ReorderThreadWithHitObjectEXT);
        "hitObjectReorderExecuteEXT": "void(ref hitObjectEXT,const int)" => Custom(by_name);
        "hitObjectReorderExecuteEXT": "void(ref hitObjectEXT,uint,uint,const int)" => Custom(by_name);
        "hitObjectTraceReorderExecuteEXT": "void(ref hitObjectEXT,accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,const int)" => Custom(by_name);
        "hitObjectTraceReorderExecuteEXT":
            "void(ref hitObjectEXT,accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,uint,uint,const int)" => Custom(by_name);
        "hitObjectTraceMotionReorderExecuteEXT":
            "void(ref hitObjectEXT,accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,float,const int)" => Custom(by_name);
        "hitObjectTraceMotionReorderExecuteEXT":
            "void(ref hitObjectEXT,accel,uint,uint,uint,uint,uint,vec3,float,vec3,float,float,uint,uint,const int)" => Custom(by_name);
    },
];

/// A pointer to the payload, callable data or attributes that the argument `location` of
/// `function` numbers.
fn payload(cx: &mut Context, function: &str, location: ExprId) -> Checked<ExprId> {
    use StorageClass as Class;
    let (classes, what) = if function.contains("Callable") {
        (
            [Class::CallableDataKHR, Class::IncomingCallableDataKHR],
            "callable data",
        )
    } else if function.contains("Record") || function.contains("Attributes") {
        (
            [Class::HitObjectAttributeNV, Class::HitObjectAttributeEXT],
            "hit-object attribute",
        )
    } else {
        (
            [Class::RayPayloadKHR, Class::IncomingRayPayloadKHR],
            "ray payload",
        )
    };
    let number = values::unsigned_constant(cx, location, "a payload's location")?;
    let is_wanted = |variable: &Var| {
        classes.contains(&variable.storage) && variable.qualifiers.location == Some(number)
    };
    let Some(payload) = cx.find_global(is_wanted) else {
        let span = cx.tree[location].span;
        let message = format!("no {what} is declared with `layout(location = {number})`");
        if !matches!(function, "traceNV" | "executeCallableNV") {
            refuse!(span, "{message}");
        }
        // These two take the number itself, and glslang does not check it.
        cx.messages.warn(span, message);
        return Ok(location);
    };
    let payload = cx.use_variable(payload);
    Ok(cx.address(payload))
}

/// The instruction that has a function's name. Khronos's own ray tracing is `EXT` in GLSL and `KHR`
/// in SPIR-V.
fn instruction_named(function: &str) -> Option<O> {
    let name = format!("{}{}", function[..1].to_uppercase(), &function[1..]);
    let spellings = [
        name.clone(),
        name.replace("EXT", "KHR"),
        name.replace("ExecuteEXT", "ExecuteShaderEXT"),
    ];
    spellings.iter().find_map(|name| O::from_name(name))
}

/// A call of the instruction of the same name. A constant `bool` chooses the committed
/// intersection, a constant `int` is the location of a payload, and an `out` parameter takes the
/// result.
fn by_name(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let opcode = instruction_named(call.name).expect("an instruction for each function");
    let mut operands = Vec::new();
    let mut place = None;
    for (index, (&arg, param)) in args.iter().zip(&*call.params).enumerate() {
        if param.passing == Passing::Out {
            place = Some((arg, param.ty));
        } else if call.constants >> index & 1 == 0 {
            operands.push(arg);
        } else if param.ty.component() == Some(Scalar::Bool) {
            operands.push(cx.convert(arg, Scalar::I32));
        } else {
            // A hint for reordering comes before the payload in GLSL, and after it in SPIR-V.
            let has_hint = call.name.contains("Reorder")
                && call.params[index - 1].ty.component() == Some(Scalar::U32);
            operands.insert(
                if has_hint { index - 2 } else { index },
                payload(cx, call.name, arg)?,
            );
        }
    }
    let value = cx.generic(
        opcode,
        place.map_or(call.result, |place| place.1),
        &operands,
    );
    place.map_or(Ok(value), |place| common::store_result(cx, place.0, value))
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_function_has_an_instruction() {
        let rows = super::FUNCTIONS.iter().flat_map(|group| group.rows);
        for row in rows.filter(|row| matches!(row.action, super::Custom(_))) {
            for name in row.names {
                assert!(super::instruction_named(name).is_some(), "{name}");
            }
        }
    }
}
