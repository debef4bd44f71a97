// The twin of patch-generated.vert, with a control shader written out.
//! with: patch.tesc patch.tese patch.frag
//! link
//! count: 3
//! target 0 2x1
//! expect target 0: f32 ~0.25 ~0.5 3 2  ~0.75 ~0.5 3 2
#version 450
#include "patch-corners.glsl"
