//! What is known of a shader as a whole.

use crate::spv::{Capability, ExecutionMode};
use crate::{Stage, Value};

/// Facts about a shader, held by value in its module so that a clone owns its own.
#[derive(Clone, Debug)]
pub struct ShaderInfo {
    /// Its pipeline stage.
    pub stage: Stage,
    /// The version of GLSL that it was written in, and whether that was the ES profile.
    pub source_version: Option<(u16, bool)>,
    /// For a stage with workgroups, their size: unsigned 32-bit constants or specialisation constants.
    pub workgroup_size: Option<[Value; 3]>,
    /// Every other execution mode, with its operands: literals, or constants for a mode that takes ids.
    pub modes: Vec<(ExecutionMode, Vec<Value>)>,
    /// Whether it uses the Vulkan memory model.
    pub vulkan_memory_model: bool,
    /// Capabilities that a writer cannot work out from the code, or for which SPIR-V offers a choice.
    pub capabilities: Vec<Capability>,
    /// SPIR-V extensions, likewise.
    pub extensions: Vec<String>,
}

impl ShaderInfo {
    /// The info of a shader that declares nothing.
    pub fn new(stage: Stage) -> ShaderInfo {
        ShaderInfo {
            stage,
            source_version: None,
            workgroup_size: None,
            modes: Vec::new(),
            vulkan_memory_model: false,
            capabilities: Vec::new(),
            extensions: Vec::new(),
        }
    }
}
