//! Atomic operations and barriers.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{ExprId, Marks};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::Scalar::*;
use shaderkiln_ir::lean::{CollectVec, PushEach};
use shaderkiln_ir::spv::{Capability, MemorySemantics as Semantics, Opcode, Scope, StorageClass};
use shaderkiln_ir::{Scalar, Stage, Type};

use super::table::Action::Custom;
use super::table::{Group, Overload};
use crate::check::{assign, values};
use crate::extensions::{Gate, Stages};
use crate::language::Context;

const INTEGERS: &[Scalar] = &[U32, I32, U64, I64];

const NUMBERS: &[Scalar] = &[U32, I32, U64, I64, F32, F64, F16];

pub(super) const SCOPED: Gate = gate!(KHR_memory_scope_semantics);

const HALF_VECTORS: Gate = gate!(NV_shader_atomic_fp16_vector);

const SYNCHRONISED: Stages = Stages::WORKGROUP.with(stages!(TessControl));

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Group] = &[
    functions! { gate!(430, 0, ARB_shader_storage_buffer_object | ARB_compute_shader), Stages::ALL;
        "atomicAdd" "atomicMin" "atomicMax" "atomicExchange": "highp S(ref S,S)", NUMBERS => Custom(atomic);
        "atomicAnd" "atomicOr" "atomicXor": "highp S(ref S,S)", INTEGERS => Custom(atomic);
        "atomicCompSwap": "highp S(ref S,S,S)", INTEGERS => Custom(atomic);
    },
    functions! { HALF_VECTORS, Stages::ALL;
        "atomicAdd" "atomicMin" "atomicMax" "atomicExchange": "f16vec2(ref f16vec2,f16vec2)" => Custom(atomic);
        "atomicAdd" "atomicMin" "atomicMax" "atomicExchange": "f16vec4(ref f16vec4,f16vec4)" => Custom(atomic);
    },
    functions! { SCOPED, Stages::ALL;
        "atomicAdd" "atomicMin" "atomicMax" "atomicExchange": "highp S(ref S,S,int,int,int)", NUMBERS => Custom(atomic);
        "atomicAnd" "atomicOr" "atomicXor": "highp S(ref S,S,int,int,int)", INTEGERS => Custom(atomic);
        "atomicCompSwap": "highp S(ref S,S,S,int,int,int,int,int)", INTEGERS => Custom(atomic);
        "atomicLoad": "highp S(ref S,int,int,int)", NUMBERS => Custom(atomic);
        "atomicStore": "void(ref S,S,int,int,int)", NUMBERS => Custom(atomic);
        "controlBarrier": "void(int,int,int,int)" => Custom(scoped_barrier);
        "memoryBarrier": "void(int,int,int)" => Custom(scoped_barrier);
    },
    functions! { Gate::OPEN, SYNCHRONISED;
        "barrier": "void()" => Custom(barrier);
    },
    functions! { gate!(400, 0, ARB_shader_image_load_store | ARB_compute_shader), Stages::ALL;
        "memoryBarrier" "memoryBarrierBuffer" "memoryBarrierImage" "memoryBarrierAtomicCounter": "void()" => Custom(barrier);
    },
    functions! { Gate::OPEN, Stages::WORKGROUP;
        "memoryBarrierShared" "groupMemoryBarrier": "void()" => Custom(barrier);
    },
    functions! { gate!(KHR_shader_subgroup_basic), Stages::ALL;
        "subgroupBarrier" "subgroupMemoryBarrier" "subgroupMemoryBarrierBuffer" "subgroupMemoryBarrierImage": "void()" => Custom(barrier);
    },
    functions! { gate!(KHR_shader_subgroup_basic), Stages::WORKGROUP;
        "subgroupMemoryBarrierShared": "void()" => Custom(barrier);
    },
    functions! { gate!(EXT_split_barrier), Stages::WORKGROUP;
        "controlBarrierArrive" "controlBarrierWait": "void()" => Custom(barrier);
        "controlBarrierArrive" "controlBarrierWait": "void(int,int,int,int)" => Custom(scoped_barrier);
    },
];

const BUFFER: u32 = Semantics::UniformMemory.0;

const SHARED: u32 = Semantics::WorkgroupMemory.0;

const IMAGE: u32 = Semantics::ImageMemory.0;

const OUTPUT: u32 = Semantics::OutputMemory.0;

const ACQUIRE: u32 = Semantics::Acquire.0;

const RELEASE: u32 = Semantics::Release.0;

const BOTH: u32 = Semantics::AcquireRelease.0;

const AVAILABLE: u32 = Semantics::MakeAvailable.0;

const VISIBLE: u32 = Semantics::MakeVisible.0;

const VOLATILE: u32 = Semantics::Volatile.0;

/// The widest scope that needs no device feature.
fn default_scope(cx: &Context) -> Scope {
    if cx.module.info.vulkan_memory_model {
        Scope::QueueFamily
    } else {
        Scope::Device
    }
}

fn require_memory_model(cx: &Context, expr: ExprId, what: &str) -> Checked<()> {
    if !cx.module.info.vulkan_memory_model {
        return Err(
            fault!(cx.tree[expr].span, "{what} needs the Vulkan memory model")
                .help("add `#pragma use_vulkan_memory_model`"),
        );
    }
    Ok(())
}

/// A scope argument as an operand.
fn scope_operand(cx: &mut Context, arg: ExprId) -> Checked<ExprId> {
    let scope = Scope(values::unsigned_constant(cx, arg, "a scope")?);
    match scope {
        Scope::QueueFamily => require_memory_model(cx, arg, "this scope")?,
        Scope::Device if cx.module.info.vulkan_memory_model => {
            cx.add_capability(Capability::VulkanMemoryModelDeviceScope)
        }
        Scope::Device
        | Scope::Workgroup
        | Scope::Subgroup
        | Scope::Invocation
        | Scope::ShaderCallKHR => {}
        _ => refuse!(cx.tree[arg].span, "{} is not a scope", scope.0),
    }
    Ok(cx.unsigned(scope.0))
}

/// The storage and ordering arguments as one word. `orders` are those that the operation may
/// have.
fn semantics(cx: &mut Context, storage: ExprId, ordering: ExprId, orders: u32) -> Checked<u32> {
    let classes = values::unsigned_constant(cx, storage, "the storage semantics")?;
    let bits = values::unsigned_constant(cx, ordering, "the semantics")?;
    let order = bits & (ACQUIRE | RELEASE | BOTH);
    let span = cx.tree[ordering].span;
    if classes & !(BUFFER | SHARED | IMAGE | OUTPUT) != 0 {
        refuse!(
            cx.tree[storage].span,
            "this is not a set of `gl_StorageSemantics` values"
        );
    }
    if bits & !(orders | AVAILABLE | VISIBLE) != 0 || order.count_ones() > 1 {
        refuse!(span, "this operation cannot have these semantics");
    }
    if (bits & AVAILABLE != 0 && order & (RELEASE | BOTH) == 0)
        || (bits & VISIBLE != 0 && order & (ACQUIRE | BOTH) == 0)
    {
        refuse!(
            span,
            "making writes available needs a release, and making them visible an acquire"
        );
    }
    if (bits | classes) & (AVAILABLE | VISIBLE | VOLATILE | OUTPUT) != 0 {
        require_memory_model(cx, ordering, "this semantics")?;
    }
    // Vulkan wants both an order and a storage class, or neither: one alone orders nothing.
    Ok(if order == 0 || classes == 0 {
        bits & VOLATILE
    } else {
        classes | bits
    })
}

/// The atomic `operation`, such as `Add`, on a `ty` at `pointer`. `args` are its data, then any
/// scope and semantics.
pub(super) fn atomic_instruction(
    cx: &mut Context,
    operation: &str,
    ty: Type,
    pointer: ExprId,
    marks: Marks,
    args: &[ExprId],
) -> Checked<ExprId> {
    let kind = cx.kind_index(ty);
    let (opcode, data, orders) = match operation {
        "Add" => (
            [
                Opcode::AtomicFAddEXT,
                Opcode::AtomicIAdd,
                Opcode::AtomicIAdd,
            ][kind],
            1,
            ACQUIRE | RELEASE | BOTH,
        ),
        "Min" => (
            [
                Opcode::AtomicFMinEXT,
                Opcode::AtomicSMin,
                Opcode::AtomicUMin,
            ][kind],
            1,
            ACQUIRE | RELEASE | BOTH,
        ),
        "Max" => (
            [
                Opcode::AtomicFMaxEXT,
                Opcode::AtomicSMax,
                Opcode::AtomicUMax,
            ][kind],
            1,
            ACQUIRE | RELEASE | BOTH,
        ),
        "And" => (Opcode::AtomicAnd, 1, ACQUIRE | RELEASE | BOTH),
        "Or" => (Opcode::AtomicOr, 1, ACQUIRE | RELEASE | BOTH),
        "Xor" => (Opcode::AtomicXor, 1, ACQUIRE | RELEASE | BOTH),
        "Exchange" => (Opcode::AtomicExchange, 1, ACQUIRE | RELEASE | BOTH),
        "CompSwap" => (Opcode::AtomicCompareExchange, 2, ACQUIRE | RELEASE | BOTH),
        "Load" => (Opcode::AtomicLoad, 0, ACQUIRE),
        _ => (Opcode::AtomicStore, 1, RELEASE),
    };
    let volatile = if marks.has(Marks::VOLATILE) && cx.module.info.vulkan_memory_model {
        VOLATILE
    } else {
        0
    };
    let (scope, mut semantics) = match args[data..] {
        [scope, storage, ordering, ..] => (
            scope_operand(cx, scope)?,
            vec![self::semantics(cx, storage, ordering, orders | VOLATILE)?],
        ),
        _ => (cx.unsigned(default_scope(cx).0), vec![0]),
    };
    if opcode == Opcode::AtomicCompareExchange {
        semantics.push(match args[data..] {
            [_, _, _, storage, ordering] => {
                self::semantics(cx, storage, ordering, ACQUIRE | VOLATILE)?
            }
            _ => 0,
        });
    }
    let mut operands = vec![pointer, scope];
    operands.push_each(
        semantics
            .into_iter()
            .map(|word| cx.unsigned(word | volatile)),
    );
    operands.push_each(args[..data].iter().rev().copied());
    let result = cx.generic(
        opcode,
        if opcode == Opcode::AtomicStore {
            Type::VOID
        } else {
            ty
        },
        &operands,
    );
    let in_order: Vec<ExprId> = [pointer]
        .into_iter()
        .chain(args[..data].iter().copied())
        .collect_vec();
    Ok(cx.after(&in_order, result))
}

/// Checks that the extension for this operation on this type is enabled.
pub(super) fn require_atomic(cx: &Context, name: &str, ty: Type) -> Checked<()> {
    let gate = match ty.component().unwrap_or(U32) {
        _ if ty.is_vector() => HALF_VECTORS,
        I64 | U64 => gate!(
            EXT_shader_atomic_int64
                | NV_shader_atomic_int64
                | EXT_shader_image_int64
                | KHR_memory_scope_semantics
        ),
        F32 if name == "imageAtomicExchange" => Gate::OPEN,
        F32 | F64 if !name.ends_with("Min") && !name.ends_with("Max") => {
            gate!(EXT_shader_atomic_float)
        }
        F16 | F32 | F64 => gate!(EXT_shader_atomic_float2),
        _ => Gate::OPEN,
    };
    cx.language.require(
        &gate,
        cx.span,
        format_args!("`{name}` on `{}`", cx.type_name(ty)),
    )
}

fn atomic(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    use StorageClass as Class;
    let place = cx.tree.arg(args[0], 0);
    let ty = cx.ty(place);
    require_atomic(cx, call.name, ty)?;
    let storage = cx.tree.storage(place);
    if !matches!(
        storage,
        Some(
            Class::StorageBuffer
                | Class::PhysicalStorageBuffer
                | Class::Workgroup
                | Class::TaskPayloadWorkgroupEXT
        )
    ) {
        refuse!(
            cx.tree[place].span,
            "`{}` works only on buffer and shared memory",
            call.name
        );
    }
    if call.name != "atomicLoad" {
        assign::check_writable(cx, place)?;
    }
    if call.name != "atomicStore" {
        values::tolerate_read(cx, place);
    }
    atomic_instruction(
        cx,
        &call.name["atomic".len()..],
        ty,
        args[0],
        cx.tree[place].marks,
        &args[1..],
    )
}

fn barrier_opcode(cx: &mut Context, name: &str) -> Opcode {
    match name {
        "barrier" | "controlBarrier" | "subgroupBarrier" => Opcode::ControlBarrier,
        "controlBarrierArrive" | "controlBarrierWait" => {
            cx.add_extension("SPV_EXT_split_barrier");
            cx.add_capability(Capability::SplitBarrierEXT);
            if name.ends_with("Wait") {
                Opcode::ControlBarrierWaitEXT
            } else {
                Opcode::ControlBarrierArriveEXT
            }
        }
        _ => Opcode::MemoryBarrier,
    }
}

fn barrier(cx: &mut Context, call: &Overload, _: &[ExprId]) -> Checked<ExprId> {
    let device = default_scope(cx).0;
    let workgroup = Scope::Workgroup.0;
    let subgroup = Scope::Subgroup.0;
    // Vulkan has no counters, and keeps what stands in for them in buffers.
    let counters = if cx.target.is_vulkan() {
        BUFFER
    } else {
        Semantics::AtomicCounterMemory.0
    };
    let everything = BOTH | BUFFER | SHARED | IMAGE | counters;
    let words: &[u32] = match call.name {
        "barrier" if cx.language.stage == Stage::TessControl => {
            values::require_top_of_main(cx, "barrier")?;
            if cx.module.info.vulkan_memory_model {
                &[workgroup, workgroup, BOTH | OUTPUT]
            } else {
                &[workgroup, Scope::Invocation.0, 0]
            }
        }
        "barrier" => &[workgroup, workgroup, BOTH | SHARED],
        "controlBarrierArrive" => &[workgroup, workgroup, RELEASE | SHARED],
        "controlBarrierWait" => &[workgroup, workgroup, ACQUIRE | SHARED],
        "memoryBarrier" => &[device, everything],
        "memoryBarrierBuffer" => &[device, BOTH | BUFFER],
        "memoryBarrierAtomicCounter" => &[device, BOTH | counters],
        "memoryBarrierImage" => &[device, BOTH | IMAGE],
        "memoryBarrierShared" => &[device, BOTH | SHARED],
        "groupMemoryBarrier" => &[workgroup, everything],
        "subgroupBarrier" => &[subgroup, subgroup, everything],
        "subgroupMemoryBarrier" => &[subgroup, everything],
        "subgroupMemoryBarrierBuffer" => &[subgroup, BOTH | BUFFER],
        "subgroupMemoryBarrierImage" => &[subgroup, BOTH | IMAGE],
        _ => &[subgroup, BOTH | SHARED],
    };
    if words[0] == subgroup {
        cx.add_capability(Capability::GroupNonUniform);
    }
    let operands: Vec<ExprId> = words.iter().map(|&word| cx.unsigned(word)).collect_vec();
    let opcode = barrier_opcode(cx, call.name);
    Ok(cx.generic(opcode, Type::VOID, &operands))
}

fn scoped_barrier(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let (scopes, rest) = args.split_at(args.len() - 2);
    let mut operands = scopes
        .iter()
        .map(|&scope| scope_operand(cx, scope))
        .collect::<Checked<Vec<ExprId>>>()?;
    let orders = match call.name {
        "controlBarrierArrive" => RELEASE,
        "controlBarrierWait" => ACQUIRE,
        _ => ACQUIRE | RELEASE | BOTH,
    };
    let semantics = self::semantics(cx, rest[0], rest[1], orders)?;
    if semantics == 0 && orders.is_power_of_two() && cx.constant_bits(rest[0]) != Some(0) {
        refuse!(
            cx.tree[rest[1]].span,
            "with a storage class, arriving must release and waiting must acquire"
        );
    }
    if semantics == 0 && call.name == "memoryBarrier" {
        refuse!(
            cx.span,
            "a memory barrier needs a storage class, and acquire or release semantics"
        );
    }
    operands.push(cx.unsigned(semantics));
    let opcode = barrier_opcode(cx, call.name);
    Ok(cx.generic(opcode, Type::VOID, &operands))
}
