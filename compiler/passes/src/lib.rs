//! The optimiser of shaderkiln (internal, with no stable interface).

mod gather_info;

pub use gather_info::gather_info;
