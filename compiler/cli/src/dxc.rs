//! DXC's command line, for SPIR-V.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use shaderkiln_compiler::{Compiler, Optimization, Options, Source, SourceDebug, Stage};

use crate::arguments::{self, STANDARD_STREAM, text};
use crate::files::{OutputFile, Outputs};
use crate::{depfile, output};

const HELP: &str = "\
Compiles HLSL to SPIR-V. Takes DXC's flags, each after - or /.

Usage: shaderkiln dxc -spirv -T PROFILE [-E NAME] [options] file

  -Fo FILE, -Fc FILE      Write SPIR-V, or its assembly. With neither, the assembly is printed.
  -Fh FILE, -Vn NAME      Write a C header, with an array of this name.
  -P [-Fi FILE]           Only preprocess.
  -M, -MD, -MF FILE       Only list the files read, or list them as well.
  -D NAME[=VALUE], -I DIR
  -O0, -Od, -O1 to -O3    -O3 is the default.
  -Zi, -WX, -no-warnings
  -fspv-target-env=ENV, -fspv-preserve-bindings

The manual's page on HLSL lists the flags of the language: -HV, -Zpr, -fvk-* and others.
";

/// The flags that the front end reads, with more than no values after them.
#[rustfmt::skip]
const VALUE_COUNTS: &[(&str, usize)] = &[
    ("auto-binding-space", 1), ("denorm", 1), ("fvk-b-shift", 2), ("fvk-s-shift", 2), ("fvk-t-shift", 2), ("fvk-u-shift", 2),
    ("fvk-bind-globals", 2), ("fvk-bind-resource-heap", 2), ("fvk-bind-sampler-heap", 2), ("fvk-bind-counter-heap", 2),
    ("fvk-bind-register", 4), ("vkbr", 4),
];

/// The starts of the flags that concern only DXIL, DXC's messages, or a choice that is ours anyway.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "nologo", "Vd", "Qembed_debug", "Qstrip_debug", "Qsource_in_debug_module", "Ges", "Gis", "Gfa", "Gfp", "Zs", "W",
    "all-resources-bound", "all_resources_bound", "res-may-alias", "res_may_alias", "enable_unbounded_descriptor_tables",
    "fspv-reduce-load-size", "fspv-fix-func-call-arguments", "disable-payload-qualifiers", "enable-payload-qualifiers",
    "enable-lifetime-markers", "disable-lifetime-markers", "ffinite-math-only", "fno-finite-math-only",
    "fdiagnostics-", "fno-diagnostics-", "fcolor-diagnostics", "fno-color-diagnostics", "pack-prefix-stable",
];

/// The same, for those that have a value after them.
const IGNORED_WITH_VALUE: [&str; 2] = ["rootsig-define", "validator-version"];

#[derive(Default)]
struct Request {
    options: Options,
    language_flags: String,
    input: Option<PathBuf>,
    profile: Option<String>,
    entry_point: Option<String>,
    is_spirv: bool,
    binary: Option<PathBuf>,
    assembly: Option<PathBuf>,
    header: Option<PathBuf>,
    array_name: Option<String>,
    only_preprocesses: bool,
    preprocessed: Option<PathBuf>,
    only_lists: bool,
    lists: bool,
    depfile: Option<PathBuf>,
    most_ids: Option<u32>,
}

type Rest = std::vec::IntoIter<OsString>;

impl Request {
    fn change(&mut self, change: impl FnOnce(Options) -> Options) {
        self.options = change(std::mem::take(&mut self.options));
    }

    /// `flag` has no dash.
    fn flag(&mut self, flag: &str, rest: &mut Rest) -> Result<(), String> {
        match flag {
            "spirv" => self.is_spirv = true,
            "P" => self.only_preprocesses = true,
            "M" => self.only_lists = true,
            "MD" => self.lists = true,
            "O0" | "Od" => self.change(|it| it.optimize(Optimization::None)),
            "O1" | "O2" | "O3" => self.change(|it| it.optimize(Optimization::Speed)),
            "WX" => self.change(|it| it.warnings_as_errors(true)),
            "no-warnings" => self.change(|it| it.suppress_warnings(true)),
            "fspv-preserve-bindings" => self.change(|it| it.preserve_bindings(true)),
            "fspv-preserve-interface" => self.change(|it| it.strip(false)),
            "Zi"
            | "fspv-debug=file"
            | "fspv-debug=source"
            | "fspv-debug=line"
            | "fspv-debug=tool"
            | "fspv-debug=rich"
            | "fspv-debug=rich-with-source" => self.change(|it| it.debug_info(true)),
            "fspv-debug=vulkan" => self.change(|it| it.source_debug(SourceDebug::NoText)),
            "fspv-debug=vulkan-with-source" => self.change(|it| it.source_debug(SourceDebug::Full)),
            _ if flag != "Wno-conversion"
                && IGNORED.iter().any(|start| flag.starts_with(start)) => {}
            _ => return self.flag_with_value(flag, rest),
        }
        Ok(())
    }

    fn flag_with_value(&mut self, flag: &str, rest: &mut Rest) -> Result<(), String> {
        if let Some(name) = flag.strip_prefix("fspv-target-env=") {
            let mut options = std::mem::take(&mut self.options);
            let (environment, version) = match name {
                "vulkan1.1spirv1.4" => ("vulkan1.1", Some("spv1.4")),
                "universal1.5" => ("vulkan1.2", None),
                _ => (name, None),
            };
            if let Some(version) = version {
                options = options
                    .set("spirv_version", version)
                    .map_err(|error| error.to_string())?;
            }
            self.options = options
                .set("target_env", environment)
                .map_err(|_| format!("the environment `{name}` is not supported"))?;
            return Ok(());
        }
        let mut next = || {
            rest.next()
                .ok_or_else(|| format!("`-{flag}` needs a value after it"))
        };
        let names = [
            "T",
            "E",
            "Fo",
            "Fc",
            "Fh",
            "Fi",
            "Vn",
            "D",
            "I",
            "HV",
            "MF",
            "fspv-max-id",
        ];
        let mut names = names.into_iter().chain(IGNORED_WITH_VALUE);
        let Some(name) = names.find(|name| flag.starts_with(name)) else {
            self.language_flags += &format!(" -{flag}");
            for _ in 0..VALUE_COUNTS
                .iter()
                .find(|it| it.0 == flag)
                .map_or(0, |it| it.1)
            {
                self.language_flags += &format!(" {}", text(next()?)?);
            }
            return Ok(());
        };
        let value = if flag == name {
            next()?
        } else {
            flag[name.len()..].trim_start().into()
        };
        match name {
            "T" => self.profile = Some(text(value)?),
            "E" => self.entry_point = Some(text(value)?),
            "Fo" => self.binary = Some(value.into()),
            "Fc" => self.assembly = Some(value.into()),
            "Fh" => self.header = Some(value.into()),
            "Fi" => self.preprocessed = Some(value.into()),
            "Vn" => self.array_name = Some(text(value)?),
            "fspv-max-id" => {
                let number = text(value)?.parse();
                self.most_ids = Some(number.map_err(|_| "`-fspv-max-id` takes a number")?);
            }
            "MF" => self.depfile = Some(value.into()),
            "HV" => self.language_flags += &format!(" -HV {}", text(value)?),
            "I" => self.change(|it| it.include_dir(value)),
            "D" => {
                let definition = text(value)?;
                let (name, body) = definition.split_once('=').unwrap_or((&definition, "1"));
                self.change(|it| it.define(name, body));
            }
            _ => {}
        }
        Ok(())
    }

    fn source(&mut self) -> Result<Source, String> {
        let mut source =
            Source::file(self.input.as_ref().ok_or("no input file; see --help")?).hlsl(true);
        if self.only_preprocesses && self.profile.is_none() {
            return Ok(source);
        }
        let profile = self
            .profile
            .as_ref()
            .ok_or("-T must give a profile, such as ps_6_6")?;
        self.language_flags += &format!(" -T {profile}");
        let stages = [
            ("vs_", Stage::Vertex),
            ("hs_", Stage::TessControl),
            ("ds_", Stage::TessEvaluation),
            ("gs_", Stage::Geometry),
            ("as_", Stage::Task),
            ("ms_", Stage::Mesh),
            ("ps_", Stage::Fragment),
            ("cs_", Stage::Compute),
        ];
        match stages.iter().find(|it| profile.starts_with(it.0)) {
            Some(&(_, stage)) => {
                source = source
                    .stage(stage)
                    .entry_point(self.entry_point.as_deref().unwrap_or("main"))
            }
            // As in DXC, a library has all its entry points, whatever -E says.
            None if profile.starts_with("lib_") => {}
            None => return Err(format!("the profile `{profile}` is not supported")),
        }
        Ok(source)
    }

    fn outputs(&self, words: &[u32]) -> Result<Vec<OutputFile>, String> {
        let bound = words[3];
        if let Some(most) = self.most_ids.filter(|&most| bound > most) {
            return Err(format!(
                "the SPIR-V has {bound} ids, and `-fspv-max-id` allows {most}"
            ));
        }
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let mut files = Vec::new();
        if let Some(path) = &self.header {
            let default = format!("g_{}", self.entry_point.as_deref().unwrap_or("main"));
            let mut header = format!(
                "const unsigned char {}[] = {{",
                self.array_name.as_ref().unwrap_or(&default)
            );
            for (index, byte) in bytes.iter().enumerate() {
                let _ = write!(
                    header,
                    "{}{byte:#04x},",
                    if index % 12 == 0 { "\n  " } else { " " }
                );
            }
            files.push((path.clone(), (header + "\n};\n").into_bytes()));
        }
        files.extend(self.binary.clone().map(|path| (path, bytes)));
        if self.assembly.is_some() || files.is_empty() {
            files.push((
                or_standard_output(&self.assembly),
                shaderkiln_spirv::disassemble(words)
                    .ok_or("the SPIR-V is malformed")?
                    .into_bytes(),
            ));
        }
        Ok(files)
    }

    /// The make rule, if one is asked for.
    fn rule(&self, input: &Path, read: &[PathBuf]) -> Result<Option<OutputFile>, String> {
        let path = match &self.depfile {
            None if self.lists && !self.only_lists => input.with_extension("d"),
            None if !self.only_lists => return Ok(None),
            named => or_standard_output(named),
        };
        let target = self
            .binary
            .as_deref()
            .or(self.header.as_deref())
            .unwrap_or(input);
        Ok(Some((path, depfile::rule(depfile::escape(target)?, read)?)))
    }
}

/// The SPIR-V and the files that were read, after any messages have been reported. A library's
/// entry points are compiled one by one, and then joined.
fn compile(
    compiler: &Compiler,
    source: &Source,
    is_library: bool,
) -> Option<(Vec<u32>, Vec<PathBuf>)> {
    let names = if is_library {
        compiler.__hlsl_entry_points(source)
    } else {
        Vec::new()
    };
    let mut sources: Vec<Source> = names
        .iter()
        .map(|name| source.clone().entry_point(name))
        .collect();
    if sources.is_empty() {
        sources.push(source.clone());
    }
    let mut outcomes = Vec::new();
    let mut reported = HashSet::new();
    for source in &sources {
        let outcome = compiler.compile(source);
        if reported.insert(outcome.messages()) {
            output::report(&outcome.messages());
        }
        outcome.value()?;
        outcomes.push(outcome);
    }
    let modules: Vec<&[u32]> = outcomes
        .iter()
        .filter_map(|it| Some(it.value()?.spirv()))
        .collect();
    let words = match modules[..] {
        [only] => only.to_vec(),
        _ => shaderkiln_spirv::merge(&modules),
    };
    Some((words, outcomes[0].files_read().to_vec()))
}

fn or_standard_output(path: &Option<PathBuf>) -> PathBuf {
    path.clone().unwrap_or(STANDARD_STREAM.into())
}

/// Runs with the arguments after the command's name. False if the shader failed.
pub fn run(arguments: Vec<OsString>) -> Result<bool, String> {
    let mut request = Request {
        options: arguments::default_options()
            .optimize(Optimization::Speed)
            .__name_interface()
            .search_includers(true),
        language_flags: arguments::KEEP_ENTRY_NAME.to_owned(),
        ..Request::default()
    };
    let mut rest = arguments.into_iter();
    while let Some(argument) = rest.next() {
        // An absolute path starts with a slash too.
        let is_flag = |it: &&str| {
            it.starts_with('-')
                || it.starts_with('/') && !it.ends_with(".hlsl") && !Path::new(it).exists()
        };
        match argument.to_str().filter(is_flag).map(|it| &it[1..]) {
            Some("help" | "-help" | "?") => return output::print(HELP.as_bytes()).map(|()| true),
            Some("-version") => return crate::run(vec![argument]),
            Some(flag) => request.flag(flag, &mut rest)?,
            None if request.input.is_some() => return Err("dxc takes one input file".to_owned()),
            None => request.input = Some(argument.into()),
        }
    }
    let source = request.source()?;
    let compiler = Compiler::new(request.options.clone().hlsl_flags(&request.language_flags));
    let (mut files, read) = if request.only_preprocesses || request.only_lists {
        let outcome = compiler.preprocess(&source);
        output::report(&outcome.messages());
        let Some(text) = outcome.value() else {
            return Ok(false);
        };
        let file = request.only_preprocesses.then(|| {
            (
                or_standard_output(&request.preprocessed),
                text.as_bytes().to_vec(),
            )
        });
        (Vec::from_iter(file), outcome.files_read().to_vec())
    } else if request.is_spirv {
        let is_library = request
            .profile
            .as_ref()
            .is_some_and(|it| it.starts_with("lib_"));
        let Some((words, read)) = compile(&compiler, &source, is_library) else {
            return Ok(false);
        };
        (request.outputs(&words)?, read)
    } else {
        return Err("shaderkiln writes SPIR-V and not DXIL: add -spirv".to_owned());
    };
    files.extend(request.rule(source.path(), &read)?);
    Outputs::new(files, &read)?.write().map(|()| true)
}
