//! The GLSL front end of shaderkiln (internal, with no stable interface).

pub mod options;
pub mod preprocess;
pub mod stage;
pub mod symbol;
