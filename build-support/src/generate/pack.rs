//! Packs a shader's info, and what is known of its binaries, into two literals, which
//! `shaderkiln`'s `unpack.rs` reads inside rustc.
//!
//! The info comes first, and then the items of all the lists, type by type. A record is its fields
//! in order. The characters of each text go into one literal, which ends in a full stop, and all else into the other, as
//! numbers in LEB128:
//!
//! | Value | Numbers |
//! | --- | --- |
//! | A text | Its length |
//! | An option, or a record's `seldom` fields | 0; or 1, and the contents |
//! | A list | Its length; and unless that is 0, where it starts among the items of its type |
//! | A layout | Where it is among them |

use std::mem;

use shaderkiln_compiler::info::*;

use super::literal;
use crate::compile::{CompiledBinary as Binary, CompiledStage};

type Text = String;

/// What the run-time crate's `Facts` is made from, as Rust.
#[derive(Hash)]
pub(super) struct Packed {
    /// The parameters of that type.
    pub counts: String,
    /// The arguments of its `unpack`.
    pub literals: String,
    /// How many items the lists have in all.
    pub items: usize,
}

pub(super) fn pack(stage: &CompiledStage) -> Packed {
    let mut packer = Packer {
        info: &stage.info,
        out: Section::default(),
        lists: Default::default(),
        places: vec![None; stage.info.layouts.len()],
    };
    stage.info.pack(&mut packer);
    for (_, binary) in &stage.binaries {
        if let Ok(binary) = binary {
            let outer = mem::take(&mut packer.out);
            binary.pack(&mut packer);
            packer.store(Binary::LIST, 1, outer);
        }
    }
    let mut all = packer.out;
    let mut counts = String::new();
    // The counts at the end are 0 unless they are given.
    let mut needed = 0;
    for list in &packer.lists {
        all.append(list, list.count);
        counts += &format!("{}, ", list.count);
        if list.count > 0 {
            needed = counts.len();
        }
    }
    counts.truncate(needed);
    all.text.push('.');
    let numbers = literal::bytes(&all.numbers);
    Packed {
        counts,
        literals: format!("{numbers}, {}", literal::string(&all.text)),
        items: all.count,
    }
}

/// A stretch of both literals.
#[derive(Default)]
struct Section {
    numbers: Vec<u8>,
    text: String,
    /// The items in it.
    count: usize,
}

impl Section {
    fn append(&mut self, other: &Section, count: usize) {
        self.numbers.extend_from_slice(&other.numbers);
        self.text += &other.text;
        self.count += count;
    }
}

struct Packer<'a> {
    info: &'a ShaderInfo,
    /// What is being written.
    out: Section,
    lists: [Section; List::End as usize],
    /// For each of the shader's layouts, where it is in its list once something has led to it.
    places: Vec<Option<usize>>,
}

impl Packer<'_> {
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.out.numbers.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.out.numbers.push(number as u8);
    }

    /// Moves the `count` items that have been written to `list`, and goes on with `outer`. Gives
    /// the place of the first.
    fn store(&mut self, list: List, count: usize, outer: Section) -> usize {
        let list = &mut self.lists[list as usize];
        list.append(&mem::replace(&mut self.out, outer), count);
        list.count - count
    }
}

/// An owned value of the compiler's that has a `'static` form.
trait Pack {
    fn pack(&self, packer: &mut Packer<'_>);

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
            fn pack(&self, packer: &mut Packer<'_>) {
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
            fn pack(&self, packer: &mut Packer<'_>) {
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
    fn pack(&self, packer: &mut Packer<'_>) {
        self.len().pack(packer);
        packer.out.text += self;
    }
}

impl Pack for LayoutId {
    fn pack(&self, packer: &mut Packer<'_>) {
        let place = packer.places[self.0].unwrap_or_else(|| {
            let outer = mem::take(&mut packer.out);
            packer.info.layout(*self).pack(packer);
            packer.store(Layout::LIST, 1, outer)
        });
        packer.places[self.0] = Some(place);
        place.pack(packer);
    }
}

/// All but its code.
impl Pack for Binary {
    fn pack(&self, packer: &mut Packer<'_>) {
        self.statistics.pack(packer);
        self.arguments.pack(packer);
        self.subgroup_size.pack(packer);
        self.slots.pack(packer);
    }
}

impl<T: Item> Pack for Vec<T> {
    fn pack(&self, packer: &mut Packer<'_>) {
        self.len().pack(packer);
        if !self.is_empty() {
            let outer = mem::take(&mut packer.out);
            for item in self {
                item.pack(packer);
            }
            packer.store(T::LIST, self.len(), outer).pack(packer);
        }
    }

    fn is_blank(&self) -> bool {
        self.is_empty()
    }
}

impl<T: Pack> Pack for [T; 3] {
    fn pack(&self, packer: &mut Packer<'_>) {
        for item in self {
            item.pack(packer);
        }
    }

    fn is_blank(&self) -> bool {
        self[0].is_blank() && self[1].is_blank() && self[2].is_blank()
    }
}

impl<T: Pack> Pack for Option<T> {
    fn pack(&self, packer: &mut Packer<'_>) {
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
    fn pack(&self, packer: &mut Packer<'_>) {
        self.0.pack(packer);
        self.1.pack(packer);
    }
}
