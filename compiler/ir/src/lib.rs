//! The intermediate representation of shaderkiln (internal, with no stable interface).

pub mod source;

pub mod spv;
