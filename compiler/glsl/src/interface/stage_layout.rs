//! Qualifiers that stand alone, such as `layout(triangles) in;`, and the execution modes that they
//! become.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::{Var, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{BuiltIn, Capability, ExecutionMode as Mode, StorageClass};
use shaderkiln_ir::{Stage, Traits, Type, Value};

use crate::extensions::{Ext, Gate, Stages};
use crate::language::Context;
use crate::syntax::layout::{BLEND_EQUATIONS, LayoutItem, TILE_RATES};
use crate::syntax::qualifier::Qualifier;

/// What the stage-wide qualifiers have said so far.
#[derive(Default)]
pub(crate) struct StageLayout {
    /// Each, with the name of what it sets.
    settings: Vec<(&'static str, LayoutItem)>,
    /// Whether `gl_WorkGroupSize` has been read, after which the size cannot change.
    pub size_was_read: bool,
    /// Whether a geometry shader passes its primitive on as it is.
    pub passes_through: bool,
}

/// What one stage-wide qualifier means.
struct Setting {
    stages: Stages,
    /// `Input` or `Output`; `None` for a qualifier that takes neither.
    storage: Option<StorageClass>,
    /// What it sets, which all declarations must set alike; empty where that is the id itself.
    key: &'static str,
    modes: &'static [(&'static str, Option<Mode>)],
}

const IN: Option<StorageClass> = Some(StorageClass::Input);

const OUT: Option<StorageClass> = Some(StorageClass::Output);

macro_rules! settings {
    ($($stages:expr, $storage:expr, $key:literal: $($id:literal $($mode:ident)?),*;)*) => {
        &[$(Setting { stages: $stages, storage: $storage, key: $key, modes: &[$(($id, settings!(@mode $($mode)?))),*] }),*]
    };
    (@mode) => { None };
    (@mode $mode:ident) => { Some(Mode::$mode) };
}

const SETTINGS: &[Setting] = settings! {
    Stages::WORKGROUP, IN, "": "local_size_x", "local_size_y", "local_size_z",
        "local_size_x_id", "local_size_y_id", "local_size_z_id";
    Stages::WORKGROUP, IN, "derivative group":
        "derivative_group_quadskhr" DerivativeGroupQuadsKHR, "derivative_group_linearkhr" DerivativeGroupLinearKHR,
        "derivative_group_quadsnv" DerivativeGroupQuadsKHR, "derivative_group_linearnv" DerivativeGroupLinearKHR;
    stages!(Compute), IN, "": "shading_rate_xqcom", "shading_rate_yqcom", "shading_rate_zqcom";
    stages!(Vertex), IN, "": "num_views";
    stages!(TessControl), OUT, "": "vertices" OutputVertices;
    stages!(TessEvaluation), IN, "input primitive": "triangles" Triangles, "quads" Quads, "isolines" Isolines;
    stages!(TessEvaluation), IN, "spacing": "equal_spacing" SpacingEqual,
        "fractional_even_spacing" SpacingFractionalEven, "fractional_odd_spacing" SpacingFractionalOdd;
    stages!(TessEvaluation), IN, "vertex order": "cw" VertexOrderCw, "ccw" VertexOrderCcw;
    stages!(TessEvaluation), IN, "": "point_mode" PointMode;
    stages!(Geometry), IN, "input primitive": "points" InputPoints, "lines" InputLines, "triangles" Triangles,
        "lines_adjacency" InputLinesAdjacency, "triangles_adjacency" InputTrianglesAdjacency;
    stages!(Geometry), IN, "": "invocations" Invocations;
    stages!(Geometry), OUT, "output primitive":
        "points" OutputPoints, "line_strip" OutputLineStrip, "triangle_strip" OutputTriangleStrip;
    stages!(Geometry | Mesh), OUT, "": "max_vertices" OutputVertices;
    stages!(Mesh), OUT, "": "max_primitives" OutputPrimitivesEXT;
    stages!(Mesh), OUT, "output primitive": "points" OutputPoints, "lines" OutputLinesEXT, "triangles" OutputTrianglesEXT;
    Stages::FRAGMENT, IN, "": "early_fragment_tests" EarlyFragmentTests, "post_depth_coverage" PostDepthCoverage,
        "early_and_late_fragment_tests_amd" EarlyAndLateFragmentTestsAMD,
        "full_quads" RequireFullQuadsKHR, "quad_derivatives" QuadDerivativesKHR,
        "non_coherent_attachment_readqcom" NonCoherentTileAttachmentReadQCOM,
        "non_coherent_color_attachment_readext" NonCoherentColorAttachmentReadEXT,
        "non_coherent_depth_attachment_readext" NonCoherentDepthAttachmentReadEXT,
        "non_coherent_stencil_attachment_readext" NonCoherentStencilAttachmentReadEXT;
    Stages::FRAGMENT, IN, "interlock":
        "pixel_interlock_ordered" PixelInterlockOrderedEXT, "pixel_interlock_unordered" PixelInterlockUnorderedEXT,
        "sample_interlock_ordered" SampleInterlockOrderedEXT, "sample_interlock_unordered" SampleInterlockUnorderedEXT;
    Stages::FRAGMENT, OUT, "depth layout":
        "depth_any", "depth_greater" DepthGreater, "depth_less" DepthLess, "depth_unchanged" DepthUnchanged;
    Stages::FRAGMENT, OUT, "front stencil layout": "stencil_ref_unchanged_front_amd" StencilRefUnchangedFrontAMD,
        "stencil_ref_greater_front_amd" StencilRefGreaterFrontAMD, "stencil_ref_less_front_amd" StencilRefLessFrontAMD;
    Stages::FRAGMENT, OUT, "back stencil layout": "stencil_ref_unchanged_back_amd" StencilRefUnchangedBackAMD,
        "stencil_ref_greater_back_amd" StencilRefGreaterBackAMD, "stencil_ref_less_back_amd" StencilRefLessBackAMD;
    Stages::ALL, None, "": "primitive_culling";
};

const SIZE_IDS: [(&str, &str); 3] = [
    ("local_size_x", "local_size_x_id"),
    ("local_size_y", "local_size_y_id"),
    ("local_size_z", "local_size_z_id"),
];

/// The length of a tessellation shader's input arrays, `gl_MaxPatchVertices`.
const PATCH_VERTICES: u32 = 32;

impl StageLayout {
    fn setting(&self, key: &str) -> Option<LayoutItem> {
        self.settings
            .iter()
            .find(|setting| setting.0 == key)
            .map(|setting| setting.1)
    }

    /// Applies and removes the stage-wide layout qualifiers that go with `storage` in this stage.
    pub(crate) fn take_settings(
        &mut self,
        cx: &mut Context,
        qualifier: &mut Qualifier,
        storage: Option<StorageClass>,
    ) -> Checked<()> {
        // Within one declaration a later qualifier overrides an earlier one, so these are found
        // from the last.
        let mut seen = Vec::new();
        for item in std::mem::take(&mut qualifier.layout.0).into_iter().rev() {
            let applicable = SETTINGS.iter().filter(|setting| {
                setting.stages.has(cx.language.stage) && setting.storage == storage
            });
            let mut found = applicable.filter_map(|setting| {
                Some((
                    setting.key,
                    setting.modes.iter().find(|mode| mode.0 == item.id)?.1,
                ))
            });
            let Some((key, mode)) = found.next() else {
                qualifier.layout.0.insert(0, item);
                continue;
            };
            let key = if key.is_empty() { item.id } else { key };
            if !seen.contains(&key) {
                seen.push(key);
                self.apply_setting(cx, key, item, mode)?;
            } else if key == "derivative group"
                && self.setting(key).is_some_and(|later| later.id != item.id)
            {
                refuse!(
                    item.loc,
                    "derivatives are taken in quads or in lines, not both"
                );
            }
        }
        Ok(())
    }

    pub(crate) fn apply_setting(
        &mut self,
        cx: &mut Context,
        key: &'static str,
        item: LayoutItem,
        mode: Option<Mode>,
    ) -> Checked<()> {
        if let Some(earlier) = self.setting(key) {
            if (earlier.id, earlier.value) == (item.id, item.value) {
                return Ok(());
            }
            return Err(
                fault!(item.loc, "this contradicts an earlier `{}`", earlier.id)
                    .label(earlier.loc, "declared here"),
            );
        }
        let is_size = SIZE_IDS.iter().any(|ids| ids.0 == item.id);
        if item.value == 0 && (is_size || matches!(item.id, "vertices" | "invocations")) {
            refuse!(item.loc, "`{}` must be at least 1", item.id);
        }
        if item.value > u16::MAX.into() && !item.id.ends_with("_id") {
            refuse!(item.loc, "`{}` is too large", item.id);
        }
        if self.size_was_read && item.id.starts_with("local_size") && !(is_size && item.value == 1)
        {
            refuse!(
                item.loc,
                "the workgroup size cannot change after `gl_WorkGroupSize` has been read"
            );
        }
        self.settings.push((key, item));
        match mode {
            Some(mode @ (Mode::OutputVertices | Mode::Invocations | Mode::OutputPrimitivesEXT)) => {
                let count = cx.module.literal(item.value);
                cx.module.info.modes.push((mode, vec![count]));
            }
            Some(mode) => cx.add_mode(mode),
            None if item.id == "primitive_culling" => {
                cx.add_capability(Capability::RayTraversalPrimitiveCullingKHR)
            }
            None => {}
        }
        if item.id == "post_depth_coverage" && cx.language.enabled(Ext::ARB_post_depth_coverage) {
            cx.add_mode(Mode::EarlyFragmentTests);
        }
        if item.id.starts_with("stencil_ref") {
            cx.add_extension("SPV_AMD_shader_early_and_late_fragment_tests");
        }
        if item.id.starts_with("derivative_group") {
            cx.language.has_derivative_group = true;
            let vendor = if item.id.ends_with("nv") { "NV" } else { "KHR" };
            cx.add_extension(format!("SPV_{vendor}_compute_shader_derivatives"));
        }
        cx.tree
            .globals
            .clone()
            .into_iter()
            .try_for_each(|id| self.size_arrayed(cx, id, item.loc))
    }

    pub(crate) fn has_workgroup_size(&self) -> bool {
        self.settings
            .iter()
            .any(|setting| setting.0.starts_with("local_size"))
    }

    pub(crate) fn workgroup_size(&self, cx: &mut Context) -> [Value; 3] {
        SIZE_IDS.map(|(size, id)| {
            let size = self.setting(size).map_or(1, |item| item.value);
            match self.setting(id) {
                Some(id) => cx
                    .module
                    .spec_constant(Type::U32, id.value, size.into(), id.loc),
                None => cx.module.constant_u32(size),
            }
        })
    }

    /// Checks that the stage has the settings that it needs, and adds those that have defaults.
    pub(super) fn finish(&mut self, cx: &mut Context) -> Checked<()> {
        let gate = match cx.language.stage {
            Stage::Vertex | Stage::Fragment => Gate::OPEN,
            Stage::Compute => gate!(420, 0, ARB_compute_shader),
            Stage::Geometry => gate!(150, 320, EXT_geometry_shader),
            Stage::TessControl | Stage::TessEvaluation => {
                gate!(400, 320, ARB_tessellation_shader | EXT_tessellation_shader)
            }
            Stage::Task | Stage::Mesh => gate!(EXT_mesh_shader | NV_mesh_shader),
            _ => gate!(460, 320, EXT_ray_tracing | NV_ray_tracing),
        };
        cx.language.require(
            &gate,
            Loc::NONE,
            format_args!("the {} stage", cx.language.stage.description()),
        )?;
        if let Some(input) = self
            .setting("input primitive")
            .filter(|_| self.passes_through)
        {
            let (id, mode, value) = match input.id {
                "points" => ("points", Mode::OutputPoints, 1),
                "lines" | "lines_adjacency" => ("line_strip", Mode::OutputLineStrip, 2),
                _ => ("triangle_strip", Mode::OutputTriangleStrip, 3),
            };
            self.apply_setting(
                cx,
                "output primitive",
                LayoutItem {
                    id,
                    value: 0,
                    ..input
                },
                Some(mode),
            )?;
            self.apply_setting(
                cx,
                "max_vertices",
                LayoutItem {
                    id: "max_vertices",
                    value,
                    ..input
                },
                Some(Mode::OutputVertices),
            )?;
        }
        let required: &[(&str, &str)] = match cx.language.stage {
            Stage::TessControl => &[("vertices", "layout(vertices = 3) out;")],
            Stage::TessEvaluation => &[("input primitive", "layout(triangles) in;")],
            Stage::Geometry => &[
                ("input primitive", "layout(triangles) in;"),
                ("output primitive", "layout(triangle_strip) out;"),
                ("max_vertices", "layout(max_vertices = 3) out;"),
            ],
            Stage::Mesh => &[
                ("output primitive", "layout(triangles) out;"),
                ("max_vertices", "layout(max_vertices = 3) out;"),
                ("max_primitives", "layout(max_primitives = 1) out;"),
            ],
            _ => &[],
        };
        if let Some((key, example)) = required
            .iter()
            .find(|needed| self.setting(needed.0).is_none())
        {
            let fault = fault!(
                Loc::NONE,
                "a {} shader must declare its {key}",
                cx.language.stage.description()
            );
            return Err(fault.help(format!("add a line such as `{example}`")));
        }
        match cx.language.stage {
            Stage::TessEvaluation => {
                for &(key, default) in &[
                    ("spacing", Mode::SpacingEqual),
                    ("vertex order", Mode::VertexOrderCcw),
                ] {
                    if self.setting(key).is_none() {
                        cx.add_mode(default);
                    }
                }
            }
            Stage::Geometry if !cx.has_mode(Mode::Invocations) => {
                let one = cx.module.literal(1);
                cx.module.info.modes.push((Mode::Invocations, vec![one]));
            }
            Stage::Fragment => {
                let is_upper = cx.target.is_vulkan() || cx.has_mode(Mode::OriginUpperLeft);
                cx.add_mode(if is_upper {
                    Mode::OriginUpperLeft
                } else {
                    Mode::OriginLowerLeft
                });
                if cx.language.interlock_calls > 0 && self.setting("interlock").is_none() {
                    cx.add_mode(Mode::PixelInterlockOrderedEXT);
                }
                if let Some(item) = self
                    .setting("post_depth_coverage")
                    .filter(|_| !cx.has_mode(Mode::EarlyFragmentTests))
                {
                    refuse!(
                        item.loc,
                        "`post_depth_coverage` needs `early_fragment_tests`"
                    );
                }
            }
            Stage::Mesh => {
                self.check_index_list(cx)?;
                self.finish_workgroup_size(cx)?;
            }
            _ if TILE_RATES.iter().any(|id| self.setting(id).is_some()) => {
                self.finish_tile_rate(cx)?
            }
            _ if cx.language.stage.has_workgroups() => self.finish_workgroup_size(cx)?,
            _ => {}
        }
        Ok(())
    }

    /// Refuses the built-in that lists the vertices of another kind of primitive than a mesh shader
    /// makes.
    fn check_index_list(&self, cx: &Context) -> Checked<()> {
        for &(id, builtin) in &[
            ("points", BuiltIn::PrimitivePointIndicesEXT),
            ("lines", BuiltIn::PrimitiveLineIndicesEXT),
            ("triangles", BuiltIn::PrimitiveTriangleIndicesEXT),
        ] {
            if let Some(item) = self
                .setting("output primitive")
                .filter(|item| item.id != id)
                && let Some(list) =
                    cx.find_global(|it| it.live && it.qualifiers.builtin == Some(builtin))
            {
                let fault = fault!(
                    cx.tree[list].loc,
                    "these are the indices of {id}, but the shader makes {}",
                    item.id
                );
                return Err(fault.label(item.loc, "declared here"));
            }
        }
        Ok(())
    }

    /// The driver then chooses the workgroup size, so the shader has none.
    fn finish_tile_rate(&self, cx: &mut Context) -> Checked<()> {
        let mut rates = Vec::new();
        for id in TILE_RATES {
            let (rate, loc) = self
                .setting(id)
                .map_or((1, Loc::NONE), |item| (item.value, item.loc));
            if rate == 0 || !(rate.is_power_of_two() || rates.len() == 2) {
                refuse!(
                    loc,
                    "a shading rate is at least 1, and across or down a power of two"
                );
            } else if self.size_was_read {
                refuse!(
                    loc,
                    "with a shading rate, `gl_WorkGroupSize` is not known while compiling"
                );
            }
            rates.push(cx.module.literal(rate));
        }
        cx.module
            .info
            .modes
            .push((Mode::TileShadingRateQCOM, rates));
        Ok(())
    }

    fn finish_workgroup_size(&self, cx: &mut Context) -> Checked<()> {
        let size = self.workgroup_size(cx);
        cx.module.info.workgroup_size = Some(size);
        let Some(item) = self.setting("derivative group") else {
            if cx.language.stage == Stage::Compute
                && cx.language.enabled(Ext::KHR_compute_shader_derivatives)
            {
                let fault = fault!(
                    Loc::NONE,
                    "`GL_KHR_compute_shader_derivatives` needs a derivative group"
                );
                return Err(fault.help("add `layout(derivative_group_quadsKHR) in;`"));
            }
            return Ok(());
        };
        let [x, y, z] = size.map(|value| cx.module.constant_bits(value));
        let fits = if item.id.contains("quads") {
            x.unwrap_or(2) % 2 == 0 && y.unwrap_or(2) % 2 == 0
        } else {
            x.unwrap_or(4) * y.unwrap_or(4) * z.unwrap_or(4) % 4 == 0
        };
        if !fits {
            refuse!(
                item.loc,
                "the workgroup cannot be divided into these groups of four"
            );
        }
        Ok(())
    }

    /// The length of `gl_PrimitiveIndicesNV`, once the layout gives it.
    fn index_count(&self) -> Option<u32> {
        let corners = match self.setting("output primitive")?.id {
            "points" => 1,
            "lines" => 2,
            _ => 3,
        };
        Some(corners * self.setting("max_primitives")?.value)
    }

    /// The length of an arrayed variable, if the stage's layout has given it yet.
    fn arrayed_length(&self, cx: &Context, variable: &Var) -> Option<u32> {
        let is_index_list = matches!(
            variable.qualifiers.builtin,
            Some(
                BuiltIn::PrimitivePointIndicesEXT
                    | BuiltIn::PrimitiveLineIndicesEXT
                    | BuiltIn::PrimitiveTriangleIndicesEXT
            )
        );
        let value = |key| self.setting(key).map(|item| item.value);
        match (cx.language.stage, variable.storage) {
            (Stage::TessControl, StorageClass::Output) => value("vertices"),
            (Stage::TessControl | Stage::TessEvaluation, _) => Some(PATCH_VERTICES),
            (Stage::Mesh, _)
                if variable.qualifiers.builtin == Some(BuiltIn::PrimitiveIndicesNV) =>
            {
                self.index_count()
            }
            (Stage::Mesh, _)
                if is_index_list || variable.qualifiers.traits.has(Traits::PER_PRIMITIVE) =>
            {
                value("max_primitives")
            }
            (Stage::Mesh, _) => value("max_vertices"),
            (Stage::Geometry, _) => Some(match self.setting("input primitive")?.id {
                "points" => 1,
                "lines" => 2,
                "triangles" => 3,
                "lines_adjacency" => 4,
                _ => 6,
            }),
            _ => Some(3),
        }
        .map(|length| length.max(1))
    }

    /// Gives an arrayed variable the length that the stage's layout implies, or checks the one that
    /// it has. An error is at `cause`.
    pub(crate) fn size_arrayed(&self, cx: &mut Context, id: VarId, cause: Loc) -> Checked<()> {
        let variable = &cx.tree[id];
        let (Some((element, declared)), true) = (cx.as_array(variable.ty), variable.arrayed) else {
            return Ok(());
        };
        let Some(length) = self.arrayed_length(cx, variable) else {
            return Ok(());
        };
        let loc = variable.loc;
        let used = variable.implied_lengths[0];
        let found = declared.map_or(length.max(used).into(), |declared| {
            cx.default_integer(declared)
        });
        // A fragment shader may ask for fewer vertices than a triangle has.
        if found != length.into() && !(Stages::FRAGMENT.has(cx.language.stage) && found < 3) {
            let fault = fault!(
                cause,
                "this stage's layout makes {length} elements, but an array has {found}"
            );
            return Err(if loc == cause {
                fault
            } else {
                fault.label(loc, "the array is here")
            });
        }
        if declared.is_none() {
            cx.tree[id].ty = cx.array_of(element, length);
        }
        Ok(())
    }
}

/// Vulkan chooses an advanced blend equation in the pipeline, so a shader's list has nothing to
/// say.
pub(super) fn take_blend_equations(cx: &Context, qualifier: &mut Qualifier) -> Checked<()> {
    match qualifier.layout.take_any(BLEND_EQUATIONS) {
        Some(item) => cx
            .language
            .require_stage(Stages::FRAGMENT, item.loc, "a blend equation"),
        None => Ok(()),
    }
}
