//! The CPU: runs the machine code that was embedded with a shader, or interprets its IR.

mod memory;

use std::collections::BTreeMap;
use std::string::{String, ToString};
use std::vec::Vec;
use std::{format, thread};

use shaderkiln_cpu::context::{Arguments, Buffer, BufferTable};
use shaderkiln_interpreter::{Binding, Dispatch, Extras, Launch, Program, SUBGROUP_SIZE, Storage};

use super::{Adapter, Api, Backend, Bound, Error, Handle, Result, Work};
use crate::testing::program::{Code, print};
use crate::{Binary, Shader};

/// With `is_checked`, it interprets the code as it is written, and also finds unset values and
/// races.
pub(super) fn adapter(is_checked: bool) -> Adapter {
    let name = match is_checked {
        true => "shaderkiln's interpreter",
        false => "this processor",
    };
    Adapter::new(name.to_string(), Api::Cpu, None, move || {
        Ok(Cpu::new(is_checked))
    })
}

enum Loaded {
    Compiled(shaderkiln_cpu::Kernel),
    Interpreted(std::boxed::Box<Interpreted>),
}

struct Interpreted {
    code: Code,
    program: Program,
    reason: String,
}

pub(super) struct Cpu {
    is_checked: bool,
    threads: usize,
    /// No index is used twice, so the address of a freed buffer stays a fault.
    buffers: BTreeMap<usize, Storage>,
    kernels: BTreeMap<Handle, Loaded>,
    handles: usize,
}

impl Cpu {
    pub(super) fn new(is_checked: bool) -> Cpu {
        Cpu {
            is_checked,
            threads: thread::available_parallelism().map_or(1, usize::from),
            buffers: BTreeMap::new(),
            kernels: BTreeMap::new(),
            handles: 0,
        }
    }

    fn storage(&mut self, buffer: Handle) -> &mut Storage {
        self.buffers.get_mut(&(buffer as usize)).expect("a buffer")
    }

    /// A buffer as compiled code sees it.
    fn reach(&self, index: usize) -> Buffer {
        let storage = &self.buffers[&index];
        Buffer {
            start: storage.words().as_ptr().expose_provenance() as u64,
            size: storage.size() as u32,
            id: (Dispatch::address(index) >> 32) as u32,
        }
    }

    fn run(&self, kernel: &shaderkiln_cpu::Kernel, work: &Work<'_>) -> Result<()> {
        let reach = |bound: &Bound| self.reach(bound.buffer as usize);
        let capabilities = work.shader.info().capabilities();
        let reachable: Vec<Buffer> = match capabilities.contains(&"PhysicalStorageBufferAddresses")
        {
            true => self.buffers.keys().map(|&it| self.reach(it)).collect(),
            false => work.buffers.iter().map(reach).collect(),
        };
        let bound = |place: [u32; 3]| {
            let mut all = work.buffers.iter();
            all.find(|it| [it.set, it.binding, it.element] == place)
                .map(reach)
        };
        let launch = shaderkiln_cpu::Launch {
            arguments: Arguments {
                workgroups: work.workgroups,
                bound: &bound,
                push_constants: work.push_constants,
                buffers: &BufferTable::new(&reachable),
            },
            threads: self.threads,
        };
        // SAFETY: the compiler wrote the code. The buffers are aligned and padded, and this
        // device, which owns them, is locked until the call returns.
        #[allow(unsafe_code, reason = "it runs generated code")]
        let outcome = unsafe { kernel.launch(&launch) };
        outcome.map_err(|fault| Error(fault.to_string()))
    }

    fn interpret(&self, kernel: &Interpreted, work: &Work<'_>) -> Result<()> {
        let bind = |bound: &Bound| Binding {
            set: bound.set,
            binding: bound.binding,
            element: bound.element,
            storage: bound.buffer as usize,
        };
        let launch = Launch {
            memory: &self.buffers,
            bindings: &work.buffers.iter().map(bind).collect::<Vec<_>>(),
            push_constants: work.push_constants,
            workgroups: work.workgroups,
            step_limit: u64::MAX,
            threads: self.threads,
        };
        let extras = Extras {
            print: &print,
            // A call has checked those that the optimised shader uses.
            is_all_bound: true,
            ..Extras::NONE
        };
        kernel
            .code
            .run(|| kernel.program.launch_with(&launch, &extras))
    }

    fn prepare(&self, shader: &Shader, binary: Binary) -> Result<Loaded> {
        let interpreted = if self.is_checked {
            let code = Code::as_written(shader.name(), binary);
            Interpreted {
                code,
                program: code.plan(|it| Program::checked(it, &[]))?,
                reason: "`Device::cpu` checks a shader as it is written".to_string(),
            }
        } else {
            let reason = match shaderkiln_cpu::Kernel::load(binary.text().unwrap_or("")) {
                Ok(kernel) => return Ok(Loaded::Compiled(kernel)),
                Err(reason) => reason,
            };
            let code = Code::optimised(shader.name(), binary);
            Interpreted {
                code,
                program: code.plan(|it| Program::new(it, &[], SUBGROUP_SIZE))?,
                reason,
            }
        };
        Ok(Loaded::Interpreted(interpreted.into()))
    }
}

impl Backend for Cpu {
    fn allocate(&mut self, size: usize) -> Result<(Handle, Option<u64>)> {
        // An address has room for 31 bits of the index.
        if self.handles >= (1 << 31) - 2 {
            return Err(Error("this device has used all its addresses".to_string()));
        }
        let storage = memory::zeroed(size)
            .ok_or_else(|| Error(format!("there is no memory for {size} bytes")))?;
        self.handles += 1;
        self.buffers.insert(self.handles, storage);
        Ok((
            self.handles as Handle,
            Some(Dispatch::address(self.handles)),
        ))
    }

    fn free(&mut self, buffer: Handle) {
        self.buffers.remove(&(buffer as usize));
    }

    fn write(&mut self, buffer: Handle, offset: usize, bytes: &[u8]) -> Result<()> {
        memory::write(self.storage(buffer), offset, bytes);
        Ok(())
    }

    fn read(&mut self, buffer: Handle, offset: usize, bytes: &mut [u8]) -> Result<()> {
        memory::read(self.storage(buffer), offset, bytes);
        Ok(())
    }

    fn load(&mut self, shader: &Shader, binary: Binary) -> Result<Handle> {
        let loaded = self.prepare(shader, binary)?;
        self.handles += 1;
        self.kernels.insert(self.handles as Handle, loaded);
        Ok(self.handles as Handle)
    }

    fn unload(&mut self, kernel: Handle) {
        self.kernels.remove(&kernel);
    }

    fn why_interpreted(&self, kernel: Handle) -> Option<String> {
        match &self.kernels[&kernel] {
            Loaded::Compiled(_) => None,
            Loaded::Interpreted(kernel) => Some(kernel.reason.clone()),
        }
    }

    fn dispatch(&mut self, work: &Work<'_>) -> Result<()> {
        match &self.kernels[&work.kernel] {
            Loaded::Compiled(kernel) => self.run(kernel, work),
            Loaded::Interpreted(kernel) => self.interpret(kernel, work),
        }
    }
}
