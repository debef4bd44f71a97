//! Puts off Ctrl-C and its like while a file is half written, so that no temporary file is left
//! behind.
//!
//! A signal goes to any thread that does not block it. So only the main thread writes files, and a
//! thread that runs beside it is started under [`postpone`], whose blocking it inherits.

#[cfg(unix)]
use nix::sys::signal::{SigSet, SigmaskHow, Signal};

/// See [`postpone`].
pub struct Postponed {
    /// The signals that the thread blocked before.
    #[cfg(unix)]
    earlier: Option<SigSet>,
}

/// Keeps signals from this thread until the result is dropped.
pub fn postpone() -> Postponed {
    Postponed {
        #[cfg(unix)]
        earlier: signals().thread_swap_mask(SigmaskHow::SIG_BLOCK).ok(),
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
