//! A stage's inputs and outputs. Each leaf of a parameter or a result is a variable of its own.

mod builtins;
mod declare;
mod place;
mod trace;
mod transfer;

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use shaderkiln_front::scope::Name;
use shaderkiln_front::tree::VarId;
use shaderkiln_ir::Traits;

pub(crate) use self::trace::Traces;
use crate::syntax::{Attribute, Modifiers};
use crate::types::Ty;

pub(crate) struct Varying {
    pub ty: Ty,
    kind: Kind,
}

enum Kind {
    /// One for each field.
    Struct(Vec<Rc<Varying>>),
    /// A variable, and the type that it has for one vertex.
    Whole(VarId, Ty),
    /// A run of the scalars of a built-in array.
    Run {
        variable: VarId,
        element: Ty,
        first: Cell<u32>,
    },
}

impl Varying {
    pub fn part(&self, index: usize) -> Option<Rc<Varying>> {
        match &self.kind {
            Kind::Struct(parts) => parts.get(index).cloned(),
            _ => None,
        }
    }
}

/// Where a varying is, and what it takes from the declarations around it.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub name: Name,
    pub is_output: bool,
    /// How many vertices or primitives each of its variables is an array of.
    pub count: Option<u32>,
    pub traits: Traits,
    pub modifiers: Modifiers,
    pub attributes: &'a [Attribute],
    pub semantic: Option<Name>,
}

/// A variable that takes locations.
struct Located {
    variable: VarId,
    semantic: String,
    stated: Option<u32>,
    is_target: bool,
    slots: u32,
}

#[derive(Default)]
pub(crate) struct Declarations {
    located: Vec<Located>,
    /// Each clip or cull distance, after its semantic's index, with the count of its site.
    distances: Vec<(u32, Rc<Varying>, Option<u32>)>,
    seen: FxHashSet<(bool, bool, String, u32)>,
}
