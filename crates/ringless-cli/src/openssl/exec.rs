//! `exec`: a program, with the provider loaded and the groups in force.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::library::Library;
use super::settings::Settings;
use super::{diagnosis, module, overlay, policy, probe, program, store::store};
use crate::files;
use crate::groups::GroupArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    groups: GroupArgs,
    /// The program, and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub(crate) fn run(Args { groups, command }: Args) -> Result<()> {
    let (name, arguments) = command.split_first().expect("clap requires one");
    let path = program::find(name)?;
    enforce(&path, arguments, &groups.policy())
        .with_context(|| format!("did not run {}", name.display()))?;
    // The process ID, the signals and the exit status are then the program's own.
    Err(Command::new(&path).args(arguments).arg0(name).exec())
        .with_context(|| format!("cannot run {}", path.display()))
}

/// Sets `OPENSSL_CONF`, and shows by a handshake that the program's own library obeys it.
fn enforce(program: &Path, arguments: &[OsString], groups: &ringless_tls::Policy) -> Result<()> {
    let library = program::library(program)?;
    check_stunnel(program, arguments, groups)?;
    let settings = Settings::read(&library)?;
    let module = module::find(Some(&library))?;
    // A copy, so that the program's children get what is checked here.
    let mut text = settings.file.as_deref().map(files::read).transpose()?.unwrap_or_default();
    text.extend(b"\n\n");
    text.extend(policy::comment(groups, library.version).bytes());
    text.extend(overlay::write(&settings, &module, groups, library.version)?.bytes());
    let file = store(&text, settings.file.as_deref())?;
    // SAFETY: this process has one thread.
    #[allow(unsafe_code)]
    unsafe {
        env::set_var("OPENSSL_CONF", file);
    }
    verify(&library, groups)
}

fn verify(library: &Library, groups: &ringless_tls::Policy) -> Result<()> {
    let outcome = probe::handshake(library);
    let negotiated = outcome.as_ref().ok().filter(|negotiated| negotiated.provider_is_ours);
    if !negotiated
        .and_then(|it| it.group())
        .is_some_and(|it| groups.groups().any(|group| group == it))
    {
        bail!(diagnosis::explain(library, &Settings::read(library)?, &outcome));
    }
    Ok(())
}

/// stunnel replaces the groups with classical ones of its own, unless its file names others.
fn check_stunnel(
    program: &Path,
    arguments: &[OsString],
    groups: &ringless_tls::Policy,
) -> Result<()> {
    if !program::file_name(program).starts_with("stunnel") {
        return Ok(());
    }
    let file = arguments.first().map_or(Path::new("/etc/stunnel/stunnel.conf"), Path::new);
    if ["-help", "-version", "-sockets", "-options"].iter().any(|option| file == *option) {
        return Ok(());
    }
    let text = if file.is_file() { files::read_text(file)? } else { String::new() };
    // The lists of the global part, then of each service. A service with none inherits.
    let mut sections = vec![Vec::new()];
    for line in text.lines().map(str::trim) {
        match (line.split_once('='), sections.last_mut()) {
            _ if line.starts_with('[') => sections.push(Vec::new()),
            (Some((name, list)), Some(lists)) if name.trim().eq_ignore_ascii_case("curves") => {
                lists.push(list)
            }
            _ => {}
        }
    }
    let is_ours = |name: &str| groups.groups().any(|group| group.name() == name);
    let is_allowed = |name: &str| {
        is_ours(name)
            || groups.allows_classical()
            || groups.allows_ml_kem() && name == "X25519MLKEM768"
    };
    let is_sound = |list: &&str| {
        let mut names =
            list.split([':', '/']).map(|name| name.trim().trim_start_matches(['*', '?']));
        names.clone().any(is_ours) && names.all(is_allowed)
    };
    let each_has_its_own =
        sections.len() > 1 && sections[1..].iter().all(|lists| !lists.is_empty());
    ensure!(
        (each_has_its_own || !sections[0].is_empty()) && sections.concat().iter().all(is_sound),
        "stunnel takes its groups only from `curves`, and {} does not hold every service to the \
         groups allowed; use the lines that `ringless config stunnel` prints",
        file.display()
    );
    Ok(())
}
