//! Several compilations on one thread, a step at a time.
//!
//! Even a tiny shader runs through more of the compiler's code than a core's cache holds, above all
//! in an unoptimised build. Taking one step for several shaders keeps that step's code there.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::guard::guarded;
use crate::session::Session;
use crate::session::steps::Progress;
use crate::{Files, Options, Outcome, Shader, Source};

/// A longer batch gains no more.
const MOST_JOBS: usize = 32;

/// A job whose tokens or IR take more than this goes on without waiting for the others, so that a
/// thread holds one large shader at a time. Once the jobs that have been read take this much
/// together, they are finished before more are read: new memory costs more than company saves.
const MOST_WAITING_BYTES: usize = 256 << 10;

/// One compilation.
pub struct Job<'a> {
    /// How to compile.
    pub options: &'a Options,
    /// One shader, or several stages to link.
    pub sources: &'a [Source],
    /// Where its files come from.
    pub files: &'a mut dyn Files,
}

/// A job on its way.
struct Started<'a> {
    session: Session<'a>,
    sources: &'a [Source],
    /// `None` once it has ended.
    progress: Option<Progress>,
    shaders: Option<Vec<Shader>>,
}

/// Takes the next batch of `count` jobs for one of `threads`, which share `next`. Batches shrink
/// towards the end, so that the threads finish together. It is empty once all are taken.
pub fn claim(next: &AtomicUsize, count: usize, threads: usize) -> Range<usize> {
    let left = count.saturating_sub(next.load(Relaxed));
    let length = (left / (4 * threads)).clamp(1, MOST_JOBS);
    let first = next.fetch_add(length, Relaxed);
    first.min(count)..(first + length).min(count)
}

/// For each job, what [`Compiler::compile_with`](crate::Compiler::compile_with) gives for one
/// source, or [`Compiler::link_with`](crate::Compiler::link_with) for several.
pub fn compile_each(jobs: Vec<Job<'_>>) -> Vec<Outcome<Vec<Shader>>> {
    if jobs.is_empty() {
        // The guard might start a thread.
        return Vec::new();
    }
    let mut all = Vec::new();
    for job in jobs {
        let main = job.sources.first().map_or("".as_ref(), Source::path);
        all.push(Started {
            session: Session::new(job.options, job.files, main),
            sources: job.sources,
            progress: Some(Progress::Unread),
            shaders: None,
        });
    }
    // Each turn has a guard of its own. This one gives them all one large stack.
    let finished = guarded(&mut || {
        let mut first = 0;
        let mut bytes = 0;
        for at in 0..all.len() {
            all[at].take_turn();
            if let Some(progress) = &all[at].progress {
                bytes += progress.bytes();
            }
            if bytes > MOST_WAITING_BYTES || at + 1 == all.len() {
                finish_together(&mut all[first..at + 1]);
                first = at + 1;
                bytes = 0;
            }
        }
    });
    let mut outcomes = Vec::new();
    for mut job in all {
        if let Err(reason) = &finished {
            job.session.report_fault(reason);
        }
        outcomes.push(job.session.into_outcome(job.shaders));
    }
    outcomes
}

/// Gives `jobs` turns until all have ended.
fn finish_together(jobs: &mut [Started<'_>]) {
    let mut is_going = true;
    while is_going {
        is_going = false;
        for job in &mut *jobs {
            job.take_turn();
            is_going |= job.progress.is_some();
        }
    }
}

impl Started<'_> {
    /// Takes a step, or as many as it needs to become small enough to wait.
    fn take_turn(&mut self) {
        self.session.guard(&mut |session| {
            while let Some(progress) = self.progress.take() {
                match session.step(self.sources, progress) {
                    None => session.end(false),
                    Some(Progress::Written(shaders)) => {
                        session.end(true);
                        self.shaders = Some(shaders);
                    }
                    Some(progress) => {
                        if self.progress.insert(progress).bytes() <= MOST_WAITING_BYTES {
                            return;
                        }
                    }
                }
            }
        });
    }
}
