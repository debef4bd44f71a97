//! The optimiser of shaderkiln (internal, with no stable interface).
