//! Work in parallel, within Cargo's limit on jobs.
//!
//! One thread works on the token that Cargo gave this process. Each other starts only once the job
//! server grants it one, so a busy build is not slowed.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use jobserver::{Acquired, Client};
use shaderkiln_compiler::{batch, spawn_worker};

use crate::files::lock;

/// The results of `count` jobs, in order whatever the number of threads. `work` gives those of one
/// batch.
pub(crate) fn run<T: Send + Sync>(
    count: usize,
    work: &(dyn Fn(Range<usize>) -> Vec<T> + Sync),
) -> Vec<T> {
    let mut slots = Vec::new();
    for _ in 0..count {
        slots.push(OnceLock::new());
    }
    for_each_batch(count, &|batch| {
        let mut results = work(batch.clone());
        for index in batch.rev() {
            _ = slots[index].set(results.pop().expect("each job has a result"));
        }
    });
    let mut results = Vec::new();
    for slot in &mut slots {
        results.push(slot.take().expect("every job has run"));
    }
    results
}

fn for_each_batch(count: usize, job: &(dyn Fn(Range<usize>) + Sync)) {
    if count < 2 {
        return job(0..count);
    }
    let most_workers = count.min(thread::available_parallelism().map_or(1, usize::from));
    let next = AtomicUsize::new(0);
    let caller = thread::current();
    let work = &|| {
        // Even a panic must end the caller's wait for a token.
        let finish = || {
            next.store(count, Relaxed);
            caller.unpark();
        };
        let _finish = OnDrop(&finish);
        loop {
            let batch = batch::claim(&next, count, most_workers);
            if batch.is_empty() {
                return;
            }
            job(batch);
        }
    };
    let granted: Arc<Mutex<Vec<Acquired>>> = Arc::default();
    let requests = job_server().map(|client| {
        let granted = granted.clone();
        let caller = caller.clone();
        let requests = client.clone().into_helper_thread(move |token| {
            if let Ok(token) = token {
                lock(&granted).push(token);
                caller.unpark();
            }
        });
        // If that thread cannot start, one worker does everything.
        requests.inspect(|it| (1..most_workers).for_each(|_| it.request_token()))
    });
    // This thread only starts the others, whose stacks are large enough for the compiler.
    thread::scope(|scope| {
        let mut workers = 0;
        while workers < most_workers && next.load(Relaxed) < count {
            let mut token = None;
            if requests.is_some() && workers > 0 {
                token = lock(&granted).pop();
                if token.is_none() {
                    thread::park();
                    continue;
                }
            }
            let worker = spawn_worker(scope, move || {
                work();
                drop(token);
            });
            if worker.is_err() {
                work();
            }
            workers += 1;
        }
        // Tokens that came too late go back now, and not after the last job.
        drop(requests);
        lock(&granted).clear();
    });
}

struct OnDrop<'a>(&'a dyn Fn());

impl Drop for OnDrop<'_> {
    fn drop(&mut self) {
        self.0();
    }
}

#[allow(unsafe_code)]
fn job_server() -> Option<&'static Client> {
    static CLIENT: OnceLock<Option<Client>> = OnceLock::new();
    // SAFETY: the descriptors that the environment names must be the job server's. Cargo passes
    // them on to every rustc and build script that it gives the variable, and the call checks that
    // they are pipes and duplicates them.
    CLIENT
        .get_or_init(|| unsafe { Client::from_env_ext(true) }.client.ok())
        .as_ref()
}

#[cfg(test)]
mod tests {
    use super::run;

    #[test]
    fn results_are_in_order() {
        assert_eq!(
            run(100, &|batch| batch.map(|index| index * 2).collect()),
            Vec::from_iter((0..200).step_by(2))
        );
        assert!(run(0, &|batch| batch.collect()).is_empty());
    }
}
