//! The decorations of `-fspv-reflect`, from which a tool can tell what the HLSL declared.

use shaderkiln_front::tree::VarId;
use shaderkiln_ir::spv::Decoration;

use crate::check::Checker;
use crate::types::{ObjectKind, Ty};

impl Checker<'_> {
    /// Gives `variable` a decoration that holds `text`, if the options ask and it has none yet.
    pub(super) fn annotate(&mut self, variable: VarId, decoration: Decoration, text: &str) {
        let decorations = &self.cx.tree[variable].qualifiers.decorations;
        if self.options.reflects && decorations.iter().all(|it| it.0 != decoration) {
            let text = self.cx.module.string(text);
            self.cx.tree[variable]
                .qualifiers
                .decorations
                .push((decoration, vec![text]));
        }
    }

    /// Gives each resource its type's name, and each buffer its counter.
    pub fn annotate_resources(&mut self) {
        for index in 0..self.resources.list.len() * usize::from(self.options.reflects) {
            let resource = &self.resources.list[index];
            let (variable, counter) = (resource.variable, resource.counter);
            let name = match (
                self.types.as_object(self.types.without_arrays(resource.ty)),
                resource.class,
            ) {
                (Some(object), _) if matches!(object.kind, ObjectKind::Sampler { .. }) => continue,
                (Some(object), _) if object.element == Ty::Void => {
                    object.kind.name().to_ascii_lowercase()
                }
                (Some(object), _) => format!(
                    "{}:<{}>",
                    object.kind.name().to_ascii_lowercase(),
                    self.types.name(object.element)
                ),
                (None, Some('b')) => "cbuffer".to_owned(),
                (None, Some('t')) => "tbuffer".to_owned(),
                (None, _) => continue,
            };
            self.annotate(variable, Decoration::UserTypeGOOGLE, &name);
            let counter = counter.map(|it| self.resources.list[it].variable);
            if let Some(counter) = counter.filter(|&it| !self.cx.tree[it].is_stand_in) {
                // Each counter has a type of its own, so this value stands for no other.
                let stand_in = self.cx.module.undef(self.cx.tree[counter].ty);
                self.cx.tree.named_variables.push((stand_in, counter));
                self.cx.tree[variable]
                    .qualifiers
                    .decorations
                    .push((Decoration::CounterBuffer, vec![stand_in]));
            }
        }
    }
}
