//! Runs code for AVX-512 on Bochs, which emulates a whole Skylake machine, with no system.

use std::io;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::{BASE, KERNEL, PARAMETERS};

/// `display_library: term` draws on a terminal of its own, where the others need a window or a port.
const SETTINGS: &str = "\
romimage: file=rom
cpu: model=corei7_skylake_x, reset_on_triple_fault=0
megs: 64
port_e9_hack: enabled=1
display_library: term
plugin_ctrl: speaker=0, serial=0, parallel=0
sound: driver=dummy
ata0: enabled=0
log: log
panic: action=fatal
";

fn execute(folder: &Path, line: &str) -> io::Result<Output> {
    let mut words = line.split(' ');
    let mut command = Command::new(words.next().unwrap_or(line));
    command.args(words).current_dir(folder).env("TERM", "dumb");
    command.stdin(Stdio::null()).output()
}

/// Gives what the program prints, and then some messages.
pub fn run(folder: &Path, memory: Vec<u8>) -> io::Result<Vec<u8>> {
    let settings = format!("{SETTINGS}optramimage1: file=memory, address={BASE:#x}\n");
    std::fs::write(folder.join("settings"), settings)?;
    std::fs::write(folder.join("memory"), memory)?;
    std::fs::write(folder.join("boot.s"), include_str!("boot.s"))?;
    // Debian's build starts in its debugger.
    std::fs::write(folder.join("commands"), "continue\n")?;
    let places =
        format!("--defsym=BASE={BASE} --defsym=PARAMETERS={PARAMETERS} --defsym=KERNEL={KERNEL}");
    for line in [
        &format!("llvm-mc-19 -triple=x86_64 -filetype=obj {places} boot.s -o boot.o"),
        "llvm-objcopy-19 -O binary -j .text boot.o rom",
    ] {
        let output = execute(folder, line)?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
        }
    }
    let mut printed = execute(folder, "bochs -q -f settings -rc commands")?.stdout;
    match printed.iter().position(|&byte| byte == 0) {
        Some(mark) => Ok(printed.split_off(mark + 1)),
        None => Err(io::Error::other(String::from_utf8_lossy(&printed))),
    }
}
