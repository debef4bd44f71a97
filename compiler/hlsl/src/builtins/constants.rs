//! The names that stand for values, and those that DXC has and this compiler lacks.

use crate::check::{Checker, Form, Typed, Val};
use crate::syntax::Path;
use crate::types::Ty;

#[rustfmt::skip]
const CONSTANTS: &[(&str, u32)] = &[
    ("RAY_FLAG_NONE", 0), ("RAY_FLAG_FORCE_OPAQUE", 1), ("RAY_FLAG_FORCE_NON_OPAQUE", 2),
    ("RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH", 4), ("RAY_FLAG_SKIP_CLOSEST_HIT_SHADER", 8),
    ("RAY_FLAG_CULL_BACK_FACING_TRIANGLES", 0x10), ("RAY_FLAG_CULL_FRONT_FACING_TRIANGLES", 0x20),
    ("RAY_FLAG_CULL_OPAQUE", 0x40), ("RAY_FLAG_CULL_NON_OPAQUE", 0x80),
    ("RAY_FLAG_SKIP_TRIANGLES", 0x100), ("RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
    ("COMMITTED_NOTHING", 0), ("COMMITTED_TRIANGLE_HIT", 1), ("COMMITTED_PROCEDURAL_PRIMITIVE_HIT", 2),
    ("CANDIDATE_NON_OPAQUE_TRIANGLE", 0), ("CANDIDATE_PROCEDURAL_PRIMITIVE", 1),
    ("HIT_KIND_TRIANGLE_FRONT_FACE", 254), ("HIT_KIND_TRIANGLE_BACK_FACE", 255),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    CONSTANTS.iter().map(|row| row.0)
}

/// Those in `vk`.
const SCOPES: &[(&str, u32)] = &[
    ("CrossDeviceScope", 0),
    ("DeviceScope", 1),
    ("WorkgroupScope", 2),
    ("SubgroupScope", 3),
    ("InvocationScope", 4),
    ("QueueFamilyScope", 5),
];

/// Whether `name` is an intrinsic, a method or a type that this compiler lacks.
pub(crate) fn is_unsupported(name: &str) -> bool {
    #[rustfmt::skip]
    const STARTS: &[&str] = &[
        "GetRenderTargetSample", "Process2DQuad", "ProcessIsoline", "ProcessQuad", "ProcessTri",
        "FeedbackTexture", "WriteSamplerFeedback", "GatherRaw", "AddUint64", "tex1D", "tex2D",
        "tex3D", "texCUBE", "DispatchNodeInput", "ThreadNode", "GroupNode", "NodeOutput", "EmptyNode",
        "RWDispatchNode", "RWThreadNode", "RWGroupNode", "InterlockedCompareStoreFloat",
        "InterlockedCompareExchangeFloat", "InterlockedExchangeFloat", "GetGroupWave", "DebugBreak",
        "WaveMultiPrefixCountBits",
    ];
    matches!(name, "abort" | "noise" | "Barrier" | "isnormal")
        || STARTS.iter().any(|start| name.starts_with(start))
}

impl Checker<'_> {
    pub fn builtin_value(&mut self, path: &Path) -> Option<Val> {
        let text = self.cx.text(path.last.name.symbol);
        if let "ResourceDescriptorHeap" | "SamplerDescriptorHeap" = text {
            return Some(Val {
                ty: Ty::Void,
                form: Form::Heap {
                    of_samplers: text.starts_with('S'),
                    index: None,
                },
            });
        }
        let table = if self.is_in_vk(path) {
            SCOPES
        } else {
            CONSTANTS
        };
        let value = table.iter().find(|row| row.0 == text)?.1;
        if text.starts_with("RAY_FLAG_SKIP_") && value >= 0x100 && !self.cx.position.is_dead {
            self.cx
                .add_capability(shaderkiln_ir::spv::Capability::RayTraversalPrimitiveCullingKHR);
        }
        Some(Typed::new(Ty::UINT, self.cx.unsigned(value)).into())
    }
}
