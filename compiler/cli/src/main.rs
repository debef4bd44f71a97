//! The `shaderkiln` command.

fn main() -> std::process::ExitCode {
    shaderkiln_cli::main()
}
