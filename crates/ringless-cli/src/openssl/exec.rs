//! `exec`: a program, with the provider loaded and the groups in force.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use super::library::Library;
use super::settings::Settings;
use super::{diagnosis, module, overlay, policy, probe, program};
use crate::files::{self, Access, Output};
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
    enforce(&path, arguments, &groups)
        .with_context(|| format!("did not run {}", name.display()))?;
    become_program(Command::new(&path).args(arguments), name)
        .with_context(|| format!("cannot run {}", path.display()))
}

/// Sets `OPENSSL_CONF`, and shows by a handshake that the program's own library obeys it.
fn enforce(program: &Path, arguments: &[OsString], groups: &GroupArgs) -> Result<()> {
    let library = program::library(program)?;
    check_stunnel(program, arguments, groups)?;
    let settings = Settings::read(&library)?;
    let module = module::find(Some(&library))?;
    // A copy, so that the program's children get what is checked here.
    let mut text = settings.file.as_deref().map(files::read).transpose()?.unwrap_or_default();
    text.extend(b"\n\n");
    text.extend(policy::comment(groups, library.version).bytes());
    text.extend(overlay::write(&settings, &module, groups, library.version)?.bytes());
    let file = store(&text)?;
    // SAFETY: this process has one thread.
    #[allow(unsafe_code)]
    unsafe {
        env::set_var("OPENSSL_CONF", file);
    }
    verify(&library, groups)
}

fn verify(library: &Library, groups: &GroupArgs) -> Result<()> {
    let outcome = probe::handshake(library);
    let negotiated = outcome.as_ref().ok().filter(|negotiated| negotiated.provider_is_ours);
    if !negotiated.and_then(|it| it.group()).is_some_and(|it| groups.groups().contains(&it)) {
        bail!(diagnosis::explain(library, &Settings::read(library)?, &outcome));
    }
    Ok(())
}

/// stunnel replaces the groups with classical ones of its own, unless its file names others.
fn check_stunnel(program: &Path, arguments: &[OsString], groups: &GroupArgs) -> Result<()> {
    if !program::file_name(program).starts_with("stunnel") {
        return Ok(());
    }
    let file = arguments.first().map_or(Path::new("/etc/stunnel/stunnel.conf"), Path::new);
    if ["-help", "-version", "-sockets", "-options"].iter().any(|option| file == *option) {
        return Ok(());
    }
    let text = if file.is_file() { files::read_text(file)? } else { String::new() };
    let lists = text.lines().filter_map(|line| line.split_once('='));
    let mut lists = lists.filter(|(name, _)| name.trim().eq_ignore_ascii_case("curves"));
    ensure!(
        lists.any(|(_, list)| groups.groups().iter().any(|group| list.contains(group.name()))),
        "stunnel takes its groups only from `curves`, and {} sets none of ours there; \
         add the lines that `ringless config stunnel` prints",
        file.display()
    );
    Ok(())
}

/// The file must outlive this process, since daemons and their children read it later and take a
/// missing file for an empty one. Naming it by its content keeps the files few.
fn store(text: &[u8]) -> Result<PathBuf> {
    let in_state_directory = || {
        let named = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|it| it.is_absolute());
        let state = named.or_else(|| Some(env::home_dir()?.join(".local/state")));
        let directory = path::absolute(state.context("no home")?.join("ringless"))?;
        let mut hash = DefaultHasher::new();
        text.hash(&mut hash);
        let file = directory.join(format!("openssl-{:016x}.cnf", hash.finish()));
        if !fs::read(&file).is_ok_and(|stored| stored == text) {
            fs::create_dir_all(directory)?;
            Output::create(&file, Access::Owner, true)?.write(text)?;
        }
        anyhow::Ok(file)
    };
    // Service accounts and containers often have no home that can be written.
    let in_temporary_directory = |_| {
        let mut file = tempfile::Builder::new().prefix("ringless-").suffix(".cnf").tempfile()?;
        file.write_all(text)?;
        anyhow::Ok(file.keep()?.1)
    };
    in_state_directory()
        .or_else(in_temporary_directory)
        .context("cannot store the configuration; set XDG_STATE_HOME to a writable directory")
}

/// The process ID, the signals and the exit status are then the program's own.
#[cfg(unix)]
fn become_program(command: &mut Command, name: &OsString) -> Result<()> {
    use std::os::unix::process::CommandExt;
    Err(command.arg0(name).exec().into())
}

#[cfg(not(unix))]
fn become_program(_: &mut Command, _: &OsString) -> Result<()> {
    bail!("`ringless exec` needs Unix")
}
