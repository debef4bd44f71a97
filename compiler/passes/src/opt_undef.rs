//! Takes an undefined value to be whatever saves an instruction.
//!
//! ```text
//! x = select c, a, undef    =>    x = a
//! store p, undef
//! ```
//!
//! Arithmetic on one is left alone: shaders that add to a variable they never set work on drivers
//! that make it zero.

use shaderkiln_ir::{Alu, Op, Value};

use crate::pass::{Body, Hook, Kinds, Pass, Role};
use crate::walk::{Rewrite, Walk};

pub const PASS: Pass = Pass {
    name: "opt_undef",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Rewrite(
        Kinds::CHOICE.with(Kinds::COMPOSITE).with(Kinds::STORE),
        rewrite,
    )),
};

fn rewrite(walk: &mut Walk, value: Value) -> Rewrite {
    let module = &mut *walk.module;
    let undefined = |at| matches!(module[module.operand(value, at)].op, Op::Undef);
    match module[value].op {
        Op::Store(access) if undefined(1) && !access.volatile => Rewrite::Drop,
        Op::Insert(_) if undefined(1) => Rewrite::To(module.operand(value, 0)),
        Op::Alu(Alu::Select) if undefined(1) => Rewrite::To(module.operand(value, 2)),
        Op::Alu(Alu::Select) if undefined(2) => Rewrite::To(module.operand(value, 1)),
        Op::Extract(_) | Op::Construct
            if undefined(0) && (1..module.operands(value).len()).all(undefined) =>
        {
            Rewrite::To(module.undef(module.ty(value)))
        }
        _ => Rewrite::Keep,
    }
}
