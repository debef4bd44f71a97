//! Makes a shader's info from two literals, as the value of a `static`.
//!
//! At every edit of a crate, rustc reads, resolves and hashes each expression in it again. But it
//! keeps the values of statics. So generated code holds the records packed, and this runs once,
//! inside rustc. `build-support/src/generate/pack.rs` writes the literals, and describes them.
#![allow(non_upper_case_globals, reason = "a list's length has the list's name")]

use core::marker::PhantomData;
use core::ptr;

use crate::info::*;
use crate::record::Blank;
use crate::{Binary, Target};

struct Reader {
    /// What is left of them.
    numbers: &'static [u8],
    /// All of a string.
    text: &'static [u8],
    /// Where its next piece starts, which is between two characters.
    text_start: usize,
    lists: Lists,
}

// rustc interprets all this, and its time goes by the calls, of which a method such as
// `str::split_at` makes dozens. So the usual paths call little.
macro_rules! number {
    ($reader:ident) => {
        match $reader.numbers {
            [byte @ 0..0x80, rest @ ..] => {
                $reader.numbers = rest;
                *byte as u64
            }
            _ => $reader.long_number(),
        }
    };
}

impl Reader {
    #[inline]
    const fn long_number(&mut self) -> u64 {
        let [low, rest @ ..] = self.numbers else {
            panic!("the numbers end too soon");
        };
        self.numbers = rest;
        (*low as u64 & 0x7f) | number!(self) << 7
    }
}

/// `Of::<T>::read` reads a `T`. It stands in for a trait, whose methods cannot be `const`.
struct Of<T>(PhantomData<T>);

/// Gives each type its `read`. They are inline so that no machine code is made of them.
macro_rules! read {
    ($($ty:ty = |$reader:ident| $body:expr;)*) => {$(
        impl Of<$ty> {
            #[inline]
            #[allow(dead_code, reason = "binaries are in no record")]
            const fn read($reader: &mut Reader) -> $ty {
                $body
            }
        }
    )*};
}

macro_rules! facts {
    ($($list:ident: $ty:ty,)*) => {
        /// A shader's info, with the items of all its lists. Each parameter counts those of a type.
        pub struct Facts<$(const $list: usize = 0),*> {
            /// The root of the rest.
            pub info: ShaderInfo,
            $($list: [$ty; $list],)*
        }

        /// Where those items will be.
        #[allow(dead_code, reason = "binaries are in no record")]
        struct Lists {
            $($list: &'static [$ty],)*
        }

        impl<$(const $list: usize),*> Facts<$($list),*> {
            /// The value of the static `self`, which is only pointed into and never read.
            pub const fn unpack(&'static self, numbers: &'static [u8], text: &'static str) -> Self {
                let lists = Lists { $($list: &self.$list,)* };
                let reader = &mut Reader { numbers, text: text.as_bytes(), text_start: 0, lists };
                Facts {
                    info: Of::<ShaderInfo>::read(reader),
                    $($list: {
                        let mut items = [<$ty>::BLANK; $list];
                        let mut index = 0;
                        while index < $list {
                            items[index] = Of::<$ty>::read(reader);
                            index += 1;
                        }
                        items
                    },)*
                }
            }

            /// The binary at `index` among those of the shader, whose code is not packed.
            pub const fn binary(&self, index: usize, target: Target, code: &'static [u8]) -> Binary {
                self.binaries[index].with_code(target, code)
            }
        }

        read! {$(
            List<$ty> = |reader| match number!(reader) as usize {
                0 => &[],
                length => reader.lists.$list.split_at(number!(reader) as usize).1.split_at(length).0,
            };
        )*}
    };
}

shaderkiln_info::records!(for_lists facts);

macro_rules! read_records {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$first_doc:meta])* $first:ident: $first_type:ty,)* }
        $(seldom { $($(#[$seldom_doc:meta])* $seldom:ident: $seldom_type:ty,)* })?
        $(tools $ignored:tt)?;
    )*) => {read! {$(
        $name = |reader| {
            #[allow(unused_mut, clippy::needless_update, reason = "not all have both groups")]
            let mut record = $name { $($first: Of::<$first_type>::read(reader),)* ..$name::BLANK };
            $(if number!(reader) != 0 {
                $(record.$seldom = Of::<$seldom_type>::read(reader);)*
            })?
            record
        };
    )*}};
}

shaderkiln_info::records!(read_records);

macro_rules! read_options {
    ($($ty:ty),*) => {read! {$(
        Option<$ty> = |reader| match number!(reader) {
            0 => None,
            _ => Some(Of::<$ty>::read(reader)),
        };
    )*}};
}

read_options!(
    i32, u32, [u32; 3], Arguments, Binding, Image, LayoutId, PushRange, SpecFigure
);

macro_rules! read_enums {
    ($($name:ident),*) => {$(
        read! { $name = |reader| $name::ALL[number!(reader) as usize]; }

        impl Blank for $name {
            const BLANK: Self = $name::ALL[0];
        }
    )*};
}

read_enums!(
    DescriptorKind,
    ImageShape,
    RayDataKind,
    ScalarKind,
    SlotKind,
    Stage
);

read! {
    bool = |reader| number!(reader) != 0;
    i32 = |reader| number!(reader) as i32;
    u32 = |reader| number!(reader) as u32;
    u64 = |reader| number!(reader);
    LayoutId = |reader| &reader.lists.layouts[number!(reader) as usize];
    (u32, u32) = |reader| (number!(reader) as u32, number!(reader) as u32);
    (Text, u32) = |reader| (Of::<Text>::read(reader), number!(reader) as u32);
    [u32; 3] = |reader| [number!(reader) as u32, number!(reader) as u32, number!(reader) as u32];
    [Option<SpecFigure>; 3] = |reader| [
        Of::<Option<SpecFigure>>::read(reader),
        Of::<Option<SpecFigure>>::read(reader),
        Of::<Option<SpecFigure>>::read(reader),
    ];
    Binary = |reader| Binary::__new(
        Target::Spirv,
        &[],
        Of::<List<(Text, u32)>>::read(reader),
        Of::<Option<Arguments>>::read(reader),
        Of::<Option<u32>>::read(reader),
        Of::<List<Slot>>::read(reader),
    );
}

impl Of<Text> {
    #[inline]
    #[allow(unsafe_code)]
    const fn read(reader: &mut Reader) -> Text {
        let length = number!(reader) as usize;
        let start = reader.text_start;
        let end = start + length;
        // The generator ends the string with a character that is in no text.
        assert!(end >= start && !matches!(reader.text[end], 0x80..0xc0));
        reader.text_start = end;
        let first = (reader.text as *const [u8] as *const u8).wrapping_add(start);
        // SAFETY: both ends are within a string, and between its characters.
        unsafe { &*(ptr::slice_from_raw_parts(first, length) as *const str) }
    }
}

impl Blank for Binary {
    const BLANK: Self = Binary::__new(Target::Spirv, &[], &[], None, None, &[]);
}

impl Blank for LayoutId {
    const BLANK: Self = &Layout::BLANK;
}
