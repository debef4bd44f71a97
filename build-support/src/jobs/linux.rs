//! Cargo's job server on Linux: a pipe, each of whose bytes is a token (GNU make's manual, "POSIX
//! Jobserver Interaction").

use std::env;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};

const O_NONBLOCK: i32 = 0o4000;

pub(super) struct JobServer(File);

/// Dropping it gives it back.
pub(super) struct Token<'a> {
    pipe: &'a File,
    byte: [u8; 1],
}

impl JobServer {
    /// The one that the environment names.
    pub fn inherited() -> Option<JobServer> {
        let flags = env::var("CARGO_MAKEFLAGS").or_else(|_| env::var("MAKEFLAGS"));
        JobServer::named_in(&flags.ok()?)
    }

    fn named_in(flags: &str) -> Option<JobServer> {
        let mut address = None;
        for flag in flags.split_ascii_whitespace() {
            address = flag.strip_prefix("--jobserver-auth=").or(address);
        }
        // Opened anew, the pipe can be made not to wait without that changing for other processes.
        let path = match address?.strip_prefix("fifo:") {
            Some(path) => path.to_owned(),
            None => format!("/proc/self/fd/{}", address?.split_once(',')?.0),
        };
        if !fs::metadata(&path).ok()?.file_type().is_fifo() {
            return None;
        }
        let mut options = File::options();
        options.read(true).write(true).custom_flags(O_NONBLOCK);
        options.open(&path).ok().map(JobServer)
    }

    /// A token if one is free.
    pub fn try_acquire(&self) -> Option<Token<'_>> {
        let mut pipe = &self.0;
        let mut byte = [0];
        match pipe.read(&mut byte) {
            Ok(1) => Some(Token { pipe, byte }),
            _ => None,
        }
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        _ = self.pipe.write(&self.byte);
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn tokens_run_out_and_come_back() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(b"ab").unwrap();
        let [read, write] = [reader.as_raw_fd(), writer.as_raw_fd()];
        let server = JobServer::named_in(&format!("-j --jobserver-auth={read},{write}")).unwrap();
        let first = server.try_acquire().unwrap();
        let _second = server.try_acquire().unwrap();
        assert!(server.try_acquire().is_none());
        drop(first);
        assert_eq!(server.try_acquire().unwrap().byte, *b"a");
    }

    #[test]
    fn a_descriptor_that_is_no_pipe_is_left_alone() {
        let file = tempfile::tempfile().unwrap();
        let flags = format!("--jobserver-auth={0},{0}", file.as_raw_fd());
        assert!(JobServer::named_in(&flags).is_none());
        assert!(JobServer::named_in("-j").is_none());
    }
}
