//! Checks that each input of a stage has its output in the stage before, by Vulkan's "Interface
//! Matching".

use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::{Diagnostic, Warning};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, Traits};

use super::shapes::{Agreement, Shapes};
use super::uses::Uses;
use super::varyings::{self, Place, Varying};
use super::widen_inputs::{self, Widening};

/// Describing a mismatch searches all the outputs, and no more messages than this are shown anyway.
const MOST_MESSAGES: usize = 100;

/// Adds a message for each input that disagrees with the output at its place, or that is used and
/// has none. An input that is a narrower vector than its output is widened.
pub fn run(producer: &mut Module, consumer: &mut Module, messages: &mut Vec<Diagnostic>) {
    let outputs = varyings::list(producer, StorageClass::Output);
    let inputs = varyings::list(consumer, StorageClass::Input);
    let output_at = varyings::by_place(&outputs);
    let input_at = varyings::by_place(&inputs);
    let uses = Uses::new(consumer);
    let produced = Uses::new(producer);
    let from = producer.info.stage.description();
    let mut widenings = Vec::new();
    let mut errors = 0;
    for input in &inputs {
        let at = describe(input.place());
        let Some(&output) = output_at.get(&input.place()) else {
            // Declaring an input that nothing feeds is harmless until it is read.
            if !uses.of(input.variable).is_empty() && errors < MOST_MESSAGES {
                let problem = format!("is at {at}, where the {from} shader has no output");
                let meant = nearest(&outputs, input);
                messages.push(mismatch(producer, meant, consumer, input, &problem));
                errors += 1;
            }
            continue;
        };
        if !uses.of(input.variable).is_empty() && !is_written(producer, &produced, output) {
            let message = format!("the {from} shader never writes the input `{}`", input.name);
            let label = format!("its output `{}`", output.name);
            let loc = consumer[input.variable].loc;
            let warning = Diagnostic::named(Warning::UnwrittenInput, loc, message);
            messages.push(warning.with_label(producer[output.variable].loc, label));
        }
        let agreement = Shapes::new(producer, consumer).compare(output.ty, input.ty);
        let is_widened = has_room_to_widen(output, input, &input_at)
            && widen_inputs::can_widen(consumer, uses.of(input.variable));
        if is_widened {
            widenings.push(Widening {
                variable: input.variable,
                vector: output.ty,
            });
        }
        if errors == MOST_MESSAGES {
            continue;
        }
        // Interpolation may differ between the sides, but how often a varying occurs may not.
        let differences = Traits(output.traits.0 ^ input.traits.0);
        let problem = if differences.has(Traits::PATCH | Traits::PER_PRIMITIVE) {
            format!("and the {from} shader's output at {at} differ in `patch` or `perprimitiveEXT`")
        } else if agreement == Agreement::Never && !is_widened {
            let given = type_name(&producer.info.interface.outputs, output);
            let taken = type_name(&consumer.info.interface.inputs, input);
            let differing = if given == taken {
                " with other members"
            } else {
                ""
            };
            format!("is `{taken}`, but the {from} shader's output at {at} is `{given}`{differing}")
        } else {
            continue;
        };
        messages.push(mismatch(producer, Some(output), consumer, input, &problem));
        errors += 1;
    }
    widen_inputs::run(consumer, &widenings, &uses);
}

/// Whether anything may give a value to any part of the variable that holds `output`.
fn is_written(producer: &Module, uses: &Uses, output: &Varying) -> bool {
    let writes = |&it: &shaderkiln_ir::Value| !matches!(producer[it].op, Op::Access | Op::Load(_));
    let variable = producer.variable(output.variable);
    variable.is_some_and(|it| it.initializer.is_some())
        || uses.of(output.variable).iter().any(writes)
}

/// Whether `input` is a vector of `output`'s first components, and no other input is declared on
/// the rest.
fn has_room_to_widen(output: &Varying, input: &Varying, input_at: &Map<Place, &Varying>) -> bool {
    let are_vectors = input.is_whole && input.ty.is_vector() && output.ty.is_vector();
    if !are_vectors
        || input.ty.component() != output.ty.component()
        || input.ty.rows() >= output.ty.rows()
    {
        return false;
    }
    // A 64-bit component takes two of a location's four.
    let width = if output
        .ty
        .component()
        .is_some_and(|scalar| scalar.bits() == 64)
    {
        2
    } else {
        1
    };
    let mut gained =
        input.component + width * input.ty.rows()..input.component + width * output.ty.rows();
    gained.all(|slot| !input_at.contains_key(&(input.location.saturating_add(slot / 4), slot % 4)))
}

/// The output that was likely meant to feed `input`: one of its name, or else one that covers its
/// location.
fn nearest<'a>(outputs: &'a [Varying], input: &Varying) -> Option<&'a Varying> {
    let covers =
        |output: &&Varying| input.location.wrapping_sub(output.location) < output.locations;
    outputs
        .iter()
        .find(|output| output.name == input.name)
        .or_else(|| outputs.iter().find(covers))
}

fn mismatch(
    producer: &Module,
    output: Option<&Varying>,
    consumer: &Module,
    input: &Varying,
    problem: &str,
) -> Diagnostic {
    let message = format!(
        "the {} shader's input `{}` {problem}",
        consumer.info.stage.description(),
        input.name
    );
    let error = Diagnostic::error(consumer[input.variable].loc, message);
    match output {
        Some(output) => {
            let label = format!(
                "the output `{}` is at {}",
                output.name,
                describe(output.place())
            );
            error.with_label(producer[output.variable].loc, label)
        }
        None => {
            let label = format!("the {} shader", producer.info.stage.description());
            error.with_label(producer[producer.entry].loc, label)
        }
    }
}

fn describe((location, component): Place) -> String {
    match component {
        0 => format!("location {location}"),
        _ => format!("location {location}, component {component}"),
    }
}

fn type_name<'a>(declared: &'a [shaderkiln_ir::info::Varying], varying: &Varying) -> &'a str {
    let found = declared
        .iter()
        .find(|found| (found.location, found.component) == varying.place());
    found.map_or("a block", |found| &found.type_name)
}
