//! The way from a target to its emulator and its judges. Each family has a file with a `run` and a
//! `judge`.

pub mod amd;

pub mod device;
mod nvidia;
pub mod processor;
pub mod shade;
pub mod wgpu;

use std::path::Path;

use shaderkiln_compiler::{Compiler, Options, Shader, Source, Target};
use shaderkiln_info::argument_block::{DeviceBuffer, pack};
use shaderkiln_interpreter::Dispatch;
use shaderkiln_ir::artifact::{Artifact, BufferArgument};
use shaderkiln_test_support::gpu::Job;

/// A shader's code for one target, and how it was made.
pub struct Compiled<'a> {
    pub target: Target,
    pub source: &'a Source,
    /// These name no target.
    pub options: &'a Options,
    pub shader: &'a Shader,
    pub artifact: &'a Artifact,
    /// For AMD, the only SGPRs and VGPRs that the code that runs may use.
    pub registers: Option<[u32; 2]>,
    /// For AMD, a checkout of tinygrad, whose emulator then runs it.
    pub tinygrad: Option<&'a Path>,
}

impl Compiled<'_> {
    /// The bytes that a buffer needs at `binding`, where a case may give only the start of a block.
    pub fn least_size(&self, binding: u32) -> usize {
        let info = self.shader.info();
        let declared = info.descriptors.iter().filter(|it| it.binding == binding);
        let sizes = declared.filter_map(|it| Some(info.layout(it.layout?).size));
        sizes.max().unwrap_or(0).max(1) as usize
    }

    /// The same code as text.
    pub fn listing(&self) -> Result<String, String> {
        let compiler = Compiler::new(self.options.clone().target(self.target).listing(true));
        let shader = compiler
            .compile(self.source)
            .into_result()
            .map_err(|error| error.to_string())?;
        let binary = shader
            .binary(self.target)
            .ok_or("there is code, but no listing")?;
        Ok(String::from_utf8_lossy(binary.bytes()).into_owned())
    }
}

/// A dispatch of a kernel, as a driver would make it.
pub struct Launch {
    pub workgroups: [u32; 3],
    pub workgroup_size: [u32; 3],
    /// The argument block.
    pub arguments: Vec<u8>,
    /// The buffers, each with its address. They lie where the interpreter's do.
    pub memory: Vec<(u64, Vec<u8>)>,
}

/// Runs a kernel on its target's emulator, and leaves the results in the job's buffers.
pub fn run(compiled: &Compiled, job: &mut Job) -> Result<(), String> {
    let layout = compiled
        .artifact
        .arguments
        .as_ref()
        .ok_or("it is not a kernel")?;
    // A buffer that the job lacks is null, so that touching it faults.
    let place = |buffer: &BufferArgument| {
        let wanted = (buffer.set, buffer.binding, buffer.element);
        let index = job
            .resources
            .iter()
            .position(|resource| (0, resource.binding, resource.element) == wanted);
        index.map_or_else(DeviceBuffer::default, |index| DeviceBuffer {
            address: Dispatch::address(index),
            size: job.resources[index].data.len() as u64,
        })
    };
    let mut arguments = vec![0; layout.size as usize];
    let buffers = layout.buffers.iter().map(place);
    pack(&mut arguments, job.count, buffers, &job.push_constants);
    let mut launch = Launch {
        workgroups: job.count,
        workgroup_size: compiled
            .shader
            .info()
            .workgroup_size
            .ok_or("it has no workgroup size")?,
        arguments,
        memory: (0..)
            .map(Dispatch::address)
            .zip(job.resources.iter().map(|resource| resource.data.clone()))
            .collect(),
    };
    match compiled.target.family() {
        "amd" => amd::run(compiled, &mut launch),
        "nvidia" => nvidia::run(compiled, &mut launch),
        family => Err(format!("there is no emulator for {family}")),
    }?;
    job.resources
        .iter_mut()
        .zip(launch.memory)
        .for_each(|(resource, (_, bytes))| resource.data = bytes);
    Ok(())
}

/// Puts the code before tools that share nothing with its back end, and gives what is left to
/// be done for many cases at once.
pub fn judge(compiled: &Compiled) -> Result<Option<amd::RoundTrip>, String> {
    match compiled.target.family() {
        "amd" => amd::judge(compiled).map(Some),
        "nvidia" => nvidia::judge(compiled).map(|()| None),
        "hlsl" => wgpu::judge_hlsl(compiled).map(|()| None),
        family => Err(format!("there is no judge for {family}")),
    }
}
