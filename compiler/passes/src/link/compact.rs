//! Moves the varyings between two stages to the lowest locations, and packs small ones together.
//!
//! ```text
//! location 3 vec2 uv          location 0, component 0 vec2 uv
//! location 7 float fog   =>   location 0, component 2 float fog
//! ```
//!
//! Only a fragment shader's inputs are packed, and only those of one component type and
//! interpolation. If anything ties one varying to its place, or a specialisation constant can make
//! one grow, they all stay.

use shaderkiln_ir::lean::{Map, sort_by_number};
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Module, Op, Stage, Traits, Type};

use super::varyings::{self, Place, Varying};

/// What varyings must have in common to share a location (GLSL 4.60, 4.4.1, "Input Layout
/// Qualifiers").
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    component: Type,
    output: Traits,
    input: Traits,
}

/// Hands out places from location 0 up.
#[derive(Default)]
struct Packer {
    next: u32,
    /// The locations that have room left, by their kind and the number of components that are
    /// taken.
    partial: Map<(Kind, u32), Vec<u32>>,
}

impl Packer {
    /// A place that shares none of its locations.
    fn whole(&mut self, locations: u32) -> Place {
        let location = self.next;
        self.next = location.saturating_add(locations);
        (location, 0)
    }

    /// A place for `size` components, in the fullest location that has room.
    fn shared(&mut self, kind: Kind, size: u32) -> Place {
        let with_room = (1..=4 - size)
            .rev()
            .find_map(|used| Some((self.partial.get_mut(&(kind, used))?.pop()?, used)));
        let (location, component) = with_room.unwrap_or_else(|| self.whole(1));
        self.partial
            .get_or_default((kind, component + size))
            .push(location);
        (location, component)
    }
}

pub fn run(producer: &mut Module, consumer: &mut Module) {
    let mut outputs = varyings::list(producer, StorageClass::Output);
    let inputs = varyings::list(consumer, StorageClass::Input);
    let packs = consumer.info.stage == Stage::Fragment && producer.info.stage != Stage::Mesh;
    let is_small = |varying: &Varying| {
        let is_32_bits = varying
            .ty
            .component()
            .is_some_and(|scalar| scalar.bits() == 32);
        packs
            && is_32_bits
            && varying.ty.is_scalar_or_vector()
            && !varying.traits.has(Traits::PER_VERTEX)
    };
    let can_move = |varying: &Varying| {
        varying.is_free && !varying.can_grow && (varying.component == 0 || is_small(varying))
    };
    let output_at = varyings::by_place(&outputs);
    let has_output = |input: &Varying| output_at.contains_key(&input.place());
    if !outputs.iter().chain(&inputs).all(can_move) || !inputs.iter().all(has_output) {
        return;
    }
    // The widest go first, so that the narrow fill the gaps.
    sort_by_number(&mut outputs, &|output| {
        let narrowness = if is_small(output) {
            4 - output.ty.rows()
        } else {
            0
        };
        u64::from(narrowness) << 40 | u64::from(output.location) << 8 | u64::from(output.component)
    });
    let input_at = varyings::by_place(&inputs);
    let mut packer = Packer::default();
    let mut moves = Vec::new();
    for output in &outputs {
        let input = input_at.get(&output.place());
        let place = match input.filter(|input| is_small(input)) {
            Some(input) => {
                let kind = Kind {
                    component: output.ty.component_type(),
                    output: output.traits,
                    input: input.traits,
                };
                packer.shared(kind, output.ty.rows())
            }
            None => packer.whole(output.locations),
        };
        moves.push((output, input, place));
    }
    // The author may have packed more tightly.
    if outputs
        .iter()
        .all(|output| output.location.saturating_add(output.locations) < packer.next)
    {
        return;
    }
    for (output, input, place) in moves {
        put(producer, output, place);
        input
            .into_iter()
            .for_each(|input| put(consumer, input, place));
    }
}

fn put(module: &mut Module, varying: &Varying, (location, component): Place) {
    if let Op::Variable(id) = module[varying.variable].op {
        let qualifiers = &mut module[id].qualifiers;
        qualifiers.location = Some(location);
        qualifiers.component = (component > 0).then_some(component);
    }
}
