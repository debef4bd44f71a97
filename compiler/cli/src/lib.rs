//! The `shaderkiln` command. `docs/cli.md` is its manual. **As a library it is internal, with no
//! stable interface.**
//!
//! It is silent on success, and but for glslang's dialect exits with 0 or 1. A problem with the
//! command line itself, or with writing a file, is an `Err(String)` that ends up after
//! `shaderkiln: error:`.

mod arguments;
#[cfg(feature = "editing")]
mod check;
mod compile;
mod depfile;
mod dxc;
mod files;
mod glslang;
mod help;
mod interrupts;
mod output;
mod parallel;
mod reflect;
mod statistics;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

pub use arguments::Invocation;

/// Runs the command with this process's arguments.
pub fn main() -> ExitCode {
    let mut arguments = std::env::args_os().peekable();
    let program = PathBuf::from(arguments.next().unwrap_or_default());
    let is_called = |name: &str| {
        program
            .file_stem()
            .is_some_and(|stem| stem.eq_ignore_ascii_case(name))
    };
    if is_called("glslangValidator")
        || is_called("glslang")
        || arguments.next_if_eq("glslang").is_some()
    {
        return glslang::main(arguments.collect());
    }
    let result = if is_called("dxc") || arguments.next_if_eq("dxc").is_some() {
        dxc::run(arguments.collect())
    } else {
        run(arguments.collect())
    };
    match result {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(message) => {
            output::complain(&message);
            ExitCode::FAILURE
        }
    }
}

/// False if a shader failed, which has then been reported.
fn run(arguments: Vec<OsString>) -> Result<bool, String> {
    let given = |flag: &str| arguments.iter().any(|argument| argument == flag);
    if given("--help") || given("-h") {
        return output::print(help::text().as_bytes()).map(|()| true);
    }
    if given("--version") {
        let version = concat!("shaderkiln ", env!("CARGO_PKG_VERSION"), "\n");
        return output::print(version.as_bytes()).map(|()| true);
    }
    match arguments.first().and_then(|first| first.to_str()) {
        Some("stats") => statistics::stats(arguments[1..].to_vec()),
        Some("report") => statistics::report(&arguments[1..]),
        #[cfg(feature = "editing")]
        Some("check") => check::run(&arguments[1..]),
        // Some editors name the transport, of which there is only this one.
        #[cfg(feature = "editing")]
        Some("lsp") => match arguments[1..].iter().find(|it| *it != "--stdio") {
            Some(extra) => Err(format!("`lsp` takes no `{}`", extra.display())),
            None => shaderkiln_lsp::serve().map(|()| true),
        },
        #[cfg(not(feature = "editing"))]
        Some(name @ ("check" | "lsp")) => Err(format!("`{name}` needs the `editing` feature")),
        Some("reflect") => reflect::run(&arguments[1..]),
        _ => compile::run(&Invocation::parse(arguments)?),
    }
}
