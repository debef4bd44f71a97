//! The shader's interface: what its globals and its stage-wide layout qualifiers mean.
//!
//! It sees declarations after they have been parsed, and knows neither tokens nor scopes. Each part
//! of [`Interface`] is the state of one file, and a function takes only the parts that it needs.

pub(crate) mod finish;
pub(crate) mod globals;
pub(crate) mod heap;
mod locations;
pub(crate) mod nv_mesh;
pub(crate) mod opengl;
pub(crate) mod push_constants;
pub(crate) mod resource;
pub(crate) mod stage_layout;
pub(crate) mod transform_feedback;
pub(crate) mod varying;

use shaderkiln_front::fault::Checked;
use shaderkiln_front::refuse;
use shaderkiln_front::symbol::Symbol;
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::StorageClass;
use shaderkiln_ir::{Packing, Type};

use crate::extensions::NEVER;
use crate::language::Context;
use crate::syntax::layout::Layout;
use crate::syntax::qualifier;
use crate::syntax::qualifier::Qualifier;

use self::heap::Heaps;
use self::opengl::Counters;
use self::stage_layout::StageLayout;
use self::transform_feedback::Feedback;

/// What the declarations of globals have said so far.
#[derive(Default)]
pub(crate) struct Interface {
    pub stage_layout: StageLayout,
    pub feedback: Feedback,
    pub heaps: Heaps,
    pub counters: Counters,
    /// `#pragma STDGL invariant(all)`.
    pub all_invariant: bool,
    /// Each block's name, in each interface.
    pub block_names: Map<(Symbol, StorageClass), Loc>,
    /// Each buffer-reference type, and where it was first named.
    pub references: Vec<(Type, Loc)>,
    /// What `layout(...) uniform;` and the like have set, by storage class.
    defaults: Map<StorageClass, BlockDefaults>,
}

/// How a block lies in memory, where its members say nothing.
#[derive(Clone, Copy)]
pub(crate) struct BlockDefaults {
    pub packing: Packing,
    pub row_major: bool,
}

impl Interface {
    /// The packing and matrix order that `layout` gives, or else the defaults for `storage`.
    pub(crate) fn take_packing(
        &self,
        cx: &Context,
        layout: &mut Layout,
        storage: StorageClass,
    ) -> Checked<BlockDefaults> {
        // `GL_KHR_vulkan_glsl`, "Standard Uniform and Shader Storage Block Layout".
        let standard = BlockDefaults {
            packing: if storage == StorageClass::Uniform {
                Packing::Std140
            } else {
                Packing::Std430
            },
            row_major: false,
        };
        let BlockDefaults { packing, row_major } =
            self.defaults.get(&storage).copied().unwrap_or(standard);
        let row_major = layout
            .take_any(&["row_major", "column_major"])
            .map_or(row_major, |order| order.id == "row_major");
        let Some(item) = layout.take_any(&["std140", "std430", "scalar", "shared", "packed"])
        else {
            return Ok(BlockDefaults { packing, row_major });
        };
        let packing = match item.id {
            "std140" => Packing::Std140,
            "std430" => Packing::Std430,
            "scalar" => Packing::Scalar,
            id => refuse!(
                item.loc,
                "SPIR-V has no `{id}` layout; use `std140` or `std430`"
            ),
        };
        if packing == Packing::Std430 && storage == StorageClass::Uniform {
            cx.language.require(
                &gate!(NEVER, NEVER, EXT_scalar_block_layout),
                item.loc,
                "`std430` on a uniform block",
            )?;
        }
        Ok(BlockDefaults { packing, row_major })
    }

    /// A qualifier followed by a semicolon.
    pub(crate) fn default_qualifiers(
        &mut self,
        cx: &mut Context,
        mut qualifier: Qualifier,
    ) -> Checked<()> {
        if !cx.is_global() {
            refuse!(
                qualifier.span,
                "a qualifier can stand alone only outside functions"
            );
        }
        let storage = qualifier.storage.take();
        match storage {
            Some(
                storage @ (StorageClass::Uniform
                | StorageClass::StorageBuffer
                | StorageClass::Workgroup),
            ) => {
                let defaults = self.take_packing(cx, &mut qualifier.layout, storage)?;
                self.defaults.insert(storage, defaults);
                qualifier.layout.take_any(&[
                    "bindless_sampler",
                    "bindless_image",
                    "bound_sampler",
                    "bound_image",
                ]);
            }
            Some(StorageClass::Output) => {
                self.feedback.set_capture_defaults(cx, &mut qualifier)?;
                stage_layout::take_blend_equations(cx, &mut qualifier)?;
            }
            _ => {}
        }
        self.stage_layout
            .take_settings(cx, &mut qualifier, storage)?;
        qualifier::reject_rest(
            &qualifier,
            &format!(
                "this default in {} shaders",
                cx.language.stage.description()
            ),
        )
    }
}
