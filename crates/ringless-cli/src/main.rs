//! The `ringless` command.

fn main() -> std::process::ExitCode {
    ringless_cli::run(std::env::args_os())
}
