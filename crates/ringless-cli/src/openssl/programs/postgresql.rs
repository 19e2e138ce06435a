//! PostgreSQL's server, and its clients' library.

use std::ffi::OsString;

use anyhow::{Result, bail, ensure};
use ringless_tls::Policy;

use super::server::{Server, Tls};
use crate::files;
use crate::openssl::environment::{self, LIBPQ_MODE};
use crate::openssl::linkage::{self, TUNNEL};
use crate::openssl::program::Program;
use crate::openssl::site::Site;
use crate::openssl::{lists, quote};

pub(super) const SERVER: Server =
    Server { target: "postgresql", site_file: None, quote: quote::postgresql, write };

pub(super) fn check_client(client: &Program, policy: &Policy) -> Result<()> {
    ensure!(
        policy.allows_classical()
            || !environment::libpq_takes_plaintext(client.variable(LIBPQ_MODE)),
        "libpq would connect in plaintext to a server that lacks our groups. Set {LIBPQ_MODE} to \
         `require` or `verify-full`"
    );
    Ok(())
}

pub(super) fn check_server(program: &Program, policy: &Policy) -> Result<()> {
    check_version(program)?;
    if !starts_server(program) {
        return Ok(());
    }
    let options = server_options(program);
    ensure!(
        !options.is_empty() || program.variable("PGDATA").is_some(),
        "the server's settings decide whether it is protected. Set PGDATA to its data directory"
    );
    let postgres = program.sibling("postgres")?;
    let setting =
        |name: &str| program.ask(&postgres, ["-C".into(), name.into()].iter().chain(&options));
    let fix = "Add the lines that `ringless config postgresql` prints to postgresql.conf";
    let groups = setting("ssl_groups")?;
    ensure!(setting("ssl")? == "on", "the server's `ssl` is off. {fix}");
    ensure!(
        lists::names_an_allowed_group(&groups, policy),
        "the server's ssl_groups is {groups:?}, which replaces our groups. {fix}"
    );
    if policy.allows_classical() { Ok(()) } else { check_rules(&setting("hba_file")?) }
}

pub(super) fn risk_in_script(program: &Program) -> Option<&'static str> {
    starts_server(program).then_some("may let clients fall back to plaintext as it is set up")
}

fn starts_server(program: &Program) -> bool {
    match &*program.name() {
        "pg_ctl" => program.has_argument(&["start", "restart"]),
        _ => !program.has_argument(&["--single", "--version", "-V", "--help", "-?", "-C"]),
    }
}

fn check_version(program: &Program) -> Result<()> {
    ensure!(
        linkage::contains(&program.sibling("postgres")?, "ssl_groups"),
        "PostgreSQL's server takes only elliptic curves up to version 17. Upgrade to 18. Or: {TUNNEL}"
    );
    Ok(())
}

/// What `postgres` will be given.
fn server_options(program: &Program) -> Vec<OsString> {
    if program.name() != "pg_ctl" {
        return program.arguments.clone();
    }
    let folder = program.option("-D").or_else(|| program.option("--pgdata"));
    let passed = program.option("-o").or_else(|| program.option("--options")).unwrap_or_default();
    let folder = folder.iter().flat_map(|folder| ["-D", folder]);
    let passed = passed.split_whitespace().map(|word| word.replace(['\'', '"'], ""));
    folder.map(OsString::from).chain(passed.map(OsString::from)).collect()
}

/// A client that lacks our groups tries again in plaintext, and pg_hba.conf decides if it gets in.
fn check_rules(file: &str) -> Result<()> {
    for (line, number) in files::read_text(file.as_ref())?.lines().zip(1..) {
        let rule = line.split('#').next().unwrap_or_default();
        match rule.split_whitespace().collect::<Vec<_>>()[..] {
            [] | ["local" | "hostssl" | "hostgssenc", ..] | [.., "reject"] => {}
            _ => bail!(
                "line {number} of {file} may let a client in without TLS, which libpq tries when a \
                 handshake fails. Change `host` to `hostssl`"
            ),
        }
    }
    Ok(())
}

fn write(tls: &Tls<'_>, _: Option<&Site>) -> Result<String> {
    tls.program.map(check_version).transpose()?;
    let (start, oldest, groups) = (tls.how_to_start(), tls.oldest_protocol(), &tls.groups);
    let files = tls.files([
        |cert| format!("ssl_cert_file = {cert}\n"),
        |key| format!("ssl_key_file = {key}\n"),
        |ca| format!("# Also add `clientcert=verify-full` to each rule of pg_hba.conf.\nssl_ca_file = {ca}\n"),
    ])?;
    let rules = match tls.policy.allows_classical() {
        true => "",
        false => {
            "# A client that lacks these groups tries again in plaintext. So in pg_hba.conf, change\n\
             # each `host` to `hostssl`, as in:\n\
             #   hostssl all all 127.0.0.1/32 scram-sha-256\n"
        }
    };
    Ok(format!(
        "{start}# For the end of postgresql.conf, on PostgreSQL 18 or later.\n\
         ssl = on\nssl_min_protocol_version = '{oldest}'\nssl_groups = '{groups}'\n{files}{rules}"
    ))
}
