//! One call to the compiler: its phases as far as optimised IR, and the messages that they leave.
//! [`steps`] has their order, and [`mod@write`] the last.
//!
//! A phase puts what it finds in [`Session::found`], and gives `None` if it cannot go on. So `?`
//! ends the call, and there is always an error to say why.

#[cfg(feature = "__editor")]
pub mod editor;
pub mod steps;
#[cfg(feature = "cpu")]
mod testing;
mod write;

#[cfg(feature = "hlsl-in")]
mod hlsl;

use std::io;
use std::path::{Path, PathBuf};

use shaderkiln_glsl as glsl;
use shaderkiln_glsl::preprocess::{Input, Shader as Preprocessed};
use shaderkiln_glsl::version::Version;
use shaderkiln_ir::Module;
use shaderkiln_ir::lean::CollectVec;
use shaderkiln_ir::source::{Diagnostic, Loc, Severity, SourceMap};

use crate::files::{Files, Recorder};
use crate::guard::guarded;
use crate::input::{self, Language};
use crate::options::Phases;
use crate::outcome::Findings;
use crate::render::render;
use crate::specialize::specialize;
use crate::{Options, Outcome, Source, Stage, Text, warnings};

/// No more errors than this are shown, and no more warnings.
const MOST_MESSAGES: usize = 100;

pub(crate) struct Session<'a> {
    options: &'a Options,
    phases: Phases,
    files: Recorder<'a>,
    /// Stages that are linked share this, so that one message can point into two of them.
    sources: SourceMap,
    /// The main file of the shader being worked on.
    main: String,
    /// What the current phase has found.
    found: Vec<Diagnostic>,
    rendered: Vec<crate::Diagnostic>,
    errors: usize,
    /// The names among the options' specialisation values that a WGSL source had overrides for.
    overridden: Vec<String>,
    findings: Findings,
    /// See [`crate::targets::Request::as_written`].
    as_written: Vec<Module>,
}

impl<'a> Session<'a> {
    /// Runs `work`, and turns whatever happens into an outcome.
    pub fn run<T: Send>(
        options: &'a Options,
        files: &'a mut dyn Files,
        main: &Path,
        work: impl Fn(&mut Session<'a>) -> Option<T> + Sync,
    ) -> Outcome<T> {
        let mut session = Session::new(options, files, main);
        let mut value = None;
        session.guard(&mut |session| {
            value = work(session);
            session.end(value.is_some());
        });
        session.into_outcome(value)
    }

    pub fn new(options: &'a Options, files: &'a mut dyn Files, main: &Path) -> Session<'a> {
        Session {
            options,
            phases: options.phases(),
            files: Recorder::new(files, options),
            sources: SourceMap::new(),
            main: main.to_string_lossy().into_owned(),
            found: Vec::new(),
            rendered: Vec::new(),
            errors: 0,
            overridden: Vec::new(),
            findings: Findings::default(),
            as_written: Vec::new(),
        }
    }

    /// Runs `work`, and makes an error of a panic.
    pub fn guard(&mut self, work: &mut (dyn FnMut(&mut Session<'a>) + Send)) {
        if let Err(reason) = guarded(&mut || work(self)) {
            self.report_fault(&reason);
        }
    }

    /// Renders what the last phase has found. Nothing then needs the sources, and the session may
    /// have to wait for the rest of its batch, so they are freed.
    pub fn end(&mut self, has_succeeded: bool) {
        self.flush();
        assert!(
            has_succeeded || self.errors > 0,
            "a phase failed and gave no reason"
        );
        self.sources = SourceMap::new();
        self.as_written = Vec::new();
    }

    pub fn report_fault(&mut self, reason: &str) {
        // An error found before the fault is likely its cause, and more use to the reader.
        let _ = guarded(&mut || _ = self.flush());
        self.found = vec![internal_error(reason)];
        self.flush();
    }

    pub fn into_outcome<T>(self, value: Option<T>) -> Outcome<T> {
        Outcome {
            value: value.filter(|_| self.errors == 0),
            diagnostics: self.rendered,
            files_read: without_repeats(self.files.read),
            paths_missed: without_repeats(self.files.missed),
            findings: self.findings,
        }
    }

    pub fn preprocess_to_text(&mut self, source: &Source) -> Option<String> {
        #[cfg(feature = "hlsl-in")]
        if source.is_hlsl {
            let (shader, _) = self.preprocess_hlsl(source)?;
            return Some(shader.to_text(&self.sources, "", true));
        }
        if Language::of(source) != Language::Glsl {
            // There is nothing to expand, but a list of dependencies names the file.
            return self.read_bytes(source).map(|_| String::new());
        }
        Some(self.preprocess(source)?.0.to_text(&self.sources))
    }

    /// The main file: what `load` makes of its path, or `convert` of the text that stands in for
    /// it.
    fn read_main<T>(
        &mut self,
        source: &Source,
        load: fn(&mut dyn Files, &Path) -> io::Result<T>,
        convert: fn(&[u8]) -> T,
    ) -> Option<T> {
        // What has been found so far is about the file before.
        self.flush();
        self.main = source.path().to_string_lossy().into_owned();
        if let Some(text) = &source.text {
            return Some(convert(text));
        }
        let loaded = load(self.files.files, source.path());
        let loaded = self.files.record(source.path(), loaded);
        self.check(loaded.map_err(|error| {
            Diagnostic::error(Loc::NONE, format!("cannot read the file: {error}"))
        }))
    }

    fn read_bytes(&mut self, source: &Source) -> Option<Vec<u8>> {
        self.read_main(source, |files, path| files.read(path), <[u8]>::to_vec)
    }

    fn preprocess(&mut self, source: &Source) -> Option<(Preprocessed, glsl::options::Options)> {
        self.preprocess_despite_errors(source)
            .filter(|(preprocessed, _)| !preprocessed.text.has_errors)
    }

    fn preprocess_despite_errors(
        &mut self,
        source: &Source,
    ) -> Option<(Preprocessed, glsl::options::Options)> {
        let Text(text) = self.read_main(source, |files, path| files.text(path), Text::new)?;
        let mut options = self.phases.front_end.clone();
        options.forced_stage = source.stage;
        options.default_stage = Stage::from_path(source.path()).or(self.options.fallback_stage());
        if let Some(text) = &self.options.values.glsl_version {
            let digits = text.bytes().take_while(u8::is_ascii_digit).count();
            let (number, profile) = text.split_at(digits);
            let version = Version::new(number, profile.trim());
            let invalid = |reason| {
                Diagnostic::error(
                    Loc::NONE,
                    format!("cannot use the version `{text}`: {reason}"),
                )
            };
            options.forced_version = Some(self.check(version.map_err(invalid))?);
        }
        let input = Input {
            path: source.path(),
            text,
            options: &options,
            includer: &mut self.files,
        };
        let preprocessed = glsl::preprocess::preprocess(input, &mut self.sources, &mut self.found);
        Some((preprocessed, options))
    }

    fn translate_all(&mut self, sources: &[Source]) -> Option<Vec<Module>> {
        let mut modules = Vec::with_capacity(sources.len());
        // Every source is read, so that one call reports the errors of all.
        for source in sources {
            if let Some(module) = self.translate(source) {
                modules.push(module);
            }
        }
        (modules.len() == sources.len()).then_some(modules)
    }

    fn translate(&mut self, source: &Source) -> Option<Module> {
        let module = match Language::of(source) {
            Language::Glsl => {
                let (preprocessed, options) = self.preprocess(source)?;
                self.translate_glsl(preprocessed, options)?
            }
            #[cfg(feature = "hlsl-in")]
            Language::Hlsl => self.translate_hlsl(source)?,
            _ => {
                let bytes = self.read_bytes(source)?;
                let module = input::read(
                    source,
                    &bytes,
                    self.options,
                    &mut self.sources,
                    &mut self.overridden,
                );
                self.check(module)?
            }
        };
        self.examine(source, module)
    }

    /// Learns what must be known of `module` as its author wrote it, before it is optimised.
    fn examine(&mut self, source: &Source, mut module: Module) -> Option<Module> {
        // The other languages come from tools, whose users cannot act on a warning.
        if !matches!(Language::of(source), Language::Spirv | Language::Wgsl) {
            self.warn(&module)?;
        }
        // WGSL's reader records it from the source, which says more than the IR.
        if Language::of(source) != Language::Wgsl && !self.phases.passes.skips_info {
            module.record_interface();
        }
        #[cfg(feature = "hlsl-in")]
        if source.is_hlsl {
            self.check(shaderkiln_passes::lower_offsets(
                &mut module,
                &self.phases.passes,
            ))?;
        }
        self.flush().map(|()| module)
    }

    /// Looks for likely bugs in what a front end has made.
    fn warn(&mut self, module: &Module) -> Option<()> {
        let options = self.options;
        self.check(warnings::check_names(options))?;
        let wanted = |name| warnings::is_wanted(options, name);
        shaderkiln_passes::warn(module, &wanted, &mut self.found);
        Some(())
    }

    fn translate_glsl(
        &mut self,
        preprocessed: Preprocessed,
        mut options: glsl::options::Options,
    ) -> Option<Module> {
        let Some(stage) = preprocessed.stage else {
            let help = "give the file an extension such as .vert, .frag or .comp, or a line such as \
                        `#pragma shader_stage(compute)`, or name the stage in the options";
            return self.fail(
                Diagnostic::error(Loc::NONE, "cannot tell the shader's stage").with_help(help),
            );
        };
        options.binding_bases = self.options.binding_bases_in(stage, None);
        options.binding_bases_by_set = self.options.binding_bases_by_set(stage);
        let module = glsl::translate(preprocessed, stage, &options, &mut self.found)?;
        #[cfg(feature = "__inspect")]
        if self.phases.passes.verify
            && let Err(error) = shaderkiln_ir::verify(&module)
        {
            panic!("the front end made invalid IR: {error}");
        }
        Some(module)
    }

    fn specialize(&mut self, sources: &[Source], modules: &mut [Module]) -> Option<()> {
        // WGSL's overrides took their values as they were read.
        let mut stages: Vec<&mut Module> = std::iter::zip(sources, modules)
            .filter(|(source, _)| Language::of(source) != Language::Wgsl)
            .map(|(_, module)| module)
            .collect_vec();
        let values = &self.options.specialization;
        self.check(specialize(&mut stages, values, &self.overridden))
    }

    fn optimize_alone(&mut self, sources: &[Source], modules: &mut [Module]) -> Option<()> {
        self.specialize(sources, modules)?;
        #[cfg(feature = "cpu")]
        self.keep_as_written(modules);
        let module = &mut modules[0];
        let printed = self.check(shaderkiln_passes::run(module, &self.phases.passes))?;
        self.findings.trace.push_str(&printed);
        if self.options.measures_sweep {
            let before = module.bytes_held();
            module.sweep();
            self.findings.sweep_bytes = Some([before, module.bytes_held()]);
        }
        Some(())
    }

    fn optimize_linked(&mut self, sources: &[Source], modules: &mut Vec<Module>) -> Option<()> {
        self.specialize(sources, modules)?;
        #[cfg(feature = "cpu")]
        self.keep_as_written(modules);
        let passes = &self.phases.passes;
        let patch = self.options.patch.as_ref();
        let printed = shaderkiln_passes::link(modules, passes, patch, &mut self.found)?;
        self.findings.trace.push_str(&printed);
        Some(())
    }

    fn check<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.found.push(error)).ok()
    }

    fn fail<T>(&mut self, error: Diagnostic) -> Option<T> {
        self.check(Err(error))
    }

    /// Renders what has been found, under the options for warnings. `None` if there has been an
    /// error.
    fn flush(&mut self) -> Option<()> {
        let mut found = std::mem::take(&mut self.found);
        found.dedup();
        for mut diagnostic in found {
            if let Some(name) = diagnostic.name {
                if !warnings::is_wanted(self.options, name)
                    || warnings::is_allowed_at(&self.sources, diagnostic.span.first, name)
                {
                    continue;
                }
                diagnostic.helps.push(warnings::how_to_allow(name));
            }
            if let Some(remedy) = diagnostic.remedy {
                let advice = self.options.tool.advice(remedy, self.options.environment());
                diagnostic.helps.push(advice);
            }
            if !diagnostic.is_error() && self.options.values.suppress_warnings {
                continue;
            }
            if !diagnostic.is_error() && self.options.values.warnings_as_errors {
                diagnostic.severity = Severity::Error;
                diagnostic
                    .notes
                    .push("the options turn warnings into errors".to_owned());
            }
            let shown = if diagnostic.is_error() {
                self.errors
            } else {
                self.rendered.len() - self.errors
            };
            if shown + 1 == MOST_MESSAGES {
                diagnostic.notes.push(format!(
                    "after {MOST_MESSAGES} such messages, no more are shown"
                ));
            }
            if shown < MOST_MESSAGES {
                self.errors += usize::from(diagnostic.is_error());
                self.rendered
                    .push(render(&diagnostic, &self.sources, &self.main));
            }
        }
        (self.errors == 0).then_some(())
    }
}

fn internal_error(reason: &str) -> Diagnostic {
    let (summary, rest) = reason.split_once('\n').unwrap_or((reason, ""));
    Diagnostic::error(Loc::NONE, format!("internal compiler error: {summary}"))
        .with_note(rest)
        .with_help("this is a fault in shaderkiln; please report it, with the shader")
}

fn without_repeats(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    if paths.len() > 1 {
        let mut seen = shaderkiln_ir::lean::Set::default();
        paths.retain(|path| seen.insert(path.clone()));
    }
    paths
}
