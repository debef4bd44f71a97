//! What is known of a shader as a whole.
//!
//! The [`Interface`] is what the source declares. It is recorded once, before any pass, so it is
//! the same at every optimisation level. The [`Usage`] is what the final code does, and is gathered
//! after the last pass. Both are plain data with no handles into the module, so they outlive it.
//! Passes and back ends read them, and the driver reports them in the records of `shaderkiln-info`.

mod dependence;
mod export;
mod interface;
mod layout;
mod record;
mod shape;
mod usage;

pub use dependence::Dependence;
pub use export::{Constant, Export, ExportedValue};
pub use interface::{Descriptor, Interface, PushConstants, RayData, SpecConstant, Varying};
pub use layout::{Dimension, Element, Field, Layout, Numeric, Shape};
pub use record::Declared;
pub use shaderkiln_info::{DescriptorKind, RayDataKind};
pub use usage::{Access, Behaviour, Resource, Usage};

use crate::spv::{Capability, ExecutionMode};
use crate::{Stage, Value};

/// Facts about a shader, held by value in its module so that a clone owns its own.
#[derive(Clone, Debug)]
pub struct ShaderInfo {
    /// Its pipeline stage.
    pub stage: Stage,
    /// The version of GLSL that it was written in, and whether that was the ES profile.
    pub source_version: Option<(u16, bool)>,
    /// If it was written in HLSL, its shader model: 660 for 6.6.
    pub shader_model: Option<u16>,
    /// For a stage with workgroups, their size: unsigned 32-bit constants or specialisation
    /// constants.
    pub workgroup_size: Option<[Value; 3]>,
    /// Every other execution mode, with its operands: literals, or constants for a mode that takes
    /// ids.
    pub modes: Vec<(ExecutionMode, Vec<Value>)>,
    /// Whether it uses the Vulkan memory model.
    pub vulkan_memory_model: bool,
    /// Whether it is linked to the stage before it, so that its inputs are no part of the
    /// pipeline's interface.
    pub has_linked_inputs: bool,
    /// Capabilities that a writer cannot work out from the code, or for which SPIR-V offers a
    /// choice.
    pub capabilities: Vec<Capability>,
    /// Where the source asks for capabilities, for the error if the target is too old for one.
    pub capability_places: Vec<(Capability, crate::source::Loc)>,
    /// SPIR-V extensions, likewise.
    pub extensions: Vec<String>,
    /// The constants and structs that the source shares with the program.
    pub exports: Vec<Export>,
    /// What the source declares; see [`Module::record_interface`](crate::Module::record_interface).
    pub interface: Interface,
    /// More about each of the interface's descriptors, which outlives their variables.
    pub declared: Vec<Declared>,
    /// What the code does, as of the last `gather_info`.
    pub usage: Usage,
    /// The memory that its variables take, once the scalar pipeline has placed them.
    #[cfg(feature = "native")]
    pub storage: crate::native::Storage,
}

impl ShaderInfo {
    /// The info of a shader that declares nothing.
    pub fn new(stage: Stage) -> ShaderInfo {
        ShaderInfo {
            stage,
            source_version: None,
            shader_model: None,
            workgroup_size: None,
            modes: Vec::new(),
            vulkan_memory_model: false,
            has_linked_inputs: false,
            capabilities: Vec::new(),
            capability_places: Vec::new(),
            extensions: Vec::new(),
            exports: Vec::new(),
            interface: Interface::default(),
            declared: Vec::new(),
            usage: Usage::default(),
            #[cfg(feature = "native")]
            storage: Default::default(),
        }
    }
}
