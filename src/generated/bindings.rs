//! The usual bindings, as `set0::B0` and so on. A generated module exports one of these under the
//! descriptor's name, as a constant of its own costs rustc six times as much at each edit.
#![allow(missing_docs, reason = "the generated module describes each")]

macro_rules! sets {
    ($($module:ident = $set:literal),*; $bindings:tt) => {
        $(sets!($module, $set, $bindings);)*
    };
    ($module:ident, $set:literal, [$($name:ident = $binding:literal),*]) => {
        pub mod $module {
            $(pub const $name: crate::Binding = crate::Binding::new($set, $binding);)*
        }
    };
}

sets!(set0 = 0, set1 = 1, set2 = 2, set3 = 3; [
    B0 = 0, B1 = 1, B2 = 2, B3 = 3, B4 = 4, B5 = 5, B6 = 6, B7 = 7, B8 = 8, B9 = 9, B10 = 10,
    B11 = 11, B12 = 12, B13 = 13, B14 = 14, B15 = 15
]);
