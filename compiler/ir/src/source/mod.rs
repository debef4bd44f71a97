//! Places in the source, and messages about them.
//!
//! Every token, tree node and instruction carries one 32-bit [`Loc`]. Only the [`SourceMap`] that
//! handed it out can say which file, line, `#include` and macro it stands for, so nothing is
//! computed for a shader that compiles cleanly.

mod diagnostic;
mod map;
mod suggest;
mod warning;

pub use diagnostic::{Diagnostic, Label, Remedy, Severity};
pub use map::{Expansion, FileId, FileText, Position, SourceMap};
pub use suggest::closest_name;
pub use warning::Warning;

/// The position of one token in a [`SourceMap`]: either a byte of a file, or a token that a macro
/// expanded to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc(pub u32);

impl Loc {
    /// No particular place. A diagnostic here is about the whole shader, and points at 1:1 of the
    /// main file.
    pub const NONE: Loc = Loc(0);

    /// Places from here up are no map's. A module's [debug tables](crate::debug) hand them out for
    /// inlined code.
    pub const FIRST_INLINED: Loc = Loc(7 << 29);

    /// Whether this is [`Loc::NONE`].
    pub fn is_none(self) -> bool {
        self.0 == 0
    }
}

/// A range of tokens, both ends included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// Where the first token starts.
    pub first: Loc,
    /// Where the last token starts; the renderer measures its length.
    pub last: Loc,
}

impl Span {
    /// The span of no particular place.
    pub const NONE: Span = Span {
        first: Loc::NONE,
        last: Loc::NONE,
    };

    /// The span from the start of this one to the end of `other`.
    pub fn to(self, other: impl Into<Span>) -> Span {
        Span {
            first: self.first,
            last: other.into().last,
        }
    }
}

impl From<Loc> for Span {
    fn from(loc: Loc) -> Span {
        Span {
            first: loc,
            last: loc,
        }
    }
}
