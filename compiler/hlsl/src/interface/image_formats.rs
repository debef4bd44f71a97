//! What an image's variable says besides its binding: its format, or its input attachment.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::VarId;
use shaderkiln_ir::Scalar;
use shaderkiln_ir::spv::{Dim, ImageFormat};

use crate::check::Checker;
use crate::syntax::Attribute;
use crate::types::{Base, Numeric, Ty};

impl<'a> Checker<'a> {
    pub(super) fn qualify_image(
        &mut self,
        variable: VarId,
        ty: Ty,
        attributes: &'a [Attribute],
    ) -> Checked<()> {
        let loc = self.cx.tree[variable].loc;
        let texture = self.texture(ty);
        let attachment = self.attribute_number(attributes, "vk::input_attachment_index")?;
        if attachment.is_some() && texture.is_none_or(|it| it.0.dim != Dim::SubpassData) {
            refuse!(
                loc,
                "only a `SubpassInput` can have `vk::input_attachment_index`"
            );
        }
        let format = match (
            self.attribute_string(attributes, "vk::image_format")?,
            texture,
        ) {
            (Some(name), Some((texture, _)))
                if texture.is_writable || texture.dim == Dim::Buffer =>
            {
                Some(
                    named_format(&name)
                        .ok_or_else(|| fault!(loc, "`{name}` is not an image format"))?,
                )
            }
            (Some(_), _) => refuse!(loc, "only a writable texture or a `Buffer` has a format"),
            (None, Some((texture, element)))
                if texture.is_writable && !self.options.unknown_image_formats =>
            {
                implied_format(element)
            }
            (None, _) => None,
        };
        // Vulkan takes the format of what is only read from its view.
        let format = format
            .filter(|it| *it != ImageFormat::Unknown && texture.is_some_and(|it| it.0.is_writable));
        if let (Some(name), Some((texture, element))) =
            (format.and_then(ImageFormat::name), texture)
        {
            let texel = match (name.ends_with("ui"), name.ends_with('i')) {
                (_, false) => Scalar::F32,
                (is_unsigned, _) => {
                    Scalar::integer(if name.contains("64") { 64 } else { 32 }, !is_unsigned)
                }
            };
            if texel != self.types.image(texture, element.into()).texel {
                refuse!(
                    loc,
                    "the format `{name}` does not hold texels of `{element}`"
                );
            }
        }
        let qualifiers = &mut self.cx.tree[variable].qualifiers;
        qualifiers.input_attachment = attachment;
        qualifiers.format = format;
        Ok(())
    }
}

/// The format that DXC takes a writable texture to have, from the type of its texels.
fn implied_format(element: Numeric) -> Option<ImageFormat> {
    let channels = ["r", "rg", "", "rgba"][element.shape.count() as usize - 1];
    let scalar = element.base.scalar();
    let kind = match scalar {
        Scalar::Bool => return named_format(&format!("{channels}32ui")),
        _ if scalar.is_float() => "f",
        _ if scalar.is_signed() => "i",
        _ => "ui",
    };
    let is_short = matches!(
        element.base,
        Base::Half | Base::MinFloat | Base::MinInt | Base::MinUint
    );
    named_format(&format!(
        "{channels}{}{kind}",
        if is_short { 16 } else { scalar.bits() }
    ))
}

fn named_format(name: &str) -> Option<ImageFormat> {
    let name = match name {
        "r11g11b10f" => "r11fg11fb10f",
        other => other,
    };
    (0..=ImageFormat::R64i.0).map(ImageFormat).find(|format| {
        format
            .name()
            .is_some_and(|it| it.eq_ignore_ascii_case(name))
    })
}
