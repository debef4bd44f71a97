//! What a pipeline sees of a shader: its resources, its inputs and outputs, and its entry point.

mod attributes;
mod bindings;
mod bundles;
mod combined;
mod constant_buffers;
mod entry;
mod heaps;
mod image_formats;
mod inline_spirv;
mod modes;
mod reflect;
mod resources;
mod semantics;
mod specialisation;
mod varyings;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shaderkiln_front::tree::VarId;
use shaderkiln_ir::spv::{BuiltIn, StorageClass};

pub(crate) use self::resources::Resources;
pub(crate) use self::varyings::{Traces, Varying};
use crate::check::Val;
use crate::types::Ty;

/// What the entry point has declared.
#[derive(Default)]
pub(crate) struct Pipeline {
    /// For an editor, which checks functions whatever calls them.
    pub takes_any_stage: bool,
    /// What a geometry shader appends to.
    pub stream: Option<Rc<Varying>>,
    /// The arrays that a mesh shader fills.
    pub mesh_outputs: Vec<Val>,
    pub builtins: FxHashMap<(StorageClass, BuiltIn), (VarId, Ty)>,
    /// Whether each built-in that an attribute gives by its number is an input.
    pub stated_builtins: FxHashMap<u32, bool>,
    /// Payloads and hit attributes.
    pub specials: FxHashMap<(StorageClass, Ty), VarId>,
    pub traces: Traces,
    pub declared: varyings::Declarations,
}
