//! The encoding of cache entries and reload recipes: field by field, with numbers in LEB128.
//!
//! Nothing is derived, as a derive crate would slow every user's first build. The encoding has no
//! version of its own, because only the compiler that wrote a record reads it.

use shaderkiln_compiler::Target;
use shaderkiln_compiler::info::*;

use crate::compile::{Compiled, CompiledBinary, CompiledStage};
use crate::files::Probe;

/// A value that can be written as bytes and read back.
pub(crate) trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);

    /// Reads one value off the front of `input`.
    fn take(input: &mut &[u8]) -> Option<Self>;

    fn put_all(items: &[Self], out: &mut Vec<u8>) {
        for item in items {
            item.put(out);
        }
    }

    fn take_all(count: usize, input: &mut &[u8]) -> Option<Vec<Self>> {
        let mut items = Vec::new();
        for _ in 0..count {
            items.push(Self::take(input)?);
        }
        Some(items)
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.put(&mut bytes);
        bytes
    }
}

impl Wire for u64 {
    fn put(&self, out: &mut Vec<u8>) {
        let mut rest = *self;
        while rest >= 0x80 {
            out.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        out.push(rest as u8);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        let mut number = 0;
        let mut shift = 0;
        while let ([byte, rest @ ..], ..64) = (*input, shift) {
            *input = rest;
            number |= (*byte as u64 & 0x7f) << shift;
            if *byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
        None
    }
}

/// Numbers that go as a `u64`, each with the way there and the way back.
macro_rules! numbers {
    ($($ty:ty: |$value:ident| $there:expr, |$bits:ident| $back:expr;)*) => {$(
        impl Wire for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                let $value = *self;
                u64::put(&$there, out);
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                let $bits = u64::take(input)?;
                Some($back)
            }
        }
    )*};
}

impl Wire for u8 {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        input.split_off_first().copied()
    }

    // A binary is long, and a loop over its bytes is slow in a macro.
    fn put_all(items: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(items);
    }

    fn take_all(count: usize, input: &mut &[u8]) -> Option<Vec<u8>> {
        input.split_off(..count).map(<[u8]>::to_vec)
    }
}

numbers! {
    u32: |it| it as u64, |bits| bits as u32;
    i32: |it| it as u32 as u64, |bits| bits as i32;
    f64: |it| it.to_bits(), |bits| f64::from_bits(bits);
    // A recipe is written on the host and may be read on a target whose `usize` is narrower.
    usize: |it| it as u64, |bits| bits.try_into().ok()?;
}

#[cfg(feature = "hot-reload")]
numbers! { f32: |it| it.to_bits() as u64, |bits| f32::from_bits(bits as u32); }

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(u8::from(*self));
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(u8::take(input)? != 0)
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        out.extend_from_slice(self.as_bytes());
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        String::from_utf8(Vec::take(input)?).ok()
    }
}

impl<T: Wire, const N: usize> Wire for [T; N] {
    fn put(&self, out: &mut Vec<u8>) {
        T::put_all(self, out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        T::take_all(N, input)?.try_into().ok()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        T::put_all(self, out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        T::take_all(u32::take(input)? as usize, input)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        if let Some(value) = self {
            value.put(out);
        }
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(if bool::take(input)? {
            Some(T::take(input)?)
        } else {
            None
        })
    }
}

impl<T: Wire, E: Wire> Wire for Result<T, E> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_ok().put(out);
        match self {
            Ok(value) => value.put(out),
            Err(error) => error.put(out),
        }
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(if bool::take(input)? {
            Ok(T::take(input)?)
        } else {
            Err(E::take(input)?)
        })
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(input: &mut &[u8]) -> Option<Self> {
        Some((A::take(input)?, B::take(input)?))
    }
}

/// Enums without fields, each with all its values in the order of their discriminants.
macro_rules! choices {
    ($($ty:ty = $all:expr;)*) => {$(
        impl $crate::wire::Wire for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                (*self as u8).put(out);
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                $all.get(usize::from(u8::take(input)?)).copied()
            }
        }
    )*};
}

choices! {
    DescriptorKind = DescriptorKind::ALL;
    ImageShape = ImageShape::ALL;
    RayDataKind = RayDataKind::ALL;
    LayoutRules = LayoutRules::ALL;
    ScalarKind = ScalarKind::ALL;
    SlotKind = SlotKind::ALL;
    Stage = Stage::ALL;
    Target = [&[Target::Spirv], Target::ALL].concat();
}

#[cfg(feature = "hot-reload")]
pub(crate) use choices;

/// Structs, with all their fields: one that is left out does not compile.
macro_rules! records {
    ($($name:ident { $($field:tt)* })*) => {$(
        impl $crate::wire::Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $($crate::wire::Wire::put(&self.$field, out);)*
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: $crate::wire::Wire::take(input)?),* })
            }
        }
    )*};
}

#[allow(unused_imports, reason = "some sets of features have no other records")]
pub(crate) use records;

records! {
    Compiled { probes warnings stages }
    Probe { name hash }
    CompiledBinary { bytes statistics arguments subgroup_size slots }
    LayoutId { 0 }
}

#[cfg(not(feature = "cpu"))]
records! { CompiledStage { name spirv info binaries } }

#[cfg(feature = "cpu")]
mod callables {
    use shaderkiln_compiler::callable::{Callable, Callables, Parameter, ValueType};

    use super::CompiledStage;

    records! {
        CompiledStage { name spirv info binaries callables }
        Callables { functions structs }
        Callable { name parameters result code }
        Parameter { name type_name ty is_read is_written }
        ValueType { element lengths }
    }
}

/// The same for the compiler's table of records.
macro_rules! info_records {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$first_doc:meta])* $first:ident: $first_type:ty,)* }
        $($group:ident { $($(#[$more_doc:meta])* $more:ident: $more_type:ty,)* })*;
    )*) => {$(
        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$first.put(out);)*
                $($(self.$more.put(out);)*)*
            }

            fn take(input: &mut &[u8]) -> Option<Self> {
                $(let $first = Wire::take(input)?;)*
                $($(let $more = Wire::take(input)?;)*)*
                Some($name::__new($($first,)* $($($more,)*)*))
            }
        }
    )*};
}

shaderkiln_info::records!(info_records);
shaderkiln_info::records!(for_tools info_records);
