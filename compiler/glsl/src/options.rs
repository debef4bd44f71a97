//! What the front end is told besides the source.

use shaderkiln_ir::{Environment, Stage};

use crate::preprocess::Version;

/// The front end's options.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The client API and SPIR-V version.
    pub target: Environment,
    /// Macros to define first, each a name (with its parameters, if any) and a body.
    pub defines: Vec<(String, String)>,
    /// The version to use whatever `#version` says, or without one.
    pub forced_version: Option<Version>,
    /// The stage to use whatever `#pragma shader_stage` says.
    pub forced_stage: Option<Stage>,
    /// The stage of a shader with no `#pragma shader_stage`.
    pub default_stage: Option<Stage>,
    /// Whether a resource with no `binding` is given one.
    pub auto_bind_uniforms: bool,
    /// Whether an input or output with no `location` is given one.
    pub auto_map_locations: bool,
    /// Where bindings start, for the shader's stage.
    pub binding_bases: BindingBases,
    /// Whether `min`, `max` and `clamp` prefer a number to a NaN.
    pub nan_clamp: bool,
    /// Whether the Y of `gl_Position` is negated.
    pub invert_y: bool,
}

/// The first binding of each kind of resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BindingBases {
    /// Storage images.
    pub image: u32,
    /// Sampled images, alone or combined with a sampler.
    pub texture: u32,
    /// Samplers.
    pub sampler: u32,
    /// Uniform blocks.
    pub uniform_buffer: u32,
    /// Buffer blocks.
    pub storage_buffer: u32,
}
