//! One connection within a time limit, and the cause if it fails.

use std::fmt;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustls::client::ResolvesClientCert;
use rustls::crypto::CryptoProvider;
use rustls::sign::CertifiedKey;
use rustls::{AlertDescription, CertificateError, ClientConfig, ClientConnection, Error};

use super::{report::Report, target::Target, trust::Trust};

pub(super) struct Client {
    pub(super) target: Target,
    addresses: Vec<SocketAddr>,
    trust: Arc<Trust>,
    timeout: Duration,
}

/// Why a connection failed, and what to try.
#[derive(Debug)]
pub(super) enum Failure {
    /// The server turned the offer down. Another offer might do.
    NothingInCommon(String),
    Other(String),
}

impl Client {
    pub(super) fn new(target: Target, trust: Trust, timeout: Duration) -> Result<Self> {
        // The system's resolver has no time limit of its own.
        let (sender, receiver) = mpsc::channel();
        let address = (target.name.to_str().into_owned(), target.port);
        std::thread::spawn(move || sender.send(address.to_socket_addrs()));
        let found =
            receiver.recv_timeout(timeout).unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()));
        let addresses =
            found.with_context(|| format!("cannot find the address of {target}"))?.collect();
        Ok(Self { target, addresses, trust: trust.into(), timeout })
    }

    /// Makes a handshake. The server must then echo `data`, if there is any.
    pub(super) fn connect(&self, provider: CryptoProvider, data: &[u8]) -> Result<Report, Failure> {
        let deadline = Instant::now() + self.timeout;
        let socket = self.open(deadline).map_err(|error| {
            Failure::Other(format!(
                "cannot connect to {}: {error}\nCheck the port, and that the server is running.",
                self.target
            ))
        })?;
        self.converse(provider, &mut Timed { socket, deadline }, data)
            .map_err(|error| self.explain(&error))
    }

    fn open(&self, deadline: Instant) -> io::Result<TcpStream> {
        let mut result = Err(ErrorKind::NotFound.into());
        for (address, left) in self.addresses.iter().zip((1..=self.addresses.len() as u32).rev()) {
            // An address that is silent must leave time for the others.
            result = result
                .or_else(|_| TcpStream::connect_timeout(address, time_left(deadline)? / left));
        }
        result.and_then(|socket| socket.set_nodelay(true).map(|()| socket))
    }

    fn converse(
        &self,
        provider: CryptoProvider,
        socket: &mut Timed,
        data: &[u8],
    ) -> io::Result<Report> {
        let asked = Arc::<NoCertificate>::default();
        let config = ClientConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .dangerous() // Only in name: see `Trust`.
            .with_custom_certificate_verifier(self.trust.clone())
            .with_client_cert_resolver(asked.clone());
        let start = Instant::now();
        let mut connection = ClientConnection::new(config.into(), self.target.name.clone())
            .map_err(io::Error::other)?;
        let (mut received, mut sent) = (0, 0);
        while connection.is_handshaking() || connection.wants_write() {
            let (read, written) = connection.complete_io(socket)?;
            (received, sent) = (received + read, sent + written);
            if read + written == 0 {
                return Err(ErrorKind::TimedOut.into());
            }
        }
        let mut report =
            Report::new(&self.target, &connection, [sent, received, data.len()], start.elapsed());
        report.client_certificate_requested = asked.0.load(Ordering::Relaxed);
        if !data.is_empty() {
            let (mut stream, mut echo) =
                (rustls::Stream::new(&mut connection, socket), vec![0; data.len()]);
            stream.write_all(data)?;
            stream.read_exact(&mut echo)?;
            if echo != data {
                return Err(io::Error::other("the data came back changed"));
            }
        }
        connection.send_close_notify();
        _ = connection.write_tls(socket); // A courtesy: the server may have gone already.
        Ok(report)
    }

    fn explain(&self, error: &io::Error) -> Failure {
        use AlertDescription::{HandshakeFailure, InsufficientSecurity, ProtocolVersion};
        let target = &self.target;
        let refused = |cause: String| {
            Failure::NothingInCommon(format!(
                "{cause}\nTry --scan to list the groups that it accepts, or --allow-classical to connect \
                 without quantum security.\nOn your own server, `ringless config` turns the groups on."
            ))
        };
        match (error.get_ref().and_then(|inner| inner.downcast_ref()), error.kind()) {
            (Some(Error::AlertReceived(ProtocolVersion) | Error::PeerIncompatible(_)), _) => {
                refused(format!(
                    "no post-quantum group in common with {target}: the groups need TLS 1.3, which it does not speak"
                ))
            }
            (Some(Error::AlertReceived(HandshakeFailure | InsufficientSecurity)), _) => refused(
                format!("no post-quantum group in common with {target}: it refused the handshake"),
            ),
            (
                None,
                ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe,
            ) => refused(format!(
                "{target} closed the connection during the handshake: it may have no post-quantum group in common, \
                 or a proxy may refuse a hello of this size"
            )),
            (Some(Error::InvalidCertificate(cause)), _) => Failure::Other(format!(
                "the certificate of {target} is not valid: {}",
                certificate_advice(cause)
            )),
            (Some(Error::InvalidMessage(_)), _) => Failure::Other(format!(
                "{target} answered with something that is not TLS ({error})\nCheck the port."
            )),
            (None, ErrorKind::TimedOut | ErrorKind::WouldBlock) => Failure::Other(format!(
                "timed out: {target} did not finish the handshake within {:?}\nCheck that the port speaks TLS, or \
                 raise --timeout. Some middleboxes drop a large hello: try --group x25519_frodo640aes.",
                self.timeout
            )),
            (Some(Error::Other(cause)), _) => {
                Failure::Other(format!("the key exchange with {target} failed: {cause}"))
            }
            _ => Failure::Other(format!("the handshake with {target} failed: {error}")),
        }
    }
}

fn certificate_advice(cause: &CertificateError) -> String {
    use CertificateError::*;
    match cause {
        NotValidForName | NotValidForNameContext { .. } => {
            format!("{cause}\nConnect by a name that it lists.")
        }
        Expired | ExpiredContext { .. } => {
            "it has expired\nRenew it, or check this machine's clock.".into()
        }
        NotValidYet | NotValidYetContext { .. } => {
            "its time has not begun\nCheck this machine's clock.".into()
        }
        _ => String::from(
            "it is not signed by an authority that is trusted\n\
             Pass --ca FILE with the authority's certificate or, if it is self-signed, the server's own.",
        ),
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::NothingInCommon(message) | Self::Other(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for Failure {}

/// Notes whether the server asked for a certificate. In TLS 1.3 it would refuse us only later.
#[derive(Debug, Default)]
struct NoCertificate(AtomicBool);

impl ResolvesClientCert for NoCertificate {
    fn resolve(&self, _: &[&[u8]], _: &[rustls::SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        self.0.store(true, Ordering::Relaxed);
        None
    }

    fn has_certs(&self) -> bool {
        false
    }
}

/// A socket with one deadline for everything, which a trickle of bytes cannot put off.
struct Timed {
    socket: TcpStream,
    deadline: Instant,
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    deadline
        .checked_duration_since(Instant::now())
        .filter(|left| !left.is_zero())
        .ok_or(ErrorKind::TimedOut.into())
}

impl Read for Timed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.socket.set_read_timeout(Some(time_left(self.deadline)?))?;
        self.socket.read(buffer)
    }
}

impl Write for Timed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[io::IoSlice::new(bytes)])
    }

    fn write_vectored(&mut self, parts: &[io::IoSlice<'_>]) -> io::Result<usize> {
        self.socket.set_write_timeout(Some(time_left(self.deadline)?))?;
        self.socket.write_vectored(parts)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
