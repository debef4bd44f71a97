//! Links the stages of one pipeline: checks that they fit, then optimises across them.
//! `docs/linking.md` is the manual.

mod bindings;
mod compact;
mod connect;
mod passthrough;
mod payloads;
mod shapes;
mod split_blocks;
mod stages;
mod trim;
mod uses;
mod varyings;
mod widen_inputs;

use shaderkiln_ir::Module;
use shaderkiln_ir::lean::PushEach;
use shaderkiln_ir::source::Diagnostic;

use crate::context::Context;
use crate::{Level, Options, pipeline, sweep};
pub use passthrough::Patch;

/// Checks the modules against each other, and runs the pipeline for SPIR-V on them all. They keep
/// their order; a control shader generated from `patch` comes last. Gives what the switches print.
///
/// `None` means that `messages` has gained every mismatch between the stages, or else the first
/// error of a pipeline.
pub fn link(
    modules: &mut Vec<Module>,
    options: &Options,
    patch: Option<&Patch>,
    messages: &mut Vec<Diagnostic>,
) -> Option<String> {
    let chain = stages::arrange(modules, patch)
        .map_err(|error| messages.push(error))
        .ok()?;
    messages.push_each(bindings::check(modules));
    payloads::check(modules, messages);
    for pair in chain.windows(2) {
        let [producer, consumer] = both(modules, pair);
        connect::run(producer, consumer, messages);
        consumer.info.has_linked_inputs = true;
    }
    if messages.iter().any(Diagnostic::is_error) {
        return None;
    }
    optimise(modules, &chain, options)
        .map_err(|error| messages.push(error))
        .ok()
}

/// The producer and the consumer at two neighbouring places of the chain.
fn both<'a>(modules: &'a mut [Module], pair: &[usize]) -> [&'a mut Module; 2] {
    modules
        .get_disjoint_mut([pair[0], pair[1]])
        .expect("two stages")
}

/// Optimises each stage alone, and then across each pair in `chain`.
fn optimise(
    modules: &mut [Module],
    chain: &[usize],
    options: &Options,
) -> Result<String, Diagnostic> {
    let mut printed = String::new();
    let mut run = |module: &mut Module, work: fn(&mut Context) -> Result<(), Diagnostic>| {
        let mut context = Context::new(module, options, pipeline::spirv_tuning(options.level))?;
        work(&mut context).map(|()| printed += &context.printed)
    };
    let pairs = || chain.windows(2).filter(|_| options.level != Level::None);
    for pair in pairs() {
        split_blocks::run(both(modules, pair));
    }
    for module in modules.iter_mut() {
        run(module, pipeline::spirv)?;
    }
    // Constants flow down the pipeline, and then the news of what is unread flows up.
    for pair in pairs() {
        let [producer, consumer] = both(modules, pair);
        if trim::move_constants(producer, consumer) {
            run(consumer, pipeline::spirv)?;
        }
    }
    for pair in pairs().rev() {
        let [producer, consumer] = both(modules, pair);
        // Optimising the producer may leave its own inputs unread, for the pair before it.
        if trim::drop_unread_outputs(producer, consumer) {
            run(producer, pipeline::spirv)?;
        }
        compact::run(producer, consumer);
    }
    // Only now, since finishing gathers the info, which must show the final locations.
    for module in modules {
        run(module, |context| context.run(&[sweep::PASS]).map(drop))?;
        crate::finish(module, options);
    }
    Ok(printed)
}
