//! The server's address, as people type it.

use std::net::Ipv6Addr;
use std::{fmt, str::FromStr};

use rustls::pki_types::ServerName;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Target {
    pub(super) name: ServerName<'static>,
    pub(super) port: u16,
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rest = match text.trim().split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => rest,
            Some((scheme, _)) => {
                return Err(format!("{scheme}:// is not TLS; give an https:// URL or HOST:PORT"));
            }
            None => text.trim(),
        };
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let authority = authority.rsplit('@').next().unwrap_or_default();
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port))
                if !port.ends_with(']') && authority.parse::<Ipv6Addr>().is_err() =>
            {
                (host, port)
            }
            _ => (authority, "443"),
        };
        let host = host.trim_start_matches('[').trim_end_matches(']');
        Ok(Self {
            name: host
                .to_owned()
                .try_into()
                .map_err(|_| format!("{host:?} is not a host name or an IP address"))?,
            port: port
                .parse()
                .ok()
                .filter(|&port| port != 0)
                .ok_or(format!("{port:?} is not a port number"))?,
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.to_str() {
            host if host.contains(':') => write!(f, "[{host}]:{}", self.port),
            host => write!(f, "{host}:{}", self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Target;

    #[test]
    fn reads_hosts_ports_and_urls() {
        for (typed, meant) in [
            ("localhost", "localhost:443"),
            (" localhost:8443 ", "localhost:8443"),
            ("HTTPS://user:word@localhost/a:b?c#d", "localhost:443"),
            ("https://127.0.0.1:1/", "127.0.0.1:1"),
            ("::1", "[::1]:443"),
            ("[::1]", "[::1]:443"),
            ("https://[::1]:8443", "[::1]:8443"),
        ] {
            assert_eq!(typed.parse::<Target>().unwrap().to_string(), meant);
        }
        for (typed, cause) in [
            ("", "host name"),
            ("a b", "host name"),
            ("a:", "port"),
            ("a:0", "port"),
            ("a:65536", "port"),
            ("http://a", "not TLS"),
        ] {
            assert!(typed.parse::<Target>().unwrap_err().contains(cause), "{typed}");
        }
    }
}
