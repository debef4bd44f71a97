//! A compiled shader and its binaries.

use core::ffi::CStr;
use core::fmt;

use crate::ShaderInfo;

/// A compiled shader, as [`include_shader!`](crate::include_shader) and the `Builder` embed it.
#[derive(Clone, Copy)]
pub struct Shader {
    name: &'static str,
    spirv: &'static [u32],
    info: &'static ShaderInfo,
    /// How to compile it again; empty without hot reload.
    #[cfg_attr(not(feature = "hot-reload"), allow(dead_code))]
    pub(crate) recipe: &'static [u8],
}

impl Shader {
    #[doc(hidden)]
    pub const fn __new(
        name: &'static str,
        spirv: &'static [u32],
        info: &'static ShaderInfo,
        recipe: &'static [u8],
    ) -> Shader {
        Shader { name, spirv, info, recipe }
    }

    /// The path of its source as it was declared, for labels and messages.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Its SPIR-V, ready for `vkCreateShaderModule`.
    pub const fn spirv(&self) -> &'static [u32] {
        self.spirv
    }

    /// The name of its entry point.
    pub const fn entry_point(&self) -> &'static CStr {
        c"main"
    }

    /// What it declares and what it does.
    pub const fn info(&self) -> &'static ShaderInfo {
        self.info
    }

    /// Its code for `target`, if that was embedded. [`Target::Spirv`] always is, and in this version nothing else.
    pub const fn binary(&self, target: Target) -> Option<Binary> {
        match target {
            Target::Spirv => Some(Binary { target, bytes: crate::plain::bytes_of(self.spirv) }),
            _ => None,
        }
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Shader").field("name", &self.name).field("info", self.info).finish_non_exhaustive()
    }
}

/// A shader's code for one [`Target`].
#[derive(Clone, Copy)]
pub struct Binary {
    target: Target,
    bytes: &'static [u8],
}

impl Binary {
    /// What runs it.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The code. SPIR-V is 4-byte aligned and in the machine's byte order.
    pub const fn bytes(&self) -> &'static [u8] {
        self.bytes
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Binary").field("target", &self.target).field("size", &self.bytes.len()).finish()
    }
}

/// A kind of code. This version compiles to SPIR-V only.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Target {
    /// SPIR-V, for any Vulkan driver.
    Spirv,
    /// AMD's Vega 10.
    Gfx900,
    /// AMD's RDNA 2.
    Gfx1030,
    /// AMD's RDNA 3.
    Gfx1100,
    /// NVIDIA's Turing.
    Sm75,
    /// NVIDIA's Ampere.
    Sm86,
    /// NVIDIA's Hopper.
    Sm90,
    /// NVIDIA's Blackwell.
    Sm120,
    /// The processor that runs the program.
    Cpu,
    /// The `wgpu` crate.
    Wgpu,
}
