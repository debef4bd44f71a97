//! Instruction selection: from the IR of [`shaderkiln_ir::native`] to the machine IR.
//!
//! One forward walk gives each value an operand. An operation goes to the scalar unit if none of
//! its operands is a VGPR and that unit has it. A boolean is always a lane mask, whose bits mean
//! nothing for inactive lanes. An `f16` is the low half of a word, whose high half means nothing.
//! Whatever turns out to be unused is removed afterwards.

mod blocks;
mod boolean;
mod build;
mod control;
mod descriptor;
mod float;
mod fragment;
mod halves;
mod image;
mod image_address;
mod integer;
mod interface;
mod jump;
mod matrix;
mod memory;
mod subgroup;
mod synchronise;
mod vertex;

pub use halves::half_selector;
use rustc_hash::FxHashMap;
use shaderkiln_ir::float_controls::FloatControls;
use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::spv::{BuiltIn, Opcode as Spv};
use shaderkiln_ir::{Alu, Flags, Intrinsic, Label, Module, Op, Scalar, Stage, Type, Value};

use crate::convention::{Input, Linkage};
use crate::divergence::Divergence;
use crate::isa::{Chip, Opcode::*};
use crate::mir::{Function, Operand, Temp};

/// The components of a value.
type Parts = [Operand; 4];

/// A shader in the machine IR, with what it expects of the hardware.
#[derive(Clone)]
pub struct Selected {
    pub function: Function,
    pub inputs: Vec<(Input, Temp)>,
    pub linkage: Linkage,
}

struct Selector<'a> {
    module: &'a Module,
    divergence: Divergence,
    chip: Chip,
    function: Function,
    layout: blocks::Layout,
    values: Vec<Parts>,
    /// For each value, a bit for each component that something reads.
    used: Vec<u8>,
    /// Whether the instruction in hand is precise or invariant.
    exact: bool,
    known: build::Known,
    /// What is known of a lane mask, by its first word.
    truths: FxHashMap<u32, boolean::Truth>,
    /// The largest that a word can be, where that is known.
    bounds: FxHashMap<u32, u32>,
    inputs: Vec<(Input, Temp)>,
    targets: FxHashMap<Label, jump::Target>,
    /// The places ahead where lanes may be waiting, innermost last. The first is the end of the
    /// shader.
    meetings: Vec<jump::Meeting>,
    interface: interface::State,
    fragment: fragment::State,
    /// The lanes that have not been discarded, where EXEC at the end would not tell.
    live: Option<Temp>,
    /// How many scalar loads so far read memory that a store could change.
    unordered_loads: u64,
}

/// Selects the instructions of the entry point.
pub fn select(module: &mut Module, chip: Chip) -> Result<Selected, Diagnostic> {
    let stage = module.info.stage;
    let interface = interface::State::of(module);
    let module = &*module;
    // Drivers flush 32-bit denormals in graphics stages, unless the shader asks otherwise. The
    // output modifiers, which work only while flushing, also turn -0 into +0.
    let controls = FloatControls::of(module);
    let flushes_denormals = stage != Stage::Compute
        && !controls.keeps_denormals.has(32)
        && !controls.keeps_special_values.has(32);
    let mut selector = Selector {
        module,
        divergence: Divergence::of(module),
        chip,
        function: Function::new(chip, crate::wave_size(chip, stage), flushes_denormals),
        layout: Default::default(),
        values: vec![Parts::default(); module.value_count()],
        used: used_components(module),
        exact: false,
        known: Default::default(),
        truths: Default::default(),
        bounds: Default::default(),
        inputs: Vec::new(),
        targets: Default::default(),
        meetings: Vec::new(),
        interface,
        fragment: Default::default(),
        live: None,
        unordered_loads: 0,
    };
    selector.function.scratch_bytes = module.info.storage.scratch.next_multiple_of(4);
    selector.check_interface()?;
    selector.shader()?;
    selector.arrange_blocks();
    Ok(Selected {
        function: selector.function,
        inputs: selector.inputs,
        linkage: selector.interface.linkage,
    })
}

fn used_components(module: &Module) -> Vec<u8> {
    let mut used = vec![0; module.value_count()];
    module.walk(module[module.entry].body, &mut |value| {
        let components = if let Op::Extract(index @ 0..4) = module[value].op {
            1 << index
        } else {
            15
        };
        module
            .operands(value)
            .iter()
            .for_each(|operand| used[operand.index()] |= components);
    });
    used
}

/// The components of a value that has only one.
fn single(operand: Operand) -> Parts {
    [operand, Operand::None, Operand::None, Operand::None]
}

/// The words in each component of a type other than `bool`.
fn words(ty: Type) -> u8 {
    ty.component()
        .map_or(1, |scalar| scalar.bits().div_ceil(32) as u8)
}

impl Selector<'_> {
    fn stage(&self) -> Stage {
        self.module.info.stage
    }

    fn refusal(&self, value: Value, what: &str) -> Diagnostic {
        crate::refusal(self.module[value].loc, self.chip, what)
    }

    /// The components of `value`, of which any may be undefined.
    fn parts(&self, value: Value) -> Parts {
        match self.module[value].op {
            Op::Constant(1) if self.module.ty(value) == Type::BOOL => single(self.all_lanes()),
            Op::Constant(bits) => single(Operand::Constant(bits)),
            Op::Undef => [Operand::Undefined; 4],
            Op::Composite => self.gather(self.module.operands(value)),
            _ => self.values[value.index()],
        }
    }

    /// The components of some scalars and vectors, end to end.
    fn gather(&self, values: &[Value]) -> Parts {
        let components = |&value| {
            self.parts(value)
                .into_iter()
                .take(self.module.ty(value).rows() as usize)
        };
        let mut all = values.iter().flat_map(components);
        std::array::from_fn(|_| all.next().unwrap_or_default())
    }

    /// The components of `value`, with zero for those that are undefined.
    fn components(&self, value: Value) -> Vec<Operand> {
        self.parts(value)
            .into_iter()
            .take(self.module.ty(value).rows() as usize)
            .map(defined)
            .collect()
    }

    fn scalar(&self, value: Value) -> Operand {
        defined(self.parts(value)[0])
    }

    /// One scalar operand of `value`.
    fn source(&self, value: Value, index: usize) -> Operand {
        self.scalar(self.module.operand(value, index))
    }

    fn literal(&self, value: Value, index: usize) -> u32 {
        self.module.literal_operand(value, index).unwrap_or(0)
    }

    /// Selects what is neither a construct nor an exit.
    fn instruction(&mut self, value: Value) -> Result<(), Diagnostic> {
        let module = self.module;
        let inst = self.module[value];
        self.exact = inst.flags.has(Flags::PRECISE | Flags::INVARIANT);
        self.values[value.index()] = match (inst.op, Intrinsic::of(module, value)) {
            (Op::Alu(Alu::Bitcast), _) => self.bitcast(module.operand(value, 0), inst.ty),
            (Op::Alu(alu), _) => single(self.alu(value, alu)?),
            (Op::Construct, _) if inst.ty.is_vector() => self.gather(module.operands(value)),
            (Op::Extract(index), _) if module.ty(module.operand(value, 0)).is_vector() => {
                single(self.parts(module.operand(value, 0))[index as usize])
            }
            // Handles and pointers are followed back from where they are used.
            (
                Op::Access | Op::Generic(Spv::SampledImage | Spv::Image | Spv::ImageTexelPointer),
                _,
            ) => return Ok(()),
            (Op::Construct, _) if !inst.ty.is_numeric() => return Ok(()),
            (Op::Load(_), _) if module.types.is_handle(inst.ty) => return Ok(()),
            (_, Some(intrinsic)) => self.intrinsic(value, intrinsic)?,
            (Op::Generic(opcode), _) => self.generic(value, opcode)?,
            (Op::Extended { set, number }, _) => self.extended(value, &module[set], number)?,
            _ => return Err(self.refusal(value, "this access")),
        };
        Ok(())
    }

    fn alu(&mut self, value: Value, alu: Alu) -> Result<Operand, Diagnostic> {
        let ty = self.module.ty(value);
        let from = self.module.ty(self.module.operand(value, 0));
        let is_float = |ty: Type| ty.component().is_some_and(Scalar::is_float);
        let result = match alu {
            _ if !ty.is_scalar() || !from.is_scalar() => None,
            Alu::Select => Some(self.choose(value)),
            _ if ty == Type::BOOL => self.boolean(value, alu),
            _ if is_float(ty) || is_float(from) => self.float(value, alu),
            _ => self.integer(value, alu),
        };
        result.ok_or_else(|| self.refusal(value, &format!("`{}` of this type", alu.name())))
    }

    fn bitcast(&mut self, from: Value, to: Type) -> Parts {
        let parts = self.components(from);
        let none = Operand::None;
        match parts[..] {
            [low, high] if to.is_scalar() => single(self.pair(low, high)),
            [wide] if to.is_vector() => [self.half(wide, 0), self.half(wide, 1), none, none],
            _ => self.parts(from),
        }
    }

    fn intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Result<Parts, Diagnostic> {
        use Intrinsic::*;
        Ok(single(match intrinsic {
            LoadInput => return self.load_input(value),
            LoadOutput | LoadBuiltInOutput => return Ok(self.load_output(value)),
            StoreOutput | StoreBuiltIn => self.store_output(value).map(|()| Operand::None)?,
            LoadBuiltIn => self.built_in(
                value,
                BuiltIn(self.literal(value, 0)),
                self.literal(value, 1) as u8,
            )?,
            Load | Store | Atomic => return self.access(value, intrinsic),
            MatrixProduct => return self.matrix_product(value),
            MatrixRest => return self.matrix_rest(value),
            BufferDescriptor => Operand::None,
            CheckIndex => return Err(self.refusal(value, "checks of indices")),
            BufferSize => self.buffer_size(value)?,
            UMulHigh => self.either(
                s_mul_hi_u32,
                v_mul_hi_u32,
                self.source(value, 0),
                self.source(value, 1),
            ),
            SMulHigh => self.either(
                s_mul_hi_i32,
                v_mul_hi_i32,
                self.source(value, 0),
                self.source(value, 1),
            ),
            UDot4 | SDot4 | SUDot4 => self.dot_product(value, intrinsic),
            HalfToBits => self.and(self.source(value, 0), Operand::word(0xffff)),
            HalfFromBits => self.source(value, 0),
            PackHalves => self.pack_halves(value),
            PairAdd => self.pair_operation(value, Alu::FAdd),
            PairSub => self.pair_operation(value, Alu::FSub),
            PairMul => self.pair_operation(value, Alu::FMul),
            PairMin => self.pair_operation(value, Alu::FMin),
            PairMax => self.pair_operation(value, Alu::FMax),
            PairFma => self.pair_operation(value, Alu::Fma),
            SinTurns => self.trigonometry(value, v_sin_f32),
            CosTurns => self.trigonometry(value, v_cos_f32),
            Ballot | ReadFirst | ReadLane | Shuffle | ShuffleXor => {
                self.subgroup(value, intrinsic)?
            }
        }))
    }

    fn generic(&mut self, value: Value, opcode: Spv) -> Result<Parts, Diagnostic> {
        use shaderkiln_ir::spv::Class;
        let in_fragment = self.stage() == Stage::Fragment;
        match (opcode, opcode.entry().map(|entry| entry.class())) {
            (Spv::ControlBarrier | Spv::MemoryBarrier, _) => self.barrier(value, opcode),
            (Spv::DemoteToHelperInvocation, _) => self.demote(self.exec()),
            (Spv::IsHelperInvocationEXT, _) => return Ok(single(self.is_helper())),
            (_, Some(Class::Derivative)) if in_fragment => {
                return Ok(self.derivative(value, opcode));
            }
            (_, Some(Class::Image | Class::Atomic)) => return self.image(value, opcode),
            _ => return Err(self.refusal(value, &format!("`Op{opcode:?}`"))),
        }
        Ok(Parts::default())
    }

    fn built_in(
        &mut self,
        value: Value,
        built_in: BuiltIn,
        index: u8,
    ) -> Result<Operand, Diagnostic> {
        let found = match (built_in, self.stage()) {
            (BuiltIn::SubgroupLocalInvocationId, _) => Some(self.lane_index()),
            (BuiltIn::WorkgroupId, Stage::Compute) => Some(self.input(Input::WorkgroupId(index))),
            (BuiltIn::LocalInvocationId, Stage::Compute) => Some(self.local_id(index)),
            (BuiltIn::ViewIndex, Stage::Vertex | Stage::Fragment) => {
                Some(self.input(Input::ViewIndex))
            }
            (BuiltIn::DeviceIndex, _) => Some(Operand::ZERO),
            (_, Stage::Vertex) => self.vertex_built_in(built_in),
            (_, Stage::Fragment) => self.fragment_built_in(built_in, index),
            _ => None,
        };
        found.ok_or_else(|| self.refusal(value, &format!("the built-in input `{built_in:?}`")))
    }

    fn local_id(&mut self, axis: u8) -> Operand {
        let size = crate::workgroup_size(self.module);
        let id = match size[usize::from(axis)] {
            1 => return Operand::ZERO,
            _ if !self.chip.packs_local_ids => self.input(Input::LocalId(axis)),
            _ if size[1] * size[2] == 1 => self.input(Input::LocalIds),
            _ => {
                let packed = self.input(Input::LocalIds);
                self.op(
                    v_bfe_u32,
                    &[
                        packed,
                        Operand::word(10 * u32::from(axis)),
                        Operand::word(10),
                    ],
                )
            }
        };
        self.bounded(id, size[usize::from(axis)].saturating_sub(1).into())
    }
}

fn defined(operand: Operand) -> Operand {
    if operand == Operand::Undefined {
        Operand::ZERO
    } else {
        operand
    }
}
