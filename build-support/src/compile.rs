//! Calls to the compiler, and the cache around them.

use std::hash::{Hash, Hasher};

use shaderkiln_compiler::batch::{self, Job};
#[cfg(feature = "cpu")]
use shaderkiln_compiler::callable::Callables;
use shaderkiln_compiler::info::{Arguments, ShaderInfo, Slot};
use shaderkiln_compiler::{Diagnostic, Options, Outcome, Shader, Source, Stage, Target, Tool};
use shaderkiln_ir::lean::sort_by_number;

use crate::cache::Cache;
use crate::files::{Probe, Reader, Snapshot};
use crate::interner::key_of;
use crate::settings::CompileSettings;
use crate::targets::{ENABLED, statistics};
use crate::wire::Wire;

/// Tells this compiler's cache entries from those of any other.
pub(crate) const COMPILER: &str =
    concat!(env!("CARGO_PKG_VERSION"), "+", env!("COMPILER_FINGERPRINT"));

/// What declared a shader. That decides what Cargo can be asked to watch, and how messages spell an
/// option.
#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) enum Caller {
    #[cfg_attr(not(feature = "__macro"), allow(dead_code))]
    Macro,
    Builder,
}

/// One variant of a declaration: a shader, or stages to link. With the files that it reads, it
/// decides the output.
#[derive(Clone, Hash)]
pub(crate) struct Unit {
    pub inputs: Vec<Input>,
    pub settings: CompileSettings,
    pub patch: Option<Patch>,
    pub caller: Caller,
}

/// What a generated tessellation control shader sets.
#[derive(Clone, Copy)]
pub(crate) struct Patch {
    pub vertices: u32,
    pub outer: [f32; 4],
    pub inner: [f32; 2],
}

impl Hash for Patch {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.vertices.hash(state);
        for levels in [&self.outer[..], &self.inner] {
            for level in levels {
                level.to_bits().hash(state);
            }
        }
    }
}

/// The source of one stage.
#[derive(Clone, Hash)]
pub(crate) struct Input {
    pub name: String,
    /// `None` if it is in the file of that name.
    pub text: Option<String>,
    pub stage: Option<Stage>,
    pub entry_point: Option<String>,
}

/// What comes of a [`Unit`], and what the cache holds.
pub(crate) struct Compiled {
    pub probes: Vec<Probe>,
    pub warnings: Vec<String>,
    /// In pipeline order.
    pub stages: Vec<CompiledStage>,
}

/// A shader that has compiled.
pub struct CompiledStage {
    /// The name of its source.
    pub name: String,
    /// Its words, little-endian.
    pub spirv: Vec<u8>,
    /// What is known of it.
    pub info: ShaderInfo,
    /// Its code for each target whose feature is on, or the reason why it has none.
    pub binaries: Vec<(Target, Result<CompiledBinary, String>)>,
    /// Its functions that tests may call.
    #[cfg(feature = "cpu")]
    pub callables: Callables,
}

/// A shader's code for one target.
#[allow(missing_docs, reason = "`shaderkiln::Binary` describes each")]
pub struct CompiledBinary {
    pub bytes: Vec<u8>,
    pub statistics: Vec<(String, u32)>,
    pub arguments: Option<Arguments>,
    pub subgroup_size: Option<u32>,
    pub slots: Vec<Slot>,
}

pub(crate) struct Failure {
    /// The files whose change may end it.
    #[cfg_attr(not(feature = "hot-reload"), allow(dead_code))]
    pub probes: Vec<Probe>,
    pub message: String,
}

/// What comes of each of `units` that is there, from the cache or else from the compiler.
pub(crate) fn compile_cached(
    units: &[Option<&Unit>],
    snapshot: &Snapshot<'_>,
    cache: Option<&Cache>,
) -> Vec<Option<Result<Compiled, Failure>>> {
    let mut results = Vec::new();
    let mut missing = Vec::new();
    // The index and the key of each that is missing.
    let mut places = Vec::new();
    for (index, unit) in units.iter().enumerate() {
        results.push(None);
        let Some(unit) = *unit else { continue };
        let mut key = Vec::new();
        if let Some(cache) = cache {
            key = unit.key(snapshot);
            // What a shader includes is known only afterwards, so that is checked in the entry.
            if let Some(known) = cache.get::<Compiled>(&key)
                && snapshot.still_holds(&known.probes)
            {
                results[index] = Some(Ok(known));
                continue;
            }
        }
        missing.push(unit);
        places.push((index, key));
    }
    for ((index, key), result) in places.iter().zip(compile_each(&missing, snapshot)) {
        if let (Some(cache), Ok(compiled)) = (cache, &result) {
            cache.put(key, &compiled.to_bytes());
        }
        results[*index] = Some(result);
    }
    results
}

/// What comes of each of `units`.
pub(crate) fn compile_each(
    units: &[&Unit],
    snapshot: &Snapshot<'_>,
) -> Vec<Result<Compiled, Failure>> {
    let mut calls = Vec::new();
    for unit in units {
        let mut sources = Vec::new();
        for input in &unit.inputs {
            sources.push(input.source());
        }
        calls.push((unit.options(), sources, Reader::new(snapshot, unit.caller)));
    }
    let mut jobs = Vec::new();
    for (options, sources, files) in &mut calls {
        jobs.push(Job {
            options,
            sources,
            files,
        });
    }
    let mut results = Vec::new();
    for outcome in batch::compile_each(jobs) {
        let index = results.len();
        let probes = std::mem::take(&mut calls[index].2.probes);
        results.push(units[index].conclude(outcome, probes, snapshot));
    }
    results
}

impl Unit {
    fn key(&self, snapshot: &Snapshot<'_>) -> Vec<u8> {
        // With the main files in the key, two branches that share a cache do not take turns to
        // overwrite one entry.
        let mut sources = Vec::new();
        for input in &self.inputs {
            if input.text.is_none() {
                sources.push(snapshot.probe(&input.name));
            }
        }
        key_of(&("unit", COMPILER, &*ENABLED, self, sources))
    }

    /// What the compiler's `outcome` comes to. It looked at `probes`.
    fn conclude(
        &self,
        outcome: Outcome<Vec<Shader>>,
        probes: Vec<Probe>,
        snapshot: &Snapshot<'_>,
    ) -> Result<Compiled, Failure> {
        let messages = texts(outcome.diagnostics());
        let stages = match outcome.into_result().ok() {
            Some(shaders) => self.stages(shaders),
            None => Err(with_library_advice(messages.join("\n"), &probes, snapshot)),
        };
        match stages {
            Ok(stages) => Ok(Compiled {
                probes,
                warnings: messages,
                stages,
            }),
            Err(message) => Err(Failure { probes, message }),
        }
    }

    pub fn options(&self) -> Options {
        let options = self.settings.options().tool(match self.caller {
            Caller::Macro => Tool::Macro,
            Caller::Builder => Tool::Builder,
        });
        match self.patch {
            Some(patch) => options.patch(patch.vertices, patch.outer, patch.inner),
            None => options,
        }
    }

    /// `shaders` in pipeline order, or the first of the crate's demands that one does not meet.
    fn stages(&self, shaders: Vec<Shader>) -> Result<Vec<CompiledStage>, String> {
        let mut stages = Vec::new();
        for shader in shaders {
            let input = self.inputs.get(stages.len());
            let name = input.map_or("generated control shader", |input| &input.name);
            self.settings.demands.check(&shader, name)?;
            stages.push(CompiledStage::new(name, shader, &ENABLED));
        }
        sort_by_number(&mut stages, &|stage| stage.info.stage as u64);
        Ok(stages)
    }
}

fn texts(diagnostics: &[Diagnostic]) -> Vec<String> {
    let mut texts = Vec::new();
    for diagnostic in diagnostics {
        texts.push(diagnostic.to_string());
    }
    texts
}

/// If `message` is about a header that was last sought in a library, adds why there is none such.
pub(crate) fn with_library_advice(
    mut message: String,
    probes: &[Probe],
    snapshot: &Snapshot<'_>,
) -> String {
    if let Some(last) = probes.last()
        && message.contains(&last.name)
        && let Err(advice) = snapshot.path(&last.name)
    {
        message += &format!("\n  help: {advice}");
    }
    message
}

impl CompiledStage {
    /// What is embedded of `shader`, which was compiled for `targets`.
    pub fn new(name: &str, shader: Shader, targets: &[Target]) -> CompiledStage {
        let mut binaries = Vec::new();
        for &target in targets {
            binaries.push((target, CompiledBinary::of(&shader, target)));
        }
        CompiledStage {
            name: name.to_owned(),
            spirv: shader.spirv_bytes(),
            binaries,
            #[cfg(feature = "cpu")]
            callables: shader.callables().clone(),
            info: shader.into_info(),
        }
    }
}

impl CompiledBinary {
    /// The code for `target`, or in one line why there is none.
    fn of(shader: &Shader, target: Target) -> Result<CompiledBinary, String> {
        let Some(binary) = shader.binary(target) else {
            let reason = shader.why_missing(target).map(|it| {
                format!(
                    "{}:{}:{}: {}",
                    it.file(),
                    it.line(),
                    it.column(),
                    it.message()
                )
            });
            return Err(reason.unwrap_or_default());
        };
        Ok(CompiledBinary {
            bytes: binary.bytes().to_vec(),
            statistics: statistics(binary),
            arguments: binary.arguments(),
            subgroup_size: binary.subgroup_size(),
            slots: binary.slots(),
        })
    }
}

impl Input {
    pub fn source(&self) -> Source {
        let mut source = match &self.text {
            Some(text) => Source::text(&self.name, text),
            None => Source::file(&self.name),
        };
        if let Some(name) = &self.entry_point {
            source = source.entry_point(name);
        }
        if let Some(stage) = self.stage {
            source = source.stage(stage);
        }
        source
    }
}
