//! Machine code for AMD's gfx900, gfx1030 and gfx1100.

pub mod isa;
pub mod object;
