//! What every native target must do alike.

mod benchmark_kernels;
mod bounds;
mod cooperative_matrices;
mod cpu;
mod float_controls;
mod further_chips;
mod stale_loads;

use shaderkiln_compiler::{Compiler, Options, Source, Target, TargetEnv};

fn gpus() -> impl Iterator<Item = Target> {
    Target::named("amd").chain(Target::named("nvidia"))
}

/// The code of a shader as text, or why the target refuses it. The file's `name` gives its stage.
fn listing(name: &str, text: &str, target: Target) -> Result<String, String> {
    let options = Options::new()
        .target_env(TargetEnv::Vulkan1_3)
        .target(target)
        .listing(true)
        .verify(true);
    let shader = Compiler::new(options)
        .compile(&Source::text(name, text))
        .into_result()
        .unwrap();
    match shader.binary(target) {
        Some(binary) => Ok(String::from_utf8_lossy(binary.bytes()).into_owned()),
        None => Err(shader.why_missing(target).unwrap().to_string()),
    }
}
