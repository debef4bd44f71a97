//! The CPU's code for processors that this machine may not be. A job becomes a stretch of memory,
//! and a small program on an emulator calls the kernel and prints its status and its buffers.

mod bochs;
mod qemu;

use shaderkiln_cpu::Isa;
use shaderkiln_cpu::context::{self, Arguments, Buffer, BufferTable};
use shaderkiln_test_support::gpu::Job;

use super::Compiled;

/// Where the memory lies.
const BASE: u64 = 0x40_0000;
/// Within it, five numbers of 64 bits: the addresses of the context, of the first row and of the end
/// of the rows, and the address and the length of the output. A row is a context's first four words.
const PARAMETERS: usize = 0x100;
const KERNEL: usize = 0x200;

/// Appends `bytes` at an aligned place, and gives that.
fn append(file: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let start = file.len().next_multiple_of(context::ALIGNMENT);
    file.resize(start, 0);
    file.extend(bytes);
    start
}

fn address(place: usize) -> u64 {
    BASE + place as u64
}

pub fn run(isa: Isa, compiled: &Compiled, job: &mut Job) -> Result<(), String> {
    let text = String::from_utf8_lossy(&compiled.artifact.bytes);
    let kernel = shaderkiln_cpu::Compiled::read(&text, &[isa])?;
    let image = &kernel.images[0];
    let mut file = vec![0; KERNEL];
    file.extend(&image.code);
    // QEMU is slow where a page has both code and data that changes.
    file.resize(file.len().next_multiple_of(0x1000), 0);

    let status = append(&mut file, &[0; 4]);
    let mut buffers = Vec::new();
    for (id, resource) in (1..).zip(&job.resources) {
        let mut data = resource.data.clone();
        data.resize(data.len().max(compiled.least_size(resource.binding)), 0);
        buffers.push(Buffer {
            start: address(append(&mut file, &data)),
            size: data.len() as u32,
            id,
        });
    }
    let table = BufferTable::new(&buffers);
    let entry = |it: &Buffer| [it.start, u64::from(it.id) << 32 | u64::from(it.size)];
    let entries = table.entries().iter().flat_map(entry);
    let entries = append(
        &mut file,
        &entries.flat_map(u64::to_le_bytes).collect::<Vec<_>>(),
    );

    let bound = |[_, binding, element]: [u32; 3]| {
        let mut resources = job.resources.iter();
        let index = resources.position(|it| (it.binding, it.element) == (binding, element));
        index.map(|index| buffers[index])
    };
    let arguments = Arguments {
        workgroups: job.count,
        bound: &bound,
        push_constants: &job.push_constants,
        buffers: &table,
    };
    let mut memory = vec![0; image.context_bytes as usize];
    context::prepare(&mut memory, &kernel, image, &arguments, address(entries));
    let memory = append(&mut file, &memory);
    let [columns, height, depth] = job.count;
    let rows = (0..depth).flat_map(|z| (0..height).flat_map(move |y| [0, y, z, columns]));
    let rows = append(
        &mut file,
        &rows.flat_map(u32::to_le_bytes).collect::<Vec<_>>(),
    );

    let parameters = [memory, rows, file.len(), status].map(address);
    let parameters = parameters.into_iter().chain([(entries - status) as u64]);
    let parameters: Vec<u8> = parameters.flat_map(u64::to_le_bytes).collect();
    context::put(&mut file, PARAMETERS as u32, &parameters);
    let emulate = if isa == Isa::Neon {
        qemu::run
    } else {
        bochs::run
    };
    let output = tempfile::tempdir().and_then(|folder| emulate(folder.path(), file));
    let output = output.map_err(|error| format!("on the emulator: {error}"))?;
    let returned = u32::from_le_bytes(*output.first_chunk().ok_or("there is no output")?);
    if let Some(fault) = returned.checked_sub(1) {
        return Err(kernel.faults[fault as usize].clone());
    }
    for (resource, buffer) in job.resources.iter_mut().zip(&buffers) {
        let start = (buffer.start - address(status)) as usize;
        let length = resource.data.len();
        resource.data.copy_from_slice(&output[start..][..length]);
    }
    Ok(())
}
