//! What is asked of a shader, whichever reader it came from.

use shaderkiln_compiler::Source;
use shaderkiln_test_support::gpu::Job;

/// A shader, and what to do with it.
pub struct Case {
    /// What reports call it.
    pub name: String,
    /// Its text or file.
    pub source: Source,
    /// The command's flags for it.
    pub flags: Vec<String>,
    /// Its dispatches, which share their specialisation constants. With none, it is only compiled.
    pub runs: Vec<Run>,
}

/// One dispatch.
pub struct Run {
    /// Its buffers, constants and size.
    pub job: Job,
    /// What it must leave in the buffers.
    pub expect: Expect,
}

/// Says what is wrong with the buffers of a finished job.
pub type Judge = Box<dyn Fn(&Job) -> Result<(), String> + Send + Sync>;

/// Where a run's right answer comes from.
pub enum Expect {
    /// The case itself.
    Values(Judge),
    /// The interpreter, on the shader at `-O0`. Only the sign of a 32-bit zero may differ.
    Interpreter,
}

/// Why a case did not pass on a target.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    /// The back end said that it cannot compile it.
    Refused(String),
    /// A wrong value, a fault on the emulator, a judge's complaint or an internal error.
    Failed(String),
}

impl From<String> for Miss {
    fn from(reason: String) -> Miss {
        Miss::Failed(reason)
    }
}
