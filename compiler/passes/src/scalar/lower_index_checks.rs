//! Checks each index against its array's length, for a target that reports one out of bounds.
//!
//! ```text
//! x = load a[i]     =>     check_index i, 8
//!                          x = load a[i]
//! ```
//!
//! A check of the address alone would let an index reach the next member or variable. An array of
//! no fixed length ends with its buffer, so it needs none.

use shaderkiln_ir::{Alu, Intrinsic, Op, Type};

use super::code::{Code, Term};
use crate::context::Context;
use crate::edit::{indexed, lower_each, path, pointee};
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "lower_index_checks",
    role: Role::Required,
    body: Body::Module(run),
};

fn run(context: &mut Context) -> bool {
    if !context.target.checks_bounds {
        return false;
    }
    let before = context.module.value_count();
    lower_each(context, &mut |build, value| {
        let module = &*build.module;
        // A pointer may stray as long as nothing goes through it.
        let (Op::Load(_) | Op::Store(_) | Op::Generic(_)) = module[value].op else {
            return None;
        };
        let pointer = module.resolve(*module.operands(value).first()?);
        module.types.as_pointer(module.ty(pointer))?;
        let mut ty = pointee(module, module.root(pointer));
        let mut checks = Vec::new();
        for index in path(module, pointer) {
            let is_within = |&length: &u32| {
                module
                    .constant_bits(index)
                    .is_some_and(|it| it < length.into())
            };
            checks.extend(
                module
                    .part_count(ty)
                    .filter(|it| !is_within(it))
                    .map(|length| (index, length)),
            );
            ty = indexed(module, ty, index);
        }
        let code = Code::new(build);
        for (index, length) in checks {
            let operands = [as_word(code.term(index)), code.literal(length)];
            code.intrinsic(Intrinsic::CheckIndex, Type::VOID, &operands);
        }
        None
    });
    context.module.value_count() > before
}

/// An index of any type as a word, which is out of bounds if the index is.
fn as_word(index: Term) -> Term {
    if index.width() < 64 {
        return index.resize(Type::U32, index.scalar().is_signed());
    }
    let [low, high] = index.halves();
    high.is(Alu::IEqual, 0).choose(low, u64::MAX)
}
