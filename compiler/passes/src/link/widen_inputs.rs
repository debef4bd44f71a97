//! Gives an input the type of the wider vector that feeds it.
//!
//! ```text
//! out vec4 tint  |  in vec3 tint          out vec4 tint  |  in vec4 tint
//!                |  x = load tint    =>                  |  x = (load tint).xyz
//! ```
//!
//! Vulkan allows the left only with the `maintenance4` feature, and WebGPU never. The right works
//! everywhere.

use shaderkiln_ir::lean::Map;
use shaderkiln_ir::{Module, Op, Type, TypeKind, Value};

use super::uses::Uses;
use crate::calls::{Calls, is_opaque};
use crate::edit::{Builder, pointee, rewrite_region, storage};

/// An input that is to be widened, and the vector type that it gets.
pub struct Widening {
    pub variable: Value,
    pub vector: Type,
}

/// Whether `uses` only load and interpolate.
pub fn can_widen(module: &Module, uses: &[Value]) -> bool {
    uses.iter().all(|&value| {
        matches!(module[value].op, Op::Extended { .. }) || !is_opaque(module[value].op)
    })
}

pub fn run(module: &mut Module, widenings: &[Widening], uses: &Uses) {
    // The instructions that read whole vectors, and the types that they gave.
    let mut reads = Map::default();
    for &Widening { variable, vector } in widenings {
        for &value in [variable].iter().chain(uses.of(variable)) {
            let is_pointer = matches!(module[value].op, Op::Access | Op::Variable(_));
            let narrow = if is_pointer {
                pointee(module, value)
            } else {
                module.ty(value)
            };
            let wide = widened(module, narrow, vector);
            if is_pointer {
                module[value].ty = module.types.pointer(wide, storage(module, value));
            } else if wide != narrow {
                reads.insert(value, wide);
            }
        }
    }
    if reads.is_empty() {
        return;
    }
    for body in Calls::new(module).bodies(module) {
        rewrite_region(module, body, &mut |build, value| {
            let Some(&wide) = reads.get(&value) else {
                return build.list.push(value);
            };
            let read = build.module[value];
            let operands = build.module.operands(value).to_vec();
            let whole = build.add(read.op, wide, &operands);
            build.module[whole].flags = read.flags;
            let part = narrowed(build, whole, read.ty);
            build.module.replace(value, part);
        });
    }
}

/// `ty` with `vector` in place of its own, if it is a vector or an array of one for each vertex.
fn widened(module: &mut Module, ty: Type, vector: Type) -> Type {
    match module.types.kind(ty) {
        TypeKind::Array { length, .. } => module.types.array(vector, length),
        _ if ty.is_vector() => vector,
        _ => ty,
    }
}

/// The first components of `wide`, or of each of its elements.
fn narrowed(build: &mut Builder, wide: Value, ty: Type) -> Value {
    let TypeKind::Array { element, .. } = build.module.types.kind(ty) else {
        let components = [0, 1, if ty.rows() > 2 { 2 } else { 0 }, 0];
        return build.add(Op::Shuffle(components), ty, &[wide, wide]);
    };
    let mut parts = Vec::new();
    for vertex in 0..build
        .module
        .part_count(ty)
        .expect("a primitive has a fixed number of vertices")
    {
        let part = build.extract(wide, vertex);
        parts.push(narrowed(build, part, element));
    }
    build.add(Op::Construct, ty, &parts)
}
