//! `exec`: a program, with the policy in force.

use std::ffi::OsString;

use anyhow::{Context, Result};
use ringless_enforce::Launch;

use super::advice::advise;
use crate::groups::GroupArgs;
use crate::output::eprint;

const AFTER_HELP: &str = "\
The system's OpenSSL, in its default library context, can then use only the allowed groups, in the
program and its children. Handshakes in memory prove this first; if they fail, the program does not
run. GnuTLS is switched off, and libpq needs TLS.

Not governed: any other TLS, such as Go's, Java's or a Python wheel's; a program's own library
context, property query or connection string; a child whose environment is cleared; and session
tickets from before. Use `ringless tunnel`, and check with `ringless handshake --scan`.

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
    let launch = Launch::prepare(name, arguments, &groups.policy()).map_err(advise);
    let mut launch = launch.with_context(|| format!("did not run {}", name.display()))?;
    if let Some(why) = launch.warning.take().map(advise) {
        eprint(format!("warning: {} may use classical TLS alone: {why}", name.display()));
    }
    Err(advise(launch.exec()))
}
