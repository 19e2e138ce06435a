//! `config`: a configuration for OpenSSL or for a server.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{self, PathBuf};

use anyhow::{Result, ensure};

use super::library::Library;
use super::servers::{self, Identity, Server, Tls};
use super::settings::Settings;
use super::site::Site;
use super::{module, overlay, policy, program, quote};
use crate::files;
use crate::groups::GroupArgs;
use crate::output::{Usage, print};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What the configuration is for
    #[arg(value_enum, default_value = "openssl")]
    target: Target,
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
    #[arg(long, value_name = "DIR")]
    site: Option<PathBuf>,
    /// The site's address
    #[arg(long, value_name = "IP:PORT", default_value = "127.0.0.1:8443", requires = "site")]
    listen: SocketAddr,
    /// The plain TCP server behind a site of HAProxy or stunnel
    #[arg(long, value_name = "IP:PORT", requires = "site")]
    backend: Option<SocketAddr>,
    /// Overwrite the site's configuration
    #[arg(long, requires = "site")]
    force: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    Openssl,
    Nginx,
    Apache,
    Haproxy,
    Stunnel,
}

pub(crate) fn run(args: Args) -> Result<()> {
    match args.target {
        Target::Openssl => for_openssl(args),
        Target::Nginx => for_server(args, &servers::NGINX),
        Target::Apache => for_server(args, &servers::APACHE),
        Target::Haproxy => for_server(args, &servers::HAPROXY),
        Target::Stunnel => for_server(args, &servers::STUNNEL),
    }
}

fn for_openssl(args: Args) -> Result<()> {
    ensure!(
        args.cert.is_none() && args.client_ca.is_none() && args.site.is_none(),
        Usage("--cert, --client-ca and --site are for a server, not for openssl".into())
    );
    ensure!(
        !std::env::var_os("OPENSSL_CONF")
            .is_some_and(|file| files::is_standard_output(file.as_ref())),
        "the shell has just emptied the file that OPENSSL_CONF names, to write to it; \
         run this again with that variable unset, or naming your own settings"
    );
    let library = library(args.program, &[])?;
    let (settings, module) = (Settings::read(&library)?, module::find(Some(&library))?);
    let mut text = policy::comment(&args.groups.policy(), library.version);
    text += "# Name this file in OPENSSL_CONF, then restart the program: a reload is not enough.\n";
    if let Some(file) = &settings.file {
        // OpenSSL takes a byte order mark only in the outermost file.
        text += &match files::read(file)?.starts_with("\u{feff}".as_bytes()) {
            true => format!("\n# A copy of your own settings.\n{}\n", files::read_text(file)?),
            false => format!(
                "\n# Your own settings. Do not save this file over that one.\n.include {}\n",
                quote::openssl(quote::as_text(file)?)
            ),
        };
    }
    print(text + &overlay::write(&settings, &module, &args.groups.policy(), library.version)?)
}

fn for_server(args: Args, server: &'static Server) -> Result<()> {
    let library = library(args.program, server.programs)?;
    let version = library.version;
    let site = args.site.map(|directory| Site::new(&directory, args.listen, args.backend));
    let site = site.transpose()?;
    let given = args.cert.map(|cert| Identity::new(&cert, args.key.as_deref())).transpose()?;
    let needs_certificate = given.is_none();
    let tls = Tls {
        server,
        library: &library,
        groups: policy::group_list(&args.groups.policy(), version),
        allow_classical: args.groups.policy().allows_classical(),
        identity: given.or(site.as_ref().map(Site::identity)),
        client_ca: args.client_ca.map(path::absolute).transpose()?,
    };
    let text = policy::comment(&args.groups.policy(), version) + &tls.write(site.as_ref())?;
    let Some(site) = site else { return print(text) };
    for given in tls
        .identity
        .iter()
        .filter(|_| !needs_certificate)
        .flat_map(|it| [&it.cert, &it.key])
        .chain(&tls.client_ca)
    {
        ensure!(given.exists(), "there is no file {}", given.display());
    }
    let file = site.create(server.file_name, &text, needs_certificate, args.force)?;
    print(format!("{}\n", quote::as_text(&file)?))
}

/// The library of the program that is named, or of the first of the `usual` ones that is installed.
fn library(named: Option<OsString>, usual: &[&str]) -> Result<Library> {
    let named = named.map(|name| program::find(&name)).transpose()?;
    match named.or_else(|| usual.iter().find_map(|name| program::find(name.as_ref()).ok())) {
        Some(path) => program::library(&path),
        None => Library::system(),
    }
}
