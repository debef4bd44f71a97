//! Makes one store of those that write every component of an output vector.
//!
//! ```text
//! store o[1].x, a
//! store o[1].y, b      =>    store o[1], construct a, b
//!
//! store o[2], v
//! store o[2].y, b      =>    store o[2], insert b, v, 1
//! ```
//!
//! `vars_to_ssa` has done this for an output that is a vector by itself. This finds the elements of
//! arrays and the members of blocks, and the outputs of stages that cannot wait to store.

use shaderkiln_ir::{Memory, MemoryAccess, Module, Op, Type, Value};

use crate::edit::{access_type, indexed, pointee};
use crate::pass::{Body, Hook, Kinds, Pass, Role};
use crate::walk::{Rewrite, Walk};

pub const PASS: Pass = Pass {
    name: "opt_combine_stores",
    role: Role::Anywhere,
    body: Body::Walk(Hook::Rewrite(Kinds::STORE, rewrite)),
};

/// How far back the other stores are looked for.
const MOST_SEARCHED: usize = 64;

fn rewrite(walk: &mut Walk, store: Value) -> Rewrite {
    if walk.tuning.vectors && combine(walk, store).is_some() {
        Rewrite::Drop
    } else {
        Rewrite::Keep
    }
}

fn combine(walk: &mut Walk, last: Value) -> Option<()> {
    let module = &*walk.module;
    let (path, lane) = component_stored(module, last)?;
    let mut vector = pointee(module, path[0]);
    for &index in &path[1..] {
        vector = indexed(module, vector, index);
    }
    // A narrower output may have only a storage capability, which does not allow a construct.
    if !vector.is_vector() || vector.component()?.bits() < 32 {
        return None;
    }
    let mut parts = [None; 4];
    let parts = &mut parts[..vector.rows() as usize];
    *parts.get_mut(lane)? = Some(module.operand(last, 1));

    // The earlier stores move down to the last, so nothing between may touch an output.
    let mut places = Vec::new();
    let mut at = walk.out.len();
    let mut earlier_whole = None;
    while parts.contains(&None) && earlier_whole.is_none() {
        if at == walk.start || walk.out.len() - at == MOST_SEARCHED {
            return None;
        }
        at -= 1;
        let value = walk.out[at];
        match component_stored(module, value) {
            Some((other, lane)) if other == path => {
                parts.get_mut(lane)?.get_or_insert(module.operand(value, 1));
                places.push(at);
            }
            _ if stores_to(module, value, path) => {
                earlier_whole = Some(module.operand(value, 1));
                places.push(at);
            }
            _ if may_touch(walk, value, path[0]) => return None,
            _ => {}
        }
    }

    let path = path.to_vec();

    for at in places {
        walk.out.remove(at);
    }
    let mut pointer = path[0];
    if path.len() > 1 {
        let ty = access_type(walk.module, pointer, &path[1..]);
        pointer = walk.emit(last, Op::Access, ty, &path);
    }
    let mut whole = earlier_whole.unwrap_or_else(|| walk.module.undef(vector));
    for (lane, part) in parts.iter().enumerate() {
        if let Some(part) = *part {
            whole = walk.emit(last, Op::Insert(lane as u32), vector, &[whole, part]);
        }
    }

    walk.emit(
        last,
        Op::Store(MemoryAccess::PLAIN),
        Type::VOID,
        &[pointer, whole],
    );
    Some(())
}

/// If `value` stores a scalar to a part of an output variable: the operands of the access but for
/// the last index, and that index, which is constant.
fn component_stored(module: &Module, value: Value) -> Option<(&[Value], usize)> {
    let Op::Store(MemoryAccess::PLAIN) = module[value].op else {
        return None;
    };
    let pointer = module.operand(value, 0);
    if !matches!(module[pointer].op, Op::Access)
        || !module.ty(module.operand(value, 1)).is_scalar()
        || !module.memory(module.ty(pointer)).has(Memory::OUTPUT)
    {
        return None;
    }
    let (&index, path) = module.operands(pointer).split_last()?;
    module.variable(*path.first()?)?;
    Some((path, module.constant_bits(index)? as usize))
}

/// Whether `value` stores to all that the operands of an access, or a variable alone, lead to.
fn stores_to(module: &Module, value: Value, path: &[Value]) -> bool {
    let Op::Store(MemoryAccess::PLAIN) = module[value].op else {
        return false;
    };
    let pointer = module.operand(value, 0);
    match module[pointer].op {
        Op::Access => module.operands(pointer) == path,
        _ => [pointer] == path,
    }
}

/// Whether `value` may read or write the output `variable`, or keep what follows from running.
fn may_touch(walk: &Walk, value: Value, variable: Value) -> bool {
    let module = &*walk.module;
    match module[value].op {
        Op::Load(_) | Op::Store(_) => {
            let root = module.root(module.operand(value, 0));
            root == variable || module.variable(root).is_none()
        }
        op if op.is_construct() => true,
        _ => {
            let effects = walk.calls.effects(module, value);
            effects.writes != Memory::NONE || effects.reads.has(Memory::OUTPUT)
        }
    }
}
