//! The Rust in the manual compiles, and what is a program runs.
#![allow(unused, clippy::needless_late_init, reason = "a snippet shows a call, and not what is done with its result")]

/// What the snippets take for granted.
mod given {
    pub use shaderkiln::{Shader, include_shader};

    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
    include_shader!(pub mod tone = "shaders/tone.frag", defines = { GAMMA = 2 });

    pub fn make_pipeline(shader: &Shader) -> u32 {
        shader.spirv()[0]
    }
}

include!(concat!(env!("OUT_DIR"), "/manual.rs"));
