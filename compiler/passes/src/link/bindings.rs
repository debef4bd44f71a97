//! Checks that stages agree on what is at each binding, and on their push constants.

use shaderkiln_ir::Module;
use shaderkiln_ir::info::{Descriptor, DescriptorKind, Dimension, Element, Field, Layout, Shape};
use shaderkiln_ir::lean::{Map, PushEach};
use shaderkiln_ir::source::{Diagnostic, Loc};
use shaderkiln_ir::spv::StorageClass;

use crate::edit::storage;

/// An error for each descriptor or push-constant block that disagrees with an earlier stage's.
pub fn check(modules: &[Module]) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut earlier: Map<(u32, u32), Vec<(&Module, &Descriptor)>> = Map::default();
    for (at, module) in modules.iter().enumerate() {
        let descriptors = &module.info.interface.descriptors;
        for descriptor in descriptors {
            let set = descriptor.set;
            let binding = descriptor.binding;
            // A stage may declare several views of one binding, and one that agrees is enough.
            let others = earlier.get(&(set, binding)).map_or(&[][..], Vec::as_slice);
            let views = || {
                descriptors
                    .iter()
                    .filter(|view| (view.set, view.binding) == (set, binding))
            };
            let agrees = |&(other, theirs): &(&Module, &Descriptor)| {
                views().any(|view| difference(module, view, other, theirs).is_none())
            };
            if let (Some(&(other, theirs)), false) = (others.first(), others.iter().any(agrees)) {
                let problem = difference(module, descriptor, other, theirs).unwrap_or_default();
                let subject = format!("set {set}, binding {binding}");
                errors.push(mismatch(
                    &subject,
                    &problem,
                    [module, other],
                    Some((set, binding)),
                ));
            }
        }
        for descriptor in descriptors {
            earlier
                .get_or_default((descriptor.set, descriptor.binding))
                .push((module, descriptor));
        }
        let push_layout = |module: &Module| Some(module.info.interface.push_constants?.layout);
        errors.push_each(modules[..at].iter().find_map(|other| {
            let problem =
                layout_difference(module, push_layout(module)?, other, push_layout(other)?)?;
            Some(mismatch(
                "the push constants",
                &problem,
                [module, other],
                None,
            ))
        }));
    }
    errors
}

/// An error at the first module's declaration of `binding`, or with none, of its push constants.
fn mismatch(
    subject: &str,
    problem: &str,
    modules: [&Module; 2],
    binding: Option<(u32, u32)>,
) -> Diagnostic {
    let [here, there] = modules.map(|module| {
        let is_it = |&global: &shaderkiln_ir::Value| match (binding, module.variable(global)) {
            (Some((set, binding)), Some(variable)) => {
                (
                    variable.qualifiers.set.unwrap_or(0),
                    variable.qualifiers.binding,
                ) == (set, Some(binding))
            }
            _ => storage(module, global) == StorageClass::PushConstant,
        };
        module
            .globals
            .iter()
            .copied()
            .find(is_it)
            .map_or(Loc::NONE, |global| module[global].loc)
    });
    let [ours, theirs] = modules.map(|module| module.info.stage.description());
    Diagnostic::error(
        here,
        format!("the {ours} and {theirs} shaders disagree on {subject}: {problem}"),
    )
    .with_label(there, format!("the {theirs} shader's declaration"))
}

/// Why no one descriptor can serve both declarations, if none can.
fn difference(
    module: &Module,
    ours: &Descriptor,
    other: &Module,
    theirs: &Descriptor,
) -> Option<String> {
    use DescriptorKind::*;
    match (ours.kind, theirs.kind, ours.layout.zip(theirs.layout)) {
        // Vulkan lets a shader take either half of a combined descriptor.
        (CombinedImageSampler, Sampler | SampledImage, _)
        | (Sampler | SampledImage, CombinedImageSampler, _) => None,
        (Sampler, Sampler, _) => None,
        // In a bindless table each element may be of another type, and each shader picks those that
        // it can read.
        (a, b, _) if a == b && ours.count != Some(1) && theirs.count != Some(1) => None,
        (a, b, Some((ours, theirs))) if a == b => layout_difference(module, ours, other, theirs),
        (a, b, None) if a == b && ours.type_name == theirs.type_name => None,
        _ => Some(format!(
            "{} in one, and {} in the other",
            describe(ours),
            describe(theirs)
        )),
    }
}

fn describe(descriptor: &Descriptor) -> String {
    match descriptor.kind {
        DescriptorKind::UniformBuffer => format!("`uniform {}`", descriptor.type_name),
        DescriptorKind::StorageBuffer => format!("`buffer {}`", descriptor.type_name),
        _ => format!("`{} {}`", descriptor.type_name, descriptor.name),
    }
}

/// A stage may leave members out. But members that share bytes must be alike, and so must those
/// that share a name.
fn layout_difference(module: &Module, ours: u32, other: &Module, theirs: u32) -> Option<String> {
    let our_layouts = &module.info.interface.layouts[..];
    let their_layouts = &other.info.interface.layouts[..];
    let end = |field: &Field, layouts| match field.shape.runtime_stride() {
        Some(_) => u32::MAX,
        None => field.offset.saturating_add(field.shape.size(layouts)),
    };
    let mut shapes = Shapes {
        ours: our_layouts,
        theirs: their_layouts,
        structs: Map::default(),
    };
    our_layouts[ours as usize].fields.iter().find_map(|a| {
        let clashes = |b: &&Field| {
            let related = a.name == b.name
                || (a.offset < end(b, their_layouts) && b.offset < end(a, our_layouts));
            related && !(a.offset == b.offset && shapes.agree(&a.shape, &b.shape))
        };
        let b = their_layouts[theirs as usize].fields.iter().find(clashes)?;
        let describe = |field: &shaderkiln_ir::info::Field, layouts| {
            format!(
                "`{} {}` at byte {}",
                field.shape.name(layouts),
                field.name,
                field.offset
            )
        };
        let a = describe(a, our_layouts);
        let b = describe(b, their_layouts);
        Some(format!("{a} in one, and {b} in the other"))
    })
}

/// A comparison of shapes from two stages, each with its own table of layouts.
struct Shapes<'a> {
    ours: &'a [Layout],
    theirs: &'a [Layout],
    /// A struct may hold another many times over, at every level.
    structs: Map<(u32, u32), bool>,
}

impl Shapes<'_> {
    fn agree(&mut self, ours: &Shape, theirs: &Shape) -> bool {
        // The application chooses the length of a runtime array, and of a specialised one.
        let is_open = |it: &Dimension| it.length.is_none() || it.dependence.is_some();
        let same_dimensions = ours.dimensions.len() == theirs.dimensions.len()
            && ours
                .dimensions
                .iter()
                .zip(&theirs.dimensions)
                .all(|(a, b)| {
                    a.stride == b.stride && (a.length == b.length || is_open(a) || is_open(b))
                });
        same_dimensions
            && match (ours.element, theirs.element) {
                (Element::Struct(a), Element::Struct(b)) => self.structs_agree(a, b),
                (Element::Reference(_), Element::Reference(_)) => true,
                (a, b) => a == b,
            }
    }

    fn structs_agree(&mut self, ours: u32, theirs: u32) -> bool {
        if let Some(&known) = self.structs.get(&(ours, theirs)) {
            return known;
        }
        let our_fields = &self.ours[ours as usize].fields;
        let their_fields = &self.theirs[theirs as usize].fields;
        let agree = our_fields.len() == their_fields.len()
            && our_fields
                .iter()
                .zip(their_fields)
                .all(|(a, b)| a.offset == b.offset && self.agree(&a.shape, &b.shape));
        self.structs.insert((ours, theirs), agree);
        agree
    }
}
