//! What a shader declares, and what its compiled code does.
//!
//! The declarations are the same at every optimisation level, and include those that the code never
//! uses. Names are spelled as in the GLSL. Offsets, strides and sizes are in bytes. Where
//! specialisation constants give a figure, its accessor has the default, and the one whose name
//! starts with `spec_` has a [`SpecFigure`]. That is `None` for a figure that is fixed, as offsets
//! and strides always are.

pub use shaderkiln_info::{
    DescriptorKind, ImageShape, RayDataKind, Requirement, ScalarKind, SlotKind, Stage, Support,
};

use crate::SpecValues;

// The records are declared in `shaderkiln-info`, in terms of these three types.
pub(crate) type Text = &'static str;
pub(crate) type List<T> = &'static [T];
pub(crate) type LayoutId = &'static Layout;

macro_rules! embedded_records {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$first_doc:meta])* $first:ident: $first_type:ty,)* }
        $(seldom { $($(#[$seldom_doc:meta])* $seldom:ident: $seldom_type:ty,)* })?
        $(tools $ignored:tt)?;
    )*) => {$(
        record! {
            $(#[$doc])*
            $name {
                $($(#[$first_doc])* $first: $first_type,)*
                $($($(#[$seldom_doc])* $seldom: $seldom_type,)*)?
            }
        }
    )*};
}

shaderkiln_info::records!(embedded_records);

impl ShaderInfo {
    /// The first descriptor with this name.
    pub fn descriptor(&self, name: &str) -> Option<&'static Descriptor> {
        self.descriptors
            .iter()
            .find(|descriptor| descriptor.name == name)
    }

    /// What a Vulkan device needs for its capabilities and extensions, beyond what every one has.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement<'static>> + use<> {
        let names = self.capabilities.iter().chain(self.extensions);
        let all = names.map(|name| Requirement::of(name));
        all.filter(|it| !it.is_core())
    }

    /// The size of a workgroup in a pipeline with these `values`. `None` in a stage that has no
    /// workgroups, or if [`SpecFigure::value_for`] cannot tell.
    pub fn workgroup_size_for(&self, values: &impl SpecValues) -> Option<[u32; 3]> {
        let mut size = self.workgroup_size?;
        for (side, figure) in size.iter_mut().zip(self.spec_workgroup_size) {
            if let Some(figure) = figure {
                *side = figure.value_for(values)?;
            }
        }
        Some(size)
    }

    /// Whether its code reads the input at `location`. Between linked stages, locations are not the
    /// declared ones.
    pub const fn reads_input(&self, location: u32) -> bool {
        covers(self.inputs_read, location)
    }

    /// Whether its code writes the output at `location`. Between linked stages, locations are not
    /// the declared ones.
    pub const fn writes_output(&self, location: u32) -> bool {
        covers(self.outputs_written, location)
    }
}

const fn covers(mut ranges: &[(u32, u32)], location: u32) -> bool {
    while let [(first, count), rest @ ..] = ranges {
        if location >= *first && location - *first < *count {
            return true;
        }
        ranges = rest;
    }
    false
}
