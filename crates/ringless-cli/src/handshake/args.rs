//! The options of `handshake`, and the client and the servers that they describe.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use clap::ArgGroup;
use ringless_net::{Address, AddressError, Proxy, ProxyRule, server_name};
use ringless_pki::Trust;
use ringless_scan::{Alpn, Client, Fleet, Hint, StartTls, Target};
use rustls::pki_types::ServerName;

use super::advice::advice;
use crate::certificates::{self, CrlArgs};
use crate::files;
use crate::groups::GroupArgs;
use crate::keys::reading::PassphraseArgs;
use crate::output::{Usage, eprint};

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
    #[arg(value_name = "ADDRESS", value_parser = address)]
    addresses: Vec<Address>,
    /// Read addresses from this file, one on each line or as CSV; - is standard input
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
    /// Send this name in SNI, and expect it in the certificate [default: the address's host]
    #[arg(long, value_name = "NAME", requires = "servers", value_parser = server_name)]
    server_name: Option<ServerName<'static>>,
    /// Offer this application protocol in ALPN; repeat it for more. A scan tries it besides none,
    /// h2 and http/1.1
    #[arg(long, value_name = "PROTOCOL", requires = "servers", value_delimiter = ',')]
    alpn: Vec<String>,
    /// Trust these certificates in place of the system's: a CA's, or the server's own
    #[arg(long, value_name = "FILE", requires = "servers")]
    ca: Option<PathBuf>,
    #[command(flatten)]
    crl: CrlArgs,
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
    /// Work on at most this many servers at once. With 1, there is one connection at a time
    #[arg(long, value_name = "N", default_value = "32")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=500))]
    pub(super) concurrency: u16,
    /// Print JSON: an object for one ADDRESS, an array for several or for --hosts
    #[arg(long)]
    pub(super) json: bool,
    /// Print CSV, with a row for each address
    #[arg(long, conflicts_with_all = ["json", "prometheus"])]
    pub(super) csv: bool,
    /// Print metrics in Prometheus's text format
    #[arg(long, conflicts_with = "json")]
    pub(super) prometheus: bool,
}

impl Args {
    /// This depends on how the servers were given and not on their number, for the sake of scripts.
    pub(super) fn is_fleet(&self) -> bool {
        self.hosts.is_some() || self.addresses.len() > 1
    }

    pub(super) fn fleet(&self) -> Result<Fleet> {
        let mut fleet = Fleet::default();
        for address in &self.addresses {
            fleet.add(Target::new(address.clone(), self.starttls)?);
        }
        if let Some(path) = &self.hosts {
            let (text, name) = (files::read_text(path)?, path.display());
            let listed = fleet.add_list(&text, self.starttls);
            ensure!(listed > 0, "{name} lists no hosts; put one on each line");
            if text.contains(char::REPLACEMENT_CHARACTER) && !fleet.columns().is_empty() {
                eprint(format!("warning: {name} is not UTF-8, so some letters in it are lost"));
            }
        }
        let has_servers = !fleet.servers().is_empty();
        ensure!(has_servers || self.crl.crl.is_empty(), Usage("--crl needs an ADDRESS".into()));
        Ok(fleet)
    }

    pub(super) fn client(&self, fleet: &Fleet, connections: usize) -> Result<Client> {
        let alpn = Alpn::new(self.alpn.clone()).map_err(|why| Usage(format!("--alpn: {why}")))?;
        let trust = match certificates::read_trust(self.ca.as_deref(), &self.crl.crl) {
            Err(_) if self.scan && self.ca.is_none() && self.crl.crl.is_empty() => Trust::nobody(),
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
            alpn,
            proxy: self.proxy(fleet)?,
            connections,
            timeout: self.timeout,
        })
    }

    /// clap does not parse `--proxy`, because its error would repeat a password.
    fn proxy(&self, fleet: &Fleet) -> Result<ProxyRule> {
        let targets = fleet.servers().iter().flat_map(|server| &server.target);
        match self.proxy.as_deref().map(|url| (url, url.parse::<Proxy>())) {
            Some(("", _)) => Ok(ProxyRule::default()),
            Some((_, proxy)) => Ok(proxy.map_err(|why| Usage(format!("--proxy: {why}")))?.into()),
            None => ProxyRule::from_environment(targets.map(|target| &target.endpoint))
                .map_err(|why| anyhow!("{why}\n{}", advice(&Hint::Proxy))),
        }
    }
}

fn address(text: &str) -> Result<Address, String> {
    let checked = text.parse().and_then(|it: Address| Target::new(it.clone(), None).map(|_| it));
    checked.map_err(|error| match error {
        AddressError::Range => format!("{error}\n{}", advice(&Hint::Range)),
        _ => error.to_string(),
    })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected 0.001 to 3600 seconds")
}
