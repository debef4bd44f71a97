//! Run-time types for shaders that were compiled at build time.
#![no_std]
