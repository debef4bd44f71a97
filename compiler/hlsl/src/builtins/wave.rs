//! Waves and quads, which are Vulkan's subgroups.

use shaderkiln_front::fault::Checked;
use shaderkiln_front::tree::ExprId;
use shaderkiln_ir::spv::{BuiltIn, Capability, GroupOperation as Group, Opcode as O, Scope};
use shaderkiln_ir::{Alu, Scalar, Type};

use super::{Call, Class, Intrinsic, custom, kind};
use crate::check::{Checker, Typed};
use crate::types::{Base, Numeric, Ty};

#[rustfmt::skip]
pub(super) const TABLE: &[Intrinsic] = &[
    custom("WaveGetLaneCount", 0, lane), custom("WaveGetLaneIndex", 0, lane), custom("WaveIsFirstLane", 0, vote),
    custom("WaveActiveAnyTrue", 1, vote), custom("WaveActiveAllTrue", 1, vote), custom("WaveActiveBallot", 1, vote),
    custom("WaveActiveCountBits", 1, vote), custom("WavePrefixCountBits", 1, vote),
    custom("WaveActiveAllEqual", 1, all_equal),
    custom("WaveActiveSum", 1, arithmetic), custom("WaveActiveProduct", 1, arithmetic),
    custom("WaveActiveMin", 1, arithmetic), custom("WaveActiveMax", 1, arithmetic),
    custom("WaveActiveBitAnd", 1, arithmetic), custom("WaveActiveBitOr", 1, arithmetic),
    custom("WaveActiveBitXor", 1, arithmetic),
    custom("WavePrefixSum", 1, arithmetic), custom("WavePrefixProduct", 1, arithmetic),
    custom("WaveMatch", 1, partition),
    custom("WaveMultiPrefixSum", 2, arithmetic), custom("WaveMultiPrefixProduct", 2, arithmetic),
    custom("WaveMultiPrefixBitAnd", 2, arithmetic), custom("WaveMultiPrefixBitOr", 2, arithmetic),
    custom("WaveMultiPrefixBitXor", 2, arithmetic),
    custom("WaveReadLaneFirst", 1, read), custom("WaveReadLaneAt", 2, read), custom("QuadReadLaneAt", 2, read),
    custom("QuadReadAcrossX", 1, read), custom("QuadReadAcrossY", 1, read), custom("QuadReadAcrossDiagonal", 1, read),
    custom("QuadAny", 1, quad_vote), custom("QuadAll", 1, quad_vote),
];

const BALLOT: Type = Type::vector(Scalar::U32, 4);

impl Checker<'_> {
    fn subgroup(&mut self, opcode: O, ty: Type, operands: &[ExprId]) -> ExprId {
        let scope = self.cx.unsigned(Scope::Subgroup.0);
        self.cx.generic(opcode, ty, &[&[scope], operands].concat())
    }

    /// Asks for partitions by the name that DXC does, which more devices have.
    fn use_partitions(&mut self) {
        if !self.cx.position.is_dead {
            self.cx
                .add_capability(Capability::GroupNonUniformPartitionedEXT);
            self.cx.add_extension("SPV_NV_shader_subgroup_partitioned");
        }
    }
}

fn lane(this: &mut Checker, call: &Call) -> Checked<Typed> {
    if !this.cx.position.is_dead {
        this.cx.add_capability(Capability::GroupNonUniform);
    }
    let builtin = if call.name == "WaveGetLaneCount" {
        BuiltIn::SubgroupSize
    } else {
        BuiltIn::SubgroupLocalInvocationId
    };
    Ok(this.builtin_input(builtin, Ty::UINT))
}

fn vote(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let condition = this.convert_all(call.arguments, &[Ty::BOOL])?;
    let opcode = match call.name {
        "WaveIsFirstLane" => O::GroupNonUniformElect,
        "WaveActiveAnyTrue" => O::GroupNonUniformAny,
        "WaveActiveAllTrue" => O::GroupNonUniformAll,
        _ => {
            let ballot = this.subgroup(O::GroupNonUniformBallot, BALLOT, &condition);
            let operation = match call.name {
                "WaveActiveBallot" => return Ok(Typed::new(Ty::vector(Base::Uint, 4), ballot)),
                "WaveActiveCountBits" => this.cx.literal(Group::Reduce.0),
                _ => this.cx.literal(Group::ExclusiveScan.0),
            };
            return Ok(Typed::new(
                Ty::UINT,
                this.subgroup(
                    O::GroupNonUniformBallotBitCount,
                    Type::U32,
                    &[operation, ballot],
                ),
            ));
        }
    };
    Ok(Typed::new(
        Ty::BOOL,
        this.subgroup(opcode, Type::BOOL, &condition),
    ))
}

fn all_equal(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Any)?;
    let cells: Vec<ExprId> = this
        .cells(operands[0], ty)
        .into_iter()
        .map(|cell| this.subgroup(O::GroupNonUniformAllEqual, Type::BOOL, &[cell]))
        .collect();
    let result = ty.with_base(Base::Bool);
    Ok(Typed::new(result, this.assemble_cells(result, &cells)))
}

fn partition(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands) = this.unify(call.arguments, Class::Any)?;
    this.use_partitions();
    let mut lanes = this.cx.scalar(BALLOT, u32::MAX.into());
    for row in this.rows(operands[0], ty) {
        let equal = this
            .cx
            .generic(O::GroupNonUniformPartitionEXT, BALLOT, &[row]);
        lanes = this.cx.alu(Alu::BitwiseAnd, BALLOT, &[lanes, equal]);
    }
    Ok(Typed::new(Ty::vector(Base::Uint, 4), lanes))
}

fn arithmetic(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (group, operation) = match call.name.split_once("Prefix") {
        Some(("Wave", operation)) => (Group::ExclusiveScan, operation),
        Some((_, operation)) => (Group::PartitionedExclusiveScanEXT, operation),
        None => (Group::Reduce, &call.name["WaveActive".len()..]),
    };
    let (ty, operands) = match operation {
        "BitAnd" | "BitOr" | "BitXor" => this.unify(&call.arguments[..1], Class::Integer)?,
        _ => this.unify(&call.arguments[..1], Class::Number)?,
    };
    let mask = this.convert_all(&call.arguments[1..], &[Ty::vector(Base::Uint, 4)])?;
    if !mask.is_empty() {
        this.use_partitions();
    }
    let opcodes = match operation {
        "Sum" => [
            O::GroupNonUniformFAdd,
            O::GroupNonUniformIAdd,
            O::GroupNonUniformIAdd,
        ],
        "Product" => [
            O::GroupNonUniformFMul,
            O::GroupNonUniformIMul,
            O::GroupNonUniformIMul,
        ],
        "Min" => [
            O::GroupNonUniformFMin,
            O::GroupNonUniformSMin,
            O::GroupNonUniformUMin,
        ],
        "Max" => [
            O::GroupNonUniformFMax,
            O::GroupNonUniformSMax,
            O::GroupNonUniformUMax,
        ],
        "BitAnd" => [O::GroupNonUniformBitwiseAnd; 3],
        "BitOr" => [O::GroupNonUniformBitwiseOr; 3],
        _ => [O::GroupNonUniformBitwiseXor; 3],
    };
    let group = this.cx.literal(group.0);
    Ok(this.by_rows(ty, &operands, |this, row, rows| {
        this.subgroup(
            opcodes[kind(ty)],
            row,
            &[&[group, rows[0]], &mask[..]].concat(),
        )
    }))
}

fn read(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let (ty, operands): (Numeric, _) = this.unify(&call.arguments[..1], Class::Any)?;
    let lane = this.convert_all(&call.arguments[1..], &[Ty::UINT])?.pop();
    let (opcode, lane) = match (call.name, lane) {
        ("WaveReadLaneFirst", _) => (O::GroupNonUniformBroadcastFirst, None),
        ("WaveReadLaneAt", _) => (O::GroupNonUniformShuffle, lane),
        (_, Some(lane)) if this.cx.constant_value(lane).is_some() => {
            (O::GroupNonUniformQuadBroadcast, Some(lane))
        }
        // SPIR-V wants the same lane in the whole subgroup, and HLSL does not.
        (_, Some(lane)) => {
            let own = this
                .builtin_input(BuiltIn::SubgroupLocalInvocationId, Ty::UINT)
                .expr;
            let mask = this.cx.unsigned(!3);
            let first = this.cx.alu(Alu::BitwiseAnd, Type::U32, &[own, mask]);
            (
                O::GroupNonUniformShuffle,
                Some(this.cx.alu(Alu::IAdd, Type::U32, &[first, lane])),
            )
        }
        ("QuadReadAcrossX", _) => (O::GroupNonUniformQuadSwap, Some(this.cx.unsigned(0))),
        ("QuadReadAcrossY", _) => (O::GroupNonUniformQuadSwap, Some(this.cx.unsigned(1))),
        _ => (O::GroupNonUniformQuadSwap, Some(this.cx.unsigned(2))),
    };
    Ok(this.by_rows(ty, &operands, |this, row, rows| {
        this.subgroup(opcode, row, &[rows, lane.as_slice()].concat())
    }))
}

fn quad_vote(this: &mut Checker, call: &Call) -> Checked<Typed> {
    let alu = if call.name == "QuadAny" {
        Alu::LogicalOr
    } else {
        Alu::LogicalAnd
    };
    let mut result = this.convert(&call.arguments[0], Ty::BOOL)?;
    for direction in 0..2 {
        let direction = this.cx.unsigned(direction);
        let other = this.subgroup(O::GroupNonUniformQuadSwap, Type::BOOL, &[result, direction]);
        result = this.cx.alu(alu, Type::BOOL, &[result, other]);
    }
    Ok(Typed::new(Ty::BOOL, result))
}
