//! Joins a product to the sums that it feeds, where that does away with it and nothing is precise
//! or invariant. A sum also joins a dot product of bytes.
//!
//! ```text
//! p = a * b;  s = c - p     =>     s = fma -a, b, c
//! ```

use shaderkiln_ir::{Alu, Flags, Intrinsic, Module, Op, Value};

use super::code::F16;
use crate::context::Context;
use crate::edit::lower_each;
use crate::pass::{Body, Pass, Role};
use crate::table::Table;

pub const PASS: Pass = Pass {
    name: "opt_fuse_fma",
    role: Role::Optional,
    body: Body::Module(run),
};

/// Whether `value` is a sum or difference that may round less often. `p - p` must stay zero.
fn is_loose_sum(module: &Module, value: Value) -> bool {
    matches!(module[value].op, Op::Alu(Alu::FAdd | Alu::FSub))
        && !module[value].flags.has(Flags::PRECISE | Flags::INVARIANT)
        && module.operand(value, 0) != module.operand(value, 1)
}

fn run(context: &mut Context) -> bool {
    let module = &*context.module;
    let fuses = context.target.fuses;
    let fuses_halves = context.target.pairs_halves;
    // A product that anything but a loose sum uses is needed anyway, so fusing it would save
    // nothing.
    let mut uses = Table::new(0, 0u32);
    let mut is_needed = Table::new(0, false);
    module.walk(module[module.entry].body, &mut |value| {
        for operand in module.operands(value) {
            uses.set(operand.0, uses.get(operand.0) + 1);
            is_needed.set(
                operand.0,
                is_needed.get(operand.0) || !is_loose_sum(module, value),
            );
        }
    });
    lower_each(context, &mut |build, value| {
        let module = &*build.module;
        let inst = build.module[value];
        let &[a, b] = module.operands(value) else {
            return None;
        };
        if inst.op == Op::Alu(Alu::IAdd) {
            let is_lone_dot = |&(dot, _): &(Value, Value)| {
                matches!(
                    Intrinsic::of(module, dot),
                    Some(Intrinsic::UDot4 | Intrinsic::SDot4 | Intrinsic::SUDot4)
                ) && uses.get(dot.0) == 1
                    && module.constant_bits(module.operand(dot, 2)) == Some(0)
            };
            let (dot, sum) = [(b, a), (a, b)].into_iter().find(is_lone_dot)?;
            return Some(build.add(
                module[dot].op,
                inst.ty,
                &[module.operand(dot, 0), module.operand(dot, 1), sum],
            ));
        }
        let is_spare_product = |product: &Value| {
            module[*product].op == Op::Alu(Alu::FMul)
                && !module[*product]
                    .flags
                    .has(Flags::PRECISE | Flags::INVARIANT)
                && !is_needed.get(product.0)
        };
        let product = [b, a]
            .into_iter()
            .filter(is_spare_product)
            .min_by_key(|product| uses.get(product.0));
        let fuses = fuses || (fuses_halves && inst.ty == F16);
        let product = product.filter(|_| fuses && is_loose_sum(module, value))?;
        let mut operands = [
            module.operand(product, 0),
            module.operand(product, 1),
            if product == a { b } else { a },
        ];
        if inst.op == Op::Alu(Alu::FSub) {
            // `p - c` negates the addend. `c - p` negates a factor: the constant one if any, as
            // that folds.
            let negated = if product == a {
                2
            } else {
                usize::from(module.is_constant(operands[1]))
            };
            operands[negated] = build.alu(Alu::FNegate, &[operands[negated]]);
        }
        Some(build.alu(Alu::Fma, &operands))
    })
}
