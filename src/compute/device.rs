//! Finding devices, and opening one.

use std::boxed::Box;
use std::string::{String, ToString};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::vec::Vec;
use std::{fmt, format};

use super::{Backend, Error, Result};
use crate::info::DescriptorKind;
use crate::{Binary, Gpu, Shader, Stage, Target};

/// The way to a device.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Api {
    /// NVIDIA's driver, which runs PTX.
    Cuda,
    /// AMD's run-time library, which runs code objects.
    Hip,
    /// Any Vulkan driver, which runs SPIR-V.
    Vulkan,
    /// The processor that runs the program, on all its cores.
    Cpu,
}

impl fmt::Display for Api {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Api::Cuda => "CUDA",
            Api::Hip => "HIP",
            Api::Vulkan => "Vulkan",
            Api::Cpu => "CPU",
        })
    }
}

type Opener = dyn Fn() -> Result<Box<dyn Backend>> + Send + Sync;

/// A device that can be opened. A GPU is listed once for each API that reaches it.
#[derive(Clone)]
pub struct Adapter {
    name: String,
    api: Api,
    /// Set for CUDA and HIP.
    gpu: Option<Gpu>,
    open: Arc<Opener>,
}

impl Adapter {
    pub(super) fn new<B: Backend + 'static>(
        name: String,
        api: Api,
        gpu: Option<Gpu>,
        open: impl Fn() -> Result<B> + Send + Sync + 'static,
    ) -> Adapter {
        Adapter {
            name,
            api,
            gpu,
            open: Arc::new(move || Ok(Box::new(open()?) as _)),
        }
    }

    /// Every device, the best first. A driver that is not installed adds none. One that is
    /// installed and does not start adds an entry that gives its error when opened.
    pub fn all() -> Vec<Adapter> {
        Adapter::lazily().collect()
    }

    /// A driver is loaded only once those before it are exhausted.
    fn lazily() -> impl Iterator<Item = Adapter> {
        [Api::Cuda, Api::Hip, Api::Vulkan, Api::Cpu]
            .into_iter()
            .flat_map(Adapter::of)
    }

    fn of(api: Api) -> Vec<Adapter> {
        let found: Result<Vec<Adapter>> = match api {
            #[cfg(all(feature = "compute", target_pointer_width = "64"))]
            Api::Cuda | Api::Hip => super::native::adapters(api),
            #[cfg(feature = "compute")]
            Api::Vulkan => super::vulkan::adapters(),
            #[cfg(feature = "cpu")]
            Api::Cpu => Ok([super::cpu::adapter(false)].into()),
            #[allow(unreachable_patterns, reason = "any may be left out")]
            _ => Ok(Vec::new()),
        };
        found.unwrap_or_else(|error| {
            let name = "a driver that does not start".to_string();
            [Adapter {
                name,
                api,
                gpu: None,
                open: Arc::new(move || Err(error.clone())),
            }]
            .into()
        })
    }

    /// What its driver calls it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The way to it.
    pub fn api(&self) -> Api {
        self.api
    }

    /// Opens it.
    ///
    /// # Errors
    ///
    /// If a call to the driver fails.
    pub fn open(&self) -> Result<Device> {
        Ok(Device::new(self.clone(), (self.open)()?))
    }

    /// The code of `shader` that it would run.
    pub(super) fn binary_for(&self, shader: &Shader) -> Result<Binary> {
        let refuse =
            |reason: &str| Error(format!("{} cannot run on {self}: {reason}", shader.name()));
        let is_buffer = |kind| {
            matches!(
                kind,
                DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer
            )
        };
        let mut used = shader
            .info()
            .descriptors()
            .iter()
            .filter(|it| it.access().is_used());
        if shader.info().stage() != Stage::Compute {
            return Err(refuse("it is not a compute shader"));
        } else if let Some(other) = used.find(|it| !is_buffer(it.kind()) || it.count().is_none()) {
            return Err(refuse(&format!(
                "`{}` is not a buffer, or an array of them with a size",
                other.name()
            )));
        }
        match (self.api, self.gpu) {
            (Api::Cpu, _) => shader
                .binary(Target::Cpu)
                .ok_or_else(|| refuse(shader.why_missing(Target::Cpu).unwrap_or(""))),
            (_, None) => Ok(shader.spirv_binary()),
            (_, Some(gpu)) => Some(shader.best_binary(gpu))
                .filter(|it| it.target() != Target::Spirv)
                .ok_or_else(|| {
                    let why = gpu.targets().find_map(|target| shader.refusal(target));
                    refuse(
                        why.unwrap_or("no feature of `shaderkiln` that is on embeds code for it"),
                    )
                }),
        }
    }
}

/// Its name and API.
impl fmt::Display for Adapter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} ({})", self.name, self.api)
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Adapter")
            .field("name", &self.name)
            .field("api", &self.api)
            .finish_non_exhaustive()
    }
}

/// An open device. Its clones, buffers and kernels keep it open, and threads that share them take
/// turns.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    adapter: Adapter,
    backend: Mutex<Box<dyn Backend>>,
    passed_over: OnceLock<Vec<Error>>,
}

impl Device {
    fn new(adapter: Adapter, backend: Box<dyn Backend>) -> Device {
        Device(Arc::new(Shared {
            adapter,
            backend: Mutex::new(backend),
            passed_over: OnceLock::new(),
        }))
    }

    /// Opens the best device that can load all of `shaders`. [`passed_over`](Device::passed_over)
    /// then says what was wrong with any better one.
    ///
    /// # Errors
    ///
    /// If there is none, with the reason for each that was tried.
    pub fn best_for(shaders: &[&Shader]) -> Result<Device> {
        let mut errors = Vec::new();
        for adapter in Adapter::lazily() {
            let opened = shaders
                .iter()
                .try_for_each(|it| adapter.binary_for(it).map(drop))
                .and_then(|()| adapter.open());
            match opened.and_then(|device| {
                shaders
                    .iter()
                    .try_for_each(|it| device.kernel(it).map(drop))
                    .map(|()| device)
            }) {
                Ok(device) => {
                    device.0.passed_over.get_or_init(|| errors);
                    return Ok(device);
                }
                Err(error) => errors.push(error),
            }
        }
        let mut reasons: String = errors.iter().map(|error| format!("\n  {error}")).collect();
        if !cfg!(feature = "cpu") {
            reasons += "\n  help: the `cpu` feature of `shaderkiln` needs no driver";
        }
        Err(Error(format!("no device can run the shaders{reasons}")))
    }

    /// Opens the CPU for tests. It runs a shader as it is written, and names the line of a bad
    /// access, of a value that was never set, and of a race on shared memory.
    #[cfg(feature = "cpu")]
    pub fn cpu() -> Device {
        Device::new(
            super::cpu::adapter(true),
            Box::new(super::cpu::Cpu::new(true)),
        )
    }

    /// Opens the CPU as [`best_for`](Device::best_for) does. It runs machine code that was
    /// compiled with the shader, and checks only bounds. See [`Kernel::why_interpreted`](super::Kernel::why_interpreted)
    /// for the exceptions.
    #[cfg(feature = "cpu")]
    pub fn fast_cpu() -> Device {
        Device::new(
            super::cpu::adapter(false),
            Box::new(super::cpu::Cpu::new(false)),
        )
    }

    /// Why [`best_for`](Device::best_for) did not take each better device, with the driver's log
    /// where it has one.
    pub fn passed_over(&self) -> &[Error] {
        self.0.passed_over.get().map_or(&[], Vec::as_slice)
    }

    /// What it is.
    pub fn adapter(&self) -> &Adapter {
        &self.0.adapter
    }

    pub(super) fn backend(&self) -> MutexGuard<'_, Box<dyn Backend>> {
        self.0
            .backend
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn is(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Device").field(self.adapter()).finish()
    }
}
