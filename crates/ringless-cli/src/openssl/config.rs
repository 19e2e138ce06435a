//! `config`: a configuration for OpenSSL or for a server.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use super::library::Library;
use super::program::Program;
use super::programs::{KNOWN, Server, Tls};
use super::site::{Identity, Site};
use super::{configuration, linkage, lists, quote, settings, wrappers};
use crate::address::socket_address;
use crate::files::{Access, Output};
use crate::groups::GroupArgs;
use crate::output::{Usage, print};

const AFTER_HELP: &str = "\
For a server, this prints lines to add to its own configuration. For openssl, it prints a whole file
to name in OPENSSL_CONF: your present settings, with the policy in force.

Examples:
  ringless config nginx
  ringless config haproxy --group iso --site demo --backend 127.0.0.1:8080
  ringless config openssl --out ringless.cnf";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, group = clap::ArgGroup::new("destination"))]
pub(crate) struct Args {
    /// What the configuration is for
    #[arg(default_value = "openssl", value_parser = targets())]
    target: String,
    #[command(flatten)]
    groups: GroupArgs,
    /// Write for the OpenSSL that this program loads [default: the server on the PATH, or else the
    /// system's]
    #[arg(long)]
    program: Option<OsString>,
    /// The server's certificate chain
    #[arg(long, value_name = "FILE")]
    cert: Option<PathBuf>,
    /// Its private key [default: the --cert name with .key added, or else the same file]
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// Require a client certificate from one of these authorities
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,
    /// Write a whole site into this directory, self-signed unless --cert is given, and print the
    /// path of its configuration
    #[arg(long, value_name = "DIR", group = "destination")]
    site: Option<PathBuf>,
    /// The site's address
    #[arg(long, value_name = "IP:PORT", requires = "site", value_parser = socket_address)]
    #[arg(default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// The plain TCP server behind a site of HAProxy or stunnel
    #[arg(long, value_name = "IP:PORT", requires = "site", value_parser = socket_address)]
    backend: Option<SocketAddr>,
    /// For openssl: write this file, which may be the one that holds your present settings
    #[arg(short, long, value_name = "FILE", group = "destination")]
    out: Option<PathBuf>,
    /// Overwrite the site's configuration, or the file of --out
    #[arg(long, requires = "destination")]
    force: bool,
}

fn targets() -> PossibleValuesParser {
    let servers = KNOWN.iter().filter_map(|known| Some(known.server?.target));
    PossibleValuesParser::new(["openssl"].into_iter().chain(servers))
}

pub(crate) fn run(args: Args) -> Result<()> {
    let mut servers = KNOWN.iter().filter_map(|known| Some((known.server?, known.commands)));
    match servers.find(|(server, _)| server.target == args.target) {
        Some((server, commands)) => for_server(args, server, commands),
        None => for_openssl(args),
    }
}

fn for_openssl(args: Args) -> Result<()> {
    ensure!(
        args.cert.is_none() && args.client_ca.is_none() && args.site.is_none(),
        Usage("--cert, --client-ca and --site are for a server, not for openssl".into())
    );
    let (_, library) = find(args.program, &[])?;
    let source = settings::current_file(&library)?;
    source.as_deref().map(check_not_emptied).transpose()?;
    let advice = "# Name this file in OPENSSL_CONF, then restart the program: a reload is not enough.\n\
                  # For libpq, also set PGSSLMODE=require, or it falls back to plaintext.\n";
    let text = configuration::text(&library, source.as_deref(), &args.groups.policy())?;
    let text = [advice.as_bytes(), &text].concat();
    let Some(file) = args.out else { return print(text) };
    Output::create(&file, Access::Everyone, args.force)?.write(&text)?;
    if file.is_file() {
        // It holds no secret, and a process that cannot read it is classical.
        fs::set_permissions(&file, Permissions::from_mode(0o644))?;
    }
    Ok(())
}

/// `>` and `tee` empty their file before we can read it.
fn check_not_emptied(source: &Path) -> Result<()> {
    ensure!(
        !source.metadata().is_ok_and(|found| found.is_file() && found.len() == 0),
        "{} is empty. If the shell has just emptied it, to write to it, then its settings are lost \
         and programs that read it are classical: restore it, and use `--out FILE --force`. To \
         start from no settings, set OPENSSL_CONF=/dev/null",
        source.display()
    );
    Ok(())
}

fn for_server(args: Args, server: &'static Server, commands: &[&str]) -> Result<()> {
    ensure!(args.out.is_none(), Usage("--out is for openssl; a server's lines are printed".into()));
    ensure!(
        args.site.is_none() || server.site_file.is_some(),
        Usage(format!("there is no --site for {}; add its lines to your own", server.target))
    );
    let (program, library) = find(args.program, commands)?;
    let policy = args.groups.policy();
    let site = args.site.map(|directory| Site::new(&directory, args.listen, args.backend));
    let site = site.transpose()?;
    let given = args.cert.map(|cert| Identity::new(&cert, args.key.as_deref())).transpose()?;
    let needs_certificate = given.is_none();
    let tls = Tls {
        server,
        program: program.as_ref().filter(|program| commands.contains(&&*program.name())),
        library: &library,
        policy: &policy,
        groups: lists::groups(&policy, library.version)?,
        identity: given.or(site.as_ref().map(Site::identity)),
        client_ca: args.client_ca.map(path::absolute).transpose()?,
    };
    let text = lists::comment(&policy, library.version) + &(server.write)(&tls, site.as_ref())?;
    let Some((site, name)) = site.zip(server.site_file) else { return print(text) };
    let identity = tls.identity.iter().filter(|_| !needs_certificate);
    for given in identity.flat_map(|it| [&it.cert, &it.key]).chain(&tls.client_ca) {
        ensure!(given.exists(), "there is no file {}", given.display());
    }
    let file = site.create(name, &text, needs_certificate, args.force)?;
    print(format!("{}\n", quote::as_text(&file)?))
}

/// The program that is named, or the first of the `usual` ones that is installed, and its library.
fn find(named: Option<OsString>, usual: &[&str]) -> Result<(Option<Program>, Library)> {
    let named = named.map(|name| Program::find(&name, &[])).transpose()?;
    let installed = || usual.iter().find_map(|name| Program::find(name.as_ref(), &[]).ok());
    let Some(program) = named.or_else(installed) else { return Ok((None, Library::system()?)) };
    let library = linkage::library(&wrappers::chain(program.clone())?)?;
    Ok((Some(program), library))
}
