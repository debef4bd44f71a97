//! A shader on a device, and a call to it.

use std::format;
use std::string::String;
use std::vec::Vec;

use super::{Api, Bound, Buffer, Contents, Device, Error, Handle, Result, Work};
use crate::{Binary, Binding, Plain, Shader};

/// A compute shader, loaded on a [`Device`]. Its specialisation constants have their defaults.
#[derive(Debug)]
pub struct Kernel {
    device: Device,
    handle: Handle,
    shader: Shader,
    binary: Binary,
}

impl Device {
    /// Loads the best of the shader's binaries that this device runs.
    ///
    /// # Errors
    ///
    /// If there is none, if the shader uses a resource that is not a buffer, or if the driver
    /// refuses it.
    pub fn kernel(&self, shader: &Shader) -> Result<Kernel> {
        let binary = self.adapter().binary_for(shader)?;
        let loaded = self.backend().load(shader, binary);
        let handle = loaded.map_err(|error| {
            Error(format!(
                "{} cannot run on {}: {error}",
                shader.name(),
                self.adapter()
            ))
        })?;
        Ok(Kernel {
            device: self.clone(),
            handle,
            shader: *shader,
            binary,
        })
    }
}

impl Kernel {
    /// The code that was loaded.
    pub fn binary(&self) -> Binary {
        self.binary
    }

    /// Why it runs on the CPU's interpreter, which is far slower than compiled code. `None` if it
    /// is compiled, as on any GPU.
    pub fn why_interpreted(&self) -> Option<String> {
        self.device.backend().why_interpreted(self.handle)
    }

    /// Starts a call, with nothing bound.
    pub fn call(&self) -> Call<'_> {
        Call {
            kernel: self,
            buffers: Vec::new(),
            push_constants: Vec::new(),
        }
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.device.backend().unload(self.handle);
    }
}

/// The arguments of a [`Kernel`]. It may be dispatched many times.
#[derive(Clone, Debug)]
#[must_use]
pub struct Call<'a> {
    kernel: &'a Kernel,
    buffers: Vec<(Binding, Vec<&'a Buffer>)>,
    push_constants: Vec<u8>,
}

impl<'a> Call<'a> {
    /// Binds a buffer, in place of any that was there. The shader's module has the places in
    /// `bindings`.
    pub fn bind(self, place: Binding, buffer: &'a Buffer) -> Self {
        self.bind_array(place, [buffer])
    }

    /// Binds a buffer for each element of an array of blocks.
    pub fn bind_array(
        mut self,
        place: Binding,
        buffers: impl IntoIterator<Item = &'a Buffer>,
    ) -> Self {
        self.buffers.retain(|(known, _)| *known != place);
        self.buffers.push((place, buffers.into_iter().collect()));
        self
    }

    /// Sets the push constants: the generated block, or its bytes from offset 0.
    pub fn push<T: Contents + ?Sized>(self, block: &T) -> Self {
        Call {
            push_constants: block.data().as_bytes().to_vec(),
            ..self
        }
    }

    /// Runs this many workgroups, and waits for them.
    ///
    /// # Errors
    ///
    /// If a buffer that the shader uses is missing, too small or of another device; if push
    /// constants are missing; if a call to the driver fails; or on the CPU, if the shader faults.
    ///
    /// Also if the shader has buffer references and the device is not the CPU, which alone checks
    /// them. That needs [`dispatch_with_addresses`](Call::dispatch_with_addresses).
    pub fn dispatch(&self, workgroups: [u32; 3]) -> Result<()> {
        let Kernel { device, shader, .. } = self.kernel;
        let capabilities = shader.info().capabilities();
        if capabilities.contains(&"PhysicalStorageBufferAddresses")
            && device.adapter().api() != Api::Cpu
        {
            return Err(Error(format!(
                "cannot dispatch {}: its buffer references can reach any address, so on {} it \
                 needs the unsafe `dispatch_with_addresses`",
                shader.name(),
                device.adapter()
            )));
        }
        self.run(workgroups)
    }

    /// Like [`dispatch`](Call::dispatch), for a shader that has buffer references.
    ///
    /// # Safety
    ///
    /// Every access through a reference must be aligned as the shader declares, and lie within a
    /// [`Buffer`] of this device that lives until the call returns. A software driver, or a GPU
    /// that shares the host's address space, can otherwise read and write this process's memory.
    ///
    /// # Errors
    ///
    /// As for [`dispatch`](Call::dispatch), but for the references.
    #[allow(unsafe_code, reason = "the caller vouches for the addresses")]
    pub unsafe fn dispatch_with_addresses(&self, workgroups: [u32; 3]) -> Result<()> {
        self.run(workgroups)
    }

    fn run(&self, workgroups: [u32; 3]) -> Result<()> {
        let Kernel {
            device,
            handle,
            shader,
            binary,
        } = self.kernel;
        let misuse = |problem| Error(format!("cannot dispatch {}: {problem}", shader.name()));
        let buffers = &self.bound().map_err(misuse)?;
        let push_constants = &self.pushed().map_err(misuse)?;
        if workgroups.contains(&0) {
            return Ok(());
        }
        device.backend().dispatch(&Work {
            kernel: *handle,
            shader,
            binary: *binary,
            buffers,
            push_constants,
            workgroups,
        })
    }

    fn bound(&self) -> std::result::Result<Vec<Bound>, String> {
        let descriptors = self.kernel.shader.info().descriptors();
        let place_of = |it: &crate::info::Descriptor| Binding::new(it.set(), it.binding());
        if let Some((place, _)) = self
            .buffers
            .iter()
            .find(|(place, _)| !descriptors.iter().any(|it| place_of(it) == *place))
        {
            return Err(format!(
                "it has nothing at set {}, binding {}",
                place.set(),
                place.binding()
            ));
        }
        let mut all: Vec<Bound> = Vec::new();
        for descriptor in descriptors.iter().filter(|it| it.access().is_used()) {
            let name = descriptor.name();
            let set = descriptor.set();
            let binding = descriptor.binding();
            let given = self
                .buffers
                .iter()
                .find(|(place, _)| *place == place_of(descriptor))
                .map_or(&[][..], |it| &it.1);
            let count = descriptor.count().unwrap_or(1);
            let least = descriptor.layout().map_or(0, |it| it.size());
            if given.len() < count as usize {
                return Err(match count {
                    1 => format!("no buffer is bound to `{name}`"),
                    _ => format!("`{name}` needs {count} buffers, and has {}", given.len()),
                });
            }
            for (element, buffer) in (0..count).zip(given) {
                if !buffer.device.is(&self.kernel.device) {
                    return Err(format!("the buffer for `{name}` belongs to another device"));
                } else if buffer.size() < least as usize {
                    return Err(format!(
                        "`{name}` needs {least} bytes, and its buffer has {}",
                        buffer.size()
                    ));
                } else if !all
                    .iter()
                    .any(|it| (it.set, it.binding, it.element) == (set, binding, element))
                {
                    all.push(Bound {
                        set,
                        binding,
                        element,
                        buffer: buffer.handle,
                        size: buffer.size(),
                    });
                }
            }
        }
        Ok(all)
    }

    fn pushed(&self) -> std::result::Result<Vec<u8>, String> {
        let range = self.kernel.shader.info().push_constants();
        let mut bytes = self.push_constants.clone();
        let least = range.map_or(0, |range| range.layout().size() as usize);
        if bytes.len() < least || (range.is_none() && !bytes.is_empty()) {
            return Err(format!(
                "it has {least} bytes of push constants, and was given {}",
                bytes.len()
            ));
        }
        bytes.resize(
            range.map_or(0, |range| (range.offset() + range.size()) as usize),
            0,
        );
        Ok(bytes)
    }
}
