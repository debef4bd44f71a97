//! Noise for shaders: `#include <noise_library/noise.glsl>`. The crate has no Rust of its own.
#![no_std]
