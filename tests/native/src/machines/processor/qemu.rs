//! Runs code for AArch64 on QEMU, as a small Linux program.

use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use shaderkiln_cpu::context::put;

use super::{BASE, address};

/// Where the program starts, between its headers and its parameters.
const START: usize = 0x80;

/// Calls the kernel for each row until one faults, and prints the output.
const PROGRAM: [u32; 21] = [
    0xd2a0_0813, // mov x19, #BASE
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

/// Gives what the program prints.
pub fn run(folder: &Path, mut memory: Vec<u8>) -> io::Result<Vec<u8>> {
    let headers = headers(memory.len());
    put(&mut memory, 0, &headers);
    put(
        &mut memory,
        START as u32,
        PROGRAM.map(u32::to_le_bytes).as_flattened(),
    );
    let path = folder.join("kernel");
    std::fs::write(&path, memory)?;
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o700))?;
    // The oldest kind of core, so that a later instruction traps.
    let mut qemu = Command::new("qemu-aarch64");
    let output = qemu.args(["-cpu", "cortex-a53"]).arg(path).output()?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(format!(
            "QEMU ended with {}",
            output.status
        ))),
    }
}
