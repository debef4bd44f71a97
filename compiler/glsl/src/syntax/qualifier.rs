//! The qualifiers before a declaration.
//!
//! Each kind of declaration takes from a [`Qualifier`] what it understands, and refuses whatever is
//! left. So no table says which qualifier may go where, and none is ever ignored.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::tree::{Marks, Passing, Precision};
use shaderkiln_ir::source::{Loc, Span};
use shaderkiln_ir::spv::{Decoration, StorageClass};
use shaderkiln_ir::{Op, Qualifiers, Traits, Value};

use super::layout::Layout;
use crate::keywords::Heap;

/// The qualifiers that say how a value is interpolated.
pub(crate) const INTERPOLATION: Traits = Traits::FLAT
    .with(Traits::NO_PERSPECTIVE)
    .with(Traits::PER_VERTEX);

/// The qualifiers that say where.
pub(crate) const AUXILIARY: Traits = Traits::CENTROID.with(Traits::SAMPLE).with(Traits::PATCH);

#[derive(Clone)]
pub(crate) struct Qualifier {
    pub span: Span,
    pub count: u32,
    pub is_const: bool,
    /// `in` is `Input` and `out` is `Output`, on a parameter too.
    pub storage: Option<StorageClass>,
    /// `resourceheap` or `samplerheap`.
    pub heap: Option<Heap>,
    /// `inout`, or a way of passing that only SPIR-V intrinsics have.
    pub passing: Option<Passing>,
    pub smooth: bool,
    /// `perviewNV`.
    pub per_view: bool,
    /// `taskNV`.
    pub per_task: bool,
    pub traits: Traits,
    pub marks: Marks,
    pub precision: Precision,
    pub layout: Layout,
    pub decorations: Vec<(Decoration, Vec<Value>)>,
    pub instruction: Option<Op>,
}

impl Qualifier {
    /// No qualifiers, before the token at `first`.
    pub(crate) fn new(first: Loc) -> Qualifier {
        Qualifier {
            span: first.into(),
            count: 0,
            is_const: false,
            storage: None,
            heap: None,
            passing: None,
            smooth: false,
            per_view: false,
            per_task: false,
            traits: Traits::NONE,
            marks: Marks::NONE,
            precision: Precision::None,
            layout: Layout::default(),
            decorations: Vec::new(),
            instruction: None,
        }
    }

    pub(crate) fn is_present(&self) -> bool {
        self.count > 0
    }

    /// Removes and gives those of its traits that are in `wanted`.
    pub(crate) fn take_traits(&mut self, wanted: Traits) -> Traits {
        let taken = self.traits & wanted;
        self.traits = self.traits.without(wanted);
        taken
    }

    /// Removes and gives those of its marks that are in `wanted`.
    pub(crate) fn take_marks(&mut self, wanted: Marks) -> Marks {
        let taken = self.marks & wanted;
        self.marks = self.marks.without(wanted);
        taken
    }

    /// Removes what any variable or member may have, and gives it as the IR keeps it.
    pub(crate) fn take_common(&mut self, precision: Precision) -> Qualifiers {
        let relaxed = if precision == Precision::Medium {
            Traits::RELAXED
        } else {
            Traits::NONE
        };
        let traits = self.take_traits(Traits::PRECISE) | relaxed;
        Qualifiers {
            traits,
            decorations: std::mem::take(&mut self.decorations),
            ..Qualifiers::default()
        }
    }
}

/// Refuses any qualifier that `place` has not taken, but for its precision.
pub(crate) fn reject_rest(qualifier: &Qualifier, place: &str) -> Checked<()> {
    if !qualifier.is_present() {
        return Ok(());
    }
    qualifier.layout.reject_rest(place)?;
    let what = match flag_name(qualifier) {
        Some(word) => format!("`{word}`"),
        None if qualifier.is_const => "`const`".to_owned(),
        None if qualifier.smooth => "`smooth`".to_owned(),
        None if qualifier.heap.is_some() => "this storage qualifier".to_owned(),
        None if qualifier.per_view => "`perviewNV`".to_owned(),
        None if qualifier.per_task => "`taskNV`".to_owned(),
        None if qualifier.passing == Some(Passing::InOut) => "`inout`".to_owned(),
        None => match qualifier.storage {
            Some(StorageClass::Input) => "`in`".to_owned(),
            Some(StorageClass::Output) => "`out`".to_owned(),
            Some(StorageClass::Uniform) => "`uniform`".to_owned(),
            Some(_) => "this storage qualifier".to_owned(),
            None if qualifier.passing.is_some()
                || qualifier.instruction.is_some()
                || !qualifier.decorations.is_empty() =>
            {
                "this qualifier".to_owned()
            }
            None => return Ok(()),
        },
    };
    refuse!(qualifier.span, "{what} does not apply to {place}")
}

/// How GLSL spells the first of the qualifier's traits and marks.
fn flag_name(qualifier: &Qualifier) -> Option<String> {
    if qualifier.traits.0 == 0 && qualifier.marks.0 == 0 {
        return None;
    }
    let name = match Traits::NAMES.iter().find(|it| qualifier.traits.has(it.0)) {
        Some((_, name)) => name,
        None => &Marks::NAMES.iter().find(|it| qualifier.marks.has(it.0))?.1,
    };
    Some(name.replace('_', "").to_lowercase())
}

/// The memory qualifiers among `marks`, as the IR keeps them on a variable.
pub(crate) fn memory_traits(marks: Marks) -> Traits {
    let pairs = [
        (Marks::READONLY, Traits::READONLY),
        (Marks::WRITEONLY, Traits::WRITEONLY),
        (Marks::VOLATILE, Traits::VOLATILE | Traits::COHERENT),
        (Marks::RESTRICT, Traits::RESTRICT),
        (Marks::COHERENT | Marks::SCOPED, Traits::COHERENT),
    ];
    let mut traits = Traits::NONE;
    for &(mark, implied) in &pairs {
        if marks.has(mark) {
            traits |= implied;
        }
    }
    traits
}
