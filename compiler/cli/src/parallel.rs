//! Spreads independent jobs over all cores, and keeps their results in order.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::thread;
use std::time::{Duration, Instant};

use shaderkiln_compiler::{batch, spawn_worker};

use crate::{interrupts, output};

/// A run that has taken this long shows its progress, if standard error is a terminal.
const PATIENCE: Duration = Duration::from_secs(1);

/// Results that wait for earlier ones, and what takes them.
struct Queue<R, F> {
    /// By the item's index.
    waiting: Vec<Option<R>>,
    /// How many results have come, and how many have been taken.
    arrived: usize,
    finished: usize,
    finish: F,
    /// The length of the progress line on the screen.
    shown: usize,
}

/// Calls `work` on batches of the items, for a result of each, and `finish` on each result in the
/// items' order, so that messages and files come out the same on any number of cores.
pub fn for_each_in_order<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&[T]) -> Vec<R> + Sync,
    finish: impl FnMut(R) + Send,
) -> Result<(), String> {
    if items.len() == 1 {
        // A build system starts a process for each shader, so it pays to start no more than the
        // compiler's own thread, which has ended by the time that anything is written.
        work(items).into_iter().for_each(finish);
        return Ok(());
    }
    interrupts::watch();
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let started = Instant::now();
    let next = AtomicUsize::new(0);
    let queue = Mutex::new(Queue {
        waiting: items.iter().map(|_| None).collect(),
        arrived: 0,
        finished: 0,
        finish,
        shown: 0,
    });
    let worker = || {
        loop {
            let batch = batch::claim(&next, items.len(), threads);
            if batch.is_empty() {
                break;
            }
            let results = work(&items[batch.clone()]);
            let queue = &mut *queue.lock().expect("another worker has failed");
            if queue.shown > 0 {
                output::report(&format!("\r{:1$}\r", "", std::mem::take(&mut queue.shown)));
            }
            queue.arrived += batch.len();
            for (index, result) in batch.zip(results) {
                queue.waiting[index] = Some(result);
            }
            while let Some(result) = queue.waiting.get_mut(queue.finished).and_then(Option::take) {
                (queue.finish)(result);
                queue.finished += 1;
            }
            if queue.finished < items.len()
                && started.elapsed() > PATIENCE
                && io::stderr().is_terminal()
            {
                let line = format!("{} of {} shaders", queue.arrived, items.len());
                output::report(&line);
                queue.shown = line.len();
            }
        }
    };
    thread::scope(|scope| {
        spawn_worker(scope, worker).map_err(|error| format!("cannot start a thread: {error}"))?;
        // One worker is enough to finish, so it is no error if memory allows no more.
        (1..threads.min(items.len())).for_each(|_| drop(spawn_worker(scope, worker)));
        Ok(())
    })
}
