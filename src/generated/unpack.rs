//! Makes a shader's info from two literals, as the value of a `static`.
//!
//! At every edit of a crate, rustc reads, resolves and hashes each expression in it again. But it
//! keeps the values of statics. So generated code holds the records packed, and this runs once,
//! inside rustc. `build-support/src/generate/pack.rs` writes the literals, and describes them.
#![allow(unsafe_code, reason = "see `room`")]

use core::marker::PhantomData;
use core::ptr;

use super::room::{Room, Word};
use crate::info::*;
use crate::record::Blank;
use crate::{Binary, Target};

/// A shader's info, and what is known of its binaries, in `WORDS` words.
///
/// Its parts have no types here, as each user's module would repeat the debug information of them
/// all, and rustc would take each of their lengths for a constant to check.
pub struct Facts<const WORDS: usize>([Word; WORDS]);

/// What [`Facts`] start with.
#[derive(Clone, Copy)]
struct Root {
    info: ShaderInfo,
    binaries: List<Binary>,
}

impl<const WORDS: usize> Facts<WORDS> {
    /// # Safety
    ///
    /// The result must be the value of the static `self`.
    pub const unsafe fn unpack(&'static self, numbers: &'static [u8], text: &'static str) -> Self {
        let mut draft = [Word::EMPTY; WORDS];
        let mut reader = Reader {
            numbers,
            text: text.as_bytes(),
            text_start: 0,
            // SAFETY: the caller's promise. The reader only stores what the room gives it.
            room: unsafe { Room::new(&raw mut draft, &raw const self.0) },
            layouts: &[],
        };
        reader.root();
        Facts(draft)
    }

    const fn root(&self) -> &Root {
        // SAFETY: `unpack` has put one there.
        unsafe { &*(&raw const self.0 as *const Root) }
    }

    /// The info.
    pub const fn info(&self) -> &ShaderInfo {
        &self.root().info
    }

    /// The binary at `index` among those of the shader, whose code is not packed.
    pub const fn binary(&self, index: usize, target: Target, code: &'static [u8]) -> Binary {
        self.root().binaries[index].with_code(target, code)
    }
}

struct Reader {
    /// What is left of them.
    numbers: &'static [u8],
    /// All of a string.
    text: &'static [u8],
    /// Where its next piece starts, which is between two characters.
    text_start: usize,
    room: Room,
    /// Those that have been read.
    layouts: List<Layout>,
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
    const fn root(&mut self) {
        let mut root = self.room.shelf(1);
        // Each layout may lead to those before it.
        let count = number!(self) as u32;
        if count > 0 {
            let mut layouts = self.room.shelf(count);
            while self.layouts.len() < count as usize {
                layouts.push(Of::<Layout>::read(self));
                self.layouts = layouts.items();
            }
        }
        root.push(Root {
            info: Of::<ShaderInfo>::read(self),
            binaries: Of::<List<Binary>>::read(self),
        });
    }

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
            #[allow(dead_code, reason = "the list of layouts has a reader of its own")]
            const fn read($reader: &mut Reader) -> $ty {
                $body
            }
        }
    )*};
}

macro_rules! read_lists {
    ($($list:ident: $ty:ty,)*) => {
        /// The size of [`Facts`] whose lists have these `counts` of items of each type.
        pub const fn words<const N: usize>(counts: [usize; N]) -> usize {
            const SIZES: &[usize] = &[$(Word::count::<$ty>()),*];
            let mut words = const { Word::count::<Root>() };
            let mut index = 0;
            while index < N {
                words += counts[index] * SIZES[index];
                index += 1;
            }
            words
        }

        read! {$(
            List<$ty> = |reader| {
                let mut left = number!(reader) as u32;
                if left == 0 {
                    return &[];
                }
                let mut shelf = reader.room.shelf(left);
                while left > 0 {
                    shelf.push(Of::<$ty>::read(reader));
                    left -= 1;
                }
                shelf.items()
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
    LayoutId = |reader| &reader.layouts[number!(reader) as usize];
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
        let length = number!(reader) as usize;
        let start = reader.text_start;
        let end = start + length;
        // The generator ends the string with a character that is in no text.
        assert!(end >= start && !matches!(reader.text[end], 0x80..0xc0));
        reader.text_start = end;
        let first = &raw const reader.text[start];
        // SAFETY: both ends are within a string, and between its characters.
        unsafe { &*(ptr::slice_from_raw_parts(first, length) as *const str) }
    }
}

impl Blank for LayoutId {
    const BLANK: Self = &Layout::BLANK;
}
