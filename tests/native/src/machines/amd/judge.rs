//! Puts code before LLVM's tools. Starting one costs ten times what a small case does, so they
//! are started seldom.

use std::collections::BTreeSet;
use std::sync::Mutex;

use shaderkiln_amd_emulator::{CodeObject, llvm};
use shaderkiln_amdgpu::isa::Chip;

use super::chip;
use crate::machines::Compiled;

/// Code, and the listing of which `llvm-mc` must make the same bytes.
pub struct RoundTrip {
    chip: Chip,
    wave_size: u32,
    listing: String,
    code: Vec<u8>,
}

/// What decides all of a code object but its code: the target, the descriptor and the workgroup.
type Frame = (&'static str, [u32; 16], [u32; 3]);

static ACCEPTED: Mutex<BTreeSet<Frame>> = Mutex::new(BTreeSet::new());

/// Checks a kernel's code object, and gives what is left to check.
pub fn judge(compiled: &Compiled) -> Result<RoundTrip, String> {
    let artifact = compiled.artifact;
    let mut code = artifact.bytes.clone();
    if let Some(workgroup_size) = compiled.shader.info().workgroup_size {
        let object = CodeObject::load(&artifact.bytes)?;
        let frame = (compiled.target.name(), object.descriptor, workgroup_size);
        let accepted = || ACCEPTED.lock().expect("no thread panicked");
        if !accepted().contains(&frame) {
            llvm::check_object(&artifact.bytes, workgroup_size)?;
            accepted().insert(frame);
        }
        code = object.image[object.code].to_vec();
    }
    Ok(RoundTrip {
        chip: chip(compiled)?,
        wave_size: artifact.subgroup_size.ok_or("it has no wave size")?,
        listing: compiled.listing()?,
        code,
    })
}

impl RoundTrip {
    /// The outcome of each of these, which are for one target.
    pub fn make_all(trips: &[RoundTrip]) -> Vec<Result<(), String>> {
        let Some(first) = trips.first() else {
            return Vec::new();
        };
        let listings = trips.iter().map(|trip| &*trip.listing);
        let theirs = llvm::assemble_all(first.chip, first.wave_size, listings).unwrap_or_default();
        let outcome = |(index, trip): (usize, &RoundTrip)| {
            if trip.wave_size == first.wave_size && theirs.get(index) == Some(&trip.code) {
                return Ok(());
            }
            llvm::round_trip(trip.chip, trip.wave_size, &trip.listing, &trip.code)
        };
        trips.iter().enumerate().map(outcome).collect()
    }

    /// Those of one size can be assembled together.
    pub fn wave_size(&self) -> u32 {
        self.wave_size
    }
}
