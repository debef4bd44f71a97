//! The phases, in order, and the registers that each may plan on.
//!
//! A SIMD hides the latency of one wave by running others, and holds as many as its registers
//! allow. So the phases first find the fewest registers that the shader needs, which fixes the
//! number of waves, and then spend on speed whatever more each of those waves could have for
//! nothing.

use shaderkiln_ir::source::Diagnostic;
use shaderkiln_ir::{Module, Stage};

use crate::convention::{Convention, Input, Linkage};
use crate::isa::{self, Chip, Program, Reg};
use crate::mir::{self, Function, Op};
use crate::schedule::Demand;
use crate::select::Selected;
use crate::{
    allocate, combine, dead_code, emit, internal_error, legalise, merge_loads, pair_accesses,
    schedule, select,
};

/// The most invocations in a workgroup.
const MOST_INVOCATIONS: u64 = 1024;
/// The most private memory that a lane of a wave of 64 can have.
const MOST_SCRATCH_BYTES: u32 = 8191 * 16;
/// The most times that a live word may cross a branch by itself, and not with a whole construct.
/// Time and memory grow with that.
const MOST_CROSSINGS: usize = 1 << 22;
/// The most SGPRs that a driver can fill for a graphics stage.
const MOST_USER_SGPRS: usize = 32;
/// The SGPRs and VGPRs that scheduling leaves for the gaps between long runs. Each is tried in
/// turn, until the gaps cost no waves.
const SLACKS: [Demand; 3] = [[8, 0], [20, 3], [36, 8]];

/// How to compile.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Gives text in place of bytes.
    pub listing: bool,
    /// Checks the machine IR after each phase. The registers are always checked.
    pub verify: bool,
    /// Fewer SGPRs and VGPRs than the chip has, for testing spills.
    pub most_registers: Option<[u32; 2]>,
}

/// A shader's finished instructions, and what they expect.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The instructions, with their waits.
    pub program: Program,
    /// The registers that they start with.
    pub convention: Convention,
    /// The parameters that they export or read.
    pub linkage: Linkage,
    /// The words that are kept in lanes of VGPRs.
    pub spilled_sgprs: u32,
    /// The words that are kept in private memory.
    pub spilled_vgprs: u32,
    /// The private memory of each lane, for arrays and spills.
    pub scratch_bytes: u32,
}

/// Compiles a shader as far as its instructions.
///
/// # Errors
/// If the shader needs what the chip, or this back end, lacks.
pub fn lower(module: &mut Module, chip: Chip, options: &Options) -> Result<Lowered, Diagnostic> {
    check_limits(module, chip)?;
    let Selected {
        mut function,
        mut inputs,
        linkage,
    } = select::select(module, chip)?;
    let check = |function: &Function, phase: &str| match options.verify {
        true => mir::validate(function).map_err(|fault| {
            internal_error(format!("after {phase}, {fault}")).with_note(function.to_string())
        }),
        false => Ok(()),
    };
    dead_code::remove_dead_code(&mut function);
    // The product bounds the crossings, so most shaders need not count them.
    if function.word_count().saturating_mul(function.blocks.len()) > MOST_CROSSINGS
        && mir::Liveness::within(&function, MOST_CROSSINGS).is_none()
    {
        return Err(refusal(
            module,
            chip,
            "a shader with this many values live across this many branches",
        ));
    }
    check(&function, "selection")?;
    // Combining leaves the inner instructions behind, and may make operands that need legalising.
    combine::combine(&mut function);
    dead_code::remove_dead_code(&mut function);
    if combine::fold_halves(&mut function) {
        dead_code::remove_dead_code(&mut function);
    }
    legalise::legalise(&mut function);
    pair_accesses::pair_accesses(&mut function);
    check(&function, "legalising")?;

    // An input whose readers have all gone need not be asked of the hardware.
    let is_read = |temp: mir::Temp| {
        function.blocks[0]
            .insts
            .iter()
            .any(|inst| inst.op == Op::Input && inst.defs[0] == temp.into())
    };
    inputs.retain(|&(_, temp)| is_read(temp));
    let limits = limits(module, chip, options);
    let peak = schedule::reduce_pressure(&mut function);
    // The schedulers count live words, but alignment leaves gaps between registers, so allocation
    // may need more than they planned on. If that costs a wave, they plan again on fewer.
    let room = room(module, &function, peak, limits);
    let mut attempt = 0;
    let Allocated {
        function,
        convention,
        assignment,
    } = loop {
        let mut scheduled = function.clone();
        let budget = [0, 1].map(|bank| room[bank].saturating_sub(SLACKS[attempt][bank]));
        merge_loads::merge_loads(&mut scheduled, budget[0]);
        schedule::hide_latency(&mut scheduled, budget);
        check(&scheduled, "scheduling")?;
        let allocated = allocate_registers(module, scheduled, &inputs, limits)?;
        // Another try helps only if the budget was above what the code needs anyway.
        let overshoots = |bank: usize| {
            budget[bank] > peak[bank]
                && (allocated.assignment.used[bank] > room[bank]
                    || allocated.assignment.spilled[bank] > 0)
        };
        attempt += 1;
        if attempt == SLACKS.len() || !(0..2).any(overshoots) {
            break allocated;
        }
    };
    check(&function, "allocation")?;
    // Always checked: a wrong register would be a silent miscompile.
    allocate::validate(&function, &assignment).map_err(internal_error)?;

    let mut program = emit::emit(
        &function,
        &assignment,
        convention.prologue(chip),
        module.info.storage.table.clone(),
    );
    isa::finish(&mut program, convention.kernel.is_some());
    let [spilled_sgprs, spilled_vgprs] = assignment.spilled;
    Ok(Lowered {
        program,
        convention,
        linkage,
        spilled_sgprs,
        spilled_vgprs,
        scratch_bytes: function.scratch_bytes,
    })
}

fn refusal(module: &Module, chip: Chip, what: &str) -> Diagnostic {
    crate::refusal(module[module.entry].loc, chip, what)
}

/// Refuses the stages that this back end has no convention for.
///
/// # Errors
/// For all but compute, vertex and fragment shaders, and on some chips for all but the first.
pub fn check_stage(module: &Module, chip: Chip) -> Result<(), Diagnostic> {
    match module.info.stage {
        Stage::Compute => Ok(()),
        _ if !chip.takes_graphics => Err(Diagnostic::error(
            module[module.entry].loc,
            format!(
                "{} has no graphics hardware, so it takes no stage other than compute",
                chip.name()
            ),
        )),
        Stage::Vertex | Stage::Fragment => Ok(()),
        _ => Err(refusal(
            module,
            chip,
            "a stage other than compute, vertex and fragment",
        )),
    }
}

fn check_limits(module: &Module, chip: Chip) -> Result<(), Diagnostic> {
    let invocations = crate::workgroup_size(module)
        .iter()
        .fold(1u64, |all, &axis| all.saturating_mul(axis.into()));
    let what = match invocations {
        _ if invocations > MOST_INVOCATIONS => {
            format!("a workgroup of over {MOST_INVOCATIONS} invocations")
        }
        _ if module.info.storage.shared > Chip::LDS_BYTES => {
            format!("over {} bytes of shared memory", Chip::LDS_BYTES)
        }
        _ if module.info.storage.scratch > MOST_SCRATCH_BYTES => {
            format!("over {MOST_SCRATCH_BYTES} bytes of private memory")
        }
        _ => return check_stage(module, chip),
    };
    Err(refusal(module, chip, &what))
}

/// The most registers that the shader may use: all of a workgroup's waves must fit at once.
fn limits(module: &Module, chip: Chip, options: &Options) -> Demand {
    let wave_size = crate::wave_size(chip, module.info.stage);
    let waves = crate::workgroup_size(module)
        .iter()
        .product::<u32>()
        .div_ceil(wave_size)
        .div_ceil(chip.simds);
    let asked = options.most_registers.unwrap_or([u32::MAX; 2]);
    [
        chip.sgprs_for_waves(waves).min(asked[0]),
        chip.vgprs_for_waves(wave_size, waves).min(asked[1]),
    ]
}

/// The registers that the shader can use while running as many waves as it could with only `peak`.
fn room(module: &Module, function: &Function, peak: Demand, limits: Demand) -> Demand {
    let chip = function.chip;
    let wave_size = function.wave_size;
    let mut waves =
        chip.waves_for_registers(wave_size, peak[0].min(limits[0]), peak[1].min(limits[1]));
    if module.info.stage == Stage::Compute {
        let invocations = crate::workgroup_size(module).iter().product();
        waves =
            chip.waves_for_workgroups(wave_size, waves, invocations, module.info.storage.shared);
    }
    let room = [
        chip.sgprs_for_waves(waves),
        chip.vgprs_for_waves(wave_size, waves),
    ];
    [0, 1].map(|bank| room[bank].min(limits[bank]))
}

/// The code with its spills, where its inputs arrive, and the registers of its words.
struct Allocated {
    function: Function,
    convention: Convention,
    assignment: allocate::Assignment,
}

/// Private memory moves the inputs, so a shader that turns out to need it is allocated again.
fn allocate_registers(
    module: &Module,
    function: Function,
    inputs: &[(Input, mir::Temp)],
    limits: Demand,
) -> Result<Allocated, Diagnostic> {
    let chip = function.chip;
    let used = inputs.iter().map(|&(input, _)| input).collect::<Vec<_>>();
    let mut scratch = function.scratch_bytes > 0;
    loop {
        let mut attempt = function.clone();
        let convention = Convention::new(chip, module.info.stage, &used, scratch);
        if convention
            .inputs
            .iter()
            .filter(|(input, _)| !input.is_vector())
            .count()
            >= MOST_USER_SGPRS
        {
            return Err(refusal(
                module,
                chip,
                "a shader with this many descriptor sets",
            ));
        }
        for &(input, temp) in inputs {
            // The hardware decides where each input arrives.
            attempt.run_mut(temp).pinned = convention
                .register(input)
                .map(|reg| reg.index % Reg::FIRST_VGPR);
        }
        let assignment = allocate::allocate(&mut attempt, limits)
            .filter(|_| attempt.scratch_bytes <= MOST_SCRATCH_BYTES);
        let assignment = assignment
            .ok_or_else(|| refusal(module, chip, "a shader with this many values live at once"))?;
        // The convention stands if it provided for private memory, or none was needed.
        if std::mem::replace(&mut scratch, true) || attempt.scratch_bytes == 0 {
            return Ok(Allocated {
                function: attempt,
                convention,
                assignment,
            });
        }
    }
}
