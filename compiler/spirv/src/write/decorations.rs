//! The decorations that the qualifiers of a variable or a member become.

use shaderkiln_ir::spv::{BuiltIn, Capability, Decoration, Opcode};
use shaderkiln_ir::{Op, Qualifiers, Stage, Traits, Value};

use super::Writer;

/// What a decoration is put on.
#[derive(Clone, Copy)]
pub enum Target {
    Id(u32),
    Member(u32, u32),
}

pub const DECORATIONS: [(Traits, Decoration); 14] = [
    (Traits::FLAT, Decoration::Flat),
    (Traits::NO_PERSPECTIVE, Decoration::NoPerspective),
    (Traits::CENTROID, Decoration::Centroid),
    (Traits::SAMPLE, Decoration::Sample),
    (Traits::PATCH, Decoration::Patch),
    (Traits::PER_PRIMITIVE, Decoration::PerPrimitiveEXT),
    (Traits::PER_VERTEX, Decoration::PerVertexKHR),
    (Traits::INVARIANT, Decoration::Invariant),
    (Traits::RELAXED, Decoration::RelaxedPrecision),
    (Traits::READONLY, Decoration::NonWritable),
    (Traits::WRITEONLY, Decoration::NonReadable),
    (Traits::COHERENT, Decoration::Coherent),
    (Traits::VOLATILE, Decoration::Volatile),
    (Traits::RESTRICT, Decoration::Restrict),
];

impl Writer<'_> {
    pub(super) fn annotate(&mut self, target: Target, decoration: Decoration, operands: &[u32]) {
        match target {
            Target::Id(id) => self.decorate(id, decoration, operands),
            Target::Member(id, index) => {
                self.annotations.add_joined(
                    Opcode::MemberDecorate,
                    &[id, index, decoration.0],
                    operands,
                );
            }
        }
    }

    /// Decorates `target` with `qualifiers`, taking `traits` in place of theirs.
    pub(super) fn qualify(&mut self, target: Target, qualifiers: &Qualifiers, mut traits: Traits) {
        if self.module.info.vulkan_memory_model {
            traits = traits.without(Traits::COHERENT | Traits::VOLATILE);
        }
        if traits != Traits::NONE {
            for &(bit, decoration) in &DECORATIONS {
                if traits.has(bit) {
                    self.needs.entry(decoration.entry());
                    self.annotate(target, decoration, &[]);
                }
            }
        }
        if let Some(builtin) = qualifiers.builtin {
            self.annotate(target, Decoration::BuiltIn, &[builtin.0]);
        }
        let mut numbered = |decoration, number| {
            if let Some(number) = number {
                self.annotate(target, decoration, &[number]);
            }
        };
        numbered(Decoration::DescriptorSet, qualifiers.set);
        numbered(Decoration::Binding, qualifiers.binding);
        numbered(Decoration::Location, qualifiers.location);
        numbered(Decoration::Component, qualifiers.component);
        numbered(Decoration::Index, qualifiers.index);
        numbered(
            Decoration::InputAttachmentIndex,
            qualifiers.input_attachment,
        );
        if let Some(builtin) = qualifiers.builtin {
            self.builtin(builtin);
        }
        for (decoration, operands) in &qualifiers.decorations {
            self.further_decoration(target, *decoration, operands);
        }
    }

    pub(super) fn further_decoration(
        &mut self,
        target: Target,
        decoration: Decoration,
        operands: &[Value],
    ) {
        let (words, has_ids) = self.annotation_operands(operands);
        let has_strings = operands
            .iter()
            .any(|&operand| matches!(self.module[operand].op, Op::String(_)));
        let (opcode, mut head) = match target {
            Target::Id(id) if has_ids => (Opcode::DecorateId, vec![id]),
            Target::Id(id) if has_strings => (Opcode::DecorateString, vec![id]),
            Target::Id(id) => (Opcode::Decorate, vec![id]),
            Target::Member(id, index) if has_ids => (Opcode::MemberDecorateIdEXT, vec![id, index]),
            Target::Member(id, index) if has_strings => {
                (Opcode::MemberDecorateString, vec![id, index])
            }
            Target::Member(id, index) => (Opcode::MemberDecorate, vec![id, index]),
        };
        head.push(decoration.0);
        self.needs.entry(opcode.entry());
        self.needs.entry(decoration.entry());
        if let (Decoration::BuiltIn, &[builtin]) = (decoration, &words[..]) {
            self.builtin(BuiltIn(builtin));
        }
        self.annotations.add_joined(opcode, &head, &words);
    }

    /// Declares what a built-in needs. For some, Vulkan makes that depend on the stage.
    fn builtin(&mut self, builtin: BuiltIn) {
        use Stage::{Fragment, Geometry, TessControl, TessEvaluation, Vertex};
        self.needs.entry(builtin.entry());
        let capability = match (builtin, self.module.info.stage) {
            (BuiltIn::PointSize, Geometry) => Capability::GeometryPointSize,
            (BuiltIn::PointSize, TessControl | TessEvaluation) => Capability::TessellationPointSize,
            (BuiltIn::ViewportIndex, Geometry | Fragment) => Capability::MultiViewport,
            (BuiltIn::Layer | BuiltIn::ViewportIndex, Vertex | TessControl | TessEvaluation) => {
                match builtin {
                    _ if self.version < 5 => Capability::ShaderViewportIndexLayerEXT,
                    BuiltIn::Layer => Capability::ShaderLayer,
                    _ => Capability::ShaderViewportIndex,
                }
            }
            _ => return,
        };
        self.needs.capability(capability);
    }
}
