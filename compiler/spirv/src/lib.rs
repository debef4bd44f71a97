//! The SPIR-V back end of shaderkiln (internal, with no stable interface).
