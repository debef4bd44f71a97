//! What the targets share. They assert nothing themselves: libFuzzer's panic hook ends the run at any panic, before the
//! driver can turn it into a message, and the verifier panics at invalid IR.

use std::io;
use std::path::Path;

use shaderkiln_compiler::Files;

/// Keeps the fuzzer off the disk: whatever is included is this text.
pub struct Header<'a>(pub &'a [u8]);

impl Files for Header<'_> {
    fn exists(&mut self, _: &Path) -> bool {
        true
    }

    fn read(&mut self, _: &Path) -> io::Result<Vec<u8>> {
        Ok(self.0.to_vec())
    }
}
