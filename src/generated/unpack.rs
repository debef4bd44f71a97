//! Makes a shader's info from two literals, as the value of a `static`.
//!
//! At every edit of a crate, rustc reads, resolves and hashes each expression in it again. But it
//! keeps the values of statics. So generated code holds the records packed, and this runs once,
//! inside rustc. `build-support/src/generate/pack.rs` writes the literals, and describes them.

use core::marker::PhantomData;

use crate::info::*;
use crate::record::Blank;
use crate::{Binary, Target};

/// Declares [`Facts`], which has an array for each type of list, and the [`Reader`] that fills them.
macro_rules! facts {
    ($($list:ident: $ty:ty,)*) => {
        /// A shader's info, what is known of its binaries, and the items of all their lists. Each
        /// parameter is the number of items of one type.
        #[allow(non_upper_case_globals, reason = "each is named after its array")]
        pub struct Facts<$(const $list: usize = 0),*> {
            info: ShaderInfo,
            $($list: [$ty; $list],)*
        }

        struct Reader<'a> {
            /// What is left of each literal.
            numbers: &'static [u8],
            text: &'static str,
            /// Every layout. One leads only to those before it.
            all_layouts: List<Layout>,
            $($list: Shelf<'a, $ty>,)*
        }

        #[allow(non_upper_case_globals)]
        impl<$(const $list: usize),*> Facts<$($list),*> {
            /// The value for the static `self`, whose records point into that static.
            pub const fn unpack(&'static self, numbers: &'static [u8], text: &'static str) -> Self {
                let mut draft = Self {
                    info: Blank::BLANK,
                    $($list: [Blank::BLANK; $list],)*
                };
                let reader = &mut Reader {
                    numbers,
                    text,
                    all_layouts: &self.layouts,
                    $($list: Shelf { draft: &mut draft.$list, used: 0, unused: &self.$list },)*
                };
                Of::<List<Layout>>::read(reader);
                let info = Of::<ShaderInfo>::read(reader);
                Of::<List<Binary>>::read(reader);
                draft.info = info;
                draft
            }

            /// The info.
            pub const fn info(&self) -> &ShaderInfo {
                &self.info
            }

            /// The binary at `index` among those of the shader, whose code is not packed.
            pub const fn binary(&self, index: usize, target: Target, code: &'static [u8]) -> Binary {
                self.binaries[index].with_code(target, code)
            }
        }
    };
}

shaderkiln_info::records!(for_lists facts);

/// One of the arrays of [`Facts`], which is filled from its start.
struct Shelf<'a, T: 'static> {
    /// The array that is being made, and how much of it has been given out.
    draft: &'a mut [T],
    used: usize,
    /// The rest of it as the static will have it. rustc allows pointing there, but not reading.
    unused: &'static [T],
}

// rustc interprets all this, and its time goes by the calls. So the usual paths make few.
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

impl Reader<'_> {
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
            const fn read($reader: &mut Reader) -> $ty {
                $body
            }
        }
    )*};
}

macro_rules! read_lists {
    ($($list:ident: $ty:ty,)*) => {
        read! {$(
            List<$ty> = |reader| {
                let length = number!(reader) as usize;
                if length == 0 {
                    return &[];
                }
                let (items, unused) = reader.$list.unused.split_at(length);
                let mut at = reader.$list.used;
                let end = at + length;
                reader.$list.unused = unused;
                reader.$list.used = end;
                while at < end {
                    reader.$list.draft[at] = Of::<$ty>::read(reader);
                    at += 1;
                }
                items

            };
        )*}
    };
}

shaderkiln_info::records!(for_lists read_lists);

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
    LayoutId = |reader| &reader.all_layouts[number!(reader) as usize];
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
    const fn read(reader: &mut Reader) -> Text {
        let (text, rest) = reader.text.split_at(number!(reader) as usize);
        reader.text = rest;
        text
    }
}

impl<A: Blank, B: Blank> Blank for (A, B) {
    const BLANK: Self = (A::BLANK, B::BLANK);
}

impl Blank for Binary {
    const BLANK: Self = Binary::__new(Target::Spirv, &[], &[], None, None, &[]);
}

impl Blank for LayoutId {
    const BLANK: Self = &Layout::BLANK;
}
