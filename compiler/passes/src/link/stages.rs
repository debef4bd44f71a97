//! Checks that the stages can form one pipeline, and puts them in its order.

use shaderkiln_ir::lean::{CollectVec, sort_by_number};
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::{Module, Stage, bit_set};

use super::passthrough::{self, Patch};

bit_set! {
    /// Kinds of pipeline.
    Pipelines(u8) {
        VERTICES = 0,
        MESHES = 1,
        COMPUTE = 2,
        RAYS = 3,
    }
}

/// The kinds of pipeline that a stage can belong to.
fn pipelines(stage: Stage) -> Pipelines {
    match stage {
        Stage::Task | Stage::Mesh => Pipelines::MESHES,
        Stage::Fragment => Pipelines::VERTICES | Pipelines::MESHES,
        Stage::Compute => Pipelines::COMPUTE,
        _ if stage.is_ray_tracing() => Pipelines::RAYS,
        _ => Pipelines::VERTICES,
    }
}

fn entry(module: &Module) -> Loc {
    module[module.entry].loc
}

/// The places in `modules` of the stages that pass varyings, first to last. Adds a control shader
/// if one is needed.
pub fn arrange(modules: &mut Vec<Module>, patch: Option<&Patch>) -> Result<Vec<usize>, Diagnostic> {
    for (at, later) in modules.iter().enumerate() {
        for earlier in &modules[..at] {
            let first = earlier.info.stage;
            let second = later.info.stage;
            let message = if first == second && !first.is_ray_tracing() {
                format!("a pipeline cannot have two {} shaders", first.description())
            } else if !pipelines(first).has(pipelines(second)) {
                format!(
                    "{} and {} shaders cannot be in one pipeline",
                    first.description(),
                    second.description()
                )
            } else {
                continue;
            };
            return Err(Diagnostic::error(entry(later), message)
                .with_label(entry(earlier), "the other shader"));
        }
    }
    let find = |stage: Stage| modules.iter().position(|module| module.info.stage == stage);
    let has_later = find(Stage::Geometry).or(find(Stage::Fragment)).is_some();
    // Vulkan needs both tessellation stages or neither. One alone is an error only where the stages
    // around it show that the whole pipeline is here.
    match (find(Stage::TessControl), find(Stage::TessEvaluation), patch) {
        (Some(control), None, _) if has_later => {
            return Err(Diagnostic::error(
                entry(&modules[control]),
                "the pipeline has no tessellation evaluation shader",
            ));
        }
        (None, Some(evaluation), Some(patch)) => {
            let control = passthrough::generate(&mut modules[evaluation], patch)?;
            modules.push(control);
        }
        (None, Some(evaluation), None) if find(Stage::Vertex).is_some() => {
            let error = Diagnostic::error(
                entry(&modules[evaluation]),
                "the pipeline has no tessellation control shader",
            );
            return Err(error.with_help(
                "add one, or give the number of vertices in a patch to have one generated",
            ));
        }
        _ => {}
    }
    let mut chain: Vec<usize> = (0..modules.len())
        .filter(|&at| modules[at].info.stage <= Stage::Fragment)
        .collect_vec();
    sort_by_number(&mut chain, &|&at| modules[at].info.stage as u64);
    Ok(chain)
}
