//! The entry point, its interface and its execution modes.

use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Opcode};
use shaderkiln_ir::{Client, Op, Scalar, Stage, Type, Value};

use super::Writer;
use super::section::{Section, string};

impl Writer<'_> {
    pub(super) fn execution_model(&mut self) -> ExecutionModel {
        let stage = self.module.info.stage;
        let model = match stage {
            Stage::Task if self.needs.has(Capability::MeshShadingNV) => ExecutionModel::TaskNV,
            Stage::Mesh if self.needs.has(Capability::MeshShadingNV) => ExecutionModel::MeshNV,
            _ => ExecutionModel(stage.execution_model()),
        };
        if stage.is_ray_tracing() && !self.needs.has(Capability::RayTracingNV) {
            self.needs.capability(Capability::RayTracingKHR);
        }
        self.needs.entry(model.entry());
        model
    }

    pub(super) fn entry_point(&mut self, model: ExecutionModel) -> Section {
        let module = self.module;
        let info = &self.module.info;
        self.needs.loc = Loc::NONE;
        let mut section = Section::default();
        let entry = self.function_id(module.entry);
        let operands = [
            string(&module[module.entry].name),
            std::mem::take(&mut self.interface),
        ]
        .concat();
        section.add_joined(Opcode::EntryPoint, &[model.0, entry], &operands);

        if let Some(size) = info.workgroup_size {
            self.workgroup_size(&mut section, entry, size);
        } else if info.stage.has_workgroups() && !self.has_mode(ExecutionMode::TileShadingRateQCOM)
        {
            section.add(
                Opcode::ExecutionMode,
                &[entry, ExecutionMode::LocalSize.0, 1, 1, 1],
            );
        }
        let implied = self.implied_modes().into_iter().map(|mode| (mode, &[][..]));
        for (mode, operands) in info
            .modes
            .iter()
            .map(|(mode, operands)| (*mode, &operands[..]))
            .chain(implied)
        {
            let (words, has_ids) = self.annotation_operands(operands);
            let opcode = if has_ids {
                Opcode::ExecutionModeId
            } else {
                Opcode::ExecutionMode
            };
            self.needs.entry(opcode.entry());
            self.needs.entry(mode.entry());
            section.add_joined(opcode, &[entry, mode.0], &words);
        }
        section
    }

    fn has_mode(&self, mode: ExecutionMode) -> bool {
        self.module
            .info
            .modes
            .iter()
            .any(|(known, _)| *known == mode)
    }

    /// The modes that a fragment shader must have, and that the module does not list.
    fn implied_modes(&self) -> Vec<ExecutionMode> {
        let module = self.module;
        let declares = |builtin| {
            let mut variables = module
                .globals
                .iter()
                .filter_map(|&global| module.variable(global));
            variables.any(|variable| variable.qualifiers.builtin == Some(builtin))
        };
        if module.info.stage != Stage::Fragment {
            return Vec::new();
        }
        let modes = [
            (
                ExecutionMode::OriginUpperLeft,
                !self.has_mode(ExecutionMode::OriginLowerLeft),
            ),
            (ExecutionMode::DepthReplacing, declares(BuiltIn::FragDepth)),
            (
                ExecutionMode::StencilRefReplacingEXT,
                declares(BuiltIn::FragStencilRefEXT),
            ),
        ];
        modes
            .into_iter()
            .filter(|&(mode, is_due)| is_due && !self.has_mode(mode))
            .map(|(mode, _)| mode)
            .collect_vec()
    }

    fn workgroup_size(&mut self, section: &mut Section, entry: u32, size: [Value; 3]) {
        let module = self.module;
        if size.iter().any(|&extent| module.is_specialised(extent)) {
            let ids = size.map(|extent| self.id(extent));
            // SPIR-V 1.6 deprecates the built-in, and Vulkan before 1.3 lacks the mode.
            if self.version >= 6
                && matches!(
                    self.options.environment.client,
                    Client::Vulkan { minor: 3.. }
                )
            {
                return section.add_joined(
                    Opcode::ExecutionModeId,
                    &[entry, ExecutionMode::LocalSizeId.0],
                    &ids,
                );
            }
            let ty = self.ty(Type::vector(Scalar::U32, 3));
            let composite = self.declare_value(Opcode::SpecConstantComposite, ty, &ids);
            self.decorate(composite, Decoration::BuiltIn, &[BuiltIn::WorkgroupSize.0]);
        }
        let defaults = size.map(|extent| match module[extent].op {
            Op::Constant(bits) | Op::SpecConstant { default: bits, .. } => bits as u32,
            _ => 1,
        });
        section.add_joined(
            Opcode::ExecutionMode,
            &[entry, ExecutionMode::LocalSize.0],
            &defaults,
        );
    }
}
