//! Ways into the compiler for its own command and tests. They exist only under the internal feature
//! `__inspect`, and show the types of the crates below.

use shaderkiln_ir::Module;
use shaderkiln_ir::artifact::Artifact;

use crate::session::Session;
use crate::{Binary, Compiler, Disk, Options, Outcome, Source};

#[doc(hidden)]
impl Options {
    /// Whether the IR is verified after the front end and after each pass.
    #[must_use]
    pub fn verify(mut self, on: bool) -> Options {
        self.inspection.verify = on;
        self
    }

    /// The passes after which the IR is printed to [`Outcome::trace`].
    #[must_use]
    pub fn print_after(mut self, passes: Vec<String>) -> Options {
        self.inspection.print_after = passes;
        self
    }

    /// The passes to leave out.
    #[must_use]
    pub fn skip(mut self, passes: Vec<String>) -> Options {
        self.inspection.skip = passes;
        self
    }

    /// The passes of the optimisation loop, in order.
    #[must_use]
    pub fn order(mut self, passes: Vec<String>) -> Options {
        self.inspection.order = passes;
        self
    }

    /// Lets a shader's info be left empty but for its stage, for a caller that wants only binaries.
    #[must_use]
    pub fn without_info(mut self) -> Options {
        self.inspection.skips_info = true;
        self
    }

    /// Takes the sweep out of the pipeline and runs it afterwards, for [`Outcome::sweep_bytes`].
    #[must_use]
    pub fn measure_sweep(mut self) -> Options {
        self.inspection.skip.push("sweep".to_owned());
        self.measures_sweep = true;
        self
    }
}

#[doc(hidden)]
impl<T> Outcome<T> {
    /// The IR that was printed.
    pub fn trace(&self) -> &str {
        &self.findings.trace
    }

    /// The bytes that the IR held before and after a sweep, if the options asked.
    pub fn sweep_bytes(&self) -> Option<[usize; 2]> {
        self.findings.sweep_bytes
    }
}

#[doc(hidden)]
impl Compiler {
    /// The IR that the writer would be given.
    pub fn compile_to_ir(&self, source: &Source) -> Outcome<Module> {
        Session::run(&self.options, &mut Disk, source.path(), |session| {
            session.compile_to_ir(source)
        })
    }
}

#[doc(hidden)]
impl Binary {
    /// All that the back end gave.
    pub fn artifact(&self) -> &Artifact {
        &self.0
    }
}
