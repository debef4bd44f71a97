//! Compiles GLSL at build time, in pure Rust, and embeds the SPIR-V with what is known of it.
//!
//! ```
//! use shaderkiln::{Plain, Shader, include_shader};
//!
//! // As an expression. Paths start at the crate's Cargo.toml.
//! static MANDELBROT: Shader = include_shader!("examples/mandelbrot.comp");
//! let words: &'static [u32] = MANDELBROT.spirv();
//! assert_eq!(MANDELBROT.info().workgroup_size(), Some([8, 8, 1]));
//!
//! // As a module, which also has a type for each block.
//! include_shader!(mod tint = { source = "
//!     #version 450
//!     layout(set = 1, binding = 2) uniform Tint { vec3 colour; float weights[2]; } tint;
//!     layout(location = 0) out vec3 pixel;
//!     void main() { pixel = tint.colour * tint.weights[1]; }
//! " }, stage = "frag");
//!
//! let mut value = tint::Tint { colour: [1.0, 0.5, 0.0], ..Default::default() };
//! value.weights[1] = 0.25;
//! assert_eq!(value.as_bytes()[32..36], 0.25f32.to_ne_bytes());
//! assert_eq!((tint::bindings::TINT.set(), tint::bindings::TINT.binding()), (1, 2));
//! ```
//!
//! Start at [`include_shader!`]. The `shaderkiln-build` crate does the same from a build script.
//! This crate is `no_std`, and nothing of the compiler is linked into a program unless it asks for
//! hot reload.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | An AMD [`Target`]'s name, such as `gfx1100`, or the group `amd` or `amd-generic` | Each shader's machine code for that chip, with its statistics. |
//! | An NVIDIA [`Target`]'s name, such as `sm_90`, or the group `nvidia` | Each compute shader's PTX. |
//! | `wgpu` | Each shader's WGSL, with the slot of each resource. |
//! | `msl`, `hlsl` | Each shader's source for Metal, or for Direct3D 12, likewise. |
//! | `cpu` | Machine code for each compute shader, and IR for tests; the `compute` module, with a device that runs them; and the `testing` module. Needs `std`. |
//! | `compute` | The `compute` module, which runs compute shaders through CUDA, HIP or Vulkan. Needs `std`. |
//! | `ash` | The `ash` module, which turns shader info into that crate's structures. Needs `alloc`. |
//! | `wgpu-types` | The `wgpu` module, which does the same for that crate, and the `wgpu` feature. Needs `alloc`. |
//! | `hlsl-in`, `spirv-in`, `wgsl-in` | `.hlsl`, `.spv` or `.wgsl` files as sources. |
//! | `bytemuck` | `Pod` and `Zeroable` for every generated type. |
//! | `glam`, `mint` | What the options `vectors = "glam"` and `vectors = "mint"` need. |
//! | `half` | What `types = { float16_t = "half::f16" }` needs. |
//! | `serde` | What `derives = ["serde::Serialize", "serde::Deserialize"]` needs. |
//! | `hot-reload` | `Watcher`, which recompiles shaders as they are edited. Needs `std`. |
//! | `workspace` | Finding shader libraries among the dependencies by asking `cargo metadata`. |
#![no_std]

#[cfg(any(feature = "ash", feature = "wgpu-types"))]
extern crate alloc;
#[cfg(any(test, feature = "compute", feature = "cpu", feature = "hot-reload"))]
extern crate std;

#[macro_use]
mod field;
#[macro_use]
mod record;

mod address;
pub mod arrays;
#[cfg(feature = "ash")]
pub mod ash;
mod binary;
mod block;
#[cfg(any(feature = "compute", feature = "cpu"))]
pub mod compute;
mod formula;
mod generated;
#[cfg(feature = "glam")]
mod glam;
pub mod info;
#[cfg(feature = "mint")]
mod mint;
mod plain;
mod select;
#[cfg(feature = "serde")]
mod serde;
mod shader;
mod specialize;
#[cfg(feature = "cpu")]
pub mod testing;
#[cfg(feature = "hot-reload")]
mod watch;
#[cfg(feature = "wgpu-types")]
pub mod wgpu;

pub use address::Address;
pub use binary::{Binary, Statistics};
pub use block::{
    PushConstants, RuntimeArray, SpecEntry, Specialization, VertexAttribute, VertexLayout,
};
pub use field::{Bool, Converted, Padding, Strided};
#[doc(inline)]
pub use info::{Binding, ShaderInfo, Stage};
pub use plain::{Plain, zeroed};
pub use select::Gpu;
pub use shader::Shader;
#[doc(inline)]
pub use shaderkiln_info::Target;
pub use specialize::SpecValues;
#[cfg(feature = "hot-reload")]
pub use watch::{ReloadError, Watcher};

/// What generated code needs. It is no part of the public interface.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "bytemuck")]
    pub use ::bytemuck;
    pub use shaderkiln_macro::include_shader;

    pub use crate::generated::*;
    #[cfg(feature = "hot-reload")]
    pub use crate::watch::leak::shaders as leak_shaders;

    /// `__shaderkiln` in generated code. It is flat, as rustc pays for each part of a path.
    pub mod runtime {
        #[cfg(feature = "glam")]
        pub use ::glam;
        #[cfg(feature = "mint")]
        pub use ::mint;

        pub use crate::arrays::*;
        pub use crate::generated::*;
        pub use crate::*;
    }
}

/// Compiles a shader while the crate is built.
///
/// | Form | Gives |
/// | --- | --- |
/// | `include_shader!("blur.comp")` | a [`Shader`] |
/// | `include_shader!(["mesh.vert", "mesh.frag"])` | an array of them, checked and linked together |
/// | `include_shader!({ source = "…" }, stage = "comp")` | a [`Shader`] from text |
/// | `include_shader!(pub mod blur = "blur.comp")` | a module with `SHADER`, and types and constants to go with it |
/// | `include_shader!(pub mod mesh = ["mesh.vert", "mesh.frag"])` | likewise, with `VERT`, `FRAG` and `STAGES` |
/// | `include_shader! { mod a = "a.comp"; mod b = "b.comp"; }` | several modules, which share equal types |
///
/// Paths start at the calling crate's `Cargo.toml`. Editing a shader, anything that it includes, or
/// the manifest rebuilds the crate. A bad shader is a compile error that gives its file, line and
/// column.
///
/// Options follow the source, after commas. Those before `specialize` take their defaults from
/// `[package.metadata.shaderkiln]` and `[workspace.metadata.shaderkiln]`.
///
/// | Option | Default | Meaning |
/// | --- | --- | --- |
/// | `defines = { TAPS = 4, GAMMA = "2.2", FAST = true }` | none | Macros. `true` is 1; `false` is undefined. |
/// | `include_dirs = ["shaders/lib"]` | none | Where `#include` looks, after the including file's folder. |
/// | `target_env = "vulkan1.3"` | `"vulkan1.0"` | Up to `"vulkan1.4"`, or `"opengl"`. |
/// | `spirv_version = "spv1.4"` | the newest that the API must take | The version of SPIR-V. |
/// | `glsl_version = "450"` | none | Overrides `#version`. |
/// | `preamble = "…"` | none | Text to read right after `#version`. |
/// | `hlsl_flags = "-HV 2018"` | None | DXC's flags for reading HLSL. |
/// | `search_includers = true` | `false` | `#include "…"` also looks beside each file that led to it. |
/// | `optimize = "size"` | `"speed"` | Or `"none"`. |
/// | `fast_math = true` | `false` | Lets the optimiser change floating-point results that are not `precise`. |
/// | `nan_clamp = true` | `false` | `min`, `max` and `clamp` prefer a number to a NaN. |
/// | `invert_y = true` | `false` | Negates the position's Y. |
/// | `flip_y = true` | `false` | Negates it in WGSL, MSL and HLSL only, to draw what Vulkan draws. |
/// | `debug_info = true` | `false` | Keeps all names, lines and the source text in the SPIR-V. |
/// | `source_debug = "profile"` | `"none"` | Lets RenderDoc step through the source: `"full"`, `"no_text"`, or `"full"` only with debug assertions. |
/// | `strip = true` | `false` | Drops the names and unused declarations that run-time reflection of the SPIR-V needs. |
/// | `preserve_bindings = true` | `false` | Keeps unused resources, even with `strip`. |
/// | `strip_names = true` | `false` | Leaves no names at all, even unoptimised. |
/// | `auto_bind = true` | `false` | Gives a binding to each resource that has none. |
/// | `auto_locations = true` | `false` | Gives a location to each input and output that has none. |
/// | `default_set = 1` | 0 | The set of each resource that names none. |
/// | `binding_base = { texture = 8, ubo = 16 }` | none | Where the bindings of a kind of resource start. |
/// | `allow = "uninitialized"` | none | Named warnings not to give, with commas between them. |
/// | `warn = "divergent_sample"` | none | Named warnings to give besides the usual ones. |
/// | `warnings_as_errors = true` | `false` | Makes a warning fail the build. |
/// | `suppress_warnings = true` | `false` | Drops warnings. |
/// | `derives = ["serde::Serialize"]` | none | More derives for the generated structs. |
/// | `vectors = "glam"` | `"arrays"` | Or `"mint"`: the Rust types of vectors and matrices. |
/// | `exports = ["MAX_LIGHTS", "KIND_*"]` | none | Macros, structs and large constants to give Rust, besides the small constants. |
/// | `types = { Light = "crate::Light" }` | none | Rust types that stand for the shader's structs. The build checks each field. |
/// | `targets = ["gfx1100", "nvidia"]` | none | Makes it an error if one of these cannot run the shader. |
/// | `budget = { amd = { max_vgprs = 64, min_waves = 8, no_spills = true } }` | none | Makes heavier code an error. |
/// | `specialize = { TILE = 16 }` | none | New defaults for specialisation constants, which native code is fixed to. |
/// | `functions = ["brdf", "noise*"]` | none | Puts these in a module `functions`, for tests to call. Needs the `cpu` feature. |
/// | `header = "std430"` | none | Takes the source as a header: the module has its structs, under this layout, and its constants. |
/// | `vertex_buffers = { Instance = { inputs = ["tint"], per_instance = true } }` | none | Moves inputs from `Vertex` to structs of their own. |
/// | `vertex_formats = { tint = "unorm8x4" }` | none | Packed formats for vertex inputs. |
/// | `stage = "frag"` | by the file's extension | Or `#pragma shader_stage` in the source. |
/// | `entry_point = "fs_main"` | the only one | Chooses among those of a `.spv` or `.wgsl` file, as `stage` also does. |
/// | `patch = { vertices = 3, outer = [4, 4, 4], inner = [4] }` | none | Generates a tessellation control shader. |
/// | `variants = { SHADOWS = [false, true], TAPS = [4, 8] }` | none | Compiles every combination of these macros. |
/// | `exclude = [{ SHADOWS = false, TAPS = 8 }]` | none | Leaves out the variants that match. |
///
/// ```
/// shaderkiln::include_shader!(
///     mod fill = { source = "
///         #version 450
///         layout(local_size_x = WIDTH) in;
///         layout(binding = 0) buffer Cells { uint cells[]; };
///         void main() { cells[gl_GlobalInvocationID.x] = 1; }
///     " },
///     stage = "comp",
///     variants = { WIDTH = [32, 64] },
/// );
///
/// let shader = fill::Variant { width: fill::Width::V64 }.shader().unwrap();
/// assert_eq!(shader.info().workgroup_size(), Some([64, 1, 1]));
/// ```
#[macro_export]
// For the reason, see `settled` in the procedural macro.
#[collapse_debuginfo(no)]
macro_rules! include_shader {
    ($($arguments:tt)*) => {
        // `$crate` lets the generated code find this crate under any name.
        $crate::__private::include_shader! { $crate $($arguments)* }
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
