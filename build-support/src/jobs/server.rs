//! Cargo's job server, on any host.

use jobserver::{Acquired, Client};

pub(super) struct JobServer(Client);

impl JobServer {
    /// The one that the environment names.
    #[allow(unsafe_code)]
    pub fn inherited() -> Option<JobServer> {
        // SAFETY: the descriptors that the environment names must be the job server's. Cargo passes
        // them on to every rustc and build script that it gives the variable, and the call checks
        // that they are pipes and duplicates them.
        let found = unsafe { Client::from_env_ext(true) };
        found.client.ok().map(JobServer)
    }

    /// A token if one is free. Dropping it gives it back.
    pub fn try_acquire(&self) -> Option<Acquired> {
        match self.0.try_acquire() {
            Ok(token) => token,
            // A read of an anonymous pipe on macOS always waits, so it looks first.
            Err(_) if self.0.available().ok()? > 0 => self.0.acquire().ok(),
            Err(_) => None,
        }
    }
}
