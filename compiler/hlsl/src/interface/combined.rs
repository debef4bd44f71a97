//! `vk::combinedImageSampler`: a texture and a sampler at one binding, which are one descriptor.
//!
//! The texture's variable holds both. The sampler has none, so it can be used only with its
//! texture.

use rustc_hash::FxHashMap;
use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::spv::Opcode;
use shaderkiln_ir::{Image, TypeKind};

use crate::check::{Checker, Form, Val};
use crate::types::ObjectKind;

impl Checker<'_> {
    /// Makes the resource `source` one half of a pair.
    pub(super) fn combine(&mut self, source: usize) -> Checked<()> {
        let resource = &mut self.resources.list[source];
        resource.is_combined = true;
        match self.types.kind(resource.ty) {
            Some(ObjectKind::Texture(texture)) if texture.has_levels() => {
                self.hold_both(source, false)
            }
            Some(ObjectKind::Sampler { .. }) => {}
            _ => refuse!(
                self.cx.tree[resource.variable].loc,
                "`vk::combinedImageSampler` is for one sampler, or one texture that can be sampled"
            ),
        }
        Ok(())
    }

    fn hold_both(&mut self, texture: usize, shadow: bool) {
        let resource = &self.resources.list[texture];
        let variable = resource.variable;
        let image = self.ir(resource.ty);
        if let TypeKind::Image(image) = self.cx.module.types.kind(image) {
            let both = TypeKind::SampledImage(Image { shadow, ..image });
            self.cx.tree[variable].ty = self.cx.module.types.intern(both);
        }
    }

    /// Finds each sampler's texture, once all have been declared.
    pub fn pair_combined_samplers(&mut self) -> Checked<()> {
        let list = &self.resources.list;
        let halves = (0..list.len()).filter(|&it| list[it].is_combined);
        let (samplers, textures): (Vec<usize>, Vec<usize>) =
            halves.partition(|&it| list[it].class == Some('s'));
        let mut unpaired = FxHashMap::default();
        for texture in textures {
            unpaired.insert(self.stated_place(texture)?, texture);
        }
        let mut alone = None;
        for sampler in samplers {
            let place = self.stated_place(sampler)?;
            let Some(texture) = unpaired.remove(&place).filter(|_| place.binding.is_some()) else {
                alone = Some(sampler);
                break;
            };
            let resource = &mut self.resources.list[sampler];
            resource.texture = Some(texture);
            resource.class = None;
            let compares =
                self.types.kind(resource.ty) == Some(ObjectKind::Sampler { compares: true });
            if compares && !self.cx.tree[self.resources.list[texture].variable].used {
                self.hold_both(texture, true);
            }
        }
        if let Some(half) = alone.or(unpaired.into_values().min()) {
            refuse!(
                self.cx.tree[self.resources.list[half].variable].loc,
                "`vk::combinedImageSampler` needs a texture and a sampler that state the same binding"
            );
        }
        Ok(())
    }

    /// One half as a value.
    pub fn combined_part(&mut self, source: usize) -> Checked<ExprId> {
        let resource = &self.resources.list[source];
        if self.texture(resource.ty).is_none() {
            refuse!(
                self.cx.span,
                "storing the sampler of a `vk::combinedImageSampler`, or using it with another texture, is not supported"
            );
        }
        let both = self.cx.use_variable(resource.variable);
        let ty = self.ir(resource.ty);
        Ok(self.cx.guarded(Opcode::Image, ty, &[both]))
    }

    /// The sampled image, if `texture` and `sampler` are a pair.
    pub fn combined_whole(&mut self, texture: &Val, sampler: &Val) -> Option<ExprId> {
        let (&Form::Combined(texture), &Form::Combined(sampler)) = (&texture.form, &sampler.form)
        else {
            return None;
        };
        let list = &self.resources.list;
        (list[sampler].texture == Some(texture))
            .then(|| self.cx.use_variable(list[texture].variable))
    }
}
