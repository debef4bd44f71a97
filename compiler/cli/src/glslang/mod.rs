//! The command as `glslangValidator`: its names for outputs, its C headers and its exit statuses.
//!
//! As in glslang, the files of one call are the stages of one program, and nothing is written
//! unless all compile.

mod arguments;

use std::ffi::OsString;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use shaderkiln_compiler::{Compiler, Diagnostic, Outcome, Shader};

use self::arguments::{Encoding, Request, Task};
use crate::arguments::Input;
use crate::files::{OutputFile, Outputs};
use crate::{depfile, output};

/// Build files compare the version with the one that brought a flag that they use, so this is the
/// release of glslang whose flags are read.
const GLSLANG_VERSION: &str = "11:16.0.0";

/// Why a run failed. The numbers are glslang's exit statuses.
enum Failure {
    /// A wrong command line, or a file that cannot be read or written. It is yet to be reported.
    Usage(String),
    Compile,
    Link,
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure::Usage(message)
    }
}

/// Runs with the arguments after the command's name.
pub fn main(arguments: Vec<OsString>) -> ExitCode {
    match Request::parse(arguments)
        .map_err(Failure::Usage)
        .and_then(|request| run(&request))
    {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Usage(message)) => {
            output::complain(&message);
            ExitCode::from(1)
        }
        Err(Failure::Compile) => ExitCode::from(2),
        Err(Failure::Link) => ExitCode::from(3),
    }
}

fn run(request: &Request) -> Result<(), Failure> {
    let ours = concat!("shaderkiln ", env!("CARGO_PKG_VERSION"));
    let text = match request.task {
        Task::Help => include_str!("help.txt").to_owned(),
        Task::BareVersion => format!("{GLSLANG_VERSION}\n"),
        Task::Version => format!(
            "Glslang Version: {GLSLANG_VERSION}\nESSL Version: OpenGL ES GLSL 3.20 {ours}\nGLSL Version: 4.60 {ours}\n"
        ),
        Task::Preprocess => {
            let compiler = Compiler::new(request.options.clone());
            let outcomes: Vec<_> = Input::sources(&request.inputs)?
                .iter()
                .map(|source| compiler.preprocess(source))
                .collect();
            values(request, &outcomes)?.into_iter().cloned().collect()
        }
        Task::Check | Task::Compile => return compile(request),
    };
    Ok(output::print(text.as_bytes())?)
}

fn compile(request: &Request) -> Result<(), Failure> {
    let compiler = Compiler::new(request.options.clone());
    let sources = Input::sources(&request.inputs)?;
    let outcomes: Vec<_> = sources
        .iter()
        .map(|source| compiler.compile(source))
        .collect();
    let shaders = values(request, &outcomes)?;
    if request.checks_interfaces {
        let linker = Compiler::new(request.options.clone().suppress_warnings(true));
        values(request, &[linker.link(&sources)]).map_err(|_| Failure::Link)?;
    }
    if request.task == Task::Check {
        return Ok(());
    }
    let mut read: Vec<PathBuf> = outcomes
        .iter()
        .flat_map(|outcome| outcome.files_read())
        .cloned()
        .collect();
    read.dedup();
    let mut written: Vec<OutputFile> = Vec::new();
    let mut rules = Vec::new();
    for shader in shaders {
        let path = request
            .output
            .clone()
            .unwrap_or_else(|| format!("{}.spv", shader.stage().extension()).into());
        if request.depfile.is_some() {
            rules.extend(depfile::rule(depfile::escape(&path)?, &read)?);
        }
        if request.prints_assembly {
            output::print(output::assembly(shader)?.as_bytes())?;
        }
        written.push((path, encode(shader, &request.encoding)));
    }
    // A build tool that sees the new output must see its new dependencies too.
    written.splice(0..0, request.depfile.clone().map(|path| (path, rules)));
    Ok(Outputs::new(written, &read)?.write()?)
}

/// Reports the outcomes' messages, and gives their values if all succeeded.
fn values<'a, T>(request: &Request, outcomes: &'a [Outcome<T>]) -> Result<Vec<&'a T>, Failure> {
    if !request.is_silent {
        outcomes
            .iter()
            .for_each(|outcome| output::report(&outcome.messages()));
    }
    let mut errors = outcomes
        .iter()
        .flat_map(Outcome::diagnostics)
        .filter(|diagnostic| diagnostic.is_error());
    let values = outcomes.iter().map(Outcome::value).collect::<Option<_>>();
    values.ok_or_else(|| {
        if errors.all(Diagnostic::is_link_error) {
            Failure::Link
        } else {
            Failure::Compile
        }
    })
}

fn encode(shader: &Shader, encoding: &Encoding) -> Vec<u8> {
    let mut text = String::new();
    match encoding {
        Encoding::Binary => return shader.spirv_bytes(),
        Encoding::Numbers => {}
        // It includes nothing, as some programs include it inside a namespace or a function.
        Encoding::Header(name) => _ = write!(text, "#pragma once\nconst uint32_t {name}[] = {{\n"),
    }
    let _ = writeln!(
        text,
        "\t{}",
        output::hexadecimal(shader.spirv(), 8, ",\n\t")
    );
    if let Encoding::Header(_) = encoding {
        text.push_str("};\n");
    }
    text.into_bytes()
}
