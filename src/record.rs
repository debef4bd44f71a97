//! The shape that all of this crate's read-only data takes.

/// Declares a struct with private fields, so that more can be added, a `const` accessor for each,
/// and a hidden constructor for generated code.
macro_rules! record {
    (
        $(#[$doc:meta])*
        $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub struct $name {
            $(pub(crate) $field: $ty,)*
        }

        impl $crate::record::Blank for $name {
            const BLANK: Self = Self { $($field: $crate::record::Blank::BLANK),* };
        }

        impl $name {
            #[doc(hidden)]
            #[allow(clippy::too_many_arguments, reason = "only generated code calls it")]
            pub const fn __new($($field: $ty),*) -> Self {
                Self { $($field),* }
            }

            $(
                $(#[$field_doc])*
                pub const fn $field(&self) -> $ty {
                    self.$field
                }
            )*
        }
    };
}

/// `Default`, which is not `const`.
pub(crate) trait Blank {
    const BLANK: Self;
}

macro_rules! blanks {
    ($($ty:ty = $value:expr),*) => {$(
        impl Blank for $ty {
            const BLANK: Self = $value;
        }
    )*};
}

blanks!(bool = false, i32 = 0, u32 = 0, u64 = 0, &str = "");

impl<T> Blank for Option<T> {
    const BLANK: Self = None;
}

impl<T> Blank for &[T] {
    const BLANK: Self = &[];
}

impl<T: Blank, const N: usize> Blank for [T; N] {
    const BLANK: Self = [T::BLANK; N];
}
