//! The CPU's code for AArch64, on QEMU. A job becomes a small Linux program, which runs the kernel
//! and prints its status and its buffers.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use shaderkiln_cpu::Isa;
use shaderkiln_cpu::context::{self, Arguments, Buffer, BufferTable};
use shaderkiln_test_support::gpu::Job;

use super::Compiled;

/// Where the program's one segment lies, and within that its parts.
const BASE: u64 = 0x1000_0000;
const START: usize = 0x80;
const PARAMETERS: usize = 0x100;
const KERNEL: usize = 0x200;

/// Calls the kernel for each row until one faults. Its parameters are the context, the start and
/// the end of the rows, and the start and the length of the output.
const PROGRAM: [u32; 21] = [
    0xd2a2_0013, // mov x19, #268435456
    0xa950_5674, // ldp x20, x21, [x19, #256]
    0xa951_5e76, // ldp x22, x23, [x19, #272]
    0xf940_9278, // ldr x24, [x19, #288]
    0x9108_0279, // add x25, x19, #512
    0xa8c1_0ea2, // ldp x2, x3, [x21], #16
    0xa900_0e82, // stp x2, x3, [x20]
    0xaa14_03e0, // mov x0, x20
    0xd63f_0320, // blr x25
    0x3500_0060, // cbnz w0, #12
    0xeb16_02bf, // cmp x21, x22
    0x54ff_ff43, // b.lo #-24
    0xb900_02e0, // str w0, [x23]
    0xd280_0020, // mov x0, #1
    0xaa17_03e1, // mov x1, x23
    0xaa18_03e2, // mov x2, x24
    0xd280_0808, // mov x8, #64
    0xd400_0001, // svc #0
    0xd280_0000, // mov x0, #0
    0xd280_0ba8, // mov x8, #93
    0xd400_0001, // svc #0
];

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

/// The header of an ELF file of `size` bytes, and that of its segment.
fn headers(size: usize) -> Vec<u8> {
    let mut bytes = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    // An executable for AArch64, of version 1.
    bytes.extend([2u16, 183, 1, 0].map(u16::to_le_bytes).as_flattened());
    bytes.extend([address(START), 64, 0].map(u64::to_le_bytes).as_flattened());
    bytes.extend(
        [0u16, 0, 64, 56, 1, 0, 0, 0]
            .map(u16::to_le_bytes)
            .as_flattened(),
    );
    // It is loaded, and may be read, written and run.
    bytes.extend([1u32, 7].map(u32::to_le_bytes).as_flattened());
    let segment = [0, BASE, BASE, size as u64, size as u64, 0x1000];
    bytes.extend(segment.map(u64::to_le_bytes).as_flattened());
    bytes
}

fn emulate(file: &[u8]) -> Result<Vec<u8>, String> {
    let run = || {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("kernel");
        std::fs::write(&path, file)?;
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o700))?;
        // The oldest kind of core, so that a later instruction traps.
        let mut qemu = Command::new("qemu-aarch64");
        qemu.args(["-cpu", "cortex-a53"]).arg(path).output()
    };
    let output = run().map_err(|error| format!("cannot run qemu-aarch64: {error}"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(format!("QEMU ended with {}", output.status)),
    }
}

pub fn run(compiled: &Compiled, job: &mut Job) -> Result<(), String> {
    let text = String::from_utf8_lossy(&compiled.artifact.bytes);
    let kernel = shaderkiln_cpu::Compiled::read(&text, Isa::Neon)?;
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
    for (place, bytes) in [
        (0, headers(file.len())),
        (START, PROGRAM.map(u32::to_le_bytes).concat()),
        (PARAMETERS, parameters.flat_map(u64::to_le_bytes).collect()),
    ] {
        context::put(&mut file, place as u32, &bytes);
    }
    let output = emulate(&file)?;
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
