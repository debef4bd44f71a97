//! Spreads independent jobs over all cores, and keeps their results in order.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use shaderkiln_compiler::{batch, spawn_worker};

use crate::{interrupts, output};

/// Work that is done within this time takes a single worker, as starting one costs as much as
/// several small shaders.
const ALONE: Duration = Duration::from_millis(4);

/// How often the calling thread then looks for results.
const TICK: Duration = Duration::from_millis(16);

/// A run that has taken this long shows its progress, if standard error is a terminal.
const PATIENCE: Duration = Duration::from_secs(1);

/// Calls `work` on batches of the items, for a result of each. This thread calls `finish` on each
/// result in the items' order, so that messages and files come out the same on any number of cores.
pub fn for_each_in_order<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&[T]) -> Vec<R> + Sync,
    mut finish: impl FnMut(R),
) -> Result<(), String> {
    if items.len() <= 1 {
        // A build system starts a process for each shader, so it pays to start no more than the
        // compiler's own thread, which has ended by the time that anything is written.
        work(items).into_iter().for_each(finish);
        return Ok(());
    }
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let next = AtomicUsize::new(0);
    let arrivals = Mutex::new(Vec::new());
    let arrivals = || arrivals.lock().expect("no thread fails with the lock");
    let caller = thread::current();
    let worker = || {
        loop {
            let batch = batch::claim(&next, items.len(), threads);
            if batch.is_empty() {
                return caller.unpark();
            }
            let results = work(&items[batch.clone()]);
            arrivals().extend(batch.zip(results));
        }
    };
    thread::scope(|scope| {
        let start_worker = || {
            let _inherited = interrupts::postpone();
            spawn_worker(scope, worker)
        };
        let first = start_worker().map_err(|error| format!("cannot start a thread: {error}"))?;
        let mut workers = vec![first];
        let mut unstarted = threads.min(items.len()) - 1;
        let mut progress = Progress::new(items.len());
        let mut waiting: Vec<Option<R>> = items.iter().map(|_| None).collect();
        let mut finished = 0;
        // The workers end before the last result only if one panics, which the scope passes on.
        let mut have_ended = false;
        while finished < items.len() && !have_ended {
            thread::park_timeout(if unstarted > 0 { ALONE } else { TICK });
            have_ended = workers.iter().all(ScopedJoinHandle::is_finished);
            let arrived = std::mem::take(&mut *arrivals());
            progress.done += arrived.len();
            if progress.done < items.len() {
                // One worker is enough to finish, so it is no error if memory allows no more.
                let more = 0..std::mem::take(&mut unstarted);
                workers.extend(more.flat_map(|_| start_worker()));
            }
            if arrived.is_empty() {
                continue;
            }
            progress.hide();
            for (index, result) in arrived {
                waiting[index] = Some(result);
            }
            while let Some(result) = waiting.get_mut(finished).and_then(Option::take) {
                finish(result);
                finished += 1;
            }
            progress.show();
        }
        Ok(())
    })
}

/// The line that tells how far a long run has come.
struct Progress {
    started: Instant,
    done: usize,
    total: usize,
    /// The length of the line on the screen.
    shown: usize,
}

impl Progress {
    fn new(total: usize) -> Progress {
        Progress {
            started: Instant::now(),
            done: 0,
            total,
            shown: 0,
        }
    }

    fn show(&mut self) {
        if self.done < self.total && self.started.elapsed() > PATIENCE && io::stderr().is_terminal()
        {
            let line = format!("{} of {} shaders", self.done, self.total);
            output::report(&line);
            self.shown = line.len();
        }
    }

    fn hide(&mut self) {
        if self.shown > 0 {
            output::report(&format!("\r{:1$}\r", "", std::mem::take(&mut self.shown)));
        }
    }
}
