//! What the Builder takes as the value of a macro.

use crate::value::Kind;

/// The value of a GLSL macro: a string, an integer, `true` for 1, or `false` to leave it undefined.
#[derive(Clone, Debug)]
pub struct MacroValue(pub(crate) Kind);

macro_rules! macro_values {
    ($($kind:ident: $($ty:ty),*;)*) => {$($(
        impl From<$ty> for MacroValue {
            fn from(value: $ty) -> MacroValue {
                MacroValue(Kind::$kind(value.to_string()))
            }
        }
    )*)*};
}

macro_values! {
    Text: &str, String;
    Number: i32, u32, i64, u64, usize;
}

impl From<bool> for MacroValue {
    fn from(value: bool) -> MacroValue {
        MacroValue(Kind::Bool(value))
    }
}
