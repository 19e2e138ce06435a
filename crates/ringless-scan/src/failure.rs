//! Why a connection gave no answer.

use std::io::{self, ErrorKind};

/// The most of a server's own text that a message repeats.
const MAX_QUOTED: usize = 200;

/// What happened, and what to try. Any text of the server's in it is quoted and escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// For programs.
    pub cause: Cause,
    /// What happened, on one line.
    pub message: String,
    /// What to try, a line for each thing.
    pub advice: Vec<String>,
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// What was given is not an address.
    BadAddress,
    /// The name has no address.
    Unresolved,
    /// The connection was refused.
    NotListening,
    /// There is no way to the address, or the system would not connect.
    Unreachable,
    /// The proxy could not be reached, or would not connect.
    Proxy,
    /// The time ran out.
    Timeout,
    /// The connection was reset.
    Reset,
    /// The server closed the connection without saying why.
    Closed,
    /// The answer is in another protocol.
    NotTls,
    /// The answer starts as TLS, but breaks its rules or does not end.
    Malformed,
    /// The service says that it has no TLS.
    NoTls,
    /// The talk before TLS went wrong.
    StartTls,
    /// The server turned down all that was offered.
    Refused,
    /// The server sent an alert that is no refusal of the offer.
    Alert,
    /// The server's certificate is not valid, for the reason with this name.
    Certificate(&'static str),
    /// The server did not accept the client's certificate.
    ClientCertificate,
    /// The handshake failed in another way.
    Handshake,
}

impl Cause {
    /// A name that stays the same from release to release.
    pub fn name(self) -> String {
        let name = match self {
            Self::BadAddress => "bad_address",
            Self::Unresolved => "unresolved",
            Self::NotListening => "not_listening",
            Self::Unreachable => "unreachable",
            Self::Proxy => "proxy",
            Self::Timeout => "timeout",
            Self::Reset => "reset",
            Self::Closed => "closed",
            Self::NotTls => "not_tls",
            Self::Malformed => "malformed",
            Self::NoTls => "no_tls",
            Self::StartTls => "starttls",
            Self::Refused => "refused",
            Self::Alert => "alert",
            Self::Certificate(fault) => return format!("certificate_{fault}"),
            Self::ClientCertificate => "client_certificate",
            Self::Handshake => "handshake",
        };
        name.into()
    }
}

impl Failure {
    /// A failure with no advice yet.
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), advice: Vec::new() }
    }

    /// Adds something to try.
    #[must_use]
    pub fn advise(mut self, advice: impl Into<String>) -> Self {
        self.advice.push(advice.into());
        self
    }

    pub(crate) fn closed() -> Self {
        io::Error::from(ErrorKind::UnexpectedEof).into()
    }

    pub(crate) fn malformed(what: &str) -> Self {
        Self::new(Cause::Malformed, format!("the server's answer is not valid TLS: {what}"))
    }

    pub(crate) fn alert(alert: rustls::AlertDescription) -> Self {
        let failure = Self::new(Cause::Alert, format!("the server sent the alert {alert:?}"));
        match alert {
            rustls::AlertDescription::UnrecognisedName => {
                failure.advise("Give a name that it serves with --server-name.")
            }
            _ => failure.advise("The server's log may say why."),
        }
    }
}

/// An error on a connection that was made.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        const SILENT_PROTOCOLS: &str =
            "A PostgreSQL or LDAP server needs --starttls postgres or --starttls ldap.";
        match error.kind() {
            ErrorKind::TimedOut | ErrorKind::WouldBlock => {
                Self::new(Cause::Timeout, "timed out waiting for the server")
                    .advise("Check that the port speaks TLS, or raise --timeout.")
            }
            ErrorKind::UnexpectedEof => {
                Self::new(Cause::Closed, "the server closed the connection without an answer")
                    .advise(SILENT_PROTOCOLS)
            }
            ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted | ErrorKind::BrokenPipe => {
                Self::new(Cause::Reset, "the connection was reset").advise(SILENT_PROTOCOLS)
            }
            _ => Self::new(Cause::Unreachable, format!("the connection failed: {error}")),
        }
    }
}

/// A peer's bytes as text that is safe to print: short, in quotes, with controls escaped.
pub(crate) fn quote(bytes: &[u8]) -> String {
    let bytes = bytes.trim_ascii();
    format!("{:?}", String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_QUOTED)]))
}
