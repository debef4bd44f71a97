//! Work in parallel, within Cargo's limit on jobs.
//!
//! One thread works on the token that Cargo gave this process. Each other starts only once the job
//! server grants it one, so a busy build is not slowed.

// The `jobserver` crate needs `libc`, and the two take a twentieth of a user's first build. So
// where the standard library is enough, it does the work.
#[cfg_attr(
    all(
        target_os = "linux",
        any(target_arch = "x86_64", target_arch = "aarch64")
    ),
    path = "linux.rs"
)]
mod server;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use server::JobServer;
use shaderkiln_compiler::spawn_worker;

/// How often to ask for a token while there is none.
const PATIENCE: Duration = Duration::from_millis(2);

/// `job(0)` to `job(count - 1)`, in that order whatever the number of threads.
pub(crate) fn run<T: Send + Sync>(count: usize, job: &(dyn Fn(usize) -> T + Sync)) -> Vec<T> {
    let mut slots = Vec::new();
    for _ in 0..count {
        slots.push(OnceLock::new());
    }
    for_each(count, &|index| _ = slots[index].set(job(index)));
    let mut results = Vec::new();
    for slot in &mut slots {
        results.push(slot.take().expect("every job has run"));
    }
    results
}

fn for_each(count: usize, job: &(dyn Fn(usize) + Sync)) {
    if count < 2 {
        return (0..count).for_each(job);
    }
    static SERVER: OnceLock<Option<JobServer>> = OnceLock::new();
    let server = SERVER.get_or_init(JobServer::inherited);
    let most_workers = count.min(thread::available_parallelism().map_or(1, usize::from));
    let next = AtomicUsize::new(0);
    let caller = thread::current();
    let work = &|| {
        loop {
            let index = next.fetch_add(1, Relaxed);
            if index >= count {
                return caller.unpark();
            }
            job(index);
        }
    };
    // This thread only starts the others, whose stacks are large enough for the compiler.
    thread::scope(|scope| {
        let mut workers = 0;
        while workers < most_workers && next.load(Relaxed) < count {
            let mut token = None;
            if let (Some(server), 1..) = (server, workers) {
                token = server.try_acquire();
                if token.is_none() {
                    thread::park_timeout(PATIENCE);
                    continue;
                }
            }
            let worker = spawn_worker(scope, move || {
                work();
                drop(token);
            });
            if worker.is_err() {
                return work();
            }
            workers += 1;
        }
    });
}

#[cfg(test)]
mod tests {
    use super::run;

    #[test]
    fn results_are_in_order() {
        assert_eq!(
            run(100, &|index| index * 2),
            Vec::from_iter((0..200).step_by(2))
        );
        assert!(run(0, &|index| index).is_empty());
    }
}
