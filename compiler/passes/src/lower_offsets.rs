//! Makes the offset of each texture lookup a constant, as Vulkan needs it to be.
//!
//! ```text
//! [unroll] loop (i = 0; i < 2) {        sample uv, offset 0
//!   sample uv, offset i           =>    sample uv, offset 1
//! }
//! ```
//!
//! HLSL lets an offset be whatever is constant once calls are inlined and `[unroll]` loops are
//! unrolled. Only a shader that has such an offset pays for that, and it does so even at `-O0`.

use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::spv::{ImageOperands, Opcode};
use shaderkiln_ir::{Module, Op, Value};

use crate::calls::Calls;
use crate::context::{Context, Tuning};
use crate::{Level, Options, inline, lower_handles, lower_precise, pipeline};

/// The most iterations of one loop: all the offsets that there are in two dimensions.
const MOST_TRIPS: u32 = 256;

/// Runs before the pipeline, on a module as the HLSL front end leaves it.
///
/// # Errors
/// If an offset does not become constant.
pub fn lower_offsets(module: &mut Module, options: &Options) -> Result<(), Diagnostic> {
    if variable_offset(module).is_none() {
        return Ok(());
    }
    let tuning = Tuning {
        inline_growth: Some(u64::MAX),
        unroll_trips: MOST_TRIPS,
        hinted_unroll_growth: u32::MAX,
        ..pipeline::spirv_tuning(Level::Speed)
    };
    let mut context = Context::new(module, options, tuning)?;
    context.run(&[lower_precise::PASS, inline::PASS, lower_handles::PASS])?;
    pipeline::optimise(&mut context)?;
    let Some(loc) = variable_offset(module) else {
        return Ok(());
    };
    let error = Diagnostic::error(loc, "the offset of this lookup is not a constant")
        .with_help("it may depend on a loop's counter if the loop has `[unroll]`, one exit and a constant count");
    Err(module.at_source(error))
}

/// The place of a lookup whose offset is not a constant.
fn variable_offset(module: &Module) -> Option<Loc> {
    let mut found = None;
    for body in Calls::new(module).bodies(module) {
        module.walk(body, &mut |value| {
            if offset(module, value)
                .is_some_and(|it| !module.is_constant(it) && !module.is_specialised(it))
            {
                found.get_or_insert(module[value].loc);
            }
        });
    }
    found
}

/// The `ConstOffset` operand of `value`, if it samples and has one.
fn offset(module: &Module, value: Value) -> Option<Value> {
    let Op::Generic(opcode) = module[value].op else {
        return None;
    };
    let samples = (Opcode::ImageSampleImplicitLod..=Opcode::ImageSampleDrefExplicitLod)
        .contains(&opcode)
        || (Opcode::ImageSparseSampleImplicitLod..=Opcode::ImageSparseSampleDrefExplicitLod)
            .contains(&opcode);
    let operands = module.operands(value);
    let mask = operands.iter().find_map(|&it| match module[it].op {
        Op::Literal(mask) if samples => Some(mask),
        _ => None,
    })?;
    // Of the operands that a lookup may have, only the least level comes after the offset.
    let after = usize::from(mask & ImageOperands::MinLod.0 != 0);
    (mask & ImageOperands::ConstOffset.0 != 0).then(|| operands[operands.len() - 1 - after])
}
