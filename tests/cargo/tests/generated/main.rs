//! The types, constants and info that `include_shader!` generates.
#![forbid(unsafe_code)]

/// A module from the text of a compute shader.
macro_rules! compute {
    ($name:ident, $source:literal $($options:tt)*) => {
        shaderkiln::include_shader!(mod $name = { source = $source, stage = "comp" }, target_env = "vulkan1.2" $($options)*);
    };
}

mod adapters;
mod constants;
mod execution;
mod info;
mod layouts;
mod maths;
mod names;
mod options;
mod pipelines;
mod specialisation;
mod traits;
mod variants;
