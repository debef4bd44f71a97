//! The glslc-like command: compiles each input, and names and writes what comes of it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use shaderkiln_compiler::batch::{self, Job};
use shaderkiln_compiler::{Compiler, Disk, Options, Outcome, Shader, Source, Stage, Target};
use shaderkiln_ir::lean::{Map, Set};

use crate::arguments::{Input, Invocation, Mode, STANDARD_STREAM};
use crate::files::{OutputFile, Outputs};
use crate::{depfile, output, parallel};

/// The extensions that glslc keeps in an output's name; it replaces any other.
const KEPT_EXTENSIONS: [&str; 6] = ["vert", "frag", "tesc", "tese", "geom", "comp"];

/// An input with the name of its output under `-c`, or why it can have none.
type Named<'a> = (&'a Input, Result<PathBuf, String>);

/// What one compilation has to say and to write.
struct Product {
    messages: String,
    /// `None` if it failed.
    files: Option<Outputs>,
}

/// False if any input failed; the others are still written.
pub fn run(invocation: &Invocation) -> Result<bool, String> {
    let options = invocation.options.clone();
    if invocation.targets.len() > 1 {
        return Err("--gpu names the one target to write; only `stats` takes several".to_owned());
    }
    if invocation.link {
        return deliver(link(invocation, &Compiler::new(options))?);
    }
    let options = options.without_info();
    if invocation.mode == Mode::Single && invocation.inputs.len() > 1 {
        return Err(
            "several inputs need -c to compile each, or --link to make a pipeline of them"
                .to_owned(),
        );
    }
    let jobs = name_outputs(invocation);
    let mut all_succeeded = true;
    parallel::for_each_in_order(
        &jobs,
        |batch| match invocation.mode {
            Mode::Dependencies | Mode::Preprocess => batch
                .iter()
                .map(|named| preprocess(invocation, &options, named))
                .collect(),
            _ => compile_batch(invocation, &options, batch),
        },
        |product: Result<Product, String>| {
            let delivered = product.and_then(deliver);
            all_succeeded &= delivered.inspect_err(|error| output::complain(error)) == Ok(true);
        },
    )?;
    Ok(all_succeeded)
}

/// glslc's names drop most extensions, and it lets `x.rmiss` overwrite the output of `x.rgen`. Here
/// such inputs keep their extensions.
fn name_outputs(invocation: &Invocation) -> Vec<Named<'_>> {
    let mut seen = Set::default();
    let mut inputs = Vec::new();
    let mut wanted: Map<OsString, usize> = Map::default();
    for input in &invocation.inputs {
        if seen.insert((&input.path, input.stage, &input.entry_point)) {
            let name = default_name(invocation, &input.path, false);
            *wanted.get_or_default(name.clone().into()) += 1;
            inputs.push((input, name));
        }
    }
    let writes_files = invocation.mode < Mode::Preprocess || invocation.write_depfile;
    let mut owners: Map<OsString, &Path> = Map::default();
    let mut named = Vec::new();
    for (input, mut name) in inputs {
        if wanted.get(name.as_os_str()) > Some(&1) {
            name = default_name(invocation, &input.path, true);
        }
        let result = match owners.get(name.as_os_str()).filter(|_| writes_files) {
            Some(owner) => Err(format!(
                "{} and {} would both be written to {}; compile them apart, each with -o",
                owner.display(),
                input.path.display(),
                name.display()
            )),
            None => Ok(name.clone()),
        };
        owners.get_or_insert(name.into(), &input.path);
        named.push((input, result));
    }
    named
}

/// Reports the messages and writes the files. False if the compilation failed.
fn deliver(product: Product) -> Result<bool, String> {
    output::report(&product.messages);
    match product.files {
        Some(files) => files.write().map(|()| true),
        None => Ok(false),
    }
}

/// What `-E` or `-M` makes of an input.
fn preprocess(
    invocation: &Invocation,
    options: &Options,
    (input, name): &Named<'_>,
) -> Result<Product, String> {
    let name = name.as_ref()?;
    let outcome = Compiler::new(options.clone()).preprocess(&input.source()?);
    let output = invocation.output.as_ref();
    let or_standard_output =
        |path: Option<&PathBuf>| path.cloned().unwrap_or(STANDARD_STREAM.into());
    product(&outcome, |text, read| {
        if invocation.mode == Mode::Dependencies {
            let path = or_standard_output(invocation.depfile.as_ref().or(output));
            return Ok(vec![(path, rule(invocation, name, read)?)]);
        }
        let file = (or_standard_output(output), text.as_bytes().to_vec());
        with_depfile(invocation, file, output.unwrap_or(name), read)
    })
}

fn compile_batch(
    invocation: &Invocation,
    options: &Options,
    batch: &[Named<'_>],
) -> Vec<Result<Product, String>> {
    let sources: Vec<Result<(&PathBuf, Source), String>> = batch
        .iter()
        .map(|(input, name)| Ok((name.as_ref()?, input.source()?)))
        .collect();
    let mut disks = vec![Disk; batch.len()];
    let readable = sources.iter().flatten();
    let jobs = readable.zip(&mut disks).map(|((_, source), files)| Job {
        options,
        sources: std::slice::from_ref(source),
        files,
    });
    let mut outcomes = batch::compile_each(jobs.collect()).into_iter();
    let products = sources.into_iter().map(|source| {
        let (name, _) = source?;
        let outcome = outcomes.next().expect("each source has been compiled");
        compiled(invocation, &outcome, name)
    });
    products.collect()
}

/// What the `outcome` of one shader comes to. `name` is its output's under `-c`.
fn compiled(
    invocation: &Invocation,
    outcome: &Outcome<Vec<Shader>>,
    name: &Path,
) -> Result<Product, String> {
    if let Some(refusal) = refusal(invocation, outcome) {
        return Ok(refusal);
    }
    let named = invocation.output.as_deref().unwrap_or(name);
    let path = if invocation.mode == Mode::Single && invocation.output.is_none() {
        Path::new("a").with_extension(extension(invocation))
    } else {
        named.to_owned()
    };
    product(outcome, |shaders, read| {
        let file = (path, encode(invocation, &shaders[0])?);
        with_depfile(invocation, file, named, read)
    })
}

fn link(invocation: &Invocation, compiler: &Compiler) -> Result<Product, String> {
    let sources = Input::sources(&invocation.inputs)?;
    let outcome = compiler.link(&sources);
    if let Some(refusal) = refusal(invocation, &outcome) {
        return Ok(refusal);
    }
    product(&outcome, |shaders, read| {
        let mut files: Vec<OutputFile> = Vec::new();
        // A generated control shader comes last, and is named after the evaluation shader.
        let evaluation = invocation
            .inputs
            .iter()
            .zip(shaders)
            .find(|pair| pair.1.stage() == Stage::TessEvaluation);
        let generated = evaluation.map(|(input, _)| Input {
            path: input.path.with_extension("tesc"),
            stage: None,
            entry_point: None,
            is_hlsl: None,
        });
        for (input, shader) in invocation.inputs.iter().chain(&generated).zip(shaders) {
            // One file of SPIR-V or WGSL may give several stages.
            let alike = invocation.inputs.iter().filter(|it| it.path == input.path);
            let is_shared = alike.count() > 1;
            let name = if is_shared {
                input.path.with_extension(shader.stage().extension())
            } else {
                input.path.clone()
            };
            let folder = invocation.output.clone().unwrap_or_default();
            let path = folder.join(default_name(invocation, &name, true));
            let file = (path.clone(), encode(invocation, shader)?);
            files.extend(with_depfile(invocation, file, &path, read)?);
        }
        Ok(files)
    })
}

/// A failure, if the target that `--gpu` names cannot run one of the shaders.
fn refusal(invocation: &Invocation, outcome: &Outcome<Vec<Shader>>) -> Option<Product> {
    let target = *invocation.targets.first()?;
    let reasons: String = outcome
        .value()?
        .iter()
        .filter_map(|it| it.why_missing(target))
        .map(|it| format!("{it}\n"))
        .collect();
    (!reasons.is_empty()).then(|| Product {
        messages: outcome.messages() + &reasons,
        files: None,
    })
}

/// What `outcome` comes to. `files` makes the outputs of its value and the files that were read.
fn product<T>(
    outcome: &Outcome<T>,
    files: impl FnOnce(&T, &[PathBuf]) -> Result<Vec<OutputFile>, String>,
) -> Result<Product, String> {
    let read = outcome.files_read();
    let outputs = |value| Outputs::new(files(value, read)?, read);
    let files = outcome.value().map(outputs).transpose()?;
    Ok(Product {
        messages: outcome.trace().to_owned() + &outcome.messages(),
        files,
    })
}

fn encode(invocation: &Invocation, shader: &Shader) -> Result<Vec<u8>, String> {
    if let Some(binary) = invocation
        .targets
        .first()
        .and_then(|&target| shader.binary(target))
    {
        return Ok(binary.bytes().to_vec());
    }
    match invocation.mode {
        Mode::Assembly => output::assembly(shader).map(String::into_bytes),
        _ => Ok(invocation.format.unwrap_or_default().encode(shader)),
    }
}

/// An input's output under `-c`, in the current directory.
fn default_name(invocation: &Invocation, input: &Path, keeps_any_extension: bool) -> PathBuf {
    let extension = input.extension().unwrap_or_default();
    let keeps_extension =
        keeps_any_extension || KEPT_EXTENSIONS.iter().any(|kept| extension == *kept);
    let name = if keeps_extension {
        input.file_name()
    } else {
        input.file_stem()
    };
    let mut name = name.unwrap_or_default().to_owned();
    name.push(format!(".{}", self::extension(invocation)));
    name.into()
}

fn extension(invocation: &Invocation) -> &'static str {
    let target = invocation.targets.first().unwrap_or(&Target::Spirv);
    target.extension(invocation.mode == Mode::Assembly)
}

/// The make rule that has `target`, or what `-MT` names, depend on the files that were `read`.
fn rule(invocation: &Invocation, target: &Path, read: &[PathBuf]) -> Result<Vec<u8>, String> {
    let target = invocation
        .depfile_target
        .clone()
        .map_or_else(|| depfile::escape(target), |text| Ok(text.into()))?;
    depfile::rule(target, read)
}

/// `file`, after the depfile that `-MD` asks for.
fn with_depfile(
    invocation: &Invocation,
    file: OutputFile,
    target: &Path,
    read: &[PathBuf],
) -> Result<Vec<OutputFile>, String> {
    if !invocation.write_depfile {
        return Ok(vec![file]);
    }
    let mut beside_target = target.as_os_str().to_owned();
    beside_target.push(".d");
    Ok(vec![
        (
            invocation.depfile.clone().unwrap_or(beside_target.into()),
            rule(invocation, target, read)?,
        ),
        file,
    ])
}
