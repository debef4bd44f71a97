//! Takes the global variables that nothing uses out of the shader.
//!
//! ```text
//! uniform a;  uniform b          uniform a
//! x = load a               =>    x = load a
//! ```
//!
//! One stays if declaring it has an effect: an output that the next stage may expect, an input that
//! turns on sample shading, a ray payload, or anything with decorations that the optimiser does not
//! know. The options can also keep what the application sees: resources, and inputs that no linked
//! stage feeds.

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::spv::{BuiltIn, Decoration, StorageClass};
use shaderkiln_ir::{Module, Op, Traits, Value};

use crate::Options;
use crate::calls::is_opaque;
use crate::context::Context;
use crate::edit::{pointee, storage};
use crate::pass::{Body, Pass, Role};
use crate::table::Table;

pub const PASS: Pass = Pass {
    name: "remove_dead_variables",
    role: Role::Anywhere,
    body: Body::Module(run),
};

fn run(context: &mut Context) -> bool {
    let module = &*context.module;
    let mut used = used_pointers(module, &context.calls.bodies(module));
    for variable in module.globals.iter().filter_map(|&it| module.variable(it)) {
        // A decoration may name another variable.
        for (_, operands) in &variable.qualifiers.decorations {
            for named in operands {
                used.set(named.0, true);
            }
        }
    }
    let keep =
        |&global: &Value| used.get(global.0) || matters_unused(module, global, context.options);
    let kept: Vec<Value> = module.globals.iter().copied().filter(keep).collect_vec();
    let progress = kept.len() < module.globals.len();
    context.module.globals = kept;
    progress
}

/// Marks every value that the code uses as a pointer.
pub fn used_pointers(module: &Module, bodies: &[shaderkiln_ir::Region]) -> Table<bool> {
    let mut used = Table::new(module.value_count(), false);
    for &body in bodies {
        module.walk(body, &mut |value| match module[value].op {
            Op::Access | Op::Load(_) | Op::Store(_) | Op::ArrayLength(_) => {
                used.set(module.operand(value, 0).0, true)
            }
            op if is_opaque(op) => {
                for operand in module.operands(value) {
                    used.set(operand.0, true);
                }
            }
            _ => {}
        });
    }
    used
}

/// Whether merely declaring `global` has an effect.
fn matters_unused(module: &Module, global: Value, options: &Options) -> bool {
    let own = &module.variable(global).expect("a variable").qualifiers;
    let members = module
        .types
        .members(module.types.without_arrays(pointee(module, global)));
    let mut all = members.iter().map(|member| &member.qualifiers).chain([own]);
    let keeps_inputs = options.keep_interface && !module.info.has_linked_inputs;
    match storage(module, global) {
        StorageClass::Private | StorageClass::Workgroup => false,
        StorageClass::Uniform
        | StorageClass::UniformConstant
        | StorageClass::StorageBuffer
        | StorageClass::PushConstant => options.keeps_resources(),
        // Vulkan, "Sample Shading": these inputs make the shader run once for each sample.
        StorageClass::Input => all.any(|qualifiers| {
            (keeps_inputs && qualifiers.location.is_some())
                || qualifiers.traits.has(Traits::SAMPLE)
                || matches!(
                    qualifiers.builtin,
                    Some(BuiltIn::SampleId | BuiltIn::SamplePosition)
                )
                || qualifiers
                    .decorations
                    .iter()
                    .any(|it| it.0 != Decoration::UserSemantic)
        }),
        StorageClass::Output => {
            !matches!(
                own.builtin,
                Some(BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
            ) || !own.decorations.is_empty()
        }
        _ => true,
    }
}
