//! The `shaderkiln` command. `docs/cli.md` is its manual. **As a library it is internal, with no stable interface.**
//!
//! It exits with 0 or 1, and is silent on success. A problem with the command line itself, or with writing a file, is
//! an `Err(String)` that ends up after `shaderkiln: error:`.

mod arguments;
mod compile;
mod depfile;
mod output;
mod parallel;
mod reflect;
mod statistics;

use std::ffi::OsString;
use std::process::ExitCode;

pub use arguments::Invocation;

/// Runs the command with this process's arguments.
pub fn main() -> ExitCode {
    match run(std::env::args_os().skip(1).collect()) {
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
    let text = if given("--help") || given("-h") {
        include_str!("help.txt")
    } else if given("--version") {
        concat!("shaderkiln ", env!("CARGO_PKG_VERSION"), "\n")
    } else if arguments.first().is_some_and(|first| first == "stats") {
        return statistics::stats(arguments[1..].to_vec());
    } else if arguments.first().is_some_and(|first| first == "report") {
        return statistics::report(&arguments[1..]);
    } else if arguments.first().is_some_and(|first| first == "reflect") {
        return reflect::run(&arguments[1..]);
    } else {
        return compile::run(&Invocation::parse(arguments)?);
    };
    output::print(text.as_bytes()).map(|()| true)
}
