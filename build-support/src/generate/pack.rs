//! Packs a shader's info, and what is known of its binaries, into two literals, which
//! `shaderkiln`'s `unpack.rs` reads inside rustc.
//!
//! The layouts come first, then the info, and then the binaries. A record is its fields in order.
//! The characters of each text go into one literal, and all else into the other, as numbers in
//! LEB128:
//!
//! | Value | Numbers |
//! | --- | --- |
//! | A text | Its length |
//! | An option, or a record's `seldom` fields | 0; or 1, and the contents |
//! | A list | Its length, and its items |
//! | A layout | Its index |

use shaderkiln_compiler::info::*;

use super::literal;
use crate::compile::{CompiledBinary as Binary, CompiledStage};

type Text = String;

/// The arguments of `shaderkiln::__facts!`, after the name.
pub(super) fn pack(stage: &CompiledStage) -> String {
    let mut packer = Packer::default();
    stage.info.layouts.pack(&mut packer);
    stage.info.pack(&mut packer);
    let present = stage.binaries.iter().filter(|it| it.1.is_ok());
    packer.start_list(Binary::LIST, present.count());
    for (_, binary) in &stage.binaries {
        if let Ok(binary) = binary {
            binary.pack(&mut packer);
        }
    }
    let mut counts = &packer.counts[..];
    while let [others @ .., 0] = counts {
        counts = others;
    }
    let numbers = literal::bytes(&packer.numbers);
    let text = literal::string(&packer.text);
    format!("{counts:?}, {numbers}, {text}")
}

#[derive(Default)]
struct Packer {
    numbers: Vec<u8>,
    text: String,
    /// For each type, the items in all its lists.
    counts: [usize; List::End as usize],
}

impl Packer {
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.numbers.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.numbers.push(number as u8);
    }

    fn start_list(&mut self, list: List, length: usize) {
        self.counts[list as usize] += length;
        self.number(length as u64);
    }
}

/// An owned value of the compiler's that has a `'static` form.
trait Pack {
    fn pack(&self, packer: &mut Packer);

    /// Whether it is zero, false or empty.
    fn is_blank(&self) -> bool {
        false
    }
}

/// A type of which there are lists.
trait Item: Pack {
    const LIST: List;
}

macro_rules! lists {
    ($($list:ident: $ty:ty,)*) => {
        #[allow(non_camel_case_types, reason = "the table's names")]
        enum List { $($list,)* End }

        $(impl Item for $ty {
            const LIST: List = List::$list;
        })*
    };
}

shaderkiln_info::records!(for_lists lists);

macro_rules! pack_records {
    ($(
        $(#[$doc:meta])*
        $name:ident { $($(#[$first_doc:meta])* $first:ident: $first_type:ty,)* }
        $(seldom { $($(#[$seldom_doc:meta])* $seldom:ident: $seldom_type:ty,)* })?
        $(tools $ignored:tt)?;
    )*) => {$(
        impl Pack for $name {
            fn pack(&self, packer: &mut Packer) {
                $(self.$first.pack(packer);)*
                $(
                    let is_blank = $(self.$seldom.is_blank())&&*;
                    (!is_blank).pack(packer);
                    if !is_blank {
                        $(self.$seldom.pack(packer);)*
                    }
                )?
            }
        }
    )*};
}

shaderkiln_info::records!(pack_records);

macro_rules! pack_numbers {
    ($($ty:ty),*) => {$(
        impl Pack for $ty {
            fn pack(&self, packer: &mut Packer) {
                packer.number(*self as u64);
            }

            #[inline]
            fn is_blank(&self) -> bool {
                *self as u64 == 0
            }
        }
    )*};
}

pack_numbers!(bool, i32, u32, u64, usize);
pack_numbers!(DescriptorKind, ImageShape, RayDataKind);
pack_numbers!(ScalarKind, SlotKind, Stage);

impl Pack for Text {
    fn pack(&self, packer: &mut Packer) {
        self.len().pack(packer);
        packer.text += self;
    }
}

impl Pack for LayoutId {
    fn pack(&self, packer: &mut Packer) {
        self.0.pack(packer);
    }
}

/// All but its code.
impl Pack for Binary {
    fn pack(&self, packer: &mut Packer) {
        self.statistics.pack(packer);
        self.arguments.pack(packer);
        self.subgroup_size.pack(packer);
        self.slots.pack(packer);
    }
}

impl<T: Item> Pack for Vec<T> {
    fn pack(&self, packer: &mut Packer) {
        packer.start_list(T::LIST, self.len());
        for item in self {
            item.pack(packer);
        }
    }

    fn is_blank(&self) -> bool {
        self.is_empty()
    }
}

impl<T: Pack> Pack for [T; 3] {
    fn pack(&self, packer: &mut Packer) {
        for item in self {
            item.pack(packer);
        }
    }

    fn is_blank(&self) -> bool {
        self[0].is_blank() && self[1].is_blank() && self[2].is_blank()
    }
}

impl<T: Pack> Pack for Option<T> {
    fn pack(&self, packer: &mut Packer) {
        self.is_some().pack(packer);
        if let Some(value) = self {
            value.pack(packer);
        }
    }

    fn is_blank(&self) -> bool {
        self.is_none()
    }
}

impl<A: Pack, B: Pack> Pack for (A, B) {
    fn pack(&self, packer: &mut Packer) {
        self.0.pack(packer);
        self.1.pack(packer);
    }
}
