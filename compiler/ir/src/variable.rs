//! Variables and their qualifiers.

use crate::Value;
use crate::debug::SourceVariableId;
use crate::lean::Name;
use crate::spv::{BuiltIn, Decoration, ImageFormat};

handle! {
    /// A [`Variable`]'s entry in its module.
    VariableId
}

/// What the source says of a variable. Its type and storage class are those of the pointer that its
/// [`Op::Variable`](crate::Op::Variable) yields. Copies of a local share one entry.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Variable {
    /// Its name in the source; empty for a temporary, or for a block with no instance name.
    pub name: Name,
    /// Its qualifiers.
    pub qualifiers: Qualifiers,
    /// A constant or specialisation constant that a global starts with. Locals have none.
    pub initializer: Option<Value>,
    /// With debug information, what a local or `Private` variable is in the source.
    pub source: Option<SourceVariableId>,
}

bit_set! {
    /// The qualifiers that take no value.
    pub Traits(u32) {
        /// Not interpolated.
        FLAT = 0,
        /// Interpolated linearly in screen space.
        NO_PERSPECTIVE = 1,
        /// Interpolated within the covered area.
        CENTROID = 2,
        /// Interpolated at each sample.
        SAMPLE = 3,
        /// One for each patch.
        PATCH = 4,
        /// One for each primitive of a mesh.
        PER_PRIMITIVE = 5,
        /// A fragment input that holds each vertex's value.
        PER_VERTEX = 6,
        /// Computed alike in every shader that computes it from the same expression.
        INVARIANT = 7,
        /// What is stored here is computed exactly as written.
        PRECISE = 8,
        /// `mediump` or `lowp`.
        RELAXED = 9,
        /// Never written through this variable; another may alias it.
        READONLY = 10,
        /// Never read through this variable.
        WRITEONLY = 11,
        /// Accesses are visible to other invocations.
        COHERENT = 12,
        /// May change at any time.
        VOLATILE = 13,
        /// No other variable reaches its memory.
        RESTRICT = 14,
        /// An array of descriptors that has no binding, because it is a view of a whole descriptor
        /// heap. An `ArrayStride` among its decorations gives the bytes between its elements.
        HEAP = 15,
        /// An image that is the current tile of an attachment. SPIR-V gives it a storage class of
        /// its own.
        TILE_ATTACHMENT = 16,
        /// With `HEAP`: a view of the heap of samplers, whatever its elements are.
        SAMPLER_HEAP = 17,
        /// A texel buffer that the source calls a sampler, which in Vulkan changes only its name.
        SAMPLER_BUFFER = 18,
    }
}

/// Everything that qualifies a variable or a member. A pass that derives one variable from another
/// copies it whole.
#[derive(Clone, PartialEq, Debug, Default)]
pub struct Qualifiers {
    /// The qualifiers that take no value.
    pub traits: Traits,
    /// The built-in variable that this is.
    pub builtin: Option<BuiltIn>,
    /// The descriptor set.
    pub set: Option<u32>,
    /// The binding within the set.
    pub binding: Option<u32>,
    /// The first location. A block has one on the variable or on every member, never on both.
    pub location: Option<u32>,
    /// The first component within the location.
    pub component: Option<u32>,
    /// A fragment output's index for dual-source blending.
    pub index: Option<u32>,
    /// The input attachment that a subpass input reads.
    pub input_attachment: Option<u32>,
    /// A storage image's format.
    pub format: Option<ImageFormat>,
    /// Further decorations, such as those for transform feedback, with their operands: literals,
    /// strings and constants. A pass leaves an input or output that has any where it is.
    pub decorations: Vec<(Decoration, Vec<Value>)>,
}
