//! `ringless tunnel server` and `ringless tunnel client`: their options, and reading their files.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ringless_tls::certificates::{Side, check_own};
use ringless_tunnel::{Clients, Destination, End};
use rustls::pki_types::ServerName;
use rustls::sign::CertifiedKey;

use super::keys::host;
use super::service::{self, LimitArgs};
use crate::address::socket_address;
use crate::certificates;
use crate::groups::GroupArgs;
use crate::keys::reading::{Passphrase, PassphraseArgs};
use crate::output::Usage;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("clients").args(["ca", "allow_anyone"]).required(true))]
#[command(after_help = "\
Examples:
  In front of PostgreSQL, with the files of `ringless tunnel keys keys --name db.example.com`:
    ringless tunnel server --listen 0.0.0.0:6432 --to 127.0.0.1:5432 \\
        --cert keys/server.pem --key keys/server.key --ca keys/ca.pem
  In front of Redis, with a company's certificates, admitting only billing.example.com:
    ringless tunnel server --listen 0.0.0.0:7379 --to 127.0.0.1:6379 \\
        --cert redis.pem --key redis.key --ca company.pem \\
        --allow-name billing.example.com

The service sees every client as coming from this machine, so it must not trust local connections.
SIGHUP reads the files again. SIGTERM lets open connections finish.")]
pub(super) struct ServerArgs {
    /// The address to accept TLS on
    #[arg(long, value_name = "IP:PORT", value_parser = socket_address)]
    listen: SocketAddr,
    /// The service. It is reached without TLS, so keep it on this machine
    #[arg(long, value_name = "HOST:PORT")]
    to: Destination,
    /// This server's certificate, with any intermediates
    #[arg(long, value_name = "FILE")]
    cert: PathBuf,
    /// Its private key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Admit clients whose certificate this authority has signed
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Of those, admit only a certificate with this name; repeat it for more
    #[arg(long = "allow-name", value_name = "NAME", conflicts_with = "allow_anyone")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    allowed_names: Vec<String>,
    /// Ask for no certificate: whoever reaches this port reaches the service
    #[arg(long)]
    allow_anyone: bool,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    #[command(flatten)]
    groups: GroupArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  With the files of `ringless tunnel keys keys --name db.example.com`. Applications then connect
  to 127.0.0.1:15432:
    ringless tunnel client --listen 127.0.0.1:15432 --to db.example.com:6432 \\
        --cert keys/client.pem --key keys/client.key --ca keys/ca.pem
  To a server with a public certificate, which asks for none, over FrodoKEM only:
    ringless tunnel client --listen 127.0.0.1:8080 --to www.example.com:443 --group frodo

SIGHUP reads the files again. SIGTERM lets open connections finish.")]
pub(super) struct ClientArgs {
    /// The loopback address that applications connect to, without TLS
    #[arg(long, value_name = "IP:PORT", value_parser = socket_address)]
    listen: SocketAddr,
    /// The server: `ringless tunnel server`, or any TLS server that has the groups
    #[arg(long, value_name = "HOST:PORT")]
    to: Destination,
    /// This client's certificate, with any intermediates
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// The authority that has signed the server's certificate [default: the system's]
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// The name that the server's certificate must have [default: the host of --to]
    #[arg(long, value_name = "NAME", value_parser = host)]
    server_name: Option<ServerName<'static>>,
    /// Allow --listen beyond loopback: whoever reaches that port uses this client's certificate
    #[arg(long)]
    allow_anyone: bool,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    #[command(flatten)]
    groups: GroupArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub(super) fn server(args: &ServerArgs) -> Result<()> {
    let mut reader = IdentityReader::new(&args.passphrase, Side::Server);
    let files: Vec<_> = [&args.cert, &args.key].into_iter().chain(&args.ca).collect();
    service::run(args.listen, &args.limits, &files, || {
        let clients = match (args.ca.as_deref(), &args.allowed_names[..]) {
            (None, _) => Clients::Anyone,
            (ca, []) => Clients::Trusted(certificates::trust(ca)?),
            (ca, names) => Clients::Named(certificates::trust(ca)?, names.into()),
        };
        let identity = reader.read(&args.cert, &args.key)?;
        Ok(End::server(args.to.clone(), &args.groups.policy(), identity, clients)?)
    })
}

pub(super) fn client(args: &ClientArgs) -> Result<()> {
    ensure!(
        args.allow_anyone || args.listen.ip().to_canonical().is_loopback(),
        Usage(format!(
            "{} is not a loopback address, so other machines could use the tunnel without TLS or \
             a certificate\nPass --listen 127.0.0.1:{}, or --allow-anyone if you mean that.",
            args.listen.ip(),
            args.listen.port()
        ))
    );
    let mut reader = IdentityReader::new(&args.passphrase, Side::Client);
    let files: Vec<_> = [&args.cert, &args.key, &args.ca].into_iter().flatten().collect();
    service::run(args.listen, &args.limits, &files, || {
        let trust = certificates::trust(args.ca.as_deref())?;
        let own = args.cert.as_ref().zip(args.key.as_ref());
        let identity = own.map(|(cert, key)| reader.read(cert, key)).transpose()?;
        let name = args.server_name.as_ref().unwrap_or(args.to.host()).clone();
        Ok(End::client(args.to.clone(), &args.groups.policy(), identity, trust, name)?)
    })
}

/// Reads this end's certificate and key, at the start and on each reload.
struct IdentityReader<'a> {
    args: &'a PassphraseArgs,
    side: Side,
    is_reload: bool,
    /// A terminal or a pipe gives the passphrase only once, and a reload must not wait for one.
    passphrase: Option<Passphrase>,
}

impl<'a> IdentityReader<'a> {
    fn new(args: &'a PassphraseArgs, side: Side) -> Self {
        Self { args, side, is_reload: false, passphrase: None }
    }

    fn read(&mut self, cert: &Path, key: &Path) -> Result<CertifiedKey> {
        let identity = certificates::identity(cert, key, || self.passphrase(key))?;
        self.is_reload = true;
        check_own(&identity, self.side).map_err(|fault| {
            anyhow!("cannot use {}: {fault}. {}", cert.display(), fault.advice())
        })?;
        Ok(identity)
    }

    fn passphrase(&mut self, key: &Path) -> Result<Passphrase> {
        if self.args.file().is_some_and(Path::is_file) {
            return self.args.read(key);
        }
        if !self.is_reload {
            self.passphrase = Some(self.args.read(key)?);
        }
        self.passphrase.clone().context("the new key needs a passphrase; restart to give it")
    }
}
