//! The interpreter of shaderkiln. **Internal: it has no stable interface.**
//!
//! It runs a compute shader's IR directly. It is the `cpu` target, and the reference by which tests
//! tell a fault of the front end or the optimiser from one of a back end or a driver.
//!
//! The invocations of a workgroup run in lockstep, and reconverge after every construct. That is
//! one legal schedule, which gives barriers and subgroup operations their meaning. Arithmetic is
//! [`eval`](shaderkiln_ir::eval)'s. Memory that nothing has written holds a loud pattern, never
//! zeros, and every index and access is checked.
//!
//! A [checked](Program::checked) program is for a user's tests. It also finds unset values and
//! races, has images, and may be a vertex or fragment shader, or one function.
//!
//! A [`Program`] is planned once. It gives each component of each value a *row* of registers, one
//! for each invocation, so that building and taking apart composites costs nothing, and decides how
//! each instruction is run.

mod direct;
mod format;
mod generic;
mod graphics;
mod layout;
mod matrix;
mod memory;
mod plan;
mod ports;
mod print;
mod program;
mod races;
mod run;
mod stage;
mod subgroup;
#[cfg(test)]
mod tests;
mod texture;
mod unset;
mod workgroups;

use std::fmt;

use shaderkiln_ir::Module;
use shaderkiln_ir::source::Loc;

pub use direct::{Argument, Input, Number, Output};
pub use format::Format;
pub use graphics::handle;
pub use memory::{PADDING, Storage};
pub use program::Program;
pub use stage::{STAGE_INVOCATIONS, Surroundings};
pub use texture::{Address, Compare, Filter, Image, Sampler};
pub use workgroups::{Binding, Extras, Launch, STACK_BYTES};

/// The subgroups of the `cpu` target are as wide as NVIDIA's and AMD's newer ones, so that a test
/// sees what most GPUs will.
pub const SUBGROUP_SIZE: u32 = 32;

/// The `cpu` target's text is the IR as the source has it, for checking. A shader that can be
/// dispatched without checks has its optimised IR before that, and this line between them.
pub const AS_WRITTEN: &str = "\n// as written\n";

/// A uniform or storage buffer.
#[derive(Clone, Debug, Default)]
pub struct Buffer {
    /// Its descriptor set.
    pub set: u32,
    /// Its binding.
    pub binding: u32,
    /// Its index in an array of descriptors.
    pub element: u32,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// A dispatch, with the memory that it works on.
#[derive(Clone, Debug)]
pub struct Dispatch {
    /// The buffers. The one at `index` has the device address [`Dispatch::address`]`(index)`.
    pub buffers: Vec<Buffer>,
    /// The push constants.
    pub push_constants: Vec<u8>,
    /// The bits of specialisation constants, by their ids.
    pub spec_constants: Vec<(u32, u64)>,
    /// The number of workgroups.
    pub workgroups: [u32; 3],
    /// The invocations in a subgroup: a power of two up to 128.
    pub subgroup_size: u32,
    /// The most instructions that may run, counted over all invocations.
    pub step_limit: u64,
}

impl Default for Dispatch {
    fn default() -> Self {
        Dispatch {
            buffers: Vec::new(),
            push_constants: Vec::new(),
            spec_constants: Vec::new(),
            workgroups: [1; 3],
            subgroup_size: 8,
            step_limit: 50_000_000,
        }
    }
}

impl Dispatch {
    /// The device address of the buffer at `index`.
    pub fn address(index: usize) -> u64 {
        (index as u64 + 1) << 32
    }
}

/// Why a shader cannot be interpreted, or why a dispatch did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub message: String,
    /// The place of the instruction at fault.
    pub loc: Loc,
    /// More about it, with another place.
    pub note: Option<(String, Loc)>,
}

impl Fault {
    fn new(message: impl Into<String>, loc: Loc) -> Fault {
        Fault {
            message: message.into(),
            loc,
            note: None,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

/// Runs `module`, which must verify, on this thread, and leaves its results in the buffers of
/// `dispatch`.
pub fn run(module: &Module, dispatch: &mut Dispatch) -> Result<(), Fault> {
    let program = Program::new(
        module.clone(),
        &dispatch.spec_constants,
        dispatch.subgroup_size,
    )?;
    let memory = dispatch
        .buffers
        .iter()
        .map(|buffer| Storage::holding(&buffer.bytes))
        .enumerate()
        .collect();
    let bind = |(storage, buffer): (usize, &Buffer)| Binding {
        set: buffer.set,
        binding: buffer.binding,
        element: buffer.element,
        storage,
    };
    let outcome = program.launch(&Launch {
        memory: &memory,
        bindings: &dispatch
            .buffers
            .iter()
            .enumerate()
            .map(bind)
            .collect::<Vec<_>>(),
        push_constants: &dispatch.push_constants,
        workgroups: dispatch.workgroups,
        step_limit: dispatch.step_limit,
        threads: 1,
    });
    dispatch
        .buffers
        .iter_mut()
        .zip(memory.values())
        .for_each(|(buffer, storage)| storage.read(0, &mut buffer.bytes));
    outcome
}

type Outcome<T> = Result<T, String>;

/// The number of a row of registers.
type Row = u32;
