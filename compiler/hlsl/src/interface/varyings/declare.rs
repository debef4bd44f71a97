//! Declaring the variables for an input or an output, by its semantics.

use std::rc::Rc;

use shaderkiln_front::fault::Checked;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::VarId;
use shaderkiln_ir::spv::{Decoration, StorageClass};
use shaderkiln_ir::{Stage, Traits};

use super::{Kind, Located, Site, Varying};
use crate::check::Checker;
use crate::interface::semantics::ROWS;
use crate::syntax::Modifiers;
use crate::types::{Base, Ty};

#[derive(Clone)]
struct Semantic {
    /// As it is written.
    text: String,
    /// In upper case, without its index.
    name: String,
    index: u32,
}

impl<'a> Checker<'a> {
    pub(in crate::interface) fn declare_varying(
        &mut self,
        ty: Ty,
        site: Site<'a>,
    ) -> Checked<Rc<Varying>> {
        self.require_few_parts(self.types.leaves(ty))?;
        self.require_light(ty)?;
        self.varying(ty, site, &mut None)
    }

    /// A semantic on a struct is `inherited` by its leaves, which count up from its index.
    fn varying(
        &mut self,
        ty: Ty,
        site: Site<'a>,
        inherited: &mut Option<Semantic>,
    ) -> Checked<Rc<Varying>> {
        self.cx.span = site.name.loc.into();
        self.check_attributes(site.attributes)?;
        let mut own = site.semantic.map(|name| {
            let text = self.cx.text(name.symbol);
            let stem = text.trim_end_matches(|it: char| it.is_ascii_digit());
            Semantic {
                text: text.to_owned(),
                name: stem.to_ascii_uppercase(),
                index: text[stem.len()..].parse().unwrap_or(0),
            }
        });
        let semantic = if inherited.is_some() {
            inherited
        } else {
            &mut own
        };
        let Ty::Struct(record) = ty else {
            return self.leaf(ty, site, semantic.as_mut());
        };
        let mut parts = Vec::new();
        for field in self.types.fields(record).iter() {
            let site = Site {
                name: field.name,
                modifiers: site.modifiers | field.modifiers,
                attributes: field.attributes,
                semantic: field.semantic,
                ..site
            };
            parts.push(self.varying(field.ty, site, semantic)?);
        }
        Ok(Rc::new(Varying {
            ty,
            kind: Kind::Struct(parts),
        }))
    }

    fn leaf(
        &mut self,
        ty: Ty,
        site: Site<'a>,
        semantic: Option<&mut Semantic>,
    ) -> Checked<Rc<Varying>> {
        let loc = site.name.loc;
        let stage = self.stage();
        let Some(numeric) = self.types.as_numeric(self.types.without_arrays(ty)) else {
            refuse!(
                loc,
                "`{}` is not supported as an input or an output",
                self.types.name(ty)
            );
        };
        let stated = self.attribute_string(site.attributes, "vk::builtin")?;
        let Some(semantic) = semantic else {
            refuse!(
                loc,
                "`{}` is an input or an output of the entry point, so it needs a semantic",
                self.cx.text(site.name.symbol)
            );
        };
        let is_patch = site.traits.has(Traits::PATCH);
        let name = stated.as_ref().unwrap_or(&semantic.name);
        let rows = || {
            ROWS.iter()
                .filter(|row| row.name == name && row.name.starts_with("SV_") == stated.is_none())
        };
        let row = rows().find(|row| row.applies(stage, site.is_output));
        let is_new = self.pipeline.declared.seen.insert((
            site.is_output,
            is_patch,
            name.clone(),
            semantic.index,
        ));
        if !is_new && (row.is_none() || site.is_output || stage != Stage::TessControl) {
            refuse!(loc, "the semantic `{}` is used twice", semantic.text);
        }
        if let Some(row) = row {
            let varying = self.builtin_varying(row, ty, site, semantic.index)?;
            if let Kind::Whole(variable, _) | Kind::Run { variable, .. } = varying.kind {
                self.annotate(variable, Decoration::UserSemantic, &semantic.text);
                self.add_stated_decorations(variable, site.attributes)?;
            }
            return Ok(varying);
        }
        if rows().next().is_none() && stated.is_some() {
            refuse!(loc, "`vk::builtin(\"{name}\")` is not supported");
        }
        let is_target = stage == Stage::Fragment && site.is_output;
        let is_plain =
            !name.starts_with("SV_") && stated.is_none() || rows().any(|row| row.may_be_plain);
        let is_allowed = match () {
            _ if is_target => name == "SV_TARGET" && semantic.index < 8,
            _ => is_plain && (site.is_output && stage != Stage::Compute || !stage.has_workgroups()),
        };
        if !is_allowed {
            let direction = if site.is_output {
                "an output"
            } else {
                "an input"
            };
            refuse!(
                loc,
                "`{}` cannot be {direction} of a {} shader",
                stated.as_ref().unwrap_or(&semantic.text),
                stage.description()
            );
        }
        let element = if numeric.base == Base::Bool {
            numeric.with_base(Base::Uint)
        } else {
            numeric
        };
        let stored = self.types.with_element(ty, element.into());
        let variable = self.stage_variable(site.name, stored, site);
        let (rows, size) = numeric.shape.vectors();
        let scalar = element.base.scalar();
        let slots = (self.types.leaves(ty) / u64::from(numeric.shape.count())) as u32
            * rows
            * (scalar.bytes() * size).div_ceil(16);
        let mut traits = Traits::NONE;
        if !is_target && (site.is_output || stage == Stage::Fragment) {
            let modes = [
                (Modifiers::FLAT, Traits::FLAT),
                (Modifiers::NO_PERSPECTIVE, Traits::NO_PERSPECTIVE),
                (Modifiers::CENTROID, Traits::CENTROID),
                (Modifiers::SAMPLE, Traits::SAMPLE),
            ];
            traits = modes
                .iter()
                .filter(|it| site.modifiers.has(it.0))
                .fold(traits, |all, it| all | it.1);
            let is_read_here = stage == Stage::Fragment;
            if (is_read_here || stage == Stage::Vertex)
                && (!scalar.is_float() || scalar.bits() == 64)
            {
                if is_read_here
                    && traits.without(Traits::FLAT) != Traits::NONE
                    && !scalar.is_float()
                {
                    refuse!(loc, "an integer cannot be interpolated");
                }
                traits = Traits::FLAT;
            }
        }
        let index = self.attribute_number(site.attributes, "vk::index")?;
        if index.is_some_and(|it| !is_target || it > 1) {
            refuse!(loc, "`vk::index` is 0 or 1, on an output of a pixel shader");
        }
        if numeric.base.is_minimum() {
            traits |= Traits::RELAXED;
        }
        self.cx.tree[variable].qualifiers.traits |= traits;
        self.cx.tree[variable].qualifiers.index = index;
        self.annotate(variable, Decoration::UserSemantic, &semantic.text);
        self.add_stated_decorations(variable, site.attributes)?;
        let decorated = self.cx.tree[variable].qualifiers.location;
        let stated = self
            .attribute_number(site.attributes, "vk::location")?
            .or(decorated);
        self.pipeline.declared.located.push(Located {
            variable,
            semantic: semantic.text.clone(),
            is_target: is_target && stated.is_none(),
            stated: stated.or(is_target.then_some(semantic.index)),
            slots,
        });
        semantic.index = semantic.index.saturating_add(slots);
        semantic.text = format!(
            "{}{}",
            &semantic.text[..semantic.name.len()],
            semantic.index
        );
        Ok(Rc::new(Varying {
            ty,
            kind: Kind::Whole(variable, stored),
        }))
    }

    pub(super) fn stage_variable(&mut self, name: Name, stored: Ty, site: Site) -> VarId {
        let ty = site
            .count
            .map_or(stored, |count| self.types.array(stored, Some(count)));
        let id = self.new_variable(
            name,
            ty,
            if site.is_output {
                StorageClass::Output
            } else {
                StorageClass::Input
            },
        );
        let variable = &mut self.cx.tree[id];
        variable.arrayed = site.count.is_some();
        variable.qualifiers.traits = site.traits;
        if site.is_output && site.modifiers.has(Modifiers::PRECISE) {
            variable.qualifiers.traits |= Traits::PRECISE;
        }
        id
    }

    pub(in crate::interface) fn plain_site(&mut self, is_output: bool) -> Site<'a> {
        let name = Name {
            symbol: self.cx.symbols.intern("result"),
            loc: self.cx.span.first,
        };
        Site {
            name,
            is_output,
            count: None,
            traits: Traits::NONE,
            modifiers: Modifiers::NONE,
            attributes: &[],
            semantic: None,
        }
    }
}
