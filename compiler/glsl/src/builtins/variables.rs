//! Making built-in variables, when a shader first names them.
//!
//! Each is a variable of its own. `gl_in` and the other built-in blocks exist only in the source:
//! `gl_in[i].gl_Position` is element `i` of an array of positions.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::record::Record;
use shaderkiln_front::scope::Entity;
use shaderkiln_front::symbol::Symbol;
use shaderkiln_front::tree::{ExprId, ExprKind, Marks, Precision, Var, VarId};
use shaderkiln_front::{fault, refuse};
use shaderkiln_ir::lean::Map;
use shaderkiln_ir::source::Loc;
use shaderkiln_ir::spv::{BuiltIn, Capability, Decoration, StorageClass};
use shaderkiln_ir::{Alu, Op, Scalar, Stage, Struct, Traits, Type};

use super::variable_table::{BLOCKS, Block, NV_MESH, PER_VERTEX, Variable, replacement_for};
use super::{constants, subgroup, variable_table};
use crate::check::access;
use crate::extensions::{Ext, Stages};
use crate::interface::globals;
use crate::interface::stage_layout::StageLayout;
use crate::language::Context;

/// `gl_MaxDrawBuffers`.
const DRAW_BUFFERS: u32 = 8;

/// What tells one built-in variable from another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub builtin: BuiltIn,
    pub storage: StorageClass,
    /// The stand-in of the block that it is a member of.
    pub block: Option<VarId>,
}

impl Identity {
    pub(super) fn new(row: &Variable, storage: StorageClass, block: Option<VarId>) -> Identity {
        Identity {
            builtin: row.builtin,
            storage,
            block,
        }
    }
}

/// The built-in variables that a shader has named.
#[derive(Default)]
pub(crate) struct Builtins {
    /// The variable that each has become.
    pub made: Map<Identity, VarId>,
    /// The stand-in variable of each block that has been named.
    pub blocks: Vec<(VarId, &'static Block)>,
    /// The blocks that have been redeclared, which then have only the members that were listed.
    /// `None` is the `gl_PerVertex` that has no instance name.
    pub redeclared: Vec<Option<VarId>>,
    /// The layout qualifiers that variables have been redeclared with.
    pub layouts: Map<VarId, Vec<&'static str>>,
}

impl Builtins {
    /// What the built-in `name` is, if there is one.
    pub(crate) fn value(
        &mut self,
        cx: &mut Context,
        stage_layout: &mut StageLayout,
        symbol: Symbol,
        loc: Loc,
    ) -> Checked<Option<Entity>> {
        let Some(suffix) = cx.text(symbol).strip_prefix("gl_").map(str::to_owned) else {
            return Ok(None);
        };
        let name = cx.text(symbol);
        if let Some((row, storage)) = variable_table::builtin_row(cx, name) {
            cx.language
                .require(&row.gate, loc, format_args!("`{name}`"))?;
            let is_in_block = storage == StorageClass::Output
                && PER_VERTEX
                    .iter()
                    .any(|member| member.builtin == row.builtin);
            let identity = Identity::new(row, storage, None);
            return self
                .variable(cx, stage_layout, row, identity, is_in_block, loc)
                .map(|id| Some(Entity::Variable(id)));
        }
        if let Some(block) = BLOCKS
            .iter()
            .find(|block| block.instance == name && block.stages.has(cx.language.stage))
        {
            return self
                .block(cx, stage_layout, block, loc)
                .map(|id| Some(Entity::Variable(id)));
        }
        if matches!(suffix.as_str(), "FragColor" | "FragData")
            && cx.language.stage == Stage::Fragment
            && cx.language.has_legacy_interface()
        {
            return legacy_output(cx, stage_layout, symbol, suffix == "FragData", loc)
                .map(|id| Some(Entity::Variable(id)));
        }
        if suffix == "WorkGroupSize" && cx.language.stage.has_workgroups() {
            if !stage_layout.has_workgroup_size() {
                refuse!(
                    loc,
                    "`gl_WorkGroupSize` is used before `layout(local_size_x = ...) in;` declares it"
                );
            }
            stage_layout.size_was_read = true;
            let size = stage_layout
                .workgroup_size(cx)
                .map(|value| cx.constant(value));
            let size = cx.op(Op::Construct, Type::vector(Scalar::U32, 3), &size);
            return Ok(cx
                .constant_value(size)
                .map(|size| Entity::Constant(size, Precision::High)));
        }
        if let Some((value, gate)) = constants::builtin_constant(cx, &suffix) {
            cx.language
                .require(&gate, loc, format_args!("`gl_{suffix}`"))?;
            if suffix == "RayFlagsForceOpacityMicromap2StateEXT" {
                cx.add_capability(Capability::RayTracingOpacityMicromapEXT);
            }
            return Ok(Some(Entity::Constant(value, Precision::None)));
        }
        let name = cx.text(symbol);
        if let Some(stem) = name
            .strip_suffix("NV")
            .filter(|_| cx.language.enabled(Ext::NV_ray_tracing))
        {
            // That extension's built-ins were taken over under another suffix.
            let successor = cx.symbols.intern(&format!("{stem}EXT"));
            return self.value(cx, stage_layout, successor, loc);
        }
        if name == "gl_InstanceID" && cx.language.stage == Stage::Vertex {
            return Err(fault!(loc, "unknown name `{name}`")
                .help("Vulkan has `gl_InstanceIndex`, which includes the first instance"));
        }
        if cx.language.stage == Stage::Vertex && replacement_for(name).is_some() {
            return Ok(None);
        }
        if variable_table::names().any(|known| known == name) {
            cx.language
                .require_stage(Stages::NONE, loc, format_args!("`{name}`"))?;
        }
        Ok(None)
    }

    /// The variable for `row`, which is made when first named.
    pub(super) fn variable(
        &mut self,
        cx: &mut Context,
        stage_layout: &StageLayout,
        row: &Variable,
        identity: Identity,
        is_in_block: bool,
        loc: Loc,
    ) -> Checked<VarId> {
        let Identity { storage, block, .. } = identity;
        if let Some(&id) = self.made.get(&identity) {
            return Ok(id);
        }
        if is_in_block && self.redeclared.contains(&block) {
            refuse!(
                loc,
                "`{}` was left out when its block was redeclared",
                row.name
            );
        }
        let mut variable = Var::new(
            Some(cx.symbols.intern(row.name)),
            variable_table::builtin_type(cx, row),
            storage,
            loc,
        );
        variable.precision = Precision::High;
        variable.qualifiers.builtin = Some(row.builtin);
        if let Some(block) = block {
            let length = cx.as_array(cx.tree[block].ty).and_then(|array| array.1);
            variable.ty = cx.module.types.array(variable.ty, length);
            variable.qualifiers.traits = cx.tree[block].qualifiers.traits;
        }
        let is_mesh_list = cx.language.stage == Stage::Mesh
            && storage == StorageClass::Output
            && row.ty.ends_with(']');
        variable.arrayed = block.is_some() || is_mesh_list;
        qualify_builtin(cx, row, &mut variable);
        let id = globals::add_global(cx, stage_layout, variable)?;
        self.made.insert(identity, id);
        Ok(id)
    }

    /// The variable that stands for a built-in array of blocks. It is never lowered.
    pub(super) fn block(
        &mut self,
        cx: &mut Context,
        stage_layout: &StageLayout,
        block: &'static Block,
        loc: Loc,
    ) -> Checked<VarId> {
        if let Some(&(id, _)) = self
            .blocks
            .iter()
            .find(|known| known.1.instance == block.instance)
        {
            return Ok(id);
        }
        if cx.language.stage == Stage::Mesh {
            let gate = if block.instance.ends_with("NV") {
                NV_MESH
            } else {
                gate!(EXT_mesh_shader)
            };
            cx.language
                .require(&gate, loc, format_args!("`{}`", block.instance))?;
        }
        let element = cx.module.types.add_struct(Struct {
            name: block.name.to_owned(),
            ..Struct::default()
        });
        cx.records.insert(
            element,
            Record {
                is_block: true,
                ..Record::default()
            },
        );
        let ty = cx.module.types.array(element, None);
        let mut variable = Var::new(
            Some(cx.symbols.intern(block.instance)),
            ty,
            block.storage,
            loc,
        );
        variable.arrayed = true;
        variable.is_stand_in = true;
        variable.qualifiers.traits = block.traits;
        let id = globals::add_global(cx, stage_layout, variable)?;
        self.blocks.push((id, block));
        Ok(id)
    }

    /// `element.member`, if `element` is an element of a built-in array of blocks.
    pub(crate) fn block_member(
        &mut self,
        cx: &mut Context,
        stage_layout: &StageLayout,
        element: ExprId,
        member: Symbol,
        loc: Loc,
    ) -> Checked<Option<ExprId>> {
        let root = cx
            .tree
            .root_variable(element)
            .filter(|&id| cx.tree[id].is_stand_in && cx.tree[element].arg_count > 0);
        let Some(&(id, block)) = self.blocks.iter().find(|known| Some(known.0) == root) else {
            return Ok(None);
        };
        let name = cx.text(member);
        let Some(row) = block.members.iter().find(|row| row.name == name) else {
            return Err(fault!(loc, "`{}` has no member `{name}`", block.name)
                .suggest(name, block.members.iter().map(|row| row.name)));
        };
        cx.language
            .require(&row.gate, loc, format_args!("`{name}`"))?;
        let identity = Identity::new(row, block.storage, Some(id));
        let variable = self.variable(cx, stage_layout, row, identity, true, loc)?;
        let array = cx.use_variable(variable);
        let index = match cx.tree[element].kind {
            ExprKind::Part(index) => cx.unsigned(index),
            _ => cx.tree.arg(element, 1),
        };
        access::index(cx, array, index).map(Some)
    }
}

/// `gl_FragColor` or `gl_FragData`, which are ordinary outputs from location 0.
fn legacy_output(
    cx: &mut Context,
    stage_layout: &StageLayout,
    name: Symbol,
    is_array: bool,
    loc: Loc,
) -> Checked<VarId> {
    if let Some(id) = cx.find_global(|variable| variable.name == Some(name)) {
        return Ok(id);
    }
    let color = Type::vector(Scalar::F32, 4);
    let ty = if is_array {
        cx.array_of(color, DRAW_BUFFERS)
    } else {
        color
    };
    let mut variable = Var::new(Some(name), ty, StorageClass::Output, loc);
    variable.qualifiers.location = Some(0);
    globals::add_global(cx, stage_layout, variable)
}

/// The value that the source sees of a built-in variable, where SPIR-V gives it in another
/// form.
pub(crate) fn adapt_builtin(cx: &mut Context, name: Symbol, value: ExprId) -> ExprId {
    let name = cx.text(name);
    if name.ends_with("MaskARB") {
        subgroup::ballot_as_integer(cx, value)
    } else if name.ends_with("3x4EXT") {
        cx.alu(Alu::Transpose, Type::matrix(Scalar::F32, 3, 4), &[value])
    } else if name.starts_with("gl_View") && name.len() < "gl_ViewportIndex".len() {
        // Two extensions give the view's index, with different signedness.
        cx.convert(
            value,
            if name.ends_with("OVR") {
                Scalar::U32
            } else {
                Scalar::I32
            },
        )
    } else {
        value
    }
}

/// Adds the qualifiers and capabilities that Vulkan requires of a built-in.
fn qualify_builtin(cx: &mut Context, row: &Variable, variable: &mut Var) {
    use BuiltIn as B;
    if matches!(row.builtin, B::TessLevelOuter | B::TessLevelInner) {
        variable.qualifiers.traits |= Traits::PATCH;
    }
    if cx.language.stage == Stage::Mesh && row.name.ends_with("PerViewNV") {
        variable
            .qualifiers
            .decorations
            .push((Decoration::PerViewNV, Vec::new()));
    }
    let is_integer = cx
        .module
        .types
        .without_arrays(variable.ty)
        .component()
        .is_some_and(Scalar::is_integer);
    if is_integer && cx.language.stage == Stage::Fragment && variable.storage == StorageClass::Input
    {
        variable.qualifiers.traits |= Traits::FLAT;
    }
    let is_mask = (B::SubgroupEqMask..=B::SubgroupLtMask).contains(&row.builtin);
    let is_of_subgroup =
        is_mask || matches!(row.builtin, B::SubgroupSize | B::SubgroupLocalInvocationId);
    if is_of_subgroup {
        cx.add_capability(match is_mask {
            _ if row.name.ends_with("ARB") || row.name.ends_with("AMD") => {
                Capability::SubgroupBallotKHR
            }
            true => Capability::GroupNonUniformBallot,
            false => Capability::GroupNonUniform,
        });
    }
    // A ray's invocation may move between subgroups, and a fragment may be demoted, while it
    // runs.
    let can_change = match row.builtin {
        B::RayTmaxKHR => cx.language.stage == Stage::Intersection,
        B::HelperInvocation => cx.target.spirv_minor >= 6,
        _ => {
            (is_of_subgroup || matches!(row.builtin, B::SMIDNV | B::WarpIDNV))
                && cx.language.stage.is_ray_tracing()
        }
    };
    if can_change {
        variable.qualifiers.traits |= Traits::VOLATILE;
        variable.marks |= Marks::VOLATILE;
    }
}
