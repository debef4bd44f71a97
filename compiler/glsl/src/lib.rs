//! The GLSL front end of shaderkiln (internal, with no stable interface).
