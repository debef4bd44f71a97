//! A shader's code for one target.

use core::fmt;

use crate::Target;
use crate::info::{Arguments, Slot};

/// A shader's code for one [`Target`].
#[derive(Clone, Copy)]
pub struct Binary {
    target: Target,
    bytes: &'static [u8],
    statistics: Statistics,
    arguments: Option<Arguments>,
    subgroup_size: Option<u32>,
    slots: &'static [Slot],
}

impl Binary {
    #[doc(hidden)]
    pub const fn __new(
        target: Target,
        bytes: &'static [u8],
        statistics: &'static [(&'static str, u32)],
        arguments: Option<Arguments>,
        subgroup_size: Option<u32>,
        slots: &'static [Slot],
    ) -> Binary {
        Binary {
            target,
            bytes,
            statistics: Statistics(statistics),
            arguments,
            subgroup_size,
            slots,
        }
    }

    #[inline]
    pub(crate) const fn with_code(self, target: Target, bytes: &'static [u8]) -> Binary {
        Binary {
            target,
            bytes,
            ..self
        }
    }

    /// What runs it.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The code. SPIR-V is in the machine's byte order and aligned to 4 bytes, and any other to 16.
    pub const fn bytes(&self) -> &'static [u8] {
        self.bytes
    }

    /// The code, for a target whose code is text, such as PTX or WGSL.
    pub const fn text(&self) -> Option<&'static str> {
        match str::from_utf8(self.bytes) {
            Ok(text) if self.target.is_text() => Some(text),
            _ => None,
        }
    }

    /// What the back end counted.
    pub const fn statistics(&self) -> Statistics {
        self.statistics
    }

    /// How the kernel takes its arguments, if this is a compute shader for CUDA or HIP.
    pub const fn arguments(&self) -> Option<Arguments> {
        self.arguments
    }

    /// The invocations in a subgroup, where the code fixes that.
    pub const fn subgroup_size(&self) -> Option<u32> {
        self.subgroup_size
    }

    /// In WGSL, MSL and HLSL, where each resource that the shader declares is bound, in the order
    /// of their bindings.
    pub const fn slots(&self) -> &'static [Slot] {
        self.slots
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Binary")
            .field("target", &self.target)
            .field("size", &self.bytes.len())
            .finish()
    }
}

/// The figures of a [`Binary`]. The AMD targets have all of those named here, and SPIR-V has none.
///
/// It displays as a list, such as `sgprs 16, vgprs 24`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Statistics(&'static [(&'static str, u32)]);

macro_rules! figures {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        pub const fn $name(&self) -> Option<u32> {
            self.get(stringify!($name))
        }
    )*};
}

impl Statistics {
    /// Each figure, with its name.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u32)> + use<> {
        self.0.iter().copied()
    }

    const fn get(&self, name: &str) -> Option<u32> {
        let mut rest = self.0;
        while let [(known, figure), others @ ..] = rest {
            if same(known.as_bytes(), name.as_bytes()) {
                return Some(*figure);
            }
            rest = others;
        }
        None
    }

    figures! {
        /// The scalar registers that it uses.
        sgprs,
        /// The vector registers that it uses.
        vgprs,
        /// The scalar registers that it spills.
        spilled_sgprs,
        /// The vector registers that it spills.
        spilled_vgprs,
        /// The registers' worth of local arrays that it keeps in scratch memory.
        private_vgprs,
        /// The bytes of scratch memory that it needs.
        scratch_bytes,
        /// The size of its machine code.
        code_bytes,
        /// The bytes of shared memory that a workgroup needs.
        lds_bytes,
        /// The most waves of it that a SIMD can hold.
        max_waves,
        /// The wait states that were inserted for hazards.
        wait_states,
        /// The instructions in its code.
        instructions,
    }
}

/// `==`, which is not `const`.
const fn same(left: &[u8], right: &[u8]) -> bool {
    match (left, right) {
        ([a, left @ ..], [b, right @ ..]) => *a == *b && same(left, right),
        _ => left.is_empty() && right.is_empty(),
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut figures = self.iter().enumerate();
        figures.try_for_each(|(at, (name, figure))| {
            write!(out, "{}{name} {figure}", if at == 0 { "" } else { ", " })
        })
    }
}
