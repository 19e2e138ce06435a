//! The `ringless` command. It is a library only so that it can be fuzzed.

mod encryption;
mod certificates;
mod files;
mod groups;
mod handshake;
mod keys;
mod list;
mod openssl;
mod output;
mod params;
mod speed;
mod tunnel;

use std::ffi::OsString;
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
    /// Make a TLS connection, or scan servers for key exchange that is not post-quantum
    Handshake(handshake::Args),
    /// List the algorithms and TLS groups
    List(list::Args),
    /// Make a key pair
    Keygen(keys::KeygenArgs),
    /// Write the public key of a key or certificate, in any format
    Pubkey(keys::PubkeyArgs),
    /// Write a private key in another format, or with another passphrase
    Convert(keys::ConvertArgs),
    /// Say what a key, certificate or encrypted file is
    Inspect(keys::InspectArgs),
    /// Encrypt a file or a pipe to public keys
    Encrypt(encryption::EncryptArgs),
    /// Decrypt a file or a pipe with a private key
    Decrypt(encryption::DecryptArgs),
    /// Make a shared secret, and its ciphertext for a public key
    Encaps(keys::EncapsArgs),
    /// Recover the shared secret from a ciphertext
    Decaps(keys::DecapsArgs),
    /// Run an OpenSSL program with the post-quantum groups in force
    Exec(openssl::ExecArgs),
    /// Print a configuration for OpenSSL or for a server
    Config(openssl::ConfigArgs),
    /// Check which group the system's OpenSSL really negotiates
    Doctor(openssl::DoctorArgs),
    /// Carry any TCP service over quantum-secure TLS
    Tunnel(tunnel::Args),
    /// Time each algorithm on this machine
    Speed(speed::Args),
    /// Analyse a parameter set, or design one
    Params(params::Args),
    /// Print the manual page, for packaging
    #[command(hide = true)]
    Man,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// The whole life of a process, which must have no other thread: `exec` sets its environment.
pub fn main() -> ExitCode {
    match Cli::try_parse() {
        Ok(cli) => run(cli),
        // clap would repeat a wrong argument whole, control characters included.
        Err(error) if error.use_stderr() => {
            output::eprint(error);
            ExitCode::from(2)
        }
        Err(help) => help.exit(),
    }
}

/// `ringless params`, on any thread.
pub fn params(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    run(Cli::parse_from(["ringless", "params"].map(OsString::from).into_iter().chain(arguments)))
}

fn run(cli: Cli) -> ExitCode {
    let result = match cli.command {
        Command::Handshake(args) => handshake::run(args),
        Command::List(args) => list::run(args),
        Command::Keygen(args) => keys::keygen(args),
        Command::Pubkey(args) => keys::pubkey(args),
        Command::Convert(args) => keys::convert(args),
        Command::Inspect(args) => keys::inspect(args),
        Command::Encrypt(args) => encryption::encrypt(args),
        Command::Decrypt(args) => encryption::decrypt(args),
        Command::Encaps(args) => keys::encaps(args),
        Command::Decaps(args) => keys::decaps(args),
        Command::Speed(args) => speed::run(args),
        Command::Exec(args) => openssl::exec(args),
        Command::Config(args) => openssl::config(args),
        Command::Doctor(args) => openssl::doctor(args),
        Command::Tunnel(args) => tunnel::run(args),
        Command::Params(args) => params::run(args),
        Command::Man => manual(),
        Command::Completions { shell } => completions(shell),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    output::eprint(format_args!("error: {error:#}"));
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
