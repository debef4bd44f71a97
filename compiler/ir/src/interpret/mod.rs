//! The reference interpreter: runs a compute shader's IR directly, so that tests can tell a fault of the front end or
//! the optimiser from one of the writer or the driver.
//!
//! The invocations of a workgroup run in lockstep, and reconverge after every construct. That is one legal schedule: it
//! gives barriers and subgroup operations their meaning, but does not find races. Arithmetic is [`eval`](crate::eval)'s.
//! Memory that nothing has written holds a loud pattern, never zeros. Images are not supported.

mod generic;
mod memory;
mod run;
mod subgroup;
#[cfg(test)]
mod tests;

use std::fmt;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::eval::Lanes;
use crate::source::Loc;
use crate::spv::{BuiltIn, StorageClass};
use crate::{Module, Stage, Type, Value};
use memory::Pointer;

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
        let (buffers, push_constants, spec_constants) = Default::default();
        Dispatch {
            buffers,
            push_constants,
            spec_constants,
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

/// Why a dispatch did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// What went wrong.
    pub message: String,
    /// The place of the instruction that was running.
    pub loc: Loc,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Fault {}

/// Runs `module`, which must verify, and leaves its results in the buffers of `dispatch`.
pub fn run(module: &Module, dispatch: &mut Dispatch) -> Result<(), Fault> {
    // Specialising adds constants, so it needs a module of its own.
    let (mut module, mut specialised) = (module.clone(), FxHashMap::default());
    let chosen = |id| dispatch.spec_constants.iter().find(|(known, _)| *known == id).map(|(_, bits)| *bits);
    for value in (0..module.value_count() as u32).map(Value) {
        module.evaluate(value, &chosen, &mut specialised);
    }
    let mut memory: Vec<_> = dispatch.buffers.iter().map(|buffer| buffer.bytes.clone()).collect();
    memory.push(dispatch.push_constants.clone());
    let mut machine = Machine {
        module: &module,
        dispatch,
        specialised,
        memory,
        values: vec![Vec::new(); module.value_count()],
        waiting: vec![Vec::new(); module.labels.len()],
        returned: Vec::new(),
        invocations: 0,
        steps: 0,
        loc: Loc::NONE,
    };
    let outcome = machine.dispatch().map_err(|message| Fault { message, loc: machine.loc });
    let memory = machine.memory;
    dispatch.buffers.iter_mut().zip(memory).for_each(|(buffer, bytes)| buffer.bytes = bytes);
    outcome
}

type Outcome<T> = Result<T, String>;

/// The value of an instruction in one invocation.
#[derive(Clone, Debug, Default)]
enum Datum {
    #[default]
    Nothing,
    /// A scalar, vector or matrix; or a physical pointer's address.
    Numeric(Lanes),
    /// An array or a struct.
    Parts(Rc<Vec<Datum>>),
    Pointer(Pointer),
    /// An array of buffers, by its set and binding.
    Descriptors(u32, u32),
}

impl Datum {
    fn new(ty: Type, components: &[u64]) -> Datum {
        Datum::Numeric(Lanes::new(ty, components))
    }
}

struct Machine<'a> {
    module: &'a Module,
    dispatch: &'a Dispatch,
    /// The constant that each specialised global has become.
    specialised: FxHashMap<Value, Value>,
    /// The buffers, the push constants, and then the variables of the workgroup that is running.
    memory: Vec<Vec<u8>>,
    /// By value, then by invocation; empty until it is first set. There is no recursion, so no frames are needed.
    values: Vec<Vec<Datum>>,
    /// By label: the invocations that have jumped to it.
    waiting: Vec<Vec<usize>>,
    /// For each call in progress, the invocations that have returned from it, and with what.
    returned: Vec<Vec<(usize, Datum)>>,
    invocations: usize,
    steps: u64,
    loc: Loc,
}

impl Machine<'_> {
    fn dispatch(&mut self) -> Outcome<()> {
        let (module, [columns, rows, layers]) = (self.module, self.dispatch.workgroups);
        if module.info.stage != Stage::Compute {
            return Err("only compute shaders can be interpreted".into());
        }
        let size = module.info.workgroup_size.map_or([1; 3], |size| size.map(|extent| self.count(extent)));
        self.invocations = size.iter().map(|&extent| extent as usize).product();
        let (lasting, everyone) = (self.memory.len(), (0..self.invocations).collect::<Vec<_>>());
        for group in (0..layers).flat_map(|z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z]))) {
            self.memory.truncate(lasting);
            self.values.iter_mut().for_each(Vec::clear);
            let mut shared_blocks = None;
            for &global in &module.globals {
                self.loc = module[global].loc;
                self.global(global, group, size, &mut shared_blocks)?;
            }
            self.call(module.entry, everyone.clone())?;
        }
        Ok(())
    }

    /// Gives a global variable its memory, for one workgroup. All blocks in shared memory overlap at `shared_blocks`.
    fn global(
        &mut self,
        global: Value,
        group: [u32; 3],
        size: [u32; 3],
        shared_blocks: &mut Option<usize>,
    ) -> Outcome<()> {
        let module = self.module;
        let (Some(variable), Some((ty, storage))) =
            (module.variable(global), module.types.as_pointer(module.ty(global)))
        else {
            return Err("a global is no variable".into());
        };
        let (set, binding) = (variable.qualifiers.set.unwrap_or(0), variable.qualifiers.binding.unwrap_or(0));
        let shared = match storage {
            StorageClass::Uniform | StorageClass::StorageBuffer if module.types.as_struct(ty).is_none() => {
                Some(Datum::Descriptors(set, binding))
            }
            StorageClass::Uniform | StorageClass::StorageBuffer => Some(self.buffer(set, binding, 0)),
            StorageClass::PushConstant => Some(Pointer::start(self.dispatch.buffers.len())),
            StorageClass::Workgroup if module.types.as_struct(ty).is_some_and(|definition| definition.block) => {
                let (block, length) = (*shared_blocks.get_or_insert_with(|| self.allocate(0)), self.size(ty));
                let length = self.memory[block].len().max(length as usize);
                self.memory[block].resize(length, memory::UNWRITTEN);
                Some(Pointer::start(block))
            }
            StorageClass::Workgroup => Some(Pointer::start(self.allocate(self.size(ty)))),
            StorageClass::Private | StorageClass::Input => None,
            _ => Some(Datum::Nothing),
        };
        for invocation in 0..self.invocations {
            let pointer = shared.clone().unwrap_or_else(|| Pointer::start(self.allocate(self.size(ty))));
            let first = match (variable.initializer, variable.qualifiers.builtin) {
                (Some(initializer), _) if shared.is_none() || invocation == 0 => Some(self.get(initializer, 0)?),
                (_, Some(builtin)) => Some(Datum::new(ty, &self.builtin(builtin, invocation as u32, group, size)?)),
                _ => None,
            };
            if let Some(first) = first {
                self.store(Pointer::of(&pointer)?, ty, &first)?;
            }
            self.set(global, invocation, pointer);
        }
        Ok(())
    }

    fn builtin(&self, builtin: BuiltIn, index: u32, group: [u32; 3], size: [u32; 3]) -> Outcome<Vec<u64>> {
        let local = [index % size[0], index / size[0] % size[1], index / size[0] / size[1]];
        let width = self.dispatch.subgroup_size;
        let (own, all) = (1u128 << (index % width), u128::MAX >> (128 - width));
        let mask = |bits: u128| subgroup::mask_words(bits & all).map(|word| word as u32).to_vec();
        let components = match builtin {
            BuiltIn::NumWorkgroups => self.dispatch.workgroups.to_vec(),
            BuiltIn::WorkgroupId => group.to_vec(),
            BuiltIn::LocalInvocationId => local.to_vec(),
            BuiltIn::GlobalInvocationId => (0..3).map(|axis| group[axis] * size[axis] + local[axis]).collect(),
            BuiltIn::LocalInvocationIndex => vec![index],
            BuiltIn::SubgroupSize => vec![width],
            BuiltIn::NumSubgroups => vec![(self.invocations as u32).div_ceil(width)],
            BuiltIn::SubgroupId => vec![index / width],
            BuiltIn::SubgroupLocalInvocationId => vec![index % width],
            BuiltIn::SubgroupEqMask => mask(own),
            BuiltIn::SubgroupLtMask => mask(own - 1),
            BuiltIn::SubgroupLeMask => mask((own - 1) | own),
            BuiltIn::SubgroupGeMask => mask(!(own - 1)),
            BuiltIn::SubgroupGtMask => mask(!(own - 1) & !own),
            BuiltIn::DeviceIndex => vec![0],
            _ => return Err(format!("the built-in {builtin:?} cannot be interpreted")),
        };
        Ok(components.into_iter().map(u64::from).collect())
    }

    /// The value of an array length or a workgroup size.
    fn count(&self, value: Value) -> u32 {
        self.module.constant_bits(*self.specialised.get(&value).unwrap_or(&value)).unwrap_or(0) as u32
    }
}
