//! What the attributes of an entry point say: its stage, and its execution modes.

use shaderkiln_front::fault::{Checked, Fault};
use shaderkiln_ir::Stage;
use shaderkiln_ir::source::{Loc, Remedy};
use shaderkiln_ir::spv::ExecutionMode as M;

use crate::check::Checker;
use crate::syntax::{FunctionDecl, attribute};

/// The names in `[shader("...")]`, in the order of [`Stage::ALL`].
#[rustfmt::skip]
const STAGES: [&str; 14] = [
    "vertex", "hull", "domain", "geometry", "amplification", "mesh", "pixel", "compute",
    "raygeneration", "intersection", "anyhit", "closesthit", "miss", "callable",
];

const PIXEL_MODES: [(&str, M); 10] = [
    ("earlydepthstencil", M::EarlyFragmentTests),
    ("vk::post_depth_coverage", M::PostDepthCoverage),
    ("vk::early_and_late_tests", M::EarlyAndLateFragmentTestsAMD),
    ("vk::depth_unchanged", M::DepthUnchanged),
    (
        "vk::stencil_ref_unchanged_front",
        M::StencilRefUnchangedFrontAMD,
    ),
    (
        "vk::stencil_ref_greater_equal_front",
        M::StencilRefGreaterFrontAMD,
    ),
    (
        "vk::stencil_ref_less_equal_front",
        M::StencilRefLessFrontAMD,
    ),
    (
        "vk::stencil_ref_unchanged_back",
        M::StencilRefUnchangedBackAMD,
    ),
    (
        "vk::stencil_ref_greater_equal_back",
        M::StencilRefGreaterBackAMD,
    ),
    ("vk::stencil_ref_less_equal_back", M::StencilRefLessBackAMD),
];

fn missing(function: &FunctionDecl, name: &str) -> Fault {
    fault!(
        function.path.last.name.loc,
        "this entry point needs the attribute `{name}`"
    )
}

impl<'a> Checker<'a> {
    /// The stage that `[shader]` names.
    pub(super) fn stated_stage(&self, function: &FunctionDecl) -> Checked<Option<Stage>> {
        let Some(name) = self.attribute_string(&function.attributes, "shader")? else {
            return Ok(None);
        };
        match STAGES.iter().position(|it| *it == name) {
            Some(index) => Ok(Some(Stage::ALL[index])),
            None => refuse!(
                function.path.last.name.loc,
                "`{name}` shaders are not supported"
            ),
        }
    }

    /// The only stage that can have the attributes of `function`.
    pub(super) fn implied_stage(function: &FunctionDecl) -> Option<Stage> {
        let signs = [
            ("patchconstantfunc", Stage::TessControl),
            ("domain", Stage::TessEvaluation),
            ("maxvertexcount", Stage::Geometry),
            ("outputtopology", Stage::Mesh),
            ("numthreads", Stage::Compute),
        ];
        signs
            .iter()
            .find(|it| attribute(&function.attributes, it.0).is_some())
            .map(|it| it.1)
    }

    pub(super) fn add_counted_mode(&mut self, mode: M, count: u32) {
        let operand = self.cx.module.literal(count);
        self.cx.module.info.modes.retain(|it| it.0 != mode);
        self.cx.module.info.modes.push((mode, vec![operand]));
    }

    pub(super) fn required_number(
        &mut self,
        function: &'a FunctionDecl,
        name: &str,
    ) -> Checked<u32> {
        self.attribute_number(&function.attributes, name)?
            .ok_or_else(|| missing(function, name))
    }

    /// Adds the mode that the string of the attribute `name` chooses.
    fn add_chosen_mode(
        &mut self,
        function: &FunctionDecl,
        name: &str,
        choices: &[(&str, Option<M>)],
    ) -> Checked<()> {
        let Some(text) = self.attribute_string(&function.attributes, name)? else {
            // Vulkan takes these modes of tessellation from whichever of the two stages has them.
            return match name {
                "domain" | "partitioning" => Ok(()),
                _ => Err(missing(function, name)),
            };
        };
        let Some(&(_, mode)) = choices.iter().find(|it| it.0.eq_ignore_ascii_case(&text)) else {
            refuse!(
                function.path.last.name.loc,
                "`{name}(\"{text}\")` is not supported here"
            );
        };
        mode.into_iter().for_each(|mode| self.cx.add_mode(mode));
        Ok(())
    }

    /// For an old target, or if the flags allow nothing else, DXC uses NVIDIA's own extensions.
    pub fn require_extension_of_stage(&self, loc: Loc) -> Checked<()> {
        let (portable, vendors) = match self.stage() {
            Stage::Mesh | Stage::Task => ("SPV_EXT_mesh_shader", "SPV_NV_mesh_shader"),
            stage if stage.is_ray_tracing() => ("SPV_KHR_ray_tracing", "SPV_NV_ray_tracing"),
            _ => return Ok(()),
        };
        if self.cx.target.spirv_minor < 4 {
            let fault = fault!(
                loc,
                "`{portable}` needs SPIR-V 1.4, and `{vendors}` is not supported"
            );
            return Err(fault.remedy(Remedy::NewerSpirv { minor: 4 }));
        }
        if self.options.names_extension(vendors) && !self.options.allows_extension(portable) {
            refuse!(loc, "`{vendors}` is not supported: allow `{portable}`");
        }
        Ok(())
    }

    pub(super) fn add_modes(&mut self, function: &'a FunctionDecl) -> Checked<()> {
        let attributes = &function.attributes;
        let stage = self.stage();
        self.add_stated_needs(attributes)?;
        self.add_stated_modes(attributes)?;
        if let Some(mode) = self.options.denormals {
            self.add_counted_mode(mode, 32);
        }
        if self.options.reconverges_maximally {
            self.cx.add_mode(M::MaximallyReconvergesKHR);
        }
        for face in ["_front", "_back"] {
            if let Some(second) = attributes
                .iter()
                .filter(|it| it.name.starts_with("vk::stencil_ref") && it.name.ends_with(face))
                .nth(1)
            {
                refuse!(
                    second.loc,
                    "each face can have only one `vk::stencil_ref` attribute"
                );
            }
        }
        if stage.has_workgroups() {
            let size = self
                .attribute_numbers(attributes, "numthreads", 3, 3)?
                .ok_or_else(|| missing(function, "numthreads"))?;
            if size.contains(&0) {
                refuse!(function.path.last.name.loc, "a workgroup cannot be empty");
            }
            self.cx.module.info.workgroup_size =
                Some([0, 1, 2].map(|axis| self.cx.module.constant_u32(size[axis])));
        }
        if matches!(stage, Stage::TessControl | Stage::TessEvaluation) {
            self.add_chosen_mode(
                function,
                "domain",
                &[
                    ("tri", Some(M::Triangles)),
                    ("quad", Some(M::Quads)),
                    ("isoline", Some(M::Isolines)),
                ],
            )?;
        }
        match stage {
            Stage::TessControl => {
                let spacings = [
                    ("integer", Some(M::SpacingEqual)),
                    ("fractional_even", Some(M::SpacingFractionalEven)),
                    ("fractional_odd", Some(M::SpacingFractionalOdd)),
                ];
                self.add_chosen_mode(function, "partitioning", &spacings)?;
                let topologies = [
                    ("point", Some(M::PointMode)),
                    ("line", None),
                    ("triangle_cw", Some(M::VertexOrderCw)),
                    ("triangle_ccw", Some(M::VertexOrderCcw)),
                ];
                self.add_chosen_mode(function, "outputtopology", &topologies)?;
            }
            Stage::Geometry => {
                let vertices = self.required_number(function, "maxvertexcount")?;
                let instances = self.attribute_number(attributes, "instance")?.unwrap_or(1);
                self.add_counted_mode(M::OutputVertices, vertices);
                self.add_counted_mode(M::Invocations, instances);
            }
            Stage::Mesh => self.add_chosen_mode(
                function,
                "outputtopology",
                &[
                    ("point", Some(M::OutputPoints)),
                    ("line", Some(M::OutputLinesEXT)),
                    ("triangle", Some(M::OutputTrianglesEXT)),
                ],
            )?,
            Stage::Fragment => PIXEL_MODES
                .iter()
                .filter(|it| attribute(attributes, it.0).is_some())
                .for_each(|it| self.cx.add_mode(it.1)),
            _ => {}
        }
        Ok(())
    }
}
