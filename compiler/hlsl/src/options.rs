//! What the front end is told besides the source.

use shaderkiln_front::export::Exports;
use shaderkiln_ir::spv::ExecutionMode;
use shaderkiln_ir::{Environment, Stage};

/// The front end's options.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The client API and SPIR-V version.
    pub target: Environment,
    /// Macros to define first, each a name (with its parameters, if any) and a body.
    pub defines: Vec<(String, String)>,
    /// The stage. Without one, the entry point's attributes must tell it.
    pub stage: Option<Stage>,
    /// The function to compile. Without one it is `main`, or else the only one of the stage that
    /// has a `[shader]` attribute.
    pub entry_point: Option<String>,
    /// The name by which a pipeline asks for it, unless that is the function's own.
    pub exported_name: Option<String>,
    /// Whether the language is that of 2018 and before, and not of 2021.
    pub is_2018: bool,
    /// Whether a number with no suffix is an `int` or a `float` at once, as in HLSL 202x.
    pub has_typed_literals: bool,
    /// The `x` of Shader Model 6.`x`, which only the predefined macros show. By default it is 6.
    pub shader_model: Option<u32>,
    /// Whether cutting a vector down without a cast gives no warning.
    pub allows_truncation: bool,
    /// Whether `half` and the minimum-precision types have 16 bits.
    pub has_16_bit_types: bool,
    /// Whether a matrix lies by rows unless it says otherwise.
    pub row_major: bool,
    /// How buffers are laid out.
    pub layout: Layout,
    /// What is added to register numbers. A later entry wins.
    pub shifts: Vec<Shift>,
    /// Whether a resource with no register starts looking for a binding at its class's shift.
    pub shifts_unregistered: bool,
    /// The set of a resource that names none.
    pub default_set: u32,
    /// The binding and set of `$Globals`.
    pub globals_binding: Option<(u32, u32)>,
    /// Those of the heaps of resources, of samplers and of counters.
    pub heap_bindings: [Option<(u32, u32)>; 3],
    /// Where each register goes. If there are any, every resource must be among them.
    pub bound_registers: Vec<BoundRegister>,
    /// Whether a matrix in a byte-address buffer lies by rows.
    pub has_legacy_matrix_order: bool,
    /// The mode that says what becomes of 32-bit denormals, if any does.
    pub denormals: Option<ExecutionMode>,
    /// The extensions of SPIR-V that may be used, or `KHR` for all of Khronos's. Empty for any.
    pub extensions: Vec<String>,
    /// Whether resources that the entry point does not reach are still declared.
    pub keeps_unused_resources: bool,
    /// Whether a storage image has no format unless it states one.
    pub unknown_image_formats: bool,
    /// Whether variables are decorated with their semantics and their types in HLSL.
    pub reflects: bool,
    /// Whether invocations that part must run together again as soon as they can.
    pub reconverges_maximally: bool,
    /// Whether the IR keeps what a debugger needs of the source.
    pub source_debug: bool,
    /// Which constants the module lists for the program, if any.
    pub exports: Option<Exports>,
    /// Whether each element of an array of resources is a variable, with a binding of its own.
    pub flattens_arrays: bool,
    /// Whether locations follow the alphabetical order of semantics.
    pub sorts_locations: bool,
    /// Whether the Y of an output `SV_Position` is negated.
    pub invert_y: bool,
    /// Whether a pixel shader's `SV_Position.w` is W, as in Direct3D, and not its reciprocal.
    pub direct3d_position_w: bool,
    /// Whether `SV_VertexID` counts from the draw's first vertex.
    pub relative_vertex_id: bool,
    /// Whether `SV_InstanceID` counts from the draw's first instance.
    pub relative_instance_id: bool,
}

impl Options {
    /// The `x` of Shader Model 6.`x`.
    pub(crate) fn minor_model(&self) -> u32 {
        self.shader_model.unwrap_or(6)
    }

    /// Whether the extension `name` is asked for by name.
    pub(crate) fn names_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|it| it == name)
    }

    /// Whether the SPIR-V may declare the extension `name`.
    pub fn allows_extension(&self, name: &str) -> bool {
        self.extensions.is_empty()
            || self.names_extension(name)
            || name.starts_with("SPV_KHR_") && self.names_extension("KHR")
    }

    pub(crate) fn is_header(&self) -> bool {
        self.exports.as_ref().is_some_and(|it| it.header.is_some())
    }
}

/// The binding that one register is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoundRegister {
    /// Its letter and its number.
    pub slot: (char, u32),
    /// Its space.
    pub space: u32,
    /// Its binding.
    pub binding: u32,
    /// The set of that.
    pub set: u32,
}

/// One of DXC's sets of rules for laying out buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Layout {
    /// `std140` and `std430`, but a vector may follow a scalar closely.
    #[default]
    Relaxed,
    /// That of Direct3D.
    DirectX,
    /// `std140` and `std430`.
    OpenGl,
    /// Everything is aligned as its scalars are.
    Scalar,
}

/// A number that is added to the registers of one class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shift {
    /// `b`, `s`, `t` or `u`.
    pub class: char,
    /// The register space, or `None` for all.
    pub space: Option<u32>,
    /// What is added.
    pub amount: u32,
}
