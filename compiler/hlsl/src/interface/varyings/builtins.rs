//! The inputs and outputs that are built in, and so take no location.

use std::cell::Cell;
use std::rc::Rc;

use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::VarId;
use shaderkiln_ir::spv::{BuiltIn, Capability, ExecutionMode, StorageClass};
use shaderkiln_ir::{Stage, Traits};

use super::{Kind, Site, Varying};
use crate::check::{Checker, Typed};
use crate::interface::semantics::{Holder, Row};
use crate::syntax::Modifiers;
use crate::types::{Base, Ty};

impl Checker<'_> {
    /// The variable of a built-in, and the type that it has for one vertex.
    pub(in crate::interface) fn builtin_variable(
        &mut self,
        builtin: BuiltIn,
        stored: Ty,
        site: Site,
    ) -> (VarId, Ty) {
        let key = (
            if site.is_output {
                StorageClass::Output
            } else {
                StorageClass::Input
            },
            builtin,
        );
        if let Some(&known) = self.pipeline.builtins.get(&key) {
            return known;
        }
        let name = Name {
            symbol: self
                .cx
                .symbols
                .intern(&format!("gl_{}", builtin.name().unwrap_or_default())),
            ..site.name
        };
        let variable = self.stage_variable(
            name,
            stored,
            Site {
                traits: site.traits.without(Traits::PATCH),
                ..site
            },
        );
        self.cx.tree[variable].qualifiers.builtin = Some(builtin);
        self.pipeline.builtins.insert(key, (variable, stored));
        (variable, stored)
    }

    pub fn builtin_input(&mut self, builtin: BuiltIn, ty: Ty) -> Typed {
        let site = self.plain_site(false);
        let (variable, stored) = self.builtin_variable(builtin, ty, site);
        Typed::new(stored, self.cx.use_variable(variable))
    }

    /// The indices of a mesh's primitives.
    pub(in crate::interface) fn index_varying(
        &mut self,
        ty: Ty,
        site: Site,
    ) -> Checked<Rc<Varying>> {
        let (builtin, size) = match () {
            _ if self.cx.has_mode(ExecutionMode::OutputPoints) => {
                (BuiltIn::PrimitivePointIndicesEXT, 1)
            }
            _ if self.cx.has_mode(ExecutionMode::OutputLinesEXT) => {
                (BuiltIn::PrimitiveLineIndicesEXT, 2)
            }
            _ => (BuiltIn::PrimitiveTriangleIndicesEXT, 3),
        };
        if self.numeric(ty)?.shape.count() != size {
            refuse!(
                site.name.loc,
                "a primitive of this topology has {size} indices"
            );
        }
        let (variable, stored) = self.builtin_variable(builtin, Ty::vector(Base::Uint, size), site);
        Ok(Rc::new(Varying {
            ty,
            kind: Kind::Whole(variable, stored),
        }))
    }

    /// The one variable of this class and type.
    pub fn special_variable(&mut self, class: StorageClass, ty: Ty) -> VarId {
        if let Some(&known) = self.pipeline.specials.get(&(class, ty)) {
            return known;
        }
        let name = Name {
            symbol: self.cx.symbols.intern("payload"),
            loc: self.cx.span.first,
        };
        let variable = self.new_variable(name, ty, class);
        self.pipeline.specials.insert((class, ty), variable);
        variable
    }

    pub(super) fn builtin_varying(
        &mut self,
        row: &Row,
        ty: Ty,
        site: Site,
        index: u32,
    ) -> Checked<Rc<Varying>> {
        let element = row.holder.element();
        let count = self.types.leaves(ty);
        let fits = match row.holder {
            Holder::Value(_, size) => {
                self.types.as_numeric(ty).is_some()
                    && (count == size.into() || count < size.into() && !site.is_output)
            }
            Holder::Array(_, length) => count <= length.into(),
            Holder::Distances => {
                count <= 8
                    && self
                        .types
                        .as_numeric(self.types.without_arrays(ty))
                        .is_some_and(|it| it.base.is_float())
            }
        };
        let fits = fits && (row.builtin != BuiltIn::FullyCoveredEXT || ty == Ty::UINT);
        let is_per_vertex = matches!(
            row.builtin,
            BuiltIn::Position | BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance
        );
        let is_placed = match self.stage() {
            Stage::Mesh if site.is_output => {
                is_per_vertex != site.traits.has(Traits::PER_PRIMITIVE)
            }
            _ => is_per_vertex || site.count.is_none(),
        };
        if !fits || !is_placed {
            refuse!(
                site.name.loc,
                "`{}` cannot be a `{}` here",
                row.name,
                self.types.name(ty)
            );
        }
        match row.name {
            "SV_DEPTHGREATEREQUAL" => self.cx.add_mode(ExecutionMode::DepthGreater),
            "SV_DEPTHLESSEQUAL" => self.cx.add_mode(ExecutionMode::DepthLess),
            "SV_PRIMITIVEID" | "SV_RENDERTARGETARRAYINDEX" if self.stage() == Stage::Fragment => {
                self.cx.add_capability(Capability::Geometry)
            }
            _ => {}
        }
        let builtin = match row.builtin {
            BuiltIn::BaryCoordKHR if site.modifiers.has(Modifiers::NO_PERSPECTIVE) => {
                BuiltIn::BaryCoordNoPerspKHR
            }
            other => other,
        };
        let stored = if let Holder::Array(_, length) = row.holder {
            self.types.array(element, Some(length))
        } else {
            element
        };
        let (variable, stored) = self.builtin_variable(builtin, stored, site);
        if matches!(
            builtin,
            BuiltIn::FragCoord | BuiltIn::BaryCoordKHR | BuiltIn::BaryCoordNoPerspKHR
        ) {
            for (modifier, mode) in [
                (Modifiers::CENTROID, Traits::CENTROID),
                (Modifiers::SAMPLE, Traits::SAMPLE),
            ] {
                if site.modifiers.has(modifier) {
                    self.cx.tree[variable].qualifiers.traits |= mode;
                }
            }
        }
        let kind = if let Holder::Value(..) = row.holder {
            Kind::Whole(variable, stored)
        } else {
            Kind::Run {
                variable,
                element,
                first: Cell::new(0),
            }
        };
        let varying = Rc::new(Varying { ty, kind });
        if row.holder == Holder::Distances {
            self.pipeline
                .declared
                .distances
                .push((index, varying.clone(), site.count));
        }
        Ok(varying)
    }
}
