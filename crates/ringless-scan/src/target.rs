//! A server's address, as people type it.

use std::net::Ipv6Addr;
use std::{fmt, str::FromStr};

use rustls::pki_types::ServerName;

use crate::connect::StartTls;
use crate::failure::quote;

/// The schemes of services that speak TLS from the first byte, and their ports.
const TLS_SCHEMES: [(&str, u16); 5] =
    [("https", 443), ("smtps", 465), ("imaps", 993), ("pop3s", 995), ("ldaps", 636)];

/// `HOST`, `HOST:PORT` or a URL, before the defaults are filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub(crate) host: ServerName<'static>,
    pub(crate) port: Option<u16>,
    scheme: Option<Scheme>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Scheme {
    starttls: Option<StartTls>,
    port: u16,
}

/// A service to connect to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Its name or IP address.
    pub host: ServerName<'static>,
    /// Its port.
    pub port: u16,
    /// The protocol in which to ask it for TLS, if it does not start with TLS.
    pub starttls: Option<StartTls>,
}

impl Address {
    /// The service that it means. A URL's scheme outranks `starttls`.
    pub fn target(self, starttls: Option<StartTls>) -> Target {
        let usual = Scheme { starttls, port: starttls.map_or(443, StartTls::port) };
        let Scheme { starttls, port } = self.scheme.unwrap_or(usual);
        Target { host: self.host, port: self.port.unwrap_or(port), starttls }
    }
}

impl FromStr for Address {
    type Err = String;

    /// An error never repeats a URL's password.
    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = match text.trim().split_once("://") {
            Some((scheme, rest)) => (Some(scheme.parse()?), rest),
            None => (None, text.trim()),
        };
        let (authority, path) = rest.split_once(['/', '?', '#']).unwrap_or((rest, ""));
        if scheme.is_none() && path.parse::<u8>().is_ok() {
            return Err("a range of addresses is not taken; list each address".into());
        }
        let authority = authority.rsplit('@').next().unwrap_or_default();
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port))
                if !port.ends_with(']') && authority.parse::<Ipv6Addr>().is_err() =>
            {
                (host, Some(port))
            }
            _ => (authority, None),
        };
        let host = host.trim_start_matches('[').trim_end_matches(']');
        let host = ServerName::try_from(host.to_ascii_lowercase()).map_err(|_| {
            format!("{} is not a host name or an IP address", quote(host.as_bytes()))
        })?;
        let port = port.map(|port| {
            let number = port.parse().ok().filter(|&number| number != 0);
            number.ok_or("what follows the colon is not a port number, from 1 to 65535")
        });
        Ok(Self { host, port: port.transpose()?, scheme })
    }
}

impl FromStr for Scheme {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let direct = TLS_SCHEMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        match (direct, name.parse::<StartTls>()) {
            (Some(&(_, port)), _) => Ok(Self { starttls: None, port }),
            (None, Ok(protocol)) => Ok(Self { starttls: Some(protocol), port: protocol.port() }),
            (None, Err(_)) => Err(format!(
                "the scheme {} is not TLS; give an https:// URL or HOST:PORT",
                quote(name.as_bytes())
            )),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.to_str() {
            host if host.contains(':') => write!(f, "[{host}]:{}", self.port),
            host => write!(f, "{host}:{}", self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Address, StartTls};

    #[test]
    fn reads_hosts_ports_and_urls() {
        for (typed, meant) in [
            ("LocalHost", "localhost:443"),
            (" localhost:8443 ", "localhost:8443"),
            ("HTTPS://user:word@localhost/a:b?c#d", "localhost:443"),
            ("https://127.0.0.1:1/", "127.0.0.1:1"),
            ("::1", "[::1]:443"),
            ("[::1]", "[::1]:443"),
            ("https://[::1]:8443", "[::1]:8443"),
            ("imaps://localhost", "localhost:993"),
            ("postgresql://user:word@localhost/base", "localhost:5432"),
        ] {
            assert_eq!(typed.parse::<Address>().unwrap().target(None).to_string(), meant);
        }
        for (typed, cause) in [
            ("", "host name"),
            ("a b", "host name"),
            ("a:", "port"),
            ("a:0", "port"),
            ("a:65536", "port"),
            ("http://a", "not TLS"),
            ("127.0.0.0/24", "range"),
        ] {
            assert!(typed.parse::<Address>().unwrap_err().contains(cause), "{typed}");
        }
    }

    #[test]
    fn a_scheme_outranks_the_option() {
        let target = |typed: &str| typed.parse::<Address>().unwrap().target(Some(StartTls::Smtp));
        let found = ["a", "https://a", "ldap://a"].map(target).map(|it| (it.starttls, it.port));
        assert_eq!(found, [(Some(StartTls::Smtp), 25), (None, 443), (Some(StartTls::Ldap), 389)]);
    }
}
