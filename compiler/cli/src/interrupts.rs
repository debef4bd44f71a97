//! Puts off Ctrl-C and its like while a file is half written, so that no temporary file is left
//! behind.
//!
//! A signal goes to any thread that does not block it. A thread that runs alone need only block
//! them while it writes. Several need [`watch`], which costs a thread of its own.

#[cfg(unix)]
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

#[cfg(unix)]
use nix::sys::signal::{SigSet, SigmaskHow, Signal, raise};

/// Threads that write share this. The thread that ends the process waits to have it alone.
static WRITING: RwLock<()> = RwLock::new(());

/// See [`postpone`].
pub struct Postponed {
    _writing: RwLockReadGuard<'static, ()>,
    /// The signals that the thread blocked before, if this has added to them.
    #[cfg(unix)]
    earlier: Option<SigSet>,
}

#[cfg(unix)]
static IS_WATCHED: AtomicBool = AtomicBool::new(false);

/// Keeps a signal from ending the process until the result is dropped.
pub fn postpone() -> Postponed {
    Postponed {
        _writing: WRITING.read().unwrap_or_else(PoisonError::into_inner),
        #[cfg(unix)]
        earlier: if IS_WATCHED.load(Ordering::Relaxed) {
            None
        } else {
            signals().thread_swap_mask(SigmaskHow::SIG_BLOCK).ok()
        },
    }
}

#[cfg(unix)]
impl Drop for Postponed {
    fn drop(&mut self) {
        if let Some(mut earlier) = self.earlier {
            // If one is pending, the failed write is about to be reported.
            earlier.add(Signal::SIGXFSZ);
            let _ = earlier.thread_set_mask();
        }
    }
}

#[cfg(unix)]
fn signals() -> SigSet {
    // With `SIGXFSZ` blocked, a file that passes the limit on size is an ordinary failed write.
    SigSet::from_iter([
        Signal::SIGHUP,
        Signal::SIGINT,
        Signal::SIGQUIT,
        Signal::SIGTERM,
        Signal::SIGXFSZ,
    ])
}

/// Makes [`postpone`] work among several threads. They inherit what this sets, so it comes before
/// any is started.
#[cfg(unix)]
pub fn watch() {
    let signals = signals();
    let watcher = move || {
        while let Ok(signal) = signals.wait() {
            let _alone = WRITING.write();
            // The signal now does what it would have done, which is nothing if our parent had it
            // ignored.
            let _ = signals
                .thread_unblock()
                .and_then(|()| raise(signal))
                .and_then(|()| signals.thread_block());
        }
    };
    if signals.thread_block().is_err() {
        return;
    }
    match std::thread::Builder::new()
        .stack_size(64 << 10)
        .spawn(watcher)
    {
        Ok(_) => IS_WATCHED.store(true, Ordering::Relaxed),
        Err(_) => _ = signals.thread_unblock(),
    }
}

#[cfg(not(unix))]
pub fn watch() {}
