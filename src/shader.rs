//! A compiled shader.

use core::ffi::CStr;
use core::fmt;

use crate::{Binary, ShaderInfo, Target};

/// A compiled shader, as [`include_shader!`](crate::include_shader) and the `Builder` embed it.
#[derive(Clone, Copy)]
pub struct Shader {
    name: &'static str,
    spirv: &'static [u32],
    info: &'static ShaderInfo,
    /// Those besides the SPIR-V.
    binaries: &'static [Binary],
    /// The targets whose features are on and that cannot run it, with the reasons.
    missing: &'static [(Target, &'static str)],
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
        Shader {
            name,
            spirv,
            info,
            binaries: &[],
            missing: &[],
            recipe,
        }
    }

    #[doc(hidden)]
    pub const fn __with(
        self,
        binaries: &'static [Binary],
        missing: &'static [(Target, &'static str)],
    ) -> Shader {
        Shader {
            binaries,
            missing,
            ..self
        }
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

    /// Its code for `target`. There is always SPIR-V, and another if that target's feature is on
    /// and it can run this.
    pub const fn binary(&self, target: Target) -> Option<Binary> {
        if let Target::Spirv = target {
            return Some(self.spirv_binary());
        }
        let mut rest = self.binaries;
        while let [binary, others @ ..] = rest {
            if binary.target() as u8 == target as u8 {
                return Some(*binary);
            }
            rest = others;
        }
        None
    }

    pub(crate) const fn spirv_binary(&self) -> Binary {
        Binary::__new(
            Target::Spirv,
            crate::plain::bytes_of(self.spirv),
            &[],
            None,
            None,
            &[],
        )
    }

    /// All its embedded code, the SPIR-V first.
    pub fn binaries(&self) -> impl Iterator<Item = Binary> + use<> {
        [self.spirv_binary()]
            .into_iter()
            .chain(self.binaries.iter().copied())
    }

    /// Why [`binary`](Shader::binary) gives `None`: the line that `target` cannot run, or that its
    /// feature is off.
    pub fn why_missing(&self, target: Target) -> Option<&'static str> {
        let is_missing = self.binary(target).is_none();
        is_missing.then(|| {
            self.refusal(target)
                .unwrap_or("the target's feature of `shaderkiln` is off")
        })
    }

    pub(crate) fn refusal(&self, target: Target) -> Option<&'static str> {
        self.missing
            .iter()
            .find(|(known, _)| *known == target)
            .map(|(_, reason)| *reason)
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Shader")
            .field("name", &self.name)
            .field("info", self.info())
            .finish_non_exhaustive()
    }
}
