//! `ringless tunnel server`, `client` and `run`: their options.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use ringless_net::{Endpoint, server_name, socket_address};
use ringless_pki::Rule;
use ringless_tunnel::{ClientSettings, Config, Conflict, Error, Frontend, Passphrase};
use ringless_tunnel::{PlainAddress, Role, ServerSettings, Settings, Source};
use ringless_tunnel::{positive_seconds, seconds};
use rustls::pki_types::ServerName;

use crate::certificates::{self, CrlArgs, exact_rule, subtree_rule};
use crate::groups::GroupArgs;
use crate::keys::reading::PassphraseArgs;
use crate::output::{self, Usage};

const FRONTEND: Frontend = Frontend { passphrase, advice: certificates::advice };

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("clients").args(["ca", "peers", "allow_anyone"]))]
#[command(mut_group("clients", |group| group.required(true).multiple(true)))]
#[command(after_help = "\
Examples:
  In front of PostgreSQL, with the files of `ringless tunnel keys keys --name db.example.com`:
    ringless tunnel server --listen 0.0.0.0:6432 --to 127.0.0.1:5432 \\
        --cert keys/server.pem --key keys/server.key --ca keys/ca.pem
  For a team, admitting each client whose certificate is in the folder peers:
    ringless tunnel server --listen 0.0.0.0:6432 --to 127.0.0.1:5432 \\
        --cert keys/server.pem --key keys/server.key --peers peers
  In front of Redis, with a company's certificates, admitting only billing.example.com:
    ringless tunnel server --listen 0.0.0.0:7379 --to 127.0.0.1:6379 \\
        --cert redis.pem --key redis.key --ca company.pem \\
        --allow-name billing.example.com

The service sees every client as coming from this machine, so it must not trust local connections.
Changed files are taken up within five seconds, or at once on SIGHUP.
SIGTERM lets open connections finish.")]
pub(super) struct ServerArgs {
    /// The address to accept TLS on
    #[arg(long, value_name = "IP:PORT", value_parser = socket_address)]
    listen: SocketAddr,
    /// The service, or unix:PATH. It is reached without TLS, so keep it on this machine
    #[arg(long, value_name = "HOST:PORT")]
    to: PlainAddress<Endpoint>,
    /// This server's certificate, with any intermediates
    #[arg(long, value_name = "FILE")]
    cert: PathBuf,
    /// Its private key
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    /// Admit each client whose own certificate is a *.pem file in this folder
    #[arg(long, value_name = "DIR")]
    peers: Option<PathBuf>,
    /// Admit clients whose certificate this CA has signed
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// Of those, admit only a certificate with this name; repeat it for more
    #[arg(long, value_name = "NAME", value_parser = exact_rule, requires = "ca")]
    allow_name: Vec<Rule>,
    /// Or one with a name under this domain or URI; repeat it for more
    #[arg(long, value_name = "NAME", value_parser = subtree_rule, requires = "ca")]
    allow_under: Vec<Rule>,
    /// Ask for no certificate: whoever reaches this port reaches the service
    #[arg(long, conflicts_with_all = ["ca", "peers", "allow_name", "allow_under", "crl"])]
    allow_anyone: bool,
    /// Tell the service each client's address and name, by version 2 of the PROXY protocol
    #[arg(long)]
    proxy_protocol: bool,
    #[command(flatten)]
    common: CommonArgs,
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

Changed files are taken up within five seconds, or at once on SIGHUP.
SIGTERM lets open connections finish.")]
pub(super) struct ClientArgs {
    /// The loopback address that applications connect to without TLS, or unix:PATH
    #[arg(long, value_name = "IP:PORT")]
    listen: PlainAddress<SocketAddr>,
    /// The server: `ringless tunnel server`, or any TLS server that has the groups
    #[arg(long, value_name = "HOST:PORT")]
    to: Endpoint,
    /// This client's certificate, with any intermediates
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// Its private key
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// The CA that has signed the server's certificate [default: the system's]
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// The name that the server's certificate must have [default: the host of --to]
    #[arg(long, value_name = "NAME", value_parser = server_name)]
    server_name: Option<ServerName<'static>>,
    /// Allow --listen beyond loopback, or open its Unix socket to every user: whoever reaches it
    /// uses this client's certificate
    #[arg(long)]
    allow_anyone: bool,
    /// Reach the server through this HTTP proxy, as http://[USER:PASSWORD@]HOST:PORT
    #[arg(long, value_name = "URL")]
    proxy: Option<String>,
    /// How many finished connections to keep ready while in use; 0 for none
    #[arg(long, value_name = "N", default_value = ClientSettings::SPARES)]
    spare: u8,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(clap::Args)]
struct CommonArgs {
    #[command(flatten)]
    crls: CrlArgs,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    #[command(flatten)]
    groups: GroupArgs,
    /// Serve /ready and Prometheus's /metrics here, over plain HTTP
    #[arg(long, value_name = "IP:PORT", value_parser = socket_address)]
    status: Option<SocketAddr>,
    /// The most connections at once
    #[arg(long, value_name = "N", default_value = Settings::MAX_CONNECTIONS)]
    #[arg(help_heading = "Limits")]
    max_connections: NonZeroU32,
    /// The time for a handshake, and for connecting to --to
    #[arg(long, value_name = "SECONDS", default_value = Settings::HANDSHAKE_TIMEOUT)]
    #[arg(help_heading = "Limits", value_parser = positive_seconds)]
    handshake_timeout: Duration,
    /// After SIGTERM, the time that open connections have to finish before they are reset
    #[arg(long, value_name = "SECONDS", default_value = Config::DRAIN_TIMEOUT)]
    #[arg(help_heading = "Limits", value_parser = seconds)]
    drain_timeout: Duration,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  Check a file, and then serve it:
    ringless tunnel run tunnel.toml --check
    ringless tunnel run tunnel.toml

The file has a [[server]] or [[client]] table for each end, whose keys are the options of
`ringless tunnel server` and `ringless tunnel client`. `status` and `drain-timeout` go at the top.
Paths are relative to the file.

  [[server]]
  listen = \"0.0.0.0:6432\"
  to = \"127.0.0.1:5432\"
  cert = \"server.pem\"
  key = \"server.key\"
  peers = \"peers\"")]
pub(super) struct RunArgs {
    /// The servers and clients, in TOML
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// Only check it, and the files that it names
    #[arg(long)]
    check: bool,
}

pub(super) fn server(args: ServerArgs) -> Result<()> {
    let ServerArgs { to, peers, proxy_protocol, ca, allow_anyone, .. } = args;
    let rules = [args.allow_name, args.allow_under].concat();
    let role = Role::Server(ServerSettings { to, peers, rules, proxy_protocol });
    let files = [Some(args.cert), Some(args.key), ca];
    serve(role, PlainAddress::Tcp(args.listen), files, allow_anyone, args.common)
}

pub(super) fn client(args: ClientArgs) -> Result<()> {
    let ClientArgs { to, server_name, cert, key, ca, .. } = args;
    // Not parsed by clap, whose error would repeat the password.
    let proxy = args.proxy.map(|url| url.parse()).transpose();
    let proxy = proxy.map_err(|error| Usage(format!("invalid value for --proxy: {error}")))?;
    let role = Role::Client(ClientSettings { to, server_name, proxy, spares: args.spare });
    serve(role, args.listen, [cert, key, ca], args.allow_anyone, args.common)
}

pub(super) fn run(args: RunArgs) -> Result<()> {
    let source = Source::File(args.file.clone());
    if !args.check {
        return Ok(ringless_tunnel::run(source, FRONTEND)?);
    }
    let ends = ringless_tunnel::check(source, FRONTEND)?.ends;
    let servers = ends.iter().filter(|end| matches!(end.role, Role::Server(_))).count();
    let (file, clients) = (args.file.display(), ends.len() - servers);
    output::print(format!("{file} is good. Servers: {servers}. Clients: {clients}.\n"))
}

fn serve(
    role: Role,
    listen: PlainAddress<SocketAddr>,
    [cert, key, ca]: [Option<PathBuf>; 3],
    allow_anyone: bool,
    args: CommonArgs,
) -> Result<()> {
    let end = Settings {
        role,
        listen,
        cert,
        key,
        passphrase_file: args.passphrase.file().map(Into::into),
        ca,
        crls: args.crls.crl,
        allow_anyone,
        policy: args.groups.policy(),
        max_connections: args.max_connections,
        handshake_timeout: args.handshake_timeout,
    };
    let config = Config { ends: vec![end], status: args.status, drain_timeout: args.drain_timeout };
    ringless_tunnel::run(Source::Given(config), FRONTEND).map_err(|error| match error {
        Error::Conflict(conflict @ Conflict::NotLoopback(address)) => Usage(format!(
            "{conflict}\nPass --listen 127.0.0.1:{}, or --allow-anyone if you mean that.",
            address.port()
        ))
        .into(),
        Error::Conflict(conflict) => Usage(conflict.to_string()).into(),
        other => other.into(),
    })
}

fn passphrase(key: &Path, file: Option<&Path>) -> Passphrase {
    let read = PassphraseArgs::from(file.map(PathBuf::from)).read(key);
    read.map_err(|error| format!("{error:#}").into())
}
