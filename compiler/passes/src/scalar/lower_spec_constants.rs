//! Gives every specialisation constant its default, which the driver has set to any chosen value.
//!
//! ```text
//! N = specialisation 0, default 4;  M = N * 2
//! x = a + M                                     =>    x = a + 8
//! ```
//!
//! Array lengths, the workgroup size and the shader's own info follow. Explicit layouts stay as the
//! defaults fixed them.

use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::{Type, TypeKind, Value};

use crate::context::Context;
use crate::edit::rewrite_region;
use crate::pass::{Body, Pass, Role};

pub const PASS: Pass = Pass {
    name: "lower_spec_constants",
    role: Role::Required,
    body: Body::Fallible(run),
};

fn run(context: &mut Context) -> Result<bool, Diagnostic> {
    let module = &mut *context.module;
    let mut known = Map::default();
    super::lower_cooperative_matrices::evaluate_lengths(module, &context.target, &mut known);
    let loc = match module.spec_constants.first() {
        Some(&first) => module[first].loc,
        None if known.is_empty() => return Ok(false),
        None => module[module.entry].loc,
    };
    for value in (0..module.value_count() as u32).map(Value) {
        if module.is_specialised(value) && module.evaluate(value, &|_| None, &mut known).is_none() {
            return Err(Diagnostic::error(
                loc,
                "an expression of specialisation constants cannot be evaluated",
            ));
        }
    }
    let mut substitute = |value: &mut Value| *value = known.get(value).copied().unwrap_or(*value);
    module.edit_declared_values(&mut substitute);
    for body in context.calls.bodies(module) {
        rewrite_region(module, body, &mut |build, value| {
            build
                .module
                .operands_mut(value)
                .iter_mut()
                .for_each(&mut substitute);
            build.list.push(value);
        });
    }
    let lengths = (Type::VOID.0..module.types.count() as u32).filter_map(|number| {
        match module.types.kind(Type(number)) {
            TypeKind::Array { length, .. } => length,
            _ => None,
        }
    });
    let mut sizes = lengths.chain(module.info.workgroup_size.into_iter().flatten());
    if sizes.any(|size| {
        module
            .constant_bits(size)
            .is_some_and(|bits| bits == 0 || bits > i32::MAX as u64)
    }) {
        return Err(Diagnostic::error(
            loc,
            "under this specialisation, an array or the workgroup has no positive size",
        ));
    }
    module.spec_constants.clear();
    module.info.interface.spec_constants.clear();
    let side = |side| module.constant_bits(side).expect("a constant") as u32;
    module.info.interface.workgroup_size = module.info.workgroup_size.map(|size| size.map(side));
    Ok(true)
}
