//! Moves the varyings between two stages to the lowest locations, and packs small ones together.
//!
//! ```text
//! location 3 vec2 uv          location 0, component 0 vec2 uv
//! location 7 float fog   =>   location 0, component 2 float fog
//! ```
//!
//! Only a fragment shader's inputs are packed, and only those of one component type and interpolation. If anything
//! ties one varying to its place, they all stay.

use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, Stage, Traits, Type, sort_by_number};

use super::varyings::{self, Varying};

/// A location that has room left.
struct Partial {
    kind: (Type, Traits, Traits),
    location: u32,
    used: u32,
}

pub fn run(producer: &mut Module, consumer: &mut Module) {
    let (mut outputs, inputs) =
        (varyings::list(producer, StorageClass::Output), varyings::list(consumer, StorageClass::Input));
    let packs = consumer.info.stage == Stage::Fragment && producer.info.stage != Stage::Mesh;
    let is_small = |varying: &Varying| {
        let is_32_bits = varying.ty.component().is_some_and(|scalar| scalar.bits() == 32);
        packs && is_32_bits && varying.ty.is_scalar_or_vector() && !varying.traits.has(Traits::PER_VERTEX)
    };
    let can_move = |varying: &Varying| varying.is_free && (varying.component == 0 || is_small(varying));
    let has_output = |input: &Varying| outputs.iter().any(|output| output.starts_with(input));
    if !outputs.iter().chain(&inputs).all(can_move) || !inputs.iter().all(has_output) {
        return;
    }
    // The widest go first, so that the narrow fill the gaps.
    sort_by_number(&mut outputs, &|output| {
        let narrowness = if is_small(output) { 4 - output.ty.rows() } else { 0 };
        u64::from(narrowness) << 40 | u64::from(output.location) << 8 | u64::from(output.component)
    });
    let (mut next, mut partial, mut places) = (0, Vec::<Partial>::new(), Vec::new());
    for output in &outputs {
        let input = inputs.iter().find(|input| input.starts_with(output));
        let kind = input
            .filter(|input| is_small(input))
            .map(|input| (output.ty.component_type(), output.traits, input.traits));
        let size = output.ty.rows();
        let place = match partial.iter_mut().find(|slot| Some(slot.kind) == kind && slot.used + size <= 4) {
            Some(slot) => {
                slot.used += size;
                (slot.location, slot.used - size)
            }
            None => {
                partial.extend(kind.map(|kind| Partial { kind, location: next, used: size }));
                next += output.locations;
                (next - output.locations, 0)
            }
        };
        places.push((output, input, place));
    }
    // The author may have packed more tightly.
    if outputs.iter().all(|output| output.location + output.locations < next) {
        return;
    }
    for (output, input, place) in places {
        put(producer, output, place);
        input.into_iter().for_each(|input| put(consumer, input, place));
    }
}

fn put(module: &mut Module, varying: &Varying, (location, component): (u32, u32)) {
    if let Op::Variable(id) = module[varying.variable].op {
        let qualifiers = &mut module[id].qualifiers;
        (qualifiers.location, qualifiers.component) = (Some(location), (component > 0).then_some(component));
    }
}
