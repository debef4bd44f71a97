//! Runs a compute shader on whatever the machine has: CUDA, HIP, Vulkan or the CPU.
//!
//! ```
//! use shaderkiln::compute::Device;
//!
//! shaderkiln::include_shader!(mod scale = { source = "
//!     #version 450
//!     layout(local_size_x = 4) in;
//!     layout(push_constant) uniform Gain { float gain; };
//!     layout(binding = 0) buffer Data { float values[]; };
//!     void main() { values[gl_GlobalInvocationID.x] *= gain; }
//! " }, stage = "comp");
//!
//! let device = Device::best_for(&[&scale::SHADER])?;
//! let data = device.buffer(&[1.0f32, 2.0, 3.0, 4.0])?;
//! let kernel = device.kernel(&scale::SHADER)?;
//! kernel.call().bind(scale::bindings::DATA, &data).push(&scale::Gain { gain: 0.5 }).dispatch([1, 1, 1])?;
//! assert_eq!(data.to_vec::<f32>()?, [0.5, 1.0, 1.5, 2.0]);
//! # Ok::<(), shaderkiln::compute::Error>(())
//! ```
//!
//! The `compute` feature brings the three drivers, each loaded when it is first needed. CUDA and
//! HIP also need a target's feature. The `cpu` feature brings the CPU.
//!
//! Every call waits for its work. A buffer reference can hold any address, so on a GPU a shader
//! that has one needs the unsafe [`Call::dispatch_with_addresses`]. A bad index into a buffer stays
//! in that buffer, but only the CPU reports it.

mod buffer;
#[cfg(feature = "cpu")]
mod cpu;
mod device;
mod kernel;
#[cfg(all(feature = "compute", target_pointer_width = "64"))]
mod native;
#[cfg(feature = "compute")]
mod vulkan;

use std::fmt;
use std::string::String;

pub use buffer::{Buffer, Contents};
pub use device::{Adapter, Api, Device};
pub use kernel::{Call, Kernel};

use crate::{Binary, Shader};

/// What went wrong: the driver's call that failed, a misuse, or on the CPU a fault with its line of
/// GLSL.
///
/// `Debug` prints the same text as `Display`, so `main` can return it.
#[derive(Clone)]
pub struct Error(pub(crate) String);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;

/// A buffer or a kernel, as its backend knows it.
type Handle = u64;

/// An open device. The public types have checked every range and binding, and give back each handle
/// once.
trait Backend: Send {
    /// A buffer of zeros, and its device address if it has one.
    fn allocate(&mut self, size: usize) -> Result<(Handle, Option<u64>)>;
    fn free(&mut self, buffer: Handle);
    fn write(&mut self, buffer: Handle, offset: usize, bytes: &[u8]) -> Result<()>;
    fn read(&mut self, buffer: Handle, offset: usize, bytes: &mut [u8]) -> Result<()>;
    fn load(&mut self, shader: &Shader, binary: Binary) -> Result<Handle>;
    fn unload(&mut self, kernel: Handle);
    fn why_interpreted(&self, _kernel: Handle) -> Option<String> {
        None
    }
    fn dispatch(&mut self, work: &Work<'_>) -> Result<()>;
}

/// One dispatch.
#[cfg_attr(not(feature = "compute"), allow(dead_code))]
struct Work<'a> {
    kernel: Handle,
    shader: &'a Shader,
    binary: Binary,
    buffers: &'a [Bound],
    /// From offset 0 to the end of the shader's range.
    push_constants: &'a [u8],
    /// None is zero.
    workgroups: [u32; 3],
}

/// The buffer at one descriptor.
#[derive(Clone, Copy, Debug)]
struct Bound {
    set: u32,
    binding: u32,
    element: u32,
    buffer: Handle,
    #[cfg_attr(not(feature = "compute"), allow(dead_code))]
    size: usize,
}
