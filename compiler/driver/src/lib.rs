//! Compiles GLSL to optimised SPIR-V, in pure Rust.
