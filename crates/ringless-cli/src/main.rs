//! The `ringless` command.

mod files;
mod groups;
mod openssl;
mod output;
mod params;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Quantum-secure key exchange from lattices, for real TLS.
#[derive(Parser)]
#[command(
    name = "ringless",
    version,
    after_help = "Exit status: 0 success, 1 failure, 2 wrong usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run an OpenSSL program with the post-quantum groups in force
    Exec(openssl::ExecArgs),
    /// Print a configuration for OpenSSL or for a server
    Config(openssl::ConfigArgs),
    /// Check which group the system's OpenSSL really negotiates
    Doctor(openssl::DoctorArgs),
    /// Analyse a parameter set, or design one
    Params(params::Args),
    /// Print the manual page, for packaging
    #[command(hide = true)]
    Man,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Exec(args) => openssl::exec(args),
        Command::Config(args) => openssl::config(args),
        Command::Doctor(args) => openssl::doctor(args),
        Command::Params(args) => params::run(args),
        Command::Man => manual(),
        Command::Completions { shell } => completions(shell),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::from(if error.is::<output::Usage>() { 2 } else { 1 })
}

/// One page, with a section for each subcommand.
fn manual() -> anyhow::Result<()> {
    fn sections(command: &clap::Command, page: &mut Vec<u8>) -> std::io::Result<()> {
        for subcommand in command.get_subcommands().filter(|sub| !sub.is_hide_set()) {
            let (man, mut text) = (clap_mangen::Man::new(subcommand.clone()), Vec::new());
            man.render_synopsis_section(&mut text)?;
            man.render_description_section(&mut text)?;
            man.render_options_section(&mut text)?;
            let title = format!(
                ".SH \"{}\"\n",
                subcommand.get_bin_name().unwrap_or_default().to_uppercase()
            );
            page.extend(
                title.bytes().chain(String::from_utf8_lossy(&text).replace(".SH ", ".SS ").bytes()),
            );
            sections(subcommand, page)?;
        }
        Ok(())
    }
    let (mut command, mut page) = (Cli::command().disable_help_subcommand(true), Vec::new());
    command.build();
    let man = clap_mangen::Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_extra_section(&mut page)?;
    sections(&command, &mut page)?;
    output::print(page)
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "ringless", &mut script);
    output::print(script)
}
