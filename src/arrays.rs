//! GLSL's names for the usual types of a generated struct's fields. They are only aliases, which
//! rustc takes less time over than it does over the arrays spelled out.
#![allow(non_camel_case_types)]

use crate::{Padding, Strided};

macro_rules! aliases {
    ($($name:ident = $ty:ty,)*) => {$(
        #[doc = concat!("`", stringify!($ty), "`")]
        pub type $name = $ty;
    )*};
}

aliases! {
    vec2 = [f32; 2],
    vec3 = [f32; 3],
    vec4 = [f32; 4],
    ivec2 = [i32; 2],
    ivec3 = [i32; 3],
    ivec4 = [i32; 4],
    uvec2 = [u32; 2],
    uvec3 = [u32; 3],
    uvec4 = [u32; 4],
    mat3 = Strided<[f32; 3], 3, 4>,
    mat4 = [[f32; 4]; 4],
    pad4 = Padding<4>,
    pad8 = Padding<8>,
    pad12 = Padding<12>,
}
