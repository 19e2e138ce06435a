//! `exec`: a program, with the policy in force.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use ringless_tls::Policy;

use super::environment::{self, OPENSSL_CONF};
use super::library::Library;
use super::program::{self, Program};
use super::proof::Proof;
use super::settings::EVERY_PROGRAM;
use super::store::Store;
use super::{configuration, linkage, programs, wrappers};
use crate::groups::GroupArgs;
use crate::output::eprint;

const AFTER_HELP: &str = "\
The program and its children can use only the allowed groups, whatever they ask for. This is proved
by handshakes in memory first; if the proof fails, the program does not run. GnuTLS is switched off,
and libpq does not fall back to plaintext.

exec cannot govern a child that has Go's, Java's, rustls's or another TLS of its own; a child whose
environment is cleared; or a connection string that asks for less, such as sslmode=prefer. Use
`ringless tunnel` for those, and check a server from outside with `ringless handshake --scan`.

Examples:
  ringless exec -- curl https://internal.example.com/
  ringless exec --group iso -- nginx
  ringless exec --allow-classical -- python3 server.py";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    #[command(flatten)]
    groups: GroupArgs,
    /// The program, and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(Args { groups, command }: Args) -> Result<()> {
    let (name, arguments) = command.split_first().expect("clap requires one");
    let mut program = Program::find(name, arguments)?;
    enforce(&mut program, &groups.policy())
        .with_context(|| format!("did not run {}", name.display()))?;
    let mut command = Command::new(&program.path);
    program::apply(&program.variables, &mut command);
    // nginx starts its new binary by this name in an upgrade, and does not search the PATH.
    let name = if program.arguments == arguments { name } else { program.path.as_os_str() };
    // The process ID, the signals and the exit status are then the program's own.
    Err(command.args(&program.arguments).arg0(name).exec())
        .with_context(|| format!("cannot run {}", program.path.display()))
}

/// Gives the program its environment, and proves that its own library then holds to the policy.
fn enforce(program: &mut Program, policy: &Policy) -> Result<()> {
    let store = Store::open()?;
    program.variables = environment::changes(policy, &store)?;
    let Reached { library, key, own_file } = match reach(program, policy) {
        Ok(reached) => reached,
        Err(error) if policy.allows_classical() => {
            eprint(format!("warning: {} may use classical TLS alone: {error:#}", program.name()));
            Reached { library: Library::system()?, key: EVERY_PROGRAM, own_file: None }
        }
        Err(error) => return Err(error),
    };
    let file = configuration::keep(&library, policy, &store)?;
    let proof = Proof::start(&library, Some(own_file.as_ref().unwrap_or(&file)), key, policy)?;
    if !policy.allows_classical() {
        proof.check(&proof.try_overrides()?)?;
    }
    program.variables.push((OPENSSL_CONF.into(), Some(file.into())));
    Ok(())
}

/// How the program that does the work comes by its OpenSSL configuration.
struct Reached {
    library: Library,
    key: &'static str,
    own_file: Option<PathBuf>,
}

/// Fails if the provider cannot reach the program as it is set up.
fn reach(program: &mut Program, policy: &Policy) -> Result<Reached> {
    let chain = wrappers::chain(program.clone())?;
    let (inner, known) = programs::recognise(&chain);
    let own_file = known.openssl_file.map(|find| find(inner)).transpose()?;
    let mut adjusted = inner.clone();
    // A script that bears a program's name takes other arguments.
    let is_binary = chain.last().is_some_and(|last| last.path == inner.path);
    if let Some(wrappers) = program.arguments.strip_suffix(&*inner.arguments).filter(|_| is_binary)
    {
        (known.adjust)(&mut adjusted);
        program.arguments = [wrappers, &adjusted.arguments].concat();
    }
    (known.check)(&adjusted, policy)?;
    programs::check_scripts(&chain)?;
    Ok(Reached { library: linkage::library(&chain)?, key: known.key, own_file })
}
