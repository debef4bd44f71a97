// With no control shader, the linker makes one. The pixels are those of patch-written.vert, and show the levels.
//! flags: --link --patch=3,3,3,3,3,2,2
//! with: patch.tese patch.frag
//! link only
//! count: 3
//! target 0 2x1
//! expect target 0: f32 ~0.25 ~0.5 3 2  ~0.75 ~0.5 3 2
#version 450
#include "patch-corners.glsl"
