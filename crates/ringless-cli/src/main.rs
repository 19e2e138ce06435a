//! The `ringless` command.

fn main() -> std::process::ExitCode {
    ringless_cli::main()
}
