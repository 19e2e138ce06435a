//! HTTP proxies, chosen as curl chooses them.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::IpAddr;

use base64ct::{Base64, Encoding};
use ipnet::IpNet;
use percent_encoding::percent_decode_str;

use crate::failure::{Cause, Failure, quote};
use crate::target::{Address, Target};

/// The variables that name a proxy, and those that exempt hosts from it. The first one set wins.
const PROXY_VARIABLES: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];
const EXEMPTION_VARIABLES: [&str; 2] = ["no_proxy", "NO_PROXY"];
/// curl's port for a proxy that is given without one.
const DEFAULT_PORT: u16 = 1080;
const MAX_ANSWER: u64 = 16 * 1024;

/// An HTTP proxy that takes `CONNECT`. Displaying it does not show its password.
pub struct Proxy {
    address: Target,
    /// A whole header line, or nothing.
    authorization: String,
    exempt: Exemptions,
}

/// The entries of `no_proxy`.
#[derive(Default)]
struct Exemptions(Vec<String>);

impl Proxy {
    /// Reads `[http://][USER:PASSWORD@]HOST[:PORT]`.
    ///
    /// # Errors
    ///
    /// The URL is not of that form. The message does not repeat its password.
    pub fn new(url: &str) -> Result<Self, String> {
        let (scheme, rest) = url.trim().split_once("://").unwrap_or(("http", url.trim()));
        if !scheme.eq_ignore_ascii_case("http") {
            return Err("only an http:// proxy can be used".into());
        }
        let (credentials, address) = rest.rsplit_once('@').unwrap_or(("", rest));
        let Address { host, port, .. } = address.parse()?;
        let authorization = if credentials.is_empty() {
            String::new()
        } else {
            let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
            let joined: Vec<u8> = percent_decode_str(&format!("{user}:{password}")).collect();
            format!("Proxy-Authorization: Basic {}\r\n", Base64::encode_string(&joined))
        };
        let address = Target { host, port: port.unwrap_or(DEFAULT_PORT), starttls: None };
        Ok(Self { address, authorization, exempt: Exemptions::default() })
    }

    /// The proxy that `https_proxy` or `all_proxy` names, for the hosts that `no_proxy` does not.
    /// If it names all the `targets`, there is none, and the variable may hold any kind of proxy.
    ///
    /// # Errors
    ///
    /// The variable, which the message names, does not hold an HTTP proxy's URL.
    pub fn from_environment<'a>(
        mut targets: impl Iterator<Item = &'a Target>,
    ) -> Result<Option<Self>, String> {
        let first_set = |names: &[&'static str]| {
            names.iter().find_map(|&name| {
                let value = std::env::var(name).ok().filter(|value| !value.trim().is_empty())?;
                Some((name, value))
            })
        };
        let Some((name, url)) = first_set(&PROXY_VARIABLES) else { return Ok(None) };
        let exempt = Exemptions::new(&first_set(&EXEMPTION_VARIABLES).unwrap_or_default().1);
        if targets.all(|target| exempt.cover(target)) {
            return Ok(None);
        }
        let proxy = Self::new(&url).map_err(|reason| format!("{name}: {reason}"))?;
        Ok(Some(Self { exempt, ..proxy }))
    }

    pub(super) fn address(&self) -> &Target {
        &self.address
    }

    pub(super) fn serves(&self, target: &Target) -> bool {
        !self.exempt.cover(target)
    }

    /// Asks the proxy at the other end of `stream` to join it to `target`.
    ///
    /// # Errors
    ///
    /// The proxy does not agree.
    pub fn tunnel(&self, stream: &mut (impl Read + Write), target: &Target) -> Result<(), Failure> {
        let authorization = &self.authorization;
        let request = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{authorization}\r\n");
        let status = stream
            .write_all(request.as_bytes())
            .and_then(|()| read_status(stream))
            .map_err(|error| self.failure(&error))?;
        match status.split(|&byte| byte == b' ').collect::<Vec<_>>()[..] {
            [version, [b'2', ..], ..] if version.starts_with(b"HTTP/") => Ok(()),
            _ => Err(self.failure(&format!("it answered {}", quote(&status)))),
        }
    }

    pub(super) fn failure(&self, reason: &dyn fmt::Display) -> Failure {
        Failure::new(Cause::Proxy, format!("cannot connect through the proxy {self}: {reason}"))
            .advise("To connect directly, pass --proxy ''.")
    }
}

impl Exemptions {
    fn new(list: &str) -> Self {
        let entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
        Self(entries.map(str::to_ascii_lowercase).collect())
    }

    fn cover(&self, target: &Target) -> bool {
        let host = target.host.to_str();
        let host = host.trim_end_matches('.');
        let covers = |entry: &String| match (host.parse::<IpAddr>(), entry.parse::<IpNet>()) {
            _ if entry == "*" || *entry == target.to_string() => true,
            (Ok(address), Ok(network)) => network.contains(&address),
            (Ok(address), Err(_)) => entry.trim_matches(['[', ']']).parse() == Ok(address),
            (Err(_), _) => {
                let domain = entry.trim_start_matches('*').trim_matches('.');
                host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            }
        };
        self.0.iter().any(covers)
    }
}

/// Reads an answer's head, and returns its first line.
fn read_status(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    // A byte at a time, since the server's greeting may follow at once.
    let mut reader = BufReader::with_capacity(1, stream.take(MAX_ANSWER));
    let mut read_line = || {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => io::ErrorKind::TimedOut.into(),
            _ => error,
        })?;
        if line.ends_with(b"\n") {
            Ok(line)
        } else {
            Err(io::Error::other("it gave no answer in HTTP"))
        }
    };
    let status = read_line()?;
    while !read_line()?.trim_ascii().is_empty() {}
    Ok(status)
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::{Address, Exemptions};

    #[test]
    fn exemptions_are_whole_labels_addresses_or_networks() {
        let exempt = Exemptions::new(".A.test, *.b.test,c.test:8443,127.0.0.0/30,[::1],0.9");
        let covers = |host: &str| exempt.cover(&host.parse::<Address>().unwrap().target(None));
        for host in ["a.test", "x.a.test.", "x.b.test", "c.test:8443", "127.0.0.3", "::1"] {
            assert!(covers(host), "{host}");
        }
        for host in ["xa.test", "test", "c.test", "127.0.0.9", "localhost"] {
            assert!(!covers(host), "{host}");
        }
    }
}
