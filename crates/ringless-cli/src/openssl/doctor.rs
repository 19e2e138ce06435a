//! `doctor`: what OpenSSL really negotiates and refuses under the current configuration.

use std::ffi::OsString;

use anyhow::Result;
use ringless_enforce::{Report, known_programs};

use super::advice::advise;
use crate::groups::GroupArgs;
use crate::output::{print, print_json, table};

const AFTER_HELP: &str = "\
doctor makes handshakes in memory: one as configured, then as a program would that insists on each
other group and on TLS 1.2. It exits with 1, and gives the cause and the fix, unless the first uses an
allowed group and the others fail. With --allow-classical, the others may succeed.

Examples:
  ringless exec -- ringless doctor
  ringless doctor --program curl --json
  ringless doctor --list";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(crate) struct Args {
    #[command(flatten)]
    groups: GroupArgs,
    /// Check this program, and the OpenSSL that it loads [default: the system's OpenSSL]
    #[arg(long)]
    program: Option<OsString>,
    /// The program's arguments, which say where its own configuration is
    #[arg(last = true, requires = "program")]
    arguments: Vec<OsString>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Instead, list well-known programs and how to protect each
    #[arg(long, exclusive = true)]
    list: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    if args.list {
        let rows = known_programs().map(|row| row.map(String::from).into());
        return print(table(&["Program", "How it is protected"], rows));
    }
    let program = args.program.as_deref().map(|name| (name, &*args.arguments));
    let (mut report, outcome) = Report::examine(program, &args.groups.policy());
    let outcome = outcome.map_err(advise);
    report.notes.extend(outcome.is_ok().then_some(
        "only this library was tried, and no running program. A server reads its configuration \
         once, from its own environment: restart it, then check it with \
         `ringless handshake HOST --scan`.",
    ));
    let mut json = serde_json::to_value(&report)?;
    json["ok"] = outcome.is_ok().into();
    json["problem"] = outcome.as_ref().err().map(ToString::to_string).into();
    if args.json { print_json(&json) } else { print(text(report)) }?;
    outcome
}

fn text(report: Report) -> String {
    let facts = [
        ("Library", report.library),
        ("Configuration", report.configuration),
        ("Group", report.group),
        ("Provider", report.provider),
        ("X25519MLKEM768", report.x25519mlkem768.map(|it| it.to_string())),
        ("Classical curves", report.classical_groups.map(|it| it.to_string())),
        ("TLS 1.2", report.tls_1_2.map(|it| it.to_string())),
    ];
    let facts = facts.into_iter().filter_map(|(name, it)| Some(format!("{name:18}{}\n", it?)));
    facts.chain(report.notes.iter().map(|note| format!("\nNote: {note}\n"))).collect()
}
