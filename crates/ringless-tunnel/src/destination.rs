//! Where one end of the tunnel sends its connections.

use std::io::{self, ErrorKind};
use std::net::{Ipv6Addr, SocketAddr};
use std::time::Duration;
use std::{fmt, str::FromStr};

use rustls::pki_types::ServerName;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use crate::socket;

/// `HOST:PORT`. A name is looked up again for each connection, so it follows changes in DNS.
#[derive(Clone, Debug)]
pub struct Destination {
    host: ServerName<'static>,
    port: u16,
}

/// Text that is not `HOST:PORT`.
#[derive(Debug, thiserror::Error)]
#[error("expected HOST:PORT, such as db.example.com:5432, 127.0.0.1:5432 or [::1]:5432")]
pub struct InvalidDestination;

impl Destination {
    /// Its name or IP address.
    pub fn host(&self) -> &ServerName<'static> {
        &self.host
    }

    /// Tries each of its addresses in turn, within one limit for them all. It refuses the tunnel's
    /// `own` address, since each connection there would make another.
    pub(crate) async fn connect(&self, own: SocketAddr, limit: Duration) -> io::Result<TcpStream> {
        let connect = async {
            let addresses: Vec<SocketAddr> =
                lookup_host((&*self.host.to_str(), self.port)).await?.collect();
            // A listener on `[::]` sees an IPv4 address in its IPv6 form.
            let canonical = |address: &SocketAddr| (address.ip().to_canonical(), address.port());
            if addresses.iter().any(|address| canonical(address) == canonical(&own)) {
                return Err(io::Error::other("that is where this end itself listens"));
            }
            let mut last_error = io::Error::from(ErrorKind::NotFound);
            for address in &addresses {
                // An address that is silent must leave time for the others.
                let share = limit / addresses.len() as u32;
                match timeout(share, socket::connect(*address)).await {
                    // While nothing listens on a local port, the kernel may pick that same port to
                    // connect from. The socket would then echo the peer's bytes as the service's.
                    Ok(Ok(socket)) if is_joined_to_itself(&socket) => {
                        last_error = ErrorKind::ConnectionRefused.into();
                        socket.set_zero_linger()?; // Frees the port at once for the service.
                    }
                    Ok(Ok(socket)) => return socket::prepare(&socket).map(|()| socket),
                    Ok(Err(error)) => last_error = error,
                    Err(_) => last_error = ErrorKind::TimedOut.into(),
                }
            }
            Err(last_error)
        };
        timeout(limit, connect).await.unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()))
    }
}

fn is_joined_to_itself(socket: &TcpStream) -> bool {
    matches!((socket.local_addr(), socket.peer_addr()), (Ok(local), Ok(peer)) if local == peer)
}

impl FromStr for Destination {
    type Err = InvalidDestination;

    fn from_str(text: &str) -> Result<Self, InvalidDestination> {
        let (host, port) = text.trim().rsplit_once(':').ok_or(InvalidDestination)?;
        let host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(bracketed) => bracketed.parse::<Ipv6Addr>().ok().map(ServerName::from),
            // Without brackets, the last group of an IPv6 address could be taken for the port.
            None if host.contains(':') => None,
            None => ServerName::try_from(host.to_owned()).ok(),
        };
        match (host, port.parse()) {
            (Some(host), Ok(port @ 1..)) => Ok(Self { host, port }),
            _ => Err(InvalidDestination),
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.to_str() {
            host if host.contains(':') => write!(f, "[{host}]:{}", self.port),
            host => write!(f, "{host}:{}", self.port),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn tells_a_socket_that_is_joined_to_itself() {
        let socket = tokio::net::TcpSocket::new_v4().unwrap();
        socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
        let own = socket.local_addr().unwrap();
        assert!(is_joined_to_itself(&socket.connect(own).await.unwrap()));

        let service = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let ordinary = TcpStream::connect(service.local_addr().unwrap()).await.unwrap();
        assert!(!is_joined_to_itself(&ordinary));
    }

    #[test]
    fn needs_a_host_and_a_port() {
        for text in ["db.example.com:5432", "my_service:1", "127.0.0.1:65535", "[::1]:443"] {
            assert_eq!(text.parse::<Destination>().unwrap().to_string(), text);
        }
        for text in ["", "db", "5432", ":5432", "db:0", "db:65536", "::1:443", "[db]:1", "a://b:1"]
        {
            assert!(text.parse::<Destination>().is_err(), "{text}");
        }
    }
}
