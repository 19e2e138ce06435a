//! The options of `handshake`, and the client and the servers that they describe.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use clap::ArgGroup;
use ringless_scan::connect::{Proxy, StartTls};
use ringless_scan::{Address, BadLine, Cause, Client, Failure, Target, read_hosts};
use ringless_tls::certificates::Trust;
use rustls::pki_types::ServerName;

use crate::groups::GroupArgs;
use crate::keys::reading::PassphraseArgs;
use crate::output::Usage;
use crate::{certificates, files};

const EXAMPLES: &str = "\
Examples:
  Make a FrodoKEM handshake with a server of its own:
    ringless handshake
  See what your server negotiates:
    ringless handshake www.example.com
  Check that nothing classical can reach it:
    ringless handshake www.example.com --scan
  The same for a mail server:
    ringless handshake mail.example.com:587 --starttls smtp --scan
  Check a fleet against a stricter policy, for a program to read:
    ringless handshake --hosts hosts.txt --scan --group iso --only --json";

#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    group = ArgGroup::new("servers").args(["addresses", "hosts"]).multiple(true),
)]
pub(crate) struct Args {
    /// HOST, HOST:PORT, or a URL such as https://HOST or smtp://HOST [default: a server of its
    /// own, on loopback]
    #[arg(value_name = "ADDRESS")]
    addresses: Vec<Address>,
    /// Read addresses from this file, one on each line; - is standard input
    #[arg(long, value_name = "FILE")]
    hosts: Option<PathBuf>,
    /// List every key exchange that the server accepts. Fail unless it accepts an allowed
    /// post-quantum group, and nothing that a quantum computer could break
    #[arg(long, requires = "servers")]
    pub(super) scan: bool,
    /// With --scan, also fail if it accepts a post-quantum group that is not allowed
    #[arg(long, requires = "scan")]
    only: bool,
    #[command(flatten)]
    pub(super) groups: GroupArgs,
    /// Ask for TLS in this protocol first: smtp, imap, pop3, ldap, postgres or mysql
    #[arg(long, value_name = "PROTOCOL", requires = "servers")]
    starttls: Option<StartTls>,
    /// Ask for this name, and expect it in the certificate [default: the address's host]
    #[arg(long, value_name = "NAME", requires = "servers", value_parser = server_name)]
    server_name: Option<ServerName<'static>>,
    /// Trust these certificates in place of the system's: an authority's, or the server's own
    #[arg(long, value_name = "FILE", requires = "servers")]
    ca: Option<PathBuf>,
    /// The client certificate, for a server that asks for one
    #[arg(long, value_name = "FILE", requires_all = ["servers", "key"])]
    cert: Option<PathBuf>,
    /// The client certificate's private key
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    #[command(flatten)]
    passphrase: PassphraseArgs,
    /// Connect through this HTTP proxy; '' for none [default: https_proxy or all_proxy, except
    /// for the hosts in no_proxy]
    #[arg(long, value_name = "URL", requires = "servers")]
    proxy: Option<String>,
    /// Give up on a connection after this long
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub(super) timeout: Duration,
    /// Work on at most this many servers at once
    #[arg(long, value_name = "N", default_value = "32")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=500))]
    pub(super) concurrency: u16,
    /// Print JSON: an object for one ADDRESS, an array for several or for --hosts
    #[arg(long)]
    pub(super) json: bool,
    /// Print metrics in Prometheus's text format
    #[arg(long, conflicts_with = "json")]
    pub(super) prometheus: bool,
}

/// A server to try, or a line of `--hosts` that names none.
pub(super) struct Server {
    pub(super) name: String,
    pub(super) target: Result<Target, Failure>,
}

impl From<Target> for Server {
    fn from(target: Target) -> Self {
        Self { name: target.to_string(), target: Ok(target) }
    }
}

impl Args {
    /// This depends on how the servers were given and not on their number, for the sake of scripts.
    pub(super) fn is_fleet(&self) -> bool {
        self.hosts.is_some() || self.addresses.len() > 1
    }

    /// Each server once, in the order given.
    pub(super) fn servers(&self) -> Result<Vec<Server>> {
        let mut lines: Vec<_> = self.addresses.iter().cloned().map(Ok).collect();
        if let Some(path) = &self.hosts {
            let listed = read_hosts(&files::read_text(path)?);
            ensure!(!listed.is_empty(), "{} lists no hosts; put one on each line", path.display());
            lines.extend(listed);
        }
        let mut seen = HashSet::new();
        let server = |line: Result<Address, BadLine>| match line {
            Ok(address) => {
                let target = address.target(self.starttls);
                seen.insert(target.clone()).then(|| target.into())
            }
            Err(BadLine { number, reason }) => Some(Server {
                name: format!("line {number}"),
                target: Err(Failure::new(Cause::BadAddress, reason)),
            }),
        };
        Ok(lines.into_iter().filter_map(server).collect())
    }

    pub(super) fn client(&self, servers: &[Server]) -> Result<Client> {
        let trust = match certificates::trust(self.ca.as_deref()) {
            Err(_) if self.scan && self.ca.is_none() => Trust::nobody(),
            trust => trust?,
        };
        let identity = (self.cert.as_deref().zip(self.key.as_deref()))
            .map(|(cert, key)| certificates::identity(cert, key, || self.passphrase.read(key)));
        Ok(Client {
            policy: self.groups.policy(),
            only: self.only,
            trust: trust.into(),
            identity: identity.transpose()?.map(Arc::new),
            server_name: self.server_name.clone(),
            proxy: self.proxy(servers)?,
            timeout: self.timeout,
        })
    }

    /// clap does not parse `--proxy`, because its error would repeat a password.
    fn proxy(&self, servers: &[Server]) -> Result<Option<Proxy>> {
        let targets = servers.iter().flat_map(|server| &server.target);
        match self.proxy.as_deref() {
            Some("") => Ok(None),
            Some(url) => Ok(Some(Proxy::new(url).map_err(|why| Usage(format!("--proxy: {why}")))?)),
            None => Proxy::from_environment(targets)
                .map_err(|why| anyhow!("{why}\nTo connect directly, pass --proxy ''.")),
        }
    }
}

fn server_name(text: &str) -> Result<ServerName<'static>, &'static str> {
    text.to_owned().try_into().map_err(|_| "expected a host name, with no port")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected 0.001 to 3600 seconds")
}
