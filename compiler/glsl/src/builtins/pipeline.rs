//! The built-in functions that belong to a stage or to the machine: derivatives, primitives, clocks
//! and printing.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, ExprKind, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::Scalar::{F16, F32};
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{Capability, Decoration, Glsl, Opcode, Scope, StorageClass};
use shaderkiln_ir::{Op, Scalar, Stage, Type};

use super::table::Action::{Custom, Extended, Generic};
use super::table::{Action, Group, Overload};
use crate::check::{access, values};
use crate::extensions::{Ext, Gate, NEVER, Stages};
use crate::language::Context;

const FRAGMENT: Stages = Stages::FRAGMENT;

const DERIVING: Stages = FRAGMENT.with(Stages::WORKGROUP);

const GCN: &str = "SPV_AMD_gcn_shader";

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Group] = &[
    functions! { Gate::OPEN, DERIVING;
        "dFdx" "dFdy" "fwidth": "T(T)", &[F32, F16, Scalar::F64] => Custom(derivative);
    },
    functions! { gate!(450, NEVER, ARB_derivative_control | KHR_compute_shader_derivatives | NV_compute_shader_derivatives), DERIVING;
        "dFdxFine" "dFdyFine" "fwidthFine" "dFdxCoarse" "dFdyCoarse" "fwidthCoarse": "T(T)", &[F32, F16, Scalar::F64] => Custom(derivative);
    },
    functions! { gate!(400, 320, ARB_gpu_shader5 | OES_shader_multisample_interpolation), FRAGMENT;
        "interpolateAtCentroid": "T(T)", &[F32, F16, Scalar::F64] => Custom(interpolate);
        "interpolateAtSample": "T(T,int)", &[F32, F16, Scalar::F64] => Custom(interpolate);
        "interpolateAtOffset": "T(T,vec2)", &[F32, F16, Scalar::F64] => Custom(interpolate);
        "interpolateAtOffset": "T(T,S2)", &[Scalar::F64] => Custom(interpolate);
    },
    functions! { gate!(AMD_shader_explicit_vertex_parameter), FRAGMENT;
        "interpolateAtVertexAMD": "T(T,const uint)", &[F32, F16, Scalar::I32, Scalar::U32] => Custom(interpolate);
    },
    functions! { Gate::OPEN, stages!(Geometry);
        "EmitVertex": "void()" => Generic(Opcode::EmitVertex);
        "EndPrimitive": "void()" => Generic(Opcode::EndPrimitive);
    },
    functions! { gate!(400, NEVER, ARB_gpu_shader5), stages!(Geometry);
        "EmitStreamVertex": "void(const int)" => Generic(Opcode::EmitStreamVertex);
        "EndStreamPrimitive": "void(const int)" => Generic(Opcode::EndStreamPrimitive);
    },
    functions! { gate!(EXT_mesh_shader), stages!(Mesh);
        "SetMeshOutputsEXT": "void(uint,uint)" => Generic(Opcode::SetMeshOutputsEXT);
    },
    functions! { gate!(NV_mesh_shader), stages!(Mesh);
        "writePackedPrimitiveIndices4x8NV": "void(uint,uint)" => Generic(Opcode::WritePackedPrimitiveIndices4x8NV);
    },
    functions! { gate!(EXT_mesh_shader), stages!(Task);
        "EmitMeshTasksEXT": "void(uint,uint,uint)" => Custom(emit_mesh_tasks);
    },
    functions! { gate!(EXT_demote_to_helper_invocation), FRAGMENT;
        "helperInvocationEXT": "bool()" => Generic(Opcode::IsHelperInvocationEXT);
    },
    functions! { gate!(ARB_fragment_shader_interlock), FRAGMENT;
        "beginInvocationInterlockARB" "endInvocationInterlockARB": "void()" => Custom(interlock);
    },
    functions! { gate!(EXT_shader_tile_image), FRAGMENT;
        "depthAttachmentReadEXT": "highp float()" => Generic(Opcode::DepthAttachmentReadEXT);
        "depthAttachmentReadEXT": "highp float(int)" => Generic(Opcode::DepthAttachmentReadEXT);
        "stencilAttachmentReadEXT": "highp uint()" => Generic(Opcode::StencilAttachmentReadEXT);
        "stencilAttachmentReadEXT": "highp uint(int)" => Generic(Opcode::StencilAttachmentReadEXT);
    },
    functions! { gate!(ARB_sparse_texture2), Stages::ALL;
        "sparseTexelsResidentARB": "bool(int)" => Action::Pure(Opcode::ImageSparseTexelsResident);
    },
    functions! { gate!(ARB_shader_clock), Stages::ALL;
        "clock2x32ARB": "highp uvec2()" => Custom(clock);
        "clockARB": "uint64_t()" => Custom(clock);
    },
    functions! { gate!(EXT_shader_realtime_clock), Stages::ALL;
        "clockRealtime2x32EXT": "highp uvec2()" => Custom(clock);
        "clockRealtimeEXT": "uint64_t()" => Custom(clock);
    },
    functions! { gate!(QCOM_image_processing), Stages::ALL;
        "textureWeightedQCOM": "vec4(sampler2D,vec2,sampler2DArray)" => Custom(process_image);
        "textureWeightedQCOM": "vec4(sampler2D,vec2,sampler1DArray)" => Custom(process_image);
        "textureBoxFilterQCOM": "vec4(sampler2D,vec2,vec2)" => Custom(process_image);
        "textureBlockMatchSADQCOM" "textureBlockMatchSSDQCOM": "vec4(sampler2D,uvec2,sampler2D,uvec2,uvec2)" => Custom(process_image);
    },
    functions! { gate!(QCOM_image_processing2), Stages::ALL;
        "textureBlockMatchWindowSADQCOM" "textureBlockMatchWindowSSDQCOM"
        "textureBlockMatchGatherSADQCOM" "textureBlockMatchGatherSSDQCOM":
            "vec4(sampler2D,uvec2,sampler2D,uvec2,uvec2)" => Custom(process_image);
    },
    functions! { gate!(AMD_gcn_shader), Stages::ALL;
        "cubeFaceIndexAMD": "float(vec3)" => Extended(GCN, 1);
        "cubeFaceCoordAMD": "vec2(vec3)" => Extended(GCN, 2);
        "timeAMD": "uint64_t()" => Extended(GCN, 3);
    },
];

/// Whether invocations come in the groups of four that derivatives need.
pub(super) fn has_derivatives(cx: &Context) -> bool {
    if !cx.language.stage.has_workgroups() {
        return cx.language.stage == Stage::Fragment;
    }
    // The layout that asks for them may come later in the source.
    let is_named = |suffix| {
        ["quads", "linear"].iter().any(|shape| {
            cx.symbols
                .get(&format!("derivative_group_{shape}{suffix}"))
                .is_some()
        })
    };
    cx.language.has_derivative_group
        || (cx.language.enabled(Ext::KHR_compute_shader_derivatives) && is_named("KHR"))
        || (cx.language.enabled(Ext::NV_compute_shader_derivatives) && is_named("NV"))
}

/// Whether `input` is reached only through arrays and blocks.
fn is_whole_interpolant(cx: &Context, mut input: ExprId) -> bool {
    while cx.tree[input].arg_count > 0 {
        input = cx.tree.arg(input, 0);
        if cx.as_array(cx.ty(input)).is_none() && !cx.is_block(cx.ty(input)) {
            return false;
        }
    }
    true
}

pub(super) fn require_derivatives(cx: &Context, what: &str) -> Checked<()> {
    if has_derivatives(cx) {
        return Ok(());
    }
    let fault = fault!(
        cx.span,
        "{what} needs derivatives, which this {} shader does not have",
        cx.language.stage.description()
    );
    let advice = "enable `GL_KHR_compute_shader_derivatives`, and add `layout(derivative_group_quadsKHR) in;`";
    Err(if cx.language.stage.has_workgroups() {
        fault.help(advice)
    } else {
        fault
    })
}

pub(super) fn debug_print(cx: &mut Context, name: &str, args: &[ExprId]) -> Checked<ExprId> {
    let aborts = name == "abortEXT";
    cx.language.require(
        &if aborts {
            gate!(EXT_abort)
        } else {
            gate!(EXT_debug_printf)
        },
        cx.span,
        format_args!("`{name}`"),
    )?;
    if aborts && args.is_empty() {
        let message = cx.module.string("");
        let message = cx.constant(message);
        return cx.stop(Opcode::AbortKHR, &[message]);
    }
    let format = args.first().and_then(|&format| cx.constant_value(format));
    if !format.is_some_and(|format| matches!(cx.module[format].op, Op::String(_))) {
        refuse!(cx.span, "the first argument of `{name}` is a string");
    }
    for &arg in &args[1..] {
        values::check_operand(cx, arg)?;
        if !cx.ty(arg).is_scalar_or_vector() && (aborts || !cx.is_reference(cx.ty(arg))) {
            refuse!(
                cx.tree[arg].span,
                "`{}` cannot be printed",
                cx.type_name(cx.ty(arg))
            );
        }
    }
    if aborts {
        // The message is laid out in memory, where a boolean is a `uint`.
        let stored = |&arg: &ExprId| match cx.ty(arg).component() {
            Some(Scalar::Bool) => cx.convert(arg, Scalar::U32),
            _ => arg,
        };
        let operands: Vec<ExprId> = args.iter().map(stored).collect_vec();
        return cx.stop(Opcode::AbortKHR, &operands);
    }
    Ok(cx.extended("NonSemantic.DebugPrintf", 1, Type::VOID, args))
}

fn derivative(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    if !has_derivatives(cx) && cx.language.enabled(Ext::NV_compute_shader_derivatives) {
        // That extension defines them as zero where no layout asks for groups of four.
        let zero = cx.small_number(call.result, 0);
        return Ok(cx.after(args, zero));
    }
    require_derivatives(cx, &format!("`{}`", call.name))?;
    if cx.constant_value(args[0]).is_some() {
        return Ok(cx.small_number(call.result, 0));
    }
    let opcode = match call.name {
        "dFdx" => Opcode::DPdx,
        "dFdy" => Opcode::DPdy,
        "fwidth" => Opcode::Fwidth,
        "dFdxFine" => Opcode::DPdxFine,
        "dFdyFine" => Opcode::DPdyFine,
        "fwidthFine" => Opcode::FwidthFine,
        "dFdxCoarse" => Opcode::DPdxCoarse,
        "dFdyCoarse" => Opcode::DPdyCoarse,
        _ => Opcode::FwidthCoarse,
    };
    // SPIR-V takes only 32-bit derivatives. GLSL has none of doubles, but glslang offers them.
    let wide = cx.convert(args[0], F32);
    let result = cx.guarded(opcode, cx.ty(wide), &[wide]);
    Ok(cx.convert(result, cx.component(call.result).unwrap_or(F32)))
}

/// The instruction takes a pointer to an input, so a swizzle or an index into a vector applies to
/// its result.
fn interpolate(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let mut input = args[0];
    let selection = cx.tree[args[0]].kind;
    if cx.tree.storage(input) != Some(StorageClass::Input) {
        refuse!(
            cx.tree[input].span,
            "the first argument of `{}` must be an input, or a part of one",
            call.name
        );
    }
    if cx.language.version.es && !is_whole_interpolant(cx, input) {
        refuse!(
            cx.tree[input].span,
            "GLSL ES cannot interpolate a component, or a member of a struct"
        );
    }
    if cx.component(call.result) == Some(Scalar::F64) {
        // A double is `flat`, so it is the same everywhere.
        return Ok(cx.after(args, input));
    }
    if cx.tree[input].arg_count > 0 && cx.ty(cx.tree.arg(input, 0)).is_vector() {
        input = cx.tree.arg(input, 0);
    }
    let (set, number) = match call.name {
        "interpolateAtCentroid" => ("GLSL.std.450", Glsl::InterpolateAtCentroid.0),
        "interpolateAtSample" => ("GLSL.std.450", Glsl::InterpolateAtSample.0),
        "interpolateAtOffset" => ("GLSL.std.450", Glsl::InterpolateAtOffset.0),
        _ => ("SPV_AMD_shader_explicit_vertex_parameter", 1),
    };
    if set == "GLSL.std.450" {
        cx.add_capability(Capability::InterpolationFunction);
        if cx.component(call.result) == Some(F16) {
            cx.add_extension("SPV_AMD_gpu_shader_half_float");
        }
    } else {
        let is_explicit = |id: VarId| {
            cx.tree[id]
                .qualifiers
                .decorations
                .iter()
                .any(|each| each.0 == Decoration::ExplicitInterpAMD)
        };
        if cx
            .tree
            .root_variable(input)
            .is_some_and(|id| !is_explicit(id) && !cx.is_block(cx.tree[id].ty))
        {
            refuse!(
                cx.tree[input].span,
                "this input must be declared `__explicitInterpAMD`"
            );
        }
    }
    let operands: Vec<ExprId> = [cx.address(input)]
        .into_iter()
        .chain(args[1..].iter().copied())
        .collect_vec();
    let whole = cx.extended(set, number.into(), cx.ty(input), &operands);
    Ok(match selection {
        _ if input == args[0] => whole,
        ExprKind::Swizzle(lanes) => cx.pick(whole, &lanes[..call.result.rows() as usize]),
        ExprKind::Part(index) => cx.extract(whole, index),
        _ => access::index(cx, whole, cx.tree.arg(args[0], 1))?,
    })
}

fn emit_mesh_tasks(cx: &mut Context, _: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let mut operands = args.to_vec();
    if let Some(payload) =
        cx.find_global(|variable| variable.storage == StorageClass::TaskPayloadWorkgroupEXT)
    {
        let payload = cx.use_variable(payload);
        operands.push(cx.address(payload));
    }
    cx.stop(Opcode::EmitMeshTasksEXT, &operands)
}

fn interlock(cx: &mut Context, call: &Overload, _: &[ExprId]) -> Checked<ExprId> {
    values::require_top_of_main(cx, call.name)?;
    let begins = call.name.starts_with("begin");
    if cx.language.interlock_calls != u32::from(!begins) {
        refuse!(
            cx.span,
            "a shader has one critical section: it begins once, and then ends once"
        );
    }
    cx.language.interlock_calls += 1;
    Ok(cx.generic(
        if begins {
            Opcode::BeginInvocationInterlockEXT
        } else {
            Opcode::EndInvocationInterlockEXT
        },
        Type::VOID,
        &[],
    ))
}

fn clock(cx: &mut Context, call: &Overload, _: &[ExprId]) -> Checked<ExprId> {
    let scope = cx.unsigned(if call.name.contains("Realtime") {
        Scope::Device.0
    } else {
        Scope::Subgroup.0
    });
    Ok(cx.generic(Opcode::ReadClockKHR, call.result, &[scope]))
}

/// Qualcomm's filters. The descriptors of weights and of blocks to match are of special kinds,
/// which their variables say.
fn process_image(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let name = call
        .name
        .replace("textureWeighted", "ImageSampleWeighted")
        .replace("texture", "Image");
    let opcode = Opcode::from_name(&name).expect("an instruction for each filter");
    let (special, decoration) = match opcode {
        Opcode::ImageBoxFilterQCOM => (Vec::new(), Decoration::BlockMatchTextureQCOM),
        Opcode::ImageSampleWeightedQCOM => (vec![args[2]], Decoration::WeightTextureQCOM),
        _ => (vec![args[0], args[2]], Decoration::BlockMatchTextureQCOM),
    };
    for handle in special {
        let (texture, sampler) = match (cx.tree[handle].kind, cx.tree.args(handle)) {
            (ExprKind::Op(Op::Generic(Opcode::SampledImage)), &[texture, sampler]) => {
                (texture, sampler)
            }
            _ => (handle, handle),
        };
        let samplers = name
            .contains("Window")
            .then_some((sampler, Decoration::BlockMatchSamplerQCOM));
        for (handle, decoration) in [(texture, decoration)].into_iter().chain(samplers) {
            let is_uniform = |&id: &VarId| cx.tree[id].storage == StorageClass::UniformConstant;
            let Some(id) = cx.tree.root_variable(handle).filter(is_uniform) else {
                refuse!(
                    cx.tree[handle].span,
                    "this argument of `{}` must name a uniform directly",
                    call.name
                );
            };
            let decorations = &mut cx.tree[id].qualifiers.decorations;
            if decorations.iter().all(|known| known.0 != decoration) {
                decorations.push((decoration, Vec::new()));
            }
        }
    }
    if decoration == Decoration::BlockMatchTextureQCOM && opcode != Opcode::ImageBoxFilterQCOM {
        cx.add_capability(Capability::TextureBlockMatchQCOM);
    }
    Ok(cx.guarded(opcode, call.result, args))
}
