//! A device, through the run-time API: the CPU, or with `--device` a real GPU through CUDA, HIP or Vulkan.

use std::sync::OnceLock;

use shaderkiln::Binding;
use shaderkiln::compute::{Adapter, Api, Buffer, Device, Error};
use shaderkiln_build::__private::CompiledStage;
use shaderkiln_compiler::Target;
use shaderkiln_test_support::gpu::Job;

use super::Compiled;

fn open(family: &str) -> Result<Device, String> {
    static GPUS: [OnceLock<Result<Device, String>>; 3] = [const { OnceLock::new() }; 3];
    let (slot, api) = match family {
        "nvidia" => (&GPUS[0], Api::Cuda),
        "amd" => (&GPUS[1], Api::Hip),
        "spirv" => (&GPUS[2], Api::Vulkan),
        _ => return Ok(Device::fast_cpu()),
    };
    let first = || {
        Adapter::all()
            .into_iter()
            .find(|it| it.api() == api)
            .ok_or(format!("there is no {api} device"))
    };
    slot.get_or_init(|| first()?.open().map_err(|error| error.to_string()))
        .clone()
}

pub fn run(compiled: &Compiled, job: &mut Job) -> Result<(), String> {
    dispatch(&open(compiled.target.family())?, compiled, job).map_err(|error| error.to_string())
}

/// Whether the run-time API declined the shader: for a feature that it does not turn on, or for
/// buffer references, to which a case gives no real addresses.
pub fn is_refusal(error: &str) -> bool {
    error.ends_with("is not available") || error.contains("dispatch_with_addresses")
}

pub fn run_checked(compiled: &Compiled, job: &mut Job) -> Result<(), String> {
    dispatch(&Device::cpu(), compiled, job).map_err(|error| error.to_string())
}

fn dispatch(device: &Device, compiled: &Compiled, job: &mut Job) -> Result<(), Error> {
    let name = compiled.source.path().display().to_string();
    let beside_spirv = Some(compiled.target).filter(|&it| it != Target::Spirv);
    let stage = CompiledStage::new(&name, compiled.shader.clone(), beside_spirv.as_slice());
    let shader = &shaderkiln::__private::leak_shaders(&[stage], &[])[0];
    let kernel = device.kernel(shader)?;

    let mut buffers: Vec<Buffer> = Vec::new();
    for resource in &job.resources {
        let buffer = device.zeroed_buffer(
            resource
                .data
                .len()
                .max(compiled.least_size(resource.binding)),
        )?;
        buffer.write(0, &resource.data[..])?;
        buffers.push(buffer);
    }
    let mut call = kernel.call();
    for descriptor in shader.info().descriptors() {
        let bound = job
            .resources
            .iter()
            .zip(&buffers)
            .filter(|(it, _)| it.binding == descriptor.binding());
        call = call.bind_array(
            Binding::new(descriptor.set(), descriptor.binding()),
            bound.map(|(_, buffer)| buffer),
        );
    }
    if let Some(range) = shader.info().push_constants() {
        job.push_constants
            .resize((range.offset() + range.size()) as usize, 0);
        call = call.push(&job.push_constants[..]);
    }
    call.dispatch(job.count)?;
    job.resources
        .iter_mut()
        .zip(&buffers)
        .try_for_each(|(resource, buffer)| buffer.read(0, &mut resource.data[..]))
}
