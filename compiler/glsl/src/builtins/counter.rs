//! The functions of OpenGL's atomic counters (GLSL 4.60, section 8.10).

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::spv::{Capability, Opcode, Scope};
use shaderkiln_ir::{Alu, Type};

use super::table::Action::Custom;
use super::table::{Group, Overload};
use crate::extensions::{Gate, NEVER, Stages};
use crate::language::Context;

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Group] = &[
    functions! { Gate::OPEN, Stages::ALL;
        "atomicCounter" "atomicCounterIncrement" "atomicCounterDecrement":
            "highp uint(ref atomic_uint)" => Custom(counter);
    },
    functions! { gate!(460, NEVER), Stages::ALL;
        "atomicCounterAdd" "atomicCounterSubtract" "atomicCounterMin" "atomicCounterMax"
            "atomicCounterAnd" "atomicCounterOr" "atomicCounterXor" "atomicCounterExchange":
            "highp uint(ref atomic_uint,uint)" => Custom(counter);
        "atomicCounterCompSwap": "highp uint(ref atomic_uint,uint,uint)" => Custom(counter);
    },
    functions! { gate!(ARB_shader_atomic_counter_ops), Stages::ALL;
        "atomicCounterAddARB" "atomicCounterSubtractARB" "atomicCounterMinARB" "atomicCounterMaxARB"
            "atomicCounterAndARB" "atomicCounterOrARB" "atomicCounterXorARB" "atomicCounterExchangeARB":
            "highp uint(ref atomic_uint,uint)" => Custom(counter);
        "atomicCounterCompSwapARB": "highp uint(ref atomic_uint,uint,uint)" => Custom(counter);
    },
];

fn counter(cx: &mut Context, call: &Overload, args: &[ExprId]) -> Checked<ExprId> {
    let opcode = match call.name["atomicCounter".len()..].trim_end_matches("ARB") {
        "" => Opcode::AtomicLoad,
        "Increment" => Opcode::AtomicIIncrement,
        "Decrement" => Opcode::AtomicIDecrement,
        "Add" => Opcode::AtomicIAdd,
        "Subtract" => Opcode::AtomicISub,
        "Min" => Opcode::AtomicUMin,
        "Max" => Opcode::AtomicUMax,
        "And" => Opcode::AtomicAnd,
        "Or" => Opcode::AtomicOr,
        "Xor" => Opcode::AtomicXor,
        "Exchange" => Opcode::AtomicExchange,
        _ => Opcode::AtomicCompareExchange,
    };
    let data = &args[1..];
    if !data.is_empty() {
        cx.add_capability(Capability::AtomicStorageOps);
    }
    let relaxed = cx.unsigned(0);
    let mut operands = vec![args[0], cx.unsigned(Scope::Device.0), relaxed];
    operands.push_each((opcode == Opcode::AtomicCompareExchange).then_some(relaxed));
    operands.push_each(data.iter().rev().copied());
    let mut result = cx.generic(opcode, Type::U32, &operands);
    if opcode == Opcode::AtomicIDecrement {
        // This function alone gives the value after the change.
        let one = cx.unsigned(1);
        result = cx.alu(Alu::ISub, Type::U32, &[result, one]);
    }
    Ok(cx.after(args, result))
}
