//! Loads a kernel, and shares its workgroups among threads.

#![allow(unsafe_code, reason = "it calls generated code")]

mod executable;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, thread};

use memmap2::MmapMut;

use self::executable::{Executable, supported};
use crate::context::{self, Arguments};
use crate::{Compiled, Image};

/// A thread takes about this share of its fair part of the workgroups at a time. More turns even
/// out the load, and fewer keep neighbours in one cache.
const TURNS: u64 = 32;

/// A kernel that is ready to run on this processor.
pub struct Kernel {
    /// It has one image.
    compiled: Compiled,
    code: Executable,
}

/// One dispatch.
pub struct Launch<'a> {
    /// What the shader is given.
    pub arguments: Arguments<'a>,
    /// How many threads to use, the caller's among them.
    pub threads: usize,
}

/// Why a dispatch did not finish.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Fault {
    /// The workgroup's number.
    workgroup: u64,
    message: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// The workgroups that are left. They start in order, so one may wait for an earlier one.
struct Queue {
    next: AtomicU64,
    count: u64,
    /// How many a thread takes at once.
    share: u64,
}

impl Kernel {
    /// Loads the code at the top of a `cpu` binary.
    ///
    /// # Errors
    /// With the reason, if it has none for this processor or the system will not run it.
    pub fn load(text: &str) -> Result<Kernel, String> {
        if supported().is_empty() {
            return Err(
                "compiled code needs x86-64 with AVX2, or AArch64 under Linux or macOS".to_owned(),
            );
        }
        let compiled = Compiled::read(text, supported())?;
        let code = Executable::new(&compiled.images[0].code)
            .map_err(|error| format!("the system gives no executable memory: {error}"))?;
        Ok(Kernel { compiled, code })
    }

    fn image(&self) -> &Image {
        &self.compiled.images[0]
    }

    /// Runs every workgroup.
    ///
    /// # Errors
    /// With the fault of the first workgroup that has one. Some later ones may have run.
    ///
    /// # Safety
    /// The text that it was loaded from must be as this crate wrote it. Each buffer in the table
    /// must be as [`Buffer`](context::Buffer) says, and nothing else may touch it meanwhile.
    pub unsafe fn launch(&self, launch: &Launch<'_>) -> Result<(), Fault> {
        let extents = launch.arguments.workgroups.map(u64::from);
        // The limit, which no dispatch lives to reach, keeps the queue from wrapping.
        let count = extents
            .into_iter()
            .fold(1, u64::saturating_mul)
            .min(1 << 62);
        let threads = count.min(launch.threads as u64).max(1);
        let queue = Queue {
            next: AtomicU64::new(0),
            count,
            share: (count / (threads * TURNS)).max(1),
        };
        // SAFETY: the caller vouches for the code and the buffers.
        let work = || unsafe { self.work(&launch.arguments, &queue) };
        let first_fault = thread::scope(|scope| {
            // The rest do the work of a thread that does not start.
            let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..threads).filter_map(start).collect();
            let own = work();
            let joined = others.into_iter().map(|other| {
                let outcome = other.join();
                outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            joined.chain([own]).filter_map(Result::err).min()
        });
        first_fault.map_or(Ok(()), Err)
    }

    /// Runs workgroups until none is left.
    ///
    /// # Safety
    /// As for [`Kernel::launch`].
    unsafe fn work(&self, arguments: &Arguments<'_>, queue: &Queue) -> Result<(), Fault> {
        let image = self.image();
        // Pages are aligned enough, and only those that the code touches cost anything.
        let mut memory = MmapMut::map_anon(image.context_bytes as usize).map_err(|_| Fault {
            workgroup: 0,
            message: "there is no memory for a workgroup".to_owned(),
        })?;
        let table = arguments.buffers.entries().as_ptr().expose_provenance();
        context::prepare(&mut memory, &self.compiled, image, arguments, table as u64);
        let [columns, rows, _] = arguments.workgroups.map(u64::from);
        loop {
            let mut first = queue.next.fetch_add(queue.share, Relaxed);
            let end = queue.count.min(first + queue.share);
            if first >= end {
                return Ok(());
            }
            while first < end {
                let x = first % columns;
                let y = first / columns % rows;
                let z = first / columns / rows;
                let length = (end - first).min(columns - x);
                let id = [x, y, z].map(|word| (word as u32).to_le_bytes());
                context::put(&mut memory, context::WORKGROUP, id.as_flattened());
                let row_end = (x + length) as u32;
                context::put(&mut memory, context::ROW_END, &row_end.to_le_bytes());
                // SAFETY: the context is whole, and the caller vouches for the rest.
                let status = unsafe { self.code.call(memory.as_mut_ptr()) };
                if let Some(fault) = status.checked_sub(1) {
                    // Earlier workgroups are all taken, so the fault is the same each time.
                    queue.next.fetch_max(queue.count, Relaxed);
                    let place = memory[context::WORKGROUP as usize..].first_chunk();
                    let at = u64::from(u32::from_le_bytes(*place.expect("a word")));
                    let cause = &self.compiled.faults[fault as usize];
                    return Err(Fault {
                        workgroup: first + (at - x),
                        message: format!("{cause}, in workgroup ({at}, {y}, {z})"),
                    });
                }
                first += length;
            }
        }
    }
}
